//! Reads what `mpstat` and `iostat -x` printed on a remote server, on Linux or Solaris.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, anyhow};
use tracecast_control::read_text;

use super::servers::DiskLoad;

const LARGEST_FILE: u64 = 64 << 20;

/// The number of cores, if it says, and their busy share.
pub fn read_mpstat(path: &Path) -> Result<(Option<u32>, f64)> {
    mpstat(&read_text(path, LARGEST_FILE)?).ok_or_else(|| {
        anyhow!(
            "{} has no figures under a heading with CPU and %idle; save all that `mpstat 1 60` \
             prints while the trace is recorded",
            path.display()
        )
    })
}

/// The busiest device.
pub fn read_iostat(path: &Path) -> Result<DiskLoad> {
    iostat(&read_text(path, LARGEST_FILE)?).ok_or_else(|| {
        anyhow!(
            "{} has no figures under a heading with r/s, w/s and %util; save all that \
             `iostat -x 1 60` prints while the trace is recorded",
            path.display()
        )
    })
}

/// A line under a heading.
struct Row<'a> {
    /// How many headings came before its own.
    report: usize,
    /// By their headings.
    cells: BTreeMap<&'a str, &'a str>,
    /// It is one of `mpstat`'s closing lines, which have a word in place of the time.
    is_average: bool,
}

impl Row<'_> {
    fn number(&self, names: &[&str]) -> Option<f64> {
        let cell = names.iter().find_map(|name| self.cells.get(name))?;
        cell.replace(',', ".").parse().ok().filter(|number| (0.0..1e12).contains(number))
    }
}

/// The lines under the headings that have one of `marks`. Columns are matched from the right,
/// since the time on the left is one word or two. `iostat` breaks the line after a long name.
fn rows<'a>(text: &'a str, marks: &[&str]) -> Vec<Row<'a>> {
    let (mut heading, mut reports, mut rows) = (Vec::new(), 0usize, Vec::new());
    let mut name = None;
    for line in text.lines() {
        let mut words: Vec<&str> = line.split_whitespace().collect();
        if words.iter().any(|word| marks.contains(word)) {
            let first = words.iter().position(|word| *word == "CPU").unwrap_or(0);
            (heading, reports, name) = (words.split_off(first), reports + 1, None);
        } else if let [word] = words[..] {
            name = Some(word);
        } else if !words.is_empty() {
            words.splice(..0, name.take().filter(|_| words.len() + 1 == heading.len()));
            let is_average = words.len() > heading.len() && !words[0].starts_with(char::is_numeric);
            let cells = heading.iter().copied().rev().zip(words.iter().copied().rev()).collect();
            let fits = reports > 0 && words.len() >= heading.len();
            rows.extend(fits.then(|| Row { report: reports - 1, cells, is_average }));
        }
    }
    rows
}

/// Where there are several reports, the first is since the machine started.
fn without_first(rows: &mut Vec<Row<'_>>) {
    if let Some(first) = rows.first().map(|row| row.report)
        && rows.iter().any(|row| row.report > first)
    {
        rows.retain(|row| row.report > first);
    }
}

fn mpstat(text: &str) -> Option<(Option<u32>, f64)> {
    const IDLE: [&str; 2] = ["%idle", "idl"];
    let mut rows = rows(text, &IDLE);
    rows.retain(|row| {
        row.cells.contains_key("CPU") && row.number(&IDLE).is_some_and(|it| it <= 100.0)
    });
    if rows.first()?.cells.contains_key("idl") {
        without_first(&mut rows);
    }
    let cores: BTreeSet<u32> = rows.iter().flat_map(|row| row.cells["CPU"].parse()).collect();
    let banner =
        text.lines().find_map(|line| line.split_once(" CPU)")?.0.rsplit_once('(')?.1.parse().ok());
    let mut cores = u32::try_from(cores.len()).ok().filter(|&cores| cores > 0);
    if rows.iter().any(|row| row.cells["CPU"].parse::<u32>().is_err()) {
        rows.retain(|row| row.cells["CPU"].parse::<u32>().is_err());
        cores = banner.or(cores);
    }
    if rows.iter().any(|row| !row.is_average) {
        rows.retain(|row| !row.is_average);
    }
    let unused = |row: &Row<'_>| -> f64 {
        [&IDLE[..], &["%iowait", "wt"], &["%steal"]].iter().filter_map(|it| row.number(it)).sum()
    };
    let unused = rows.iter().map(unused).sum::<f64>() / rows.len() as f64;
    Some((cores.filter(|&cores| cores > 0), (1.0 - unused / 100.0).max(0.0)))
}

