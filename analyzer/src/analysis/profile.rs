//! Each transaction's use of the service categories: Tables 2 and 3 of Dinker and Schwetman.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tracecast_control::{Naming, Wait};

use super::transaction_trees::{TransactionTrees, of_requests};
use crate::collect::calls::{Cost, Frame, Net, NodeId, Tree};
use crate::collect::{MAX_TRANSACTIONS, Tally};
use crate::input::names::{Category, Marker, Names, Scope, Symbol};
use crate::walk::Cause;
use crate::{Time, Traces};

#[derive(Clone, Debug, Serialize)]
pub struct Profiles {
    #[serde(flatten)]
    pub tally: Tally,
    /// Those of requests by name, then those of called transactions.
    pub profiles: Vec<Profile>,
}

/// A transaction that both arrives and is called has two profiles: as a request it also pays for
/// filters, views and sessions, and one mean over both would be right for neither.
#[derive(Clone, Debug, Serialize)]
pub struct Profile {
    pub name: Arc<str>,
    /// It runs inline in other transactions, and is no arrival.
    pub called: bool,
    /// How many runs the means are taken over.
    pub count: u64,
    /// The categories and calls come from a sample of those.
    pub estimated: bool,
    /// None of those ran to its end.
    pub partial: bool,
    /// The sums of its own rows, for one run.
    pub own_cpu_ns: Time,
    pub own_wall_ns: Time,
    /// The same with the transactions that it calls.
    pub total_cpu_ns: Time,
    pub total_wall_ns: Time,
    pub categories: Vec<Row>,
    pub calls: Vec<CalledTransaction>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Row {
    pub category: String,
    /// Calls in one run of the transaction.
    pub count: f64,
    /// For one call of the category.
    pub cpu_ns: Option<Time>,
    pub wall_ns: Option<Time>,
    /// For one run of the transaction.
    pub transaction_cpu_ns: Time,
    pub transaction_wall_ns: Time,
    pub transaction_uncertainty_ns: Time,
    /// The time off the CPU in one run, by the wait that hooks and rules put it down to.
    #[serde(skip)]
    pub waits: BTreeMap<Cause, Time>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CalledTransaction {
    pub transaction: Arc<str>,
    /// Calls in one run of the caller.
    pub count: f64,
    /// Its place among the profiles.
    #[serde(skip)]
    pub profile: usize,
}

pub fn profiles(traces: &Traces) -> Result<Profiles> {
    let (tally, mut gathered) = of_requests(traces, None)?;
    // The tally names them. With no calls, all their time would pass for `base`.
    gathered.retain(|(_, trees)| trees.counts.sampled_requests > 0);
    Ok(Profiles { tally, profiles: build(&traces.names, &gathered) })
}

pub(super) fn build(names: &Names, transactions: &[(Arc<str>, TransactionTrees)]) -> Vec<Profile> {
    let arrivals = transactions.iter().map(|(name, trees)| Sums {
        name: name.clone(),
        runs: trees.best().1,
        partial: trees.counts.whole() == 0,
        ..Sums::default()
    });
    let mut builder = Builder { names, sums: arrivals.collect(), called: FxHashMap::default() };
    for (index, (_, trees)) in transactions.iter().enumerate() {
        builder.add_tree(index, trees.best().0);
    }
    let profile = |(index, sums): (usize, &Sums)| {
        sums.profile(names, &builder.sums, index >= transactions.len())
    };
    let mut profiles: Vec<Profile> = builder.sums.iter().enumerate().map(profile).collect();
    add_called_totals(&mut profiles);
    profiles
}

#[derive(Default)]
struct Sums {
    name: Arc<str>,
    runs: u64,
    partial: bool,
    rows: BTreeMap<Category, (Cost, BTreeMap<Cause, Time>)>,
    /// How often it called each other profile.
    calls: BTreeMap<usize, u64>,
}

struct Builder<'a> {
    names: &'a Names,
    sums: Vec<Sums>,
    called: FxHashMap<Arc<str>, usize>,
}

/// Where a node's cost goes.
#[derive(Clone, Copy)]
struct Place {
    profile: usize,
    scope: Scope,
    /// It is at or below a transaction method.
    in_transaction: bool,
}

impl Builder<'_> {
    /// The outermost transaction method is the request's own, whatever the request is named. But
    /// where that method gave the name, others beside it are called, as are all nested ones.
    fn add_tree(&mut self, arrival: usize, tree: &Tree<Cost>) {
        let own_name = self.sums[arrival].name.clone();
        let named_by_method =
            tree.ids().any(|node| self.name_of(tree.frame(node)).as_ref() == Some(&own_name));
        let top = Place { profile: arrival, scope: Scope::default(), in_transaction: false };
        let mut places = vec![top];
        for node in tree.ids() {
            let (frame, cost) = (tree.frame(node), tree[node]);
            let method = &self.names.methods[frame.method];
            let mut place = places[tree.parent(node).index()];
            let outer = if frame.handed_off { Scope::default() } else { place.scope };
            place.scope = outer.enter(method);
            if let Some(name) = self.name_of(frame).filter(|_| cost.calls > 0) {
                let is_own = match method.marker {
                    Some(Marker::Entry) => tree.parent(node) == NodeId::ROOT,
                    _ => !place.in_transaction && !named_by_method,
                };
                if !is_own && name != own_name && !place.scope.absorbed {
                    place.profile = self.call(place.profile, name, cost.calls);
                }
                place.in_transaction |= method.marker != Some(Marker::Entry);
            }
            self.sums[place.profile].add(place.scope, cost);
            places.push(place);
        }
    }

