//! Each transaction's use of the service categories.

use crate::Time;
use crate::analysis::profile::{Profile, Profiles};
use crate::format::{number, quantity};
use crate::view::report::section::{shown, wide_cards};
use crate::view::report::{Html, Section};
use crate::view::tables::requests::categories;

const MOST_PROFILES: usize = 100;

pub fn section(profiles: &Profiles) -> Section {
    let mut section = Section::new("profiles", "Profiles");
    let mut all = Vec::from_iter(&profiles.profiles);
    if all.is_empty() {
        return super::without_requests(section);
    }
    let cost = |it: &Profile| it.total_wall_ns * it.count as f64;
    all.sort_by(|a, b| cost(a).descending(cost(b)));
    section.paragraph("What one run of each transaction asks of each category of service.");
    if profiles.tally.counts.is_sampled() {
        section.note("They are estimated from the sample of requests that kept their calls.");
    }
    section.add(wide_cards(all.iter().take(MOST_PROFILES).map(|it| card(it))));
    section.rest(MOST_PROFILES, all.len(), "tracecast profile");
    section
}

fn card(profile: &Profile) -> (Html, String, Html) {
    let runs = match profile.called {
        true => format!("called {} by other transactions", quantity(profile.count, "time")),
        false => quantity(profile.count, "request"),
    };
    let partial = if profile.partial { ", none of them whole" } else { "" };
    let note = format!("{runs}{partial}; CPU {}, wall {}", profile.own_cpu_ns, profile.own_wall_ns);
    let used = profile
        .categories
        .iter()
        .filter(|it| it.count > 0.0 || it.transaction_wall_ns > Time::ZERO);
    let mut body = vec![shown(categories(used, profile.estimated))];
    if !profile.calls.is_empty() {
        let calls = profile.calls.iter();
        let calls =
            calls.map(|it| html!("{} {} times", Html::code(&it.transaction), number(it.count)));
        body.push(html!(
            r#"<p class="note">It calls {}. With those: CPU {}, wall {}.</p>"#,
            Html::list(calls),
            profile.total_cpu_ns,
            profile.total_wall_ns
        ));
    }
    (Html::code(&profile.name), note, body.into_iter().collect())
}
