//! The changes that are worth simulating. Each doubles or halves one thing, so that their gains
//! can be compared.

use std::collections::{BTreeMap, BTreeSet};

use super::costs::{Cost, Costs};
use super::{Suggestion, SuggestionKind as Kind};
use crate::category::queue_of;
use crate::what_if::code::{is_database, is_own_cpu};
use crate::{Action, Code, Forecast, Model, Node, Pool, PoolKind, Resource, ResourceKind};

/// Of the nodes, the pools, the locks, the queries, the libraries and the methods.
const MOST_OF_A_KIND: usize = 3;
/// Code with less of the CPU time is no likely change.
const LEAST_SHARE: f64 = 0.05;
/// A pool this large stands for one whose size is not known.
const ENDLESS: u32 = 10_000;

/// `steady` is a stable run of the model, and `limit` what sets its top throughput.
pub(super) fn of(model: &Model, steady: &Forecast, limit: Option<&Resource>) -> Vec<Suggestion> {
    let costs = Costs::new(model, steady.throughput.filter(|&it| it > 0.0).unwrap_or(1.0));
    let busy = |name: &str, utilization: Option<f64>| {
        utilization.unwrap_or(0.0) + f64::from(limit.is_some_and(|it| it.name == name))
    };
    let nodes = costliest(model.nodes.iter(), |it| {
        busy(&it.name, steady.nodes.get(&it.name).and_then(|it| it.utilization))
    });
    let mut all = Vec::from_iter(nodes.iter().map(|node| more_cpu(node, &costs)));
    all.extend(limit.filter(|it| it.kind == ResourceKind::Disk).map(
        |Resource { name, .. }| {
            let text = format!("give `{name}` a disk that does twice as many operations at once");
            change(Kind::Disk, name, format!("{name}.channels=x2"), text, Cost::default())
        },
    ));
    for kind in [PoolKind::Pool, PoolKind::Lock] {
        let pools =
            costliest(model.pools.iter().filter(|it| it.kind == kind && it.size < ENDLESS), |it| {
                busy(&it.name, steady.pools.get(&it.name).and_then(|it| it.utilization))
            });
        all.extend(pools.into_iter().map(|pool| of_pool(model, pool, &costs)));
    }
    all.extend(nodes.iter().filter_map(|node| less_allocation(node, steady)));
    if let Some(home) = model.nodes.first() {
        all.extend(batches(model, &home.name, &costs));
        all.extend(faster_code(model, &home.name, &costs));
    }
    all
}

fn costliest<T>(items: impl Iterator<Item = T>, cost: impl Fn(&T) -> f64) -> Vec<T> {
    let mut items = Vec::from_iter(items.filter(|it| cost(it) > 0.0));
    items.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
    items.truncate(MOST_OF_A_KIND);
    items
}

fn change(kind: Kind, name: &str, what_if: String, text: String, cost: Cost<'_>) -> Suggestion {
    Suggestion {
        what_if,
        kind,
        text,
        name: name.to_owned(),
        transaction: cost.most_in.map(|it| it.name.clone()),
        cost_ns: (cost.time > 0.0).then(|| cost.time.round() as u64),
        ..Suggestion::default()
    }
}

fn more_cpu(Node { name, cores, quota, .. }: &Node, costs: &Costs<'_>) -> Suggestion {
    let cost = costs.of(|_, step| {
        f64::from(matches!(&step.action, Action::Visit { node, .. } if node == name))
    });
    let more = quota.filter(|&it| it < f64::from(*cores)).map(|it| (2.0 * it).min((*cores).into()));
    match more {
        Some(more) => {
            let text = format!("raise the CPU quota of `{name}` to {more}");
            change(Kind::Quota, name, format!("{name}.quota={more}"), text, cost)
        }
        None => {
            let (more, off) = (2 * cores, quota.map(|_| format!(",{name}.quota=off")));
            let what_if = format!("{name}.cores={more}{}", off.unwrap_or_default());
            change(Kind::Cores, name, what_if, format!("give `{name}` {more} cores"), cost)
        }
    }
}

