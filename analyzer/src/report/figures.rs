//! Runs the analyses that a report shows.

use std::thread::{self, ScopedJoinHandle};

use anyhow::Result;
use tracecast_analyzer::Traces;
use tracecast_analyzer::analysis::info::{Info, info};
use tracecast_analyzer::analysis::profile::{Profiles, profiles};
use tracecast_analyzer::analysis::slow::slowest;
use tracecast_analyzer::analysis::summary::{Summary, summary};
use tracecast_analyzer::analysis::threads::{Threads, threads};
use tracecast_analyzer::analysis::tree::{Filter, Trees, trees};
use tracecast_analyzer::analysis::why::{Why, why_each};

use super::Html;
use super::latency::{Latencies, Stopwatch};
use super::waterfall::waterfall;

/// Into how many parts a thread's timeline is cut.
const THREAD_BUCKETS: usize = 60;

pub struct Figures {
    pub info: Info,
    pub summary: Summary,
    pub latencies: Latencies,
    pub trees: Trees,
    /// Each with its waterfall, the slowest first.
    pub slow: Vec<(Why, Html)>,
    pub profiles: Profiles,
    pub threads: Threads,
}

impl Figures {
    /// Each analysis reads the traces by itself, so they run side by side.
    pub fn of(traces: &Traces, slow_requests: usize) -> Result<Self> {
        thread::scope(|scope| {
            let info = scope.spawn(|| info(traces));
            let summary = scope.spawn(|| summary(traces));
            let trees = scope.spawn(|| trees(traces, &Filter::default()));
            let profiles = scope.spawn(|| profiles(traces));
            let threads = scope.spawn(|| threads(traces, THREAD_BUCKETS));
            let (latencies, slow) = single_requests(traces, slow_requests)?;
            Ok(Self {
                info: outcome(info)?,
                summary: outcome(summary)?,
                latencies,
                trees: outcome(trees)?,
                slow,
                profiles: outcome(profiles)?,
                threads: outcome(threads)?,
            })
        })
    }
}

fn outcome<T>(work: ScopedJoinHandle<'_, T>) -> T {
    work.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn single_requests(traces: &Traces, count: usize) -> Result<(Latencies, Vec<(Why, Html)>)> {
    let trace_of = |path| traces.files.iter().position(|it| it.path.display().to_string() == path);
    let rows = slowest(traces, None, count)?.slowest.into_iter();
    let wanted = Vec::from_iter(rows.filter_map(|row| Some((trace_of(row.trace)?, row.id))));
    let mut stopwatch = Stopwatch::new(traces);
    let mut waterfalls = vec![Html::default(); wanted.len()];
    traces.replay(|request| {
        stopwatch.add(request);
        if let Some(rank) = wanted.iter().position(|&it| it == (request.trace_index, request.id)) {
            waterfalls[rank] = waterfall(&traces.names, request);
        }
    })?;
    Ok((stopwatch.finish(), why_each(traces, &wanted)?.into_iter().zip(waterfalls).collect()))
}
