//! The stage that forecasts. No measurement of the untraced server goes into a forecast.

use std::fs;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::experiment::{Basis, Experiment};
use super::progress;
use crate::harness::load::Response;
use crate::harness::product::JSON;
use crate::harness::{Execute, Run};
use crate::measure::series::Series;

/// What one model gives.
#[derive(Serialize, Deserialize)]
pub struct Forecasts {
    pub capacity: Capacity,
    /// With the fastest and the slowest rounds in the model too. It shows what leaving them out does.
    pub of_all_rounds: Capacity,
    /// One for each of the experiment's loads.
    pub points: Vec<Forecast>,
}

#[derive(Serialize, Deserialize)]
pub struct Capacity {
    pub top_throughput: f64,
    pub top_throughput_range: [f64; 2],
}

#[derive(Serialize, Deserialize)]
pub struct Forecast {
    pub stable: Option<bool>,
    pub response: Response,
    pub response_range: Range,
}

#[derive(Serialize, Deserialize)]
pub struct Range {
    pub low: Option<Response>,
    pub high: Option<Response>,
}

pub fn stage(run: &Run, out: &Utf8Path) -> Result<()> {
    let experiment = Experiment::read(out)?;
    progress(experiment.subject, "forecasting");
    for basis in Basis::BOTH {
        let model_of = |rounds: &[usize], suffix| {
            let model = out.join(format!("{}{suffix}.toml", basis.name()));
            make_model(run, &experiment, basis, rounds, model)
        };
        let model = model_of(&experiment.middle_rounds(basis), "")?;
        let whole = model_of(&Vec::from_iter(1..=experiment.rounds.len()), "-all")?;
        let simulate = |&(_, rate): &(u32, f64)| {
            let mut it = run.tracecast.on("simulate", &model);
            it.args(["--rate", &rate.to_string(), "--requests", "50000"]).args(JSON).json()
        };
        let forecasts = Forecasts {
            capacity: run.tracecast.json("capacity", &model)?,
            of_all_rounds: run.tracecast.json("capacity", &whole)?,
            points: experiment.loads.iter().map(simulate).collect::<Result<_>>()?,
        };
        fs::write(file(out, basis), serde_json::to_vec_pretty(&forecasts)?)?;
    }
    Ok(())
}

fn file(out: &Utf8Path, basis: Basis) -> Utf8PathBuf {
    out.join(format!("{}.json", basis.name()))
}

pub fn read(out: &Utf8Path, basis: Basis) -> Result<Forecasts> {
    let json = fs::read(file(out, basis))
        .with_context(|| format!("{out} holds no forecasts: run the stage `predict` first"))?;
    Ok(serde_json::from_slice(&json)?)
}

/// From the rounds' traces beside `model`, and the clients' mean response time in the median one.
fn make_model(
    run: &Run,
    it: &Experiment,
    basis: Basis,
    rounds: &[usize],
    model: Utf8PathBuf,
) -> Result<Utf8PathBuf> {
    let out = model.parent().context("a model has no folder")?;
    let mean = |number: &usize| it.rounds[number - 1].traced[basis as usize].mean_ns;
    let response = Series::from_iter(rounds.iter().map(mean)).median();
    let mut command = run.tracecast.on("model", basis.trace(out, rounds[0]));
    command.args(rounds[1..].iter().map(|&round| basis.trace(out, round)));
    command
        .args(["--client-response", &format!("{response:.0}ns"), "--overwrite", "-o"])
        .arg(&model);
    for warning in command.read_both()?.1.lines() {
        progress(it.subject, &format!("{}: {warning}", basis.name()));
    }
    Ok(model)
}
