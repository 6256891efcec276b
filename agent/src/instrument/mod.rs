//! Which methods get probes, and the rewriting of their classes as they load.

mod application;
mod call_graph;
pub mod classes;
mod hook_index;
pub mod jdk;
mod loaded;
pub mod methods;
mod native_callers;
mod patterns;
mod removal;
pub mod reveal;
mod selection;
mod site;
mod transform;
pub mod wrappers;

use std::sync::Arc;

use arc_swap::ArcSwapOption;

pub use loaded::{rewritten_classes, swap_in, swap_out};
pub use selection::{Selection, acts_in_outlines};
pub use site::{Site, SiteId};
pub use transform::{time_spent, transform};

pub use self::jdk::learn_loaders;

/// What the class-file hook gives to each class that passes it.
static SELECTION: ArcSwapOption<Selection> = ArcSwapOption::const_empty();

pub fn current() -> Option<Arc<Selection>> {
    SELECTION.load_full()
}

pub fn select(selection: Option<Arc<Selection>>) {
    SELECTION.store(selection);
}

/// Whether a class of this name is the application's own, or one that `include` names.
pub fn is_application(class: &str) -> bool {
    match SELECTION.load().as_deref() {
        Some(selection) => selection.is_application(class),
        None => application::is_own(class),
    }
}
