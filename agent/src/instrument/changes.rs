//! The classes that are waiting to be retransformed: the cheapest first, at the JVM's [`Pace`].

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use tracecast_control::protocol::Discards;
use tracecast_trace::{Disturbance, Nanos};

use super::loaded::{self, Loaded};
use super::pace::{LARGEST_BATCH, LOOK, Load, Pace};
use super::recompiling::Recompiling;
use crate::clock::compilers::Compilers;
use crate::clock::run_queue::Schedstat;
use crate::clock::{self, cpu};
use crate::jvm::{Env, Error, compiled_code};
use crate::record::{outbox, overhead, state};

/// After a longer time between two sessions, the compilers' work is not put down to the first.
const LONGEST_GAP: Duration = Duration::from_secs(60);

static WAITING: AtomicUsize = AtomicUsize::new(0);

/// How many classes have yet to change.
pub fn waiting_classes() -> usize {
    WAITING.load(Relaxed)
}

/// How much compiled code a change of a class is likely to discard, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    /// None of its code has run.
    Nothing,
    Application,
    Library,
    Jdk,
    /// The compilers inline threads and locks everywhere.
    Core,
}

impl Cost {
    fn of(env: Env<'_>, it: &Loaded) -> Self {
        let is_core = |package| it.name.starts_with(package);
        match it.is_jdk {
            _ if !env.tools().is_initialized(&it.class) => Self::Nothing,
            true if is_core("java.lang.") || is_core("java.util.concurrent.locks.") => Self::Core,
            true => Self::Jdk,
            false if super::is_application(&it.name) => Self::Application,
            false => Self::Library,
        }
    }
}

/// Present from the first look at the load until the compilers are calm again.
struct Watch {
    pace: Pace,
    compilers: Compilers,
    /// The moment and the process's CPU time from which the next look counts.
    since: (Instant, Nanos),
    /// The compilers' time that [`Recompiling`] has not been told of.
    compiled: Schedstat,
}

impl Watch {
    fn new() -> Self {
        Self {
            pace: Pace::new(std::thread::available_parallelism().map_or(1, usize::from)),
            compilers: Compilers::new(),
            since: (Instant::now(), cpu::of_process()),
            compiled: Schedstat::default(),
        }
    }

    /// The load since the last call.
    fn load(&mut self) -> Load {
        let (before, now) = (self.since, (Instant::now(), cpu::of_process()));
        let compilers = self.compilers.lap();
        self.since = (Instant::now(), cpu::of_process());
        self.compiled += compilers;
        let cores = |time: u64| time as f64 / (now.0 - before.0).as_nanos().max(1) as f64;
        Load { process: cores(now.1.since(before.1).0), compilers: cores(compilers.runnable().0) }
    }
}

#[derive(Default)]
pub struct Changes {
    queue: VecDeque<(Cost, Loaded)>,
    watch: Option<Watch>,
    recompiling: Recompiling,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// For a new session, in which the compilers may still be at work on the last changes.
    pub fn carried_over(mut self) -> Self {
        if self.watch.as_ref().is_none_or(|watch| watch.since.0.elapsed() > LONGEST_GAP) {
            return Self::default();
        }
        self.watch = Some(Watch::new());
        self.recompiling.go_on_from(clock::now());
        self
    }

    pub(super) fn add(&mut self, env: Env<'_>, classes: Vec<Loaded>) {
        if let Some(watch) = self.watch.as_mut().filter(|_| self.queue.is_empty()) {
            watch.pace.start_again();
        }
        self.queue.extend(classes.into_iter().map(|it| (Cost::of(env, &it), it)));
        self.queue.make_contiguous().sort_by_key(|(cost, _)| *cost);
        WAITING.store(self.queue.len(), Relaxed);
    }

    /// Adds the loaded classes of these names, and gives the names that none has.
    pub(super) fn add_named(
        &mut self,
        env: Env<'_>,
        mut names: FxHashSet<String>,
    ) -> Result<FxHashSet<String>, Error> {
        let mut classes = loaded::modifiable_classes(env)?;
        classes.retain(|it| names.contains(&it.name));
        classes.iter().for_each(|it| _ = names.remove(&it.name));
        self.add(env, classes);
        Ok(names)
    }

