//! Leak suspects, the heap over time, and what is allocated where.

mod heap;
mod stacks;

use anyhow::Result;

use super::transactions::link;
use crate::analysis::memory::{Doubt, LEAST_GENERATIONS, Leak, Memory};
use crate::format::{grouped, percent, quantity};
use crate::view::Table;
use crate::view::report::section::facts;
use crate::view::report::section::warning;
use crate::view::report::{Html, Section};
use crate::view::tables::memory::{self as tables, OUTSIDE, allocations};

const MOST_LEAKS: usize = 10;
const MOST_ROWS: usize = 50;
const RECORD: &str = "tracecast record PID --task memory -d 5min -o shop.tct";

fn suspicion(it: &Leak) -> Html {
    let place = it
        .transaction
        .as_deref()
        .map_or_else(|| "outside requests".into(), |it| html!("in {}", link(it)));
    html!(
        "{} from {} grows by <b>{} an hour</b>. {} is live, {} of it allocated {}.",
        Html::code(&it.site.class),
        Html::short(&it.site.method),
        it.growth_bytes_per_hour,
        it.live_bytes,
        percent(it.transaction_share),
        place
    )
}

pub fn finding(memory: &Memory) -> Html {
    let Memory { sampling, leaks, unconfirmed_leaks, .. } = memory;
    let Some(sampling) = sampling else {
        return html!("Not looked for: that takes a trace with {}.", Html::code("--task memory"));
    };
    let more = match (leaks.len() + unconfirmed_leaks.len()).saturating_sub(1) {
        0 => String::new(),
        more => format!("And {}.", quantity(more as u64, "more suspect")),
    };
    match (leaks.first(), unconfirmed_leaks.first()) {
        (Some(leak), _) => html!("{} {}", suspicion(leak), more),
        (None, Some(leak)) => {
            html!("Unconfirmed: {} {}", suspicion(leak), more)
        }
        _ if sampling.collections < LEAST_GENERATIONS as u64 => {
            html!(
                "The trace is too short to show one: it has {}.",
                quantity(sampling.collections, "collection")
            )
        }
        _ => html!(
            "None was found, over {}. One that grew by less than {} may be missed.",
            quantity(sampling.collections, "collection"),
            sampling.least_visible_leak().to_string()
        ),
    }
}

pub fn section(memory: &Memory) -> Result<Section> {
    let mut section = Section::new("memory", "Memory");
    if memory.sampling.is_some() {
        memory.tally.warnings.iter().for_each(|it| section.add(warning(it)));
        leaks(&mut section, memory);
    }
    heap::over_time(&mut section, memory);
    transactions(&mut section, memory);
    let Some(sampling) = &memory.sampling else {
        let is_empty = memory.heap.is_empty() && memory.pauses.is_empty();
        let why = "No allocations were sampled. To see who allocates what, and what leaks, on Java 11 or later:";
        let mut section = section.missing(why, &[RECORD]);
        section.is_empty = is_empty;
        return Ok(section);
    };
    section.heading("Allocations by stack");
    section.note(format!(
        "These figures and those below are estimates from {}, one for every {}.",
        quantity(sampling.samples, "sample"),
        sampling.interval_bytes
    ));
    if !memory.stacks.is_empty() {
        section.calls(stacks::graph(memory))?;
    }
    sites(&mut section, memory);
    Ok(section)
}

fn leaks(section: &mut Section, memory: &Memory) {
    section.heading("Leak suspects");
    let answer = |doubt: Doubt| format!("no: {}", doubt.explanation());
    let all = memory.leaks.iter().chain(&memory.unconfirmed_leaks);
    let all = Vec::from_iter(all.map(|it| (it, it.doubt.map_or("yes".to_owned(), answer))));
    if all.is_empty() {
        section.paragraph(finding(memory));
    }
    for (it, is_confirmed) in all.iter().take(MOST_LEAKS) {
        let trend = Vec::from_iter(it.generations_trend.iter().map(u64::to_string)).join(", ");
        let facts = facts([
            (
                "live objects",
                format!(
                    "{}, from {}",
                    grouped(it.live_objects),
                    quantity(it.live_samples, "sample")
                ),
            ),
            ("generations over time", trend),
            ("seen alive", (*is_confirmed).to_owned()),
        ]);
        let stack =
            Html::from_iter(it.stack.iter().map(|it| html!("at {}{}", &it.method, line(it.line))));
        section.add(html!(
            r#"<div class="cause"><p>{}</p>{}<details><summary>Its stack</summary><pre>{}</pre></details></div>"#,
            suspicion(it),
            facts,
            stack
        ));
    }
    section.rest(MOST_LEAKS, all.len(), "tracecast memory --format json");
}

fn line(number: Option<u32>) -> String {
    number.map(|number| format!(":{number}")).unwrap_or_default()
}

fn transactions(section: &mut Section, memory: &Memory) {
    let all = &memory.transactions;
    if all.iter().all(|it| it.mean_allocated_bytes.is_none() && it.sampled.is_none()) {
        return;
    }
    section.heading("By transaction");
    section.show(tables::transactions(memory, MOST_ROWS));
    section.rest(MOST_ROWS, all.len(), "tracecast memory");
}

fn sites(section: &mut Section, memory: &Memory) {
    let sites = Table::of(memory.sites.iter().take(MOST_ROWS)).name("site", |it| {
        let (class, method) = (Html::code(&it.site.class), Html::short(&it.site.method));
        html!("{} in {}<code>{}</code>", class, method, line(it.site.line))
    });
    section.heading("By site");
    section.show(allocations(sites, |it| Some(&it.figures)));
    section.note(
        "Generations are the different ages among live objects. They rise steadily in a leak.",
    );
    section.rest(MOST_ROWS, memory.sites.len(), "tracecast memory --format csv");
    let classes = Table::of(memory.classes.iter().take(MOST_ROWS));
    let classes = classes.name("class", |it| Html::code(&it.class));
    section.heading("By class");
    section.show(allocations(classes, |it| Some(&it.figures)));
    section.rest(MOST_ROWS, memory.classes.len(), "tracecast memory --format csv --table classes");
}
