//! Creates the trace file: private to its user, and never in the place of something of value.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tracecast_control::Settings;
use tracecast_trace::TraceWriter;

use super::{Writer, outbox};
use crate::failure;

const PRIVATE: u32 = 0o600;

/// An error is a path that can never work. After `None`, the reason has been said, and the
/// application is to run untraced.
pub fn open(wanted: &Path, settings: &Settings) -> Result<Option<Writer>, String> {
    let opened = create(wanted, settings.overwrite)
        .and_then(|(path, file)| Ok((path, TraceWriter::new(file)?)));
    match opened {
        Ok((path, out)) => {
            if path != wanted {
                failure::say(format_args!(
                    "{} is taken, so this trace goes to {}; the option `overwrite` replaces a file of your own",
                    wanted.display(),
                    path.display()
                ));
            }
            outbox::set_limit(settings.buffer as usize);
            Ok(Some(Writer::new(path, out)))
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Err(format!(
                "cannot create {}, because its folder does not exist: create that, or set `file` to another path",
                wanted.display()
            ))
        }
        Err(error) if error.kind() == ErrorKind::IsADirectory => {
            Err(format!("{} is a folder: set `file` to a file in it", wanted.display()))
        }
        Err(error) => {
            failure::say(format_args!(
                "the application runs untraced, because {} cannot be written: {error}; set `file` to a path that can",
                wanted.display()
            ));
            Ok(None)
        }
    }
}

/// A server must start again with the same options, so a name that is taken gets a number.
fn create(wanted: &Path, overwrite: bool) -> io::Result<(PathBuf, File)> {
    if wanted.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    let mut path = wanted.to_owned();
    for number in 1..1000 {
        match OpenOptions::new().write(true).create_new(true).mode(PRIVATE).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((path, created?)),
        }
        if let Some(file) = (path == wanted).then(|| reuse(&path, overwrite)).flatten() {
            return Ok((path, file));
        }
        let extension = wanted.extension().map(|extension| format!(".{}", extension.display()));
        path = wanted.with_extension(format!("{number}{}", extension.unwrap_or_default()));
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
    let own = found.uid() == Path::new("/proc/self").metadata().ok()?.uid();
    if !found.is_file() {
        return (own || found.uid() == 0).then_some(file);
    }
    if !own || found.nlink() != 1 || found.len() > 0 && !overwrite {
        return None;
    }
    file.set_permissions(PermissionsExt::from_mode(PRIVATE)).and_then(|()| file.set_len(0)).ok()?;
    Some(file)
}
