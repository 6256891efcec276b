//! `tracecast tree`.

use anyhow::Result;
use tracecast_control::Pattern;

use crate::Time;
use crate::analysis::tree::{Figures, Filter, Node, TransactionTree, Trees, trees};
use crate::cli::arguments::{self, Fleet, Output, Selection};
use crate::collect::ENOUGH_SAMPLES;
use crate::format::{MISSING, estimate, grouped, quantity};
use crate::view::Column::{self, Figure, Name};
use crate::view::{MetricCells, Page};

/// The most nodes of one transaction that text shows unasked.
const TEXT_LIMIT: usize = 200;
/// And the least share of a sampled one.
const TEXT_SAMPLED_SHARE: f64 = 0.02;
/// Indentation starts over at this level, so that a name stays in sight however deep its call is.
const INDENTED_LEVELS: usize = 32;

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
    /// In text, also show the sampled frames of libraries that only pass their time on
    #[arg(long)]
    all_frames: bool,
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
            classes: self.class,
            ..readable(&self.output, self.min_share, self.all_frames)
        };
        let trees = |traces: &_| trees(traces, &filter);
        let text = |page: &mut Page, trees: &Trees| text(page, trees, self.per);
        self.output.show_each(&self.input, "nodes", trees, |it| &it.tally.warnings, text)
    }
}

/// Text leaves out what is small or says nothing, unless it is asked for.
pub fn readable(output: &Output, min_share: Option<f64>, all_frames: bool) -> Filter {
    let is_brief = output.is_text() && min_share.is_none();
    Filter {
        min_share: min_share.unwrap_or(0.0),
        limit: is_brief.then_some(TEXT_LIMIT),
        min_sampled_share: if is_brief { TEXT_SAMPLED_SHARE } else { 0.0 },
        folds: output.is_text() && !all_frames,
        ..Filter::default()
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
    let has_samples = trees.nodes.iter().any(|node| node.figures.samples > 0);
    // By node, its indentation, and the calls of the nearest at or above it that has a count.
    let mut places: Vec<(usize, u64)> = Vec::new();
    for node in &trees.nodes {
        let (indent, calls) = node.parent.map_or((0, 1), |it| (places[it].0 + 1, places[it].1));
        places.push((indent, node.figures.calls.unwrap_or(calls)));
    }
    let mut rest = trees.nodes.as_slice();
    for tree in trees.transactions.iter().filter(|tree| tree.shown_nodes > 0) {
        let nodes = rest.split_off(..tree.shown_nodes).unwrap_or_default();
        page.section(heading(tree));
        let rows = nodes.iter().map(|node| {
            let (indent, calls) = places[node.id];
            let divisor = match per {
                Per::Call => calls,
                Per::Request => tree.shown_requests,
                Per::Total => 1,
            };
            let place = [node.level.to_string(), node.id.to_string()];
            let figures = cells(&node.figures, divisor, has_samples);
            let used = MetricCells::of(&node.used, divisor).cells;
            place.into_iter().chain(figures).chain(used).chain([label(node, indent)]).collect()
        });
        let place = vec![Figure("level"), Figure("id")];
        page.table(
            &[place, columns(has_samples), used.columns(), vec![Name("method")]].concat(),
            rows,
        );
        left_out(page, tree.hidden_nodes, has_samples, " without --depth");
    }
    explain_estimates(page, trees.nodes.iter().map(|node| &node.figures));
    if has_samples && matches!(per, Per::Call) {
        page.line("A sampled row is for one call of the nearest counted row above it.");
    }
    explain_folding(page, trees.nodes.iter().map(|node| node.folded));
}

fn heading(tree: &TransactionTree) -> String {
    let samples = tree.samples.map(|count| {
        let doubt = match tree.too_few_samples {
            true if count >= ENOUGH_SAMPLES => {
                " (too few to trust: their weights differ, or their threads had no core)"
            }
            true => " (too few to trust)",
            false => "",
        };
        format!("{}{doubt}", quantity(count, "sample"))
    });
    match (tree.counts.requests, samples) {
        (_, None) => format!("{}: {}", tree.name, tree.counts.describe()),
        (0, Some(samples)) => format!("{}: {samples}, times are totals", tree.name),
        (_, Some(samples)) => format!("{}: {}, {samples}", tree.name, tree.counts.describe()),
    }
}

pub fn left_out(page: &mut Page, nodes: usize, has_samples: bool, unless: &str) {
    if nodes > 0 {
        let frames = if has_samples { " --all-frames" } else { "" };
        let nodes = quantity(nodes as u64, "node");
        page.line(format!("{nodes} left out; --min-share 0{frames}{unless} shows all"));
    }
}

fn label(node: &Node, indent: usize) -> String {
    let thread = if node.handed_off { "[other thread] " } else { "" };
    format!("{}{thread}{}{}", margin(indent, node.folded), node.method, remarks(&node.figures))
}

/// What stands before a method's name in a tree.
pub fn margin(indent: usize, folded: usize) -> String {
    format!("{}{}", " ".repeat(indent % INDENTED_LEVELS), if folded > 0 { "… " } else { "" })
}

pub fn explain_folding(page: &mut Page, mut folded: impl Iterator<Item = usize>) {
    if folded.any(|frames| frames > 0) {
        page.line("… stands for frames of libraries that only pass their time on.");
    }
}

pub fn remarks(figures: &Figures) -> String {
    let remarks = [(figures.unfinished_calls, "unfinished"), (figures.exceptions, "threw")];
    let remarks = remarks.into_iter().filter(|(count, _)| *count > 0);
    remarks.map(|(count, remark)| format!(" [{} {remark}]", grouped(count))).collect()
}

pub fn columns(has_samples: bool) -> Vec<Column<'static>> {
    let counts = ["count"].into_iter().chain(has_samples.then_some("samples"));
    counts.chain(["CPU", "wall", "self CPU", "self wall"]).map(Figure).collect()
}

