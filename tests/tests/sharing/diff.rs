//! `diff` on recordings of separate JVMs.

use serde_json::Value;
use tracecast_tests::{Jdk, Output, QUICK, Trace, assert_contains, on_newest_jdk};

fn record(jdk: &'static Jdk, change: &str) -> Trace {
    let checkout = jdk.jvm(["Checkout", change]).class_path(crate::class_path());
    let methods = "include=Checkout::price;Checkout::pack;Checkout::render";
    let options = format!("exact,root=Checkout::buy;Checkout::browse,{methods}");
    checkout.unchecked().flags(QUICK).agent(&options).run().trace()
}

fn diff(before: &Trace, after: &Trace) -> (Output, Value) {
    let after = after.path().to_str().unwrap();
    let output = before.command(&["diff", after, "--fail-over", "10%", "--format", "json"]);
    let json = serde_json::from_str(&output.stdout).unwrap();
    (output, json)
}

/// The figures of a list that rose or fell, such as `Checkout::buy cpu_ns higher`.
fn changes(diff: &Value, list: &str, name: &str) -> Vec<String> {
    let mut changes = Vec::new();
    for row in diff[list].as_array().unwrap() {
        for (figure, change) in row.as_object().unwrap() {
            if let Some(verdict @ ("higher" | "lower" | "unknown")) = change["verdict"].as_str() {
                changes.push(format!("{} {figure} {verdict}", row[name].as_str().unwrap()));
            }
        }
    }
    changes
}

#[test]
fn planted_changes_are_flagged_and_the_same_code_is_not() {
    on_newest_jdk(8, |jdk| {
        let before = record(jdk, "none");
        let (output, same) = diff(&before, &record(jdk, "none"));
        assert_eq!(same["changes"], 0, "{output}");
        assert_eq!(changes(&same, "transactions", "name"), [""; 0]);
        output.assert_success();

        // On a busy machine the wait for a core may hide the change in wall time.
        let (output, slower) = diff(&before, &record(jdk, "slower"));
        for (list, name, expected) in [
            ("transactions", "name", "Checkout::buy cpu_ns higher"),
            ("methods", "method", "Checkout::price self_cpu_ns higher"),
        ] {
            let mut found = changes(&slower, list, name);
            found.retain(|change| *change != expected.replace("cpu", "wall"));
            assert_eq!(found, [expected], "{output}");
        }
        assert_eq!(output.status.code(), Some(1));
        assert_contains(&output.stderr, "CPU of Checkout::buy went from");

        let (output, query) = diff(&before, &record(jdk, "query"));
        let expected = ["Checkout::browse calls higher", "Checkout::browse statements higher"];
        // The query allocates too.
        let mut found = changes(&query, "transactions", "name");
        found.retain(|change| change != "Checkout::browse allocated_bytes higher");
        assert_eq!(found, expected, "{output}");
        assert_eq!(changes(&query, "statements", "sql"), ["select ? as stock executions higher"]);
        assert_eq!(output.status.code(), Some(1));
        assert_contains(&output.stderr, "statements of Checkout::browse went from 1 to 2");
    });
}
