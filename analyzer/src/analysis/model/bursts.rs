//! How a request's CPU time falls as the load rises, from one trace at one load.
//!
//! Random arrivals come in bursts and lulls, so a steady load holds many loads, each for some
//! milliseconds. Chance decides which of them a request meets, not the server. So the slope of its
//! CPU time against the load around it is the load's own effect: for Poisson arrivals it is the
//! likelihood-ratio estimate of the derivative by the rate, at the traced rate.

use tracecast_trace::Ticks;

use super::demand::STEEPEST;
use super::periods::Estimate;
use crate::Time;
use crate::collect::{Request, State};

/// The load around a request is that of so many before it, and so many after.
const NEIGHBOURS: usize = 4;
/// Requests are compared only within blocks of this many, so that drift cannot pass for a slope.
const BLOCK: usize = 256;
const LEAST_BLOCKS: usize = 8;
/// A bound on memory.
const MOST_REQUESTS: u64 = 1_000_000;
/// A request that took over this many times the usual CPU did other work, and counts as this.
const OUTLIER: f64 = 3.0;
/// Random arrivals come a mean gap after the last answer, or as much sooner as the core is busy, if
/// they queue for it. Those that come right after it were set off by it, and are few because the
/// server is slow.
const INDEPENDENT: f64 = 0.25;
/// The loads must spread by this share of what chance gives. Users who wait for their answers, and a
/// backlog, even them out.
const RANDOM: f64 = 0.8;
/// In standard deviations of a normal distribution.
const BETWEEN_QUARTILES: f64 = 1.349;
const HALF_OF_95_PERCENT: f64 = 1.96;

/// Why a trace shows none.
pub type Unmeasured = &'static str;

#[derive(Default)]
pub struct Costs(Vec<Cost>);

#[derive(Clone, Copy)]
struct Cost {
    trace: usize,
    start: Ticks,
    finish: Ticks,
    cpu: Time,
}

impl Costs {
    /// `earlier` requests of any transaction have been seen.
    pub fn add(&mut self, request: &Request<'_>, earlier: u64) {
        if request.state == State::Whole && earlier < MOST_REQUESTS {
            let (start, finish, cpu) = (request.start, request.finish(), request.cost().net().cpu);
            self.0.push(Cost { trace: request.trace_index, start, finish, cpu });
        }
    }
}

/// By what share the CPU time falls for a share more load.
pub fn exponent<'a>(transactions: impl Iterator<Item = &'a Costs>) -> Result<Estimate, Unmeasured> {
    // Each with the mean CPU time of its transaction.
    let mut all: Vec<(Cost, f64)> = Vec::new();
    for Costs(costs) in transactions {
        let usual = costs.iter().map(|it| it.cpu.0).sum::<f64>() / costs.len() as f64;
        all.extend(costs.iter().filter(|_| usual > 0.0).map(|&it| (it, usual)));
    }
    all.sort_by_key(|(it, _)| (it.trace, it.start));
    if all.len() < LEAST_BLOCKS * BLOCK {
        return Err("there are too few requests");
    }
    let mut blocks = Vec::new();
    for requests in all.chunk_by(|a, b| a.0.trace == b.0.trace).filter(|it| are_independent(it)) {
        let points: Vec<Point> = requests.windows(2 * NEIGHBOURS + 1).map(Point::of).collect();
        if are_random(&points) {
            blocks.extend(points.chunks_exact(BLOCK).map(moments).filter(|it| it.0.is_finite()));
        }
    }
    if blocks.len() < LEAST_BLOCKS {
        return Err("too few requests arrived at random; users or a backlog set their pace");
    }
    let spread: f64 = blocks.iter().map(|(_, spread)| spread).sum();
    let slope = blocks.iter().map(|(covariance, _)| covariance).sum::<f64>() / spread;
    let misses = blocks.iter().map(|(covariance, spread)| (covariance - slope * spread).powi(2));
    let margin = HALF_OF_95_PERCENT * misses.sum::<f64>().sqrt() / spread;
    match -slope < STEEPEST {
        true => Ok(Estimate { value: -slope, margin }),
        false => Err("the load followed the server's speed"),
    }
}

/// By the quartiles, which a few pauses do not move. The logarithm of the sum of `n` exponential
/// gaps has a variance of about `1 / n`.
fn are_random(points: &[Point]) -> bool {
    let between_quartiles = |block: &[Point]| {
        let mut loads = Vec::from_iter(block.iter().map(|it| it.load));
        loads.sort_by(f64::total_cmp);
        loads[BLOCK * 3 / 4] - loads[BLOCK / 4]
    };
    let by_chance = BETWEEN_QUARTILES / (2.0 * NEIGHBOURS as f64).sqrt();
    let sum: f64 = points.chunks_exact(BLOCK).map(between_quartiles).sum();
    sum >= RANDOM * by_chance * (points.len() / BLOCK) as f64
}

fn are_independent(requests: &[(Cost, f64)]) -> bool {
    let mut answers: Vec<Ticks> = requests.iter().map(|(it, _)| it.finish).collect();
    answers.sort_unstable();
    let since_answer = requests.iter().filter_map(|(it, _)| {
        let last = answers.partition_point(|&answer| answer <= it.start).checked_sub(1)?;
        Some(Time::from(it.start.since(answers[last])))
    });
    let span = requests[requests.len() - 1].0.start.since(requests[0].0.start);
    since_answer.sum::<Time>() >= Time::from(span) * INDEPENDENT
}

struct Point {
    /// The logarithm of the share of the time for which its neighbours usually need the CPU.
    load: f64,
    /// Its CPU time over the usual one.
    cost: f64,
    weight: f64,
}

impl Point {
    /// Of the request in the middle.
    fn of(window: &[(Cost, f64)]) -> Self {
        let (it, usual) = window[NEIGHBOURS];
        let work = window.iter().map(|(_, usual)| usual).sum::<f64>() - usual;
        let span = Time::from(window[2 * NEIGHBOURS].0.start.since(window[0].0.start));
        let load = (work / span.0.max(1.0)).ln();
        Self { load, cost: (it.cpu.0 / usual).min(OUTLIER), weight: usual }
    }
}

/// The covariance of the load and the relative cost, and the variance of the load.
fn moments(block: &[Point]) -> (f64, f64) {
    let weight: f64 = block.iter().map(|it| it.weight).sum();
    let mean = |of: &dyn Fn(&Point) -> f64| {
        block.iter().map(|it| of(it) * it.weight).sum::<f64>() / weight
    };
    let (load, cost) = (mean(&|it| it.load), mean(&|it| it.cost));
    (mean(&|it| (it.load - load) * (it.cost / cost - 1.0)), mean(&|it| (it.load - load).powi(2)))
}
