//! What a model keeps of the recording that it was made from. Its forecasts' ranges rest on this.

use super::Notes;
use super::check::{Checked, Fault, within};
use crate::{Interval, LoadDependence};

#[derive(Clone, Debug, PartialEq)]
pub struct Traced {
    /// The mean of one instance, in requests a second.
    pub rate: f64,
    /// The lightest and the heaviest load that lasted.
    pub rates: Interval<f64>,
    /// The threads on which requests began.
    pub threads: Option<u32>,
    /// Whether the recording could show who held a pool or a lock.
    pub holds: bool,
    /// The share of the first node's cores that other processes took, and that the model leaves out.
    pub others: f64,
    /// Half the 95% interval of the mean wait, as a share of it.
    pub wait_error: f64,
    /// The interval of the measured mean response time over the model's, at the traced load.
    pub mean_ratio: Interval<f64>,
    /// The same for the 95th percentile.
    pub p95_ratio: Interval<f64>,
    pub notes: Notes,
}

/// How far a node's CPU times may be off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Uncertainty {
    /// As a share of their mean at the traced load.
    pub cpu: f64,
    /// The least and the most that [`LoadDependence::idle_extra`] may be.
    pub idle_extra: Option<Interval<f64>>,
}

impl Traced {
    /// At one load, and with no error.
    pub fn at(rate: f64) -> Traced {
        Traced {
            rate,
            rates: [rate; 2],
            threads: None,
            holds: true,
            others: 0.0,
            wait_error: 0.0,
            mean_ratio: [1.0; 2],
            p95_ratio: [1.0; 2],
            notes: Notes::new(),
        }
    }

    pub(super) fn check(&self) -> Checked {
        within("rate", self.rate, 1e-9..=1e12)?;
        within("rates", self.rates[0], 1e-9..=self.rate)?;
        within("rates", self.rates[1], self.rate..=1e12)?;
        self.threads.map_or(Ok(()), |threads| within("threads", threads, 1.0..=1e6))?;
        within("others", self.others, 0.0..=1.0)?;
        within("wait_error", self.wait_error, 0.0..=10.0)?;
        let ratios = [("mean_ratio", self.mean_ratio), ("p95_ratio", self.p95_ratio)];
        ratios.into_iter().try_for_each(|(key, [low, high])| {
            within(key, low, 0.01..=100.0).and(within(key, high, low..=100.0))
        })
    }
}

impl Uncertainty {
    pub(super) fn check(&self, load_dependence: Option<&LoadDependence>) -> Checked {
        within("cpu", self.cpu, 0.0..=10.0)?;
        let Some([least, most]) = self.idle_extra else { return Ok(()) };
        if load_dependence.is_none() {
            let why = "`idle_extra` is the range of the node's `economy`, and it has none; add \
                       that, or remove this";
            return Err(Fault::new(why).under("idle_extra"));
        }
        within("idle_extra", least, LoadDependence::IDLE_EXTRAS)?;
        within("idle_extra", most, least..=*LoadDependence::IDLE_EXTRAS.end())
    }
}
