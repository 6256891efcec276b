//! What one trace's method ids stand for.

use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_trace::MethodId;

use crate::input::names::MethodRef;

#[derive(Clone, Copy, Debug, Default)]
pub struct Known {
    pub method: MethodRef,
    /// Its calls are folded into their callers.
    pub is_hidden: bool,
}

/// The agent counts its ids up, so they index a list. Those far beyond their number stay in a
/// table, or one record could make the list take 64 MB.
#[derive(Debug, Default)]
pub struct MethodTable {
    near: Vec<Known>,
    far: FxHashMap<MethodId, Known>,
}

impl MethodTable {
    pub fn new(mut methods: FxHashMap<MethodId, MethodRef>) -> Self {
        methods.entry(MethodId::FOLDED).or_insert(MethodRef::FOLDED);
        let near = vec![Known::default(); 4 * methods.len()];
        let mut table = Self { near, far: FxHashMap::default() };
        for (id, method) in methods {
            let slot = table.near.get_mut(id.0 as usize);
            slot.unwrap_or_else(|| table.far.entry(id).or_default()).method = method;
        }
        table
    }

    #[inline]
    pub fn get(&self, id: MethodId) -> Known {
        self.near.get(id.0 as usize).copied().unwrap_or_else(|| self.get_far(id))
    }

    #[cold]
    fn get_far(&self, id: MethodId) -> Known {
        self.far.get(&id).copied().unwrap_or_default()
    }

    pub fn methods(&self) -> impl Iterator<Item = MethodRef> {
        self.near.iter().chain(self.far.values()).map(|known| known.method)
    }

    pub fn hide(&mut self, methods: &FxHashSet<MethodRef>) {
        for known in self.near.iter_mut().chain(self.far.values_mut()) {
            known.is_hidden = known.method != MethodRef::UNKNOWN && methods.contains(&known.method);
        }
    }
}
