//! Measures what a traced call costs, by tracing calls that do nothing.
//!
//! All the time in such a recording is the probes'. The intervals that end in a return lie inside
//! a call, and those that end in an entry lie in its caller. Rounds differ with the state of the
//! compilers and with the machine's other work, and both only ever add, so the estimate is the
//! lower quartile of the latest rounds.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use tracecast_control::{Probes, Settings};
use tracecast_trace::{Action, EventBuffer, ProbeCost, Ticks};

use crate::clock;
use crate::jvm::Env;
use crate::jvm::probe_class::{self, Way};
use crate::record::probe_cost::{self, METHOD};
use crate::record::{java_logging, outbox, state, thread};

/// The pauses of the warm-up give the compilers time to reach the probes, as they will in the
/// application.
pub const WARM_UP_PAUSE: Duration = Duration::from_millis(2);
/// Enough calls for HotSpot's last tier to compile the loop.
const WARM_UP_ROUNDS: usize = 100;
const CALLS: i32 = 1000;
/// A probe in Java is cheap only once its caller is in that tier, and HotSpot wants 600 calls of
/// the caller for that. So each round of the warm-up makes this many more.
const BRIEF_LOOPS: usize = 50;
const ROUNDS_KEPT: usize = 16;

#[derive(Clone, Copy)]
struct Round {
    inside_ns: f64,
    outside_ns: f64,
    transition_ns: f64,
}

impl Round {
    fn new(inside_ns: f64, outside_ns: f64) -> Self {
        Self { inside_ns, outside_ns, transition_ns: (inside_ns + outside_ns) / 2.0 }
    }

    fn call_ns(&self) -> f64 {
        self.inside_ns + self.outside_ns
    }
}

pub struct Calibration {
    by_events: bool,
    /// The latest first. Never held while Java code runs: the JVM's exit reads it.
    rounds: Mutex<VecDeque<Round>>,
    warm_up_left: AtomicUsize,
}

impl Calibration {
    /// Begins with one round, so that even the shortest trace has a figure.
    pub fn start(env: Env<'_>, settings: &Settings) -> Self {
        let calibration = Self {
            by_events: settings.probes == Probes::Events,
            rounds: Mutex::default(),
            warm_up_left: AtomicUsize::new(WARM_UP_ROUNDS),
        };
        calibration.measure(env);
        calibration
    }

    pub fn tick(&self, env: Env<'_>) {
        self.measure(env);
        let left = self.warm_up_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        if left.unwrap_or(0) <= 1 {
            self.publish();
        }
    }

    pub fn is_warming_up(&self) -> bool {
        self.warm_up_left.load(Relaxed) > 0 && state::is_tracing()
    }

    fn measure(&self, env: Env<'_>) {
        let read = if clock::ticker::is_running() { untimed_round } else { round_of };
        let calibration_run = |way| {
            read(&thread::calibration_run(env, way == Way::JavaLogging, || {
                probe_class::calibrate(env, way, CALLS)
            }))
        };
        let mut round = calibration_run(if self.by_events { Way::Events } else { Way::Jni });
        if java_logging::is_enabled() {
            if self.is_warming_up() {
                let briefly = || {
                    (0..BRIEF_LOOPS).for_each(|_| probe_class::calibrate(env, Way::JavaLogging, 10))
                };
                thread::calibration_run(env, true, briefly);
            }
            let both = round.zip(calibration_run(Way::JavaLogging));
            round =
                both.map(|(jni, in_java)| Round { transition_ns: jni.transition_ns, ..in_java });
        }
        if let Some(round) = round {
            let mut rounds = self.rounds.lock();
            rounds.push_front(round);
            rounds.truncate(ROUNDS_KEPT);
        }
    }

    /// Puts the present estimate into the trace.
    pub fn publish(&self) {
        let mut rounds = Vec::from(self.rounds.lock().clone());
        rounds.sort_by(|a, b| a.call_ns().total_cmp(&b.call_ns()));
        if let Some(round) = rounds.get(rounds.len() / 4) {
            probe_cost::set(round.call_ns(), round.transition_ns);
            outbox::record(ProbeCost {
                inside_ns: round.inside_ns,
                outside_ns: round.outside_ns,
                cpu_clock_ns: clock::cpu::read_cost().nanos().0 as f64,
            });
        }
    }
}

fn round_of(events: &EventBuffer) -> Option<Round> {
    let mean_ns = |closing: Action| {
        let undisturbed = events.events().flatten().skip(2).filter(|event| {
            event.action == closing
                && event.interval.agent == Ticks(0)
                && event.interval.off_cpu == Ticks(0)
        });
        let (count, sum) = undisturbed
            .fold((0, 0), |(count, sum), event| (count + 1, sum + event.interval.wall.nanos().0));
        (count >= CALLS / 2).then(|| sum as f64 / f64::from(count))
    };
    Some(Round::new(mean_ns(Action::Return)?, mean_ns(Action::Enter(METHOD))?))
}

/// With `timing=sampled` only the whole round is timed, and its two halves cannot be told apart.
fn untimed_round(events: &EventBuffer) -> Option<Round> {
    let intervals = events.events().flatten().skip(1).map(|event| event.interval);
    let time = intervals.map(|it| it.cpu().since(it.agent).nanos().0).sum::<u64>();
    let half = time as f64 / f64::from(CALLS) / 2.0;
    (time > 0).then(|| Round::new(half, half))
}
