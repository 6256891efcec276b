//! The calling-context tree of each transaction, which several analyses start from.

mod halves;
mod part;

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use tracecast_control::Glob;

use self::part::Part;
use super::libraries::too_few_samples;
use crate::Traces;
use crate::collect::calls::{Cost, Tree};
use crate::collect::sampled_tree::{self, Shape};
use crate::collect::{Counts, PerTransaction, Request, Scale, StackSums, State, Tally};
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

pub type Named = Vec<(Arc<str>, TransactionTrees)>;

/// By name.
pub fn of_requests(traces: &Traces, only: Option<&Glob>) -> Result<(Tally, Named)> {
    let (tally, all) = traces.replay_scaled(
        only,
        |all: &mut PerTransaction<TransactionTrees>, request, scale| {
            all.of(request.transaction).add(request, scale);
        },
    )?;
    Ok((tally, all.into_sorted()))
}

/// The trees of the transactions that `only` matches, and then those of threads outside requests.
pub fn gather(traces: &Traces, only: Option<&Glob>) -> Result<(Tally, Named)> {
    let (mut tally, mut gathered) = of_requests(traces, only)?;
    for (name, stacks) in traces.beside_transactions(only, &tally) {
        let incomplete = Part::of_stacks(stacks);
        gathered.push((name, TransactionTrees { incomplete, ..TransactionTrees::default() }));
    }
    let samples = gathered.iter().map(|(_, trees)| trees.stacks().total());
    tally.warnings.extend(too_few_samples(traces, samples));
    Ok((tally, gathered))
}

impl TransactionTrees {
    pub fn add(&mut self, request: &Request<'_>, scale: Scale) {
        self.counts.count(request);
        self.undisturbed.take();
        match request.state {
            State::Whole => self.whole.add(request, scale),
            State::Unfinished | State::Expired => self.running.add(request, scale),
            State::Disturbed => self.disturbed.add(request, scale),
            State::Incomplete => self.incomplete.add(request, scale),
        }
    }

    /// The trees to show, and how many requests they hold. What is left of incomplete requests is
    /// shown only if there is nothing else: a program's one long request may be all there is.
    pub fn shown(&self) -> (Vec<&Tree<Cost>>, u64) {
        match self.whole.requests + self.running.requests + self.disturbed.requests {
            0 => (vec![self.incomplete.tree()], self.counts.requests),
            requests => {
                (vec![self.whole.tree(), self.running.tree(), self.undisturbed()], requests)
            }
        }
    }

    fn undisturbed(&self) -> &Tree<Cost> {
        self.undisturbed.get_or_init(|| self.disturbed.tree().at_means_of(self.whole.tree()))
    }

    /// That of the whole requests comes first.
    pub fn all(&self) -> [&Tree<Cost>; 4] {
        [self.whole.tree(), self.running.tree(), self.undisturbed(), self.incomplete.tree()]
    }

    /// The shown requests whose times are as they were measured.
    fn timed(&self) -> Vec<&Part> {
        match self.whole.requests + self.running.requests {
            0 if self.disturbed.requests > 0 => vec![&self.disturbed],
            0 => vec![&self.incomplete],
            _ => vec![&self.whole, &self.running],
        }
    }

    /// The samples of the requests that are shown.
    pub fn stacks(&self) -> StackSums {
        let mut stacks = StackSums::default();
        self.timed().iter().flat_map(|part| &part.stacks).for_each(|it| stacks.absorb(it));
        stacks
    }

    /// The trees to show as one, with plain frames and with the sampled stacks in it. The stacks of
    /// requests that stand for themselves share out those requests' time alone.
    pub fn merged(&self, names: &Names, shape: Shape) -> Tree<Cost> {
        let parts = self.timed();
        let has_others = self.whole.requests + self.running.requests > 0;
        let [tree, apart] = [0, 1].map(|at| {
            let mut trees = Vec::from_iter(parts.iter().map(|part| part.halves()[at]));
            trees.extend((at == 0 && has_others).then(|| self.undisturbed()));
            let mut stacks = StackSums::default();
            parts.iter().for_each(|part| stacks.absorb(&part.stacks[at]));
            sampled_tree::merge(names, &trees, &stacks, shape)
        });
        halves::join(tree, &apart)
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
