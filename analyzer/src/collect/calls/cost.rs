//! What calls cost by themselves, before and after the probes' share is taken out.

use std::ops::AddAssign;

use crate::Time;

/// How far the true cost of the probes may lie from the measured one, as a share of it. The agent
/// times them in a hot loop; in the application they meet other caches and other compiled code.
const PROBE_UNCERTAINTY: f64 = 0.5;

/// The exclusive cost of some calls, as it was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub calls: u64,
    pub exceptions: u64,
    /// Calls that were still open where their request's events stop.
    pub unfinished: u64,
    /// It was scaled up from a sample of requests.
    pub is_estimate: bool,
    /// The stack samples that ended in them, and those of them that found a thread without a core.
    pub samples: u32,
    pub queued_samples: u32,
    /// With `timing=sampled`, only a sum of many is sure not to be negative.
    pub wall: Time,
    pub cpu: Time,
    /// The part of `cpu` that the agent timed as its own.
    pub agent: Time,
    /// The part that the probes' fixed cost is thought to take.
    pub probes: Time,
}

/// Times without the cost of tracing, in whole nanoseconds so that sums of them are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Net {
    pub wall: Time,
    pub cpu: Time,
    /// How far either may be off, because the probes' cost is an estimate.
    pub uncertainty: Time,
    pub samples: u64,
    pub queued_samples: u64,
}

impl Cost {
    /// It has the exceptions or unfinished calls of a call that is listed under several callers.
    pub fn has_uncounted_failures(&self) -> bool {
        self.calls == 0 && (self.exceptions > 0 || self.unfinished > 0)
    }

    pub fn times(self, factor: f64) -> Self {
        let count = |count: u64| (count as f64 * factor).round() as u64;
        Self {
            calls: count(self.calls),
            exceptions: count(self.exceptions),
            unfinished: count(self.unfinished),
            is_estimate: self.is_estimate || factor != 1.0,
            samples: self.samples,
            queued_samples: self.queued_samples,
            wall: self.wall * factor,
            cpu: self.cpu * factor,
            agent: self.agent * factor,
            probes: self.probes * factor,
        }
    }

    pub fn with_samples(self, samples: u64, queued: u64) -> Self {
        let [samples, queued_samples] =
            [samples, queued].map(|it| it.try_into().unwrap_or(u32::MAX));
        Self { samples, queued_samples, ..self }
    }

    /// What tracing is thought to have added to both times.
    pub fn tracing(&self) -> Time {
        self.agent + self.probes
    }

    /// Call this on sums. Single calls scatter around the estimate, and clamping each at zero
    /// would keep the errors of one sign only.
    pub fn net(&self) -> Net {
        let cpu = self.cpu.max(Time::ZERO);
        let tracing = self.tracing().min(cpu);
        Net {
            wall: self.wall.less(tracing).round(),
            cpu: (cpu - tracing).round(),
            uncertainty: self.probes * PROBE_UNCERTAINTY,
            samples: self.samples.into(),
            queued_samples: self.queued_samples.into(),
        }
    }
}

impl Net {
    /// Adds the total of a callee. On another thread it takes none of its caller's wall time.
    pub fn add_callee(&mut self, callee: Self, handed_off: bool) {
        self.cpu += callee.cpu;
        self.uncertainty += callee.uncertainty;
        self.samples += callee.samples;
        self.queued_samples += callee.queued_samples;
        if !handed_off {
            self.wall += callee.wall;
        }
    }
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.exceptions = self.exceptions.saturating_add(other.exceptions);
        self.unfinished = self.unfinished.saturating_add(other.unfinished);
        self.is_estimate |= other.is_estimate;
        self.samples = self.samples.saturating_add(other.samples);
        self.queued_samples = self.queued_samples.saturating_add(other.queued_samples);
        self.wall += other.wall;
        self.cpu += other.cpu;
        self.agent += other.agent;
        self.probes += other.probes;
    }
}
