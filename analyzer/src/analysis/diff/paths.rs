//! Both sides' trees as one, per request, for a differential flame graph.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::side::{CALLS, CPU, Subject, WALL, counts, launch_numbers, succeeded};
use super::{Change, Diff, Figures, TransactionDiff, key};
use crate::Traces;
use crate::analysis::transaction_trees::TransactionTrees;
use crate::collect::sampled_tree::Shape;
use crate::collect::{Estimator, PerTransaction, Request, Scale};

/// The figures of a path, in their order.
const FIGURES: [&str; 3] = [CPU, WALL, CALLS];

/// What the tables say of one figure of a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Finding {
    /// No change is real.
    #[default]
    Noise,
    /// Its method's own figure really changed, whatever its callees did.
    Own,
    /// The figure of its transaction, or that of a method under it, really changed.
    Total,
}

/// A transaction at depth 0, or the calls along one path under it.
#[derive(Clone, Debug, Default)]
pub struct PathDiff {
    pub depth: usize,
    pub name: Arc<str>,
    pub handed_off: bool,
    /// Before and after: its own CPU time, wall time and calls.
    pub own: [[f64; 3]; 2],
    /// For each of those.
    pub findings: [Finding; 3],
}

#[derive(Default)]
struct Node {
    path: PathDiff,
    /// `None` for the transaction.
    method: Option<Subject>,
    children: BTreeMap<(Subject, bool), usize>,
    /// The time that the tables call its own may lie in sampled frames beneath it.
    has_samples: bool,
}

impl Diff {
    /// Depth first, for the transactions that both sides have. It reads the traces again.
    pub fn paths(&self, traces: [&Traces; 2]) -> Result<Vec<PathDiff>> {
        let gathered = [self.gather(traces[0], 0)?, self.gather(traces[1], 1)?];
        let methods = FxHashMap::from_iter(
            self.methods
                .iter()
                .map(|it| ((&it.transaction, &it.method, &it.descriptor), &it.figures)),
        );
        let mut paths = Vec::new();
        for row in &self.transactions {
            let [Some(before), Some(after)] = gathered.each_ref().map(|it| it.get(&row.name))
            else {
                continue;
            };
            let root = PathDiff { name: row.name.clone(), ..PathDiff::default() };
            let mut nodes = vec![Node { path: root, ..Node::default() }];
            for (side, gathered) in [before, after].into_iter().enumerate() {
                add(&mut nodes, side, traces[side], gathered);
            }
            for index in (0..nodes.len()).rev() {
                let figures = match &nodes[index].method {
                    Some(Subject::Method { name, descriptor }) => {
                        methods.get(&(&row.name, name, descriptor)).copied()
                    }
                    _ => Some(&row.figures),
                };
                nodes[index].path.findings =
                    std::array::from_fn(|figure| finding(&nodes, index, figure, figures));
            }
            let mut pending = vec![0];
            while let Some(index) = pending.pop() {
                let Node { path, children, .. } = std::mem::take(&mut nodes[index]);
                pending.extend(children.into_values().rev());
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// The calls of the requests that were compared.
    fn gather(&self, traces: &Traces, side: usize) -> Result<BTreeMap<Arc<str>, TransactionTrees>> {
        let mut estimator = Estimator::default();
        self.replay(traces, side, |request| estimator.add(request))?;
        let (scales, mut all) = (estimator.finish(), PerTransaction::<TransactionTrees>::default());
        self.replay(traces, side, |request| {
            let scale = scales.as_ref().map_or(Scale::EXACT, |it| it.of(request));
            all.of(request.transaction).add(request, scale);
        })?;
        Ok(all.into_sorted().into_iter().collect())
    }

    fn replay(
        &self,
        traces: &Traces,
        side: usize,
        mut add: impl FnMut(&Request<'_>),
    ) -> Result<()> {
        let rows: FxHashMap<&str, &TransactionDiff> =
            self.transactions.iter().map(|row| (&*row.name, row)).collect();
        let launches = launch_numbers(traces);
        let mut sampled = PerTransaction::<FxHashMap<usize, u64>>::default();
        traces.replay(|request| {
            let Some(row) = rows.get(&*request.transaction.name) else { return };
            if !counts(request) || row.only_successful && !succeeded(request) {
                return;
            }
            let launch = launches[request.trace_index];
            let seen = sampled.of(request.transaction).entry(launch).or_default();
            *seen += u64::from(request.weight() > 0);
            if row.sampled_warm_ups[side].get(&launch).is_none_or(|&cut| cut == 0 || *seen > cut) {
                add(request);
            }
        })?;
        Ok(())
    }
}

/// For a node whose callees have theirs. `figures` is the row of its method or transaction.
fn finding(nodes: &[Node], index: usize, figure: usize, figures: Option<&Figures>) -> Finding {
    let Node { path, method, children, has_samples } = &nodes[index];
    let subject = method.as_ref().unwrap_or(&Subject::Transaction);
    let change = figures.and_then(|it| it.get(&key(subject, FIGURES[figure])));
    // A method may be called along several paths, and have changed on only some.
    let difference = path.own[1][figure] - path.own[0][figure];
    let is_real = |child: &usize| nodes[*child].path.findings[figure] != Finding::Noise;
    match change.copied().filter(Change::is_real) {
        Some(_) if method.is_none() => Finding::Total,
        Some(change) if change.difference() * difference > 0.0 => Finding::Own,
        Some(_) if *has_samples => Finding::Total,
        _ if method.is_some() && children.values().any(is_real) => Finding::Total,
        _ => Finding::Noise,
    }
}

fn add(nodes: &mut Vec<Node>, side: usize, traces: &Traces, gathered: &TransactionTrees) {
    let tree = gathered.merged(&traces.names, Shape::Counted);
    let totals = tree.totals();
    let mut places = vec![0];
    for id in tree.ids() {
        let (parent, frame, next) = (places[tree.parent(id).index()], tree.frame(id), nodes.len());
        let (subject, handed_off) =
            (Subject::method(&traces.names, frame.method), frame.handed_off);
        let place = *nodes[parent].children.entry((subject.clone(), handed_off)).or_insert(next);
        if let (true, Subject::Method { name, .. }) = (place == next, subject.clone()) {
            let depth = nodes[parent].path.depth + 1;
            let path = PathDiff { depth, name, handed_off, ..PathDiff::default() };
            nodes.push(Node { path, method: Some(subject), ..Node::default() });
        }
        let (net, calls) = (tree[id].net(), tree[id].calls as f64);
        for (sum, figure) in
            nodes[place].path.own[side].iter_mut().zip([net.cpu.0, net.wall.0, calls])
        {
            *sum += figure / gathered.counts.requests as f64;
        }
        nodes[place].has_samples |= totals[id.index()].samples > 0;
        places.push(place);
    }
}
