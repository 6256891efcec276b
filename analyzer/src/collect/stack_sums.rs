//! Stack samples, summed by their stacks.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use tracecast_trace::{Level, Resource, Ticks};

use super::calls::{Frame, NodeId};
use super::{Doing, Request};
use crate::Time;
use crate::input::StackSample;
use crate::input::names::{MethodRef, Names, StackRef, Symbol};
use crate::walk::Cause;

/// With fewer, a share of a half is not known to within ten points, 19 times in 20.
pub const ENOUGH_SAMPLES: u64 = 100;
/// With fewer, a time's relative error of 2/√n is over 100%.
pub const LEAST_SAMPLES: u64 = 4;

/// What some samples stand for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weights {
    pub running: u64,
    /// Those of them whose thread had a core. The others tell only where it waited for one.
    pub on_core: u64,
    pub cpu: Time,
    /// The rest of the running samples' wall time.
    pub queued: Time,
    pub waiting: u64,
    pub waited: Time,
    /// Of each sample's wall time, and of its CPU time.
    squares: f64,
    cpu_squares: f64,
}

impl Weights {
    pub fn of(sample: &StackSample) -> Self {
        let wall = Time::from(sample.weight);
        let each = Self { squares: wall.0.powi(2), ..Self::default() };
        match sample.cpu() {
            Some(cpu) => {
                let queued = sample.weight.since(cpu).into();
                Self {
                    running: 1,
                    on_core: (cpu > Ticks(0)).into(),
                    cpu: cpu.into(),
                    cpu_squares: Time::from(cpu).0.powi(2),
                    queued,
                    ..each
                }
            }
            None => Self { waiting: 1, waited: wall, ..each },
        }
    }

    pub fn samples(&self) -> u64 {
        self.running + self.waiting
    }

    /// How many samples of equal weight would tell as much: Kish's effective sample size. Under a
    /// budget, one sample may stand for a hundred times as long as another.
    pub fn worth(&self) -> u64 {
        let even = |sum: Time, squares: f64| (sum.0.powi(2) / squares).round() as u64;
        let on_core = even(self.cpu, self.cpu_squares).min(self.on_core);
        even(self.wall(), self.squares).min(on_core + self.waiting)
    }

    /// Where no thread was found on a core, the queued ones are all that there is to go by.
    pub fn share_of_cpu(&self, all: &Self) -> f64 {
        self.cpu.share_of(all.cpu).or(self.queued.share_of(all.queued)).unwrap_or(0.0)
    }

    pub fn are_too_few(&self) -> bool {
        self.worth() < ENOUGH_SAMPLES
    }

    pub fn wall(&self) -> Time {
        self.cpu + self.queued + self.waited
    }
}

impl AddAssign for Weights {
    fn add_assign(&mut self, other: Self) {
        self.running += other.running;
        self.on_core += other.on_core;
        self.cpu += other.cpu;
        self.queued += other.queued;
        self.waiting += other.waiting;
        self.waited += other.waited;
        self.squares += other.squares;
        self.cpu_squares += other.cpu_squares;
    }
}

/// A stack, with the first call of the segment that it was seen in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SampledStack {
    pub stack: StackRef,
    /// `None` outside requests.
    pub first: Option<Frame>,
}

#[derive(Clone, Debug, Default)]
pub struct StackSums(BTreeMap<SampledStack, Weights>);

impl StackSums {
    pub fn add(&mut self, request: &Request<'_>) {
        self.add_where(request, |_| true);
    }

    pub fn add_where(&mut self, request: &Request<'_>, is_wanted: impl Fn(&StackSample) -> bool) {
        let is_own = |it: &&StackSample| request.background.binary_search(&it.segment).is_err();
        for sample in request.samples().iter().filter(is_own).filter(|it| is_wanted(it)) {
            let segments = request.segments;
            let first = match segments.binary_search_by_key(&sample.segment, |it| it.header.segment)
            {
                Ok(at) => request.calls[segments[at].call(NodeId::at(1)).index()].frame,
                Err(_) => Frame { handed_off: sample.segment.0 != 0, ..Frame::default() },
            };
            self.add_sample(sample, Some(Frame { text: Symbol::NONE, ..first }));
        }
    }

    pub(super) fn add_sample(&mut self, sample: &StackSample, first: Option<Frame>) {
        *self.0.entry(SampledStack { stack: sample.stack, first }).or_default() +=
            Weights::of(sample);
    }

    pub fn absorb(&mut self, other: &Self) {
        other.iter().for_each(|(stack, weights)| *self.0.entry(stack).or_default() += weights);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (SampledStack, Weights)> {
        self.0.iter().map(|(&stack, &weights)| (stack, weights))
    }

    pub fn total(&self) -> Weights {
        let mut total = Weights::default();
        self.0.values().for_each(|&weights| total += weights);
        total
    }
}

impl Doing {
    pub fn of(sample: &StackSample) -> Self {
        let ready = if sample.cpu() == Some(Ticks(0)) { Self::RunQueue } else { Self::Cpu };
        Cause::of_sample(sample).map_or(ready, Self::Waiting)
    }
}

impl<'a> Request<'a> {
    /// By segment and time.
    pub fn samples(&self) -> &'a [StackSample] {
        self.trace.stack_samples.of(Some(self.id))
    }

    /// Whether its calls tell their places. At a lower level, the nearest method with probes is
    /// merely where the request came in.
    pub fn has_exact_sites(&self) -> bool {
        self.trace.level >= Level::Calls
    }

    /// The application's method in which a sample found it waiting for `lock`.
    pub fn sampled_site(&self, names: &Names, lock: Resource) -> Option<MethodRef> {
        let blocked = self.samples().iter().find(|it| it.lock().0 == Some(lock))?;
        names.stacks[blocked.stack].site
    }

    /// Whether its calls, its samples or its long waits tell what most of its time went to.
    pub fn is_explained(&self) -> bool {
        let intervals = self.segments.iter().flat_map(|segment| segment.intervals());
        let known = intervals.filter(|it| it.episode.is_some_and(|it| it.cause != Cause::Unknown));
        let half = Time::from(self.finish().since(self.start)) / 2.0;
        self.has_calls()
            || !self.samples().is_empty()
            || known.map(|it| it.split.total()).sum::<Time>() > half
    }
}
