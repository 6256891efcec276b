//! The analyses. Each replays the traces and returns plain data, whose fields are its JSON keys.

pub mod coverage;
pub mod info;
pub mod methods;
pub mod profile;
pub mod resources;
pub mod statements;
pub mod summary;
mod transaction_trees;
pub mod tree;
