//! The calls that a request makes through asynchronous clients. No thread need wait in one, so its
//! start and its answer are noted apart, and perhaps in different segments.

use rustc_hash::FxHashMap;
use tracecast_trace::{DestinationId, HoldKind, Ticks};

use super::calls::NodeId;
use super::{Request, Segment, Unclaimed};
use crate::input::{Destination, TraceFile};
use crate::walk::{Cause, Fact, Hold};

/// Of one request. The waits for any more stay unexplained.
const MOST_CALLS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RemoteCall {
    pub destination: Destination,
    pub sent: Ticks,
    /// When it got its place in the client's pool.
    pub granted: Ticks,
    pub answered: Ticks,
}

/// What some segments have noted, by the calls' numbers.
#[derive(Debug, Default)]
pub struct CallNotes {
    sent: Vec<(u32, DestinationId, Ticks)>,
    /// When, and after how long a wait for the pool.
    answered: FxHashMap<u32, (Ticks, Ticks)>,
}

impl CallNotes {
    pub fn add(&mut self, fact: Fact, now: Ticks) {
        match fact {
            Fact::Sent { call, destination } if self.sent.len() < MOST_CALLS => {
                self.sent.push((call, destination, now));
            }
            Fact::Answered { call, at, queued } if self.answered.len() < MOST_CALLS => {
                self.answered.insert(call, (at, queued));
            }
            _ => {}
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.sent.extend(other.sent.into_iter().take(MOST_CALLS - self.sent.len()));
        self.answered.extend(other.answered.into_iter().take(MOST_CALLS - self.answered.len()));
    }

    /// In the order of their starts. One that had no answer lasts until `end`.
    pub fn calls(mut self, trace: &TraceFile, end: Ticks) -> Vec<RemoteCall> {
        self.sent.sort_by_key(|&(call, _, sent)| (sent, call));
        let call = |&(call, destination, sent): &(u32, DestinationId, Ticks)| {
            let (answered, queued) = self.answered.get(&call).copied().unwrap_or((end, Ticks(0)));
            let (destination, answered) =
                (trace.waits.destination(destination)?, answered.max(sent));
            let granted = sent + queued.min(answered.since(sent));
            Some(RemoteCall { destination, sent, granted, answered })
        };
        self.sent.iter().filter_map(call).collect()
    }
}

/// Gives a request's first segment all of its calls, and their use of pools.
pub(super) fn gather(segments: &mut [Segment], trace: &TraceFile) {
    if segments.iter().all(|segment| segment.contention.call_notes.sent.is_empty()) {
        return;
    }
    let mut notes = CallNotes::default();
    segments.iter_mut().for_each(|it| notes.absorb(std::mem::take(&mut it.contention.call_notes)));
    let calls = notes.calls(trace, segments.iter().map(Segment::end).max().unwrap_or_default());
    let (contention, node) = (&mut segments[0].contention, NodeId::at(1));
    for &RemoteCall { destination, sent, granted: start, answered: end } in &calls {
        if let Some(resource) = destination.pool {
            contention.borrowed(resource, node);
            contention.waited(resource, node, start.since(sent).into());
            contention.released(Hold { resource, kind: HoldKind::Pooled, start, end }, node, true);
        }
    }
    contention.remote_calls = calls;
}

impl Request<'_> {
    pub fn remote_calls(&self) -> &[RemoteCall] {
        self.segments.first().map_or(&[], |first| &first.contention.remote_calls)
    }

    /// Takes from `free` the moments at which a call was under way, and then those at which one
    /// waited for its pool. Of calls that overlap, the earliest has the time.
    pub fn claim_for_calls(
        &self,
        free: &mut Unclaimed,
        mut visit: impl FnMut(&RemoteCall, Cause, (Ticks, Ticks)),
    ) {
        for call in self.remote_calls() {
            free.claim(call.granted, call.answered, |it| visit(call, call.destination.cause, it));
        }
        for call in self.remote_calls() {
            free.claim(call.sent, call.granted, |it| visit(call, Cause::Pool, it));
        }
    }
}
