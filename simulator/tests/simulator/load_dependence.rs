//! CPU times that fall as the load rises, against queueing theory.

use crate::{MS, ONE_MS, assert_figures, figure, parse, run};

#[test]
fn load_dependence_scales_cpu_times_by_the_load() {
    let model = |load| {
        format!("load.{load}\nnode.app.economy = {{ load = '25%', idle_extra = 4 }}\n{ONE_MS}")
    };
    // A request takes 1 ms at 25% utilization, 0.75 ms at 50%, and 0.25 ms on a full core.
    assert_figures(&run(&model("rate = 250"), 100_000), 0.02, &[("nodes/app/utilization", 0.25)]);
    assert_figures(&run(&model("rate = 666.7"), 100_000), 0.03, &[("nodes/app/utilization", 0.5)]);
    assert_figures(&run(&model("users = 50"), 100_000), 0.02, &[("throughput", 4000.0)]);
    let parsed = parse(&model("rate = 1"));
    assert_eq!(parse(&parsed.to_toml()), parsed);
}

/// An M/G/1 queue in which the first job of a busy period has a service time of its own.
#[test]
fn only_a_request_that_finds_the_core_idle_pays_for_waking_it() {
    let node = "cores = 1, discipline = 'fcfs', economy = { load = '25%', idle_extra = 4 }";
    let forecast = run(&format!("load.rate = 2000\nnode.app = {{ {node} }}\n{ONE_MS}"), 200_000);
    // Exponential times of 1.25 ms on an idle core and 0.25 ms on a busy one, at 2 a millisecond.
    let idle = (1.0 - 2.0 * 0.25) / (1.0 - 2.0 * 0.25 + 2.0 * 1.25);
    let mean = |of: fn(f64) -> f64| idle * of(1.25) + (1.0 - idle) * of(0.25);
    let wait = 2.0 * mean(|time| 2.0 * time * time) / (2.0 * (1.0 - 2.0 * 0.25));
    let response = (wait + mean(|time| time)) * MS;
    let figures = [("nodes/app/utilization", 1.0 - idle), ("response/mean_ns", response)];
    assert_figures(&forecast, 0.03, &figures);
}

#[test]
fn load_dependence_goes_by_the_share_of_the_cores_or_of_the_quota() {
    for (node, size) in [("cores = 8", 8.0), ("cores = 8, quota = 2", 2.0), ("quota = 0.99", 0.99)]
    {
        let node = format!("node.app = {{ {node}, economy = {{ load = '25%', idle_extra = 1 }} }}");
        let cpu = |load: &str| {
            let forecast = run(&format!("load.{load}\n{node}\n{ONE_MS}"), 100_000);
            figure(&forecast, "categories/0/mean_cpu_ns/app") / MS
        };
        let (traced, full) = (cpu(&format!("rate = {}", 250.0 * size)), cpu("users = 50"));
        assert!((traced - 1.0).abs() < 0.02, "{node}: {traced}");
        assert!((full * 1.75 - 1.0).abs() < 0.02, "{node}: {full}");
    }
}

/// A request takes 1.6 ms on an idle core, and 0.8 ms on a full one.
const WAKING: &str = "economy = { load = '75%', idle_extra = 1 }";

#[test]
fn a_core_that_goes_straight_to_the_next_request_is_not_woken() {
    let halves = "transaction.t.steps = [{ node = 'app', cpu = '0.5ms', count = 2 }]";
    for (cores, load) in [
        (1.0, "users = 1"),
        (1.0, "users = 20, pool = 'threads'"),
        (2.0, "users = 20, pool = 'threads'"),
    ] {
        let node = format!("node.app = {{ cores = {cores}, {WAKING} }}");
        let model = format!("load = {{ {load} }}\n{node}\npool.threads.size = {cores}\n{halves}");
        assert_figures(&run(&model, 50_000), 0.02, &[("throughput", cores * 1250.0)]);
    }
}

#[test]
fn a_request_wakes_a_core_once_for_all_its_steps_there() {
    let model = |steps: &str| {
        let step = format!("{{ node = 'app', distribution = 'deterministic', {steps} }}");
        let node = format!("node.app = {{ {WAKING} }}");
        run(&format!("load.rate = 750\n{node}\ntransaction.t.steps = [{step}]"), 200_000)
    };
    let whole = model("cpu = '1ms'");
    let same = ["nodes/app/utilization", "response/mean_ns", "response/p95_ns"];
    let same = same.map(|path| (path, figure(&whole, path)));
    assert_figures(&model("cpu = '0.1ms', count = 10"), 0.002, &same);
}

#[test]
fn a_node_that_pauses_saves_as_much_under_a_quota_that_it_cannot_use_up() {
    let gc = "gc = { every = '100m', per_request = '1m', pause = '20ms' }";
    let model = |quota: &str| {
        let node = format!("node.app = {{ cores = 4, {quota} {gc}, {WAKING} }}");
        run(&format!("load.rate = 2350\n{node}\n{ONE_MS}"), 200_000)
    };
    let free = figure(&model(""), "response/mean_ns");
    let figures = [("throughput", 2350.0), ("response/mean_ns", free)];
    assert_figures(&model("quota = 3.99,"), 0.05, &figures);
}
