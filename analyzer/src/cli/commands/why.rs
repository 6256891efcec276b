//! `tracecast why`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use tracecast_trace::RequestId;

use crate::Time;
use crate::analysis::why::{Why, why};
use crate::cli::arguments::{Output, Reading};
use crate::collect::Breakdown;
use crate::format::or_missing;
use crate::view::Column::{Figure, Label};
use crate::view::Page;
use crate::view::explanation::{cause, heading};
use crate::view::tables;

/// Explain why one request was slow
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  tracecast slow shop.tct
  tracecast why shop.tct 8812")]
pub struct Arguments {
    /// Traces, or folders of them
    #[arg(required = true, value_name = "TRACE")]
    paths: Vec<PathBuf>,
    /// The request's id, as `tracecast slow` lists it
    #[arg(value_parser = id)]
    id: u64,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let why = why(&self.reading.open(&self.paths)?, RequestId(self.id))?;
        self.output.show(&why, "causes.links.requests", &why.tally.warnings, |page, why| {
            heading(page, why);
            why.causes.iter().for_each(|chain| cause(page, chain));
            splits(page, why);
            if !why.differences.is_empty() {
                differences(page, why);
            }
            if !why.places.is_empty() {
                page.gap();
                page.show(tables::samples::places(&why.places));
            }
        })
    }
}

/// The last argument is taken for the id, so without one this gets a trace's name.
fn id(text: &str) -> Result<u64> {
    text.parse().map_err(|_| {
        anyhow!("the request's id is missing after the traces; `tracecast slow` lists ids")
    })
}

fn splits(page: &mut Page, why: &Why) {
    let Some(own) = why.request.split else { return };
    let typical = why.typical.as_ref().map(|typical| typical.split.parts()).unwrap_or_default();
    let parts = Breakdown::LABELS.into_iter().zip(own.parts()).zip(typical);
    let rows = parts
        .filter(|((_, own), typical)| [own, typical].iter().any(|time| **time > Some(Time::ZERO)))
        .map(|((label, own), typical)| {
            vec![label.to_owned(), or_missing(own), or_missing(typical)]
        });
    page.gap();
    page.table(&[Label("time in"), Figure("this"), Figure("typical")], rows);
}

fn differences(page: &mut Page, why: &Why) {
    page.gap();
    page.show(tables::requests::differences(&why.differences, |it| {
        let site = if it.site == it.method { String::new() } else { format!(" in {}", it.site) };
        let sql = it.sql.as_ref().map(|sql| format!(": {sql}")).unwrap_or_default();
        format!("{}{site}{sql}", it.method)
    }));
}
