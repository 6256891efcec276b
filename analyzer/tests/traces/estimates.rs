//! A sample stands only for requests that are like it, and every command tells the same of it.

use serde_json::Value;
use tracecast_analyzer::analysis::diff;
use tracecast_analyzer::{Options, Traces};
use tracecast_trace::{Calls, FragmentHeader, Parent, RequestEnd, SegmentId};

use crate::script::*;

const SAMPLE: Calls = Calls::Sample { one_in: 10 };

fn add(script: &mut Script, calls: Calls, count: usize, words: &str) {
    script.detail.calls = calls;
    script.detail.run_queue = matches!(calls, Calls::Sample { .. });
    (0..count).for_each(|_| script.request("buy", 0.0, words));
}

/// 99 requests that compute for 100 us and queue for 10 us, and one that takes a second.
fn one_stall(calls: Calls, stall: &str) -> Saved {
    let mut script = Script::new();
    add(&mut script, SAMPLE, 9, &format!("r{{ c100 {EXECUTE} sql:read q10 }} }}"));
    add(&mut script, Calls::Unsampled, 90, "r{ c100 w10 }");
    add(&mut script, calls, 1, stall);
    script.save()
}

fn stalled_query() -> String {
    format!("r{{ c100 {EXECUTE} sql:write w1000000 }} }}")
}

fn split(saved: &Saved, parts: &str) -> String {
    fields(&saved.json("summary t.tct")["transactions"][0]["split"], parts)
}

#[test]
fn a_rare_wait_of_no_known_cause_is_not_given_the_cause_of_short_ones() {
    let saved = one_stall(Calls::Unsampled, "r{ c100 w1000000 }");
    assert_eq!(split(&saved, "run_queue_ns database_ns remainder_ns"), "9.9 0 10000");
    assert_eq!(
        rows(&saved.json("tree t.tct")["nodes"], "method calls self_wall_ns"),
        ["r 100 10000", "(calls not kept) 1 1000000", "org.h2.Statement::execute 100 990"]
    );
}

#[test]
fn a_rare_wait_of_a_known_cause_counts_once_whoever_recorded_it() {
    for calls in [Calls::Unsampled, Calls::Extra, SAMPLE] {
        let saved = one_stall(calls, &stalled_query());
        assert_eq!(split(&saved, "run_queue_ns database_ns remainder_ns"), "9.9 10000 0");
        let statement = &saved.json("summary t.tct")["statements"][0];
        assert_eq!(fields(statement, "sql executions wall_ns"), "write 1 1000000", "{calls:?}");
        assert_has(&saved.text("why t.tct 100"), "waited 1.00 s for the database");
    }
}

#[test]
fn the_run_queue_of_short_waits_says_nothing_of_a_long_one() {
    let mut script = Script::new();
    script.request("buy", 0.0, &format!("r{{ {EXECUTE} q10 }} }}"));
    script.detail.run_queue = false;
    script.request("buy", 0.0, &format!("r{{ {EXECUTE} w10 }} }}"));
    script.request("buy", 0.0, &format!("r{{ {EXECUTE} w1000000 }} }}"));
    script.request("buy", 0.0, "r{ }");
    assert_eq!(split(&script.save(), "run_queue_ns database_ns"), "5 250000");
}

#[test]
fn a_request_that_queued_for_a_second_says_nothing_of_a_second_in_the_database() {
    let mut script = Script::new();
    add(&mut script, SAMPLE, 1, &format!("r{{ q999990 {EXECUTE} q10 }} }}"));
    add(&mut script, Calls::Unsampled, 3, &format!("r{{ {EXECUTE} w1000000 }} }}"));
    assert_eq!(split(&script.save(), "run_queue_ns database_ns"), "250000 750000");
}

#[test]
fn what_long_requests_know_of_themselves_outweighs_one_sample() {
    let mut script = Script::new();
    add(&mut script, SAMPLE, 1, "r{ sleep w1000000 }");
    add(&mut script, Calls::Unsampled, 3, &format!("r{{ {EXECUTE} sql:write w1000000 }} }}"));
    let saved = script.save();
    assert_eq!(split(&saved, "database_ns sleep_ns"), "750000 250000");
    let statement = &saved.json("summary t.tct")["statements"][0];
    assert_eq!(fields(statement, "executions wall_ns"), "3 3000000");
}

#[test]
fn a_rare_computation_is_not_spread_over_the_methods_of_short_requests() {
    let mut script = Script::new();
    add(&mut script, SAMPLE, 1, "r{ price{ c100 } }");
    add(&mut script, Calls::Unsampled, 8, "r{ c100 }");
    add(&mut script, Calls::Unsampled, 1, "r{ c500000 }");
    let methods = &script.save().json("methods t.tct")["methods"];
    assert_eq!(
        rows(methods, "method self_cpu_ns"),
        ["(calls not kept) 500000", "price 900", "r 0"]
    );
}

