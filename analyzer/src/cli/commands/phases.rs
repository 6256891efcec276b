//! `tracecast phases`.

mod text;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use clap::value_parser;
use tracecast_control::{Counter, parse_duration};

use crate::analysis::phases::{Thresholds, analyze, has_phases, select};
use crate::cli::arguments::{self, Fleet, Output};
use crate::view::terminal::Usage;

const COUNTERS: &str = "hardware;software";

/// Find a program's phases; then compare them by their counters
#[derive(clap::Args)]
#[command(after_help = "\
A trace that was recorded with the setting `phase` is analyzed. From any other, phases are chosen.

Examples:
  tracecast run --task program -o times.tct -- java -jar app.jar
  tracecast phases times.tct -o phases.toml
  tracecast run --config phases.toml -o phases.tct -- java -jar app.jar
  tracecast phases phases.tct")]
pub struct Arguments {
    /// How many slices the timeline of an analysis has
    #[arg(long, value_name = "COUNT", default_value_t = 48)]
    #[arg(value_parser = value_parser!(u16).range(1..=10_000))]
    slices: u16,
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    choosing: Choosing,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Choosing phases")]
struct Choosing {
    /// Write the settings for the second run to this file
    #[arg(short = 'o', long, value_name = "FILE", conflicts_with = "by")]
    file: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "file")]
    overwrite: bool,
    /// The least share of all CPU time that a phase takes [default: 1%]
    #[arg(long, value_name = "SHARE", value_parser = arguments::share)]
    min_share: Option<f64>,
    /// The least mean CPU time of a phase's calls [default: as --overhead allows]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    min_mean: Option<Duration>,
    /// What counting the phases may add to the CPU time [default: 1%]
    #[arg(long, value_name = "SHARE", value_parser = overhead, conflicts_with = "min_mean")]
    overhead: Option<f64>,
    /// The events for the second run [default: hardware;software]
    #[arg(long, value_name = "EVENT")]
    counters: Vec<String>,
}

fn overhead(text: &str) -> Result<f64> {
    match arguments::share(text)? {
        0.0 => bail!("counting always costs something; write a share above 0, such as 1%"),
        share => Ok(share),
    }
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let Self { slices, input: Fleet { input, by }, choosing, output } = self;
        let counters = choosing.counters()?;
        let traces = input.open()?;
        if has_phases(&traces) {
            if choosing != Choosing::default() {
                return Err(Usage(anyhow!(
                    "this trace has its phases already, so there are none to choose; leave out \
                     the flags for that, or give the first trace"
                ))
                .into());
            }
            let analyze = |traces: &_| analyze(traces, slices.into());
            return output.show_opened(
                (traces, by),
                "phases",
                analyze,
                |it| &it.tally.warnings,
                text::analysis,
            );
        }
        let select = |traces: &_| select(traces, choosing.thresholds(), &counters);
        let file = choosing.file.as_deref();
        let text = |page: &mut _, selection: &_| text::selection(page, selection, file);
        let Some(path) = file else {
            return output.show_opened(
                (traces, by),
                "phases",
                select,
                |it| &it.tally.warnings,
                text,
            );
        };
        let selection = select(&traces)?;
        if let Some(settings) = &selection.settings {
            super::model::write(path, settings, choosing.overwrite)?;
        }
        output.show(&selection, "phases", &selection.tally.warnings, text)?;
        let path = path.display();
        ensure!(selection.settings.is_some(), "there is no phase, so {path} was not written");
        Ok(())
    }
}

impl Choosing {
    fn thresholds(&self) -> Thresholds {
        let usual = Thresholds::default();
        Thresholds {
            min_share: self.min_share.unwrap_or(usual.min_share),
            min_mean: self.min_mean.map(Into::into),
            overhead: self.overhead.unwrap_or(usual.overhead),
        }
    }

    fn counters(&self) -> Result<Vec<Counter>, Usage> {
        let list = if self.counters.is_empty() { COUNTERS.into() } else { self.counters.join(";") };
        let mut counters = Vec::new();
        Counter::read_list(&list, &mut counters)
            .map_err(|why| Usage(anyhow!("--counters: {why}")))?;
        Ok(counters)
    }
}
