//! Each method's cost, wherever it was called from.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_control::Glob;

use super::metrics::{Catalog, Used};
use super::transaction_trees::gather;
use super::tree::Figures;
use crate::Traces;
use crate::collect::Tally;
use crate::collect::calls::{Cost, Net, Tree};
use crate::collect::sampled_tree::Shape;
use crate::input::names::MethodRef;

#[derive(Clone, Debug, Serialize)]
pub struct Methods {
    #[serde(flatten)]
    pub tally: Tally,
    /// By falling exclusive CPU time.
    pub methods: Vec<MethodRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct MethodRow {
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    /// The inclusive times of a recursive method are those of its outermost calls.
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(flatten)]
    pub used: Used,
}

#[derive(Default)]
struct Sums {
    own: Cost,
    own_net: Net,
    total: Net,
    used: Used,
    /// How many of its calls are on the path that is being walked.
    open: usize,
}

pub fn methods(traces: &Traces, transaction: Option<&Glob>) -> Result<Methods> {
    let names = &traces.names;
    let (tally, gathered) = gather(traces, transaction)?;
    let mut sums = FxHashMap::default();
    let catalog = Catalog::of_trees(traces, gathered.iter().flat_map(|(_, it)| it.shown().0));
    for (_, gathered) in gathered {
        add_tree(&gathered.merged(names, Shape::Stacks), &catalog, &mut sums);
    }
    let row = |(method, sums): (MethodRef, Sums)| MethodRow {
        method: names.methods[method].full_name.clone(),
        descriptor: names.methods[method].descriptor.clone(),
        figures: Figures {
            self_wall_ns: sums.own_net.wall,
            self_cpu_ns: sums.own_net.cpu,
            ..Figures::new(&sums.own, sums.total)
        },
        used: sums.used,
    };
    let mut methods: Vec<MethodRow> = sums.into_iter().map(row).collect();
    methods.sort_by(|a, b| {
        let by_name = || (&a.method, &a.descriptor).cmp(&(&b.method, &b.descriptor));
        a.figures.self_cpu_ns.descending(b.figures.self_cpu_ns).then_with(by_name)
    });
    Ok(Methods { tally, methods })
}

/// One transaction's part of what [`methods`] sums.
pub struct StackTree {
    pub transaction: Arc<str>,
    pub requests: u64,
    pub tree: Tree<Cost>,
}

/// In these each sample has its whole stack, so they give any method's callers and callees.
pub fn stack_trees(traces: &Traces) -> Result<Vec<StackTree>> {
    let trees = gather(traces, None)?.1.into_iter().map(|(transaction, gathered)| StackTree {
        transaction,
        requests: gathered.shown().1,
        tree: gathered.merged(&traces.names, Shape::Stacks),
    });
    Ok(trees.collect())
}

fn add_tree(tree: &Tree<Cost>, catalog: &Catalog, sums: &mut FxHashMap<MethodRef, Sums>) {
    let totals = tree.totals();
    let used = catalog.used(tree);
    let mut path: Vec<MethodRef> = Vec::new();
    for (node, level) in tree.depth_first(|_| 0.0) {
        for left in path.drain(level..) {
            sums.entry(left).or_default().open -= 1;
        }
        let method = tree.frame(node).method;
        let sums = sums.entry(method).or_default();
        sums.own += tree[node];
        sums.own_net.add_callee(tree[node].net(), false);
        sums.used.add(&used(node), sums.open == 0);
        if sums.open == 0 {
            sums.total.add_callee(totals[node.index()], false);
        }
        sums.open += 1;
        path.push(method);
    }
    sums.values_mut().for_each(|sums| sums.open = 0);
}
