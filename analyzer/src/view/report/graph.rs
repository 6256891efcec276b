//! A tree of calls, packed for the script that draws it.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};
use tracecast_trace::CodeOrigin;

use crate::analysis::methods::StackTree;
use crate::collect::calls::NodeId;
use crate::format::printable;
use crate::input::names::{MethodRef, Names};

use super::Html;

/// Past this many nodes the smallest are folded, so that the page can still be mailed.
pub(super) const MOST_NODES: usize = 150_000;
const FOLDED: &str = "(smaller calls)";
/// `selection.js` looks for it.
const NOT_SAMPLED: &str = "(not sampled)";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// Nanoseconds.
    Time,
    Count,
    Bytes,
}

#[derive(Clone, Debug, Serialize)]
pub struct Metric {
    label: String,
    unit: Unit,
    /// Calls on other threads are no part of a caller's total.
    per_thread: bool,
}

impl Metric {
    pub fn new(label: impl Into<String>, unit: Unit) -> Self {
        Self { label: label.into(), unit, per_thread: false }
    }

    pub fn wall() -> Self {
        Self { per_thread: true, ..Self::new("wall time", Unit::Time) }
    }
}

/// Which change gives a node of a differential graph its colour. `view.js` has the same numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tint {
    /// None is real.
    #[default]
    Grey = 0,
    ByOwn = 1,
    ByTotal = 2,
}

/// One node, with its own figures and not its callees'.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Transactions are at 0.
    pub depth: usize,
    pub name: Arc<str>,
    /// One for each metric, or none for zeros. NaN where it was not measured.
    pub own: Vec<f64>,
    /// The same for the earlier side of a differential graph.
    pub before: Vec<f64>,
    /// For a transaction, the requests that its figures are the sums of. With 0 nothing is divided.
    pub calls: u64,
    pub exceptions: u64,
    /// How far its own times may be off.
    pub uncertainty: f64,
    pub handed_off: bool,
    /// Its figures are scaled up from a sample of requests.
    pub is_estimate: bool,
    /// One for each metric, or none for grey.
    pub tints: Vec<Tint>,
}

/// The library of each method that a stack sample saw, by its name.
pub type Libraries = FxHashMap<Arc<str>, Arc<str>>;

pub struct CallGraph {
    metrics: Vec<Metric>,
    is_differential: bool,
    frames: Vec<Frame>,
    libraries: Libraries,
}

/// Data for the script, in an element that shows nothing.
pub(super) fn packed(data: &Value) -> Result<Html> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(&serde_json::to_vec(data)?)?;
    Ok(html!(
        r#"<script type="application/gzip">{}</script>"#,
        BASE64_STANDARD.encode(gzip.finish()?)
    ))
}

/// A number in JSON, with no fraction unless it has one.
pub(super) fn number(it: f64) -> Value {
    if it.fract() == 0.0 { json!(it as i64) } else { json!(it) }
}

pub(super) fn libraries(names: &Names, trees: &[StackTree]) -> Libraries {
    let mut libraries = Libraries::default();
    for StackTree { tree, .. } in trees {
        let methods = tree.ids().map(|node| &names.methods[tree.frame(node).method]);
        for method in methods.filter(|it| it.origin != CodeOrigin::Unknown) {
            libraries.entry(method.full_name.clone()).or_insert_with(|| method.library().into());
        }
    }
    libraries
}

#[derive(Template)]
#[template(path = "calls.html")]
struct Explorer<'a> {
    graph: &'a CallGraph,
    is_folded: bool,
    packed: Html,
}

impl CallGraph {
    pub fn new(metrics: Vec<Metric>) -> Self {
        Self {
            metrics,
            is_differential: false,
            frames: Vec::new(),
            libraries: Libraries::default(),
        }
    }

    /// The metrics that every tree of calls has, in the order that the script knows.
    pub fn times_and_calls() -> Vec<Metric> {
        vec![Metric::new("CPU time", Unit::Time), Metric::wall(), Metric::new("calls", Unit::Count)]
    }

