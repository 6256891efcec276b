//! The last seconds of a recording that goes on, kept in memory as a trace of their own.
//!
//! A request belongs to the second in which it ends, so a slow one is shown whole. Names and stacks
//! come only once, and stay. The agent never says that it is done with one, so once there are too
//! many the recording has to begin anew.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Cursor, Write};

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_trace::{
    Chunk, ChunkReader, Entry, Events, Fragment, FragmentHeader, Record, RequestEnd, RequestId,
    Sample, SampledMethod, SampledMethodId, StackNode, StackNodeId, StackNodes, StackSample,
    StackSamples, TextId, Ticks, TraceWriter,
};

/// Of the requests that have ended. Past it, fewer seconds are kept.
const MOST_ENDED_BYTES: usize = 48 << 20;
/// Of those that have not. Past it, the largest loses its events, and is only counted.
const MOST_RUNNING_BYTES: usize = 16 << 20;
const MOST_RUNNING: usize = 200_000;
/// Of about 16 bytes each.
const MOST_NODES: usize = 2_000_000;
/// Methods, threads and texts, of about 300 bytes each.
const MOST_NAMES: usize = 200_000;
/// Keeps a record far below the size of a chunk.
const AT_A_TIME: usize = 4096;

#[derive(Default)]
struct Request {
    start: Option<Ticks>,
    fragments: Vec<(FragmentHeader, usize, Box<[u8]>)>,
    bytes: usize,
}

/// What arrived up to one of the agent's samples of the process, which come once a second.
#[derive(Default)]
struct Second {
    sample: Sample,
    ended: Vec<(Request, RequestEnd)>,
    pauses: Vec<Record>,
    bytes: usize,
}

#[derive(Default)]
pub struct Recent {
    length: Ticks,
    /// The trace's first bytes, and then those of a chunk that has not all arrived.
    unread: Vec<u8>,
    signature: usize,
    /// What says how to read the rest, in order. Of some kinds only the last counts.
    declarations: Vec<Record>,
    texts: FxHashMap<TextId, Record>,
    methods: FxHashMap<SampledMethodId, SampledMethod>,
    nodes: FxHashMap<StackNodeId, StackNode>,
    /// The first only marks when the others begin.
    seconds: VecDeque<Second>,
    next: Second,
    /// It ends `next` once the requests that were written with it have come.
    due: Option<Sample>,
    running: BTreeMap<RequestId, Request>,
    running_bytes: usize,
    stacks: Vec<StackSample>,
}

/// What a trace of the last seconds does not hold.
pub struct Extent {
    pub first: Sample,
    pub last: Sample,
    /// How long each request has run that has run for over a second.
    pub running: Vec<Ticks>,
}

impl Recent {
    pub fn new(length: Ticks) -> Self {
        let signature = TraceWriter::new(Vec::new()).map_or(0, |it| it.get_ref().len());
        Self { length, signature, ..Self::default() }
    }

    /// Takes the next bytes of the trace. Says whether another second is complete.
    pub fn take(&mut self, bytes: &[u8]) -> Result<bool> {
        /// Far more than a chunk.
        const MOST_UNREAD: usize = 256 << 20;
        self.unread.extend_from_slice(bytes);
        ensure!(self.unread.len() < MOST_UNREAD, "the answer is not a trace; check the socket");
        if self.unread.len() <= self.signature {
            return Ok(false);
        }
        let open = ChunkReader::open(Cursor::new(&self.unread));
        let mut reader = open.map_err(|error| anyhow::anyhow!("the agent's trace {error}"))?;
        let chunks = reader.by_ref().collect::<io::Result<Vec<_>>>()?;
        if reader.condition().cut {
            return Ok(false);
        }
        self.unread.truncate(self.signature);
        for chunk in chunks {
            match chunk.decode()? {
                Chunk::Records(records) => records.into_iter().for_each(|it| self.record(it)),
                Chunk::Requests(entries) => {
                    entries.iter().try_for_each(|it| it.map(|it| self.entry(it)))?
                }
            }
        }
        Ok(self.due.take().map(|sample| self.end_second(sample)).is_some()
            && self.seconds.len() > 1)
    }

    pub fn is_full(&self) -> bool {
        self.nodes.len() > MOST_NODES
            || self.declarations.len() + self.texts.len() + self.methods.len() > MOST_NAMES
    }

