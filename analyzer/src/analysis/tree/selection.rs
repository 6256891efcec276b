//! Which nodes of a tree are shown.
//!
//! A framework puts a hundred frames between two of the application's, and nearly all hand their
//! whole time to the next. Folding leaves those out. What stays is every method with probes or of
//! the application, each call that the application makes, and each frame where the time divides.

use tracecast_trace::CodeOrigin;

use super::Filter;
use crate::collect::calls::{Cost, Net, NodeId, Tree};
use crate::input::names::Names;

/// A frame passes its time on if one callee has this much of it.
const PASSED_ON: f64 = 0.8;

/// Where small sampled nodes are left out, so are those with fewer samples than this.
const LEAST_SHOWN: u64 = 2;

/// A node that is shown.
pub struct Row {
    pub node: NodeId,
    /// The place of its nearest caller among the rows.
    pub parent: Option<usize>,
    pub level: usize,
    /// How many frames between the two are left out.
    pub folded: usize,
}

impl Filter {
    /// Depth first. A node is shown only under callers that are shown or folded.
    pub fn select(&self, names: &Names, tree: &Tree<Cost>, totals: &[Net]) -> Vec<Row> {
        let whole = totals[NodeId::ROOT.index()];
        let has_failures = |node: NodeId| tree[node].has_uncounted_failures();
        let is_sampled = |node: NodeId| {
            tree[node].calls == 0 && totals[node.index()].samples > 0 && !has_failures(node)
        };
        let is_own =
            |node| names.methods[tree.frame(node).method].origin == CodeOrigin::Application;
        let is_first_caller = |node| {
            let origin = |node| &names.methods[tree.frame(node).method].origin;
            let callees =
                std::iter::successors(Some(tree.parent(node)), |&it| Some(tree.parent(it)));
            tree.parent(tree.parent(node)) == NodeId::ROOT
                || *origin(node) != CodeOrigin::Jdk
                    && callees
                        .take_while(|&it| it != NodeId::ROOT)
                        .all(|it| origin(it) != origin(node))
        };
        let mut leads_to_calls = vec![false; tree.size()];
        for node in tree.ids().rev() {
            leads_to_calls[node.index()] |= !is_sampled(node);
            leads_to_calls[tree.parent(node).index()] |= leads_to_calls[node.index()];
        }
        let mut is_folded = vec![false; tree.size()];
        // By node, its share as far as its callers have one, and its depth. A cut one has neither.
        let mut places = vec![Some((f64::INFINITY, 0))];
        for node in tree.ids() {
            let (total, parent) = (totals[node.index()], tree.parent(node));
            let shares = [total.wall.share_of(whole.wall), total.cpu.share_of(whole.cpu)];
            let own = shares.into_iter().flatten().fold(0.0, f64::max);
            // The time of those calls is on other rows, so they are shown wherever their caller is.
            let own = if has_failures(node) { f64::INFINITY } else { own };
            let is_wanted =
                leads_to_calls[node.index()] || self.is_bottom_up && parent == NodeId::ROOT;
            let least = if is_wanted { 0.0 } else { self.min_sampled_share };
            let is_chance = least > 0.0 && total.samples < LEAST_SHOWN;
            let place = places[parent.index()].map(|(above, depth)| (own.min(above), depth + 1));
            places.push(place.filter(|&(share, depth)| {
                !is_chance
                    && share >= self.min_share.max(least)
                    && self.depth.is_none_or(|it| depth - 1 <= it)
            }));
            let caller = totals[parent.index()];
            is_folded[parent.index()] |= self.folds
                && places[node.index()].is_some()
                && total.wall >= caller.wall * PASSED_ON
                && total.cpu >= caller.cpu * PASSED_ON
                && is_sampled(parent)
                && tree.parent(parent) != NodeId::ROOT
                && !is_own(parent)
                && !is_own(tree.parent(parent))
                && !(self.is_bottom_up && is_first_caller(parent));
        }
        let mut chosen = Vec::from_iter(
            tree.ids()
                .filter(|it| !is_folded[it.index()])
                .filter_map(|node| Some((node, places[node.index()]?.0))),
        );
        if let Some(limit) = self.limit {
            chosen.sort_by(|a, b| b.1.total_cmp(&a.1));
            chosen.truncate(limit);
        }
        let mut is_shown = vec![false; tree.size()];
        chosen.into_iter().for_each(|(node, _)| is_shown[node.index()] = true);

        // By node, the nearest row at or above it, and how many frames lie beneath that.
        let (mut rows, mut above) = (Vec::new(), vec![(None, 0); tree.size()]);
        for (node, level) in tree.depth_first(|node| totals[node.index()].wall.0) {
            let (parent, folded) = above[tree.parent(node).index()];
            above[node.index()] = (parent, folded + 1);
            if is_shown[node.index()] {
                above[node.index()] = (Some(rows.len()), 0);
                rows.push(Row { node, parent, level, folded });
            }
        }
        rows
    }
}
