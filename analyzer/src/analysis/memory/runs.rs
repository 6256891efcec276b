//! The sampled objects of each period of sampling, put together from the files that hold it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_trace::{
    AllocationSampling, HeapSnapshot, HeapUse, Nanos, ObjectId, RequestId, SampledObject, Ticks,
};

use super::growth::Moment;
use super::stacks::{Stack, Stacks};
use crate::Traces;
use crate::collect::Request;
use crate::input::TraceFile;

/// For a request that was dropped or ignored, or that lies in a file that is not being read.
const UNKNOWN_REQUEST: &str = "(unknown request)";

pub(super) struct Object {
    pub sample: SampledObject,
    pub stack: Arc<Stack>,
    /// `None` outside requests.
    pub transaction: Option<Arc<str>>,
    /// How many objects it stands for.
    pub weight: f64,
    /// It was allocated in the files that are being read, and was not only carried into them.
    pub is_counted: bool,
    /// The place of the heap snapshot that found it dead.
    pub died: Option<usize>,
}

impl Object {
    pub fn estimated_bytes(&self) -> f64 {
        self.weight * self.sample.bytes as f64
    }

    pub fn born(&self) -> Moment {
        Moment { at: self.sample.at, object: self.sample.id }
    }
}

/// One period of sampling in one JVM.
pub(super) struct Run {
    pub interval: u64,
    pub lost: u64,
    pub start: Moment,
    pub objects: Vec<Object>,
    /// In order of time. Their deaths have been moved to the objects.
    pub snapshots: Vec<HeapSnapshot>,
    heap: Vec<HeapUse>,
}

impl Run {
    pub fn collections(&self) -> u64 {
        let first = self.objects.iter().map(|it| it.sample.generation).min();
        let first = first.filter(|_| self.start.object.0 > 0).unwrap_or(0);
        self.snapshots.last().map_or(0, |last| last.collections.saturating_sub(first))
    }

    /// Whether that heap snapshot found the object alive after a collection.
    pub fn has_survived(&self, object: &Object, place: usize) -> bool {
        let (snapshot, sample) = (&self.snapshots[place], &object.sample);
        let is_judged = match snapshot.full {
            Some(full) => sample.at < full.horizon,
            None => sample.generation < snapshot.collections,
        };
        is_judged && sample.rank >= snapshot.thinning && object.died.is_none_or(|died| died > place)
    }

    /// How many sampled objects a followed one stands for.
    pub fn thinning(&self, place: usize) -> f64 {
        f64::from(self.snapshots[place].thinning).exp2()
    }

    pub fn moment(&self, place: usize) -> Moment {
        Moment { at: self.snapshots[place].at, object: self.snapshots[place].next_object }
    }

    /// The fewest bytes in use at any of these moments.
    pub fn lowest_heap(&self, is_wanted: impl Fn(Ticks) -> bool) -> Option<f64> {
        self.heap.iter().filter(|it| is_wanted(it.at)).map(|it| it.used as f64).reduce(f64::min)
    }

    /// The readings from the last one before the run. Those before a window say nothing of it.
    pub fn heap_from_start(&self) -> impl Iterator<Item = &HeapUse> {
        let first = self.heap.iter().map(|it| it.at).filter(|&at| at <= self.start.at).max();
        self.heap.iter().filter(move |it| Some(it.at) >= first)
    }

    /// The bytes in use after the full collection that this heap snapshot followed.
    pub fn live_heap(&self, place: usize) -> Option<f64> {
        let snapshot = &self.snapshots[place];
        let horizon = snapshot.full?.horizon;
        self.lowest_heap(|at| (horizon..=snapshot.at).contains(&at))
    }

    /// The last heap snapshot before `end` that followed a collection of the whole heap, unless
    /// more than a third of the run's allocation came after it.
    pub fn late_full_snapshot(&self, end: usize) -> Option<usize> {
        let place = self.snapshots[..end].iter().rposition(|snapshot| snapshot.full.is_some())?;
        let progress = |place| self.moment(place).object.0.saturating_sub(self.start.object.0);
        (progress(place) >= progress(end - 1) / 3 * 2).then_some(place)
    }
}

/// A JVM's pid and start, and the start of its sampling.
type RunId = (u32, Nanos, Ticks);

fn run_of(file: &TraceFile) -> Option<RunId> {
    Some((file.recording.pid, file.recording.started, file.memory.sampling?.began))
}

/// Learns the transactions of the samples' requests in a replay.
pub(super) struct Reader<'a> {
    traces: &'a Traces,
    transactions: FxHashMap<(RunId, RequestId), Option<Arc<str>>>,
}

impl<'a> Reader<'a> {
    pub fn new(traces: &'a Traces) -> Self {
        let mut transactions = FxHashMap::default();
        for (run, file) in traces.files.iter().filter_map(|file| Some((run_of(file)?, file))) {
            let objects = file.memory.allocations.iter().flat_map(|it| &it.objects);
            transactions.extend(objects.filter_map(|it| Some(((run, it.request?), None))));
        }
        Self { traces, transactions }
    }

