//! Overload and deadlock.

use tracecast_simulator::{Forecast, ResourceKind, RunOptions, SimulationError, simulate};

use crate::{MS, assert_figures, parse, run};

#[track_caller]
fn assert_unstable(forecast: &Forecast, kind: ResourceKind, name: &str) {
    assert!(!forecast.stable, "{forecast:#?}");
    assert_eq!(
        forecast.bottleneck.as_ref().map(|it| (it.kind, it.name.as_str())),
        Some((kind, name))
    );
    assert!(forecast.warnings[0].contains("unstable"));
    let json = serde_json::to_value(forecast).unwrap();
    for path in ["/throughput", "/response/mean_ns", "/response/p99_ns", "/nodes/app/utilization"] {
        assert_eq!(json.pointer(path), Some(&serde_json::Value::Null), "{path}");
    }
}

#[test]
fn every_use_of_a_node_counts_towards_its_overload() {
    let model = |node| {
        format!(
            "load.rate = 90\nnode.app = {{ {node} }}\ntransaction.t.steps = [{{ node = 'app', cpu = '10ms' }}]"
        )
    };
    assert!(run(&model(""), 10_000).stable);
    for node in [
        "speed = 0.9",
        "cores = 4, quota = 0.9",
        "lost_cpu = 0.1",
        "lost_cpu_per_request = '1.2ms'",
        "gc = { every = '10m', per_request = '1m', pause = '12ms', cores = 0 }",
    ] {
        assert_unstable(&run(&model(node), 10_000), ResourceKind::Cpu, "app");
    }
    let disk = run(&model("disk = { probability = 0.5, time = '30ms' }"), 10_000);
    assert_unstable(&disk, ResourceKind::Disk, "app");
    assert_figures(&disk, 1e-9, &[("nodes/app/disk/offered_utilization", 1.35)]);
}

fn behind_a_lock(rate: f64) -> String {
    format!(
        "load = {{ rate = {rate}, pool = 'threads' }}\nnode.app.cores = 8\npool.threads.size = 50
         lock.l = {{}}
         transaction.t.steps = [{{ hold = 'l', steps = [{{ node = 'app', cpu = '10ms' }}] }}]"
    )
}

#[test]
fn an_overloaded_lock_is_found_by_its_queue() {
    for rate in [101.0, 110.0, 10_000.0] {
        assert_unstable(&run(&behind_a_lock(rate), 100_000), ResourceKind::Lock, "l");
    }
}

#[test]
fn a_busy_lock_is_not_called_unstable() {
    let model = parse(&behind_a_lock(95.0));
    for seed in 0..20 {
        assert!(simulate(&model, &RunOptions { requests: 20_000, seed }).unwrap().stable, "{seed}");
    }
}

#[test]
fn a_bounded_queue_in_front_sheds_the_overload() {
    let forecast = run(
        &behind_a_lock(200.0).replace("size = 50", "size = 50\npool.threads.queue = 50"),
        100_000,
    );
    let expected =
        [("throughput", 100.0), ("rejected_share", 0.5), ("response/mean_ns", 990.0 * MS)];
    assert_figures(&forecast, 0.02, &expected);
}

#[test]
fn a_bounded_queue_elsewhere_hides_nothing() {
    let model = "load.rate = 120\nnode.app = {}\nnode.db.capacity = 100
                 transaction.t.steps = [{ node = 'app', cpu = '10ms' }, { node = 'db', cpu = '1ms' }]";
    assert_unstable(&run(model, 20_000), ResourceKind::Cpu, "app");
}

#[test]
fn a_saturated_closed_loop_is_stable_and_its_cpu_is_the_bottleneck() {
    let model = "load = { users = 5000, think = '1s', pool = 'threads' }\nnode.app = {}
                 pool.threads.size = 20\ntransaction.t.steps = [{ node = 'app', cpu = '1ms' }]";
    let forecast = run(model, 100_000);
    assert_figures(&forecast, 0.02, &[("throughput", 1000.0), ("response/mean_ns", 4000.0 * MS)]);
    assert_eq!(forecast.bottleneck.unwrap().kind, ResourceKind::Cpu);
}

fn deadlocked(model: &str) -> Option<Vec<String>> {
    match simulate(&parse(model), &RunOptions { requests: 20_000, seed: 1 }) {
        Err(SimulationError::Deadlock { pools, .. }) => Some(pools),
        other => other.map(|_| None).unwrap(),
    }
}

#[test]
fn locks_taken_in_two_orders_deadlock_though_other_requests_go_on() {
    let nested = |outer, inner| {
        format!(
            "[{{ hold = '{outer}', steps = [{{ delay = '1ms' }}, {{ hold = '{inner}', steps = [] }}] }}]"
        )
    };
    let model = |second| {
        format!(
            "load.rate = 100\nlock = {{ x = {{}}, y = {{}} }}\ntransaction.a.steps = {}
             transaction.b.steps = {second}\ntransaction.c.steps = [{{ delay = '1ms' }}]",
            nested("x", "y")
        )
    };
    assert_eq!(deadlocked(&model(nested("y", "x"))).unwrap(), ["x", "y"]);
    assert_eq!(deadlocked(&model(nested("x", "y"))), None);
}

#[test]
fn a_pool_deadlocks_only_when_every_holder_can_want_a_second_permit() {
    let model = |size| {
        format!(
            "load.users = 3\npool.db.size = {size}\ntransaction.t.steps = [{{ hold = 'db', steps = [
               {{ delay = '1ms' }}, {{ hold = 'db', steps = [{{ delay = '1ms' }}] }}] }}]"
        )
    };
    assert_eq!(deadlocked(&model(3)).unwrap(), ["db"]);
    assert_eq!(deadlocked(&model(4)), None);
}
