//! The stage that forecasts. No measurement of an untraced server goes into a forecast.

use std::fs;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use tracecast_simulator::{Model, PoolKind};

use super::experiment::{Basis, Experiment, Traced};
use super::progress;
use crate::harness::product::{Forecast, JSON};
use crate::harness::{Execute, Run, alongside};
use crate::measure::series::Series;

/// The model that Tracecast makes, and the paper's, which has only the table of means.
pub const FULL: &str = "full";
pub const MEANS: &str = "means";

pub fn stage(run: &Run, out: &Utf8Path) -> Result<()> {
    let experiment = &Experiment::read(out)?;
    progress(experiment.app, "forecasting");
    if out.join("forecast").exists() {
        fs::remove_dir_all(out.join("forecast"))?;
    }
    fs::create_dir(out.join("forecast"))?;
    for (&basis, loads) in &experiment.traced {
        // Its forecasts are then gaps in the tables.
        if let Err(error) = make_models(run, out, basis, loads) {
            progress(experiment.app, &format!("{} has no model: {error:#}", basis.name()));
        }
    }
    alongside(
        || forecast_all(run, out, experiment, FULL),
        |_| forecast_all(run, out, experiment, MEANS),
    )
}

fn model_file(out: &Utf8Path, basis: Basis, kind: &str) -> Utf8PathBuf {
    out.join(format!("forecast/{}.{kind}.toml", basis.name()))
}

fn forecast_file(out: &Utf8Path, label: &str, kind: &str) -> Utf8PathBuf {
    out.join(format!("forecast/{label}.{kind}.json"))
}

/// The forecast with the case's change, if it has one.
pub fn read_forecast(out: &Utf8Path, label: &str, kind: &str) -> Result<Option<Forecast>> {
    let Ok(json) = fs::read(forecast_file(out, label, kind)) else { return Ok(None) };
    let mut forecast: Forecast = serde_json::from_slice(&json)?;
    Ok(Some(forecast.what_ifs.pop().unwrap_or(forecast)))
}

/// From the traced loads, and the median of the clients' mean responses during them.
fn make_models(run: &Run, out: &Utf8Path, basis: Basis, loads: &[Traced]) -> Result<()> {
    let (trace, full) = (out.join(format!("{}.tct", basis.server())), model_file(out, basis, FULL));
    let started = run.tracecast.info(&trace)?.started_ms()?;
    let mut command = run.tracecast.on("model", &trace);
    for Traced { from_ms, to_ms, .. } in loads {
        command.args(["--during", &format!("{}ms..{}ms", from_ms - started, to_ms - started)]);
    }
    let responses: Series =
        loads.iter().filter_map(|it| it.measured.report.response.mean_ns).collect();
    command.args([
        "--client-response",
        &format!("{:.0}ns", responses.median()),
        "-o",
        full.as_str(),
    ]);
    for warning in command.read_both()?.1.lines() {
        eprintln!("{}: {warning}", basis.name());
    }

    let mut model =
        Model::parse(&fs::read_to_string(&full)?, full.as_str()).context("the model")?;
    model.replay = false;
    model.transactions.iter_mut().for_each(|it| it.samples.clear());
    model.nodes.iter_mut().for_each(|it| (it.gc, it.economy) = (None, None));
    // Its pools never run out.
    model.pools.iter_mut().filter(|it| it.kind == PoolKind::Pool).for_each(|it| it.size = 10_000);
    Ok(fs::write(model_file(out, basis, MEANS), model.to_toml())?)
}

/// A forecast that fails is a gap in the tables, and the others go on.
fn forecast_all(run: &Run, out: &Utf8Path, experiment: &Experiment, kind: &str) -> Result<()> {
    for case in experiment.cases() {
        let mut simulate = run.tracecast.on("simulate", model_file(out, case.basis, kind));
        simulate.args(case.point.load.split(' ')).args(["--requests", "40000"]).args(JSON);
        match simulate.args(case.what_if.iter().flat_map(|it| ["--what-if", it])).read() {
            Ok(json) => fs::write(forecast_file(out, &case.label, kind), json)?,
            Err(error) => {
                progress(experiment.app, &format!("{} has no forecast: {error:#}", case.label))
            }
        }
    }
    Ok(())
}
