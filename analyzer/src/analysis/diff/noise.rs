//! How far two means may lie apart by chance.
//!
//! The scatter of single requests says too little. Neighbours share a collection or a cold cache,
//! so they are taken in batches, and batches that drift together count as fewer. And however many
//! there are, two launches of one program differ: each compiles it and lays out its heap in its own
//! way. One launch a side cannot show by how much, so a share is assumed. More launches shrink that
//! share, and also measure it.

use std::ops::AddAssign;

use statrs::distribution::{ContinuousCDF, StudentsT};
use tracecast_simulator::in_quadrature;

/// The chance that scatter alone makes a change seem real, anywhere in one comparison.
pub const FALSE_ALARM: f64 = 0.01;
/// Fewer batches say nothing of their scatter, unless they are launches.
pub const LEAST_BATCHES: usize = 5;
const LEAST_LAUNCHES: usize = 3;
/// Launches are taken to differ by no more than this many times what their single requests may.
const WIDEST_LAUNCH: f64 = 3.0;
/// Sums of the same numbers in another order differ by less than this share.
pub const ROUNDING: f64 = 1e-9;

/// One figure in one batch of requests.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    pub launch: usize,
    pub sum: f64,
    /// How many requests it stands for: the sum of their weights.
    pub requests: f64,
    /// The sum of the weights' squares.
    pub squares: f64,
}

impl Part {
    /// One request, which stands for `weight` of them.
    pub fn of(amount: f64, weight: f64) -> Self {
        Self { launch: 0, sum: amount * weight, requests: weight, squares: weight * weight }
    }

    fn mean(&self) -> f64 {
        self.sum / self.requests
    }

    /// Kish's effective size: so many requests of equal weight would give as sure a mean.
    fn size(&self) -> f64 {
        self.requests * self.requests / self.squares
    }

    fn total(parts: &[Self]) -> Self {
        let mut total = Self { launch: parts.first().map_or(0, |it| it.launch), ..Self::default() };
        parts.iter().for_each(|&part| total += part);
        total
    }
}

impl AddAssign for Part {
    fn add_assign(&mut self, other: Self) {
        self.sum += other.sum;
        self.requests += other.requests;
        self.squares += other.squares;
    }
}

/// A mean per request.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    /// How many requests measured it, in effect.
    size: f64,
    batches: Spread,
    launches: Spread,
}

/// The variance of a mean, as some groups of its requests tell it.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub groups: usize,
    /// If the groups are independent.
    pub variance: f64,
    /// Between each group and the next.
    correlation: f64,
}

impl Spread {
    /// Returns the mean too.
    ///
    /// The scatter is pooled over the groups by their sizes. By their weights it would vanish where
    /// one sampled request stands for most of the others.
    pub fn of(parts: &[Part]) -> (f64, Self) {
        let (groups, all) = (parts.len(), Part::total(parts));
        let sizes: f64 = parts.iter().map(Part::size).sum();
        let level = parts.iter().map(|it| it.mean() * it.size()).sum::<f64>() / sizes;
        let errors = Vec::from_iter(parts.iter().map(|it| (it.mean() - level) * it.size().sqrt()));
        let squares: f64 = errors.iter().map(|error| error * error).sum();
        let products: f64 = errors.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let (variance, correlation) = match groups > 1 && squares > 0.0 {
            true => (squares / (groups - 1) as f64 / all.size(), products / squares),
            false => (0.0, 0.0),
        };
        (all.mean(), Self { groups, variance, correlation })
    }

    fn freedom(self) -> f64 {
        self.groups as f64 - 1.0
    }

    /// The variance if the groups follow an autoregression of the first order, as they do while
    /// the JIT compiler changes the cost step by step. Independent groups show a correlation of
    /// `-1/n`, give or take `1/√n`, so only what exceeds that counts.
    fn with_drift(self) -> f64 {
        let groups = self.groups as f64;
        let correlation = (self.correlation + 1.0 / groups - 1.0 / groups.sqrt()).max(0.0);
        self.variance * (1.0 + correlation) / (1.0 - correlation)
    }
}

impl Estimate {
    /// The parts come launch by launch. `None` if no request measured the figure.
    pub fn of(parts: impl Iterator<Item = Part>) -> Option<Self> {
        let parts = Vec::from_iter(parts.filter(|part| part.requests > 0.0));
        // A launch is one observation, however many requests it has.
        let launches = parts.chunk_by(|a, b| a.launch == b.launch).map(Part::total);
        let launches = Vec::from_iter(launches.map(|it| Part::of(it.mean(), it.requests)));
        let ((mean, batches), (_, launches)) = (Spread::of(&parts), Spread::of(&launches));
        let size = Part::total(&parts).size();
        (!parts.is_empty()).then_some(Self { mean: mean.max(0.0), size, batches, launches })
    }

    /// A figure that is the same in every batch can raise no false alarm.
    pub fn varies(&self) -> bool {
        self.batches.variance.sqrt() > ROUNDING * self.mean
    }

    pub fn requests_per_launch(&self) -> f64 {
        self.size / self.launches.groups as f64
    }

    fn knows_scatter(&self) -> bool {
        self.batches.groups >= LEAST_BATCHES || self.launches.groups >= LEAST_LAUNCHES
    }
}

/// How far a figure is taken to differ between two launches, in its own unit.
#[derive(Clone, Copy, Debug, Default)]
pub struct LaunchNoise {
    pub least: f64,
    /// A disturbance may have lasted throughout a launch. Requests that hardly scatter show that
    /// there was none, so the noise grows with their scatter, up to this.
    pub most: f64,
}

