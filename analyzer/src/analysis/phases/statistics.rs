//! The coefficient of variation, and the one-way analysis of variance.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

/// A sample's size, mean and spread, kept by Welford's method: a sum of squares would lose the
/// spread of large values that lie close together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    count: u64,
    mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let step = value - self.mean;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// The sample's standard deviation over its mean.
    pub fn variation(&self) -> Option<f64> {
        (self.count > 1 && self.mean > 0.0)
            .then(|| (self.squares / (self.count - 1) as f64).sqrt() / self.mean)
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }
}

/// Whether groups differ by more than their members do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Anova {
    pub between_squares: f64,
    pub within_squares: f64,
    pub between_degrees: u64,
    pub within_degrees: u64,
    /// `None` if nothing varies within a group, when it would be infinite.
    pub f: Option<f64>,
    /// The chance of so large an F if all groups had one mean.
    pub p: f64,
    /// The share of all variance that lies between the groups.
    pub eta_squared: f64,
    /// The same without its bias in small samples.
    pub omega_squared: f64,
}

impl Anova {
    /// `None` unless there are two groups, one with two members, and some variance.
    pub fn of(groups: &[Moments]) -> Option<Self> {
        let groups = || groups.iter().filter(|group| group.count > 0);
        let count: u64 = groups().map(|group| group.count).sum();
        let between_degrees = (groups().count() as u64).checked_sub(1)?;
        let within_degrees = count - between_degrees - 1;
        let distribution =
            FisherSnedecor::new(between_degrees as f64, within_degrees as f64).ok()?;
        // From one of the means, so that equal ones leave no rounding error behind.
        let origin = groups().next()?.mean;
        let mean = origin
            + groups().map(|it| (it.mean - origin) * it.count as f64).sum::<f64>() / count as f64;
        let between: f64 = groups().map(|it| it.count as f64 * (it.mean - mean).powi(2)).sum();
        let within: f64 = groups().map(|group| group.squares).sum();
        let (total, error) = (between + within, within / within_degrees as f64);
        let f = Some(between / between_degrees as f64 / error).filter(|f| f.is_finite());
        (total > 0.0).then(|| Self {
            between_squares: between,
            within_squares: within,
            between_degrees,
            within_degrees,
            f,
            p: f.map_or(0.0, |f| distribution.sf(f)),
            eta_squared: between / total,
            omega_squared: ((between - between_degrees as f64 * error) / (total + error)).max(0.0),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn anova(groups: &[&[f64]]) -> Option<Anova> {
        Anova::of(&Vec::from_iter(groups.iter().map(|group| group.iter().copied().collect())))
    }

    #[track_caller]
    fn assert_near(found: f64, expected: f64, within: f64) {
        assert!((found - expected).abs() <= within, "{found} is not {expected}");
    }

    /// The NIST/SEMATECH e-Handbook of Statistical Methods, 7.4.3: resistors at three temperatures.
    #[test]
    fn the_handbook_of_nist() {
        let levels: [&[f64]; 3] =
            [&[6.9, 5.4, 5.8, 4.6, 4.0], &[8.3, 6.8, 7.8, 9.2, 6.5], &[8.0, 10.5, 8.1, 6.9, 9.3]];
        let found = anova(&levels).unwrap();
        assert_eq!((found.between_degrees, found.within_degrees), (2, 12));
        assert_near(found.between_squares, 27.897, 5e-4);
        assert_near(found.within_squares, 17.452, 5e-4);
        assert_near(found.f.unwrap(), 9.59, 5e-3);
        assert_near(found.p, 0.00325, 5e-6);
        // From the handbook's table, whose total is 45.349 and mean squared error 1.454.
        assert_near(found.eta_squared, 27.897 / 45.349, 1e-4);
        assert_near(found.omega_squared, (27.897 - 2.0 * 1.454) / (45.349 + 1.454), 1e-4);
    }

    /// McDonald's Handbook of Biological Statistics, with the digits of SciPy's `f_oneway` example.
    #[test]
    fn the_mussels_of_mcdonald_in_groups_of_unequal_size() {
        let found = anova(&[
            &[0.0571, 0.0813, 0.0831, 0.0976, 0.0817, 0.0859, 0.0735, 0.0659, 0.0923, 0.0836],
            &[0.0873, 0.0662, 0.0672, 0.0819, 0.0749, 0.0649, 0.0835, 0.0725],
            &[0.0974, 0.1352, 0.0817, 0.1016, 0.0968, 0.1064, 0.105],
            &[0.1033, 0.0915, 0.0781, 0.0685, 0.0677, 0.0697, 0.0764, 0.0689],
            &[0.0703, 0.1026, 0.0956, 0.0973, 0.1039, 0.1045],
        ])
        .unwrap();
        assert_near(found.f.unwrap(), 7.121_019_471_642, 1e-9);
        assert_near(found.p, 0.000_281_224_231_453, 1e-12);
    }

    #[test]
    fn variation_is_that_of_a_sample_and_survives_a_large_mean() {
        let variation = |values: [f64; 3]| Moments::from_iter(values).variation().unwrap();
        assert_near(variation([90.0, 100.0, 110.0]), 0.1, 1e-12);
        assert_near(variation([1e12 - 1.0, 1e12, 1e12 + 1.0]), 1e-12, 1e-18);
        assert_eq!(Moments::from_iter([5.0]).variation(), None);
        assert_eq!(Moments::from_iter([0.0, 0.0]).variation(), None);
    }

    #[test]
    fn too_few_or_equal_values_give_no_verdict() {
        assert_eq!(anova(&[]), None);
        assert_eq!(anova(&[&[1.0, 2.0], &[]]), None);
        assert_eq!(anova(&[&[1.0], &[2.0]]), None);
        assert_eq!(anova(&[&[0.1, 0.1, 0.1], &[0.1; 4]]), None);
        let apart = anova(&[&[1.0, 1.0], &[2.0, 2.0]]).unwrap();
        assert_eq!((apart.f, apart.p, apart.eta_squared), (None, 0.0, 1.0));
        let alike = anova(&[&[1.0, 3.0], &[3.0, 1.0]]).unwrap();
        assert_eq!((alike.f, alike.p, alike.omega_squared), (Some(0.0), 1.0, 0.0));
    }
}
