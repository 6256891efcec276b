//! Confidence intervals by the method of batch means.

use crate::Interval;

/// The number of batches that a run is cut into.
pub(crate) const BATCHES: u64 = 20;
/// Student's t for 95% confidence and one degree of freedom fewer than there are batches.
const T_95: f64 = 2.093;

/// One figure, as each batch of the run saw it.
///
/// Consecutive requests meet the same queue, so their own variance says too little about the error
/// of their mean. Long batches of them are nearly independent, and the batches' variance does.
#[derive(Clone, Default)]
pub(crate) struct Batches(Vec<f64>);

impl Batches {
    /// A batch that had no value leaves the figure without an interval.
    pub fn push(&mut self, value: Option<f64>) {
        self.0.extend(value.filter(|value| value.is_finite()));
    }

    fn deviations(&self) -> Vec<f64> {
        let mean = self.0.iter().sum::<f64>() / self.0.len() as f64;
        self.0.iter().map(|value| value - mean).collect()
    }

    /// The interval around `estimate`, the figure of the whole run.
    pub fn interval(&self, estimate: f64) -> Option<Interval<f64>> {
        let count = BATCHES as f64;
        let squares: f64 = self.deviations().iter().map(|d| d * d).sum();
        let half = T_95 * (squares / (count - 1.0) / count).sqrt();
        (self.0.len() as u64 == BATCHES).then_some([(estimate - half).max(0.0), estimate + half])
    }

    /// Whether neighbouring batches are so alike that they cannot be independent.
    pub fn are_correlated(&self) -> bool {
        let deviations = self.deviations();
        let squares: f64 = deviations.iter().map(|d| d * d).sum();
        let products: f64 = deviations.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let is_rounding = squares <= 1e-12 * self.0.iter().map(|value| value * value).sum::<f64>();
        !is_rounding && products > 0.5 * squares
    }
}
