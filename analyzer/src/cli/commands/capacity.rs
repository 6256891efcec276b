//! `tracecast capacity`.

use std::collections::BTreeMap;

use anyhow::Result;
use tracecast_simulator::{Capacity, Cheapest, LoadUnit, NodeChoice, Objective, Price, RunOptions};

use super::assumptions;
use super::model::source::Source;
use super::simulate::{signed, time};
use crate::analysis::capacity::{CapacityReport, Question, UNCHANGED, Variant, capacity};
use crate::analysis::model::NoRequests;
use crate::analysis::model::headroom::{Headroom, Multiple};
use crate::cli::arguments::Output;
use crate::format::ranges::{rate_range, rate_within};
use crate::format::{grouped, number, or_missing, percent, quantity};
use crate::view::Column::{Figure, Name};
use crate::view::forecast::{likely_limit, limit, load, unit};
use crate::view::{Page, tables, terminal};

/// Find the highest load that meets an objective, what limits it, and the whole load curve
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast capacity shop.tct --slo 'p90<20ms'
  tracecast capacity shop.tct --slo 'p90<20ms' --what-if app.cores=4 --what-if pool.size=20
  tracecast capacity shop.toml --slo 'doBuy:p99<1s' --rate 9000 --price app.core=20 --price app.node=50")]
pub struct Arguments {
    /// Bounds on mean, p50, p90, p95, p99, rejected or utilization, perhaps after a transaction's
    /// name and a colon; all must hold
    #[arg(long, value_name = "OBJECTIVE")]
    slo: Vec<Objective>,
    /// What a core or a node costs, as in app.core=20 or app.node=50; finds the cheapest hardware
    /// that meets the objective at --rate or --users
    #[arg(long, value_name = "PRICE", requires = "slo")]
    price: Vec<Price>,
    /// How many requests to measure at each load
    #[arg(long, value_name = "COUNT", default_value_t = Question::default().run.requests)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    requests: u64,
    /// The same seed gives the same answer
    #[arg(long, value_name = "NUMBER", default_value_t = Question::default().run.seed)]
    seed: u64,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let loaded = match self.source.load() {
            Err(error) if error.is::<NoRequests>() && self.slo.is_empty() => {
                let found = self.source.headroom()?.ok_or(error)?;
                return self.output.show(&found, "handlers", &found.warnings, multiples);
            }
            loaded => loaded?.0,
        };
        let terms = Vec::from_iter(self.slo.into_iter().flat_map(|objective| objective.terms));
        let question = Question {
            objective: (!terms.is_empty()).then_some(Objective { terms }),
            what_ifs: self.source.what_ifs,
            prices: self.price,
            run: RunOptions { requests: self.requests, seed: self.seed },
        };
        let mut report =
            terminal::during("Simulating", || capacity(&loaded.model, loaded.measured, &question))?;
        report.warnings.splice(..0, loaded.warnings);
        report.set_traffic(loaded.traffic);
        let table = if report.what_ifs.is_empty() { "curve" } else { "what_ifs" };
        if self.output.is_csv() && !report.what_ifs.is_empty() {
            report.what_ifs.insert(0, Variant::unchanged(report.base.clone()));
        }
        self.output.show(&report, table, &report.warnings, text)
    }
}

fn text(page: &mut Page, report: &CapacityReport) {
    let (base, mut facts) = (&report.base, Vec::new());
    if let Some(objective) = &report.objective {
        let limit = limit(base)
            .map(|range| format!("is met up to {range} {}{}", unit(base), likely_limit(base)));
        facts.push((
            "objective",
            format!("{objective} {}", limit.as_deref().unwrap_or("is never met")),
        ));
        let busiest = base.limit.as_ref().and_then(|limit| limit.bottleneck.as_ref());
        facts.extend(busiest.map(|resource| ("busiest there", resource.to_string())));
    }
    let ends = base.top_throughput_range;
    let (top, centre) = (rate_range(ends), rate_within(base.top_throughput, ends));
    let limited = base.bottleneck.as_ref().map(|it| format!(", limited by {it}"));
    let limited = limited.unwrap_or_default();
    facts.push(("top throughput", format!("{top} a second, most likely {centre}{limited}")));
    facts.extend(base.headroom_range.map(|ends| ("headroom", times(ends))));
    facts.extend(report.measured.as_ref().map(|it| {
        let busy = it.utilization.map(|busy| format!(", {} busy", percent(busy)));
        let (rate, mean) = (load(LoadUnit::Rate, it.throughput), time(it.response.mean_ns));
        ("traced at", format!("{rate} a second, mean response {mean}{}", busy.unwrap_or_default()))
    }));
    facts.extend(report.cheapest.iter().flat_map(cheapest));
    page.facts(facts);
    assumptions::show(page, &base.assumptions);
    page.gap();
    page.show(tables::forecast::curve(base));
    if !report.what_ifs.is_empty() {
        side_by_side(page, report);
    }
    super::suggestions::show(page, &report.suggested);
}

