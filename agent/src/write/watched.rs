//! Samples the processes that the setting `watch` names, such as the database.

use std::fs::read_to_string;

use procfs_core::FromRead;
use procfs_core::process::{Io, Stat};
use tracecast_trace::{Nanos, Ticks, Watched};

use super::machine::{TICK, allowed_cores};
use crate::failure;

/// Each costs the writer some tens of microseconds a second.
const MOST_DESCENDANTS: usize = 2000;

pub struct Watcher(Vec<Process>);

struct Process {
    name: String,
    pid: u32,
    /// Tells it from a later process with the same id. `None` before the first look.
    born: Option<u64>,
}

impl Watcher {
    pub fn new(processes: &[(String, u32)]) -> Self {
        let process =
            |(name, pid): &(String, u32)| Process { name: name.clone(), pid: *pid, born: None };
        Self(processes.iter().map(process).collect())
    }

    /// A process that is gone gets one warning, and is then forgotten.
    pub fn sample(&mut self, at: Ticks) -> Vec<Watched> {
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
    fn sample(&mut self, at: Ticks) -> Option<Watched> {
        let born = stat(self.pid)?.starttime;
        if *self.born.get_or_insert(born) != born {
            return None;
        }
        let family = family(self.pid);
        let (cores, own) = (allowed_cores(self.pid), allowed_cores("self"));
        Some(Watched {
            at,
            name: self.name.clone(),
            cpu: Nanos(family.iter().filter_map(|&pid| stat(pid)).map(cpu_time).sum()),
            disk_bytes: family
                .iter()
                .filter_map(|&pid| disk_bytes(pid))
                .reduce(u64::saturating_add),
            shared_cores: cores.iter().filter(|core| own.contains(core)).count() as u32,
            cores,
        })
    }
}

/// The process and its descendants: PostgreSQL has one for each connection. A JVM that was started
/// by the watched process is not part of it.
fn family(pid: u32) -> Vec<u32> {
    let (mut family, mut next) = (vec![pid], 0);
    while let Some(pid) = family.get(next).filter(|_| family.len() < MOST_DESCENDANTS) {
        let children = read_to_string(format!("/proc/{pid}/task/{pid}/children"));
        let children = children.iter().flat_map(|list| list.split_whitespace());
        family.extend(children.flat_map(str::parse::<u32>).filter(|&it| it != std::process::id()));
        next += 1;
    }
    family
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
    fn the_times_of_a_process_and_its_reaped_children_are_summed_whatever_its_name() {
        let start = "7 (a) b (c) S 1 7 7 0 -1 4194560 900 0 0 0 100 20 3 4 20 0 1 0 555";
        let stat = Stat::from_read((start.to_owned() + &" 0".repeat(30)).as_bytes()).unwrap();
        assert_eq!((stat.starttime, cpu_time(stat)), (555, 1_270_000_000));
    }
}
