//! Samples the processes that the setting `watch` names, such as the database.

use std::fs::read_to_string;

use tracecast_trace::{Nanos, Ticks, Watched};

use crate::failure;

/// The unit of `/proc/PID/stat` is a hundredth of a second on every processor that HotSpot runs on.
const UNIT: u64 = 10_000_000;
/// Each costs the writer some tens of microseconds a second.
const MOST_DESCENDANTS: usize = 2000;
const MOST_CORES: usize = 8192;

pub struct Watcher(Vec<Process>);

struct Process {
    name: String,
    pid: u32,
    /// Tells it from a later process with the same id. `None` before the first look.
    born: Option<u64>,
}

#[derive(Debug, PartialEq)]
struct Stat {
    /// With that of the children which it has waited for.
    cpu: u64,
    born: u64,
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
        let born = stat(self.pid)?.born;
        if *self.born.get_or_insert(born) != born {
            return None;
        }
        let family = family(self.pid);
        let (cores, own) = (cores(self.pid), cores(std::process::id()));
        Some(Watched {
            at,
            name: self.name.clone(),
            cpu: Nanos(family.iter().filter_map(|&pid| stat(pid)).map(|it| it.cpu * UNIT).sum()),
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
    parse_stat(&String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/stat")).ok()?))
}

/// The name in brackets may hold anything, so the fields are counted from its end.
fn parse_stat(text: &str) -> Option<Stat> {
    let fields: Vec<&str> = text.rsplit_once(')')?.1.split_whitespace().collect();
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    Some(Stat { cpu: (14..=17).map(field).sum::<Option<u64>>()?, born: field(22)? })
}

/// Only the process's own user may read this.
fn disk_bytes(pid: u32) -> Option<u64> {
    let text = read_to_string(format!("/proc/{pid}/io")).ok()?;
    let total = |key| text.lines().find_map(|line| line.strip_prefix(key)?.parse::<u64>().ok());
    Some(total("read_bytes: ")?.saturating_add(total("write_bytes: ")?))
}

fn cores(pid: u32) -> Vec<u32> {
    let status = std::fs::read(format!("/proc/{pid}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"));
    let online = parse_list(&read_to_string("/sys/devices/system/cpu/online").unwrap_or_default());
    let mut cores = parse_list(list.unwrap_or_default());
    cores.retain(|core| online.is_empty() || online.contains(core));
    cores
}

/// The numbers of a list such as `0-3,8`.
fn parse_list(list: &str) -> Vec<u32> {
    let range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
    };
    list.trim().split(',').filter_map(range).flatten().take(MOST_CORES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_times_of_a_process_and_its_reaped_children_are_summed_whatever_its_name() {
        let line = "7 (a) b (c) S 1 7 7 0 -1 4194560 900 0 0 0 100 20 3 4 20 0 1 0 555 1000 10";
        assert_eq!(parse_stat(line), Some(Stat { cpu: 127, born: 555 }));
        assert_eq!(parse_stat("7 (a) S 1"), None);
        assert_eq!(parse_list("\t0-2,8\n"), [0, 1, 2, 8]);
    }
}
