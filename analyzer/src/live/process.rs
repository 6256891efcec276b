//! Another process, as `/proc` shows it.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};
use procfs_core::FromRead;
use procfs_core::process::Status;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Gid, Pid, Signal, Uid, getegid, geteuid};

/// It holds the process's folder in `/proc` open. That is a pidfd: whatever is read or sent through
/// it concerns this process, and fails once it is gone, even if another has its id by then.
pub struct Process {
    pub pid: u32,
    /// Its id in its own pid namespace.
    pub own_pid: u32,
    pub user: Uid,
    group: Gid,
    groups: Vec<Gid>,
    folder: OwnedFd,
}

fn status(folder: &OwnedFd) -> Result<Status> {
    Ok(Status::from_read(read(folder, "status")?.as_bytes())?)
}

fn read(folder: &OwnedFd, name: &str) -> io::Result<String> {
    let file = rustix::fs::openat(folder, name, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
    let mut bytes = Vec::new();
    File::from(file).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Process {
    pub fn open(pid: u32) -> Result<Self> {
        let missing = || anyhow!("there is no process {pid}; `tracecast ps` lists the JVMs");
        let folder = OwnedFd::from(File::open(format!("/proc/{pid}")).map_err(|_| missing())?);
        let status = status(&folder).map_err(|error| match error.is::<io::Error>() {
            true => missing(),
            false => error.context(format!("/proc/{pid}/status is not as Linux writes it")),
        })?;
        let leader = status.tgid as u32;
        ensure!(leader == pid, "{pid} is a thread of process {leader}; give {leader}");
        Ok(Self {
            pid,
            own_pid: status.nspid.and_then(|mut ids| ids.pop()).map_or(pid, |id| id as u32),
            user: Uid::from_raw(status.euid),
            group: Gid::from_raw(status.egid),
            groups: status.groups.into_iter().map(Gid::from_raw).collect(),
            folder,
        })
    }

    /// The ids of all processes, in order.
    pub fn ids() -> Result<Vec<u32>> {
        let entries = fs::read_dir("/proc").context("/proc cannot be read")?.flatten();
        let mut ids: Vec<u32> =
            entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// One of the files in its folder.
    pub fn read(&self, name: &str) -> io::Result<String> {
        read(&self.folder, name)
    }

    /// A path to an entry of its folder, such as `root`.
    pub fn entry(&self, name: &str) -> PathBuf {
        format!("/proc/self/fd/{}/{name}", self.folder.as_raw_fd()).into()
    }

    pub fn name(&self) -> String {
        self.read("comm").unwrap_or_default().trim_end().to_owned()
    }

    /// The oldest first. The kernel keeps the first 15 bytes of each.
    pub fn thread_names(&self) -> Vec<String> {
        let threads = fs::read_dir(self.entry("task")).into_iter().flatten().flatten();
        let names = threads.filter_map(|it| fs::read_to_string(it.path().join("comm")).ok());
        names.map(|name| name.trim_end().to_owned()).collect()
    }

    pub fn user_name(&self) -> String {
        let user = nix::unistd::User::from_uid(self.user.as_raw().into()).ok().flatten();
        user.map_or_else(|| self.user.as_raw().to_string(), |user| user.name)
    }

    fn state(&self) -> Option<char> {
        status(&self.folder).ok()?.state.chars().next()
    }

    pub fn has_exited(&self) -> bool {
        matches!(self.state(), None | Some('Z' | 'X'))
    }

    /// Waits a little: a process closes its sockets some time before it is seen to be gone.
    pub fn is_exiting(&self) -> bool {
        (0..100).any(|_| {
            thread::sleep(Duration::from_millis(50));
            self.has_exited()
        })
    }

    pub fn check_running(&self) -> Result<()> {
        let pid = self.pid;
        ensure!(!self.has_exited(), "process {pid} has exited");
        match self.state() {
            Some('T') => bail!("process {pid} is stopped; let it go on with `kill -CONT {pid}`"),
            Some('t') => bail!("process {pid} is stopped by a debugger; let it go on first"),
            _ => Ok(()),
        }
    }

    pub fn catches(&self, signal: Signal) -> bool {
        status(&self.folder).is_ok_and(|it| it.sigcgt >> (signal.as_raw() - 1) & 1 == 1)
    }

    pub fn signal(&self, signal: Signal) -> Result<()> {
        let sent = rustix::process::pidfd_send_signal(&self.folder, signal);
        match (sent, Pid::from_raw(self.pid as i32)) {
            // Linux before 5.1 lacks the call, and older container runtimes forbid it.
            (Err(Errno::NOSYS | Errno::PERM), Some(pid)) if !self.has_exited() => {
                rustix::process::kill_process(pid, signal)
            }
            _ => sent,
        }
        .with_context(|| format!("process {} cannot be signalled", self.pid))
    }

    fn is_ours(&self) -> bool {
        (self.user, self.group) == (geteuid(), getegid())
    }

    /// HotSpot asks for the same group as well as the same user.
    pub fn check_permitted(&self) -> Result<()> {
        let pid = self.pid;
        match geteuid() {
            us if us.is_root() || self.is_ours() => Ok(()),
            us if us == self.user => bail!(
                "process {pid} runs in group {}, and this command in group {}; run it in that \
                 group, with `sg`, or as root",
                self.group.as_raw(),
                getegid().as_raw()
            ),
            _ => bail!(
                "process {pid} belongs to user {}; run this command as that user, or as root",
                self.user_name()
            ),
        }
    }

    /// Does `work` with the process's user and groups. Linux keeps those for each thread, so one
    /// is started for it, and the rest of the command stays who it was.
    pub fn as_its_user<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if self.is_ours() {
            return work();
        }
        self.check_permitted()?;
        let change = || {
            rustix::thread::set_thread_groups(&self.groups)?;
            rustix::thread::set_thread_res_gid(None, self.group, None)?;
            rustix::thread::set_thread_res_uid(None, self.user, None)
        };
        let as_user = || {
            change().with_context(|| {
                format!("this command cannot act as user {}; run it as that user", self.user_name())
            })?;
            work()
        };
        let done = thread::scope(|scope| scope.spawn(as_user).join());
        done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
