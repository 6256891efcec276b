//! Which methods get probes, and the rewriting of their classes as they load.

mod application;
mod call_graph;
pub mod classes;
mod hook_index;
pub mod jdk;
mod loaded;
mod marked;
pub mod methods;
mod patterns;
mod removal;
pub mod reveal;
mod selection;
mod site;
mod transform;

pub use loaded::{rewritten_classes, swap_in, swap_out};
pub use marked::Marked;
pub use selection::Selection;
pub use site::{Site, SiteId};
pub use transform::{sees_probes, time_spent, transform};

pub use self::jdk::learn_loaders;
