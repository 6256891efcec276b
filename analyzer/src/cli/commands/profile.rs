//! `tracecast profile`.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::analysis::profile::{Profile, Profiles, profiles};
use crate::cli::arguments::{Fleet, Output, Selection};
use crate::format::{number, quantity};
use crate::input::names::no_match;
use crate::view::Page;
use crate::view::tables::requests::categories;
use crate::{Time, Traces};

/// Show each transaction's use of the service categories, and the transactions it calls
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast profile shop.tct
  tracecast profile shop.tct --transaction 'doAccount*'
  tracecast profile shop.tct --config rules.toml --format csv")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    fn analyse(&self, traces: &Traces) -> Result<Profiles> {
        let mut found = profiles(traces)?;
        if let Some(glob) = self.selection.glob().filter(|_| !found.profiles.is_empty()) {
            let names = BTreeSet::from_iter(found.profiles.iter().map(|profile| &*profile.name));
            if !names.iter().any(|name| glob.matches(name)) {
                return Err(no_match(&glob, names));
            }
            found.profiles.retain(|profile| glob.matches(&profile.name));
        }
        Ok(found)
    }

    pub fn run(self) -> Result<()> {
        let (table, analyse) = ("profiles.categories", |traces: &_| self.analyse(traces));
        self.output.show_each(
            &self.input,
            table,
            analyse,
            |it| &it.tally.warnings,
            |page, found| {
                page.line(found.tally.describe());
                found.profiles.iter().for_each(|profile| text(page, profile));
            },
        )
    }
}

fn text(page: &mut Page, profile: &Profile) {
    let runs = match profile.called {
        true => format!("called {} by other transactions", quantity(profile.count, "time")),
        false => quantity(profile.count, "request"),
    };
    let partial = if profile.partial { ", none of them whole" } else { "" };
    page.section(format!("{}: {runs}{partial}", profile.name));
    let mut rows = Vec::new();
    let sum = |label: &str, cpu: Time, wall: Time| {
        [label, "", "", "", &cpu.to_string(), &wall.to_string()].map(str::to_owned).to_vec()
    };
    rows.push(sum("sum", profile.own_cpu_ns, profile.own_wall_ns));
    if !profile.calls.is_empty() {
        let calls = profile.calls.iter();
        rows.extend(calls.map(|it| vec![format!("calls {}", it.transaction), number(it.count)]));
        rows.push(sum("with its calls", profile.total_cpu_ns, profile.total_wall_ns));
    }
    categories(&profile.categories, profile.estimated).lay_out(|columns, own| {
        page.table(columns, own.into_iter().map(|(_, cells)| cells).chain(rows));
    });
}
