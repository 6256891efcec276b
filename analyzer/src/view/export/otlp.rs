//! OpenTelemetry traces: a span for each request, for each task that it handed off, and for each
//! call and wait. A request that came with a `traceparent` joins its caller's trace.

mod collector;
mod schema;
mod spans;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use prost::Message;
use tracecast_control::Glob;

pub use self::collector::Collector;
use self::schema::Value::Whole;
use self::schema::{Resource, ResourceSpans, Scope, ScopeSpans, Span};
use self::spans::{Spans, attributes, text};
use super::timeline::{Placed, each_request};
use super::{Destination, Exported, Format, Sieve};
use crate::Traces;
use crate::format::quantity;
use crate::input::fleet::Launch;

/// Collectors refuse messages of more than a few megabytes.
const BATCH_BYTES: usize = 1 << 20;

pub struct Otlp {
    pub to: Receiver,
    pub sieve: Sieve,
    /// The default is the main class or jar.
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
            Receiver::Collector(collector) => {
                let (mut taken, mut remarks) = (0, BTreeSet::new());
                let mut exported = self.batches(&traces, only, |batch, spans| {
                    let failure = || format!("posting stopped after {}", quantity(taken, "span"));
                    remarks.extend(collector.post(batch).with_context(failure)?);
                    taken += spans as u64;
                    Ok(())
                })?;
                exported.warnings.extend(remarks);
                Ok(exported)
            }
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
    /// Gives `send` each encoded batch, and the number of its spans.
    fn batches(
        &self,
        traces: &Traces,
        only: Option<&Glob>,
        mut send: impl FnMut(&[u8], usize) -> Result<()>,
    ) -> Result<Exported> {
        let (mut batch, mut launch) = (Batch::default(), None::<Launch>);
        let exported = each_request(traces, only, self.sieve, |request| {
            if launch.as_ref() != Some(request.launch) {
                batch.flush(&mut send)?;
                (batch.resource, launch) = (self.resource(request), Some(request.launch.clone()));
            }
            for span in Spans::of(request).all() {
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

    fn resource(&self, request: &Placed<'_>) -> Resource {
        let (jvm, Launch { node, pid, .. }) = (request.trace.jvm.as_ref(), request.launch);
        let program = jvm.and_then(|jvm| jvm.program.rsplit('/').next());
        let program = program.map(|name| name.trim_end_matches(".jar")).filter(|it| !it.is_empty());
        let service = self.service.as_deref().or(program).unwrap_or("unknown_service:java");
        let attributes = attributes([
            ("service.name", text(service)),
            ("service.instance.id", text(&format!("{node}/{pid}"))),
            ("host.name", text(node)),
            ("process.pid", Some(Whole((*pid).into()))),
            ("process.runtime.name", jvm.and_then(|jvm| text(&jvm.name))),
            ("process.runtime.version", jvm.and_then(|jvm| text(&jvm.version))),
        ]);
        Resource { attributes }
    }
}
