//! Calling-context trees.
//!
//! A tree is a flat list in which each node comes after its parent. A pass forwards carries
//! context down and a pass backwards sums costs up, so nothing recurses, however deep the calls.

mod amounts;
mod cost;
mod tree;

pub use amounts::{Amount, Amounts};
pub use cost::{Cost, Net};
pub use tree::{NodeId, Tree};

use crate::input::names::{MethodRef, Names, Symbol};

/// What tells a call from its siblings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frame {
    pub method: MethodRef,
    /// The SQL of a JDBC call, or the name that an entry point goes by.
    pub text: Symbol,
    /// It is an outermost call of a segment other than its request's first.
    pub handed_off: bool,
}

impl Frame {
    #[inline]
    pub fn of(method: MethodRef) -> Self {
        Self { method, text: Symbol::NONE, handed_off: false }
    }

    /// The same for all calls of one Java method.
    pub fn plain(self, names: &Names) -> Self {
        Self::of(names.methods[self.method].java)
    }
}

/// The calls that one request made along one path. Its list starts with a [`NodeId::ROOT`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Call {
    pub parent: NodeId,
    pub frame: Frame,
    pub cost: Cost,
}

/// For each call, the method that a developer would call its place: the nearest at or above it
/// among those of the highest [`crate::input::names::Standing`].
pub fn sites(names: &Names, calls: &[Call]) -> Vec<MethodRef> {
    let mut sites: Vec<MethodRef> = Vec::with_capacity(calls.len());
    for call in calls {
        let method = &names.methods[call.frame.method];
        let above = sites.get(call.parent.index()).copied();
        let better = above.filter(|&above| names.methods[above].standing > method.standing);
        sites.push(better.unwrap_or(method.java));
    }
    sites
}

/// The calls of many requests, summed by path.
#[derive(Debug, Default)]
pub struct CallTree {
    pub tree: Tree<Cost>,
    /// The node of each call of the last request.
    places: Vec<NodeId>,
    /// By node, the one that came next when it was last used. Requests mostly make the same calls
    /// in the same order, so that one is tried before a search.
    successors: Vec<NodeId>,
}

impl CallTree {
    pub fn add(&mut self, calls: &[Call]) {
        self.add_as(calls, |cost| cost);
    }

    /// `weigh` gets each call's cost, in order.
    pub fn add_as(&mut self, calls: &[Call], mut weigh: impl FnMut(Cost) -> Cost) {
        self.places.resize(calls.len(), NodeId::ROOT);
        self.successors.resize(self.tree.size(), NodeId::ROOT);
        let mut last = NodeId::ROOT;
        for (index, call) in calls.iter().enumerate().skip(1) {
            let parent = self.places[call.parent.index()];
            let mut node = self.successors[last.index()];
            let is_same = self.tree.parent(node) == parent && self.tree.frame(node) == call.frame;
            if node == NodeId::ROOT || !is_same {
                node = self.tree.child(parent, call.frame);
                self.successors.resize(self.tree.size(), NodeId::ROOT);
                self.successors[last.index()] = node;
            }
            (self.places[index], last) = (node, node);
            self.tree[node] += weigh(call.cost);
        }
    }

    /// Adds the amounts of the calls that were added last.
    pub fn add_amounts(&mut self, amounts: &Amounts, weight: f64) {
        for (call, metric, amount) in amounts.iter() {
            self.tree.amounts.add(self.places[call.index()], metric, amount.times(weight));
        }
    }
}
