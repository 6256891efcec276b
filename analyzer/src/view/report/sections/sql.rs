//! Statements, N+1 queries and JDBC calls.

use super::transactions::link;
use crate::analysis::statements::LEAST_REPEATS;
use crate::analysis::summary::Summary;
use crate::format::{about, grouped, number, quantity};
use crate::view::Cell;
use crate::view::Column::{Figure, Name};
use crate::view::report::{Html, Section};
use crate::view::tables::summary as tables;

const MOST_STATEMENTS: usize = 200;
const MOST_LOOPS: usize = 50;
/// How many characters of a statement a sentence quotes.
const QUOTED: usize = 100;

/// The start of a statement.
pub fn brief(sql: &str) -> Html {
    match sql.char_indices().nth(QUOTED) {
        Some((end, _)) => html!(r#"<code title="{}">{}…</code>"#, sql, &sql[..end]),
        None => Html::code(sql),
    }
}

pub fn finding(summary: &Summary) -> Option<Html> {
    summary.statements().first()?;
    let Some((first, others)) = summary.repeated_queries().split_first() else {
        return Some(html!(
            "None: no place runs one statement {} times or more in a request.",
            LEAST_REPEATS
        ));
    };
    let others = match others.len() {
        0 => String::new(),
        1 => " There is 1 more such loop.".to_owned(),
        count => format!(" There are {} more such loops.", grouped(count as u64)),
    };
    Some(html!(
        "In {}{} of {}, a loop{} runs {} <b>{} times</b> on average, which took {} in all to prepare and execute.{}",
        if first.estimated { "about " } else { "" },
        quantity(first.requests, "request"),
        link(&first.transaction),
        first
            .loop_site
            .as_ref()
            .map(|site| html!(" in {}", Html::method(site)))
            .unwrap_or_default(),
        brief(&first.sql),
        format!("{:.1}", first.mean_executions),
        about(first.estimated, first.wall_ns),
        others
    ))
}

pub fn section(summary: &Summary) -> Section {
    let mut section = Section::new("sql", "SQL");
    if summary.statements().is_empty() {
        return section.missing(
            "No request ran a statement. JDBC calls are recorded with no setting, so trace the \
             server while it uses its database:",
            &["tracecast record PID -d 60s -o shop.tct"],
        );
    }
    loops(&mut section, summary);
    statements(&mut section, summary);
    section.heading("JDBC calls a request");
    section.show(tables::jdbc_calls(&summary.transactions));
    section
}

fn loops(section: &mut Section, summary: &Summary) {
    let all = &summary.repeated_queries();
    if all.is_empty() {
        return;
    }
    let rows = all.iter().take(MOST_LOOPS).map(|it| {
        let path = it.path.iter().map(|method| html!("› {}", Html::method(method)));
        let path = Html::from_iter([link(&it.transaction)].into_iter().chain(path));
        vec![
            html!(r#"{}<div class="aside">{}</div>"#, Html::code(&it.sql), path),
            about(it.estimated, grouped(it.requests)).into(),
            about(it.estimated, number(it.mean_executions)).into(),
            grouped(it.max_executions).into(),
            about(it.estimated, it.wall_ns).into(),
        ]
    });
    let figures = ["requests", "times each", "at most", "wall"].map(Figure);
    section.heading("N+1 queries");
    section.table(&[&[Name("statement and loop")], &figures[..]].concat(), rows);
    section.rest(MOST_LOOPS, all.len(), "tracecast summary --format csv --table repeated_queries");
}

fn statements(section: &mut Section, summary: &Summary) {
    let all = summary.statements();
    section.heading("Statements");
    section.show(tables::statements(all, MOST_STATEMENTS));
    if all.iter().any(|it| it.estimated) {
        section.note(super::SAMPLED);
    }
    section.note("The times are those of preparing and executing. Fetching rows is not in them.");
    section.rest(MOST_STATEMENTS, all.len(), "tracecast summary --format csv --table statements");
}
