//! Random streams, and the distributions drawn from them.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::Exp1;

use crate::model::nanos;
use crate::{Distribution, Time};

/// What a stream is used for. Each use has its own, and so has each request: the tenth request of a
/// class then arrives at the same time and asks for the same work in every variant of a model,
/// however differently the two runs go.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Arrivals,
    Requests,
    Balancer,
    LostCpu,
    Pauses,
    Periodic,
}

#[derive(Clone)]
pub(super) struct Stream(Xoshiro256PlusPlus);

impl Stream {
    /// The stream of the `owner`th class or node.
    pub fn new(seed: u64, purpose: Purpose, owner: usize) -> Stream {
        let base = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
        Stream(Xoshiro256PlusPlus::seed_from_u64(base ^ ((purpose as u64) << 32) ^ owner as u64))
    }

    /// A new stream, at the cost of one draw from this one.
    pub fn split(&mut self) -> Stream {
        Stream(Xoshiro256PlusPlus::seed_from_u64(self.0.next_u64()))
    }

    /// From 0 up to, but not including, 1.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize
    }

    pub fn exponential(&mut self, mean: f64) -> f64 {
        mean * self.0.sample::<f64, _>(Exp1)
    }
}

/// A distribution of nanoseconds, ready to draw from.
#[derive(Clone)]
pub(super) enum Sampler {
    Fixed(f64),
    Exponential(f64),
    TwoPhase { first: f64, mean: f64 },
    Listed(Box<[f64]>),
}

impl Sampler {
    /// `time`, on a machine that is `speed` times as fast.
    pub fn of(time: &Time, speed: f64) -> Sampler {
        Sampler::new(nanos(time.mean) / speed, &time.distribution)
    }

    pub fn new(mean: f64, shape: &Distribution) -> Sampler {
        match shape {
            Distribution::Deterministic => Sampler::Fixed(mean),
            Distribution::Exponential => Sampler::Exponential(mean),
            Distribution::Hyperexponential { scv } => {
                Sampler::TwoPhase { first: (1.0 + ((scv - 1.0) / (scv + 1.0)).sqrt()) / 2.0, mean }
            }
            Distribution::Empirical(values) => {
                let sum: f64 = values.iter().copied().map(nanos).sum();
                let scale = mean * values.len() as f64 / sum.max(1.0);
                Sampler::Listed(values.iter().map(|&value| nanos(value) * scale).collect())
            }
        }
    }

    #[inline]
    pub fn draw(&self, stream: &mut Stream) -> f64 {
        match self {
            Sampler::Fixed(time) => *time,
            Sampler::Exponential(mean) => stream.exponential(*mean),
            // Each phase carries half of the mean.
            Sampler::TwoPhase { first, mean } => {
                let chance = if stream.uniform() < *first { *first } else { 1.0 - first };
                stream.exponential(mean / (2.0 * chance))
            }
            Sampler::Listed(values) => values[stream.below(values.len())],
        }
    }
}

/// A weighted choice.
pub(super) struct Choice {
    /// Each option with the share of the weight up to and including it.
    options: Vec<(f64, usize)>,
}

impl Choice {
    /// At least one weight must be above 0.
    pub fn new(weighted: impl IntoIterator<Item = (f64, usize)>) -> Choice {
        let mut options: Vec<_> =
            weighted.into_iter().filter(|(weight, _)| *weight > 0.0).collect();
        let mut sum = 0.0;
        for (weight, _) in &mut options {
            sum += *weight;
            *weight = sum;
        }
        options.iter_mut().for_each(|(weight, _)| *weight /= sum);
        Choice { options }
    }

    pub fn draw(&self, stream: &mut Stream) -> usize {
        let at = stream.uniform();
        self.options[self.options.partition_point(|&(up_to, _)| up_to <= at)].1
    }
}
