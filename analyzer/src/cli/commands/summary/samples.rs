//! The tables of `summary` that come from stack samples.

use super::{TOP, more};
use crate::Time;
use crate::analysis::libraries::{ENOUGH_SAMPLES, Library};
use crate::analysis::summary::Summary;
use crate::format::{grouped, or_missing, percent};
use crate::view::Column::{Figure, Name};
use crate::view::Page;

/// How many of a transaction's libraries are named.
const NAMED: usize = 3;

pub fn cpu_time(page: &mut Page, summary: &Summary) {
    if summary.hot_methods.is_empty() {
        return;
    }
    let whole = total(&summary.libraries);
    let mut table = |names: &[&str], rows: Vec<(Time, u64, Vec<String>)>, key| {
        let figures = ["CPU", "share", "samples"].map(Figure);
        let columns = Vec::from_iter(figures.into_iter().chain(names.iter().map(|it| Name(it))));
        let count = rows.len();
        let rows = rows.into_iter().take(TOP).map(|(cpu, samples, names)| {
            let share = or_missing(cpu.share_of(whole).map(percent));
            [vec![format!("≈{cpu}"), share, grouped(samples)], names].concat()
        });
        page.gap();
        page.table(&columns, rows);
        more(page, count, key);
    };
    let rows = summary.libraries.iter().map(|it| (it.cpu_ns, it.samples, vec![it.name.clone()]));
    table(&["library"], rows.collect(), "libraries");
    let rows = summary.hot_methods.iter().map(|it| {
        let site = or_missing(it.site.as_ref().filter(|&site| *site != it.method));
        (it.cpu_ns, it.samples, vec![it.method.to_string(), it.library.clone(), site])
    });
    table(&["hottest methods", "library", "mostly under"], rows.collect(), "hot_methods");
    if !summary.handlers.is_empty() {
        let rows = summary.handlers.iter();
        let rows = rows.map(|it| (it.cpu_ns, it.samples, vec![it.name.to_string()]));
        table(&["outside requests, by handler"], rows.collect(), "handlers");
    }
    by_transaction(page, summary);
    page.section(
        "≈ is from stack samples. The JDK's time counts for the method and library that called it.",
    );
}

fn by_transaction(page: &mut Page, summary: &Summary) {
    let rows = Vec::from_iter(summary.transactions.iter().map(|it| {
        let running: u64 = it.libraries.iter().map(|library| library.samples).sum();
        let shares = it.libraries.iter().take(NAMED).filter_map(|library| {
            let share = library.cpu_ns.share_of(total(&it.libraries))?;
            Some(format!("{} {:.0}%", library.name, share * 100.0))
        });
        let shares = Vec::from_iter(shares).join(", ");
        let shares = match running {
            0 => "too few samples".to_owned(),
            ..ENOUGH_SAMPLES => format!("too few samples: {shares}"),
            _ => shares,
        };
        vec![it.name.to_string(), grouped(running), shares]
    }));
    if !rows.is_empty() {
        page.gap();
        page.table(&[Name("CPU time of"), Figure("samples"), Name("is mostly in")], rows);
    }
}

fn total(libraries: &[Library]) -> Time {
    libraries.iter().map(|library| library.cpu_ns).sum()
}