fn of_pool(model: &Model, pool: &Pool, costs: &Costs<'_>) -> Suggestion {
    let (Pool { name, size, .. }, more) = (pool, 2 * pool.size);
    let first = model.loads.iter().find_map(|load| load.pool.as_ref());
    let suggestion = if pool.kind == PoolKind::Lock {
        let text = match queue_of(name) {
            Some(server) => {
                format!("halve what the {server} server does for one request at a time")
            }
            None => format!("hold the lock `{name}` half as long"),
        };
        change(Kind::Lock, name, format!("{name}.hold=x0.5"), text, costs.of_holds(name))
    } else if first == Some(name) {
        let text = format!("give the server {more} threads in place of {size}");
        change(Kind::Threads, name, format!("threads={more}"), text, costs.of(|_, _| 1.0))
    } else {
        let text = format!("enlarge the pool `{name}` from {size} to {more}");
        change(Kind::Pool, name, format!("{name}.size={more}"), text, costs.of_holds(name))
    };
    Suggestion { site: pool.site.clone(), ..suggestion }
}

fn less_allocation(Node { name, .. }: &Node, steady: &Forecast) -> Option<Suggestion> {
    let paused = steady.nodes.get(name)?.gc.as_ref()?.paused_share;
    let cost = Cost { time: paused * 1e9 / steady.throughput?, most_in: None };
    let (what_if, text) = (format!("{name}.allocation=x0.5"), "allocate half as much".to_owned());
    Some(change(Kind::Allocation, name, what_if, text, cost))
}

fn batches(model: &Model, home: &str, costs: &Costs<'_>) -> Vec<Suggestion> {
    let names =
        BTreeSet::from_iter(model.transactions.iter().flat_map(|it| it.code.queries.keys()));
    let cost = |name: &String| {
        costs.of(|transaction, step| match transaction.code.queries.get(name) {
            Some(query) if is_database(step) && is_own_cpu(step, home) => query.cpu,
            Some(query) if is_database(step) => query.waits,
            _ => 0.0,
        })
    };
    let batch = |(name, cost): (&String, Cost<'_>)| {
        let query = cost.most_in?.code.queries.get(name)?;
        let text = format!("run the query `{name}` once in place of {:.0} times", query.executions);
        Some(Suggestion {
            site: query.site.clone(),
            statement: query.sql.clone(),
            executions: Some(query.executions),
            ..change(Kind::Query, name, format!("batch={name}"), text, cost)
        })
    };
    let queries = costliest(names.into_iter().map(|name| (name, cost(name))), |it| it.1.time);
    queries.into_iter().filter_map(batch).collect()
}

fn faster_code(model: &Model, home: &str, costs: &Costs<'_>) -> Vec<Suggestion> {
    let whole = costs.of(|_, step| is_own_cpu(step, home).into()).time;
    let hottest = |shares: fn(&Code) -> &BTreeMap<String, f64>| {
        let names = model.transactions.iter().flat_map(|it| shares(&it.code).keys());
        let each = BTreeSet::from_iter(names).into_iter().map(|name| {
            let cost = costs.of(|transaction, step| match shares(&transaction.code).get(name) {
                Some(&share) if is_own_cpu(step, home) => share,
                _ => 0.0,
            });
            (name, cost)
        });
        costliest(each.filter(|it| it.1.time >= whole * LEAST_SHARE), |it| it.1.time).into_iter()
    };
    let libraries = hottest(|code| &code.libraries).map(|(name, cost)| {
        let text = format!("halve the CPU time in the library `{name}`");
        change(Kind::Library, name, format!("library.{name}.speed=2"), text, cost)
    });
    let methods = hottest(|code| &code.methods).map(|(name, cost)| {
        let text = format!("halve the CPU time in `{name}`");
        change(Kind::Method, name, format!("{name}.speed=2"), text, cost)
    });
    libraries.chain(methods).collect()
}
