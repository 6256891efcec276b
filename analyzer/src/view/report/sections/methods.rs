//! Every method over all requests, with its callers and callees. The script makes the tables.

use anyhow::Result;
use askama::Template;

use crate::input::names::Names;
use crate::view::report::graph::packed;
use crate::view::report::{CallGraph, Figures, Html, Section};

/// More than the flame graph has: a method's sum needs its small calls too.
const MOST_NODES: usize = 400_000;

#[derive(Template)]
#[template(path = "methods.html")]
struct Markup {
    /// With none, the script sums the flame graph's tree.
    data: Html,
    is_folded: bool,
}

pub fn section(names: &Names, figures: &Figures) -> Result<Section> {
    let mut section = Section::new("methods", "Methods");
    if figures.trees.nodes.is_empty() {
        return Ok(super::without_requests(section));
    }
    let mut markup = Markup { data: Html::default(), is_folded: false };
    if let Some(trees) = &figures.stack_trees {
        let (mut graph, _) = CallGraph::of_trees(names, trees, false);
        markup.is_folded = graph.size() > MOST_NODES;
        graph.fold(MOST_NODES);
        markup.data = packed(&graph.columns())?;
    }
    section.add(super::time::narrowed());
    section.add(Html::of(&markup));
    Ok(section)
}
