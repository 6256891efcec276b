//! One request in sentences, for `slow`, `why` and the report.

use super::Page;
use crate::analysis::slow::RequestRow;
use crate::analysis::why::{Chain, Ending, Link, Why};
use crate::collect::{Doing, State};
use crate::format::{grouped, percent};
use crate::walk::Cause;

/// How many of a link's requests the text names.
const NAMED: usize = 4;
/// The text gives the share of a wait that a link explains only if it is less than this.
const MOSTLY: f64 = 0.8;

/// Its status, its exception and its state, as far as they are worth a word.
pub fn outcome(request: &RequestRow) -> Option<String> {
    let state = match request.state {
        State::Whole => None,
        State::Disturbed => Some("disturbed"),
        State::Unfinished => Some("unfinished"),
        State::Expired => Some("expired"),
        State::Incomplete => Some("incomplete"),
    };
    let exception = request.exception.as_ref().and_then(|class| class.rsplit('.').next());
    let words =
        [request.status.map(|code| code.to_string()), exception.or(state).map(str::to_owned)];
    words.into_iter().flatten().reduce(|a, b| format!("{a} {b}"))
}

pub fn heading(page: &mut Page, why: &Why) {
    let request = &why.request;
    let mut facts = vec![request.transaction.to_string()];
    facts.extend(request.start_ns.map(|start| format!("at {start}")));
    facts.extend(outcome(request));
    facts.extend(request.trace_id.as_ref().map(|id| format!("traceparent {id}")));
    let usual = match &why.typical {
        Some(typical) => format!("A typical one takes {}.", typical.wall_ns),
        None => "No other of its kind has its calls in the trace, to compare it with.".to_owned(),
    };
    page.line(format!(
        "Request {} ({}) took {}. {usual}",
        request.id.0,
        facts.join(", "),
        request.wall_ns
    ));
}

pub fn cause(page: &mut Page, chain: &Chain) {
    page.gap();
    for (index, link) in chain.links.iter().enumerate() {
        page.line(match index {
            0 => format!("It {}", deed(link)),
            _ if link.share < MOSTLY => {
                let share = percent(link.share);
                format!("  {}, which {} ({share} of that holding)", holders(link), deed(link))
            }
            _ => format!("  {}, which {}", holders(link), deed(link)),
        });
        if let Some(known) = link.holders_known.filter(|&known| 0.0 < known && known < MOSTLY) {
            page.line(format!("  (who held it is known for {} of that wait)", percent(known)));
        }
    }
    if let Some(link @ Link { holder_thread: Some(thread), .. }) = chain.links.last() {
        let outside =
            if chain.ending == Ending::OutsideRequests { ", outside any request" } else { "" };
        let ran = link.holder_method.as_ref().map(|it| format!(", which ran {it}"));
        return page
            .line(format!("  held by the thread {thread}{outside}{}", ran.unwrap_or_default()));
    }
    match chain.ending {
        Ending::Cause | Ending::OutsideRequests => {}
        Ending::Cycle => page.line("  That closes a cycle: these requests waited for one another."),
        Ending::TooLong => {
            page.line("  The chain goes on; ask `why` of the last request for more.")
        }
        Ending::HoldsNotRecorded => page.line(
            "  Who held it is not known: holds of a Semaphore that is no pool or a StampedLock are never recorded.",
        ),
        Ending::UnknownHolder if chain.links.last().is_some_and(|it| it.resource.is_none()) => {
            page.line("  Who held it is not known: only stack samples saw that wait.")
        }
        Ending::UnknownHolder => page.line(
            "  Who held it is not known: the trace has no hold of it in that time. Holds are missing \
             if they are short, outside requests, or in requests that the trace lacks.",
        ),
    }
}

fn holders(link: &Link) -> String {
    let named =
        link.requests.iter().take(NAMED).map(|it| format!("{} ({})", it.id.0, it.transaction));
    let mut text = named.collect::<Vec<_>>().join(", ");
    if link.requests.len() > NAMED {
        text += &format!(" and {} more", grouped((link.requests.len() - NAMED) as u64));
    }
    let noun = if link.requests.len() == 1 { "request" } else { "requests" };
    let mainly = if link.other_holders > 0 { "mainly " } else { "" };
    format!("held {mainly}by {noun} {text}")
}

fn deed(link: &Link) -> String {
    let lock = link.resource.as_ref().map_or("a lock".to_owned(), |it| format!("the lock {it}"));
    let pool = link.resource.as_deref().unwrap_or("a pool");
    let time = format!("{}{}", link.time_ns, if link.requests.len() > 1 { " in all" } else { "" });
    if let Some(other) = &link.queued_meanwhile {
        return format!(
            "probably waited {time} for a CPU (counted as {}), since request {} waited {} for one meanwhile",
            label(link.doing),
            other.id.0,
            other.time_ns
        );
    }
    let deed = match link.doing {
        Doing::Cpu => format!("ran on the CPU for {time}"),
        Doing::RunQueue => format!("waited {time} for a CPU"),
        Doing::GcPause => format!("stood still for {time} in GC pauses"),
        Doing::TaskQueue => format!("waited {time} for its task to start"),
        Doing::Waiting(Cause::Lock) => format!("waited {time} for {lock}"),
        Doing::Waiting(Cause::Pool) => format!("waited {time} for a connection from {pool}"),
        Doing::Waiting(Cause::Database) => format!("waited {time} for the database"),
        Doing::Waiting(Cause::Replication) => format!("waited {time} for the replication server"),
        Doing::Waiting(Cause::Remote) => format!("waited {time} for a remote service"),
        Doing::Waiting(Cause::Disk) => format!("waited {time} for a file"),
        Doing::Waiting(Cause::Sleep) => format!("slept {time}"),
        Doing::Waiting(Cause::Signal) => format!("waited {time} for another thread"),
        Doing::Waiting(Cause::Unknown) => {
            format!("was off the CPU for {time}, for no known reason,")
        }
    };
    if let (Some(library), Some(method), Some(site)) = (&link.library, &link.method, &link.site) {
        let under = if site == method { String::new() } else { format!(", under {site}") };
        return match link.doing {
            Doing::Cpu => {
                format!("{deed}, mostly in {library}; its busiest method is {method}{under}")
            }
            _ => format!("{deed} in {site} ({library})"),
        };
    }
    match (&link.site, link.doing) {
        (Some(site), Doing::Cpu) => format!("{deed}; its busiest method is {site}"),
        (Some(site), _) => format!("{deed} in {site}"),
        (None, _) => deed.trim_end_matches(',').to_owned(),
    }
}

/// As the parts of a wall time are headed.
pub fn label(doing: Doing) -> &'static str {
    match doing {
        Doing::Cpu => "CPU",
        Doing::RunQueue => "run queue",
        Doing::GcPause => "GC pause",
        Doing::TaskQueue => "task queue",
        Doing::Waiting(Cause::Lock) => "lock",
        Doing::Waiting(Cause::Pool) => "pool",
        Doing::Waiting(Cause::Database) => "database",
        Doing::Waiting(Cause::Replication) => "replication",
        Doing::Waiting(Cause::Remote) => "other remote",
        Doing::Waiting(Cause::Disk) => "disk",
        Doing::Waiting(Cause::Sleep) => "sleep",
        Doing::Waiting(Cause::Signal) => "another thread",
        Doing::Waiting(Cause::Unknown) => "remainder",
    }
}
