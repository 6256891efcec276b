//! The calling-context trees of all transactions.

use anyhow::Result;

use crate::analysis::tree::Node;
use crate::input::names::Names;
use crate::view::metric_heading;
use crate::view::report::graph::libraries;
use crate::view::report::{CallGraph, Figures, Frame, Html, Metric, Section, Unit};

pub fn section(names: &Names, Figures { trees, stack_trees, .. }: &Figures) -> Result<Section> {
    let mut section = Section::new("calls", "Calls");
    let Some(first) = trees.nodes.first() else { return Ok(super::without_requests(section)) };
    let counted = first.used.metrics.0.iter().map(|(name, _)| (&**name, own(&trees.nodes, name)));
    let counted = Vec::from_iter(counted.filter(|(_, own)| own.iter().any(|it| !it.is_nan())));
    let mut metrics = CallGraph::times_and_calls();
    metrics.extend(counted.iter().map(|(name, _)| Metric::new(metric_heading(name), unit(name))));

    let mut graph = CallGraph::new(metrics)
        .with_libraries(libraries(names, stack_trees.as_deref().unwrap_or_default()));
    let mut rest = trees.nodes.as_slice();
    for tree in &trees.transactions {
        graph.push(Frame {
            name: tree.name.clone(),
            calls: tree.shown_requests,
            ..Frame::default()
        });
        for node in rest.split_off(..tree.shown_nodes).unwrap_or_default() {
            let (it, calls) = (&node.figures, node.figures.calls.unwrap_or(0));
            let usual = [it.self_cpu_ns.0, it.self_wall_ns.0, calls as f64];
            graph.push(Frame {
                depth: node.level + 1,
                name: node.method.clone(),
                own: usual.into_iter().chain(counted.iter().map(|(_, own)| own[node.id])).collect(),
                calls,
                exceptions: it.exceptions,
                // The errors of samples cancel in a sum, and those of the probes' cost do not.
                uncertainty: if it.sampled { 0.0 } else { it.self_uncertainty_ns.0 },
                handed_off: node.handed_off,
                is_estimate: it.estimated || it.sampled,
                ..Frame::default()
            });
        }
    }
    section.add(super::time::narrowed());
    section.calls(graph)?;
    if trees.tally.counts.is_sampled() {
        section.note(super::SAMPLED);
    }
    if trees.nodes.iter().any(|node| node.figures.sampled) {
        section.note(
            "≈ marks a time from stack samples. Such a method has no count, and a self time beside \
             one is approximate, since a thread stops only at a safepoint.",
        );
    }
    section
        .note(html!(r##"The flame graph of allocation is under <a href="#memory">Memory</a>."##));
    if counted.is_empty() {
        let [counters, bytecodes] = ["--counters software", "--bytecodes"].map(Html::code);
        section.note(html!("Record with {} or {} for more to choose from.", counters, bytecodes));
    } else if counted.iter().any(|(_, own)| own.iter().any(|it| it.is_nan())) {
        section.note("A call in which a counter was not read shows -, and its part counts as its caller's own.");
    }
    Ok(section)
}

fn unit(metric: &str) -> Unit {
    match metric.rsplit('_').next() {
        Some("ns") => Unit::Time,
        Some("bytes") => Unit::Bytes,
        _ => Unit::Count,
    }
}

/// By node, its total of a metric less those of its nearest callees that have one.
fn own(nodes: &[Node], metric: &str) -> Vec<f64> {
    let mut own = Vec::with_capacity(nodes.len());
    // For each node, the nearest at or above it that was measured.
    let mut measured: Vec<Option<usize>> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let (total, above) =
            (node.used.metrics.get(metric), node.parent.and_then(|it| measured[it]));
        own.push(total.map_or(f64::NAN, f64::round));
        measured.push(total.map(|_| node.id).or(above));
        if let Some((total, above)) = total.zip(above) {
            own[above] -= total.round();
        }
    }
    own
}
