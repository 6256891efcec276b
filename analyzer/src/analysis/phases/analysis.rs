//! The second step: what each phase cost and counted, and how much its calls vary.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_trace::Ticks;

use super::statistics::{Anova, Moments};
use super::timeline::{Axis, Slice};
use super::usage::{Rates, Sums, Usage};
use crate::analysis::metrics::{Catalog, Values};
use crate::collect::{Pass, Span, Spans, Tally};
use crate::input::TraceFile;
use crate::input::names::{MethodRef, Metric, Names};
use crate::walk::Context;
use crate::{Time, Traces};

/// The measure that every trace has.
const CPU: &str = "cpu_ns";

#[derive(Clone, Debug, Serialize)]
pub struct Phases {
    pub step: &'static str,
    #[serde(flatten)]
    pub tally: Tally,
    /// By falling CPU time.
    pub phases: Vec<Phase>,
    /// The rest of the requests, or of a program's roots.
    pub outside: Usage,
    /// `None` if its threads were not found.
    pub collector: Option<Collector>,
    /// All of the above.
    pub program: Usage,
    pub variation: Vec<Variation>,
    pub timeline: Vec<Slice>,
}

/// The calls of one method, in all its overloads, without those of the phases within them.
#[derive(Clone, Debug, Serialize)]
pub struct Phase {
    pub method: Arc<str>,
    pub calls: u64,
    /// These have time, but no counts, and no part in the variation.
    pub unfinished_calls: u64,
    pub wall_ns: Time,
    #[serde(flatten)]
    pub usage: Usage,
    /// The coefficient of variation of each measure, from call to call.
    pub cov: Values,
}

#[derive(Clone, Debug, Serialize)]
pub struct Collector {
    pub threads: u32,
    #[serde(flatten)]
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize)]
pub struct Variation {
    /// `cpu_ns` for the CPU time of a call, or one of the rates.
    pub measure: Arc<str>,
    /// The mean of the phases' own coefficients, weighted by their CPU time.
    pub within_cov: Option<f64>,
    /// That of the phases' means.
    pub between_cov: Option<f64>,
    pub anova: Option<Anova>,
}

#[derive(Default)]
struct Gathered {
    calls: u64,
    unfinished: u64,
    wall: Time,
    sums: Sums,
    /// By measure.
    moments: Vec<Moments>,
    by_slice: Vec<Time>,
}

struct Gatherer<'a> {
    names: &'a Names,
    rates: &'a Rates,
    axis: Axis,
    /// The first is for what lies outside the phases.
    rows: Vec<(Arc<str>, Gathered)>,
    places: FxHashMap<MethodRef, usize>,
    by_name: FxHashMap<Arc<str>, usize>,
    by_slice: Vec<Sums>,
}

impl Gatherer<'_> {
    fn row(&mut self, phase: Option<MethodRef>) -> &mut Gathered {
        let rows = &mut self.rows;
        let place = phase.map_or(0, |phase| {
            *self.places.entry(phase).or_insert_with(|| {
                let name = &self.names.methods[phase].full_name;
                *self.by_name.entry(name.clone()).or_insert_with(|| {
                    rows.push((name.clone(), Gathered::default()));
                    rows.len() - 1
                })
            })
        });
        &mut rows[place].1
    }
}

impl Spans for Gatherer<'_> {
    fn ran(&mut self, phase: Option<MethodRef>, start: Ticks, end: Ticks, cpu: Time) {
        let axis = self.axis;
        let by_slice = &mut self.row(phase).by_slice;
        by_slice.resize(axis.slices, Time::ZERO);
        axis.spread(start, end).for_each(|(slice, share)| by_slice[slice] += cpu * share);
    }

    fn ended(&mut self, span: &Span) {
        let sums = self.rates.sums(span.cpu, &span.amounts);
        for (slice, share) in self.axis.spread(span.start, span.end) {
            self.by_slice[slice].add(&sums, share);
        }
        let rates = self.rates.of(&sums).0;
        let row = self.row(span.phase);
        row.calls += 1;
        row.unfinished += u64::from(!span.is_finished);
        row.wall += span.wall;
        row.sums.add(&sums, 1.0);
        row.moments.resize(1 + rates.len(), Moments::default());
        let measures = [Some(span.cpu.0)].into_iter().chain(rates.iter().map(|(_, rate)| *rate));
        for (moments, value) in row.moments.iter_mut().zip(measures) {
            value.filter(|_| span.is_finished).into_iter().for_each(|value| moments.add(value));
        }
    }
}

