//! The requests that a transaction replays.
//!
//! A few dozen at random would miss the slow ones, or have too many of them. So the journals are
//! sorted by their demand and cut into strata, narrower towards the slow end, and each stratum's
//! most typical request stands for it. Their times are then scaled to the means of all requests.
//! Requests that are far longer than any journal get samples of their own.

use std::collections::BTreeMap;

use tracecast_simulator::{Distribution, Sample, Step, WhatIf};

use super::journal::{Journal, Leg, Work, mean, overlap};
use super::stalls::Stalls;
use super::steps::{Writer, rounded};
use crate::Time;
use crate::analysis::summary::TransactionSummary;
use crate::collect::Breakdown;
use crate::walk::Cause;

/// In a whole model, shared out as the requests are.
const STRATA: f64 = 300.0;
const STRATA_OF_ONE: [f64; 2] = [12.0, 60.0];
/// Requests with more legs than this hardly vary, and their table of means is far shorter.
const MOST_LEGS: usize = 400;
/// A journal stands for no request, and for no wait, that is more than this many times as long.
const MOST_STRETCH: f64 = 2.0;

/// Each with the category of a leg that is added for it.
const WORKS: [(Work, &str); 6] = [
    (Work::Cpu, "base"),
    (Work::Wait(Cause::Database), "db-io"),
    (Work::Wait(Cause::Replication), "repl-io"),
    (Work::Wait(Cause::Remote), "remote-io"),
    (Work::Wait(Cause::Sleep), "base"),
    (Work::Wait(Cause::Unknown), "base"),
];

/// A time for each of the [`WORKS`].
type Demands = [Time; WORKS.len()];

pub fn choose(
    journals: &[Journal<'_>],
    stalls: &Stalls,
    summary: &TransactionSummary,
    share: f64,
    writer: &Writer<'_>,
) -> Vec<Sample> {
    if journals.iter().map(|it| it.legs.len()).sum::<usize>() >= MOST_LEGS * journals.len() {
        return Vec::new();
    }
    let count = (STRATA * share).clamp(STRATA_OF_ONE[0], STRATA_OF_ONE[1]) as usize;
    let mut chosen = strata(journals, count);
    scale_to_journals(&mut chosen, journals);
    let split = summary.split.unwrap_or_default();
    let cpu_ns = summary.mean_cpu_ns.unwrap_or_default();
    let mut left = demands(Breakdown { cpu_ns, ..split });

    let longest = journals.iter().map(demand).fold(0.0, f64::max);
    let fullest = chosen.iter().map(|(_, legs)| legs).max_by_key(|legs| legs.len());
    let (mut rare, mut usual) = (Chosen::new(), 1.0);
    for (requests, mean) in stalls.classes() {
        let weight = requests as f64 / summary.counts.whole() as f64;
        // The split may have found some of their waits to be run queue.
        let mean = demands(mean);
        let mean: Demands = std::array::from_fn(|at| mean[at].min(left[at] / weight));
        if mean.into_iter().sum::<Time>().0 > longest * MOST_STRETCH && weight < usual {
            let mut one = vec![(1.0, fullest.cloned().unwrap_or_default())];
            fit(&mut one, mean);
            rare.extend(one.into_iter().map(|(_, legs)| (weight, legs)));
            left = std::array::from_fn(|at| left[at].less(mean[at] * weight));
            usual -= weight;
        }
    }
    fit(&mut chosen, left.map(|time| time / usual));
    chosen.iter_mut().for_each(|(weight, _)| *weight *= usual);
    chosen.extend(rare);
    let sample = |(weight, legs): &(f64, Vec<Leg<'_>>)| Sample {
        weight: rounded(*weight),
        ..Sample::new(nested(legs, 0, writer))
    };
    chosen.iter().map(sample).collect()
}

/// Legs, each list with the share of the requests that it stands for.
type Chosen<'a> = Vec<(f64, Vec<Leg<'a>>)>;

fn demands(split: Breakdown) -> Demands {
    WORKS.map(|(work, _)| match work {
        Work::Cpu => split.cpu_ns,
        Work::Wait(Cause::Unknown) => split.remainder_ns + split.disk_ns,
        Work::Wait(cause) => split.wait(cause),
    })
}

fn demand(journal: &Journal<'_>) -> f64 {
    journal.legs.iter().map(|leg| leg.time.0).sum()
}

