//! A thread's tracing state: the open segment, the depth of its calls, and their events.

mod calibration;
mod counted;
mod java_logging;
pub mod long_waits;
mod nesting;

use std::sync::Arc;

use tracecast_trace::{
    Action, Calls, Event, EventBuffer, FragmentState, HoldKind, MAX_DEPTH, MethodId, Note, Outcome,
    Parent, SegmentId, TextId, ThreadId, Ticks,
};

pub use self::counted::{CallMeter, set_call_meters};
use super::edges::Edge;
use super::gate::Pass;
use super::java_logging::JavaLogRow;
use super::log::Log;
use super::open_segments::{self, OpenSegment};
use super::segment::Segment;
use super::stack_mark::StackMark;
use super::stopwatch::{Mode, Stopwatch, ThisThread};
use super::thread::Identity;
use super::{Answer, Armed, Frame, Notes, Origin, Request};

/// What an entry probe gives its method to keep, and the exit probe gets back.
///
/// An exit closes whatever is still open above this depth. That heals
/// the exits that a stack overflow or a throwing `super()` left out. A hook adds a number of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct CallDepth(u32);

const _: () = assert!(MAX_DEPTH < u16::MAX as u32);

impl CallDepth {
    pub const NONE: Self = Self(0);
    const ROWS_AT_RETURN: u32 = 1 << 25;
    const NESTED: u32 = 1 << 26;

    /// 0 if the call was not recorded.
    pub fn get(self) -> u32 {
        self.0 & 0xffff
    }

    pub fn with_claim(self, claim: u8) -> Self {
        Self(self.0 & !(0x1ff << 16) | (u32::from(claim) + 1) << 16)
    }

    pub fn claim(self) -> Option<u8> {
        (self.0 >> 16 & 0x1ff).checked_sub(1).map(|claim| claim as u8)
    }

    /// Asks for the rows with chains to be run as the call ends.
    pub fn with_rows_at_return(self) -> Self {
        Self(self.0 | Self::ROWS_AT_RETURN)
    }

    pub fn has_rows_at_return(self) -> bool {
        self.0 & Self::ROWS_AT_RETURN != 0
    }

    /// For a call that has set another request's segment aside.
    pub(super) fn nested(self) -> Self {
        Self(self.0 | Self::NESTED)
    }

    pub fn is_nested(self) -> bool {
        self.0 & Self::NESTED != 0
    }
}

pub struct Recorder {
    /// It comes before the log, so that it is dropped before what it points to.
    java_row: Option<JavaLogRow>,
    /// The thread that may have one.
    row_owner: Option<ThreadId>,
    /// The log's bytes of values when it could not be shared with Java code, for want of a row.
    without_row_since: Option<usize>,
    log: Log,
    watch: Stopwatch,
    depth: u32,
    /// [`MAX_DEPTH`], or 0 in an unsampled request, which records no ordinary call.
    deepest: u32,
    /// The calls that the open folded call stands for.
    folded: u64,
    segment: Option<Segment>,
    meter: Option<Box<dyn CallMeter>>,
    /// Present during [`Self::begin_calibration_run`], in place of a segment.
    calibration_run: Option<(Pass, EventBuffer)>,
    pub notes: Notes,
    pub armed: Option<Armed>,
    /// What rewritten methods keep in local variables, for `probes=events`.
    pub frames: Vec<Frame>,
    /// The segment that has been set aside for this one, and where that happened.
    outer: Option<(Box<Self>, StackMark)>,
}

impl Recorder {
    pub fn new() -> Self {
        Self {
            java_row: None,
            row_owner: None,
            without_row_since: None,
            log: Log::new(),
            watch: Stopwatch::new(ThisThread),
            depth: 0,
            deepest: MAX_DEPTH,
            folded: 0,
            segment: None,
            meter: None,
            calibration_run: None,
            notes: Notes::default(),
            armed: None,
            frames: Vec::new(),
            outer: None,
        }
    }

    /// Outside a segment the stopwatch refuses, so that needs no check here.
    #[inline(always)]
    pub fn enter_quickly(&mut self, method: MethodId) -> Option<CallDepth> {
        let (watch, depth) = (&mut self.watch, self.depth + 1);
        (depth <= self.deepest && self.log.append_quickly(Some(method), || watch.quick_event()))
            .then(|| {
                self.depth = depth;
                CallDepth(depth)
            })
    }

