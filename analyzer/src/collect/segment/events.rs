//! What each event does to its segment.

use tracecast_trace::{Action, Event, Events, Interval, MAX_DEPTH, Note, Piece, Ticks, WaitCause};

use super::Segment;
use crate::Time;
use crate::collect::calls::{Amount, Frame, NodeId};
use crate::collect::{Cause, Context, Episode, Hold};
use crate::input::TraceFile;
use crate::input::names::{Metric, Scope, Symbol};

impl Segment {
    pub(in crate::collect) fn take(&mut self, context: Context<'_>, piece: &Piece<'_>) {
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
    pub(super) fn charge(&mut self, context: Context<'_>, interval: &Interval) {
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
                let hold = Hold { resource, kind, start: end.since(held), end };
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
}
