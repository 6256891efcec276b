//! How far two means may lie apart by chance.
//!
//! The scatter of single requests says too little. Neighbours share a collection or a cold cache,
//! so they are taken in batches. And however many there are, two launches of one program differ:
//! each compiles it and lays out its heap in its own way. One launch a side cannot show by how
//! much, so a share is assumed. More launches shrink that share, and also measure it.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The chance that scatter alone makes a change seem real, anywhere in one comparison.
pub const FALSE_ALARM: f64 = 0.01;
/// Fewer batches say nothing of their scatter, unless they are launches.
const LEAST_BATCHES: usize = 5;
const LEAST_LAUNCHES: usize = 3;

/// One figure in one batch of requests.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    pub launch: usize,
    pub sum: f64,
    /// How many requests it is the sum of.
    pub requests: f64,
}

/// A mean per request.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    batches: Spread,
    launches: Spread,
}

/// The variance of a mean, as some groups of its requests tell it.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub groups: usize,
    pub variance: f64,
}

impl Spread {
    /// Returns the mean too.
    pub fn of(parts: &[Part]) -> (f64, Self) {
        let (groups, requests) = (parts.len(), parts.iter().map(|it| it.requests).sum::<f64>());
        let mean = parts.iter().map(|part| part.sum).sum::<f64>() / requests;
        let squares: f64 = parts.iter().map(|it| (it.sum - mean * it.requests).powi(2)).sum();
        let correction = if groups > 1 { groups as f64 / (groups - 1) as f64 } else { 0.0 };
        (mean, Self { groups, variance: correction * squares / (requests * requests) })
    }

    fn freedom(self) -> f64 {
        self.groups as f64 - 1.0
    }
}

impl Estimate {
    /// The parts come launch by launch. `None` if no request measured the figure.
    pub fn of(parts: impl Iterator<Item = Part>) -> Option<Self> {
        let parts = Vec::from_iter(parts.filter(|part| part.requests > 0.0));
        let launches = parts.chunk_by(|a, b| a.launch == b.launch).map(|parts| Part {
            launch: parts[0].launch,
            sum: parts.iter().map(|part| part.sum).sum(),
            requests: parts.iter().map(|part| part.requests).sum(),
        });
        let ((mean, batches), (_, launches)) =
            (Spread::of(&parts), Spread::of(&Vec::from_iter(launches)));
        (!parts.is_empty()).then_some(Self { mean: mean.max(0.0), batches, launches })
    }

    fn knows_scatter(&self) -> bool {
        self.batches.groups >= LEAST_BATCHES || self.launches.groups >= LEAST_LAUNCHES
    }
}

/// The largest difference between two estimates that chance explains.
///
/// `chance` is that of a false alarm in this one figure, and `launch_noise` how far it may differ
/// between two launches, in its own unit. `None` if there are too few requests to tell.
pub fn margin(sides: [&Estimate; 2], chance: f64, launch_noise: f64) -> Option<f64> {
    if !sides.iter().all(|side| side.knows_scatter()) {
        return None;
    }
    let ([a, b], launches) = (sides.map(|it| it.batches), sides.map(|it| it.launches));
    let variance = a.variance + b.variance;
    // Welch and Satterthwaite's degrees of freedom.
    let freedom =
        variance.powi(2) / (a.variance.powi(2) / a.freedom() + b.variance.powi(2) / b.freedom());
    let scatter = if variance > 0.0 { quantile(chance, freedom) * variance.sqrt() } else { 0.0 };
    let rarity: f64 = launches.iter().map(|it| 1.0 / it.groups as f64).sum();
    let assumed = in_quadrature(scatter, launch_noise * (rarity / 2.0).sqrt());
    Some(assumed.max(between_launches(launches, rarity)))
}

/// The sum of two independent margins. `f64::hypot` would make the binary need glibc 2.35.
pub fn in_quadrature(a: f64, b: f64) -> f64 {
    (a * a + b * b).sqrt()
}

/// The margin that the launches' own differences call for.
fn between_launches(sides: [Spread; 2], rarity: f64) -> f64 {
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
            batches.iter().map(move |&sum| Part { launch, sum, requests: 1.0 })
        });
        Estimate::of(parts).unwrap()
    }

    #[track_caller]
    fn assert_margin(sides: [&Estimate; 2], launch_noise: f64, expected: f64) {
        let found = margin(sides, 0.01, launch_noise).unwrap();
        assert!((found - expected).abs() < 0.01, "{found}");
    }

    #[test]
    fn scatter_gives_the_interval_of_the_t_table() {
        // Each mean has the variance 0.5, and t is 3.355 for 8 degrees of freedom.
        let side = estimate(&[&[1.0, 2.0, 3.0, 4.0, 5.0]]);
        assert_margin([&side, &side], 0.0, 3.355);
        assert_margin([&side, &side], 4.0, 3.355f64.hypot(4.0));
        assert_eq!(margin([&side, &estimate(&[&[1.0, 2.0]])], 0.01, 0.0), None);
    }

    #[test]
    fn launches_that_agree_narrow_the_margin_and_those_that_differ_widen_it() {
        let agreeing = estimate(&[&[100.0; 50][..]; 4]);
        assert_margin([&agreeing, &agreeing], 10.0, 5.0);
        // Their deviation is 10, and t is 4.604 for 4 degrees of freedom.
        let differing = estimate(&[&[90.0; 50], &[100.0; 50], &[110.0; 50]]);
        assert_margin([&differing, &differing], 10.0, 46.04 * (2.0f64 / 3.0).sqrt());
        let (one, pair) = (estimate(&[&[100.0; 50]]), estimate(&[&[90.0; 50], &[110.0; 50]]));
        assert_margin([&one, &pair], 10.0, 20.0);
    }
}
