//! Names the stacks that allocate.
//!
//! A frame is named while it is on the calling thread's stack, when its class cannot be unloaded.
//! From then on its method's id is only a number to look up, so nothing here keeps a class alive
//! or asks the JVM of one that is gone.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tracecast_trace::{AllocationStack, FrameId, Record, StackFrame, StackId};

use crate::instrument::is_application;
use crate::jvm::allocation::Place;
use crate::jvm::{Env, MethodName};

const DEEPEST: u16 = 256;
/// Of frames, and of stacks.
const MOST_KNOWN: usize = 16_384;

/// The number of the last file that was told of something.
#[derive(Default)]
struct Told(AtomicU64);

impl Told {
    fn is_news_to(&self, file: u64) -> bool {
        self.0.swap(file, Relaxed) != file
    }
}

struct Frame {
    record: StackFrame,
    told: Told,
}

#[derive(Default)]
pub struct Stack {
    pub id: StackId,
    class: String,
    frames: Vec<Arc<Frame>>,
    is_cut: bool,
    told: Told,
}

impl Stack {
    /// Passes on the records that `file` still lacks, each with about its size in memory.
    pub fn introduce(&self, file: u64, mut write: impl FnMut(Record, usize)) {
        if !self.told.is_news_to(file) {
            return;
        }
        for Frame { record, .. } in
            self.frames.iter().filter(|it| it.told.is_news_to(file)).map(Arc::as_ref)
        {
            let size = record.class.len() + record.method.len() + record.descriptor.len();
            write(record.clone().into(), size);
        }
        let frames = Vec::from_iter(self.frames.iter().map(|frame| frame.record.id));
        let size = self.class.len() + size_of_val(&*frames);
        let (id, class, is_cut) = (self.id, self.class.clone(), self.is_cut);
        write(AllocationStack { id, class, frames, is_cut }.into(), size);
    }
}

/// When it is full it forgets all, and what comes again gets a new id. So it stays bounded, and
/// never has to refuse a name. Its lock is not held across a call into the JVM.
struct Known<K, V>(Mutex<FxHashMap<K, Arc<V>>>);

impl<K: Hash + Eq, V> Known<K, V> {
    fn get(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        if let Some(known) = self.0.lock().get(&key) {
            return Arc::clone(known);
        }
        let new = Arc::new(make());
        let mut table = self.0.lock();
        let forgotten = (table.len() >= MOST_KNOWN).then(|| std::mem::take(&mut *table));
        let known = Arc::clone(table.entry(key).or_insert(new));
        drop((table, forgotten));
        known
    }
}

pub struct Stacks {
    /// By method and offset.
    frames: Known<(usize, i64), Frame>,
    /// By a hash of the class and all frames. With 64 bits, two of a full table are taken for one
    /// with odds of one in a hundred billion.
    stacks: Known<u64, Stack>,
    hashes: RandomState,
    last_id: AtomicU64,
}

impl Stacks {
    pub fn new() -> Self {
        let (frames, stacks) = (Known(Mutex::default()), Known(Mutex::default()));
        Self { frames, stacks, hashes: RandomState::new(), last_id: AtomicU64::new(0) }
    }

    /// The calling thread's, which allocates a `class`.
    pub fn current(&self, env: Env<'_>, class: String) -> Arc<Stack> {
        let mut places = env.tools().calling_places(env, DEEPEST + 1);
        let is_cut = places.len() > DEEPEST.into();
        places.truncate(DEEPEST.into());
        let mut hasher = self.hashes.build_hasher();
        (&class, is_cut).hash(&mut hasher);
        for place in &places {
            // An address has 48 bits, and an offset 16.
            hasher.write_u64((place.method.number() as u64) << 16 ^ u64::from(place.offset as u16));
        }
        self.stacks.get(hasher.finish(), || Stack {
            id: StackId(self.new_id()),
            class,
            frames: places.iter().map(|&place| self.frame(env, place)).collect(),
            is_cut,
            told: Told::default(),
        })
    }

    fn frame(&self, env: Env<'_>, place: Place<'_>) -> Arc<Frame> {
        self.frames.get((place.method.number(), place.offset), || {
            let mut record = StackFrame { id: FrameId(self.new_id()), ..StackFrame::default() };
            if let Some(MethodName { class, name, descriptor }) =
                env.tools().method_name(env, place.method)
            {
                record.is_application = is_application(&class);
                record.line = env.tools().line(place);
                (record.class, record.method, record.descriptor) = (class, name, descriptor);
            }
            Frame { record, told: Told::default() }
        })
    }

    fn new_id(&self) -> u64 {
        self.last_id.fetch_add(1, Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_stays_bounded_and_names_everything() {
        let known = Known(Mutex::default());
        for key in 0..3 * MOST_KNOWN {
            assert_eq!(*known.get(key, || key), key);
            assert_eq!(*known.get(key, || 0), key);
            assert!(known.0.lock().len() <= MOST_KNOWN);
        }
    }
}
