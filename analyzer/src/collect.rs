//! Streams the requests out of traces.
//!
//! Each fragment is folded into its segment's tree as it is read, and its events are then gone. So
//! memory grows with the distinct call paths of the requests in flight, not with their calls.

mod amounts;
mod background;
mod bytecodes;
pub mod calls;
mod contention;
mod estimate;
mod gaps;
mod in_flight;
mod omissions;
mod outside;
mod phase_spans;
mod ranking;
mod remote_calls;
mod request;
pub mod sampled_tree;
mod segment;
mod split;
mod stack_sums;
mod tally;
mod timeline;
mod transactions;
mod unclaimed;
mod unexplained;

use std::cell::Cell;

use anyhow::{Result, anyhow, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_control::Glob;
use tracecast_trace::{Entry, RequestEnd, RequestId, Ticks};

pub use contention::{Contention, Usage};
pub use estimate::{Estimator, Scale, TimeScale, Waits};
pub use outside::OUTSIDE_REQUESTS;
pub use phase_spans::{Pass, Span, Spans};
pub use remote_calls::{CallNotes, RemoteCall};
pub use request::{Request, State};
pub use segment::Segment;
pub use split::{Breakdown, Doing, Split};
pub use stack_sums::{ENOUGH_SAMPLES, LEAST_SAMPLES, SampledStack, StackSums, Weights};
pub use tally::{Counts, Tally};
pub use timeline::{Episode, TimeInterval};
pub use transactions::{MAX_TRANSACTIONS, Namer, PerTransaction, Transaction};
pub use unclaimed::Unclaimed;
pub use unexplained::Unexplained;

use self::in_flight::InFlight;
use crate::Traces;
use crate::collect::calls::Call;
use crate::input::limits;
use crate::input::names::{Symbol, no_match};
use crate::walk::Context;

/// How many segments' memory is kept for the next ones.
const MAX_SPARE: usize = 64;

impl Traces {
    /// Shows `visit` each request in the window, as its end is read. Unfinished ones come last.
    pub fn replay(&self, visit: impl FnMut(&Request<'_>)) -> Result<Tally> {
        self.replay_only(None, visit)
    }

    /// The same for the transactions that `only` matches. It is an error if there are only others.
    pub fn replay_only(
        &self,
        only: Option<&Glob>,
        visit: impl FnMut(&Request<'_>),
    ) -> Result<Tally> {
        self.replay_until(only, &Cell::new(false), visit)
    }

    /// It ends with an error once `stop` is set.
    fn replay_until(
        &self,
        only: Option<&Glob>,
        stop: &Cell<bool>,
        mut visit: impl FnMut(&Request<'_>),
    ) -> Result<Tally> {
        let mut replay = Replay { namer: Namer::new(ranking::rank(self)?), ..Replay::default() };
        let mut requests = Counts::default();
        let mut is_sampled = PerTransaction::<bool>::default();
        let mut visit = |request: &Request<'_>| {
            if only.is_none_or(|glob| glob.matches(&request.transaction.name)) {
                requests.count(request);
                *is_sampled.of(request.transaction) |= request.weight() > 0;
                visit(request);
            }
        };
        let mut damaged = Vec::new();
        let _pass = crate::input::progress::Pass::begin(
            "Reading",
            self.files.iter().map(|trace| trace.bytes),
        );
        for (index, trace) in self.files.iter().enumerate() {
            let context = Context::new(self, trace);
            damaged.push(replay.trace(context, index, stop, &mut visit)?);
        }
        let seen = replay.namer.transactions();
        let finds_none = requests.requests == 0 && !seen.is_empty();
        let is_outside = |glob: &&Glob| glob.matches(OUTSIDE_REQUESTS) && self.has_samples();
        if let Some(glob) = only.filter(|glob| finds_none && !is_outside(glob)) {
            return Err(no_match(glob, seen.iter().map(|known| &*known.name)));
        }
        let unsampled = is_sampled.into_sorted().into_iter().filter(|(_, is_sampled)| !is_sampled);
        let unsampled = Vec::from_iter(unsampled.map(|(name, _)| name));
        let mut tally =
            Tally::new(self, requests, replay.left_out, &damaged, seen.len(), &unsampled);
        let unexplained = Unexplained::find(self, &replay.explained);
        tally.warnings.extend(unexplained.iter().map(|it| it.warning(self)));
        Ok(Tally { in_requests: replay.in_requests, unexplained, ..tally })
    }
}

#[derive(Default)]
struct Replay {
    pending: FxHashMap<RequestId, InFlight>,
    spare: Vec<Segment>,
    calls: Vec<Call>,
    namer: Namer,
    metrics: FxHashSet<Symbol>,
    left_out: tally::LeftOut,
    /// By trace.
    in_requests: Vec<outside::ThreadCpu>,
    explained: Vec<unexplained::Explained>,
}

impl Replay {
    /// Returns the number of damaged chunks.
    fn trace(
        &mut self,
        context: Context<'_>,
        index: usize,
        stop: &Cell<bool>,
        visit: &mut dyn FnMut(&Request<'_>),
    ) -> Result<u64> {
        self.namer.change_trace();
        let trace = context.trace;
        self.in_requests.push(Default::default());
        self.explained.push(Default::default());
        let damaged = trace.damaged_chunks
            + trace.try_entries(|entry| match entry {
                Entry::Fragment(fragment) => {
                    let request = self.pending.entry(fragment.header.request).or_default();
                    request.take(context, &fragment, &mut self.spare);
                    Ok(())
                }
                Entry::End(end) => {
                    ensure!(!stop.get(), "was not read to its end");
                    self.finish(context, index, end.request, Ending::Seen(&end), visit)
                }
            })?;
        let mut open: Vec<RequestId> = self.pending.keys().copied().collect();
        open.sort_unstable();
        let ending = Ending::Missing { after_losses: damaged > 0 || trace.dropped_requests > 0 };
        for id in open {
            self.finish(context, index, id, ending, visit)
                .map_err(|why| anyhow!("{} {why}", trace.path.display()))?;
        }
        Ok(damaged)
    }

    fn finish(
        &mut self,
        context: Context<'_>,
        trace_index: usize,
        id: RequestId,
        ending: Ending<'_>,
        visit: &mut dyn FnMut(&Request<'_>),
    ) -> Result<()> {
        let Context { names, trace, .. } = context;
        let mut request = self.pending.remove(&id).unwrap_or_default();
        let (own_end, background);
        let ending = match ending {
            Ending::Seen(end) => {
                (own_end, background) = background::remove(trace, &mut request, end);
                Ending::Seen(own_end.as_ref().unwrap_or(end))
            }
            Ending::Missing { .. } => {
                background = Vec::new();
                ending
            }
        };
        request.join(context, &mut self.calls);
        let mut segments = request.segments;
        remote_calls::gather(&mut segments, trace);
        self.in_requests[trace_index].add(trace, &segments);
        for amounts in segments.iter().map(Segment::amounts).filter(|it| !it.is_empty()) {
            self.metrics.extend(amounts.iter().map(|(_, metric, _)| metric.name));
            limits::check_metrics(self.metrics.len())?;
        }
        let state = State::of(&segments, ending, trace.dropped_requests + trace.damaged_chunks > 0);
        let end = match ending {
            Ending::Seen(end) => Some(end),
            Ending::Missing { .. } => None,
        };
        // Of a request that lost every fragment, only the end is known, and not when that came.
        let start = segments.iter().map(|segment| segment.header.start).min();
        let is_disturbed = |(start, end): (Ticks, &RequestEnd)| {
            state == State::Whole && trace.disturbances.exclude(start, start + end.wall)
        };
        let state = if start.zip(end).is_some_and(is_disturbed) { State::Disturbed } else { state };
        if start.map_or(trace.window == Default::default(), |start| trace.window.contains(start)) {
            let cpu = self.calls.iter().map(|call| call.cost.cpu).sum();
            start.into_iter().for_each(|start| self.explained[trace_index].add(start, cpu));
            let recorded = end.map(|end| &end.name).or(trace.unfinished_names.get(&id));
            let root = self.calls.iter().find(|call| call.cost.calls > 0);
            match self.namer.name(names, trace, recorded, &self.calls) {
                Some(transaction) => visit(&Request {
                    trace,
                    trace_index,
                    id,
                    transaction,
                    state,
                    start: start.unwrap_or_default(),
                    end,
                    calls: &self.calls,
                    segments: &segments,
                    background: &background,
                    root_role: root.and_then(|call| names.methods[call.frame.method].role),
                }),
                None => self.left_out.ignored += 1,
            }
        } else {
            self.left_out.outside_window += 1;
        }
        self.spare.extend(segments.into_iter().take(MAX_SPARE - self.spare.len()));
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Ending<'a> {
    Seen(&'a RequestEnd),
    Missing { after_losses: bool },
}
