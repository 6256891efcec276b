//! Each thread's CPU time and states over time.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_trace::{Nanos, ThreadId, Ticks};

use crate::collect::{Doing, Tally};
use crate::input::TraceFile;
use crate::input::names::Names;
use crate::{Time, Traces};

#[derive(Clone, Debug, Serialize)]
pub struct Threads {
    #[serde(flatten)]
    pub tally: Tally,
    /// Trace by trace, by falling CPU time.
    pub threads: Vec<ThreadRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ThreadRow {
    pub trace: String,
    pub name: String,
    /// `None` for the one row that sums all virtual threads.
    pub os_id: Option<u32>,
    /// How many segments of requests it ran.
    pub segments: u64,
    /// Its stack samples, and the method outside the JDK that they found running longest.
    pub samples: u64,
    pub busiest_method: Option<Arc<str>>,
    #[serde(flatten)]
    pub total: Usage,
    pub timeline: Vec<Bucket>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Bucket {
    pub start_ns: Time,
    pub length_ns: Time,
    #[serde(flatten)]
    pub usage: Usage,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Usage {
    /// As the kernel counts them, in requests or not, probes included. `None` if never sampled.
    pub cpu_ns: Option<Time>,
    pub run_queue_ns: Option<Time>,
    /// What it did while it ran requests.
    pub in_requests_ns: BTreeMap<Doing, Time>,
}

impl Usage {
    /// The time in each state, longest first. Outside requests only CPU and run queue are known.
    pub fn states(&self) -> Vec<(Doing, Time)> {
        let mut states = self.in_requests_ns.clone();
        for (doing, sampled) in [(Doing::Cpu, self.cpu_ns), (Doing::RunQueue, self.run_queue_ns)] {
            let time = states.entry(doing).or_default();
            *time = time.max(sampled.unwrap_or_default());
        }
        let mut states = Vec::from_iter(states);
        states.sort_by(|a, b| a.1.descending(b.1));
        states
    }

    fn add(&mut self, other: &Self, share: f64) {
        for (sum, part) in
            [(&mut self.cpu_ns, other.cpu_ns), (&mut self.run_queue_ns, other.run_queue_ns)]
        {
            *sum = part.map(|part| sum.unwrap_or_default() + part * share).or(*sum);
        }
        for (&doing, &time) in &other.in_requests_ns {
            *self.in_requests_ns.entry(doing).or_default() += time * share;
        }
    }
}

/// The threads of one trace.
struct Chart<'a> {
    file: &'a TraceFile,
    start: Time,
    step: Time,
    buckets: usize,
    rows: BTreeMap<Option<u32>, ThreadRow>,
}

/// Each timeline has `buckets` equal parts.
pub fn threads(traces: &Traces, buckets: usize) -> Result<Threads> {
    let mut ends: Vec<Ticks> = traces.files.iter().map(TraceFile::end).collect();
    if traces.files.iter().any(|file| file.closed.is_none()) {
        traces.replay(|it| ends[it.trace_index] = ends[it.trace_index].max(it.last_seen()))?;
    }
    let charts = traces.files.iter().zip(ends).map(|(file, end)| Chart::new(file, end, buckets));
    let mut charts: Vec<Chart<'_>> = charts.collect();
    let tally = traces.replay(|request| {
        let chart = &mut charts[request.trace_index];
        for segment in request.segments {
            let (os_id, name) = thread(request.trace, segment.header.thread);
            chart.row(os_id, name).segments += segment.count;
            for interval in segment.intervals() {
                let usage =
                    Usage { in_requests_ns: interval.split.doings().collect(), ..Usage::default() };
                chart.spread(os_id, name, (interval.start, interval.end), &usage);
            }
        }
    })?;
    let threads = charts.into_iter().flat_map(|chart| chart.finish(&traces.names)).collect();
    Ok(Threads { tally, threads })
}

/// Java code cannot see HotSpot's own threads, so only the kernel's 15 bytes of their names are known.
fn uncut(name: &str) -> &str {
    const HOTSPOTS: [&str; 7] = [
        "C1 CompilerThread",
        "C2 CompilerThread",
        "VM Periodic Task Thread",
        "Monitor Deflation Thread",
        "Notification Thread",
        "Reference Handler",
        "Signal Dispatcher",
    ];
    HOTSPOTS.into_iter().find(|whole| whole.get(..15) == Some(name)).unwrap_or(name)
}

/// The key and the name of a thread's row.
fn thread(file: &TraceFile, id: ThreadId) -> (Option<u32>, &str) {
    file.threads.get(&id).map_or((None, "(virtual threads)"), |it| (Some(it.os_id), &it.name))
}

impl<'a> Chart<'a> {
    fn new(file: &'a TraceFile, end: Ticks, buckets: usize) -> Self {
        let (start, end) = file.window_up_to(end);
        let buckets = buckets.max(1);
        let step = Time::from(end.since(start)).max(Time(1.0)) / buckets as f64;
        Self { file, start: start.into(), step, buckets, rows: BTreeMap::new() }
    }

    fn row(&mut self, os_id: Option<u32>, name: &str) -> &mut ThreadRow {
        let bucket = |index| Bucket {
            start_ns: self.start - self.file.start().into() + self.step * index as f64,
            length_ns: self.step,
            usage: Usage::default(),
        };
        self.rows.entry(os_id).or_insert_with(|| ThreadRow {
            trace: self.file.path.display().to_string(),
            name: name.to_owned(),
            os_id,
            segments: 0,
            samples: 0,
            busiest_method: None,
            total: Usage::default(),
            timeline: (0..self.buckets).map(bucket).collect(),
        })
    }

    /// Spreads `usage` evenly over a period, as far as that is on the chart.
    fn spread(&mut self, os_id: Option<u32>, name: &str, period: (Ticks, Ticks), usage: &Usage) {
        let [from, to] =
            [period.0, period.1].map(|at| (Time::from(at) - self.start).0 / self.step.0);
        for index in from as usize..(to.ceil() as usize).min(self.buckets) {
            let share = (to.min(index as f64 + 1.0) - from.max(index as f64)) / (to - from);
            if share > 0.0 {
                let row = self.row(os_id, name);
                row.total.add(usage, share);
                row.timeline[index].usage.add(usage, share);
            }
        }
    }

    fn add_stacks(&mut self, names: &Names) {
        let (file, mut used) = (self.file, BTreeMap::<_, Time>::new());
        for sample in file.stack_samples.all().iter().filter(|it| file.window.contains(it.at)) {
            let (os_id, name) = thread(file, sample.thread);
            self.row(os_id, name).samples += 1;
            if let Some(cpu) = sample.cpu() {
                *used.entry((os_id, names.stacks[sample.stack].charged())).or_default() +=
                    cpu.into();
            }
        }
        let mut used = Vec::from_iter(used);
        used.sort_by(|a, b| a.1.descending(b.1));
        for ((os_id, method), _) in used {
            let busiest = &mut self.row(os_id, "").busiest_method;
            busiest.get_or_insert_with(|| names.methods[method].full_name.clone());
        }
    }

    /// Adds the kernel's samples. A thread that ran requests keeps Java's name, which is not cut.
    fn finish(mut self, names: &Names) -> Vec<ThreadRow> {
        // The first and the last totals may have only the cut name, so the longest counts.
        let sampled = self.file.thread_samples.iter().flat_map(|it| &it.threads);
        let mut sampled =
            Vec::from_iter(sampled.map(|it| (it.os_id, uncut(names.text(self.file, it.name)))));
        sampled.sort_by_key(|(_, name)| name.len());
        let from_java = self.file.threads.values().map(|it| (it.os_id, it.name.as_str()));
        let whole_names: FxHashMap<u32, &str> = sampled.into_iter().chain(from_java).collect();
        let mut last: FxHashMap<u32, (Nanos, Nanos)> = FxHashMap::default();
        // The first totals, taken as tracing begins, are of the threads' whole lives before it.
        let mut since = self.file.samples.is_empty().then_some(Ticks(0));
        for samples in &self.file.thread_samples {
            for thread in &samples.threads {
                let (cpu, queued) =
                    last.insert(thread.os_id, (thread.cpu, thread.run_queue)).unwrap_or_default();
                let usage = Usage {
                    cpu_ns: Some(thread.cpu.since(cpu).into()),
                    run_queue_ns: Some(thread.run_queue.since(queued).into()),
                    ..Usage::default()
                };
                let name = whole_names[&thread.os_id];
                if let Some(since) = since {
                    self.spread(Some(thread.os_id), name, (since, samples.at), &usage);
                }
            }
            since = Some(samples.at);
        }
        self.add_stacks(names);
        let mut rows: Vec<ThreadRow> = self.rows.into_values().collect();
        for row in rows.iter_mut().filter(|row| row.total.cpu_ns.is_some()) {
            // A sampled thread is left out of the samples only while it stands still.
            let still = Usage {
                cpu_ns: Some(Time::ZERO),
                run_queue_ns: Some(Time::ZERO),
                ..Usage::default()
            };
            row.timeline.iter_mut().for_each(|bucket| bucket.usage.add(&still, 1.0));
        }
        let cpu = |row: &ThreadRow| {
            let in_requests = row.total.in_requests_ns.get(&Doing::Cpu).copied();
            row.total.cpu_ns.or(in_requests).unwrap_or_default()
        };
        rows.sort_by(|a, b| cpu(a).descending(cpu(b)));
        rows
    }
}
