//! What Linux tells of the machine: its make-up, and the running totals of `mpstat` and `iostat`.

use std::fs::read_to_string;
use std::path::Path;

use tracecast_trace::{Disk, Machine, MachineCpu, Nanos};

use crate::clock;

pub fn describe() -> Machine {
    let line = |path| read_to_string(path).unwrap_or_default().trim().to_owned();
    let processors = read_to_string("/proc/cpuinfo").unwrap_or_default();
    let status = read_to_string("/proc/self/status").unwrap_or_default();
    let cores = count_in_list(&line("/sys/devices/system/cpu/online"))
        .or_else(|| Some(std::thread::available_parallelism().ok()?.get() as u32))
        .unwrap_or(1);
    Machine {
        host: line("/proc/sys/kernel/hostname"),
        kernel: line("/proc/sys/kernel/osrelease"),
        processor: value_of(&processors, "model name").unwrap_or(std::env::consts::ARCH).into(),
        cores,
        allowed_cores: value_of(&status, "Cpus_allowed_list")
            .and_then(count_in_list)
            .map_or(cores, |allowed| allowed.min(cores)),
        cpu_quota: cpu_quota(),
        clock: clock::source().into(),
    }
}

fn value_of<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim())
}

/// How many numbers a list such as `0-3,8` holds.
fn count_in_list(list: &str) -> Option<u32> {
    let count = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?).map(|span| span + 1)
    };
    list.split(',').map(count).sum()
}

/// The tightest limit of the process's control group and those above it, in either version.
fn cpu_quota() -> Option<f64> {
    let groups = read_to_string("/proc/self/cgroup").ok()?;
    let limit = |folder: &Path| {
        let file = |name| read_to_string(folder.join(name)).ok();
        let both = file("cpu.max")
            .or_else(|| Some(file("cpu.cfs_quota_us")? + &file("cpu.cfs_period_us")?))?;
        let mut numbers = both.split_whitespace().map(|number| number.parse::<f64>().ok());
        Some(numbers.next()?? / numbers.next()??).filter(|cores| *cores > 0.0)
    };
    let folders = groups.lines().filter_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let has_cpu = controllers.is_empty() || controllers.split(',').any(|name| name == "cpu");
        has_cpu.then(|| {
            Path::new("/sys/fs/cgroup").join(controllers).join(path.trim_start_matches('/'))
        })
    });
    folders
        .filter_map(|folder| folder.ancestors().filter_map(limit).reduce(f64::min))
        .reduce(f64::min)
}

pub fn cpu() -> Option<MachineCpu> {
    parse_cpu(&read_to_string("/proc/stat").ok()?)
}

fn parse_cpu(stat: &str) -> Option<MachineCpu> {
    /// The unit of `/proc/stat` is a hundredth of a second on every processor that HotSpot runs on.
    const UNIT: u64 = 10_000_000;
    let totals = stat.lines().next()?.strip_prefix("cpu ")?.split_whitespace();
    let totals: Vec<u64> = totals.map_while(|number| number.parse().ok()).collect();
    let [user, nice, system, idle, io_wait, hard, soft, stolen] =
        totals.first_chunk()?.map(|total| total * UNIT);
    Some(MachineCpu {
        busy: Nanos(user + nice + system + hard + soft),
        idle: Nanos(idle),
        io_wait: Nanos(io_wait),
        stolen: Nanos(stolen),
    })
}

/// Whole disks that have been used. A partition's activity is its disk's too.
pub fn disks() -> Vec<Disk> {
    let is_whole = |disk: &Disk| Path::new("/sys/block").join(&disk.name).join("device").exists();
    let stats = read_to_string("/proc/diskstats").unwrap_or_default();
    stats
        .lines()
        .filter_map(parse_disk)
        .filter(|disk| disk.operations > 0 && is_whole(disk))
        .collect()
}

fn parse_disk(line: &str) -> Option<Disk> {
    const SECTOR: u64 = 512;
    let mut words = line.split_whitespace().skip(2);
    let name = words.next()?.to_owned();
    let totals: Vec<u64> = words.map_while(|number| number.parse().ok()).collect();
    let &[reads, _, sectors_read, _, writes, _, sectors_written, _, _, busy_ms] =
        totals.first_chunk()?;
    Some(Disk {
        name,
        operations: reads + writes,
        bytes: (sectors_read + sectors_written) * SECTOR,
        busy: Nanos(busy_ms * 1_000_000),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_cores_are_counted() {
        assert_eq!(count_in_list("0-3,8,10-11"), Some(7));
        assert_eq!(count_in_list(""), None);
    }

    #[test]
    fn busy_time_leaves_out_waiting_and_what_the_hypervisor_took() {
        let cpu = parse_cpu("cpu  100 2 30 400 5 1 7 9 0 0\ncpu0 1 1 1 1 1 1 1 1\n").unwrap();
        let hundredths =
            [cpu.busy, cpu.idle, cpu.io_wait, cpu.stolen].map(|time| time.0 / 10_000_000);
        assert_eq!(hundredths, [140, 400, 5, 9]);
    }

    #[test]
    fn a_disks_reads_and_writes_are_summed() {
        let disk = parse_disk(" 254 0 vda 10 1 80 5 20 2 160 6 0 7 11 0 0 0 0").unwrap();
        assert_eq!(
            disk,
            Disk { name: "vda".into(), operations: 30, bytes: 122_880, busy: Nanos(7_000_000) }
        );
    }
}
