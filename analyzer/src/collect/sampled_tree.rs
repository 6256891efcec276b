//! One tree of exact calls and sampled frames.
//!
//! A stack is matched to the exact tree by its methods, so the samples of every request count,
//! also those of requests that kept no calls. An exact call's own time is then shared among the
//! stacks that end beneath it. No time is made or lost that way, and the totals of exact calls stay
//! as they were measured.
//!
//! The frames between two exact calls are callers of the inner one, and must hold its time. But its
//! samples may show several such routes, and its count cannot be told apart by them. So it hangs
//! where its routes part. Only a call of a service, such as a query, is shared among its routes if no
//! probe tells which of the application's methods made it. That matters more than its count, which
//! it then lacks: a route with most of the time may have few of the calls.

use rustc_hash::FxHashMap;
use tracecast_control::hook::Role;
use tracecast_trace::CodeOrigin;

use super::calls::{Cost, Frame, NodeId, Tree};
use super::stack_sums::{SampledStack, StackSums, Weights};
use crate::Time;
use crate::input::names::{MethodRef, Names};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// An exact call is one node, and a request's first call is at the top.
    Calls,
    /// The same, but a shared call keeps its count where its routes part, so that counts add up.
    Counted,
    /// Each sample has its whole stack, so a sum by method is right for every frame. An exact
    /// call's count is at one of its nodes.
    Stacks,
}

/// Where a stack lies in the exact tree.
struct Path {
    frames: Vec<MethodRef>,
    /// The exact calls on it, each with the range of the frames that lead up to it. Its own frame
    /// follows those, but for a first call that the stack does not show.
    calls: Vec<(NodeId, usize, usize)>,
    /// Where the frames beneath the last of them begin.
    tail: usize,
}

/// What the samples say of one exact call.
#[derive(Clone, Default)]
struct Seen {
    /// Of the samples that end beneath it, and beneath none of its exact callees.
    own: Weights,
    /// The frames that all its routes start with.
    common: Option<Vec<MethodRef>>,
    has_several_routes: bool,
    /// A method of the application lies on one of them.
    has_unprobed_caller: bool,
    heaviest: (Time, Vec<MethodRef>),
}

/// `calls`, with plain frames, and the stacks of `sums` in it.
pub fn merge(names: &Names, calls: &[&Tree<Cost>], sums: &StackSums, shape: Shape) -> Tree<Cost> {
    let mut exact = Tree::default();
    calls.iter().for_each(|tree| exact.absorb(tree, |frame| Some(frame.plain(names))));
    if sums.is_empty() { exact } else { merge_with_places(names, &exact, sums, shape).0 }
}

/// Where the parts of a merged tree went.
pub struct Places {
    /// By exact node.
    pub homes: Vec<NodeId>,
    /// In the order of the sums: the exact node whose time a stack shares, and where the stack ends.
    pub stacks: Vec<(NodeId, NodeId)>,
}

/// The same for one tree, whose frames are plain already.
pub fn merge_with_places(
    names: &Names,
    exact: &Tree<Cost>,
    sums: &StackSums,
    shape: Shape,
) -> (Tree<Cost>, Places) {
    Merger::new(names, exact).merge(sums, shape)
}

struct Merger<'a> {
    names: &'a Names,
    exact: &'a Tree<Cost>,
    children: FxHashMap<(NodeId, MethodRef), NodeId>,
    /// The costliest call with which a segment begins, by its frame, and by whether it is a task.
    starts: FxHashMap<Frame, NodeId>,
    any_start: [Option<NodeId>; 2],
    is_service: Vec<bool>,
}

impl<'a> Merger<'a> {
    fn new(names: &'a Names, exact: &'a Tree<Cost>) -> Self {
        let totals = exact.totals();
        let mut nodes = Vec::from_iter(exact.ids());
        nodes.sort_by(|a, b| totals[b.index()].wall.descending(totals[a.index()].wall));
        let (mut children, mut starts) = (FxHashMap::default(), FxHashMap::default());
        let mut any_start = [None; 2];
        for node in nodes {
            let (frame, parent) = (exact.frame(node), exact.parent(node));
            if frame.handed_off || parent == NodeId::ROOT {
                starts.insert(frame, node);
                any_start[usize::from(frame.handed_off)] = Some(node);
            } else {
                children.insert((parent, frame.method), node);
            }
        }
        let is_service = (0..exact.size()).map(|index| {
            let mut roles = names.methods.roles(exact.frame(NodeId::at(index)).method);
            roles.any(|role| role.is_jdbc() || role == Role::Call)
        });
        Self { names, exact, children, starts, any_start, is_service: is_service.collect() }
    }

