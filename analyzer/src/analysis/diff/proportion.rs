//! How far two shares of requests, such as those that failed, may lie apart by chance.
//!
//! The test is that of the likelihood ratio, the G-test. Unlike one on means, it holds for a
//! handful of errors, and where one side has none.

use std::iter::Sum;

use statrs::distribution::{ContinuousCDF, Normal};

/// Some of a transaction's requests.
#[derive(Clone, Copy, Debug, Default)]
pub struct Proportion {
    pub count: u64,
    pub of: u64,
}

impl Proportion {
    pub fn add(&mut self, is_one: bool) {
        self.count += u64::from(is_one);
        self.of += 1;
    }

    pub fn share(self) -> Option<f64> {
        (self.of > 0).then(|| self.count as f64 / self.of as f64)
    }
}

impl Sum for Proportion {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self { count: a.count + b.count, of: a.of + b.of })
    }
}

/// The largest difference that chance explains, in the direction in which the share moved.
/// `chance` is that of a false alarm in either direction.
pub fn margin([before, after]: [Proportion; 2], chance: f64) -> Option<f64> {
    const HALVINGS: usize = 48;
    let (from, to) = (before.share()?, after.share()?);
    let most = Normal::standard().inverse_cdf(chance / 2.0).powi(2);
    let is_chance = |share| g([(from, before.of as f64), (share, after.of as f64)]) <= most;
    let (mut inside, mut outside) = (from, if to < from || from == 1.0 { 0.0 } else { 1.0 });
    if is_chance(outside) {
        return Some((outside - from).abs());
    }
    for _ in 0..HALVINGS {
        let middle = (inside + outside) / 2.0;
        *(if is_chance(middle) { &mut inside } else { &mut outside }) = middle;
    }
    Some((inside - from).abs())
}

/// The statistic for two shares, each with its number of requests.
fn g(sides: [(f64, f64); 2]) -> f64 {
    let [(a, m), (b, n)] = sides;
    let pooled = (a * m + b * n) / (m + n);
    let term = |seen: f64, due: f64| if seen > 0.0 { seen * (seen / due).ln() } else { 0.0 };
    let divergence = |share: f64| term(share, pooled) + term(1.0 - share, 1.0 - pooled);
    2.0 * (m * divergence(a) + n * divergence(b))
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Binomial, Discrete};

    use super::super::noise::FALSE_ALARM;
    use super::*;

    fn is_real(before: (u64, u64), after: (u64, u64)) -> bool {
        let sides = [before, after].map(|(count, of)| Proportion { count, of });
        let difference = sides[1].share().unwrap() - sides[0].share().unwrap();
        difference.abs() > margin(sides, FALSE_ALARM / 3.0).unwrap()
    }

    #[test]
    fn a_few_failures_are_chance_and_more_are_not() {
        assert!(is_real((0, 4), (4, 4)) && is_real((4, 4), (0, 4)) && !is_real((0, 2), (2, 2)));
        assert!(is_real((0, 200), (7, 200)) && !is_real((0, 200), (3, 200)));
        assert!(is_real((10_000, 1_000_000), (10_500, 1_000_000)));
        assert!(!is_real((10_000, 1_000_000), (10_300, 1_000_000)));
        assert!(!is_real((0, 100), (1, 5)) && !is_real((9, 9), (9, 9)));
    }

    /// Sums the chance of every outcome.
    #[test]
    fn false_alarms_are_rare_at_any_rate_of_errors() {
        for (m, n) in [(4, 4), (5, 5), (25, 25), (100, 5), (60, 120)] {
            let outcomes = (0..=m).flat_map(|a| (0..=n).map(move |b| (a, b)));
            let alarms = Vec::from_iter(outcomes.filter(|&(a, b)| is_real((a, m), (b, n))));
            for rate in [0.001, 0.01, 0.03, 0.1, 0.2, 0.5] {
                let chance = |count, of| Binomial::new(rate, of).unwrap().pmf(count);
                let all: f64 = alarms.iter().map(|&(a, b)| chance(a, m) * chance(b, n)).sum();
                assert!(all < FALSE_ALARM, "{all} for {m} and {n} requests at {rate}");
            }
        }
    }
}
