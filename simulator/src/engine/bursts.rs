//! Arrivals whose rate follows a load's bursts.
//!
//! Gaps are drawn as for a steady rate, on a clock that runs as much faster as the rate is higher.
//! Exponential gaps then give a Poisson process with that rate at every moment.

use crate::Bursts;
use crate::model::nanos;

pub(super) struct BurstClock {
    slice: f64,
    /// What it reads at the start of each slice and at the end of the last, in slices.
    readings: Vec<f64>,
}

impl BurstClock {
    pub fn new(bursts: &Bursts) -> BurstClock {
        let scale = bursts.rates.len() as f64 / bursts.rates.iter().sum::<f64>();
        let ends = bursts.rates.iter().scan(0.0, |sum, rate| {
            *sum += rate * scale;
            Some(*sum)
        });
        BurstClock { slice: nanos(bursts.slice), readings: [0.0].into_iter().chain(ends).collect() }
    }

    /// The moment at which it has advanced by `gap` since `now`.
    pub fn after(&self, now: f64, gap: f64) -> f64 {
        let (readings, last) = (&self.readings, self.readings.len() - 2);
        let (cycle, whole) = ((last + 1) as f64, readings[last + 1]);
        let speed = |at: usize| readings[at + 1] - readings[at];
        let (cycles, place) = ((now / self.slice).div_euclid(cycle), (now / self.slice) % cycle);
        let at = (place as usize).min(last);
        let target = readings[at] + (place - at as f64) * speed(at) + gap / self.slice;
        let (more, target) = (target.div_euclid(whole), target % whole);
        // The last slice that begins no later is one in which the clock runs.
        let at = (readings.partition_point(|&reading| reading <= target) - 1).min(last);
        let place = at as f64 + (target - readings[at]) / speed(at);
        (((cycles + more) * cycle + place) * self.slice).max(now)
    }
}
