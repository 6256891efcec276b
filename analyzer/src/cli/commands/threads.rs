//! `tracecast threads`.

use anyhow::Result;
use serde::Serialize;

use crate::analysis::threads::{Bucket, ThreadRow, Threads, threads};
use crate::cli::arguments::{Fleet, Output};
use crate::collect::Doing;
use crate::format::quantity;
use crate::view::Page;
use crate::view::tables;
use crate::walk::Cause;
use crate::{Time, Traces};

const TEXT_LIMIT: usize = 40;
const LEGEND: &str = "Each letter is the longest state in its time: C CPU, Q run queue, L lock, \
    P pool, D database, R replication, O other remote, F file, S sleep, G GC pause, W another \
    wait in a request. It is in lower case if the thread was busy for under half of that time, and a dot \
    for under 2%. A segment is one thread's part of one request.";

/// Show each thread's CPU time and states over time
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast threads shop.tct
  tracecast threads shop.tct --from 41s --to 43s --buckets 80
  tracecast threads shop.tct --format csv --table threads.timeline")]
pub struct Arguments {
    /// Into how many equal parts to cut the time
    #[arg(long, default_value_t = 30, value_name = "COUNT")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    buckets: u16,
    /// How many threads to list, the busiest first [default: 40 in text, else all]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    found: Threads,
    /// How many threads the limit leaves out.
    #[serde(skip)]
    rest: usize,
}

impl Arguments {
    fn list(&self, traces: &Traces) -> Result<Listed> {
        let mut found = threads(traces, self.buckets.into())?;
        let (all, limit) = (found.threads.len(), self.output.limit(self.limit, TEXT_LIMIT));
        let by_trace = found.threads.chunk_by(|a, b| a.trace == b.trace);
        found.threads = by_trace.flat_map(|rows| rows.iter().take(limit).cloned()).collect();
        Ok(Listed { rest: all - found.threads.len(), found })
    }

    pub fn run(self) -> Result<()> {
        let list = |traces: &_| self.list(traces);
        let warnings: fn(&Listed) -> &[String] = |it| &it.found.tally.warnings;
        self.output.show_each(&self.input, "threads", list, warnings, |page, listed| {
            let Listed { found, rest } = listed;
            page.line(found.tally.describe());
            found.threads.chunk_by(|a, b| a.trace == b.trace).for_each(|rows| text(page, rows));
            if *rest > 0 {
                let rest = quantity(*rest as u64, "more thread");
                page.line(format!("and {rest}; -n shows more"));
            }
            page.section(LEGEND);
        })
    }
}

fn text(page: &mut Page, threads: &[ThreadRow]) {
    let Some((trace, first)) =
        threads.first().and_then(|it| Some((&it.trace, it.timeline.first()?)))
    else {
        return;
    };
    page.section(format!("{trace}, from {}, at {} a letter", first.start_ns, first.length_ns));
    let states = |it: &&ThreadRow| String::from_iter(it.timeline.iter().map(letter));
    page.show(tables::requests::threads(threads).label("states", states));
}

fn letter(bucket: &Bucket) -> char {
    let states = bucket.usage.states();
    let busy: Time = states.iter().map(|(_, time)| *time).sum();
    let letter = match states.first().map_or(Doing::Cpu, |(doing, _)| *doing) {
        Doing::Cpu => 'c',
        Doing::RunQueue => 'q',
        Doing::GcPause => 'g',
        Doing::Waiting(Cause::Lock) => 'l',
        Doing::Waiting(Cause::Pool) => 'p',
        Doing::Waiting(Cause::Database) => 'd',
        Doing::Waiting(Cause::Replication) => 'r',
        Doing::Waiting(Cause::Remote) => 'o',
        Doing::Waiting(Cause::Disk) => 'f',
        Doing::Waiting(Cause::Sleep) => 's',
        Doing::TaskQueue | Doing::Waiting(Cause::Signal | Cause::Unknown) => 'w',
    };
    match busy.share_of(bucket.length_ns).unwrap_or(0.0) {
        ..0.02 => '.',
        ..=0.5 => letter,
        _ => letter.to_ascii_uppercase(),
    }
}
