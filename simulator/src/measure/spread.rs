//! The mean and percentiles of a stream of times.

use hdrhistogram::Histogram;

use super::batches::Batches;
use crate::Response;

const QUANTILES: [f64; 4] = [0.5, 0.9, 0.95, 0.99];

/// Times in nanoseconds, kept to three significant digits.
pub(super) struct Spread {
    batch: Times,
    whole: Times,
    /// The mean, and then each quantile.
    batches: [Batches; 5],
}

struct Times {
    histogram: Histogram<u32>,
    sum: f64,
    least: f64,
    most: f64,
}

impl Times {
    fn new() -> Times {
        let histogram = Histogram::new(3).expect("a histogram can keep three digits");
        Times { histogram, sum: 0.0, least: f64::INFINITY, most: 0.0 }
    }

    /// The mean, and then each quantile.
    fn figures(&self) -> Option<[f64; 5]> {
        let histogram = Some(&self.histogram).filter(|histogram| !histogram.is_empty())?;
        let [p50, p90, p95, p99] = QUANTILES.map(|quantile| {
            let value = histogram.median_equivalent(histogram.value_at_quantile(quantile));
            (value as f64).clamp(self.least, self.most)
        });
        Some([self.sum / histogram.len() as f64, p50, p90, p95, p99])
    }
}

impl Spread {
    pub fn new() -> Spread {
        Spread { batch: Times::new(), whole: Times::new(), batches: Default::default() }
    }

    #[inline]
    pub fn record(&mut self, time: f64) {
        let batch = &mut self.batch;
        if batch.histogram.record(time as u64).is_err() {
            batch.histogram.saturating_record(time as u64);
        }
        batch.sum += time;
        batch.least = batch.least.min(time);
        batch.most = batch.most.max(time);
    }

    pub fn end_batch(&mut self) {
        let figures = self.batch.figures();
        for (index, batches) in self.batches.iter_mut().enumerate() {
            batches.push(figures.map(|figures| figures[index]));
        }
        let batch = std::mem::replace(&mut self.batch, Times::new());
        self.whole.histogram += batch.histogram;
        self.whole.sum += batch.sum;
        self.whole.least = self.whole.least.min(batch.least);
        self.whole.most = self.whole.most.max(batch.most);
    }

    /// The number of times in the batches that have ended.
    pub fn count(&self) -> u64 {
        self.whole.histogram.len()
    }

    pub fn means(&self) -> &Batches {
        &self.batches[0]
    }

    pub fn response(&self) -> Response {
        let Some(figures) = self.whole.figures() else { return Response::default() };
        let whole = |time: f64| time.round() as u64;
        let [mean_ns, p50_ns, p90_ns, p95_ns, p99_ns] = figures.map(|time| Some(whole(time)));
        // A batch with no time beyond a quantile says nothing of that quantile's error.
        let per_batch = self.count() as f64 / super::batches::BATCHES as f64;
        let [mean_ci_ns, p50_ci_ns, p90_ci_ns, p95_ci_ns, p99_ci_ns] = std::array::from_fn(|at| {
            let is_resolved = at == 0 || per_batch * (1.0 - QUANTILES[at - 1]) >= 1.0;
            self.batches[at]
                .interval(figures[at])
                .filter(|_| is_resolved)
                .map(|ends| ends.map(whole))
        });
        Response {
            mean_ns,
            p50_ns,
            p90_ns,
            p95_ns,
            p99_ns,
            mean_ci_ns,
            p50_ci_ns,
            p90_ci_ns,
            p95_ci_ns,
            p99_ci_ns,
        }
    }
}