    /// Also gives, for each tree, the place of each of its nodes among the frames. With `is_part`
    /// the trees are the skeleton for parts of a recording.
    pub(super) fn of_trees(
        names: &Names,
        trees: &[StackTree],
        is_part: bool,
    ) -> (Self, Vec<Vec<usize>>) {
        let mut graph = Self::new(Self::times_and_calls());
        let places = trees.iter().map(|StackTree { transaction, requests, tree }| {
            let (mut places, totals) = (vec![graph.frames.len(); tree.size()], tree.totals());
            graph.push(Frame { name: transaction.clone(), calls: *requests, ..Frame::default() });
            for (node, level) in tree.depth_first(|node: NodeId| totals[node.index()].wall.0) {
                let (frame, cost, net) = (tree.frame(node), tree[node], tree[node].net());
                places[node.index()] = graph.frames.len();
                graph.push(Frame {
                    depth: level + 1,
                    name: match frame.method {
                        MethodRef::NOT_KEPT if is_part => NOT_SAMPLED.into(),
                        method => names.methods[method].full_name.clone(),
                    },
                    own: vec![net.cpu.0, net.wall.0, cost.calls as f64],
                    calls: cost.calls,
                    exceptions: cost.exceptions,
                    uncertainty: net.uncertainty.0,
                    handed_off: frame.handed_off,
                    is_estimate: cost.is_estimate || cost.calls == 0,
                    ..Frame::default()
                });
            }
            places
        });
        let places = Vec::from_iter(places);
        (graph.with_libraries(libraries(names, trees)), places)
    }

    pub(super) fn with_libraries(self, libraries: Libraries) -> Self {
        Self { libraries, ..self }
    }

    pub(super) fn size(&self) -> usize {
        self.frames.len()
    }

    /// Leaves only the names and the shape.
    pub(super) fn forget_figures(&mut self) {
        for frame in &mut self.frames {
            let Frame { depth, name, handed_off, .. } = std::mem::take(frame);
            *frame = Frame { depth, name, handed_off, ..Frame::default() };
        }
    }

    /// One whose colours show how each node changed.
    pub fn differential(metrics: Vec<Metric>) -> Self {
        Self { is_differential: true, ..Self::new(metrics) }
    }

    /// Frames come depth first.
    pub fn push(&mut self, frame: Frame) {
        self.frames.push(frame);
    }

    pub(super) fn into_html(mut self) -> Result<Html> {
        let is_folded = self.frames.len() > MOST_NODES;
        self.fold(MOST_NODES);
        Ok(Html::of(&Explorer { graph: &self, is_folded, packed: packed(&self.columns())? }))
    }

    /// The `Packed` type of `graph.js`.
    pub(super) fn columns(&self) -> Value {
        let (mut names, mut libraries, mut places) = (Vec::new(), Vec::new(), FxHashMap::default());
        let name = Vec::from_iter(self.frames.iter().map(|frame| {
            *places.entry(&frame.name).or_insert_with(|| {
                names.push(printable(&frame.name));
                libraries.push(printable(self.libraries.get(&frame.name).map_or("", |it| it)));
                names.len() - 1
            })
        }));
        let column = |figure: &dyn Fn(&Frame) -> f64| {
            Vec::from_iter(self.frames.iter().map(figure).map(number))
        };
        let side = |figures: fn(&Frame) -> &[f64]| {
            let metric =
                |index: usize| column(&|it| figures(it).get(index).copied().unwrap_or(0.0));
            Vec::from_iter((0..self.metrics.len()).map(metric))
        };
        let tint = |metric: usize| {
            column(&|it| (it.tints.get(metric).copied().unwrap_or_default() as u8).into())
        };
        json!({
            "metrics": self.metrics,
            "names": names,
            "libraries": libraries,
            "name": name,
            "depth": column(&|it| it.depth as f64),
            "calls": column(&|it| it.calls as f64),
            "exceptions": column(&|it| it.exceptions as f64),
            "uncertainty": column(&|it| it.uncertainty.round()),
            "handed_off": column(&|it| it.handed_off.into()),
            "estimate": column(&|it| it.is_estimate.into()),
            "tint": self.is_differential.then(|| Vec::from_iter((0..self.metrics.len()).map(tint))),
            "own": side(|it| &it.own),
            "before": self.is_differential.then(|| side(|it| &it.before)),
        })
    }

