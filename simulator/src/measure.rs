//! Turns what the engine does into a forecast.

pub(crate) mod batches;
pub(crate) mod requests;
pub(crate) mod resources;
pub(crate) mod settling;
mod spread;
