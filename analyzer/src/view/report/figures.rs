//! Runs the analyses that a report shows.

use std::thread::{self, ScopedJoinHandle};

use anyhow::Result;

use crate::Traces;
use crate::analysis::heat_map::{Grid, HeatMap};
use crate::analysis::info::{Info, info};
use crate::analysis::memory::{Memory, memory};
use crate::analysis::methods::{StackTree, stack_trees};
use crate::analysis::native::{self, Native};
use crate::analysis::phases::{Phases, analyze, has_phases};
use crate::analysis::profile::{Profiles, profiles};
use crate::analysis::slow::{RequestRow, slowest};
use crate::analysis::summary::{Summary, summary};
use crate::analysis::threads::{Threads, threads};
use crate::analysis::tree::{Filter, Trees, trees};
use crate::analysis::why::{Why, why_each};

use super::Html;
use super::graph::MOST_NODES;
use super::waterfall::waterfall;

/// Into how many parts the timelines are cut.
const THREAD_BUCKETS: usize = 60;
const PHASE_SLICES: usize = 160;
/// Under a budget few requests keep their calls. For each to explain, this many slow ones are tried.
const CANDIDATES: usize = 500;

pub struct Figures {
    pub info: Info,
    pub summary: Summary,
    pub heat_map: HeatMap,
    pub trees: Trees,
    /// `None` where they would be the same as `trees`, and those fit a page.
    pub stack_trees: Option<Vec<StackTree>>,
    pub slowest: Slowest,
    pub profiles: Profiles,
    pub threads: Threads,
    pub memory: Memory,
    /// `None` unless they were recorded.
    pub phases: Option<Phases>,
    /// `None` unless it was recorded.
    pub native: Option<Native>,
}

/// Both lists have the slowest first.
pub struct Slowest {
    pub all: Vec<RequestRow>,
    /// Of those with calls or samples, each with its waterfall.
    pub explained: Vec<(Why, Html)>,
}

impl Figures {
    /// Each analysis reads the traces by itself, so they run side by side.
    pub fn of(traces: &Traces, slow_requests: usize) -> Result<Self> {
        thread::scope(|scope| {
            let info = scope.spawn(|| info(traces));
            let summary = scope.spawn(|| summary(traces, None));
            let trees = scope.spawn(|| -> Result<_> {
                let trees = trees(traces, &Filter::default())?;
                let size = trees.transactions.len() + trees.nodes.len();
                let differ = traces.has_samples() || size > MOST_NODES;
                Ok((trees, differ.then(|| stack_trees(traces)).transpose()?))
            });
            let profiles = scope.spawn(|| profiles(traces));
            let threads = scope.spawn(|| threads(traces, THREAD_BUCKETS));
            let native = scope
                .spawn(|| native::is_recorded(traces).then(|| native::native(traces)).transpose());
            let phases = scope
                .spawn(|| has_phases(traces).then(|| analyze(traces, PHASE_SLICES)).transpose());
            let memory = scope.spawn(|| memory(traces, None));
            let (heat_map, slowest) = single_requests(traces, slow_requests)?;
            let (trees, stack_trees) = outcome(trees)?;
            Ok(Self {
                info: outcome(info)?,
                summary: outcome(summary)?,
                heat_map,
                trees,
                stack_trees,
                slowest,
                profiles: outcome(profiles)?,
                threads: outcome(threads)?,
                memory: outcome(memory)?,
                phases: outcome(phases)?,
                native: outcome(native)?,
            })
        })
    }
}

fn outcome<T>(work: ScopedJoinHandle<'_, T>) -> T {
    work.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn single_requests(traces: &Traces, count: usize) -> Result<(HeatMap, Slowest)> {
    let trace_of =
        |path: &str| traces.files.iter().position(|it| it.path.display().to_string() == path);
    let rows = slowest(traces, None, count * CANDIDATES)?.slowest;
    let wanted = rows.iter().filter(|row| row.is_explained()).take(count);
    let wanted = Vec::from_iter(wanted.filter_map(|row| Some((trace_of(&row.trace)?, row.id))));
    let mut grid = Grid::new(traces);
    let mut waterfalls = vec![Html::default(); wanted.len()];
    traces.replay(|request| {
        if !request.is_periodic() {
            grid.add(request);
        }
        if let Some(rank) = wanted.iter().position(|&it| it == (request.trace_index, request.id)) {
            waterfalls[rank] = waterfall(&traces.names, request);
        }
    })?;
    let explained = why_each(traces, &wanted)?.into_iter().zip(waterfalls).collect();
    Ok((grid.finish(), Slowest { all: rows.into_iter().take(count).collect(), explained }))
}
