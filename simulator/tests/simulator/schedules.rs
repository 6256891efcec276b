//! Models with no randomness, whose schedules are worked out by hand.

use tracecast_simulator::{Forecast, ResourceKind};

use crate::{MS, assert_figures, run};

/// Runs a model in which the transactions `a`, `b` and so on arrive together, in that order, every
/// 100 ms. They are samples, whose times are fixed.
fn schedule(resources: &str, transactions: &[&str]) -> Forecast {
    let mut text = format!("{resources}\n");
    for (name, steps) in ('a'..).zip(transactions) {
        text += &format!(
            "load.{name} = {{ rate = 10, distribution = 'deterministic', mix = {{ {name} = 1 }} }}
             transaction.{name}.sample = [{{ steps = [{steps}] }}]\n"
        );
    }
    run(&text, 6000)
}

/// The mean response times of the transactions, in milliseconds.
fn responses(forecast: &Forecast) -> Vec<Option<f64>> {
    let means = forecast.transactions.iter().map(|it| it.response.mean_ns);
    means.map(|mean| mean.map(|nanos| nanos as f64 / MS)).collect()
}

#[track_caller]
fn assert_responses<const N: usize>(forecast: &Forecast, expected: [f64; N]) {
    assert_eq!(responses(forecast), expected.map(Some));
}

const CPU_10: &str = "{ node = 'app', cpu = '10ms' }";
const CPU_30: &str = "{ node = 'app', cpu = '30ms' }";

#[test]
fn cores_are_shared_or_queued_for() {
    // Three jobs on two cores run at 2/3 speed until the short ones end at 15.
    let jobs = [CPU_30, CPU_10, CPU_10];
    assert_responses(&schedule("node.app = { cores = 2 }", &jobs), [35.0, 15.0, 15.0]);
    let in_order = schedule("node.app = { cores = 2, discipline = 'fcfs' }", &jobs);
    assert_responses(&in_order, [30.0, 10.0, 20.0]);
    assert_figures(
        &in_order,
        1e-3,
        &[("nodes/app/utilization", 0.25), ("nodes/app/mean_queue", 0.1)],
    );
    assert_responses(&schedule("node.app = { cores = 2, speed = 2 }", &jobs), [17.5, 7.5, 7.5]);
}

#[test]
fn a_pool_makes_the_third_wait_for_the_first_permit_back() {
    let hold = |time| {
        format!(
            "{{ hold = 'db', category = 'pool', steps = [{{ delay = '{time}', category = 'io' }}] }}"
        )
    };
    let forecast = schedule("pool.db.size = 2", &[&hold("30ms"), &hold("20ms"), &hold("25ms")]);
    assert_responses(&forecast, [30.0, 20.0, 45.0]);
    let expected = [
        ("pools/db/utilization", 75.0 / 200.0),
        ("pools/db/mean_queue", 0.2),
        ("pools/db/wait_probability", 1.0 / 3.0),
        ("pools/db/mean_wait_ns", 20.0 / 3.0 * MS),
        ("pools/db/mean_hold_ns", 25.0 * MS),
        ("transactions/2/categories/0/mean_wall_ns", 20.0 * MS),
        ("transactions/2/categories/1/mean_wall_ns", 25.0 * MS),
    ];
    assert_figures(&forecast, 1e-3, &expected);
}

#[test]
fn a_lock_holder_that_shares_the_cpu_delays_its_waiters() {
    // `a` holds the lock and shares the core with `c` until 20. Then `b` and `c` do, until 40.
    let locked = format!("{{ hold = 'cart', steps = [{CPU_10}] }}");
    let forecast = schedule("node.app = {}\nlock.cart = {}", &[&locked, &locked, CPU_30]);
    assert_responses(&forecast, [20.0, 40.0, 50.0]);
}

#[test]
fn a_lock_is_reentrant_and_held_until_the_outer_release() {
    let twice =
        "{ hold = 'l', steps = [{ hold = 'l', steps = [{ delay = '5ms' }] }, { delay = '7ms' }] }";
    assert_responses(&schedule("lock.l = {}", &[twice, twice]), [12.0, 24.0]);
}

#[test]
fn holds_may_overlap_without_nesting() {
    // `a` has x from 0 to 15 and y from 10 to 35. `b` gets x at 15, and y only at 35.
    let steps = "{ acquire = 'x' }, { delay = '10ms' }, { acquire = 'y' }, { delay = '5ms' },
                 { release = 'x' }, { delay = '20ms' }, { release = 'y' }";
    let forecast = schedule("lock.x = {}\nlock.y = {}", &[steps, steps]);
    assert_responses(&forecast, [35.0, 60.0]);
    assert_eq!(
        forecast.bottleneck.map(|it| (it.kind, it.name)),
        Some((ResourceKind::Lock, "y".into()))
    );
}

