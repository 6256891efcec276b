//! Writes the samples, follows their objects, and takes a heap snapshot after each collection.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tracecast_control::FullGc;
use tracecast_trace::{
    AllocationSampling, Allocations, CollectionCause, FullCollection, HeapSnapshot, SampledObject,
    Ticks,
};

use super::collections::{Collections, Counts};
use super::followed::Followed;
use super::sampler::{Sample, Sampler};
use super::{heap_use, pauses_so_far};
use crate::clock;
use crate::jvm::{Env, Weak};
use crate::record::outbox;

/// A heap snapshot waits this many times as long as the last one took, unless the whole heap was
/// collected.
const THRIFT: u64 = 500;
/// After this long, a concurrent collector is taken to have had a cycle to itself.
const UNDISTURBED: Ticks = Ticks::from_nanos(10_000_000_000);
/// Collectors that stop the application compact about this much in a second or so.
const QUICK_TO_COLLECT: u64 = 1 << 30;

pub struct Watch {
    pub sampler: Arc<Sampler>,
    sampling: AllocationSampling,
    followed: Followed<Weak>,
    collections: Option<Collections>,
    /// The pauses and the collections when samples were last written, and at the last count.
    written: (u64, u64),
    pauses: u64,
    /// The file that is being written to, and how many lost samples it has been told of.
    file: Option<(u64, u64)>,
    /// The last counts, and when they were first seen.
    seen: (Counts, Ticks),
    /// A full collection that no heap snapshot has told of yet.
    full: Option<FullCollection>,
    /// The counts at the last heap snapshot, its time, and the earliest time for the next.
    snapshot: (Counts, Ticks, Ticks),
    last_forced: Ticks,
}

impl Watch {
    pub fn new(env: Env<'_>, sampler: Arc<Sampler>, interval: u64) -> Self {
        let (collections, began, pauses) = (Collections::new(env), clock::now(), pauses_so_far());
        Self {
            sampler,
            sampling: AllocationSampling { began, interval },
            followed: Followed::new(),
            collections,
            written: (pauses, 0),
            pauses,
            file: None,
            seen: (Counts::default(), began),
            full: None,
            snapshot: (Counts::default(), began, began),
            last_forced: began,
        }
    }

    /// Does whatever is due. While the writer is behind, samples wait or are lost, and deaths keep.
    pub fn look(&mut self, env: Env<'_>) {
        self.count(env);
        if outbox::is_full() {
            return;
        }
        if let FullGc::Every(period) = self.sampler.settings.full_gc
            && u128::from(clock::now().since(self.last_forced).nanos().0) >= period.as_nanos()
        {
            self.force(env, CollectionCause::Agent);
        }
        self.write_samples();
        if self.is_snapshot_due() {
            self.take_snapshot(env);
        }
    }

    /// Under `-Xcheck:jni`, a look at a weak reference while a concurrent collector is marking keeps
    /// its object alive for that cycle. A heap snapshot in every cycle would keep it for ever.
    fn is_snapshot_due(&self) -> bool {
        let ((counts, taken, earliest), now) = (self.snapshot, clock::now());
        let is_too_soon = self.collections.as_ref().is_some_and(Collections::are_concurrent)
            && self.seen.0.full < counts.full + 2
            && now.since(taken) < UNDISTURBED;
        match self.full {
            Some(full) => full.cause != CollectionCause::Jvm || !is_too_soon,
            None => !is_too_soon && self.seen.0.all > counts.all && now >= earliest,
        }
    }

    /// The last look, after a full collection if the settings allow one.
    pub fn conclude(&mut self, env: Env<'_>, cause: CollectionCause) {
        self.count(env);
        self.write_samples();
        self.take_snapshot(env);
        let is_allowed = match self.sampler.settings.full_gc {
            FullGc::Auto => {
                self.collections.as_ref().is_some_and(Collections::are_concurrent)
                    || heap_use::retained(env).is_some_and(|bytes| bytes <= QUICK_TO_COLLECT)
            }
            FullGc::Always | FullGc::Every(_) => true,
            FullGc::Never => false,
        };
        if is_allowed {
            self.force(env, cause);
            self.write_samples();
            self.take_snapshot(env);
        }
    }

