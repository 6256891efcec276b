//! The analyses. Each replays the traces and returns plain data, whose fields are its JSON keys.

pub mod callers;
pub mod capacity;
pub mod counters;
pub mod coverage;
pub mod diff;
pub mod heat_map;
pub mod info;
mod job_runs;
pub mod libraries;
pub mod memory;
pub mod methods;
pub mod metrics;
pub mod model;
pub mod native;
pub mod phases;
pub mod profile;
pub mod resources;
pub mod slow;
pub mod statements;
pub mod summary;
pub mod thread_pools;
pub mod threads;
mod transaction_trees;
pub mod tree;
pub mod validation;
pub mod waits;
pub mod why;