/// Gives them these means. Of a wait that they have far too little of, each gets the same amount:
/// scaling would put it all on the few that happen to have some.
fn fit(chosen: &mut Chosen<'_>, targets: Demands) {
    for ((work, category), target) in WORKS.into_iter().zip(targets) {
        let legs = chosen.iter().flat_map(|(weight, legs)| legs.iter().map(|leg| (*weight, leg)));
        let target = target * overlap(legs, work);
        let times = chosen.iter().flat_map(|(weight, legs)| {
            legs.iter().filter(|leg| leg.work == work).map(|leg| leg.time * *weight)
        });
        let has: Time = times.sum();
        if target <= has * MOST_STRETCH || work == Work::Cpu && has > Time::ZERO {
            scale(chosen, |leg| leg.work == work, |leg| &mut leg.time, target);
            continue;
        }
        for (_, legs) in chosen.iter_mut() {
            let alike = legs.iter_mut().filter(|leg| leg.work == work);
            match alike.max_by_key(|leg| (leg.category == category, leg.time.0 as u64)) {
                Some(longest) => longest.time += target - has,
                None => {
                    // A wait for a server lies within the holds that a call to it does.
                    let is_call = |leg: &Leg<'_>| category != "base" && leg.category == category;
                    let (call, mut leg) =
                        (legs.iter().rposition(is_call), Leg::new(category, work, target - has));
                    let place = call.map(|at| (legs[at].held.clone(), legs[at].turn));
                    (leg.held, leg.turn) = place.unwrap_or_default();
                    legs.insert(call.unwrap_or(legs.len()), leg);
                }
            }
        }
    }
}

fn strata<'a>(journals: &[Journal<'a>], count: usize) -> Chosen<'a> {
    let mut sorted: Vec<_> = journals.iter().map(|it| (demand(it), it)).collect();
    sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
    let edge = |at: usize| (sorted.len() * at * at).div_ceil(count * count);
    let typical = |stratum: &[(f64, &Journal<'a>)]| {
        let mean = stratum.iter().map(|it| it.0).sum::<f64>() / stratum.len() as f64;
        let nearest =
            stratum.iter().min_by(|a, b| (a.0 - mean).abs().total_cmp(&(b.0 - mean).abs()));
        Some((stratum.len() as f64 / journals.len() as f64, nearest?.1.legs.clone()))
    };
    (0..count).rev().filter_map(|at| typical(&sorted[edge(at)..edge(at + 1)])).collect()
}

/// Gives each kind of leg the mean that it has in all journals.
fn scale_to_journals<'a>(chosen: &mut Chosen<'a>, journals: &[Journal<'a>]) {
    let kind =
        |leg: &Leg<'a>| (leg.category, leg.method, leg.work, leg.held.last().map(|it| it.token));
    let mut sums = BTreeMap::<_, Time>::new();
    for leg in journals.iter().flat_map(|journal| &journal.legs) {
        *sums.entry(kind(leg)).or_default() += leg.time;
    }
    for (key, sum) in sums {
        scale(chosen, |leg| kind(leg) == key, |leg| &mut leg.time, sum / journals.len() as f64);
    }
    for work in [Cause::Database, Cause::Replication, Cause::Remote].map(Work::Wait) {
        let queued = mean(journals, |leg| if leg.work == work { leg.queued } else { Time::ZERO });
        scale(chosen, |leg| leg.work == work, |leg| &mut leg.queued, queued);
    }
}

/// Scales some legs so that their mean is `target`, if they have any time.
fn scale<'a>(
    chosen: &mut Chosen<'a>,
    selects: impl Fn(&Leg<'a>) -> bool,
    field: for<'b> fn(&'b mut Leg<'a>) -> &'b mut Time,
    target: Time,
) {
    let mut times: Vec<(f64, &mut Time)> = Vec::new();
    for (weight, legs) in chosen {
        times.extend(legs.iter_mut().filter(|leg| selects(leg)).map(|leg| (*weight, field(leg))));
    }
    let factor = target.share_of(times.iter().map(|(weight, time)| **time * *weight).sum());
    times.into_iter().for_each(|(_, time)| *time = *time * factor.unwrap_or(1.0));
}

/// The steps of legs that share their first `depth` holds. A hold that outlasts the one around it
/// is given back with that one, and taken again.
fn nested(legs: &[Leg<'_>], depth: usize, writer: &Writer<'_>) -> Vec<Step> {
    let mut steps = Vec::new();
    let fork =
        |leg: &Leg<'_>| leg.turn.branch.filter(|_| leg.turn.depth == depth).map(|_| leg.turn.order);
    let belong_together = |a: &Leg<'_>, b: &Leg<'_>| {
        fork(a) == fork(b) && (fork(a).is_some() || a.held.get(depth) == b.held.get(depth))
    };
    for run in legs.chunk_by(belong_together) {
        if fork(&run[0]).is_some() {
            let branches = run.chunk_by(|a, b| a.turn == b.turn).map(|branch| {
                let mut branch = branch.to_vec();
                branch.iter_mut().for_each(|leg| leg.turn.branch = None);
                Step::group(nested(&branch, depth, writer))
            });
            steps.push(Step::parallel(branches.collect()));
            continue;
        }
        if let Some(hold) = run[0].held.get(depth) {
            steps.push(writer.hold(hold.token, nested(run, depth + 1, writer)));
            continue;
        }
        for Leg { category, method, work, time, queued, .. } in run {
            let (category, fixed) =
                (WhatIf::category(category, *method), &Distribution::Deterministic);
            let own = writer.steps(&category, *work, [*time, *queued], fixed);
            steps.extend(own.into_iter().map(|step| step.with_comment("")));
        }
    }
    steps
}
