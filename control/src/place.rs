//! Where a path that is to be written leads.
//!
//! In a folder that others can write to, such as `/tmp`, they can plant a link or a pipe under a
//! name that is about to be used, and so choose which file is changed or who gets the data. The
//! kernel's `fs.protected_symlinks` may be off, and covers only the sticky folder itself. So the
//! path is walked here, and in or below such a folder only the user's and root's links and pipes
//! are accepted.

use std::fs::{self, File, Metadata};
use std::io::{Error, Result};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The kernel's own limit.
const MOST_LINKS: u32 = 40;
const WRITABLE_BY_OTHERS: u32 = 0o022;

pub struct Place {
    /// With no link in it, but for those of `/proc`, which only the kernel can follow.
    pub path: PathBuf,
    /// A pipe, a device or an open descriptor, which is written to and not replaced.
    pub is_stream: bool,
}

impl Place {
    /// The file and its folders need not exist.
    pub fn find(path: &Path) -> Result<Self> {
        Walk { links: 0, is_shared: false }.along(&std::path::absolute(path)?, Path::new("/"))
    }

    pub fn open_stream(&self) -> Result<File> {
        File::options().append(true).open(&self.path)
    }
}

struct Walk {
    links: u32,
    is_shared: bool,
}

impl Walk {
    fn along(&mut self, path: &Path, start: &Path) -> Result<Place> {
        let mut place = Place { path: start.to_owned(), is_stream: false };
        for part in path.components() {
            place = self.step(&place.path, part.as_ref())?;
        }
        Ok(place)
    }

    fn step(&mut self, folder: &Path, name: &Path) -> Result<Place> {
        let path = folder.join(name);
        self.is_shared |= folder.metadata().is_ok_and(|it| it.mode() & WRITABLE_BY_OTHERS != 0);
        let found = match path.symlink_metadata() {
            Ok(found) if !found.is_file() && !found.is_dir() => found,
            _ => return Ok(Place { path, is_stream: false }),
        };
        if self.is_shared && !is_trusted(&found) {
            let kind = if found.is_symlink() { "link" } else { "pipe or device" };
            return Err(refusal(
                &path,
                &format!("a {kind} that another user put in a shared folder"),
            ));
        }
        if !found.is_symlink() || is_procfs(folder) {
            return Ok(Place { is_stream: !path.is_dir(), path });
        }
        self.links += 1;
        if self.links > MOST_LINKS {
            return Err(refusal(&path, "in a loop of links"));
        }
        self.along(&fs::read_link(&path)?, folder)
    }
}

fn refusal(path: &Path, fault: &str) -> Error {
    Error::other(format!("{} is {fault}; choose another place", path.display()))
}

fn is_trusted(found: &Metadata) -> bool {
    [0, rustix::process::geteuid().as_raw()].contains(&found.uid())
}

fn is_procfs(folder: &Path) -> bool {
    rustix::fs::statfs(folder).is_ok_and(|it| it.f_type == rustix::fs::PROC_SUPER_MAGIC)
}
