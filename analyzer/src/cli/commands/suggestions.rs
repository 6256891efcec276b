//! What `tracecast capacity` says to change first.

use tracecast_simulator::{Suggestion, SuggestionKind, Suggestions};

use crate::Time;
use crate::view::Page;

pub fn show(page: &mut Page, found: &Suggestions) {
    if !found.suggestions.is_empty() {
        page.section("What to change first:");
    }
    for (place, it) in (1..).zip(&found.suggestions) {
        page.line(format!("{place:>3}. {}", it.text));
        page.line(format!("     {}", effect(it)));
        place_and_cost(it).into_iter().for_each(|line| page.line(format!("     {line}")));
        it.statement.iter().for_each(|sql| page.line(format!("     {sql}")));
        page.verbatim(format!("     {}", it.option()));
    }
    if !found.no_gain.is_empty() {
        page.section("These would gain next to nothing:");
        found.no_gain.iter().for_each(|it| page.line(format!("  {}", it.text)));
    }
    found.unseen.iter().for_each(|it| page.section(it));
}

fn effect(it: &Suggestion) -> String {
    let change = |share: f64| match (share * 100.0).round() {
        0.0 => "unchanged".to_owned(),
        percent => format!("{percent:+}%"),
    };
    let limit = it.bottleneck.as_ref().map(|it| format!(", then limited by {it}"));
    let response = it.response_change.map(|it| format!("; mean response {}", change(it)));
    let [limit, response] = [limit, response].map(Option::unwrap_or_default);
    format!("top throughput {}{limit}{response}", change(it.gain))
}

fn place_and_cost(it: &Suggestion) -> Option<String> {
    use SuggestionKind::*;
    let cost = Time(it.cost_ns? as f64);
    let mut text = match it.kind {
        Cores | Quota | Disk | Threads => return None,
        Pool | Lock => format!("a mean request holds it for {cost}"),
        Query => format!("the repeats take {cost} of a mean request"),
        Allocation => format!("GC pauses take {cost} for each request"),
        Library | Method => format!("it takes {cost} of CPU time in a mean request"),
    };
    text.extend(it.site.iter().map(|site| format!(", in `{site}`")));
    text.extend(it.transaction.iter().map(|name| format!(", most of it for `{name}`")));
    Some(text)
}
