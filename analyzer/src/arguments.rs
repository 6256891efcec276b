//! The arguments that several commands share.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use serde::Serialize;
use serde_json::json;
use tracecast_analyzer::fleet::{By, Group};
use tracecast_analyzer::output::{Page, csv, json};
use tracecast_analyzer::{Options, Traces, Window};
use tracecast_control::{Glob, parse_duration};
use tracecast_trace::Ticks;

use crate::terminal::{self, Usage};

#[derive(Args)]
pub struct Input {
    /// Traces, or folders of them
    #[arg(required = true, value_name = "TRACE")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

/// Traces to merge, or to show group by group.
#[derive(Args)]
pub struct Fleet {
    #[command(flatten)]
    input: Input,
    /// Show each node or JVM by itself, and not all merged
    #[arg(long, value_enum, value_name = "GROUP", help_heading = "Reading")]
    by: Option<By>,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Leave the probes' cost in the figures
    #[arg(long)]
    raw: bool,
    /// Take the category and transaction rules from this settings file, not from the trace
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Only requests that start this long after the trace does, or later
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Ticks>,
    /// Only requests that start earlier than this
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<Ticks>,
}

impl Input {
    pub fn open(&self) -> Result<Traces> {
        self.reading.open(&self.paths)
    }
}

impl Reading {
    pub fn open(&self, paths: &[PathBuf]) -> Result<Traces> {
        if self.to.is_some_and(|to| to <= self.from.unwrap_or_default()) {
            let fix = "both count from the trace's start, as in --from 10s --to 70s";
            return Err(Usage(anyhow!("--to is not after --from; {fix}")).into());
        }
        let window = Window { from: self.from, to: self.to };
        Traces::open(paths, &Options { raw: self.raw, config: self.config.clone(), window })
    }
}

pub fn moment(text: &str) -> Result<Ticks> {
    Ok(Ticks::from_nanos(parse_duration(text)?.as_nanos().try_into()?))
}

/// Reads `5%` or `0.05`.
pub fn share(text: &str) -> Result<f64> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    (share.filter(|share| (0.0..=1.0).contains(share)))
        .ok_or_else(|| anyhow!("write a share from 0% to 100%, such as 5% or 0.05"))
}

#[derive(Args)]
pub struct Selection {
    /// Only the transactions of this name, in which `*` stands for any text
    #[arg(short, long, value_name = "NAME")]
    transaction: Option<String>,
}

impl Selection {
    pub fn glob(&self) -> Option<Glob> {
        self.transaction.as_deref().map(Glob::new)
    }
}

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
        let traces = fleet.input.open()?;
        let Some(by) = fleet.by else {
            let data = analyse(&traces)?;
            return self.show(&data, table, warnings(&data), text);
        };
        let groups = traces.each_group(by, analyse)?.into_iter();
        let groups = Vec::from_iter(groups.map(|(group, data)| Grouped { group, data }));
        let warnings = Vec::from_iter(groups.iter().flat_map(|it| {
            warnings(&it.data).iter().map(|warning| format!("{}: {warning}", it.group.name()))
        }));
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
struct Groups<T> {
    groups: Vec<Grouped<T>>,
}

#[derive(Serialize)]
struct Grouped<T> {
    #[serde(flatten)]
    group: Group,
    #[serde(flatten)]
    data: T,
}

/// The usual columns, after those of the group.
fn csv_of_groups<T: Serialize>(groups: &[Grouped<T>], table: &str) -> Result<String> {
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
