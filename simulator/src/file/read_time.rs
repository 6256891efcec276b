//! Reads a time and its distribution.

use tracecast_text::document::{Field, Table};

use crate::{Distribution, ModelError, Time};

/// The keys that describe a distribution.
pub(super) const SHAPE_KEYS: [&str; 3] = ["distribution", "scv", "values"];

/// Reads the time under `key`. It is a mean, with its shape's keys beside it; or a table of `mean`
/// and those keys; or a list of values to draw from.
pub(super) fn time(
    table: &Table<'_>,
    key: &str,
    default: &Distribution,
) -> Result<Option<Time>, ModelError> {
    let beside = shape(table)?;
    let Some(field) = table.get(key) else {
        return match beside {
            Some(Distribution::Empirical(values)) => Ok(Some(Time::empirical(values))),
            Some(_) => table.require(key, "\"1ms\"").map(|_| None),
            None => Ok(None),
        };
    };
    if field.text().is_ok() {
        let distribution = beside.unwrap_or_else(|| default.clone());
        return Ok(Some(Time { mean: field.duration()?, distribution }));
    }
    if beside.is_some() {
        return Err(
            field.error(format!("`{key}` has a distribution in it and beside it; keep one"))
        );
    }
    match field.table() {
        Ok(inner) => {
            inner.allow_only(&[&["mean"][..], &SHAPE_KEYS].concat())?;
            required(&inner, "mean", default).map(Some)
        }
        Err(_) => Ok(Some(Time::empirical(table.list(key, Field::duration)?))),
    }
}

pub(super) fn required(
    table: &Table<'_>,
    key: &str,
    default: &Distribution,
) -> Result<Time, ModelError> {
    match time(table, key, default)? {
        Some(time) => Ok(time),
        None => table.require(key, "\"1ms\"").map(|_| Time::default()),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Deterministic,
    Exponential,
    Hyperexponential,
    Empirical,
}

const SHAPES: [(&str, Shape); 5] = [
    ("exponential", Shape::Exponential),
    ("deterministic", Shape::Deterministic),
    ("constant", Shape::Deterministic),
    ("hyperexponential", Shape::Hyperexponential),
    ("empirical", Shape::Empirical),
];

/// The distribution that the table's own keys describe. `scv` or `values` alone implies its shape.
pub(super) fn shape(table: &Table<'_>) -> Result<Option<Distribution>, ModelError> {
    let mut shape = table.optional("distribution", |field| field.choice(&SHAPES))?;
    let implied = [
        ("scv", Shape::Hyperexponential, "hyperexponential"),
        ("values", Shape::Empirical, "empirical"),
    ];
    for (key, needs, name) in implied {
        let Some(field) = table.get(key) else { continue };
        if *shape.get_or_insert(needs) != needs {
            let why = format!("`{key}` goes only with distribution = \"{name}\"; remove it");
            return Err(field.key_error(why));
        }
    }
    let Some(shape) = shape else { return Ok(None) };
    Ok(Some(match shape {
        Shape::Deterministic => Distribution::Deterministic,
        Shape::Exponential => Distribution::Exponential,
        Shape::Hyperexponential => {
            Distribution::Hyperexponential { scv: table.require("scv", "4")?.number()? }
        }
        Shape::Empirical => {
            table.require("values", "[\"1ms\", \"3ms\"]")?;
            Distribution::Empirical(table.list("values", Field::duration)?)
        }
    }))
}
