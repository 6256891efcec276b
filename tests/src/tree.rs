//! Calling-context trees as text to compare.

use std::fmt::{self, Display};

use serde_json::Value;

use crate::number;

/// The trees of all transactions. As text, a node is a line with its method and its number of
/// calls, and its callees follow in the order of their names:
///
/// ```text
/// Shop::buy 10
///   Cart::add 20, 3 threw
///   Mailer::send 10, handed off, 1 unfinished
/// ```
#[derive(Clone, Debug)]
pub struct Tree {
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// An index into the tree's nodes.
    pub parent: Option<usize>,
    pub level: usize,
    pub transaction: String,
    pub method: String,
    pub descriptor: String,
    pub calls: u64,
    pub exceptions: u64,
    pub unfinished: u64,
    pub handed_off: bool,
    pub wall_ns: u64,
    pub cpu_ns: u64,
    pub self_wall_ns: u64,
    pub self_cpu_ns: u64,
}

impl Tree {
    pub(crate) fn from_json(nodes: &[Value]) -> Self {
        let node = |json: &Value| {
            let text = |key: &str| json[key].as_str().unwrap().to_owned();
            Node {
                parent: json["parent"].as_u64().map(|id| id as usize),
                level: number(json, "level") as usize,
                transaction: text("transaction"),
                method: text("method"),
                descriptor: text("descriptor"),
                calls: number(json, "calls"),
                exceptions: number(json, "exceptions"),
                unfinished: number(json, "unfinished_calls"),
                handed_off: json["handed_off"] == true,
                wall_ns: number(json, "wall_ns"),
                cpu_ns: number(json, "cpu_ns"),
                self_wall_ns: number(json, "self_wall_ns"),
                self_cpu_ns: number(json, "self_cpu_ns"),
            }
        };
        Self { nodes: nodes.iter().map(node).collect() }
    }

    /// Compares with text in which the margin and blank lines do not count.
    #[track_caller]
    pub fn assert_is(&self, expected: &str) {
        let lines = || expected.lines().filter(|line| !line.trim().is_empty());
        let margin = lines().map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
        let expected: String = lines().flat_map(|line| [&line[margin..], "\n"]).collect();
        assert!(self.to_string() == expected, "the tree is\n{self}but should be\n{expected}");
    }

    /// The sum of a figure over all nodes of a method.
    pub fn sum(&self, method: &str, figure: impl Fn(&Node) -> u64) -> u64 {
        self.nodes.iter().filter(|node| node.method == method).map(figure).sum()
    }

    pub fn calls(&self, method: &str) -> u64 {
        self.sum(method, |node| node.calls)
    }

    /// The one node of a method.
    #[track_caller]
    pub fn node(&self, method: &str) -> &Node {
        match self.nodes.iter().filter(|node| node.method == method).collect::<Vec<_>>()[..] {
            [node] => node,
            _ => panic!("{method} is not exactly one node of\n{self}"),
        }
    }
}

impl Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut order: Vec<_> = self.nodes.iter().enumerate().collect();
        order.sort_by_key(|(_, it)| (&it.method, &it.descriptor, it.handed_off, &it.transaction));
        let (mut stack, mut callees) = (Vec::new(), vec![Vec::new(); order.len()]);
        for (id, node) in order.into_iter().rev() {
            node.parent.map_or(&mut stack, |parent| &mut callees[parent]).push(id);
        }
        while let Some(id) = stack.pop() {
            writeln!(f, "{}", self.nodes[id])?;
            stack.append(&mut callees[id]);
        }
        Ok(())
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} {}", "  ".repeat(self.level), self.method, self.calls)?;
        if self.handed_off {
            write!(f, ", handed off")?;
        }
        let remarks = [(self.exceptions, "threw"), (self.unfinished, "unfinished")];
        let mut remarks = remarks.into_iter().filter(|(count, _)| *count > 0);
        remarks.try_for_each(|(count, remark)| write!(f, ", {count} {remark}"))
    }
}
