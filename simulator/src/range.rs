//! The range of a forecast: what the model gives when all that is uncertain in it turns out well,
//! and when all of it turns out badly.
//!
//! Each end is a model of its own, and is simulated. No formula could widen the centre's figures,
//! since a tenth more CPU time is a tenth more response time at light load and an overload near the
//! top. The errors of one node's CPU times are independent, so their squares add up.

use serde::Serialize;

use crate::assumptions::{Assumption, assumptions};
use crate::category::server_of;
use crate::model::demand::Demands;
use crate::{
    Action, Forecast, Interval, LoadDependence, Model, Response, ResponseRange, RunOptions,
    SimulationError, load_dependence, simulate_all,
};

/// What no recording shows may change CPU times and the waits for servers by this share, each time
/// that the load doubles or halves beyond those that were traced. It is a convention.
const PER_DOUBLING: f64 = 0.025;
/// An end is simulated for this part of the centre's requests. Its own noise goes into the range.
const SHORTER: u64 = 4;
const LEAST_REQUESTS: u64 = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Fast,
    Slow,
}

/// A forecast with its range and its assumptions.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RangedForecast {
    /// False only above the whole range. `None` between that and the centre, where the system may
    /// keep up, but the forecast has no figure other than the low end of its range.
    pub stable: Option<bool>,
    /// The centre.
    #[serde(flatten)]
    pub forecast: Forecast,
    pub response_range: ResponseRange,
    pub assumptions: Vec<Assumption>,
}

/// As [`simulate_all`], and each model's two ends as well.
pub fn simulate_ranges(
    models: &[Model],
    options: &RunOptions,
) -> Result<Vec<RangedForecast>, SimulationError> {
    let centres = simulate_all(models, options)?;
    models.iter().zip(centres).map(|(model, centre)| ranged(model, centre, options)).collect()
}

fn ranged(
    model: &Model,
    mut forecast: Forecast,
    options: &RunOptions,
) -> Result<RangedForecast, SimulationError> {
    let rate = forecast.throughput.unwrap_or(0.0).max(model.rate());
    let mut ends = match model.is_exact() {
        true => vec![forecast.clone(); 2],
        false => {
            let compact = model.compacted();
            simulate_all(&End::BOTH.map(|end| end.of(&compact, rate)), &shorter(options))?
        }
    };
    End::BOTH.iter().zip(&mut ends).for_each(|(end, it)| end.widen(model, it));
    let range = |centre: &Response, of: &dyn Fn(&Forecast) -> Option<&Response>| {
        let [low, high] = [0, 1].map(|at| of(&ends[at]).filter(|_| ends[at].stable));
        ResponseRange::around(forecast.stable.then_some(centre), low, high)
    };
    let response_range = range(&forecast.response, &|it| Some(&it.response));
    for (at, it) in forecast.transactions.iter_mut().enumerate() {
        it.response_range =
            Some(range(&it.response, &|end| Some(&end.transactions.get(at)?.response)));
    }
    for (at, it) in forecast.loads.iter_mut().enumerate() {
        it.response_range = Some(range(&it.response, &|end| Some(&end.loads.get(at)?.response)));
    }
    let stable = (forecast.stable || !ends[0].stable).then_some(forecast.stable);
    let doubt = "the load lies within the range of the top throughput, so the system may";
    if stable.is_none() {
        forecast.warnings = vec![format!("{doubt} keep up, but more likely does not")];
    } else if forecast.stable && !ends[1].stable {
        forecast.warnings.push(format!("{doubt} not keep up"));
    }
    Ok(RangedForecast { stable, forecast, response_range, assumptions: assumptions(model, rate) })
}

pub(crate) fn shorter(options: &RunOptions) -> RunOptions {
    let requests = (options.requests / SHORTER).max(LEAST_REQUESTS).min(options.requests);
    RunOptions { requests, ..*options }
}

impl Model {
    /// Whether it says nothing of its own errors.
    pub(crate) fn is_exact(&self) -> bool {
        self.traced.is_none() && self.nodes.iter().all(|node| node.uncertainty.is_none())
    }

    /// The requests a second that all classes would send if nothing ever queued.
    pub(crate) fn unhindered_rate(&self) -> f64 {
        let demands = Demands::of(self);
        self.loads.iter().map(|load| demands.unhindered_rate(load)).sum()
    }
}

impl End {
    pub const BOTH: [End; 2] = [End::Fast, End::Slow];

    /// The model at this end, for a load of `rate` requests a second.
    pub fn of(self, model: &Model, rate: f64) -> Model {
        let mut end = model.clone();
        let distance = PER_DOUBLING * doublings(model, rate);
        let loads = load_dependence::offered_at(model, rate);
        for (node, load) in end.nodes.iter_mut().zip(loads) {
            let Some(uncertainty) = node.uncertainty else { continue };
            let load_dependence = node.load_dependence.as_mut().zip(uncertainty.idle_extra);
            let moved = load_dependence.map_or(0.0, |(load_dependence, range)| {
                self.move_load_dependence(load_dependence, range, load)
            });
            let error = in_quadrature(uncertainty.cpu, distance).ln_1p();
            let factor = self.factor((in_quadrature(error, moved) - moved).exp_m1());
            let speed = (node.speed / factor).clamp(0.001, 1000.0);
            // What is used whatever the load stays as it is.
            node.lost_cpu *= speed / node.speed;
            node.speed = speed;
        }
        let error = model.traced.as_ref().map_or(0.0, |it| it.wait_error);
        end.each_step(&mut |step| {
            if let Action::Delay(time) = &mut step.action {
                let distance = if server_of(&step.category).is_some() { distance } else { 0.0 };
                let longest = time.mean.max(crate::model::check::LONGEST_TIME);
                time.mean =
                    time.mean.mul_f64(self.factor(in_quadrature(error, distance))).min(longest);
            }
        });
        end
    }

