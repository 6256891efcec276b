//! A map that many threads use at once.

use std::hash::{BuildHasher, Hash};

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};

const SHARDS: usize = 64;

/// Split so that threads seldom meet. Nothing may call into the JVM while it holds a shard: the
/// JVM could stop it there, and others would wait.
pub struct Shards<K, V>([Mutex<FxHashMap<K, V>>; SHARDS]);

impl<K: Hash, V> Shards<K, V> {
    pub const fn new() -> Self {
        Self([const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; SHARDS])
    }

    pub fn of(&self, key: &K) -> MutexGuard<'_, FxHashMap<K, V>> {
        // The maps themselves use the lowest and the highest bits.
        self.0[(FxBuildHasher.hash_one(key) >> 32) as usize % SHARDS].lock()
    }

    /// At least `share` of the shards, from one that `random` picks, and the share that they are.
    pub fn some(
        &self,
        share: f64,
        random: f64,
    ) -> (impl Iterator<Item = MutexGuard<'_, FxHashMap<K, V>>>, f64) {
        let count = ((share * SHARDS as f64).ceil() as usize).clamp(1, SHARDS);
        let shards = self.0.iter().cycle().skip((random * SHARDS as f64) as usize).take(count);
        (shards.map(Mutex::lock), count as f64 / SHARDS as f64)
    }

    pub fn each(&self) -> impl Iterator<Item = MutexGuard<'_, FxHashMap<K, V>>> {
        self.0.iter().map(Mutex::lock)
    }
}
