//! Each change against a response time that is worked out by hand.

use tracecast_simulator::{Forecast, Model, ModelError, RunOptions, WhatIf, simulate};

use crate::{MS, assert_figures, figure, parse};

/// One user, so nothing queues: `buy` takes 4 + 2 x (1 + 3) + 1 + 5 ms, and `home` 2 ms.
const MODEL: &str = "
    load = { users = 1, think = '10ms' }
    node.app.cores = 1
    node.database.cpu = { mean = '1ms', distribution = 'constant' }
    pool.connections.size = 10
    pool.sessions.size = 10
    [transaction.home]
    share = 0
    sample = [{ steps = [{ node = 'app', cpu = '2ms' }] }]
    [transaction.buy]
    share = 1
    steps = [{ delay = '1ms', distribution = 'constant' }]
    [[transaction.buy.sample]]
    steps = [
      { node = 'app', cpu = '4ms' },
      { hold = 'connections', count = 2, category = 'db-io', steps = [{ node = 'database' }, { delay = '3ms' }] },
      { hold = 'sessions', steps = [{ node = 'app', cpu = '1ms' }, { delay = '5ms', category = 'repl-io' }] },
    ]";

fn changed(model: &str, changes: &str) -> Result<Model, ModelError> {
    changes.parse::<WhatIf>()?.apply(&parse(model))
}

fn forecast(model: &str, changes: &str) -> Forecast {
    simulate(&changed(model, changes).unwrap(), &RunOptions { requests: 40_000, seed: 1 }).unwrap()
}

#[test]
fn each_change_has_its_effect_on_the_response_time() {
    for (changes, millis) in [
        ("app.cores=4", 18.0),
        ("app.speed=2", 15.5),
        ("node.database.speed=x0.5", 20.0),
        ("database.latency=+5ms", 28.0),
        ("database.latency=-1ms", 16.0),
        ("database.latency=10ms, replication.latency=x2", 37.0),
        ("app.latency=+1ms", 20.0),
        ("replication=off", 12.0),
        ("db-io.count=x2", 26.0),
        ("db-io.speed=2", 17.0),
        ("mix.home=25%", 14.0),
    ] {
        let seen = figure(&forecast(MODEL, changes), "response/mean_ns") / MS;
        assert!((seen - millis).abs() < 0.1, "{changes} gives {seen} ms");
    }
    assert_figures(&forecast(MODEL, "think=x0.2"), 0.01, &[("throughput", 50.0)]);
    assert_figures(
        &forecast(MODEL, "users=9,think=0s,threads=1"),
        0.01,
        &[("throughput", 1e3 / 18.0)],
    );
    let model = changed(MODEL, "app.nodes=+2,app.quota=0.5,sessions.size=50%,rate=7").unwrap();
    let app = &model.nodes[0];
    assert_eq!(
        (app.instances, app.quota, model.pools[1].size, model.rate()),
        (3, Some(0.5), 5, 7.0)
    );
}

#[test]
fn a_variant_sees_the_same_requests() {
    let model = "load.users = 1\nnode.app.cores = 1\ntransaction.t.steps = [\
                 { node = 'app', cpu = '1ms', count = 1.5 }, { delay = '2ms', category = 'db-io' }]";
    let mean = |changes| figure(&forecast(model, changes), "response/mean_ns");
    assert!((mean("database.latency=+1ms") - mean("app.cores=1") - MS).abs() < 2.0);
}

#[test]
fn a_wrong_change_says_the_fix() {
    for (changes, fix) in [
        ("app.cores", "write it as app.cores=4"),
        ("ap.cores=4", "did you mean `app`"),
        ("app.core=4", "did you mean `cores`"),
        ("app.cores=1.5", "whole number"),
        ("app.cores=0", "from 1 to"),
        ("app.speed=nan", "is no number"),
        ("pool.size=4", "connections, sessions"),
        ("database.latency=+5", "ms"),
        ("db-io.count=2", "x0.5"),
        ("mix.buy=70%,mix.home=70%", "add up to 140.0%"),
        ("replication=on", "replication=off"),
        ("a.B::run.speed=2", "give the traces"),
    ] {
        let error = changed(MODEL, changes).unwrap_err();
        assert!(error.message().contains(fix), "{changes}: {error}");
    }
}
