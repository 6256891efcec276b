//! `tracecast methods`.

use anyhow::Result;

use super::tree::{FIGURES, cells, explain_estimates, remarks};
use crate::Traces;
use crate::analysis::methods::{MethodRow, Methods, methods};
use crate::cli::arguments::{Fleet, Output, Selection};
use crate::format::quantity;
use crate::view::Column::Name;
use crate::view::MetricCells;

const TEXT_LIMIT: usize = 40;

/// List the methods that cost most, wherever they were called from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast methods shop.tct
  tracecast methods shop.tct --transaction 'GET /owners*' --sort self-wall -n 10")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// The figure to sort by
    #[arg(long, value_enum, default_value = "self-cpu")]
    sort: Sort,
    /// How many methods to list [default: 40 in text, else all]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Sort {
    SelfCpu,
    SelfWall,
    Cpu,
    Wall,
    Calls,
}

/// The first of `all` methods.
#[derive(serde::Serialize)]
struct Listed {
    #[serde(flatten)]
    found: Methods,
    #[serde(skip)]
    all: usize,
}

impl Arguments {
    fn analyse(&self, traces: &Traces) -> Result<Listed> {
        let mut found = methods(traces, self.selection.glob().as_ref())?;
        let key = |row: &MethodRow| match self.sort {
            Sort::SelfCpu => row.figures.self_cpu_ns.0,
            Sort::SelfWall => row.figures.self_wall_ns.0,
            Sort::Cpu => row.figures.cpu_ns.0,
            Sort::Wall => row.figures.wall_ns.0,
            Sort::Calls => row.figures.calls as f64,
        };
        let all = found.methods.len();
        found.methods.sort_by(|a, b| key(b).total_cmp(&key(a)));
        found
            .methods
            .truncate(self.limit.or(self.output.is_text().then_some(TEXT_LIMIT)).unwrap_or(all));
        Ok(Listed { found, all })
    }

    pub fn run(self) -> Result<()> {
        let warnings: fn(&Listed) -> &[String] = |it| &it.found.tally.warnings;
        let analyse = |traces: &_| self.analyse(traces);
        self.output.show_each(&self.input, "methods", analyse, warnings, |page, listed| {
            let (found, all) = (&listed.found, listed.all);
            page.line(format!("{}. Times are totals.", found.tally.describe()));
            page.gap();
            let rows = found.methods.iter().map(|row| {
                let name = format!("{}{}", row.method, remarks(&row.figures));
                let used = MetricCells::of(&row.used, 1).cells;
                cells(&row.figures, 1).into_iter().chain(used).chain([name]).collect()
            });
            let used = found.methods.first().map(|row| MetricCells::of(&row.used, 1));
            let used = used.unwrap_or_default();
            page.table(&[&FIGURES[..], &used.columns(), &[Name("method")]].concat(), rows);
            if all > found.methods.len() {
                let rest = quantity((all - found.methods.len()) as u64, "more method");
                page.line(format!("and {rest}; -n shows more"));
            }
            explain_estimates(page, found.methods.iter().map(|row| &row.figures));
        })
    }
}
