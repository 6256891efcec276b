//! How often the sampler ticks, and how much it may do in a tick.
//!
//! The *effort* follows the sampler's measured cost. As it falls from 1 the ticks come later, up to
//! [`LONG`] apart. After that each thread has a smaller chance in a tick, and last of all a tick takes
//! fewer threads. Long requests have an effort of their own, so that they cannot crowd out the rest.

use std::time::Duration;

/// A request that has been open for this long is sampled whatever the budget.
pub const LONG: Duration = Duration::from_millis(20);
/// A walk that takes this long has met a thread that does not stop when asked.
pub const LONG_PAUSE: Duration = Duration::from_millis(100);

/// With a longer interval, a minute would give a busy thread too few samples for a profile.
const LONGEST_INTERVAL: Duration = Duration::from_millis(100);
/// The sampler's part of the budget. Requests and their calls need the rest.
const SHARE_OF_BUDGET: f64 = 1.0 / 3.0;
/// The share of a core that it may always take. It is half of what tracing as a whole may.
const ALWAYS_ALLOWED: f64 = 0.00625;
/// The part of that for long requests, where both kinds want more than there is.
const SHARE_FOR_LONG: f64 = 1.0 / 3.0;
/// Seconds of CPU time that may be spent ahead: at the start, when every method must be named, and later.
const FIRST_CREDIT: f64 = 0.15;
const LATER_CREDIT: f64 = 0.03;
const LEAST_EFFORT: f64 = 0.005;
const MOST_WALKS: f64 = 32.0;
/// The share of the time that the sampler's safepoints may take, with a budget and without.
const PAUSED: f64 = 0.02;
const PAUSED_WITHOUT_BUDGET: f64 = 0.2;

pub struct Pace {
    interval: Duration,
    budget: Option<f64>,
    effort: f64,
    long_effort: f64,
    credit: f64,
    /// The least time until the next tick, which the pauses of this one have earned.
    rest: Duration,
    /// The longest rest since the last review.
    longest_rest: Duration,
}

/// The limits of one tick.
pub struct Limits {
    /// For short requests, and threads outside any.
    pub others: Quota,
    pub long: Quota,
    /// The threads of long requests whose clocks are read, to see whether they still wait.
    pub long_requests: f64,
    /// The owners of locks to look up.
    pub owners: u32,
}

#[derive(Clone, Copy)]
pub struct Quota {
    /// Of a thread that the budget may pass over.
    pub chance: f64,
    /// The most stacks to walk.
    pub walks: f64,
}

/// One period's times, in seconds.
pub struct Spent {
    pub wall: f64,
    /// The CPU time of the process, the sampler's part of it, and long requests' part of that.
    pub process: f64,
    pub sampler: f64,
    pub long: f64,
}

impl Pace {
    pub fn new(interval: Duration, budget: Option<f64>) -> Self {
        let (rest, longest_rest) = Default::default();
        let (effort, long_effort, credit) = (1.0, 1.0, FIRST_CREDIT);
        Self { interval, budget, effort, long_effort, credit, rest, longest_rest }
    }

    /// The mean time between two samples of a thread in a short request, if it has few rivals.
    pub fn interval(&self) -> Duration {
        self.lengthened(LONGEST_INTERVAL).max(self.longest_rest)
    }

    pub fn tick(&self) -> Duration {
        self.lengthened(LONG)
    }

    fn lengthened(&self, longest: Duration) -> Duration {
        self.interval.div_f64(self.effort).min(self.interval.max(longest))
    }

    /// `random` lies between 0 and 1. The jitter keeps ticks from falling in step with any work.
    pub fn next_delay(&mut self, random: f64) -> Duration {
        self.tick().max(std::mem::take(&mut self.rest)).mul_f64(0.5 + random)
    }

