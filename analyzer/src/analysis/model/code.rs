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
use crate::collect::LEAST_SAMPLES;
use crate::collect::calls::{Cost, NodeId, Tree};
use crate::collect::sampled_tree::Shape;
use crate::format::printable;
use crate::input::names::{MethodRef, Names, Standing};

const MOST_METHODS: usize = 8;
/// Less of a transaction's CPU time is left out of the model file.
const LEAST_SHARE: f64 = 0.005;
/// A method that spends less of its time in itself and the JDK only passes work on.
const LEAST_OWN: f64 = 0.5;

/// By a method's name.
type MethodTimes<'a> = BTreeMap<&'a str, CpuTimes>;

#[derive(Clone, Copy, Default)]
struct CpuTimes {
    /// With the JDK's methods beneath it.
    own: Time,
    whole: Time,
    /// The calls that probes timed, and the stack samples that did not find it queued.
    calls: u64,
    samples: u64,
}

pub fn of(names: &Names, trees: &[(Arc<str>, TransactionTrees)], queries: &[Queries]) -> Vec<Code> {
    let methods = trees.iter().map(|(_, it)| method_times(names, &it.merged(names, Shape::Stacks)));
    let methods = Vec::from_iter(methods);
    let hottest = hottest(methods.iter().map(|(_, times)| times));
    let libraries = Vec::from_iter(trees.iter().map(|(_, it)| {
        CpuProfile::of(&it.stacks(), Some(Time::SECOND)).outside_sockets(names).libraries(names)
    }));
    let mut samples = BTreeMap::<&str, u64>::new();
    libraries.iter().flatten().for_each(|it| *samples.entry(&it.name).or_default() += it.samples);
    let query_names = super::queries::names(names, queries);
    let code = |(at, (_, trees)): (usize, &(_, TransactionTrees))| {
        // What stands for the application and the JDK is in brackets.
        let libraries = libraries[at].iter();
        let libraries =
            libraries.filter(|it| !it.name.starts_with('(') && samples[&*it.name] >= LEAST_SAMPLES);
        let (whole, methods) = &methods[at];
        let methods = methods.iter().filter(|(name, _)| hottest.contains(*name));
        Code {
            libraries: shares(libraries.map(|it| (&*it.name, it.cpu_ns)), Time::SECOND),
            methods: shares(methods.map(|(name, times)| (*name, times.whole)), *whole),
            queries: queries[at].repeated(names, &query_names, &trees.stacks()),
            uncounted: BTreeSet::new(),
        }
    };
    trees.iter().enumerate().map(code).collect()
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
            times.entry(charged).or_default().own += tree[node].net().cpu;
        }
        let calls = open.entry(name).or_default();
        if *calls == 0 {
            let (times, total) = (times.entry(name).or_default(), totals[node.index()]);
            times.whole += total.cpu;
            times.calls = times.calls.saturating_add(tree[node].calls);
            times.samples += total.samples.saturating_sub(total.queued_samples);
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
    for (name, times) in all.flatten() {
        let sum = sums.entry(name).or_default();
        sum.own += times.own;
        sum.whole += times.whole;
        sum.calls = sum.calls.saturating_add(times.calls);
        sum.samples += times.samples;
    }
    let mut sums = Vec::from_iter(sums);
    sums.retain(|(_, it)| {
        it.own > it.whole * LEAST_OWN && (it.calls > 0 || it.samples >= LEAST_SAMPLES)
    });
    sums.sort_by(|a, b| a.1.whole.descending(b.1.whole));
    sums.into_iter().take(MOST_METHODS).map(|(name, _)| name).collect()
}
