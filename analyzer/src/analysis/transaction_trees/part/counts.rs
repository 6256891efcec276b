//! Keeps each count with the time of the calls that it counts.
//!
//! The sample's counts are scaled to all requests, but its times only to those that it stands for.
//! The others bring their own times, and the calls that took them.

use rustc_hash::FxHashMap;

use super::{PARTS_OF_A_CALL, with_counts};
use crate::collect::TimeScale;
use crate::collect::calls::{Cost, Frame, NodeId, Tree};
use crate::input::names::MethodRef;

/// `sample` and `surplus` count in parts of a call. `apart` is made of a `share` of the requests.
pub fn reconcile(
    sample: &mut Tree<Cost>,
    apart: &mut Tree<Cost>,
    surplus: &Tree<Cost>,
    share: f64,
) {
    let call = |frame: Frame| (frame.method, frame.text);
    let mut counted = FxHashMap::<_, Vec<NodeId>>::default();
    for node in sample.ids().filter(|&node| sample[node].calls > 0) {
        counted.entry(call(sample.frame(node))).or_default().push(node);
    }
    // Whether the other requests made the node's call too, or one beneath it.
    let mut is_shared = vec![false; sample.size()];
    let mut brought = FxHashMap::<_, f64>::default();
    let (mut kept, mut places) = (Tree::<Cost>::default(), vec![NodeId::ROOT]);
    let mut has_callees = vec![false; apart.size()];
    apart.ids().for_each(|node| has_callees[apart.parent(node).index()] = true);
    for node in apart.ids() {
        let (frame, parent, mut cost) = (apart.frame(node), apart.parent(node), apart[node]);
        let alike = counted.get(&call(frame)).map_or(&[][..], Vec::as_slice);
        alike.iter().for_each(|it| is_shared[it.index()] = true);
        let is_unplaced = apart.frame(parent).method == MethodRef::NOT_KEPT;
        let mut place = NodeId::ROOT;
        if !alike.is_empty() && is_unplaced && !has_callees[node.index()] {
            // Nothing else tells where it was called, so its time joins the count that has it.
            let all: f64 = alike.iter().map(|&it| sample[it].calls as f64).sum();
            for &it in alike {
                let part = sample[it].calls as f64 / all;
                sample[it] += with_counts(cost, |_| 0).times(part);
            }
        } else {
            if !alike.is_empty() && parent == NodeId::ROOT {
                cost = with_counts(cost, |_| 0);
            }
            *brought.entry(call(frame)).or_default() += cost.calls as f64 * PARTS_OF_A_CALL;
            place = kept.child(places[parent.index()], frame);
            kept[place] += cost;
        }
        places.push(place);
    }
    *apart = kept;

    // What they brought takes the place of what the sample had counted for them.
    for (call, alike) in &counted {
        let Some(brought) = brought.get(call).filter(|&&parts| parts > 0.0) else { continue };
        let all: f64 = alike.iter().map(|&it| sample[it].calls as f64).sum();
        alike.iter().for_each(|&it| shrink(&mut sample[it], 1.0 - (brought / all).min(share)));
    }
    for node in sample.ids().rev() {
        is_shared[sample.parent(node).index()] |= is_shared[node.index()];
    }
    let mut places = vec![NodeId::ROOT];
    for node in surplus.ids() {
        let place = sample.child(places[surplus.parent(node).index()], surplus.frame(node));
        places.push(place);
        let (extra, is_first) = (surplus[node].calls, surplus.parent(node) == NodeId::ROOT);
        if extra > 0 && !is_first && !is_shared[place.index()] {
            let left = 1.0 - extra as f64 / sample[place].calls.max(extra) as f64;
            shrink(&mut sample[place], left);
            sample[place] = TimeScale { cpu: left, wait: 1.0 }.apply(sample[place]);
        }
    }
}

fn shrink(cost: &mut Cost, factor: f64) {
    *cost = with_counts(*cost, |parts| (parts as f64 * factor).round() as u64);
}
