//! The calling-context tree of each transaction: Table 1 of Dinker and Schwetman.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use tracecast_control::{Glob, Pattern};

use super::metrics::{Catalog, Used};
use super::transaction_trees::TransactionTrees;
use crate::collect::calls::{Cost, Frame, Net, NodeId, Tree};
use crate::collect::{Counts, PerTransaction, Tally};
use crate::input::names::Names;
use crate::{Time, Traces};

/// Which nodes to show. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub transaction: Option<Glob>,
    /// The deepest level.
    pub depth: Option<usize>,
    /// The least share of its transaction's wall time, or else of its CPU time.
    pub min_share: f64,
    /// Only these methods are nodes. The others' time goes to their nearest caller that is one.
    pub classes: Vec<Pattern>,
    /// The most nodes of one transaction: those with the largest shares.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Trees {
    #[serde(flatten)]
    pub tally: Tally,
    /// The costliest first.
    pub transactions: Vec<TransactionTree>,
    /// Transaction by transaction, depth first.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TransactionTree {
    pub name: Arc<str>,
    #[serde(flatten)]
    pub counts: Counts,
    /// How many of the requests the nodes hold.
    pub shown_requests: u64,
    pub shown_nodes: usize,
    /// Those that the depth, the share or the limit cut off.
    pub hidden_nodes: usize,
    /// The sums over its outermost calls.
    pub wall_ns: Time,
    pub cpu_ns: Time,
}

/// All calls along one path. Times are totals.
#[derive(Clone, Debug, Serialize)]
pub struct Node {
    pub id: usize,
    pub parent: Option<usize>,
    pub level: usize,
    pub transaction: Arc<str>,
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    #[serde(flatten)]
    pub figures: Figures,
    /// It ran on another thread, so its wall time is no part of its parent's.
    pub handed_off: bool,
    #[serde(flatten)]
    pub used: Used,
}

/// The counts and the inclusive and exclusive times of some calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    pub calls: u64,
    pub exceptions: u64,
    pub unfinished_calls: u64,
    /// The counts and times are scaled up from a sample of requests.
    pub estimated: bool,
    pub wall_ns: Time,
    pub cpu_ns: Time,
    pub self_wall_ns: Time,
    pub self_cpu_ns: Time,
    /// How far the inclusive times may be off, because the probes' cost is an estimate.
    pub uncertainty_ns: Time,
    pub self_uncertainty_ns: Time,
}

impl Figures {
    pub(super) fn new(own: &Cost, total: Net) -> Self {
        let net = own.net();
        Self {
            calls: own.calls,
            exceptions: own.exceptions,
            unfinished_calls: own.unfinished,
            estimated: own.is_estimate,
            wall_ns: total.wall,
            cpu_ns: total.cpu,
            self_wall_ns: net.wall,
            self_cpu_ns: net.cpu,
            uncertainty_ns: total.uncertainty,
            self_uncertainty_ns: net.uncertainty,
        }
    }
}

pub fn trees(traces: &Traces, filter: &Filter) -> Result<Trees> {
    let names = &traces.names;
    let mut gathered = PerTransaction::<TransactionTrees>::default();
    let mut tally = traces.replay_only(filter.transaction.as_ref(), |request| {
        gathered.of(request.transaction).add(request);
    })?;
    let mut merged = Vec::new();
    for (name, gathered) in gathered.into_sorted() {
        let (parts, shown_requests) = gathered.shown();
        let mut tree = Tree::default();
        parts.iter().for_each(|part| tree.absorb(part, |frame| filter.frame(names, frame)));
        let totals = tree.totals();
        let Net { wall: wall_ns, cpu: cpu_ns, .. } = totals[NodeId::ROOT.index()];
        let (counts, shown_nodes, hidden_nodes) = (gathered.counts, 0, 0);
        let heading = TransactionTree {
            name,
            counts,
            shown_requests,
            shown_nodes,
            hidden_nodes,
            wall_ns,
            cpu_ns,
        };
        merged.push((heading, tree, totals));
    }
    merged.sort_by(|a, b| a.0.wall_ns.descending(b.0.wall_ns));
    let catalog = Catalog::of_trees(traces, merged.iter().map(|(_, tree, _)| tree));
    let (mut transactions, mut nodes) = (Vec::new(), Vec::new());
    for (heading, tree, totals) in merged {
        let before = nodes.len();
        list_nodes(names, filter, &heading.name, &tree, &totals, &catalog, &mut nodes);
        let shown_nodes = nodes.len() - before;
        let hidden_nodes = tree.size() - 1 - shown_nodes;
        transactions.push(TransactionTree { shown_nodes, hidden_nodes, ..heading });
    }
    if nodes.is_empty() && tally.counts.requests > 0 && !filter.classes.is_empty() {
        let advice = "no traced method matches --class; give the package too, or start with `*`";
        tally.warnings.push(advice.to_owned());
    }
    Ok(Trees { tally, transactions, nodes })
}

impl Filter {
    fn frame(&self, names: &Names, frame: Frame) -> Option<Frame> {
        let method = &names.methods[frame.method];
        let wanted = |pattern: &Pattern| pattern.matches(&method.class, &method.name);
        (self.classes.is_empty() || self.classes.iter().any(wanted)).then(|| frame.plain(names))
    }

    /// By node, whether it is shown. A node is shown only under a parent that is.
    fn select(&self, tree: &Tree<Cost>, totals: &[Net]) -> Vec<bool> {
        let whole = totals[NodeId::ROOT.index()];
        let mut places = vec![(f64::INFINITY, 0)];
        for node in tree.ids() {
            let (total, (above, depth)) = (totals[node.index()], places[tree.parent(node).index()]);
            let shares = [total.wall.share_of(whole.wall), total.cpu.share_of(whole.cpu)];
            places.push((shares.into_iter().flatten().fold(0.0, f64::max).min(above), depth + 1));
        }
        let mut chosen: Vec<usize> = (1..places.len()).collect();
        chosen.retain(|&node| {
            let (share, depth) = places[node];
            share >= self.min_share && self.depth.is_none_or(|deepest| depth - 1 <= deepest)
        });
        if let Some(limit) = self.limit {
            chosen.sort_by(|&a, &b| places[b].0.total_cmp(&places[a].0));
            chosen.truncate(limit);
        }
        let mut shown = vec![false; places.len()];
        chosen.into_iter().for_each(|node| shown[node] = true);
        shown
    }
}

fn list_nodes(
    names: &Names,
    filter: &Filter,
    transaction: &Arc<str>,
    tree: &Tree<Cost>,
    totals: &[Net],
    catalog: &Catalog,
    nodes: &mut Vec<Node>,
) {
    let used = catalog.used(tree);
    let shown = filter.select(tree, totals);
    let mut ids = vec![None; tree.size()];
    for (node, level) in tree.depth_first(|node| totals[node.index()].wall.0) {
        if shown[node.index()] {
            let (id, frame) = (nodes.len(), tree.frame(node));
            ids[node.index()] = Some(id);
            nodes.push(Node {
                id,
                parent: ids[tree.parent(node).index()],
                level,
                transaction: transaction.clone(),
                method: names.methods[frame.method].full_name.clone(),
                descriptor: names.methods[frame.method].descriptor.clone(),
                figures: Figures::new(&tree[node], totals[node.index()]),
                handed_off: frame.handed_off,
                used: used(node),
            });
        }
    }
}