fn times(ends: [f64; 2]) -> String {
    format!("{} times the traced load", rate_range(ends))
}

fn multiples(page: &mut Page, found: &Headroom) {
    const MOST_HANDLERS: usize = 10;
    let top = |it: &Multiple| {
        let centre = rate_within(it.headroom, it.headroom_range);
        format!("{}, most likely {centre}", times(it.headroom_range))
    };
    page.facts([
        ("top load", top(&found.base)),
        ("traced at", format!("{} busy", percent(found.utilization))),
    ]);
    assumptions::show(page, &found.assumptions);
    let rows = found.handlers.iter().take(MOST_HANDLERS);
    page.gap();
    page.table(
        &[Figure("CPU"), Figure("samples"), Name("handler")],
        rows.map(|it| vec![format!("≈{}", it.cpu_ns), grouped(it.samples), it.name.to_string()]),
    );
    if !found.what_ifs.is_empty() {
        let rows = found.what_ifs.iter().map(|it| vec![it.what_if.clone(), top(&it.result)]);
        page.gap();
        page.table(&[Name("what if"), Figure("top load")], rows);
    }
}

fn configuration(price: f64, nodes: &BTreeMap<String, NodeChoice>) -> String {
    let nodes = nodes.iter().map(|(name, size)| {
        let (nodes, cores) =
            (quantity(size.instances.into(), "node"), quantity(size.cores.into(), "core"));
        format!("`{name}` as {nodes} of {cores}")
    });
    format!("{}, for {}", nodes.collect::<Vec<_>>().join(" and "), number(price))
}

/// The most likely, and each end of the range that differs from it.
fn cheapest(it: &Cheapest) -> Vec<(&'static str, String)> {
    let rate = or_missing(it.throughput.map(|rate| load(LoadUnit::Rate, rate)));
    let likely = configuration(it.price, &it.nodes);
    let [low, high] =
        [&it.low, &it.high].map(|end| end.as_ref().map(|it| configuration(it.price, &it.nodes)));
    let high = high.unwrap_or_else(|| "no number of the priced cores and nodes".to_owned());
    let ends = low.map(|low| ("  at best", low)).into_iter().chain([("  at worst", high)]);
    let ends = ends.filter(|(_, end)| *end != likely);
    [("cheapest", format!("{likely}, at {rate} a second"))].into_iter().chain(ends).collect()
}

fn side_by_side(page: &mut Page, report: &CapacityReport) {
    let heading = report.objective.as_ref().map(|objective| format!("{objective} up to"));
    let mut columns = vec![Name("what if")];
    columns.extend(heading.as_deref().map(Figure));
    columns.extend([Figure("top throughput"), Figure("change"), Name("limited by")]);
    let row = |(name, it): (&str, &Capacity)| {
        let mut cells = vec![name.to_owned()];
        let users = if it.load_unit == LoadUnit::Users { " users" } else { "" };
        cells.extend(
            heading.as_ref().map(|_| limit(it).map_or("never".into(), |range| range + users)),
        );
        cells.push(rate_range(it.top_throughput_range));
        cells.push(signed(it.top_throughput / report.base.top_throughput - 1.0));
        cells.push(or_missing(it.bottleneck.as_ref()));
        cells
    };
    let variants = report.what_ifs.iter().map(|it| (it.what_if.as_str(), &it.result));
    page.gap();
    page.table(&columns, [(UNCHANGED, &report.base)].into_iter().chain(variants).map(row));
    for Variant { what_if, result } in &report.what_ifs {
        assumptions::show_more(page, what_if, &result.assumptions, &report.base.assumptions);
    }
}
