//! The calling-context tree of each transaction, which several analyses start from.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use tracecast_control::Glob;

use super::libraries::too_few_samples;
use crate::Traces;
use crate::collect::calls::{CallTree, Cost, NodeId, Tree};
use crate::collect::sampled_tree::{self, Shape};
use crate::collect::{Counts, PerTransaction, Request, StackSums, State, Tally};
use crate::input::names::Names;

#[derive(Debug, Default)]
pub struct TransactionTrees {
    pub counts: Counts,
    whole: Part,
    /// Unfinished and expired requests: right as far as they go.
    running: Part,
    incomplete: Part,
    disturbed: Part,
    /// Their calls, at the times of the whole requests'.
    undisturbed: OnceLock<Tree<Cost>>,
}

/// The trees of the transactions that `only` matches, and then those of threads outside requests.
pub fn gather(
    traces: &Traces,
    only: Option<&Glob>,
) -> Result<(Tally, Vec<(Arc<str>, TransactionTrees)>)> {
    let mut gathered = PerTransaction::<TransactionTrees>::default();
    let mut tally =
        traces.replay_only(only, |request| gathered.of(request.transaction).add(request))?;
    let mut gathered = gathered.into_sorted();
    for (name, stacks) in traces.beside_transactions(only, &tally) {
        let incomplete = Part { stacks, ..Part::default() };
        gathered.push((name, TransactionTrees { incomplete, ..TransactionTrees::default() }));
    }
    let samples = gathered.iter().map(|(_, trees)| trees.stacks().total());
    tally.warnings.extend(too_few_samples(traces, samples));
    Ok((tally, gathered))
}

/// The requests in one state.
///
/// Where only a sample has its calls, each of those counts by its weight, since the share may have
/// changed along the way. The sum is then scaled to the number of requests, which is known exactly.
#[derive(Debug, Default)]
struct Part {
    requests: u64,
    sampled: u64,
    weight: u64,
    sample: CallTree,
    /// The first calls, with their requests' whole cost, for as long as there is no sample.
    roots: Tree<Cost>,
    scaled: OnceLock<Tree<Cost>>,
    /// Of all its requests, with calls or without.
    stacks: StackSums,
}

impl Part {
    fn add(&mut self, request: &Request<'_>) {
        let weight = request.weight();
        self.requests += 1;
        self.scaled.take();
        self.stacks.add(request);
        if weight > 0 {
            (self.sampled, self.weight) = (self.sampled + 1, self.weight + weight);
            self.sample.add_weighted(request.calls, weight);
            if request.has_amounts() {
                self.sample.add_amounts(&request.amounts(), weight as f64);
            }
        } else if let Some(first) = request.calls.get(1).filter(|_| self.weight == 0) {
            let Cost { cpu, agent, probes, .. } = request.cost();
            let wall = request.finish().since(request.start).into();
            let root = self.roots.child(NodeId::ROOT, first.frame);
            self.roots[root] += Cost { calls: 1, wall, cpu, agent, probes, ..first.cost };
        }
    }

    fn tree(&self) -> &Tree<Cost> {
        let scale = || self.sample.tree.scaled(self.requests as f64 / self.weight as f64);
        match self.weight {
            0 => &self.roots,
            weight if weight == self.requests && weight == self.sampled => &self.sample.tree,
            _ => self.scaled.get_or_init(scale),
        }
    }
}

impl TransactionTrees {
    pub fn add(&mut self, request: &Request<'_>) {
        self.counts.count(request);
        self.undisturbed.take();
        match request.state {
            State::Whole => self.whole.add(request),
            State::Unfinished | State::Expired => self.running.add(request),
            State::Disturbed => self.disturbed.add(request),
            State::Incomplete => self.incomplete.add(request),
        }
    }

    /// The trees to show, and how many requests they hold. What is left of incomplete requests is
    /// shown only if there is nothing else: a program's one long request may be all there is.
    pub fn shown(&self) -> (Vec<&Tree<Cost>>, u64) {
        let undisturbed = || self.disturbed.tree().at_means_of(self.whole.tree());
        let undisturbed = self.undisturbed.get_or_init(undisturbed);
        match self.whole.requests + self.running.requests + self.disturbed.requests {
            0 => (vec![self.incomplete.tree()], self.counts.requests),
            requests => (vec![self.whole.tree(), self.running.tree(), undisturbed], requests),
        }
    }

    /// The samples of the requests that are shown.
    pub fn stacks(&self) -> StackSums {
        let mut stacks = self.whole.stacks.clone();
        match self.whole.requests + self.running.requests {
            0 if self.disturbed.requests > 0 => stacks.absorb(&self.disturbed.stacks),
            0 => stacks.absorb(&self.incomplete.stacks),
            _ => stacks.absorb(&self.running.stacks),
        }
        stacks
    }

    /// The trees to show as one, with plain frames and with the sampled stacks in it.
    pub fn merged(&self, names: &Names, shape: Shape) -> Tree<Cost> {
        sampled_tree::merge(names, &self.shown().0, &self.stacks(), shape)
    }

    /// The tree to take means from, and how many requests it holds: the best kind that there is.
    pub fn best(&self) -> (&Tree<Cost>, u64) {
        let best = [&self.whole, &self.running, &self.disturbed]
            .into_iter()
            .find(|part| part.requests > 0);
        let best = best.unwrap_or(&self.incomplete);
        (best.tree(), best.requests)
    }
}
