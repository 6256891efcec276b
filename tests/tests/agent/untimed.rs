//! With `timing=sampled` Java code writes the events. They must be those that the agent would write.

use tracecast_tests::{Jvm, on_each_jdk, on_newest_jdk};

fn compare(program: Jvm, options: &str) {
    let expected = program.trace(options).tree().to_string();
    assert!(expected.lines().count() > 3, "{expected}");
    program.trace(&format!("{options},timing=sampled")).tree().assert_is(&expected);
}

#[test]
fn the_same_trees_for_recursion_exceptions_and_requests_of_many_fragments() {
    on_each_jdk(8, |jdk| {
        compare(
            jdk.program("Counts").args(["64", "4", "20"]),
            "root=Counts::request,include=Counts",
        );
    });
}

#[test]
fn the_same_trees_for_awkward_code_and_calls_that_never_end() {
    on_newest_jdk(8, |jdk| {
        compare(jdk.program("Shapes"), "task=program,exact");
        compare(jdk.program("Unfinished"), "task=program");
    });
}

#[test]
fn the_same_trees_with_more_threads_than_rows_for_java_side_logging() {
    on_newest_jdk(8, |jdk| {
        let program = jdk.program("Counts").args(["2100", "2", "10"]).flags(["-Xss256k"]);
        compare(program, "root=Counts::request,include=Counts");
    });
}

#[test]
fn the_same_trees_on_virtual_threads() {
    on_each_jdk(21, |jdk| {
        compare(crate::virtual_threads::parks(jdk), "root=Parks::run,include=Parks");
    });
}

#[test]
fn the_depth_limit_and_an_overflow_in_mid_probe_leave_later_requests_whole() {
    const OPTIONS: &str = "root=Overflow::*Request,exact,include=Overflow,timing=sampled";
    on_each_jdk(8, |jdk| {
        let deep = jdk.program("Overflow").args(["deep", "20000"]).flags(["-Xss16m"]);
        let tree = deep.trace(OPTIONS).tree();
        assert_eq!(
            tree.calls("(calls deeper than 16384)") + tree.calls("Overflow::descend"),
            20_000
        );

        let overflowing = jdk.program("Overflow").args(["inside"]).flags(["-Xss256k"]);
        overflowing.trace(OPTIONS).tree_with(&["--depth", "1"]).assert_is(
            "
            Overflow::normalRequest 1
              Overflow::leaf 1
            Overflow::overflowingRequest 5
              Overflow::descend 5, 5 threw
              Overflow::leaf 5
            ",
        );
    });
}
