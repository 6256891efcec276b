//! `tracecast validate`.

mod against;

use std::path::PathBuf;

use anyhow::Result;
use tracecast_simulator::{RunOptions, WhatIf};

use super::model::flags::ServerFlags;
use super::model::load_file::LoadReading;
use super::model::source::{changed, load};
use super::simulate::signed;
use crate::analysis::traffic::comparison::compare;
use crate::analysis::validation::{Comparison, Times, Validation, validate};
use crate::cli::arguments::{Output, Reading};
use crate::format::{number, or_missing, percent};
use crate::view::Column::{Figure, Name};
use crate::view::tables::forecast::time_ranges;
use crate::view::{Page, terminal};

/// Hold a model against another trace or a load test, at its rate and mix
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast validate shop.toml busy.tct
  tracecast validate shop.tct --against results.jtl
  tracecast validate light.tct four-cores.tct --what-if app.cores=4")]
pub struct Arguments {
    /// A model file, or a trace to make one from at the default options
    #[arg(value_name = "MODEL_OR_TRACE")]
    model: PathBuf,
    /// What was changed between the two, as for `simulate`
    #[arg(long, value_name = "CHANGES")]
    what_if: Option<WhatIf>,
    /// How many requests to measure, after the warm-up
    #[arg(long, value_name = "COUNT", default_value_t = RunOptions::default().requests)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    requests: u64,
    /// The same seed gives the same forecast
    #[arg(long, value_name = "NUMBER", default_value_t = RunOptions::default().seed)]
    seed: u64,
    /// Traces, or folders of them
    #[arg(value_name = "TRACE", required_unless_present = "against", conflicts_with = "against")]
    traces: Vec<PathBuf>,
    /// JMeter's or k6's results or an access log, in place of traces; repeat it for more
    #[arg(long, value_name = "FILE")]
    against: Vec<PathBuf>,
    /// The test had this many users who waited for their answers [default: JMeter's threads]
    #[arg(long, value_name = "COUNT", requires = "against")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    users: Option<u32>,
    #[command(flatten)]
    load: LoadReading,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        // With no other trace, the options for reading can only be meant for the model's.
        let (usual, servers) = (Reading::default(), ServerFlags::default());
        let reading = if self.traces.is_empty() { &self.reading } else { &usual };
        let loaded = load(&[self.model], reading, &servers, self.what_if.as_slice())?;
        let model = match &self.what_if {
            Some(what_if) => changed(&loaded.model, what_if)?,
            None => loaded.model,
        };
        let options = RunOptions { requests: self.requests, seed: self.seed };
        let of_model =
            loaded.warnings.iter().map(|warning| format!("in the model's trace, {warning}"));
        if !self.against.is_empty() {
            let traffic = self.load.read(&self.against, &model, &loaded.rules)?;
            let run = || compare(&model, traffic, self.users, &options);
            let mut found = terminal::during("Simulating", run)?;
            found.warnings.splice(..0, of_model);
            return self.output.show(&found, "transactions", &found.warnings, against::text);
        }
        self.load.refuse_without("--against")?;
        let mut validation = validate(&model, &mut self.reading.open(&self.traces)?, &options)?;
        validation.tally.warnings.splice(..0, of_model);
        self.output.show(&validation, "transactions", &validation.tally.warnings, text)
    }
}

fn row(name: &str, times: &[Times]) -> Vec<String> {
    let cells = times.iter().flat_map(|it| {
        [or_missing(it.measured_ns), or_missing(it.modelled_ns), or_missing(it.error.map(signed))]
    });
    [name.to_owned()].into_iter().chain(cells).collect()
}

fn text(page: &mut Page, it: &Validation) {
    let [measured, modelled] = [it.utilization.measured, it.utilization.modelled]
        .map(|share| or_missing(share.map(percent)));
    let mut facts = vec![
        ("measured", format!("{}, {} a second", it.tally.describe(), number(it.throughput))),
        ("utilization", format!("{measured} measured, {modelled} in the model")),
    ];
    facts.extend(it.bottleneck.as_ref().and_then(|at| match it.stable {
        Some(true) => None,
        Some(false) => Some(("unstable", format!("the model is overloaded at {at}"))),
        None => Some(("at the limit", format!("the model is likely overloaded at {at}"))),
    }));
    let [mean, ..] = time_ranges(&it.response_range);
    let measured = or_missing(it.all.wall.measured_ns);
    let both = ("mean response", format!("{measured} measured, {mean} in the model"));
    facts.extend(it.response_range.low.is_some().then_some(both));
    page.facts(facts);

    let columns = |first, figures: &[&'static str]| {
        let figures = figures.iter().flat_map(|figure| [figure, "model", "error"]).map(Figure);
        Vec::from_iter([Name(first)].into_iter().chain(figures))
    };
    let of = |name: &str, it: &Comparison| row(name, &[it.cpu, it.wall, it.p95]);
    let transactions = it.transactions.iter().map(|it| of(&it.name, &it.comparison));
    page.gap();
    page.table(
        &columns("transaction", &["CPU", "wall", "p95"]),
        transactions.chain([of("all", &it.all)]),
    );
    if it.all.categories.is_empty() {
        return;
    }
    let categories = it.all.categories.iter().map(|it| row(&it.name, &[it.cpu, it.wall]));
    page.gap();
    page.table(&columns("category, in a mean request", &["CPU", "wall"]), categories);
}
