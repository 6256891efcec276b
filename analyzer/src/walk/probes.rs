//! What tracing has added to the times.

use std::ops::AddAssign;

use tracecast_trace::Ticks;

use super::Step;
use crate::Time;
use crate::input::TraceFile;

/// A count of probes. Their cost is reckoned from sums, so that an event takes no arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Probes {
    /// Calls whose own time holds the inner part of their two probes.
    inside: u64,
    /// Callees, which leave the outer part in their caller's time.
    outside: u64,
    /// A note is one probe, and so half a call.
    notes: u64,
}

impl Probes {
    pub(super) const NONE: Self = Self { inside: 0, outside: 0, notes: 0 };
    pub(super) const ENTRY: Self = Self { outside: 1, ..Self::NONE };
    pub(super) const EXIT: Self = Self { inside: 1, ..Self::NONE };
    pub(super) const NOTE: Self = Self { notes: 1, ..Self::NONE };
}

impl AddAssign for Probes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.inside += other.inside;
        self.outside += other.outside;
        self.notes += other.notes;
    }
}

/// What to take out of one trace's times. With `--raw` that is nothing.
#[derive(Clone, Copy, Debug)]
pub struct ProbeCosts {
    inside: Time,
    outside: Time,
    raw: bool,
}

impl ProbeCosts {
    pub(super) fn new(trace: &TraceFile, raw: bool) -> Self {
        let cost = trace.probe_cost.as_ref().filter(|_| !raw);
        let (inside, outside) = cost.map_or((0.0, 0.0), |it| (it.inside_ns, it.outside_ns));
        Self { inside: Time(inside), outside: Time(outside), raw }
    }

    pub fn fixed(&self, probes: Probes) -> Time {
        let notes = probes.notes as f64 / 2.0;
        self.inside * (probes.inside as f64 + notes)
            + self.outside * (probes.outside as f64 + notes)
    }

    /// Of the time that the agent measured as its own.
    pub fn measured(&self, agent: Ticks) -> Time {
        if self.raw { Time::ZERO } else { agent.into() }
    }

    /// A single step may be shorter than this. Only a sum of many is sure not to be.
    pub fn of_step(&self, step: &Step) -> Time {
        self.fixed(step.probes) + self.measured(step.interval.agent)
    }
}
