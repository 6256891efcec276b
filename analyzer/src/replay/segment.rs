//! Folds the events of one segment into a tree and a timeline.

use rustc_hash::FxHashMap;
use tracecast_trace::{
    Action, Event, Events, Interval, MAX_DEPTH, Note, Piece, PieceHeader, PieceState, Resource,
    Ticks, WaitCause,
};

use super::timeline::Timeline;
use super::{Cause, Contention, Context, Episode, Stretch};
use crate::Time;
use crate::calls::{Amount, Amounts, Call, Cost, Frame, Metric, NodeId, Tree};
use crate::input::TraceFile;
use crate::names::{MethodRef, Scope, Symbol};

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

    pub(super) fn take(&mut self, context: Context<'_>, piece: &Piece<'_>) {
        self.broken |= piece.header.sequence != self.next_sequence;
        if !self.broken {
            self.next_sequence = self.next_sequence.wrapping_add(1);
            self.header = piece.header;
            self.broken = !self.events(context, piece.events);
        }
    }

    /// Returns whether they all make sense.
    fn events(&mut self, context: Context<'_>, mut events: Events<'_>) -> bool {
        loop {
            self.plain_events(context.trace, &mut events);
            match events.next() {
                None => return true,
                Some(Ok(event)) if self.event(context, &event) => {}
                Some(_) => return false,
            }
        }
    }

    /// Does what [`Self::event`] would, for as long as the events are ordinary calls. Nearly all
    /// are, and this loop keeps its state in registers.
    fn plain_events(&mut self, trace: &TraceFile, rest: &mut Events<'_>) {
        let (mut events, mut open, mut depth) = (*rest, self.open, self.depth);
        let floor = self.hidden.last().copied().unwrap_or(0);
        let (mut elapsed, mut count) = (0, 0);
        loop {
            let mut after = events;
            let Some((wall, entered)) = after.next_plain() else { break };
            let next = match entered {
                None if depth > floor => {
                    depth -= 1;
                    self.tree.parent(open)
                }
                Some(method) if depth < MAX_DEPTH && !trace.hides(method) => {
                    depth += 1;
                    let callee = self.tree.child(open, Frame::of(trace.method(method)));
                    self.tree[callee].calls += 1;
                    callee
                }
                _ => break,
            };
            self.tree[open].wall += wall;
            (events, open, elapsed, count) = (after, next, elapsed + wall.0, count + 1);
        }
        if count > 0 {
            (*rest, self.open, self.depth, self.waiting) = (events, open, depth, None);
            self.timeline.advance(&Interval { wall: Ticks(elapsed), ..Interval::default() }, count);
        }
    }

    /// Returns whether the event can follow those before it.
    #[inline(always)]
    fn event(&mut self, context: Context<'_>, event: &Event) -> bool {
        match event.action {
            Action::Enter(method) => {
                self.charge(context, &event.interval);
                self.depth += 1;
                if context.trace.hides(method) && self.depth > 1 {
                    self.tree[self.open].hidden += 1;
                    self.hidden.push(self.depth);
                } else {
                    let frame = Frame::of(context.trace.method(method));
                    self.open = self.tree.child(self.open, frame);
                    self.tree[self.open].calls += 1;
                }
                self.depth <= MAX_DEPTH + 1
            }
            Action::Return | Action::Throw if self.depth == 0 => false,
            Action::Return | Action::Throw => {
                self.charge(context, &event.interval);
                if self.hidden.pop_if(|depth| *depth == self.depth).is_none() {
                    self.tree[self.open].exceptions += u64::from(event.action == Action::Throw);
                    self.open = self.tree.parent(self.open);
                }
                self.depth -= 1;
                true
            }
            Action::Note(note) => {
                self.note(context, event.interval, note);
                true
            }
        }
    }

    /// An interval belongs to the call that was open before the event that ends it.
    #[inline(always)]
    fn charge(&mut self, context: Context<'_>, interval: &Interval) {
        if interval.off_cpu.0 != 0 {
            self.wait(context, *interval);
        }
        let counters = &mut self.tree[self.open];
        counters.wall += interval.wall;
        counters.agent += interval.agent;
        self.timeline.advance(interval, 1);
        self.waiting = None;
    }

    #[cold]
    fn wait(&mut self, context: Context<'_>, interval: Interval) {
        self.tree[self.open].off_cpu += interval.off_cpu;
        let scope = self.scope(context);
        let (cause, resource) = match (self.waiting, scope.wait) {
            _ if scope.borrowing => (Cause::Pool, self.pool),
            (Some(WaitCause::Lock(lock)), _) => (Cause::Lock, Some(lock)),
            (Some(WaitCause::Sleep), _) => (Cause::Sleep, None),
            (_, Some(wait)) => (wait.into(), None),
            (Some(WaitCause::Signal), None) => (Cause::Signal, None),
            (None, None) => (Cause::Unknown, None),
        };
        let episode = Episode { cause, resource, node: self.open };
        let blocked = self.timeline.wait(&interval, episode, &context.trace.pauses);
        if let Some(resource) = resource {
            self.contention.waited(resource, self.open, blocked);
        }
    }

    fn scope(&mut self, context: Context<'_>) -> Scope {
        for node in (self.scopes.len()..=self.open.index()).map(NodeId::at) {
            let method = &context.names.methods[self.tree.frame(node).method];
            let outer = self.scopes.get(self.tree.parent(node).index());
            self.scopes.push(outer.map(|outer| outer.enter(method)).unwrap_or_default());
        }
        self.scopes[self.open.index()]
    }

    #[inline(never)]
    fn note(&mut self, context: Context<'_>, interval: Interval, note: Note) {
        if let Note::Statement(text) | Note::Named(text) = note {
            self.relabel(context.trace.symbol(text));
        }
        self.charge(context, &interval);
        let counters = &mut self.tree[self.open];
        counters.notes += 1;
        match note {
            Note::HandOff(number) => {
                self.hand_offs.insert(number, self.open);
            }
            Note::Folded(calls) => {
                counters.folded = counters.folded.saturating_add(calls.saturating_sub(1));
            }
            Note::Waiting(cause) => self.waiting = Some(cause),
            Note::Pool(pool) => {
                self.pool = Some(pool);
                self.contention.borrowed(pool, self.open);
            }
            Note::Released { resource, kind, held } => {
                let end = self.timeline.now();
                let hold = super::Hold { resource, kind, start: end.since(held), end };
                self.contention.released(hold, self.open, self.header.detail.all_holds);
            }
            Note::Phase => {}
            Note::Blocked(_) => counters.notes -= 1,
            Note::Used { metric, extent, amount } => {
                // It has no probe of its own, so no fixed cost.
                counters.notes -= 1;
                let metric = Metric { name: context.trace.symbol(metric), extent };
                self.tree.amounts.add(self.open, metric, Amount::noted(extent, amount));
            }
            Note::Ticked(moved) => {
                // The first call takes the difference, so that the segment's total stays exact.
                let shift = Time::from(moved) - interval.wall.into();
                counters.notes -= 1;
                counters.shift += shift;
                self.tree[NodeId::ROOT].shift += Time::ZERO - shift;
            }
            Note::Moment | Note::Statement(_) | Note::Named(_) | Note::Unknown => {}
        }
    }

    /// Moves the open call to a sibling node of its own for `text`. The cost of each statement,
    /// and how often one place runs it, then come out of the tree like any other figure.
    fn relabel(&mut self, text: Symbol) {
        if self.depth > 0 && self.hidden.last() != Some(&self.depth) {
            self.tree[self.open].calls -= 1;
            let frame = Frame { text, ..self.tree.frame(self.open) };
            self.open = self.tree.child(self.tree.parent(self.open), frame);
            self.tree[self.open].calls += 1;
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
