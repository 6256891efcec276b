//! Writes lists of steps, one step a line.

use super::write_value::{self as value, Entries, inline_table, line, pairs, quoted};
use crate::model::BASE_CATEGORY;
use crate::{Action, Distribution, Step};

/// Writes the `steps` of a transaction or sample, whose times have the shape `default`.
pub(super) fn top_level(out: &mut String, steps: &[Step], default: &Distribution, note: &str) {
    line(out, "", "steps = [", note);
    list(out, steps, "  ", BASE_CATEGORY, default);
    out.push_str("]\n");
}

fn list(out: &mut String, steps: &[Step], indent: &str, inherited: &str, default: &Distribution) {
    for step in steps {
        let mut entries = entries(step, inherited, default);
        match &step.action {
            Action::Hold { steps, .. } | Action::Group(steps) | Action::Parallel(steps) => {
                let is_parallel = matches!(step.action, Action::Parallel(_));
                entries.push((if is_parallel { "parallel" } else { "steps" }, "[".to_owned()));
                line(out, indent, &format!("{{ {}", pairs(&entries)), &step.comment);
                list(out, steps, &format!("{indent}  "), &step.category, default);
                line(out, indent, "] },", "");
            }
            _ => line(out, indent, &format!("{},", inline_table(&entries)), &step.comment),
        }
    }
}

fn entries(step: &Step, inherited: &str, default: &Distribution) -> Entries {
    let mut entries = Entries::from_iter(match &step.action {
        Action::Visit { node, .. } => Some(("node", quoted(node))),
        Action::Call(name) => Some(("call", quoted(name))),
        Action::Hold { pool, .. } => Some(("hold", quoted(pool))),
        Action::Acquire(pool) => Some(("acquire", quoted(pool))),
        Action::Release(pool) => Some(("release", quoted(pool))),
        Action::Delay(_) | Action::Group(_) | Action::Parallel(_) => None,
    });
    if step.category != inherited {
        entries.push(("category", quoted(&step.category)));
    }
    if step.count != 1.0 {
        entries.push(("count", value::number(step.count)));
    }
    match &step.action {
        Action::Visit { cpu, allocate, .. } => {
            entries.extend(cpu.iter().flat_map(|cpu| value::time("cpu", cpu, default)));
            entries.extend((*allocate > 0).then(|| ("allocate", value::size(*allocate))));
        }
        Action::Delay(time) => entries.extend(value::time("delay", time, default)),
        _ => {}
    }
    entries
}
