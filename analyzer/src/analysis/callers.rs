//! The bottom-up tree of a method: who called it, and who called them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Serialize;
use tracecast_control::{Glob, Pattern};

use super::transaction_trees::gather;
use super::tree::Filter;
use super::tree::selection::Row;
use crate::collect::Tally;
use crate::collect::calls::{Cost, Frame, NodeId, Tree};
use crate::collect::sampled_tree::Shape;
use crate::{Time, Traces};

/// Each place that calls the method repeats its own callers, so a deep recursion would be square.
const MOST_LEVELS: usize = 1024;

#[derive(Clone, Debug, Serialize)]
pub struct Callers {
    #[serde(flatten)]
    pub tally: Tally,
    /// Depth first, the costliest first.
    pub callers: Vec<Caller>,
    #[serde(skip)]
    pub hidden: usize,
}

/// At level 0, a method that matches. Beneath it its callers, each with the part of that method's
/// inclusive time which came through it.
#[derive(Clone, Debug, Serialize)]
pub struct Caller {
    pub id: usize,
    pub parent: Option<usize>,
    pub level: usize,
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    /// The calls of the method at level 0. `None` where stack samples decide the times.
    pub calls: Option<u64>,
    pub estimated: bool,
    pub sampled: bool,
    pub samples: u64,
    /// Those that found their thread in the run queue.
    #[serde(skip)]
    pub queued_samples: u64,
    pub wall_ns: Time,
    pub cpu_ns: Time,
    /// How many frames between it and its parent are left out.
    #[serde(skip)]
    pub folded: usize,
}

/// What came through one caller.
#[derive(Clone, Copy, Default)]
struct Through {
    calls: u64,
    is_estimate: bool,
    /// Some of it was placed by samples, which do not tell where the calls belong.
    is_sampled: bool,
}

/// A call inside another that matches is part of that one.
pub fn callers(
    traces: &Traces,
    transaction: Option<&Glob>,
    pattern: &Pattern,
    filter: &Filter,
) -> Result<Callers> {
    let names = &traces.names;
    let (tally, gathered) = gather(traces, transaction)?;
    // A time lies at the far end of its chain of callers, so that the tree's totals are the answer.
    let (mut inverted, mut through) = (Tree::<Cost>::default(), Vec::<Through>::new());
    for (_, gathered) in gathered {
        let tree = gathered.merged(names, Shape::Stacks);
        let (totals, mut is_within) = (tree.totals(), vec![false]);
        for node in tree.ids() {
            let method = &names.methods[tree.frame(node).method];
            let is_inner = is_within[tree.parent(node).index()];
            let matches = !is_inner && pattern.matches(&method.class, &method.name);
            is_within.push(is_inner || matches);
            if !matches {
                continue;
            }
            let (own, total) = (tree[node], totals[node.index()]);
            let chain = std::iter::successors(Some(node), |&it| Some(tree.parent(it)));
            let (mut place, mut is_sampled) = (NodeId::ROOT, false);
            for caller in chain.take_while(|&it| it != NodeId::ROOT).take(MOST_LEVELS) {
                place = inverted.child(place, Frame::of(tree.frame(caller).method));
                through.resize(inverted.size(), Through::default());
                is_sampled |= tree[caller].calls == 0;
                let sums = &mut through[place.index()];
                sums.calls = sums.calls.saturating_add(own.calls);
                sums.is_estimate |= own.is_estimate;
                sums.is_sampled |= caller != node && is_sampled;
            }
            inverted[place] += Cost { wall: total.wall, cpu: total.cpu, ..Cost::default() }
                .with_samples(total.samples, total.queued_samples);
        }
    }
    ensure!(
        inverted.size() > 1,
        "no method matches `{pattern}`; write CLASS::METHOD, with `*` for any text, as in '*::add'; \
         `tracecast methods` lists them"
    );
    let is_sampled = |it: &Through| it.is_sampled || it.calls == 0;
    for node in inverted.ids().filter(|it| !is_sampled(&through[it.index()])) {
        inverted[node].calls = through[node.index()].calls;
    }
    let totals = inverted.totals();
    let filter = Filter { is_bottom_up: true, ..filter.clone() };
    let rows = filter.select(names, &inverted, &totals).into_iter().enumerate();
    let callers = Vec::from_iter(rows.map(|(id, Row { node, parent, level, folded })| {
        let (method, total) = (&names.methods[inverted.frame(node).method], totals[node.index()]);
        let sums = &through[node.index()];
        Caller {
            id,
            parent,
            level,
            method: method.full_name.clone(),
            descriptor: method.descriptor.clone(),
            calls: (!is_sampled(sums)).then_some(sums.calls),
            estimated: sums.is_estimate,
            sampled: is_sampled(sums),
            samples: total.samples,
            queued_samples: total.queued_samples,
            wall_ns: total.wall,
            cpu_ns: total.cpu,
            folded,
        }
    }));
    Ok(Callers { tally, hidden: inverted.size() - 1 - callers.len(), callers })
}
