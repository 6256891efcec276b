//! The slowest requests, each with its cause and its waterfall.

use super::transactions::link;
use super::waits::stack;
use crate::Time;
use crate::analysis::heat_map::row_of;
use crate::analysis::why::{Chain, Why};
use crate::format::without_packages;
use crate::view::explanation::{self, heading, outcome};
use crate::view::report::axis::{self, Axis};
use crate::view::report::figures::Slowest;
use crate::view::report::lanes::Lanes;
use crate::view::report::section::shown;
use crate::view::report::{Figures, Html, Section};
use crate::view::tables::requests::{self as tables, differences};
use crate::view::{Cell, Page};

/// The lines that `tracecast why` prints.
fn lines(write: impl FnOnce(&mut Page)) -> Vec<String> {
    let mut page = Page::default();
    write(&mut page);
    page.into_text().lines().map(|line| line.trim().to_owned()).collect()
}

fn cause(chain: &Chain) -> Vec<String> {
    lines(|page| explanation::cause(page, chain))
}

pub fn anchor(slowest: &Slowest) -> &'static str {
    if slowest.explained.is_empty() { "slow" } else { "slow-1" }
}

pub fn finding(slowest: &Slowest) -> Option<Html> {
    let (first, explained) = (slowest.all.first()?, slowest.explained.first());
    let explained = explained.map(|(why, _)| account(why)).unwrap_or_default();
    let compared =
        Html::link("time", &[("transaction", &first.transaction)], "Compare slow and fast ones.");
    let explained = html!("{} {}", explained, compared);
    Some(match first.is_explained() {
        true => explained,
        false => html!(
            "Request {} of {} took <b>{}</b>, but kept no calls to tell why. {}",
            first.id.0,
            link(&first.transaction),
            first.wall_ns,
            explained
        ),
    })
}

fn account(Why { request, typical, causes, .. }: &Why) -> Html {
    let usual = typical.as_ref().map(|it| format!(", where a typical one takes {}", it.wall_ns));
    // A link goes on from the line before it; a remark on the chain is a sentence of its own.
    let chain = causes.first().map(cause).unwrap_or_default().into_iter().reduce(|text, line| {
        let joint = if line.starts_with(char::is_uppercase) { ". " } else { ", " };
        format!("{text}{joint}{line}")
    });
    let chain = chain.map(|text| format!(" {}.", without_packages(text.trim_end_matches('.'))));
    html!(
        "Request {} of {} took <b>{}</b>{}.{}",
        request.id.0,
        link(&request.transaction),
        request.wall_ns,
        usual.unwrap_or_default(),
        chain.unwrap_or_default()
    )
}

pub fn section(Figures { slowest, heat_map, .. }: &Figures) -> Section {
    let mut section = Section::new("slow", "Slow requests");
    if slowest.all.is_empty() {
        return super::without_requests(section);
    }
    section.add(super::time::narrowed());
    let is_sampled = slowest.all.iter().any(|row| !row.is_explained());
    if is_sampled {
        let flag = Html::code("--slow TIME");
        section.paragraph(html!(
            "Only some requests kept their calls. Record with {} to keep those of all slow ones.",
            flag
        ));
    }
    if !slowest.explained.is_empty() {
        section.note(html!(
            r##"Open one for its cause and its waterfall. <a href="#time">Time</a> compares slow requests with fast ones."##
        ));
    }
    for (index, (why, waterfall)) in slowest.explained.iter().enumerate() {
        let request = &why.request;
        let (trace, at) = heat_map.locate(request).unwrap_or_default();
        section.add(html!(
            r#"<details id="slow-{}" data-request="{}:{}" data-transaction="{}" data-column="{}" data-row="{}"><summary>{}</summary>{}</details>"#,
            index + 1,
            trace,
            request.id.0,
            &request.transaction,
            (at.less(heat_map.start).0 / heat_map.step.0).floor(),
            row_of(request.wall_ns),
            headline(why),
            explanation(why, waterfall)
        ));
    }
    if is_sampled {
        let rows = Vec::from_iter(slowest.all.iter().filter(|row| !row.is_explained()));
        let table = shown(tables::slowest(&rows));
        section.add(html!(
            r#"<div class="whole"><h3>The slowest that kept no calls</h3>{}</div>"#,
            table
        ));
    }
    section.add(html!(r#"<div class="slowest"></div>"#));
    section
}

fn headline(why: &Why) -> Html {
    let request = &why.request;
    let mut facts = vec![format!("request {}", request.id.0)];
    facts.extend(request.start_ns.map(|start| format!("at {start}")));
    facts.extend(outcome(request));
    html!(
        r#"<b>{}</b> {} <span class="mostly">{}</span> <span class="note">{}</span>"#,
        request.wall_ns,
        Html::code(&request.transaction),
        request.mostly().unwrap_or_default(),
        facts.join(", ")
    )
}

fn explanation(why: &Why, waterfall: &Html) -> Html {
    let paragraphs =
        |lines: Vec<String>| Html::from_iter(lines.iter().map(|it| html!("<p>{}</p>", it)));
    let mut parts = vec![paragraphs(lines(|page| heading(page, why)))];
    let causes = why.causes.iter().map(|chain| paragraphs(cause(chain)));
    parts.extend(causes.map(|text| html!(r#"<div class="cause">{}</div>"#, text)));
    parts.push(html!("<h4>As it was recorded</h4>{}", waterfall.clone()));
    if let Some((own, typical)) = why.request.split.zip(why.typical.as_ref()) {
        let longer = own.total().max(typical.wall_ns);
        let mut lanes = Lanes::new(Axis::between(0.0, longer.0, axis::time));
        for (label, split) in [("this one", own), ("a typical one", typical.split)] {
            lanes.lane(label, split.total());
            stack(&mut lanes, &split.parts(), Time(1.0));
        }
        parts.push(html!("<h4>Beside a typical one</h4>{}", lanes.html()));
    }
    parts.push(shown(differences(&why.differences, |it| {
        let mut name = vec![Html::method(&it.method)];
        name.extend((it.site != it.method).then(|| html!("in {}", Html::method(&it.site))));
        name.extend(
            it.sql
                .as_ref()
                .map(|sql| html!(r#"<div class="aside">{}</div>"#, super::sql::brief(sql))),
        );
        Html::from_iter(name)
    })));
    parts.push(shown(crate::view::tables::samples::places(&why.places)));
    parts.into_iter().collect()
}
