//! OpenTelemetry traces: a span for each request, for each task that it handed off, and for each
//! call and wait. A request that came with a `traceparent` joins its caller's trace.

mod collector;
mod db_system;
mod endpoint;
mod environment;
mod schema;
mod spans;
mod tls;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use prost::Message;
use tracecast_control::Glob;

pub use self::collector::Collector;
use self::schema::Value::Whole;
use self::schema::{Resource, ResourceSpans, Scope, ScopeSpans, Span};
use self::spans::{Spans, attributes, text};
use super::timeline::{Placed, each_request};
use super::{Destination, Exported, Format, SpanFilter};
use crate::Traces;
use crate::format::{grouped, quantity};
use crate::input::fleet::Launch;

/// Collectors refuse messages of more than a few megabytes.
const BATCH_BYTES: usize = 1 << 20;

pub struct Otlp {
    pub to: Receiver,
    pub filter: SpanFilter,
    /// The default is the environment's, or else the main class or jar.
    pub service: Option<String>,
}

pub enum Receiver {
    File(Destination),
    Collector(Collector),
}

impl Format for Otlp {
    fn export(&self, traces: Traces, only: Option<&Glob>) -> Result<Exported> {
        match &self.to {
            Receiver::File(file) => {
                file.write(|out| self.batches(&traces, only, |batch, _| Ok(out.write_all(batch)?)))
            }
            Receiver::Collector(collector) => self.post(&traces, only, collector),
        }
    }
}

#[derive(Default)]
struct Batch {
    resource: Resource,
    spans: Vec<Span>,
    bytes: usize,
}

impl Batch {
    fn flush(&mut self, send: &mut impl FnMut(&[u8], usize) -> Result<()>) -> Result<()> {
        if self.spans.is_empty() {
            return Ok(());
        }
        let (count, spans) = (self.spans.len(), std::mem::take(&mut self.spans));
        self.bytes = 0;
        let scope = Scope { name: "tracecast".into(), version: env!("CARGO_PKG_VERSION").into() };
        let (resource, scope_spans) = (self.resource.clone(), ScopeSpans { scope, spans });
        let request = schema::Request { resource_spans: ResourceSpans { resource, scope_spans } };
        send(&request.encode_to_vec(), count)
    }
}

impl Otlp {
    /// Spans that the collector rejects do not keep the others from being posted.
    fn post(&self, traces: &Traces, only: Option<&Glob>, to: &Collector) -> Result<Exported> {
        const MOST_REMARKS: usize = 5;
        let (mut taken, mut rejected, mut remarks) = (0, 0, BTreeSet::new());
        let mut exported = self.batches(traces, only, |batch, spans| {
            let answer = to.post(batch).with_context(|| match rejected {
                0 => format!("posting stopped after {}", quantity(taken, "span")),
                _ => format!(
                    "posting stopped after {} taken and {} rejected",
                    quantity(taken, "span"),
                    grouped(rejected)
                ),
            })?;
            let lost = answer.rejected_spans.clamp(0, spans as i64) as u64;
            (taken, rejected) = (taken + spans as u64 - lost, rejected + lost);
            if !answer.error_message.is_empty() && remarks.len() < MOST_REMARKS {
                remarks.insert(answer.error_message);
            }
            Ok(())
        })?;
        let remarks = Vec::from_iter(remarks);
        ensure!(
            rejected == 0,
            "{} rejected {} and took {}: {}",
            to.address(),
            quantity(rejected, "span"),
            grouped(taken),
            if remarks.is_empty() { "it gives no reason".to_owned() } else { remarks.join("; ") }
        );
        exported.warnings.extend(remarks.iter().map(|it| format!("{} says: {it}", to.address())));
        Ok(exported)
    }

    /// Gives `send` each encoded batch, and the number of its spans.
    fn batches(
        &self,
        traces: &Traces,
        only: Option<&Glob>,
        mut send: impl FnMut(&[u8], usize) -> Result<()>,
    ) -> Result<Exported> {
        let (mut batch, mut launch) = (Batch::default(), None::<Launch>);
        let (mut database, mut given) = ("", environment::resource()?);
        given.extend(self.service.clone().map(|name| ("service.name".into(), name)));
        let exported = each_request(traces, only, self.filter, |request| {
            if launch.as_ref() != Some(request.launch) {
                batch.flush(&mut send)?;
                (batch.resource, launch) =
                    (resource(request, &given), Some(request.launch.clone()));
                database = db_system::of_trace(request.names, request.trace);
            }
            for span in Spans::of(request, database).all() {
                batch.bytes += span.encoded_len();
                batch.spans.push(span);
                if batch.bytes >= BATCH_BYTES {
                    batch.flush(&mut send)?;
                }
            }
            Ok(())
        })?;
        batch.flush(&mut send)?;
        Ok(exported)
    }
}

/// The attributes that are `given` take the place of those from the trace.
fn resource(request: &Placed<'_>, given: &BTreeMap<String, String>) -> Resource {
    let (jvm, Launch { node, pid, .. }) = (request.trace.jvm.as_ref(), request.launch);
    let program = jvm.and_then(|jvm| jvm.program.rsplit('/').next());
    let program = program.map(|name| name.trim_end_matches(".jar")).filter(|it| !it.is_empty());
    let service = program.unwrap_or("unknown_service:java");
    let mut all = attributes([
        ("service.name", text(service)),
        ("service.instance.id", text(&format!("{node}/{pid}"))),
        ("host.name", text(node)),
        ("process.pid", Some(Whole((*pid).into()))),
        ("process.runtime.name", jvm.and_then(|jvm| text(&jvm.name))),
        ("process.runtime.version", jvm.and_then(|jvm| text(&jvm.version))),
        ("telemetry.sdk.name", text("tracecast")),
        ("telemetry.sdk.language", text("java")),
        ("telemetry.sdk.version", text(env!("CARGO_PKG_VERSION"))),
    ]);
    all.retain(|it| !given.contains_key(&it.key));
    all.extend(given.iter().flat_map(|(key, value)| attributes([(&**key, text(value))])));
    Resource { attributes: all }
}
