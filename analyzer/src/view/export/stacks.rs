//! The trees as stacks, each with what its last frame used by itself: the shape of a profile.

use std::sync::Arc;

use anyhow::Result;
use tracecast_control::Glob;

use super::Exported;
use crate::Traces;
use crate::analysis::tree::{Filter, Node, Trees, trees};
use crate::format::quantity;
use crate::input::fleet::{By, Group};

/// Each stack repeats its callers, so the frames of one stack overflow would take gigabytes.
const MAX_LEVELS: usize = 1024;
const TOO_DEEP: &str = "(deeper calls)";
const OTHER_THREAD: &str = "(other thread)";
const BUILT_IN: [&str; 3] = ["calls", "wall", "cpu"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame<'a> {
    pub name: &'a str,
    /// Empty unless it is a method.
    pub descriptor: &'a str,
}

pub struct Stack<'a> {
    pub transaction: &'a str,
    pub group: Option<&'a Group>,
    /// From the outermost: the group if any, the transaction, then the methods.
    pub frames: &'a [Frame<'a>],
    /// In the order of [`Stacks::metrics`].
    pub values: &'a [u64],
}

pub struct Stacks {
    groups: Vec<(Option<Group>, Trees)>,
    /// `calls`, `wall`, `cpu`, then those that the traces name.
    pub metrics: Vec<Arc<str>>,
}

impl Stacks {
    pub fn of(traces: Traces, only: Option<&Glob>, by: Option<By>) -> Result<Self> {
        let filter = Filter { transaction: only.cloned(), ..Filter::default() };
        let groups = match by {
            None => vec![(None, trees(&traces, &filter)?)],
            Some(by) => (traces.each_group(by, |traces| trees(traces, &filter))?.into_iter())
                .map(|(group, trees)| (Some(group), trees))
                .collect(),
        };
        let mut metrics: Vec<Arc<str>> = BUILT_IN.map(Arc::from).into();
        for node in groups.iter().filter_map(|(_, trees)| trees.nodes.first()) {
            for (name, _) in &node.used.metrics.0 {
                if !metrics.contains(name) {
                    metrics.push(name.clone());
                }
            }
        }
        Ok(Self { groups, metrics })
    }

    pub fn each(&self, mut visit: impl FnMut(&Stack<'_>) -> Result<()>) -> Result<()> {
        for (group, Trees { nodes, .. }) in &self.groups {
            let group_name = group.as_ref().map(Group::name);
            let columns = Vec::from_iter(self.metrics.iter().map(|metric| own(nodes, metric)));
            // The frames, and for each level how many of them lead up to it.
            let (mut frames, mut starts) = (Vec::new(), Vec::new());
            let mut rest = nodes.as_slice();
            while let Some(node) = rest.first() {
                if node.level == 0 {
                    frames.clear();
                    frames.extend(group_name.as_deref().map(plain));
                    frames.push(plain(&node.transaction));
                } else if let Some(&start) = starts.get(node.level) {
                    frames.truncate(start);
                }
                starts.truncate(node.level);
                starts.push(frames.len());
                let too_deep = rest.iter().take_while(|node| node.level >= MAX_LEVELS).count();
                if too_deep > 0 {
                    frames.push(plain(TOO_DEEP));
                } else {
                    frames.extend(node.handed_off.then(|| plain(OTHER_THREAD)));
                    frames.push(Frame { name: &node.method, descriptor: &node.descriptor });
                }
                let summed = rest.split_off(..too_deep.max(1)).unwrap_or_default();
                let values = Vec::from_iter(columns.iter().map(|column| {
                    summed.iter().map(|node| column[node.id]).fold(0, u64::saturating_add)
                }));
                let (transaction, group) = (&*node.transaction, group.as_ref());
                visit(&Stack { transaction, group, frames: &frames, values: &values })?;
            }
        }
        Ok(())
    }

    pub fn exported(&self, stacks: u64) -> Exported {
        let tallies = || self.groups.iter().map(|(_, trees)| &trees.tally);
        let requests = quantity(tallies().map(|tally| tally.counts.requests).sum(), "request");
        Exported {
            contents: format!("{requests} in {}", quantity(stacks, "stack")),
            warnings: tallies().flat_map(|tally| tally.warnings.clone()).collect(),
        }
    }
}

fn plain(name: &str) -> Frame<'_> {
    Frame { name, descriptor: "" }
}

/// What each node used without its callees.
fn own(nodes: &[Node], metric: &str) -> Vec<u64> {
    let each = |figure: fn(&Node) -> u64| nodes.iter().map(figure).collect();
    match metric {
        "calls" => each(|node| node.figures.calls.unwrap_or(0)),
        "wall" => each(|node| node.figures.self_wall_ns.0 as u64),
        "cpu" => each(|node| node.figures.self_cpu_ns.0 as u64),
        _ => {
            // A counter is read at some calls only. What lies between goes to the outer one.
            let (mut own, mut below) = (vec![0; nodes.len()], vec![0.0; nodes.len()]);
            for node in nodes.iter().rev() {
                let total = node.used.metrics.get(metric).unwrap_or(0.0).max(below[node.id]);
                own[node.id] = (total - below[node.id]) as u64;
                if let Some(parent) = node.parent {
                    below[parent] += total;
                }
            }
            own
        }
    }
}
