//! The CPU time by library and by method, as the stack samples tell it.

use crate::analysis::summary::Summary;
use crate::format::{percent, quantity};
use crate::view::Cell;
use crate::view::report::{Html, Section};
use crate::view::tables::samples;

const MOST_ROWS: usize = 30;

pub fn finding(summary: &Summary) -> Option<Html> {
    let (library, method) = (summary.libraries.first()?, summary.hot_methods.first()?);
    let count: u64 = summary.libraries.iter().map(|it| it.samples).sum();
    if summary.too_few_samples {
        return Some(
            format!("Too few to tell where it went: {}.", quantity(count, "stack sample")).into(),
        );
    }
    let share = |cpu: crate::Time| cpu.share_of(samples::total(&summary.libraries)).map(percent);
    Some(html!(
        "About <b>{}</b> is in {}. The hottest method is {} of {}, with about {}.",
        share(library.cpu_ns)?,
        Html::library(&library.name),
        Html::method(&method.method),
        Html::code(&method.library),
        share(method.cpu_ns)?
    ))
}

/// Where most of the CPU time is outside requests, all other findings are of a small part.
pub fn unexplained(summary: &Summary) -> Option<Html> {
    let it = summary.tally.unexplained.as_ref()?;
    let busiest =
        it.busiest.iter().map(|it| html!("{} ({})", Html::method(&it.method), percent(it.share)));
    let places = match it.busiest.is_empty() {
        true => html!("{} shows where it went.", Html::link("threads", &[], "Threads")),
        false => html!("The busiest code there is {}.", Html::list(busiest)),
    };
    Some(html!(
        "Requests explain only <b>{}</b> of the application's CPU time, and {} went elsewhere. {} \
         The warning under Trust says how to record that work.",
        percent(it.request_share),
        it.cpu_ns,
        places
    ))
}

pub fn section(summary: &Summary) -> Section {
    let mut section = Section::new("libraries", "Libraries");
    if summary.hot_methods.is_empty() {
        return section.missing(
            "No stack sample found a thread running. Record under load, with the sampler on:",
            &["tracecast record PID -d 60s --interval 10ms -o shop.tct"],
        );
    }
    section.show(samples::libraries(summary, MOST_ROWS));
    section.rest(
        MOST_ROWS,
        summary.libraries.len(),
        "tracecast summary --format csv --table libraries",
    );
    section.show(samples::hot_methods(summary, MOST_ROWS));
    section.show(samples::libraries_by_transaction(summary));
    section.show(samples::handlers(summary, MOST_ROWS));
    section.note(samples::SAMPLED);
    section
}
