//! Measures what a traced call costs, by tracing calls that do nothing.
//!
//! All the time in such a recording is the probes'. The intervals that end in a return lie inside
//! a call, and those that end in an entry lie in its caller. Rounds differ with the state of the
//! compilers and with the machine's other work, and both only ever add, so the estimate is the
//! lower quartile of the latest rounds.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use tracecast_control::Probes;
use tracecast_trace::{Action, EventBuffer, MethodId, ProbeCost, Ticks};

use crate::jvm::Env;
use crate::jvm::probe_class::{self, Way};
use crate::record::{lease, thread};
use crate::write::outbox;
use crate::{clock, session};

/// The id that the probe class gives its empty calls.
pub const METHOD: MethodId = MethodId(1);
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
    crossing_ns: f64,
}

impl Round {
    fn new(inside_ns: f64, outside_ns: f64) -> Self {
        Self { inside_ns, outside_ns, crossing_ns: (inside_ns + outside_ns) / 2.0 }
    }

    fn call_ns(&self) -> f64 {
        self.inside_ns + self.outside_ns
    }
}

static ROUNDS: Mutex<VecDeque<Round>> = Mutex::new(VecDeque::new());
static WARM_UP_LEFT: AtomicUsize = AtomicUsize::new(0);
static CROSSING: AtomicU64 = AtomicU64::new(0);
/// Each holds the bits of an `f64`.
static CALL: AtomicU64 = AtomicU64::new(0);
static UNLEASED_EXTRA: AtomicU64 = AtomicU64::new(0);

/// What the two probes of an ordinary call cost, in nanoseconds.
pub fn call_cost() -> f64 {
    f64::from_bits(CALL.load(Relaxed))
}

/// What that many untimed events cost beyond [`call_cost`], on a thread that has no lease.
pub fn unleased_cost(events: usize) -> Ticks {
    Ticks::from_nanos((events as f64 * f64::from_bits(UNLEASED_EXTRA.load(Relaxed))) as u64)
}

/// What one trip from Java into the agent and back costs.
pub fn crossing_cost() -> Ticks {
    Ticks(CROSSING.load(Relaxed))
}

/// Starts afresh, with one round, so that even the shortest trace has a figure.
pub fn begin(env: Env<'_>) {
    ROUNDS.lock().clear();
    WARM_UP_LEFT.store(WARM_UP_ROUNDS, Relaxed);
    measure(env);
}

pub fn go_on(env: Env<'_>) {
    measure(env);
    if WARM_UP_LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).unwrap_or(0) <= 1 {
        publish();
    }
}

/// The time until the next round. The short pauses give the compilers time to reach the probes, as
/// they will in the application.
pub fn pause() -> Duration {
    Duration::from_millis(if is_warming_up() { 2 } else { 1000 })
}

pub fn is_warming_up() -> bool {
    WARM_UP_LEFT.load(Relaxed) > 0 && session::is_tracing()
}

fn measure(env: Env<'_>) {
    let by_events = session::read(|session| session.settings.probes) == Some(Probes::Events);
    let read = if clock::ticker::is_running() { untimed_round } else { round_of };
    let rehearse = |way| {
        read(&thread::rehearse(env, way == Way::Lease, || probe_class::calibrate(env, way, CALLS)))
    };
    let mut round = rehearse(if by_events { Way::Events } else { Way::Jni });
    if lease::are_offered() {
        if is_warming_up() {
            let briefly =
                || (0..BRIEF_LOOPS).for_each(|_| probe_class::calibrate(env, Way::Lease, 10));
            thread::rehearse(env, true, briefly);
        }
        let both = round.zip(rehearse(Way::Lease));
        round = both.map(|(jni, leased)| Round { crossing_ns: jni.crossing_ns, ..leased });
    }
    if let Some(round) = round {
        let mut rounds = ROUNDS.lock();
        rounds.push_front(round);
        rounds.truncate(ROUNDS_KEPT);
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

/// Puts the present estimate into the trace.
pub fn publish() {
    let mut rounds = Vec::from(ROUNDS.lock().clone());
    rounds.sort_by(|a, b| a.call_ns().total_cmp(&b.call_ns()));
    if let Some(round) = rounds.get(rounds.len() / 4) {
        CALL.store(round.call_ns().to_bits(), Relaxed);
        UNLEASED_EXTRA.store((round.crossing_ns - round.call_ns() / 2.0).to_bits(), Relaxed);
        let crossing = Ticks::from_nanos(round.crossing_ns.round() as u64 + Ticks::NANOS / 2);
        CROSSING.store(crossing.0, Relaxed);
        outbox::record(ProbeCost {
            inside_ns: round.inside_ns,
            outside_ns: round.outside_ns,
            cpu_clock_ns: clock::cpu::read_cost().nanos().0 as f64,
        });
    }
}
