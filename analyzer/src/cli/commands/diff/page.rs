//! A comparison as a page, with a differential flame graph.

use anyhow::Result;

use super::text::{conclusions, errors, sides, tables};
use crate::analysis::diff::{Diff, Finding, PathDiff};
use crate::format::grouped;
use crate::view::report::{CallGraph, Document, Frame, Html, Section, Tint};
use crate::view::{Cell, Column, Tone};

const MOST_ROWS: usize = 1000;
const HEADINGS: [&str; 4] = ["Transactions", "Methods", "Statements", "Libraries"];

pub fn page(title: String, diff: &Diff, paths: Vec<PathDiff>, all: bool) -> Result<Document> {
    let mut changes = Section::new("changes", "Changes");
    let lines = sides(diff).map(|(side, facts)| format!("{side}: {facts}"));
    errors(diff).into_iter().for_each(|line| changes.alarm(line));
    conclusions(diff).into_iter().for_each(|line| changes.paragraph(line));
    lines.into_iter().chain(diff.warnings.clone()).for_each(|line| changes.note(line));
    for (table, heading) in tables(diff, all).into_iter().zip(HEADINGS) {
        let count = table.rows.len();
        if count > 0 {
            changes.heading(heading);
            let rows = table.rows.into_iter().take(MOST_ROWS);
            changes
                .table(&table.columns, rows.map(|(tone, row)| styled(&table.columns, tone, row)));
        }
        if count > MOST_ROWS {
            let rest = grouped((count - MOST_ROWS) as u64);
            changes.note(format!("and {rest} more: --format csv --table {}", table.key));
        }
    }
    let mut sections = vec![changes];
    if !paths.is_empty() {
        sections.push(flames(paths)?);
    }
    Ok(Document { title, subtitle: "per request".into(), sections })
}

/// Names are set as in a report, and a real change has its colour.
fn styled(columns: &[Column<'_>], tone: Tone, row: Vec<String>) -> Vec<Html> {
    let cell = |(index, (column, text)): (usize, (&Column<'_>, String))| match column {
        Column::Name(_) if index == 0 => Html::transaction(&text),
        Column::Name("method") => Html::short(&text),
        Column::Name(_) => Html::code(text),
        Column::Figure("change") => Html::toned(tone, text),
        _ if index + 1 == columns.len() => Html::toned(tone, text),
        _ => text.into(),
    };
    columns.iter().zip(row).enumerate().map(cell).collect()
}

fn flames(paths: Vec<PathDiff>) -> Result<Section> {
    let mut graph = CallGraph::differential(CallGraph::times_and_calls());
    for PathDiff { depth, name, handed_off, own, findings } in paths {
        let [before, own] = own.map(Vec::from);
        let tints = Vec::from(findings.map(|finding| match finding {
            Finding::Noise => Tint::Grey,
            Finding::Own => Tint::ByOwn,
            Finding::Total => Tint::ByTotal,
        }));
        graph.push(Frame { depth, name, own, before, handed_off, tints, ..Frame::default() });
    }
    let mut section = Section::new("calls", "Calls");
    section.calls(graph)?;
    Ok(section)
}
