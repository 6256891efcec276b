//! `tracecast slow`.

use anyhow::Result;

use crate::analysis::slow::{Slowest, slowest};
use crate::cli::arguments::{Fleet, Output, Selection};
use crate::view::{Page, tables};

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
    page.gap();
    page.show(tables::requests::slowest(&Vec::from_iter(&found.slowest)));
    if found.slowest.iter().any(|row| !row.is_explained()) {
        page.section("A request with no cause kept no calls; record with --slow TIME to keep all slow ones'.");
    }
    if let Some(first) = found.slowest.iter().find(|row| row.is_explained()) {
        page.section(format!("To explain one: tracecast why {} {}", first.trace, first.id.0));
    }
}
