//! What Linux tells of the machine: its make-up, and the running totals of `mpstat` and `iostat`.

use std::fs::read_to_string;
use std::path::Path;

use procfs_core::process::Status;
use procfs_core::{
    CpuInfo, DiskStat, DiskStats, ExplicitSystemInfo, FromRead, FromReadSI, KernelStats,
    ProcessCGroups,
};
use tracecast_trace::{Disk, Machine, MachineCpu, Nanos};

use crate::clock;

/// The unit of CPU times in `/proc` is a hundredth of a second on every processor that HotSpot runs on.
pub const TICK: Nanos = Nanos(10_000_000);
const MOST_CORES: usize = 8192;

pub fn describe() -> Machine {
    let line = |path| read_to_string(path).unwrap_or_default().trim().to_owned();
    let processors = CpuInfo::from_file("/proc/cpuinfo").ok();
    let or_else =
        |cores: Vec<u32>, other| if cores.is_empty() { other } else { cores.len() as u32 };
    let cores = or_else(
        online_cores(),
        std::thread::available_parallelism().map_or(1, |it| it.get() as u32),
    );
    Machine {
        host: line("/proc/sys/kernel/hostname"),
        kernel: line("/proc/sys/kernel/osrelease"),
        processor: processors.as_ref().and_then(processor).unwrap_or(std::env::consts::ARCH.into()),
        cores,
        allowed_cores: or_else(allowed_cores("self"), cores),
        cpu_quota: cpu_quota("self"),
        clock: clock::source().into(),
    }
}

/// An Arm processor states no name, only the numbers of its maker and its design.
fn processor(info: &CpuInfo) -> Option<String> {
    info.model_name(0).map(String::from).or_else(|| {
        let (maker, part) = (info.get_field(0, "CPU implementer")?, info.get_field(0, "CPU part")?);
        Some(format!("Arm implementer {maker}, part {part}"))
    })
}

fn online_cores() -> Vec<u32> {
    parse_list(&read_to_string("/sys/devices/system/cpu/online").unwrap_or_default())
}

/// The numbers of a list such as `0-3,8`.
fn parse_list(list: &str) -> Vec<u32> {
    let range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
    };
    list.trim().split(',').filter_map(range).flatten().take(MOST_CORES).collect()
}

/// Those that are online. `process` is a folder's name in `/proc`.
pub fn allowed_cores(process: impl std::fmt::Display) -> Vec<u32> {
    // The process's name may be any bytes.
    let status = std::fs::read(format!("/proc/{process}/status")).unwrap_or_default();
    let status = Status::from_read(String::from_utf8_lossy(&status).as_bytes());
    let ranges = status.ok().and_then(|it| it.cpus_allowed_list).into_iter().flatten();
    let (online, allowed) = (online_cores(), ranges.flat_map(|(first, last)| first..=last));
    allowed.take(MOST_CORES).filter(|core| online.is_empty() || online.contains(core)).collect()
}

/// The tightest limit of the process's control group and those above it, in either version.
pub fn cpu_quota(process: impl std::fmt::Display) -> Option<f64> {
    let groups = ProcessCGroups::from_file(format!("/proc/{process}/cgroup")).ok()?;
    let limit = |folder: &Path| {
        let file = |name| read_to_string(folder.join(name)).ok();
        let both = file("cpu.max")
            .or_else(|| Some(file("cpu.cfs_quota_us")? + &file("cpu.cfs_period_us")?))?;
        let mut numbers = both.split_whitespace().map(|number| number.parse::<f64>().ok());
        Some(numbers.next()?? / numbers.next()??).filter(|cores| *cores > 0.0)
    };
    let folders = groups.0.iter().filter_map(|group| {
        let controllers = group.controllers.join(",");
        let has_cpu = controllers.is_empty() || group.controllers.iter().any(|name| name == "cpu");
        let path = group.pathname.trim_start_matches('/');
        has_cpu.then(|| Path::new("/sys/fs/cgroup").join(controllers).join(path))
    });
    folders
        .filter_map(|folder| folder.ancestors().filter_map(limit).reduce(f64::min))
        .reduce(f64::min)
}

pub fn cpu() -> Option<MachineCpu> {
    parse_cpu(&read_to_string("/proc/stat").ok()?)
}

fn parse_cpu(stat: &str) -> Option<MachineCpu> {
    // Only the counts of ticks are used, which need none of this.
    let system = ExplicitSystemInfo {
        boot_time_secs: 0,
        ticks_per_second: 1,
        page_size: 0,
        is_little_endian: true,
    };
    let it = <KernelStats as FromReadSI>::from_read(stat.as_bytes(), &system).ok()?.total;
    let time = |ticks: u64| Nanos(ticks * TICK.0);
    Some(MachineCpu {
        busy: time(it.user + it.nice + it.system + it.irq? + it.softirq?),
        idle: time(it.idle),
        io_wait: time(it.iowait?),
        stolen: time(it.steal?),
    })
}

/// Whole disks that have been used. A partition's activity is its disk's too.
pub fn disks() -> Vec<Disk> {
    let is_whole = |disk: &Disk| Path::new("/sys/block").join(&disk.name).join("device").exists();
    let stats = DiskStats::from_file("/proc/diskstats").into_iter().flat_map(|it| it.0);
    stats.map(totals_of).filter(|disk| disk.operations > 0 && is_whole(disk)).collect()
}

fn totals_of(disk: DiskStat) -> Disk {
    const SECTOR: u64 = 512;
    Disk {
        name: disk.name,
        operations: disk.reads + disk.writes,
        bytes: (disk.sectors_read + disk.sectors_written) * SECTOR,
        busy: Nanos(disk.time_in_progress * 1_000_000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arm_processors_of_different_designs_have_different_names() {
        let core =
            "processor\t: 0\nBogoMIPS\t: 243.75\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n\n";
        let info = CpuInfo::from_read(core.as_bytes()).unwrap();
        assert_eq!(processor(&info).unwrap(), "Arm implementer 0x41, part 0xd0c");
    }

    #[test]
    fn lists_of_cores_are_read() {
        assert_eq!(parse_list("0-2,8,10-11\n"), [0, 1, 2, 8, 10, 11]);
        assert!(parse_list("").is_empty());
        assert!(!allowed_cores("self").is_empty());
    }

    #[test]
    fn busy_time_leaves_out_waiting_and_what_the_hypervisor_took() {
        let cpu =
            parse_cpu("cpu  100 2 30 400 5 1 7 9 0 0\nctxt 1\nbtime 1\nprocesses 1\n").unwrap();
        let hundredths =
            [cpu.busy, cpu.idle, cpu.io_wait, cpu.stolen].map(|time| time.0 / 10_000_000);
        assert_eq!(hundredths, [140, 400, 5, 9]);
    }

    #[test]
    fn a_disks_reads_and_writes_are_summed() {
        let disk = totals_of(
            DiskStat::from_line(" 254 0 vda 10 1 80 5 20 2 160 6 0 7 11 0 0 0 0").unwrap(),
        );
        assert_eq!(
            disk,
            Disk { name: "vda".into(), operations: 30, bytes: 122_880, busy: Nanos(7_000_000) }
        );
    }
}
