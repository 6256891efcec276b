//! The time in which no thread works for a request, named after what resumed it.

use tracecast_control::Wait;
use tracecast_control::hook::Role;
use tracecast_trace::Ticks;

use super::{Request, Segment, Unclaimed};
use crate::input::names::Method;
use crate::walk::Cause;

/// What a request waited for until a segment began, and since when at the earliest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Awaited {
    cause: Cause,
    since: Ticks,
}

impl Awaited {
    /// For work that `giver` handed off in a call of `method`, if that is a timer's or a service's.
    pub fn of(method: &Method, giver: &Segment) -> Option<Self> {
        let wait =
            method.service.wait.filter(|_| matches!(method.role, Some(Role::HandOff | Role::Link)));
        let cause = match wait? {
            Wait::Sleep => Cause::Sleep,
            Wait::Database => Cause::Database,
            _ => Cause::Remote,
        };
        Some(Self { cause, since: giver.header.start })
    }
}

impl Request<'_> {
    /// Takes from `free` the moments before each segment that a timer or a service began.
    pub fn claim_for_gaps(
        &self,
        free: &mut Unclaimed,
        mut visit: impl FnMut(&Segment, Cause, (Ticks, Ticks)),
    ) {
        for segment in self.segments {
            if let Some(Awaited { cause, since }) = segment.awaited {
                free.claim(since, segment.header.start, |part| visit(segment, cause, part));
            }
        }
    }

    /// The moments up to its answer at which no thread had it, and it waited for no client's call.
    pub fn idle(&self) -> Unclaimed {
        let mut idle = Unclaimed::between(self.start, self.finish());
        let intervals = self.segments.iter().flat_map(Segment::intervals);
        intervals.for_each(|it| idle.claim(it.start, it.end, drop));
        self.claim_for_calls(&mut idle, |_, _, _| ());
        idle
    }
}