/// The requests with calls are a third slower than the others, and hold a connection throughout.
fn cold_sample() -> Saved {
    let mut script = Script::with_probe(2000.0, 2000.0);
    let words = format!(
        "r{{ {BORROW} pool:1 }} tiny{{ }} c420 {EXECUTE} sql:q c4 w800 }} give:1:1224 c2 }}"
    );
    add(&mut script, SAMPLE, 10, &words);
    add(&mut script, Calls::Unsampled, 90, "r{ c302 w600 }");
    script.save()
}

#[test]
fn a_transaction_has_one_figure_in_every_command() {
    let saved = cold_sample();
    let (summary, tree) = (saved.json("summary t.tct"), saved.json("tree t.tct"));
    let (buy, profile) = (&summary["transactions"][0], &saved.json("profile t.tct")["profiles"][0]);
    let number = |value: &Value| value.as_f64().unwrap();
    for time in ["cpu", "wall"] {
        let mean = number(&buy[format!("mean_{time}_ns")]);
        assert_near(&tree["transactions"][0][format!("{time}_ns")], mean * 100.0, 1e-5);
        assert_near(&profile[format!("total_{time}_ns")], mean, 1e-5);
    }
    let query = &tree["nodes"][1];
    assert_eq!(
        fields(&summary["statements"][0], "executions wall_ns"),
        fields(query, "calls wall_ns")
    );
    let hold = number(&summary["pools"][0]["mean_hold_ns"]) / number(&buy["mean_wall_ns"]);
    assert!((0.99..=1.0).contains(&hold), "{hold}");
}

#[test]
fn every_estimate_is_marked_and_no_exact_figure_is() {
    let saved = cold_sample();
    let marks = |command: &str, start: &str| {
        let text = saved.text(&format!("{command} t.tct"));
        let lines = text.lines().filter(|line| line.trim_start().starts_with(start));
        Vec::from_iter(lines.map(|line| line.matches('≈').count()))
    };
    assert_eq!(marks("summary", "buy"), [0, 3, 6]);
    assert_eq!(marks("summary", "≈100"), [3]);
    assert_eq!(marks("summary", "app.Pool"), [3]);
    assert_eq!(marks("profile", "db-io"), [5]);

    let mut script = Script::new();
    script.request("buy", 0.0, &stalled_query());
    assert!(!script.save().text("summary t.tct").contains('≈'));
}

#[test]
fn a_sleep_in_a_statement_has_one_cause_with_calls_and_without() {
    let mut script = Script::new();
    let query = format!("{EXECUTE} sql:q sleep w19000 q1000 moment }}");
    add(&mut script, SAMPLE, 2, &format!("r{{ {BORROW} pool:1 }} {query} give:1:20000 }}"));
    add(&mut script, Calls::Unsampled, 6, &format!("r{{ {EXECUTE} sql:q w20000 }} }}"));
    let saved = script.save();
    assert_eq!(split(&saved, "run_queue_ns database_ns sleep_ns"), "1000 19000 0");
    assert_eq!(rows(&saved.json("summary t.tct")["pools"], "mean_hold_ns"), ["20000"]);
}

/// All take 24 ms. The sample mostly sleeps, and the others wait for the database.
fn unlike_sample() -> Saved {
    let mut script = Script::new();
    let work = format!("nap{{ sleep w18000 moment }} load{{ {EXECUTE} sql:q q6000 }} }}");
    add(&mut script, SAMPLE, 2, &format!("r{{ {BORROW} pool:1 }} {work} give:1:24000 }}"));
    add(&mut script, Calls::Unsampled, 6, &format!("r{{ {EXECUTE} sql:q w24000 }} }}"));
    script.save()
}

#[test]
fn where_waits_stand_for_themselves_each_time_has_its_own_count() {
    let saved = unlike_sample();
    assert_eq!(rows(&saved.json("summary t.tct")["pools"], "mean_hold_ns"), ["24000"]);
    let nodes = rows(&saved.json("tree t.tct")["nodes"], "method calls wall_ns");
    for row in ["r 8 192000", "load 8 156000", "org.h2.Statement::execute 8 156000", "nap 2 36000"]
    {
        assert!(nodes.iter().any(|it| it == row), "{row}: {nodes:?}");
    }
    assert!(nodes.iter().all(|it| it.rsplit(' ').nth(1) != Some("0")), "{nodes:?}");
}

#[test]
fn a_statement_that_only_queued_in_the_sample_does_not_make_run_queue_of_the_others() {
    assert_eq!(split(&unlike_sample(), "run_queue_ns database_ns sleep_ns"), "6000 13500 4500");
}

