//! What a walker tells of a segment.

use tracecast_trace::{
    DestinationId, FragmentHeader, HoldKind, Interval, Resource, Ticks, WaitCause,
};

use super::{Probes, Wait};
use crate::Time;
use crate::input::names::{MethodRef, Metric, Symbol};

/// Hears what one segment did, in order. It hears nothing of a call whose method is hidden, and
/// the time of such a call is its caller's.
pub trait Listener {
    /// What the listener knows an open call by. The walker keeps it, and hands it back. The default
    /// stands for no call.
    type Call: Copy + Default;

    /// The events of this fragment come next.
    fn fragment(&mut self, _header: &FragmentHeader) {}

    /// Time has passed in `call`, outside its callees. The steps cover the segment with no gap.
    fn stepped(&mut self, call: Self::Call, step: &Step);

    /// Some of the step that comes next was spent off the CPU.
    fn waited(&mut self, _call: Self::Call, _step: &Step, _wait: &Wait) {}

    fn entered(&mut self, caller: Self::Call, method: MethodRef, at: Clock) -> Self::Call;

    /// Every call that was entered is left, at the latest in [`super::Walker::finish`].
    fn left(&mut self, call: Self::Call, exit: Exit, at: Clock);

    fn noted(&mut self, call: &mut Self::Call, fact: Fact, at: Clock);
}

/// A moment, with the segment's totals up to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub now: Ticks,
    pub off_cpu: Ticks,
    /// The CPU time that the agent timed as its own.
    pub agent: Ticks,
    pub events: u64,
}

impl Clock {
    pub fn starting(now: Ticks) -> Self {
        Self { now, ..Self::default() }
    }

    /// With the cost of tracing.
    pub fn cpu_since(self, earlier: Self) -> Ticks {
        self.now.since(earlier.now).since(self.off_cpu.since(earlier.off_cpu))
    }
}

/// The time from one event to the next.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub from: Clock,
    pub interval: Interval,
    /// Those whose fixed cost lies in it.
    pub probes: Probes,
    /// If not, it is the last that was seen of a segment which had not ended.
    pub ends_in_event: bool,
}

impl Step {
    #[inline(always)]
    pub fn to(&self) -> Clock {
        Clock {
            now: self.from.now + self.interval.wall,
            off_cpu: self.from.off_cpu + self.interval.off_cpu,
            agent: self.from.agent + self.interval.agent,
            events: self.from.events + u64::from(self.ends_in_event),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Returned,
    Threw,
    /// The call was still open where the segment's events stop.
    Unfinished,
}

/// What a note says of the open call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact {
    /// Its SQL, or the name that an entry point goes by. This comes before the step that led up to
    /// the note, since it holds for that too.
    Text(Symbol),
    /// Work leaves for another thread, whose segment names this number.
    HandOff(u32),
    /// It stands for this many calls past the depth limit.
    Folded(u64),
    /// The thread is about to wait, until the end of the next step.
    Waiting(WaitCause),
    /// It asks this pool for a connection.
    Borrowing(Resource),
    Released(Hold),
    /// The request begins an asynchronous call, which has this number within it.
    Sent {
        call: u32,
        destination: DestinationId,
    },
    /// That call had its answer then, and had first waited `queued` for its client's pool.
    Answered {
        call: u32,
        at: Ticks,
        queued: Ticks,
    },
    /// It is the root of a phase.
    Phase,
    /// The thread blocked this many times in the step before the last.
    Blocked(u32),
    Used(Metric, u64),
    /// With `timing=sampled`, its share of the last step is estimated to be this much more than
    /// all of that step.
    Shifted(Time),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hold {
    pub resource: Resource,
    pub kind: HoldKind,
    pub start: Ticks,
    pub end: Ticks,
}
