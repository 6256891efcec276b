//! Capacity and prices, against queueing theory.

use tracecast_simulator::{
    Capacity, Cheapest, LoadUnit, NodeChoice, Objective, RunOptions, capacity, cheapest,
};

use crate::{ONE_MS, parse};

const OPTIONS: RunOptions = RunOptions { requests: 50_000, seed: 1 };

fn answer(model: &str, objective: &str) -> Capacity {
    capacity(&parse(model), Some(&objective.parse().unwrap()), &OPTIONS).unwrap()
}

#[track_caller]
fn assert_near(seen: f64, truth: f64, share: f64) {
    assert!((seen - truth).abs() <= share * truth, "{seen} is not near {truth}");
}

#[test]
fn the_limit_of_one_queue_is_where_theory_puts_it() {
    // The response time is exponential, at a rate of 1,000 less the load.
    let model = format!("load.rate = 1\nnode.app.discipline = 'fcfs'\n{ONE_MS}");
    let found = answer(&model, "p90<5ms");
    let (limit, truth) = (found.limit.unwrap(), 1000.0 - 10f64.ln() / 0.005);
    assert_near(found.top_throughput, 1000.0, 0.02);
    assert_near(limit.load, truth, 0.04);
    assert!(limit.load_range[0] < truth && truth < limit.load_range[1], "{limit:?}");
    assert!(limit.load_range[1] - limit.load_range[0] < 60.0, "{limit:?}");
    assert!(found.curve.is_sorted_by_key(|point| point.response.mean_ns));
    assert!(found.curve.iter().all(|it| it.meets_objective == Some(it.load <= limit.load)));
    assert_near(answer(&model, "t:mean<1s, utilization<70%").limit.unwrap().load, 700.0, 0.02);

    let never = answer(&model, "p99<1ms");
    assert!(never.limit.is_none() && never.warnings[0].contains("no load meets p99<1ms"));
}

#[test]
fn a_range_that_reaches_saturation_has_a_width() {
    let found = answer(&format!("load.rate = 1\nnode.app.cores = 1\n{ONE_MS}"), "mean<1000s");
    let [low, high] = found.limit.unwrap().load_range;
    assert!(low < high && high < found.top_throughput * 1.02, "{low} to {high}");
}

#[test]
fn users_are_counted_beyond_saturation() {
    // There the response time is 1 ms for each user, less the think time.
    let model = format!(
        "load = {{ users = 1, think = '20ms' }}\n[node.app]\n[transaction.t]\n{}",
        &ONE_MS[14..]
    );
    let found = answer(&model, "mean<180ms");
    assert_eq!(found.load_unit, LoadUnit::Users);
    assert_near(found.limit.unwrap().load, 200.0, 0.05);
}

#[test]
fn a_pool_limits_an_idle_cpu_and_rejecting_meets_no_objective() {
    let model = |queue| {
        format!(
            "load.rate = 1\nnode.app.cores = 8\npool.db = {{ size = 1{queue} }}\n\
             transaction.t.steps = [{{ node = 'app', cpu = '1ms' }}, \
             {{ hold = 'db', steps = [{{ delay = '10ms' }}] }}]"
        )
    };
    let found = answer(&model(""), "mean<21ms");
    assert_eq!(found.bottleneck.unwrap().to_string(), "the pool `db`");
    assert_near(found.top_throughput, 100.0, 0.02);
    assert_near(found.limit.unwrap().load, 50.0, 0.04);
    // With no queue, a share a / (1 + a) of a load a is turned away.
    assert!(answer(&model(", queue = 0"), "mean<1s").limit.is_none());
    assert_near(answer(&model(", queue = 0"), "rejected<20%").limit.unwrap().load, 25.0, 0.04);
}

#[test]
fn the_cheapest_hardware_follows_the_prices() {
    let model = parse(&format!("load.rate = 3500\nnode.app.cores = 2\n{ONE_MS}"));
    let search = |objective: &str, prices: &[&str]| {
        let prices = Vec::from_iter(prices.iter().map(|price| price.parse().unwrap()));
        let found = cheapest(&model, &objective.parse().unwrap(), &prices, &OPTIONS).unwrap();
        found.map(|Cheapest { price, nodes, .. }| (price, nodes["app"]))
    };
    // By Erlang's formula, four cores give 2.48 ms, five 1.25 ms and six 1.07 ms.
    let five = NodeChoice { instances: 1, cores: 5 };
    assert_eq!(search("mean<1.5ms", &["app.core=10", "app.node=1"]), Ok((51.0, five)));
    let pairs = NodeChoice { instances: 3, cores: 2 };
    assert_eq!(search("mean<1.5ms", &["app.node=7"]), Ok((21.0, pairs)));
    assert!(search("mean<0.5ms", &["app.core=1"]).unwrap_err().contains("no number of"));
}

#[test]
fn an_objective_reads_back_the_same_or_says_the_fix() {
    let objective: Objective = "P90 <= 20 ms,GET /a,b:p99<1s,rejected<0.01".parse().unwrap();
    assert_eq!(objective.to_string(), "p90<20ms,GET /a,b:p99<1s,rejected<1%");
    for (wrong, fix) in
        [("p90", "in quotes"), ("p90<20", "ms"), ("p91<1s", "p9"), ("p90<0s", "above 0")]
    {
        let error = wrong.parse::<Objective>().unwrap_err();
        assert!(error.message().contains(fix), "{error}");
    }
    let model = parse(&format!("load.rate = 1\nnode.app.cores = 1\n{ONE_MS}"));
    let error = capacity(&model, Some(&"x:p90<1s".parse().unwrap()), &OPTIONS).unwrap_err();
    assert!(error.to_string().contains("unknown transaction `x`"), "{error}");
}
