//! Folds the events of one segment into a tree and a timeline.

mod events;

use rustc_hash::FxHashMap;
use tracecast_trace::{Interval, PieceHeader, PieceState, Resource, Ticks, WaitCause};

use super::timeline::Timeline;
use super::{Contention, Context, Stretch};
use crate::Time;
use crate::collect::calls::{Amounts, Call, Cost, Frame, NodeId, Tree};
use crate::input::names::{MethodRef, Scope};

/// The exclusive figures of one node, in the trace's own units.
#[derive(Clone, Copy, Debug, Default)]
struct Counters {
    calls: u64,
    exceptions: u64,
    notes: u64,
    /// Calls that the node stands for beside those that had events.
    folded: u64,
    /// Calls under it of methods that are hidden, whose probes it pays for.
    hidden: u64,
    /// What `timing=sampled` estimates its time to be, less the time that was charged to it.
    shift: Time,
    wall: Ticks,
    off_cpu: Ticks,
    agent: Ticks,
}

impl Counters {
    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.exceptions += other.exceptions;
        self.notes += other.notes;
        self.folded = self.folded.saturating_add(other.folded);
        self.hidden += other.hidden;
        self.shift += other.shift;
        self.wall += other.wall;
        self.off_cpu += other.off_cpu;
        self.agent += other.agent;
    }
}

/// One thread's stretch of one request.
#[derive(Debug, Default)]
pub struct Segment {
    /// That of its last piece that could be placed.
    pub header: PieceHeader,
    pub contention: Contention,
    /// How many segments it stands for: more than one once finished tasks are merged into it.
    pub count: u64,
    /// A piece is missing or makes no sense, so the later ones cannot be placed.
    pub(super) broken: bool,
    pub(super) hand_offs: FxHashMap<u32, NodeId>,
    next_sequence: u32,
    tree: Tree<Counters>,
    /// By node, filled in only as far as a wait has needed it.
    scopes: Vec<Scope>,
    timeline: Timeline,
    open: NodeId,
    depth: u32,
    /// The depths of the open calls that have no node.
    hidden: Vec<u32>,
    waiting: Option<WaitCause>,
    /// The pool that was last asked for a connection.
    pool: Option<Resource>,
    /// Where its nodes begin among its request's calls.
    offset: usize,
}

impl Segment {
    pub fn stretches(&self) -> &[Stretch] {
        self.timeline.stretches()
    }

    /// By its own nodes.
    pub(super) fn amounts(&self) -> &Amounts {
        &self.tree.amounts
    }

    /// When it ended, or was last seen.
    pub fn end(&self) -> Ticks {
        self.timeline.now()
    }

    /// The place of one of its nodes among its request's calls.
    pub fn call(&self, node: NodeId) -> NodeId {
        NodeId::at(self.offset + node.index().max(1) - 1)
    }

    /// A new segment in this one's memory.
    pub(super) fn restart(self, header: &PieceHeader) -> Self {
        let Self { mut tree, mut scopes, timeline, .. } = self;
        tree.clear();
        scopes.clear();
        Self {
            header: *header,
            contention: Contention::default(),
            count: 1,
            broken: false,
            hand_offs: FxHashMap::default(),
            next_sequence: 0,
            tree,
            scopes,
            timeline: timeline.restart(header),
            open: NodeId::ROOT,
            depth: 0,
            hidden: Vec::new(),
            waiting: None,
            pool: None,
            offset: 0,
        }
    }

    /// Whether it has ended, and no other segment can need it as a parent.
    pub(super) fn is_finished_leaf(&self) -> bool {
        !self.broken && self.header.state == PieceState::Last && self.hand_offs.is_empty()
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

    /// Charges the time since the last event of a segment that was still running.
    fn catch_up(&mut self, context: Context<'_>) {
        let PieceState::Running { wall, cpu } = self.header.state else { return };
        let rest = (self.header.start + wall).since(self.timeline.now());
        let nodes = (0..self.tree.size()).map(|index| self.tree[NodeId::at(index)]);
        let charged = nodes.fold(Ticks(0), |sum, node| sum + node.wall.since(node.off_cpu));
        let off_cpu = rest.since(cpu.unwrap_or_default().since(charged));
        self.charge(context, &Interval { wall: rest, off_cpu, ..Interval::default() });
    }

    /// Appends its nodes to `calls`, with the outermost ones under `parent`.
    pub(super) fn finish(&mut self, context: Context<'_>, parent: NodeId, calls: &mut Vec<Call>) {
        if !self.broken {
            self.catch_up(context);
        }
        if self.tree.size() == 1 {
            let stand_in = self.tree.child(NodeId::ROOT, Frame::of(MethodRef::UNTRACED));
            self.tree[stand_in].calls = 1;
        }
        let probe = context.trace.probe_cost.as_ref().filter(|_| !context.raw);
        let (inside, outside) = probe.map_or((0.0, 0.0), |cost| (cost.inside_ns, cost.outside_ns));
        let cost = |counters: Counters| Cost {
            calls: counters.calls.saturating_add(counters.folded),
            exceptions: counters.exceptions,
            unfinished: 0,
            is_estimate: false,
            wall: counters.shift + counters.wall.into(),
            cpu: counters.shift + counters.wall.since(counters.off_cpu).into(),
            agent: if context.raw { Time::ZERO } else { counters.agent.into() },
            probes: Time(
                counters.calls as f64 * inside
                    + (counters.hidden as f64 + counters.notes as f64 / 2.0) * (inside + outside),
            ),
        };
        self.offset = calls.len();
        for node in self.tree.ids() {
            let mut call =
                Call { parent, frame: self.tree.frame(node), cost: cost(self.tree[node]) };
            if self.tree.parent(node) == NodeId::ROOT {
                call.frame.handed_off = self.header.segment.0 != 0;
            } else {
                call.parent = self.call(self.tree.parent(node));
                calls[call.parent.index()].cost.probes +=
                    Time(self.tree[node].calls as f64 * outside);
            }
            calls.push(call);
        }
        // Time outside every call goes to the first, so that the tree holds all of it.
        calls[self.offset].cost += cost(self.tree[NodeId::ROOT]);
        let mut open = self.open;
        while open != NodeId::ROOT && (self.broken || self.header.state != PieceState::Last) {
            calls[self.call(open).index()].cost.unfinished = 1;
            open = self.tree.parent(open);
        }
        let probes = calls[self.offset..].iter().map(|call| call.cost.probes).sum();
        self.timeline.finish(probes, context.raw);
    }
}
