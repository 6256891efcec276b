//! Executed instructions, against counts that are worked out from `javap -c -p Executed`.
//! The comments give the code offsets that a call runs through.

use std::collections::BTreeMap;

use serde_json::Value;
use tracecast_tests::{Trace, assert_contains, on_each_jdk, on_newest_jdk};

/// 0-3; `rounds` times 4-16; 4-6, 19-20.
const fn loop_of(rounds: u64) -> u64 {
    4 + rounds * 9 + 3 + 2
}

/// Each context's own instructions in one call of `shapes`.
const SHAPES: [(&str, u64); 11] = [
    // 0-7; four times 8-29; 8-10, 32-50, 56-79, 86-95.
    ("shapes", 5 + 4 * 13 + 3 + 11 + 14 + 6),
    ("shapes loop", loop_of(10)),
    // 0-34, 42-43; 0-1, 31-34, 42-43; 0-1, 37-38; 0-1, 39-43.
    ("shapes table", 7 + 6 + 4 + 7),
    // 0-29; 0-1, 34-39; 0-1, 30-33; 0-1, 34-39.
    ("shapes lookup", 4 + 8 + 6 + 8),
    // 0-16; 0-3, 17-29.
    ("shapes divide", 12 + 3 + 9),
    // 0-1, 12-18.
    ("shapes viaCaller", 2 + 5),
    // 0-4.
    ("shapes viaCaller element", 3),
    ("shapes viaCaller loop", loop_of(1)),
    // 0-14, 22; 0-11, 17-21.
    ("shapes locked", 11 + 1 + 8 + 5),
    // 0-7; 0-4.
    ("shapes <init>", 6 + 5),
    // 0-10; 0-9.
    ("shapes <init> <init>", 7 + 6),
];

fn own(row: &Value) -> Option<u64> {
    row["self_metrics"]["bytecodes"].as_u64()
}

fn total(row: &Value) -> Option<u64> {
    row["metrics"]["bytecodes"].as_u64()
}

/// The nodes that have a count of their own, by the short names of the methods on their paths.
fn contexts(trace: &Trace) -> BTreeMap<String, u64> {
    let nodes = trace.list(&["tree", "--no-samples"], "nodes");
    let mut paths: Vec<String> = Vec::new();
    for node in &nodes {
        let name = node["method"].as_str().unwrap().rsplit("::").next().unwrap();
        let caller = node["parent"].as_u64().map(|parent| &paths[parent as usize]);
        paths.push(caller.map_or(name.to_owned(), |caller| format!("{caller} {name}")));
    }
    paths.into_iter().zip(&nodes).filter_map(|(path, node)| Some((path, own(node)?))).collect()
}

fn expected(contexts: &[(&str, u64)], calls: u64) -> BTreeMap<String, u64> {
    contexts.iter().map(|&(path, count)| (path.to_owned(), count * calls)).collect()
}

fn method(trace: &Trace, name: &str) -> Value {
    let methods = trace.list(&["methods", "--no-samples"], "methods");
    let found = methods.iter().find(|row| row["method"] == name);
    found.unwrap_or_else(|| panic!("{name} is not among {methods:?}")).clone()
}

#[test]
fn counts_are_those_of_the_listing_in_the_interpreter_and_both_compilers() {
    const CALLS: u64 = 1_000;
    on_each_jdk(8, |jdk| {
        for mode in ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"] {
            let flags = [mode, "-Xbatch", "-XX:CompileThreshold=500", "-XX:+PrintCompilation"];
            let only = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Executed*::*"];
            let program = jdk.program("Executed").flags(flags).flags(only).flags(["-XX:-Inline"]);
            let program = program.args(["shapes", &CALLS.to_string()]);
            let run = program.agent("root=Executed::shapes,bytecodes").run();
            assert_eq!(contexts(&run.trace()), expected(&SHAPES, CALLS), "{mode}");

            for name in ["shapes", "loop", "table", "divide", "locked"] {
                let is_compiled = run.stdout.contains(&format!("Executed::{name} ("));
                assert_eq!(is_compiled, mode != "-Xint", "{name}: {}", *run);
            }
            let failed = |line: &str| line.contains("SKIPPED") || line.contains("compilable");
            let mut ours = run.stdout.lines().filter(|line| line.contains("Executed"));
            assert!(!ours.any(failed), "{}", *run);
        }
    });
}

