//! `tracecast simulate`.

use anyhow::Result;
use serde::Serialize;
use tracecast_simulator::{
    Forecast, RangedForecast, RequestForecast, Response, ResponseRange, RunOptions, simulate_ranges,
};

use super::assumptions;
use super::model::source::Source;
use crate::Time;
use crate::analysis::capacity::{UNCHANGED, Variant};
use crate::analysis::model::hints;
use crate::analysis::traffic::Traffic;
use crate::cli::arguments::Output;
use crate::format::ranges::time_within;
use crate::format::{grouped, number, or_missing, percent, quantity};
use crate::view::Column::{Figure, Name};
use crate::view::tables::forecast::time_ranges;
use crate::view::{Page, terminal};

/// Forecast throughput, utilization and response times from a model or from traces
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast simulate shop.tct --rate 800
  tracecast simulate shop.tct --rate 800 --what-if app.cores=4 --what-if database.latency=x2
  tracecast simulate shop.tct --load access.log --load-during friday --load-times 2
  tracecast simulate shop.toml --users 200 --think 100ms
  tracecast simulate shop.toml --requests 1000000 --seed 1 --format json")]
pub struct Arguments {
    /// How many requests to measure, after the warm-up
    #[arg(long, value_name = "COUNT", default_value_t = RunOptions::default().requests)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    requests: u64,
    /// The same seed gives the same forecast
    #[arg(long, value_name = "NUMBER", default_value_t = RunOptions::default().seed)]
    seed: u64,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Forecasts {
    #[serde(flatten)]
    base: RangedForecast,
    what_ifs: Vec<Variant<RangedForecast>>,
    traffic: Option<Traffic>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (loaded, mut models) = self.source.load()?;
        models.insert(0, loaded.model);
        let options = RunOptions { requests: self.requests, seed: self.seed };
        let mut forecasts = terminal::during("Simulating", || simulate_ranges(&models, &options))?;
        for (model, RangedForecast { forecast, .. }) in models.iter().zip(&mut forecasts) {
            forecast.warnings.extend(hints::of_forecast(model, forecast));
        }
        if let Some(traffic) = &loaded.traffic {
            forecasts.iter_mut().for_each(|it| traffic.explain(&mut it.assumptions));
        }
        let mut base = forecasts.remove(0);
        base.forecast.warnings.splice(..0, loaded.warnings);
        let (mut warnings, mut what_ifs) = (base.forecast.warnings.clone(), Vec::new());
        for (what_if, result) in self.source.what_ifs.iter().zip(forecasts) {
            warnings
                .extend(result.forecast.warnings.iter().map(|it| format!("with {what_if}, {it}")));
            what_ifs.push(Variant { what_if: what_if.to_string(), result });
        }
        let table = if what_ifs.is_empty() { "transactions" } else { "what_ifs" };
        if self.output.is_csv() && !what_ifs.is_empty() {
            what_ifs.insert(0, Variant::unchanged(base.clone()));
        }
        self.output.show(
            &Forecasts { base, what_ifs, traffic: loaded.traffic },
            table,
            &warnings,
            |page, all| {
                text(page, &all.base);
                side_by_side(page, all);
            },
        )
    }
}

fn side_by_side(page: &mut Page, all: &Forecasts) {
    if all.what_ifs.is_empty() {
        return;
    }
    let row = |(name, ranged): (&str, &RangedForecast)| {
        let it = &ranged.forecast;
        let change =
            it.response.mean_ns.zip(all.base.forecast.response.mean_ns.filter(|&old| old > 0));
        let change = change.map(|(new, old)| signed(new as f64 / old as f64 - 1.0));
        let throughput = match ranged.stable {
            Some(true) => or_missing(it.throughput.map(number)),
            Some(false) => "unstable".into(),
            None => "may not keep up".into(),
        };
        let [mean, p50, p90, _, p99] = time_ranges(&ranged.response_range);
        let busiest = or_missing(it.bottleneck.as_ref());
        vec![name.to_owned(), throughput, mean, or_missing(change), p50, p90, p99, busiest]
    };
    let variants = all.what_ifs.iter().map(|it| (it.what_if.as_str(), &it.result));
    let figures = ["a second", "mean", "change", "p50", "p90", "p99"].map(Figure);
    page.gap();
    page.table(
        &[&[Name("what if")], &figures[..], &[Name("busiest")]].concat(),
        [(UNCHANGED, &all.base)].into_iter().chain(variants).map(row),
    );
    for Variant { what_if, result } in &all.what_ifs {
        assumptions::show_more(page, what_if, &result.assumptions, &all.base.assumptions);
    }
}

pub(super) fn signed(share: f64) -> String {
    format!("{:+.1}%", share * 100.0)
}

pub(super) fn time(nanos: Option<u64>) -> String {
    or_missing(nanos.map(|nanos| Time(nanos as f64)))
}

