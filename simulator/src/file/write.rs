//! Writes the tables of a model file. A default value is left out unless it has a note.

use super::write_value::{
    self as value, Entries, comment_above, duration, inline_table, key, line, number, quoted, size,
};
use super::{BALANCERS, DISCIPLINES, code, traced, write_steps};
use crate::model::SOLE_LOAD;
use crate::{Arrivals, Distribution, Load, Model, Node, Notes, Pool, PoolKind, Transaction};

pub(super) fn model(model: &Model) -> String {
    let mut out = String::new();
    comment_above(&mut out, "", &model.comment);
    let sampled = || model.transactions.iter().filter(|it| !it.samples.is_empty());
    if !model.replay || sampled().next().is_some() {
        blank_line(&mut out);
        let note = "true runs each transaction's samples, at the end of the file; false its steps";
        line(&mut out, "", &format!("replay = {}", model.replay), note);
    }
    for it in &model.loads {
        let is_sole = model.loads.len() == 1 && it.name == SOLE_LOAD;
        let header = if is_sole { "[load]".to_owned() } else { header("load", &it.name) };
        table(&mut out, &header, &it.comment, &load(it), &it.notes);
    }
    if let Some(it) = &model.traced {
        table(&mut out, "[traced]", traced::COMMENT, &traced::write(it), &it.notes);
    }
    for it in &model.nodes {
        let defaults = node(&Node::new("", 0));
        let mut entries = node(it);
        entries.retain(|entry| !defaults.contains(entry) || it.notes.contains_key(entry.0));
        table(&mut out, &header("node", &it.name), &it.comment, &entries, &it.notes);
    }
    for it in &model.pools {
        table(&mut out, &header(it.kind.key(), &it.name), &it.comment, &pool(it), &it.notes);
    }
    for it in &model.transactions {
        let mut entries = vec![("share", number(it.share))];
        entries.extend(it.period.map(|period| ("period", duration(period))));
        entries.extend(code::write(&it.code));
        table(&mut out, &header("transaction", &it.name), &it.comment, &entries, &it.notes);
        let note = note(&it.notes, "steps");
        write_steps::top_level(&mut out, &it.steps, &Distribution::Exponential, note);
    }
    sampled().for_each(|it| samples(&mut out, it));
    out
}

fn header(kind: &str, name: &str) -> String {
    format!("[{kind}.{}]", key(name))
}

fn note<'a>(notes: &'a Notes, key: &str) -> &'a str {
    notes.get(key).map_or("", String::as_str)
}

fn blank_line(out: &mut String) {
    if !out.is_empty() {
        out.push('\n');
    }
}

fn table(out: &mut String, header: &str, comment: &str, entries: &Entries, notes: &Notes) {
    blank_line(out);
    comment_above(out, "", comment);
    line(out, "", header, "");
    for (key, value) in entries {
        line(out, "", &format!("{key} = {value}"), note(notes, key));
    }
}

fn load(load: &Load) -> Entries {
    let default = &Distribution::Exponential;
    let mut entries = match &load.arrivals {
        Arrivals::Closed { users, think } => {
            [vec![("users", users.to_string())], value::time("think", think, default)].concat()
        }
        Arrivals::Open { rate, gaps } => {
            [vec![("rate", number(*rate))], value::shape(gaps, default)].concat()
        }
    };
    let mix: Vec<_> = load.mix.iter().map(|(name, weight)| (name, number(*weight))).collect();
    entries.extend((!mix.is_empty()).then(|| ("mix", inline_table(&mix))));
    entries.extend(load.pool.as_deref().map(|pool| ("pool", quoted(pool))));
    entries.extend(load.bursts.as_ref().filter(|_| load.is_open()).map(|it| {
        let rates = Vec::from_iter(it.rates.iter().copied().map(number)).join(", ");
        ("bursts", inline_table(&[("slice", duration(it.slice)), ("rates", format!("[{rates}]"))]))
    }));
    entries
}

fn word<T: PartialEq>(words: &[(&str, T)], value: T) -> Option<String> {
    words.iter().find(|(_, known)| *known == value).map(|(word, _)| quoted(word))
}

fn node(node: &Node) -> Entries {
    let disk = node.disk.as_ref().map(|disk| {
        let mut entries = vec![("probability", number(disk.probability))];
        entries.extend(value::time("time", &disk.time, &Distribution::Exponential));
        entries.extend((disk.channels != 1).then(|| ("channels", disk.channels.to_string())));
        inline_table(&entries)
    });
    let gc = node.gc.as_ref().map(|gc| {
        let mut entries = vec![("every", size(gc.every))];
        entries.extend((gc.per_request > 0).then(|| ("per_request", size(gc.per_request))));
        entries.push(("cores", number(gc.cores)));
        entries.extend(value::time("pause", &gc.pause, &Distribution::Deterministic));
        inline_table(&entries)
    });
    let load_dependence = (node.load_dependence).map(|it| {
        inline_table(&[("load", number(it.load)), ("idle_extra", number(it.idle_extra))])
    });
    let entries = [
        ("cores", Some(node.cores.to_string())),
        ("discipline", word(&DISCIPLINES, node.discipline)),
        ("speed", Some(number(node.speed))),
        ("quota", node.quota.map(number)),
        ("quota_period", Some(duration(node.quota_period))),
        ("capacity", node.capacity.map(|most| most.to_string())),
        ("instances", Some(node.instances.to_string())),
        ("balancer", word(&BALANCERS, node.balancer)),
        ("cpu", node.cpu.as_ref().map(value::lone_time)),
        ("disk", disk),
        ("delay", node.delay.as_ref().map(value::lone_time)),
        ("lost_cpu", Some(number(node.lost_cpu))),
        ("lost_cpu_per_request", Some(duration(node.lost_cpu_per_request))),
        ("lost_cpu_slice", Some(duration(node.lost_cpu_slice))),
        ("gc", gc),
        ("economy", load_dependence),
        ("uncertainty", node.uncertainty.map(traced::write_uncertainty)),
    ];
    entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn pool(pool: &Pool) -> Entries {
    let size = (pool.kind == PoolKind::Pool).then(|| ("size", pool.size.to_string()));
    let queue = pool.queue.map(|most| ("queue", most.to_string()));
    let node = pool.node.as_deref().map(|node| ("node", quoted(node)));
    let site = pool.site.as_deref().map(|site| ("site", quoted(site)));
    [size, queue, node, site].into_iter().flatten().collect()
}

fn samples(out: &mut String, transaction: &Transaction) {
    let header = format!("[[transaction.{}.sample]]", key(&transaction.name));
    for sample in &transaction.samples {
        let weight = (sample.weight != 1.0).then(|| ("weight", number(sample.weight)));
        table(out, &header, &sample.comment, &Entries::from_iter(weight), &Notes::new());
        write_steps::top_level(out, &sample.steps, &Distribution::Deterministic, "");
    }
}
