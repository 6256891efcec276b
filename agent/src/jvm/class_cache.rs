//! Remembers an answer for the classes that one place in the agent meets.

use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Env, Identity, Object, Weak};

/// Beyond so many classes, the answer is found anew each time.
const MOST: usize = 1024;

/// Most places see one or two classes in their life. Comparing references needs no lock, and a
/// weak one lets the class be unloaded: its answer is then never matched again, so a method id
/// in it is never used stale.
pub struct ClassCache<T> {
    first: [OnceLock<(Weak, T)>; 4],
    /// Its lock is never held across a call into the JVM.
    later: RwLock<FxHashMap<Identity, Arc<(Weak, T)>>>,
}

impl<T: Copy> ClassCache<T> {
    pub const fn new() -> Self {
        let later = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
        Self { first: [const { OnceLock::new() }; 4], later }
    }

    /// The answer for the class of `object`. `find` is given that class.
    pub fn get(&self, env: Env<'_>, object: &Object, find: impl FnOnce(&Object) -> T) -> Option<T> {
        let class = env.class_of(object)?;
        let mut known = self.first.iter().map_while(OnceLock::get);
        if let Some((_, answer)) = known.find(|(seen, _)| seen.is(env, &class)) {
            return Some(*answer);
        }
        let Some(free) = self.first.iter().find(|slot| slot.get().is_none()) else {
            return self.get_later(env, &class, find);
        };
        let answer = find(&class);
        if let Some(weak) = Weak::new(env, &class) {
            // Another thread may have taken the slot. Then the next call tries the next one.
            let _ = free.set((weak, answer));
        }
        Some(answer)
    }

    fn get_later(
        &self,
        env: Env<'_>,
        class: &Object,
        find: impl FnOnce(&Object) -> T,
    ) -> Option<T> {
        let key = env.tools().identity(class)?;
        let known = self.later.read().get(&key).cloned();
        if let Some(known) = known.filter(|known| known.0.is(env, class)) {
            return Some(known.1);
        }
        let answer = find(class);
        if self.later.read().len() < MOST
            && let Some(weak) = Weak::new(env, class)
        {
            let replaced = self.later.write().insert(key, Arc::new((weak, answer)));
            drop(replaced);
        }
        Some(answer)
    }
}
