//! A request as spans, with the attributes of OpenTelemetry's semantic conventions.

use tracecast_control::Wait;
use tracecast_control::hook::Role;
use tracecast_trace::{RequestName, SegmentId, Ticks};

use super::db_system;
use super::schema::Value::{self, Bool, Whole};
use super::schema::{self, AnyValue, Event, KeyValue, Span, Status};
use crate::Time;
use crate::collect::Doing;
use crate::input::StackSample;
use crate::input::digest::Digest;
use crate::input::names::Method;
use crate::view::explanation::label;
use crate::view::export::timeline::{self, Placed, SegmentSpans, What};

/// What the conventions put in place of a value that is not one of a few known ones.
const OTHER: &str = "_OTHER";
/// The limit that OpenTelemetry's SDKs have by default.
const MOST_EVENTS: usize = 128;
const HTTP_METHODS: [&str; 10] =
    ["CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"];

/// The spans of one request. Their ids follow from the trace, so a second export repeats them.
pub struct Spans<'a> {
    request: &'a Placed<'a>,
    digest: Digest,
    trace_id: Vec<u8>,
    /// For JDBC calls whose class is no driver's.
    database: &'a str,
}

impl<'a> Spans<'a> {
    pub fn of(request: &'a Placed<'a>, database: &'a str) -> Self {
        let digest = Digest::of_launch(request.launch).number(request.id.0);
        let made = || [digest.text("trace").0, digest.0].map(u64::to_be_bytes).concat();
        let incoming = request.end.and_then(|end| end.trace_parent);
        let trace_id = incoming.map_or_else(made, |it| it.trace.to_vec());
        Self { request, digest, trace_id, database }
    }

    pub fn all(&self) -> impl Iterator<Item = Span> {
        let segments = self.request.segments.values().flat_map(|segment| {
            let task = (segment.header.segment != SegmentId(0))
                .then(|| self.with_samples(self.task(segment), segment.header.segment));
            task.into_iter().chain(segment.spans.iter().map(|span| self.call(segment, span)))
        });
        [self.with_samples(self.root(), SegmentId(0))].into_iter().chain(segments)
    }

    /// Adds the segment's stack samples as events. Too many are thinned evenly.
    fn with_samples(&self, span: Span, segment: SegmentId) -> Span {
        let Placed { names, trace, launch, id, .. } = *self.request;
        let function = |method| {
            let Method { class, name, .. } = &names.methods[method];
            text(&format!("{class}.{name}")).filter(|_| !class.is_empty())
        };
        let event = |sample: &StackSample| {
            let stack = &names.stacks[sample.stack];
            Event {
                time_unix_nano: launch.date(sample.at).0,
                name: "tracecast.sample".to_owned(),
                attributes: attributes([
                    ("code.function.name", function(stack.charged())),
                    ("tracecast.doing", text(label(Doing::of(sample)))),
                    ("tracecast.library", text(names.methods[stack.charged()].library())),
                    ("tracecast.site", stack.site.and_then(function)),
                ]),
            }
        };
        let samples = trace.stack_samples.of_segment(id, segment);
        let step = samples.len().div_ceil(MOST_EVENTS).max(1);
        let events = Vec::from_iter(samples.iter().step_by(step).map(event));
        Span { dropped_events_count: (samples.len() - events.len()) as u32, events, ..span }
    }

    /// The id of one of a segment's spans, or of the segment. Segment 0 is the request.
    fn id(&self, segment: SegmentId, span: Option<&timeline::Span>) -> Vec<u8> {
        let digest = self.digest.number(segment.0.into()).number(span.map_or(0, |it| it.number));
        digest.0.max(1).to_be_bytes().into()
    }

    fn id_within(&self, segment: &SegmentSpans, place: Option<usize>) -> Vec<u8> {
        self.id(segment.header.segment, place.map(|place| &segment.spans[place]))
    }

    fn between(&self, start: Ticks, end: Ticks, failed: bool) -> Span {
        Span {
            trace_id: self.trace_id.clone(),
            kind: schema::INTERNAL,
            flags: schema::FLAGS,
            start_time_unix_nano: self.request.launch.date(start).0,
            end_time_unix_nano: self.request.launch.date(end).0,
            status: failed.then_some(Status { code: schema::STATUS_ERROR }),
            ..Span::default()
        }
    }

    fn root(&self) -> Span {
        let Placed { trace, heading, end, .. } = self.request;
        let status = end.and_then(|end| end.status);
        let code = status.map_or(OTHER.to_owned(), |status| status.to_string());
        let error = self.request.exception().and_then(text).or_else(|| text(&code));
        let mut all = self.http();
        all.extend(attributes([
            ("http.response.status_code", status.map(|status| Whole(status.into()))),
            ("error.type", error.filter(|_| heading.failed)),
            ("tracecast.request.id", Some(Whole(self.request.id.0 as i64))),
            ("tracecast.request.state", text(&heading.state)),
            ("tracecast.request.weight", Some(Whole(heading.weight as i64))),
            ("tracecast.request.wall_ns", Some(Whole(heading.wall_ns as i64))),
            ("tracecast.request.cpu_ns", heading.cpu_ns.map(|cpu| Whole(cpu as i64))),
        ]));
        let first = self.request.segments.get(&SegmentId(0));
        all.extend(first.into_iter().flat_map(|segment| self.thread(segment)));
        let incoming = end.and_then(|end| end.trace_parent);
        let is_served = trace.setting("task") != Some("program");
        Span {
            span_id: self.id(SegmentId(0), None),
            parent_span_id: incoming.map(|parent| parent.span.into()).unwrap_or_default(),
            name: heading.transaction.to_string(),
            kind: if is_served { schema::SERVER } else { schema::INTERNAL },
            flags: schema::FLAGS | incoming.map_or(0, |_| schema::REMOTE_PARENT),
            attributes: all,
            ..self.between(heading.start, heading.finish, heading.failed)
        }
    }

