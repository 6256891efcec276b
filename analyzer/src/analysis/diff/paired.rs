//! Compares the CPU time of two recordings period by period, which is surer than their means.
//!
//! The mean of a short recording depends on three things beside the code. Each has a remedy.
//!
//! | what changes it | remedy |
//! |---|---|
//! | the warm-up, and the moment at which each compilation ends | requests are set against those at the same place in the other recording, and the median period counts |
//! | interrupts and cold caches, which only ever add time | a period is measured by its fastest tenth |
//! | the machine's speed, which on shared cores changes by half within a second | the agent's work at the end of a request is the same on both sides, so its time tells that speed |

use tracecast_simulator::in_quadrature;

use super::noise::{Part, Spread, between_launches};

const PERIODS: u64 = 10;
const LEAST_REQUESTS: u64 = 10 * PERIODS;
/// A period is measured by the time that this share of its requests stay under.
const FASTEST: f64 = 0.1;
/// Of the agent's times in a period, and of the periods that have so many.
const LEAST_READINGS: usize = 3;
const MOST_KEPT: usize = 1024;
/// What the remedies leave of a launch's luck, in multiples of `--noise`.
const LAUNCH_NOISE: f64 = 2.5;
/// Whole launches are taken to differ by up to this many times what their periods do.
const WANDERING: f64 = 2.0;
/// The means differ only if each period shows this share of the usual difference.
const LEAST_SHOWN: f64 = 1.0 / 3.0;

/// Times with the numbers of their requests. Of many, it keeps every second, fourth and so on.
#[derive(Clone, Debug, Default)]
struct Thinned {
    times: Vec<Reading>,
    offered: u64,
    sum: f64,
    halvings: u32,
}

#[derive(Clone, Copy, Debug)]
struct Reading {
    request: u64,
    time: f64,
    /// The sum of all times before it, the dropped ones too.
    before: f64,
}

impl Thinned {
    fn add(&mut self, request: u64, time: f64) {
        if self.times.len() == MOST_KEPT {
            self.times = self.times.iter().copied().step_by(2).collect();
            self.halvings += 1;
        }
        if self.offered.is_multiple_of(1 << self.halvings) {
            self.times.push(Reading { request, time, before: self.sum });
        }
        self.offered += 1;
        self.sum += time;
    }

    /// For each period of the first `requests`, the logarithm of what `measure` makes of it.
    fn periods(&self, requests: u64, measure: Measure) -> Vec<Option<f64>> {
        let start =
            |index: u64| self.times.partition_point(|it| it.request < index * requests / PERIODS);
        let period = |index| Some(&self.times[start(index)..start(index + 1)]);
        let periods =
            (0..PERIODS).map(|index| period(index).filter(|it| it.len() >= LEAST_READINGS));
        periods.map(|it| Some(measure(it?).max(1.0).ln())).collect()
    }
}

type Measure = fn(&[Reading]) -> f64;

fn fastest(period: &[Reading]) -> f64 {
    quantile(period.iter().map(|it| it.time).collect(), FASTEST)
}

/// For times that every request has.
fn mean(period: &[Reading]) -> f64 {
    let (first, last) = (period[0], period[period.len() - 1]);
    (last.before + last.time - first.before) / (last.request + 1 - first.request) as f64
}

/// The CPU times of one transaction in one launch, in their order.
#[derive(Clone, Debug, Default)]
pub struct Course {
    cpu: Thinned,
    agent: Thinned,
}

impl Course {
    /// `agent` is the time that the agent took to end the request, if that is known.
    pub fn add(&mut self, cpu: f64, agent: Option<f64>) {
        let request = self.cpu.offered;
        self.cpu.add(request, cpu);
        agent.into_iter().for_each(|time| self.agent.add(request, time));
    }
}

/// How the sides' CPU times differ. All are logarithms of ratios.
#[derive(Clone, Copy, Debug)]
pub struct Paired {
    /// The median difference of the periods' means, which slow requests are part of.
    pub means: f64,
    /// How far two launches may differ, to judge by how their periods do.
    pub wandering: f64,
    /// `None` if the machine's speed is not known.
    pub shift: Option<Shift>,
}

