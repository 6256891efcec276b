//! The tables that come from stack samples.

use crate::Time;
use crate::analysis::libraries::{HotMethod, Library};
use crate::analysis::summary::{Handler, Summary, TransactionSummary};
use crate::analysis::waits::WaitRow;
use crate::analysis::why::Place;
use crate::collect::{Doing, ENOUGH_SAMPLES, LEAST_SAMPLES};
use crate::format::{MISSING, grouped, or_missing, percent};
use crate::view::explanation::label;
use crate::view::{Cell, Table};

pub const SAMPLED: &str = "≈ is from stack samples, and ~ from too few. The JDK's time counts for the method and library that called it.";
/// How many of a transaction's libraries are named.
const NAMED: usize = 3;

pub fn total(libraries: &[Library]) -> Time {
    libraries.iter().map(|library| library.cpu_ns).sum()
}

/// A time with no sample was measured.
pub fn mark(samples: u64) -> char {
    if (1..LEAST_SAMPLES).contains(&samples) { '~' } else { '≈' }
}

/// Starts a table with each row's CPU time, its share of all, and its samples.
fn shares<'a, R, C: Cell>(
    summary: &Summary,
    rows: impl IntoIterator<Item = &'a R>,
    of: fn(&R) -> (Time, u64),
) -> Table<&'a R, C> {
    let whole = total(&summary.libraries);
    Table::of(rows)
        .figure("CPU", |it| format!("{}{}", mark(of(it).1), of(it).0))
        .figure("share", |it| or_missing(of(it).0.share_of(whole).map(percent)))
        .figure("samples", |it| grouped(of(it).1))
}

fn method<C: Cell>(name: Option<&str>) -> C {
    name.map_or_else(|| MISSING.to_owned().into(), C::method)
}

pub fn libraries<C: Cell>(summary: &Summary, limit: usize) -> Table<&Library, C> {
    shares(summary, summary.libraries.iter().take(limit), |it| (it.cpu_ns, it.samples))
        .subject("library", |it| C::library(&it.name))
}

pub fn hot_methods<C: Cell>(summary: &Summary, limit: usize) -> Table<&HotMethod, C> {
    shares(summary, summary.hot_methods.iter().take(limit), |it| (it.cpu_ns, it.samples))
        .subject("hottest methods", |it| C::method(&it.method))
        .name("library", |it| C::code(&it.library))
        .name("mostly under", |it| method(it.site.as_deref().filter(|&site| *site != *it.method)))
}

pub fn handlers<C: Cell>(summary: &Summary, limit: usize) -> Table<&Handler, C> {
    shares(summary, summary.handlers.iter().take(limit), |it| (it.cpu_ns, it.samples))
        .subject("outside requests, by handler", |it| C::method(&it.name))
}

pub fn libraries_by_transaction<C: Cell>(summary: &Summary) -> Table<&TransactionSummary, C> {
    let running = |it: &TransactionSummary| it.libraries.iter().map(|it| it.samples).sum::<u64>();
    Table::of(&summary.transactions)
        .name("CPU time of", |it| C::transaction(&it.name))
        .figure("samples", |it| grouped(running(it)))
        .name("is mostly in", |it| {
            let shares = it.libraries.iter().take(NAMED).filter_map(|library| {
                let share = library.cpu_ns.share_of(total(&it.libraries))?;
                Some(format!("{} {:.0}%", library.name, share * 100.0))
            });
            let shares = Vec::from_iter(shares).join(", ");
            C::from(match running(it) {
                0 => "too few samples".to_owned(),
                1..ENOUGH_SAMPLES => format!("too few samples: {shares}"),
                _ if it.too_few_samples => {
                    format!("too few samples for their uneven weights: {shares}")
                }
                _ => shares,
            })
        })
}

/// Those that hooks or samples saw, the longest over all requests first.
pub fn waits<C: Cell>(
    summary: &Summary,
    limit: usize,
) -> Table<(&TransactionSummary, &WaitRow), C> {
    let all = summary.transactions.iter().flat_map(|it| it.waits.iter().map(move |row| (it, row)));
    let mut rows = Vec::from_iter(all.filter(|(_, row)| row.library.is_some()));
    let total =
        |(it, row): &(&TransactionSummary, &WaitRow)| row.wall_ns * it.timed_requests as f64;
    rows.sort_by(|a, b| total(a).descending(total(b)));
    let has_peers = rows.iter().take(limit).any(|(_, row)| row.peer.is_some());
    Table::of(rows.into_iter().take(limit))
        .name("waits of", |(it, _)| C::transaction(&it.name))
        .label("for", |(_, row)| label(Doing::Waiting(row.kind)))
        .figure("a request", |(_, row)| format!("≈{}", row.wall_ns))
        .figure("samples", |(_, row)| grouped(row.samples))
        .name("in", |(_, row)| method(row.site.as_deref()))
        .name("library", |(_, row)| C::code(row.library.as_deref().unwrap_or(MISSING)))
        .when(has_peers, |table| {
            table.name("peer", |(_, row)| C::code(row.peer.as_deref().unwrap_or(MISSING)))
        })
}

pub fn places<C: Cell>(all: &[Place]) -> Table<&Place, C> {
    Table::of(all)
        .figure("samples", |it| grouped(it.samples))
        .figure("share", |it| percent(it.share))
        .label("doing", |it| label(it.doing))
        .subject("where it was", |it| C::method(&it.method))
        .name("library", |it| C::code(&it.library))
        .name("under", |it| method(it.site.as_deref().filter(|&site| *site != *it.method)))
}