pub fn count(calls: Option<u64>, is_estimate: bool) -> String {
    let mark = if is_estimate { "≈" } else { "" };
    calls.map_or(MISSING.to_owned(), |calls| format!("{mark}{}", grouped(calls)))
}

/// The cells under [`columns`].
pub fn cells(it: &Figures, divisor: u64, has_samples: bool) -> Vec<String> {
    let divisor = divisor.max(1) as f64;
    let cell = |time: Time, uncertainty: Time, is_sampled: bool| match is_sampled {
        true if time == Time::ZERO => time.to_string(),
        true if time >= uncertainty => format!("≈{}", time / divisor),
        _ => estimate(time / divisor, uncertainty / divisor),
    };
    let mut cells = vec![count(it.calls, it.estimated)];
    cells.extend(has_samples.then(|| grouped(it.samples)));
    cells.extend([it.cpu_ns, it.wall_ns].map(|time| cell(time, it.uncertainty_ns, it.sampled)));
    let own = [it.self_cpu_ns, it.self_wall_ns];
    cells.extend(own.map(|time| cell(time, it.self_uncertainty_ns, it.samples > 0)));
    cells
}

pub fn explain_estimates<'a>(page: &mut Page, shown: impl Iterator<Item = &'a Figures>) {
    let shown = Vec::from_iter(shown);
    if shown.iter().any(|it| !it.sampled && it.self_cpu_ns < it.self_uncertainty_ns) {
        page.section("In a counted row, a time after ~ is smaller than the uncertainty of the probe cost that was subtracted.");
    }
    if shown.iter().any(|it| it.estimated) {
        page.section(
            "A count after ≈ is scaled up from the sample of requests that kept their calls.",
        );
    }
    if shown.iter().any(|it| it.samples > 0) {
        page.section(
            "A time after ≈ comes from stack samples, and one after ~ from too few. A sampled self \
             time is approximate, since a thread stops only at a safepoint.",
        );
    }
}
