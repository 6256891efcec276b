//! `tracecast tree`.

use anyhow::Result;
use tracecast_control::Pattern;

use crate::analysis::tree::{Figures, Filter, Node, Trees, trees};
use crate::cli::arguments::{self, Fleet, Output, Selection};
use crate::format::{estimate, grouped, quantity};
use crate::view::Column::{self, Figure, Name};
use crate::view::{MetricCells, Page};

/// The most nodes of one transaction that text shows unasked.
const TEXT_LIMIT: usize = 200;
/// Indentation starts over at this level, so that a name stays in sight however deep its call is.
const INDENTED_LEVELS: usize = 32;

pub const FIGURES: [Column<'_>; 5] =
    [Figure("count"), Figure("CPU"), Figure("wall"), Figure("self CPU"), Figure("self wall")];

/// Show each transaction's tree of calls, with counts and times
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast tree shop.tct --transaction doBuy --min-share 1%
  tracecast tree shop.tct --class 'com.shop.*' --depth 4 --per request
  tracecast tree shop.tct --format json")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// The deepest level to show; the outermost is 0
    #[arg(short, long, value_name = "LEVEL")]
    depth: Option<usize>,
    /// Leave out calls with less than this share of both the transaction's wall and CPU time
    #[arg(long, value_name = "SHARE", value_parser = arguments::share)]
    min_share: Option<f64>,
    /// Only methods that match a pattern; the others' time goes to their callers
    #[arg(long, value_name = "PATTERN", value_delimiter = ';')]
    class: Vec<Pattern>,
    /// What the times in text are for; JSON and CSV always have totals
    #[arg(long, value_enum, default_value = "call")]
    per: Per,
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Per {
    Call,
    Request,
    Total,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let filter = Filter {
            transaction: self.selection.glob(),
            depth: self.depth,
            min_share: self.min_share.unwrap_or(0.0),
            classes: self.class,
            limit: (self.output.is_text() && self.min_share.is_none()).then_some(TEXT_LIMIT),
        };
        let trees = |traces: &_| trees(traces, &filter);
        let text = |page: &mut Page, trees: &Trees| text(page, trees, self.per);
        self.output.show_each(&self.input, "nodes", trees, |it| &it.tally.warnings, text)
    }
}

fn text(page: &mut Page, trees: &Trees, per: Per) {
    let unit = match per {
        Per::Call => "means per call",
        Per::Request => "means per request",
        Per::Total => "totals",
    };
    page.line(format!("{}. Times are {unit}.", trees.tally.describe()));
    let used = trees.nodes.first().map(|it| MetricCells::of(&it.used, 1)).unwrap_or_default();
    let mut rest = trees.nodes.as_slice();
    for tree in trees.transactions.iter().filter(|tree| tree.shown_nodes > 0) {
        let nodes = rest.split_off(..tree.shown_nodes).unwrap_or_default();
        page.section(format!("{}: {}", tree.name, tree.counts.describe()));
        let rows = nodes.iter().map(|node| {
            let divisor = match per {
                Per::Call => node.figures.calls,
                Per::Request => tree.shown_requests,
                Per::Total => 1,
            };
            let place = [node.level.to_string(), node.id.to_string()];
            let figures = cells(&node.figures, divisor);
            let used = MetricCells::of(&node.used, divisor).cells;
            place.into_iter().chain(figures).chain(used).chain([label(node)]).collect()
        });
        page.table(
            &[&[Figure("level"), Figure("id")], &FIGURES[..], &used.columns(), &[Name("method")]]
                .concat(),
            rows,
        );
        if tree.hidden_nodes > 0 {
            let hidden = quantity(tree.hidden_nodes as u64, "node");
            page.line(format!("{hidden} left out; --min-share 0 without --depth shows all"));
        }
    }
    explain_estimates(page, trees.nodes.iter().map(|node| &node.figures));
}

fn label(node: &Node) -> String {
    let indent = " ".repeat(node.level % INDENTED_LEVELS);
    let thread = if node.handed_off { "[other thread] " } else { "" };
    format!("{indent}{thread}{}{}", node.method, remarks(&node.figures))
}

pub fn remarks(figures: &Figures) -> String {
    let remarks = [(figures.unfinished_calls, "unfinished"), (figures.exceptions, "threw")];
    let remarks = remarks.into_iter().filter(|(count, _)| *count > 0);
    remarks.map(|(count, remark)| format!(" [{} {remark}]", grouped(count))).collect()
}

/// The cells under [`FIGURES`].
pub fn cells(it: &Figures, divisor: u64) -> [String; 5] {
    let divisor = divisor.max(1) as f64;
    let total = |time| estimate(time / divisor, it.uncertainty_ns / divisor);
    let own = |time| estimate(time / divisor, it.self_uncertainty_ns / divisor);
    [
        format!("{}{}", if it.estimated { "≈" } else { "" }, grouped(it.calls)),
        total(it.cpu_ns),
        total(it.wall_ns),
        own(it.self_cpu_ns),
        own(it.self_wall_ns),
    ]
}

pub fn explain_estimates<'a>(page: &mut Page, shown: impl Iterator<Item = &'a Figures>) {
    let shown = Vec::from_iter(shown);
    if shown.iter().any(|it| it.self_cpu_ns < it.self_uncertainty_ns) {
        page.section("~ is smaller than the uncertainty of the probe cost that was subtracted.");
    }
    if shown.iter().any(|it| it.estimated) {
        page.section(
            "≈ marks a row that is scaled up from the sample of requests that kept their calls.",
        );
    }
}
