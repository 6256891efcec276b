//! The tables of `capacity`.

use tracecast_simulator::{Capacity, CurvePoint, LoadUnit, Response, ResponseRange};

use crate::format::ranges::time_range;
use crate::format::{MISSING, number, or_missing, percent};
use crate::view::forecast::{load, unit};
use crate::view::{Cell, Table};

pub const TIMES: [&str; 5] = ["mean", "p50", "p90", "p95", "p99"];

/// One for each of [`TIMES`].
pub fn times(it: &Response) -> [Option<u64>; TIMES.len()] {
    [it.mean_ns, it.p50_ns, it.p90_ns, it.p95_ns, it.p99_ns]
}

pub fn time_ranges(range: &ResponseRange) -> [String; TIMES.len()] {
    let [low, high] = [&range.low, &range.high].map(|end| end.as_ref().map(times));
    std::array::from_fn(|at| match low.and_then(|it| it[at]) {
        None => MISSING.to_owned(),
        low => time_range(low, high.and_then(|it| it[at])),
    })
}

pub fn curve<C: Cell>(all: &Capacity) -> Table<&CurvePoint, C> {
    let first = all.curve.first();
    let busy = |name: &str| format!("{name}{}", C::either("", " busy"));
    let share = |share: Option<&f64>| or_missing(share.copied().map(percent));
    // The search for the limit ends with loads that round to the same figure.
    let mut points = Vec::from_iter(&all.curve);
    points.dedup_by_key(|it| (load(all.load_unit, it.load), it.meets_objective));
    Table::of(points)
        .figure(unit(all), |it| load(all.load_unit, it.load))
        .when(all.load_unit == LoadUnit::Users, |table| {
            table.figure("a second", |it| or_missing(it.throughput.map(number)))
        })
        .each(TIMES.into_iter().enumerate(), |table, (at, heading)| {
            table.figure(heading, |it| time_ranges(&it.response_range)[at].clone())
        })
        .each(first.into_iter().flat_map(|it| it.nodes.keys()), |table, name| {
            table.figure(&busy(name), |it| share(it.nodes.get(name)))
        })
        .each(
            first.filter(|_| C::IS_HTML).into_iter().flat_map(|it| it.pools.keys()),
            |table, name| table.figure(&busy(name), |it| share(it.pools.get(name))),
        )
        .when(all.curve.iter().any(|it| it.meets_objective.is_some()), |table| {
            table.figure("objective", |it| or_missing(verdict(all, it)))
        })
}

/// Within the range of the limit, the answer is only the more likely one.
fn verdict(it: &Capacity, point: &CurvePoint) -> Option<String> {
    let [low, high] = it.limit.as_ref().map_or([0.0; 2], |limit| limit.load_range);
    let doubt = if low < point.load && point.load <= high { "likely " } else { "" };
    Some(format!("{doubt}{}", if point.meets_objective? { "met" } else { "missed" }))
}