#[derive(Clone, Copy, Debug)]
pub struct Shift {
    /// By how much the machine was slower after than before.
    pub machine: f64,
    /// By how much the requests were, beyond that.
    pub code: f64,
    /// The largest `code` that chance explains.
    pub margin: f64,
}

/// By launch and by period.
type Periods = Vec<Vec<Option<f64>>>;

/// `None` if a launch has too few requests.
pub fn compare(sides: [&[Course]; 2], noise: f64) -> Option<Paired> {
    let shortest = sides.iter().copied().flatten().map(|it| it.cpu.offered).min();
    let requests = shortest.filter(|&requests| requests >= LEAST_REQUESTS)?;
    let of = |times: fn(&Course) -> &Thinned, measure: Measure| {
        sides.map(|side| {
            Periods::from_iter(side.iter().map(|it| times(it).periods(requests, measure)))
        })
    };
    let (cpu, agent) = (of(|it| &it.cpu, fastest), of(|it| &it.agent, fastest));
    let rarity: f64 = sides.iter().map(|side| 1.0 / side.len() as f64).sum();
    let by_means = differences(&of(|it| &it.cpu, mean));
    let (means, wandering) = typical(by_means.clone())?;
    // A compilation that ends late slows most periods, and a change of the code all of them.
    let least =
        by_means.into_iter().flatten().map(|it| it * means.signum()).fold(f64::MAX, f64::min);
    let wandering = (WANDERING * wandering).max((means.abs() - least) / (1.0 - LEAST_SHOWN));
    let shift = || {
        let code = [0, 1].map(|side| {
            let launches = cpu[side].iter().zip(&agent[side]);
            Periods::from_iter(launches.map(|(cpu, agent)| less(cpu, agent)))
        });
        let ((machine, _), (shift, wandering)) =
            (typical(differences(&agent))?, typical(differences(&code))?);
        let assumed =
            in_quadrature(LAUNCH_NOISE * noise * (rarity / 2.0).sqrt(), WANDERING * wandering);
        let measured = between_launches(code.each_ref().map(spread_of_launches), rarity);
        Some(Shift { machine, code: shift, margin: assumed.max(measured) })
    };
    Some(Paired { means, wandering: wandering / (rarity / 2.0).sqrt(), shift: shift() })
}

fn less(times: &[Option<f64>], others: &[Option<f64>]) -> Vec<Option<f64>> {
    times.iter().zip(others).map(|(&time, &other)| Some(time? - other?)).collect()
}

/// For each period, the mean of the launches that measured it.
fn usual(launches: &Periods) -> Vec<Option<f64>> {
    let at = |index: usize| {
        let known = Vec::from_iter(launches.iter().filter_map(|it| it[index]));
        (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
    };
    (0..PERIODS as usize).map(at).collect()
}

fn differences([before, after]: &[Periods; 2]) -> Vec<Option<f64>> {
    less(&usual(after), &usual(before))
}

/// The median of those that are known, and their mean distance from it.
fn typical(values: Vec<Option<f64>>) -> Option<(f64, f64)> {
    let known = Vec::from_iter(values.into_iter().flatten());
    (known.len() >= LEAST_READINGS).then(|| {
        let median = (quantile(known.clone(), 0.499) + quantile(known.clone(), 0.501)) / 2.0;
        (median, known.iter().map(|it| (it - median).abs()).sum::<f64>() / known.len() as f64)
    })
}

fn spread_of_launches(launches: &Periods) -> Spread {
    let usual = usual(launches);
    let levels = launches.iter().filter_map(|it| typical(less(it, &usual)));
    Spread::of(&Vec::from_iter(levels.map(|(level, _)| Part::of(level, 1.0)))).1
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let place = (share * (values.len() - 1) as f64).round() as usize;
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}
