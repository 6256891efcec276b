//! `tracecast report`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::value_parser;
use tracecast_analyzer::Traces;
use tracecast_analyzer::analysis::capacity::{Question, capacity};
use tracecast_analyzer::analysis::model::derive;
use tracecast_analyzer::analysis::why::MOST_SUBJECTS;
use tracecast_analyzer::output::printable;
use tracecast_simulator::Objective;

use super::model::flags::ServerFlags;
use crate::arguments::Input;
use crate::report::{Document, Figures, Forecast, report};
use crate::terminal;

/// Write one HTML file with the findings and all figures, which works offline
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast report shop.tct -o shop.html
  tracecast report shop.tct --slo 'p90<20ms'
  tracecast report traces/ --from 30s --slow 50")]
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
    servers: ServerFlags,
    #[command(flatten)]
    input: Input,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let traces = self.input.open()?;
        let path = self.file.clone().unwrap_or_else(|| default_name(&self.input.paths[0]));
        Document::check_destination(&path, self.overwrite)?;
        let forecast = self.forecast(&traces)?;
        let figures = Figures::of(&traces, self.slow.into())?;
        report(&traces, &figures, &forecast)?.save(&path, self.overwrite)?;
        terminal::warn(&figures.summary.tally.warnings);
        if path != *"-" {
            terminal::say(&format!("wrote {}", printable(&path.display().to_string())));
        }
        Ok(())
    }

    /// A trace that gives no forecast still has a report, unless an objective was asked about.
    fn forecast(&self, traces: &Traces) -> Result<Forecast> {
        let terms = Vec::from_iter(self.slo.iter().flat_map(|it| it.terms.clone()));
        let objective = (!terms.is_empty()).then_some(Objective { terms });
        let mut question = Question { objective, ..Question::default() };
        question.run.requests = self.simulate;
        let knowledge = self.servers.knowledge()?;
        let simulate = || {
            ensure!(self.simulate > 0, "--simulate 0 leaves it out");
            let is_program = traces.files.iter().all(|it| it.setting("task") == Some("program"));
            ensure!(!is_program, "a program that is no server has no load");
            // Deriving a model narrows the window to the warm part, so it gets traces of its own.
            let derived = derive(&mut self.input.open()?, &knowledge)?;
            let mut report = terminal::during("Simulating", || {
                capacity(&derived.model, Some(derived.measured), &question)
            })?;
            report.warnings.splice(..0, derived.tally.warnings);
            Ok(report)
        };
        match simulate() {
            Err(error) if question.objective.is_some() => {
                Err(error.context("--slo needs a forecast"))
            }
            outcome => Ok(outcome.map_err(|error| format!("{error:#}"))),
        }
    }
}

/// In the working directory, since a trace's own folder may be a server's.
fn default_name(trace: &Path) -> PathBuf {
    let name = if trace.is_dir() { trace.file_name() } else { trace.file_stem() };
    Path::new(name.unwrap_or("tracecast".as_ref())).with_added_extension("html")
}
