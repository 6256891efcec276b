//! `tracecast native` as it is read, and the settings that it refuses.

use tracecast_tests::{Jdk, assert_contains, number, run, tracecast};

use crate::programs::{Report, STUBS, can_run, program};

#[test]
fn text_csv_and_raw_figures_agree_and_traces_add_up() {
    if !can_run() {
        return;
    }
    let trace = program(Jdk::newest(), &["Ways", "nest"]).trace(STUBS);
    let text = trace.command(&["native", "-n", "1000"]).assert_success().stdout.clone();
    for part in ["of the Java threads' CPU time is native", "Ways::down", "from Ways::up", "main"] {
        assert_contains(&text, part);
    }
    let csv = trace.command(&["native", "--format", "csv"]);
    assert_contains(&csv.stdout, "\nWays::down,(IZ)I,libtransitions.so,30,");

    let (net, raw) = (trace.json(&["native"]), trace.json(&["native", "--raw"]));
    let whole = number(&net, "cpu_ns") + number(&net, "tracing_cpu_ns");
    assert!(number(&net, "tracing_cpu_ns") > 0 && whole.abs_diff(number(&raw, "cpu_ns")) < 100);

    let second = program(Jdk::newest(), &["Ways", "nest"]).trace(STUBS);
    let both = trace.json(&["native", second.path().to_str().unwrap()]);
    assert_eq!(Report(both).calls("Ways::down"), 60);
    assert!(trace.json(&["native", "--from", "1h"])["native_cpu_share"].is_null());
}

#[test]
fn another_tasks_trace_and_wrappers_alone_are_refused_with_the_fix() {
    let trace = Jdk::newest().program("Shop").agent("").run().trace();
    let output = trace.command(&["native"]);
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&output.stderr, "record it with --task native");
    let output = run(tracecast().args(["run", "--wrappers", "--", "java", "-version"]));
    assert_eq!(output.status.code(), Some(2));
    assert_contains(&output.stderr, "set task=native too");
}
