//! One request, put together from its segments.

use serde::Serialize;
use tracecast_control::hook::Role;
use tracecast_trace::{Calls, FragmentState, Outcome, RequestEnd, RequestId, SegmentId, Ticks};

use super::{Ending, Segment, Split, Unclaimed};
use crate::Time;
use crate::collect::Transaction;
use crate::collect::calls::{Call, Cost};
use crate::input::TraceFile;

/// How much of a request the trace holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// All of it. Only these go into means.
    Whole,
    /// All of it, but it ran while the agent made the JVM compile its code again.
    Disturbed,
    /// It was still running when the trace stopped.
    Unfinished,
    /// It went asynchronous and was not seen to complete.
    Expired,
    /// A fragment of it, or its end, is missing.
    Incomplete,
}

impl State {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Whole => "whole",
            Self::Disturbed => "disturbed",
            Self::Unfinished => "unfinished",
            Self::Expired => "expired",
            Self::Incomplete => "incomplete",
        }
    }

    pub(super) fn of(segments: &[Segment], ending: Ending<'_>, has_drops: bool) -> Self {
        let has_start = segments.first().is_some_and(|first| first.header.segment.0 == 0);
        if !has_start || segments.iter().any(Segment::is_broken) {
            return Self::Incomplete;
        }
        let count: u64 = segments.iter().map(|segment| segment.count).sum();
        let mut states = segments.iter().map(|segment| segment.header.state);
        let has_gap = has_drops || states.clone().any(|state| state == FragmentState::Spilled);
        match ending {
            Ending::Seen(end) if end.outcome == Outcome::Expired => Self::Expired,
            Ending::Seen(end) if count != u64::from(end.segments) => Self::Incomplete,
            Ending::Seen(_) if states.all(|state| state == FragmentState::Last) => Self::Whole,
            // It has answered, but work that it handed off outlived the trace.
            Ending::Seen(_) if !has_gap => Self::Unfinished,
            Ending::Seen(_) => Self::Incomplete,
            Ending::Missing { after_losses } => {
                let is_running = states.any(|state| matches!(state, FragmentState::Running { .. }));
                if is_running || !after_losses { Self::Unfinished } else { Self::Incomplete }
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub trace: &'a TraceFile,
    /// The place of `trace` among the files.
    pub trace_index: usize,
    pub id: RequestId,
    pub transaction: &'a Transaction,
    pub state: State,
    pub start: Ticks,
    pub end: Option<&'a RequestEnd>,
    /// The tree of all its segments, each after the call that handed it off.
    pub calls: &'a [Call],
    /// By their ids.
    pub segments: &'a [Segment],
    /// The segments that it started, and that were left out as background work. In order.
    pub background: &'a [SegmentId],
    /// That of the hook by which it began.
    pub root_role: Option<Role>,
}

impl Request<'_> {
    /// Whether `calls` and the causes of its waits are known. If not, it is unsampled: only its
    /// name, its end, its wall time and the sum of its costs are.
    pub fn has_calls(&self) -> bool {
        self.segments.iter().all(|segment| segment.header.detail.calls != Calls::Unsampled)
    }

    /// How many requests' calls its own stand for. 0 for an unsampled request, and for a request
    /// that was kept for being slow: a mean over calls must leave both out.
    pub fn weight(&self) -> u64 {
        match self.segments.first().map(|first| first.header.detail.calls).unwrap_or_default() {
            Calls::Sample { one_in } if self.has_calls() => one_in.into(),
            _ => 0,
        }
    }

    /// When it answered, or else was last seen.
    pub fn finish(&self) -> Ticks {
        match self.end {
            Some(end) if end.outcome != Outcome::Expired => self.start + end.wall,
            _ => self.last_seen(),
        }
    }

    /// When the last of its threads let go of it.
    pub fn last_seen(&self) -> Ticks {
        self.segments.iter().map(Segment::end).max().unwrap_or(self.start)
    }

    /// The part of `calls` that one of its segments made.
    pub fn calls_of(&self, segment: &Segment) -> &[Call] {
        &self.calls[segment.calls()]
    }

    /// The sum over all its calls, on all threads.
    pub fn cost(&self) -> Cost {
        let mut sum = Cost::default();
        self.calls.iter().for_each(|call| sum += call.cost);
        sum
    }

    /// See [`RequestEnd::is_failure`].
    pub fn failed(&self) -> bool {
        self.end.is_some_and(RequestEnd::is_failure)
    }

    /// Whether it is a run of a job: a clock started it, so its rate does not follow the load.
    pub fn is_periodic(&self) -> bool {
        self.root_role.is_some_and(Role::is_periodic)
    }

    pub fn knows_run_queue(&self) -> bool {
        self.segments.iter().any(|segment| segment.header.detail.run_queue)
    }

    /// Where its wall time went.
    ///
    /// Summing its segments would count parallel work twice, and miss the time when no thread had
    /// it. Instead each moment up to the answer goes to the earliest segment that was at work
    /// then: running, or waiting for anything but another thread's word. What no segment claims is
    /// a GC pause or idle.
    pub fn split(&self) -> Split {
        let mut split = Split::default();
        let mut unclaimed = Unclaimed::between(self.start, self.finish());
        let intervals = self.segments.iter().flat_map(Segment::intervals);
        for interval in intervals.filter(|interval| !interval.awaits_signal()) {
            unclaimed.claim(interval.start, interval.end, |(start, end)| {
                split.add(&interval.split, interval.share_within(start, end));
            });
        }
        self.claim_for_calls(&mut unclaimed, |_, cause, (start, end)| {
            let paused = Time::from(self.trace.pauses.overlap(start, end));
            split.gc += paused;
            split.add_wait(cause, Time::from(end.since(start)).less(paused), true);
        });
        self.claim_for_gaps(&mut unclaimed, |_, cause, (start, end)| {
            split.add_wait(cause, end.since(start).into(), true);
        });
        for (start, end) in unclaimed.rest() {
            let paused = Time::from(self.trace.pauses.overlap(start, end));
            split.gc += paused;
            split.idle += Time::from(end.since(start)).less(paused);
        }
        split
    }
}
