//! A timeline for ui.perfetto.dev: each segment is a slice on its thread, with its calls inside.

mod packets;
mod schema;

use std::io;

use anyhow::Result;
use rustc_hash::FxHashMap;
use tracecast_control::Glob;
use tracecast_trace::{SegmentId, Ticks};

use self::packets::Packets;
use self::schema::Value::{Bool, Count, Text};
use self::schema::{INSTANT, SLICE_BEGIN, TrackEvent};
use super::timeline::{Placed, SegmentSpans, Span, What, each_request};
use super::{Destination, Exported, Format, SpanFilter};
use crate::Traces;
use crate::collect::Doing;
use crate::format::hex;
use crate::input::digest::Digest;
use crate::input::fleet::Launch;
use crate::input::names::Names;
use crate::input::{StackSample, TraceFile};
use crate::view::explanation::label;

pub struct Perfetto {
    pub to: Destination,
    pub filter: SpanFilter,
}

impl Format for Perfetto {
    fn export(&self, traces: Traces, only: Option<&Glob>) -> Result<Exported> {
        self.to.write(|out| {
            let mut packets = Packets::new(out)?;
            let exported = each_request(&traces, only, self.filter, |request| {
                Ok(write_request(&mut packets, request)?)
            })?;
            traces.files.iter().try_for_each(|trace| write_pauses(&mut packets, trace))?;
            Ok(exported)
        })
    }
}

fn write_pauses(packets: &mut Packets<'_>, trace: &TraceFile) -> io::Result<()> {
    let launch = Launch::of(trace);
    let mut pauses =
        trace.pauses.iter().filter(|pause| trace.window.contains(pause.start)).peekable();
    if pauses.peek().is_some() {
        let process = packets.process_track(trace, &launch)?;
        let track = packets.named_track(process, "GC pauses")?;
        for tracecast_trace::GcPause { start, length } in pauses {
            let pause = packets.named(SLICE_BEGIN, "gc", "GC pause");
            packets.event(track, launch.date(start), pause)?;
            packets.end_slice(track, launch.date(start + length))?;
        }
    }
    Ok(())
}

fn write_request(packets: &mut Packets<'_>, request: &Placed<'_>) -> io::Result<()> {
    let Placed { trace, launch, .. } = *request;
    let digest = Digest::of_launch(launch).number(request.id.0);
    // The arrows that leave each hand-off, one for each segment that it led to.
    let mut flows: FxHashMap<(SegmentId, u32), Vec<u64>> = FxHashMap::default();
    for (id, segment) in &request.segments {
        if let Some(parent) = segment.header.parent {
            let flow = digest.number(id.0.into()).0;
            flows.entry((parent.segment, parent.hand_off)).or_default().push(flow);
        }
    }
    for (index, (&id, segment)) in request.segments.iter().enumerate() {
        let header = segment.header;
        let track =
            packets.thread_track(trace, launch, header.thread, (header.start, segment.end))?;
        let category = if index == 0 { "request" } else { "task" };
        let mut slice = packets.named(SLICE_BEGIN, category, &request.heading.transaction);
        packets.annotate(&mut slice, "request", Some(Count(request.id.0)));
        packets.annotate(&mut slice, "cpu_ns", Some(Count(segment.cpu.nanos().0)));
        if index == 0 {
            describe_request(packets, &mut slice, request);
        }
        slice.terminating_flow_id = header.parent.map(|_| digest.number(id.0.into()).0);
        packets.event(track, launch.date(header.start), slice)?;
        write_spans(packets, track, request, segment)?;
        for sample in trace.stack_samples.of_segment(request.id, id) {
            let mark = describe_sample(packets, request.names, sample);
            packets.event(track, launch.date(sample.at), mark)?;
        }
        for (&number, hand_off) in &segment.hand_offs {
            let flow_ids = flows.remove(&(id, number)).unwrap_or_default();
            let mark = TrackEvent { flow_ids, ..packets.named(INSTANT, "hand-off", "(hand-off)") };
            packets.event(track, launch.date(hand_off.at), mark)?;
        }
        packets.end_slice(track, launch.date(segment.end))?;
    }
    Ok(())
}

fn describe_request(packets: &mut Packets<'_>, slice: &mut TrackEvent, request: &Placed<'_>) {
    let (heading, end) = (&request.heading, request.end);
    let annotations = [
        ("state", Some(packets.text(&heading.state))),
        ("weight", Some(Count(heading.weight))),
        ("request_wall_ns", Some(Count(heading.wall_ns))),
        ("request_cpu_ns", heading.cpu_ns.map(Count)),
        ("status", end.and_then(|end| end.status).map(|status| Count(status.into()))),
        ("exception", request.exception().map(|class| packets.text(class))),
        ("trace_id", end.and_then(|end| end.trace_parent).map(|parent| Text(hex(&parent.trace)))),
    ];
    annotations.into_iter().for_each(|(key, value)| packets.annotate(slice, key, value));
}

/// Perfetto sorts events by time and keeps the order of those at one moment, so each slice must
/// end before its next sibling begins.
fn write_spans(
    packets: &mut Packets<'_>,
    track: u64,
    request: &Placed<'_>,
    segment: &SegmentSpans,
) -> io::Result<()> {
    let date = |moment: Ticks| request.launch.date(moment);
    let mut open = None;
    for (index, next) in segment.spans.iter().map(Some).chain([None]).enumerate() {
        while let Some(inner) = open.filter(|_| open != next.and_then(|next| next.parent)) {
            let Span { end, parent, .. } = segment.spans[inner];
            packets.end_slice(track, date(end))?;
            open = parent;
        }
        if let Some(span) = next {
            let slice = describe_span(packets, request, span);
            packets.event(track, date(span.start), slice)?;
            open = Some(index);
        }
    }
    Ok(())
}

fn describe_span(packets: &mut Packets<'_>, request: &Placed<'_>, span: &Span) -> TrackEvent {
    let names = request.names;
    let category = match span.what {
        What::Call(method) => names.categories.name(names.methods[method].service.category),
        What::Wait(_) => "wait",
    };
    let mut slice = packets.named(SLICE_BEGIN, category, &span.name(names, request.trace));
    let annotations = [
        ("cpu_ns", Some(Count(span.cpu.nanos().0))),
        ("sql", span.sql(names).map(|sql| packets.text(sql))),
        ("calls", (span.calls > 1).then_some(Count(span.calls))),
        ("threw", span.threw.then_some(Bool(true))),
        ("unfinished", span.unfinished.then_some(Bool(true))),
    ];
    annotations.into_iter().for_each(|(key, value)| packets.annotate(&mut slice, key, value));
    slice
}

fn describe_sample(packets: &mut Packets<'_>, names: &Names, sample: &StackSample) -> TrackEvent {
    let (stack, name) = (&names.stacks[sample.stack], |it| &*names.methods[it].full_name);
    let frames = Vec::from_iter(names.stacks.frames(sample.stack).into_iter().rev().map(name));
    let mut mark = packets.named(INSTANT, "sample", name(stack.charged()));
    let annotations = [
        ("doing", Some(packets.text(label(Doing::of(sample))))),
        ("library", Some(packets.text(names.methods[stack.charged()].library()))),
        ("site", stack.site.map(|site| packets.text(name(site)))),
        ("stack", Some(packets.text(&frames.join("\n")))),
    ];
    annotations.into_iter().for_each(|(key, value)| packets.annotate(&mut mark, key, value));
    mark
}
