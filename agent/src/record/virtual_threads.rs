//! Carries a virtual thread's recorder from one carrier to the next.
//!
//! A virtual thread has no CPU clock. While it is mounted it is charged its carrier's; from an
//! unmount to the next mount it is off the CPU.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tracecast_trace::{ThreadId, Ticks};

use super::carrier_waits::CarrierWait;
use super::open_segments::OpenSegment;
use super::{Recorder, Shards, thread};
use crate::jvm::{Env, Object, Weak};

/// The recorders of unmounted threads. One that is in no request leaves none.
static PARKED: Shards<ThreadId, Unmounted> = Shards::new();
static PARKED_COUNT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The carrier's own recorder, if it was in use: a custom scheduler can run on any thread.
    static DISPLACED: RefCell<Option<Box<Recorder>>> = const { RefCell::new(None) };
}

struct Unmounted {
    recorder: Box<Recorder>,
    thread: Option<ParkedThread>,
    wait: Option<Arc<CarrierWait>>,
}

/// What the stack sampler needs of a virtual thread that has left its carrier within a request.
#[derive(Clone)]
pub struct ParkedThread {
    pub object: Arc<Weak>,
    pub segment: OpenSegment,
    pub since: Ticks,
}

/// About `most` of those, and the chance that each had. `random` lies between 0 and 1.
pub fn some_parked(most: usize, random: f64) -> (Vec<ParkedThread>, f64) {
    let (count, mut found) = (PARKED_COUNT.load(Relaxed), Vec::new());
    if count == 0 {
        return (found, 1.0);
    }
    let (shards, chance) = PARKED.some(most as f64 / count as f64, random);
    shards.for_each(|shard| found.extend(shard.values().filter_map(|it| it.thread.clone())));
    (found, chance)
}

pub fn parked(id: ThreadId) -> Option<ParkedThread> {
    PARKED.of(&id).get(&id)?.thread.clone()
}

fn resume_parked(id: ThreadId) -> Option<Box<Recorder>> {
    let Unmounted { mut recorder, wait, .. } =
        (PARKED_COUNT.load(Relaxed) > 0).then(|| PARKED.of(&id).remove(&id))??;
    PARKED_COUNT.fetch_sub(1, Relaxed);
    let ready = wait.and_then(|it| it.ready_since());
    recorder.resume();
    ready.into_iter().for_each(|since| recorder.waited_for_carrier(since));
    Some(recorder)
}

/// Gives whether the thread goes on with something that it was recording.
pub fn mount(env: Env<'_>, virtual_thread: &Object) -> bool {
    let Some(id) = env.thread_id(virtual_thread) else { return false };
    thread::set_mounted(Some(id));
    let own = resume_parked(id);
    let goes_on = own.is_some();
    match thread::swap(own, |carriers| !goes_on && !carriers.is_in_use()) {
        Some(mut carriers) if carriers.is_in_use() => {
            carriers.suspend();
            DISPLACED.set(Some(carriers));
        }
        idle => idle.into_iter().for_each(thread::retire),
    }
    goes_on
}

pub fn unmount(env: Env<'_>, virtual_thread: &Object) {
    let Some(id) = thread::set_mounted(None) else { return };
    let mut carriers = DISPLACED.take();
    let restores = carriers.is_some();
    carriers.iter_mut().for_each(|recorder| recorder.resume());
    match thread::swap(carriers, |own| !restores && !own.is_in_use()) {
        Some(mut own) if own.is_in_use() => {
            own.suspend();
            let parked = own.open_segment().and_then(|segment| {
                let object = Arc::new(Weak::new(env, virtual_thread)?);
                Some(ParkedThread { object, segment, since: own.now() })
            });
            let watched = parked.as_ref().filter(|_| own.measures_run_queue());
            let wait = watched.and_then(|it| CarrierWait::watch(it.object.clone(), it.since));
            PARKED_COUNT.fetch_add(1, Relaxed);
            PARKED.of(&id).insert(id, Unmounted { recorder: own, thread: parked, wait });
        }
        idle => idle.into_iter().for_each(thread::retire),
    }
}

/// HotSpot unmounts a thread before it tells of its end.
pub fn ended(env: Env<'_>, virtual_thread: &Object) {
    if let Some(recorder) = env.thread_id(virtual_thread).and_then(resume_parked) {
        thread::retire(recorder);
    }
}
