//! What requests wait for, and the pools and locks among that.

use super::transactions::link;
use crate::Time;
use crate::analysis::summary::{Summary, TransactionSummary};
use crate::collect::{Breakdown, Doing};
use crate::format::{about, percent};
use crate::view::report::lanes::Lanes;
use crate::view::report::paint::Paint;
use crate::view::report::{Html, Section};
use crate::view::tables::summary as tables;
use crate::view::{Cell, explanation};

const MOST_WAITS: usize = 100;
const MOST_LOCKS: usize = 100;

/// In the order of [`Breakdown::LABELS`].
type Parts = [Option<Time>; Breakdown::LABELS.len()];

/// Fills a lane with the parts of a wall time, in multiples of `unit`.
pub fn stack(lanes: &mut Lanes, parts: &Parts, unit: Time) {
    let whole = parts.iter().flatten().copied().sum();
    lanes.stack(parts.iter().enumerate().filter_map(|(index, part)| {
        let (paint, time) = (Paint::part(index), (*part)?);
        let title = format!("{}: {time}, {}", paint.label, percent(time.share_of(whole)?));
        Some((paint, time.share_of(unit)?, title))
    }));
}

/// One part of the wall time of all of a transaction's requests.
fn spent(it: &TransactionSummary, part: usize) -> Option<Time> {
    Some(it.split?.parts()[part]? * it.timed_requests as f64)
}

fn totals(summary: &Summary) -> (Parts, Time) {
    let parts: Parts = std::array::from_fn(|part| {
        summary.transactions.iter().filter_map(|it| spent(it, part)).reduce(|a, b| a + b)
    });
    (parts, parts.into_iter().flatten().sum())
}

/// The totals lack the transactions of which no request kept its calls.
fn subject(summary: &Summary) -> &'static str {
    match summary.transactions.iter().any(|it| it.timed_requests > 0 && it.split.is_none()) {
        true => "the sampled transactions",
        false => "all requests",
    }
}

pub fn finding(summary: &Summary) -> Option<Html> {
    let (parts, whole) = totals(summary);
    let parts = parts.map(Option::unwrap_or_default);
    let cpu = percent(parts[0].share_of(whole)?);
    let (part, &time) = parts.iter().enumerate().skip(1).min_by(|a, b| a.1.descending(*b.1))?;
    if time == Time::ZERO {
        return Some("Requests never wait: all their time is on the CPU.".into());
    }
    let label = Breakdown::LABELS[part];
    let deed = match label {
        "run queue" => "waiting for a free CPU",
        "lock" => "waiting for locks",
        "pool" => "waiting for a pool's connections",
        "database" => "waiting for the database",
        "replication" => "waiting for the replication server",
        "other remote" => "waiting for remote services",
        "disk" => "waiting for files",
        "sleep" => "asleep",
        "GC pause" => "in GC pauses",
        _ => "in waits that no hook explains, or for other threads",
    };
    let own = |it| spent(it, part).unwrap_or_default();
    let most = summary.transactions.iter().min_by(|a, b| own(a).descending(own(b)))?;
    let mut text = vec![html!(
        "Requests spend <b>{}</b> of their time {}, and {} on the CPU. {} has the most of that \
         wait: {} a request.",
        about(summary.estimates_waits(), percent(time.share_of(whole)?)),
        deed,
        cpu,
        link(&most.name),
        about(most.estimated || summary.has_sampled_waits(), own(most).per(most.timed_requests)?)
    )];
    text.extend(match label {
        "lock" => summary.locks.first().filter(|it| it.waits > 0).map(|it| {
            let site = it.site.as_ref().map(|site| html!(", used in {},", Html::method(site)));
            let (lock, site) = (Html::short(&it.lock), site.unwrap_or_default());
            html!(
                "The lock {}{} was waited for longest: {}.",
                lock,
                site,
                about(it.estimated, it.wait_ns)
            )
        }),
        "pool" => summary.pools.first().and_then(|it| {
            Some(html!(
                "The pool {} was waited for longest: {}.",
                Html::short(&it.pool),
                it.wait_ns?
            ))
        }),
        "database" => summary.statements().first().map(|it| {
            html!(
                "The costliest statement took {} in all: {}",
                about(it.estimated, it.wall_ns),
                super::sql::brief(&it.sql)
            )
        }),
        _ => None,
    });
    // Of that transaction's places, the longest of this kind.
    let place = most.waits.iter().find(|it| explanation::label(Doing::Waiting(it.kind)) == label);
    text.extend(place.and_then(|it| {
        let peer = it.peer.as_ref().map(|peer| html!(", for {}", Html::code(peer)));
        let site = Html::method(it.site.as_ref()?);
        Some(html!("It waits longest in {}{}.", site, peer.unwrap_or_default()))
    }));
    Some(text.into_iter().collect())
}