    /// Neither a segment's first call nor a folded one ends quickly.
    #[inline(always)]
    pub fn exit_quickly(&mut self, depth: CallDepth) -> bool {
        let watch = &mut self.watch;
        let done = depth.0 == self.depth
            && (2..=MAX_DEPTH).contains(&depth.0)
            && self.log.append_quickly(None, || watch.quick_event());
        if done {
            self.depth = depth.0 - 1;
        }
        done
    }

    pub fn is_recording(&self) -> bool {
        self.depth > 0
    }

    /// Of the innermost open call.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// Whether it is in a request that keeps no calls.
    pub fn is_unsampled(&self) -> bool {
        self.deepest == 0
    }

    pub fn keeps_calls(&self) -> bool {
        self.is_recording() && !self.is_unsampled()
    }

    /// Whether the open call is the one that stands for all deeper ones.
    pub(super) fn is_folding(&self) -> bool {
        self.depth > MAX_DEPTH
    }

    /// Whether it holds anything that belongs to its thread.
    pub fn is_in_use(&self) -> bool {
        self.is_recording()
            || self.armed.is_some()
            || !self.frames.is_empty()
            || self.outer.is_some()
    }

    pub fn request(&self) -> Option<&Arc<Request>> {
        self.segment.as_ref().map(|segment| &segment.request)
    }

    /// The open segment, if it is one of this request's.
    pub fn segment_of(&self, request: &Request) -> Option<SegmentId> {
        let header = &self.segment.as_ref()?.header;
        (header.request == request.id).then_some(header.segment)
    }

    pub(super) fn open_segment(&self) -> Option<OpenSegment> {
        self.segment.as_ref().map(|segment| (&segment.header).into())
    }

    /// Whether the thread is at work that was handed to it.
    pub fn is_handed_off(&self) -> bool {
        self.segment.as_ref().is_some_and(|segment| !segment.is_entry())
    }

    pub fn is_first_segment(&self) -> bool {
        self.segment.as_ref().is_some_and(|segment| segment.header.segment.0 == 0)
    }

    pub fn notes_all_holds(&self) -> bool {
        self.segment.as_ref().is_some_and(|segment| segment.header.detail.all_holds)
    }

    pub fn note_long_holds_only(&mut self) {
        if let Some(segment) = &mut self.segment {
            segment.header.detail.all_holds = false;
        }
    }

    /// Begins a segment, with a call of `method` as its root. `holds` says whether locks have probes.
    pub(super) fn begin(
        &mut self,
        request: Arc<Request>,
        origin: Origin,
        thread: Identity,
        holds: bool,
        method: MethodId,
    ) -> CallDepth {
        let _edge = Edge::of(request.id);
        self.deepest = if request.calls() == Calls::Unsampled { 0 } else { MAX_DEPTH };
        self.log_in_java_if_enabled(thread.id);
        self.begin_counting();
        let segment = Segment::begin(request, origin, thread, holds, &mut self.watch);
        self.log.restart(segment.label());
        open_segments::enter(&segment.header);
        self.segment = Some(segment);
        self.push(method)
    }

    /// For a request that has just begun and been named: one of a rare transaction keeps its calls.
    pub fn sample_by_name(&mut self) {
        let is_fresh = |it: &&mut Segment| self.depth == 1 && it.header.segment.0 == 0;
        if let Some(segment) =
            self.segment.as_mut().filter(is_fresh).filter(|it| it.request.draw_again())
        {
            segment.keep(segment.request.calls());
            self.deepest = MAX_DEPTH;
            self.watch.end_agent_work();
            self.watch.choose(Mode::for_calls());
        }
    }

    /// Does nothing outside a segment, or in an unsampled request.
    pub fn enter(&mut self, method: MethodId) -> CallDepth {
        if self.is_unsampled() { CallDepth::NONE } else { self.enter_even_if_unsampled(method) }
    }

    /// Tells an unsampled request of a call that may name it. Only the first few can.
    pub fn mention(&mut self, method: MethodId) {
        const MOST: usize = 16;
        let (is_unsampled, mentioned) = (self.is_unsampled(), &mut self.notes.mentioned);
        if is_unsampled && mentioned.len() < MOST && !mentioned.contains(&method) {
            mentioned.push(method);
            self.append(Event::instant(Action::Enter(method)));
            self.append(Event::instant(Action::Return));
        }
    }

