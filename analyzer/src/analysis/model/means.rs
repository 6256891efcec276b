//! A transaction's table of means. Its profile gives the totals, and the recorded requests tell how
//! each is shared among the holds, and into how many round trips a wait falls.

use std::collections::{BTreeMap, BTreeSet};

use tracecast_simulator::{self as simulator, Distribution, Step, WhatIf};

use super::observed::Observed;
use super::recorded_request::{RecordedRequest, Work, overlap};
use super::steps::{REMAINDER, SLEEP, Writer, rounded, rounded_time};
use crate::Time;
use crate::analysis::profile::Row;
use crate::analysis::summary::TransactionSummary;
use crate::collect::Breakdown;
use crate::walk::Cause;

/// More calls than this are spread over this many visits. The sum is the same and hardly varies
/// either way, and each visit costs the simulator time.
const MOST_VISITS: f64 = 100.0;
const MOST_TRIPS: f64 = 10_000.0;

/// The permits that are held, the outermost first.
type Held = Vec<usize>;
/// Those, and the method that was asked for.
type Place<'a> = (Held, Option<&'a str>);

#[derive(Clone, Copy, Default)]
struct Sum {
    steps: f64,
    time: Time,
    queued: Time,
}

/// Sums over some recorded requests.
#[derive(Default)]
struct Shape<'a> {
    work: BTreeMap<(&'a str, Work), BTreeMap<Place<'a>, Sum>>,
    off_cpu: BTreeMap<(&'a str, Cause), Time>,
    /// How often a request takes the last permit while it has the others.
    holds: BTreeMap<Held, f64>,
}

/// Work in one run of the transaction.
struct Line {
    held: Held,
    category: String,
    work: Work,
    sum: Sum,
}

pub fn steps(
    seen: &Observed,
    index: usize,
    recorded: &[Vec<RecordedRequest<'_>>],
    names: &[String],
    writer: &Writer<'_>,
) -> Vec<Step> {
    let (profiles, cpu_scale) = (&seen.profiles, seen.cpu_scale());
    let runs_it =
        |at: &usize| *at == index || profiles[*at].calls.iter().any(|it| it.profile == index);
    let mut own: Vec<_> =
        (0..recorded.len()).filter(runs_it).flat_map(|at| &recorded[at]).collect();
    if own.is_empty() && profiles[index].called {
        own.extend(recorded.iter().flatten());
    }
    let (shape, profile) = (Shape::of(&own), &profiles[index]);
    let (mut lines, runs) = (Vec::new(), (!profile.called).then_some(own.len()));
    for row in &profile.categories {
        lines.extend(shape.cpu(row).into_iter().map(|line| line.scaled(cpu_scale)));
        for server in writer.remote {
            lines.extend(shape.trips(row, server.cause, runs));
        }
    }
    // A profile knows only the waits within calls of a category, and none that the hooks on sockets
    // and asynchronous clients name.
    for server in writer.remote.iter().filter(|_| !profile.called && profile.calls.is_empty()) {
        let is_listed = |category: &str| {
            let mut rows = profile.categories.iter();
            rows.any(|row| row.category == category && row.waits.contains_key(&server.cause))
        };
        lines.extend(shape.other_trips(server.cause, is_listed, own.len()));
    }
    // The split tells best how much of the waits was run queue. It holds those of callees too.
    let split = seen.summaries.get(index).and_then(|it| it.split);
    if let Some(split) = split.filter(|_| profile.calls.is_empty()) {
        for server in writer.remote {
            let trips = lines.iter_mut().filter(|line| line.work == Work::Wait(server.cause));
            let trips = Vec::from_iter(trips.map(|line| &mut line.sum.time));
            let steps = own.iter().flat_map(|it| &it.steps).map(|step| (1.0, step));
            let waited = split.wait(server.cause) * overlap(steps, Work::Wait(server.cause));
            let factor = waited.share_of(trips.iter().map(|it| **it).sum());
            trips.into_iter().for_each(|time| *time = *time * factor.unwrap_or(1.0));
        }
    }
    let mut unheld = Vec::new();
    for (cause, time, category, note) in seen.summaries.get(index).into_iter().flat_map(of_request)
    {
        let held = shape.held_waits(cause, time, own.len());
        let rest = time.less(held.iter().map(|line| line.sum.time).sum());
        lines.extend(held);
        if rest >= Time(1.0) {
            let delay = Step::delay(simulator::Time::exponential(rounded_time(rest)));
            unheld.push(delay.with_category(category).with_comment(note));
        }
    }
    let calls = profile.calls.iter().map(|call| {
        Step::call(&names[call.profile]).with_count(rounded(call.count)).with_comment("measured")
    });
    shape.nested(&lines, &[], 1.0, writer).into_iter().chain(calls).chain(unheld).collect()
}

impl<'a> Shape<'a> {
    fn of(recorded: &[&RecordedRequest<'a>]) -> Self {
        let mut shape = Self::default();
        for request in recorded {
            let mut holds = BTreeSet::new();
            for step in &request.steps {
                let held: Held = step.held.iter().map(|hold| hold.permit).collect();
                holds.extend((1..=held.len()).map(|depth| &step.held[..depth]));
                let places = shape.work.entry((step.category, step.work)).or_default();
                let sum = places.entry((held, step.method)).or_default();
                *sum = Sum {
                    steps: sum.steps + 1.0,
                    time: sum.time + step.time,
                    queued: sum.queued + step.queued,
                };
            }
            for held in holds {
                let held = held.iter().map(|hold| hold.permit).collect();
                *shape.holds.entry(held).or_default() += 1.0 / recorded.len() as f64;
            }
            for (&key, &time) in &request.off_cpu {
                *shape.off_cpu.entry(key).or_default() += time;
            }
        }
        shape
    }

    /// The row's work in each place where the recorded requests have it, with their sums times
    /// `scale`.
    fn lines(&self, row: &'a Row, work: Work, scale: impl Fn(Sum) -> Sum) -> Vec<Line> {
        let places = self.work.get(&(row.category.as_str(), work)).into_iter().flatten();
        let line = |((held, method), sum): (&Place<'a>, &Sum)| {
            let category = WhatIf::category(&row.category, *method);
            Line { held: held.clone(), category, work, sum: scale(*sum) }
        };
        places.map(line).collect()
    }

    fn cpu(&self, row: &'a Row) -> Vec<Line> {
        let whole = Sum {
            steps: row.count.min(MOST_VISITS),
            time: row.transaction_cpu_ns,
            queued: Time::ZERO,
        };
        let total: Time = self.lines(row, Work::Cpu, |sum| sum).iter().map(|it| it.sum.time).sum();
        match total > Time::ZERO {
            true => self.lines(row, Work::Cpu, |sum| whole.times(sum.time.0 / total.0)),
            false => vec![Line {
                held: Held::new(),
                category: row.category.clone(),
                work: Work::Cpu,
                sum: whole,
            }],
        }
    }

    /// `runs` is how often the recorded requests ran the transaction, if that is known.
    fn trips(&self, row: &'a Row, cause: Cause, runs: Option<usize>) -> Vec<Line> {
        let (Some(&time), work) = (row.waits.get(&cause), Work::Wait(cause)) else {
            return Vec::new();
        };
        let all = self.off_cpu.get(&(row.category.as_str(), cause)).copied().unwrap_or_default();
        let most = runs.map_or(f64::INFINITY, |runs| 1.0 / runs as f64);
        let share = time.share_of(all).unwrap_or(0.0).min(most);
        let mut lines = self.lines(row, work, |sum| sum.times(share));
        // Waits that no recorded request has, such as rare stalls, make the round trips longer, not
        // more.
        let missing = time.less(all * share);
        let steps: f64 = lines.iter().map(|line| line.sum.steps).sum();
        if steps > 0.0 {
            lines.iter_mut().for_each(|it| it.sum.time += missing * (it.sum.steps / steps));
        } else if missing >= Time(1.0) {
            let sum = Sum { steps: row.count.max(1.0), time: missing, queued: Time::ZERO };
            lines.push(Line { held: Held::new(), category: row.category.clone(), work, sum });
        }
        lines
    }

    /// The round trips in the categories that are not listed, in one of `requests` recorded ones.
    fn other_trips(
        &self,
        cause: Cause,
        is_listed: impl Fn(&str) -> bool,
        requests: usize,
    ) -> Vec<Line> {
        let work = Work::Wait(cause);
        let others = self.work.iter().filter(|(key, _)| key.1 == work && !is_listed(key.0));
        let lines = others.flat_map(|((category, _), places)| {
            places.iter().map(move |((held, method), sum)| Line {
                held: held.clone(),
                category: WhatIf::category(category, *method),
                work,
                sum: sum.times(1.0 / requests as f64),
            })
        });
        lines.collect()
    }

    /// The parts of a request's `time` of such waits that fall inside holds.
    fn held_waits(&self, cause: Cause, time: Time, requests: usize) -> Vec<Line> {
        let work = Work::Wait(cause);
        let mut sums = BTreeMap::<&Held, Sum>::new();
        let of_cause = self.work.iter().filter(|((_, kind), _)| *kind == work);
        for ((held, _), more) in of_cause.flat_map(|(_, places)| places) {
            let sum = sums.entry(held).or_default();
            (sum.steps, sum.time) = (sum.steps + more.steps, sum.time + more.time);
        }
        let scale = time.share_of(sums.values().map(|sum| sum.time).sum()).unwrap_or(0.0);
        let line = |(held, sum): (&Held, Sum)| {
            let sum = Sum { steps: sum.steps / requests as f64, time: sum.time * scale, ..sum };
            Line { held: held.clone(), category: String::new(), work, sum }
        };
        sums.into_iter().filter(|(held, _)| !held.is_empty()).map(line).collect()
    }

    /// The steps inside the holds `held`, which a run of the transaction enters `rounds` times.
    fn nested(
        &self,
        lines: &[Line],
        held: &[usize],
        rounds: f64,
        writer: &Writer<'_>,
    ) -> Vec<Step> {
        let mut steps = Vec::new();
        for Line { category, work, sum, .. } in lines.iter().filter(|line| line.held == held) {
            let count = match work {
                Work::Cpu => rounded((sum.steps / rounds).clamp(1.0, MOST_VISITS)),
                Work::Wait(_) => rounded((sum.steps / rounds).min(MOST_TRIPS)),
            };
            if count > 0.0 {
                let times = [sum.time, sum.queued].map(|time| time / (count * rounds));
                let own = writer.steps(category, *work, times, &Distribution::Exponential);
                steps.extend(own.into_iter().map(|step| step.with_count(count)));
            }
        }
        for (inner, &count) in &self.holds {
            if let Some((&permit, _)) = inner.split_last().filter(|(_, outer)| *outer == held) {
                let count = rounded((count / rounds).min(MOST_VISITS));
                let inside = self.nested(lines, inner, rounds * count, writer);
                let hold = (!inside.is_empty()).then(|| writer.hold(permit, inside));
                steps.extend(hold.map(|hold| hold.with_count(count).with_comment("measured")));
            }
        }
        steps
    }
}

impl Line {
    fn scaled(self, factor: f64) -> Self {
        Self { sum: Sum { time: self.sum.time * factor, ..self.sum }, ..self }
    }
}

impl Sum {
    fn times(self, factor: f64) -> Self {
        Self { steps: self.steps * factor, time: self.time * factor, queued: self.queued * factor }
    }
}

/// The waits that belong to no category: they are known only for a request as a whole.
fn of_request(measured: &TransactionSummary) -> [(Cause, Time, &'static str, &'static str); 2] {
    let (wall, cpu) = measured.mean_wall_ns.zip(measured.mean_cpu_ns).unwrap_or_default();
    let split =
        measured.split.unwrap_or(Breakdown { remainder_ns: wall.less(cpu), ..Default::default() });
    [
        (Cause::Sleep, split.sleep_ns, SLEEP, "measured"),
        (
            Cause::Unknown,
            split.remainder_ns + split.disk_ns,
            REMAINDER,
            "measured; assumed not to grow with the load",
        ),
    ]
}

/// What was measured, and what of it the simulator makes anew.
pub fn remarks(measured: &TransactionSummary) -> String {
    let (split, cpu) =
        (measured.split.unwrap_or_default(), measured.mean_cpu_ns.unwrap_or_default());
    let mut text = format!(
        "Measured: {} of wall time, {cpu} of CPU.",
        measured.mean_wall_ns.unwrap_or_default()
    );
    if measured.split.is_none() {
        return text + " None kept its calls, so what it waits for is not known.";
    }
    let waits = [
        ("run queue", split.run_queue_ns.unwrap_or_default()),
        ("locks", split.lock_ns),
        ("pools", split.pool_ns),
        ("GC pauses", split.gc_pause_ns),
    ];
    let waits = waits.iter().filter(|(_, time)| *time > Time::ZERO);
    let waits: Vec<String> = waits.map(|(name, time)| format!("{name} {time}")).collect();
    if !waits.is_empty() {
        text += &format!(" Left to the simulator: {}.", waits.join(", "));
    }
    if cpu > split.cpu_ns * 1.05 {
        let beside = cpu - split.cpu_ns;
        text += &format!(
            "\n{beside} of the CPU time ran in parallel. It does so in the samples, and runs in line in this table."
        );
    }
    text
}
