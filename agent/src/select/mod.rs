//! Which methods get probes, and the rewriting of their classes as they load.

mod application;
pub mod classes;
mod hook_index;
mod jdk;
mod loaded;
pub mod methods;
mod patterns;
mod selection;
mod site;
mod transform;

pub use loaded::{rewritten_classes, swap_in, swap_out};
pub use selection::Selection;
pub use site::{Site, SiteId};
pub use transform::{time_spent, transform};

pub use self::jdk::learn_loaders;
