//! The files that attaching puts among the JVM's own, as its user, and takes away again.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rustix::fs::{AtFlags, Mode, OFlags, StatVfsMountFlags};
use rustix::io::Errno;
use rustix::process::geteuid;

use crate::live::{Jvm, Process, agent_library};

const TMP: &str = "/tmp";

/// A file that is removed when this is dropped.
pub struct Planted {
    folder: File,
    name: Option<String>,
}

impl Planted {
    /// The file that tells HotSpot that SIGQUIT asks it to listen. It looks in its working
    /// directory and then in `/tmp`, and heeds the first that it finds only if that is its user's.
    /// Its socket goes into `/tmp`, so nothing is gained if that cannot be written.
    pub fn trigger(process: &Process, jvm: &Jvm) -> Result<Self> {
        let name = format!(".attach_pid{}", process.own_pid);
        let planted = process.as_its_user(|| {
            for path in [&jvm.files.directory, Path::new(TMP)].map(|folder| folder.join(&name)) {
                if let Ok(found) = jvm.files.locate(&path).and_then(|it| it.metadata()) {
                    let (path, owner) = (path.display(), found.uid());
                    ensure!(owner == process.user.as_raw(), "{path} is user {owner}'s; remove it");
                }
            }
            let folder = jvm.files.locate(Path::new(TMP))?;
            match create(&folder, &name, Mode::RUSR) {
                Ok(_) => Ok(Self { folder, name: Some(name.clone()) }),
                // Another tool is attaching, or an attempt timed out.
                Err(Errno::EXIST) if jvm.files.locate(&Path::new(TMP).join(&name)).is_ok() => {
                    Ok(Self { folder, name: None })
                }
                Err(error) => bail!("{error}; give the JVM a {TMP} that it can write to"),
            }
        });
        planted.map_err(|why| why.context(format!("{TMP}/{name} cannot be made for the JVM")))
    }

    pub fn leave(mut self) {
        self.name = None;
    }
}

impl Drop for Planted {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let _ = rustix::fs::unlinkat(&self.folder, name, AtFlags::empty());
        }
    }
}

fn create(folder: &File, name: &str, mode: Mode) -> Result<File, Errno> {
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    rustix::fs::openat(folder, name, flags, mode).map(File::from)
}

/// The agent's library, where a JVM can load it.
pub struct Library {
    /// The JVM's name for it.
    pub path: PathBuf,
    _copy: Option<Planted>,
}

impl Library {
    pub fn offer(process: &Process, jvm: &Jvm) -> Result<Self> {
        // An agent whose socket was deleted makes another when it is loaded again.
        if let Some(path) = jvm.agent.clone().or_else(|| shared(process, jvm)) {
            return Ok(Self { path, _copy: None });
        }
        let mut refusals = Vec::new();
        for folder in [Path::new(TMP), &jvm.files.directory] {
            match process.as_its_user(|| Self::copy(jvm, folder)) {
                Ok(library) => return Ok(library),
                Err(why) => refusals.push(format!("{}: {why:#}", folder.display())),
            }
        }
        bail!(
            "there is no place from which process {} can load the agent ({}); mend one, {}",
            process.pid,
            refusals.join("; "),
            super::INSTEAD
        )
    }

    fn copy(jvm: &Jvm, path: &Path) -> Result<Self> {
        let folder = jvm.files.locate(path)?;
        let mount = rustix::fs::fstatvfs(&folder)?.f_flag;
        ensure!(!mount.contains(StatVfsMountFlags::NOEXEC), "it is mounted noexec");
        for above in path.ancestors().filter(|above| above.parent().is_some() || *above == path) {
            agent_library::check_guarded(
                &jvm.files.locate(above)?.metadata()?,
                geteuid().as_raw(),
            )?;
        }
        let name = format!("libtracecast-{:016x}.so", RandomState::new().hash_one(path));
        let mut file = create(&folder, &name, Mode::RUSR | Mode::XUSR)?;
        let library =
            Self { path: path.join(&name), _copy: Some(Planted { folder, name: Some(name) }) };
        file.write_all(agent_library::LIBRARY)?;
        Ok(library)
    }
}

/// The user's lasting copy, if the JVM can load that.
fn shared(process: &Process, jvm: &Jvm) -> Option<PathBuf> {
    let path = (process.user == geteuid()).then(agent_library::path)?.ok()?;
    let mount = rustix::fs::fstatvfs(jvm.files.locate(&path).ok()?).ok()?.f_flag;
    (jvm.shares(&path) && !mount.contains(StatVfsMountFlags::NOEXEC)).then_some(path)
}
