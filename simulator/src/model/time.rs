//! Times that vary from one use to the next.

use std::time::Duration;

/// A mean, and how the values spread around it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Time {
    pub mean: Duration,
    pub distribution: Distribution,
}

/// The shape of a time's spread. Every shape is scaled to the time's mean.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Distribution {
    Deterministic,
    #[default]
    Exponential,
    /// Two exponential phases with balanced means. `scv` is the variance over the squared mean,
    /// and at least 1.
    Hyperexponential {
        scv: f64,
    },
    /// One of these values, each as likely as the others.
    Empirical(Vec<Duration>),
}

impl Time {
    pub fn deterministic(mean: Duration) -> Time {
        Time { mean, distribution: Distribution::Deterministic }
    }

    pub fn exponential(mean: Duration) -> Time {
        Time { mean, distribution: Distribution::Exponential }
    }

    /// Draws from `values` as they are.
    pub fn empirical(values: Vec<Duration>) -> Time {
        let mean = values.iter().copied().map(nanos).sum::<f64>() / values.len().max(1) as f64;
        Time {
            mean: Duration::from_nanos(mean.round() as u64),
            distribution: Distribution::Empirical(values),
        }
    }
}

/// The engine counts in nanoseconds as floats, so that whole ones add up exactly.
pub(crate) fn nanos(time: Duration) -> f64 {
    time.as_nanos() as f64
}
