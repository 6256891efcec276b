//! Each transaction's libraries, hottest methods and repeated queries, as shares of its time.
//!
//! The time in a socket counts for no library and makes no method hot: faster code would not save it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tracecast_simulator::{Code, Transaction};
use tracecast_trace::CodeOrigin;

use super::observed::Observed;
use super::queries::Queries;
use super::steps::rounded;
use crate::Time;
use crate::analysis::libraries::CpuProfile;
use crate::analysis::transaction_trees::TransactionTrees;
use crate::collect::calls::{Cost, NodeId, Tree};
use crate::collect::sampled_tree::Shape;
use crate::format::printable;
use crate::input::names::{MethodRef, Names, Standing};

const MOST_METHODS: usize = 8;
/// Less of a transaction's CPU time is left out of the model file.
const LEAST_SHARE: f64 = 0.005;
/// A method that spends less of its time in itself and the JDK only passes work on.
const LEAST_OWN: f64 = 0.5;

/// CPU times by a method's name: its own with the JDK's beneath it, and that with all its callees.
type MethodTimes<'a> = BTreeMap<&'a str, [Time; 2]>;

pub fn of(names: &Names, trees: &[(Arc<str>, TransactionTrees)], queries: &[Queries]) -> Vec<Code> {
    let methods = trees.iter().map(|(_, it)| method_times(names, &it.merged(names, Shape::Stacks)));
    let methods = Vec::from_iter(methods);
    let hottest = hottest(methods.iter().map(|(_, times)| times));
    let query_names = super::queries::names(names, queries);
    let code = |(((_, trees), (whole, methods)), queries): (
        (&(_, TransactionTrees), &(Time, MethodTimes<'_>)),
        &Queries,
    )| {
        let stacks = trees.stacks();
        let libraries =
            CpuProfile::of(&stacks, Some(Time::SECOND)).outside_sockets(names).libraries(names);
        // What stands for the application and the JDK is in brackets.
        let libraries = libraries.iter().filter(|it| !it.name.starts_with('('));
        let methods = methods.iter().filter(|(name, _)| hottest.contains(*name));
        Code {
            libraries: shares(libraries.map(|it| (&*it.name, it.cpu_ns)), Time::SECOND),
            methods: shares(methods.map(|(name, [_, all])| (*name, *all)), *whole),
            queries: queries.repeated(names, &query_names, &stacks),
            uncounted: BTreeSet::new(),
        }
    };
    trees.iter().zip(&methods).zip(queries).map(code).collect()
}

/// A called transaction has no samples of its own, so it gets the shares of its first caller.
pub fn add(seen: &Observed, transactions: &mut [Transaction]) {
    transactions.iter_mut().zip(&seen.code).for_each(|(it, code)| it.code = code.clone());
    for (caller, profile) in seen.profiles.iter().enumerate() {
        for call in &profile.calls {
            if transactions[call.profile].code == Code::default() {
                transactions[call.profile].code = transactions[caller].code.clone();
            }
        }
    }
}

fn shares<'a>(times: impl Iterator<Item = (&'a str, Time)>, whole: Time) -> BTreeMap<String, f64> {
    let share = |(name, time): (&str, Time)| {
        let share = time.share_of(whole).filter(|&share| share >= LEAST_SHARE)?;
        Some((printable(name).trim().to_owned(), rounded(share.min(1.0))))
    };
    times.filter_map(share).collect()
}

/// With the CPU time of the whole tree.
fn method_times<'a>(names: &'a Names, tree: &Tree<Cost>) -> (Time, MethodTimes<'a>) {
    let (totals, mut times) = (tree.totals(), MethodTimes::new());
    // Each frame's method, and the one that its own time is charged to.
    let mut path: Vec<(&str, Option<&str>)> = Vec::new();
    let mut open = BTreeMap::<&str, usize>::new();
    for (node, level) in tree.depth_first(|_| 0.0) {
        for (left, _) in path.drain(level..) {
            *open.entry(left).or_default() -= 1;
        }
        let method = tree.frame(node).method;
        let name = &*names.methods[method].full_name;
        let charged = match names.methods[method].origin {
            _ if names.stacks.sockets.contains(&method) => None,
            CodeOrigin::Jdk => path.last().and_then(|(_, charged)| *charged),
            _ => can_change(names, method).then_some(name),
        };
        if let Some(charged) = charged {
            times.entry(charged).or_default()[0] += tree[node].net().cpu;
        }
        let calls = open.entry(name).or_default();
        if *calls == 0 {
            times.entry(name).or_default()[1] += totals[node.index()].cpu;
        }
        *calls += 1;
        path.push((name, charged));
    }
    let own = tree.ids().filter(|&node| node != NodeId::ROOT).map(|node| tree[node].net().cpu);
    (own.sum(), times)
}

/// A hook's own time is that of all the code beneath it that nothing saw.
fn can_change(names: &Names, method: MethodRef) -> bool {
    let it = &names.methods[method];
    !it.class.is_empty()
        && (it.standing == Standing::Application || names.methods.roles(method).next().is_none())
}

fn hottest<'a, 'b: 'a>(all: impl Iterator<Item = &'a MethodTimes<'b>>) -> BTreeSet<&'b str> {
    let mut sums = MethodTimes::new();
    for (name, [own, whole]) in all.flatten() {
        let sum = sums.entry(name).or_default();
        *sum = [sum[0] + *own, sum[1] + *whole];
    }
    let mut sums = Vec::from_iter(sums);
    sums.retain(|(_, [own, whole])| *own > *whole * LEAST_OWN);
    sums.sort_by(|a, b| a.1[1].descending(b.1[1]));
    sums.into_iter().take(MOST_METHODS).map(|(name, _)| name).collect()
}
