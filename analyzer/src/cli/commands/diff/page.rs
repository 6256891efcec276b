//! A comparison as a page, with a differential flame graph.

use anyhow::Result;

use super::text::{conclusions, errors, sides, tables};
use crate::analysis::diff::{Diff, Finding, PathDiff};
use crate::format::grouped;
use crate::view::report::{CallGraph, Document, Frame, Metric, Section, Tint, Unit};

const MOST_ROWS: usize = 1000;
const HEADINGS: [&str; 4] = ["Transactions", "Methods", "Statements", "Libraries"];

pub fn page(title: String, diff: &Diff, paths: Vec<PathDiff>, all: bool) -> Result<Document> {
    let mut changes = Section::new("changes", "Changes");
    let lines = sides(diff).map(|(side, facts)| format!("{side}: {facts}"));
    errors(diff).into_iter().chain(conclusions(diff)).for_each(|line| changes.paragraph(line));
    lines.into_iter().chain(diff.warnings.clone()).for_each(|line| changes.note(line));
    for (table, heading) in tables(diff, all).into_iter().zip(HEADINGS) {
        let count = table.rows.len();
        if count > 0 {
            changes.heading(heading);
            changes.table(&table.columns, table.rows.into_iter().take(MOST_ROWS).map(|it| it.1));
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

fn flames(paths: Vec<PathDiff>) -> Result<Section> {
    let mut graph = CallGraph::differential(vec![
        Metric::new("CPU time", Unit::Time),
        Metric::wall(),
        Metric::new("calls", Unit::Count),
    ]);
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
