//! `tracecast why`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use tracecast_analyzer::Time;
use tracecast_analyzer::analysis::why::{Chain, Ending, Link, Why, why};
use tracecast_analyzer::output::Column::{Figure, Label, Name};
use tracecast_analyzer::output::{Page, grouped, number, or_missing, percent};
use tracecast_analyzer::replay::{Breakdown, Cause, Doing};
use tracecast_trace::RequestId;

use crate::arguments::{Output, Reading};

/// How many of a link's requests the text names.
const NAMED: usize = 4;
/// The text gives the share of a wait that a link explains only if it is less than this.
const MOSTLY: f64 = 0.8;

/// Explain why one request was slow
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  tracecast slow shop.tct
  tracecast why shop.tct 8812")]
pub struct Arguments {
    /// Traces, or folders of them
    #[arg(required = true, value_name = "TRACE")]
    paths: Vec<PathBuf>,
    /// The request's id, as `tracecast slow` lists it
    #[arg(value_parser = id)]
    id: u64,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let why = why(&self.reading.open(&self.paths)?, RequestId(self.id))?;
        self.output.show(&why, "causes.links.requests", &why.tally.warnings, |page, why| {
            heading(page, why);
            why.causes.iter().for_each(|chain| cause(page, chain));
            splits(page, why);
            differences(page, why);
        })
    }
}

/// The last argument is taken for the id, so without one this gets a trace's name.
fn id(text: &str) -> Result<u64> {
    text.parse().map_err(|_| {
        anyhow!("the request's id is missing after the traces; `tracecast slow` lists ids")
    })
}

pub fn heading(page: &mut Page, why: &Why) {
    let request = &why.request;
    let mut facts = vec![request.transaction.to_string()];
    facts.extend(request.start_ns.map(|start| format!("at {start}")));
    facts.extend(super::slow::outcome(request));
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
    match chain.ending {
        Ending::Cause => {}
        Ending::Cycle => page.line("  That closes a cycle: these requests waited for one another."),
        Ending::TooLong => {
            page.line("  The chain goes on; ask `why` of the last request for more.")
        }
        Ending::HoldsNotRecorded => page.line(
            "  Who held it is not known: holds of a Semaphore or a StampedLock are never recorded.",
        ),
        Ending::UnknownHolder => page.line(
            "  Who held it is not known: a thread outside any request, a request that kept no \
             calls or was dropped, left out or unfinished, or many whose holds were too short to be noted.",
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
    let resource = link.resource.as_deref().unwrap_or("(unknown)");
    let time = format!("{}{}", link.time_ns, if link.requests.len() > 1 { " in all" } else { "" });
    let deed = match link.doing {
        Doing::Cpu => format!("ran on the CPU for {time}"),
        Doing::RunQueue => format!("waited {time} for a CPU"),
        Doing::GcPause => format!("stood still for {time} in GC pauses"),
        Doing::TaskQueue => format!("waited {time} for its task to start"),
        Doing::Waiting(Cause::Lock) => format!("waited {time} for the lock {resource}"),
        Doing::Waiting(Cause::Pool) => format!("waited {time} for a connection from {resource}"),
        Doing::Waiting(Cause::Database) => format!("waited {time} for the database"),
        Doing::Waiting(Cause::Replication) => format!("waited {time} for the replication server"),
        Doing::Waiting(Cause::Remote) => format!("waited {time} for a remote service"),
        Doing::Waiting(Cause::Sleep) => format!("slept {time}"),
        Doing::Waiting(Cause::Signal) => format!("waited {time} for another thread"),
        Doing::Waiting(Cause::Unknown) => {
            format!("was off the CPU for {time}, for no known reason,")
        }
    };
    match (&link.site, link.doing) {
        (Some(site), Doing::Cpu) => format!("{deed}; its busiest method is {site}"),
        (Some(site), _) => format!("{deed} in {site}"),
        (None, _) => deed.trim_end_matches(',').to_owned(),
    }
}

fn splits(page: &mut Page, why: &Why) {
    let Some(own) = why.request.split else { return };
    let typical = why.typical.as_ref().map(|typical| typical.split.parts()).unwrap_or_default();
    let parts = Breakdown::LABELS.into_iter().zip(own.parts()).zip(typical);
    let rows = parts
        .filter(|((_, own), typical)| [own, typical].iter().any(|time| **time > Some(Time::ZERO)))
        .map(|((label, own), typical)| {
            vec![label.to_owned(), or_missing(own), or_missing(typical)]
        });
    page.gap();
    page.table(&[Label("time in"), Figure("this"), Figure("typical")], rows);
}

fn differences(page: &mut Page, why: &Why) {
    let rows = why.differences.iter().map(|it| {
        let site = if it.site == it.method { String::new() } else { format!(" in {}", it.site) };
        let sql = it.sql.as_ref().map(|sql| format!(": {sql}")).unwrap_or_default();
        vec![
            it.self_wall_ns.to_string(),
            or_missing(it.typical_self_wall_ns),
            grouped(it.calls),
            or_missing(it.typical_calls.map(number)),
            format!("{}{site}{sql}", it.method),
        ]
    });
    let figures = ["self wall", "typical", "calls", "typical"].map(Figure);
    page.gap();
    page.table(&[&figures[..], &[Name("the calls that differ most")]].concat(), rows);
}