    fn merge(&self, sums: &StackSums, shape: Shape) -> (Tree<Cost>, Places) {
        let (exact, seen) = (self.exact, self.survey(sums, shape));
        let is_shared = |node: NodeId| {
            let seen = &seen[node.index()];
            self.is_service[node.index()] && seen.has_several_routes && seen.has_unprobed_caller
        };
        let (mut tree, mut homes) = (Tree::<Cost>::default(), vec![NodeId::ROOT]);
        tree[NodeId::ROOT] = exact[NodeId::ROOT];
        for node in exact.ids() {
            let Seen { common, heaviest, .. } = &seen[node.index()];
            let is_moved = is_shared(node) && shape != Shape::Counted;
            let route = if is_moved { Some(&heaviest.1) } else { common.as_ref() };
            let mut add = |route: Option<&Vec<MethodRef>>, cost| {
                let caller = homes[exact.parent(node).index()];
                let caller = descend(&mut tree, caller, route.map_or(&[], Vec::as_slice));
                let added = tree.child(caller, exact.frame(node));
                tree[added] += cost;
                added
            };
            let mut cost = exact[node];
            if is_shared(node) && shape == Shape::Calls {
                // No sample tells on which route a call threw.
                let Cost { exceptions, unfinished, is_estimate, .. } = cost;
                let failures = Cost { exceptions, unfinished, is_estimate, ..Cost::default() };
                if failures.has_uncounted_failures() {
                    add(common.as_ref(), failures);
                }
                cost = Cost { calls: 0, exceptions: 0, unfinished: 0, ..cost };
            }
            let home = add(route, cost);
            homes.push(home);
        }
        tree.amounts.absorb(&exact.amounts, |node| (homes[node.index()], true));

        let mut stacks = Vec::new();
        for (stack, weights) in sums.iter() {
            let Path { frames, calls, tail } = self.path(stack, shape);
            let (node, from, to) = calls.last().copied().unwrap_or_default();
            let cost = match node {
                NodeId::ROOT => Cost { wall: weights.wall(), cpu: weights.cpu, ..Cost::default() },
                _ => share(&exact[node], &seen[node.index()].own, &weights),
            };
            let mut follow = |caller, &(node, from, to): &(NodeId, usize, usize)| {
                let frame = exact.frame(node);
                let caller = descend(&mut tree, caller, &frames[from..to]);
                if frame.handed_off { homes[node.index()] } else { tree.child(caller, frame) }
            };
            let mut place = homes[node.index()];
            if shape == Shape::Stacks {
                place = calls.iter().fold(NodeId::ROOT, follow);
            } else if is_shared(node) {
                place = follow(homes[exact.parent(node).index()], &(node, from, to));
            }
            if node != NodeId::ROOT {
                let home = &mut tree[homes[node.index()]];
                (home.wall, home.cpu) = (home.wall - cost.wall, home.cpu - cost.cpu);
            }
            let leaf = descend(&mut tree, place, &frames[tail..]);
            stacks.push((node, leaf));
            tree[leaf] += cost.with_samples(weights.samples(), weights.running - weights.on_core);
        }
        (tree, Places { homes, stacks })
    }

    fn survey(&self, sums: &StackSums, shape: Shape) -> Vec<Seen> {
        let mut all = vec![Seen::default(); self.exact.size()];
        for (stack, weights) in sums.iter() {
            let Path { frames, calls, .. } = self.path(stack, shape);
            for &(node, from, to) in &calls {
                let (seen, route) = (&mut all[node.index()], &frames[from..to]);
                let common = seen.common.get_or_insert_with(|| route.to_vec());
                seen.has_several_routes |= *common != route;
                seen.has_unprobed_caller |= route
                    .iter()
                    .any(|&it| self.names.methods[it].origin == CodeOrigin::Application);
                common.truncate(common.iter().zip(route).take_while(|(a, b)| a == b).count());
                if weights.wall() >= seen.heaviest.0 {
                    seen.heaviest = (weights.wall(), route.to_vec());
                }
            }
            all[calls.last().map_or(0, |call| call.0.index())].own += weights;
        }
        all
    }

    fn path(&self, SampledStack { stack, first }: SampledStack, shape: Shape) -> Path {
        let frames = self.names.stacks.frames(stack);
        let Some(first) = first else { return Path { frames, calls: Vec::new(), tail: 0 } };
        // Without its outer frames, nothing says where a method on the stack was called from.
        let searched = if frames.first() == Some(&MethodRef::CUT) { &[] } else { &frames[..] };
        let start = |method| self.starts.get(&Frame { method, ..first }).copied();
        let shown = searched.iter().enumerate().find_map(|(at, &it)| Some((at, start(it)?)));
        let (mut calls, mut tail) = match shown {
            Some((at, node)) if shape == Shape::Stacks && !first.handed_off => {
                (vec![(node, 0, at)], at + 1)
            }
            Some((at, node)) => (vec![(node, at, at)], at + 1),
            None => {
                let alike = self.any_start[usize::from(first.handed_off)];
                let node =
                    start(self.names.methods[first.method].java).or(alike).or(self.any_start[0]);
                (Vec::from_iter(node.map(|node| (node, 0, 0))), 0)
            }
        };
        for (at, &method) in searched.iter().enumerate().skip(tail) {
            if let Some(&node) = calls.last().and_then(|it| self.children.get(&(it.0, method))) {
                calls.push((node, tail, at));
                tail = at + 1;
            }
        }
        Path { frames, calls, tail }
    }
}

fn descend(tree: &mut Tree<Cost>, from: NodeId, frames: &[MethodRef]) -> NodeId {
    frames.iter().fold(from, |caller, &method| tree.child(caller, Frame::of(method)))
}

/// The part of a call's own time that goes to some of its samples. A running sample takes no more
/// time off the CPU than it shows, and a waiting one no more than its share of what all show. So a
/// wait that no sample saw stays with the call, as does run queue that the samples understate.
fn share(cost: &Cost, all: &Weights, some: &Weights) -> Cost {
    let net = cost.net();
    let off_cpu = net.wall.less(net.cpu);
    let cpu = net.cpu * some.share_of_cpu(all);
    let shown = all.queued + all.waited;
    let queueing = off_cpu.share_of(shown).unwrap_or(0.0).min(1.0);
    let waited = off_cpu * some.waited.share_of(shown).unwrap_or(0.0);
    Cost { wall: cpu + some.queued * queueing + waited, cpu, ..Cost::default() }
}
