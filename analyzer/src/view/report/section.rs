//! One part of a page, built from top to bottom.

use std::fmt::Display;

use anyhow::Result;
use askama::Template;

use crate::format::grouped;
use crate::view::{Column, Table};

use super::{CallGraph, Html};

/// A table shows no more rows than this.
const MOST_ROWS: usize = 500;

pub struct Section {
    /// Its anchor.
    pub id: &'static str,
    pub title: &'static str,
    /// It only says how to record what it would show.
    pub is_empty: bool,
    blocks: Vec<Html>,
}

#[derive(Template)]
#[template(path = "table.html")]
struct Markup<'a> {
    /// The class and the heading of each.
    columns: Vec<(&'static str, &'a str)>,
    rows: Vec<Vec<Html>>,
}

impl Section {
    pub fn new(id: &'static str, title: &'static str) -> Self {
        Self { id, title, is_empty: false, blocks: Vec::new() }
    }

    pub fn add(&mut self, block: Html) {
        self.blocks.push(block);
    }

    pub fn heading(&mut self, text: impl Into<Html>) {
        self.add(html!("<h3>{}</h3>", text.into()));
    }

    pub fn paragraph(&mut self, text: impl Into<Html>) {
        self.add(html!("<p>{}</p>", text.into()));
    }

    /// What a reader must not miss.
    pub fn alarm(&mut self, text: impl Into<Html>) {
        self.add(html!(r#"<p class="alarm">{}</p>"#, text.into()));
    }

    /// Small print.
    pub fn note(&mut self, text: impl Into<Html>) {
        self.add(html!(r#"<p class="note">{}</p>"#, text.into()));
    }

    pub fn table<Cell: Into<Html>>(
        &mut self,
        columns: &[Column<'_>],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) {
        self.add(table(columns, rows));
    }

    pub fn show<R>(&mut self, table: Table<R, Html>) {
        self.add(shown(table));
    }

    /// A flame graph and a tree.
    pub fn calls(&mut self, graph: CallGraph) -> Result<()> {
        self.add(graph.into_html()?);
        Ok(())
    }

    /// Says that `shown` of `all` things are here, unless those are all.
    pub fn rest(&mut self, shown: usize, all: usize, command: &str) {
        if all > shown {
            let (shown, all) = (grouped(shown as u64), grouped(all as u64));
            let command = Html::code(command);
            self.note(html!("These are the first {} of {}. {} has all.", shown, all, command));
        }
    }

    /// Makes it a section with no data, which says why, and which commands would record some.
    pub fn missing(mut self, why: impl Into<Html>, commands: &[impl Display]) -> Self {
        let commands = Html::from_iter(commands.iter().map(Html::from));
        self.add(html!(
            r#"<div class="missing"><p>{}</p><pre>{}</pre></div>"#,
            why.into(),
            commands
        ));
        Self { is_empty: true, ..self }
    }

    pub fn body(&self) -> Html {
        self.blocks.iter().cloned().collect()
    }
}

pub fn warning(text: &str) -> Html {
    html!(
        r#"<p class="warning"><b>Warning:</b> {}.</p>"#,
        Html::sentence(text.trim_end_matches('.'))
    )
}

pub fn shown<R>(all: Table<R, Html>) -> Html {
    all.lay_out(|columns, rows| table(columns, rows.into_iter().map(|it| it.1)))
}

/// A table that the reader can sort. One with no rows is nothing at all.
pub fn table<Cell: Into<Html>>(
    columns: &[Column<'_>],
    rows: impl IntoIterator<Item = Vec<Cell>>,
) -> Html {
    let columns = columns.iter().map(|column| match *column {
        Column::Figure(heading) => ("figure", heading),
        Column::Label(heading) => ("label", heading),
        Column::Name(heading) => ("name", heading),
    });
    let mut rest = rows.into_iter();
    let rows = rest.by_ref().take(MOST_ROWS).map(|row| row.into_iter().map(Into::into).collect());
    let table = Markup { columns: columns.collect(), rows: rows.collect() };
    match rest.count() as u64 {
        _ if table.rows.is_empty() => Html::default(),
        0 => Html::of(&table),
        more => html!(r#"{}<p class="note">And {} more.</p>"#, Html::of(&table), grouped(more)),
    }
}

/// Labels, with their values beside them.
pub fn facts(facts: impl IntoIterator<Item = (impl Into<Html>, impl Into<Html>)>) -> Html {
    let fact = |(label, value): (Html, Html)| html!("<dt>{}</dt><dd>{}</dd>", label, value);
    let facts = facts.into_iter().map(|(label, value)| fact((label.into(), value.into())));
    html!(r#"<dl class="facts">{}</dl>"#, Html::from_iter(facts))
}

/// Boxes that fill the width side by side, each with a title, a line of small print and a body.
pub fn cards(cards: impl IntoIterator<Item = (Html, String, Html)>) -> Html {
    let cards = cards.into_iter().map(|(title, note, body)| {
        html!(r#"<div class="card"><h4>{}</h4><p class="note">{}</p>{}</div>"#, title, note, body)
    });
    html!(r#"<div class="cards">{}</div>"#, Html::from_iter(cards))
}

/// The same for bodies that need more room.
pub fn wide_cards(all: impl IntoIterator<Item = (Html, String, Html)>) -> Html {
    html!(r#"<div class="wide">{}</div>"#, cards(all))
}
