//! Work that a request started, and that then kept itself going.
//!
//! A task that a request hands off is the request's, even if it runs after the answer, and so is a
//! task that follows from it. But a cache's refresher or a poller hands itself off again for ever,
//! and only happened to start in that request. Such a chain is known by its length, or by never
//! having come to an end. Its first run stays the request's, and the rest is no request's.

use tracecast_trace::{RequestEnd, SegmentId, Ticks};

use super::in_flight::{InFlight, origin};
use crate::input::TraceFile;

/// A chain with this many renewals is background work, even if it ended.
const MANY: u32 = 8;
/// So is one with this many whose next task never ran in the trace.
const FEW: u32 = 2;

#[derive(Clone, Copy, Default)]
struct Link {
    parent: Option<usize>,
    /// How many tasks from the request down to it were renewals: handed off by a task, begun after
    /// the answer, and outliving all that came before them. A task that its parent waits for is none.
    renewals: u32,
    /// The last end among the answer, it and those above it.
    reach: Ticks,
    /// How many of its hand-offs were run.
    tasks: u64,
    is_background: bool,
}

/// Takes such chains out of a request. Gives its end without them if there were any, and their ids.
pub(super) fn remove(
    trace: &TraceFile,
    request: &mut InFlight,
    end: &RequestEnd,
) -> (Option<RequestEnd>, Vec<SegmentId>) {
    // All that a program does is its one request's.
    if request.segments.len() <= FEW as usize || trace.setting("task") == Some("program") {
        return (None, Vec::new());
    }
    request.sort();
    let segments = &request.segments;
    let answer = segments[0].header.start + end.wall;
    let mut links: Vec<Link> = Vec::with_capacity(segments.len());
    for (index, segment) in segments.iter().enumerate() {
        let parent = origin(&segments[..index], segment).map(|(at, _)| at);
        let above = parent.map_or(Link { reach: answer, ..Link::default() }, |at| links[at]);
        let end = if segment.has_ended() { segment.end() } else { Ticks(u64::MAX) };
        let renews = parent.is_some_and(|at| segments[at].header.parent.is_some())
            && segment.header.start >= answer
            && end > above.reach;
        let (renewals, reach) = (above.renewals + u32::from(renews), above.reach.max(end));
        links.push(Link { parent, renewals, reach, ..Link::default() });
        parent.into_iter().for_each(|at| links[at].tasks += segment.count);
    }
    for (index, segment) in segments.iter().enumerate().rev() {
        let Link { parent, renewals, tasks, is_background, .. } = links[index];
        let goes_on = tasks < segment.hand_offs.len() as u64 || !segment.has_ended();
        if is_background || renewals >= if goes_on { FEW } else { MANY } {
            links[index].is_background = true;
            parent.into_iter().for_each(|at| links[at].is_background |= links[at].renewals > 0);
        }
    }
    for index in 0..links.len() {
        links[index].is_background |= links[index].parent.is_some_and(|at| links[at].is_background);
    }
    let mut links = links.iter();
    let removed =
        request.segments.extract_if(.., |_| links.next().is_some_and(|it| it.is_background));
    let (ids, counts): (Vec<_>, Vec<_>) = removed.map(|it| (it.header.segment, it.count)).unzip();
    let segments = u64::from(end.segments).saturating_sub(counts.iter().sum()) as u32;
    // The bytes were counted for all segments together.
    ((!ids.is_empty()).then(|| RequestEnd { segments, allocated: None, ..end.clone() }), ids)
}