    /// Keeps the `count` nodes with the largest share of any metric. The others become one node
    /// under each caller, or two if some ran on another thread, so every total stays. Gives the new
    /// place of each.
    pub(super) fn fold(&mut self, count: usize) -> Vec<usize> {
        if self.frames.len() <= count {
            return (0..self.frames.len()).collect();
        }
        let shares = self.shares();
        let mut ranked = Vec::from_iter(0..self.frames.len());
        // A caller's share is no less than its callee's, and the sort is stable.
        ranked.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let mut is_kept = vec![false; ranked.len()];
        ranked.into_iter().take(count).for_each(|node| is_kept[node] = true);

        let (mut frames, mut places) = (Vec::<Frame>::new(), Vec::new());
        // For each call on the path: the level of its nearest kept caller, and whether another
        // thread lies between. Beside it, where each kept one's two folded nodes are.
        let mut path: Vec<(usize, bool, [Option<usize>; 2])> = Vec::new();
        for (frame, is_kept) in std::mem::take(&mut self.frames).into_iter().zip(is_kept) {
            path.truncate(frame.depth);
            let Some(&(caller, crossed, _)) = path.last().filter(|_| !is_kept) else {
                path.push((path.len(), false, [None; 2]));
                places.push(frames.len());
                frames.push(frame);
                continue;
            };
            let handed_off = crossed || frame.handed_off;
            let place = *path[caller].2[usize::from(handed_off)].get_or_insert_with(|| {
                let (depth, name) = (caller + 1, FOLDED.into());
                frames.push(Frame { depth, name, handed_off, ..Frame::default() });
                frames.len() - 1
            });
            frames[place].absorb(&frame);
            places.push(place);
            path.push((caller, handed_off, [None; 2]));
        }
        self.frames = frames;
        places
    }

    /// By node, the largest share that it has, with its callees, of any metric on either side.
    fn shares(&self) -> Vec<f64> {
        let mut path = Vec::new();
        let parents = Vec::from_iter(self.frames.iter().enumerate().map(|(node, frame)| {
            path.truncate(frame.depth);
            let parent = path.last().copied();
            path.push(node);
            parent
        }));
        let mut shares = vec![0.0_f64; parents.len()];
        for index in 0..self.metrics.len() * 2 {
            let own = |it: &Frame| it.own.iter().chain(&it.before).nth(index).copied();
            let mut totals =
                Vec::from_iter(self.frames.iter().map(|it| own(it).unwrap_or(0.0).max(0.0)));
            let all = totals.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            for (node, parent) in parents.iter().enumerate().rev() {
                shares[node] = shares[node].max(totals[node] / all);
                if let Some(parent) = *parent {
                    totals[parent] += totals[node];
                }
            }
        }
        shares
    }
}

impl Frame {
    fn absorb(&mut self, other: &Self) {
        for (sums, parts) in [(&mut self.own, &other.own), (&mut self.before, &other.before)] {
            sums.resize(sums.len().max(parts.len()), 0.0);
            let measured = sums.iter_mut().zip(parts).filter(|(_, part)| !part.is_nan());
            measured.for_each(|(sum, part)| *sum += part);
        }
        self.tints.resize(self.tints.len().max(other.tints.len()), Tint::Grey);
        let real = self.tints.iter_mut().zip(&other.tints).filter(|(_, it)| **it != Tint::Grey);
        real.for_each(|(tint, _)| *tint = Tint::ByTotal);
        self.calls = self.calls.saturating_add(other.calls);
        self.exceptions += other.exceptions;
        self.is_estimate |= other.is_estimate;
        self.uncertainty += other.uncertainty;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_keeps_the_largest_calls_and_every_total() {
        let mut graph = CallGraph::new(vec![Metric::wall()]);
        let frames =
            [(0, "t", 0), (1, "a", 1), (2, "b", 2), (1, "c", 0), (2, "d", 90), (1, "e", 4)];
        for (depth, name, own) in frames {
            let (handed_off, own) = (name == "b", vec![own.into()]);
            graph.push(Frame { depth, name: name.into(), own, handed_off, ..Frame::default() });
        }
        assert_eq!(graph.fold(3), [0, 1, 2, 3, 4, 1]);
        let line = |it: &Frame| format!("{} {} {} {}", it.depth, it.name, it.own[0], it.handed_off);
        let expected = [
            "0 t 0 false",
            "1 (smaller calls) 5 false",
            "1 (smaller calls) 2 true",
            "1 c 0 false",
            "2 d 90 false",
        ];
        assert_eq!(Vec::from_iter(graph.frames.iter().map(line)), expected);
    }
}
