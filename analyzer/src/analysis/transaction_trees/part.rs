//! The tree of one transaction's requests in one state, estimated if only some kept their calls.

mod counts;

use std::sync::OnceLock;

use super::halves;
use crate::Time;
use crate::collect::calls::{CallTree, Cost, Frame, NodeId, Tree};
use crate::collect::{Request, Scale, StackSums};
use crate::input::StackSample;
use crate::input::names::{MethodRef, Symbol};

/// A request stands for no whole number of others, so a sample's calls are summed in such parts.
const PARTS_OF_A_CALL: f64 = 65_536.0;
/// A request without calls may have some, such as its first ones. Their counts are partial, so only
/// those that took this long each are shown.
const LONG_CALL: Time = Time(1e6);
/// But it counts all the statements of a loop, which has at least this many of one text.
const LOOP: u64 = 5;
/// Any request tells of a wait that is this long.
const LONG_WAIT: Time = Time(5e6);

#[derive(Debug, Default)]
pub struct Part {
    pub requests: u64,
    /// For each of the [`Part::halves`].
    pub stacks: [StackSums; 2],
    /// The sample, each request by its [`Scale`].
    sample: CallTree,
    /// What the other requests stand for themselves.
    apart: Tree<Cost>,
    apart_requests: u64,
    /// The counts that the sample has for other requests, of calls whose long waits stand only for
    /// themselves.
    surplus: CallTree,
    /// Of all the requests, if their tree is an estimate.
    total: Option<Cost>,
    estimate: OnceLock<Estimate>,
}

#[derive(Debug)]
struct Estimate {
    halves: [Tree<Cost>; 2],
    whole: Tree<Cost>,
}

impl Part {
    pub fn of_stacks(stacks: StackSums) -> Self {
        Self { stacks: [stacks, StackSums::default()], ..Self::default() }
    }

    pub fn add(&mut self, request: &Request<'_>, scale: Scale) {
        self.requests += 1;
        self.estimate.take();
        if scale.is_estimate {
            *self.total.get_or_insert_default() += request.cost();
        }
        if scale.count == 0.0 {
            return self.add_apart(request, scale);
        }
        self.stacks[0].add(request);
        if scale.is_estimate {
            let mut costs = scaled_costs(request, scale);
            let count = |count: u64| (count as f64 * scale.count * PARTS_OF_A_CALL).round() as u64;
            self.sample
                .add_as(request.calls, |cost| with_counts(costs.next().unwrap_or(cost), count));
            self.add_surplus(request, scale);
        } else {
            self.sample.add(request.calls);
        }
        if request.has_amounts() {
            self.sample.add_amounts(&request.amounts(), scale.count);
        }
    }

    fn add_surplus(&mut self, request: &Request<'_>, scale: Scale) {
        let mut alone = request.segments.iter().filter(|it| scale.waits_alone(it)).peekable();
        if scale.count <= 1.0 || alone.peek().is_none() {
            return;
        }
        let mut waits = vec![Time::ZERO; request.calls.len()];
        for index in alone.flat_map(|segment| segment.calls()).rev() {
            let (call, callees) = (&request.calls[index], waits[index]);
            let wait = callees + (call.cost.wall - call.cost.cpu);
            waits[index] = wait;
            if !call.frame.handed_off {
                waits[call.parent.index()] += wait;
            }
        }
        let mut waits = waits.into_iter().skip(1);
        self.surplus.add_as(request.calls, |cost| {
            let is_long = waits.next().is_some_and(|wait| wait >= LONG_WAIT * cost.calls as f64);
            let others = if is_long { (scale.count - 1.0) * PARTS_OF_A_CALL } else { 0.0 };
            Cost { calls: (cost.calls as f64 * others) as u64, ..Cost::default() }
        });
    }

