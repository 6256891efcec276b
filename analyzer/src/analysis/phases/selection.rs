//! The first step: picks the methods that are worth reading the counters for.
//!
//! A method qualifies if its subtrees pass two thresholds: their total time, so that it matters,
//! and their mean time, so that counting it is cheap. That alone would also take `main`, every
//! wrapper on the way down, and every helper at the bottom. So of nested ones, those are dropped
//! that would tell nothing new. Times are CPU times, since counters count nothing in a wait.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_control::{Counter, Pattern};

use super::settings;
use crate::analysis::tree::{Filter, Node, trees};
use crate::input::TraceFile;
use crate::replay::Tally;
use crate::{Time, Traces};

/// A callee with this share of a method's time does that method's work.
const FILLS: f64 = 0.9;
/// Stands for the cost of a system call in a trace that did not measure it.
const SYSTEM_CALL: Time = Time(1000.0);

#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// The least share of all CPU time.
    pub min_share: f64,
    /// The least mean CPU time of a call. With `None`, `overhead` decides.
    pub min_mean: Option<Time>,
    /// The share that counting the phases may add to the CPU time.
    pub overhead: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { min_share: 0.01, min_mean: None, overhead: 0.01 }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Selection {
    pub step: &'static str,
    #[serde(flatten)]
    pub tally: Tally,
    /// Of all requests.
    pub cpu_ns: Time,
    pub min_total_ns: Time,
    pub min_mean_ns: Time,
    /// An estimate of what one counted call costs.
    pub call_cost_ns: Time,
    /// What the phases' calls would add to `cpu_ns`, as a share of it.
    pub estimated_overhead: Option<f64>,
    /// By falling `self_cpu_ns`.
    pub phases: Vec<Chosen>,
    /// The text of the settings file for the second run; `None` if there is no phase.
    pub settings: Option<String>,
}

/// A method, in all its overloads.
#[derive(Clone, Debug, Serialize)]
pub struct Chosen {
    pub method: Arc<str>,
    pub calls: u64,
    /// With its callees on the same thread.
    pub cpu_ns: Time,
    pub mean_cpu_ns: Time,
    /// Without the phases within it.
    pub self_cpu_ns: Time,
    /// The share of that in all CPU time.
    pub cpu_share: Option<f64>,
}

#[derive(Clone, Default)]
struct Method {
    name: Arc<str>,
    calls: u64,
    /// That of its outermost calls.
    total: Time,
    /// The part of that in which it is a thread's first call.
    as_root: Time,
}

/// One node of the trees, which come depth first.
struct Place {
    method: usize,
    /// On the same thread.
    caller: Option<usize>,
    own: Time,
    total: Time,
}

struct Calls {
    methods: Vec<Method>,
    places: Vec<Place>,
}

/// How the time divides among some chosen methods.
struct Division {
    /// By method: its time outside the other chosen ones.
    own: Vec<Time>,
    /// The time of a chosen callee under its nearest chosen caller, by that caller and itself.
    nested: FxHashMap<(usize, usize), Time>,
}

impl Calls {
    fn new(nodes: &[Node]) -> Self {
        let (mut methods, mut numbers) = (Vec::<Method>::new(), FxHashMap::default());
        let place = |node: &Node| {
            let method = *numbers.entry(node.method.clone()).or_insert(methods.len());
            if method == methods.len() {
                methods.push(Method { name: node.method.clone(), ..Method::default() });
            }
            methods[method].calls = methods[method].calls.saturating_add(node.figures.calls);
            let own = node.figures.self_cpu_ns;
            Place { method, caller: node.parent.filter(|_| !node.handed_off), own, total: own }
        };
        let mut places: Vec<Place> = nodes.iter().map(place).collect();
        for index in (0..places.len()).rev() {
            if let Place { caller: Some(caller), total, .. } = places[index] {
                places[caller].total += total;
            }
        }
        // For each method, the thread's first call under which it is open, once for each open call.
        let mut open = vec![Vec::new(); methods.len()];
        let mut path: Vec<(usize, usize)> = Vec::new();
        for (index, (place, node)) in places.iter().zip(nodes).enumerate() {
            path.drain(node.level..).for_each(|(method, _)| _ = open[method].pop());
            let root = place.caller.and(path.last()).map_or(index, |(_, root)| *root);
            if open[place.method].last() != Some(&root) {
                methods[place.method].total += place.total;
            }
            if place.caller.is_none() {
                methods[place.method].as_root += place.total;
            }
            open[place.method].push(root);
            path.push((place.method, root));
        }
        Self { methods, places }
    }

    fn divide(&self, chosen: &[usize]) -> Division {
        let mut is_chosen = vec![false; self.methods.len()];
        chosen.iter().for_each(|&method| is_chosen[method] = true);
        let mut division =
            Division { own: vec![Time::ZERO; self.methods.len()], nested: FxHashMap::default() };
        let mut owners: Vec<Option<usize>> = Vec::with_capacity(self.places.len());
        for place in &self.places {
            let outer = place.caller.and_then(|caller| owners[caller]);
            let owner = is_chosen[place.method].then_some(place.method).or(outer);
            if let Some(pair) = outer.zip(owner).filter(|(outer, owner)| outer != owner) {
                *division.nested.entry(pair).or_default() += place.total;
            }
            owner.into_iter().for_each(|owner| division.own[owner] += place.own);
            owners.push(owner);
        }
        division
    }

