//! The output of `mpstat`.

use std::collections::BTreeSet;

use super::{Refusal, banner, number};

/// By how many points a row's rounded shares may miss their sum.
const ROUNDING: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Load {
    /// Those that `busy` is a share of, if the file says.
    pub cores: Option<u32>,
    /// The machine has others, of which nothing is known.
    pub is_part: bool,
    pub busy: f64,
}

struct Heading<'a> {
    /// The words before `CPU`.
    time: Vec<&'a str>,
    /// How many columns of `-T` follow that.
    topology: usize,
    figures: Vec<&'a str>,
    is_first: bool,
}

#[derive(Clone, Copy)]
struct Row {
    /// `None` for all of them.
    core: Option<u32>,
    busy: f64,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Interval,
    /// A closing line, which has a word in place of the time.
    Average,
    SinceBoot,
}

impl<'a> Heading<'a> {
    fn of(words: &[&'a str], is_first: bool) -> Option<Self> {
        let (time, rest) = words.split_at(words.iter().position(|word| *word == "CPU")?);
        let topology = rest.iter().filter(|it| ["CORE", "SOCK", "NODE"].contains(it)).count();
        let figures = rest[1 + topology..].to_vec();
        let has_idle = figures.iter().any(|name| ["%idle", "idl"].contains(name));
        has_idle.then(|| Self { time: time.to_vec(), topology, figures, is_first })
    }

    fn is_solaris(&self) -> bool {
        self.figures.contains(&"idl")
    }

    /// Columns are matched from the right, since the time on the left is one word or more.
    fn row(&self, words: &[&str]) -> Option<Row> {
        let (left, cells) = words.split_at(words.len().checked_sub(self.figures.len())?);
        let cells = cells.iter().map(|cell| number(cell)).collect::<Option<Vec<_>>>()?;
        let sum = |is_wanted: &dyn Fn(&str) -> bool| -> f64 {
            self.figures.iter().zip(&cells).filter(|it| is_wanted(it.0)).map(|it| it.1).sum()
        };
        // A core that is offline has only zeros.
        if !self.is_solaris() && sum(&|name| name.starts_with('%')) < 100.0 - ROUNDING {
            return None;
        }
        let is_of_all = number(left.last()?).is_none();
        let named = if is_of_all { 1 } else { 1 + self.topology };
        let (time, core) = left.split_at(left.len().checked_sub(named)?);
        let kind = match self.is_solaris() {
            true if self.is_first => Kind::SinceBoot,
            true => Kind::Interval,
            false if !time.iter().any(|word| word.contains(char::is_numeric)) => Kind::Average,
            // A heading has the time at which the interval began.
            false if time == self.time => Kind::SinceBoot,
            false => Kind::Interval,
        };
        let unused = sum(&|name| ["%idle", "idl", "%iowait", "wt", "%steal"].contains(&name));
        Some(Row { core: core[0].parse().ok(), busy: (1.0 - unused / 100.0).max(0.0), kind })
    }
}

pub fn read(text: &str) -> Result<Load, Refusal> {
    let (mut heading, mut rows, mut is_solaris) = (None, Vec::new(), false);
    for line in text.lines() {
        let words = Vec::from_iter(line.split_whitespace());
        // The tables of nodes and of interrupts have headings too.
        if words.iter().any(|word| ["CPU", "NODE"].contains(word)) {
            heading = Heading::of(&words, rows.is_empty());
            is_solaris |= heading.as_ref().is_some_and(Heading::is_solaris);
        } else {
            rows.extend(heading.as_ref().and_then(|heading| heading.row(&words)));
        }
    }
    let has = |kind| rows.iter().any(|row| row.kind == kind);
    let kind = [Kind::Interval, Kind::Average].into_iter().find(|&kind| has(kind));
    let kind = kind.ok_or(if rows.is_empty() { Refusal::NoFigures } else { Refusal::SinceBoot })?;
    rows.retain(|row| row.kind == kind);
    let mean = |of_all: bool| {
        let rows = || rows.iter().filter(|row| row.core.is_none() == of_all);
        rows().map(|row| row.busy).reduce(|a, b| a + b).map(|sum| sum / rows().count() as f64)
    };
    let (machine, of_listed) = (text.lines().find_map(banner), mean(false));
    let listed = BTreeSet::from_iter(rows.iter().filter_map(|row| row.core)).len() as u32;
    Ok(match mean(true) {
        Some(busy) => {
            let are_all_listed = of_listed.is_some_and(|it| (it - busy).abs() < 0.01);
            Load { cores: machine.or(are_all_listed.then_some(listed)), is_part: false, busy }
        }
        // On Linux only `-P` with a list leaves out the row for all cores.
        None => {
            let is_part = !is_solaris && machine != Some(listed);
            Load { cores: Some(listed), is_part, busy: of_listed.unwrap_or_default() }
        }
    })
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

    fn whole(cores: Option<u32>, busy: f64) -> Result<Load, Refusal> {
        Ok(Load { cores, is_part: false, busy })
    }

    #[test]
    fn it_gives_the_cores_and_their_mean_load() {
        assert_eq!(read(LINUX), whole(Some(4), 0.5));
        let lines = Vec::from_iter(LINUX.lines());
        assert_eq!(read(&[lines[2], lines[6]].join("\r\n")), whole(None, 0.5));
        assert_eq!(read(&lines[2..].join("\n")), whole(None, 0.5));
        assert_eq!(read(lines[3]), Err(Refusal::NoFigures));
    }

    #[test]
    fn the_first_report_of_solaris_is_since_boot() {
        let report = |idle| format!("CPU minf usr sys wt idl\n0 1 9 9 0 {idle}\n1 1 9 9 0 100\n");
        assert_eq!(read(&(report(99) + &report(50))), whole(Some(2), 0.25));
        assert_eq!(read(&report(99)), Err(Refusal::SinceBoot));
    }
}
