//! Where a trace goes: to a client, or to a file that is private to its user and never takes the
//! place of something of value.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustix::fs::{CWD, RenameFlags};
use tracecast_control::trace_file::{self, Replacement};
use tracecast_control::{Place, Settings, Task};
use tracecast_trace::TraceWriter;

use crate::{clock, failure};

const PRIVATE: u32 = 0o600;
/// Each start passes over the files of those before it, however many a rotation has left.
const MOST_NAMES: u64 = 1_000_000;
/// A start script's helper ends at most this long before its server starts.
const HELPER_BEFORE: Duration = Duration::from_secs(60);

pub struct Destination {
    pub(super) out: TraceWriter<Counted>,
    /// `None` for a client.
    pub(super) path: Option<PathBuf>,
    file: Option<Arc<File>>,
    is_regular: bool,
    /// Present until it has taken the place of the file at `path`.
    replacement: Option<Replacement>,
}

pub(super) struct Counted {
    out: Box<dyn Write + Send>,
    pub bytes: u64,
}

impl Write for Counted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|written| self.bytes += *written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// A path that can never work.
    #[error("{0}")]
    Mistake(String),
    /// One that the system refuses, perhaps only for now.
    #[error("{0}")]
    Refused(String),
}

impl Destination {
    pub fn client(out: Box<dyn Write + Send>) -> io::Result<Self> {
        Ok(Self {
            out: TraceWriter::new(Counted { out, bytes: 0 })?,
            path: None,
            file: None,
            is_regular: false,
            replacement: None,
        })
    }

    /// The first trace of a JVM that starts with the agent.
    pub fn first_file(settings: &Settings) -> Result<Self, FileError> {
        let started = std::env::var(trace_file::RUN_STARTED).ok().and_then(|it| it.parse().ok());
        let started = started.map(|nanos| SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos));
        let started = started.unwrap_or_else(SystemTime::now);
        if settings.task == Task::Requests {
            let wanted = settings.trace_path(std::process::id(), SystemTime::now());
            move_helper_aside(&wanted, started.min(SystemTime::now() - HELPER_BEFORE));
        }
        Self::file_since(settings, started)
    }

    pub fn file(settings: &Settings) -> Result<Self, FileError> {
        Self::file_since(settings, SystemTime::now())
    }

    fn file_since(settings: &Settings, started: SystemTime) -> Result<Self, FileError> {
        let wanted = settings.trace_path(std::process::id(), SystemTime::now());
        let shown = wanted.display();
        let destination = Self::near(&wanted, settings.overwrite.then_some(started)).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => FileError::Mistake(format!(
                "cannot create {shown}, because its folder does not exist: create that, or set `file` to another path"
            )),
            ErrorKind::IsADirectory => FileError::Mistake(format!("{shown} is a folder: set `file` to a file in it")),
            ErrorKind::Other => FileError::Refused(format!("{shown} is not written: {error}")),
            _ => FileError::Refused(format!("{shown} cannot be written: {error}; set `file` to a path that can")),
        })?;
        if let Some(path) =
            destination.path.as_ref().filter(|path| path.file_name() != wanted.file_name())
        {
            failure::say(format_args!(
                "{shown} is taken, so this trace goes to {}; `overwrite` replaces only an older file of your own that is not being written",
                path.display()
            ));
        }
        Ok(destination)
    }

    /// A file that was last written before `replaces_before` is replaced, by [`Self::replace_old`].
    pub(super) fn near(wanted: &Path, replaces_before: Option<SystemTime>) -> io::Result<Self> {
        let (path, mut file, is_old) = create(&std::path::absolute(wanted)?, replaces_before)?;
        let mut replacement = None;
        if is_old {
            let (draft, begun) = Replacement::begin(&path, file)?;
            (file, replacement) = (draft, Some(begun));
        }
        let file = Arc::new(file);
        Ok(Self {
            path: Some(path),
            file: Some(Arc::clone(&file)),
            is_regular: file.metadata()?.is_file(),
            replacement,
            ..Self::client(Box::new(file))?
        })
    }

    pub fn is_draft(&self) -> bool {
        self.replacement.is_some()
    }

    pub(super) fn replace_old(&mut self) -> io::Result<()> {
        self.replacement.take().map_or(Ok(()), Replacement::finish)
    }

    pub(super) fn would_replace_requests(&self) -> bool {
        self.replacement.as_ref().is_some_and(Replacement::old_has_requests)
    }

    /// Gives a draft a numbered name.
    pub(super) fn keep_beside_old(&mut self) -> io::Result<()> {
        if let Some((replacement, old)) = self.replacement.take().zip(self.path.clone()) {
            let path = replacement.keep_both((1..MOST_NAMES).map(|it| numbered(&old, it)))?;
            failure::say(format_args!(
                "no request came, so {} is left as it was, and this trace is in {}",
                old.display(),
                path.display()
            ));
            self.path = Some(path);
        }
        Ok(())
    }

    pub(super) fn regular_file(&self) -> Option<&File> {
        self.file.as_deref().filter(|_| self.is_regular)
    }

    /// Writing to such a file succeeds, and fills the disk where nobody can see it.
    pub(super) fn is_deleted(&self) -> bool {
        self.regular_file().is_some_and(|file| file.metadata().is_ok_and(|it| it.nlink() == 0))
    }
}

