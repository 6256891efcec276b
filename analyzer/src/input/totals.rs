//! Running totals of CPU time, which the agent reads about once a second.

use rustc_hash::FxHashMap;
use tracecast_trace::{Nanos, Overhead, Ticks};

use super::TraceFile;
use super::names::Names;
use crate::Time;

/// The beginnings of their names, which the kernel cuts at 15 bytes.
pub const COMPILER_THREADS: &[&str] = &["C1 CompilerThre", "C2 CompilerThre", "JVMCI"];
/// Those that work in the collector's pauses.
pub const PAUSE_THREADS: &[&str] = &["VM Thread", "GC Thread", "GC task thread", "ParGC Thread"];
/// Those of the collectors that work beside the application.
pub const CONCURRENT_THREADS: &[&str] = &[
    "G1 ",
    "Gang worker",
    "CMS ",
    "Concurrent Mark",
    "Shenandoah",
    "ZWorker",
    "ZDriver",
    "XWorker",
];

/// Readings of one total, in order of time.
pub struct Totals(Vec<(Ticks, Time)>);

impl Totals {
    /// Between two moments. It may be read less often than the process is, as the threads are when
    /// there are many of them. `None` if it was never read.
    pub fn growth(&self, from: Ticks, to: Ticks) -> Option<Time> {
        let total_at = |moment: Ticks| {
            let next = self.0.partition_point(|(at, _)| *at < moment);
            let &(start, before) = self.0.get(next.saturating_sub(1))?;
            let (end, after) = self.0.get(next).copied().unwrap_or((start, before));
            let share = Time::from(moment.since(start)).share_of(end.since(start).into());
            Some(before + (after - before) * share.unwrap_or(0.0))
        };
        Some(total_at(to)?.less(total_at(from)?))
    }
}

impl TraceFile {
    pub fn overhead_totals(&self, part: fn(&Overhead) -> Option<Nanos>) -> Totals {
        Totals(self.overhead.iter().filter_map(|it| Some((it.at, part(it)?.into()))).collect())
    }

    /// Of the threads whose names begin with one of `prefixes`.
    pub fn thread_totals(&self, names: &Names, prefixes: &[&str]) -> Totals {
        let (mut last, mut total) = (FxHashMap::<u32, Nanos>::default(), Time::ZERO);
        let totals = self.thread_samples.iter().map(|samples| {
            for thread in &samples.threads {
                let name = names.text(self, thread.name);
                if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                    let before = last.insert(thread.os_id, thread.cpu).unwrap_or_default();
                    total += thread.cpu.since(before).into();
                }
            }
            (samples.at, total)
        });
        Totals(totals.collect())
    }
}
