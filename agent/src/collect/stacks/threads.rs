//! The JVM's platform threads, each with the kernel's id of it.
//!
//! A thread that starts tells its id itself. For those that were there before, JVMTI has no way to
//! ask. But it gives each one's CPU time, to the nanosecond, and so does the kernel for each id.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crossbeam_queue::SegQueue;
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_trace::{Thread, ThreadId, Ticks};

use super::cpu_share::CpuShare;
use super::sample::History;
use crate::clock::cpu::ThreadClock;
use crate::clock::{self, scheduler};
use crate::jvm::{Env, Local, Object, Weak};
use crate::record::java_names::JavaName;
use crate::record::open_segments::{self, Slot};

/// Threads that start while this many changes wait for the sampler are found later, if they last.
const MOST_CHANGES: usize = 2048;
/// How often threads are listed again, while some could not be told apart.
const MOST_LISTINGS: u32 = 8;
/// The time over which a thread's use of the CPU is averaged.
const RECENT: Ticks = Ticks::from_nanos(250_000_000);

enum Change {
    Started(u32, Weak),
    Ended(ThreadId),
}

static CHANGES: SegQueue<Change> = SegQueue::new();
static SAMPLERS: AtomicUsize = AtomicUsize::new(0);
static HAS_MISSED: AtomicBool = AtomicBool::new(false);

fn tell(change: impl FnOnce() -> Option<Change>) {
    if SAMPLERS.load(Relaxed) == 0 {
    } else if CHANGES.len() < MOST_CHANGES {
        change().into_iter().for_each(|change| CHANGES.push(change));
    } else {
        HAS_MISSED.store(true, Relaxed);
    }
}

/// On a platform thread, before it runs any code.
pub fn thread_started(env: Env<'_>, thread: &Object) {
    tell(|| Some(Change::Started(scheduler::own_id(), Weak::new(env, thread)?)));
}

pub fn thread_ended(env: Env<'_>, thread: &Object) {
    tell(|| env.thread_id(thread).map(Change::Ended));
}

/// What every tick reads of a thread. It is small, since there may be thousands.
pub struct Entry {
    pub slot: Option<&'static Slot>,
    /// The share of a core that it has used of late.
    pub load: f32,
    pub os_id: u32,
    pub more: Box<Details>,
}

pub struct Details {
    object: Weak,
    pub id: ThreadId,
    pub is_carrier: bool,
    /// Its name is read when it is first sampled.
    record: Option<Arc<Thread>>,
    _name: JavaName,
    /// Its CPU clock at the last look, and the time of that.
    cpu: Ticks,
    looked: Ticks,
    pub share: CpuShare,
    pub history: History,
}

impl Entry {
    pub fn clock(&self) -> ThreadClock {
        ThreadClock::of(self.os_id)
    }

    pub fn object<'a>(&self, env: Env<'a>) -> Option<Local<'a>> {
        self.more.object.upgrade(env)
    }

    /// Gives its CPU clock, and how far that has advanced since the last look.
    pub fn read_clock(&mut self, now: Ticks) -> Option<(Ticks, Ticks)> {
        let cpu = self.clock().read()?;
        let used = cpu.since(std::mem::replace(&mut self.more.cpu, cpu));
        self.more.share.note_used(used);
        let elapsed = now.since(std::mem::replace(&mut self.more.looked, now));
        let recent = RECENT.0 as f32;
        self.load = (self.load * recent + used.0 as f32) / (recent + elapsed.0 as f32);
        Some((cpu, used))
    }

    pub fn record(&mut self, env: Env<'_>) -> Option<Arc<Thread>> {
        if self.more.record.is_none() {
            let name = env.tools().thread_name(env, &*self.object(env)?)?;
            self.more.record = Some(Arc::new(Thread { id: self.more.id, os_id: self.os_id, name }));
        }
        self.more.record.clone()
    }
}

pub struct Threads {
    pub all: Vec<Entry>,
    /// Of the threads in `all`, and of the agent's own.
    known: FxHashSet<ThreadId>,
    /// As [`open_segments::claims`] when the entries got their slots.
    claims: Option<u64>,
    listings_left: u32,
}

impl Threads {
    pub fn new() -> Self {
        SAMPLERS.fetch_add(1, Relaxed);
        let (all, known) = Default::default();
        Self { all, known, claims: None, listings_left: MOST_LISTINGS }
    }

