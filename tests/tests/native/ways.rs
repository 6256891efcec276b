//! Transitions that nest, throw, overflow, never return, or happen on unusual threads.

use tracecast_tests::{Jdk, number};

use crate::programs::{Report, STUBS, WRAPPERS, callers, can_run, on_each, program, tree_of};

#[test]
fn both_directions_nest_in_the_tree_with_their_exceptions() {
    on_each(8, &["Ways", "nest"], |program| {
        for options in [STUBS, WRAPPERS] {
            tree_of(&program.trace(options), "Ways").assert_is(
                "
                Ways::main 1
                  Ways::nest 1
                    Ways::down 10, 3 threw
                      Ways::up 10, 3 threw
                        Ways::down 10, 3 threw
                          Ways::up 10, 3 threw
                            Ways::down 10, 3 threw
                    Ways::swallow 3
                      Ways::fail 3, 3 threw
                ",
            );
        }
    });
}

#[test]
fn threads_from_c_and_short_ones_are_counted_outside_any_request() {
    on_each(8, &["Ways", "threads"], |program| {
        let report = Report::of(&program.trace(STUBS));
        assert_eq!(report.calls("Ways::plusOne"), 3050);
        assert_eq!(callers(report.rows("upcalls", "method", "Ways::tick")[0]), [(None, 3000)]);
        assert_eq!(report.rows("threads", "name", "short").len(), 50);
        let attached = report.rows("threads", "name", "attached");
        assert_eq!(attached.len(), 3);
        for thread in attached {
            assert!(number(thread, "upcalls") == 1000 && number(thread, "native_calls") >= 1000);
            // It computes for 40 ms before it attaches, and for 20 ms afterwards.
            assert!(
                (19_000_000..39_000_000).contains(&number(thread, "native_cpu_ns")),
                "{thread}"
            );
        }
    });
}

#[test]
fn a_hot_methods_callers_are_estimated_and_its_calls_exact() {
    if !can_run() {
        return;
    }
    let trace = program(Jdk::newest(), &["Ways", "callers"]).trace("task=native,exclude=*");
    let report = Report::of(&trace);
    let method = report.native("Ways::plusOne");
    assert!(method["calls"] == 100_000 && method["callers_sampled"] == true, "{method}");
    let [(Some("Ways::often"), _), (Some("Ways::seldom"), seldom)] = callers(method)[..] else {
        panic!("{method}")
    };
    // Its standard error is about 3,100.
    assert!((8_000..45_000).contains(&seldom), "{seldom}");
    assert!(trace.tree().nodes.is_empty());
    assert!(!report.0["warnings"].to_string().contains("no requests"));
}

#[test]
fn after_a_stack_overflow_through_native_code_the_next_call_is_in_its_place() {
    on_each(8, &["Ways", "overflow"], |program| {
        for options in [STUBS, WRAPPERS] {
            let trace = program.clone().flags(["-Xss512k"]).trace(options);
            let (report, tree) = (Report::of(&trace), trace.tree());
            assert!(report.calls("Ways::down") > 100);
            assert_eq!(callers(report.native("Ways::plusOne")), [(Some("Ways::overflow"), 3)]);
            assert_eq!((tree.node("Ways::plusOne").level, tree.calls("Ways::plusOne")), (2, 3));
        }
    });
}

#[test]
fn natives_that_never_return_are_counted_as_far_as_they_got() {
    on_each(8, &["Ways", "forever"], |program| {
        let trace = program.trace(STUBS);
        let report = Report::of(&trace);
        let stuck = report.native("Ways::neverReturn");
        assert!(stuck["calls"] == 1 && number(stuck, "cpu_ns") > 49_000_000, "{stuck}");
        assert_eq!((report.calls("Ways::leave"), report.upcalls("Ways::exit")), (1, 1));
        assert_eq!(trace.tree().node("Ways::leave").unfinished, 1);
    });
}

#[test]
fn virtual_threads_cross_on_any_carrier_and_share_one_row() {
    on_each(21, &["Ways", "virtual"], |program| {
        for options in [STUBS, WRAPPERS] {
            let trace = program.trace(&format!("{options},root=Ways::request"));
            let report = Report::of(&trace);
            assert_eq!(callers(report.native("Ways::plusOne")), [(Some("Ways::request"), 500)]);
            assert_eq!(report.rows("threads", "name", "(virtual threads)")[0]["upcalls"], 500);
            tree_of(&trace, "Ways").assert_is(
                "
                Ways::main 1
                Ways::request 500
                  Ways::pinned 500
                    Ways::nap 500
                  Ways::plusOne 500
                ",
            );
        }
    });
}

#[test]
fn a_servers_natives_are_in_its_requests_with_no_other_setting() {
    on_each(8, &["Ways", "serve"], |program| {
        let trace = program.trace(STUBS);
        let nodes = trace.tree().nodes;
        let downs = nodes.iter().filter(|node| node.method == "Ways::down");
        let downs: Vec<_> = downs.map(|node| (node.transaction.as_str(), node.calls)).collect();
        assert_eq!(downs, [("GET /sum", 5); 2]);
        // The server's thread accepts connections outside any request.
        let natives = Report::of(&trace).0["methods"].to_string();
        assert!(natives.contains("::accept") && natives.contains("libnio.so"), "{natives}");
    });
}
