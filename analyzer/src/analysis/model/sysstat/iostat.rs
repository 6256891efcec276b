//! The output of `iostat -x`.

use std::collections::BTreeMap;

use super::{DiskLoad, Refusal, banner, number};

const DEVICE: [&str; 3] = ["Device", "Device:", "device"];

/// The figures by their device and their heading. `-h` spreads a device's over several tables.
type Report<'a> = BTreeMap<&'a str, BTreeMap<&'a str, f64>>;

/// What one run of the command printed.
#[derive(Default)]
struct Run<'a> {
    reports: Vec<Report<'a>>,
    first: First,
}

/// What a run's first report is about.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum First {
    SinceBoot,
    /// The run's first lines are missing, so a report that stands alone was picked out.
    #[default]
    Unknown,
    /// `-y` leaves out the report since boot, but not the empty line after it.
    Interval,
}

fn runs(text: &str) -> Vec<Run<'_>> {
    let (mut runs, mut run) = (Vec::new(), Run::default());
    let (mut heading, mut first_heading, mut long_name) = (Vec::new(), None, None);
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let mut words = Vec::from_iter(line.split_whitespace());
        if banner(line).is_some() {
            let gap = lines.clone().take_while(|line| line.trim().is_empty()).count();
            let first = if gap == 2 { First::Interval } else { First::SinceBoot };
            runs.push(std::mem::replace(&mut run, Run { first, ..Run::default() }));
            (heading, first_heading) = (Vec::new(), None);
        } else if words.iter().any(|word| DEVICE.contains(word)) && words.len() > 3 {
            if *first_heading.get_or_insert_with(|| words.clone()) == words {
                run.reports.push(Report::new());
            }
            // Solaris prints no first line.
            if words.contains(&"device") {
                run.first = First::SinceBoot;
            }
            (heading, long_name) = (words, None);
        } else if let [word] = words[..] {
            // The line is broken after it.
            long_name = Some(word);
        } else if let Some(report) = run.reports.last_mut() {
            words.splice(..0, long_name.take().filter(|_| words.len() + 1 == heading.len()));
            let cells = || heading.iter().zip(&words).filter(|_| words.len() == heading.len());
            let device = cells().find(|(name, _)| DEVICE.contains(name)).map(|(_, cell)| *cell);
            if let Some(device) = device.filter(|device| number(device).is_none()) {
                let figures = cells().filter_map(|(name, cell)| Some((*name, number(cell)?)));
                report.entry(device).or_default().extend(figures);
            }
        }
    }
    runs.push(run);
    runs
}

fn load(figures: &BTreeMap<&str, f64>) -> Option<DiskLoad> {
    let both = figures.get("r/s").zip(figures.get("w/s")).map(|(reads, writes)| reads + writes);
    let busy = figures.get("%util").or(figures.get("%b"))?;
    let operations = both.or(figures.get("tps").copied())?;
    Some(DiskLoad { operations, utilization: (busy / 100.0).min(1.0) })
}

/// The busiest device.
pub fn read(text: &str) -> Result<DiskLoad, Refusal> {
    let runs = runs(text);
    let mut all = runs.iter().flat_map(|run| &run.reports).flat_map(Report::values);
    all.find_map(load).ok_or(Refusal::NoFigures)?;
    let reports = Vec::from_iter(runs.iter().flat_map(|run| {
        let is_measured = run.first != First::SinceBoot && run.reports.len() == 1;
        run.reports.iter().skip(usize::from(!is_measured))
    }));
    // With -z, a device is missing from the reports in which it was idle.
    let (idle, count) = (DiskLoad { operations: 0.0, utilization: 0.0 }, reports.len() as f64);
    let mut devices = BTreeMap::new();
    for (device, figures) in reports.iter().copied().flatten() {
        let (mean, load) = (devices.entry(device).or_insert(idle), load(figures).unwrap_or(idle));
        mean.operations += load.operations / count;
        mean.utilization += load.utilization / count;
    }
    let busiest = devices.into_values().max_by(|a, b| a.utilization.total_cmp(&b.utilization));
    if reports.is_empty() { Err(Refusal::SinceBoot) } else { Ok(busiest.unwrap_or(idle)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_busiest_device_without_the_report_since_boot() {
        let report = |busy| {
            format!(
                "avg-cpu:  %user   %nice %system %iowait  %steal   %idle\n 1 2 3 4 5 85\n\n\
                 Device r/s rkB/s w/s wkB/s aqu-sz x %util\nsda 900 1 0 0 0 0 1\n\
                 a-long-name\n 30 1 10 1 0 0 {busy}\n\n"
            )
        };
        let load = read(&[report(99), report(25), report(75)].concat());
        assert_eq!(load, Ok(DiskLoad { operations: 40.0, utilization: 0.5 }));
        assert_eq!(read("Device tps kB_read/s kB_wrtn/s\nsda 1 2 3"), Err(Refusal::NoFigures));
    }

    #[test]
    fn the_first_report_of_solaris_is_since_boot() {
        let report =
            |busy| format!("extended device statistics\nr/s w/s %b device\n3 1 {busy} c0\n");
        let load = read(&(report(99) + &report(25)));
        assert_eq!(load, Ok(DiskLoad { operations: 4.0, utilization: 0.25 }));
        assert_eq!(read(&report(99)), Err(Refusal::SinceBoot));
    }
}
