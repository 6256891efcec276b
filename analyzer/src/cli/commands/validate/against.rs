//! The text of `tracecast validate --against`.

use crate::analysis::traffic::comparison::{Compared, Comparison, Figures};
use crate::cli::commands::simulate::signed;
use crate::format::ranges::time_range;
use crate::format::{MISSING, grouped, number, or_missing, quantity};
use crate::view::Column::{Figure, Name};
use crate::view::Page;

const MOST_UNMATCHED: usize = 20;

pub fn text(page: &mut Page, it: &Comparison) {
    page.line(format!("Against {}.", it.traffic.describe()));
    let load = match it.users.zip(it.think_ns) {
        Some((users, think)) => {
            format!("{}, who think for {think}", quantity(users.into(), "user"))
        }
        None => "arrivals that do not wait for answers".into(),
    };
    let modelled = or_missing(it.modelled_throughput.map(number));
    let mut facts = vec![
        ("the model's load", load),
        ("a second", format!("{} measured, {modelled} in the model", number(it.throughput))),
    ];
    facts.extend(it.all.wall.in_range.map(|is_inside| {
        let side = if is_inside { "within" } else { "outside" };
        ("mean response", format!("{side} the forecast's range"))
    }));
    facts.extend(it.bottleneck.as_ref().and_then(|at| match it.stable {
        Some(true) => None,
        Some(false) => Some(("unstable", format!("the model is overloaded at {at}"))),
        None => Some(("at the limit", format!("the model may be overloaded at {at}"))),
    }));
    page.gap();
    page.facts(facts);

    let cells = |it: &Compared| {
        let range = it.low_ns.map_or(MISSING.into(), |low| time_range(Some(low), it.high_ns));
        [or_missing(it.times.measured_ns), range, or_missing(it.times.error.map(signed))]
    };
    let row = |(name, it): (&str, &Figures)| {
        let counts = [name.to_owned(), grouped(it.requests), grouped(it.errors)];
        [counts, cells(&it.wall), cells(&it.p95)].concat()
    };
    let rows = it.transactions.iter().map(|it| (it.name.as_str(), &it.figures));
    let figures =
        ["requests", "errors", "mean", "model", "error", "p95", "model", "error"].map(Figure);
    page.gap();
    page.table(
        &[&[Name("transaction")], &figures[..]].concat(),
        rows.chain([("all", &it.all)]).map(row),
    );
    if !it.traffic.unmatched.is_empty() {
        let unmatched = it.traffic.unmatched.iter().take(MOST_UNMATCHED);
        page.gap();
        page.table(
            &[Name("not in the model"), Figure("requests")],
            unmatched.map(|it| vec![it.name.clone(), grouped(it.requests)]),
        );
    }
}