    /// Returns the logarithm of the factor by which that moves CPU times at this `load`.
    fn move_load_dependence(
        self,
        load_dependence: &mut LoadDependence,
        [least, most]: Interval<f64>,
        load: f64,
    ) -> f64 {
        let centre = *load_dependence;
        // A steep fall helps above the traced load, and hurts below it.
        load_dependence.idle_extra = match (load > centre.load) == (self == End::Fast) {
            true => most.max(centre.idle_extra),
            false => least.min(centre.idle_extra),
        };
        (load_dependence.factor(load) / centre.factor(load)).ln().abs()
    }

    fn factor(self, error: f64) -> f64 {
        if self == End::Slow { 1.0 + error } else { 1.0 / (1.0 + error) }
    }

    /// Moves the response times to this end of the run's noise, and then by as much as the model
    /// misses the traced ones on this side.
    pub fn widen(self, model: &Model, forecast: &mut Forecast) {
        let ratios =
            model.traced.as_ref().map_or([[1.0; 2]; 2], |it| [it.mean_ratio, it.p95_ratio]);
        let [middle, tail] =
            ratios.map(|[low, high]| if self == End::Slow { high.max(1.0) } else { low.min(1.0) });
        let moved = |time: Option<u64>, interval: Option<Interval<u64>>, ratio: f64| {
            let time = interval.map(|ends| ends[self as usize]).or(time)?;
            Some((time as f64 * ratio).round() as u64)
        };
        let parts = forecast.transactions.iter_mut().chain(&mut forecast.loads);
        for it in parts.map(|it| &mut it.response).chain([&mut forecast.response]) {
            *it = Response {
                mean_ns: moved(it.mean_ns, it.mean_ci_ns, middle),
                p50_ns: moved(it.p50_ns, it.p50_ci_ns, middle),
                p90_ns: moved(it.p90_ns, it.p90_ci_ns, tail),
                p95_ns: moved(it.p95_ns, it.p95_ci_ns, tail),
                p99_ns: moved(it.p99_ns, it.p99_ci_ns, tail),
                ..Response::default()
            }
            .in_order();
        }
    }
}

/// How far one instance's part of `rate` lies outside the traced loads.
fn doublings(model: &Model, rate: f64) -> f64 {
    let Some([lightest, heaviest]) = model.traced.as_ref().map(|it| it.rates) else { return 0.0 };
    let rate = rate / model.nodes.first().map_or(1.0, |node| f64::from(node.instances));
    if rate > 0.0 { (rate / rate.clamp(lightest, heaviest)).log2().abs() } else { 0.0 }
}

impl Response {
    /// For an end of a range. Each percentile has noise of its own, but is at least the one before.
    fn in_order(mut self) -> Self {
        let mut least = 0;
        let percentiles = [&mut self.p50_ns, &mut self.p90_ns, &mut self.p95_ns, &mut self.p99_ns];
        for time in percentiles.into_iter().flatten() {
            least = least.max(*time);
            *time = least;
        }
        self
    }
}

impl ResponseRange {
    /// Each is `None` if it is unstable. The range holds the centre, even where a shorter run of an
    /// end falls on its other side.
    pub(crate) fn around(
        centre: Option<&Response>,
        low: Option<&Response>,
        high: Option<&Response>,
    ) -> ResponseRange {
        let outer = |end: &Response, pick: fn(u64, u64) -> u64| {
            let figure = |of: fn(&Response) -> Option<u64>| {
                [of(end), centre.and_then(of)].into_iter().flatten().reduce(pick)
            };
            Response {
                mean_ns: figure(|it| it.mean_ns),
                p50_ns: figure(|it| it.p50_ns),
                p90_ns: figure(|it| it.p90_ns),
                p95_ns: figure(|it| it.p95_ns),
                p99_ns: figure(|it| it.p99_ns),
                ..Response::default()
            }
            .in_order()
        };
        ResponseRange {
            low: low.or(centre).map(|end| outer(end, u64::min)),
            high: centre.and(high).map(|end| outer(end, u64::max)),
        }
    }
}

/// The sum of two independent margins. `f64::hypot` would make the binary need glibc 2.35.
pub fn in_quadrature(a: f64, b: f64) -> f64 {
    (a * a + b * b).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_end_falls_from_one_percentile_to_the_next() {
        let tail =
            |p95, p99| Response { p95_ns: Some(p95), p99_ns: Some(p99), ..Response::default() };
        let range =
            ResponseRange::around(Some(&tail(15, 18)), Some(&tail(12, 0)), Some(&tail(26, 25)));
        assert_eq!([range.low, range.high], [Some(tail(12, 12)), Some(tail(26, 26))]);
    }
}
