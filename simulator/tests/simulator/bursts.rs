//! A rate that changes from slice to slice, against queueing theory.

use tracecast_simulator::{LoadOverride, Model};

use crate::{MS, ONE_MS, assert_figures, parse, run};

fn model(rate: u32, bursts: &str) -> String {
    format!("load = {{ rate = {rate}, bursts = {{ {bursts} }} }}\nnode.app.cores = 1\n{ONE_MS}")
}

#[test]
fn long_slices_are_each_a_queue_of_their_own() {
    // A fifth of the requests meet a core that is 20% busy, and the rest one that is 80% busy.
    let forecast = run(&model(500, "slice = '60s', rates = [1, 4]"), 300_000);
    let mean = 0.2 / (1.0 - 0.2) + 0.8 / (1.0 - 0.8);
    assert_figures(&forecast, 0.05, &[("response/mean_ns", mean * MS)]);
    assert_figures(&forecast, 0.01, &[("throughput", 500.0), ("nodes/app/utilization", 0.5)]);
}

#[test]
fn a_burst_above_the_top_is_worked_off_and_a_short_run_does_not_miss_it() {
    // Four seconds' work comes in one. So the mean request finds half of the other three waiting.
    let text = model(400, "slice = '1s', rates = [0, 0, 0, 0, 0, 0, 0, 0, 1, 0]");
    let forecast = run(&text.replace("cores = 1", "discipline = 'fcfs'"), 100);
    assert_eq!((forecast.stable, forecast.requests), (true, 4000));
    assert_figures(&forecast, 0.1, &[("response/mean_ns", 1500.0 * MS)]);
}

#[test]
fn bursts_are_saved_and_go_with_a_rate_only() {
    let mut parsed = parse(&model(5, "slice = '100ms', rates = [0.5, 0, 2.5]"));
    assert_eq!(parse(&parsed.to_toml()), parsed);
    parsed.override_load(&LoadOverride { rate: Some(9.0), ..LoadOverride::default() }).unwrap();
    assert!(parsed.loads[0].bursts.is_some());
    parsed.override_load(&LoadOverride { users: Some(9), ..LoadOverride::default() }).unwrap();
    assert!(parsed.loads[0].bursts.is_none());
    for (text, message) in [
        (model(5, "slice = '1s', rates = [0, 0]"), "no rate above 0"),
        (model(5, "slice = '1s', rates = []"), "no rate above 0"),
        (model(5, "slice = '0s', rates = [1]"), "from 1ms to 1h"),
        (model(5, "slice = '1s', rates = [1]").replace("rate =", "users ="), "goes with `rate`"),
    ] {
        let error = Model::parse(&text, "model.toml").unwrap_err();
        assert!(error.message().contains(message) && error.line() == Some(1), "{error}");
    }
}
