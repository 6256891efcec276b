//! Refuses models that are senseless or absurdly large, before anything is simulated.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use tracecast_text::{format_duration, unknown_name};

use super::demand::Demands;
use super::{Arrivals, Distribution, Load, Model, Node, Pool, PoolKind, Time, check_steps};
use crate::ModelError;

const MOST_USERS: f64 = 1e6;
const MOST_STEPS_A_REQUEST: f64 = 1e6;
pub(super) const SHORTEST_PERIOD: Duration = Duration::from_micros(100);
pub(crate) const LONGEST_TIME: Duration = Duration::from_secs(86_400);
pub(super) const WEIGHTS: RangeInclusive<f64> = 0.0..=1e15;

/// A fault, with the keys and list indexes that lead to it in the model's file.
pub(crate) struct Fault {
    pub path: Vec<String>,
    pub message: String,
}

pub(super) type Checked = Result<(), Fault>;

impl Fault {
    pub(super) fn new(message: impl Into<String>) -> Fault {
        Fault { path: Vec::new(), message: message.into() }
    }

    pub(super) fn under(mut self, key: impl Display) -> Fault {
        self.path.insert(0, key.to_string());
        self
    }
}

impl From<Fault> for ModelError {
    fn from(fault: Fault) -> ModelError {
        match fault.path.is_empty() {
            true => ModelError::new(fault.message),
            false => ModelError::new(format!("{}: {}", fault.path.join("."), fault.message)),
        }
    }
}

pub(crate) fn check(model: &Model) -> Checked {
    if model.loads.is_empty() {
        return Err(Fault::new("the model has no load; add [load] with users = 40 or rate = 400"));
    }
    if model.transactions.is_empty() {
        return Err(Fault::new("the model has no transaction; add [transaction.NAME] with steps"));
    }
    model.traced.iter().try_for_each(|it| it.check().map_err(|fault| fault.under("traced")))?;
    each(&model.nodes, 100, |node| ("node", &node.name), check_node)?;
    each(&model.pools, 1000, |pool| (pool.kind.key(), &pool.name), |pool| check_pool(model, pool))?;
    let transactions = &model.transactions;
    each(transactions, 2000, |it| ("transaction", &it.name), |it| check_steps::check(model, it))?;
    check_steps::check_calls(model)?;
    let demands = Demands::of(model);
    if let Some((steps, it)) =
        demands.steps().zip(transactions).find(|(steps, _)| *steps > MOST_STEPS_A_REQUEST)
    {
        let why = format!("one request would run {steps:.1e} steps; lower its counts to a million");
        return Err(Fault::new(why).under(&it.name).under("transaction"));
    }
    each(&model.loads, 100, |load| ("load", &load.name), |load| check_load(model, &demands, load))?;
    within("users", model.users() as f64, 0.0..=MOST_USERS).map_err(|fault| fault.under("load"))?;
    if model.loads.iter().all(|load| demands.unhindered_rate(load) == 0.0) {
        return Err(Fault::new("the load is 0; give it some users or a rate").under("load"));
    }
    Ok(())
}

/// Checks the named tables of one kind.
fn each<'a, T>(
    items: &'a [T],
    most: usize,
    key: impl Fn(&'a T) -> (&'static str, &'a String),
    check: impl Fn(&T) -> Checked,
) -> Checked {
    let mut names = BTreeSet::new();
    for item in items {
        let (kind, name) = key(item);
        let checked = if name.is_empty() || name.trim() != name {
            Err(Fault::new(format!(
                "the name `{name}` is empty or has blanks around it; rename it"
            )))
        } else if !names.insert(name) {
            Err(Fault::new(format!("the name `{name}` is used twice; rename one")))
        } else if names.len() > most {
            Err(Fault::new(format!("a model holds at most {most} of [{kind}]; merge some")))
        } else {
            check(item)
        };
        checked.map_err(|fault| fault.under(name).under(kind))?;
    }
    Ok(())
}

