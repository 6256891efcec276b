//! `tracecast diff`.

mod page;
mod text;

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};

use crate::Traces;
use crate::analysis::diff::{Diff, Limit, diff};
use crate::cli::arguments::{self, Output, Reading, Selection};
use crate::input::fleet::{Group, Paired};
use crate::view::report::Document;
use crate::view::terminal::{self, Usage};

/// Compare two recordings per request, and tell real changes from noise
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast diff before.tct after.tct
  tracecast diff before.tct after.tct --fail-over 10%,statements=0%
  tracecast diff before/ after/ -o diff.html
  tracecast diff before/ after/ --by node")]
pub struct Arguments {
    /// A trace, or a folder of them; several launches a side show what is noise
    before: PathBuf,
    /// The same, after the change
    after: PathBuf,
    /// Fail if a transaction's time, calls, statements or bytecodes really rose by more than this,
    /// or its errors at all; FIGURE=LIMIT is for one of them, or for wall, cpu, allocated_bytes,
    /// client_errors or a recorded metric
    #[arg(long, value_name = "[FIGURE=]LIMIT", value_delimiter = ',')]
    fail_over: Vec<Limit>,
    /// How far times may differ between two launches of the same code
    #[arg(long, value_name = "SHARE", default_value = "10%", value_parser = arguments::share)]
    noise: f64,
    /// List every figure, those within the noise too, as JSON and CSV always do
    #[arg(long)]
    all: bool,
    /// Also write a page with a differential flame graph
    #[arg(short = 'o', long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Replace that file even if it is no page of Tracecast's
    #[arg(long, requires = "file")]
    overwrite: bool,
    /// Compare each node with itself, and not all merged
    #[arg(long, value_parser = ["node"], value_name = "GROUP", conflicts_with = "file")]
    by: Option<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        if let Some(path) = &self.file {
            if path == "-" {
                return Err(Usage(anyhow!(
                    "the comparison goes to stdout; name a file for the page"
                ))
                .into());
            }
            Document::check_destination(path, self.overwrite)?;
        }
        let mut before = self.reading.open(std::slice::from_ref(&self.before))?;
        let mut after = self.reading.open(std::slice::from_ref(&self.after))?;
        if self.by.is_some() {
            return self.by_node([before, after]);
        }
        let mut diff = self.compare([&mut before, &mut after])?;
        let checked = diff.check(&self.fail_over);
        let text = |page: &mut _, diff: &_| text::text(page, diff, self.all);
        self.output.show(&diff, "transactions", &diff.warnings, text)?;
        if let Some(path) = &self.file {
            let title = format!("{} against {}", self.after.display(), self.before.display());
            let paths = diff.paths([&before, &after])?;
            page::page(title, &diff, paths, self.all)?.save(path, self.overwrite)?;
        }
        fail(text::failures(&diff).collect(), checked)
    }

    fn compare(&self, sides: [&mut Traces; 2]) -> Result<Diff> {
        diff(sides, self.selection.glob().as_ref(), self.noise)
    }

    fn by_node(&self, sides: [Traces; 2]) -> Result<()> {
        let Paired { mut results, unpaired } = Traces::each_pair(sides, |it| self.compare(it))?;
        let [before, after] =
            unpaired.map(|nodes| Vec::from_iter(nodes.iter().map(Group::name)).join(", "));
        ensure!(
            !results.is_empty(),
            "no node is on both sides (before: {before}; after: {after}); leave out --by"
        );
        let mut checked = Ok(());
        for (node, diff) in &mut results {
            let outcome = diff.check(&self.fail_over);
            checked = checked.and(outcome.map_err(|error| error.context(node.name())));
        }
        let text = |page: &mut _, diff: &_| text::text(page, diff, self.all);
        self.output.show_groups(&results, "transactions", |it| &it.warnings, text)?;
        for (side, nodes) in [("before", before), ("after", after)] {
            if !nodes.is_empty() {
                terminal::warn(&[format!("left out, since they are only {side}: {nodes}")]);
            }
        }
        let failures =
            results.iter().flat_map(|(node, diff)| text::failures(diff).map(|it| node.says(&it)));
        fail(failures.collect(), checked)
    }
}

/// A limit that was broken comes before one that could not be checked.
fn fail(failures: Vec<String>, checked: Result<()>) -> Result<()> {
    match failures.is_empty() {
        true => checked,
        false => {
            let rest = checked.err().map(|error| format!("{error:#}"));
            bail!("over the limit: {}", Vec::from_iter(failures.into_iter().chain(rest)).join("; "))
        }
    }
}
