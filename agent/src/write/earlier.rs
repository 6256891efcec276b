//! Finds the files that earlier starts of a rotated trace have left, since `keep` counts them too.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tracecast_control::Settings;
use tracecast_control::trace_file::{self, open, rotated_by};

/// A file of the trace that nobody writes any more.
pub(super) struct Finished {
    pub path: PathBuf,
    pub bytes: u64,
    /// Its place in this start's trace. Those of earlier starts have 0.
    pub number: u64,
}

impl Finished {
    /// Someone may have moved it away to keep it, and another JVM may have taken its name.
    pub fn delete(self) {
        let is_same = |file: &File| file.metadata().is_ok_and(|it| it.len() == self.bytes);
        if let Some(_locked) =
            open(&self.path).filter(|it| is_same(it) && trace_file::lock(it, &self.path))
        {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// The oldest first. They are the user's own, beside `first`, and have names that these settings give.
/// A trace that was not rotated is not among them, nor any file of another JVM that is still tracing.
pub(super) fn find(first: &Path, settings: &Settings) -> Vec<Finished> {
    let (mut found, mut tracing) = (Vec::new(), Vec::new());
    for entry in
        first.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten()
    {
        let path = entry.path();
        let is_own =
            |it: &fs::Metadata| it.is_file() && it.uid() == rustix::process::geteuid().as_raw();
        if settings.may_name_file(&entry.file_name().to_string_lossy())
            && let Some(about) = entry.metadata().ok().filter(is_own)
            && let Some(file) = open(&path)
            && let Some(process) = rotated_by(&file)
        {
            if trace_file::lock(&file, &path) {
                found.push((
                    about.modified().ok(),
                    process,
                    Finished { path, bytes: about.len(), number: 0 },
                ));
            } else if process != (std::process::id(), crate::clock::started()) {
                tracing.push(process);
            }
        }
    }
    found.retain(|(_, process, _)| !tracing.contains(process));
    found.sort_by_key(|(modified, ..)| *modified);
    found.into_iter().map(|(.., file)| file).collect()
}
