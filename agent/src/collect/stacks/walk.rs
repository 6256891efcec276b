//! Has the JVM walk stacks, and measures what that costs the application.
//!
//! From Java 16 on, only the thread in question stops. If it is running, it walks its stack itself,
//! at its next safepoint poll. Earlier versions stop all threads, and so does Java 21 for a virtual
//! thread that is mounted.

use std::sync::atomic::AtomicI32;
use std::time::{Duration, Instant};

use tracecast_trace::Ticks;

use super::pace::LONG_PAUSE;
use super::tree::DEEPEST;
use crate::clock::cpu::ThreadClock;
use crate::collect::memory;
use crate::failure;
use crate::jvm::stacks::Frames;
use crate::jvm::{Env, Object};
use crate::record::open_segments::{OpenSegment, Slot};

/// A thread whose stack is wanted.
pub struct Target<'a> {
    pub thread: &'a Object,
    /// Of the platform thread that it is or is on.
    pub slot: Option<&'static Slot>,
    /// The segment that it was found in.
    pub segment: Option<OpenSegment>,
    /// Present if it has to reach a poll.
    pub running: Option<ThreadClock>,
    pub is_mounted: bool,
}

/// What walks have cost beside the sampler's own CPU time.
#[derive(Default)]
pub struct Cost {
    /// Of the threads that did the walking.
    pub cpu: Duration,
    /// For which all threads were held up.
    pub pause: Duration,
}

pub struct Walker {
    java_version: u32,
    /// From Java 22 on, no virtual thread can be mounted or unmounted during another thread's walk.
    pub has_carriers: bool,
    stacks: Vec<Frames>,
    /// The seconds that a frame takes. Most walks also wait for something, so it follows the quickest.
    per_frame: f64,
    /// The seconds for which a running thread has kept the sampler waiting, of late.
    poll_wait: f64,
    pub cost: Cost,
}

impl Walker {
    pub fn new(env: Env<'_>) -> Self {
        Self {
            java_version: env.tools().java_version(),
            has_carriers: false,
            stacks: Vec::new(),
            per_frame: f64::INFINITY,
            poll_wait: 0.0,
            cost: Cost::default(),
        }
    }

    /// Whether the threads of a tick had better be walked in one call.
    pub fn stops_all_threads(&self) -> bool {
        self.java_version < 16
    }

    /// How many running threads can be walked, one after the other, in `time`. At least one.
    pub fn polls_within(&self, time: Duration) -> f64 {
        (time.as_secs_f64() / self.poll_wait).max(1.0)
    }

    /// Gives `None` for a thread that has ended, or that was no longer in its segment.
    pub fn walk(&mut self, env: Env<'_>, targets: &[Target<'_>]) -> Vec<Option<&Frames>> {
        self.stacks.resize_with(self.stacks.len().max(targets.len()), Frames::default);
        let stacks = &mut self.stacks[..targets.len()];
        let clocks = targets.iter().filter_map(|target| target.running);
        let clocks: Vec<_> = clocks.filter_map(|clock| Some((clock, clock.read()?))).collect();
        let (collections, began) = (memory::pauses_so_far(), Instant::now());

        let announce = |target: &Target<'_>| target.slot.map(Slot::expect_walk);
        let counts: Vec<_> = targets.iter().map(announce).collect();
        let is_there =
            |target: &Target<'_>| target.slot.is_none_or(|it| it.read() == target.segment);
        let were_there: Vec<_> = targets.iter().map(is_there).collect();
        if let ([target], [count], [frames]) = (targets, &counts[..], &mut *stacks) {
            env.tools().walk(
                target.thread,
                DEEPEST + 1,
                frames,
                count.unwrap_or(&AtomicI32::new(0)),
            );
        } else {
            let threads: Vec<_> = targets.iter().map(|target| target.thread).collect();
            env.tools().walk_together(&threads, DEEPEST + 1, stacks);
        }
        let is_overtaken = |target: &Target<'_>| target.slot.is_some_and(Slot::was_walk_overtaken);
        let are_valid: Vec<_> =
            targets.iter().zip(were_there).map(|(it, was)| !is_overtaken(it) && was).collect();

        // A walk that met a collection has waited for that, and says nothing of its own cost.
        if memory::pauses_so_far() == collections {
            self.account(targets, began.elapsed(), &clocks);
        }
        let found = self.stacks.iter().zip(are_valid);
        found.map(|(it, is_valid)| (is_valid && it.methods().len() > 0).then_some(it)).collect()
    }

    fn account(&mut self, targets: &[Target<'_>], took: Duration, clocks: &[(ThreadClock, Ticks)]) {
        let frames: usize = self.stacks[..targets.len()].iter().map(|it| it.methods().len()).sum();
        let frames = frames.max(1) as f64;
        self.per_frame = (took.as_secs_f64() / frames).min(self.per_frame * 1.02);
        if !clocks.is_empty() {
            self.poll_wait += (took.as_secs_f64() - self.poll_wait) / 8.0;
        }
        let stops_all = self.stops_all_threads()
            || self.java_version == 21 && targets.iter().any(|target| target.is_mounted);
        if stops_all || !clocks.is_empty() {
            self.cost.cpu += Duration::from_secs_f64(self.per_frame * frames);
        }
        let has_run_on = |&(clock, before): &(ThreadClock, Ticks)| {
            let used = clock.read().unwrap_or_default().since(before).nanos();
            Duration::from_nanos(used.0) >= LONG_PAUSE / 2
        };
        let holds_up_others = stops_all || self.has_carriers && self.java_version > 21;
        let is_stuck = holds_up_others && took >= LONG_PAUSE && clocks.iter().any(has_run_on);
        if is_stuck {
            failure::warn_once(
                "a stack sample held up the application for over 100 ms, because a thread was in a \
                 loop with no safepoint poll, so samples are now rare: start the JVM with \
                 -XX:+UseCountedLoopSafepoints, or set interval=off",
            );
        }
        if stops_all || is_stuck {
            self.cost.pause += took;
        }
    }
}