pub fn blocked_loops(summary: &Summary) -> impl Iterator<Item = Html> {
    summary
        .thread_pools
        .iter()
        .filter_map(|it| Some(Html::sentence_with(&it.finding()?, Html::method)))
}

/// One bar for all requests.
pub fn overview(section: &mut Section, summary: &Summary) {
    let (parts, whole) = totals(summary);
    if whole > Time::ZERO {
        let mut lanes = Lanes::of_shares();
        lanes.lane(subject(summary), whole);
        stack(&mut lanes, &parts, whole);
        section.heading("Where the time goes");
        section.add(lanes.html());
    }
}

pub fn section(summary: &Summary) -> Section {
    let mut section = Section::new("waits", "Waits");
    let (parts, whole) = totals(summary);
    if whole == Time::ZERO && summary.pools.is_empty() && summary.locks.is_empty() {
        return super::without_requests(section);
    }
    let mut lanes = Lanes::of_shares();
    for (index, time) in parts.into_iter().enumerate() {
        if let Some(time) = time.filter(|&time| time > Time::ZERO) {
            let share = time.0 / whole.0;
            let is_estimate = index > 0 && summary.estimates_waits();
            lanes.lane(
                Breakdown::LABELS[index],
                about(is_estimate, format!("{time} ({})", percent(share))),
            );
            lanes.stack([(Paint::part(index), share, time.to_string())]);
        }
    }
    section.paragraph(format!("Together, {} took {whole}.", subject(summary)));
    section.add(Html::of(&lanes));
    if parts[1].is_none() {
        section.note("The run queue was not measured: it lies in the waits and the remainder.");
    }
    if summary.tally.counts.is_sampled() {
        section
            .note("Waits, pools and locks are estimated from the requests that kept their calls.");
    }
    section.show(crate::view::tables::samples::waits(summary, MOST_WAITS));
    pools(&mut section, summary);
    if !summary.thread_pools.is_empty() {
        section.heading("Thread pools");
        blocked_loops(summary).for_each(|it| section.alarm(it));
        section.show(tables::thread_pools(&summary.thread_pools));
    }
    locks(&mut section, summary);
    section
}

fn pools(section: &mut Section, summary: &Summary) {
    section.heading("Connection pools");
    if summary.pools.is_empty() && summary.statements.is_none() {
        return section.paragraph("No pool was found. At the level stacks, only common ones are.");
    }
    if summary.pools.is_empty() {
        return section.paragraph("No request borrowed a connection.");
    }
    section.show(tables::pools(&summary.pools));
}

fn locks(section: &mut Section, summary: &Summary) {
    section.heading("Locks");
    if summary.has_sampled_waits() && summary.locks.is_empty() {
        return section.paragraph("At the level stacks, only the samples above tell of locks.");
    }
    if summary.has_sampled_waits() {
        section.paragraph(tables::ONLY_MONITORS);
    }
    if summary.locks.is_empty() {
        return section.paragraph("No request waited for a lock, or was seen to hold one.");
    }
    section.show(tables::locks(&summary.locks, MOST_LOCKS));
    section.rest(MOST_LOCKS, summary.locks.len(), "tracecast summary --format csv --table locks");
}
