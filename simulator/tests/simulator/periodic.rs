//! A job takes its share of the CPU whatever the load.

use tracecast_simulator::{Model, RunOptions, WhatIf, saturate, simulate};

use crate::{assert_figures, parse};

const MODEL: &str = "
    load.rate = 100
    node.app.cores = 1
    transaction.home.steps = [{ node = 'app', cpu = '1ms' }]
    [transaction.sweep]
    period = '1s'
    steps = [{ node = 'app', cpu = '300ms', distribution = 'constant' }]";

#[test]
fn a_job_runs_at_its_period_on_each_instance_and_is_no_request() {
    let (model, options) = (parse(MODEL), RunOptions { requests: 20_000, seed: 1 });
    assert_eq!(Model::parse(&model.to_toml(), "again").unwrap(), model);
    for (change, rate, busy) in
        [("rate=100", 100.0, 0.4), ("rate=400", 400.0, 0.7), ("rate=400,app.nodes=2", 400.0, 0.5)]
    {
        let changed = change.parse::<WhatIf>().unwrap().apply(&model).unwrap();
        let forecast = simulate(&changed, &options).unwrap();
        let figures =
            ["nodes/app/utilization", "nodes/app/offered_utilization"].map(|it| (it, busy));
        assert_figures(&forecast, 0.03, &[figures[0], figures[1], ("throughput", rate)]);
        assert_eq!(forecast.transactions.len(), 1);
    }
}

#[test]
fn a_job_keeps_its_share_at_the_top_however_seldom_it_runs() {
    let seldom = MODEL.replace("'1s'", "'100s'").replace("'300ms'", "'30s'");
    for model in [MODEL, &seldom].map(parse) {
        let top = saturate(&model, &RunOptions { requests: 20_000, seed: 1 }).unwrap().throughput;
        assert!((top / 700.0 - 1.0).abs() < 0.03, "{top}");
    }
    let forecast = simulate(&parse(&seldom), &RunOptions { requests: 2000, seed: 1 }).unwrap();
    assert!(forecast.warnings.concat().contains("simulate more"), "{:?}", forecast.warnings);
}
