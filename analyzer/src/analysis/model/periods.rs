//! The traces, cut into periods of a second or more. They show which loads lasted, what a request
//! cost at each, and how much that moved for other reasons.

use rustc_hash::FxHashMap;
use statrs::distribution::{ContinuousCDF, StudentsT};
use tracecast_trace::Ticks;

use crate::analysis::coverage::Coverage;
use crate::collect::{Request, State};
use crate::{Time, Traces};

/// Seconds are joined until they hold so many, so that chance moves a period's load by a tenth at most.
const LEAST_REQUESTS: f64 = 100.0;
/// Loads differ if the standard deviation of their logarithms is twice that.
const LEAST_SPREAD: f64 = 0.2;
/// Neighbouring periods are alike, since a host's speed drifts. Errors come from so many batches.
const BATCHES: usize = 8;
const FEWEST_BATCHES: usize = 4;

/// The whole requests of one transaction.
#[derive(Default)]
pub struct Totals {
    /// By the sample before their start: their number and their response times.
    seconds: FxHashMap<Ticks, (f64, Time)>,
    moments: Moments,
}

/// Sums of the CPU times, the waits and the response times, and of their squares.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sums: [[f64; 2]; 3],
}

impl Totals {
    pub fn add(&mut self, traces: &Traces, request: &Request<'_>) {
        if request.state != State::Whole {
            return;
        }
        let cost = request.cost().net();
        let samples = &traces.files[request.trace_index].samples;
        if let Some(at) = samples.partition_point(|it| it.at <= request.start).checked_sub(1) {
            let (count, wall) = self.seconds.entry(samples[at].at).or_default();
            (*count, *wall) = (*count + 1.0, *wall + cost.wall);
        }
        let times = [cost.cpu, cost.wall.less(cost.cpu), cost.wall];
        self.moments.add(Moments { count: 1.0, sums: times.map(|it| [it.0, it.0 * it.0]) });
    }
}

impl Moments {
    fn add(&mut self, other: Moments) {
        self.count += other.count;
        let sums = self.sums.as_flattened_mut().iter_mut();
        sums.zip(other.sums.as_flattened()).for_each(|(sum, more)| *sum += more);
    }