#[test]
fn a_full_queue_rejects_and_the_rejected_give_back_their_permits() {
    let steps = "{ hold = 'outer', steps = [{ hold = 'inner', steps = [{ delay = '10ms' }] }] }";
    let pools = "pool.outer.size = 3\npool.inner = { size = 1, queue = 1 }";
    let forecast = schedule(pools, &[steps, steps, steps]);
    assert_eq!(responses(&forecast), [Some(10.0), Some(20.0), None]);
    let expected =
        [("rejected_share", 1.0 / 3.0), ("throughput", 20.0), ("pools/outer/utilization", 0.1)];
    assert_figures(&forecast, 1e-3, &expected);
}

#[test]
fn a_pause_stops_every_request_on_its_node_and_no_other() {
    // `b` fills the heap at 5, and nothing on `app` runs until 25.
    let nodes = "node.app = { cores = 2, gc = { every = '1m', pause = '20ms' } }\nnode.db = {}";
    let fills = "{ delay = '5ms' }, { node = 'app', cpu = '1ms', allocate = '1m' }";
    let forecast = schedule(nodes, &[CPU_10, fills, "{ node = 'db', cpu = '10ms' }"]);
    assert_responses(&forecast, [30.0, 26.0, 10.0]);
    let expected = [
        ("nodes/app/gc/paused_share", 0.2),
        ("nodes/app/gc/pauses_per_second", 10.0),
        ("nodes/app/utilization", 31.0 / 200.0),
    ];
    assert_figures(&forecast, 1e-3, &expected);
}

#[test]
fn allocation_sets_how_many_requests_meet_a_pause() {
    let node = "node.app.gc = { every = '4m', per_request = '1m', pause = '40ms' }";
    let expected = [
        ("response/mean_ns", 20.0 * MS),
        ("response/p50_ns", 10.0 * MS),
        ("response/p90_ns", 50.0 * MS),
    ];
    assert_figures(&schedule(node, &[CPU_10]), 1e-3, &expected);
}

#[test]
fn a_spent_quota_stops_the_node_until_its_period_ends() {
    // Two cores use up the 20 ms of each 50 ms period in 10. The last 5 ms each run from 50.
    let job = "{ node = 'app', cpu = '15ms' }";
    let forecast =
        schedule("node.app = { cores = 2, quota = 0.4, quota_period = '50ms' }", &[job, job]);
    assert_responses(&forecast, [55.0, 55.0]);
    assert_figures(
        &forecast,
        1e-3,
        &[("nodes/app/utilization", 0.75), ("nodes/app/throttled_share", 0.4)],
    );
}

#[test]
fn a_request_stays_on_its_instance_and_uses_that_instance_s_pool() {
    let steps = format!("{{ hold = 'l', steps = [{CPU_10}, {CPU_10}] }}");
    let per_instance = schedule("node.app.instances = 2\nlock.l.node = 'app'", &[&steps, &steps]);
    assert_responses(&per_instance, [20.0, 20.0]);
    assert_responses(
        &schedule("node.app.instances = 2\nlock.l = {}", &[&steps, &steps]),
        [20.0, 40.0],
    );
}

#[test]
fn the_least_busy_balancer_avoids_the_long_request() {
    let late = format!("{{ delay = '15ms' }}, {CPU_10}");
    let jobs = [CPU_30, CPU_10, &late];
    let node = |balancer| format!("node.app = {{ instances = 2, balancer = '{balancer}' }}");
    assert_responses(&schedule(&node("least-busy"), &jobs), [30.0, 10.0, 25.0]);
    assert_responses(&schedule(&node("round-robin"), &jobs), [40.0, 10.0, 35.0]);
}

#[test]
fn a_remote_visit_is_cpu_then_disk_then_delay() {
    let server = "node.db.cpu = ['2ms']\nnode.db.disk.time = ['10ms']\nnode.db.delay = ['3ms']";
    let forecast = schedule(server, &["{ node = 'db' }", "{ node = 'db' }"]);
    assert_responses(&forecast, [17.0, 27.0]);
    assert_figures(&forecast, 1e-3, &[("nodes/db/disk/utilization", 0.2)]);
}

#[test]
fn lost_cpu_follows_its_request_and_competes_with_the_next() {
    // `a` leaves 20 ms of work behind at 10, with which `b` then shares the core.
    let late = format!("{{ delay = '10ms' }}, {CPU_10}");
    let forecast = schedule("node.app.lost_cpu_per_request = '20ms'", &[CPU_10, &late]);
    assert_responses(&forecast, [10.0, 30.0]);
    assert_figures(&forecast, 1e-3, &[("nodes/app/utilization", 0.6)]);
}

#[test]
fn loops_and_calls_nest() {
    let inner = "transaction.inner.sample = [{ steps = [{ delay = '1ms', count = 3 }] }]";
    let steps = "{ count = 2, steps = [{ call = 'inner', count = 4 }, { delay = '5ms' }] },
                 { delay = '1s', count = 0 }";
    assert_responses(&schedule(inner, &[steps]), [34.0]);
}
