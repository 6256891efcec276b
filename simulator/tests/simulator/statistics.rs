//! Random draws, intervals and repeatability.

use tracecast_simulator::{RunOptions, simulate};

use crate::{MS, SHOP, TRADE2, assert_figures, parse, run};

#[test]
fn a_seed_fixes_the_forecast() {
    let with = |seed| simulate(&parse(SHOP), &RunOptions { requests: 5000, seed }).unwrap();
    assert_eq!(with(7), with(7));
    assert_ne!(with(7).response, with(8).response);
}

#[test]
fn variants_of_a_model_see_the_same_requests() {
    let model = |speed| {
        format!(
            "load.rate = 50\nnode.app.speed = {speed}
             transaction.t.steps = [{{ node = 'app', cpu = '5ms', count = 1.5 }}]"
        )
    };
    // The noise of 2,000 independent requests would be about 2%.
    let busy = run(&model(1), 2000).nodes["app"].utilization.unwrap();
    assert_figures(&run(&model(2), 2000), 0.002, &[("nodes/app/utilization", busy / 2.0)]);
}

#[test]
fn intervals_cover_the_true_value_about_as_often_as_they_claim() {
    let model = parse(
        "load.rate = 70\nnode.app.discipline = 'fcfs'
         transaction.t.steps = [{ node = 'app', cpu = '10ms' }]",
    );
    let mean = 10.0 * MS / 0.3;
    let mut covered = [0; 4];
    for seed in 0..200 {
        let forecast = simulate(&model, &RunOptions { requests: 20_000, seed }).unwrap();
        let times = |ends: Option<[u64; 2]>| ends.map(|ends| ends.map(|end| end as f64));
        let claims = [
            (forecast.throughput_ci, 70.0),
            (forecast.nodes["app"].utilization_ci, 0.7),
            (times(forecast.response.mean_ci_ns), mean),
            (times(forecast.response.p90_ci_ns), mean * 10f64.ln()),
        ];
        for (count, (interval, truth)) in covered.iter_mut().zip(claims) {
            *count += u32::from(interval.is_some_and(|[low, high]| (low..=high).contains(&truth)));
        }
    }
    assert!(covered.iter().all(|count| (176..=198).contains(count)), "{covered:?} of 200");
}

#[test]
fn a_run_too_short_for_its_load_says_so() {
    let model =
        "load.rate = 99.8\nnode.app = {}\ntransaction.t.steps = [{ node = 'app', cpu = '10ms' }]";
    let forecast = run(model, 5000);
    assert!(forecast.stable && forecast.warnings[0].contains("simulate more than 5000"));
}

#[test]
fn a_fractional_count_adds_one_call_by_chance() {
    let forecast =
        run("load.rate = 1\ntransaction.t.steps = [{ delay = ['1ms'], count = 2.02 }]", 100_000);
    let expected = [
        ("response/mean_ns", 2.02 * MS),
        ("response/p95_ns", 2.0 * MS),
        ("response/p99_ns", 3.0 * MS),
    ];
    assert_figures(&forecast, 1e-3, &expected);
}

#[test]
fn empirical_values_are_scaled_to_a_given_mean() {
    let model =
        "load.rate = 1\ntransaction.t.steps = [{ delay = '4ms', values = ['1ms', '1ms', '4ms'] }]";
    let expected = [
        ("response/mean_ns", 4.0 * MS),
        ("response/p50_ns", 2.0 * MS),
        ("response/p90_ns", 8.0 * MS),
    ];
    assert_figures(&run(model, 100_000), 0.01, &expected);
}

#[test]
fn samples_are_replayed_whole_unless_replay_is_off() {
    let model = "load.rate = 1\n[transaction.t]\nsteps = [{ delay = ['7ms'] }]
                 [[transaction.t.sample]]\nweight = 4\nsteps = [{ delay = '1ms' }, { delay = '1ms' }]
                 [[transaction.t.sample]]\nsteps = [{ delay = '10ms' }, { delay = '10ms' }]";
    let expected = [
        ("response/mean_ns", 5.6 * MS),
        ("response/p50_ns", 2.0 * MS),
        ("response/p90_ns", 20.0 * MS),
    ];
    assert_figures(&run(model, 100_000), 0.01, &expected);
    assert_figures(
        &run(&format!("replay = false\n{model}"), 1000),
        0.0,
        &[("response/p90_ns", 7.0 * MS)],
    );
}

#[test]
fn lost_cpu_slows_a_shared_core_as_other_requests_would() {
    // A random balancer gives each instance Poisson arrivals, so R = S / (1 - utilization).
    let model = "load.rate = 60\nnode.app = { instances = 2, balancer = 'random', lost_cpu = 0.2 }
                 transaction.t.steps = [{ node = 'app', cpu = '10ms' }]";
    let expected = [("nodes/app/utilization", 0.5), ("response/mean_ns", 20.0 * MS)];
    assert_figures(&run(model, 200_000), 0.02, &expected);
}

#[test]
fn the_trade2_example_has_the_cpu_times_of_the_published_tables() {
    let forecast = run(TRADE2, 30_000);
    assert_eq!(forecast.transactions.len(), 2);
    for (transaction, truth) in forecast.transactions.iter().zip([3.392034, 4.879734]) {
        let cpu: u64 = transaction.categories.iter().map(|it| it.mean_cpu_ns["app"]).sum();
        assert!((cpu as f64 / MS / truth - 1.0).abs() < 0.01, "{}: {cpu}", transaction.name);
        let wall: u64 = transaction.categories.iter().map(|it| it.mean_wall_ns).sum();
        assert!(wall.abs_diff(transaction.response.mean_ns.unwrap()) < 10);
    }
    assert_figures(&forecast, 0.05, &[("throughput", 400.0)]);
}
