//! A forecast in words, for `capacity`, `simulate` and the report. Names stand in backticks.

use tracecast_simulator::{Assumption, Capacity, LoadUnit, Suggestion, SuggestionKind};

use crate::Time;
use crate::format::ranges::{rate_range, rate_within, roughly};
use crate::format::{grouped, number};

pub fn load(unit: LoadUnit, load: f64) -> String {
    match unit {
        LoadUnit::Rate if load < 100.0 => number(load),
        _ => grouped(load.round() as u64),
    }
}

pub fn unit(it: &Capacity) -> &'static str {
    match it.load_unit {
        LoadUnit::Rate => "requests a second",
        LoadUnit::Users => "users",
    }
}

/// The range of the highest load that meets the objective.
pub fn limit(it: &Capacity) -> Option<String> {
    let ends @ [low, high] = it.limit.as_ref()?.load_range;
    Some(match it.load_unit {
        LoadUnit::Users if low == high => grouped(low as u64),
        LoadUnit::Users if low < 100.0 => format!("{low} to {}", grouped(high as u64)),
        _ => rate_range(ends),
    })
}

/// Such as `, most likely 120`. It is empty if the range is one figure.
pub fn likely_limit(it: &Capacity) -> String {
    let limit = it.limit.as_ref().filter(|it| it.load_range[0] < it.load_range[1]);
    let likely = limit.map(|limit| match it.load_unit {
        LoadUnit::Users => load(LoadUnit::Users, limit.load),
        LoadUnit::Rate => rate_within(limit.load, limit.load_range),
    });
    likely.map(|load| format!(", most likely {load}")).unwrap_or_default()
}

pub fn assumption(it: &Assumption) -> String {
    let top = it
        .top_throughput
        .map(|top| format!(" If that is wrong, the top may be {} a second.", roughly(top)));
    let from =
        it.matters_from.map(|it| format!(" It matters at loads from {} a second.", roughly(it)));
    format!("{}{}{}", it.text, top.unwrap_or_default(), from.unwrap_or_default())
}

/// Such as `+35%`.
pub fn change(share: f64) -> String {
    match (share * 100.0).round() {
        0.0 => "unchanged".to_owned(),
        percent => format!("{percent:+}%"),
    }
}

pub fn place_and_cost(it: &Suggestion) -> Option<String> {
    use SuggestionKind::*;
    let cost = Time(it.cost_ns? as f64);
    let mut text = match it.kind {
        Cores | Quota | Disk | Threads => return None,
        Pool | Lock => format!("a mean request holds it for {cost}"),
        Query => format!("the repeats take {cost} of a mean request"),
        Allocation => format!("GC pauses take {cost} for each request"),
        Library | Method => format!("it takes {cost} of CPU time in a mean request"),
    };
    text.extend(it.site.iter().map(|site| format!(", in `{site}`")));
    text.extend(it.transaction.iter().map(|name| format!(", most of it for `{name}`")));
    Some(text)
}
