//! A request as spans, with the attributes of OpenTelemetry's semantic conventions.

use tracecast_control::hook::Role;
use tracecast_trace::{RequestName, SegmentId, Ticks};

use super::schema::Value::{self, Bool, Whole};
use super::schema::{self, AnyValue, KeyValue, Span, Status};
use crate::Time;
use crate::input::digest::Digest;
use crate::view::export::timeline::{self, Placed, Strand, What};

/// The spans of one request. Their ids follow from the trace, so a second export repeats them.
pub struct Spans<'a> {
    request: &'a Placed<'a>,
    digest: Digest,
    trace_id: Vec<u8>,
}

impl<'a> Spans<'a> {
    pub fn of(request: &'a Placed<'a>) -> Self {
        let digest = Digest::of_launch(request.launch).number(request.id.0);
        let made = || [digest.text("trace").0, digest.0].map(u64::to_be_bytes).concat();
        let incoming = request.end.and_then(|end| end.trace_parent);
        Self { request, digest, trace_id: incoming.map_or_else(made, |it| it.trace.to_vec()) }
    }

    pub fn all(&self) -> impl Iterator<Item = Span> {
        let strands = self.request.strands.values().flat_map(|strand| {
            let task = (strand.header.segment != SegmentId(0)).then(|| self.task(strand));
            task.into_iter().chain(strand.spans.iter().map(|span| self.call(strand, span)))
        });
        [self.root()].into_iter().chain(strands)
    }

    /// The id of one of a segment's spans, or of the segment. Segment 0 is the request.
    fn id(&self, segment: SegmentId, span: Option<&timeline::Span>) -> Vec<u8> {
        let digest = self.digest.number(segment.0.into()).number(span.map_or(0, |it| it.number));
        digest.0.max(1).to_be_bytes().into()
    }

    fn id_within(&self, strand: &Strand, place: Option<usize>) -> Vec<u8> {
        self.id(strand.header.segment, place.map(|place| &strand.spans[place]))
    }

    fn between(&self, start: Ticks, end: Ticks, failed: bool) -> Span {
        Span {
            trace_id: self.trace_id.clone(),
            kind: schema::INTERNAL,
            start_time_unix_nano: self.request.launch.date(start).0,
            end_time_unix_nano: self.request.launch.date(end).0,
            status: failed.then_some(Status { code: schema::STATUS_ERROR }),
            ..Span::default()
        }
    }

    fn root(&self) -> Span {
        let Placed { names, trace, heading, end, .. } = self.request;
        let (verb, path, route) = match end.map(|end| &end.name) {
            Some(RequestName::Http { verb, path, route, .. }) => (Some(*verb), Some(*path), *route),
            _ => (None, None, None),
        };
        let named = |id: Option<_>| text(names.text(trace, id?));
        let status = end.and_then(|end| end.status);
        let error = (self.request.exception().and_then(text))
            .or_else(|| text(&status.filter(|_| heading.failed)?.to_string()));
        let mut attributes = attributes([
            ("http.request.method", named(verb)),
            ("url.path", named(path)),
            ("http.route", named(route)),
            ("http.response.status_code", status.map(|status| Whole(status.into()))),
            ("error.type", error),
            ("tracecast.request.id", Some(Whole(self.request.id.0 as i64))),
            ("tracecast.request.state", text(heading.state.name())),
            ("tracecast.request.weight", Some(Whole(heading.weight as i64))),
            ("tracecast.request.wall_ns", nanos(heading.wall)),
            ("tracecast.request.cpu_ns", heading.cpu.and_then(nanos)),
        ]);
        let first = self.request.strands.get(&SegmentId(0));
        attributes.extend(first.into_iter().flat_map(|strand| self.thread(strand)));
        let incoming = end.and_then(|end| end.trace_parent);
        let is_served = trace.setting("task") != Some("program");
        Span {
            span_id: self.id(SegmentId(0), None),
            parent_span_id: incoming.map(|parent| parent.span.into()).unwrap_or_default(),
            name: heading.transaction.to_string(),
            kind: if is_served { schema::SERVER } else { schema::INTERNAL },
            attributes,
            ..self.between(heading.start, heading.finish, heading.failed)
        }
    }

    fn task(&self, strand: &Strand) -> Span {
        let origin = strand.header.parent.and_then(|parent| {
            let giver = self.request.strands.get(&parent.segment)?;
            Some(self.id_within(giver, giver.hand_offs.get(&parent.hand_off)?.span))
        });
        Span {
            span_id: self.id_within(strand, None),
            parent_span_id: origin.unwrap_or_else(|| self.id(SegmentId(0), None)),
            name: "(other thread)".to_owned(),
            attributes: self.thread(strand),
            ..self.between(strand.header.start, strand.end, false)
        }
    }

    fn thread(&self, strand: &Strand) -> Vec<KeyValue> {
        let thread = strand.header.thread;
        attributes([
            ("thread.id", Some(Whole(thread.0 as i64))),
            ("thread.name", self.request.trace.threads.get(&thread).and_then(|it| text(&it.name))),
            ("tracecast.cpu_ns", nanos(strand.cpu.into())),
        ])
    }

    fn call(&self, strand: &Strand, span: &timeline::Span) -> Span {
        let Placed { names, trace, .. } = self.request;
        let method = match span.what {
            What::Call(method) => Some(&names.methods[method]),
            What::Wait(_) => None,
        };
        let function = method.filter(|method| !method.class.is_empty());
        let is_query =
            method.is_some_and(|it| matches!(it.role, Some(Role::Execute | Role::Commit)));
        Span {
            span_id: self.id(strand.header.segment, Some(span)),
            parent_span_id: self.id_within(strand, span.parent),
            name: span.name(names, trace).to_string(),
            kind: if is_query { schema::CLIENT } else { schema::INTERNAL },
            attributes: attributes([
                (
                    "code.function.name",
                    function.and_then(|it| text(&format!("{}.{}", it.class, it.name))),
                ),
                ("db.query.text", span.sql(names).and_then(text)),
                ("tracecast.cpu_ns", nanos(span.cpu.into())),
                ("tracecast.calls", (span.calls > 1).then_some(Whole(span.calls as i64))),
                ("tracecast.unfinished", span.unfinished.then_some(Bool(true))),
            ]),
            ..self.between(span.start, span.end, span.threw)
        }
    }
}

pub fn attributes<const N: usize>(pairs: [(&str, Option<Value>); N]) -> Vec<KeyValue> {
    let known = pairs.into_iter().filter(|(_, value)| value.is_some());
    known.map(|(key, value)| KeyValue { key: key.to_owned(), value: AnyValue { value } }).collect()
}

pub fn text(text: &str) -> Option<Value> {
    (!text.is_empty()).then(|| Value::Text(text.to_owned()))
}

fn nanos(time: Time) -> Option<Value> {
    Some(Whole(time.round().0 as i64))
}
