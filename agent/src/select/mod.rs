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

pub use loaded::retransform_loaded;
pub use selection::Selection;
pub use site::{Site, SiteId};
pub use transform::{time_spent, transform};