    fn record(&mut self, record: Record) {
        match record {
            Record::Sample(sample) => self.due = Some(sample),
            Record::GcPause(_) => self.next.pauses.push(record),
            Record::Text(ref text) => drop(self.texts.insert(text.id, record)),
            Record::SampledMethod(method) => drop(self.methods.insert(method.id, method)),
            Record::StackNodes(it) => self.nodes.extend(it.nodes.into_iter().map(|it| (it.id, it))),
            Record::StackSamples(it) => self.stacks.extend(it.samples),
            Record::ProbeCost(_)
            | Record::Sampling(_)
            | Record::StackSampling(_)
            | Record::Losses(_) => {
                let kind = std::mem::discriminant(&record);
                self.declarations.retain(|earlier| std::mem::discriminant(earlier) != kind);
                self.declarations.push(record);
            }
            Record::Recording(_)
            | Record::Jvm(_)
            | Record::Machine(_)
            | Record::Level(_)
            | Record::Listener(_)
            | Record::Method(_)
            | Record::Thread(_)
            | Record::Pool(_)
            | Record::PoolWrapper(_)
            | Record::Untraced(_)
            | Record::Counters(_) => self.declarations.push(record),
            // A disturbance is left out too: a view of the present shows what the clients feel.
            _ => {}
        }
    }

    fn entry(&mut self, entry: Entry<'_>) {
        match entry {
            Entry::Fragment(Fragment { header, events }) => {
                let request = self.running.entry(header.request).or_default();
                let bytes = [events.ops, events.values].concat().into_boxed_slice();
                let size = bytes.len() + size_of::<(FragmentHeader, usize, Box<[u8]>)>();
                request.start = Some(request.start.map_or(header.start, |it| it.min(header.start)));
                request.fragments.push((header, events.ops.len(), bytes));
                request.bytes += size;
                self.running_bytes += size;
            }
            Entry::End(end) => {
                let request = self.running.remove(&end.request).unwrap_or_default();
                self.running_bytes -= request.bytes;
                self.next.bytes += request.bytes + size_of::<(Request, RequestEnd)>();
                self.next.ended.push((request, end));
            }
        }
    }

    fn end_second(&mut self, sample: Sample) {
        let now = sample.at;
        self.seconds.push_back(Second { sample, ..std::mem::take(&mut self.next) });
        // The agent's seconds are a little long.
        let longest = self.length + Ticks::from_nanos(500_000_000);
        while self.seconds.len() > 2
            && (now.since(self.seconds[0].sample.at) > longest
                || self.seconds.iter().skip(1).map(|it| it.bytes).sum::<usize>() > MOST_ENDED_BYTES)
        {
            self.seconds.pop_front();
        }
        self.seconds[0].ended = Vec::new();
        if self.running_bytes > MOST_RUNNING_BYTES {
            let mut all = Vec::from_iter(self.running.values_mut());
            all.sort_by_key(|request| request.bytes);
            while let Some(largest) = all.pop().filter(|_| self.running_bytes > MOST_RUNNING_BYTES)
            {
                self.running_bytes -= largest.bytes;
                *largest = Request { start: largest.start, ..Request::default() };
            }
        }
        // The oldest of so many have lost their ends.
        while self.running.len() > MOST_RUNNING {
            self.running_bytes -= self.running.pop_first().map_or(0, |(_, request)| request.bytes);
        }
        let (begin, ended) = (self.seconds[0].sample.at, self.ended());
        let is_kept = |id| ended.contains(&id) || self.running.contains_key(&id);
        self.stacks.retain(|it| it.at >= begin || it.segment.is_some_and(|(id, _)| is_kept(id)));
        let excess =
            self.stacks.len().saturating_sub(MOST_RUNNING_BYTES / size_of::<StackSample>());
        self.stacks.drain(..excess);
    }

    fn ended(&self) -> FxHashSet<RequestId> {
        self.seconds.iter().flat_map(|it| &it.ended).map(|(_, end)| end.request).collect()
    }

