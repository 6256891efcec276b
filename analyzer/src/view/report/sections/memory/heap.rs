//! The heap's use and the collector's pauses over time.

use crate::Time;
use crate::analysis::memory::Memory;
use crate::analysis::memory::heap::{Gc, HeapReading, Pause};
use crate::collect::Doing;
use crate::format::{percent, quantity};
use crate::view::report::axis::{self, Axis};
use crate::view::report::paint::Paint;
use crate::view::report::plot::Plot;
use crate::view::report::section::wide_cards;
use crate::view::report::{Html, Section};

const MOST_TRACES: usize = 8;
/// A chart's time is cut into this many parts, each of which shows its extremes.
const PARTS: f64 = 120.0;
/// A heap that is more times its use than this is not drawn, since it would flatten that.
const MOST_SLACK: f64 = 4.0;
const MEBIBYTE: f64 = 1024.0 * 1024.0;

pub fn over_time(section: &mut Section, memory: &Memory) {
    let traces = Vec::from_iter(memory.heap.chunk_by(|a, b| a.trace == b.trace));
    if traces.is_empty() {
        return;
    }
    section.heading("The heap and the collector");
    section.paragraph(describe(&memory.gc));
    section.add(wide_cards(traces.iter().take(MOST_TRACES).flat_map(|readings| {
        let trace = &readings[0].trace;
        let pauses = Vec::from_iter(memory.pauses.iter().filter(|it| it.trace == *trace));
        let moments = readings.iter().map(|it| it.at_ns).chain(pauses.iter().map(|it| it.start_ns));
        let (start, end) =
            moments.fold((readings[0].at_ns, Time::ZERO), |a, at| (a.0.min(at), a.1.max(at)));
        let note = if traces.len() > 1 { trace.clone() } else { String::new() };
        let heap = ("Heap, in MiB".into(), note.clone(), heap(readings, (start, end)));
        let paused =
            (!pauses.is_empty()).then(|| ("GC pauses".into(), note, paused(&pauses, (start, end))));
        [heap].into_iter().chain(paused)
    })));
    section.rest(MOST_TRACES, traces.len(), "tracecast memory --format csv --table heap");
}

fn describe(gc: &Gc) -> Html {
    let pauses = match gc.max_pause_ns.zip(gc.paused_share) {
        Some((longest, share)) => {
            format!(
                "{} took {} of the time, the longest {longest}.",
                quantity(gc.pauses, "pause"),
                percent(share)
            )
        }
        None => "The collector never paused.".to_owned(),
    };
    let rate =
        gc.allocated_bytes_per_second.map(|it| format!("All threads allocate {it} a second."));
    let used = gc
        .max_used_bytes
        .zip(gc.limit_bytes)
        .map(|(used, all)| format!("At most {used} of {all} was in use."));
    [Some(pauses), rate, used].into_iter().flatten().map(Html::from).collect()
}

fn part(at: Time, (start, end): (Time, Time)) -> f64 {
    (at.less(start).share_of(end.less(start)).unwrap_or(0.0) * PARTS).floor().min(PARTS - 1.0)
}

fn heap(readings: &[HeapReading], span: (Time, Time)) -> Html {
    let mut shown = Vec::new();
    for readings in readings.chunk_by(|a, b| part(a.at_ns, span) == part(b.at_ns, span)) {
        let by_use = |a: &&HeapReading, b: &&HeapReading| a.used_bytes.0.total_cmp(&b.used_bytes.0);
        shown.extend(
            [readings.iter().min_by(by_use), readings.iter().max_by(by_use)].into_iter().flatten(),
        );
    }
    shown.sort_by(|a, b| b.at_ns.descending(a.at_ns));
    let used = shown.iter().map(|it| it.used_bytes.0).fold(0.0, f64::max);
    let committed = shown.iter().map(|it| it.committed_bytes.0).fold(used, f64::max);
    let most = if committed <= used * MOST_SLACK { committed } else { used };
    let (x, y) =
        (Axis::between(span.0.0, span.1.0, axis::time), Axis::up_to(most / MEBIBYTE, axis::count));
    let mut plot = Plot::new("The heap's use over time", x, y).small();
    if most == committed {
        plot.line(
            Paint::grey("committed"),
            shown.iter().map(|it| (it.at_ns.0, it.committed_bytes.0 / MEBIBYTE)),
        );
    }
    plot.line(
        Paint::series(0, "used"),
        shown.iter().map(|it| (it.at_ns.0, it.used_bytes.0 / MEBIBYTE)),
    );
    plot.html()
}

fn paused(pauses: &[&Pause], span: (Time, Time)) -> Html {
    let longest =
        |pauses: &[&Pause]| pauses.iter().map(|it| it.length_ns).fold(Time::ZERO, Time::max);
    let (x, y) =
        (Axis::between(span.0.0, span.1.0, axis::time), Axis::up_to(longest(pauses).0, axis::time));
    let mut plot = Plot::new("The longest GC pauses over time", x, y).small();
    let width = span.1.less(span.0).0 / PARTS;
    for pauses in pauses.chunk_by(|a, b| part(a.start_ns, span) == part(b.start_ns, span)) {
        let from = span.0.0 + part(pauses[0].start_ns, span) * width;
        let count = quantity(pauses.len() as u64, "pause");
        let title = format!("{count} at {}, the longest {}", pauses[0].start_ns, longest(pauses));
        plot.bar(&Doing::GcPause.into(), (from, from + width), longest(pauses).0, title);
    }
    plot.html()
}
