//! How a request's CPU time falls as the load rises, from one trace at one load.
//!
//! Random arrivals come in bursts and lulls, so a steady load holds many loads, each for some
//! milliseconds. Chance decides which of them a request meets, not the server. So the slope of its
//! CPU time against the load around it is the load's own effect. That effect is mostly the cost of
//! waking a core, so it is taken to go on in step with the idle time.

use tracecast_simulator::{Economy, Model};
use tracecast_trace::Ticks;

use super::steps::rounded;
use crate::Time;
use crate::replay::{Request, State};

/// The load around a request is that of so many before it, and so many after.
const NEIGHBOURS: usize = 8;
/// Requests are compared only within blocks of this many, so that drift cannot pass for a slope.
const BLOCK: usize = 256;
const LEAST_BLOCKS: usize = 8;
/// A bound on memory.
const MOST_REQUESTS: u64 = 1_000_000;
/// A request that took over this many times the usual CPU did other work, and counts as this.
const OUTLIER: f64 = 3.0;
/// A slope is believed if it is this many standard errors from none.
const SIGNIFICANT: f64 = 3.0;
const STEEPEST: f64 = 0.5;
/// A slope at a light load cannot say that nearly all work is waking.
const MOST_EXTRA: f64 = 2.0;
/// Random arrivals come a mean gap after the last answer. Those that come much sooner were set off
/// by it, and are few because the server is slow.
const INDEPENDENT: f64 = 0.75;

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

/// By what share the CPU time falls for a share more load. `None` unless it does beyond doubt.
pub fn exponent<'a>(transactions: impl Iterator<Item = &'a Costs>) -> Option<f64> {
    // Each with the mean CPU time of its transaction.
    let mut all: Vec<(Cost, f64)> = Vec::new();
    for Costs(costs) in transactions {
        let usual = costs.iter().map(|it| it.cpu.0).sum::<f64>() / costs.len() as f64;
        all.extend(costs.iter().filter(|_| usual > 0.0).map(|&it| (it, usual)));
    }
    all.sort_by_key(|(it, _)| (it.trace, it.start));
    let traces = all.chunk_by(|a, b| a.0.trace == b.0.trace).filter(|it| are_independent(it));
    let blocks: Vec<(f64, f64)> = traces
        .flat_map(|requests| {
            let points: Vec<Point> = requests.windows(2 * NEIGHBOURS + 1).map(Point::of).collect();
            Vec::from_iter(points.chunks_exact(BLOCK).map(moments))
        })
        .filter(|(covariance, _)| covariance.is_finite())
        .collect();
    let spread: f64 = blocks.iter().map(|(_, spread)| spread).sum();
    let slope = blocks.iter().map(|(covariance, _)| covariance).sum::<f64>() / spread;
    let misses = blocks.iter().map(|(covariance, spread)| (covariance - slope * spread).powi(2));
    let error = misses.sum::<f64>().sqrt() / spread;
    Some(-slope).filter(|&exponent| {
        blocks.len() >= LEAST_BLOCKS && exponent > SIGNIFICANT * error && exponent <= STEEPEST
    })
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

/// Gives it to the first `nodes`: the JVM's, and those of the watched processes.
pub fn add(model: &mut Model, nodes: usize, exponent: Option<f64>) {
    let Some(exponent) = exponent else { return };
    let loads = Vec::from_iter(model.offered_loads().into_iter().map(|it| it.clamp(0.001, 1.0)));
    // The share of the CPU time that a whole utilization more would save.
    let slope = exponent / (1.0 - exponent) / loads[0];
    let when_full = (1.0 - slope * (1.0 - loads[0])).max(slope / MOST_EXTRA);
    let idle_extra = rounded(slope / when_full);
    for (index, (node, load)) in model.nodes.iter_mut().zip(loads).enumerate().take(nodes) {
        node.economy = Some(Economy { load: rounded(load), idle_extra });
        let note = match index {
            0 => "measured: requests took less CPU time in bursts than in lulls",
            _ => "assumed to be the JVM's, which ran on the same machine",
        };
        node.notes.insert("economy".to_owned(), note.to_owned());
    }
}
