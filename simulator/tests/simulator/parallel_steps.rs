//! Steps that run side by side, against figures that are worked out by hand.

use tracecast_simulator::{Model, RunOptions, SimulationError, simulate};

use crate::{MS, assert_figures, figure, parse, run};

fn model(top: &str, steps: &str) -> String {
    format!("{top}\n[[transaction.t.sample]]\nsteps = [{steps}]")
}

const TWO_TASKS: &str = "{ node = 'app', cpu = '1ms' }, { parallel = [\
    { node = 'app', cpu = '4ms', category = 'a' },\
    { steps = [{ node = 'app', cpu = '4ms' }, { delay = '1ms' }], category = 'b' }] }";

#[test]
fn branches_share_the_cores_and_the_request_waits_for_the_last() {
    for (cores, millis) in [(2, 6.0), (1, 10.0)] {
        let text = model(&format!("load.users = 1\nnode.app.cores = {cores}"), TWO_TASKS);
        assert_eq!(Model::parse(&parse(&text).to_toml(), "again").unwrap(), parse(&text));
        let forecast = run(&text, 100);
        assert_figures(&forecast, 1e-6, &[("response/mean_ns", millis * MS)]);
        let costs = forecast.categories.iter().map(|it| &it.cost);
        assert_eq!(costs.clone().map(|it| it.mean_wall_ns).sum::<u64>() as f64, millis * MS);
        assert_eq!(costs.map(|it| it.mean_cpu_ns["app"]).sum::<u64>() as f64, 9.0 * MS);
    }
}

/// The longest of three exponential times is 1 + 1/2 + 1/3 of their mean.
#[test]
fn an_open_load_waits_for_the_longest_branch() {
    let call = "{ delay = '6ms', distribution = 'exponential' }";
    let text = model("load.rate = 500", &format!("{{ parallel = [{call}, {call}, {call}] }}"));
    assert_figures(&run(&text, 40_000), 0.02, &[("response/mean_ns", 11.0 * MS)]);
}

#[test]
fn a_rejected_branch_rejects_its_request() {
    let task = "{ hold = 'p', steps = [{ delay = '1ms' }] }";
    let top = "load.rate = 10\npool.p = { size = 1, queue = 0 }";
    let forecast = run(&model(top, &format!("{{ parallel = [{task}, {task}] }}")), 1000);
    assert_eq!(figure(&forecast, "rejected_share"), 1.0);
}

#[test]
fn branches_that_wait_for_their_requests_permits_are_a_deadlock() {
    let inner = "{ parallel = [{ hold = 'p', steps = [{ delay = '1ms' }] }] }";
    let steps = format!("{{ hold = 'p', steps = [{{ delay = '1ms' }}, {inner}] }}");
    let text = model("load.users = 2\npool.p.size = 2", &steps);
    let error = simulate(&parse(&text), &RunOptions::default()).unwrap_err();
    assert!(matches!(error, SimulationError::Deadlock { pools, .. } if pools == ["p"]));
}

#[test]
fn a_fault_in_a_branch_is_shown_at_its_line() {
    let steps = "{ parallel = [{ delay = '1ms' },\n{ node = 'ap', cpu = '1ms' }] }";
    let error = Model::parse(&model("load.rate = 1\n[node.app]", steps), "m.toml").unwrap_err();
    assert!(error.render(false).contains("m.toml:5"), "{}", error.render(false));
    let error = Model::parse(&model("load.rate = 1", "{ parallel = [] }"), "m.toml").unwrap_err();
    assert!(error.message().contains("give 1 to 1000"), "{error}");
}
