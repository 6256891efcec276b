//! Reads the tables of a model file. Ranges and names are checked afterwards, on the model.

use std::collections::BTreeMap;

use tracecast_text::document::{Field, Table};

use super::read_time::{self, SHAPE_KEYS};
use super::sections::Sections;
use super::{BALANCERS, DISCIPLINES, code, read_steps, traced};
use crate::model::SOLE_LOAD;
use crate::{
    Arrivals, Bursts, Disk, Distribution, Gc, Load, LoadDependence, Model, ModelError, Node, Pool,
    PoolKind, Sample, Time, Transaction,
};

type Read<T> = Result<T, ModelError>;

pub(super) fn model(root: &Table<'_>, sections: &Sections<'_>) -> Read<Model> {
    root.allow_only(&["replay", "load", "node", "pool", "lock", "transaction", "traced"])?;
    let mut pools = named(root, "pool", |table| pool(table, PoolKind::Pool))?;
    pools.extend(named(root, "lock", |table| pool(table, PoolKind::Lock))?);
    let has_share = named(root, "transaction", |table| {
        Ok(table.get("share").is_some() && table.get("period").is_none())
    })?;
    let needs_share = has_share.contains(&true);
    Ok(Model {
        replay: root.optional("replay", Field::boolean)?.unwrap_or(true),
        loads: loads(root)?,
        nodes: named(root, "node", node)?,
        pools,
        transactions: named(root, "transaction", |table| {
            transaction(table, needs_share, sections)
        })?,
        traced: root.optional("traced", |field| traced::read(&field.table()?))?,
        ..Model::default()
    })
}

/// Reads every `[kind.NAME]` table.
fn named<T>(root: &Table<'_>, kind: &str, read: impl Fn(&Table<'_>) -> Read<T>) -> Read<Vec<T>> {
    let Some(field) = root.get(kind) else { return Ok(Vec::new()) };
    let unnamed = |at: &Field<'_>| {
        at.key_error(format!("each {kind} needs a table with a name: [{kind}.NAME]"))
    };
    let tables = field.table().map_err(|_| unnamed(&field))?;
    tables.fields().map(|field| read(&field.table().map_err(|_| unnamed(&field))?)).collect()
}

fn loads(root: &Table<'_>) -> Read<Vec<Load>> {
    let Some(field) = root.get("load") else { return Ok(Vec::new()) };
    match field.table() {
        Ok(table) if table.fields().any(|field| field.table().is_err()) => {
            Ok(vec![Load { name: SOLE_LOAD.to_owned(), ..load(&table)? }])
        }
        _ => named(root, "load", load),
    }
}

fn load(table: &Table<'_>) -> Read<Load> {
    table.allow_only(
        &[&["users", "think", "rate", "bursts", "mix", "pool"][..], &SHAPE_KEYS].concat(),
    )?;
    let arrivals = match (table.get("users"), table.get("rate"), table.get("think")) {
        (Some(users), None, _) => Arrivals::Closed {
            users: users.whole()?,
            think: exponential(table, "think")?.unwrap_or_default(),
        },
        (None, Some(rate), None) => Arrivals::Open {
            rate: rate.number()?,
            gaps: read_time::shape(table)?.unwrap_or_default(),
        },
        (None, Some(_), Some(think)) => {
            return Err(think.key_error("`think` goes with `users`, not `rate`; remove it"));
        }
        (Some(_), Some(rate), _) => {
            return Err(rate.key_error("a load has either `users` or `rate`; remove one"));
        }
        (None, None, _) => {
            return Err(table.field().error("this load has no size; add users = 40 or rate = 400"));
        }
    };
    Ok(Load {
        name: table.field().key().to_owned(),
        mix: table.optional("mix", weights)?.unwrap_or_default(),
        pool: table.optional("pool", Field::text)?,
        bursts: table.optional("bursts", |field| bursts(&field.table()?, &arrivals))?,
        ..Load::new(arrivals)
    })
}

pub(super) fn weights(field: &Field<'_>) -> Read<BTreeMap<String, f64>> {
    field.table()?.fields().map(|entry| Ok((entry.key().to_owned(), fraction(&entry)?))).collect()
}

/// A number, or a percentage in quotes.
pub(super) fn fraction(field: &Field<'_>) -> Read<f64> {
    let percent = field.text().ok().and_then(|text| text.strip_suffix('%')?.trim().parse().ok());
    percent.map_or_else(|| field.number(), |percent: f64| Ok(percent / 100.0))
}

fn bursts(table: &Table<'_>, arrivals: &Arrivals) -> Read<Bursts> {
    if matches!(arrivals, Arrivals::Closed { .. }) {
        return Err(table.field().key_error("`bursts` goes with `rate`, not `users`; remove it"));
    }
    table.allow_only(&["slice", "rates"])?;
    table.require("rates", "[1, 1, 4]")?;
    Ok(Bursts {
        slice: table.require("slice", "\"1s\"")?.duration()?,
        rates: table.list("rates", Field::number)?,
    })
}

fn exponential(table: &Table<'_>, key: &str) -> Read<Option<Time>> {
    read_time::time(table, key, &Distribution::Exponential)
}

