//! Adds what the walker tells to a segment's tree and timeline.

use tracecast_trace::FragmentHeader;

use super::Segment;
use crate::Time;
use crate::collect::Episode;
use crate::collect::calls::{Amount, Frame, NodeId};
use crate::input::names::MethodRef;
use crate::walk::{Clock, Exit, Fact, Listener, Step, Wait};

impl Listener for Segment {
    type Call = NodeId;

    fn fragment(&mut self, header: &FragmentHeader) {
        self.header = *header;
    }

    #[inline(always)]
    fn stepped(&mut self, node: NodeId, step: &Step) {
        let counters = &mut self.tree[node];
        counters.wall += step.interval.wall;
        counters.agent += step.interval.agent;
        counters.probes += step.probes;
    }

    #[cold]
    fn waited(&mut self, node: NodeId, step: &Step, wait: &Wait) {
        self.tree[node].off_cpu += step.interval.off_cpu;
        self.timeline.reach(step.from);
        let Wait { cause, resource, destination, .. } = *wait;
        self.timeline.wait(wait, Episode { cause, resource, destination, node });
        if let Some(resource) = wait.resource {
            self.contention.waited(resource, node, wait.blocked.into());
        }
    }

    #[inline(always)]
    fn entered(&mut self, caller: NodeId, method: MethodRef, _: Clock) -> NodeId {
        let node = self.tree.child(caller, Frame::of(method));
        self.tree[node].calls += 1;
        node
    }

    #[inline(always)]
    fn left(&mut self, node: NodeId, exit: Exit, _: Clock) {
        match exit {
            Exit::Returned => {}
            Exit::Threw => self.tree[node].exceptions += 1,
            Exit::Unfinished => self.tree[node].unfinished += 1,
        }
    }

    fn noted(&mut self, node: &mut NodeId, fact: Fact, at: Clock) {
        match fact {
            // The call moves to a sibling node of its own for the text. The cost of each statement,
            // and how often one place runs it, then come out of the tree like any other figure.
            Fact::Text(text) => {
                self.tree[*node].calls -= 1;
                let frame = Frame { text, ..self.tree.frame(*node) };
                *node = self.tree.child(self.tree.parent(*node), frame);
                self.tree[*node].calls += 1;
            }
            Fact::HandOff(number) => _ = self.hand_offs.insert(number, *node),
            Fact::Folded(calls) => {
                let folded = &mut self.tree[*node].folded;
                *folded = folded.saturating_add(calls.saturating_sub(1));
            }
            Fact::Borrowing(pool) => self.contention.borrowed(pool, *node),
            Fact::Released(hold) => {
                self.contention.released(hold, *node, self.header.detail.all_holds);
            }
            Fact::Sent { .. } | Fact::Answered { .. } => {
                self.contention.call_notes.add(fact, at.now)
            }
            Fact::Used(metric, amount) => {
                self.tree.amounts.add(*node, metric, Amount::noted(metric.extent, amount));
            }
            // The first call takes the difference, so that the segment's total stays exact.
            Fact::Shifted(shift) => {
                self.tree[*node].shift += shift;
                self.tree[NodeId::ROOT].shift += Time::ZERO - shift;
            }
            Fact::Waiting(_) | Fact::Phase | Fact::Blocked(_) => {}
        }
    }
}
