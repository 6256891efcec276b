//! Named metrics, from notes to the columns of `tree`, `methods` and `summary`.

use serde_json::{Value, json};

use crate::script::{Script, assert_has};
use tracecast_trace::{FragmentHeader, Parent, RequestEnd, SegmentId};

fn column(list: &Value, group: &str, metric: &str) -> Value {
    list.as_array().unwrap().iter().map(|row| row[group][metric].clone()).collect()
}

#[test]
fn a_trace_without_metrics_has_no_keys_for_them() {
    let mut script = Script::new();
    script.request("buy", 0.0, "a{ c5 }");
    let saved = script.save();
    for command in ["tree", "methods", "summary"] {
        assert!(!saved.json(&format!("{command} t.tct")).to_string().contains("metrics"));
    }
}

#[test]
fn own_amounts_add_up_the_tree_and_recursion_counts_once() {
    let mut script = Script::new();
    let words =
        "a{ c90 own:steps:1 b{ c50 b{ c9 own:steps:100 } own:steps:10 } c{ c1 } own:steps:2 }";
    (0..2).for_each(|index| script.request("buy", f64::from(index) * 1e3, words));
    let saved = script.save();
    let nodes = &saved.json("tree t.tct")["nodes"];
    assert_eq!(column(nodes, "metrics", "steps"), json!([226, 220, 200, null]));
    assert_eq!(column(nodes, "self_metrics", "steps"), json!([6, 20, 200, null]));
    let only_a = &saved.json("tree t.tct --class app.A::a")["nodes"];
    assert_eq!(column(only_a, "self_metrics", "steps"), json!([226]));
    let methods = &saved.json("methods t.tct")["methods"];
    assert_eq!(column(methods, "metrics", "steps"), json!([226, 220, null]));
    assert_eq!(column(methods, "self_metrics", "steps"), json!([6, 220, null]));
    let summary = &saved.json("summary t.tct")["transactions"];
    assert_eq!(column(summary, "mean_metrics", "steps"), json!([113]));
    assert_has(&saved.text("tree t.tct"), "self wall  steps  self steps  method");
    assert_has(&saved.text("methods t.tct"), "  226           6  app.A::a");
    assert_has(&saved.text("tree t.tct --format csv"), "metrics.steps,self_metrics.steps");
}

#[test]
fn amounts_of_whole_calls_are_known_only_where_noted_and_take_in_other_threads() {
    let mut script = Script::new();
    let header = script.header(0.0);
    let wall =
        script.fragment(header, "a{ c9 b{ c5 c{ c3 hand:1 call:faults:4 } } call:faults:10 }");
    let parent = Some(Parent { segment: SegmentId(0), hand_off: 1 });
    script.fragment(
        FragmentHeader { segment: SegmentId(1), parent, ..header },
        "d{ call:faults:100 }",
    );
    let end = RequestEnd { segments: 2, ..script.ending(header, "buy", wall) };
    script.writer.end(&end).unwrap();
    let saved = script.save();
    let nodes = &saved.json("tree t.tct")["nodes"];
    assert_eq!(column(nodes, "metrics", "faults"), json!([110, null, 104, 100]));
    assert!(nodes[0].get("self_metrics").is_none());
    let kept = &saved.json("tree t.tct --class app.A::a;app.A::b")["nodes"];
    assert_eq!(column(kept, "metrics", "faults"), json!([110, null]));
    let summary = &saved.json("summary t.tct")["transactions"];
    assert_eq!(column(summary, "mean_metrics", "faults"), json!([110]));
}

#[test]
fn calls_that_were_not_measured_do_not_pull_a_figure_down() {
    let mut script = Script::new();
    script.request("buy", 0.0, "a{ c5 call:faults:10 }");
    script.request("buy", 9.0, "a{ c5 }");
    script.request("look", 19.0, "b{ c1 }");
    let saved = script.save();
    assert_eq!(column(&saved.json("tree t.tct")["nodes"], "metrics", "faults"), json!([20, null]));
    let summary = &saved.json("summary t.tct")["transactions"];
    assert_eq!(column(summary, "mean_metrics", "faults"), json!([10, null]));
}

#[test]
fn cycles_and_misses_are_shown_by_the_instruction() {
    let mut script = Script::new();
    let words = "a{ c5 call:cycles:9000 call:instructions:4000 call:branch_misses:50 }";
    script.request("buy", 0.0, words);
    let saved = script.save();
    let ratios = json!({"branch_misses_per_1000_instructions": 12.5, "cpi": 2.25});
    assert_eq!(saved.json("tree t.tct")["nodes"][0]["ratios"], ratios);
    assert_eq!(saved.json("summary t.tct")["transactions"][0]["ratios"], ratios);
    for command in ["tree", "methods", "summary"] {
        let text = saved.text(&format!("{command} t.tct"));
        assert_has(&text, "branch misses/1k   CPI  instructions");
        assert_has(&text, "12.50  2.25         4,000");
    }
}