#[test]
fn tree_methods_and_summary_add_them_up() {
    on_newest_jdk(8, |jdk| {
        let program = jdk.program("Executed").args(["shapes", "3"]);
        let trace = program.trace("root=Executed::shapes,bytecodes");
        let request: u64 = SHAPES.iter().map(|(_, count)| count).sum();
        assert_eq!(total(&trace.list(&["tree", "--no-samples"], "nodes")[0]), Some(3 * request));
        let summary = &trace.list(&["summary"], "transactions")[0];
        assert_eq!(summary["mean_metrics"]["bytecodes"], request);
        assert_eq!(own(&method(&trace, "Executed::loop")), Some(3 * (loop_of(10) + loop_of(1))));
        assert_eq!(total(&method(&trace, "Executed::viaCaller")), Some(3 * (7 + 3 + loop_of(1))));
        for command in ["tree", "methods", "summary"] {
            let output = trace.command(&[command]);
            assert_contains(&output.stdout, "bytecodes");
            assert!(!output.stderr.contains("bytecodes"), "{}", output.stderr);
        }

        let sampled = program.trace("root=Executed::shapes,bytecodes,timing=sampled");
        assert_eq!(contexts(&sampled), expected(&SHAPES, 3));

        let plain = program.trace("root=Executed::shapes");
        assert_eq!(total(&plain.list(&["tree", "--no-samples"], "nodes")[0]), None);
        let both = trace.command(&["methods", plain.path().to_str().unwrap()]);
        assert_contains(&both.assert_success().stderr, "was recorded without `bytecodes`");
    });
}

#[test]
fn a_call_can_run_more_instructions_than_32_bits_hold() {
    const ROUNDS: u64 = 500_000_000;
    const { assert!(loop_of(ROUNDS) > u32::MAX as u64) };
    on_newest_jdk(8, |jdk| {
        let program = jdk.program("Executed").args(["long", &ROUNDS.to_string()]);
        let trace = program.trace("root=Executed::loop,bytecodes");
        assert_eq!(contexts(&trace), expected(&[("loop", loop_of(ROUNDS))], 1));
    });
}

#[test]
fn calls_too_deep_for_nodes_of_their_own_are_counted() {
    on_newest_jdk(8, |jdk| {
        let program = jdk.program("Executed").args(["deep", "20000"]);
        let trace = program.trace("root=Executed::descend,bytecodes");
        let summary = &trace.list(&["summary"], "transactions")[0];
        // 0-10, and at last 0-1, 10.
        assert_eq!(summary["mean_metrics"]["bytecodes"], 20_000 * 7 + 3);
    });
}

#[test]
fn work_on_another_thread_counts_and_untraced_code_does_not() {
    on_each_jdk(8, |jdk| {
        let program = jdk.program("Executed").args(["hand-off", "7"]);
        let trace = program.trace("root=Executed::handOff,bytecodes");
        let counts: Vec<_> = contexts(&trace).into_values().collect();
        // All of `handOff`, and all of `run`.
        assert_eq!(counts, [6, 5, loop_of(7)]);
        assert_eq!(total(&method(&trace, "Executed::handOff")), Some(6 + 5 + loop_of(7)));
    });
}

#[test]
fn a_call_of_exit_reports_its_count_and_open_callers_have_none() {
    on_each_jdk(8, |jdk| {
        let program = jdk.program("Executed").args(["exit", "0"]);
        let trace = program.trace("root=Executed::leaveLater,bytecodes");
        let counts = [("leaveLater leave", 3), ("leaveLater leave loop", loop_of(0))];
        assert_eq!(contexts(&trace), expected(&counts, 1));
        assert_contains(&trace.command(&["tree"]).stderr, "may lack their own");
    });
}