pub(super) fn within(key: &str, value: impl Into<f64>, range: RangeInclusive<f64>) -> Checked {
    let value = value.into();
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    let seen = if value.abs() < 1e15 { value.to_string() } else { format!("{value:e}") };
    Err(Fault::new(format!("`{key}` is {seen}; give a value from {low} to {high}")).under(key))
}

pub(super) fn lasting(key: &str, time: Duration, shortest: Duration) -> Checked {
    if (shortest..=LONGEST_TIME).contains(&time) {
        return Ok(());
    }
    let (seen, shortest) = (format_duration(time), format_duration(shortest));
    Err(Fault::new(format!("`{key}` is {seen}; give a time from {shortest} to a day")).under(key))
}

pub(super) fn check_time(key: &str, time: &Time) -> Checked {
    lasting(key, time.mean, Duration::ZERO)?;
    check_shape(&time.distribution, time.mean.is_zero())
}

fn check_shape(shape: &Distribution, may_be_zero: bool) -> Checked {
    match shape {
        Distribution::Hyperexponential { scv } => within("scv", *scv, 1.0..=1e4),
        Distribution::Empirical(values) => {
            if values.is_empty() || (!may_be_zero && values.iter().all(Duration::is_zero)) {
                return Err(Fault::new("`values` has no time above 0; add some").under("values"));
            }
            values.iter().try_for_each(|&value| lasting("values", value, Duration::ZERO))
        }
        Distribution::Deterministic | Distribution::Exponential => Ok(()),
    }
}

pub(super) fn find_node<'a>(model: &'a Model, name: &str) -> Result<&'a Node, Fault> {
    model.node_index(name).map(|index| &model.nodes[index]).ok_or_else(|| {
        let known = model.nodes.iter().map(|node| node.name.as_str());
        Fault::new(unknown_name("node", name, known)).under("node")
    })
}

pub(super) fn find_pool<'a>(model: &'a Model, key: &str, name: &str) -> Result<&'a Pool, Fault> {
    model.pool_index(name).map(|index| &model.pools[index]).ok_or_else(|| {
        let known = model.pools.iter().map(|pool| pool.name.as_str());
        Fault::new(unknown_name("pool or lock", name, known)).under(key)
    })
}

pub(super) fn find_transaction(model: &Model, key: &str, name: &str) -> Result<usize, Fault> {
    model.transaction_index(name).ok_or_else(|| {
        let known = model.transactions.iter().map(|transaction| transaction.name.as_str());
        Fault::new(unknown_name("transaction", name, known)).under(key)
    })
}

fn check_node(node: &Node) -> Checked {
    within("cores", node.cores, 1.0..=1e5)?;
    within("instances", node.instances, 1.0..=1000.0)?;
    within("speed", node.speed, 0.001..=1000.0)?;
    node.quota.map_or(Ok(()), |quota| within("quota", quota, 0.001..=1e5))?;
    lasting("quota_period", node.quota_period, Duration::from_millis(1))?;
    node.capacity.map_or(Ok(()), |capacity| within("capacity", capacity, 1.0..=MOST_USERS))?;
    node.cpu.iter().try_for_each(|time| check_time("cpu", time))?;
    node.delay.iter().try_for_each(|time| check_time("delay", time))?;
    within("lost_cpu", node.lost_cpu, 0.0..=1e5)?;
    if node.lost_cpu / node.speed >= node.usable_cores() {
        let (lost, cores) = (node.lost_cpu / node.speed, node.usable_cores());
        let why = format!("lost CPU takes {lost} of {cores} cores; lower it, or add cores");
        return Err(Fault::new(why).under("lost_cpu"));
    }
    lasting("lost_cpu_per_request", node.lost_cpu_per_request, Duration::ZERO)?;
    lasting("lost_cpu_slice", node.lost_cpu_slice, Duration::from_micros(1))?;
    if let Some(disk) = &node.disk {
        within("probability", disk.probability, 0.0..=1.0)
            .and(within("channels", disk.channels, 1.0..=1e5))
            .and(check_time("time", &disk.time))
            .map_err(|fault| fault.under("disk"))?;
    }
    if let Some(load_dependence) = &node.load_dependence {
        within("load", load_dependence.load, 0.001..=1.0)
            .and(within(
                "idle_extra",
                load_dependence.idle_extra,
                crate::LoadDependence::IDLE_EXTRAS,
            ))
            .map_err(|fault| fault.under("economy"))?;
    }
    if let Some(it) = &node.uncertainty {
        it.check(node.load_dependence.as_ref()).map_err(|fault| fault.under("uncertainty"))?;
    }
    if let Some(gc) = &node.gc {
        let too_often = match gc.every {
            0..1024 => {
                let why = format!("`every` is {} bytes; give at least 1k, as in \"64m\"", gc.every);
                Err(Fault::new(why).under("every"))
            }
            _ => check_allocation("per_request", gc.per_request, node),
        };
        too_often
            .and(within("cores", gc.cores, 0.0..=1e5))
            .and(check_time("pause", &gc.pause))
            .map_err(|fault| fault.under("gc"))?;
    }
    Ok(())
}

