//! `tracecast status`.

use std::io::{self, IsTerminal};
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use tracecast_control::Level;
use tracecast_control::protocol::{Status, TransactionTotals};

use crate::Time;
use crate::cli::arguments::Output;
use crate::format::{grouped, number, or_missing, quantity};
use crate::live::{self, Address, Process, Target};
use crate::view::Column::{Figure, Name};
use crate::view::{Page, terminal};

const INTERVAL: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";

/// Show whether a JVM is tracing, and the transactions that it has seen
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast status 4711
  tracecast status 4711 --watch
  tracecast status --socket shop1.sock --watch -n 60 --format csv")]
pub struct Arguments {
    #[command(flatten)]
    address: Address,
    /// Once a second, show each transaction's rate, errors and mean wall time in that second
    #[arg(short, long)]
    watch: bool,
    /// Stop watching after this many looks
    #[arg(short = 'n', long, value_name = "COUNT", requires = "watch")]
    count: Option<u64>,
    #[command(flatten)]
    output: Output,
}

/// What happened between two statuses.
#[derive(Serialize)]
struct Look {
    tracing: bool,
    transactions: Vec<Activity>,
}

#[derive(Debug, PartialEq, Serialize)]
struct Activity {
    /// How long the trace had run at the later status.
    elapsed_ns: u64,
    name: String,
    requests: u64,
    /// Per second.
    rate: Option<f64>,
    errors: u64,
    mean_wall_ns: Option<Time>,
}

impl Look {
    fn between(earlier: &Status, later: &Status) -> Self {
        let new_trace = Status::default();
        let is_same = later.elapsed_ns >= earlier.elapsed_ns && later.requests >= earlier.requests;
        let earlier = if is_same { earlier } else { &new_trace };
        let seconds = Time((later.elapsed_ns - earlier.elapsed_ns) as f64).seconds();
        let activity = |now: &TransactionTotals| {
            let before = earlier.transactions.iter().find(|before| before.name == now.name);
            // The agent lists only so many. One that has ousted another has an unknown past.
            if before.is_none() && later.transactions.len() <= earlier.transactions.len() {
                return None;
            }
            let growth =
                |of: fn(&TransactionTotals) -> u64| of(now).saturating_sub(before.map_or(0, of));
            let requests = growth(|totals| totals.requests);
            Some(Activity {
                elapsed_ns: later.elapsed_ns,
                name: now.name.clone(),
                requests,
                rate: (seconds > 0.0).then(|| requests as f64 / seconds),
                errors: growth(|totals| totals.errors),
                mean_wall_ns: Time(growth(|totals| totals.wall_ns) as f64).per(requests),
            })
        };
        Self {
            tracing: later.tracing,
            transactions: later.transactions.iter().filter_map(activity).collect(),
        }
    }
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let target = self.address.find()?;
        let status = target.connect()?.status()?;
        if self.watch {
            return watch(&target, status, self.count.unwrap_or(u64::MAX), &self.output);
        }
        self.output.show(&status, "transactions", &[], |page, status| {
            text(page, status, &Look::between(&Status::default(), status));
        })
    }
}

fn watch(target: &Target, mut earlier: Status, looks: u64, output: &Output) -> Result<()> {
    let mut has_heading = false;
    for _ in 0..looks {
        sleep(INTERVAL);
        let status = match target.connect().and_then(|connection| connection.status()) {
            Err(_) if target.process().is_some_and(Process::is_exiting) => {
                terminal::say("The JVM has exited");
                break;
            }
            status => status?,
        };
        let look = Look::between(&earlier, &status);
        let mut shown = output.render(&look, "transactions", |page, it| text(page, &status, it))?;
        if output.is_text() && io::stdout().is_terminal() {
            shown.insert_str(0, CLEAR_SCREEN);
        }
        if !output.print_next(shown, &mut has_heading)? {
            break;
        }
        earlier = status;
    }
    Ok(())
}

fn text(page: &mut Page, status: &Status, look: &Look) {
    let state = match (status.tracing, &status.file) {
        (true, Some(file)) => format!("tracing to {file}"),
        (true, None) => "tracing for `tracecast record`".to_owned(),
        (false, Some(file)) => format!("not tracing; the last trace is {file}"),
        (false, None) => "not tracing".to_owned(),
    };
    let (untraced, pending) = (status.untraced_methods, status.pending_classes);
    let is_awake = status.tracing && status.level != Some(Level::Stacks);
    let dormant = if is_awake || status.rewritten_classes == 0 { "" } else { ", dormant" };
    let facts = [
        ("agent", Some(format!("{} in process {}", status.agent_version, status.pid))),
        ("state", Some(state)),
        ("level", status.level.map(|level| level.to_string())),
        ("stopped by", status.failure.clone()),
        ("trace", (status.elapsed_ns > 0).then(|| live::describe(status))),
        ("calls kept of", (status.one_in > 1).then(|| format!("1 request in {}", status.one_in))),
        ("probes removed from", (untraced > 0).then(|| quantity(untraced, "tiny method"))),
        ("classes with probes", Some(grouped(status.rewritten_classes) + dormant)),
        ("classes yet to change", (pending > 0).then(|| grouped(pending))),
    ];
    page.facts(facts.into_iter().filter_map(|(label, value)| Some((label, value?))));
    if !look.transactions.is_empty() {
        page.gap();
    }
    let rows = look.transactions.iter().map(|it| {
        let (rate, mean) = (or_missing(it.rate.map(number)), or_missing(it.mean_wall_ns));
        vec![it.name.clone(), grouped(it.requests), rate, grouped(it.errors), mean]
    });
    let figures = ["requests", "per second", "errors", "mean wall"].map(Figure);
    page.table(&[&[Name("transaction")], &figures[..]].concat(), rows);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(seconds: u64, requests: u64, errors: u64, wall_ns: u64) -> Status {
        let transactions =
            vec![TransactionTotals { name: "buy".into(), requests, errors, wall_ns }];
        Status { elapsed_ns: seconds * 1_000_000_000, requests, transactions, ..Status::default() }
    }

    #[test]
    fn a_look_shows_what_is_new_and_starts_over_with_a_new_trace() {
        let figures = |later| {
            let it = Look::between(&status(10, 100, 5, 1000), &later).transactions.remove(0);
            (it.requests, it.rate, it.errors, it.mean_wall_ns)
        };
        assert_eq!(figures(status(12, 140, 6, 3000)), (40, Some(20.0), 1, Some(Time(50.0))));
        assert_eq!(figures(status(1, 8, 0, 80)), (8, Some(8.0), 0, Some(Time(10.0))));
        assert_eq!(figures(status(10, 100, 5, 1000)), (0, None, 0, None));
        let mut ousting = status(11, 200, 0, 2000);
        ousting.transactions[0].name = "sell".into();
        assert_eq!(Look::between(&status(10, 100, 5, 1000), &ousting).transactions, []);
    }
}
