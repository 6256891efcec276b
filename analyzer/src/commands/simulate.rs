//! `tracecast simulate`.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use tracecast_analyzer::Time;
use tracecast_analyzer::analysis::model::derive;
use tracecast_analyzer::output::Column::{Figure, Name};
use tracecast_analyzer::output::{Page, grouped, number, or_missing, percent, quantity};
use tracecast_simulator::{Forecast, Model, RequestForecast, Response, RunOptions, simulate};
use tracecast_trace::{ChunkReader, OpenError};

use super::model::{LoadFlags, ServerFlags};
use crate::arguments::{Output, Reading};
use crate::terminal::Usage;

/// Forecast throughput, utilization and response times from a model or from traces
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast simulate shop.tct --rate 800
  tracecast simulate shop.toml --users 200 --think 100ms
  tracecast simulate shop.toml --requests 1000000 --seed 1 --format json")]
pub struct Arguments {
    /// A model file, or traces or folders of them
    #[arg(required = true, value_name = "MODEL_OR_TRACE")]
    paths: Vec<PathBuf>,
    /// How many requests to measure, after the warm-up
    #[arg(long, value_name = "COUNT", default_value_t = RunOptions::default().requests)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    requests: u64,
    /// The same seed gives the same forecast
    #[arg(long, value_name = "NUMBER", default_value_t = RunOptions::default().seed)]
    seed: u64,
    #[command(flatten)]
    load: LoadFlags,
    #[command(flatten)]
    servers: ServerFlags,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (mut model, warnings) = match self.paths.as_slice() {
            [path] if is_model(path) => {
                if self.reading != Reading::default() || self.servers != ServerFlags::default() {
                    let why = "is a model, and the options for reading and for servers apply to \
                               traces; leave them out, and edit the model";
                    return Err(Usage(anyhow!("{} {why}", path.display())).into());
                }
                (Model::read(path)?, Vec::new())
            }
            paths => {
                let derived = derive(&mut self.reading.open(paths)?, &self.servers.servers())?;
                (derived.model, derived.tally.warnings)
            }
        };
        self.load.apply(&mut model)?;
        let mut forecast =
            simulate(&model, &RunOptions { requests: self.requests, seed: self.seed })?;
        forecast.warnings.splice(..0, warnings);
        self.output.show(&forecast, "transactions", &forecast.warnings, text)
    }
}

/// The ending decides, or else the content. A pipe can only be a model.
fn is_model(path: &Path) -> bool {
    match path.extension().and_then(|ending| ending.to_str()) {
        _ if path.is_dir() => false,
        Some("tct") => false,
        Some("toml") => true,
        _ if !path.is_file() => true,
        _ => File::open(path)
            .is_ok_and(|file| matches!(ChunkReader::open(file), Err(OpenError::NotATrace))),
    }
}

fn time(nanos: Option<u64>) -> String {
    or_missing(nanos.map(|nanos| Time(nanos as f64)))
}

fn text(page: &mut Page, forecast: &Forecast) {
    let bottleneck = forecast.bottleneck.as_ref().map(ToString::to_string);
    if !forecast.stable {
        let place = bottleneck.map(|it| format!(" at {it}")).unwrap_or_default();
        page.line(format!(
            "Unstable: the queue{place} grows without end, so there is no response time."
        ));
    } else {
        let interval = forecast.response.mean_ci_ns.map(|[low, high]| {
            format!(" (95% interval {} to {})", time(Some(low)), time(Some(high)))
        });
        let mut facts = vec![
            ("throughput", format!("{} a second", or_missing(forecast.throughput.map(number)))),
            ("mean response", time(forecast.response.mean_ns) + &interval.unwrap_or_default()),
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
        responses(page, forecast);
    }
    resources(page, forecast);
}

fn responses(page: &mut Page, forecast: &Forecast) {
    let row = |name: &str, throughput: Option<f64>, it: &Response| -> Vec<String> {
        let times = [it.mean_ns, it.p50_ns, it.p90_ns, it.p95_ns, it.p99_ns].map(time);
        [name.to_owned(), or_missing(throughput.map(number))].into_iter().chain(times).collect()
    };
    let rows = |list: &[RequestForecast]| -> Vec<_> {
        list.iter().map(|it| row(&it.name, it.throughput, &it.response)).collect()
    };
    let figures = ["a second", "mean", "p50", "p90", "p95", "p99"].map(Figure);
    let mut transactions = rows(&forecast.transactions);
    if transactions.len() > 1 {
        transactions.push(row("all", forecast.throughput, &forecast.response));
    }
    page.gap();
    page.table(&[&[Name("transaction")], &figures[..]].concat(), transactions);
    if forecast.loads.len() > 1 {
        page.gap();
        page.table(&[&[Name("user class")], &figures[..]].concat(), rows(&forecast.loads));
    }
    let categories = forecast.categories.iter().map(|it| {
        let cpu = it.cost.mean_cpu_ns.values().sum();
        vec![it.cost.name.clone(), time(Some(cpu)), time(Some(it.cost.mean_wall_ns))]
    });
    page.gap();
    page.table(&[Name("category, in a mean request"), Figure("CPU"), Figure("wall")], categories);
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