/// A time, with as many digits as the range of the mean response time allows that.
fn as_sure_as(ranged: &RangedForecast, nanos: Option<u64>) -> String {
    let ResponseRange { low, high } = &ranged.response_range;
    let scaled = |end: &Option<Response>| {
        let ratio = end.as_ref()?.mean_ns? as f64 / ranged.forecast.response.mean_ns? as f64;
        Some((nanos? as f64 * ratio) as u64)
    };
    time_within(nanos, scaled(low), scaled(high))
}

fn text(page: &mut Page, ranged: &RangedForecast) {
    let (forecast, [mean, ..]) = (&ranged.forecast, time_ranges(&ranged.response_range));
    let bottleneck = forecast.bottleneck.as_ref().map(ToString::to_string);
    if !forecast.stable {
        let place = bottleneck.map(|it| format!(" at {it}")).unwrap_or_default();
        page.line(match ranged.stable {
            Some(_) => format!(
                "Unstable: the queue{place} grows without end, so there is no response time."
            ),
            None => format!(
                "At the limit: the queue{place} may grow without end. If it does not, the mean \
                 response is {mean}."
            ),
        });
    } else {
        let centre = as_sure_as(ranged, forecast.response.mean_ns);
        let mut facts = vec![
            ("throughput", format!("{} a second", or_missing(forecast.throughput.map(number)))),
            ("mean response", format!("{mean}, most likely {centre}")),
        ];
        let rejected = forecast.rejected_share.filter(|&share| share > 0.0);
        facts.extend(rejected.map(|share| ("rejected", percent(share))));
        facts.extend(bottleneck.map(|resource| ("busiest", resource)));
        let warm_up = grouped(forecast.warmup_requests);
        facts.push((
            "simulated",
            format!("{}, after {warm_up} to warm up", quantity(forecast.requests, "request")),
        ));
        page.facts(facts);
    }
    assumptions::show(page, &ranged.assumptions);
    if forecast.stable {
        responses(page, ranged);
    }
    resources(page, forecast);
}

fn responses(page: &mut Page, ranged: &RangedForecast) {
    let forecast = &ranged.forecast;
    let row = |name: &str, throughput: Option<f64>, range: &ResponseRange| -> Vec<String> {
        let times = time_ranges(range);
        [name.to_owned(), or_missing(throughput.map(number))].into_iter().chain(times).collect()
    };
    let rows = |list: &[RequestForecast]| -> Vec<_> {
        let row =
            |it: &RequestForecast| Some(row(&it.name, it.throughput, it.response_range.as_ref()?));
        list.iter().filter_map(row).collect()
    };
    let figures = ["a second", "mean", "p50", "p90", "p95", "p99"].map(Figure);
    let mut transactions = rows(&forecast.transactions);
    if transactions.len() > 1 {
        transactions.push(row("all", forecast.throughput, &ranged.response_range));
    }
    page.gap();
    page.table(&[&[Name("transaction")], &figures[..]].concat(), transactions);
    if forecast.loads.len() > 1 {
        page.gap();
        page.table(&[&[Name("user class")], &figures[..]].concat(), rows(&forecast.loads));
    }
    let categories = forecast.categories.iter().map(|it| {
        let cpu = it.cost.mean_cpu_ns.values().sum();
        let Response { p50_ns, p90_ns, p99_ns, .. } = it.response;
        let times = [Some(cpu), Some(it.cost.mean_wall_ns), p50_ns, p90_ns, p99_ns];
        let times = times.map(|nanos| as_sure_as(ranged, nanos));
        [it.cost.name.clone()].into_iter().chain(times).collect()
    });
    page.gap();
    let figures = ["CPU", "wall", "p50 where used", "p90", "p99"].map(Figure);
    page.table(&[&[Name("category, in a mean request")], &figures[..]].concat(), categories);
}

fn resources(page: &mut Page, forecast: &Forecast) {
    // An overloaded node has no utilization, only a load that it is offered.
    let row = |name: String, busy: Option<f64>, offered: Option<f64>, queue: Option<f64>| {
        let busy = busy.map(percent).or(offered.map(|it| format!("{} offered", percent(it))));
        vec![name, or_missing(busy), or_missing(queue.map(number))]
    };
    let mut rows = Vec::new();
    for (name, node) in &forecast.nodes {
        rows.push(row(name.clone(), node.utilization, node.offered_utilization, node.mean_queue));
        rows.extend(node.disk.iter().map(|disk| {
            row(format!("{name}, disk"), disk.utilization, disk.offered_utilization, None)
        }));
    }
    let pools = forecast.pools.iter();
    rows.extend(pools.map(|(name, it)| row(name.clone(), it.utilization, None, it.mean_queue)));
    page.gap();
    page.table(&[Name("resource"), Figure("utilization"), Figure("mean queue")], rows);
}
