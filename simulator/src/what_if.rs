//! Changes to a model, as people type them: `app.cores=4,connections.size=20`.

pub(crate) mod code;
mod holds;
mod steps;
mod value;

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use tracecast_text::unknown_name;

use self::value::Value;
use crate::model::parse_share;
use crate::objective::split_list;
use crate::{Arrivals, LoadOverride, Model, ModelError, Node, Pool, PoolKind};

const PLAIN_KEYS: [&str; 7] =
    ["rate", "users", "think", "threads", "replication", "replay", "batch"];
const PROPERTIES: [&str; 11] = [
    "cores",
    "speed",
    "instances",
    "nodes",
    "quota",
    "size",
    "latency",
    "count",
    "hold",
    "allocation",
    "channels",
];
const THREADS: &str = "threads";
const INSIDE: &str = " in ";

type Changed = Result<(), String>;

/// One variant of a model: changes that apply together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WhatIf {
    changes: Vec<(String, String)>,
}

impl WhatIf {
    /// The category for a step of `category` that may run inside `method`. A change to either
    /// applies to it.
    pub fn category(category: &str, method: Option<&str>) -> String {
        method.map_or(category.to_owned(), |method| format!("{category}{INSIDE}{method}"))
    }

    /// The two that such a category was made of.
    pub fn parts_of_category(category: &str) -> (&str, Option<&str>) {
        let parts = category.rsplit_once(INSIDE).filter(|(_, method)| method.contains("::"));
        parts.map_or((category, None), |(category, method)| (category, Some(method)))
    }

    /// The changed model. Whatever keeps the steps keeps each request's random numbers too.
    pub fn apply(&self, model: &Model) -> Result<Model, ModelError> {
        model.check()?;
        let refuse = |why: &str| ModelError::new(format!("--what-if {self}: {why}"));
        let (mut changed, mut mix) = (model.clone(), BTreeMap::new());
        let mut load = LoadOverride::default();
        for (key, value) in &self.changes {
            let changed = match key.strip_prefix("mix.") {
                Some(name) => parse_share(value).map(|share| _ = mix.insert(name, share)),
                None => change(&mut changed, &mut load, key, Value(value)),
            };
            changed.map_err(|why| refuse(&why))?;
        }
        set_mix(&mut changed, &mix).map_err(|why| refuse(&why))?;
        changed.override_load(&load).map_err(|error| refuse(error.message()))?;
        Ok(changed)
    }

    /// The Java methods that it speaks of. The model needs a [`Self::category`] for each.
    pub fn methods(&self) -> impl Iterator<Item = &str> {
        let names = self.changes.iter().filter_map(|(key, _)| key.strip_suffix(".speed"));
        names.filter(|name| name.contains("::"))
    }
}

fn change(model: &mut Model, load: &mut LoadOverride, key: &str, value: Value<'_>) -> Changed {
    match key {
        "rate" => load.rate = Some(value.number(model.rate())?),
        "users" => load.users = Some(value.whole(model.users() as u32)?),
        "think" => {
            let think = model.loads.iter().find_map(|load| match &load.arrivals {
                Arrivals::Closed { think, .. } => Some(think.mean),
                Arrivals::Open { .. } => None,
            });
            load.think = Some(value.time(think.unwrap_or_default())?);
        }
        "threads" => set_threads(model, value)?,
        "batch" => code::batch(model, value.0)?,
        "replay" => model.replay = value.switch()?,
        "replication" if value.switch()? => {
            return Err("a model can only lose replication; trace the server with it on, and \
                        ask for replication=off"
                .to_owned());
        }
        "replication" => steps::remove_replication(model)?,
        _ => {
            let Some((name, property)) = key.rsplit_once('.') else {
                let keys = PLAIN_KEYS.into_iter().chain(["app.cores", "pool.size", "mix.NAME"]);
                return Err(unknown_name("change", key, keys));
            };
            change_part(model, name, property, value)?;
        }
    }
    Ok(())
}

fn change_part(model: &mut Model, name: &str, property: &str, value: Value<'_>) -> Changed {
    // The model file's own spelling, `node.app.cores`, means the same.
    let name = ["node.", "pool."].iter().find_map(|kind| name.strip_prefix(kind)).unwrap_or(name);
    match property {
        "cores" => node(model, name).and_then(|it| value.set_whole(&mut it.cores)),
        "instances" | "nodes" => {
            node(model, name).and_then(|it| value.set_whole(&mut it.instances))
        }
        "quota" => {
            let node = node(model, name)?;
            let is_off = value.switch() == Ok(false);
            node.quota = if is_off { None } else { Some(value.number(node.usable_cores())?) };
            Ok(())
        }
        "speed" => match node(model, name) {
            Ok(node) => value.number(node.speed).map(|speed| node.speed = speed),
            Err(_) => steps::speed_up(model, name, value.number(1.0)?),
        },
        "size" => pool(model, name).and_then(|it| value.set_whole(&mut it.size)),
        "hold" => {
            holds::scale_hold(model, name.strip_prefix("lock.").unwrap_or(name), value.factor()?)
        }
        "allocation" => steps::scale_allocation(model, name, value.factor()?),
        "channels" => match &mut node(model, name)?.disk {
            Some(disk) => value.set_whole(&mut disk.channels),
            None => Err(format!("`{name}` has no disk in this model; leave this change out")),
        },
        "latency" => steps::add_latency(model, name, value),
        "count" => steps::scale_count(model, name, value.factor()?),
        _ => Err(unknown_name("property", property, PROPERTIES)),
    }
}

