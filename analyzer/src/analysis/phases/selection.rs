//! The first step: picks the methods that are worth reading the counters for.
//!
//! A method qualifies if its subtrees pass two thresholds: their total time, so that it matters,
//! and their mean time, so that counting it is cheap. That alone would also take `main`, every
//! wrapper on the way down, and every helper at the bottom. So of nested ones, those are dropped
//! that would tell nothing new. Times are CPU times, since counters count nothing in a wait.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use tracecast_control::{Counter, Pattern};

use super::nesting::{Calls, Method};
use super::settings;
use crate::analysis::tree::{Filter, trees};
use crate::collect::Tally;
use crate::input::TraceFile;
use crate::{Time, Traces};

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

/// The settings ask for these `counters`.
pub fn select(traces: &Traces, thresholds: Thresholds, counters: &[Counter]) -> Result<Selection> {
    let trees = trees(traces, &Filter { only_calls: true, ..Filter::default() })?;
    let calls = Calls::new(&trees.nodes);
    let methods = &calls.methods;
    let cpu = calls.cpu();
    let call_cost = traces.files.iter().map(call_cost).fold(Time::ZERO, Time::max);
    let min_total = cpu * thresholds.min_share;
    let min_mean = thresholds.min_mean.unwrap_or(call_cost / thresholds.overhead);
    let mean = |method: usize| methods[method].total.per(methods[method].calls).unwrap_or_default();
    let has_name = |it: &Method| it.name.parse::<Pattern>().is_ok_and(|it| it.names_method());
    let matters = |it: &Method| it.total >= min_total && it.total > Time::ZERO && has_name(it);

    let mut qualified: Vec<usize> =
        (0..methods.len()).filter(|&it| matters(&methods[it])).collect();
    qualified.retain(|&method| mean(method) >= min_mean);
    calls.shortlist(&mut qualified);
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
