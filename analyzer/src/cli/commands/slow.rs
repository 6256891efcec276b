//! `tracecast slow`.

use anyhow::Result;

use crate::analysis::slow::{Slowest, slowest};
use crate::cli::arguments::{Fleet, Output, Selection};
use crate::format::{or_missing, percent};
use crate::view::Column::{Figure, Label, Name};
use crate::view::Page;
use crate::view::explanation::outcome;

/// List the slowest requests
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast slow shop.tct
  tracecast slow shop.tct --transaction doBuy -n 5 --from 30s")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// How many requests to list
    #[arg(short = 'n', long, default_value_t = 20, value_name = "COUNT")]
    limit: usize,
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let slowest = |traces: &_| slowest(traces, self.selection.glob().as_ref(), self.limit);
        self.output.show_each(&self.input, "slowest", slowest, |it| &it.tally.warnings, text)
    }
}

fn text(page: &mut Page, found: &Slowest) {
    page.line(found.tally.describe());
    if found.slowest.is_empty() {
        return;
    }
    let has_several_traces = found.slowest.windows(2).any(|two| two[0].trace != two[1].trace);
    let has_parents = found.slowest.iter().any(|row| row.trace_id.is_some());
    let mut columns = ["id", "at", "wall", "CPU"].map(Figure).to_vec();
    columns.extend([Label("mostly"), Name("status"), Name("transaction")]);
    columns.extend(has_parents.then_some(Label("traceparent")));
    columns.extend(has_several_traces.then_some(Label("trace")));
    let rows = found.slowest.iter().map(|it| {
        let mostly = it.split.and_then(|split| {
            let (label, time) = split.largest();
            Some(format!("{label} {}", percent(time.share_of(split.total())?)))
        });
        let mut row = vec![it.id.0.to_string(), or_missing(it.start_ns), it.wall_ns.to_string()];
        row.extend([or_missing(it.cpu_ns), or_missing(mostly), or_missing(outcome(it))]);
        row.push(it.transaction.to_string());
        row.extend(has_parents.then(|| or_missing(it.trace_id.as_ref())));
        row.extend(has_several_traces.then(|| it.trace.clone()));
        row
    });
    page.gap();
    page.table(&columns, rows);
    if found.slowest.iter().any(|row| !row.is_explained()) {
        page.section("A request with no cause kept no calls; record with --slow TIME to keep all slow ones'.");
    }
    if let Some(first) = found.slowest.iter().find(|row| row.is_explained()) {
        page.section(format!("To explain one: tracecast why {} {}", first.trace, first.id.0));
    }
}
