//! What was recorded, and how far to trust it.

use crate::analysis::coverage::Coverage;
use crate::analysis::info::Info;
use crate::format::{grouped, percent, quantity};
use crate::view::recording;
use crate::view::report::lanes::Lanes;
use crate::view::report::paint::Paint;
use crate::view::report::section::{facts, warning};
use crate::view::report::{Figures, Html, Section};
use crate::view::tables::recording as tables;

const MOST_TRACES: usize = 50;
const MOST_WARNINGS: usize = 10;

pub fn finding(figures: &Figures) -> Html {
    let Info { tally, coverage, overhead, traces, .. } = &figures.info;
    let mut text = Vec::new();
    text.extend(overhead.and_then(|it| {
        let share = percent(it.share?);
        Some(html!("Tracing added {} <b>{}</b> to the process's CPU time.", it.qualifier(), share))
    }));
    text.push(match coverage {
        // The warning of that has its own share, which leaves out the JVM's own work.
        _ if tally.unexplained.is_some() => Html::default(),
        Some(it) => {
            html!("Requests explain {} of the application's own CPU time.", percent(it.share))
        }
        None => {
            "No request ran between two samples of the process, so the coverage is unknown.".into()
        }
    });
    text.push(match tally.raw {
        true => "The probes' cost is left in the figures.".into(),
        false => "The probes' cost is taken out of the figures, as far as it is known.".into(),
    });
    text.extend(tally.counts.is_sampled().then(|| {
        html!(
            "All requests are counted and timed, but methods, statements and waits are estimated \
             from the {} that kept their calls.",
            grouped(tally.counts.sampled_requests)
        )
    }));
    let losses = [tally.dropped_requests, tally.counts.incomplete_requests, tally.damaged_chunks];
    text.extend((losses == [0; 3] && !tally.truncated).then(|| "Nothing was lost.".into()));
    let mut warnings = tally.warnings.clone();
    warnings.extend(traces.iter().flat_map(|it| it.agent_warnings.clone()));
    warnings.dedup();
    text.extend(warnings.iter().take(MOST_WARNINGS).map(|it| warning(it)));
    let more = warnings.len().saturating_sub(MOST_WARNINGS) as u64;
    text.extend((more > 0).then(|| warning(&format!("and {}", quantity(more, "more warning")))));
    text.into_iter().collect()
}

pub fn section(info: &Info) -> Section {
    let mut section = Section::new("recording", "Recording");
    section.paragraph(format!("{}.", info.describe()));
    info.tally.warnings.iter().for_each(|it| section.add(warning(it)));
    info.overhead
        .iter()
        .filter_map(crate::view::recording::overhead)
        .for_each(|it| section.paragraph(it));
    info.coverage.iter().for_each(|it| coverage(&mut section, it));
    for recording in info.traces.iter().take(MOST_TRACES) {
        section.heading(&recording.path);
        section.add(facts(recording::facts(recording)));
    }
    section.rest(MOST_TRACES, info.traces.len(), "tracecast info");
    budget(&mut section, info);
    if !info.unmatched.is_empty() {
        section.heading("Patterns that matched nothing");
        section.add(facts(info.unmatched.iter().map(|it| (&it.setting, Html::code(&it.pattern)))));
    }
    if !info.skipped.is_empty() {
        section.heading("Skipped");
        section.show(tables::skipped(info));
    }
    section
}

fn budget(section: &mut Section, info: &Info) {
    if !info.sampling.is_empty() || !info.untraced.is_empty() {
        section.heading("What the budget gave up");
    }
    section.show(tables::sampling(info, usize::MAX));
    section.show(tables::untraced(info, usize::MAX));
}

fn coverage(section: &mut Section, it: &Coverage) {
    let jit = it.jit_cpu_ns.unwrap_or_default();
    let parts = [
        (Paint::series(0, "requests"), it.request_cpu_ns),
        (Paint::series(1, "tracing"), it.agent_cpu_ns),
        (Paint::series(2, "JIT compiler"), jit),
        (Paint::grey("outside requests"), it.lost_cpu_ns.less(jit)),
    ];
    let mut lanes = Lanes::of_shares();
    for (paint, time) in parts {
        let share = time.share_of(it.process_cpu_ns).unwrap_or_default();
        if share > 0.0 {
            lanes.lane(&paint.label, format!("{time} ({})", percent(share)));
            lanes.stack([(paint, share, time.to_string())]);
        }
    }
    section.heading("The process's CPU time");
    section.add(Html::of(&lanes));
    let requests = quantity(it.covered_requests, "request");
    section.note(format!("Over {}, in which {requests} started.", it.window_ns));
}