/// The timeline gets this many `slices`.
pub fn analyze(traces: &Traces, slices: usize) -> Result<Phases> {
    let mut tally = traces.replay(|_| ())?;
    let rates = Rates::new(Catalog::new(traces, []));
    let metrics: Vec<Metric> = rates.catalog().metrics().iter().map(|(it, _)| *it).collect();
    let (names, axis) = (&traces.names, Axis::new(traces, slices));
    let mut gatherer = Gatherer {
        names,
        rates: &rates,
        axis,
        rows: vec![Default::default()],
        places: FxHashMap::default(),
        by_name: FxHashMap::default(),
        by_slice: vec![Sums::default(); axis.slices],
    };
    for trace in &traces.files {
        gatherer.axis.go_on_with(trace);
        Pass { context: Context::new(traces, trace), metrics: &metrics, spans: &mut gatherer }
            .run()?;
    }
    let Gatherer { mut rows, by_slice, .. } = gatherer;
    let outside = rows.remove(0).1;
    rows.retain(|(_, row)| row.calls > 0);
    rows.sort_by(|a, b| a.1.sums.cpu.descending(b.1.sums.cpu).then(a.0.cmp(&b.0)));
    tally.warnings.extend(doubts(traces, rows.is_empty()));

    let collector = collector(traces, &rates, &metrics);
    let mut program = outside.sums.clone();
    let parts = rows.iter().map(|(_, row)| &row.sums).chain(collector.iter().map(|it| &it.1));
    parts.for_each(|part| program.add(part, 1.0));
    let measures: Vec<Arc<str>> = [CPU.into()].into_iter().chain(rates.names().cloned()).collect();
    let phase = |(method, row): &(Arc<str>, Gathered)| Phase {
        method: method.clone(),
        calls: row.calls,
        unfinished_calls: row.unfinished,
        wall_ns: row.wall,
        usage: rates.usage(&row.sums, &program),
        cov: Values(
            measures.iter().cloned().zip(row.moments.iter().map(Moments::variation)).collect(),
        ),
    };
    let cpu_by_slice: Vec<_> = rows.iter().map(|(name, row)| (name, &row.by_slice[..])).collect();
    Ok(Phases {
        step: "analysis",
        tally,
        phases: rows.iter().map(phase).collect(),
        outside: rates.usage(&outside.sums, &program),
        collector: collector
            .map(|(threads, sums)| Collector { threads, usage: rates.usage(&sums, &program) }),
        program: rates.usage(&program, &program),
        variation: measures.iter().enumerate().map(|it| variation(&rows, it)).collect(),
        timeline: axis.slices(&rates, &by_slice, &outside.by_slice, &cpu_by_slice),
    })
}

fn variation(rows: &[(Arc<str>, Gathered)], (index, measure): (usize, &Arc<str>)) -> Variation {
    let groups: Vec<Moments> = rows.iter().map(|(_, row)| row.moments[index]).collect();
    let (mut weighted, mut weight) = (0.0, 0.0);
    for (group, (_, row)) in groups.iter().zip(rows) {
        // Calls that all counted nothing do not vary, though their mean gives no coefficient.
        if let Some(variation) = group.variation().or(group.mean().filter(|&mean| mean == 0.0)) {
            weighted += variation * row.sums.cpu.0;
            weight += row.sums.cpu.0;
        }
    }
    Variation {
        measure: measure.clone(),
        within_cov: (weight > 0.0).then(|| weighted / weight),
        between_cov: groups.iter().filter_map(Moments::mean).collect::<Moments>().variation(),
        anova: Anova::of(&groups),
    }
}

/// The most threads that it had, and what they did in the window.
fn collector(traces: &Traces, rates: &Rates, metrics: &[Metric]) -> Option<(u32, Sums)> {
    let mut found: Option<(u32, Sums)> = None;
    for file in &traces.files {
        let counted: Vec<Metric> = file.counters.available().collect();
        for (earlier, later) in
            file.counters.collector.iter().zip(file.counters.collector.iter().skip(1))
        {
            let amount = |metric: &Metric| {
                let index = counted.iter().position(|it| it == metric)?;
                Some(later.amounts.get(index)?.saturating_sub(*earlier.amounts.get(index)?) as f64)
            };
            let counted_cpu = Time::from(later.counted_cpu).less(earlier.counted_cpu.into());
            let cpu = Time::from(later.cpu).less(earlier.cpu.into());
            let (threads, sums) = found.get_or_insert_default();
            *threads = later.threads.max(*threads);
            let share = share_in_window(file, earlier.at, later.at);
            sums.add(&Sums::uncounted(cpu.less(counted_cpu)), share);
            if counted_cpu > Time::ZERO || cpu == Time::ZERO {
                sums.add(
                    &rates.sums(counted_cpu, &Vec::from_iter(metrics.iter().map(amount))),
                    share,
                );
            }
        }
    }
    found
}

fn share_in_window(file: &TraceFile, start: Ticks, end: Ticks) -> f64 {
    let from = file.window.from.map_or(start, |from| from.max(start));
    let to = file.window.cut(end);
    Time::from(to.since(from)).share_of(end.since(start).into()).unwrap_or(0.0)
}

fn doubts(traces: &Traces, has_no_phase: bool) -> Vec<String> {
    let mut doubts = Vec::new();
    for file in &traces.files {
        if file.setting("phase").is_none() {
            let path = file.path.display();
            doubts.push(format!(
                "{path} was recorded without `phase`, so all of it is outside the phases"
            ));
        }
        let unmatched = file.unmatched.iter().filter(|(setting, _)| setting == "phase");
        doubts.extend(unmatched.map(|(_, pattern)| format!("phase={pattern} matched nothing")));
    }
    if has_no_phase {
        doubts.push("no `phase` method ran within a request; see `tracecast info`".to_owned());
    }
    doubts.dedup();
    doubts
}
