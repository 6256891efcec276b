//! The sampled stacks as one tree, whose leaves are the classes that were allocated.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::OUTSIDE;
use crate::analysis::memory::Memory;
use crate::view::report::{CallGraph, Frame, Metric, Unit};

pub fn graph(memory: &Memory) -> CallGraph {
    let mut paths = BTreeMap::<Vec<Arc<str>>, [f64; 3]>::new();
    for row in &memory.stacks {
        let mut path = vec![row.transaction.clone().unwrap_or_else(|| OUTSIDE.into())];
        path.extend(row.stack.iter().rev().map(|frame| frame.method.clone()));
        path.push(format!("new {}", row.class).into());
        let it = &row.figures;
        let figures =
            [it.allocated_bytes.0, it.objects as f64, it.live_bytes.unwrap_or_default().0];
        let sums = paths.entry(path).or_default();
        sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure.round());
    }
    let mut metrics =
        vec![Metric::new("allocation", Unit::Bytes), Metric::new("objects", Unit::Count)];
    let is_judged = memory.stacks.iter().all(|it| it.figures.live_bytes.is_some());
    metrics.extend(is_judged.then(|| Metric::new("live memory", Unit::Bytes)));
    let count = metrics.len();

    let requests = |name: &Arc<str>| {
        memory.transactions.iter().find(|it| it.name.as_ref() == Some(name))?.requests
    };
    let (mut graph, mut last) = (CallGraph::new(metrics), &[][..]);
    for (path, figures) in &paths {
        let shared = path.iter().zip(last).take_while(|(a, b)| a == b).count();
        for (depth, name) in path.iter().enumerate().skip(shared) {
            let own = if depth + 1 == path.len() { figures[..count].to_vec() } else { Vec::new() };
            let calls = if depth == 0 { requests(name).unwrap_or(0) } else { 0 };
            graph.push(Frame { depth, name: name.clone(), own, calls, ..Frame::default() });
        }
        last = path;
    }
    graph
}
