//! Samples the processes that the setting `watch` names, such as the database.

use std::collections::HashMap;
use std::fs::{read_dir, read_to_string};

use procfs_core::FromRead;
use procfs_core::process::{Io, Schedstat, Stat};
use tracecast_trace::{Nanos, Ticks, Watched, WatchedLimits};

use super::machine::{TICK, allowed_cores, cpu_quota};
use crate::failure;

/// Each costs the writer some tens of microseconds a second.
const MOST_THREADS: usize = 2000;

pub struct Watcher(Vec<Process>);

struct Process {
    name: String,
    pid: u32,
    /// Tells it from a later process with the same id. `None` before the first look.
    born: Option<u64>,
    /// Each thread's wait for a core at the last look. It is lost when the thread ends.
    waits: HashMap<u32, u64>,
    waited: Nanos,
}

impl Watcher {
    pub fn new(processes: &[(String, u32)]) -> Self {
        let process = |(name, pid): &(String, u32)| Process {
            name: name.clone(),
            pid: *pid,
            born: None,
            waits: HashMap::new(),
            waited: Nanos(0),
        };
        Self(processes.iter().map(process).collect())
    }

    /// A process that is gone gets one warning, and is then forgotten.
    pub fn sample(&mut self, at: Ticks) -> Vec<(Watched, WatchedLimits)> {
        let mut samples = Vec::new();
        self.0.retain_mut(|process| {
            let sample = process.sample(at);
            if sample.is_none() {
                let Process { name, pid, .. } = process;
                failure::warn(format!(
                    "watch={name}:{pid} has ended, or is no process that this JVM can see; it is \
                     not watched from here on"
                ));
            }
            sample.map(|sample| samples.push(sample)).is_some()
        });
        samples
    }
}

impl Process {
    fn sample(&mut self, at: Ticks) -> Option<(Watched, WatchedLimits)> {
        let born = stat(self.pid)?.starttime;
        if *self.born.get_or_insert(born) != born {
            return None;
        }
        let (family, threads) = family(self.pid);
        let limits = WatchedLimits {
            at,
            name: self.name.clone(),
            cpu_quota: own_quota(self.pid),
            run_queue: self.run_queue(&threads),
        };
        let (cores, own) = (allowed_cores(self.pid), allowed_cores("self"));
        let watched = Watched {
            at,
            name: self.name.clone(),
            cpu: Nanos(family.iter().filter_map(|&pid| stat(pid)).map(cpu_time).sum()),
            disk_bytes: family
                .iter()
                .filter_map(|&pid| disk_bytes(pid))
                .reduce(u64::saturating_add),
            shared_cores: cores.iter().filter(|core| own.contains(core)).count() as u32,
            cores,
        };
        Some((watched, limits))
    }

    fn run_queue(&mut self, threads: &[(u32, u32)]) -> Option<Nanos> {
        let waits = HashMap::from_iter(threads.iter().filter_map(|&(pid, thread)| {
            let times =
                Schedstat::from_file(format!("/proc/{pid}/task/{thread}/schedstat")).ok()?;
            Some((thread, times.run_delay))
        }));
        let before = std::mem::replace(&mut self.waits, waits);
        for (thread, wait) in &self.waits {
            self.waited.0 += wait.saturating_sub(before.get(thread).copied().unwrap_or(0));
        }
        (!self.waits.is_empty()).then_some(self.waited)
    }
}

/// The quota of the JVM's own group is in the JVM's node already.
fn own_quota(pid: u32) -> Option<f64> {
    let group = |process: &str| read_to_string(format!("/proc/{process}/cgroup")).ok();
    cpu_quota(pid).filter(|_| group(&pid.to_string()) != group("self"))
}

/// The process and its descendants, and each one's threads: PostgreSQL has a process for each
/// connection. A JVM that was started by the watched process is not part of it.
fn family(pid: u32) -> (Vec<u32>, Vec<(u32, u32)>) {
    let (mut family, mut threads, mut next) = (vec![pid], Vec::new(), 0);
    while let Some(&pid) = family.get(next).filter(|_| threads.len() < MOST_THREADS) {
        let entries = read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        let own = entries.filter_map(|it| it.file_name().to_str()?.parse::<u32>().ok());
        // The kernel lists a child under the thread that started it.
        for thread in own.take(MOST_THREADS / 2) {
            let children = read_to_string(format!("/proc/{pid}/task/{thread}/children"));
            let children = children.iter().flat_map(|list| list.split_whitespace());
            let children = children.flat_map(str::parse::<u32>);
            family.extend(children.filter(|&it| it != std::process::id()));
            threads.push((pid, thread));
        }
        next += 1;
    }
    family.truncate(MOST_THREADS);
    (family, threads)
}

fn stat(pid: u32) -> Option<Stat> {
    Stat::from_file(format!("/proc/{pid}/stat")).ok()
}

/// With that of the children which it has waited for.
fn cpu_time(it: Stat) -> u64 {
    (it.utime + it.stime).saturating_add_signed(it.cutime + it.cstime) * TICK.0
}

/// Only the process's own user may read this.
fn disk_bytes(pid: u32) -> Option<u64> {
    let io = Io::from_file(format!("/proc/{pid}/io")).ok()?;
    Some(io.read_bytes.saturating_add(io.write_bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_that_another_thread_started_is_of_the_family() {
        let (started, ended) = (std::sync::mpsc::channel(), std::sync::mpsc::channel::<()>());
        let thread = std::thread::spawn(move || {
            let mut child = std::process::Command::new("sleep").arg("60").spawn().unwrap();
            started.0.send(child.id()).unwrap();
            let _ = ended.1.recv();
            child.kill().and_then(|()| child.wait()).unwrap();
        });
        let child = started.1.recv().unwrap();
        let (family, threads) = family(std::process::id());
        drop(ended.0);
        thread.join().unwrap();
        assert!(family.contains(&child) && threads.contains(&(child, child)), "{family:?}");
    }

    #[test]
    fn the_times_of_a_process_and_its_reaped_children_are_summed_whatever_its_name() {
        let start = "7 (a) b (c) S 1 7 7 0 -1 4194560 900 0 0 0 100 20 3 4 20 0 1 0 555";
        let stat = Stat::from_read((start.to_owned() + &" 0".repeat(30)).as_bytes()).unwrap();
        assert_eq!((stat.starttime, cpu_time(stat)), (555, 1_270_000_000));
    }
}
