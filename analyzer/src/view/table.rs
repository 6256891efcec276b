//! A table whose columns are written down once, for a terminal and for the report.

use super::{Column, MetricCells};

/// What a cell is made of: a `String` for a terminal, or markup for the report.
pub trait Cell: From<String> {
    const IS_HTML: bool;

    fn transaction(name: &str) -> Self;
    /// A method or a lock, whose package may be left out.
    fn short(name: &str) -> Self;
    /// Any other text of the traced program's.
    fn code(text: &str) -> Self;

    /// A method on the stacks of the trace.
    fn method(name: &str) -> Self {
        Self::short(name)
    }

    fn library(name: &str) -> Self {
        Self::code(name)
    }

    /// For a heading that the report has room to spell out.
    fn either<'a>(in_text: &'a str, in_html: &'a str) -> &'a str {
        if Self::IS_HTML { in_html } else { in_text }
    }
}

impl Cell for String {
    const IS_HTML: bool = false;

    fn transaction(name: &str) -> Self {
        name.to_owned()
    }

    fn short(name: &str) -> Self {
        name.to_owned()
    }

    fn code(text: &str) -> Self {
        text.to_owned()
    }
}

type Kind = for<'a> fn(&'a str) -> Column<'a>;

/// One row for each `R`. Each method adds a column, with its heading and its cell for a row.
pub struct Table<R, C> {
    rows: Vec<(R, Vec<C>)>,
    columns: Vec<(Kind, String)>,
}

impl<R, C: Cell> Table<R, C> {
    pub fn of(rows: impl IntoIterator<Item = R>) -> Self {
        Self { rows: rows.into_iter().map(|row| (row, Vec::new())).collect(), columns: Vec::new() }
    }

    pub fn figure<T: ToString>(self, heading: &str, cell: impl Fn(&R) -> T) -> Self {
        self.marked_figure(heading, |row| cell(row).to_string().into())
    }

    /// A figure with markup of its own.
    pub fn marked_figure(self, heading: &str, cell: impl Fn(&R) -> C) -> Self {
        self.column(|it| Column::Figure(it), heading, cell)
    }

    pub fn label<T: ToString>(self, heading: &str, cell: impl Fn(&R) -> T) -> Self {
        self.column(|it| Column::Label(it), heading, |row| cell(row).to_string().into())
    }

    pub fn name(self, heading: &str, cell: impl Fn(&R) -> C) -> Self {
        self.column(|it| Column::Name(it), heading, cell)
    }

    /// A long name, to add after the figures. It stays there in a terminal, where it would push
    /// them out of sight, and comes first in the report.
    pub fn subject(self, heading: &str, cell: impl Fn(&R) -> C) -> Self {
        let mut table = self.name(heading, cell);
        if C::IS_HTML {
            table.columns.rotate_right(1);
            table.rows.iter_mut().for_each(|(_, cells)| cells.rotate_right(1));
        }
        table
    }

    /// A figure for each of the metrics, which all rows have alike.
    pub fn metrics(mut self, cells: impl Fn(&R) -> MetricCells) -> Self {
        if let Some((first, _)) = self.rows.first() {
            let figure: Kind = |it| Column::Figure(it);
            self.columns.extend(cells(first).headings.into_iter().map(|it| (figure, it)));
        }
        for (row, all) in &mut self.rows {
            all.extend(cells(row).cells.into_iter().map(C::from));
        }
        self
    }

    pub fn when(self, is_shown: bool, add: impl FnOnce(Self) -> Self) -> Self {
        if is_shown { add(self) } else { self }
    }

    /// Adds columns for each of `items`.
    pub fn each<T>(
        self,
        items: impl IntoIterator<Item = T>,
        add: impl FnMut(Self, T) -> Self,
    ) -> Self {
        items.into_iter().fold(self, add)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Gives `show` the columns, and each row with its cells.
    pub fn lay_out<T>(self, show: impl FnOnce(&[Column<'_>], Vec<(R, Vec<C>)>) -> T) -> T {
        show(&Vec::from_iter(self.columns.iter().map(|(kind, it)| kind(it))), self.rows)
    }

    fn column(mut self, kind: Kind, heading: &str, cell: impl Fn(&R) -> C) -> Self {
        self.columns.push((kind, heading.to_owned()));
        self.rows.iter_mut().for_each(|(row, cells)| cells.push(cell(row)));
        self
    }
}
