//! Traces a server at light load, forecasts it, and measures it untraced. `docs/validation.md`
//! gives the method.

mod experiment;
mod measure;
mod predict;
mod report;
mod setups;
mod verdicts;

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ValueEnum, value_parser};

use crate::harness::{App, Run, scripts};
use experiment::{Experiment, Setup};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stage {
    Measure,
    Predict,
    Report,
}

/// Trace a server at light load, forecast it, and measure it untraced
#[derive(clap::Args)]
pub struct Options {
    #[arg(default_values = ["measure", "predict", "report"])]
    stages: Vec<Stage>,
    /// Repeatable
    #[arg(long = "app", value_name = "NAME", default_values = ["trade", "spring"])]
    #[arg(value_parser = PossibleValuesParser::new(["trade", "spring"]).try_map(|it| App::from_str(&it, false)))]
    apps: Vec<App>,
    /// Repeatable
    #[arg(long = "change", value_name = "NAME", default_values = ["mix", "pool", "latency", "replication"])]
    changes: Vec<Setup>,
    /// Keeps traces, models, forecasts, measurements and tables.md [default: target/validation]
    #[arg(long, value_name = "DIR")]
    folder: Option<Utf8PathBuf>,
    /// For all applications; rounds are made while they last
    #[arg(long, default_value_t = 22, value_parser = value_parser!(u64).range(1..=999))]
    minutes: u64,
    /// Make this many rounds instead, at least 2
    #[arg(long, value_parser = value_parser!(u32).range(1..=999))]
    repeats: Option<u32>,
    /// Measured at each point in a round
    #[arg(long = "seconds", value_name = "SECONDS", default_value = "1.5", value_parser = parse_point_length)]
    point_length: Duration,
    /// Traced at light load in a round; under 4 would leave too few of the agent's samples
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u64).range(4..=999))]
    trace_seconds: u64,
    /// The most seconds to wait for an application's compilers to finish
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u64).range(1..=999))]
    warm_up: u64,
}

fn parse_point_length(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|it| (1.0..100.0).contains(it));
    seconds.map(Duration::from_secs_f64).ok_or("give a number from 1 to 99.9")
}

pub fn run(options: &Options) -> Result<()> {
    let folder = match &options.folder {
        Some(folder) => camino::absolute_utf8(folder)?,
        None => scripts::root().join("target/validation"),
    };
    for out in options.apps.iter().map(|app| folder.join(app.module())) {
        if options.stages[0] == Stage::Measure {
            ensure!(!out.exists(), "{out} exists: remove it, or name another --folder");
        } else {
            Experiment::read(&out)?;
        }
    }
    let run = (options.stages != [Stage::Report]).then(|| Run::begin(&["trade"])).transpose()?;

    // Trade has more setups, and gets more of the time.
    let weight = |app: &App| if *app == App::Trade { 5 } else { 4 };
    let (end, mut failed) =
        (Instant::now() + Duration::from_secs(60 * options.minutes), Vec::new());
    for (index, app) in options.apps.iter().enumerate() {
        let left = end.saturating_duration_since(Instant::now());
        let share = left * weight(app) / options.apps[index..].iter().map(weight).sum();
        let out = folder.join(app.module());
        // A failure leaves the other application its turn.
        if let Err(error) = run_stages(run.as_ref(), options, *app, &out, Instant::now() + share) {
            eprintln!("error: {error:#}");
            failed.push(app.module());
        }
    }
    if options.stages.contains(&Stage::Report) && folder.exists() {
        let tables =
            ["trade", "spring"].map(|app| fs::read_to_string(folder.join(app).join("tables.md")));
        fs::write(folder.join("tables.md"), tables.into_iter().flatten().collect::<String>())?;
    }
    ensure!(failed.is_empty(), "the experiment failed for {}: see above", failed.join(" and "));
    Ok(())
}

fn run_stages(
    run: Option<&Run>,
    options: &Options,
    app: App,
    out: &Utf8Path,
    deadline: Instant,
) -> Result<()> {
    options.stages.iter().try_for_each(|stage| match (stage, run) {
        (Stage::Measure, Some(run)) => measure::stage(run, options, app, out, deadline),
        (Stage::Predict, Some(run)) => predict::stage(run, out),
        _ => report::stage(out),
    })
}

fn progress(app: App, text: &str) {
    eprintln!("{}: {text}", app.module());
}
