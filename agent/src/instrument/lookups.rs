//! What the steps of a row's chains have found in the classes that they met.

use std::sync::OnceLock;

use tracecast_control::hook::Hook;
use tracecast_control::hook::chain::Step;

use crate::jvm::{Accessor, ClassCache};

/// By the slots of the row's steps and tests. Most rows never run, so each is made when it is needed.
pub struct Lookups(Box<[Slot]>);

#[derive(Default)]
struct Slot {
    accessor: OnceLock<Box<Accessor>>,
    fits: OnceLock<Box<ClassCache<bool>>>,
}

impl Lookups {
    pub(super) fn of(hook: &Hook) -> Self {
        let slots = hook.reading.as_ref().map_or(0, |reading| reading.slots);
        Self((0..slots).map(|_| Slot::default()).collect())
    }

    pub fn accessor(&self, step: &Step) -> Option<&Accessor> {
        let make = || Box::new(Accessor::new(step.member.clone()));
        Some(self.0.get(step.slot)?.accessor.get_or_init(make))
    }

    /// Whether classes pass the test of a type.
    pub fn fits(&self, slot: usize) -> Option<&ClassCache<bool>> {
        Some(self.0.get(slot)?.fits.get_or_init(|| Box::new(ClassCache::new())))
    }
}
