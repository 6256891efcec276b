//! The periods in which the agent made a warm JVM compile its code again.

use std::collections::BTreeMap;

use tracecast_trace::{Disturbance, Sample, Ticks};

use super::Window;

/// With less than this share of the requests outside them, too few would be left for the means.
const LEAST_UNDISTURBED: f64 = 0.1;

#[derive(Debug, Default)]
pub struct Disturbances {
    /// Disjoint and in order, as far as they touch the window.
    pub periods: Vec<Disturbance>,
    /// Whether their requests are left out of models and means.
    pub are_left_out: bool,
}

impl Disturbances {
    pub(super) fn new(records: &[Disturbance], samples: &[Sample], window: Window) -> Self {
        let mut periods = Vec::<Disturbance>::new();
        for (start, end) in BTreeMap::from_iter(records.iter().map(|it| (it.start, it.end))) {
            let (start, end) = (start.max(window.from.unwrap_or_default()), window.cut(end));
            match periods.last_mut() {
                _ if end <= start => {}
                Some(last) if start <= last.end => last.end = last.end.max(end),
                _ => periods.push(Disturbance { start, end }),
            }
        }
        let mut found = Self { periods, are_left_out: true };
        let (mut all, mut undisturbed) = (0.0, 0.0);
        for [before, after] in samples.array_windows().filter(|[it, _]| window.contains(it.at)) {
            let requests = after.requests.saturating_sub(before.requests) as f64;
            all += requests;
            undisturbed += if found.overlap(before.at, after.at) { 0.0 } else { requests };
        }
        found.are_left_out = undisturbed >= all * LEAST_UNDISTURBED;
        found
    }

    pub fn overlap(&self, start: Ticks, end: Ticks) -> bool {
        let next = self.periods.partition_point(|it| it.end <= start);
        self.periods.get(next).is_some_and(|it| it.start < end)
    }

    /// Whether what ran in this period is left out of models and means.
    pub fn exclude(&self, start: Ticks, end: Ticks) -> bool {
        self.are_left_out && self.overlap(start, end)
    }

    pub fn total(&self) -> Ticks {
        self.periods.iter().fold(Ticks(0), |sum, it| sum + it.end.since(it.start))
    }
}
