//! `tracecast info`.

use anyhow::Result;

use crate::analysis::info::{Info, info};
use crate::cli::arguments::{Fleet, Output};
use crate::format::grouped;
use crate::view::Page;
use crate::view::recording::{coverage, facts};
use crate::view::tables::recording as tables;

/// Show what a trace recorded, where and how, and what it skipped or lost
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast info shop.tct
  tracecast info shop.tct --format csv --table skipped")]
pub struct Arguments {
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        self.output.show_each(&self.input, "traces", info, |it| &it.tally.warnings, text)
    }
}

fn text(page: &mut Page, info: &Info) {
    for recording in &info.traces {
        page.section(&recording.path);
        page.facts(facts(recording).into_iter().map(|(label, fact)| (format!("  {label}"), fact)));
    }
    page.section(info.describe());
    if let Some(found) = &info.coverage {
        coverage(page, found);
    }
    info.overhead.iter().filter_map(crate::view::recording::overhead).for_each(|it| page.line(it));
    budget(page, info);
    if !info.unmatched.is_empty() {
        page.section("Patterns that matched nothing");
        info.unmatched.iter().for_each(|it| page.line(format!("  {}={}", it.setting, it.pattern)));
    }
    if !info.skipped.is_empty() {
        page.gap();
        page.show(tables::skipped(info));
    }
}

fn budget(page: &mut Page, info: &Info) {
    const SHOWN: usize = 20;
    let rest = |page: &mut Page, count: usize, table: &str| {
        if count > SHOWN {
            let rest = grouped((count - SHOWN) as u64);
            page.line(format!("and {rest} more: --format csv --table {table}"));
        }
    };
    if !info.sampling.is_empty() {
        page.gap();
        page.show(tables::sampling(info, SHOWN));
        rest(page, info.sampling.len(), "sampling");
    }
    if !info.untraced.is_empty() {
        page.gap();
        page.show(tables::untraced(info, SHOWN));
        rest(page, info.untraced.len(), "untraced");
    }
}
