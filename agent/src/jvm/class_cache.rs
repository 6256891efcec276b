//! Remembers an answer for the first few classes that one place in the agent meets.

use std::sync::OnceLock;

use super::{Env, Object, Weak};

/// Most places see one or two classes in their life. Comparing references needs no lock, and a
/// weak one lets the class be unloaded: its answer is then never matched again, so a method id
/// in it is never used stale.
pub struct ClassCache<T>([OnceLock<(Weak, T)>; 4]);

impl<T: Copy> ClassCache<T> {
    pub const fn new() -> Self {
        Self([const { OnceLock::new() }; 4])
    }

    /// The answer for the class of `object`. `find` is given that class.
    pub fn get(&self, env: Env<'_>, object: &Object, find: impl FnOnce(&Object) -> T) -> Option<T> {
        let class = env.class_of(object)?;
        let mut known = self.0.iter().map_while(OnceLock::get);
        if let Some((_, answer)) = known.find(|(seen, _)| seen.is(env, &class)) {
            return Some(*answer);
        }
        let answer = find(&class);
        if let Some(free) = self.0.iter().find(|slot| slot.get().is_none())
            && let Some(weak) = Weak::new(env, &class)
        {
            // Another thread may have taken the slot. Then the next call tries the next one.
            let _ = free.set((weak, answer));
        }
        Some(answer)
    }
}
