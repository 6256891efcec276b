//! Which methods get probes, and the rewriting of their classes as they load.

mod call_graph;
mod changes;
pub mod classes;
mod hook_index;
mod install;
pub mod jdk;
mod loaded;
mod lookups;
pub mod methods;
mod native_callers;
pub mod origin;
mod pace;
mod patterns;
mod recompiling;
mod removal;
pub mod reveal;
mod selection;
mod site;
pub mod skipped;
mod transform;
pub mod wrappers;

use std::sync::Arc;

use arc_swap::ArcSwapOption;

pub use changes::{Changes, waiting_classes};
pub use install::{Installation, restore};
pub use loaded::rewritten_classes;
pub use lookups::Lookups;
pub use pace::LOOK;
pub use selection::{Selection, acts_when_unsampled};
pub use site::{Site, SiteId};
pub use transform::{time_spent, transform};

pub use self::jdk::learn_loaders;
use crate::record::gate;

/// What the class-file hook gives to each class that passes it, between sessions too.
static SELECTION: ArcSwapOption<Selection> = ArcSwapOption::const_empty();

pub fn current() -> Option<Arc<Selection>> {
    SELECTION.load_full()
}

/// Whether a class of this name is the application's own, or one that `include` names.
pub fn is_application(class: &str) -> bool {
    match SELECTION.load().as_deref().filter(|_| gate::records_methods()) {
        Some(selection) => selection.is_application(class),
        None => origin::is_application(class),
    }
}