    /// Time that neither calls nor stack samples explain gets a node of its own. In the first call
    /// it would pass for that method's own.
    fn add_apart(&mut self, request: &Request<'_>, scale: Scale) {
        let is_apart = |sample: &StackSample| {
            let segments = request.segments;
            let at = segments.binary_search_by_key(&sample.segment, |it| it.header.segment);
            let Some(time) = at.ok().map(|at| scale.of(&segments[at])) else {
                return !scale.has_sample;
            };
            (if sample.cpu().is_some() { time.cpu } else { time.wait }) > 0.0
        };
        self.stacks[0].add_where(request, |sample| !is_apart(sample));
        self.stacks[1].add_where(request, is_apart);

        let mut costs = vec![Cost::default()];
        costs.extend(scaled_costs(request, scale));
        let mut has_time = Vec::from_iter(costs.iter().map(|cost| cost.wall > Time::ZERO));
        for (index, call) in request.calls.iter().enumerate().skip(1).rev() {
            has_time[call.parent.index()] |= has_time[index];
        }
        self.apart_requests += u64::from(has_time[0]);
        let has_calls = request.has_calls();
        let is_unexplained =
            scale.has_sample && !has_calls && !request.samples().iter().any(is_apart);
        let mut places = vec![NodeId::ROOT; costs.len()];
        for (index, call) in request.calls.iter().enumerate().skip(1) {
            let is_first = call.parent == NodeId::ROOT;
            if !has_time[index] && (scale.has_sample || !is_first) {
                continue;
            }
            let mut node = places[call.parent.index()];
            let mut cost = Cost { is_estimate: scale.has_sample || !is_first, ..costs[index] };
            let is_long = call.cost.wall >= LONG_CALL * call.cost.calls as f64;
            let is_loop = call.frame.text != Symbol::NONE && call.cost.calls >= LOOP;
            if has_calls || is_first || call.frame.handed_off || is_long || is_loop {
                node = self.apart.child(node, call.frame);
            } else {
                cost = Cost { is_estimate: scale.has_sample, ..with_counts(cost, |_| 0) };
            }
            if is_first && is_unexplained {
                node = self.apart.child(node, Frame::of(MethodRef::NOT_KEPT));
                cost.exceptions = 0;
            }
            self.apart[node] += cost;
            places[index] = node;
        }
    }

    pub fn tree(&self) -> &Tree<Cost> {
        self.estimate().map_or(&self.sample.tree, |estimate| &estimate.whole)
    }

    /// The sample's part of the tree, and that of the requests that stand for themselves.
    pub fn halves(&self) -> [&Tree<Cost>; 2] {
        self.estimate().map_or([&self.sample.tree, &self.apart], |it| it.halves.each_ref())
    }

    fn estimate(&self) -> Option<&Estimate> {
        let total = self.total?;
        Some(self.estimate.get_or_init(|| {
            let (mut sample, mut apart) = (self.sample.tree.clone(), self.apart.clone());
            let share = self.apart_requests as f64 / self.requests as f64;
            counts::reconcile(&mut sample, &mut apart, &self.surplus.tree, share);
            let count =
                |parts: u64| ((parts as f64 / PARTS_OF_A_CALL).round() as u64).max(parts.min(1));
            for node in sample.ids() {
                sample[node] = Cost { is_estimate: true, ..with_counts(sample[node], count) };
            }
            fit_cpu([&mut sample, &mut apart], total.net().cpu);
            let whole = halves::join(sample.clone(), &apart);
            Estimate { halves: [sample, apart], whole }
        }))
    }
}

/// In the order of the request's calls, without the root.
fn scaled_costs<'a>(request: &'a Request<'_>, scale: Scale) -> impl Iterator<Item = Cost> + 'a {
    request.segments.iter().flat_map(move |segment| {
        request.calls_of(segment).iter().map(move |call| scale.of(segment).apply(call.cost))
    })
}

fn with_counts(cost: Cost, count: impl Fn(u64) -> u64) -> Cost {
    let [calls, exceptions, unfinished] = [cost.calls, cost.exceptions, cost.unfinished].map(count);
    Cost { calls, exceptions, unfinished, ..cost }
}

/// A node that took less than its probes are thought to cost shows 0, which makes the sum of the
/// nodes too large. This brings it back to what all requests measured.
fn fit_cpu(trees: [&mut Tree<Cost>; 2], measured: Time) {
    let net = |cost: Cost| cost.cpu.less(cost.tracing());
    let sum = trees.iter().flat_map(|tree| tree.ids().map(|node| net(tree[node]))).sum();
    let factor = measured.share_of(sum).unwrap_or(1.0);
    for tree in trees {
        for node in tree.ids() {
            let cost = tree[node];
            let cpu = net(cost) * factor + cost.tracing();
            tree[node] = Cost { cpu, wall: cpu + (cost.wall - cost.cpu), ..cost };
        }
    }
}
