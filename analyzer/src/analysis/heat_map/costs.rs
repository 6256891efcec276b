//! What is known of each cell's calls: the raw material for the tree of any set of cells.
//!
//! The factors that scale a sample to a whole trace are wrong for a part of it. So nothing is scaled
//! here. `selection.js` does that for the cells that a reader chooses, to their measured sums.
//!
//! Cells times call paths can be more than a page holds. Leaving out the small items would take time
//! from the methods that are called everywhere. Instead a small item is kept with a chance in
//! proportion to its time, and grows by as much, so that every sum is still right on average.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tracecast_trace::Level;

use super::CellKey;
use crate::Time;
use crate::collect::calls::{Cost, Frame, NodeId, Tree};
use crate::collect::sampled_tree::{Shape, merge_with_places};
use crate::collect::{Request, SampledStack, StackSums};
use crate::input::names::{MethodRef, Names};

const MOST_ITEMS: usize = 120_000;

/// `selection.js` has the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// A call of a request that kept them all.
    Kept = 0,
    /// A call that any request tells of, such as a long wait.
    Noted = 1,
    /// The first call of a thread whose other calls were not kept, and lie in its time.
    Unexplained = 2,
    Stack = 3,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Amount {
    pub cpu: Time,
    /// Only stack samples tell this from `waited`.
    pub queued: Time,
    pub waited: Time,
    /// Of calls, or of samples.
    pub count: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub cell: CellKey,
    pub source: Source,
    /// The call, or the innermost frame of the stack, in its transaction's tree.
    pub node: NodeId,
    /// The same for a call. For a stack, the call whose own time it shares.
    pub owner: NodeId,
    pub amount: Amount,
}

#[derive(Default)]
struct Transaction {
    calls: Tree<Cost>,
    stacks: StackSums,
    numbers: BTreeMap<SampledStack, usize>,
}

#[derive(Default)]
pub struct Costs {
    transactions: Vec<Transaction>,
    /// By the index of an exact node, or the number of a stack.
    items: FxHashMap<(CellKey, Source, usize), Amount>,
    thinnings: u64,
}

/// At the level `stacks` a request's one call stands for all of them.
pub fn has_all_calls(request: &Request<'_>) -> bool {
    request.has_calls() && request.trace.level > Level::Stacks
}

impl Costs {
    pub fn add(&mut self, names: &Names, cell: CellKey, request: &Request<'_>) {
        let count = self.transactions.len().max(cell.transaction + 1);
        self.transactions.resize_with(count, Transaction::default);
        let Transaction { calls, stacks, numbers } = &mut self.transactions[cell.transaction];
        let (mut places, is_kept) = (vec![NodeId::ROOT], has_all_calls(request));
        for call in request.calls.iter().skip(1) {
            let (handed_off, cost) = (call.frame.handed_off, call.cost);
            let frame = Frame { handed_off, ..call.frame.plain(names) };
            let node = calls.child(places[call.parent.index()], frame);
            calls[node] += cost;
            places.push(node);
            let source = match call.parent {
                _ if is_kept => Source::Kept,
                parent if parent == NodeId::ROOT || handed_off => Source::Unexplained,
                _ => Source::Noted,
            };
            self.items.entry((cell, source, node.index())).or_default().add(Amount {
                cpu: cost.cpu - cost.tracing(),
                queued: Time::ZERO,
                waited: cost.wall - cost.cpu,
                count: cost.calls as f64,
            });
        }
        let mut own = StackSums::default();
        own.add(request);
        stacks.absorb(&own);
        for (stack, it) in own.iter() {
            let next = numbers.len();
            let key = (cell, Source::Stack, *numbers.entry(stack).or_insert(next));
            let (cpu, queued, waited, count) = (it.cpu, it.queued, it.waited, it.samples() as f64);
            self.items.entry(key).or_default().add(Amount { cpu, queued, waited, count });
        }
        if self.items.len() > 4 * MOST_ITEMS {
            self.thin(2 * MOST_ITEMS);
        }
    }

    pub fn regroup(&mut self, joined: impl Fn(CellKey) -> CellKey) {
        for ((cell, source, index), amount) in std::mem::take(&mut self.items) {
            self.items.entry((joined(cell), source, index)).or_default().add(amount);
        }
    }

