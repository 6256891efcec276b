//! Changes how much of a request's work lies inside a hold.

use tracecast_text::unknown_name;

use super::Changed;
use crate::model::rewrite::scale;
use crate::{Action, Model, Step};

/// Below 1, the rest of the work is done after the hold, so the gain is the lock's alone. Above 1,
/// there is more work.
pub(super) fn scale_hold(model: &mut Model, name: &str, factor: f64) -> Changed {
    if model.pool_index(name).is_none() {
        let known = model.pools.iter().map(|pool| pool.name.as_str());
        return Err(unknown_name("pool or lock", name, known));
    }
    if model.loads.iter().any(|load| load.pool.as_deref() == Some(name)) {
        return Err(format!("a request holds `{name}` from start to end; try threads=x2"));
    }
    if factor > 1000.0 {
        return Err(format!("the factor is {factor}; give one from 0 to 1000"));
    }
    let home = model.nodes.first().map(|node| node.name.clone()).unwrap_or_default();
    for transaction in &mut model.transactions {
        transaction.lists().for_each(|steps| in_list(steps, name, factor, &home));
    }
    Ok(())
}

fn in_list(steps: &mut Vec<Step>, name: &str, factor: f64, home: &str) {
    // Shortens the held steps, and returns what is moved out of them.
    let cut = |held: &mut [Step]| {
        let mut moved = if factor < 1.0 { held.to_vec() } else { Vec::new() };
        moved.retain(|step| !matches!(step.action, Action::Acquire(_) | Action::Release(_)));
        scale(&mut moved, (1.0 - factor).max(0.0), home);
        scale(held, factor, home);
        moved
    };
    let (mut at, mut acquired) = (0, None);
    while let Some(step) = steps.get_mut(at) {
        match &mut step.action {
            Action::Acquire(pool) if pool == name => acquired = acquired.or(Some(at)),
            Action::Release(pool) if pool == name => {
                let moved = acquired.take().map(|from| cut(&mut steps[from..at]));
                let moved = moved.unwrap_or_default();
                let count = moved.len();
                steps.splice(at + 1..at + 1, moved);
                at += count;
            }
            _ if acquired.is_some() => {}
            Action::Hold { pool, steps: held } if pool == name => {
                let moved = cut(held);
                let hold = step.clone().with_count(1.0);
                step.action = Action::Group([hold].into_iter().chain(moved).collect());
            }
            Action::Hold { steps, .. } | Action::Group(steps) | Action::Parallel(steps) => {
                in_list(steps, name, factor, home);
            }
            _ => {}
        }
        at += 1;
    }
}