    /// Without the beans, each pause counts as a collection.
    fn count(&mut self, env: Env<'_>) {
        let (before, horizon) = self.seen;
        let earlier = std::mem::replace(&mut self.pauses, pauses_so_far());
        let counts = match &self.collections {
            Some(collections) => collections.count(env).unwrap_or(before),
            None => Counts { all: before.all + self.pauses - earlier, full: 0 },
        };
        if counts != before {
            self.seen = (counts, clock::now());
        }
        // When it began is not known, but that was after the collection before it.
        if counts.full > before.full {
            self.full = Some(FullCollection { horizon, cause: CollectionCause::Jvm });
        }
    }

    /// A collector may decline, as it does while native code holds on to an array.
    fn force(&mut self, env: Env<'_>, cause: CollectionCause) {
        let (before, horizon) = (self.seen.0, clock::now());
        let is_accepted = env.tools().collect_garbage(env);
        self.count(env);
        self.last_forced = clock::now();
        let is_done = match self.collections {
            Some(_) => self.seen.0.full > before.full,
            None => self.seen.0.all > before.all,
        };
        if is_accepted && is_done {
            self.full = Some(FullCollection { horizon, cause });
            // The reading that follows each pause comes too late for a trace that is ending.
            heap_use::read_now(env);
        }
    }

    pub fn write_samples(&mut self) {
        let (file, lost) = (outbox::file_number(), self.sampler.lost.load(Relaxed));
        let before = self.file.replace((file, lost));
        if before.is_none_or(|(earlier, _)| earlier != file) {
            outbox::record(self.sampling);
            if !self.followed.samples.is_empty() {
                write(&self.followed.samples, file, true, lost);
            }
        }
        let waiting = &self.sampler.waiting;
        let mut new = Vec::from_iter((0..waiting.len()).map_while(|_| waiting.pop()));
        let now = (self.pauses, self.seen.0.all);
        let then = std::mem::replace(&mut self.written, now);
        new.iter_mut()
            .for_each(|it| it.object.generation = generation(it.object.generation, then, now));
        if !new.is_empty() || before.is_some_and(|(_, told)| told != lost) {
            write(&new, file, false, lost);
        }
        new.into_iter().for_each(|sample| self.followed.add(sample));
    }

    fn take_snapshot(&mut self, env: Env<'_>) {
        let cpu = clock::cpu::of_this_thread();
        let died = self.followed.remove_dead(|reference| reference.is_cleared(env));
        let (at, cost) = (clock::now(), clock::cpu::of_this_thread().since(cpu));
        let collections = self.seen.0.all;
        self.snapshot = (self.seen.0, at, at + Ticks(cost.0 * THRIFT));
        let (size, thinning) = (size_of_val(&*died), self.followed.thinning);
        let (next_object, full) = (self.sampler.next_object(), self.full.take());
        outbox::large_record(
            HeapSnapshot { at, collections, next_object, thinning, died, full },
            size,
        );
    }
}

/// The collections that had gone before, when `pauses` had. The housekeeper may have been kept away
/// for many, so it is worked out from the pauses and collections `then` and `now`.
fn generation(pauses: u64, then: (u64, u64), now: (u64, u64)) -> u64 {
    let passed = pauses.clamp(then.0, now.0) - then.0;
    then.1 + (passed * (now.1 - then.1)).checked_div(now.0 - then.0).unwrap_or(0)
}

fn write(samples: &[Sample], file: u64, are_carried: bool, lost: u64) {
    samples.iter().for_each(|sample| sample.stack.introduce(file, outbox::large_record));
    let objects = samples.iter().map(|sample| sample.object).collect();
    let size = samples.len() * size_of::<SampledObject>();
    outbox::large_record(Allocations { objects, are_carried, lost }, size);
}
