//! The table of each trace's trees.
//!
//! Where only some requests kept their calls, no factor for each row of `calls` could give the
//! estimate: it also moves time between nodes, and adds what the stack samples saw.

use anyhow::Result;

use super::rows::path_of;
use super::table::Cell::{Flag, Number, Text, Whole};
use super::table::Table;
use crate::analysis::transaction_trees::TransactionTrees;
use crate::analysis::tree::Figures;
use crate::collect::PerTransaction;
use crate::collect::calls::{NodeId, Tree};
use crate::collect::sampled_tree::Shape;
use crate::input::digest::Digest;
use crate::input::fleet::Launch;
use crate::input::names::Names;

pub fn write(
    table: &mut Table,
    names: &Names,
    launch: &Launch,
    trees: PerTransaction<TransactionTrees>,
) -> Result<()> {
    for (transaction, trees) in trees.into_sorted() {
        let mut tree = Tree::default();
        tree.absorb(&trees.merged(names, Shape::Calls), |frame| Some(frame.plain(names)));
        let (totals, mut places) = (tree.totals(), vec![(Digest::EMPTY, -1)]);
        for node in tree.ids() {
            let (frame, parent) = (tree.frame(node), tree.parent(node));
            let (above, level) = places[parent.index()];
            let path = path_of(names, above, frame);
            places.push((path, level + 1));
            let figures = Figures::new(&tree[node], totals[node.index()]);
            let method = &names.methods[frame.method];
            table.push(&[
                ("jvm_id", Whole(Some(Digest::of_launch(launch).0 as i64))),
                ("transaction", Text(Some(&transaction))),
                ("path_id", Whole(Some(path.0 as i64))),
                ("parent_path_id", Whole((parent != NodeId::ROOT).then_some(above.0 as i64))),
                ("level", Whole(Some(level + 1))),
                ("method", Text(Some(&method.full_name))),
                ("descriptor", Text(Some(&method.descriptor))),
                ("handed_off", Flag(frame.handed_off)),
                ("estimated", Flag(figures.estimated || figures.sampled)),
                ("calls", Whole(figures.calls.map(|calls| calls as i64))),
                ("exceptions", Whole(Some(figures.exceptions as i64))),
                ("wall_ns", Number(Some(figures.wall_ns.0))),
                ("cpu_ns", Number(Some(figures.cpu_ns.0))),
                ("self_wall_ns", Number(Some(figures.self_wall_ns.0))),
                ("self_cpu_ns", Number(Some(figures.self_cpu_ns.0))),
            ])?;
        }
    }
    Ok(())
}