pub(crate) fn node<'a>(model: &'a mut Model, name: &str) -> Result<&'a mut Node, String> {
    match model.node_index(name) {
        Some(index) => Ok(&mut model.nodes[index]),
        None => Err(unknown_name("node", name, model.nodes.iter().map(|it| it.name.as_str()))),
    }
}

/// The word `pool` stands for the only one, or the only one beside the threads.
fn pool<'a>(model: &'a mut Model, name: &str) -> Result<&'a mut Pool, String> {
    let pools = || model.pools.iter().filter(|pool| pool.kind == PoolKind::Pool);
    let is_threads =
        |pool: &&Pool| model.loads.iter().any(|it| it.pool.as_ref() == Some(&pool.name));
    let others = || pools().filter(|pool| !is_threads(pool) || pools().count() == 1);
    let only = others().next().filter(|_| name == "pool" && others().count() == 1);
    match model.pool_index(name).or_else(|| model.pool_index(&only?.name)) {
        Some(index) => Ok(&mut model.pools[index]),
        None => Err(unknown_name("pool", name, pools().map(|pool| pool.name.as_str()))),
    }
}

/// Sizes the pool that requests hold from start to end, or gives the first node one.
fn set_threads(model: &mut Model, value: Value<'_>) -> Changed {
    let name = model.loads.iter().find_map(|load| load.pool.clone()).unwrap_or(THREADS.to_owned());
    if model.pool_index(&name).is_none() {
        if value.number(1.0) != value.number(2.0) {
            return Err(
                "the model has no limit on threads to change; give one, as in threads=200".into()
            );
        }
        let node = model.nodes.first().map(|node| node.name.clone());
        model.pools.push(Pool { node, ..Pool::new(THREADS, 0) });
        model.loads.iter_mut().for_each(|load| load.pool = Some(THREADS.to_owned()));
    }
    value.set_whole(&mut pool(model, &name)?.size)
}

/// The named transactions get these shares of every class. The others keep their proportions.
fn set_mix(model: &mut Model, shares: &BTreeMap<&str, f64>) -> Changed {
    const ROUNDING: f64 = 1e-3;
    let names: Vec<String> = model.transactions.iter().map(|it| it.name.clone()).collect();
    if let Some(name) = shares.keys().find(|name| model.transaction_index(name).is_none()) {
        return Err(unknown_name("transaction", name, names.iter().map(String::as_str)));
    }
    let given: f64 = shares.values().sum();
    if given > 1.0 + ROUNDING {
        return Err(format!("the shares add up to {:.1}%; lower them to 100%", given * 100.0));
    }
    for index in (0..model.loads.len()).filter(|_| !shares.is_empty()) {
        let weights = || names.iter().zip(model.weights(&model.loads[index]));
        let others: f64 =
            weights().filter(|(name, _)| !shares.contains_key(name.as_str())).map(|it| it.1).sum();
        if others == 0.0 && given < 1.0 - ROUNDING {
            return Err(
                "no other transaction can take the rest; make the shares add up to 100%".into()
            );
        }
        let scale = if others > 0.0 { (1.0 - given).max(0.0) / others } else { 0.0 };
        let mix = weights().map(|(name, weight)| {
            (name.clone(), shares.get(name.as_str()).copied().unwrap_or(weight * scale))
        });
        model.loads[index].mix = mix.collect();
    }
    Ok(())
}

impl FromStr for WhatIf {
    type Err = ModelError;

    fn from_str(text: &str) -> Result<WhatIf, ModelError> {
        let change = |item: &str| match item.rsplit_once('=') {
            Some((key, value)) => Ok((key.trim().to_owned(), value.trim().to_owned())),
            None => Err(ModelError::new(format!("`{item}` has no value; write it as app.cores=4"))),
        };
        let changes = split_list(text, '=').into_iter().map(change);
        Ok(WhatIf { changes: changes.collect::<Result<_, _>>()? })
    }
}

impl fmt::Display for WhatIf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let changes = self.changes.iter().map(|(key, value)| format!("{key}={value}"));
        f.write_str(&changes.collect::<Vec<_>>().join(","))
    }
}
