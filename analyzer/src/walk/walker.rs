//! What each event means.

use tracecast_trace::{
    Action, DestinationId, Event, Events, Extent, Fragment, FragmentState, Interval, MAX_DEPTH,
    Note, Resource, Ticks, WaitCause,
};

use super::wait::Noted;
use super::{Clock, Context, Exit, Fact, Hold, Listener, Probes, Step, Wait};
use crate::Time;
use crate::input::TraceFile;
use crate::input::names::{MethodRef, Metric, Scope};

/// Reads the fragments of one segment. `C` is its listener's [`Listener::Call`].
#[derive(Debug, Default)]
pub struct Walker<C> {
    start: Ticks,
    clock: Clock,
    /// The innermost open call that is not hidden.
    call: C,
    /// The first `depth` are the open calls. The others stay, so that an entry need not push.
    stack: Vec<Open<C>>,
    depth: usize,
    /// What the last event said of the wait that follows it.
    waiting: Option<WaitCause>,
    /// The pool that was last asked for a connection.
    pool: Option<Resource>,
    /// The depth of the last call that was given a destination.
    addressed: usize,
    next_sequence: u32,
    /// That of the last fragment.
    state: FragmentState,
    is_broken: bool,
    closing: Ticks,
}

#[derive(Clone, Copy, Debug)]
struct Open<C> {
    caller: C,
    method: MethodRef,
    is_hidden: bool,
    /// Worked out once a wait needs it.
    scope: Option<Scope>,
    destination: Option<DestinationId>,
}

impl<C: Copy + Default> Walker<C> {
    pub fn new(start: Ticks) -> Self {
        Self::default().restart(start)
    }

    /// For a new segment, in this one's memory.
    pub fn restart(self, start: Ticks) -> Self {
        Self { start, clock: Clock::starting(start), stack: self.stack, ..Self::default() }
    }

    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// The agent's time in the step that ended the outermost call.
    pub fn closing(&self) -> Ticks {
        self.closing
    }

    /// Whether a fragment is missing or makes no sense, so that the later ones cannot be placed.
    pub fn is_broken(&self) -> bool {
        self.is_broken
    }

    /// Whether the segment's last fragment has been read.
    pub fn has_ended(&self) -> bool {
        !self.is_broken && self.state == FragmentState::Last
    }

    pub fn take<L>(&mut self, context: Context<'_>, fragment: &Fragment<'_>, listener: &mut L)
    where
        L: Listener<Call = C>,
    {
        self.is_broken |= fragment.header.sequence != self.next_sequence;
        if self.is_broken {
            return;
        }
        (self.next_sequence, self.state) =
            (self.next_sequence.wrapping_add(1), fragment.header.state);
        listener.fragment(&fragment.header);
        self.is_broken = !self.events(context, fragment.events, listener);
        if self.has_ended() {
            self.leave_all(Exit::Returned, listener);
        }
    }

    /// No fragment follows. The time since the last event of a segment that was still running is
    /// its innermost call's, and what is open is left unfinished.
    pub fn finish(&mut self, context: Context<'_>, listener: &mut impl Listener<Call = C>) {
        if let FragmentState::Running { wall, cpu } = self.state
            && !self.is_broken
        {
            let wall = (self.start + wall).since(self.clock.now);
            let known = self.clock.cpu_since(Clock::starting(self.start));
            let off_cpu = wall.since(cpu.unwrap_or_default().since(known));
            let interval = Interval { wall, off_cpu, ..Interval::default() };
            let step = Step { ends_in_event: false, ..self.step(interval, Probes::NONE) };
            self.pass(context, &step, listener);
        }
        self.leave_all(Exit::Unfinished, listener);
    }

    /// Returns whether they all make sense.
    fn events(
        &mut self,
        context: Context<'_>,
        mut events: Events<'_>,
        listener: &mut impl Listener<Call = C>,
    ) -> bool {
        loop {
            self.plain_events(context.trace, &mut events, listener);
            match events.next() {
                None => return true,
                Some(Ok(event)) if self.event(context, &event, listener) => {}
                Some(_) => return false,
            }
        }
    }

