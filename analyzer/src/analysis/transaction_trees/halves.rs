//! Makes one tree of the sample's and of that of the requests that stand for themselves.
//!
//! A request without calls does not know which of them handed a task off. And it may bring only the
//! task's count and its waits, while the sample stands for its CPU time. So the task goes where the
//! sample has it, and one row holds all three.

use rustc_hash::FxHashMap;

use crate::collect::calls::{Cost, Frame, NodeId, Tree};
use crate::input::names::MethodRef;

/// A task that the sample has in several places is shared among them by their counts.
pub fn join(mut tree: Tree<Cost>, apart: &Tree<Cost>) -> Tree<Cost> {
    // By node, the task that it runs in. The root stands for the request's own threads.
    let mut tasks = vec![NodeId::ROOT];
    let mut runs = FxHashMap::<_, Vec<(NodeId, f64)>>::default();
    for node in tree.ids() {
        let (frame, giver) = (tree.frame(node), tasks[tree.parent(node).index()]);
        if frame.handed_off && tree[node].calls > 0 {
            runs.entry((giver, frame)).or_default().push((node, tree[node].calls as f64));
        }
        tasks.push(if frame.handed_off { node } else { giver });
    }

    // By node of `apart`, where it goes, and with which share of its cost.
    let mut places = vec![vec![(NodeId::ROOT, 1.0)]];
    for node in apart.ids() {
        let (frame, parent) = (apart.frame(node), apart.parent(node));
        let is_unplaced = frame.handed_off && lacks_callees(apart.frame(parent), apart[parent]);
        let mut own = Vec::new();
        for &(caller, share) in &places[parent.index()] {
            let giver = tasks[caller.index()];
            if let Some(runs) = runs.get(&(giver, frame)).filter(|_| is_unplaced) {
                let all: f64 = runs.iter().map(|(_, calls)| calls).sum();
                own.extend(runs.iter().map(|&(run, calls)| (run, share * calls / all)));
            } else {
                let place = tree.child(caller, frame);
                tasks.resize(tree.size(), if frame.handed_off { place } else { giver });
                own.push((place, share));
            }
        }
        for &(place, share) in &own {
            let (cost, part) = (apart[node], |count| (f64::from(count) * share).round() as u64);
            tree[place] +=
                cost.times(share).with_samples(part(cost.samples), part(cost.queued_samples));
        }
        places.push(own);
    }
    tree
}

/// Whether it may stand for the whole of a segment. A first call has left its count to the sample.
fn lacks_callees(frame: Frame, cost: Cost) -> bool {
    frame.handed_off || frame.method == MethodRef::NOT_KEPT || cost.calls == 0
}
