//! The requests that a transaction replays.
//!
//! A few dozen at random would miss the slow ones, or have too many of them. So the recorded
//! requests are sorted by their demand and cut into strata, narrower towards the slow end, and each
//! stratum's most typical request stands for it. Their times are then scaled to the means of all
//! requests. Requests that are far longer than any recorded request get samples of their own.

use std::collections::BTreeMap;

use tracecast_simulator::{Distribution, Sample, Step, WhatIf};

use super::recorded_request::{RecordedRequest, RecordedStep, Work, mean, overlap};
use super::stalls::Stalls;
use super::steps::{Writer, rounded};
use crate::Time;
use crate::analysis::summary::TransactionSummary;
use crate::collect::Breakdown;
use crate::walk::Cause;

/// In a whole model, shared out as the requests are.
const STRATA: f64 = 300.0;
const STRATA_OF_ONE: [f64; 2] = [12.0, 60.0];
/// Requests with more steps than this hardly vary, and their table of means is far shorter.
const MOST_STEPS: usize = 400;
/// A recorded request stands for no request, and for no wait, that is more than this many times as
/// long.
const MOST_SCALING: f64 = 2.0;

/// Each with the category of a step that is added for it.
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
    recorded: &[RecordedRequest<'_>],
    stalls: &Stalls,
    summary: &TransactionSummary,
    share: f64,
    writer: &Writer<'_>,
) -> Vec<Sample> {
    if recorded.iter().map(|it| it.steps.len()).sum::<usize>() >= MOST_STEPS * recorded.len() {
        return Vec::new();
    }
    let count = (STRATA * share).clamp(STRATA_OF_ONE[0], STRATA_OF_ONE[1]) as usize;
    let mut chosen = strata(recorded, count);
    scale_to_recorded(&mut chosen, recorded);
    let split = summary.split.unwrap_or_default();
    let cpu_ns = summary.mean_cpu_ns.unwrap_or_default();
    let mut left = demands(Breakdown { cpu_ns, ..split });

    let longest = recorded.iter().map(demand).fold(0.0, f64::max);
    let fullest = chosen.iter().map(|(_, steps)| steps).max_by_key(|steps| steps.len());
    let (mut rare, mut usual) = (Chosen::new(), 1.0);
    for (requests, mean) in stalls.classes() {
        let weight = requests as f64 / summary.counts.whole() as f64;
        // The split may have found some of their waits to be run queue.
        let mean = demands(mean);
        let mean: Demands = std::array::from_fn(|at| mean[at].min(left[at] / weight));
        if mean.into_iter().sum::<Time>().0 > longest * MOST_SCALING && weight < usual {
            let mut one = vec![(1.0, fullest.cloned().unwrap_or_default())];
            fit(&mut one, mean);
            rare.extend(one.into_iter().map(|(_, steps)| (weight, steps)));
            left = std::array::from_fn(|at| left[at].less(mean[at] * weight));
            usual -= weight;
        }
    }
    fit(&mut chosen, left.map(|time| time / usual));
    chosen.iter_mut().for_each(|(weight, _)| *weight *= usual);
    chosen.extend(rare);
    let sample = |(weight, steps): &(f64, Vec<RecordedStep<'_>>)| Sample {
        weight: rounded(*weight),
        ..Sample::new(nested(steps, 0, writer))
    };
    chosen.iter().map(sample).collect()
}

/// Steps, each list with the share of the requests that it stands for.
type Chosen<'a> = Vec<(f64, Vec<RecordedStep<'a>>)>;

fn demands(split: Breakdown) -> Demands {
    WORKS.map(|(work, _)| match work {
        Work::Cpu => split.cpu_ns,
        Work::Wait(Cause::Unknown) => split.remainder_ns + split.disk_ns,
        Work::Wait(cause) => split.wait(cause),
    })
}

fn demand(request: &RecordedRequest<'_>) -> f64 {
    request.steps.iter().map(|step| step.time.0).sum()
}

/// Gives them these means. Of a wait that they have far too little of, each gets the same amount:
/// scaling would put it all on the few that happen to have some.
fn fit(chosen: &mut Chosen<'_>, targets: Demands) {
    for ((work, category), target) in WORKS.into_iter().zip(targets) {
        let steps =
            chosen.iter().flat_map(|(weight, steps)| steps.iter().map(|step| (*weight, step)));
        let target = target * overlap(steps, work);
        let times = chosen.iter().flat_map(|(weight, steps)| {
            steps.iter().filter(|step| step.work == work).map(|step| step.time * *weight)
        });
        let has: Time = times.sum();
        if target <= has * MOST_SCALING || work == Work::Cpu && has > Time::ZERO {
            scale(chosen, |step| step.work == work, |step| &mut step.time, target);
            continue;
        }
        for (_, steps) in chosen.iter_mut() {
            let alike = steps.iter_mut().filter(|step| step.work == work);
            match alike.max_by_key(|step| (step.category == category, step.time.0 as u64)) {
                Some(longest) => longest.time += target - has,
                None => {
                    // A wait for a server lies within the holds that a call to it does.
                    let is_call =
                        |step: &RecordedStep<'_>| category != "base" && step.category == category;
                    let (call, mut step) = (
                        steps.iter().rposition(is_call),
                        RecordedStep::new(category, work, target - has),
                    );
                    let place = call.map(|at| (steps[at].held.clone(), steps[at].turn));
                    (step.held, step.turn) = place.unwrap_or_default();
                    steps.insert(call.unwrap_or(steps.len()), step);
                }
            }
        }
    }
}

