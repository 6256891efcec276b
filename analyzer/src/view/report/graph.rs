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

use crate::format::printable;

use super::Html;

/// Past this many nodes the smallest are folded, so that the page can still be mailed.
const MOST_NODES: usize = 150_000;
const FOLDED: &str = "(smaller calls)";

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

pub struct CallGraph {
    metrics: Vec<Metric>,
    is_differential: bool,
    frames: Vec<Frame>,
}

#[derive(Template)]
#[template(path = "calls.html")]
struct Explorer<'a> {
    graph: &'a CallGraph,
    is_folded: bool,
    packed: String,
}

impl CallGraph {
    pub fn new(metrics: Vec<Metric>) -> Self {
        Self { metrics, is_differential: false, frames: Vec::new() }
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
        if is_folded {
            self.fold(MOST_NODES);
        }
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&serde_json::to_vec(&self.columns())?)?;
        let packed = BASE64_STANDARD.encode(gzip.finish()?);
        Ok(Html::of(&Explorer { graph: &self, is_folded, packed }))
    }

    /// The `Packed` type of `graph.js`.
    fn columns(&self) -> Value {
        let (mut names, mut places) = (Vec::new(), FxHashMap::default());
        let name = Vec::from_iter(self.frames.iter().map(|frame| {
            *places.entry(&frame.name).or_insert_with(|| {
                names.push(printable(&frame.name));
                names.len() - 1
            })
        }));
        let column = |figure: &dyn Fn(&Frame) -> f64| {
            let number = |it: f64| if it.fract() == 0.0 { json!(it as i64) } else { json!(it) };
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
    /// under each caller, or two if some ran on another thread, so every total stays.
    fn fold(&mut self, count: usize) {
        let shares = self.shares();
        let mut ranked = Vec::from_iter(0..self.frames.len());
        // A caller's share is no less than its callee's, and the sort is stable.
        ranked.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let mut is_kept = vec![false; ranked.len()];
        ranked.into_iter().take(count).for_each(|node| is_kept[node] = true);

        let mut frames: Vec<Frame> = Vec::new();
        // For each call on the path: the level of its nearest kept caller, and whether another
        // thread lies between. Beside it, where each kept one's two folded nodes are.
        let mut path: Vec<(usize, bool, [Option<usize>; 2])> = Vec::new();
        for (frame, is_kept) in std::mem::take(&mut self.frames).into_iter().zip(is_kept) {
            path.truncate(frame.depth);
            let Some(&(caller, crossed, _)) = path.last().filter(|_| !is_kept) else {
                path.push((path.len(), false, [None; 2]));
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
            path.push((caller, handed_off, [None; 2]));
        }
        self.frames = frames;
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
        graph.fold(3);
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
