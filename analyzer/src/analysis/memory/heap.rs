//! The collector's pauses and the heap's use, which every trace has.

use serde::Serialize;
use tracecast_trace::{CollectionCause, GcPause, HeapUse, Ticks};

use super::Bytes;
use crate::input::TraceFile;
use crate::{Time, Traces};

/// Over the window of all traces. The rates are those of one JVM.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Gc {
    pub duration_ns: Time,
    /// A concurrent collector has several for each collection.
    pub pauses: u64,
    pub pause_ns: Time,
    pub mean_pause_ns: Option<Time>,
    pub max_pause_ns: Option<Time>,
    /// Of the duration.
    pub paused_share: Option<f64>,
    /// By all threads, in requests and outside them.
    pub allocated_bytes_per_second: Option<Bytes>,
    pub allocated_bytes_per_pause: Option<Bytes>,
    pub max_used_bytes: Option<Bytes>,
    /// Just after the last pause. It includes what the collector has yet to find dead.
    pub used_after_pause_bytes: Option<Bytes>,
    pub limit_bytes: Option<Bytes>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pause {
    pub trace: String,
    /// Since its trace's start.
    pub start_ns: Time,
    pub length_ns: Time,
}

#[derive(Clone, Debug, Serialize)]
pub struct HeapReading {
    pub trace: String,
    /// Since its trace's start.
    pub at_ns: Time,
    pub used_bytes: Bytes,
    pub committed_bytes: Bytes,
    /// By all threads, since the trace's first reading in the window.
    pub allocated_bytes: Option<Bytes>,
    pub after_pause: bool,
}

/// The part of the window that the file covers. A file of a rotated trace also holds a few of the
/// next one's records.
fn span(file: &TraceFile) -> (Ticks, Ticks) {
    file.window_up_to(file.end())
}

/// The collection that the agent asks for when the JVM exits says nothing of the application.
fn pauses_of(file: &TraceFile) -> impl Iterator<Item = GcPause> {
    let (from, to) = span(file);
    let mut full = file.memory.snapshots.iter().filter_map(|snapshot| snapshot.full);
    let at_exit = full.find(|full| full.cause == CollectionCause::AgentAtExit);
    let to = at_exit.map_or(to, |full| full.horizon.min(to));
    file.pauses.iter().filter(move |pause| (from..to).contains(&pause.start))
}

fn readings_of(file: &TraceFile) -> impl DoubleEndedIterator<Item = &HeapUse> {
    let is_inside = |at| file.window.contains(at) && at <= file.end();
    file.memory.heap.iter().filter(move |reading| is_inside(reading.at))
}

/// The bytes allocated between the first and the last reading, and the time between those.
fn allocated(file: &TraceFile) -> Option<(u64, Ticks)> {
    let mut totals = readings_of(file).filter_map(|it| Some((it.allocated?, it.at)));
    let (first, last) = (totals.next()?, totals.next_back()?);
    Some((last.0.checked_sub(first.0)?, last.1.since(first.1)))
}

pub fn gc(traces: &Traces) -> Gc {
    let files = || traces.files.iter();
    let duration: Time = files().map(span).map(|(from, to)| Time::from(to.since(from))).sum();
    let lengths = || files().flat_map(pauses_of).map(|pause| Time::from(pause.length));
    let (pauses, paused) = (lengths().count() as u64, lengths().sum::<Time>());
    let (bytes, seconds) = files().filter_map(allocated).fold((0.0, 0.0), |sums, (bytes, time)| {
        (sums.0 + bytes as f64, sums.1 + Time::from(time).seconds())
    });
    let rate = Bytes(bytes).per(seconds);
    let readings = || files().flat_map(readings_of);
    let dated = files()
        .flat_map(|file| readings_of(file).map(|it| (file.recording.started + it.at.nanos(), it)));
    let last = dated.filter(|(_, it)| it.after_pause).max_by_key(|(date, _)| *date);
    Gc {
        duration_ns: duration,
        pauses,
        pause_ns: paused,
        mean_pause_ns: paused.per(pauses),
        max_pause_ns: lengths().reduce(Time::max),
        paused_share: paused.share_of(duration),
        allocated_bytes_per_second: rate,
        allocated_bytes_per_pause: rate
            .and_then(|rate| Bytes(rate.0 * duration.seconds()).per(pauses as f64)),
        max_used_bytes: readings().map(|it| it.used).max().map(Bytes::from),
        used_after_pause_bytes: last.map(|(_, it)| it.used.into()),
        limit_bytes: readings().map(|it| it.limit).max().map(Bytes::from),
    }
}

/// Trace by trace, in order of time.
pub fn pauses(traces: &Traces) -> Vec<Pause> {
    let of_file = |file| {
        pauses_of(file).map(move |pause| Pause {
            trace: file.path.display().to_string(),
            start_ns: file.since_start(pause.start),
            length_ns: pause.length.into(),
        })
    };
    traces.files.iter().flat_map(of_file).collect()
}

/// Trace by trace, in order of time.
pub fn readings(traces: &Traces) -> Vec<HeapReading> {
    let of_file = |file| {
        let first = readings_of(file).find_map(|it| it.allocated);
        readings_of(file).map(move |it| HeapReading {
            trace: file.path.display().to_string(),
            at_ns: file.since_start(it.at),
            used_bytes: it.used.into(),
            committed_bytes: it.committed.into(),
            allocated_bytes: it
                .allocated
                .zip(first)
                .map(|(now, then)| now.saturating_sub(then).into()),
            after_pause: it.after_pause,
        })
    };
    traces.files.iter().flat_map(of_file).collect()
}

/// The mean of the bytes that requests allocate.
#[derive(Clone, Copy, Debug, Default)]
pub struct MeanAllocated {
    bytes: f64,
    requests: f64,
}

impl MeanAllocated {
    /// A request that was not metered does not count.
    pub fn add(&mut self, request: &crate::collect::Request<'_>) {
        if let Some(bytes) = request.end.and_then(|end| end.allocated) {
            self.bytes += bytes as f64;
            self.requests += 1.0;
        }
    }

    pub fn mean(&self) -> Option<Bytes> {
        Bytes(self.bytes).per(self.requests)
    }
}