    fn is_root(&self, method: usize) -> bool {
        self.methods[method].as_root > self.methods[method].total * FILLS
    }

    /// One that does the work of several others, which are what give that work its meaning.
    fn helper(&self, chosen: &[usize], division: &Division) -> Option<usize> {
        let fills = |callee: usize, caller: usize| {
            let nested = division.nested.get(&(caller, callee));
            !self.is_root(caller) && nested > Some(&(self.methods[caller].total * FILLS))
        };
        let is_helper =
            |it: &usize| chosen.iter().filter(|&&caller| fills(*it, caller)).count() > 1;
        chosen.iter().copied().find(is_helper)
    }

    /// The smallest that only holds other phases. A thread's first call is counted anyway.
    fn wrapper(&self, chosen: &[usize], division: &Division, least: Time) -> Option<usize> {
        let holds_others = |method: usize| division.nested.keys().any(|pair| pair.0 == method);
        let wrappers = chosen.iter().copied().filter(|&method| {
            (division.own[method] < least || self.is_root(method)) && holds_others(method)
        });
        wrappers.max_by(|&a, &b| self.methods[a].total.descending(self.methods[b].total))
    }

    /// Drops helpers and wrappers.
    fn thin_out(&self, mut chosen: Vec<usize>, least: Time) -> (Vec<usize>, Division) {
        loop {
            let division = self.divide(&chosen);
            let helper = self.helper(&chosen, &division);
            match helper.or_else(|| self.wrapper(&chosen, &division, least)) {
                Some(dropped) => chosen.retain(|&method| method != dropped),
                None => return (chosen, division),
            }
        }
    }
}

/// The settings ask for these `counters`.
pub fn select(traces: &Traces, thresholds: Thresholds, counters: &[Counter]) -> Result<Selection> {
    let trees = trees(traces, &Filter::default())?;
    let calls = Calls::new(&trees.nodes);
    let methods = &calls.methods;
    let cpu: Time = calls.places.iter().map(|place| place.own).sum();
    let call_cost = traces.files.iter().map(call_cost).fold(Time::ZERO, Time::max);
    let min_total = cpu * thresholds.min_share;
    let min_mean = thresholds.min_mean.unwrap_or(call_cost / thresholds.overhead);
    let mean = |method: usize| methods[method].total.per(methods[method].calls).unwrap_or_default();
    let has_name = |it: &Method| it.name.parse::<Pattern>().is_ok_and(|it| it.names_method());
    let matters = |it: &Method| it.total >= min_total && it.total > Time::ZERO && has_name(it);

    let mut qualified: Vec<usize> =
        (0..methods.len()).filter(|&it| matters(&methods[it])).collect();
    qualified.retain(|&method| mean(method) >= min_mean);
    qualified.sort_by(|&a, &b| mean(a).descending(mean(b)));
    let overhead = |chosen: &[usize]| {
        (call_cost * chosen.iter().map(|&it| methods[it].calls as f64).sum()).share_of(cpu)
    };
    // Each is cheap for its own time, but nested ones add up.
    let (chosen, division) = loop {
        let (chosen, division) = calls.thin_out(qualified.clone(), min_total);
        if thresholds.min_mean.is_some() || overhead(&chosen) <= Some(thresholds.overhead) {
            break (chosen, division);
        }
        qualified.retain(|method| Some(method) != chosen.last());
    };

    let describe = |&method: &usize| Chosen {
        method: methods[method].name.clone(),
        calls: methods[method].calls,
        cpu_ns: methods[method].total,
        mean_cpu_ns: mean(method),
        self_cpu_ns: division.own[method],
        cpu_share: division.own[method].share_of(cpu),
    };
    let mut phases: Vec<Chosen> = chosen.iter().map(describe).collect();
    phases.sort_by(|a, b| a.self_cpu_ns.descending(b.self_cpu_ns).then(a.method.cmp(&b.method)));
    let roots = methods.iter().filter(|it| it.as_root > Time::ZERO && it.as_root >= min_total);
    let roots: Vec<&str> = roots.filter(|it| has_name(it)).map(|it| &*it.name).collect();
    let mut tally = trees.tally;
    let settings = (traces.files.first().filter(|_| !phases.is_empty()))
        .map(|first| settings::write(first, &phases, &roots, counters, &mut tally.warnings));
    Ok(Selection {
        step: "selection",
        tally,
        cpu_ns: cpu,
        min_total_ns: min_total,
        min_mean_ns: min_mean,
        call_cost_ns: call_cost,
        estimated_overhead: overhead(&chosen),
        phases,
        settings,
    })
}

/// At each end of a counted call the agent reads the CPU clock and the counters: two system calls.
fn call_cost(file: &TraceFile) -> Time {
    let cost = file.probe_cost.as_ref().filter(|cost| (1.0..1e9).contains(&cost.cpu_clock_ns));
    cost.map_or(SYSTEM_CALL * 4.0, |it| Time(4.0 * it.cpu_clock_ns + it.inside_ns + it.outside_ns))
}
