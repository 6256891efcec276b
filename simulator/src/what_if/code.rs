//! The changes to a transaction's code: a library or a method that is faster, and a batched query.

use std::collections::{BTreeMap, BTreeSet};

use tracecast_text::unknown_name;

use super::Changed;
use crate::category::{DATABASE, work_of};
use crate::{Action, Code, Model, Step, Transaction};

/// Whether the step is CPU time of the transaction's own code. The container and the other
/// processes on its cores have categories of their own.
pub(crate) fn is_own_cpu(step: &Step, home: &str) -> bool {
    matches!(&step.action, Action::Visit { node, .. } if node == home)
        && !["container", "client"].contains(&step.category.as_str())
        && work_of(&step.category).is_none()
}

/// Whether the step is the driver's work, the database's, or a wait for it.
pub(crate) fn is_database(step: &Step) -> bool {
    step.category.starts_with(DATABASE)
        && matches!(step.action, Action::Visit { .. } | Action::Delay(_))
}

/// `shares` picks the libraries or the methods. Returns whether any transaction has this one.
pub(super) fn speed_up(
    model: &mut Model,
    shares: fn(&mut Code) -> &mut BTreeMap<String, f64>,
    name: &str,
    speed: f64,
) -> bool {
    let (Some(home), mut is_found) = (model.nodes.first(), false) else { return false };
    for transaction in &mut model.transactions {
        let Some(&share) = shares(&mut transaction.code).get(name) else { continue };
        let factor = 1.0 - share + share / speed;
        transaction.each_step(&mut |step| {
            if is_own_cpu(step, &home.name) {
                step.scale_cpu(home, factor);
            }
        });
        // The next change finds the shares as this one leaves them.
        let Code { libraries, methods, .. } = &mut transaction.code;
        let all = libraries.values_mut().chain(methods.values_mut());
        all.for_each(|other| *other = (*other / factor).min(1.0));
        shares(&mut transaction.code).insert(name.to_owned(), (share / speed / factor).min(1.0));
        is_found = true;
    }
    is_found
}

pub(super) fn speed_up_library(model: &mut Model, name: &str, speed: f64) -> Changed {
    match speed_up(model, |code| &mut code.libraries, name, speed) {
        true => Ok(()),
        false => Err(unknown(model, "library", name, "stack samples", |it| {
            it.code.libraries.keys().collect()
        })),
    }
}

pub(super) fn batch(model: &mut Model, name: &str) -> Changed {
    let mut is_found = false;
    for transaction in &mut model.transactions {
        let Some((query, home)) = transaction.code.queries.remove(name).zip(model.nodes.first())
        else {
            continue;
        };
        transaction.each_step(&mut |step| match is_database(step) {
            true if is_own_cpu(step, &home.name) => step.scale_cpu(home, 1.0 - query.cpu),
            true => step.count *= 1.0 - query.waits,
            false => {}
        });
        let of_rest = |share: f64, saved: f64| (share / (1.0 - saved).max(1e-9)).min(1.0);
        for other in transaction.code.queries.values_mut() {
            other.cpu = of_rest(other.cpu, query.cpu);
            other.waits = of_rest(other.waits, query.waits);
        }
        is_found = true;
    }
    match is_found {
        true => Ok(()),
        false => Err(unknown(model, "repeated query", name, "--level hooks", |it| {
            it.code.queries.keys().collect()
        })),
    }
}

fn unknown(
    model: &Model,
    what: &str,
    name: &str,
    needs: &str,
    names: fn(&Transaction) -> Vec<&String>,
) -> String {
    let known = BTreeSet::from_iter(model.transactions.iter().flat_map(names));
    match known.is_empty() {
        true => format!("the model has no {what}; it takes a trace recorded with {needs}"),
        false => unknown_name(what, name, known.into_iter().map(String::as_str)),
    }
}
