//! Where an export goes. A file appears whole or not at all, and a trace is never replaced.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use tempfile::{Builder, TempPath};
use tracecast_control::Place;
use tracecast_trace::ChunkReader;

#[derive(Clone, Debug)]
pub enum Destination {
    Stdout,
    File { path: PathBuf, overwrite: bool },
}

impl Destination {
    pub fn write<T>(&self, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let (file, draft): (Box<dyn Write>, _) = match self {
            Self::Stdout => (Box::new(io::stdout().lock()), None),
            Self::File { path, overwrite } => match Place::find(path)? {
                place if place.is_stream => {
                    (Box::new(place.open_stream().with_context(|| unwritable(path))?), None)
                }
                _ => {
                    let (draft, file) = Draft::create(path, *overwrite)?;
                    (Box::new(file), Some(draft))
                }
            },
        };
        let mut out = BufWriter::with_capacity(1 << 16, file);
        let result = fill(&mut out).and_then(|result| Ok(out.flush().map(|()| result)?));
        let result = result.map_err(|error| match self {
            _ if !error.is::<io::Error>() => error,
            Self::Stdout => error.context("the result cannot be written"),
            Self::File { path, .. } => error.context(unwritable(path)),
        })?;
        draft.map_or(Ok(()), Draft::publish)?;
        Ok(result)
    }
}

/// A hidden file beside its final place. Unless it is published, it is removed.
pub struct Draft {
    hidden: TempPath,
    path: PathBuf,
    _listed: Listed,
}

/// Keeps a draft among those that [`discard_drafts`] removes.
struct Listed(PathBuf);

impl Draft {
    pub fn create(path: &Path, overwrite: bool) -> Result<(Self, File)> {
        check_free(path, overwrite)?;
        // A link stays, and its target is replaced.
        let target = Place::find(path)?.path;
        let (folder, mut drafts) = (target.parent().unwrap_or(&target), drafts());
        let made = Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
        let (file, hidden) = made.with_context(|| unwritable(path))?.into_parts();
        drafts.insert(hidden.to_path_buf());
        Ok((Self { _listed: Listed(hidden.to_path_buf()), hidden, path: target }, file))
    }

    pub fn publish(self) -> Result<()> {
        self.hidden.persist(&self.path).with_context(|| unwritable(&self.path))
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        drafts().remove(&self.0);
    }
}

fn drafts() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static HIDDEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    HIDDEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to exit without unwinding. No draft can be made after this.
pub fn discard_drafts() {
    let drafts = drafts();
    drafts.iter().for_each(|hidden| _ = fs::remove_file(hidden));
    std::mem::forget(drafts);
}

pub fn check_free(path: &Path, overwrite: bool) -> Result<()> {
    let shown = path.display();
    Place::find(path)?;
    ensure!(!path.is_dir(), "{shown} is a folder; name a file with -o");
    let is_trace = path.is_file() && File::open(path).is_ok_and(|it| ChunkReader::open(it).is_ok());
    ensure!(!is_trace, "{shown} is a trace; choose another name with -o");
    ensure!(
        overwrite || path.symlink_metadata().is_err(),
        "{shown} exists; choose another name with -o, or replace it with --overwrite"
    );
    Ok(())
}

pub fn unwritable(path: &Path) -> String {
    format!("{} cannot be written", path.display())
}
