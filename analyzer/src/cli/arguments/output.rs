//! In which format to print a result, for all traces or group by group.

use std::io::{self, Write};

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use serde::Serialize;
use serde_json::json;

use super::Fleet;
use crate::Traces;
use crate::input::fleet::{By, Group};
use crate::view::terminal::{self, Usage};
use crate::view::{Page, csv, json};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The list of the JSON output to print as CSV, if not the main one
    #[arg(long, value_name = "KEY")]
    table: Option<String>,
}

impl Output {
    pub fn is_text(&self) -> bool {
        self.format == Format::Text && self.table.is_none()
    }

    pub fn is_csv(&self) -> bool {
        self.format == Format::Csv
    }

    /// How many rows to list: those asked for, or else `in_text` in text and all in other formats.
    pub fn limit(&self, asked: Option<usize>, in_text: usize) -> usize {
        asked.unwrap_or(if self.is_text() { in_text } else { usize::MAX })
    }

    /// Prints `data`, whose main list is `table`, and then the warnings, where they are seen last.
    pub fn show<T: Serialize>(
        &self,
        data: &T,
        table: &str,
        warnings: &[String],
        text: impl FnOnce(&mut Page, &T),
    ) -> Result<()> {
        terminal::print(self.render(data, table, text)?)?;
        terminal::warn(warnings);
        Ok(())
    }

    /// As [`Self::show`], for what `analyse` makes of all traces or of each group.
    pub fn show_each<T: Serialize>(
        &self,
        fleet: &Fleet,
        table: &str,
        analyse: impl Fn(&Traces) -> Result<T>,
        warnings: fn(&T) -> &[String],
        text: impl Fn(&mut Page, &T),
    ) -> Result<()> {
        self.show_opened((fleet.input.open()?, fleet.by), table, analyse, warnings, text)
    }

    /// The same for traces that are open already.
    pub fn show_opened<T: Serialize>(
        &self,
        (traces, by): (Traces, Option<By>),
        table: &str,
        analyse: impl Fn(&Traces) -> Result<T>,
        warnings: fn(&T) -> &[String],
        text: impl Fn(&mut Page, &T),
    ) -> Result<()> {
        let Some(by) = by else {
            let data = analyse(&traces)?;
            return self.show(&data, table, warnings(&data), text);
        };
        let groups = traces.each_group(by, |traces| analyse(traces))?;
        self.show_groups(&groups, table, warnings, text)
    }

    pub fn show_groups<T: Serialize>(
        &self,
        groups: &[(Group, T)],
        table: &str,
        warnings: fn(&T) -> &[String],
        text: impl Fn(&mut Page, &T),
    ) -> Result<()> {
        let groups = Vec::from_iter(groups.iter().map(|(group, data)| Grouped { group, data }));
        let warnings = Vec::from_iter(
            groups
                .iter()
                .flat_map(|it| warnings(it.data).iter().map(|warning| it.group.says(warning))),
        );
        if self.is_csv() {
            terminal::print(csv_of_groups(&groups, self.table.as_deref().unwrap_or(table))?)?;
            terminal::warn(&warnings);
            return Ok(());
        }
        self.show(&Groups { groups }, table, &warnings, |page, all| {
            for Grouped { group, data } in &all.groups {
                page.title(&group.name());
                text(page, data);
            }
        })
    }

    /// Prints one of a series: text with a gap after it, and CSV under the heading of the first that
    /// `has_heading`. Says whether anyone still reads.
    pub fn print_next(&self, mut shown: String, has_heading: &mut bool) -> Result<bool> {
        if self.is_text() {
            shown.push('\n');
        } else if self.is_csv()
            && let Some(end) = shown.find('\n')
            && std::mem::replace(has_heading, true)
        {
            shown.drain(..=end);
        }
        match io::stdout().write_all(shown.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
            written => Ok(written.map(|()| true)?),
        }
    }

    pub fn render<T: Serialize>(
        &self,
        data: &T,
        table: &str,
        text: impl FnOnce(&mut Page, &T),
    ) -> Result<String> {
        Ok(match (self.format, self.table.as_deref()) {
            (Format::Text, None) => {
                let mut page = terminal::page();
                text(&mut page, data);
                page.into_text()
            }
            (Format::Json, None) => json(data)?,
            (Format::Csv, chosen) => csv(data, chosen.unwrap_or(table)).map_err(Usage)?,
            (_, Some(_)) => return Err(Usage(anyhow!("--table needs --format csv")).into()),
        })
    }
}

#[derive(Serialize)]
struct Groups<'a, T> {
    groups: Vec<Grouped<'a, T>>,
}

#[derive(Serialize)]
struct Grouped<'a, T> {
    #[serde(flatten)]
    group: &'a Group,
    #[serde(flatten)]
    data: &'a T,
}

/// The usual columns, after those of the group.
fn csv_of_groups<T: Serialize>(groups: &[Grouped<'_, T>], table: &str) -> Result<String> {
    let mut rows = Vec::new();
    for Grouped { group, data } in groups {
        let mut row = serde_json::to_value(group)?;
        let fields = serde_json::to_value(data)?.as_object_mut().map(std::mem::take);
        let fields =
            fields.into_iter().flatten().filter(|(_, it)| it.is_array() || table.is_empty());
        fields.for_each(|(key, value)| row[key] = value);
        rows.push(row);
    }
    Ok(csv(&json!({ "groups": rows }), &format!("groups.{table}")).map_err(Usage)?)
}
