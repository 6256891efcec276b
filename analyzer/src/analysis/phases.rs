//! Method-level phases, after Georges and others: subtrees of the calls whose instances behave
//! alike, and unlike the rest.
//!
//! [`select`] picks them from a trace of times. [`analyze`] reads a second trace, in which only
//! those were traced, with counters.

mod analysis;
mod nesting;
mod selection;
mod settings;
mod statistics;
mod timeline;
mod usage;

pub use analysis::{Collector, Phase, Phases, Variation, analyze};
pub use selection::{Chosen, Selection, Thresholds, select};
pub use statistics::Anova;
pub use timeline::{Slice, SlicePart};
pub use usage::Usage;

use crate::Traces;

/// Whether the traces are of the second run, for [`analyze`].
pub fn has_phases(traces: &Traces) -> bool {
    traces.files.iter().any(|file| file.setting("phase").is_some())
}
