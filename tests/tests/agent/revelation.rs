//! With only a root, what it reaches is traced, and nothing else.

use std::collections::BTreeSet;

use tracecast_tests::{Trace, on_each_jdk};

const ROOT: &str = "root=Reach$Api::checkout";

/// Each node's methods from the root down, with its calls. A lambda's class is numbered by chance.
fn paths(trace: &Trace) -> BTreeSet<String> {
    let nodes = trace.tree().nodes;
    let path = |node| {
        let above = std::iter::successors(Some(node), |node: &&tracecast_tests::Node| {
            Some(&nodes[node.parent?])
        });
        format!("{} {}", Vec::from_iter(above.map(|it| &*it.method)).join(" < "), node.calls)
    };
    nodes.iter().map(path).collect()
}

#[test]
fn the_revealed_tree_is_that_of_tracing_everything() {
    on_each_jdk(8, |jdk| {
        let program = jdk.program("Reach");
        let (revealed, all) = (program.trace(ROOT), program.trace(&format!("{ROOT},include=*")));
        assert_eq!(paths(&revealed), paths(&all));
        let tree = revealed.tree();
        for (method, calls) in [
            ("Reach$Flat::price", 4),
            ("Reach$Discounted::price", 3),
            ("Reach$Ancestor::price", 3),
            ("Reach$WithDefault::price", 3),
            ("Reach$Replacement::price", 2),
            ("Reach$LateBase::price", 1),
            ("Reach$Late::extra", 1),
            ("Reach$Rules::lambda$make$0", 3),
            ("Reach$Taxes::of", 3),
            ("Reach$Key::hashCode", 3),
            ("Reach$Audit::write", 3),
            ("Reach$Table::<clinit>", 1),
        ] {
            assert_eq!(tree.calls(method), calls, "{method}");
        }
    });
}
