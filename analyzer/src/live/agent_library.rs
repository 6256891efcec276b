//! The agent library that this binary carries, and its copy on disk.
//!
//! A JVM runs whatever is at the path that it is given, so nobody else may be able to change that
//! file. It lies in a folder that is no link, belongs to the user and is closed to all others, and
//! it is compared with the original each time. It appears by a rename, so it is never seen in part.

use std::env;
use std::fs::{self, DirBuilder, Metadata, OpenOptions, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rustix::fs::{OFlags, StatVfsMountFlags};
use tempfile::Builder;
use tracecast_control::Place;

pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libtracecast.so"));
const NAME: &str = concat!("libtracecast-", env!("TRACECAST_AGENT_HASH"), ".so");
const STICKY: u32 = 0o1000;

/// Unpacks the library if need be, in the first place that will do, and returns its path.
pub fn path() -> Result<PathBuf> {
    let cache = xdg::BaseDirectories::new().cache_home.filter(|path| path.is_absolute());
    let temporary = env::temp_dir().join(format!("tracecast-{}", user()));
    let mut refusals = Vec::new();
    for folder in cache.map(|cache| cache.join("tracecast")).into_iter().chain([temporary]) {
        match unpack(&folder, LIBRARY) {
            Ok(path) => return Ok(path),
            Err(why) => refusals.push(format!("{}: {why:#}", folder.display())),
        }
    }
    let refusals = refusals.join("; ");
    bail!("the agent cannot be unpacked ({refusals}); set XDG_CACHE_HOME to a folder of your own")
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

fn unpack(folder: &Path, library: &[u8]) -> Result<PathBuf> {
    let folder = private_folder(folder)?;
    let path = folder.join(NAME);
    if !holds(&path, library) {
        let mut draft =
            Builder::new().permissions(Permissions::from_mode(0o500)).tempfile_in(&folder)?;
        draft.write_all(library)?;
        draft.persist(&path)?;
    }
    Ok(path)
}

/// Makes and checks the folder, and returns a path to it that has no link in it.
fn private_folder(folder: &Path) -> Result<PathBuf> {
    let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else {
        bail!("it is no folder's name");
    };
    let make = |path: &Path| DirBuilder::new().recursive(true).mode(0o700).create(path);
    Place::find(parent)?;
    make(parent)?;
    let parent = fs::canonicalize(parent)?;
    check_guarded(&fs::metadata(&parent)?, user())?;
    let folder = parent.join(name);
    let metadata = make(&folder).and_then(|()| fs::symlink_metadata(&folder))?;
    ensure!(metadata.is_dir(), "it is a link");
    ensure!(metadata.uid() == user(), "it belongs to user {}", metadata.uid());
    ensure!(metadata.mode() & 0o077 == 0, "it is open to other users");
    let mount = rustix::fs::statvfs(&folder)?.f_flag;
    ensure!(!mount.contains(StatVfsMountFlags::NOEXEC), "it is mounted noexec");
    ensure!(!folder.to_string_lossy().contains('='), "-agentpath cannot take a path with `=`");
    Ok(folder)
}

/// Whether only `user` and root can replace what `user` puts into this folder.
pub fn check_guarded(folder: &Metadata, user: u32) -> Result<()> {
    let is_shared = folder.mode() & 0o002 != 0 && folder.mode() & STICKY == 0;
    ensure!([0, user].contains(&folder.uid()) && !is_shared, "other users could replace it");
    Ok(())
}

fn holds(path: &Path, library: &[u8]) -> bool {
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
    let Ok(file) = OpenOptions::new().read(true).custom_flags(flags).open(path) else {
        return false;
    };
    let mut found = Vec::new();
    file.take(library.len() as u64 + 1).read_to_end(&mut found).is_ok() && found == library
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_changed_copy_or_a_link_in_its_place_is_replaced() {
        let home = tempfile::tempdir().unwrap();
        let (folder, other) = (home.path().join("cache"), home.path().join("other"));
        let path = unpack(&folder, b"old").unwrap();
        assert_eq!(fs::read(unpack(&folder, b"new").unwrap()).unwrap(), b"new");
        fs::write(&other, "precious").unwrap();
        fs::remove_file(&path).unwrap();
        symlink(&other, &path).unwrap();
        unpack(&folder, b"new").unwrap();
        assert!(!path.is_symlink());
        assert_eq!(fs::read(&other).unwrap(), b"precious");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_folder_that_is_a_link_or_open_to_others_is_refused() {
        let home = tempfile::tempdir().unwrap();
        let (open, link) = (home.path().join("open"), home.path().join("link"));
        fs::create_dir(&open).unwrap();
        fs::set_permissions(&open, fs::Permissions::from_mode(0o777)).unwrap();
        symlink(&open, &link).unwrap();
        let refusal = |folder: &Path| unpack(folder, b"x").unwrap_err().to_string();
        assert_eq!(refusal(&link), "it is a link");
        assert_eq!(refusal(&open), "it is open to other users");
        assert_eq!(refusal(&open.join("inner")), "other users could replace it");
        assert_eq!(fs::read_dir(&open).unwrap().count(), 0);
    }
}
