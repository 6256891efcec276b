//! The cheapest hardware that meets an objective at the model's load.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde::Serialize;
use tracecast_text::unknown_name;

use crate::model::demand::Demands;
use crate::range::{End, shorter};
use crate::{
    Model, ModelError, Objective, Response, RunOptions, SimulationError, load_dependence, simulate,
};

const MOST_CORES: u32 = 256;
const MOST_INSTANCES: u32 = 256;
const MOST_RUNS: usize = 200;
/// Configurations that their demands alone rule out take no run, but they take some time.
const MOST_LOOKS: usize = 5000;

/// What one core, or one instance, of a node costs: `app.core=20` or `app.node=50`.
#[derive(Clone, Debug, PartialEq)]
pub struct Price {
    node: String,
    is_per_core: bool,
    amount: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cheapest {
    pub price: f64,
    /// Those that have a price.
    pub nodes: BTreeMap<String, NodeChoice>,
    pub throughput: Option<f64>,
    pub response: Response,
    /// What would do at the fast end of the forecast's range.
    pub low: Option<Configuration>,
    /// What it takes at the slow end. `None` if nothing does there.
    pub high: Option<Configuration>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Configuration {
    pub price: f64,
    pub nodes: BTreeMap<String, NodeChoice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct NodeChoice {
    pub instances: u32,
    pub cores: u32,
}

/// A node whose size is open. Only what has a price is varied.
struct Priced {
    index: usize,
    core: Option<f64>,
    instance: Option<f64>,
}

/// Tries configurations in the order of their prices, so the first that meets the objective is the
/// answer, at the centre and at each end of the forecast's range. The inner error says why there is none.
pub fn cheapest(
    model: &Model,
    objective: &Objective,
    prices: &[Price],
    options: &RunOptions,
) -> Result<Result<Cheapest, String>, SimulationError> {
    model.check()?;
    objective.check(model)?;
    let priced = priced(model, prices)?;
    let model = model.compacted();
    let mut centre = match search(&model, None, objective, &priced, options)? {
        Ok(found) => found,
        none => return Ok(none),
    };
    let at_end = |end| -> Result<Option<Configuration>, SimulationError> {
        let found = match model.is_exact() {
            true => Some(centre.clone()),
            false => search(&model, Some(end), objective, &priced, &shorter(options))?.ok(),
        };
        // A shorter run may fall on the other side of the centre.
        let is_beyond = |it: &Cheapest| (it.price < centre.price) == (end == End::Fast);
        let found = found.map(|it| if is_beyond(&it) { it } else { centre.clone() });
        Ok(found.map(|Cheapest { price, nodes, .. }| Configuration { price, nodes }))
    };
    (centre.low, centre.high) = (at_end(End::Fast)?, at_end(End::Slow)?);
    Ok(Ok(centre))
}

/// With no `end`, it is the centre that runs.
fn search(
    model: &Model,
    end: Option<End>,
    objective: &Objective,
    priced: &[Priced],
    options: &RunOptions,
) -> Result<Result<Cheapest, String>, SimulationError> {
    let (mut model, rate) = (model.clone(), model.unhindered_rate());
    let at_end = |model: &Model| end.map(|end| end.of(model, rate));
    let run = |model: &Model| {
        let mut forecast = simulate(model, options)?;
        end.inspect(|end| end.widen(model, &mut forecast));
        Ok::<_, SimulationError>(forecast)
    };
    let [least, most] = [(1, 1), (MOST_INSTANCES, MOST_CORES)].map(|(instances, cores)| {
        Vec::from_iter(priced.iter().map(|it| NodeChoice {
            instances: it.instance.map_or(model.nodes[it.index].instances, |_| instances),
            cores: it.core.map_or(model.nodes[it.index].cores, |_| cores),
        }))
    });
    configure(&mut model, priced, &most);
    let best = run(at_end(&model).as_ref().unwrap_or(&model))?;
    if !objective.is_met(&best) {
        let busiest = best.bottleneck.map(|it| format!(", and the busiest is then {it}"));
        return Ok(Err(format!(
            "no number of the priced cores and nodes meets {objective} at this load{}; loosen it, \
             or change something else",
            busiest.unwrap_or_default()
        )));
    }
    // The bits of positive floats sort as the floats do.
    let entry = |sizes: Vec<NodeChoice>| (price(priced, &sizes).to_bits(), sizes);
    let (mut open, mut runs) = (BTreeSet::from([entry(least)]), 0);
    for _ in 0..MOST_LOOKS {
        let Some((bits, sizes)) = open.pop_first().filter(|_| runs < MOST_RUNS) else { break };
        configure(&mut model, priced, &sizes);
        let end = at_end(&model);
        let model = end.as_ref().unwrap_or(&model);
        if may_keep_up(model) {
            runs += 1;
            let forecast = run(model)?;
            if objective.is_met(&forecast) {
                let names = priced.iter().map(|it| model.nodes[it.index].name.clone());
                return Ok(Ok(Cheapest {
                    price: f64::from_bits(bits),
                    nodes: names.zip(sizes).collect(),
                    throughput: forecast.throughput,
                    response: forecast.response,
                    low: None,
                    high: None,
                }));
            }
        }
        for (at, (size, most)) in sizes.iter().zip(&most).enumerate() {
            let instances = NodeChoice { instances: size.instances + 1, ..*size };
            for larger in [instances, NodeChoice { cores: size.cores + 1, ..*size }] {
                if larger.instances <= most.instances && larger.cores <= most.cores {
                    open.insert(entry([&sizes[..at], &[larger], &sizes[at + 1..]].concat()));
                }
            }
        }
    }
    Ok(Err("there are too many configurations to try; give a price to fewer things".to_owned()))
}

fn priced(model: &Model, prices: &[Price]) -> Result<Vec<Priced>, ModelError> {
    let mut all = BTreeMap::new();
    for Price { node, is_per_core, amount } in prices {
        let known = model.nodes.iter().map(|node| node.name.as_str());
        let index = model.node_index(node);
        let index = index.ok_or_else(|| ModelError::new(unknown_name("node", node, known)))?;
        let it = all.entry(index).or_insert(Priced { index, core: None, instance: None });
        *(if *is_per_core { &mut it.core } else { &mut it.instance }) = Some(*amount);
    }
    Ok(all.into_values().collect())
}

/// Cores that are paid for are not held back by a quota.
fn configure(model: &mut Model, priced: &[Priced], sizes: &[NodeChoice]) {
    for (it, size) in priced.iter().zip(sizes) {
        let node = &mut model.nodes[it.index];
        (node.instances, node.cores) = (size.instances, size.cores);
        node.quota = node.quota.filter(|_| it.core.is_none());
    }
}

fn price(priced: &[Priced], sizes: &[NodeChoice]) -> f64 {
    let of_node = |(it, size): (&Priced, &NodeChoice)| {
        let one = it.instance.unwrap_or(0.0) + it.core.unwrap_or(0.0) * f64::from(size.cores);
        one * f64::from(size.instances)
    };
    priced.iter().zip(sizes).map(of_node).sum()
}

fn may_keep_up(model: &Model) -> bool {
    let offered = || Demands::of(&load_dependence::unhindered(model)).offered();
    let fits = || offered().iter().all(|it| it.cpu.max(it.disk) < 1.0);
    model.nodes.iter().all(|node| node.lost_cpu / node.speed < node.usable_cores())
        && (model.tightest_limit().is_some() || fits())
}

impl FromStr for Price {
    type Err = ModelError;

    fn from_str(text: &str) -> Result<Price, ModelError> {
        let read = || {
            let (key, amount) = text.rsplit_once('=')?;
            let (node, unit) = key.trim().rsplit_once('.')?;
            let is_per_core = match unit.strip_suffix('s').unwrap_or(unit) {
                "core" => true,
                "node" | "instance" => false,
                _ => return None,
            };
            let amount: f64 = amount.trim().replace('_', "").parse().ok()?;
            let node = node.to_owned();
            (amount > 0.0 && amount < 1e15).then_some(Price { node, is_per_core, amount })
        };
        read().ok_or_else(|| {
            ModelError::new(
                "write a price as app.core=20 or app.node=50: above 0, with no currency",
            )
        })
    }
}
