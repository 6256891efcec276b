//! What `tracecast capacity` says to change first.

use tracecast_simulator::{Suggestion, Suggestions};

use crate::view::Page;
use crate::view::forecast::{change, place_and_cost};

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
    let limit = it.bottleneck.as_ref().map(|it| format!(", then limited by {it}"));
    let response = it.response_change.map(|it| format!("; mean response {}", change(it)));
    let [limit, response] = [limit, response].map(Option::unwrap_or_default);
    format!("top throughput {}{limit}{response}", change(it.gain))
}
