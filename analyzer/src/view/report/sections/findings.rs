//! What the report has to say, in sentences: what is broken, what to change, and what was found.

use super::{
    Forecast, capacity, libraries, memory, native, phases, recording, slow, sql, suggestions,
    transactions, waits,
};
use crate::view::report::{Figures, Html, Section};

pub fn section(figures: &Figures, forecast: &Forecast) -> Section {
    let summary = &figures.summary;
    let findings = [
        ("Costliest", "transactions", transactions::finding(summary)),
        ("CPU time", "libraries", libraries::finding(summary)),
        ("Largest wait", "waits", waits::finding(summary)),
        ("N+1 queries", "sql", sql::finding(summary)),
        ("Slowest request", slow::anchor(&figures.slowest), slow::finding(&figures.slowest)),
        ("Capacity", "capacity", capacity::finding(forecast)),
        ("Leaks", "memory", Some(memory::finding(&figures.memory))),
        ("Native code", "native", native::finding(figures.native.as_ref())),
        ("Phases", "phases", phases::finding(figures.phases.as_ref())),
        ("Trust", "recording", Some(recording::finding(figures))),
    ];
    let rows = findings.into_iter().filter_map(|(topic, anchor, text)| {
        Some(html!(
            r##"<div><dt><a href="#{}">{}</a></dt><dd>{}</dd></div>"##,
            anchor,
            topic,
            text?
        ))
    });
    let mut section = Section::new("findings", "Findings");
    let alarms = [transactions::errors(summary), libraries::unexplained(summary)];
    alarms
        .into_iter()
        .flatten()
        .chain(waits::blocked_loops(summary))
        .for_each(|it| section.alarm(it));
    if let Some(report) = forecast.as_ref().ok().filter(|it| !it.suggested.suggestions.is_empty()) {
        suggestions::first(&mut section, &report.suggested);
        section.heading("What was found");
    }
    section.add(html!(r#"<dl class="findings">{}</dl>"#, Html::from_iter(rows)));
    waits::overview(&mut section, summary);
    section
}
