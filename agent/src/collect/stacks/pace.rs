//! How often the sampler ticks, and how much it may do in a tick.
//!
//! One number, the *effort*, follows the sampler's measured cost. As it falls from 1 the ticks come
//! later, up to [`LONG`] apart; after that, each thread has a smaller chance in a tick.

use std::time::Duration;

/// A request that has been open for this long is sampled whatever the budget.
pub const LONG: Duration = Duration::from_millis(20);
/// A walk that takes this long has met a thread that does not stop when asked.
pub const LONG_PAUSE: Duration = Duration::from_millis(100);

/// The sampler's part of the budget. Requests and their calls need the rest.
const SHARE_OF_BUDGET: f64 = 1.0 / 3.0;
/// The share of a core that it may always take. Tracing as a whole may always take a hundredth.
const ALWAYS_ALLOWED: f64 = 0.007;
/// Seconds of CPU time that may be spent ahead, as at the start, when every method must be named.
const MOST_CREDIT: f64 = 0.03;
const LEAST_EFFORT: f64 = 0.01;
/// The share of the time that the sampler's safepoints may take, with a budget and without.
const PAUSED: f64 = 0.02;
const PAUSED_WITHOUT_BUDGET: f64 = 0.2;

pub struct Pace {
    interval: Duration,
    budget: Option<f64>,
    effort: f64,
    credit: f64,
    /// The least time until the next tick, which the pauses of this one have earned.
    rest: Duration,
    /// The longest rest since the last review.
    longest_rest: Duration,
}

/// The limits of one tick.
pub struct Limits {
    /// The chance of a thread that the budget may pass over.
    pub chance: f64,
    /// The stacks to walk of long requests, and again of the other threads.
    pub walks: f64,
    /// The threads of long requests whose clocks are read, to see whether they still wait.
    pub long_requests: f64,
    /// The same for threads outside requests that have been idle.
    pub idle_threads: f64,
}

impl Pace {
    pub fn new(interval: Duration, budget: Option<f64>) -> Self {
        let (rest, longest_rest) = Default::default();
        Self { interval, budget, effort: 1.0, credit: MOST_CREDIT, rest, longest_rest }
    }

    /// The mean time between two samples of a thread in a short request.
    pub fn interval(&self) -> Duration {
        self.interval.div_f64(self.effort).max(self.longest_rest)
    }

    pub fn tick(&self) -> Duration {
        self.interval.div_f64(self.effort).min(self.interval.max(LONG))
    }

    /// `random` lies between 0 and 1. The jitter keeps ticks from falling in step with any work.
    pub fn next_delay(&mut self, random: f64) -> Duration {
        self.tick().max(std::mem::take(&mut self.rest)).mul_f64(0.5 + random)
    }

    pub fn limits(&self) -> Limits {
        let chance = (self.effort * self.tick().div_duration_f64(self.interval)).min(1.0);
        let scaled = |most: f64, least: f64| (most * chance).max(least);
        Limits {
            chance,
            walks: scaled(32.0, 2.0),
            long_requests: scaled(128.0, 16.0),
            idle_threads: scaled(8.0, 1.0),
        }
    }

    /// A walk has held up all of the application's threads.
    pub fn paused(&mut self, pause: Duration) {
        let is_strict = self.budget.is_some() || pause >= LONG_PAUSE;
        self.rest += pause.div_f64(if is_strict { PAUSED } else { PAUSED_WITHOUT_BUDGET });
        self.longest_rest = self.longest_rest.max(self.rest);
    }

    /// In a period of `wall` seconds the sampler cost `cost`, and the process used `process`.
    pub fn review(&mut self, wall: f64, cost: f64, process: f64) {
        self.longest_rest = Duration::ZERO;
        let Some(budget) = self.budget else { return };
        let allowed = ((process - cost) * budget * SHARE_OF_BUDGET).max(wall * ALWAYS_ALLOWED);
        self.credit = (self.credit + allowed - cost).min(MOST_CREDIT);
        if cost < allowed || self.credit < 0.0 {
            let step = (allowed / cost.max(f64::MIN_POSITIVE)).clamp(0.5, 1.5);
            self.effort = (self.effort * step).clamp(LEAST_EFFORT, 1.0);
        }
        self.credit = self.credit.max(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_millis(10);

    /// After a minute on a process that keeps `cores` busy, where full effort costs `cost` of a core.
    fn settled(budget: Option<f64>, cores: f64, cost: f64) -> Pace {
        let mut pace = Pace::new(INTERVAL, budget);
        for _ in 0..240 {
            let cost = cost * pace.effort / 4.0;
            pace.review(0.25, cost, cores / 4.0 + cost);
        }
        pace
    }

    #[test]
    fn the_interval_lengthens_until_the_cost_fits() {
        let millis = |pace: Pace| (pace.interval().as_secs_f64() * 1e3).round();
        assert_eq!(millis(settled(Some(0.03), 0.1, 0.005)), 10.0);
        assert_eq!(millis(settled(Some(0.03), 0.1, 0.07)), 100.0);
        assert_eq!(millis(settled(Some(0.03), 4.0, 0.08)), 20.0);
        assert_eq!(millis(settled(None, 0.1, 0.07)), 10.0);
    }

    #[test]
    fn however_high_the_cost_long_requests_are_still_looked_at() {
        let pace = settled(Some(0.03), 1.0, 100.0);
        assert_eq!(pace.tick(), LONG);
        assert!(pace.limits().walks >= 2.0 && pace.limits().chance < 0.05);
    }

    #[test]
    fn one_costly_period_changes_nothing() {
        let mut pace = Pace::new(INTERVAL, Some(0.03));
        pace.review(0.25, 0.02, 0.1);
        assert_eq!(pace.interval(), INTERVAL);
    }

    #[test]
    fn a_long_pause_earns_a_long_rest_even_without_a_budget() {
        let mut pace = Pace::new(INTERVAL, None);
        pace.paused(Duration::from_secs(1));
        assert_eq!(pace.next_delay(0.5), Duration::from_secs(50));
        assert_eq!(pace.next_delay(0.5), INTERVAL);
    }
}