    fn name_of(&self, frame: Frame) -> Option<Arc<str>> {
        let method = &self.names.methods[frame.method];
        match method.marker.as_ref()? {
            Marker::Rule { naming: Naming::Name(name), .. } => Some(name.as_str().into()),
            Marker::Rule { naming: Naming::Ignore, .. } => None,
            Marker::Dispatched => Some(method.name.as_str().into()),
            Marker::Entry if frame.text == Symbol::NONE => Some(method.full_name.clone()),
            Marker::Entry => Some(self.names.symbols[frame.text].into()),
        }
    }

    /// Counts the calls, and returns the profile that their cost goes to. That stays the caller's
    /// if the call would close a cycle, or the table of names is full.
    fn call(&mut self, caller: usize, name: Arc<str>, calls: u64) -> usize {
        if self.called.len() >= MAX_TRANSACTIONS && !self.called.contains_key(&name) {
            return caller;
        }
        let callee = *self.called.entry(name.clone()).or_insert_with(|| {
            self.sums.push(Sums { name, partial: true, ..Sums::default() });
            self.sums.len() - 1
        });
        if !self.sums[caller].calls.contains_key(&callee) && self.reaches(callee, caller) {
            return caller;
        }
        let count = self.sums[caller].calls.entry(callee).or_default();
        *count = count.saturating_add(calls);
        self.sums[callee].runs = self.sums[callee].runs.saturating_add(calls);
        self.sums[callee].partial &= self.sums[caller].partial;
        callee
    }

    fn reaches(&self, from: usize, to: usize) -> bool {
        let (mut pending, mut seen) = (vec![from], FxHashSet::from_iter([from]));
        while let Some(at) = pending.pop() {
            pending.extend(self.sums[at].calls.keys().filter(|&&callee| seen.insert(callee)));
        }
        seen.contains(&to)
    }
}

impl Sums {
    fn add(&mut self, scope: Scope, cost: Cost) {
        let (sum, waits) = self.rows.entry(scope.category).or_default();
        *sum += if scope.absorbed { Cost { calls: 0, ..cost } } else { cost };
        if let Some(wait) = if scope.borrowing { Some(Wait::Pool) } else { scope.wait } {
            *waits.entry(wait.into()).or_default() += cost.wall.less(cost.cpu);
        }
    }

    fn profile(&self, names: &Names, all: &[Sums], called: bool) -> Profile {
        let runs = self.runs.max(1) as f64;
        let mut rows = self.rows.clone();
        for category in names.categories.declared() {
            rows.entry(category).or_default();
        }
        let row = |(category, (cost, waits)): (Category, (Cost, BTreeMap<Cause, Time>))| {
            let Net { cpu, wall, uncertainty, .. } = cost.net();
            Row {
                category: names.categories.name(category).to_owned(),
                count: cost.calls as f64 / runs,
                cpu_ns: cpu.per(cost.calls),
                wall_ns: wall.per(cost.calls),
                transaction_cpu_ns: cpu / runs,
                transaction_wall_ns: wall / runs,
                transaction_uncertainty_ns: uncertainty / runs,
                waits: waits.into_iter().map(|(cause, time)| (cause, time / runs)).collect(),
            }
        };
        let categories: Vec<Row> = rows.into_iter().map(row).collect();
        let own_cpu_ns = categories.iter().map(|row| row.transaction_cpu_ns).sum();
        let own_wall_ns = categories.iter().map(|row| row.transaction_wall_ns).sum();
        let calls = self.calls.iter().map(|(&profile, &calls)| CalledTransaction {
            transaction: all[profile].name.clone(),
            count: calls as f64 / runs,
            profile,
        });
        Profile {
            name: self.name.clone(),
            called,
            count: self.runs,
            estimated: self.rows.values().any(|(cost, _)| cost.is_estimate),
            partial: self.partial,
            own_cpu_ns,
            own_wall_ns,
            total_cpu_ns: own_cpu_ns,
            total_wall_ns: own_wall_ns,
            categories,
            calls: calls.collect(),
        }
    }
}

/// Calls form no cycle, so each round finishes the profiles whose callees are all finished.
fn add_called_totals(profiles: &mut [Profile]) {
    let mut finished = vec![false; profiles.len()];
    while finished.contains(&false) {
        for index in (0..profiles.len()).rev() {
            let calls = &profiles[index].calls;
            if !finished[index] && calls.iter().all(|call| finished[call.profile]) {
                let sum = |time: fn(&Profile) -> Time| -> Time {
                    calls.iter().map(|call| time(&profiles[call.profile]) * call.count).sum()
                };
                let (cpu, wall) = (sum(|it| it.total_cpu_ns), sum(|it| it.total_wall_ns));
                profiles[index].total_cpu_ns += cpu;
                profiles[index].total_wall_ns += wall;
                finished[index] = true;
            }
        }
    }
}
