//! The records of one trace.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use tracecast_trace::{
    Chunk, ChunkKind, Disturbance, Entry, GcPause, Jvm, Level, Machine, MethodId, Overhead,
    ProbeCost, Record, Recording, RequestId, RequestName, Resource, Sample, Sampling, Skipped,
    TextId, Thread, ThreadId, ThreadSamples, Ticks, Untraced, Warning, Watched, WatchedLimits,
};

use super::counters::CounterRecords;
use super::limits::Limits;
use super::method_table::MethodTable;
use super::stack_samples::StackRecords;
use super::{
    Disturbances, MemoryRecords, NativeRecords, Options, Pauses, StackSamples, WaitRecords, Window,
    chunks,
};
use crate::Time;
use crate::input::names::{MethodRef, Names, Symbol};

#[derive(Debug, Default)]
pub struct TraceFile {
    pub path: PathBuf,
    /// Its length when it was opened. A trace that still grows is read up to here.
    pub bytes: u64,
    pub version: u16,
    /// In the trace's own ticks.
    pub window: Window,
    pub recording: Recording,
    pub level: Level,
    pub jvm: Option<Jvm>,
    pub machine: Option<Machine>,
    pub probe_cost: Option<ProbeCost>,
    pub threads: FxHashMap<ThreadId, Thread>,
    pub skipped: Vec<Skipped>,
    pub unmatched: Vec<(String, String)>,
    /// In order of time, as are `thread_samples` and `overhead`.
    pub samples: Vec<Sample>,
    pub thread_samples: Vec<ThreadSamples>,
    pub overhead: Vec<Overhead>,
    pub stack_samples: StackSamples,
    pub disturbances: Disturbances,
    pub watched: Vec<Watched>,
    pub watched_limits: Vec<WatchedLimits>,
    pub pauses: Pauses,
    pub counters: CounterRecords,
    pub memory: MemoryRecords,
    pub dropped_requests: u64,
    pub pool_sizes: FxHashMap<Resource, Option<u32>>,
    /// They were taken for pools at first.
    pub pool_wrappers: Vec<Resource>,
    pub waits: WaitRecords,
    pub unfinished_names: FxHashMap<RequestId, RequestName>,
    /// The kinds of server whose requests a listener counted, at level `stacks`.
    pub listeners: Vec<String>,
    pub warnings: Vec<Warning>,
    pub closed: Option<Ticks>,
    pub native: NativeRecords,
    /// Damage among the records and between chunks. A replay finds the rest.
    pub damaged_chunks: u64,
    pub damaged_signature: bool,
    pub shortened_names: u64,
    /// How many of its methods were selected for themselves, not by a hook.
    pub included_methods: u64,
    /// Each change that the budget made to the share of requests with calls.
    pub sampling: Vec<Sampling>,
    removals: Vec<Untraced>,
    pub(crate) methods: MethodTable,
    texts: FxHashMap<TextId, Symbol>,
    /// The first value of each.
    settings: FxHashMap<String, String>,
}

/// What is put in order once all records are read.
#[derive(Default)]
struct Gathered {
    pauses: Vec<GcPause>,
    stacks: StackRecords,
    disturbances: Vec<Disturbance>,
    methods: FxHashMap<MethodId, MethodRef>,
}

impl TraceFile {
    pub(super) fn read(path: PathBuf, options: &Options, names: &mut Names) -> Result<Self> {
        let bytes = path.metadata().with_context(|| path.display().to_string())?.len();
        let mut file = Self { bytes, ..Self::default() };
        let (mut gathered, mut limits) = (Gathered::default(), Limits::default());
        let pass = chunks::read(&path, bytes, ChunkKind::Records, |chunk| {
            if let Chunk::Records(records) = chunk {
                for mut record in records {
                    limits.apply(&mut record)?;
                    file.take(record, names, &mut gathered);
                }
            }
            Ok(())
        })?;
        file.samples.sort_by_key(|sample| sample.at);
        file.thread_samples.sort_by_key(|samples| samples.at);
        file.overhead.sort_by_key(|totals| totals.at);
        let [from, to] = [options.window.from, options.window.to];
        let [from, to] = [from, to].map(|it| it.map(|after| file.start() + after));
        let window = Window { from, to };
        let stacks = if options.no_samples { StackRecords::default() } else { gathered.stacks };
        Ok(Self {
            path,
            window,
            stack_samples: stacks.resolve(names),
            disturbances: Disturbances::new(&gathered.disturbances, &file.samples, window),
            version: pass.version,
            settings: file.recording.settings.iter().rev().cloned().collect(),
            pauses: Pauses::new(gathered.pauses),
            methods: MethodTable::new(gathered.methods),
            damaged_chunks: pass.undecodable_chunks + pass.condition.damaged_ranges,
            damaged_signature: pass.condition.damaged_signature,
            shortened_names: limits.shortened_names,
            ..file
        })
    }

