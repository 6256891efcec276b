//! Tells a load's bursts from chance.
//!
//! The count of a second is a poor rate for it. Random arrivals at a steady rate already vary from
//! second to second, and the simulator would add that variation once more. Twice the load would then
//! seem to have twice the noise, where it has only 1.4 times as much.
//!
//! So the period is halved again and again. At each depth, the halves differ by chance and by bursts,
//! and the variance that chance gives is known. The differences are shrunk until only the rest of the
//! variance is left, or dropped if that rest may be chance too.

use std::ops::Range;

use statrs::distribution::{ChiSquared, ContinuousCDF};

/// How many standard errors the variance at a depth must be from that of chance.
const SURE: f64 = 3.0;
/// How seldom random arrivals may be as even as those that are called even.
const UNLIKELY: f64 = 0.001;

pub struct Shape {
    /// The rate of each slice, with a mean of 1. `None` if chance explains them all.
    pub rates: Option<Vec<f64>>,
    /// For requests that come more evenly than chance has it: their counts' variance, as a share of that.
    pub evenness: Option<f64>,
}

struct Part {
    slices: Range<usize>,
    /// Of all requests.
    share: f64,
}

pub fn shape(counts: &[u32]) -> Shape {
    let sum = |slices: Range<usize>| counts[slices].iter().copied().map(f64::from).sum::<f64>();
    // The requests in a part, and how many more than its due are in its first half.
    let excess = |Range { start, end }: Range<usize>| {
        let (middle, all) = (start.midpoint(end), sum(start..end));
        let due = (middle - start) as f64 / (end - start) as f64;
        (all, due, sum(start..middle) - due * all)
    };
    let mut parts = vec![Part { slices: 0..counts.len(), share: 1.0 }];
    // Each halving at a depth without bursts: its squared excess, over the variance of chance.
    let (mut has_bursts, mut calm) = (false, Vec::new());
    while parts.iter().any(|part| part.slices.len() > 1) {
        let (mut seen, mut chance, mut squares) = (0.0, 0.0, 0.0);
        let before = calm.len();
        for part in parts.iter().filter(|part| part.slices.len() > 1) {
            let (all, due, excess) = excess(part.slices.clone());
            let variance = all * due * (1.0 - due);
            (seen, chance) = (seen + excess * excess, chance + variance);
            squares += variance * variance;
            calm.extend((all > 0.0).then(|| excess * excess / variance));
        }
        let error = SURE * (2.0 * squares).sqrt();
        let kept = if seen > chance + error { (1.0 - chance / seen).sqrt() } else { 0.0 };
        if kept > 0.0 {
            has_bursts = true;
            calm.truncate(before);
        }
        let halves = |Part { slices, share }: Part| {
            let (all, due, excess) = excess(slices.clone());
            let first = due + if all > 0.0 { kept * excess / all } else { 0.0 };
            let middle = slices.start.midpoint(slices.end);
            [(slices.start..middle, first), (middle..slices.end, 1.0 - first)]
                .map(|(slices, part)| Part { slices, share: share * part })
        };
        parts = parts.into_iter().flat_map(halves).filter(|part| !part.slices.is_empty()).collect();
    }
    let rates = parts.iter().map(|part| (part.share * counts.len() as f64 * 1e3).round() / 1e3);
    let (spread, count) = (calm.iter().sum::<f64>(), calm.len() as f64);
    let is_even = ChiSquared::new(count).is_ok_and(|chance| chance.cdf(spread) < UNLIKELY);
    let evenness = is_even.then(|| spread / count);
    Shape { rates: has_bursts.then(|| rates.collect()), evenness }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Poisson arrivals, at `rate` in each slice.
    fn counts(seed: u64, slices: usize, rate: impl Fn(usize) -> f64) -> Vec<u32> {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = |slice| {
            let mut time = 0.0;
            let arrivals = std::iter::repeat_with(|| {
                time -= (1.0 - random.f64()).ln();
                time
            });
            arrivals.take_while(|&time| time < rate(slice)).count() as u32
        };
        (0..slices).map(count).collect()
    }

    #[test]
    fn chance_is_seldom_taken_for_bursts_and_then_for_small_ones() {
        let shapes = Vec::from_iter((0..100).map(|seed| shape(&counts(seed, 600, |_| 5.0))));
        let bursty = Vec::from_iter(shapes.iter().filter_map(|it| it.rates.as_ref()));
        assert!(bursty.len() <= 15, "{}", bursty.len());
        // The counts themselves have a variance of 0.2.
        let variance =
            |rates: &[f64]| rates.iter().map(|it| (it - 1.0).powi(2)).sum::<f64>() / 600.0;
        assert!(bursty.iter().all(|rates| variance(rates) < 0.04));
        assert!(shapes.iter().filter(|it| it.evenness.is_some()).count() <= 2);
    }

    #[test]
    fn a_burst_keeps_its_place_and_its_height() {
        let seen = counts(1, 60, |second| if (20..25).contains(&second) { 400.0 } else { 100.0 });
        let rates = shape(&seen).rates.unwrap();
        let mean = |seconds: Range<usize>| {
            rates[seconds.clone()].iter().sum::<f64>() / seconds.len() as f64
        };
        assert!((mean(0..60) - 1.0).abs() < 1e-3);
        assert!((mean(20..25) - 3.2).abs() < 0.2 && (mean(30..60) - 0.8).abs() < 0.05, "{rates:?}");
    }

    #[test]
    fn a_paced_load_is_even() {
        let Shape { rates, evenness } = shape(&[100; 60]);
        assert!(rates.is_none() && evenness.is_some_and(|it| it < 1e-9));
    }
}
