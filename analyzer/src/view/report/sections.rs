//! The sections of a report. Each file lays out one, and words its findings.

mod calls;
mod capacity;
mod findings;
mod libraries;
mod memory;
mod methods;
mod native;
mod phases;
mod profiles;
mod recording;
mod slow;
mod sql;
mod suggestions;
mod threads;
mod time;
mod transactions;
mod waits;

use anyhow::Result;

use crate::Traces;
use crate::format::{quantity, utc};

pub use self::capacity::Forecast;
use super::{Document, Figures, Section};

const SAMPLED: &str =
    "≈ marks what is scaled up from the sample of requests that kept their calls.";

pub fn report(traces: &Traces, figures: &Figures, forecast: &Forecast) -> Result<Document> {
    let sections = vec![
        findings::section(figures, forecast),
        transactions::section(figures),
        time::section(&traces.names, figures)?,
        calls::section(&traces.names, figures)?,
        methods::section(&traces.names, figures)?,
        libraries::section(&figures.summary),
        slow::section(figures),
        sql::section(&figures.summary),
        waits::section(&figures.summary),
        profiles::section(&figures.profiles),
        threads::section(&figures.threads),
        native::section(figures.native.as_ref()),
        phases::section(figures.phases.as_ref()),
        memory::section(&figures.memory)?,
        capacity::section(forecast),
        recording::section(&figures.info),
    ];
    Ok(Document { title: title(traces), subtitle: subtitle(traces, figures), sections })
}

fn title(traces: &Traces) -> String {
    let first = traces.files.first().and_then(|file| file.path.file_name());
    let first = first.unwrap_or_default().display();
    match traces.files.len().saturating_sub(1) {
        0 => first.to_string(),
        more => format!("{first} and {}", quantity(more as u64, "more trace")),
    }
}

fn subtitle(traces: &Traces, figures: &Figures) -> String {
    let mut facts = vec![figures.summary.tally.describe()];
    if let Some(file) = traces.files.first() {
        let bounds = [("from", file.window.from), ("to", file.window.to)].into_iter();
        let bounds =
            bounds.filter_map(|(word, at)| Some(format!("{word} {}", file.since_start(at?))));
        facts.extend(bounds.reduce(|from, to| format!("{from} {to}")));
        facts.extend(
            file.machine.as_ref().filter(|_| traces.files.len() == 1).map(|it| it.host.clone()),
        );
    }
    let started = figures.info.traces.iter().map(|it| it.started_ns / 1_000_000_000).min();
    facts.extend(started.map(utc));
    facts.join(" · ")
}

fn without_requests(section: Section) -> Section {
    section.missing(
        "There is no request to show. Send the server some while it is traced, or trace a program \
         that is no server as a whole:",
        &[
            "tracecast record PID -d 60s -o shop.tct",
            "tracecast run --task program -o job.tct -- java -jar job.jar",
        ],
    )
}
