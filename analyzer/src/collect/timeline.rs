//! When a segment did what, coarsely enough to keep.

use tracecast_trace::{Interval, PieceHeader, Resource, Ticks};

use super::{Cause, Split};
use crate::Time;
use crate::collect::calls::NodeId;
use crate::input::Pauses;

/// A shorter wait is counted, but not placed in time.
const SHORTEST_EPISODE: Ticks = Ticks::from_nanos(50_000);
/// After this many stretches, the rest of a segment is one.
const MAX_STRETCHES: usize = 4096;
/// Merged segments with more stretches than this join them in pairs.
const MAX_MERGED_STRETCHES: usize = 1024;

/// One long wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Episode {
    pub cause: Cause,
    /// The lock or the pool, if it is known.
    pub resource: Option<Resource>,
    /// The segment's node that waited.
    pub node: NodeId,
}

/// One long wait, or all that lies between two. Its split sums to its length.
#[derive(Clone, Debug, Default)]
pub struct Stretch {
    pub start: Ticks,
    pub end: Ticks,
    pub split: Split,
    pub episode: Option<Episode>,
    events: u64,
    agent: Ticks,
}

impl Stretch {
    /// One stretch for several, in order of their starts. The gaps between them are idle.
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
    closed: Vec<Stretch>,
    current: Stretch,
    knows_run_queue: bool,
}

impl Timeline {
    pub fn restart(mut self, header: &PieceHeader) -> Self {
        self.closed.clear();
        let current = Stretch { start: header.start, end: header.start, ..Stretch::default() };
        Self { closed: self.closed, current, knows_run_queue: header.detail.run_queue }
    }

    pub fn now(&self) -> Ticks {
        self.current.end
    }

    /// Complete after [`Timeline::finish`].
    pub fn stretches(&self) -> &[Stretch] {
        &self.closed
    }

    #[inline]
    pub fn advance(&mut self, interval: &Interval, events: u64) {
        self.current.end += interval.wall;
        self.current.agent += interval.agent;
        self.current.events += events;
    }

    /// Sorts the off-CPU time of the interval that starts now: first GC pauses, then the run
    /// queue, then the episode's cause. Returns that last part. The wait is taken to come first in
    /// its interval, since a note or a hook's entry precedes it, and the run queue to follow it.
    pub fn wait(&mut self, interval: &Interval, episode: Episode, pauses: &Pauses) -> Time {
        let now = self.now();
        let paused = pauses.overlap(now, now + interval.wall).min(interval.off_cpu);
        let queued = interval.run_queue.min(interval.off_cpu.since(paused));
        let length = interval.off_cpu.since(queued);
        let blocked = Time::from(length.since(paused));
        let mut split = &mut self.current.split;
        if length >= SHORTEST_EPISODE && self.closed.len() < MAX_STRETCHES {
            self.close(Stretch { start: now + length, end: now, ..Stretch::default() });
            let (end, episode) = (now + length, Some(episode));
            split = &mut self
                .closed
                .push_mut(Stretch { start: now, end, episode, ..Stretch::default() })
                .split;
        }
        split.gc += paused.into();
        split.add_wait(episode.cause, blocked, self.knows_run_queue);
        self.current.split.add_run_queue(episode.cause, queued.into());
        blocked
    }

    fn close(&mut self, next: Stretch) {
        let mut stretch = std::mem::replace(&mut self.current, next);
        stretch.split.cpu =
            Time::from(stretch.end.since(stretch.start)).less(stretch.split.total());
        self.closed.push(stretch);
    }

    /// Adds the stretches of another finished segment. `places` maps its nodes to this one's.
    pub fn absorb(&mut self, mut other: Self, places: &[NodeId]) {
        let end = self.now().max(other.now());
        self.close(Stretch { start: end, end, ..Stretch::default() });
        other.close(Stretch::default());
        for episode in other.closed.iter_mut().filter_map(|stretch| stretch.episode.as_mut()) {
            episode.node = places[episode.node.index()];
        }
        self.closed.pop_if(|last| last.events == 0 && last.start == last.end);
        self.closed.append(&mut other.closed);
        if self.closed.len() > MAX_MERGED_STRETCHES {
            self.closed.sort_by_key(|stretch| stretch.start);
            self.closed = self.closed.chunks(2).map(Stretch::spanning).collect();
        }
    }

    /// Spreads the fixed cost of the segment's probes over its stretches, by their events.
    pub fn finish(&mut self, probes: Time, raw: bool) {
        self.close(Stretch { start: self.now(), end: self.now(), ..Stretch::default() });
        if !raw {
            let events = self.closed.iter().map(|stretch| stretch.events).sum();
            let each = probes.per(events).unwrap_or_default();
            for stretch in &mut self.closed {
                stretch.split.tracing = each * stretch.events as f64 + stretch.agent.into();
            }
        }
    }
}
