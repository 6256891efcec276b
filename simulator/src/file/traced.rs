//! Reads and writes the table `[traced]`, and a node's `uncertainty`.

use tracecast_text::document::{Field, Table};

use super::read::fraction;
use super::write_value::{Entries, inline_table, number};
use crate::{Interval, ModelError, Traced, Uncertainty};

pub(super) const COMMENT: &str =
    "What the recording showed. The forecasts' ranges widen with the distance from it.";

pub(super) fn read(table: &Table<'_>) -> Result<Traced, ModelError> {
    let keys =
        ["rate", "rates", "threads", "holds", "others", "wait_error", "mean_ratio", "p95_ratio"];
    table.allow_only(&keys)?;
    let plain = Traced::at(table.require("rate", "400")?.number()?);
    let or = |key, default| table.optional(key, read_interval).map(|it| it.unwrap_or(default));
    Ok(Traced {
        rates: or("rates", plain.rates)?,
        threads: table.optional("threads", Field::whole)?,
        holds: table.optional("holds", Field::boolean)?.unwrap_or(plain.holds),
        others: table.optional("others", fraction)?.unwrap_or(plain.others),
        wait_error: table.optional("wait_error", fraction)?.unwrap_or(plain.wait_error),
        mean_ratio: or("mean_ratio", plain.mean_ratio)?,
        p95_ratio: or("p95_ratio", plain.p95_ratio)?,
        ..plain
    })
}

pub(super) fn write(it: &Traced) -> Entries {
    let entries = [
        ("rate", Some(number(it.rate))),
        ("rates", Some(write_interval(it.rates))),
        ("threads", it.threads.map(|count| count.to_string())),
        ("holds", Some(it.holds.to_string())),
        ("others", (it.others > 0.0).then(|| number(it.others))),
        ("wait_error", Some(number(it.wait_error))),
        ("mean_ratio", Some(write_interval(it.mean_ratio))),
        ("p95_ratio", Some(write_interval(it.p95_ratio))),
    ];
    entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

pub(super) fn read_uncertainty(field: &Field<'_>) -> Result<Uncertainty, ModelError> {
    let table = field.table()?;
    table.allow_only(&["cpu", "idle_extra"])?;
    Ok(Uncertainty {
        cpu: table.optional("cpu", fraction)?.unwrap_or(0.0),
        idle_extra: table.optional("idle_extra", read_interval)?,
    })
}

pub(super) fn write_uncertainty(it: Uncertainty) -> String {
    let mut entries = vec![("cpu", number(it.cpu))];
    entries.extend(it.idle_extra.map(|ends| ("idle_extra", write_interval(ends))));
    inline_table(&entries)
}

fn read_interval(field: &Field<'_>) -> Result<Interval<f64>, ModelError> {
    match &field.items()[..] {
        [low, high] => Ok([fraction(low)?, fraction(high)?]),
        _ => Err(field.error(format!("`{}` takes two numbers, as [low, high]", field.key()))),
    }
}

fn write_interval([low, high]: Interval<f64>) -> String {
    format!("[{}, {}]", number(low), number(high))
}