    /// For the slow half of an ordinary probe, in place of its quick half.
    pub fn ordinarily<T>(&mut self, probe: impl FnOnce(&mut Self) -> T) -> T {
        self.watch.blur();
        let result = probe(self);
        self.watch.blur();
        result
    }

    pub fn enter_even_if_unsampled(&mut self, method: MethodId) -> CallDepth {
        match self.depth {
            0 => CallDepth::NONE,
            1..MAX_DEPTH => self.push(method),
            MAX_DEPTH => {
                self.folded = 1;
                self.push(MethodId::FOLDED)
            }
            _ => {
                self.folded += 1;
                CallDepth::NONE
            }
        }
    }

    fn push(&mut self, method: MethodId) -> CallDepth {
        self.event(Action::Enter(method));
        self.depth += 1;
        CallDepth(self.depth)
    }

    /// Makes the open call one to a service.
    pub fn enter_service(&mut self, depth: CallDepth, service: &'static str) {
        self.notes.services.push((depth.get(), service));
        self.admit_locks();
    }

    /// The locks within a service are part of it. On Java 21, a driver may take one for each byte
    /// that it reads.
    fn admit_locks(&mut self) {
        if let Some(segment) = &mut self.segment {
            segment.pass.admit_locks(self.notes.services.is_empty());
        }
    }

    /// Whether the call at `depth` is still open. It is not if its segment was ended early.
    pub fn is_open(&self, depth: CallDepth) -> bool {
        (1..=self.depth).contains(&depth.get())
    }

    pub fn exit(&mut self, depth: CallDepth, action: Action) {
        if self.is_open(depth) {
            self.unwind_to(depth);
            self.pop(action);
        }
    }

    /// The method at `depth` runs again, so an exception has ended whatever is open above it.
    pub fn unwind_to(&mut self, depth: CallDepth) {
        while self.is_open(depth) && self.depth > depth.get() {
            self.pop(Action::Throw);
        }
    }

    /// Ends the segment now, with every call that is open.
    pub fn end_segment(&mut self) {
        while self.is_recording() {
            self.pop(Action::Return);
        }
    }

    /// Ends a segment whose first call has lost its exit to a stack overflow.
    pub(super) fn end_if_abandoned(&mut self) {
        let stack = self.segment.as_ref().and_then(|segment| segment.stack);
        if stack.is_some_and(StackMark::has_been_left) {
            self.exit(CallDepth(1), Action::Throw);
        }
    }

    fn pop(&mut self, action: Action) {
        if self.depth > MAX_DEPTH {
            self.note(Note::Folded(self.folded));
        }
        self.end_counted_call();
        if self.depth > 1 {
            self.event(action);
            if self.notes.services.pop_if(|(depth, _)| *depth == self.depth).is_some() {
                self.admit_locks();
            }
        } else {
            self.leave_segment(action);
        }
        self.depth -= 1;
    }

    fn leave_segment(&mut self, action: Action) {
        self.note_answers();
        // A semaphore that is not released here is most likely a signal.
        self.notes.borrowed.retain(|kept| kept.permit.is_none());
        while let Some(kept) = self.notes.borrowed.pop() {
            let held = self.now().since(kept.since);
            self.note(Note::Released { resource: kept.pool, kind: HoldKind::Pooled, held });
        }
        self.note_ticks();
        self.log.append(&Event { interval: self.watch.last_event(), action });
        self.deepest = MAX_DEPTH;
        let now = self.watch.latest();
        self.watch.stop();
        self.notes.clear();
        if let Some(segment) = self.segment.take() {
            open_segments::leave(&segment.header);
            let _edge = Edge::of(segment.request.id);
            if action == Action::Throw && segment.is_entry() {
                let outcome = &mut segment.request.state.lock().outcome;
                if *outcome == Outcome::Returned {
                    *outcome = Outcome::Threw(TextId::UNKNOWN);
                }
            }
            segment.end(&mut self.log, now);
        }
    }

    /// Does nothing outside a segment.
    pub fn note(&mut self, note: Note) {
        if self.is_recording() && (!self.is_unsampled() || note.is_kept_when_unsampled()) {
            self.event(Action::Note(note));
        }
    }

