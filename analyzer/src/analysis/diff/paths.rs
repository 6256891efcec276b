//! Both sides' trees as one, per request, for a differential flame graph.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::side::{Subject, counts, launch_numbers};
use super::{Diff, TransactionDiff};
use crate::Traces;
use crate::collect::PerTransaction;
use crate::collect::calls::{CallTree, Cost, Tree};

/// A transaction at depth 0, or the calls along one path under it.
#[derive(Clone, Debug, Default)]
pub struct PathDiff {
    pub depth: usize,
    pub name: Arc<str>,
    pub handed_off: bool,
    /// Before and after: its own CPU time, wall time and calls.
    pub own: [[f64; 3]; 2],
    /// Neither its method nor any under it really changed.
    pub is_noise: bool,
}

#[derive(Default)]
struct Gathered {
    /// By launch.
    seen: FxHashMap<usize, u64>,
    weight: u64,
    calls: CallTree,
}

#[derive(Default)]
struct Node {
    path: PathDiff,
    children: BTreeMap<(Subject, bool), usize>,
}

impl Diff {
    /// Depth first, for the transactions that both sides have. It reads the traces again.
    pub fn paths(&self, traces: [&Traces; 2]) -> Result<Vec<PathDiff>> {
        let gathered = [self.gather(traces[0], 0)?, self.gather(traces[1], 1)?];
        let changed = self.methods.iter().filter(|it| it.figures.real().next().is_some());
        let changed = FxHashSet::from_iter(changed.map(|it| (&it.transaction, &it.method)));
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
                let node = &nodes[index];
                let is_quiet = node.children.values().all(|&child| nodes[child].path.is_noise)
                    && !changed.contains(&(&row.name, &node.path.name));
                nodes[index].path.is_noise =
                    is_quiet && (index > 0 || row.figures.real().next().is_none());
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
    fn gather(&self, traces: &Traces, side: usize) -> Result<BTreeMap<Arc<str>, Gathered>> {
        let rows: FxHashMap<&str, &TransactionDiff> =
            self.transactions.iter().map(|row| (&*row.name, row)).collect();
        let (launches, mut all) = (launch_numbers(traces), PerTransaction::<Gathered>::default());
        traces.replay(|request| {
            let Some(row) = rows.get(&*request.transaction.name).filter(|_| counts(request)) else {
                return;
            };
            let (gathered, launch) = (all.of(request.transaction), launches[request.trace_index]);
            let seen = gathered.seen.entry(launch).or_default();
            *seen += 1;
            if Some(&*seen) > row.warm_ups[side].get(&launch) && request.weight() > 0 {
                gathered.weight += request.weight();
                gathered.calls.add_weighted(request.calls, request.weight());
            }
        })?;
        Ok(all.into_sorted().into_iter().filter(|(_, it)| it.weight > 0).collect())
    }
}

fn add(nodes: &mut Vec<Node>, side: usize, traces: &Traces, gathered: &Gathered) {
    let mut tree = Tree::<Cost>::default();
    tree.absorb(&gathered.calls.tree, |frame| Some(frame.plain(&traces.names)));
    let mut places = vec![0];
    for id in tree.ids() {
        let (parent, frame, next) = (places[tree.parent(id).index()], tree.frame(id), nodes.len());
        let (subject, handed_off) =
            (Subject::method(&traces.names, frame.method), frame.handed_off);
        let place = *nodes[parent].children.entry((subject.clone(), handed_off)).or_insert(next);
        if let (true, Subject::Method { name, .. }) = (place == next, subject) {
            let depth = nodes[parent].path.depth + 1;
            let path = PathDiff { depth, name, handed_off, ..PathDiff::default() };
            nodes.push(Node { path, ..Node::default() });
        }
        let (net, calls) = (tree[id].net(), tree[id].calls as f64);
        for (sum, figure) in
            nodes[place].path.own[side].iter_mut().zip([net.cpu.0, net.wall.0, calls])
        {
            *sum += figure / gathered.weight as f64;
        }
        places.push(place);
    }
}
