//! What to change first: each change with its place, its cost, its forecast gain and its evidence.

use tracecast_simulator::{Suggestion, SuggestionKind, Suggestions};

use super::sql::brief;
use crate::view::Cell;
use crate::view::forecast::{change, place_and_cost};
use crate::view::report::{Html, Section};

/// How many stand among the findings.
const FIRST: usize = 3;

pub fn first(section: &mut Section, found: &Suggestions) {
    section.heading("What to change first");
    section.add(cards(found.suggestions.iter().take(FIRST), |_| Html::default()));
    let more = match found.suggestions.len().saturating_sub(FIRST) {
        0 => "how to try them".to_owned(),
        more => format!("{more} more, and how to try them"),
    };
    let link = Html::link("changes", &[], more);
    section.note(html!("Each gain is the forecast for that change alone. Capacity has {}.", link));
}

pub fn all(section: &mut Section, found: &Suggestions) {
    section.add(html!(r#"<h3 id="changes" tabindex="-1">What to change first</h3>"#));
    if found.suggestions.is_empty() {
        section.paragraph("None of the likely changes would gain anything.");
    } else {
        let command = Html::code("tracecast capacity TRACE");
        section.note(html!("To forecast one in full, give its option to {}.", command));
        section.add(cards(found.suggestions.iter(), |it| html!("<pre>{}</pre>", it.option())));
    }
    if !found.no_gain.is_empty() {
        let all = found.no_gain.iter().map(|it| html!("<li>{}</li>", sentence(it, &it.text)));
        section.paragraph("These would gain next to nothing:");
        section.add(html!(r#"<ul class="assumptions">{}</ul>"#, Html::from_iter(all)));
    }
    found.unseen.iter().for_each(|it| section.note(Html::sentence(it)));
}

fn cards<'a>(all: impl Iterator<Item = &'a Suggestion>, more: fn(&Suggestion) -> Html) -> Html {
    let cards = all.map(|it| {
        let cost = place_and_cost(it).map(|text| html!("<p>{}.</p>", sentence(it, &text)));
        let statement = it.statement.as_deref().map(|sql| html!("<p>{}</p>", brief(sql)));
        html!(
            r#"<li class="card"><h4>{}</h4><p class="gain">{}</p>{}{}<p class="actions">{}</p>{}</li>"#,
            sentence(it, &it.text),
            gain(it),
            cost.unwrap_or_default(),
            statement.unwrap_or_default(),
            evidence(it),
            more(it)
        )
    });
    html!(r#"<ol class="changes">{}</ol>"#, Html::from_iter(cards))
}

/// With a capital, and with links for the names in it.
fn sentence(it: &Suggestion, text: &str) -> Html {
    let mut text = text.to_owned();
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    Html::sentence_with(&text, |name| match it.kind {
        _ if it.transaction.as_deref() == Some(name) => Html::transaction(name),
        _ if it.site.as_deref() == Some(name) => Html::method(name),
        SuggestionKind::Method => Html::method(name),
        SuggestionKind::Library => Html::library(name),
        _ => Html::short(name),
    })
}

fn gain(it: &Suggestion) -> Html {
    let figure = |share: f64| match change(share) {
        text if text.ends_with('%') => html!("<b>{}</b>", text),
        text => text.into(),
    };
    let response = it.response_change.map(|it| html!(",<br>mean response {}", figure(it)));
    html!("Top throughput {}{}", figure(it.gain), response.unwrap_or_default())
}

fn evidence(it: &Suggestion) -> Html {
    use SuggestionKind::*;
    let (section, view, text) = match it.kind {
        Method => ("methods", Some(("method", &*it.name)), "Its callers"),
        Library => ("methods", Some(("filter", &*it.name)), "Its methods"),
        Query => ("sql", None, "The statements"),
        Pool | Threads | Lock | Disk => ("waits", None, "The waits"),
        Allocation => ("memory", None, "The allocations"),
        Cores | Quota => ("capacity", None, "The load curve"),
    };
    let code = it.site.as_deref().or(matches!(it.kind, Method | Library).then_some(&*it.name));
    let metric = if matches!(it.kind, Method | Library) { "CPU time" } else { "wall time" };
    let flames = code.map(|code| {
        Html::link("calls", &[("search", code), ("metric", metric)], "In the flame graph")
    });
    Html::from_iter([Html::link(section, view.as_slice(), text)].into_iter().chain(flames))
}