    fn http(&self) -> Vec<KeyValue> {
        let Placed { names, trace, end, .. } = self.request;
        let Some(RequestName::Http { verb, path, route, parameters }) = end.map(|end| &end.name)
        else {
            return Vec::new();
        };
        let named = |id| names.text(trace, id);
        let (verb, is_known) = (named(*verb), HTTP_METHODS.contains(&named(*verb)));
        let scheme = parameters.iter().find(|(name, _)| named(*name) == RequestName::SCHEME);
        attributes([
            ("http.request.method", text(if is_known { verb } else { OTHER })),
            ("http.request.method_original", text(verb).filter(|_| !is_known)),
            ("url.scheme", text(scheme.map_or("http", |(_, value)| named(*value)))),
            // The trace has no path for a request that was not found.
            ("url.path", text(named(*path)).filter(|_| named(*path).starts_with('/'))),
            ("http.route", route.map(named).and_then(text)),
        ])
    }

    fn task(&self, segment: &SegmentSpans) -> Span {
        let origin = segment.header.parent.and_then(|parent| {
            let giver = self.request.segments.get(&parent.segment)?;
            Some(self.id_within(giver, giver.hand_offs.get(&parent.hand_off)?.span))
        });
        Span {
            span_id: self.id_within(segment, None),
            parent_span_id: origin.unwrap_or_else(|| self.id(SegmentId(0), None)),
            name: "(other thread)".to_owned(),
            attributes: self.thread(segment),
            ..self.between(segment.header.start, segment.end, false)
        }
    }

    fn thread(&self, segment: &SegmentSpans) -> Vec<KeyValue> {
        let thread = segment.header.thread;
        attributes([
            ("thread.id", Some(Whole(thread.0 as i64))),
            ("thread.name", self.request.trace.threads.get(&thread).and_then(|it| text(&it.name))),
            ("tracecast.cpu_ns", nanos(segment.cpu.into())),
        ])
    }

    fn method(&self, span: &timeline::Span) -> Option<&'a Method> {
        match span.what {
            What::Call(method) => Some(&self.request.names.methods[method]),
            What::Wait(_) => None,
        }
    }

    fn call(&self, segment: &SegmentSpans, span: &timeline::Span) -> Span {
        let Placed { names, trace, .. } = self.request;
        let method = self.method(span);
        let function = method.filter(|method| !method.class.is_empty());
        let callers = std::iter::successors(span.parent, |&place| segment.spans[place].parent);
        let mut callers = callers.filter_map(|place| self.method(&segment.spans[place]));
        let is_client = method.is_some_and(is_remote_call) && !callers.any(is_remote_call);
        let sql = span.sql(names);
        let database = method.filter(|it| it.role.is_some_and(Role::is_jdbc));
        let database = database.filter(|_| is_client || sql.is_some());
        let database = database.map(|it| db_system::of_driver(&it.class).unwrap_or(self.database));
        let ending = method.filter(|it| it.role == Some(Role::Commit));
        Span {
            span_id: self.id(segment.header.segment, Some(span)),
            parent_span_id: self.id_within(segment, span.parent),
            name: span.name(names, trace).to_string(),
            kind: if is_client { schema::CLIENT } else { schema::INTERNAL },
            attributes: attributes([
                (
                    "code.function.name",
                    function.and_then(|it| text(&format!("{}.{}", it.class, it.name))),
                ),
                ("db.system.name", database.and_then(text)),
                ("db.query.text", sql.and_then(text)),
                ("db.operation.name", ending.and_then(|it| text(&it.name.to_uppercase()))),
                // The class of an exception is recorded only where it leaves the request.
                ("error.type", text(OTHER).filter(|_| span.threw)),
                ("tracecast.cpu_ns", nanos(span.cpu.into())),
                ("tracecast.calls", (span.calls > 1).then_some(Whole(span.calls as i64))),
                ("tracecast.unfinished", span.unfinished.then_some(Bool(true))),
            ]),
            ..self.between(span.start, span.end, span.threw)
        }
    }
}

/// It asks another server something. Reading on in an answer, by row or by buffer, does not.
fn is_remote_call(method: &Method) -> bool {
    match method.role {
        Some(Role::Execute | Role::Commit) => true,
        Some(role) if role.is_jdbc() => false,
        _ => method.service.wait == Some(Wait::Remote) && method.name != "read",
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
