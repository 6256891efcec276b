//! What the agent and the command both keep to when they write a trace to a file.
//!
//! Whoever writes a trace holds an advisory lock on it, which the kernel drops when that process ends.
//! Nothing replaces or deletes a trace without taking the lock first.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// `tracecast run` sets this variable to the time at which it began, in nanoseconds since 1970. A trace
/// that was written since then is another JVM's of the same command, and `overwrite` spares it.
pub const RUN_STARTED: &str = "TRACECAST_RUN_STARTED";

pub const DISK_FULL: &str = "the trace's disk is nearly full; make room, or write to another";

/// A trace leaves this share of a file system free, up to [`MOST_RESERVED`].
const RESERVED_ONE_IN: u64 = 10;
const MOST_RESERVED: u64 = 256 << 20;

/// Takes the lock on `file`, which was opened at `path`. False if it is being written, or has been
/// replaced since. A file system that has no locks refuses nobody.
pub fn lock(file: &File, path: &Path) -> bool {
    let identity = |found: std::fs::Metadata| (found.dev(), found.ino());
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
        && file.metadata().map(identity).ok() == path.symlink_metadata().map(identity).ok()
}

/// The bytes that may be written to `file` before its disk is nearly full. `None` if that is not known.
pub fn room_on_disk(file: &File) -> Option<u64> {
    file.metadata().ok().filter(|found| found.is_file())?;
    let disk = rustix::fs::fstatvfs(file).ok().filter(|disk| disk.f_blocks > 0)?;
    let [all, free] = [disk.f_blocks, disk.f_bavail].map(|it| it.saturating_mul(disk.f_frsize));
    Some(free.saturating_sub((all / RESERVED_ONE_IN).min(MOST_RESERVED)))
}

/// A new trace that is to take an old one's place. Dropping it removes the new one.
pub struct Replacement {
    draft: TempPath,
    path: PathBuf,
    _old: File,
}

impl Replacement {
    /// `old` is the file at `path`, with its lock taken. Gives the new file too, which is private.
    pub fn begin(path: &Path, old: File) -> io::Result<(File, Self)> {
        let name = path.file_name().unwrap_or_default().to_string_lossy() + ".";
        let folder = std::path::absolute(path.with_file_name("."))?;
        let mut builder = tempfile::Builder::new();
        let (file, draft) =
            builder.prefix(&*name).suffix(".part").tempfile_in(folder)?.into_parts();
        lock(&file, &draft);
        Ok((file, Self { draft, path: path.to_owned(), _old: old }))
    }

    pub fn finish(self) -> io::Result<()> {
        Ok(self.draft.persist(self.path)?)
    }
}
