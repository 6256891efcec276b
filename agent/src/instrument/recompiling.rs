//! The compiling that changes of classes cause, and the periods in which it disturbs a warm JVM.
//!
//! HotSpot does not say why it compiles a method. So whatever the compilers use beyond their load
//! before a change is put down to that change, until they have been calm for a while.

use tracecast_trace::{Disturbance, Nanos, Ticks};

use crate::clock::run_queue::Schedstat;

/// In cores. A JVM whose compilers take more than this by themselves is still warming up.
const WARM: f64 = 0.2;
/// This much more than their usual load is felt by requests.
const DISTURBING: f64 = 0.1;
/// Compilers that are ready to run for this much more have a backlog.
const BEHIND: f64 = 0.5;
/// Less than this is noise.
const CALM: f64 = 0.01;
/// Code must run thousands of times before the last tier compiles it again, so that comes late.
const LONGEST_CALM: Ticks = Ticks::from_nanos(10_000_000_000);
/// Two periods that are closer than this are one.
const SHORTEST_GAP: Ticks = Ticks::from_nanos(2_500_000_000);

#[derive(Default)]
pub struct Recompiling {
    /// The compilers' load before the change, while their work is put down to one.
    usual: Option<f64>,
    is_warm: bool,
    measured: Ticks,
    /// The last change, or the last moment at which the compilers were above their usual load.
    stirred: Ticks,
    /// Nanoseconds by which they have been below it since. Later bursts first make up for that.
    below: f64,
    latest: Option<Disturbance>,
    /// Whether the JVM lost all its compiled code in that period.
    has_lost_all: bool,
    /// At the last measurement.
    is_behind: bool,
}

impl Recompiling {
    pub fn is_going_on(&self) -> bool {
        self.usual.is_some()
    }

    /// Whether the JVM has lost all its compiled code, and is still busy with making it again.
    pub fn is_starting_over(&self, now: Ticks) -> bool {
        self.has_lost_all && self.open_at(now).is_some()
    }

    /// Whether the compilers have a backlog from the changes so far.
    pub fn is_behind(&self) -> bool {
        self.is_behind && self.is_going_on()
    }

    /// After a period that nobody has measured.
    pub fn go_on_from(&mut self, now: Ticks) {
        (self.measured, self.stirred, self.latest) = (now, now, None);
    }

    /// A batch has changed between these moments. `usual` is the compilers' load before them.
    /// A JVM that `loses_all` its compiled code is disturbed however young it is.
    pub fn changed(
        &mut self,
        start: Ticks,
        end: Ticks,
        usual: f64,
        loses_all: bool,
    ) -> Option<Disturbance> {
        if self.usual.is_none() {
            (self.is_warm, self.measured, self.below) = (false, start, 0.0);
        }
        // A later reading of it may include the work of an earlier change.
        self.usual = Some(self.usual.map_or(usual, |earlier| earlier.min(usual)));
        self.is_warm |= usual <= WARM || loses_all;
        self.stirred = end;
        let disturbance = self.disturb(start, end);
        self.has_lost_all |= loses_all;
        disturbance
    }

    /// The compilers have had this `work` since the last call. Gives the CPU time that changes caused.
    pub fn measure(&mut self, now: Ticks, work: Schedstat) -> (Nanos, Option<Disturbance>) {
        let start = std::mem::replace(&mut self.measured, now);
        let time = now.since(start).nanos().0 as f64;
        let beyond_usual = |used: u64| self.usual.map_or(0.0, |usual| used as f64 - usual * time);
        // Among many busy threads the compilers get little CPU time, however far behind they are.
        let (excess, demand) = (beyond_usual(work.cpu.0), beyond_usual(work.runnable().0));
        self.is_behind = demand > BEHIND * time;
        let is_felt = excess > DISTURBING * time || self.is_behind;
        let disturbance = is_felt.then(|| self.disturb(start, now)).flatten();
        if excess > CALM * time || disturbance.is_some() {
            self.stirred = now;
        } else if now.since(self.stirred) > LONGEST_CALM {
            self.usual = None;
        }
        let caused = excess - self.below;
        self.below = (-caused).max(0.0);
        (Nanos(caused as u64), disturbance)
    }

    fn disturb(&mut self, start: Ticks, end: Ticks) -> Option<Disturbance> {
        self.is_warm.then_some(())?;
        let open = self.open_at(start);
        self.has_lost_all &= open.is_some();
        self.latest = Some(Disturbance { start: open.map_or(start, |open| open.start), end });
        self.latest
    }

    fn open_at(&self, now: Ticks) -> Option<Disturbance> {
        self.latest.filter(|latest| now.since(latest.end) < SHORTEST_GAP)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(number: u64) -> Ticks {
        Ticks::from_nanos(number * 1_000_000_000)
    }

    fn work(cpu_millis: u64, queued_millis: u64) -> Schedstat {
        Schedstat {
            cpu: Nanos(cpu_millis * 1_000_000),
            run_queue: Nanos(queued_millis * 1_000_000),
        }
    }

    /// The milliseconds caused and the last period, given the compilers' milliseconds in each
    /// second.
    fn play(usual: f64, seconds: &[u64]) -> (u64, Option<Disturbance>) {
        let mut recompiling = Recompiling::default();
        let (mut total, mut last) = (0, recompiling.changed(second(1), second(1), usual, false));
        for (now, millis) in (2..).map(second).zip(seconds) {
            let (caused, disturbance) = recompiling.measure(now, work(*millis, 0));
            (total, last) = (total + caused.0, disturbance.or(last));
        }
        ((total as f64 / 1e6).round() as u64, last)
    }

    #[test]
    fn the_excess_is_counted_and_only_its_peak_disturbs() {
        let period = Disturbance { start: second(1), end: second(4) };
        assert_eq!(play(0.02, &[520, 20, 220, 70, 20]), (750, Some(period)));
    }

    #[test]
    fn compiling_after_a_long_calm_is_the_applications() {
        let period = Disturbance { start: second(1), end: second(2) };
        assert_eq!(play(0.0, &[&[300][..], &[0; 12], &[900]].concat()), (300, Some(period)));
    }

    #[test]
    fn the_next_session_is_disturbed_by_what_the_last_one_left_to_compile() {
        let mut recompiling = Recompiling::default();
        recompiling.changed(second(1), second(2), 0.5, true);
        recompiling.go_on_from(second(20));
        let period = Disturbance { start: second(20), end: second(21) };
        assert_eq!(
            recompiling.measure(second(21), work(750, 0)),
            (Nanos(250_000_000), Some(period))
        );
    }

    #[test]
    fn a_jvm_starts_over_for_as_long_as_its_compilers_are_behind_even_if_they_get_no_core() {
        let mut recompiling = Recompiling::default();
        recompiling.changed(second(1), second(1), 0.05, true);
        for now in (2..20).map(second) {
            assert_eq!(recompiling.measure(now, work(10, 990)).1.map(|it| it.end), Some(now));
            assert!(recompiling.is_starting_over(now) && recompiling.is_behind());
        }
        (20..24).for_each(|now| _ = recompiling.measure(second(now), work(5, 200)));
        recompiling.changed(second(24), second(24), 0.05, false);
        assert!(!recompiling.is_starting_over(second(24)) && !recompiling.is_behind());
    }

    #[test]
    fn a_jvm_that_is_warming_up_is_not_disturbed_and_its_own_bursts_are_not_counted() {
        assert_eq!(play(0.5, &[100, 900, 100, 900]), (0, None));
    }
}