    /// Before each tick. An index into `all` holds until the next.
    pub fn update(&mut self, env: Env<'_>) {
        let known = self.known.len();
        let mut added = 0;
        for change in (0..CHANGES.len()).map_while(|_| CHANGES.pop()) {
            match change {
                Change::Started(os_id, thread) => {
                    // It may be at work at once, and for a short time only.
                    thread.upgrade(env).and_then(|thread| self.add(env, os_id, &thread, 1.0));
                    added += 1;
                }
                Change::Ended(id) => _ = self.known.remove(&id),
            }
        }
        if self.known.len() != known + added {
            self.all.retain(|entry| self.known.contains(&entry.more.id));
        }
        let claims = Some(open_segments::claims());
        if std::mem::replace(&mut self.claims, claims) != claims {
            let slots: FxHashMap<_, _> = open_segments::slots().collect();
            self.all.iter_mut().for_each(|entry| entry.slot = slots.get(&entry.os_id).copied());
        }
    }

    /// Finds the threads that have not told of their start.
    pub fn find_missing(&mut self, env: Env<'_>) {
        if HAS_MISSED.swap(false, Relaxed) {
            self.listings_left = self.listings_left.max(1);
        }
        if self.listings_left > 0 {
            self.listings_left = if self.list(env) { 0 } else { self.listings_left - 1 };
        }
    }

    /// Gives whether every thread of the JVM is known now.
    fn list(&mut self, env: Env<'_>) -> bool {
        let read = |os_id| ThreadClock::of(os_id).read();
        let taken: FxHashSet<_> = self.all.iter().map(|entry| entry.os_id).collect();
        let free = scheduler::all_ids().into_iter().filter(|os_id| !taken.contains(os_id));
        let before: Vec<_> = free.filter_map(|os_id| Some((os_id, read(os_id)?))).collect();
        let (mut alive, mut unknown) = (FxHashSet::default(), Vec::new());
        env.tools().each_thread(env, |thread, cpu| match env.thread_id(thread) {
            Some(id) if self.known.contains(&id) => _ = alive.insert(id),
            _ => unknown.extend(Weak::new(env, thread).map(|thread| (thread, cpu))),
        });
        self.all.retain(|entry| alive.contains(&entry.more.id));
        self.known = alive;
        let spans = before.into_iter().filter_map(|(os_id, cpu)| Some((os_id, cpu, read(os_id)?)));
        let clocks = Clocks::new(spans);
        let mut is_complete = true;
        for (thread, cpu) in unknown {
            let os_id = clocks.only_one_at(cpu);
            is_complete &= os_id.is_some();
            os_id.and_then(|os_id| self.add(env, os_id, &*thread.upgrade(env)?, 0.0));
        }
        is_complete
    }

    fn add(&mut self, env: Env<'_>, os_id: u32, thread: &Object, load: f32) -> Option<()> {
        let (tools, cpu) = (env.tools(), ThreadClock::of(os_id).read()?);
        let id = env.thread_id(thread).filter(|&id| self.known.insert(id))?;
        let name = tools.thread_name(env, thread).filter(|name| !name.starts_with("Tracecast"))?;
        let class = tools.class_name(&*env.class_of(thread)?)?;
        let more = Box::new(Details {
            object: Weak::new(env, thread)?,
            id,
            is_carrier: class == "jdk.internal.misc.CarrierThread",
            record: None,
            _name: JavaName::new(os_id, &name),
            cpu,
            looked: clock::now(),
            share: CpuShare::default(),
            history: History::default(),
        });
        self.all.push(Entry { slot: None, load, os_id, more });
        self.claims = None;
        Some(())
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if SAMPLERS.fetch_sub(1, Relaxed) == 1 {
            while CHANGES.pop().is_some() {}
        }
    }
}

/// The kernel's clocks of some threads, read before and after JVMTI read them.
struct Clocks {
    /// `None` where two stand at the same time.
    standing: FxHashMap<Ticks, Option<u32>>,
    moving: Vec<(u32, Ticks, Ticks)>,
}

impl Clocks {
    fn new(spans: impl Iterator<Item = (u32, Ticks, Ticks)>) -> Self {
        let (still, moving): (Vec<_>, _) = spans.partition(|(_, before, after)| before == after);
        let mut standing = FxHashMap::default();
        for (os_id, cpu, _) in still {
            standing.entry(cpu).and_modify(|it| *it = None).or_insert(Some(os_id));
        }
        Self { standing, moving }
    }

    fn only_one_at(&self, cpu: Ticks) -> Option<u32> {
        self.standing.get(&cpu).copied().unwrap_or_else(|| {
            let mut around = self.moving.iter().filter(|it| (it.1..=it.2).contains(&cpu));
            around.next().filter(|_| around.next().is_none()).map(|it| it.0)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_is_matched_only_where_no_other_clock_fits() {
        let spans = [(1, 50, 50), (2, 40, 90), (3, 80, 99), (4, 7, 7), (5, 7, 7)];
        let clocks = Clocks::new(spans.into_iter().map(|it| (it.0, Ticks(it.1), Ticks(it.2))));
        let found = [50, 60, 85, 95, 7, 8].map(|cpu| clocks.only_one_at(Ticks(cpu)));
        assert_eq!(found, [Some(1), Some(2), None, Some(3), None, None]);
    }
}