    /// Leaves about `count` items.
    fn thin(&mut self, count: usize) {
        let mut sizes = Vec::from_iter(self.items.values().map(Amount::size));
        sizes.sort_unstable_by(|a, b| b.total_cmp(a));
        // The largest are kept for sure, and the places that are left go to the rest by their sizes.
        let (mut rest, mut sure) = (sizes.iter().sum::<f64>(), 0);
        while sure + 1 < count && sizes[sure] * (count - sure) as f64 > rest {
            (rest, sure) = (rest - sizes[sure], sure + 1);
        }
        let least = (rest / (count - sure) as f64).max(f64::MIN_POSITIVE);
        self.thinnings += 1;
        let mut random = fastrand::Rng::with_seed(self.thinnings);
        self.items.retain(|_, amount| {
            let chance = (amount.size() / least).min(1.0);
            *amount = amount.over(chance);
            random.f64() < chance
        });
    }

    /// Gives the transactions' trees, the evidence, and whether that was thinned. The root and each
    /// first call of a thread get a [`MethodRef::NOT_KEPT`], for time that nothing explains.
    pub fn finish(mut self, names: &Names) -> (Vec<Tree<Cost>>, Vec<Evidence>, bool) {
        if self.items.len() > MOST_ITEMS {
            self.thin(MOST_ITEMS);
        }
        let (mut trees, mut places) = (Vec::new(), Vec::new());
        for Transaction { calls, stacks, numbers } in &self.transactions {
            let (mut tree, found) = merge_with_places(names, calls, stacks, Shape::Stacks);
            let is_first = |it: &NodeId| calls.parent(*it) == NodeId::ROOT;
            for node in calls.ids().filter(|it| is_first(it) || calls.frame(*it).handed_off) {
                let rest = tree.child(found.homes[node.index()], Frame::of(MethodRef::NOT_KEPT));
                // It is as large as it may become, so that it is not folded away.
                tree[rest] = calls[node];
            }
            let rest = tree.child(NodeId::ROOT, Frame::of(MethodRef::NOT_KEPT));
            tree[rest].wall = calls.totals()[0].wall;
            let mut by_number = vec![(NodeId::ROOT, NodeId::ROOT); numbers.len()];
            numbers.values().zip(found.stacks).for_each(|(&at, place)| by_number[at] = place);
            trees.push(tree);
            places.push((found.homes, by_number));
        }
        let mut evidence =
            Vec::from_iter(self.items.into_iter().map(|((cell, source, index), amount)| {
                let (homes, stacks) = &places[cell.transaction];
                let (owner, node) = match source {
                    Source::Stack => (homes[stacks[index].0.index()], stacks[index].1),
                    _ => (homes[index], homes[index]),
                };
                Evidence { cell, source, node, owner, amount }
            }));
        evidence.sort_by_key(|it| (it.cell, it.source, it.node));
        (trees, evidence, self.thinnings > 0)
    }
}

impl Amount {
    fn add(&mut self, other: Self) {
        self.cpu += other.cpu;
        self.queued += other.queued;
        self.waited += other.waited;
        self.count += other.count;
    }

    fn size(&self) -> f64 {
        self.cpu.0.abs() + self.queued.0 + self.waited.0.abs()
    }

    fn over(self, chance: f64) -> Self {
        let [cpu, queued, waited] = [self.cpu, self.queued, self.waited].map(|it| it / chance);
        Self { cpu, queued, waited, count: self.count / chance }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_rare_long_item_and_the_sum_of_many_short_ones() {
        let mut costs = Costs::default();
        let cell = CellKey { transaction: 0, row: 0, column: 0 };
        for index in 0..20_000 {
            let cpu = Time(if index == 0 { 1e9 } else { (index % 100) as f64 });
            let amount = Amount { cpu, count: 1.0, ..Amount::default() };
            costs.items.insert((cell, Source::Kept, index), amount);
        }
        costs.thin(2000);
        assert!((1800..2200).contains(&costs.items.len()), "{}", costs.items.len());
        assert_eq!(costs.items.remove(&(cell, Source::Kept, 0)).unwrap().cpu, Time(1e9));
        let short: Time = costs.items.values().map(|it| it.cpu).sum();
        assert!((0.93..1.07).contains(&(short.0 / 990_000.0)), "{short}");
    }
}