#[test]
fn a_rare_request_with_calls_keeps_its_counts() {
    let mut script = Script::new();
    add(&mut script, SAMPLE, 1, "r{ load{ c100 } }");
    add(&mut script, Calls::Unsampled, 8, "r{ c100 }");
    add(&mut script, Calls::Extra, 1, &format!("r{{ all{{ {} }} }}", "load{ c9000 } ".repeat(50)));
    let nodes = rows(&script.save().json("tree t.tct")["nodes"], "method calls cpu_ns");
    assert_eq!(nodes, ["r 10 450900", "all 1 450000", "load 50 450000", "load 9 900"]);
}

/// Only the requests without calls wait in their tasks, so those waits stand for themselves.
#[test]
fn a_task_has_one_row_whoever_brings_its_waits() {
    let mut script = Script::new();
    for at in 0..10 {
        let (calls, first, wait) = match at {
            0 => (SAMPLE, "r{ give{ hand:1 } c100 }", 0),
            _ => (Calls::Unsampled, "r{ hand:1 c100 }", 100_000),
        };
        script.detail.calls = calls;
        let header = script.header(0.0);
        let mut wall = script.fragment(header, first);
        let tasks = ["timer{ c10 hand:2 }".to_owned(), format!("task{{ c2000 w{wait} }}")];
        for (giver, words) in (0..).zip(tasks) {
            let parent = Some(Parent { segment: SegmentId(giver), hand_off: giver + 1 });
            let next =
                FragmentHeader { segment: SegmentId(giver + 1), parent, start: wall, ..header };
            wall += script.fragment(next, &words);
        }
        let end = script.ending(header, "buy", wall);
        script.writer.end(&RequestEnd { segments: 3, ..end }).unwrap();
    }
    let nodes = rows(&script.save().json("tree t.tct")["nodes"], "method calls cpu_ns");
    let tasks = Vec::from_iter(nodes.iter().filter(|row| row.starts_with('t')));
    assert_eq!(tasks, ["timer 10 20100", "task 10 20000"]);
}

#[test]
fn a_loop_is_not_counted_by_the_few_of_its_statements_that_were_long() {
    let queries = format!("{EXECUTE} sql:item w6000 }} ").repeat(6);
    for (rest, expected) in [("w1000", &["6"][..]), ("w900000", &[])] {
        let summary =
            one_stall(Calls::Unsampled, &format!("r{{ {queries} {rest} }}")).json("summary t.tct");
        assert_eq!(rows(&summary["repeated_queries"], "max_executions"), expected);
    }
}

#[test]
fn a_model_has_rare_stalls_once_and_in_few_requests() {
    let mut script = Script::new();
    for at in 0..1000 {
        let (calls, words) = match at {
            _ if at % 250 == 125 => (Calls::Unsampled, stalled_query()),
            _ if at % 10 == 0 => (SAMPLE, format!("r{{ c100 {EXECUTE} sql:write w100 }} }}")),
            _ => (Calls::Unsampled, "r{ c100 w100 }".to_owned()),
        };
        script.detail.calls = calls;
        script.request("buy", f64::from(at) * 1e4, &words);
    }
    let saved = Saved::of(&script.closed_at(11e6));
    let found = saved.json("simulate t.tct --from 0s --requests 50000 --what-if replay=off");
    assert_near(&found["response"]["p50_ns"], 0.2e6, 0.05);
    assert_near(&found["response"]["mean_ns"], 4.2e6, 0.2);
    assert_near(&found["what_ifs"][0]["response"]["mean_ns"], 4.2e6, 0.05);
}

#[test]
fn diff_keeps_a_rare_wait() {
    for calls in [Calls::Unsampled, Calls::Extra, SAMPLE] {
        let saved = one_stall(calls, &stalled_query());
        let diff = saved.json("diff t.tct t.tct");
        let row = |list: &str, key: &str, name: &str| {
            diff[list].as_array().unwrap().iter().find(|it| it[key] == name).unwrap().clone()
        };
        let execute = row("methods", "method", "org.h2.Statement::execute");
        assert_near(&execute["self_wall_ns"]["after"], 10_009_900.0, 0.001);
        assert_near(&row("statements", "sql", "write")["executions"]["after"], 0.01, 0.02);

        let mut sides = [(); 2]
            .map(|()| Traces::open(&[saved.folder().join("t.tct")], &Options::default()).unwrap());
        let paths =
            diff::diff(sides.each_mut(), None, 0.1).unwrap().paths(sides.each_ref()).unwrap();
        let wall: f64 = paths.iter().map(|it| it.own[1][1]).sum();
        assert_near(&wall.into(), 10_109_900.0, 0.001);
    }
}