    /// Writes the trace of the last seconds, if there is a whole one yet.
    pub fn write(&self, out: impl Write) -> io::Result<Option<Extent>> {
        let (Some(first), Some(last), 2..) =
            (self.seconds.front(), self.seconds.back(), self.seconds.len())
        else {
            return Ok(None);
        };
        let mut out = TraceWriter::new(out)?;
        let pauses = self.seconds.iter().flat_map(|it| &it.pauses);
        for record in self.declarations.iter().chain(self.texts.values()).chain(pauses) {
            out.record(record.clone())?;
        }
        self.seconds.iter().try_for_each(|second| out.record(second.sample.clone()))?;
        self.write_stacks(first.sample.at..last.sample.at, &mut out)?;
        for (request, end) in self.seconds.iter().flat_map(|it| &it.ended) {
            for (header, ops, bytes) in &request.fragments {
                let (ops, values) = bytes.split_at(*ops);
                out.fragment(&Fragment { header: *header, events: Events { ops, values } })?;
            }
            out.end(end)?;
        }
        out.finish()?;
        let ages = self.running.values().filter_map(|it| Some(last.sample.at.since(it.start?)));
        let running = ages.filter(|&age| age >= Ticks::from_nanos(1_000_000_000)).collect();
        Ok(Some(Extent { first: first.sample.clone(), last: last.sample.clone(), running }))
    }

    /// Only the frames that the samples use. A request that still runs counts as work outside requests.
    fn write_stacks(
        &self,
        shown: std::ops::Range<Ticks>,
        out: &mut TraceWriter<impl Write>,
    ) -> io::Result<()> {
        let ended = self.ended();
        let samples =
            Vec::from_iter(self.stacks.iter().filter_map(|sample| match sample.segment {
                Some((request, _)) if ended.contains(&request) => Some(*sample),
                Some((request, _)) if !self.running.contains_key(&request) => None,
                _ => shown.contains(&sample.at).then_some(StackSample { segment: None, ..*sample }),
            }));
        let (mut nodes, mut methods) = (BTreeMap::new(), FxHashSet::default());
        for sample in &samples {
            let mut next = sample.stack;
            while let Some(node) = self.nodes.get(&next).filter(|_| !nodes.contains_key(&next.0)) {
                nodes.insert(next.0, *node);
                if let Some(method) =
                    self.methods.get(&node.method).filter(|it| methods.insert(it.id))
                {
                    out.record(method.clone())?;
                }
                next = node.parent;
            }
        }
        let nodes = Vec::from_iter(nodes.into_values());
        nodes.chunks(AT_A_TIME).try_for_each(|it| out.record(StackNodes { nodes: it.into() }))?;
        samples.chunks(AT_A_TIME).try_for_each(|it| out.record(StackSamples { samples: it.into() }))
    }
}

#[cfg(test)]
mod tests {
    use tracecast_trace::{MethodId, Outcome, RequestName};

    use super::*;

    fn seconds(count: u64) -> Ticks {
        Ticks::from_nanos(count * 1_000_000_000)
    }

    /// Each second, a request of 100 kB ends and one is left running. Bytes come in odd portions.
    #[test]
    fn an_hour_takes_no_more_memory_than_its_limits() {
        let mut recent = Recent::new(seconds(10));
        let (mut agent, mut sent) = (TraceWriter::new(Vec::new()).unwrap(), 0);
        let ops = vec![0; 100_000];
        for second in 0..3600 {
            let [ends, runs] = [1, 2].map(|it| RequestId(2 * second + it));
            for request in [ends, runs] {
                let header =
                    FragmentHeader { request, start: seconds(second), ..FragmentHeader::default() };
                let ops = if second < 400 { &ops[..] } else { &[] };
                agent.fragment(&Fragment { header, events: Events { ops, values: &[] } }).unwrap();
            }
            let (name, outcome) = (RequestName::Method(MethodId(1)), Outcome::Returned);
            let (wall, status, trace_parent, allocated) = Default::default();
            let end = RequestEnd {
                request: ends,
                segments: 1,
                wall,
                name,
                status,
                outcome,
                trace_parent,
                allocated,
            };
            agent.end(&end).unwrap();
            let sample = StackSample { at: seconds(second), ..StackSample::default() };
            agent.record(StackSamples { samples: vec![sample; 100] }).unwrap();
            agent.record(Sample { at: seconds(second), ..Sample::default() }).unwrap();
            agent.flush().unwrap();
            let portions = agent.get_ref()[sent..].chunks(333);
            let complete = portions.filter(|it| recent.take(it).unwrap()).count();
            assert_eq!(complete, usize::from(second > 0));
            sent = agent.get_ref().len();
            assert!(recent.running_bytes <= MOST_RUNNING_BYTES && recent.stacks.len() <= 1100);
        }
        let extent = recent.write(io::sink()).unwrap().unwrap();
        assert_eq!(extent.last.at.since(extent.first.at), seconds(10));
        assert_eq!((recent.ended().len(), extent.running.len()), (10, 3599));
        assert!(!recent.is_full() && recent.unread.len() == recent.signature);
    }
}
