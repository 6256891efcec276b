//! The calling-context tree of each transaction: Table 1 of Dinker and Schwetman.

pub(super) mod selection;

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use tracecast_control::{Glob, Pattern};

use self::selection::Row;
use super::metrics::{Catalog, Used};
use super::transaction_trees::gather;
use crate::collect::calls::{Cost, Frame, Net, NodeId, Tree};
use crate::collect::sampled_tree::Shape;
use crate::collect::{Counts, Tally};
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
    /// The least share of a sampled node, if that is more than `min_share`.
    pub min_sampled_share: f64,
    /// Leave out the sampled frames of libraries that only pass their time on.
    pub folds: bool,
    /// The tree is one of callers. Its tops are always shown, and so is the first caller in each library.
    pub is_bottom_up: bool,
    /// Leave out the stack samples.
    pub only_calls: bool,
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
    /// Its stack samples. `None` if the traces have none.
    pub samples: Option<u64>,
    pub too_few_samples: bool,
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
    /// How many frames between it and its parent are left out.
    #[serde(skip)]
    pub folded: usize,
    #[serde(flatten)]
    pub used: Used,
}

/// The counts and the inclusive and exclusive times of some calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    /// `None` for a method that only stack samples saw.
    pub calls: Option<u64>,
    pub exceptions: u64,
    pub unfinished_calls: u64,
    /// The counts and times are scaled up from a sample of requests.
    pub estimated: bool,
    /// The times come from stack samples, and there is no count.
    pub sampled: bool,
    /// The stack samples that it was on. Where there are any, they decide its own times.
    pub samples: u64,
    pub wall_ns: Time,
    pub cpu_ns: Time,
    pub self_wall_ns: Time,
    pub self_cpu_ns: Time,
    /// How far the inclusive times may be off, because the probes' cost is an estimate, or because
    /// they are sampled.
    pub uncertainty_ns: Time,
    pub self_uncertainty_ns: Time,
}

impl Figures {
    pub fn new(own: &Cost, total: Net) -> Self {
        let net = own.net();
        let sampled = own.calls == 0 && total.samples > 0 || own.has_uncounted_failures();
        // Two standard errors of a count of rare events.
        let uncertainty = |it: Net| match sampled && it.samples > 0 {
            true => {
                it.cpu * 2.0 / (it.samples.saturating_sub(it.queued_samples).max(1) as f64).sqrt()
            }
            false => it.uncertainty,
        };
        Self {
            calls: (!sampled).then_some(own.calls),
            exceptions: own.exceptions,
            unfinished_calls: own.unfinished,
            estimated: own.is_estimate,
            sampled,
            samples: total.samples,
            wall_ns: total.wall,
            cpu_ns: total.cpu,
            self_wall_ns: net.wall,
            self_cpu_ns: net.cpu,
            uncertainty_ns: uncertainty(total),
            self_uncertainty_ns: uncertainty(net),
        }
    }
}

pub fn trees(traces: &Traces, filter: &Filter) -> Result<Trees> {
    let names = &traces.names;
    let (mut tally, gathered) = gather(traces, filter.transaction.as_ref())?;
    let has_samples = traces.has_samples() && !filter.only_calls;
    let mut merged = Vec::new();
    for (name, gathered) in
        gathered.into_iter().filter(|it| has_samples || it.1.counts.requests > 0)
    {
        let (parts, shown_requests) = gathered.shown();
        let sampled = has_samples.then(|| gathered.merged(names, Shape::Calls));
        let mut tree = Tree::default();
        for part in sampled.as_ref().map_or(parts, |sampled| vec![sampled]) {
            tree.absorb(part, |frame| filter.frame(names, frame));
        }
        let totals = tree.totals();
        let Net { wall: wall_ns, cpu: cpu_ns, samples, .. } = totals[NodeId::ROOT.index()];
        let (counts, shown_nodes, hidden_nodes) = (gathered.counts, 0, 0);
        let heading = TransactionTree {
            name,
            counts,
            shown_requests,
            shown_nodes,
            hidden_nodes,
            samples: has_samples.then_some(samples),
            too_few_samples: gathered.stacks().total().are_too_few(),
            wall_ns,
            cpu_ns,
        };
        merged.push((heading, tree, totals));
    }
    let is_outside = |it: &TransactionTree| it.counts.requests == 0;
    merged.sort_by(|(a, ..), (b, ..)| {
        is_outside(a).cmp(&is_outside(b)).then(a.wall_ns.descending(b.wall_ns))
    });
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
    let first = nodes.len();
    for Row { node, parent, level, folded } in filter.select(names, tree, totals) {
        let frame = tree.frame(node);
        nodes.push(Node {
            id: nodes.len(),
            parent: parent.map(|row| first + row),
            level,
            transaction: transaction.clone(),
            method: names.methods[frame.method].full_name.clone(),
            descriptor: names.methods[frame.method].descriptor.clone(),
            figures: Figures::new(&tree[node], totals[node.index()]),
            handed_off: frame.handed_off,
            folded,
            used: used(node),
        });
    }
}