    /// Leaves the waiting classes as they are, and gives their names.
    pub(super) fn abandon(&mut self) -> FxHashSet<String> {
        WAITING.store(0, Relaxed);
        self.queue.drain(..).map(|(_, it)| it.name).collect()
    }

    /// For classes that have changed before. While the compilers are still behind from that, these
    /// classes have little compiled code to lose, and every second of waiting adds to it.
    pub(super) fn finish_if_behind(&mut self, env: Env<'_>) {
        if let Some(watch) = self.watch.as_ref().filter(|_| self.recompiling.is_behind()) {
            self.change_live(env, self.queue.len(), watch.pace.usual().compilers, false);
        }
    }

    /// For a JVM that has compiled nothing yet.
    pub(super) fn finish_at_once(&mut self, env: Env<'_>) {
        self.change(env, self.queue.len());
    }

    pub(super) fn finish(&mut self, env: Env<'_>) {
        while !self.is_empty() && !state::jvm_is_dying() {
            self.step(env);
            if !self.is_empty() {
                std::thread::sleep(LOOK);
            }
        }
    }

    /// Changes the next batch, if the JVM is ready for it.
    pub fn step(&mut self, env: Env<'_>) {
        let Some(&(cost, _)) = self.queue.front() else { return };
        let watch = self.watch.get_or_insert_with(Watch::new);
        let time = watch.since.0.elapsed();
        if time < LOOK {
            return;
        }
        let (load, left) = (watch.load(), self.queue.len());
        let allowed = watch.pace.look(load, time, left);
        let is_starting_over = self.recompiling.is_starting_over(clock::now());
        if allowed == 0 && !is_starting_over {
            return;
        }
        let alike = self.queue.partition_point(|(other, _)| *other == cost);
        let loses_all = compiled_code::discards() == Discards::All;
        let count = match cost {
            // When all code goes or has gone, waiting would only have some of it compiled twice.
            // Each batch also makes HotSpot drop the compilations that are under way.
            _ if watch.pace.is_idle() || loses_all || is_starting_over => left,
            _ if allowed > LARGEST_BATCH => allowed.min(left),
            Cost::Nothing => alike.min(LARGEST_BATCH),
            _ => alike.min(allowed),
        };
        if count >= alike {
            watch.pace.start_small();
        }
        if !self.recompiling.is_going_on() {
            watch.compiled = Schedstat::default();
        }
        let usual = watch.pace.usual().compilers;
        self.change_live(env, count, usual, loses_all);
    }

    /// `usual` is the compilers' load without any change.
    fn change_live(&mut self, env: Env<'_>, count: usize, usual: f64, loses_all: bool) {
        let start = clock::now();
        self.change(env, count);
        // The change's own work is no sign of the JVM's load.
        self.watch.iter_mut().for_each(|watch| _ = watch.load());
        announce(self.recompiling.changed(start, clock::now(), usual, loses_all));
    }

    /// Tells the trace what the changes so far have cost. About once a second.
    pub fn account(&mut self) {
        let Some(watch) = self.watch.as_mut().filter(|_| self.recompiling.is_going_on()) else {
            return;
        };
        if self.queue.is_empty() {
            watch.load();
        }
        let compiled = std::mem::take(&mut watch.compiled);
        let (caused, disturbance) = self.recompiling.measure(clock::now(), compiled);
        overhead::charge_compiler(watch.compilers.are_found().then_some(caused));
        announce(disturbance);
        if self.queue.is_empty() && !self.recompiling.is_going_on() {
            self.watch = None;
        }
    }

    fn change(&mut self, env: Env<'_>, count: usize) {
        let classes = Vec::from_iter(self.queue.drain(..count).map(|(_, class)| class));
        for batch in classes.chunks(LARGEST_BATCH).take_while(|_| !state::jvm_is_dying()) {
            loaded::retransform(env, batch);
        }
        WAITING.store(self.queue.len(), Relaxed);
    }
}

fn announce(disturbance: Option<Disturbance>) {
    // Between sessions there is no trace to tell.
    disturbance.filter(|_| state::level().is_some()).into_iter().for_each(outbox::record);
}
