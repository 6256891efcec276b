//! Where a recording is written.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tracecast_control::Place;

use crate::view::terminal::Usage;

/// It is opened before the JVM is touched. Until [`Destination::keep`] is called it is a draft:
/// dropping it leaves no file, and a file that it is to replace stays as it was.
pub struct Destination {
    file: File,
    /// `None` for the standard output.
    pub path: Option<PathBuf>,
    draft: Option<PathBuf>,
}

impl Destination {
    pub fn open(path: &Path, overwrite: bool) -> Result<Self> {
        if path == Path::new("-") {
            if io::stdout().is_terminal() {
                let fix = "redirect it, or give a file with -o";
                return Err(Usage(anyhow!("the standard output is a terminal; {fix}")).into());
            }
            let file = io::stdout().as_fd().try_clone_to_owned()?.into();
            return Ok(Self { file, path: None, draft: None });
        }
        check_trace(path, overwrite)?;
        let place = Place::find(path)?;
        let draft = if place.is_stream {
            // A pipe or a device is written to, and not replaced.
            None
        } else if path.symlink_metadata().is_ok() && overwrite {
            ensure!(!path.is_symlink(), "{} is a link; give the file's own name", path.display());
            Some(path.with_added_extension(format!("{}.part", std::process::id())))
        } else {
            Some(path.to_owned())
        };
        let file = match &draft {
            Some(draft) => File::options().write(true).create_new(true).mode(0o600).open(draft),
            None => place.open_stream(),
        };
        let file = file.with_context(|| {
            format!("{} cannot be written; choose another place with -o", path.display())
        })?;
        Ok(Self { file, path: Some(path.to_owned()), draft })
    }

    pub fn name(&self) -> String {
        self.path.as_ref().map_or("the standard output".into(), |path| path.display().to_string())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| format!("{} takes no more", self.name()))
    }

    pub fn keep(&mut self) -> Result<()> {
        if let (Some(draft), Some(path)) = (&self.draft, &self.path) {
            fs::rename(draft, path)
                .with_context(|| format!("{} cannot be replaced", path.display()))?;
        }
        self.draft = None;
        Ok(())
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if let Some(draft) = &self.draft {
            let _ = fs::remove_file(draft);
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
