//! The files of another process, by the paths that it would use.
//!
//! A path below `/proc/PID/root` will not do: an absolute link in it leads back to the caller's own
//! files, so a container could make root write to the host. The kernel resolves each path here as if
//! the process's root were the only one.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags, ResolveFlags};
use rustix::io::Errno;

use super::Process;

/// No file that is read here, of options or of counters, comes near it.
const LARGEST_FILE: u64 = 4 << 20;

pub struct FileSystem {
    root: File,
    /// Its working directory, by its own name for it.
    pub directory: PathBuf,
}

impl FileSystem {
    pub fn of(process: &Process) -> Result<Self> {
        let open = || {
            let root = File::open(process.entry("root"))?;
            let directory = inside(process, &fs::read_link(process.entry("cwd"))?);
            io::Result::Ok(Self { root, directory })
        };
        open().with_context(|| {
            format!("the files of process {} cannot be reached; run this as root", process.pid)
        })
    }

    /// A handle that gives no access by itself, so that taking it has no effect on a device or pipe.
    pub fn locate(&self, path: &Path) -> io::Result<File> {
        let (path, flags) = (self.directory.join(path), OFlags::PATH | OFlags::CLOEXEC);
        let within = ResolveFlags::IN_ROOT | ResolveFlags::NO_MAGICLINKS;
        match rustix::fs::openat2(&self.root, &path, flags, Mode::empty(), within) {
            // Linux before 5.6 lacks the call, and older container runtimes forbid it. It also
            // gives up if anything is mounted or renamed meanwhile.
            Err(Errno::NOSYS | Errno::PERM | Errno::AGAIN) => self.locate_without_links(&path),
            found => Ok(found?.into()),
        }
    }

    fn locate_without_links(&self, path: &Path) -> io::Result<File> {
        let flags = OFlags::PATH | OFlags::CLOEXEC | OFlags::NOFOLLOW;
        path.components().try_fold(self.root.try_clone()?, |folder, component| {
            let found = match component {
                Component::Normal(name) => rustix::fs::openat(folder, name, flags, Mode::empty())?,
                Component::ParentDir => return Err(Errno::XDEV.into()),
                _ => OwnedFd::from(folder),
            };
            let found = File::from(found);
            if found.metadata()?.is_symlink() { Err(Errno::LOOP.into()) } else { Ok(found) }
        })
    }

    /// `None` unless it is a plain file that can be read.
    pub fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let handle = self.locate(path).ok()?;
        handle.metadata().ok().filter(fs::Metadata::is_file)?;
        let mut bytes = Vec::new();
        File::open(path_to(&handle)).ok()?.take(LARGEST_FILE).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    pub fn read_text(&self, path: &Path) -> Option<String> {
        Some(String::from_utf8_lossy(&self.read(path)?).into_owned())
    }

    /// Whether this absolute path means the same file to the process as to this command.
    pub fn shares(&self, path: &Path) -> bool {
        let identity = |it: io::Result<fs::Metadata>| it.map(|it| (it.dev(), it.ino())).ok();
        let theirs = identity(self.locate(path).and_then(|handle| handle.metadata()));
        theirs.is_some() && theirs == identity(fs::metadata(path))
    }
}

/// The process's own name for a path that `/proc` gave. They differ after a `chroot`.
pub fn inside(process: &Process, path: &Path) -> PathBuf {
    let root = fs::read_link(process.entry("root")).unwrap_or_default();
    Path::new("/").join(path.strip_prefix(root).unwrap_or(path))
}

/// A path that leads to an open file, whatever has become of its name.
pub fn path_to(handle: &File) -> PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(handle)).into()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_path_leads_out_of_the_root() {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("root");
        fs::create_dir_all(root.join("work")).unwrap();
        fs::write(outer.path().join("outside"), "host").unwrap();
        fs::write(root.join("work/inside"), "guest").unwrap();
        symlink(outer.path(), root.join("tmp")).unwrap();
        let files = FileSystem { root: File::open(&root).unwrap(), directory: "/work".into() };
        assert_eq!(files.read_text(Path::new("inside")).unwrap(), "guest");
        assert!(files.locate_without_links(Path::new("/work/inside")).is_ok());
        for path in ["/tmp/outside", "/../outside", "/work/../../outside"].map(Path::new) {
            assert!(files.locate(path).is_err(), "{path:?}");
            assert!(files.locate_without_links(path).is_err(), "{path:?}");
        }
    }
}
