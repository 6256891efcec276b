//! Tables for Spark, Trino or DuckDB, in Hive's layout: `TABLE/date=DAY/node=HOST/FILE.parquet`.
//!
//! Each trace has files of its own, named after its JVM and its start. So every machine of a fleet
//! can export into one folder, and no trace gets there twice.

mod rows;
mod table;
mod trees;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tracecast_control::Glob;

use self::rows::Rows;
use self::table::Table;
use super::destination::{Draft, check_free};
use super::{Exported, Format};
use crate::Traces;
use crate::analysis::transaction_trees::TransactionTrees;
use crate::collect::{Estimator, PerTransaction, Request, Scale};
use crate::format::{quantity, utc};
use crate::input::TraceFile;
use crate::input::digest::Digest;
use crate::input::fleet::{Launch, in_file_name, refuse_copies};

const TABLES: [&str; 5] = ["requests", "calls", "metrics", "samples", "trees"];

pub struct Parquet {
    pub folder: PathBuf,
    pub overwrite: bool,
}

impl Format for Parquet {
    fn export(&self, traces: Traces, only: Option<&Glob>) -> Result<Exported> {
        let folder = self.folder.display();
        let is_usable = self.folder.is_dir() || !self.folder.exists();
        ensure!(is_usable, "{folder} is a file; name a folder for the tables with -o");
        // Even traces that do not say when they began must differ in their files' names.
        refuse_copies(&traces.files)?;
        for trace in &traces.files {
            self.paths(trace).iter().try_for_each(|path| check_free(path, self.overwrite))?;
        }
        // Each trace is scaled by itself, so its rows do not depend on what is exported with it.
        let mut estimators = Vec::from_iter(traces.files.iter().map(|_| Estimator::default()));
        traces.replay_only(only, |request| estimators[request.trace_index].add(request))?;
        let scales = Vec::from_iter(estimators.into_iter().map(Estimator::finish));
        let (open, trees, done) = Default::default();
        let mut writing = Writing { format: self, traces: &traces, open, trees, done, calls: 0 };
        let mut result = Ok(());
        let tally = traces.replay_only(only, |request| {
            if result.is_ok() {
                let scales = scales[request.trace_index].as_ref();
                result = writing.add(request, scales.map_or(Scale::EXACT, |it| it.of(request)));
            }
        })?;
        result?;
        writing.close()?;
        // What an earlier export wrote must not stay beside a new one that has no such rows.
        let earlier = traces.files.iter().flat_map(|trace| self.paths(trace));
        earlier.filter(|path| path.is_file()).try_for_each(std::fs::remove_file)?;
        writing.done.into_iter().try_for_each(Draft::publish)?;
        let requests = quantity(tally.counts.requests, "request");
        let contents = format!("{requests} and {} of calls", quantity(writing.calls, "row"));
        Ok(Exported { contents, warnings: tally.warnings })
    }
}

impl Parquet {
    fn paths(&self, trace: &TraceFile) -> [PathBuf; TABLES.len()] {
        TABLES.map(|table| self.folder.join(table).join(partition(trace)))
    }
}

fn partition(trace: &TraceFile) -> PathBuf {
    let launch = Launch::of(trace);
    let start = launch.date(trace.start());
    let moment = utc(start.0 / 1_000_000_000);
    let day = moment.split(' ').next().unwrap_or_default();
    let name = format!("{}-{:016x}.parquet", start.0, Digest::of_launch(&launch).0);
    Path::new(&format!("date={day}"))
        .join(format!("node={}", in_file_name(&launch.node)))
        .join(name)
}

struct Writing<'a> {
    format: &'a Parquet,
    traces: &'a Traces,
    /// The tables of the trace that is being read.
    open: Option<(usize, Launch, [Table; TABLES.len()])>,
    trees: PerTransaction<TransactionTrees>,
    done: Vec<Draft>,
    calls: u64,
}

impl Writing<'_> {
    fn add(&mut self, request: &Request<'_>, scale: Scale) -> Result<()> {
        if self.open.as_ref().is_some_and(|(index, ..)| *index != request.trace_index) {
            self.close()?;
        }
        self.trees.of(request.transaction).add(request, scale);
        let (_, launch, [requests, calls, metrics, samples, _]) =
            self.open.get_or_insert_with(|| {
                let new = |path| Table::new(path, self.format.overwrite);
                let tables = self.format.paths(request.trace).map(new);
                (request.trace_index, Launch::of(request.trace), tables)
            });
        let rows = Rows { names: &self.traces.names, launch, request, scale };
        rows.request(requests)?;
        self.calls += rows.calls(calls)?;
        rows.samples(samples)?;
        rows.metrics(metrics)
    }

    fn close(&mut self) -> Result<()> {
        let Some((_, launch, mut tables)) = self.open.take() else { return Ok(()) };
        let [.., table] = &mut tables;
        trees::write(table, &self.traces.names, &launch, std::mem::take(&mut self.trees))?;
        for table in tables {
            self.done.extend(table.close()?);
        }
        Ok(())
    }
}