    /// Half the 95% interval of each mean, as a share of it, if requests were independent.
    fn errors(self) -> [f64; 3] {
        self.sums.map(|[sum, squares]| {
            let variance = (squares / (sum * sum) - 1.0 / self.count).max(0.0);
            (student(self.count - 1.0) * variance.sqrt()).min(1.0)
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Period {
    length: Time,
    requests: f64,
    /// What its requests would have taken, had each cost the mean of its transaction.
    usual_cpu: Time,
    cpu: Time,
    wall: Time,
}

impl Period {
    fn rate(&self) -> f64 {
        self.requests / self.length.seconds()
    }

    /// This and the costs are logarithms.
    fn load(&self) -> f64 {
        (self.usual_cpu.0 / self.length.0).ln()
    }

    fn cpu_cost(&self) -> f64 {
        (self.cpu.0 / self.usual_cpu.0).ln()
    }

    fn wall_cost(&self) -> f64 {
        (self.wall.0.max(1.0) / self.requests).ln()
    }
}

/// A value, and half its 95% interval.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    pub margin: f64,
}

pub struct Periods {
    periods: Vec<Period>,
    moments: Moments,
}

/// Half the 95% interval of each mean, as a share of it.
pub struct Errors {
    pub cpu: f64,
    pub wait: f64,
    pub response: f64,
}

impl Periods {
    pub fn of<'a>(totals: impl Iterator<Item = &'a Totals>, coverage: Option<&Coverage>) -> Self {
        let (mut moments, mut mixes) = (Moments::default(), FxHashMap::<Ticks, Period>::default());
        for it in totals.filter(|it| it.moments.count > 0.0) {
            moments.add(it.moments);
            let usual = Time(it.moments.sums[0][0] / it.moments.count);
            for (&start, &(count, wall)) in &it.seconds {
                let mix = mixes.entry(start).or_default();
                mix.requests += count;
                mix.usual_cpu += usual * count;
                mix.wall += wall;
            }
        }
        let (mut periods, mut open) = (Vec::new(), Period::default());
        let Some(coverage) = coverage else { return Self { periods, moments } };
        let fixed = coverage.lost_per_second_ns.unwrap_or_default().seconds();
        let lost = coverage.lost_cpu_ns.less(coverage.jit_cpu_ns.unwrap_or_default());
        let lost = lost.less(coverage.window_ns * fixed).per(coverage.requests).unwrap_or_default();
        for second in &coverage.seconds {
            let Some(mix) = mixes.get(&second.start) else { continue };
            let requests = second.requests as f64;
            open.length += second.length;
            open.requests += requests;
            open.usual_cpu += (mix.usual_cpu / mix.requests + lost) * requests;
            open.cpu += second.cpu.less(second.length * fixed);
            open.wall += mix.wall / mix.requests * requests;
            if open.requests >= LEAST_REQUESTS {
                periods.push(std::mem::take(&mut open));
            }
        }
        periods.retain(|it| it.cpu_cost().is_finite());
        Self { periods, moments }
    }

    /// Over requests.
    fn mean(&self, of: impl Fn(&Period) -> f64) -> f64 {
        let sum = |of: &dyn Fn(&Period) -> f64| self.periods.iter().map(of).sum::<f64>();
        sum(&|it| of(it) * it.requests) / sum(&|it| it.requests)
    }

    fn variance_of_load(&self) -> f64 {
        let mean = self.mean(Period::load);
        self.mean(|it| (it.load() - mean).powi(2))
    }

    fn loads_differ(&self) -> bool {
        self.periods.len() >= FEWEST_BATCHES && self.variance_of_load().sqrt() >= LEAST_SPREAD
    }

    /// The lightest and the heaviest rate, if they differ by more than chance.
    pub fn rates(&self) -> Option<[f64; 2]> {
        let rates = || self.periods.iter().map(Period::rate).filter(|_| self.loads_differ());
        rates().reduce(f64::min).zip(rates().reduce(f64::max)).map(Into::into)
    }

    /// The rate that the mean request met, if the loads differ. More requests meet the heavier ones.
    pub fn typical_rate(&self) -> Option<f64> {
        self.loads_differ().then(|| self.mean(Period::rate))
    }

    /// The rate at which a request costs the mean CPU time, if the loads differ: the geometric mean.
    pub fn central_rate(&self) -> Option<f64> {
        self.loads_differ().then(|| self.mean(|it| it.rate().ln()).exp())
    }

    /// By what share a request's CPU time falls for a share more load, if the loads differ.
    pub fn exponent(&self) -> Option<Estimate> {
        let (load, variance) = (self.mean(Period::load), self.variance_of_load());
        let (slope, residual) = self.line(Period::cpu_cost);
        let margin = self.margin(|it| (it.load() - load) * residual(it) / variance)?;
        self.loads_differ().then_some(Estimate { value: -slope, margin })
    }

    /// The least-squares slope of a cost against the load, and what it leaves unexplained. The line
    /// is level unless the loads differ.
    fn line(&self, cost: fn(&Period) -> f64) -> (f64, impl Fn(&Period) -> f64) {
        let (load, mean) = (self.mean(Period::load), self.mean(cost));
        let covariance = self.mean(|it| (it.load() - load) * (cost(it) - mean));
        let slope = if self.loads_differ() { covariance / self.variance_of_load() } else { 0.0 };
        (slope, move |it: &Period| cost(it) - mean - slope * (it.load() - load))
    }

    /// Half the 95% interval of the mean of terms that add up to 0, from their sums in batches.
    fn margin(&self, term: impl Fn(&Period) -> f64) -> Option<f64> {
        let (count, batches) = (self.periods.len(), self.periods.len().min(BATCHES));
        let requests: f64 = self.periods.iter().map(|it| it.requests).sum();
        let sums = (0..batches).map(|batch| {
            let periods = &self.periods[count * batch / batches..count * (batch + 1) / batches];
            periods.iter().map(|it| term(it) * it.requests / requests).sum::<f64>()
        });
        let freedom = batches as f64 - if self.loads_differ() { 2.0 } else { 1.0 };
        let variance = sums.map(|sum| sum * sum).sum::<f64>() * batches as f64 / freedom;
        (batches >= FEWEST_BATCHES).then(|| student(freedom) * variance.sqrt())
    }

    /// Each is at least what the spread of single requests gives.
    pub fn errors(&self) -> Errors {
        let [cpu, wait, response] = self.moments.errors();
        let drift = |cost| self.margin(self.line(cost).1).unwrap_or(0.0).min(1.0);
        let cpu_drift = drift(Period::cpu_cost);
        Errors {
            cpu: cpu.max(cpu_drift),
            wait: wait.max(cpu_drift),
            response: response.max(drift(Period::wall_cost)),
        }
    }
}

/// The standard errors in half a 95% interval.
fn student(freedom: f64) -> f64 {
    const AS_GOOD_AS_NORMAL: f64 = 1000.0;
    let it = StudentsT::new(0.0, 1.0, freedom.clamp(1.0, AS_GOOD_AS_NORMAL));
    it.map_or(f64::MAX, |it| it.inverse_cdf(0.975))
}
