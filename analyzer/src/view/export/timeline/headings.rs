//! What the first pass finds out about each request, kept for the second.
//!
//! Both passes meet the requests in the same order. So the headings wait in a queue, which moves to
//! a temporary file once it is long, and memory does not grow with the trace.

use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::iter::Peekable;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;
use tracecast_trace::{RequestId, SegmentId, Ticks};

use crate::Time;
use crate::collect::{Request, State};

const BYTES_IN_MEMORY: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct Heading {
    /// The place of its trace among the files.
    trace: usize,
    pub id: RequestId,
    pub transaction: Arc<str>,
    pub state: String,
    pub start: Ticks,
    pub finish: Ticks,
    pub failed: bool,
    pub weight: u64,
    /// The segments that are no request's.
    pub background: Vec<SegmentId>,
    /// These two are without the cost of tracing.
    pub wall_ns: u64,
    pub cpu_ns: Option<u64>,
}

impl Heading {
    fn of(request: &Request<'_>) -> Self {
        let nanos = |time: Time| time.round().0 as u64;
        Self {
            trace: request.trace_index,
            id: request.id,
            transaction: request.transaction.name.clone(),
            state: request.state.name().to_owned(),
            start: request.start,
            finish: request.finish(),
            failed: request.failed(),
            weight: request.weight(),
            background: request.background.to_vec(),
            wall_ns: nanos(request.split().wall()),
            cpu_ns: (request.state != State::Incomplete).then(|| nanos(request.cost().net().cpu)),
        }
    }
}

/// Takes the requests of the first pass.
pub struct Chooser {
    slowest: Option<usize>,
    /// With `slowest`, those that may be among them, each with its place in the pass.
    candidates: Vec<(u64, Heading)>,
    seen: u64,
    queue: io::Result<BufWriter<SpooledTempFile>>,
}

impl Chooser {
    pub fn new(slowest: Option<usize>) -> Self {
        let queue = Ok(BufWriter::new(SpooledTempFile::new(BYTES_IN_MEMORY)));
        Self { slowest, candidates: Vec::new(), seen: 0, queue }
    }

    pub fn add(&mut self, request: &Request<'_>) {
        self.seen += 1;
        let Some(count) = self.slowest else { return self.enqueue(&Heading::of(request)) };
        self.candidates.push((self.seen, Heading::of(request)));
        if self.candidates.len() / 2 > count {
            self.keep_slowest(count);
        }
    }

    fn keep_slowest(&mut self, count: usize) {
        self.candidates.sort_by_key(|(place, it)| (std::cmp::Reverse(it.wall_ns), *place));
        self.candidates.truncate(count);
    }

    fn enqueue(&mut self, heading: &Heading) {
        if let Ok(queue) = &mut self.queue
            && let Err(error) = serde_json::to_writer(queue, heading)
        {
            self.queue = Err(error.into());
        }
    }

    pub fn finish(mut self) -> Result<Chosen> {
        self.keep_slowest(self.slowest.unwrap_or(0));
        self.candidates.sort_by_key(|(place, _)| *place);
        std::mem::take(&mut self.candidates).iter().for_each(|(_, it)| self.enqueue(it));
        let rewound = self.queue.and_then(|mut queue| {
            queue.flush()?;
            queue.rewind()?;
            Ok(queue.into_parts().0)
        });
        // As an error of input and output it would be taken for one of the export's own file.
        let file = rewound.map_err(|error| anyhow!("{error}")).context(
            "a temporary file cannot be written; set TMPDIR to a folder with room, or use --slowest",
        )?;
        let headings = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter();
        Ok(Chosen(headings.peekable()))
    }
}

type Reader = serde_json::de::IoRead<BufReader<SpooledTempFile>>;

/// The headings of the requests to export, in the order in which they end.
pub struct Chosen(Peekable<serde_json::StreamDeserializer<'static, Reader, Heading>>);

impl Chosen {
    /// The next one, if it is of this trace and, where one is given, of this request.
    pub fn take(&mut self, trace: usize, request: Option<RequestId>) -> Result<Option<Heading>> {
        let is_due = |it: &Heading| it.trace == trace && request.is_none_or(|id| id == it.id);
        let next = self.0.next_if(|next| next.as_ref().map_or(true, is_due));
        next.transpose().context("a temporary file cannot be read")
    }
}
