//! What the agent and the command both keep to when they write a trace to a file.
//!
//! Whoever writes a trace holds an advisory lock on it, which the kernel drops when that process ends.
//! Nothing replaces or deletes a trace without taking the lock first. A rotated trace holds it only on
//! its open files, and those stand for the others.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use tempfile::TempPath;
use tracecast_trace::{Chunk, ChunkKind, ChunkReader, Nanos, Record};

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
    let identity = |found: fs::Metadata| (found.dev(), found.ino());
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
        && file.metadata().map(identity).ok() == path.symlink_metadata().map(identity).ok()
}

/// Opens a file that anyone may have put there: it follows no link, and waits for no pipe.
pub fn open(path: &Path) -> Option<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    rustix::fs::open(path, flags, Mode::empty()).ok().map(File::from)
}

/// The regular files in the folder of `path` whose names begin with `start`.
fn beside(path: &Path, start: &str) -> impl Iterator<Item = (PathBuf, File)> {
    let entries = fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
    entries
        .filter(move |it| it.file_name().to_string_lossy().starts_with(start))
        .filter(|it| it.file_type().is_ok_and(|kind| kind.is_file()))
        .filter_map(|it| Some((it.path(), open(&it.path())?)))
}

/// The process and its start, if the file is a part of a rotated trace.
pub fn rotated_by(file: &File) -> Option<(u32, Nanos)> {
    let first =
        ChunkReader::open(file).ok()?.only(ChunkKind::Records).next()?.ok()?.decode().ok()?;
    let Chunk::Records(records) = first else { return None };
    let Record::Recording(recording) = records.first()? else { return None };
    let is_rotated = recording.settings.iter().any(|(name, _)| name == "rotate");
    is_rotated.then_some((recording.pid, recording.started))
}

/// As [`rotated_by`], if that process is writing another file of the trace now.
pub fn still_rotated_by(file: &File, path: &Path) -> Option<(u32, Nanos)> {
    let process = rotated_by(file)?;
    let name = path.file_name()?.to_string_lossy();
    let is_written = |other: &File| {
        // An empty one is about to be locked by its maker, who must not find it taken.
        other.metadata().is_ok_and(|it| it.len() > 0)
            && matches!(other.try_lock_shared(), Err(TryLockError::WouldBlock))
    };
    let mut others =
        beside(path, name.split('.').next()?).filter(|(it, _)| it.file_name() != path.file_name());
    others.any(|(_, it)| is_written(&it) && rotated_by(&it) == Some(process)).then_some(process)
}

/// `None` if the file is no trace.
pub fn has_requests(file: &File) -> Option<bool> {
    Some(ChunkReader::open(file).ok()?.only(ChunkKind::Requests).next().is_some())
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
    old: File,
}

impl Replacement {
    /// `old` is the file at `path`, with its lock taken. Gives the new file too, which is private.
    pub fn begin(path: &Path, old: File) -> io::Result<(File, Self)> {
        let name = path.file_name().unwrap_or_default().to_string_lossy() + ".";
        let folder = std::path::absolute(path.with_file_name("."))?;
        remove_drafts(path, &name);
        let mut builder = tempfile::Builder::new();
        let (file, draft) =
            builder.prefix(&*name).suffix(".part").tempfile_in(folder)?.into_parts();
        lock(&file, &draft);
        Ok((file, Self { draft, path: path.to_owned(), old }))
    }

    pub fn finish(self) -> io::Result<()> {
        self.draft.persist(&self.path)?;
        if let Some(process) = rewound(&self.old).and_then(rotated_by) {
            remove_later_files(&self.path, process);
        }
        Ok(())
    }

    pub fn old_has_requests(&self) -> bool {
        rewound(&self.old).and_then(has_requests) == Some(true)
    }

    /// Leaves the old trace, and gives the new one the first of `paths` that is free.
    pub fn keep_both(self, paths: impl Iterator<Item = PathBuf>) -> io::Result<PathBuf> {
        let mut draft = self.draft;
        for path in paths {
            match draft.persist_noclobber(&path) {
                Ok(()) => return Ok(path),
                Err(it) if it.error.kind() == io::ErrorKind::AlreadyExists => draft = it.path,
                Err(it) => return Err(it.error),
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }
}

fn rewound(mut file: &File) -> Option<&File> {
    file.rewind().ok().map(|()| file)
}

/// The rest of a rotated trace that began at `first` would be read as a part of the new one.
fn remove_later_files(first: &Path, process: (u32, Nanos)) {
    let start = first.file_stem().unwrap_or_default().to_string_lossy() + ".";
    let end = first.extension().map(|it| format!(".{}", it.display())).unwrap_or_default();
    for (path, file) in beside(first, &start) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let numbers = name.strip_prefix(&*start).and_then(|it| it.strip_suffix(&end));
        if numbers.is_some_and(|it| it.split('.').all(|it| it.parse::<u64>().is_ok()))
            && file.metadata().is_ok_and(|it| it.uid() == rustix::process::geteuid().as_raw())
            && rotated_by(&file) == Some(process)
            && lock(&file, &path)
        {
            let _ = fs::remove_file(path);
        }
    }
}

/// A process that is killed leaves its draft, which has no request, or it would be none.
fn remove_drafts(path: &Path, start: &str) {
    for (path, file) in beside(path, start) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let random = name.strip_prefix(start).and_then(|it| it.strip_suffix(".part"));
        if random.is_some_and(|it| it.len() == 6 && it.bytes().all(|it| it.is_ascii_alphanumeric()))
            && let Ok(found) = file.metadata()
            && found.uid() == rustix::process::geteuid().as_raw()
            && (found.len() == 0 || has_requests(&file) == Some(false))
            && lock(&file, &path)
        {
            let _ = fs::remove_file(path);
        }
    }
}
