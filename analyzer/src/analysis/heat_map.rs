//! Requests by when they started and how long they took, with the calls of each such cell.
//!
//! Every timed request is in one cell, so the sums of any cells are measured ones. What their time
//! went to is known from some requests only, and [`costs`] keeps that evidence by cell.

mod costs;
mod load;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::costs::{Evidence, Source};
pub use self::load::Load;

use self::costs::Costs;
use super::methods::StackTree;
use super::slow::RequestRow;
use crate::collect::{PerTransaction, Request, State};
use crate::input::TraceFile;
use crate::{Time, Traces};

pub const ROWS_IN_DECADE: u16 = 10;
/// Beyond either of these, neighbouring columns are joined.
const MOST_COLUMNS: usize = 128;
const MOST_CELLS: usize = 40_000;
/// Doubling it leads to a whole second.
const SHORTEST_STEP: Time = Time(1e9 / 1024.0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CellKey {
    /// The place of its transaction's tree.
    pub transaction: usize,
    pub row: u16,
    pub column: usize,
}

/// The sums over the requests of one transaction in one row and column.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub requests: u64,
    /// Those that kept their calls.
    pub with_calls: u64,
    pub wall: Time,
    /// The parts of `wall` that every request measures.
    pub running: Time,
    pub paused: Time,
    /// These two are of all their threads.
    pub cpu: Time,
    pub off_cpu: Time,
    pub slowest: Option<RequestRow>,
}

pub struct HeatMap {
    /// When column 0 starts, from the start of the earliest trace.
    pub start: Time,
    pub step: Time,
    /// By column.
    pub load: Vec<Load>,
    /// In the order of their keys.
    pub cells: Vec<(CellKey, Cell)>,
    pub trees: Vec<StackTree>,
    /// In the order of the cells.
    pub evidence: Vec<Evidence>,
    /// There was too much of it, and this is a sample.
    pub is_thinned: bool,
    /// Each trace's path, and how long after the earliest it started.
    pub traces: Vec<(String, Time)>,
}

pub fn row_of(wall: Time) -> u16 {
    (wall.0.max(1.0).log10() * f64::from(ROWS_IN_DECADE)) as u16
}

/// The shortest wall time in a row.
pub fn row_start(row: u16) -> Time {
    Time(10_f64.powf(f64::from(row) / f64::from(ROWS_IN_DECADE)))
}

impl HeatMap {
    /// The place of a request's trace, and its start on the map's axis.
    pub fn locate(&self, request: &RequestRow) -> Option<(usize, Time)> {
        let trace = self.traces.iter().position(|(path, _)| *path == request.trace)?;
        Some((trace, self.traces[trace].1 + request.start_ns?))
    }
}

/// Makes a [`HeatMap`] of the requests whose wall time `summary` counts.
pub struct Grid<'a> {
    traces: &'a Traces,
    /// By trace, how long after the earliest it started.
    delays: Vec<Time>,
    start: Time,
    step: Time,
    /// By column, whether they were timed or not.
    started: Vec<u64>,
    cells: FxHashMap<CellKey, Cell>,
    places: PerTransaction<Option<usize>>,
    names: Vec<Arc<str>>,
    costs: Costs,
}

impl<'a> Grid<'a> {
    pub fn new(traces: &'a Traces) -> Self {
        let began = |file: &TraceFile| file.recording.started + file.start().nanos();
        let first = traces.files.iter().map(began).min().unwrap_or_default();
        let from = |file: &TraceFile| file.window.from.map(|from| file.since_start(from));
        let (started, cells, places, names, costs) = Default::default();
        Self {
            traces,
            delays: traces.files.iter().map(|file| began(file).since(first).into()).collect(),
            start: traces.files.first().and_then(from).unwrap_or_default(),
            step: SHORTEST_STEP,
            started,
            cells,
            places,
            names,
            costs,
        }
    }

    pub fn add(&mut self, request: &Request<'_>) {
        if request.segments.is_empty() {
            return;
        }
        let at = self.delays[request.trace_index] + request.trace.since_start(request.start);
        let at = at.less(self.start);
        while at >= self.step * MOST_COLUMNS as f64
            || self.cells.len() > MOST_CELLS && self.started.len() > 1
        {
            self.join_columns();
        }
        let column = (at.0 / self.step.0) as usize;
        self.started.resize(self.started.len().max(column + 1), 0);
        self.started[column] += 1;
        let has_answered = request.state == State::Unfinished && request.end.is_some();
        if request.state != State::Whole && !has_answered {
            return;
        }
        let transaction = *self.places.of(request.transaction).get_or_insert_with(|| {
            self.names.push(request.transaction.name.clone());
            self.names.len() - 1
        });
        let (split, cost) = (request.split(), request.cost());
        let key = CellKey { transaction, row: row_of(split.wall()), column };
        let cell = self.cells.entry(key).or_default();
        let is_slowest = cell.slowest.as_ref().is_none_or(|it| it.wall_ns < split.wall());
        cell.absorb(Cell {
            requests: 1,
            with_calls: costs::has_all_calls(request).into(),
            wall: split.wall(),
            running: split.cpu.less(split.tracing),
            paused: split.gc,
            cpu: cost.cpu - cost.tracing(),
            off_cpu: cost.wall - cost.cpu,
            slowest: is_slowest.then(|| RequestRow::of(&self.traces.names, request)),
        });
        self.costs.add(&self.traces.names, key, request);
    }

    fn join_columns(&mut self) {
        let joined = |key: CellKey| CellKey { column: key.column / 2, ..key };
        self.step = self.step * 2.0;
        self.started = self.started.chunks(2).map(|pair| pair.iter().sum()).collect();
        for (key, cell) in std::mem::take(&mut self.cells) {
            self.cells.entry(joined(key)).or_default().absorb(cell);
        }
        self.costs.regroup(joined);
    }

    pub fn finish(self) -> HeatMap {
        let Self { traces, delays, start, step, started, cells, names, costs, .. } = self;
        let mut cells = Vec::from_iter(cells);
        cells.sort_unstable_by_key(|(key, _)| *key);
        let (trees, evidence, is_thinned) = costs.finish(&traces.names);
        let tree = |(transaction, tree)| StackTree { transaction, requests: 0, tree };
        let paths = traces.files.iter().map(|file| file.path.display().to_string());
        HeatMap {
            start,
            step,
            load: load::by_column(traces, &delays, (start, step), &started),
            cells,
            trees: names.into_iter().zip(trees).map(tree).collect(),
            evidence,
            is_thinned,
            traces: paths.zip(delays).collect(),
        }
    }
}

impl Cell {
    fn absorb(&mut self, other: Self) {
        self.requests += other.requests;
        self.with_calls += other.with_calls;
        self.wall += other.wall;
        self.running += other.running;
        self.paused += other.paused;
        self.cpu += other.cpu;
        self.off_cpu += other.off_cpu;
        let wall = |cell: &Self| cell.slowest.as_ref().map(|it| it.wall_ns);
        if wall(&other) > wall(self) {
            self.slowest = other.slowest;
        }
    }
}