    /// Does what [`Self::event`] would, for as long as the events are ordinary calls. Nearly all
    /// are, and this loop keeps its state in registers.
    fn plain_events(
        &mut self,
        trace: &TraceFile,
        rest: &mut Events<'_>,
        listener: &mut impl Listener<Call = C>,
    ) {
        let (mut events, mut call, mut depth) = (*rest, self.call, self.depth);
        let (start, mut elapsed, mut count) = (self.clock, 0, 0);
        let clock = |elapsed, count| Clock {
            now: start.now + Ticks(elapsed),
            events: start.events + count,
            ..start
        };
        let room = self.stack.len().min(MAX_DEPTH as usize);
        let stack = &mut self.stack[..room];
        // The segment's first call is no ordinary one.
        while depth > 0 {
            let mut after = events;
            let Some((wall, entered)) = after.next_plain() else { break };
            let (from, to) = (clock(elapsed, count), clock(elapsed + wall.0, count + 1));
            let interval = Interval { wall, ..Interval::default() };
            let step = |probes| Step { from, interval, probes, ends_in_event: true };
            if let Some(id) = entered {
                let Some(open) = stack.get_mut(depth).filter(|_| !trace.hides(id)) else { break };
                let method = trace.method(id);
                listener.stepped(call, &step(Probes::ENTRY));
                *open =
                    Open { caller: call, method, is_hidden: false, scope: None, destination: None };
                (call, depth) = (listener.entered(call, method, to), depth + 1);
            } else {
                let Some(open) = stack.get(depth - 1).filter(|open| !open.is_hidden) else { break };
                listener.stepped(call, &step(Probes::EXIT));
                listener.left(call, Exit::Returned, to);
                (call, depth) = (open.caller, depth - 1);
            }
            (events, elapsed, count) = (after, elapsed + wall.0, count + 1);
        }
        if count > 0 {
            (*rest, self.call, self.depth) = (events, call, depth);
            (self.clock, self.waiting) = (clock(elapsed, count), None);
        }
    }

    /// Returns whether the event can follow those before it.
    #[inline(always)]
    fn event(
        &mut self,
        context: Context<'_>,
        event: &Event,
        listener: &mut impl Listener<Call = C>,
    ) -> bool {
        match event.action {
            Action::Enter(id) => {
                // The outer part of the first call's probes lies before the segment.
                let is_first = self.depth == 0;
                let probes = if is_first { Probes::NONE } else { Probes::ENTRY };
                self.pass(context, &self.step(event.interval, probes), listener);
                let method = context.trace.method(id);
                let is_hidden = !is_first && context.trace.hides(id);
                let open =
                    Open { caller: self.call, method, is_hidden, scope: None, destination: None };
                match self.stack.get_mut(self.depth) {
                    Some(left) => *left = open,
                    None => self.stack.push(open),
                }
                self.depth += 1;
                if !is_hidden {
                    self.call = listener.entered(self.call, method, self.clock);
                }
                self.depth <= MAX_DEPTH as usize + 1
            }
            Action::Return | Action::Throw if self.depth == 0 => false,
            Action::Return | Action::Throw => {
                self.pass(context, &self.step(event.interval, Probes::EXIT), listener);
                if self.depth == 1 {
                    self.closing = event.interval.agent;
                }
                let threw = event.action == Action::Throw;
                self.leave(if threw { Exit::Threw } else { Exit::Returned }, listener);
                true
            }
            Action::Note(note) => {
                self.note(context, event.interval, note, listener);
                true
            }
        }
    }

    #[inline(always)]
    fn step(&self, interval: Interval, probes: Probes) -> Step {
        Step { from: self.clock, interval, probes, ends_in_event: true }
    }

    /// A step belongs to the call that was open before the event that ends it.
    #[inline(always)]
    fn pass(&mut self, context: Context<'_>, step: &Step, listener: &mut impl Listener<Call = C>) {
        if step.interval.off_cpu.0 != 0 {
            let wait = self.wait(context, step);
            listener.waited(self.call, step, &wait);
        }
        listener.stepped(self.call, step);
        (self.clock, self.waiting) = (step.to(), None);
    }

