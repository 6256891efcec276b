//! Folds the events of one segment into a tree and a timeline.

mod listener;

use std::ops::Range;

use rustc_hash::FxHashMap;
use tracecast_trace::{Fragment, FragmentHeader, Ticks};

use super::gaps::Awaited;
use super::timeline::Timeline;
use super::{Contention, TimeInterval};
use crate::Time;
use crate::collect::calls::{Amounts, Call, Cost, Frame, NodeId, Tree};
use crate::input::names::MethodRef;
use crate::input::{StackSample, TraceFile};
use crate::walk::{Context, Probes, Walker};

/// The exclusive figures of one node, in the trace's own units.
#[derive(Clone, Copy, Debug, Default)]
struct Counters {
    calls: u64,
    exceptions: u64,
    unfinished: u64,
    /// Calls that the node stands for beside those that had events.
    folded: u64,
    /// What `timing=sampled` estimates its time to be, less the time that was charged to it.
    shift: Time,
    wall: Ticks,
    off_cpu: Ticks,
    agent: Ticks,
    probes: Probes,
}

impl Counters {
    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.exceptions += other.exceptions;
        self.unfinished += other.unfinished;
        self.folded = self.folded.saturating_add(other.folded);
        self.probes += other.probes;
        self.shift += other.shift;
        self.wall += other.wall;
        self.off_cpu += other.off_cpu;
        self.agent += other.agent;
    }
}

/// One thread's part of one request.
#[derive(Debug, Default)]
pub struct Segment {
    /// That of its last fragment that could be placed.
    pub header: FragmentHeader,
    pub contention: Contention,
    /// How many segments it stands for: more than one once finished tasks are merged into it.
    pub count: u64,
    pub(super) hand_offs: FxHashMap<u32, NodeId>,
    pub(super) awaited: Option<Awaited>,
    walker: Walker<NodeId>,
    tree: Tree<Counters>,
    timeline: Timeline,
    /// Where its nodes begin among its request's calls.
    offset: usize,
}

impl Segment {
    pub fn intervals(&self) -> &[TimeInterval] {
        self.timeline.intervals()
    }

    /// In order of time.
    pub fn samples<'a>(&self, trace: &'a TraceFile) -> &'a [StackSample] {
        trace.stack_samples.of_segment(self.header.request, self.header.segment)
    }

    /// By its own nodes.
    pub(super) fn amounts(&self) -> &Amounts {
        &self.tree.amounts
    }

    /// When it ended, or was last seen.
    pub fn end(&self) -> Ticks {
        self.timeline.now()
    }

    /// The time that the agent took for the event that ended it.
    pub fn closing(&self) -> Ticks {
        self.walker.closing()
    }

    /// The place of one of its nodes among its request's calls.
    pub fn call(&self, node: NodeId) -> NodeId {
        NodeId::at(self.offset + node.index().max(1) - 1)
    }

    /// The places of all its nodes there.
    pub fn calls(&self) -> Range<usize> {
        self.offset..self.offset + self.tree.size() - 1
    }

    /// Its CPU time without tracing between two moments, and its time off the CPU. `None` if it
    /// stands for several, whose moments overlap.
    pub fn spent_within(&self, start: Ticks, end: Ticks) -> Option<(Time, Time)> {
        let all = Some(self.intervals()).filter(|_| self.count == 1)?;
        let later = all[all.partition_point(|interval| interval.end <= start)..].iter();
        let (mut cpu, mut off_cpu) = (Time::ZERO, Time::ZERO);
        for interval in later.take_while(|interval| interval.start < end) {
            let (split, share) = (&interval.split, interval.share_within(start, end));
            cpu += (split.cpu - split.tracing) * share;
            off_cpu += (split.total() - split.cpu) * share;
        }
        Some((cpu.max(Time::ZERO), off_cpu))
    }

    /// A new segment in this one's memory.
    pub(super) fn restart(self, header: &FragmentHeader) -> Self {
        let Self { mut tree, walker, timeline, .. } = self;
        tree.clear();
        Self {
            header: *header,
            count: 1,
            walker: walker.restart(header.start),
            tree,
            timeline: timeline.restart(header),
            contention: Contention::default(),
            hand_offs: FxHashMap::default(),
            awaited: None,
            offset: 0,
        }
    }

    pub(super) fn take(&mut self, context: Context<'_>, fragment: &Fragment<'_>) {
        self.walk(|walker, segment| walker.take(context, fragment, segment));
    }

    fn walk(&mut self, walk: impl FnOnce(&mut Walker<NodeId>, &mut Self)) {
        let mut walker = std::mem::take(&mut self.walker);
        walk(&mut walker, self);
        self.timeline.reach(walker.clock());
        self.walker = walker;
    }

    pub(super) fn has_ended(&self) -> bool {
        self.walker.has_ended()
    }

    pub(super) fn is_broken(&self) -> bool {
        self.walker.is_broken()
    }

    /// Whether it has ended, and no other segment can need it as a parent.
    pub(super) fn is_finished_leaf(&self) -> bool {
        self.walker.has_ended() && self.hand_offs.is_empty()
    }

    /// Adds another finished leaf to this one.
    pub(super) fn absorb(&mut self, other: Self) {
        let mut places = vec![NodeId::ROOT];
        for node in other.tree.ids() {
            let parent = places[other.tree.parent(node).index()];
            places.push(self.tree.child(parent, other.tree.frame(node)));
        }
        for (node, &place) in places.iter().enumerate() {
            self.tree[place].add(other.tree[NodeId::at(node)]);
        }
        self.tree.amounts.absorb(&other.tree.amounts, |node| (places[node.index()], true));
        self.count += other.count;
        self.contention.absorb(other.contention, &places);
        self.timeline.absorb(other.timeline, &places);
    }

    /// Appends its nodes to `calls`, with the outermost ones under `parent`.
    pub(super) fn finish(&mut self, context: Context<'_>, parent: NodeId, calls: &mut Vec<Call>) {
        if !self.walker.has_ended() {
            self.walk(|walker, segment| walker.finish(context, segment));
        }
        if self.tree.size() == 1 {
            let stand_in = self.tree.child(NodeId::ROOT, Frame::of(MethodRef::UNTRACED));
            self.tree[stand_in].calls = 1;
        }
        let cost = |counters: Counters| Cost {
            calls: counters.calls.saturating_add(counters.folded),
            exceptions: counters.exceptions,
            unfinished: counters.unfinished,
            is_estimate: false,
            samples: 0,
            queued_samples: 0,
            wall: counters.shift + counters.wall.into(),
            cpu: counters.shift + counters.wall.since(counters.off_cpu).into(),
            agent: context.costs.measured(counters.agent),
            probes: context.costs.fixed(counters.probes),
        };
        self.offset = calls.len();
        for node in self.tree.ids() {
            let mut call =
                Call { parent, frame: self.tree.frame(node), cost: cost(self.tree[node]) };
            if self.tree.parent(node) == NodeId::ROOT {
                call.frame.handed_off = self.header.parent.is_some();
            } else {
                call.parent = self.call(self.tree.parent(node));
            }
            calls.push(call);
        }
        // Time outside every call goes to the first, so that the tree holds all of it.
        calls[self.offset].cost += cost(self.tree[NodeId::ROOT]);
        let probes = calls[self.offset..].iter().map(|call| call.cost.probes).sum();
        self.timeline.finish(probes, context.costs);
        let samples = self.samples(context.trace);
        if !samples.is_empty() && self.count == 1 {
            self.timeline.explain(samples, &context.trace.pauses);
        }
    }
}
