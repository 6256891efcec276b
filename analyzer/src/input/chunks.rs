//! One pass over the chunks of one kind.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, anyhow};
use tracecast_trace::{Chunk, ChunkKind, ChunkReader, Condition, OpenError};

use crate::input::progress::Watched;

/// How many decoded chunks may wait for their turn.
const READ_AHEAD: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub version: u16,
    pub undecodable_chunks: u64,
    /// Every pass finds the same.
    pub condition: Condition,
}

/// Hands each sound chunk in the first `length` bytes to `take`, in order. A second thread reads,
/// checks and unpacks the next ones meanwhile. An error of `take` ends the pass, and reads on from
/// the file's name.
pub fn read(
    path: &Path,
    length: u64,
    kind: ChunkKind,
    mut take: impl FnMut(Chunk) -> Result<()>,
) -> Result<Pass> {
    let failed = |error: OpenError| anyhow!("{} {error}", path.display());
    let file = File::open(path).map_err(|error| failed(error.into()))?;
    let mut reader = ChunkReader::open(Watched(file)).map_err(failed)?.up_to(length).only(kind);
    let (sender, decoded) = mpsc::sync_channel(READ_AHEAD);
    let undecodable_chunks = thread::scope(|scope| {
        let reader = &mut reader;
        let unpacking = thread::Builder::new().spawn_scoped(scope, move || {
            reader.all(|stored| sender.send(stored.map(|chunk| chunk.decode())).is_ok())
        });
        unpacking.map_err(|error| failed(error.into()))?;
        decoded.into_iter().try_fold(0, |undecodable, chunk| {
            let Ok(chunk) = chunk.map_err(|error: io::Error| failed(error.into()))? else {
                return Ok(undecodable + 1);
            };
            take(chunk).map(|()| undecodable).map_err(|why| anyhow!("{} {why}", path.display()))
        })
    })?;
    Ok(Pass { version: reader.version(), undecodable_chunks, condition: reader.condition() })
}