fn strata<'a>(recorded: &[RecordedRequest<'a>], count: usize) -> Chosen<'a> {
    let mut sorted: Vec<_> = recorded.iter().map(|it| (demand(it), it)).collect();
    sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
    let edge = |at: usize| (sorted.len() * at * at).div_ceil(count * count);
    let typical = |stratum: &[(f64, &RecordedRequest<'a>)]| {
        let mean = stratum.iter().map(|it| it.0).sum::<f64>() / stratum.len() as f64;
        let nearest =
            stratum.iter().min_by(|a, b| (a.0 - mean).abs().total_cmp(&(b.0 - mean).abs()));
        Some((stratum.len() as f64 / recorded.len() as f64, nearest?.1.steps.clone()))
    };
    (0..count).rev().filter_map(|at| typical(&sorted[edge(at)..edge(at + 1)])).collect()
}

/// Gives each kind of step the mean that it has in all recorded requests.
fn scale_to_recorded<'a>(chosen: &mut Chosen<'a>, recorded: &[RecordedRequest<'a>]) {
    let kind = |step: &RecordedStep<'a>| {
        (step.category, step.method, step.work, step.held.last().map(|it| it.permit))
    };
    let mut sums = BTreeMap::<_, Time>::new();
    for step in recorded.iter().flat_map(|request| &request.steps) {
        *sums.entry(kind(step)).or_default() += step.time;
    }
    for (key, sum) in sums {
        scale(chosen, |step| kind(step) == key, |step| &mut step.time, sum / recorded.len() as f64);
    }
    for work in [Cause::Database, Cause::Replication, Cause::Remote].map(Work::Wait) {
        let queued =
            mean(recorded, |step| if step.work == work { step.queued } else { Time::ZERO });
        scale(chosen, |step| step.work == work, |step| &mut step.queued, queued);
    }
}

/// Scales some steps so that their mean is `target`, if they have any time.
fn scale<'a>(
    chosen: &mut Chosen<'a>,
    selects: impl Fn(&RecordedStep<'a>) -> bool,
    field: for<'b> fn(&'b mut RecordedStep<'a>) -> &'b mut Time,
    target: Time,
) {
    let mut times: Vec<(f64, &mut Time)> = Vec::new();
    for (weight, steps) in chosen {
        times.extend(
            steps.iter_mut().filter(|step| selects(step)).map(|step| (*weight, field(step))),
        );
    }
    let factor = target.share_of(times.iter().map(|(weight, time)| **time * *weight).sum());
    times.into_iter().for_each(|(_, time)| *time = *time * factor.unwrap_or(1.0));
}

/// The model's steps for recorded ones that share their first `depth` holds. A hold that outlasts
/// the one around it is given back with that one, and taken again.
fn nested(steps: &[RecordedStep<'_>], depth: usize, writer: &Writer<'_>) -> Vec<Step> {
    let mut written = Vec::new();
    let fork = |step: &RecordedStep<'_>| {
        step.turn.branch.filter(|_| step.turn.depth == depth).map(|_| step.turn.order)
    };
    let belong_together = |a: &RecordedStep<'_>, b: &RecordedStep<'_>| {
        fork(a) == fork(b) && (fork(a).is_some() || a.held.get(depth) == b.held.get(depth))
    };
    for run in steps.chunk_by(belong_together) {
        if fork(&run[0]).is_some() {
            let branches = run.chunk_by(|a, b| a.turn == b.turn).map(|branch| {
                let mut branch = branch.to_vec();
                branch.iter_mut().for_each(|step| step.turn.branch = None);
                Step::group(nested(&branch, depth, writer))
            });
            written.push(Step::parallel(branches.collect()));
            continue;
        }
        if let Some(hold) = run[0].held.get(depth) {
            written.push(writer.hold(hold.permit, nested(run, depth + 1, writer)));
            continue;
        }
        for RecordedStep { category, method, work, time, queued, .. } in run {
            let (category, fixed) =
                (WhatIf::category(category, *method), &Distribution::Deterministic);
            let own = writer.steps(&category, *work, [*time, *queued], fixed);
            written.extend(own.into_iter().map(|step| step.with_comment("")));
        }
    }
    written
}