/// The largest difference between two estimates that chance explains.
///
/// `chance` is that of a false alarm in this one figure. `None` if there are too few requests to
/// tell.
pub fn margin(sides: [&Estimate; 2], chance: f64, noise: LaunchNoise) -> Option<f64> {
    if !sides.iter().all(|side| side.knows_scatter()) {
        return None;
    }
    let [a, b] = sides.map(|it| (it.batches.with_drift(), it.batches.freedom()));
    let variance = a.0 + b.0;
    // Welch and Satterthwaite's degrees of freedom.
    let freedom = variance.powi(2) / (a.0.powi(2) / a.1 + b.0.powi(2) / b.1);
    let scatter = if variance > 0.0 { quantile(chance, freedom) * variance.sqrt() } else { 0.0 };
    let of_one_request = scatter * sides[0].size.min(sides[1].size).sqrt();
    let noise = (WIDEST_LAUNCH * of_one_request).min(noise.most).max(noise.least);
    let launches = sides.map(|it| it.launches);
    let rarity: f64 = launches.iter().map(|it| 1.0 / it.groups as f64).sum();
    let assumed = in_quadrature(scatter, noise * (rarity / 2.0).sqrt());
    Some(assumed.max(between_launches(launches, rarity)))
}

/// The margin that the launches' own differences call for.
pub fn between_launches(sides: [Spread; 2], rarity: f64) -> f64 {
    let freedom: f64 = sides.iter().map(|side| side.freedom()).sum();
    let squares: f64 = sides.iter().map(|it| it.variance * it.groups as f64 * it.freedom()).sum();
    match freedom {
        ..1.0 => 0.0,
        // One pair would give a margin of 55 times its difference. That difference is the least.
        ..2.0 => (2.0 * squares).sqrt(),
        _ => quantile(FALSE_ALARM, freedom) * (squares / freedom * rarity).sqrt(),
    }
}

/// Student's t, for a chance that is shared by both tails.
fn quantile(chance: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::MAX, |it| -it.inverse_cdf(chance / 2.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimate(launches: &[&[f64]]) -> Estimate {
        let parts = launches.iter().enumerate().flat_map(|(launch, batches)| {
            batches.iter().map(move |&sum| Part { launch, ..Part::of(sum, 1.0) })
        });
        Estimate::of(parts).unwrap()
    }

    #[track_caller]
    fn assert_margin(sides: [&Estimate; 2], (least, most): (f64, f64), expected: f64) {
        let found = margin(sides, 0.01, LaunchNoise { least, most }).unwrap();
        assert!((found - expected).abs() < 0.01, "{found}");
    }

    #[test]
    fn scatter_gives_the_interval_of_the_t_table() {
        // Each mean has the variance 0.5, and t is 3.355 for 8 degrees of freedom.
        let side = estimate(&[&[2.0, 5.0, 1.0, 4.0, 3.0]]);
        assert_margin([&side, &side], (0.0, 0.0), 3.355);
        assert_margin([&side, &side], (4.0, 4.0), 5.221);
        let few = estimate(&[&[1.0, 2.0]]);
        assert_eq!(margin([&side, &few], 0.01, LaunchNoise::default()), None);
    }

    #[test]
    fn the_noise_of_a_launch_grows_only_as_far_as_its_requests_scatter() {
        let side = estimate(&[&[2.0, 5.0, 1.0, 4.0, 3.0]]);
        assert_margin([&side, &side], (4.0, 6.0), 6.874);
        assert_margin([&side, &side], (4.0, 99.0), 3.3554 * 46f64.sqrt());
        let even = estimate(&[&[3.0; 5]]);
        assert_margin([&even, &even], (4.0, 99.0), 4.0);
    }

    #[test]
    fn the_same_batches_say_less_when_they_drift() {
        let margin = |batches: &[f64]| {
            margin([&estimate(&[batches]); 2], 0.01, LaunchNoise::default()).unwrap()
        };
        assert!(margin(&[[1.0; 12], [2.0; 12]].concat()) > 2.0 * margin(&[1.0, 2.0].repeat(12)));
    }

    #[test]
    fn one_heavy_request_is_as_unsure_as_a_single_one() {
        let light = [1.0, 3.0].repeat(10).into_iter().map(|amount| Part::of(amount, 1.0));
        let found = Estimate::of(light.chain([Part::of(2.0, 1e6)])).unwrap();
        assert!((found.batches.variance - 1.0).abs() < 0.01, "{found:?}");
    }

    #[test]
    fn launches_that_agree_narrow_the_margin_and_those_that_differ_widen_it() {
        let agreeing = estimate(&[&[100.0; 50][..]; 4]);
        assert_margin([&agreeing, &agreeing], (10.0, 10.0), 5.0);
        // Their deviation is 10, and t is 4.604 for 4 degrees of freedom.
        let differing = estimate(&[&[90.0; 50], &[100.0; 50], &[110.0; 50]]);
        assert_margin([&differing, &differing], (10.0, 10.0), 46.04 * (2.0f64 / 3.0).sqrt());
        let (one, pair) = (estimate(&[&[100.0; 50]]), estimate(&[&[90.0; 50], &[110.0; 50]]));
        assert_margin([&one, &pair], (10.0, 10.0), 20.0);
    }
}