    pub fn limits(&self) -> Limits {
        let (tick, long) = (self.tick(), self.long_effort);
        let walks = MOST_WALKS * self.effort * tick.div_duration_f64(self.interval);
        Limits {
            others: Quota {
                chance: tick.div_duration_f64(self.lengthened(LONGEST_INTERVAL)),
                walks: walks.max(0.5),
            },
            long: Quota { chance: long.max(0.1), walks: (MOST_WALKS * long).max(2.0) },
            long_requests: (4.0 * MOST_WALKS * long).max(16.0),
            owners: (4.0 * long).max(1.0) as u32,
        }
    }

    /// A walk has held up all of the application's threads.
    pub fn paused(&mut self, pause: Duration) {
        let is_strict = self.budget.is_some() || pause >= LONG_PAUSE;
        self.rest += pause.div_f64(if is_strict { PAUSED } else { PAUSED_WITHOUT_BUDGET });
        self.longest_rest = self.longest_rest.max(self.rest);
    }

    pub fn review(&mut self, &Spent { wall, process, sampler, long }: &Spent) {
        self.longest_rest = Duration::ZERO;
        let Some(budget) = self.budget else { return };
        let allowed = ((process - sampler) * budget * SHARE_OF_BUDGET).max(wall * ALWAYS_ALLOWED);
        let credit = (self.credit + allowed - sampler).min(self.credit.max(LATER_CREDIT));
        self.credit = credit.max(0.0);
        let adjust = |effort: &mut f64, cost: f64, share: f64| {
            let allowed = (allowed - (sampler - cost)).max(allowed * share);
            if cost < allowed || credit < 0.0 {
                let step = (allowed / cost.max(f64::MIN_POSITIVE)).clamp(0.5, 1.5);
                *effort = (*effort * step).clamp(LEAST_EFFORT, 1.0);
            }
        };
        adjust(&mut self.effort, sampler - long, 1.0 - SHARE_FOR_LONG);
        adjust(&mut self.long_effort, long, SHARE_FOR_LONG);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_millis(10);

    /// After two minutes on a process that keeps `cores` busy. At full effort, long requests would cost
    /// `long` of a core, and all else `others`.
    fn settled(budget: Option<f64>, cores: f64, others: f64, long: f64) -> Pace {
        let mut pace = Pace::new(INTERVAL, budget);
        for _ in 0..480 {
            let long = long * pace.long_effort / 4.0;
            let sampler = others * pace.effort / 4.0 + long;
            pace.review(&Spent { wall: 0.25, process: cores / 4.0 + sampler, sampler, long });
        }
        pace
    }

    fn millis(pace: &Pace) -> f64 {
        (pace.interval().as_secs_f64() * 1e3).round()
    }

    #[test]
    fn the_interval_lengthens_until_the_cost_fits() {
        assert_eq!(millis(&settled(Some(0.03), 0.1, 0.005, 0.0)), 10.0);
        assert_eq!(millis(&settled(Some(0.03), 0.1, 0.025, 0.0)), 40.0);
        assert_eq!(millis(&settled(Some(0.03), 4.0, 0.08, 0.0)), 20.0);
        assert_eq!(millis(&settled(None, 0.1, 0.07, 0.0)), 10.0);
    }

    #[test]
    fn however_high_the_cost_ticks_come_often_and_take_few_threads() {
        let pace = settled(Some(0.03), 1.0, 100.0, 100.0);
        assert_eq!((pace.tick(), pace.interval()), (LONG, LONGEST_INTERVAL));
        assert_eq!((pace.limits().long.walks, pace.limits().others.walks), (2.0, 0.5));
    }

    #[test]
    fn long_requests_leave_the_others_their_share() {
        assert_eq!(millis(&settled(Some(0.03), 0.1, 0.004, 100.0)), 10.0);
    }

    #[test]
    fn one_costly_period_changes_nothing() {
        let mut pace = Pace::new(INTERVAL, Some(0.03));
        pace.review(&Spent { wall: 0.25, process: 0.2, sampler: 0.1, long: 0.0 });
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
