//! What can be wrong with a trace.

use crate::FORMAT_VERSION;

/// A file of which nothing can be read. The text reads on from the file's name.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("is empty: the JVM may have died before the agent started, so record it again")]
    Empty,
    #[error("is not a Tracecast trace: record one with `tracecast run -o FILE -- java ...`")]
    NotATrace,
    #[error("ends inside its header, so it holds nothing: copy or record it again")]
    CutInHeader,
    #[error(
        "is from a newer version of Tracecast (trace format {0}; this one reads up to \
         {FORMAT_VERSION}): upgrade Tracecast to read it"
    )]
    NewerVersion(u16),
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
}

/// Bytes inside a chunk that do not follow the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damaged(pub &'static str);