fn iostat(text: &str) -> Option<DiskLoad> {
    const BUSY: [&str; 2] = ["%util", "%b"];
    let load = |row: &Row<'_>| {
        let operations = row.number(&["r/s"])? + row.number(&["w/s"])?;
        Some(DiskLoad { operations, utilization: (row.number(&BUSY)? / 100.0).min(1.0) })
    };
    let mut rows = rows(text, &BUSY);
    rows.retain(|row| load(row).is_some());
    without_first(&mut rows);
    // With -z, a device is missing from the reports in which it was idle.
    let reports = (rows.last()?.report - rows[0].report + 1) as f64;
    let mut devices = BTreeMap::new();
    for row in &rows {
        let name = ["Device", "Device:", "device"].iter().find_map(|it| row.cells.get(it))?;
        let sum = devices.entry(name).or_insert(DiskLoad { operations: 0.0, utilization: 0.0 });
        let DiskLoad { operations, utilization } = load(row)?;
        sum.operations += operations / reports;
        sum.utilization += utilization / reports;
    }
    devices.into_values().max_by(|a, b| a.utilization.total_cmp(&b.utilization))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINUX: &str = "Linux 6.1.0 (db) \t12/25/26 \t_x86_64_\t(4 CPU)

10:03:49 AM  CPU    %usr   %nice    %sys %iowait    %irq   %soft  %steal  %guest  %gnice   %idle
10:03:50 AM  all   20.00    0.00    5.00   10.00    0.00    0.00    0.00    0.00    0.00   65.00
10:03:50 AM    0   80.00    0.00   20.00    0.00    0.00    0.00    0.00    0.00    0.00    0.00
10:03:51 AM  all   70,00    0,00    5,00    0,00    0,00    0,00    5,00    0,00    0,00   20,00
Average:     all   45.00    0.00    5.00    5.00    0.00    0.00    2.50    0.00    0.00   42.50
";

    #[test]
    fn mpstat_gives_the_cores_and_their_mean_load() {
        assert_eq!(mpstat(LINUX), Some((Some(4), 0.5)));
        let lines: Vec<&str> = LINUX.lines().collect();
        assert_eq!(mpstat(&[lines[2], lines[6]].join("\r\n")), Some((None, 0.5)));
        let report = |idle| format!("CPU minf usr sys wt idl\n0 1 9 9 0 {idle}\n1 1 9 9 0 100\n");
        assert_eq!(mpstat(&(report(99) + &report(50))), Some((Some(2), 0.25)));
        assert_eq!(mpstat(lines[3]), None);
    }

    #[test]
    fn iostat_gives_the_busiest_device_without_the_report_since_boot() {
        let report = |busy| {
            format!(
                "avg-cpu:  %user   %nice %system %iowait  %steal   %idle\n 1 2 3 4 5 85\n\n\
                 Device r/s rkB/s w/s wkB/s aqu-sz x %util\nsda 900 1 0 0 0 0 1\n\
                 a-long-name\n 30 1 10 1 0 0 {busy}\n\n"
            )
        };
        let load = iostat(&[report(99), report(25), report(75)].concat());
        assert_eq!(load, Some(DiskLoad { operations: 40.0, utilization: 0.5 }));
        assert_eq!(iostat("Device tps kB_read/s\nsda 1 2"), None);
    }
}
