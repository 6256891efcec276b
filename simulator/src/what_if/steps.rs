//! The changes that rewrite steps.

use std::collections::BTreeSet;

use tracecast_text::unknown_name;

use super::{Changed, Value, WhatIf};
use crate::{Action, Model, Step, Time};

/// The prefixes of the categories that wait for each of the paper's remote servers.
const SERVERS: [(&str, &str); 2] = [("database", DATABASE), ("replication", REPLICATION)];
const DATABASE: &str = "db-";
const REPLICATION: &str = "repl-";

pub(super) fn speed_up(model: &mut Model, category: &str, speed: f64) -> Changed {
    if !(0.001..=1000.0).contains(&speed) {
        return Err(format!("the speed is {speed}; give one from 0.001 to 1000"));
    }
    if category.contains("::") && !has(model, |step| is_in(step, category)) {
        return Err(format!(
            "a model file knows no methods, so it has no `{category}`; give the traces instead"
        ));
    }
    check_category(model, category)?;
    let nodes = model.nodes.clone();
    model.each_step(&mut |step| {
        if let (true, Action::Visit { node, cpu, .. }) = (is_in(step, category), &mut step.action) {
            let usual = || nodes.iter().find(|it| it.name == *node)?.cpu.clone();
            let time = cpu.take().or_else(usual);
            *cpu = time.map(|time| Time { mean: time.mean.div_f64(speed), ..time });
        }
    });
    Ok(())
}

pub(super) fn scale_count(model: &mut Model, category: &str, factor: f64) -> Changed {
    check_category(model, category)?;
    // A server that shares the JVM's cores has its part of each call in a category of its own.
    let at_server = category.strip_suffix("-io").map(|service| format!("{service}-server"));
    model.each_step(&mut |step| {
        if (is_in(step, category) || Some(&step.category) == at_server.as_ref())
            && matches!(step.action, Action::Visit { .. } | Action::Delay(_))
        {
            step.count *= factor;
        }
    });
    Ok(())
}

/// A model from a trace has one delay for each round trip to a server, so those are changed where
/// there are any. Otherwise each visit to the node of that name is a round trip.
pub(super) fn add_latency(model: &mut Model, name: &str, value: Value<'_>) -> Changed {
    let prefix = SERVERS.iter().find(|(server, _)| *server == name).map(|(_, prefix)| *prefix);
    let is_trip = |step: &Step| {
        let belongs =
            step.category == name || prefix.is_some_and(|it| step.category.starts_with(it));
        belongs && matches!(step.action, Action::Delay(_))
    };
    let is_visit = |step: &Step| matches!(&step.action, Action::Visit { node, .. } if node == name);
    value.time(Default::default())?;
    let has_trips = has(model, is_trip);
    if !has_trips && model.node_index(name).is_none() {
        let mut known = BTreeSet::from_iter(model.nodes.iter().map(|node| node.name.clone()));
        model.each_step(&mut |step| {
            if matches!(step.action, Action::Delay(_)) {
                let server = SERVERS.iter().find(|(_, prefix)| step.category.starts_with(prefix));
                known.insert(server.map_or(&*step.category, |(server, _)| server).to_owned());
            }
        });
        return Err(unknown_name("server", name, known.iter().map(String::as_str)));
    }
    let change = |time: &mut Time| time.mean = value.time(time.mean).unwrap_or(time.mean);
    match (value.added_time(), has_trips) {
        // A step of its own, since added latency does not vary as the old time does.
        (Some(more), _) => model.each_step(&mut |step| {
            if if has_trips { is_trip(step) } else { is_visit(step) } {
                let added = Step::delay(Time::deterministic(more)).with_category(&step.category);
                step.action = Action::Group(vec![step.clone().with_count(1.0), added]);
            }
        }),
        (None, true) => model.each_step(&mut |step| {
            if let (true, Action::Delay(time)) = (is_trip(step), &mut step.action) {
                change(time);
            }
        }),
        (None, false) => change(super::node(model, name)?.delay.get_or_insert_default()),
    }
    Ok(())
}

/// Removes the steps of the `repl-` categories, and the holds that serve only those.
pub(super) fn remove_replication(model: &mut Model) -> Changed {
    if !has(model, |step| step.category.starts_with(REPLICATION)) {
        return Err("no step is of the category repl-prep or repl-io, so it is off already".into());
    }
    fn uses(steps: &[Step], prefix: &str) -> bool {
        steps.iter().any(|step| step.category.starts_with(prefix) || uses(step.inner(), prefix))
    }
    model.each_list(&mut |steps| {
        steps.retain(|step| match &step.action {
            Action::Acquire(_) | Action::Release(_) => true,
            Action::Hold { steps, .. } if uses(steps, REPLICATION) => uses(steps, DATABASE),
            _ => !step.category.starts_with(REPLICATION),
        });
    });
    Ok(())
}

/// `name` is a category or a method.
fn is_in(step: &Step, name: &str) -> bool {
    let (category, method) = WhatIf::parts_of_category(&step.category);
    step.category == name || category == name || method == Some(name)
}

fn has(model: &mut Model, test: impl Fn(&Step) -> bool) -> bool {
    let mut found = false;
    model.each_step(&mut |step| found |= test(step));
    found
}

fn check_category(model: &mut Model, category: &str) -> Changed {
    if has(model, |step| is_in(step, category)) {
        return Ok(());
    }
    let mut known = BTreeSet::new();
    model.each_step(&mut |step| {
        known.insert(WhatIf::parts_of_category(&step.category).0.to_owned());
    });
    let nodes = model.nodes.iter().map(|node| &node.name);
    Err(unknown_name("node or category", category, nodes.chain(&known).map(String::as_str)))
}
