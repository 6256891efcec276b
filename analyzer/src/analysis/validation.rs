//! A model beside a second recording: Figures 3 and 4 of Dinker and Schwetman.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Serialize;
use tracecast_simulator::category::{queue_of, work_of};
use tracecast_simulator::{
    Arrivals, CategoryCost, Load, Model, RangedForecast, Resource, Response, ResponseRange,
    RunOptions, WhatIf, simulate_ranges,
};
use tracecast_trace::Level;

use super::model::observed::{Observed, observe, response};
use super::model::{APP, SERVER_CATEGORIES, as_the_server_sees_it};
use crate::collect::Tally;
use crate::format::printable;
use crate::{Time, Traces};

#[derive(Clone, Debug, Serialize)]
pub struct Validation {
    /// Of the second recording.
    #[serde(flatten)]
    pub tally: Tally,
    /// The recording's requests a second, at which the model is run.
    pub throughput: f64,
    /// False if the model cannot take that load. It then has no figures, nor has it with `None`:
    /// the load is within the range of the top throughput.
    pub stable: Option<bool>,
    pub bottleneck: Option<Resource>,
    /// Of the JVM's cores.
    pub utilization: Shares,
    #[serde(flatten)]
    pub all: Comparison,
    pub transactions: Vec<TransactionComparison>,
    pub response_range: ResponseRange,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Shares {
    pub measured: Option<f64>,
    pub modelled: Option<f64>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Times {
    pub measured_ns: Option<Time>,
    pub modelled_ns: Option<Time>,
    /// How far the model is off, as a share of the measured time.
    pub error: Option<f64>,
}

/// Of a mean request.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// In the JVM.
    pub cpu: Times,
    pub wall: Times,
    pub p95: Times,
    /// Empty if either side was recorded at the level `stacks`, which has no calls to sort.
    pub categories: Vec<CategoryComparison>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TransactionComparison {
    pub name: String,
    pub requests: u64,
    #[serde(flatten)]
    pub comparison: Comparison,
}

#[derive(Clone, Debug, Serialize)]
pub struct CategoryComparison {
    pub name: String,
    pub cpu: Times,
    pub wall: Times,
}

/// CPU and wall time by category.
type Costs = BTreeMap<String, [Time; 2]>;

/// Runs the model at the rate and the mix of the traces.
pub fn validate(model: &Model, traces: &mut Traces, run: &RunOptions) -> Result<Validation> {
    let seen = observe(traces)?;
    let (mut model, mut tally) = (model.clone(), seen.tally.clone());
    as_the_server_sees_it(&mut model);
    // The runs of jobs are in the traces' rate and mix.
    model.transactions.iter_mut().for_each(|it| it.period = None);
    let names =
        Vec::from_iter(seen.summaries.iter().map(|it| printable(&it.name).trim().to_owned()));
    model.loads = vec![load(&model, &seen, &names, &mut tally.warnings)?];
    let RangedForecast { stable, forecast, response_range, .. } =
        simulate_ranges(std::slice::from_ref(&model), run)?.remove(0);
    tally.warnings.extend(forecast.warnings.iter().cloned());
    let app = model.nodes.iter().find(|node| node.name == APP).or(model.nodes.first());
    let app = app.map_or("", |node| &node.name);

    let (mut whole, mut transactions) = (Costs::new(), Vec::new());
    for (index, (summary, share)) in seen.summaries.iter().zip(seen.shares()).enumerate() {
        let mut costs = Costs::new();
        add_profile(&seen, index, 1.0, &mut costs);
        add_profile(&seen, index, share, &mut whole);
        let modelled = forecast.transactions.iter().find(|it| it.name == names[index]);
        let modelled = modelled.filter(|it| it.requests > 0);
        let modelled = modelled.map(|it| (&it.response, modelled_costs(it.categories.iter(), app)));
        transactions.push(TransactionComparison {
            name: names[index].clone(),
            requests: summary.counts.whole(),
            comparison: compare(summary.mean_cpu_ns, &response(summary), costs, modelled),
        });
    }
    let costs = modelled_costs(forecast.categories.iter().map(|it| &it.cost), app);
    let modelled = forecast.stable.then_some((&forecast.response, costs));
    let mut all = compare(seen.all.mean_cpu_ns, &seen.measured.response, whole, modelled);
    if traces.level() == Level::Stacks || model.traced.as_ref().is_some_and(|it| !it.holds) {
        all.categories.clear();
        transactions.iter_mut().for_each(|it| it.comparison.categories.clear());
    }
    Ok(Validation {
        tally,
        throughput: seen.measured.throughput,
        stable,
        utilization: Shares {
            measured: seen.measured.utilization,
            modelled: forecast.nodes.get(app).and_then(|node| node.utilization),
        },
        all,
        bottleneck: forecast.bottleneck,
        transactions,
        response_range,
    })
}

/// A trace is of one JVM, so each instance of the model's gets its rate.
fn load(
    model: &Model,
    seen: &Observed,
    names: &[String],
    warnings: &mut Vec<String>,
) -> Result<Load> {
    let is_known = |name: &String| model.transactions.iter().any(|it| it.name == *name);
    let (mix, unknown): (BTreeMap<_, _>, BTreeMap<_, _>) =
        names.iter().cloned().zip(seen.shares()).partition(|(name, _)| is_known(name));
    let unknown = Vec::from_iter(unknown.into_keys().take(20)).join(", ");
    ensure!(
        !mix.is_empty(),
        "the model has none of the trace's transactions ({unknown}); give a trace of the same \
         application, read with the same rules"
    );
    if !unknown.is_empty() {
        warnings.push(format!("the model runs without these, which it does not have: {unknown}"));
    }
    let instances = model.nodes.iter().find(|node| node.name == APP).map_or(1, |it| it.instances);
    let rate = seen.measured.throughput * mix.values().sum::<f64>() * f64::from(instances);
    let pool = model.loads.iter().find_map(|load| load.pool.clone());
    Ok(Load { mix, pool, ..Load::new(Arrivals::Open { rate, gaps: Default::default() }) })
}

/// Adds `runs` of a profile, with those that it calls. One from a sample is scaled to all requests.
fn add_profile(seen: &Observed, index: usize, runs: f64, costs: &mut Costs) {
    let (profiles, cpu_scale) = (&seen.profiles, seen.cpu_scale());
    let wall_scale = seen.summaries[index].mean_wall_ns.filter(|_| profiles[index].estimated);
    let wall_scale = wall_scale.and_then(|it| it.share_of(profiles[index].total_wall_ns));
    let mut pending = BTreeMap::from([(index, runs)]);
    while let Some((index, runs)) = pending.pop_first() {
        for row in profiles[index].categories.iter().filter(|row| row.transaction_wall_ns.0 > 0.0) {
            let [cpu, wall] = costs.entry(printable(&row.category).trim().to_owned()).or_default();
            *cpu += row.transaction_cpu_ns * runs * cpu_scale;
            *wall += row.transaction_wall_ns * runs * wall_scale.unwrap_or(1.0);
        }
        for call in &profiles[index].calls {
            *pending.entry(call.profile).or_default() += runs * call.count;
        }
    }
}

/// In the categories of a profile, which has none for sleeps or for a server's own time.
fn modelled_costs<'a>(categories: impl Iterator<Item = &'a CategoryCost>, app: &str) -> Costs {
    let mut costs = Costs::new();
    for it in categories {
        let service = work_of(&it.name).or(queue_of(&it.name));
        let server = SERVER_CATEGORIES.iter().find(|(own, _)| work_of(own) == service);
        let name = match (server, WhatIf::parts_of_category(&it.name).0) {
            (Some((_, waits)), _) => waits,
            (None, "sleep" | "remainder") => "base",
            (None, name) => name,
        };
        let [cpu, wall] = costs.entry(name.to_owned()).or_default();
        *cpu +=
            Time(it.mean_cpu_ns.get(app).filter(|_| server.is_none()).map_or(0.0, |&it| it as f64));
        *wall += Time(it.mean_wall_ns as f64);
    }
    costs
}

fn compare(
    cpu: Option<Time>,
    measured: &Response,
    mut costs: Costs,
    modelled: Option<(&Response, Costs)>,
) -> Comparison {
    let (response, modelled) = modelled.unzip();
    for name in modelled.iter().flat_map(Costs::keys) {
        costs.entry(name.clone()).or_default();
    }
    let of = |figure: fn(&Response) -> Option<u64>| {
        let time = |it: &Response| figure(it).map(|nanos| Time(nanos as f64));
        Times::new(time(measured), response.and_then(time))
    };
    let category = |(name, measured): (String, [Time; 2])| {
        let modelled = modelled.as_ref().map(|it| it.get(&name).copied().unwrap_or_default());
        let [cpu, wall] =
            [0, 1].map(|at| Times::new(Some(measured[at]), modelled.map(|it| it[at])));
        CategoryComparison { name, cpu, wall }
    };
    Comparison {
        cpu: Times::new(cpu, modelled.as_ref().map(|it| it.values().map(|[cpu, _]| *cpu).sum())),
        wall: of(|it| it.mean_ns),
        p95: of(|it| it.p95_ns),
        categories: costs.into_iter().map(category).collect(),
    }
}

impl Times {
    pub(super) fn new(measured_ns: Option<Time>, modelled_ns: Option<Time>) -> Self {
        let both = measured_ns.zip(modelled_ns);
        let error = both.and_then(|(measured, modelled)| (modelled - measured).share_of(measured));
        Self { measured_ns, modelled_ns, error }
    }
}
