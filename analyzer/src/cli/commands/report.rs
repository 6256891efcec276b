//! `tracecast report`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::value_parser;
use tracecast_simulator::Objective;

use super::model::flags::ServerFlags;
use super::model::load_file::LoadFile;
use crate::Traces;
use crate::analysis::capacity::{Question, capacity};
use crate::analysis::model::derive;
use crate::analysis::why::MOST_SUBJECTS;
use crate::cli::arguments::Fleet;
use crate::format::printable;
use crate::input::fleet::Group;
use crate::view::report::{Document, Figures, Forecast, report};
use crate::view::terminal::{self, Usage};

/// Write one HTML file with the findings and all figures, which works offline
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast report shop.tct -o shop.html
  tracecast report shop.tct --slo 'p90<20ms'
  tracecast report traces/ --from 30s --slow 50
  tracecast report traces/ --by node -o shop.html")]
pub struct Arguments {
    /// The file to write, or - for standard output [default: the first trace's name, with .html]
    #[arg(short = 'o', long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Replace the file even if it is no earlier report
    #[arg(long)]
    overwrite: bool,
    /// How many of the slowest requests to explain
    #[arg(long, default_value_t = 20, value_name = "COUNT")]
    #[arg(value_parser = value_parser!(u16).range(1..=MOST_SUBJECTS as i64))]
    slow: u16,
    /// An objective for the forecast, as `tracecast capacity` takes it
    #[arg(long, value_name = "OBJECTIVE")]
    slo: Vec<Objective>,
    /// How many requests to simulate at each load; 0 leaves the forecast out
    #[arg(long, value_name = "COUNT", default_value_t = Question::default().run.requests)]
    simulate: u64,
    #[command(flatten)]
    load: LoadFile,
    #[command(flatten)]
    servers: ServerFlags,
    #[command(flatten)]
    input: Fleet,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let Fleet { input, by } = &self.input;
        let path = self.file.clone().unwrap_or_else(|| default_name(&input.paths[0]));
        // Deriving a model narrows the window to the warm part, so it gets traces of its own.
        let Some(by) = *by else {
            let mut for_model = input.open()?;
            Document::check_destination(&path, self.overwrite)?;
            let forecast = self.forecast(&mut for_model)?;
            drop(for_model);
            terminal::warn(&self.write(&input.open()?, &forecast, &path)?);
            announce(&path);
            return Ok(());
        };
        if path == *"-" {
            return Err(
                Usage(anyhow!("--by writes a page for each group; name a file with -o")).into()
            );
        }
        let forecasts = input.open()?.each_group(by, |traces| {
            let path = name_of_group(&path, &Group::of(&traces.files[0], by));
            Document::check_destination(&path, self.overwrite)?;
            Ok((path, self.forecast(traces)?))
        })?;
        let forecasts = BTreeMap::from_iter(forecasts);
        let written = input.open()?.each_group(by, |traces| {
            let group = Group::of(&traces.files[0], by);
            let (path, forecast) = forecasts
                .get(&group)
                .context("the traces changed while they were read; try again")?;
            let warnings = self.write(traces, forecast, path)?;
            terminal::warn(&Vec::from_iter(warnings.iter().map(|warning| group.says(warning))));
            announce(path);
            Ok(())
        });
        written.map(drop)
    }

    /// Returns the warnings.
    fn write(&self, traces: &Traces, forecast: &Forecast, path: &Path) -> Result<Vec<String>> {
        let figures = Figures::of(traces, self.slow.into())?;
        report(traces, &figures, forecast)?.save(path, self.overwrite)?;
        Ok(figures.summary.tally.warnings)
    }

    /// A trace that gives no forecast still has a report, unless an objective was asked about.
    fn forecast(&self, traces: &mut Traces) -> Result<Forecast> {
        let terms = Vec::from_iter(self.slo.iter().flat_map(|it| it.terms.clone()));
        let objective = (!terms.is_empty()).then_some(Objective { terms });
        let mut question = Question { objective, ..Question::default() };
        question.run.requests = self.simulate;
        let knowledge = self.servers.knowledge()?;
        let mut simulate = || {
            ensure!(self.simulate > 0, "--simulate 0 leaves it out");
            let is_program = traces.files.iter().all(|it| it.setting("task") == Some("program"));
            ensure!(!is_program, "a program that is no server has no load");
            let mut derived = derive(traces, &knowledge)?;
            let traffic = self.load.apply(&mut derived.model, &traces.names.rules)?;
            derived.tally.warnings.extend(traffic.iter().flat_map(|it| it.warnings.clone()));
            let mut report = terminal::during("Simulating", || {
                capacity(&derived.model, Some(derived.measured), &question)
            })?;
            report.warnings.splice(..0, derived.tally.warnings);
            report.set_traffic(traffic);
            Ok(report)
        };
        match simulate() {
            Err(error) if question.objective.is_some() => {
                Err(error.context("--slo needs a forecast"))
            }
            Err(error) if self.load.is_given() => Err(error),
            outcome => Ok(outcome.map_err(|error| format!("{error:#}"))),
        }
    }
}

fn announce(path: &Path) {
    if path != "-" {
        terminal::say(&format!("wrote {}", printable(&path.display().to_string())));
    }
}

/// `shop-web-1.html` for `shop.html`.
fn name_of_group(path: &Path, group: &Group) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{}", group.file_name()));
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}

/// In the working directory, since a trace's own folder may be a server's.
fn default_name(trace: &Path) -> PathBuf {
    let name = if trace.is_dir() { trace.file_name() } else { trace.file_stem() };
    Path::new(name.unwrap_or("tracecast".as_ref())).with_added_extension("html")
}
