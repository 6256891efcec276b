//! Requests that do not go the straight way.

use serde_json::Value;
use tracecast_tests::{Trace, number, on_each_jdk};

const WAIT_NS: u64 = 300_000_000;

fn only_transaction(trace: &Trace) -> Value {
    let [transaction] = trace.list(&["summary"], "transactions").try_into().unwrap();
    transaction
}

#[test]
fn a_wait_after_an_interrupted_sleep_is_no_sleep() {
    on_each_jdk(8, |jdk| {
        let settings = "root=Detours::interrupted,interval=off";
        let trace = jdk.program("Detours").args(["interrupted"]).trace(settings);
        let split = &only_transaction(&trace)["split"];
        assert!(number(split, "sleep_ns") < WAIT_NS / 2, "{split}");
        assert!(number(split, "remainder_ns") > WAIT_NS / 2, "{split}");
    });
}

#[test]
fn a_rejected_task_is_not_the_requests_when_someone_else_has_it_run() {
    on_each_jdk(8, |jdk| {
        let trace = jdk.program("Detours").args(["rejected"]).trace("root=Detours::rejected");
        trace.tree().assert_is("Detours::rejected 1");
    });
}

#[test]
fn an_exchange_that_another_thread_answers_lasts_until_then_and_has_its_status() {
    on_each_jdk(8, |jdk| {
        let request =
            only_transaction(&jdk.program("Detours").args(["later"]).trace("task=requests"));
        assert_eq!((request["name"].as_str(), number(&request, "errors")), (Some("GET /later"), 1));
        assert!(number(&request, "mean_wall_ns") >= WAIT_NS, "{request}");
    });
}
