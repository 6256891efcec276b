//! The text of both steps.

use std::path::Path;

use crate::Time;
use crate::analysis::phases::{Phases, Selection, Slice};
use crate::format::{grouped, number, or_missing, percent, quantity};
use crate::view::Column::{Figure, Label, Name};
use crate::view::tables::programs::{self as tables, Part};
use crate::view::{Page, metric_heading};

const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// A row whose counters cover less of its CPU time than this says so.
const WELL_COUNTED: f64 = 0.95;

pub fn selection(page: &mut Page, selection: &Selection, file: Option<&Path>) {
    page.line(format!("{}, with {} of CPU.", selection.tally.describe(), selection.cpu_ns));
    let (total, mean) = (selection.min_total_ns, selection.min_mean_ns);
    if selection.cpu_ns == Time::ZERO {
        return;
    }
    if selection.phases.is_empty() {
        return page.section(format!(
            "No method takes {total} in all and {mean} a call. Lower --min-share or --min-mean, \
             or trace a longer run."
        ));
    }
    page.line(format!("A phase takes at least {total} in all, and {mean} a call."));
    let rows = selection.phases.iter().map(|it| {
        let times = [it.self_cpu_ns, it.cpu_ns, it.mean_cpu_ns].map(|time| time.to_string());
        let share = or_missing(it.cpu_share.map(percent));
        [it.method.to_string(), share, grouped(it.calls)].into_iter().chain(times).collect()
    });
    let figures = ["share", "calls", "self CPU", "CPU", "CPU a call"].map(Figure);
    page.gap();
    page.table(&[&[Name("phase")], &figures[..]].concat(), rows);
    let overhead = selection.estimated_overhead.unwrap_or_default() * 100.0;
    page.section(format!("Counting these would add about {}% to the CPU time.", number(overhead)));
    page.line(match file {
        Some(path) => format!(
            "Record the same work again with --config {}, and give that trace to `tracecast phases`.",
            path.display()
        ),
        None => "-o FILE writes the settings for that second run.".to_owned(),
    });
}

pub fn analysis(page: &mut Page, phases: &Phases) {
    let count = quantity(phases.phases.len() as u64, "phase");
    page.line(format!(
        "{}, {count}. A phase's figures leave out the phases within it.",
        phases.tally.describe()
    ));
    bottlenecks(page, phases);
    if !phases.phases.is_empty() {
        variation(page, phases);
        timeline(page, phases);
    }
}

fn bottlenecks(page: &mut Page, phases: &Phases) {
    let parts = tables::parts::<String>(phases);
    let (known, unavailable): (Vec<_>, Vec<_>) =
        phases.program.rates.0.iter().partition(|(_, rate)| rate.is_some());
    let mark = |rate: String, stands_out| rate + if stands_out { "*" } else { " " };
    page.gap();
    page.show(tables::bottlenecks(phases, |it| it.name.to_owned(), mark));
    if parts.iter().any(|it| !it.usage.bottlenecks.is_empty()) {
        page.line("* is clearly above the program's average.");
    }
    if !unavailable.is_empty() {
        let names = Vec::from_iter(unavailable.iter().map(|(name, _)| metric_heading(name)));
        page.line(format!("{}: unavailable.", names.join(", ")));
    }
    for Part { name, usage, .. } in parts.iter().filter(|_| !known.is_empty()) {
        if let Some(share) = usage.counted_share.filter(|&share| share < WELL_COUNTED) {
            page.line(format!("{name}: the counters cover {} of its CPU time.", percent(share)));
        }
    }
}

fn variation(page: &mut Page, phases: &Phases) {
    let tables = (tables::variation(phases), tables::analysis_of_variance(phases));
    if tables.0.is_empty() {
        return page.section("With one call of one phase, there is no variation to tell.");
    }
    page.gap();
    page.show(tables.0);
    if !tables.1.is_empty() {
        page.gap();
        page.show(tables.1);
    }
}

/// One character for each slice, from nothing up to `top`.
fn bars(values: impl Iterator<Item = Option<f64>>, top: f64) -> String {
    let bar = |value: Option<f64>| match value.filter(|&value| value > 0.0 && top > 0.0) {
        Some(value) => LEVELS[((value / top * LEVELS.len() as f64) as usize).min(LEVELS.len() - 1)],
        None => '·',
    };
    values.map(bar).collect()
}

fn timeline(page: &mut Page, phases: &Phases) {
    let slices = &phases.timeline;
    let Some((first, last)) = slices.first().zip(slices.last()) else { return };
    let busiest = slices.iter().map(|slice| slice.cpu_ns).fold(Time::ZERO, Time::max);
    let mut rows = Vec::new();
    for (index, phase) in phases.phases.iter().enumerate() {
        let cpu = slices.iter().map(|slice| Some(slice.phases[index].cpu_ns.0));
        rows.push(vec![phase.method.to_string(), bars(cpu, busiest.0), busiest.to_string()]);
    }
    for (name, _) in phases.program.rates.0.iter().filter(|(_, rate)| rate.is_some()) {
        let rates = || slices.iter().map(|slice: &Slice| slice.rates.get(name));
        let top = rates().flatten().fold(0.0, f64::max);
        rows.push(vec![metric_heading(name), bars(rates(), top), number(top)]);
    }
    let width = first.end_ns - first.start_ns;
    let axis = format!("{} to {}, by {width}", first.start_ns, last.end_ns);
    page.gap();
    page.table(&[Name("timeline"), Label(&axis), Figure("top")], rows);
}