    fn take(&mut self, record: Record, names: &mut Names, gathered: &mut Gathered) {
        match record {
            Record::Recording(recording) => self.recording = recording,
            Record::Jvm(jvm) => self.jvm = Some(jvm),
            Record::Machine(machine) => self.machine = Some(machine),
            Record::ProbeCost(cost) => {
                let plausible = |nanos: &f64| (0.0..1e9).contains(nanos);
                if [cost.inside_ns, cost.outside_ns].iter().all(plausible) {
                    self.probe_cost = Some(cost);
                }
            }
            Record::Method(method) if method.id <= MethodId::MAX => {
                self.included_methods += u64::from(method.hook.is_none());
                gathered.methods.insert(method.id, names.methods.intern(method));
            }
            Record::Method(_) => {}
            Record::Text(text) => {
                self.texts.insert(text.id, names.symbols.intern(&text.text));
            }
            Record::Thread(thread) => {
                self.threads.insert(thread.id, thread);
            }
            Record::Skipped(skipped) => self.skipped.push(skipped),
            Record::Unmatched(unmatched) => self.unmatched = unmatched.patterns,
            Record::Sample(sample) => self.samples.push(sample),
            Record::ThreadSamples(samples) => self.thread_samples.push(samples),
            Record::Counters(counters) => self.counters.declare(counters, names),
            Record::CollectorSample(sample) => self.counters.collector.push(sample),
            Record::WatchedLimits(limits) => self.watched_limits.push(limits),
            Record::Watched(watched) => self.watched.push(watched),
            Record::GcPause(pause) => gathered.pauses.push(pause),
            Record::HeapUse(reading) => self.memory.heap.push(reading),
            Record::AllocationSampling(sampling) => self.memory.sampling = Some(sampling),
            Record::StackFrame(frame) => self.memory.frames.push(frame),
            Record::AllocationStack(stack) => self.memory.stacks.push(stack),
            Record::Allocations(objects) => self.memory.allocations.push(objects),
            Record::HeapSnapshot(snapshot) => self.memory.snapshots.push(snapshot),
            Record::Losses(losses) => self.dropped_requests = losses.dropped_requests,
            Record::Pool(pool) => {
                self.pool_sizes.insert(pool.resource, pool.size);
            }
            Record::Destination(it) => self.waits.add_destination(it, names),
            Record::ThreadPool(pool) => self.waits.add_thread_pool(pool),
            Record::PoolWrapper(it) => self.pool_wrappers.push(it.resource),
            Record::Unfinished(it) => {
                self.unfinished_names.extend(it.name.map(|name| (it.request, name)))
            }
            Record::Listener(listener) => self.listeners.push(listener.container),
            Record::Warning(warning) => self.warnings.push(warning),
            Record::Untraced(removal) => self.removals.push(removal),
            Record::Sampling(sampling) => self.sampling.push(sampling),
            Record::Closed(closed) => self.closed = Some(closed.at),
            Record::NativeWatch(watch) => self.native.watch = Some(watch),
            Record::NativeLibrary(library) => self.native.libraries.push(library),
            Record::NativeUnseen(unseen) => self.native.unseen.push(unseen),
            Record::NativeUsage(usage) => self.native.usages.push(usage),
            Record::Level(level) => self.level = level,
            Record::Overhead(totals) => self.overhead.push(totals),
            Record::Disturbance(period) => gathered.disturbances.push(period),
            Record::StackSampling(interval) => gathered.stacks.intervals.push(interval),
            Record::SampledMethod(method) => gathered.stacks.methods.push(method),
            Record::StackNodes(it) => gathered.stacks.nodes.extend(it.nodes),
            Record::StackSamples(it) => gathered.stacks.samples.extend(it.samples),
        }
    }

    /// Streams the fragments and request ends. Returns how many of their chunks were damaged.
    pub fn entries(&self, mut take: impl FnMut(Entry<'_>)) -> Result<u64> {
        self.try_entries(|entry| {
            take(entry);
            Ok(())
        })
    }

    /// The same up to the first error, which reads on from the file's name.
    pub fn try_entries(&self, mut take: impl FnMut(Entry<'_>) -> Result<()>) -> Result<u64> {
        let mut damaged = 0;
        let pass = chunks::read(&self.path, self.bytes, ChunkKind::Requests, |chunk| {
            if let Chunk::Requests(entries) = chunk {
                for entry in entries.iter() {
                    match entry {
                        Ok(entry) => take(entry)?,
                        Err(_) => damaged += 1,
                    }
                }
            }
            Ok(())
        })?;
        Ok(damaged + pass.undecodable_chunks)
    }

    #[inline]
    pub fn method(&self, id: MethodId) -> MethodRef {
        self.methods.get(id).method
    }

    /// When the budget removed which probes, as far as that bears on the window.
    pub fn removals(&self) -> impl Iterator<Item = &Untraced> + Clone {
        self.removals.iter().filter(|removal| self.window.to.is_none_or(|to| removal.at < to))
    }

    #[inline]
    pub fn hides(&self, id: MethodId) -> bool {
        self.methods.get(id).is_hidden
    }

    pub fn symbol(&self, id: TextId) -> Symbol {
        self.texts.get(&id).copied().unwrap_or(Symbol::UNKNOWN)
    }

    pub fn has_text(&self, id: TextId) -> bool {
        self.texts.contains_key(&id)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.texts.values().copied()
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }

    /// When tracing began. Tick 0 is when the agent was loaded, perhaps hours before.
    pub fn start(&self) -> Ticks {
        self.samples.first().map(|sample| sample.at).unwrap_or_default()
    }

    /// Where the window begins and ends, if the trace ends at `end`.
    pub fn window_up_to(&self, end: Ticks) -> (Ticks, Ticks) {
        (self.window.from.unwrap_or(self.start()), self.window.cut(end))
    }

    /// A moment as users see it.
    pub fn since_start(&self, moment: Ticks) -> Time {
        moment.since(self.start()).into()
    }

    /// The last moment that the records speak of.
    pub fn end(&self) -> Ticks {
        self.closed.or(self.samples.last().map(|sample| sample.at)).unwrap_or_default()
    }
}
