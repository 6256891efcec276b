//! Reads lists of steps.

use tracecast_text::document::{Field, Table};

use super::read_time::{self, SHAPE_KEYS};
use crate::model::BASE_CATEGORY;
use crate::{Action, Distribution, ModelError, Step};

/// The key that gives each kind of step away, and the other keys of that kind. A step is of the
/// first kind whose key it has.
const KINDS: [(&str, &[&str]); 8] = [
    ("node", &["cpu", "allocate", SHAPE_KEYS[0], SHAPE_KEYS[1], SHAPE_KEYS[2]]),
    ("delay", &SHAPE_KEYS),
    ("call", &[]),
    ("hold", &["steps"]),
    ("acquire", &[]),
    ("release", &[]),
    ("parallel", &[]),
    ("steps", &[]),
];
const OF_ANY_KIND: [&str; 2] = ["category", "count"];

/// The `steps` of a transaction or sample, whose times are of the shape `default` unless they say.
pub(super) fn top_level(
    table: &Table<'_>,
    default: &Distribution,
) -> Result<Vec<Step>, ModelError> {
    list(table, BASE_CATEGORY, default)
}

fn list(
    table: &Table<'_>,
    category: &str,
    default: &Distribution,
) -> Result<Vec<Step>, ModelError> {
    table.require("steps", "[{ node = \"app\", cpu = \"1ms\" }]")?;
    let mut steps = table.list("steps", |field| step(&field.table()?, category, default))?;
    steps.shrink_to_fit();
    Ok(steps)
}

fn step(table: &Table<'_>, inherited: &str, default: &Distribution) -> Result<Step, ModelError> {
    let kind = kind(table)?;
    let category = table.optional("category", Field::text)?.unwrap_or_else(|| inherited.to_owned());
    let action = match kind.key() {
        "node" => Action::Visit {
            node: kind.text()?,
            cpu: read_time::time(table, "cpu", default)?,
            allocate: table.optional("allocate", Field::size)?.unwrap_or(0),
        },
        "delay" => Action::Delay(read_time::required(table, "delay", default)?),
        "call" => Action::Call(kind.text()?),
        "hold" => Action::Hold { pool: kind.text()?, steps: list(table, &category, default)? },
        "acquire" => Action::Acquire(kind.text()?),
        "release" => Action::Release(kind.text()?),
        "parallel" => Action::Parallel(
            table.list("parallel", |field| step(&field.table()?, &category, default))?,
        ),
        _ => Action::Group(list(table, &category, default)?),
    };
    let count = table.optional("count", Field::number)?.unwrap_or(1.0);
    Ok(Step { action, category, count, comment: String::new() })
}

/// The field that says what kind of step this is, once every other key is known to fit that kind.
fn kind<'a>(table: &Table<'a>) -> Result<Field<'a>, ModelError> {
    let found = KINDS.iter().find_map(|(key, others)| Some((table.get(key)?, *others)));
    let fits = |key: &str| {
        OF_ANY_KIND.contains(&key)
            || found
                .as_ref()
                .is_some_and(|(kind, others)| kind.key() == key || others.contains(&key))
    };
    let misfit = table.fields().find(|field| !fits(field.key()));
    if misfit.is_some() {
        let every_key = KINDS.iter().flat_map(|(key, others)| others.iter().chain([key]));
        let mut every_key: Vec<&str> = every_key.copied().chain(OF_ANY_KIND).collect();
        every_key.sort_unstable();
        every_key.dedup();
        table.allow_only(&every_key)?;
    }
    match (found, misfit) {
        (Some((kind, _)), None) => Ok(kind),
        (Some((kind, _)), Some(misfit)) => Err(misfit.key_error(format!(
            "`{}` does not go with `{}`; remove it, or make it a step of its own",
            misfit.key(),
            kind.key()
        ))),
        (None, _) => Err(table.field().error(
            "this step does not say what it does; add `node`, `delay`, `call`, `hold` or `steps`",
        )),
    }
}
