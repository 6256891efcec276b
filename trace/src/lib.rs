//! The trace format: its writer and its reader. `docs/internals/trace-format.md` gives the bytes.
//!
//! A trace is a run of checksummed chunks. Some hold [`Record`]s: names, settings, samples and
//! losses. The others hold [`Entry`]s: the [`Fragment`]s of each request's events, then its
//! [`RequestEnd`]. A record may come after the first event that uses it, so a reader takes all
//! records first ([`ChunkReader::only`]) and the requests in a second pass.

#![forbid(unsafe_code)]

mod chunk;
mod counters;
mod error;
mod event;
mod ids;
mod level;
mod memory;
mod native;
mod note;
mod reader;
mod record;
mod request;
mod stacks;
mod time;
mod varint;
mod waits;
mod writer;

pub use chunk::{Chunk, ChunkKind, Entries, StoredChunk};
pub use counters::{CollectorSample, CounterUse, Counters};
pub use error::{Damaged, OpenError};
pub use event::{Action, Event, EventBuffer, Events, Interval, encoding};
pub use ids::{MethodId, RequestId, SegmentId, TextId, ThreadId};
pub use level::{Baseline, Disturbance, Level, Overhead};
pub use memory::*;
pub use native::*;
pub use note::{Extent, HoldKind, Note, Resource, WaitCause};
pub use reader::{ChunkReader, Condition};
pub use record::*;
pub use request::{
    Calls, Detail, Entry, Fragment, FragmentHeader, FragmentState, NOT_FOUND, Outcome, Parent,
    RequestEnd, RequestName, TraceParent,
};
pub use stacks::*;
pub use time::{Nanos, Ticks};
pub use waits::*;
pub use writer::TraceWriter;

/// The version of the format that this crate writes, and the newest that it reads.
pub const FORMAT_VERSION: u16 = 1;

/// The deepest call that is recorded by itself. Deeper ones fold into one call of
/// [`MethodId::FOLDED`], one level further down.
pub const MAX_DEPTH: u32 = 16_384;
