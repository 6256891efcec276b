//! What the forecasts are to achieve, and whether the experiment can tell that they do.

use super::experiment::{Experiment, Rounds, Turn};
use super::predict::{Forecast, Forecasts};
use crate::harness::load::Response;
use crate::measure::series::{Series, verdict};

/// In percent of the top throughput. Nearer to it, a small error in the load is a large one in the
/// response time.
const MODERATE_LOAD: u32 = 70;
const NOT_MEASURABLE: &str = "not measurable here";

/// One figure of the response times, as it is measured and as it is forecast.
#[derive(Clone, Copy)]
pub struct Figure {
    pub measured: fn(&Turn) -> f64,
    pub forecast: fn(&Response) -> Option<f64>,
}

pub const MEAN: Figure = Figure { measured: |it| it.mean_ns, forecast: |it| it.mean_ns };
pub const P95: Figure = Figure { measured: |it| it.p95_ns, forecast: |it| it.p95_ns };

impl Figure {
    /// An unstable end is infinite.
    pub fn range(self, it: &Forecast) -> [f64; 2] {
        let ends = [&it.response_range.low, &it.response_range.high];
        ends.map(|end| end.as_ref().and_then(self.forecast).unwrap_or(f64::INFINITY))
    }

    pub fn truth(self, it: &Experiment, point: usize, rounds: Rounds) -> f64 {
        it.median(rounds, |round| (self.measured)(&round.points[point]))
    }
}

pub struct Row {
    pub aim: &'static str,
    pub result: String,
    /// Odd rounds against even ones.
    pub noise: String,
    pub verdict: &'static str,
}

pub fn of_steady_load(it: &Experiment, forecasts: &Forecasts) -> Vec<Row> {
    let [low, high] = forecasts.capacity.top_throughput_range;
    let width = (high - low) / (high + low);
    let points = 2 * it.loads.len() + 1;
    let called_unstable = |rounds| {
        let carried =
            it.loads.iter().zip(&forecasts.points).filter(|(load, _)| load.1 < it.top(rounds));
        carried.filter(|(_, forecast)| forecast.stable == Some(false)).count()
    };
    let median = |errors: Series| errors.median();
    vec![
        counted(
            "the truth lies in the range at 9 of 10 points",
            |rounds| in_range(it, forecasts, rounds),
            points,
            |count| 10 * count >= 9 * points,
        ),
        Row {
            aim: "the range of the top throughput is no wider than ±20%",
            result: format!("±{:.0}%", 100.0 * width),
            noise: String::new(),
            verdict: verdict(width <= 0.2),
        },
        counted(
            "no load that the server carries is called unstable",
            called_unstable,
            it.loads.len(),
            |count| count == 0,
        ),
        bounded("top throughput within 10%", top_error(it, forecasts), 0.1),
        bounded(
            "mean response up to 70% load within 15%, at the median",
            response_errors(it, forecasts, MEAN).map(median),
            0.15,
        ),
    ]
}

pub fn of_ramp(it: &Experiment, forecasts: &Forecasts) -> Vec<Row> {
    let worst = |figure| response_errors(it, forecasts, figure).map(|errors| errors.most());
    vec![
        bounded("top throughput within 5%", top_error(it, forecasts), 0.05),
        bounded("mean response up to 70% load within 10%", worst(MEAN), 0.1),
        bounded("p95 up to 70% load within 20%", worst(P95), 0.2),
    ]
}

/// Of the top throughput, and the mean and the p95 at each load.
fn in_range(it: &Experiment, forecasts: &Forecasts, rounds: Rounds) -> usize {
    let responses = forecasts.points.iter().enumerate().flat_map(|(point, forecast)| {
        [MEAN, P95].map(|figure| (figure.truth(it, point, rounds), figure.range(forecast)))
    });
    let all = responses.chain([(it.top(rounds), forecasts.capacity.top_throughput_range)]);
    all.filter(|(truth, [low, high])| (low..=high).contains(&truth)).count()
}

/// The forecast's error, and the noise.
fn top_error(it: &Experiment, forecasts: &Forecasts) -> [f64; 2] {
    errors(forecasts.capacity.top_throughput, |rounds| it.top(rounds))
}

/// The same at each moderate load. A forecast of no steady state is infinitely wrong.
fn response_errors(it: &Experiment, forecasts: &Forecasts, figure: Figure) -> [Series; 2] {
    let points =
        forecasts.points.iter().enumerate().filter(|(at, _)| it.loads[*at].0 <= MODERATE_LOAD);
    let both = Vec::from_iter(points.map(|(point, forecast)| {
        let centre = (figure.forecast)(&forecast.response).unwrap_or(f64::INFINITY);
        errors(centre, |rounds| figure.truth(it, point, rounds))
    }));
    [0, 1].map(|at| both.iter().map(|it| it[at]).collect())
}

fn errors(forecast: f64, truth: impl Fn(Rounds) -> f64) -> [f64; 2] {
    let [all, odd, even] = [Rounds::All, Rounds::Odd, Rounds::Even].map(truth);
    [forecast - all, odd - even].map(|difference| difference.abs() / all)
}

fn bounded(aim: &'static str, [error, noise]: [f64; 2], most: f64) -> Row {
    let shown = |share: f64| match share.is_finite() {
        true => format!("{:.1}%", 100.0 * share),
        false => "no figure".to_owned(),
    };
    let verdict = if noise > most / 2.0 { NOT_MEASURABLE } else { verdict(error <= most) };
    Row { aim, result: shown(error), noise: shown(noise), verdict }
}

/// A count has no half, so it is not measurable if the odd and the even rounds judge it differently.
fn counted(
    aim: &'static str,
    count: impl Fn(Rounds) -> usize,
    of: usize,
    is_met: impl Fn(usize) -> bool,
) -> Row {
    let [all, odd, even] = [Rounds::All, Rounds::Odd, Rounds::Even].map(count);
    let verdict = if is_met(odd) == is_met(even) { verdict(is_met(all)) } else { NOT_MEASURABLE };
    Row { aim, result: format!("{all} of {of}"), noise: format!("{odd} against {even}"), verdict }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_aim_is_judged_only_where_the_noise_is_within_half_of_it() {
        let judge = |forecast, [odd, even]: [f64; 2]| {
            let truth = |rounds| match rounds {
                Rounds::All => 100.0,
                Rounds::Odd => odd,
                Rounds::Even => even,
            };
            bounded("", errors(forecast, truth), 0.1).verdict
        };
        assert_eq!(judge(91.0, [98.0, 102.0]), "met");
        assert_eq!(judge(89.0, [98.0, 102.0]), "missed");
        assert_eq!(judge(f64::INFINITY, [98.0, 102.0]), "missed");
        assert_eq!(judge(100.0, [103.0, 97.0]), NOT_MEASURABLE);
    }
}
