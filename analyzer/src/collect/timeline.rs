//! When a segment did what, coarsely enough to keep.

mod sampled;

use tracecast_trace::{DestinationId, FragmentHeader, Resource, Ticks};

use super::Split;
use crate::Time;
use crate::collect::calls::NodeId;
use crate::walk::{Cause, Clock, ProbeCosts, Wait};

/// A shorter wait is counted, but not placed in time.
const SHORTEST_EPISODE: Ticks = Ticks::from_nanos(50_000);
/// After this many intervals, the rest of a segment is one.
const MAX_INTERVALS: usize = 4096;
/// Merged segments with more intervals than this join them in pairs.
const MAX_MERGED_INTERVALS: usize = 1024;

/// One long wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Episode {
    pub cause: Cause,
    /// The lock or the pool, if it is known.
    pub resource: Option<Resource>,
    /// The server or the file, if a hook saw it.
    pub destination: Option<DestinationId>,
    /// The segment's node that waited.
    pub node: NodeId,
}

/// One long wait, or all that lies between two. Its split sums to its length.
#[derive(Clone, Debug, Default)]
pub struct TimeInterval {
    pub start: Ticks,
    pub end: Ticks,
    pub split: Split,
    pub episode: Option<Episode>,
    events: u64,
    agent: Ticks,
}

impl TimeInterval {
    /// One interval for several, in order of their starts. The gaps between them are idle.
    fn spanning(parts: &[Self]) -> Self {
        let start = parts.first().map(|first| first.start).unwrap_or_default();
        let (mut whole, mut busy) = (Self { start, ..Self::default() }, Ticks(0));
        for part in parts {
            whole.split.add(&part.split, 1.0);
            whole.events += part.events;
            whole.agent += part.agent;
            busy += part.end.since(part.start);
            whole.end = whole.end.max(part.end).max(start + busy);
        }
        whole.split.idle += whole.end.since(start + busy).into();
        whole
    }

    /// Whether it is one wait for another thread's word.
    pub fn awaits_signal(&self) -> bool {
        self.episode.is_some_and(|episode| episode.cause == Cause::Signal)
    }

    /// The share of it that lies between two moments.
    pub fn share_within(&self, start: Ticks, end: Ticks) -> f64 {
        let overlap = self.end.min(end).since(self.start.max(start));
        Time::from(overlap).share_of(self.end.since(self.start).into()).unwrap_or(0.0)
    }
}

#[derive(Debug, Default)]
pub struct Timeline {
    closed: Vec<TimeInterval>,
    current: TimeInterval,
    /// Up to where `current` holds the events.
    reached: Clock,
    knows_run_queue: bool,
}

impl Timeline {
    pub fn restart(mut self, header: &FragmentHeader) -> Self {
        self.closed.clear();
        let current =
            TimeInterval { start: header.start, end: header.start, ..TimeInterval::default() };
        Self {
            closed: self.closed,
            current,
            reached: Clock::starting(header.start),
            knows_run_queue: header.detail.run_queue,
        }
    }

    pub fn now(&self) -> Ticks {
        self.current.end
    }

    /// Complete after [`Timeline::finish`].
    pub fn intervals(&self) -> &[TimeInterval] {
        &self.closed
    }

    pub fn reach(&mut self, clock: Clock) {
        let reached = std::mem::replace(&mut self.reached, clock);
        self.current.end += clock.now.since(reached.now);
        self.current.agent += clock.agent.since(reached.agent);
        self.current.events += clock.events - reached.events;
    }

    /// For a wait that starts now.
    pub fn wait(&mut self, wait: &Wait, episode: Episode) {
        let (now, length) = (self.now(), wait.paused + wait.blocked);
        let mut split = &mut self.current.split;
        if length >= SHORTEST_EPISODE && self.closed.len() < MAX_INTERVALS {
            self.close(TimeInterval { start: now + length, end: now, ..TimeInterval::default() });
            let (end, episode) = (now + length, Some(episode));
            split = &mut self
                .closed
                .push_mut(TimeInterval { start: now, end, episode, ..TimeInterval::default() })
                .split;
        }
        split.gc += wait.paused.into();
        split.add_wait(wait.cause, wait.blocked.into(), self.knows_run_queue);
        self.current.split.add_run_queue(wait.cause, wait.queued.into());
    }

    fn close(&mut self, next: TimeInterval) {
        let mut interval = std::mem::replace(&mut self.current, next);
        interval.split.cpu =
            Time::from(interval.end.since(interval.start)).less(interval.split.total());
        self.closed.push(interval);
    }

    /// Adds the intervals of another finished segment. `places` maps its nodes to this one's.
    pub fn absorb(&mut self, mut other: Self, places: &[NodeId]) {
        let end = self.now().max(other.now());
        self.close(TimeInterval { start: end, end, ..TimeInterval::default() });
        other.close(TimeInterval::default());
        for episode in other.closed.iter_mut().filter_map(|interval| interval.episode.as_mut()) {
            episode.node = places[episode.node.index()];
        }
        self.closed.pop_if(|last| last.events == 0 && last.start == last.end);
        self.closed.append(&mut other.closed);
        if self.closed.len() > MAX_MERGED_INTERVALS {
            self.closed.sort_by_key(|interval| interval.start);
            self.closed = self.closed.chunks(2).map(TimeInterval::spanning).collect();
        }
    }

    /// Spreads the fixed cost of the segment's probes over its intervals, by their events.
    pub fn finish(&mut self, probes: Time, costs: ProbeCosts) {
        self.close(TimeInterval { start: self.now(), end: self.now(), ..TimeInterval::default() });
        // What an interval of no length got would be in no request's split.
        self.closed.iter_mut().filter(|it| it.start == it.end).for_each(|it| it.events = 0);
        let events = self.closed.iter().map(|interval| interval.events).sum();
        let each = probes.per(events).unwrap_or_default();
        for interval in &mut self.closed {
            interval.split.tracing = each * interval.events as f64 + costs.measured(interval.agent);
        }
    }
}
