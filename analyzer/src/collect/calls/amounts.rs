//! The amounts of named metrics at the nodes of a tree.
//!
//! They lie beside the nodes, in a table that stays empty for a trace without metrics.

use std::ops::AddAssign;

use rustc_hash::FxHashMap;
use tracecast_trace::Extent;

use super::{Cost, NodeId, Tree};
use crate::input::names::Metric;

/// What the notes at one node say of one metric.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    /// The part that the node's callers add to theirs: that of [`Extent::Own`] notes, and for an
    /// [`Extent::Call`] metric, that of the work which the node handed to other threads.
    pub own: f64,
    /// The sum of its [`Extent::Call`] notes, which holds its callees' on the same thread.
    pub spanned: f64,
    /// How many calls `spanned` is the sum of.
    pub spans: f64,
}

impl Amount {
    pub fn noted(extent: Extent, amount: u64) -> Self {
        match extent {
            Extent::Own => Self::own(amount as f64),
            Extent::Call => Self { own: 0.0, spanned: amount as f64, spans: 1.0 },
        }
    }

    pub fn own(own: f64) -> Self {
        Self { own, ..Self::default() }
    }

    pub fn times(self, weight: f64) -> Self {
        Self { own: self.own * weight, spanned: self.spanned * weight, spans: self.spans * weight }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.own += other.own;
        self.spanned += other.spanned;
        self.spans += other.spans;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Amounts(FxHashMap<(NodeId, Metric), Amount>);

impl Amounts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        if !self.is_empty() {
            self.0.clear();
        }
    }

    pub fn add(&mut self, node: NodeId, metric: Metric, amount: Amount) {
        *self.0.entry((node, metric)).or_default() += amount;
    }

    pub fn get(&self, node: NodeId, metric: Metric) -> Option<Amount> {
        self.0.get(&(node, metric)).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (NodeId, Metric, Amount)> {
        self.0.iter().map(|(&(node, metric), &amount)| (node, metric, amount))
    }

    /// Adds those of another tree. `place` gives each node's place in this one, and whether it is
    /// a node there itself. If not, the place is its caller's, whose spans already cover it.
    pub fn absorb(&mut self, other: &Self, place: impl Fn(NodeId) -> (NodeId, bool)) {
        for (node, metric, amount) in other.iter() {
            let (place, is_kept) = place(node);
            self.add(place, metric, if is_kept { amount } else { Amount::own(amount.own) });
        }
    }
}

impl Tree<Cost> {
    /// Each node's own amount, by [`NodeId::index`]. Only an [`Extent::Own`] metric has them.
    pub fn own_amounts(&self, metric: Metric) -> Vec<Option<f64>> {
        let own = |node| self.amounts.get(node, metric).filter(|_| metric.extent == Extent::Own);
        (0..self.size()).map(|index| own(NodeId::at(index)).map(|amount| amount.own)).collect()
    }

    /// Each node's amount with its callees' on all threads, by [`NodeId::index`].
    ///
    /// An [`Extent::Call`] metric is known only where it was noted. If just some of a node's
    /// finished calls have it, they stand for all.
    pub fn total_amounts(&self, metric: Metric) -> Vec<Option<f64>> {
        let at = |index| self.amounts.get(NodeId::at(index), metric);
        let mut totals: Vec<_> = (0..self.size()).map(|index| at(index).map(|it| it.own)).collect();
        for node in self.ids().rev() {
            if let Some(total) = totals[node.index()] {
                *totals[self.parent(node).index()].get_or_insert(0.0) += total;
            }
        }
        if metric.extent == Extent::Call {
            for (index, total) in totals.iter_mut().enumerate() {
                let cost = &self[NodeId::at(index)];
                let finished = cost.calls.saturating_sub(cost.unfinished) as f64;
                *total = at(index)
                    .filter(|it| it.spans > 0.0)
                    .map(|it| total.unwrap_or(0.0) + it.spanned * (finished / it.spans).max(1.0));
            }
        }
        totals
    }
}
