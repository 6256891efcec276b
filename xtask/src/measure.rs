//! The ways of measuring that several benchmarks share.

pub mod calls;
pub mod disturbance;
pub mod pairs;
pub mod peer_calls;
pub mod pinned;
pub mod series;
pub mod turns;
