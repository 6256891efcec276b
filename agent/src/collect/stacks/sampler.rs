//! The sampler's thread: it sleeps, ticks, and now and then adds up what it costs.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tracecast_trace::{Nanos, ThreadId, Ticks};

use super::output::Output;
use super::owner::Monitors;
use super::pace::{Pace, Spent};
use super::sample::History;
use super::status::Awakening;
use super::threads::Threads;
use super::tree::Tree;
use super::waits::Waits;
use super::wakeups::Wakeups;
use super::walk::Walker;
use crate::clock::{self, cpu};
use crate::failure;
use crate::jvm::Env;
use crate::record::overhead;

const REVIEW: Duration = Duration::from_millis(250);
/// Of a longer gap between two ticks, beyond two intervals, the rest goes unsampled.
const LONGEST_GAP: Duration = Duration::from_secs(1);
const MOST_PARKED_KNOWN: usize = 4096;

pub struct Sampler {
    pub pace: Pace,
    pub output: Arc<Output>,
    pub threads: Threads,
    /// What [`Threads`] keeps for a platform thread, for virtual threads that were found parked.
    pub parked: FxHashMap<ThreadId, History>,
    pub walker: Walker,
    pub tree: Tree,
    pub monitors: Monitors,
    pub waits: Waits,
    pub wakeups: Wakeups,
    pub random: Random,
    /// The seconds of its CPU time since the last review that went to long requests.
    pub spent_on_long: f64,
}

/// Numbers between 0 and 1.
#[derive(Default)]
pub struct Random(RandomState, u64);

impl Random {
    pub fn next(&mut self) -> f64 {
        self.1 += 1;
        (self.0.hash_one(self.1) >> 11) as f64 / (1_u64 << 53) as f64
    }
}

/// The clocks at the last review.
struct Period {
    began: Instant,
    own_cpu: Nanos,
    process_cpu: Nanos,
}

impl Period {
    fn begin() -> Self {
        let (own_cpu, process_cpu) = (cpu::of_this_thread().nanos(), cpu::of_process());
        Self { began: Instant::now(), own_cpu, process_cpu }
    }
}

impl Sampler {
    pub fn new(env: Env<'_>, pace: Pace, output: Arc<Output>) -> Self {
        let (threads, walker, tree) = (Threads::new(), Walker::new(env), Tree::new());
        output.use_table(&tree.table);
        let (parked, monitors, waits, wakeups, random, spent_on_long) = Default::default();
        Self {
            pace,
            output,
            threads,
            parked,
            walker,
            tree,
            monitors,
            waits,
            wakeups,
            random,
            spent_on_long,
        }
    }

    pub fn run(mut self, env: Env<'_>) {
        let mut period = Period::begin();
        self.threads.find_missing(env);
        let (mut woke, mut last) = (Instant::now(), clock::now());
        let output = Arc::clone(&self.output);
        let (mut due, mut asleep) = (self.next_tick(woke), cpu::of_this_thread());
        while output.sleep_until(due) {
            let awakening = Awakening::now(due, asleep);
            woke = Instant::now();
            let now = clock::now();
            let longest = Ticks::from_nanos((LONGEST_GAP + 2 * self.pace.tick()).as_nanos() as u64);
            let weight = now.since(std::mem::replace(&mut last, now)).min(longest);
            if !failure::has_stopped() {
                env.with_local_frame(|| self.tick(env, awakening, now, weight));
            }
            let pause = std::mem::take(&mut self.walker.cost.pause);
            self.pace.paused(pause);
            if woke - period.began >= REVIEW || pause >= REVIEW / 4 {
                period = self.review(env, &period);
            }
            (due, asleep) = (self.next_tick(woke), cpu::of_this_thread());
        }
    }

    /// A tick that has taken long is not followed by another at once.
    fn next_tick(&mut self, last: Instant) -> Instant {
        let delay = self.pace.next_delay(self.random.next());
        (last + delay).max(Instant::now() + delay / 2)
    }

    fn review(&mut self, env: Env<'_>, period: &Period) -> Period {
        self.output.flush(self.pace.interval());
        self.threads.find_missing(env);
        if self.tree.is_full() {
            (self.tree, self.parked, self.waits) = (Tree::new(), <_>::default(), <_>::default());
            self.threads.all.iter_mut().for_each(|entry| entry.more.history = History::default());
            self.output.use_table(&self.tree.table);
        }
        if self.parked.len() > MOST_PARKED_KNOWN {
            self.parked.clear();
        }
        let next = Period::begin();
        let by_others = std::mem::take(&mut self.walker.cost.cpu).as_nanos() as u64;
        let cost = next.own_cpu.since(period.own_cpu) + Nanos(by_others);
        overhead::charge_sampler(cost);
        let seconds = |time: Nanos| time.0 as f64 / 1e9;
        self.pace.review(&Spent {
            wall: (next.began - period.began).as_secs_f64(),
            process: seconds(next.process_cpu.since(period.process_cpu)),
            sampler: seconds(cost),
            long: std::mem::take(&mut self.spent_on_long),
        });
        next
    }
}