    pub fn name(&mut self, request: &Request<'_>) {
        let key = run_of(request.trace).map(|run| (run, request.id));
        if let Some(name) = key.and_then(|key| self.transactions.get_mut(&key)) {
            *name = Some(request.transaction.name.clone());
        }
    }

    /// With `named_only`, the objects of requests that the replay did not show are left out.
    pub fn finish(self, named_only: bool) -> Vec<Run> {
        let mut runs = BTreeMap::<_, (AllocationSampling, Vec<_>)>::new();
        for file in &self.traces.files {
            if let Some((id, sampling)) = run_of(file).zip(file.memory.sampling) {
                runs.entry(id).or_insert((sampling, Vec::new())).1.push(file);
            }
        }
        let mut stacks = Stacks::default();
        let join = |(id, (sampling, mut files)): (RunId, (_, Vec<&TraceFile>))| {
            files.sort_by_key(|file| file.start());
            let mut run = join(sampling, &files, &mut stacks);
            let unknown = (!named_only).then(|| Arc::from(UNKNOWN_REQUEST));
            for object in &mut run.objects {
                let named = |request| self.transactions[&(id, request)].clone().or(unknown.clone());
                object.transaction = object.sample.request.and_then(named);
            }
            run.objects.retain(|object| !named_only || object.transaction.is_some());
            run
        };
        runs.into_iter().map(join).collect()
    }
}

/// The files of a rotated trace overlap, so a record may be in two of them.
fn join(sampling: AllocationSampling, files: &[&TraceFile], stacks: &mut Stacks) -> Run {
    let records = || files.iter().map(|file| &file.memory);
    let frames = records().flat_map(|it| &it.frames);
    let frames = FxHashMap::from_iter(frames.filter_map(|it| Some((it.id, stacks.frame(it)?))));
    let named = records().flat_map(|it| &it.stacks).map(|it| (it.id, stacks.stack(it, &frames)));
    let named = FxHashMap::from_iter(named);

    let (mut objects, mut seen, mut snapshots) =
        (Vec::new(), FxHashSet::default(), BTreeMap::new());
    for (file, is_last) in files.iter().zip((1..).map(|count| count == files.len())) {
        for batch in &file.memory.allocations {
            for &sample in batch.objects.iter().filter(|it| file.window.contains(it.at)) {
                if let Some(stack) = named.get(&sample.stack).filter(|_| seen.insert(sample.id)) {
                    objects.push(Object {
                        sample,
                        stack: stack.clone(),
                        transaction: None,
                        weight: weight(sample.bytes, sampling.interval),
                        is_counted: !batch.are_carried,
                        died: None,
                    });
                }
            }
        }
        // The last heap snapshot comes just after the last moment of the trace.
        let is_shown = |at| file.window.to.is_none_or(|to| at < to || to >= file.end());
        let shown = file.memory.snapshots.iter().filter(|it| !is_last || is_shown(it.at));
        snapshots.extend(shown.map(|snapshot| (snapshot.at, snapshot.clone())));
    }
    let mut snapshots = Vec::from_iter(snapshots.into_values());
    let mut deaths = FxHashMap::default();
    for (place, snapshot) in snapshots.iter_mut().enumerate() {
        deaths.extend(std::mem::take(&mut snapshot.died).into_iter().map(|id| (id, place)));
    }
    objects.iter_mut().for_each(|object| object.died = deaths.get(&object.sample.id).copied());
    // The deaths in a missing file are not known, so its survivors are those that the next carries.
    for pair in files.windows(2).filter(|pair| pair[1].start() > pair[0].end() + ROTATION) {
        let carried = pair[1].memory.allocations.iter().filter(|batch| batch.are_carried);
        let carried = FxHashSet::from_iter(carried.flat_map(|it| &it.objects).map(|it| it.id));
        let place = snapshots.partition_point(|snapshot| snapshot.at < pair[1].start());
        let is_gone =
            |it: &&mut Object| it.sample.at < pair[1].start() && !carried.contains(&it.sample.id);
        objects.iter_mut().filter(is_gone).for_each(|it| it.died = it.died.or(Some(place)));
    }

    let first = objects.iter().map(Object::born).min_by_key(|born| born.object);
    let start = first.filter(|_| files[0].window.from.is_some());
    Run {
        interval: sampling.interval,
        lost: records().flat_map(|it| &it.allocations).map(|it| it.lost).max().unwrap_or(0),
        start: start.unwrap_or(Moment { at: sampling.began, object: ObjectId(0) }),
        objects,
        snapshots,
        heap: records().flat_map(|it| &it.heap).copied().collect(),
    }
}

/// Longer than it takes to go on from one file to the next.
const ROTATION: Ticks = Ticks::from_nanos(500_000_000);

/// Each byte is picked with the same small chance, and an object is sampled if any of its bytes is.
/// The inverse of that chance is `interval / bytes` for a small object, and 1 for a huge one.
fn weight(bytes: u64, interval: u64) -> f64 {
    -1.0 / (-(bytes.max(1) as f64) / interval.max(1) as f64).exp_m1()
}
