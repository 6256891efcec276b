//! Ends a command that outgrows the machine, before the kernel picks a process to kill. That might
//! be the traced JVM.
//!
//! A sound trace can hold any number of call paths, names, threads and unfinished requests, and
//! each command keeps something else for them. A limit on each table would miss their products. So
//! one thread watches the process as a whole.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, process, thread};

use anyhow::{Context, Result, anyhow};
use procfs_core::process::Status;
use procfs_core::{FromRead, Meminfo, ProcessCGroups};

use crate::analysis::memory::Bytes;
use crate::view::export::discard_drafts;
use crate::view::terminal;

/// A process grows by some tens of megabytes in this time, at the most.
const PERIOD: Duration = Duration::from_millis(20);
/// The default is never lower, since the kernel can mostly find this much.
const LEAST: u64 = 256 << 20;

/// Zero until it is watched.
static LIMIT: AtomicU64 = AtomicU64::new(0);

/// Holds the process to `asked` bytes from now on, or else to most of what is free.
pub fn enforce(asked: Option<u64>) -> Result<()> {
    let is_watched = LIMIT.load(Relaxed) > 0;
    let in_machine = || Meminfo::from_file("/proc/meminfo").ok()?.mem_available;
    let usual =
        || Some((free(in_machine(), Path::new("/"))? / 4 * 3).max(LEAST)).filter(|_| !is_watched);
    if let Some(limit) = asked.or_else(usual) {
        LIMIT.store(limit.max(1), Relaxed);
        if !is_watched {
            thread::Builder::new().spawn(watch).context("no thread can be started")?;
        }
    }
    Ok(())
}

fn watch() {
    let used = || Some(Status::from_file("/proc/self/status").ok()?.rssanon? << 10);
    while used().is_none_or(|used| used <= LIMIT.load(Relaxed)) {
        thread::sleep(PERIOD);
    }
    terminal::progress("");
    terminal::fail(&anyhow!(
        "the traces need more than {} of memory; read fewer of them, or a part with --from and \
         --to, or record fewer methods, or allow more with --max-memory",
        Bytes::from(LIMIT.load(Relaxed))
    ));
    discard_drafts();
    process::exit(1);
}

/// What the machine has left, and each control group around the process: the least of those.
fn free(in_machine: Option<u64>, root: &Path) -> Option<u64> {
    let own =
        ProcessCGroups::from_file(root.join("proc/self/cgroup")).map_or(Vec::new(), |it| it.0);
    let groups = own.iter().filter_map(|group| {
        let path = group.pathname.trim_start_matches('/');
        match group.controllers.iter().any(|it| it == "memory") {
            true => Some(("memory", path, "memory.limit_in_bytes", "total_rss ")),
            false => (group.hierarchy == 0).then_some(("", path, "memory.max", "anon ")),
        }
    });
    let in_groups = groups.flat_map(|(mount, path, limit, used)| {
        Path::new(path).ancestors().filter_map(move |group| {
            let folder = root.join("sys/fs/cgroup").join(mount).join(group);
            let used = figure(&folder.join("memory.stat"), used).unwrap_or(0);
            Some(figure(&folder.join(limit), "")?.saturating_sub(used))
        })
    });
    in_groups.chain(in_machine).min()
}

/// The number after `label`, on the first line that starts with that.
fn figure(file: &Path, label: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_of_the_machine_and_the_groups_decides() {
        let root = tempfile::tempdir().unwrap();
        let free_with = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
            free(Some(9216), root.path())
        };
        assert_eq!(free(None, root.path()), None);
        assert_eq!(free_with("proc/self/cgroup", "4:memory:/old\n0::/pod/box\n"), Some(9216));
        assert_eq!(free_with("sys/fs/cgroup/pod/box/memory.max", "max\n"), Some(9216));
        assert_eq!(free_with("sys/fs/cgroup/pod/memory.max", "5000\n"), Some(5000));
        assert_eq!(free_with("sys/fs/cgroup/pod/memory.stat", "anon 700\nfile 9\n"), Some(4300));
        assert_eq!(free_with("sys/fs/cgroup/memory/memory.limit_in_bytes", "80\n"), Some(80));
    }
}