fn node(table: &Table<'_>) -> Read<Node> {
    table.allow_only(&[
        "cores",
        "discipline",
        "speed",
        "quota",
        "quota_period",
        "capacity",
        "instances",
        "balancer",
        "cpu",
        "disk",
        "delay",
        "lost_cpu",
        "lost_cpu_per_request",
        "lost_cpu_slice",
        "gc",
        "economy",
        "uncertainty",
    ])?;
    let plain = Node::new(table.field().key(), table.optional("cores", Field::whole)?.unwrap_or(1));
    let duration =
        |key, default| table.optional(key, Field::duration).map(|it| it.unwrap_or(default));
    Ok(Node {
        discipline: (table.optional("discipline", |field| field.choice(&DISCIPLINES))?)
            .unwrap_or(plain.discipline),
        speed: table.optional("speed", fraction)?.unwrap_or(plain.speed),
        quota: table.optional("quota", Field::number)?,
        quota_period: duration("quota_period", plain.quota_period)?,
        capacity: table.optional("capacity", Field::whole)?,
        instances: table.optional("instances", Field::whole)?.unwrap_or(plain.instances),
        balancer: (table.optional("balancer", |field| field.choice(&BALANCERS))?)
            .unwrap_or(plain.balancer),
        cpu: exponential(table, "cpu")?,
        disk: table.optional("disk", |field| disk(&field.table()?))?,
        delay: exponential(table, "delay")?,
        lost_cpu: table.optional("lost_cpu", Field::number)?.unwrap_or(plain.lost_cpu),
        lost_cpu_per_request: duration("lost_cpu_per_request", plain.lost_cpu_per_request)?,
        lost_cpu_slice: duration("lost_cpu_slice", plain.lost_cpu_slice)?,
        gc: table.optional("gc", |field| gc(&field.table()?))?,
        load_dependence: table.optional("economy", |field| load_dependence(&field.table()?))?,
        uncertainty: table.optional("uncertainty", traced::read_uncertainty)?,
        ..plain
    })
}

fn disk(table: &Table<'_>) -> Read<Disk> {
    table.allow_only(&[&["probability", "time", "channels"][..], &SHAPE_KEYS].concat())?;
    Ok(Disk {
        probability: table.optional("probability", fraction)?.unwrap_or(1.0),
        time: read_time::required(table, "time", &Distribution::Exponential)?,
        channels: table.optional("channels", Field::whole)?.unwrap_or(1),
    })
}

fn gc(table: &Table<'_>) -> Read<Gc> {
    table.allow_only(&[&["every", "per_request", "pause", "cores"][..], &SHAPE_KEYS].concat())?;
    Ok(Gc {
        every: table.require("every", "\"64m\"")?.size()?,
        per_request: table.optional("per_request", Field::size)?.unwrap_or(0),
        pause: read_time::required(table, "pause", &Distribution::Deterministic)?,
        cores: table.optional("cores", Field::number)?.unwrap_or(1.0),
    })
}

fn load_dependence(table: &Table<'_>) -> Read<LoadDependence> {
    table.allow_only(&["load", "idle_extra"])?;
    Ok(LoadDependence {
        load: fraction(&table.require("load", "0.3")?)?,
        idle_extra: fraction(&table.require("idle_extra", "0.5")?)?,
    })
}

fn pool(table: &Table<'_>, kind: PoolKind) -> Read<Pool> {
    let size = match kind {
        PoolKind::Pool => {
            table.allow_only(&["size", "queue", "node", "site"])?;
            table.require("size", "10")?.whole()?
        }
        PoolKind::Lock => table.allow_only(&["queue", "node", "site"]).map(|()| 1)?,
    };
    Ok(Pool {
        kind,
        queue: table.optional("queue", Field::whole)?,
        node: table.optional("node", Field::text)?,
        site: table.optional("site", Field::text)?,
        ..Pool::new(table.field().key(), size)
    })
}

/// Shares are equal if the file gives none. Beside given ones, no default would be safe.
fn transaction(table: &Table<'_>, needs_share: bool, sections: &Sections<'_>) -> Read<Transaction> {
    let known = [&["share", "period", "steps", "sample"][..], &code::KEYS].concat();
    let name = table.field().key();
    if let Some(inner) = table.fields().find(|it| !known.contains(&it.key()) && it.table().is_ok())
    {
        let why =
            format!("a name with a dot needs quotes: [transaction.\"{name}.{}\"]", inner.key());
        return Err(inner.key_error(why));
    }
    table.allow_only(&known)?;
    let period = table.optional("period", Field::duration)?;
    let share = match needs_share {
        _ if period.is_some() => table.optional("share", fraction)?.unwrap_or(0.0),
        true => fraction(&table.require("share", "0.25, or 0 if it is only ever called")?)?,
        false => 1.0,
    };
    let mut samples = Vec::new();
    table.list("sample", |item| {
        sections.each_sample(item, |field| sample(&field.table()?).map(|it| samples.push(it)))
    })?;
    let steps = match samples.is_empty() || table.get("steps").is_some() {
        true => read_steps::top_level(table, &Distribution::Exponential)?,
        false => Vec::new(),
    };
    Ok(Transaction {
        period,
        code: code::read(table)?,
        samples,
        ..Transaction::new(name, share, steps)
    })
}

fn sample(table: &Table<'_>) -> Read<Sample> {
    table.allow_only(&["weight", "steps"])?;
    Ok(Sample {
        weight: table.optional("weight", fraction)?.unwrap_or(1.0),
        ..Sample::new(read_steps::top_level(table, &Distribution::Deterministic)?)
    })
}
