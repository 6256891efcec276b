//! Where a trace goes: to a client, or to a file that is private to its user and never takes the
//! place of something of value.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use tracecast_control::{Place, Settings};
use tracecast_trace::TraceWriter;

use crate::failure;

const PRIVATE: u32 = 0o600;

pub struct Destination {
    pub(super) out: TraceWriter<Counted>,
    /// `None` for a client.
    pub(super) path: Option<PathBuf>,
    file: Option<Arc<File>>,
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
        Ok(Self { out: TraceWriter::new(Counted { out, bytes: 0 })?, path: None, file: None })
    }

    pub fn file(settings: &Settings) -> Result<Self, FileError> {
        let wanted = settings.trace_path(std::process::id(), SystemTime::now());
        let shown = wanted.display();
        let destination = Self::near(&wanted, settings.overwrite).map_err(|error| match error.kind() {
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
                "{shown} is taken, so this trace goes to {}; the option `overwrite` replaces a file of your own",
                path.display()
            ));
        }
        Ok(destination)
    }

    pub(super) fn near(wanted: &Path, overwrite: bool) -> io::Result<Self> {
        let (path, file) = create(&std::path::absolute(wanted)?, overwrite)?;
        let file = Arc::new(file);
        Ok(Self {
            path: Some(path),
            file: Some(Arc::clone(&file)),
            ..Self::client(Box::new(file))?
        })
    }

    /// Writing to such a file succeeds, and fills the disk where nobody can see it.
    pub(super) fn is_deleted(&self) -> bool {
        let found = self.file.as_ref().and_then(|file| file.metadata().ok());
        found.is_some_and(|found| found.is_file() && found.nlink() == 0)
    }
}

/// `shop.tct` and 2 give `shop.2.tct`.
pub(super) fn numbered(path: &Path, number: u64) -> PathBuf {
    let extension = path.extension().map(|extension| format!(".{}", extension.display()));
    path.with_extension(format!("{number}{}", extension.unwrap_or_default()))
}

/// A server must start again with the same options, so a name that is taken gets a number.
fn create(wanted: &Path, overwrite: bool) -> io::Result<(PathBuf, File)> {
    if wanted.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    wanted.parent().map(Place::find).transpose()?;
    let mut path = wanted.to_owned();
    for number in 1..1000 {
        match OpenOptions::new().write(true).create_new(true).mode(PRIVATE).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((path, created?)),
        }
        if let Some(file) = (path == wanted).then(|| reuse(&path, overwrite)).flatten() {
            return Ok((path, file));
        }
        path = numbered(wanted, number);
    }
    Err(ErrorKind::AlreadyExists.into())
}

/// An empty file, a pipe and a device hold nothing to lose. No link is followed, and nothing of
/// another user's is written to: in a shared folder, either may have been planted.
fn reuse(path: &Path, overwrite: bool) -> Option<File> {
    // Opened for reading too, a pipe does not wait for its other end.
    let file =
        OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOFOLLOW).open(path).ok()?;
    let found = file.metadata().ok()?;
    let own = found.uid() == rustix::process::geteuid().as_raw();
    if !found.is_file() {
        return (own || found.uid() == 0).then_some(file);
    }
    if !own || found.nlink() != 1 || found.len() > 0 && !overwrite {
        return None;
    }
    file.set_permissions(PermissionsExt::from_mode(PRIVATE)).and_then(|()| file.set_len(0)).ok()?;
    Some(file)
}