pub(super) fn check_allocation(key: &str, bytes: u64, node: &Node) -> Checked {
    match node.gc.as_ref().map(|gc| bytes / gc.every) {
        Some(pauses @ 1000..) => {
            let why =
                format!("`{key}` would cause {pauses} pauses at once; lower it, or raise `every`");
            Err(Fault::new(why).under(key))
        }
        _ => Ok(()),
    }
}

fn check_pool(model: &Model, pool: &Pool) -> Checked {
    let largest = if pool.kind == PoolKind::Lock { 1.0 } else { MOST_USERS };
    within("size", pool.size, 1.0..=largest)?;
    pool.queue.map_or(Ok(()), |queue| within("queue", queue, 0.0..=MOST_USERS))?;
    pool.node.iter().try_for_each(|name| find_node(model, name).map(drop))
}

fn check_bursts(bursts: &crate::Bursts) -> Checked {
    bursts.rates.iter().try_for_each(|&rate| within("rates", rate, WEIGHTS))?;
    if bursts.rates.iter().all(|&rate| rate < 1e-9) {
        return Err(Fault::new("these bursts have no rate above 0; raise one").under("rates"));
    }
    match (1e-3..=3600.0).contains(&bursts.slice.as_secs_f64()) {
        true => Ok(()),
        false => Err(Fault::new("a slice lasts from 1ms to 1h; change it").under("slice")),
    }
}

fn check_load(model: &Model, demands: &Demands<'_>, load: &Load) -> Checked {
    for (name, &weight) in &load.mix {
        find_transaction(model, name, name)
            .and_then(|_| within(name, weight, WEIGHTS))
            .map_err(|fault| fault.under("mix"))?;
    }
    if model.weights(load).iter().all(|&weight| weight == 0.0) {
        return Err(Fault::new("every transaction's share of this load is 0; raise one"));
    }
    load.pool.iter().try_for_each(|name| find_pool(model, "pool", name).map(drop))?;
    load.bursts
        .iter()
        .try_for_each(|it| check_bursts(it).map_err(|fault| fault.under("bursts")))?;
    match &load.arrivals {
        Arrivals::Open { rate, gaps } => {
            within("rate", *rate, 0.0..=1e8).and(check_shape(gaps, false))
        }
        Arrivals::Closed { users, think } => {
            within("users", *users, 0.0..=MOST_USERS)?;
            check_time("think", think)?;
            let alone = model.loads.len() == 1;
            let may_bounce = model.tightest_limit().is_some_and(|most| !alone || most < *users);
            let why = if demands.of_load(load).time == 0.0 {
                "requests that take no time would loop forever at one instant"
            } else if may_bounce {
                "a rejected user would retry forever at one instant"
            } else {
                return Ok(());
            };
            match think.mean.is_zero() && *users > 0 {
                true => Err(Fault::new(format!("{why}; set `think` above 0")).under("think")),
                false => Ok(()),
            }
        }
    }
}
