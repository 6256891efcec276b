//! The text of `top`, fitted to a screen of any size.

use std::io;

use unicode_width::UnicodeWidthStr;

use crate::Time;
use crate::analysis::activity::{Activity, TransactionActivity};
use crate::format::{MISSING, about, grouped, number, or_missing, percent, printable, quantity};
use crate::view::Column::{self, Figure, Label, Name};
use crate::view::{Page, terminal};

const MOST_LIBRARIES: usize = 8;
/// What a page leaves a name at the least.
const NAME_WIDTH: usize = 18;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Order {
    /// The wall time of all its requests
    Time,
    Rate,
    P95,
    /// The CPU time of all its requests
    Cpu,
    Errors,
}

impl Order {
    const ALL: [(Self, &str); 5] = [
        (Self::Time, "total time"),
        (Self::Rate, "rate"),
        (Self::P95, "p95"),
        (Self::Cpu, "total CPU"),
        (Self::Errors, "errors"),
    ];

    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()].0
    }

    pub fn sort(self, activity: &mut Activity) {
        let nanos = |time: Option<Time>| time.unwrap_or_default().0;
        let size = |it: &TransactionActivity| match self {
            Self::Time => nanos(it.mean_wall_ns) * it.rate,
            Self::Rate => it.rate,
            Self::P95 => nanos(it.p95_wall_ns),
            Self::Cpu => nanos(it.mean_cpu_ns) * it.rate,
            Self::Errors => it.errors as f64,
        };
        activity.transactions.sort_by(|a, b| size(b).total_cmp(&size(a)).then(a.name.cmp(&b.name)));
    }
}

/// For a file or a pipe: every row and column.
pub fn plain(page: &mut Page, it: &Activity) {
    heading(page, it);
    transactions(page, it, usize::MAX, usize::MAX);
    libraries(page, it, usize::MAX, MOST_LIBRARIES);
}

pub fn picture(it: &Activity, order: Order, (width, height): (usize, usize)) -> String {
    let part = |fill: &dyn Fn(&mut Page)| {
        let mut page = Page::new(Some(width)).with_colour(terminal::has_colour(io::stdout()));
        fill(&mut page);
        page.into_text()
    };
    let head = part(&|page| heading(page, it));
    let keys =
        part(&|page| page.line(format!("q leaves; s sorts (by {})", Order::ALL[order as usize].1)));
    // The cursor has the last row, and each table has a gap and a heading.
    let rows = height.saturating_sub(head.lines().count() + keys.lines().count() + 1 + 4);
    let spare = rows.saturating_sub(it.transactions.len().max(1)).max(rows / 3);
    let shown = it.libraries.len().min(MOST_LIBRARIES).min(spare);
    let rows = rows - shown + if shown == 0 { 2 } else { 0 };
    let tables = [
        part(&|page| transactions(page, it, width, rows)),
        part(&|page| libraries(page, it, width, shown)),
    ];
    let tables = tables.into_iter().filter(|table| !table.is_empty());
    [head, keys].into_iter().chain(tables.map(|table| format!("\n{table}"))).collect()
}

fn heading(page: &mut Page, it: &Activity) {
    let program = it.program.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    page.line(format!(
        "Process {}{program}, level {}, the last {}",
        it.pid, it.level, it.window_ns
    ));
    let cores = it.cores.map(|cores| format!(" of {cores}")).unwrap_or_default();
    let (rate, errors) = (number(it.rate), quantity(it.errors, "error"));
    page.line(format!(
        "{rate} requests a second, {errors}, {:.2}{cores} cores busy",
        it.busy_cores
    ));
    if let Some(longest) = it.longest_running_ns {
        page.line(format!(
            "{} running for up to {longest}",
            quantity(it.running_requests, "request")
        ));
    }
}

/// Leaves out whole columns, in the order of `spared`, since a figure that is cut would be wrong.
fn table(
    page: &mut Page,
    columns: &[Column<'_>],
    spared: &[usize],
    rows: Vec<Vec<String>>,
    width: usize,
) {
    let needs = |at: &usize| {
        let widest = rows.iter().map(|row| printable(&row[*at]).width()).max().unwrap_or(0);
        2 + match columns[*at] {
            Name(heading) => widest.max(heading.width()).min(NAME_WIDTH),
            Figure(heading) | Label(heading) => widest.max(heading.width()),
        }
    };
    let mut kept = Vec::from_iter(0..columns.len());
    for spared in spared {
        if kept.iter().map(needs).sum::<usize>() - 2 > width {
            kept.retain(|at| at != spared);
        }
    }
    let cells = |row: &Vec<String>| kept.iter().map(|&at| row[at].clone()).collect();
    page.gap();
    page.table(&Vec::from_iter(kept.iter().map(|&at| columns[at])), rows.iter().map(cells));
}

fn transactions(page: &mut Page, it: &Activity, width: usize, most: usize) {
    if it.transactions.is_empty() {
        return page.section("No request has ended.");
    }
    let row = |it: &TransactionActivity| {
        let times =
            [it.mean_wall_ns, it.p95_wall_ns, it.mean_cpu_ns, it.mean_wait_ns].map(or_missing);
        let wait = it.longest_wait.as_ref().map_or(MISSING.into(), |kind| kind.replace('_', " "));
        [&[it.name.to_string(), number(it.rate), grouped(it.errors)], &times[..], &[wait]].concat()
    };
    let shown = if it.transactions.len() > most { most.saturating_sub(1).max(1) } else { most };
    let figures = ["a second", "errors", "mean", "p95", "CPU", "waits"].map(Figure);
    let columns = [&[Name("transaction")], &figures[..], &[Label("longest wait")]].concat();
    let rows = it.transactions.iter().take(shown).map(row).collect();
    table(page, &columns, &[3, 7, 6, 2, 5, 1, 4], rows, width);
    if it.transactions.len() > shown && most > 1 {
        page.line(format!("and {} more", it.transactions.len() - shown));
    }
}

fn libraries(page: &mut Page, it: &Activity, width: usize, most: usize) {
    let rows = Vec::from_iter(it.libraries.iter().take(most).map(|library| {
        let share = about(it.too_few_samples, percent(library.share));
        vec![
            library.name.clone(),
            share,
            grouped(library.samples),
            or_missing(library.hottest_method.as_ref()),
        ]
    }));
    if !rows.is_empty() {
        let columns =
            [Name("library"), Figure("of CPU"), Figure("samples"), Name("hottest method")];
        table(page, &columns, &[2, 3, 1], rows, width);
    }
}
