//! The segments of a request whose end has not been read yet.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use tracecast_trace::{Fragment, SegmentId};

use super::Segment;
use super::gaps::Awaited;
use crate::collect::calls::{Call, NodeId};
use crate::walk::Context;

/// A request with fewer segments than this keeps each as it is.
const MANY: usize = 1024;

/// A program's one request may hand off millions of tasks. So each time the segments have doubled,
/// the finished ones that one thread ran for one handing-off call are merged. Their sums stay
/// exact; only their timeline grows coarser.
#[derive(Default)]
pub struct InFlight {
    /// By their ids, but for the late ones at the end. After [`InFlight::join`] there are none.
    pub segments: Vec<Segment>,
    /// The places of those that came out of order, and of all after them. Putting each in its
    /// place at once would move the others again and again.
    late: FxHashMap<SegmentId, usize>,
    /// How many were left by the last merging.
    merged_to: usize,
}

impl InFlight {
    pub fn take(
        &mut self,
        context: Context<'_>,
        fragment: &Fragment<'_>,
        spare: &mut Vec<Segment>,
    ) {
        if self.segments.len() >= MANY.max(2 * self.merged_to) {
            self.merge_tasks(context);
        }
        let (id, new) = (fragment.header.segment, self.segments.len());
        let index = match find(&self.segments[..new - self.late.len()], id) {
            Ok(index) => index,
            Err(index) if index == new => new,
            Err(_) => *self.late.entry(id).or_insert(new),
        };
        if index == new {
            if self.segments.is_empty() {
                self.segments.reserve_exact(1);
            }
            self.segments.push(spare.pop().unwrap_or_default().restart(&fragment.header));
        }
        self.segments[index].take(context, fragment);
    }

    pub fn sort(&mut self) {
        if !self.late.is_empty() {
            self.segments.sort_by_cached_key(|segment| segment.header.segment);
            self.late.clear();
        }
    }

    fn merge_tasks(&mut self, context: Context<'_>) {
        self.sort();
        let mut groups = FxHashMap::default();
        for segment in std::mem::take(&mut self.segments) {
            let header = segment.header;
            let origin = origin(&self.segments, &segment).filter(|_| segment.is_finished_leaf());
            // Virtual threads have no record, and count as one.
            let thread =
                context.trace.threads.contains_key(&header.thread).then_some(header.thread);
            let detail = (header.detail.run_queue, header.detail.all_holds);
            match origin.map(|origin| groups.entry((origin, thread, detail))) {
                Some(Entry::Occupied(group)) => {
                    let first: usize = *group.get();
                    self.segments[first].absorb(segment);
                    continue;
                }
                Some(Entry::Vacant(group)) => _ = group.insert(self.segments.len()),
                None => {}
            }
            self.segments.push(segment);
        }
        self.merged_to = self.segments.len();
    }

    /// Lays the trees of all segments into `calls`. One whose hand-off is lost goes at the top.
    pub fn join(&mut self, context: Context<'_>, calls: &mut Vec<Call>) {
        self.sort();
        calls.clear();
        calls.push(Call::default());
        for index in 0..self.segments.len() {
            let origin = origin(&self.segments[..index], &self.segments[index]);
            let parent = origin.map_or(NodeId::ROOT, |(at, node)| self.segments[at].call(node));
            self.segments[index].awaited = origin.and_then(|(at, _)| {
                let method = calls.get(parent.index())?.frame.method;
                Awaited::of(&context.names.methods[method], &self.segments[at])
            });
            self.segments[index].finish(context, parent, calls);
        }
    }
}

fn find(segments: &[Segment], id: SegmentId) -> Result<usize, usize> {
    segments.binary_search_by_key(&id, |segment| segment.header.segment)
}

/// Which of the `earlier` segments handed this one off, and at which of its nodes.
pub fn origin(earlier: &[Segment], segment: &Segment) -> Option<(usize, NodeId)> {
    let parent = segment.header.parent?;
    let at = find(earlier, parent.segment).ok()?;
    Some((at, *earlier[at].hand_offs.get(&parent.hand_off)?))
}
