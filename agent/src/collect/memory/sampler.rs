//! Takes the JVM's samples of allocations, on the threads that allocate.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_queue::ArrayQueue;
use tracecast_control::{MemorySettings, array_name};
use tracecast_trace::{ObjectId, RequestId, SampledObject};

use super::pauses_so_far;
use super::stacks::{Stack, Stacks};
use super::subsampler::Subsampler;
use crate::clock;
use crate::jvm::{Env, Object, Weak};

const MOST_WAITING: usize = 16_384;
/// The housekeeper comes once a second and after each pause, and is called when this many wait.
const MANY_WAITING: usize = MOST_WAITING / 16;

thread_local! {
    static IS_IGNORED: Cell<bool> = const { Cell::new(false) };
}

/// What the calling thread allocates in `work` is the agent's, and is not sampled.
pub fn ignoring<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_IGNORED.replace(true);
    let result = work();
    IS_IGNORED.set(before);
    result
}

pub struct Sample<R = Weak> {
    pub object: SampledObject,
    pub stack: Arc<Stack>,
    pub reference: R,
}

pub struct Sampler {
    pub settings: MemorySettings,
    /// Their generations are still counted in pauses.
    pub waiting: ArrayQueue<Sample>,
    pub subsampler: Subsampler,
    pub lost: AtomicU64,
    next: AtomicU64,
    stacks: Stacks,
}

impl Sampler {
    pub fn new(settings: MemorySettings, subsampler: Subsampler) -> Self {
        let (lost, next) = Default::default();
        let waiting = ArrayQueue::new(MOST_WAITING);
        Self { settings, waiting, subsampler, lost, next, stacks: Stacks::new() }
    }

    pub fn next_object(&self) -> ObjectId {
        ObjectId(self.next.load(Relaxed))
    }

    pub fn is_crowded(&self) -> bool {
        self.waiting.len() >= MANY_WAITING
    }

    pub fn take(
        &self,
        env: Env<'_>,
        (object, class): (&Object, &Object),
        bytes: u64,
        request: Option<RequestId>,
    ) {
        if IS_IGNORED.get() {
            return;
        }
        let id = ObjectId(self.next.fetch_add(1, Relaxed));
        let Some(class) = env.tools().class_name(class) else { return };
        let class = array_name(&class).unwrap_or(class);
        if !self.settings.takes(&class) {
            return;
        }
        let sample = || {
            let (stack, reference) = (self.stacks.current(env, class), Weak::new(env, object)?);
            let (at, generation, rank) = (clock::now(), pauses_so_far(), rank(id));
            let object =
                SampledObject { id, at, stack: stack.id, bytes, request, generation, rank };
            self.waiting.push(Sample { object, stack, reference }).ok()
        };
        if self.waiting.is_full() || sample().is_none() {
            self.lost.fetch_add(1, Relaxed);
        }
    }
}

/// As good as random, so that no rhythm in the allocations lines up with it.
pub fn rank(id: ObjectId) -> u8 {
    let mut hasher = DefaultHasher::new();
    hasher.write_u64(id.0);
    hasher.finish().trailing_zeros() as u8
}
