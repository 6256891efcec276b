//! Writes traces in the formats that other tools read. A new format is one file with a [`Format`].

mod destination;
mod folded;
mod otlp;
mod parquet;
mod perfetto;
mod pprof;
mod stacks;
mod timeline;

use anyhow::Result;
use tracecast_control::Glob;

pub use self::destination::{Destination, discard_drafts};
pub use self::folded::Folded;
pub use self::otlp::{Collector, Otlp, Receiver};
pub use self::parquet::Parquet;
pub use self::perfetto::Perfetto;
pub use self::pprof::Pprof;
pub use self::timeline::SpanFilter;
use crate::Traces;

pub trait Format {
    /// Writes the transactions that `only` matches, or all.
    fn export(&self, traces: Traces, only: Option<&Glob>) -> Result<Exported>;
}

#[derive(Debug)]
pub struct Exported {
    /// Such as `120 requests in 4,000 spans`.
    pub contents: String,
    pub warnings: Vec<String>,
}
