//! What a request stands for, where only some kept their calls.
//!
//! Every request's CPU time and wall time are known. Scaling the sample to the number of requests
//! would miss those sums, since requests with calls run colder code. Scaling it to the sums would
//! spread a rare wait of a second over causes that the sample saw for microseconds. So requests are
//! put in classes by how long they ran, and again by how long they waited, and the sample is scaled
//! class by class. In a class that has no sample, each request stands for itself.

mod classes;
mod waits;

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use tracecast_control::Glob;

pub use waits::Waits;

use self::classes::{Classes, Factors};
use super::calls::Cost;
use super::{Request, Segment, Split, State, Tally};
use crate::{Time, Traces};

/// For counting calls, all shorter requests are one class. Their probes could move them to another.
const SHORT: Time = Time(16e6);

/// What one request's figures are multiplied by, in a sum over its transaction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// For its counts of calls. 0 if it is not in the sample.
    pub count: f64,
    /// For its own threads, and for those that it handed work to.
    times: [TimeScale; 2],
    /// Likewise, whether no sample stands for its waits.
    waits_alone: [bool; 2],
    /// Some request of its transaction kept no calls, or stands for others.
    pub is_estimate: bool,
    /// Some request of its transaction is in the sample.
    pub has_sample: bool,
}

/// A request that is not in the sample has 1 where it stands for itself, and else 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeScale {
    pub cpu: f64,
    pub wait: f64,
}

impl Scale {
    pub const EXACT: Self = Self {
        count: 1.0,
        times: [TimeScale { cpu: 1.0, wait: 1.0 }; 2],
        waits_alone: [false; 2],
        is_estimate: false,
        has_sample: true,
    };

    pub fn of(&self, segment: &Segment) -> TimeScale {
        self.times[side(segment)]
    }

    /// Whether the segment's waits stand for themselves, whatever its counts stand for.
    pub fn waits_alone(&self, segment: &Segment) -> bool {
        self.waits_alone[side(segment)]
    }
}

impl TimeScale {
    /// Leaves the counts as they are.
    pub fn apply(self, cost: Cost) -> Cost {
        Cost {
            wall: cost.cpu * self.cpu + (cost.wall - cost.cpu) * self.wait,
            cpu: cost.cpu * self.cpu,
            agent: cost.agent * self.cpu,
            probes: cost.probes * self.cpu,
            ..cost
        }
    }
}

fn side(segment: &Segment) -> usize {
    usize::from(segment.header.parent.is_some())
}

/// The times by which a request is classed.
struct Sizes {
    wall: Time,
    cpu: [Time; 2],
    wait: [Time; 2],
}

impl Sizes {
    fn of(request: &Request<'_>) -> Self {
        let (mut cpu, mut wait) = ([Time::ZERO; 2], [Time::ZERO; 2]);
        for segment in request.segments {
            for call in request.calls_of(segment) {
                cpu[side(segment)] += call.cost.cpu - call.cost.tracing();
                wait[side(segment)] += call.cost.wall - call.cost.cpu;
            }
        }
        Self { wall: (cpu[0] + wait[0]).max(SHORT), cpu, wait }
    }
}

/// The requests of one transaction in one state.
#[derive(Default)]
struct Population {
    is_sampled: bool,
    walls: Classes<()>,
    cpu: [Classes<()>; 2],
    waits: [Classes<waits::Causes>; 2],
}

/// Their factors, by class.
struct Calibration {
    counts: Factors,
    cpu: [Factors; 2],
    waits: [Factors; 2],
}

type Key = (Arc<str>, u8);

fn key(request: &Request<'_>) -> Key {
    let state = match request.state {
        State::Whole => 0,
        State::Incomplete => 1,
        State::Disturbed => 2,
        State::Unfinished | State::Expired => 3,
    };
    (request.transaction.name.clone(), state)
}

/// Learns the classes from one replay, to scale the requests of the next.
#[derive(Default)]
pub struct Estimator(FxHashMap<Key, Population>);

impl Estimator {
    pub fn add(&mut self, request: &Request<'_>) {
        let population = self.0.entry(key(request)).or_default();
        let (sizes, weight) = (Sizes::of(request), request.weight() as f64);
        population.is_sampled |= request.weight() != 1;
        population.walls.add(sizes.wall, weight);
        for at in 0..2 {
            population.cpu[at].add(sizes.cpu[at], weight);
            let mut split = Split::default();
            let segments = request.segments.iter().filter(|segment| side(segment) == at);
            segments.flat_map(Segment::intervals).for_each(|it| split.add(&it.split, 1.0));
            split.cpu = Time::ZERO;
            population.waits[at].add(sizes.wait[at], weight).add(&split, request);
        }
    }

    /// `None` if every request stands for itself, with all its calls.
    pub fn finish(self) -> Option<Scales> {
        let sampled = self.0.into_iter().filter(|(_, population)| population.is_sampled);
        let scales = FxHashMap::from_iter(sampled.map(|(key, it)| {
            let cpu = it.cpu.map(|classes| classes.time_factors(|_| true));
            let waits = it.waits.map(|classes| classes.time_factors(waits::agree));
            (key, Calibration { counts: it.walls.count_factors(), cpu, waits })
        }));
        (!scales.is_empty()).then_some(Scales(scales))
    }
}

pub struct Scales(FxHashMap<Key, Calibration>);

impl Scales {
    pub fn of(&self, request: &Request<'_>) -> Scale {
        let Some(Calibration { counts, cpu, waits }) = self.0.get(&key(request)) else {
            return Scale::EXACT;
        };
        let (sizes, weight) = (Sizes::of(request), request.weight() as f64);
        let factor = |factors: &Factors, size| factors.of(size).map_or(1.0, |it| it * weight);
        Scale {
            count: counts.of(sizes.wall).map_or(0.0, |factor| factor * weight),
            times: [0, 1].map(|at| TimeScale {
                cpu: factor(&cpu[at], sizes.cpu[at]),
                wait: factor(&waits[at], sizes.wait[at]),
            }),
            waits_alone: [0, 1]
                .map(|at| sizes.wait[at] > Time::ZERO && waits[at].of(sizes.wait[at]).is_none()),
            is_estimate: true,
            has_sample: !counts.is_empty(),
        }
    }
}

impl Traces {
    /// Adds each request to a sum, with what it stands for. Traces in which all requests kept their
    /// calls are read once, and others twice.
    pub fn replay_scaled<T: Default>(
        &self,
        only: Option<&Glob>,
        add: impl Fn(&mut T, &Request<'_>, Scale),
    ) -> Result<(Tally, T)> {
        let (mut sum, is_sampled) = (T::default(), Cell::new(false));
        let tally = self.replay_until(only, &is_sampled, |request| {
            add(&mut sum, request, Scale::EXACT);
            is_sampled.set(is_sampled.get() || request.weight() != 1);
        });
        if !is_sampled.get() {
            return Ok((tally?, sum));
        }
        let (mut sum, mut estimator) = (T::default(), Estimator::default());
        self.replay_only(only, |request| estimator.add(request))?;
        let scales = estimator.finish();
        let scale = |request: &Request<'_>| scales.as_ref().map(|scales| scales.of(request));
        let tally = self.replay_only(only, |request| {
            add(&mut sum, request, scale(request).unwrap_or(Scale::EXACT));
        })?;
        Ok((tally, sum))
    }
}
