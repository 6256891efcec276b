//! Traces a server and measures it untraced, in turns, and sets the forecasts beside the
//! measurements. `docs/internals/validation.md` gives the method.

mod aims;
mod experiment;
mod measure;
mod postgres;
mod predict;
mod report;

use std::fs;

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::{ValueEnum, value_parser};

use crate::harness::{Run, scripts};
use experiment::{Experiment, Subject};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stage {
    Measure,
    Predict,
    Report,
}

/// Trace a server and measure it untraced, in turns, and judge the forecasts
#[derive(clap::Args)]
pub struct Options {
    #[arg(default_values = ["measure", "predict", "report"])]
    stages: Vec<Stage>,
    /// Such as fuseki, trade or trade-postgres; repeatable [default: all]
    #[arg(long = "app", value_name = "NAME")]
    subjects: Vec<Subject>,
    /// Keeps traces, models, forecasts, measurements and tables.md [default: target/validation]
    #[arg(long, value_name = "DIR")]
    folder: Option<Utf8PathBuf>,
    /// For each application, its warm-up included
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u64).range(1..=30))]
    minutes: u64,
    /// Record at this level, and not at the default one
    #[arg(long, value_parser = ["stacks", "hooks", "calls"])]
    level: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let folder = match &options.folder {
        Some(folder) => camino::absolute_utf8(folder)?,
        None => scripts::root().join("target/validation"),
    };
    let out = |subject: &Subject| folder.join(subject.name());
    let measures = options.stages[0] == Stage::Measure;
    let mut subjects = options.subjects.clone();
    if subjects.is_empty() {
        subjects.extend(Subject::all().filter(|it| measures || Experiment::is_in(&out(it))));
        ensure!(!subjects.is_empty(), "{folder} holds no measurements: run the stage `measure`");
    }
    for out in subjects.iter().map(out).filter(|_| measures) {
        ensure!(!out.exists(), "{out} exists: remove it, or name another --folder");
    }
    let run = (options.stages != [Stage::Report]).then(|| Run::begin(&["trade"])).transpose()?;

    let mut failed = Vec::new();
    for subject in subjects {
        // A failure leaves the other applications their turns.
        if let Err(error) = run_stages(run.as_ref(), options, subject, &out(&subject)) {
            eprintln!("error: {error:#}");
            failed.push(subject.name());
        }
    }
    if options.stages.contains(&Stage::Report) && folder.exists() {
        let tables = Subject::all().map(|it| fs::read_to_string(out(&it).join(report::FILE)));
        fs::write(folder.join(report::FILE), tables.flatten().collect::<String>())?;
    }
    ensure!(failed.is_empty(), "the experiment failed for {}: see above", failed.join(" and "));
    Ok(())
}

fn run_stages(
    run: Option<&Run>,
    options: &Options,
    subject: Subject,
    out: &Utf8Path,
) -> Result<()> {
    options.stages.iter().try_for_each(|stage| match (stage, run) {
        (Stage::Measure, Some(run)) => measure::stage(run, options, subject, out),
        (Stage::Predict, Some(run)) => predict::stage(run, out),
        _ => report::stage(out),
    })
}

fn progress(subject: Subject, text: &str) {
    eprintln!("{}: {text}", subject.name());
}