    #[cold]
    fn wait(&mut self, context: Context<'_>, step: &Step) -> Wait {
        let stack = &mut self.stack[..self.depth];
        let known = stack.iter().rposition(|open| open.scope.is_some());
        let mut scope = known.and_then(|at| stack[at].scope).unwrap_or_default();
        for open in &mut stack[known.map_or(0, |at| at + 1)..] {
            if !open.is_hidden {
                scope = scope.enter(&context.names.methods[open.method]);
            }
            open.scope = Some(scope);
        }
        let destination = stack.get(self.addressed).and_then(|open| open.destination);
        Wait::of(context, step, scope, Noted { cause: self.waiting, pool: self.pool, destination })
    }

    #[inline(always)]
    fn leave(&mut self, exit: Exit, listener: &mut impl Listener<Call = C>) {
        self.depth -= 1;
        if let Open { caller, is_hidden: false, .. } = self.stack[self.depth] {
            listener.left(self.call, exit, self.clock);
            self.call = caller;
        }
    }

    /// Each of those calls pays for its probes like any other.
    fn leave_all(&mut self, exit: Exit, listener: &mut impl Listener<Call = C>) {
        while self.depth > 0 {
            let step = self.step(Interval::default(), Probes::EXIT);
            listener.stepped(self.call, &Step { ends_in_event: false, ..step });
            self.leave(exit, listener);
        }
    }

    #[inline(never)]
    fn note(
        &mut self,
        context: Context<'_>,
        interval: Interval,
        note: Note,
        listener: &mut impl Listener<Call = C>,
    ) {
        // What a note says of a hidden call as a whole does not hold for its caller.
        let is_shown = self.stack[..self.depth].last().is_some_and(|open| !open.is_hidden);
        if let Note::Statement(text) | Note::Named(text) = note
            && is_shown
        {
            listener.noted(&mut self.call, Fact::Text(context.trace.symbol(text)), self.clock);
        }
        let rides_on_another = matches!(
            note,
            Note::Blocked(_)
                | Note::Used { .. }
                | Note::Ticked(_)
                | Note::Destination(_)
                | Note::Answered { .. }
        );
        let probes = if rides_on_another { Probes::NONE } else { Probes::NOTE };
        self.pass(context, &self.step(interval, probes), listener);
        let fact = match note {
            Note::HandOff(number) => Fact::HandOff(number),
            Note::Waiting(cause) => Fact::Waiting(*self.waiting.insert(cause)),
            Note::Pool(pool) => Fact::Borrowing(*self.pool.insert(pool)),
            Note::Released { resource, kind, held } => {
                let end = self.clock.now;
                Fact::Released(Hold { resource, kind, start: end.since(held), end })
            }
            Note::Destination(destination) => {
                self.addressed = self.depth.saturating_sub(1);
                let open = self.stack[..self.depth].last_mut();
                return open.into_iter().for_each(|open| open.destination = Some(destination));
            }
            Note::Sent { call, destination } => Fact::Sent { call, destination },
            Note::Answered { call, ago, queued } => {
                Fact::Answered { call, at: self.clock.now.since(ago), queued }
            }
            Note::Blocked(times) => Fact::Blocked(times),
            Note::Ticked(moved) => Fact::Shifted(Time::from(moved) - interval.wall.into()),
            Note::Folded(_) | Note::Phase | Note::Used { extent: Extent::Call, .. }
                if !is_shown =>
            {
                return;
            }
            Note::Folded(calls) => Fact::Folded(calls),
            Note::Phase => Fact::Phase,
            Note::Used { metric, extent, amount } => {
                Fact::Used(Metric { name: context.trace.symbol(metric), extent }, amount)
            }
            Note::Moment | Note::Statement(_) | Note::Named(_) | Note::Unknown => return,
        };
        listener.noted(&mut self.call, fact, self.clock);
    }
}