/// `shop.tct` and 2 give `shop.2.tct`.
pub(super) fn numbered(path: &Path, number: u64) -> PathBuf {
    let extension = path.extension().map(|extension| format!(".{}", extension.display()));
    path.with_extension(format!("{number}{}", extension.unwrap_or_default()))
}

/// Start scripts run helpers with the server's options, and the first of those would keep the name.
/// So a finished trace with no request that was written `since` then gets a number instead.
fn move_helper_aside(wanted: &Path, since: SystemTime) -> Option<()> {
    Place::find(wanted.parent()?).ok()?;
    let file = trace_file::open(wanted)?;
    let found = file.metadata().ok()?;
    let is_helpers = found.is_file()
        && found.uid() == rustix::process::geteuid().as_raw()
        && (since..=SystemTime::now()).contains(&found.modified().ok()?)
        && trace_file::lock(&file, wanted)
        && trace_file::has_requests(&file) == Some(false)
        && trace_file::rotated_by(&trace_file::open(wanted)?).is_none();
    is_helpers.then_some(())?;
    let mut names = (1..MOST_NAMES).map(|number| numbered(wanted, number));
    let free = names.find(|path| path.symlink_metadata().is_err())?;
    rustix::fs::renameat_with(CWD, wanted, CWD, &free, RenameFlags::NOREPLACE).ok()?;
    let (old, new) = (wanted.display(), free.display());
    failure::say(format_args!("an earlier JVM's {old} has no request, and is now {new}"));
    Some(())
}

/// A server must start again with the same options, so a name that is taken gets a number. Says too
/// whether the file holds an old trace. It has its lock either way.
fn create(wanted: &Path, replaces_before: Option<SystemTime>) -> io::Result<(PathBuf, File, bool)> {
    if wanted.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    wanted.parent().map(Place::find).transpose()?;
    let mut path = wanted.to_owned();
    for number in 1..MOST_NAMES {
        match OpenOptions::new().read(true).write(true).create_new(true).mode(PRIVATE).open(&path) {
            Ok(file) if trace_file::lock(&file, &path) => return Ok((path, file, false)),
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        if let Some((file, is_old)) =
            (path == wanted).then(|| reuse(&path, replaces_before)).flatten()
        {
            return Ok((path, file, is_old));
        }
        path = numbered(wanted, number);
    }
    Err(ErrorKind::AlreadyExists.into())
}

/// An empty file, a pipe and a device hold nothing to lose. No link is followed, and nothing of
/// another user's is written to: in a shared folder, either may have been planted.
fn reuse(path: &Path, replaces_before: Option<SystemTime>) -> Option<(File, bool)> {
    // Opened for reading too, a pipe does not wait for its other end.
    let file =
        OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOFOLLOW).open(path).ok()?;
    let found = file.metadata().ok()?;
    let own = found.uid() == rustix::process::geteuid().as_raw();
    if !found.is_file() {
        return (own || found.uid() == 0).then_some((file, false));
    }
    if !own || found.nlink() != 1 || !trace_file::lock(&file, path) {
        return None;
    }
    if file.metadata().ok()?.len() == 0 {
        return file
            .set_permissions(PermissionsExt::from_mode(PRIVATE))
            .ok()
            .map(|()| (file, false));
    }
    // A date in the future is another machine's, and says nothing.
    let recent = replaces_before?..=SystemTime::now();
    // This JVM's own earlier trace ends as the new one begins.
    let is_others = |process| process != (std::process::id(), clock::started());
    let is_spared = recent.contains(&found.modified().ok()?)
        || trace_file::still_rotated_by(&file, path).is_some_and(is_others);
    (!is_spared).then_some((file, true))
}
