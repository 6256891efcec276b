//! CPU time, against what the same calls read from `ThreadMXBean`. Both come from the thread's own
//! clock, so other work on the machine moves them alike.

use tracecast_tests::{Jvm, Tree, on_each_jdk};

const METHODS: [&str; 4] = ["computes", "sleeps", "doesBoth", "makesShortCalls"];

fn compare(program: Jvm) -> Tree {
    let run = program.agent("root=CpuTime::request,include=CpuTime").run();
    let tree = run.trace().tree_with(&["--raw"]);
    for method in METHODS {
        let node = tree.node(&format!("CpuTime::{method}"));
        let ratio = node.cpu_ns as f64 / run.value(method).parse::<f64>().unwrap();
        println!(
            "{method}: CPU {} ns, {ratio:.4} of the bean's; wall {} ns",
            node.cpu_ns, node.wall_ns
        );
        assert!((0.95..=1.05).contains(&ratio), "{method}: {ratio}");
    }
    assert!(tree.node("CpuTime::sleeps").wall_ns >= 200_000_000);
    tree
}

#[test]
fn computing_sleeping_and_both() {
    on_each_jdk(8, |jdk| drop(compare(jdk.program("CpuTime").args(["0"]))));
}

#[test]
fn with_rivals_on_the_same_core() {
    on_each_jdk(8, |jdk| {
        let tree = compare(jdk.program("CpuTime").args(["2"]).on_cores(1));
        let node = tree.node("CpuTime::makesShortCalls");
        assert!(node.wall_ns > node.cpu_ns * 3 / 2, "the rivals took no turns: {node:?}");
    });
}
