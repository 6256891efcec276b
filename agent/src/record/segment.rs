//! One thread's part of one request, and the sending of its fragments.

use std::sync::Arc;

use tracecast_control::Level;
use tracecast_trace::{Calls, Detail, FragmentHeader, FragmentState, Parent, Ticks};

use super::allocated::Meter;
use super::allowance::Allowance;
use super::expanded::Turn;
use super::gate::Pass;
use super::log::{Label, Log, Position};
use super::stack_mark::StackMark;
use super::stopwatch::{Mode, Stopwatch};
use super::thread::Identity;
use super::{Request, outbox, probe_cost, state};
use crate::clock::cpu::ThreadClock;
use crate::failure;

/// Until the trace closes, the writer leaves a segment younger than this to finish by itself.
pub const AGE: Ticks = Ticks::from_nanos(500_000_000);

/// How a thread came to work on a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Through an entry point, whose return answers the request.
    Entry,
    /// By work that was handed to it.
    HandOff(Parent),
}

pub struct Segment {
    pub request: Arc<Request>,
    pub header: FragmentHeader,
    /// Where it began. `None` once a virtual thread has moved to another stack.
    pub stack: Option<StackMark>,
    pub meter: Meter,
    position: Position,
    allowance: Allowance,
    began: Turn,
    cpu: Option<(ThreadClock, Ticks)>,
    /// After one fragment is lost the later ones cannot be placed, so they are not sent.
    lost: bool,
    pub pass: Pass,
}

impl Segment {
    /// Starts `watch` too.
    pub fn begin(
        request: Arc<Request>,
        origin: Origin,
        thread: Identity,
        holds: bool,
        watch: &mut Stopwatch,
    ) -> Self {
        let is_unsampled = request.calls() == Calls::Unsampled;
        let pass = if is_unsampled { Pass::for_unsampled(thread.id) } else { Pass::new(thread.id) };
        let has_few_events = is_unsampled || state::level() == Some(Level::Stacks);
        watch.choose(if has_few_events { Mode::FewEvents } else { Mode::for_calls() });
        let (start, cpu) = watch.start(request.sampled, (!thread.is_virtual).then_some(thread.id));
        // A carrier's clock says nothing of a virtual thread once that has left it.
        let clock = ThreadClock::current().filter(|_| !thread.is_virtual);
        let header = FragmentHeader {
            request: request.id,
            segment: request.begin_segment(start, origin == Origin::Entry),
            thread: thread.id,
            start,
            parent: match origin {
                Origin::Entry => None,
                Origin::HandOff(parent) => Some(parent),
            },
            detail: Detail {
                run_queue: watch.measures_run_queue(),
                all_holds: holds && request.sampled,
                calls: request.calls(),
            },
            ..FragmentHeader::default()
        };
        let cpu = clock.map(|clock| (clock, cpu));
        Self {
            request,
            header,
            stack: Some(StackMark::here()),
            meter: Meter::start(),
            position: Position::default(),
            allowance: Allowance::new(start),
            began: Turn::now(),
            cpu,
            lost: false,
            pass,
        }
    }

    /// Whether the calls in a full log, on top of those before, are within the budget. A program has
    /// no other request whose calls could stand for these, so there the budget only removes probes.
    pub fn affords(&mut self, log: &Log, now: Ticks) -> bool {
        let budget =
            state::settings(|it| it.budget_in_force().filter(|_| !it.any_method_is_a_root()));
        let op_bytes = log.events().ops.len();
        budget
            .flatten()
            .is_none_or(|budget| self.allowance.pay(op_bytes, probe_cost::call_cost(), budget, now))
    }

    /// From now on. The header of its last fragment counts for all of it.
    pub fn keep(&mut self, calls: Calls) {
        let thread = self.header.thread;
        self.pass =
            if calls == Calls::Unsampled { Pass::for_unsampled(thread) } else { Pass::new(thread) };
        self.header.detail.calls = calls;
    }

    pub fn is_entry(&self) -> bool {
        self.header.parent.is_none()
    }

    pub fn label(&self) -> Option<Label> {
        let request = Arc::downgrade(&self.request);
        (!self.lost).then_some(Label {
            header: self.header,
            position: self.position,
            cpu: self.cpu,
            request,
        })
    }

    /// Sends what the log holds, and empties it.
    pub fn send(&mut self, log: &mut Log, state: FragmentState) {
        if self.began.has_lacked_probes() {
            self.header.detail.calls = Calls::Unsampled;
            failure::note_once(
                "some requests ran before all that the root reaches had its probes; they are \
                 counted and timed, and left out of trees. To have none, name the classes with \
                 `include`",
            );
        }
        let header = FragmentHeader { state, ..self.header };
        let fragment = (!self.lost)
            .then(|| outbox::OwnedFragment::copy(header, self.position, log.events()))
            .flatten();
        match fragment {
            Some(_) => self.position = self.position.after(log.events()),
            None => {
                self.lost = true;
                self.request.lose_fragment();
            }
        }
        // The log is emptied first, or the writer could find the same events there after the
        // fragment.
        log.restart(self.label().filter(|_| state != FragmentState::Last));
        fragment.into_iter().for_each(outbox::fragment);
    }

    pub fn end(mut self, log: &mut Log, now: Ticks) {
        self.send(log, FragmentState::Last);
        let written = self.position != Position::default() || now.since(self.header.start) >= AGE;
        self.request.end_segment(now, self.is_entry(), written, self.meter.stop());
    }
}
