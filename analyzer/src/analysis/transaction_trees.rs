//! The calling-context tree of each transaction, which several analyses start from.

use crate::calls::{CallTree, Cost, Tree};
use crate::replay::{Counts, Request, State};

#[derive(Debug, Default)]
pub struct TransactionTrees {
    pub counts: Counts,
    whole: CallTree,
    /// Unfinished and expired requests: right as far as they go.
    running: CallTree,
    incomplete: CallTree,
}

impl TransactionTrees {
    pub fn add(&mut self, request: &Request<'_>) {
        self.counts.count(request.state);
        let tree = match request.state {
            State::Whole => &mut self.whole,
            State::Unfinished | State::Expired => &mut self.running,
            State::Incomplete => &mut self.incomplete,
        };
        tree.add(request.calls);
        if request.has_amounts() {
            tree.add_amounts(&request.amounts(), 1.0);
        }
    }

    /// The trees to show, and how many requests they hold. What is left of incomplete requests is
    /// shown only if there is nothing else: a program's one long request may be all there is.
    pub fn shown(&self) -> (Vec<&Tree<Cost>>, u64) {
        match self.counts.requests - self.counts.incomplete_requests {
            0 => (vec![&self.incomplete.tree], self.counts.requests),
            requests => (vec![&self.whole.tree, &self.running.tree], requests),
        }
    }

    /// The tree to take means from, and how many requests it holds: the best kind that there is.
    pub fn best(&self) -> (&Tree<Cost>, u64) {
        match (self.counts.whole(), self.counts.requests - self.counts.incomplete_requests) {
            (0, 0) => (&self.incomplete.tree, self.counts.requests),
            (0, running) => (&self.running.tree, running),
            (whole, _) => (&self.whole.tree, whole),
        }
    }
}
