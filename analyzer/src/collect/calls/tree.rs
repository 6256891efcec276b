//! A tree of call paths, with a value at each.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::{Amounts, Cost, Frame, Net};

/// How many children of a node are kept in its list.
const LISTED: u32 = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// Stands above the outermost calls, and is no call itself.
    pub const ROOT: Self = Self(0);

    #[inline]
    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Finding a child is done for every traced call. Hashing each would cost more than decoding it,
/// and a list alone is slow under a dispatcher with hundreds of callees. So a node lists its first
/// few children, which for most nodes is all of them, and only the others go into a table.
#[derive(Clone, Debug)]
pub struct Tree<T> {
    nodes: Vec<Node<T>>,
    unlisted: FxHashMap<(NodeId, Frame), NodeId>,
    pub amounts: Amounts,
}

/// The root is nobody's child or sibling, so it ends a list.
#[derive(Clone, Debug, Default)]
struct Node<T> {
    frame: Frame,
    parent: NodeId,
    first_child: NodeId,
    next_sibling: NodeId,
    listed: u32,
    /// A bit for each listed child, picked by its method. A new child mostly finds its own unset,
    /// and is spared the walk along the list, whose end the processor cannot predict.
    marks: u32,
    value: T,
}

impl<T: Default> Default for Tree<T> {
    fn default() -> Self {
        Self {
            nodes: vec![Node::default()],
            unlisted: FxHashMap::default(),
            amounts: Amounts::default(),
        }
    }
}

impl<T: Default> Tree<T> {
    /// Empties the tree and keeps its memory.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.nodes.push(Node::default());
        self.unlisted = FxHashMap::default();
        self.amounts.clear();
    }

    /// Finds the node, or makes it.
    #[inline(always)]
    pub fn child(&mut self, parent: NodeId, frame: Frame) -> NodeId {
        let Node { first_child, listed, marks, .. } = self.nodes[parent.index()];
        let mark = 1 << (frame.method.index() % u32::BITS as usize);
        let mut at = if marks & mark == 0 { NodeId::ROOT } else { first_child };
        while at != NodeId::ROOT {
            let node = &self.nodes[at.index()];
            if node.frame == frame {
                return at;
            }
            at = node.next_sibling;
        }
        let new = NodeId::at(self.nodes.len());
        if listed < LISTED {
            let parent = &mut self.nodes[parent.index()];
            (parent.first_child, parent.listed, parent.marks) = (new, listed + 1, marks | mark);
        } else if let Some(known) = self.unlisted(parent, frame, new) {
            return known;
        }
        self.nodes.push(Node { frame, parent, next_sibling: first_child, ..Node::default() });
        new
    }

    /// Finds the node in the table, or enters `new` there.
    #[inline(never)]
    fn unlisted(&mut self, parent: NodeId, frame: Frame, new: NodeId) -> Option<NodeId> {
        Some(*self.unlisted.entry((parent, frame)).or_insert(new)).filter(|&known| known != new)
    }
}

impl<T> Tree<T> {
    /// How many nodes there are, the root included.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Every node but the root, each after its parent.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<T> {
        (1..self.nodes.len()).map(NodeId::at)
    }

    #[inline]
    pub fn parent(&self, node: NodeId) -> NodeId {
        self.nodes[node.index()].parent
    }

    #[inline]
    pub fn frame(&self, node: NodeId) -> Frame {
        self.nodes[node.index()].frame
    }

    /// Every node but the root, depth first, with its level from 0. Heavy siblings go first.
    pub fn depth_first(&self, weight: impl Fn(NodeId) -> f64) -> Vec<(NodeId, usize)> {
        let mut by_parent: Vec<NodeId> = self.ids().collect();
        by_parent.sort_by(|&a, &b| {
            self.parent(a).cmp(&self.parent(b)).then(weight(b).total_cmp(&weight(a)))
        });
        let children = |parent: NodeId, level: usize| {
            let rest = &by_parent[by_parent.partition_point(|&node| self.parent(node) < parent)..];
            let count = rest.iter().take_while(|&&node| self.parent(node) == parent).count();
            rest[..count].iter().rev().map(move |&child| (child, level))
        };
        let mut order = Vec::with_capacity(by_parent.len());
        let mut pending: Vec<_> = children(NodeId::ROOT, 0).collect();
        while let Some((node, level)) = pending.pop() {
            order.push((node, level));
            pending.extend(children(node, level + 1));
        }
        order
    }
}

impl Tree<Cost> {
    /// Adds `other`, under the frames that `map` gives. Siblings that get one frame merge. Where
    /// it gives none, the node's time goes to its caller, and its callees move up.
    pub fn absorb(&mut self, other: &Self, map: impl Fn(Frame) -> Option<Frame>) {
        // Where each node's callees go, and whether they are on another thread than that place.
        let mut places = vec![(NodeId::ROOT, false)];
        for node in other.ids() {
            let (parent, crossed) = places[other.parent(node).index()];
            let handed_off = crossed || other.frame(node).handed_off;
            let mut cost = other[node];
            let place = match map(other.frame(node)) {
                Some(frame) => (self.child(parent, Frame { handed_off, ..frame }), false),
                None => {
                    cost = Cost { calls: 0, exceptions: 0, unfinished: 0, ..cost };
                    if handed_off {
                        let net = cost.net();
                        cost = Cost { cpu: net.cpu, ..Cost::default() }
                            .with_samples(net.samples, net.queued_samples);
                    }
                    (parent, handed_off)
                }
            };
            self[place.0] += cost;
            places.push(place);
        }
        let place = |node: NodeId| (places[node.index()].0, map(other.frame(node)).is_some());
        self.amounts.absorb(&other.amounts, place);
    }

    /// The same calls, each with the mean time that it has in `usual`, if it is there.
    pub fn at_means_of(&self, usual: &Self) -> Self {
        if self.size() == 1 {
            return self.clone();
        }
        let known = usual.ids().map(|node| ((usual.parent(node), usual.frame(node)), node));
        let known = FxHashMap::from_iter(known);
        let (mut tree, mut places) = (self.clone(), vec![Some(NodeId::ROOT)]);
        for node in self.ids() {
            let parent = places[self.parent(node).index()];
            let place = parent.and_then(|parent| known.get(&(parent, self.frame(node))).copied());
            if let Some(mean) = place.map(|it| usual[it]).filter(|it| it.calls > 0) {
                let Cost { wall, cpu, agent, probes, .. } =
                    mean.times(self[node].calls as f64 / mean.calls as f64);
                tree[node] = Cost { wall, cpu, agent, probes, ..self[node] };
            }
            places.push(place);
        }
        tree
    }

    /// The inclusive times, by [`NodeId::index`]: exactly a node's own plus its children's.
    pub fn totals(&self) -> Vec<Net> {
        let mut totals: Vec<Net> = self.nodes.iter().map(|node| node.value.net()).collect();
        for node in self.ids().rev() {
            let total = totals[node.index()];
            totals[self.parent(node).index()].add_callee(total, self.frame(node).handed_off);
        }
        totals
    }
}

impl<T> Index<NodeId> for Tree<T> {
    type Output = T;

    #[inline]
    fn index(&self, node: NodeId) -> &T {
        &self.nodes[node.index()].value
    }
}

impl<T> IndexMut<NodeId> for Tree<T> {
    #[inline]
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        &mut self.nodes[node.index()].value
    }
}
