//! Traces in which the agent gave up some detail.

use serde_json::Value;
use tracecast_trace::{Calls, Untraced};

use crate::script::{EXECUTE, Script, fields, micros, rows};

fn add(script: &mut Script, calls: Calls, count: usize, words: &str) {
    script.detail.calls = calls;
    (0..count).for_each(|_| script.request("buy", 0.0, words));
}

/// Two requests stand for themselves, one for eight, and a slow one for none.
fn mixed() -> Script {
    let mut script = Script::new();
    let query = format!("{EXECUTE} sql:q w40 }}");
    add(&mut script, Calls::Sample { one_in: 1 }, 2, &format!("r{{ c10 {query} }}"));
    add(&mut script, Calls::Sample { one_in: 8 }, 1, &format!("r{{ c10 {query} {query} }}"));
    add(&mut script, Calls::Extra, 1, "r{ c10 odd{ sleep w1080 } }");
    add(&mut script, Calls::Unsampled, 16, "r{ c10 w80 }");
    script
}

#[test]
fn sampled_requests_count_by_their_weights_and_are_scaled_to_the_exact_number() {
    let saved = mixed().save();
    let nodes = &saved.json("tree t.tct")["nodes"];
    assert_eq!(
        rows(nodes, "method calls wall_ns estimated"),
        ["r 20 2720 true", "org.h2.Statement::execute 36 1440 true", "odd 1 1080 true"]
    );
    assert!(saved.text("tree t.tct").contains("20 requests (calls estimated from 3)"));
}

#[test]
fn the_summary_is_exact_in_counts_and_times_and_takes_causes_from_the_sample() {
    let summary = mixed().save().json("summary t.tct");
    let buy = &summary["transactions"][0];
    assert_eq!(
        fields(buy, "requests mean_cpu_ns mean_wall_ns statements_per_request"),
        "20 10 136 1.8"
    );
    assert_eq!(fields(&buy["split"], "cpu_ns database_ns sleep_ns remainder_ns"), "10 72 54 0");
    assert_eq!(summary["statements"][0]["estimated"], true);
}

#[test]
fn a_transaction_with_no_sample_has_no_figure_of_its_calls() {
    let mut script = Script::new();
    add(&mut script, Calls::Unsampled, 3, "r{ c10 w80 }");
    let saved = script.save();
    let summary = saved.json("summary t.tct");
    assert_eq!(
        fields(&summary["transactions"][0], "mean_wall_ns split jdbc_calls"),
        "90 null null"
    );
    assert!(summary["warnings"].to_string().contains("no request of buy is in the sample"));
    assert_eq!(rows(&saved.json("tree t.tct")["nodes"], "method calls wall_ns"), ["r 3 270"]);
    assert_eq!(saved.json("profile t.tct")["profiles"], Value::Array(Vec::new()));
}

#[test]
fn a_new_rule_by_method_is_said_to_miss_unsampled_requests() {
    let saved = mixed().save();
    saved.write("rules.toml", "[[transaction]]\nmethod = '*::odd'");
    let warnings = saved.json("summary t.tct --config rules.toml")["warnings"].to_string();
    assert!(warnings.contains("record with that rule"), "{warnings}");
}

#[test]
fn a_method_that_lost_its_probes_in_one_trace_is_in_no_figure_of_any() {
    let words = "r{ c4 tiny{ c2 leaf{ c6 } } }";
    let (mut script, mut other) = (Script::new(), Script::new());
    script.request("buy", 0.0, words);
    script.request("buy", 200.0, "r{ c6 leaf{ c6 } }");
    let methods = vec![script.method("tiny")];
    script.record(Untraced { at: micros(100.0), methods });
    other.request("buy", 0.0, words);
    let saved = script.save();
    saved.write("u.tct", other.bytes());
    let tree = |line| rows(&saved.json(line)["nodes"], "method calls self_cpu_ns");
    assert_eq!(tree("tree t.tct u.tct"), ["r 3 18", "leaf 3 18"]);
    assert_eq!(tree("tree t.tct --to 50us"), ["r 1 4", "tiny 1 2", "leaf 1 6"]);
}

#[test]
fn ticks_give_methods_their_time_and_the_total_stays_exact() {
    let mut script = Script::new();
    // Of ten requests of 200 us, a tick fell in one.
    (0..9).for_each(|_| script.request("buy", 0.0, "r{ work{ } c200 ticked:0 }"));
    script.request("buy", 0.0, "r{ work{ c120 ticked:1600 } c80 ticked:0 }");
    let nodes = &script.save().json("tree t.tct")["nodes"];
    assert_eq!(
        rows(nodes, "method calls cpu_ns self_cpu_ns"),
        ["r 10 2000 400", "work 10 1600 1600"]
    );
}

#[test]
fn a_repeated_query_is_in_no_more_requests_than_there_are() {
    let mut script = Script::new();
    let queries = format!("{EXECUTE} sql:q w40 }} ").repeat(5);
    add(&mut script, Calls::Sample { one_in: 10 }, 1, &format!("r{{ {queries} }}"));
    add(&mut script, Calls::Unsampled, 6, "r{ w200 }");
    let repeated = &script.save().json("summary t.tct")["repeated_queries"];
    assert_eq!(rows(repeated, "requests wall_ns estimated"), ["7 1400 true"]);
}
