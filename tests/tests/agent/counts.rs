//! Every call is counted once, and what is lost is counted too.

use tracecast_tests::{assert_contains, number, on_each_jdk, on_newest_jdk};

const ROOT: &str = "root=Counts::request";

#[test]
fn recursion_and_exceptions_on_64_threads() {
    on_each_jdk(8, |jdk| {
        let trace = jdk.program("Counts").args(["64", "10", "3"]).trace(ROOT);
        trace.tree().assert_is(
            "
            Counts::request 640, 320 threw
              Counts::catchesCallees 640
                Counts::fibonacci 640
                Counts::passesOn 640, 640 threw
                  Counts::fail 640, 640 threw
              Counts::catchesOwn 640
              Counts::fail 320, 320 threw
              Counts::fibonacci 640
                Counts::fibonacci 1280
                  Counts::fibonacci 1280
            ",
        );
        let summary = &trace.list(&["summary"], "transactions")[0];
        assert_eq!((number(summary, "requests"), number(summary, "errors")), (640, 320));
    });
}

#[test]
fn millions_of_calls_on_64_threads() {
    /// The calls that `fibonacci(20)` makes, and the one in `catchesCallees`.
    const PER_REQUEST: u64 = 21_891 + 1;
    on_each_jdk(8, |jdk| {
        let tree = jdk.program("Counts").args(["64", "2", "20"]).trace(ROOT).tree();
        assert_eq!(tree.calls("Counts::fibonacci"), 128 * PER_REQUEST);
    });
}

#[test]
fn a_full_buffer_drops_requests_and_counts_them() {
    on_each_jdk(8, |jdk| {
        let program = jdk.program("Counts").args(["4", "2000", "8"]);
        let run = program.run_harmlessly(&format!("{ROOT},buffer=16k"));
        assert_eq!(run.stderr.matches("raise `buffer`").count(), 1, "{}", *run);
        let (info, tree) = (run.trace().info(), run.trace().tree());
        let whole = number(&info, "requests") - number(&info, "incomplete_requests");
        let dropped = number(&info, "dropped_requests");
        assert!(whole > 0 && dropped > 0 && whole + dropped == 8000, "{info}");
        assert_eq!(tree.calls("Counts::fibonacci"), whole * 68);
    });
}

#[test]
fn a_long_request_that_loses_a_fragment_is_marked_incomplete() {
    on_newest_jdk(8, |jdk| {
        let program = jdk.program("Counts").args(["1", "1", "27"]);
        let info = program.trace(&format!("{ROOT},buffer=16k")).info();
        let counts = ["requests", "incomplete_requests", "dropped_requests"];
        assert_eq!(counts.map(|key| number(&info, key)), [1, 1, 1], "{info}");
        assert_contains(&info["warnings"].to_string(), "lost a fragment");
    });
}

#[test]
fn calls_that_are_open_at_the_exit_are_in_the_tree() {
    on_each_jdk(8, |jdk| {
        jdk.program("Unfinished").trace("task=program,exclude=*::<*").tree().assert_is(
            "
            Unfinished::main 1, 1 unfinished
              Unfinished::leave 1, 1 unfinished
              Unfinished::say 1
            Unfinished::run 1, 1 unfinished
              Unfinished::forever 1, 1 unfinished
              Unfinished::say 1
            ",
        );
    });
}
