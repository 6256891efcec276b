//! Deep stacks, and stacks that overflow.

use tracecast_tests::{Tree, number, on_each_jdk};

const OPTIONS: &str = "root=Overflow::*Request,exact,include=Overflow";
const DEPTH_LIMIT: usize = 16_384;

/// Checks that the normal requests are roots, each with its one call.
fn assert_normal_requests(tree: &Tree, requests: u64) {
    let mut nodes = tree.nodes.iter().filter(|node| node.transaction == "Overflow::normalRequest");
    let mut line = || nodes.next().map(ToString::to_string);
    assert_eq!(line(), Some(format!("Overflow::normalRequest {requests}")));
    assert_eq!(line(), Some(format!("  Overflow::leaf {requests}")));
    assert_eq!(line(), None);
}

#[test]
fn calls_past_the_depth_limit_fold_into_one_node() {
    on_each_jdk(8, |jdk| {
        let program = jdk.program("Overflow").args(["deep", "20000"]).flags(["-Xss16m"]);
        let tree = program.trace(OPTIONS).tree();
        let folded = tree.node(&format!("(calls deeper than {DEPTH_LIMIT})"));
        assert_eq!(folded.level, DEPTH_LIMIT);
        assert_eq!(folded.calls + tree.calls("Overflow::descend"), 20_000);
        assert_eq!(tree.sum("Overflow::leaf", |node| node.level as u64), 2);
        assert_normal_requests(&tree, 1);
    });
}

#[test]
fn an_overflow_that_is_caught_inside_a_request() {
    on_each_jdk(8, |jdk| {
        let trace = jdk.program("Overflow").args(["inside"]).flags(["-Xss256k"]).trace(OPTIONS);
        let tree = trace.tree_with(&["--depth", "1"]);
        tree.assert_is(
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

#[test]
fn requests_that_start_with_no_stack_left() {
    on_each_jdk(8, |jdk| {
        for mode in ["-Xint", "-Xbatch"] {
            let program = jdk.program("Overflow").args(["outside"]).flags(["-Xss256k", mode]);
            let trace = program.trace(OPTIONS);
            assert_normal_requests(&trace.tree(), 21);
            assert_eq!(number(&trace.info(), "unfinished_requests"), 0);
        }
    });
}
