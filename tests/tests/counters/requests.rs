//! Counters on requests and on chosen methods.

use tracecast_tests::{assert_contains, on_newest_jdk};

use crate::machine::{allows, assert_within, on_each_counting_jdk, program, row};

const FAULTS: &str = "root=Faults::request;Faults::nap,include=Faults,counters=page-faults";

#[test]
fn faults_are_counted_in_the_calls_that_cause_them() {
    on_each_counting_jdk(8, |jdk| {
        let options = format!("{FAULTS};task-clock,phase=Faults::fail;Faults::descend");
        let run = program(jdk, "Faults").run_harmlessly(&options);
        assert_eq!(run.stderr, "");
        let trace = run.trace();
        let nodes =
            trace.list(&["tree", "--no-samples", "--transaction", "Faults::request"], "nodes");
        let faults =
            |rows: &[_], method| row(rows, "method", method)["metrics"]["page_faults"].clone();
        assert_within(&faults(&nodes, "Faults::request"), 8000.0, 8500.0);
        assert_within(&faults(&nodes, "Faults::fail"), 2000.0, 2200.0);
        assert_within(
            &faults(&trace.list(&["methods", "--no-samples"], "methods"), "Faults::descend"),
            4000.0,
            4200.0,
        );
        assert!(faults(&nodes, "Faults::work").is_null());

        let transactions = trace.list(&["summary"], "transactions");
        let request = row(&transactions, "name", "Faults::request");
        assert_within(&request["mean_metrics"]["page_faults"], 800.0, 850.0);
        let nap = row(&transactions, "name", "Faults::nap");
        assert_within(&nap["mean_metrics"]["page_faults"], 0.0, 20.0);
        let wall = nap["mean_wall_ns"].as_f64().unwrap();
        assert_within(&nap["mean_metrics"]["task_clock_ns"], 1.0, wall - 5e6);
        assert_contains(&trace.command(&["summary"]).stdout, "page faults  task clock");
    });
}

#[test]
fn requests_without_their_calls_and_method_events_are_counted_too() {
    on_newest_jdk(8, |jdk| {
        for options in ["sample=1000000", "slow=1h", "timing=sampled", "probes=events"] {
            if allows(2) {
                let run = program(jdk, "Faults").agent(&format!("{FAULTS},{options}")).run();
                let transactions = run.trace().list(&["summary"], "transactions");
                let request = row(&transactions, "name", "Faults::request");
                println!("with {options}");
                assert_within(&request["mean_metrics"]["page_faults"], 800.0, 900.0);
            }
        }
    });
}

#[test]
fn each_sleep_is_a_context_switch() {
    on_newest_jdk(8, |jdk| {
        if allows(1) {
            let trace = program(jdk, "Faults").trace("root=Faults::nap,counters=software");
            let nap = &trace.list(&["summary"], "transactions")[0];
            assert_within(&nap["mean_metrics"]["context_switches"], 4.0, 50.0);
        }
    });
}

#[test]
fn with_no_counters_there_is_no_trace_of_them() {
    on_newest_jdk(8, |jdk| {
        let run = program(jdk, "Descriptors").agent("root=Descriptors::request").run();
        assert_eq!(run.value("most"), "0");
        assert!(run.trace().list(&["tree", "--no-samples"], "nodes")[0].get("metrics").is_none());
    });
}
