//! `tracecast methods`.

use anyhow::Result;
use tracecast_control::Pattern;

use super::tree::{self, cells, columns, explain_estimates, remarks};
use crate::analysis::callers::{Callers, callers};
use crate::analysis::methods::{MethodRow, Methods, methods};
use crate::cli::arguments::{self, Fleet, Output, Selection};
use crate::format::{grouped, or_missing, percent, quantity};
use crate::view::Column::{Figure, Name};
use crate::view::tables::samples::mark;
use crate::view::{MetricCells, Page};
use crate::{Time, Traces};

const TEXT_LIMIT: usize = 40;

/// List the methods that cost most, wherever they were called from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast methods shop.tct
  tracecast methods shop.tct --transaction 'GET /owners*' --sort self-wall -n 10
  tracecast methods shop.tct --callers '*.Pattern::compile'")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// The figure to sort by
    #[arg(long, value_enum, default_value = "self-cpu")]
    sort: Sort,
    /// How many methods to list [default: 40 in text, else all]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    /// Show who called the methods that match, and who called them
    #[arg(long, value_name = "PATTERN", conflicts_with = "sort")]
    callers: Option<Pattern>,
    /// Leave out callers with less than this share of both the wall and the CPU time
    #[arg(long, value_name = "SHARE", value_parser = arguments::share, requires = "callers")]
    min_share: Option<f64>,
    /// In text, also show the callers in libraries that only pass the time on
    #[arg(long, requires = "callers")]
    all_frames: bool,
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
            Sort::Calls => row.figures.calls.unwrap_or(0) as f64,
        };
        let all = found.methods.len();
        found.methods.sort_by(|a, b| key(b).total_cmp(&key(a)));
        found
            .methods
            .truncate(self.limit.or(self.output.is_text().then_some(TEXT_LIMIT)).unwrap_or(all));
        Ok(Listed { found, all })
    }

    fn show_callers(&self, pattern: &Pattern) -> Result<()> {
        let mut filter = tree::readable(&self.output, self.min_share, self.all_frames);
        filter.limit = self.limit.or(filter.limit);
        let analyse =
            |traces: &_| callers(traces, self.selection.glob().as_ref(), pattern, &filter);
        self.output.show_each(&self.input, "callers", analyse, |it| &it.tally.warnings, bottom_up)
    }

    pub fn run(self) -> Result<()> {
        if let Some(pattern) = &self.callers {
            return self.show_callers(pattern);
        }
        let warnings: fn(&Listed) -> &[String] = |it| &it.found.tally.warnings;
        let analyse = |traces: &_| self.analyse(traces);
        self.output.show_each(&self.input, "methods", analyse, warnings, |page, listed| {
            let (found, all) = (&listed.found, listed.all);
            page.line(format!("{}. Times are totals.", found.tally.describe()));
            page.gap();
            let has_samples = found.methods.iter().any(|row| row.figures.samples > 0);
            let rows = found.methods.iter().map(|row| {
                let name = format!("{}{}", row.method, remarks(&row.figures));
                let used = MetricCells::of(&row.used, 1).cells;
                cells(&row.figures, 1, has_samples).into_iter().chain(used).chain([name]).collect()
            });
            let used = found.methods.first().map(|row| MetricCells::of(&row.used, 1));
            let used = used.unwrap_or_default();
            page.table(
                &[columns(has_samples), used.columns(), vec![Name("method")]].concat(),
                rows,
            );
            if all > found.methods.len() {
                let rest = quantity((all - found.methods.len()) as u64, "more method");
                page.line(format!("and {rest}; -n shows more"));
            }
            explain_estimates(page, found.methods.iter().map(|row| &row.figures));
        })
    }
}

fn bottom_up(page: &mut Page, found: &Callers) {
    page.line(format!(
        "{}. Times are totals of the method at the top, by the callers beneath it.",
        found.tally.describe()
    ));
    // By row, its indentation, and the wall time of the method at its top.
    let mut places = Vec::new();
    let rows = Vec::from_iter(found.callers.iter().map(|it| {
        let above: Option<&(usize, _)> = it.parent.map(|parent| &places[parent]);
        let (indent, whole) = above.map_or((0, it.wall_ns), |it| (it.0 + 1, it.1));
        places.push((indent, whole));
        let marked = |time: Time, samples: u64| match it.sampled {
            true => format!("{}{time}", mark(samples)),
            false => time.to_string(),
        };
        vec![
            tree::count(it.calls, it.estimated),
            grouped(it.samples),
            marked(it.cpu_ns, it.samples.saturating_sub(it.queued_samples).max(it.samples.min(1))),
            marked(it.wall_ns, it.samples),
            or_missing(it.wall_ns.share_of(whole).map(percent)),
            format!("{}{}", tree::margin(indent, it.folded), it.method),
        ]
    }));
    let figures = ["count", "samples", "CPU", "wall", "share"].map(Figure);
    page.gap();
    page.table(&[&figures[..], &[Name("method")]].concat(), rows);
    tree::left_out(page, found.hidden, found.callers.iter().any(|it| it.sampled), "");
    tree::explain_folding(page, found.callers.iter().map(|it| it.folded));
}
