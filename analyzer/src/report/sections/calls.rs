//! The calling-context trees of all transactions.

use anyhow::Result;
use tracecast_analyzer::analysis::tree::Trees;

use crate::report::{CallGraph, Frame, Metric, Section, Unit};

pub fn section(trees: &Trees) -> Result<Section> {
    let mut section = Section::new("calls", "Calls");
    if trees.nodes.is_empty() {
        return Ok(super::without_requests(section));
    }
    let metrics = vec![
        Metric::new("CPU time", Unit::Time),
        Metric::wall(),
        Metric::new("calls", Unit::Count),
    ];
    let mut graph = CallGraph::new(metrics);
    let mut rest = trees.nodes.as_slice();
    for tree in &trees.transactions {
        graph.push(Frame {
            name: tree.name.clone(),
            calls: tree.shown_requests,
            ..Frame::default()
        });
        for node in rest.split_off(..tree.shown_nodes).unwrap_or_default() {
            let it = &node.figures;
            graph.push(Frame {
                depth: node.level + 1,
                name: node.method.clone(),
                own: vec![it.self_cpu_ns.0, it.self_wall_ns.0, it.calls as f64],
                calls: it.calls,
                exceptions: it.exceptions,
                uncertainty: it.self_uncertainty_ns.0,
                handed_off: node.handed_off,
                ..Frame::default()
            });
        }
    }
    section.calls(graph)?;
    Ok(section)
}
