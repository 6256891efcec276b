//! Where a recording is written.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tracecast_control::Place;
use tracecast_control::trace_file::{self, Replacement};

use crate::view::terminal::Usage;

/// It is opened before the JVM is touched. Until [`Destination::keep`] is called it is a draft:
/// dropping it leaves no file, and a file that it is to replace stays as it was.
pub struct Destination {
    file: File,
    /// `None` for the standard output.
    pub path: Option<PathBuf>,
    replacement: Option<Replacement>,
    /// There was no such file, and this one is not to be kept yet.
    is_new: bool,
}

impl Destination {
    pub fn open(path: &Path, overwrite: bool) -> Result<Self> {
        if path == Path::new("-") {
            if io::stdout().is_terminal() {
                let fix = "redirect it, or give a file with -o";
                return Err(Usage(anyhow!("the standard output is a terminal; {fix}")).into());
            }
            let file = io::stdout().as_fd().try_clone_to_owned()?.into();
            return Ok(Self { file, path: None, replacement: None, is_new: false });
        }
        check_trace(path, overwrite)?;
        let place = Place::find(path)?;
        let (mut replacement, mut is_new) = (None, false);
        let file = if place.is_stream {
            // A pipe or a device is written to, and not replaced.
            place.open_stream()
        } else if path.symlink_metadata().is_ok() && overwrite {
            ensure!(!path.is_symlink(), "{} is a link; give the file's own name", path.display());
            let old = File::open(path).with_context(|| unwritable(path))?;
            ensure!(
                trace_file::lock(&old, path) && trace_file::still_rotated_by(&old, path).is_none(),
                being_written(path)
            );
            Replacement::begin(path, old).map(|(file, begun)| {
                replacement = Some(begun);
                file
            })
        } else {
            is_new = true;
            File::options().write(true).create_new(true).mode(0o600).open(path)
        };
        let file = file.with_context(|| unwritable(path))?;
        ensure!(!is_new || trace_file::lock(&file, path), being_written(path));
        Ok(Self { file, path: Some(path.to_owned()), replacement, is_new })
    }

    pub fn name(&self) -> String {
        self.path.as_ref().map_or("the standard output".into(), |path| path.display().to_string())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| format!("{} takes no more", self.name()))
    }

    /// Whether there is room for little more than what the agent has yet to send.
    pub fn is_disk_nearly_full(&self) -> bool {
        trace_file::room_on_disk(&self.file) == Some(0)
    }

    pub fn keep(&mut self) -> Result<()> {
        self.is_new = false;
        let replaced = self.replacement.take().map_or(Ok(()), Replacement::finish);
        replaced.with_context(|| format!("{} cannot be replaced", self.name()))
    }
}

fn unwritable(path: &Path) -> String {
    format!("{} cannot be written; choose another place with -o", path.display())
}

fn being_written(path: &Path) -> String {
    format!(
        "{} is being written; stop that trace first, or choose another name with -o",
        path.display()
    )
}

impl Drop for Destination {
    fn drop(&mut self) {
        if let Some(path) = self.path.as_ref().filter(|_| self.is_new) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Whether a trace may be written at `path`.
pub fn check_trace(path: &Path, overwrite: bool) -> Result<()> {
    Place::find(path)?;
    if path.is_dir() {
        bail!("{0} is a folder; add a name, as in -o {0}/shop.tct", path.display());
    }
    ensure!(
        overwrite || path.symlink_metadata().is_err(),
        "{} exists; choose another name with -o, or replace it with --overwrite",
        path.display()
    );
    if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        ensure!(folder.is_dir(), "there is no folder {}; make it first", folder.display());
    }
    Ok(())
}
