//! The simulator as its users meet it: model files in, forecasts out.

mod bad_models;
mod bursts;
mod capacity;
mod large_models;
mod load_dependence;
mod oracles;
mod overrides;
mod parallel_steps;
mod periodic;
mod round_trip;
mod schedules;
mod stability;
mod statistics;
mod suggestions;
mod what_if;

use tracecast_simulator::{Forecast, Model, RunOptions, simulate};

const MS: f64 = 1e6;
const ONE_MS: &str = "transaction.t.steps = [{ node = 'app', cpu = '1ms' }]";
const TRADE2: &str = include_str!("../../../examples/trade2.toml");
const SHOP: &str = include_str!("../../../examples/shop.toml");

#[track_caller]
fn parse(text: &str) -> Model {
    Model::parse(text, "model.toml").unwrap_or_else(|error| panic!("{}", error.render(false)))
}

#[track_caller]
fn run(text: &str, requests: u64) -> Forecast {
    simulate(&parse(text), &RunOptions { requests, seed: 1 }).unwrap()
}

/// The figure at `path` in the forecast's JSON.
#[track_caller]
fn figure(forecast: &Forecast, path: &str) -> f64 {
    let json = serde_json::to_value(forecast).unwrap();
    let value = json.pointer(&format!("/{path}")).and_then(|value| value.as_f64());
    value.unwrap_or_else(|| panic!("no number at {path} in {json:#}"))
}

/// Each figure must be within `tolerance` of its true value, relative to that value.
#[track_caller]
fn assert_figures(forecast: &Forecast, tolerance: f64, expected: &[(&str, f64)]) {
    for &(path, truth) in expected {
        let seen = figure(forecast, path);
        assert!((seen - truth).abs() <= tolerance * truth, "{path} is {seen}, not {truth}");
    }
}
