//! A program's phases: when they ran, and how their counters differ.

use crate::Time;
use crate::analysis::phases::{Phases, Slice};
use crate::format::{number, percent};
use crate::view::metric_heading;
use crate::view::report::axis::{self, Axis};
use crate::view::report::lanes::Lanes;
use crate::view::report::paint::Paint;
use crate::view::report::section::warning;
use crate::view::report::{Html, Section};
use crate::view::tables::programs::{self as tables, Part};

const MOST_LANES: usize = 30;
/// A row whose counters cover less of its CPU time than this says so.
const WELL_COUNTED: f64 = 0.95;

pub fn finding(phases: Option<&Phases>) -> Option<Html> {
    let all = &phases?.phases;
    let (first, share) = all.first().and_then(|it| Some((it, it.usage.cpu_share?)))?;
    let odd = all.iter().find(|it| !it.usage.bottlenecks.is_empty()).map(|it| {
        let rates = Html::list(it.usage.bottlenecks.iter().map(|it| metric_heading(it).into()));
        html!("{} is clearly above the program's average in {}.", Html::short(&it.method), rates)
    });
    Some(html!(
        "The largest phase is {}, with <b>{}</b> of the CPU time. {}",
        Html::short(&first.method),
        percent(share),
        odd.unwrap_or_default()
    ))
}

pub fn section(phases: Option<&Phases>) -> Section {
    let mut section = Section::new("phases", "Phases");
    let Some(phases) = phases else {
        return section.missing(
            "No phases were recorded. They are chosen from one run, and counted in a second:",
            &[
                "tracecast run --task program -o times.tct -- java -jar job.jar",
                "tracecast phases times.tct -o phases.toml",
                "tracecast run --config phases.toml -o phases.tct -- java -jar job.jar",
            ],
        );
    };
    phases.tally.warnings.iter().for_each(|it| section.add(warning(it)));
    let rates = phases.program.rates.0.iter().filter(|(_, rate)| rate.is_some());
    let rates = Vec::from_iter(rates.map(|(name, _)| &**name));
    timeline(&mut section, phases, &rates);
    bottlenecks(&mut section, phases, &rates);
    variation(&mut section, phases);
    section
}

fn timeline(section: &mut Section, phases: &Phases, rates: &[&str]) {
    let slices = &phases.timeline;
    let Some((first, last)) = slices.first().zip(slices.last()) else { return };
    let period = |it: &Slice| (it.start_ns.0, it.end_ns.0);
    let busiest = slices.iter().map(|it| it.cpu_ns).fold(Time::ZERO, Time::max);
    let mut lanes = Lanes::new(Axis::between(first.start_ns.0, last.end_ns.0, axis::time));
    for (index, phase) in phases.phases.iter().enumerate().take(MOST_LANES) {
        lanes.lane(Html::short(&phase.method), phase.usage.cpu_ns);
        for (slice, cpu) in slices.iter().map(|it| (it, it.phases[index].cpu_ns)) {
            if cpu > Time::ZERO {
                let title = format!("{cpu} of CPU");
                lanes.level(Paint::series(index, ""), period(slice), cpu.0 / busiest.0, title);
            }
        }
    }
    for name in rates {
        let values = || slices.iter().filter_map(|it| Some((it, it.rates.get(name)?)));
        let top = values().map(|(_, value)| value).fold(0.0, f64::max);
        lanes.lane(metric_heading(name), format!("up to {}", number(top)));
        for (slice, value) in values().filter(|(_, value)| *value > 0.0) {
            lanes.level(Paint::grey(""), period(slice), value / top, number(value));
        }
    }
    section.heading("Timeline");
    section.add(html!(r#"<div class="tall">{}</div>"#, Html::of(&lanes)));
    section
        .note("A phase's bars are its CPU time. The grey ones are the counters' rates meanwhile.");
    section.rest(MOST_LANES, phases.phases.len(), "tracecast phases");
}

fn bottlenecks(section: &mut Section, phases: &Phases, rates: &[&str]) {
    let name = |&Part { name, calls, usage }: &Part<'_>| {
        let partly = usage.counted_share.filter(|&share| share < WELL_COUNTED && !rates.is_empty());
        let partly = partly.map(|it| html!(r#"<div class="note">{} counted</div>"#, percent(it)));
        let name = if calls.is_some() { Html::short(name) } else { name.into() };
        html!("{}{}", name, partly.unwrap_or_default())
    };
    let mark = |rate: String, stands_out| {
        if stands_out { html!("<mark>{}</mark>", rate) } else { rate.into() }
    };
    section.heading("Bottlenecks");
    section.show(tables::bottlenecks(phases, name, mark));
    section.note("A phase's figures leave out the phases within it. A marked rate is clearly above the program's.");
    let unavailable = phases.program.rates.0.iter().filter(|(_, rate)| rate.is_none());
    let unavailable = Vec::from_iter(unavailable.map(|(name, _)| metric_heading(name)));
    if !unavailable.is_empty() {
        section.note(format!("Unavailable: {}.", unavailable.join(", ")));
    }
}

fn variation(section: &mut Section, phases: &Phases) {
    let table = tables::variation(phases);
    if !table.is_empty() {
        section.heading("Variation");
        section.show(table);
        section.show(tables::analysis_of_variance(phases));
    }
}