    /// For a note that holds whenever it was made. It reads no clock.
    pub fn note_at_once(&mut self, note: Note) {
        self.append(Event::instant(Action::Note(note)));
    }

    /// Notes the answers that the request's asynchronous calls have had.
    pub fn note_answers(&mut self) {
        let answers = self.request().map(|request| request.answers.take()).unwrap_or_default();
        if !answers.is_empty() {
            self.event(Action::Note(Note::Moment));
        }
        let now = self.now();
        for Answer { call, at, queued } in answers {
            self.note_at_once(Note::Answered { call, ago: now.since(at), queued });
        }
    }

    /// Marks the open call as the place where work leaves for another thread.
    pub fn hand_off(&mut self) -> Option<(Arc<Request>, Parent)> {
        let segment = self.segment.as_ref()?;
        let request = Arc::clone(&segment.request);
        let parent = Parent { segment: segment.header.segment, hand_off: request.next_hand_off() };
        self.note(Note::HandOff(parent.hand_off));
        Some((request, parent))
    }

    fn event(&mut self, action: Action) {
        self.note_ticks();
        let interval = self.watch.event(false);
        self.append(Event { interval, action });
        // One call to a service may be several round trips, or none. A note after `Waiting` would
        // end that wait.
        if let Some(blocks) = self.watch.take_blocks().filter(|&blocks| blocks != 1)
            && interval.off_cpu > Ticks(0)
            && !self.notes.services.is_empty()
            && !matches!(action, Action::Note(Note::Waiting(_)))
        {
            self.append(Event::instant(Action::Note(Note::Blocked(blocks))));
        }
    }

    fn note_ticks(&mut self) {
        if let Some(moved) = self.watch.take_ticked() {
            let interval = self.watch.event(false);
            self.append(Event { interval, action: Action::Note(Note::Ticked(moved)) });
        }
    }

    fn append(&mut self, event: Event) {
        self.log.append(&event);
        if self.log.has_room() {
            return;
        }
        self.watch.begin_agent_work();
        let segment = &mut self.segment;
        if !self.log.grow(|| segment.as_ref()?.label()) {
            match segment {
                Some(segment) => {
                    if self.deepest != 0 && !segment.affords(&self.log, self.watch.latest()) {
                        segment.keep(Calls::Unsampled);
                        (self.deepest, self.row_owner) = (0, None);
                        crate::failure::warn_once(
                            "a request made too many calls for the budget, so it is counted and \
                             timed without them: `exclude` its tiny methods, or set `exact`",
                        );
                    }
                    segment.send(&mut self.log, FragmentState::Spilled);
                }
                None => self.keep_calibration_events(),
            }
        }
        self.watch.end_agent_work();
    }

    /// The time from here to the next event, or until the probe returns, is the agent's own.
    pub fn begin_agent_work(&mut self) {
        if self.is_recording() {
            self.watch.begin_agent_work();
        }
    }

    pub(super) fn end_agent_work(&mut self) {
        self.watch.end_agent_work();
    }

    /// All the time of `work` is the agent's own, waits included.
    pub fn excuse(&mut self, work: impl FnOnce()) {
        self.watch.excuse(work);
    }

    /// Counts the cost of a probe that writes no event.
    pub fn charge(&mut self, cost: Ticks) {
        if self.is_recording() {
            self.watch.charge(cost);
        }
    }

    /// The time of the last event, or of the start of the agent's work.
    pub fn now(&self) -> Ticks {
        self.watch.latest()
    }

    pub(super) fn suspend(&mut self) {
        if let Some(segment) = &mut self.segment {
            open_segments::leave(&segment.header);
            segment.stack = None;
            self.meter.iter_mut().for_each(|meter| meter.advance());
            segment.meter.suspend();
            self.watch.suspend();
        }
    }

    pub(super) fn resume(&mut self) {
        if let Some(segment) = &mut self.segment {
            open_segments::enter(&segment.header);
            segment.meter.resume();
        }
        if self.is_recording() {
            self.watch.resume();
            self.meter.iter_mut().for_each(|meter| meter.resume());
        }
    }

    pub(super) fn measures_run_queue(&self) -> bool {
        self.watch.measures_run_queue()
    }

    pub(super) fn waited_for_carrier(&mut self, since: Ticks) {
        self.watch.was_ready(since);
    }
}
