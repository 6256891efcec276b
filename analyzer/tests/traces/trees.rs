//! `tree` and `methods`: counts, times and compensation.

use tracecast_trace::{FragmentHeader, FragmentState, MAX_DEPTH, Outcome};

use crate::script::*;

const TIMES: &str = "method level calls wall_ns cpu_ns self_wall_ns self_cpu_ns";

fn shop() -> Saved {
    let mut script = Script::new();
    for start in [0.0, 1000.0] {
        script.request("buy", start, "run{ c10 lib.B::b{ c20 w30 x{ c1 } }! c5 x{ c2 } x{ c2 } }");
    }
    script.request("home", 2000.0, "run{ c8 }");
    script.save()
}

#[test]
fn an_interval_belongs_to_the_call_that_was_open_before_its_event() {
    let nodes = &shop().json("tree t.tct")["nodes"];
    let expected = [
        "run 0 2 140 80 30 30",
        "lib.B::b 1 2 102 42 100 40",
        "x 2 2 2 2 2 2",
        "x 1 4 8 8 8 8",
        "run 0 1 8 8 8 8",
    ];
    assert_eq!(rows(nodes, TIMES), expected);
    let places = ["0 null buy 0", "1 0 buy 2", "2 1 buy 0", "3 0 buy 0", "4 null home 0"];
    assert_eq!(rows(nodes, "id parent transaction exceptions"), places);
}

#[test]
fn filters_select_by_transaction_depth_share_class_and_time() {
    let shop = shop();
    let nodes = |filter: &str| {
        rows(&shop.json(&format!("tree t.tct {filter}"))["nodes"], "method calls self_wall_ns")
    };
    assert_eq!(nodes("-t h*"), ["run 1 8"]);
    assert_eq!(nodes("-t buy --depth 0"), ["run 2 30"]);
    assert_eq!(nodes("-t buy --min-share 11%"), ["run 2 30", "lib.B::b 2 100"]);
    assert_eq!(nodes("-t buy --class app.*"), ["run 2 130", "x 6 10"]);
    assert_eq!(nodes("--from 1ms --to 2ms --depth 0"), ["run 1 15"]);
    assert_has(&shop.complaint("tree t.tct -t sell", 1), "there are: buy, home");
}

#[test]
fn probe_cost_comes_out_of_callee_and_caller_and_raw_leaves_it_in() {
    let mut script = Script::with_probe(1000.0, 2000.0);
    script.request("t", 0.0, "run{ c20 x{ c5 a2 w10 } x{ c5 } moment }");
    let saved = script.save();
    // run: 20 - 1 inside - 2 * 2 outside - 1.5 for the note. x: 12 - 2 agent - 2 * 1 inside.
    let net = ["run 0 1 31.5 21.5 13.5 13.5", "x 1 2 18 8 18 8"];
    assert_eq!(rows(&saved.json("tree t.tct")["nodes"], TIMES), net);
    let raw = ["run 0 1 42 32 20 20", "x 1 2 22 12 22 12"];
    assert_eq!(rows(&saved.json("tree t.tct --raw")["nodes"], TIMES), raw);
    let means = |line| rows(&saved.json(line)["transactions"], "mean_wall_ns mean_cpu_ns");
    assert_eq!(means("summary t.tct"), ["31.5 21.5"]);
    assert_eq!(means("summary t.tct --raw"), ["42 32"]);
}

#[test]
fn sums_are_clamped_and_single_calls_are_not() {
    let mut script = Script::with_probe(2000.0, 0.0);
    script.request("t", 0.0, "run{ c50 x{ c1 } y{ c1 } }");
    script.request("t", 100.0, "run{ c50 x{ c11 } y{ c1 } }");
    let saved = script.save();
    let nodes = &saved.json("tree t.tct")["nodes"];
    assert_eq!(rows(nodes, "method cpu_ns self_cpu_ns"), ["run 104 96", "x 8 8", "y 0 0"]);
    let text = saved.text("tree t.tct");
    let marked: Vec<bool> =
        text.lines().filter(|it| it.contains("app.A")).map(|it| it.contains('~')).collect();
    assert_eq!(marked, [false, false, true]);
}

#[test]
fn a_method_with_two_ids_or_in_two_traces_is_one_node() {
    let (mut first, mut second) = (Script::new(), Script::new());
    first.request("t", 0.0, "run{ close{ c1 } close@pool-return/db-prep{ c2 } }");
    second.method("other");
    second.request("t", 0.0, "run{ close{ c4 } }");
    let saved = first.save();
    saved.write("u.tct", second.bytes());
    for line in ["tree .", "tree t.tct u.tct", "tree . t.tct"] {
        assert_eq!(
            rows(&saved.json(line)["nodes"], "method calls cpu_ns"),
            ["run 2 7", "close 3 7"]
        );
    }
}

#[test]
fn a_recursive_method_counts_its_outermost_calls_once() {
    let mut script = Script::new();
    script.request("t", 0.0, "f{ c1 g{ c2 f{ c4 } } }");
    let methods = &script.save().json("methods t.tct")["methods"];
    assert_eq!(rows(methods, "method calls cpu_ns self_cpu_ns"), ["f 2 7 5", "g 1 6 2"]);
}

#[test]
fn fragments_of_segments_interleave() {
    let mut script = Script::new();
    let (a, b) = (script.header(0.0), script.header(0.0));
    let spilled = FragmentState::Spilled;
    script.fragment(FragmentHeader { state: spilled, ..a }, "run{ c1 x{");
    script.fragment(FragmentHeader { state: spilled, ..b }, "run{ c2 y{");
    for (header, words) in [(a, "c4 } }"), (b, "c8 } }")] {
        script.fragment(FragmentHeader { sequence: 1, ..header }, words);
        let end = script.ending(header, "t", micros(10.0));
        script.writer.end(&end).unwrap();
    }
    let nodes = &script.save().json("tree t.tct")["nodes"];
    assert_eq!(rows(nodes, "method level cpu_ns"), ["run 0 15", "y 1 8", "x 1 4"]);
}

#[test]
fn a_program_that_exits_inside_main_has_a_marked_tree_and_no_mean() {
    let mut script = Script::new();
    let state = FragmentState::Running { wall: micros(100.0), cpu: Some(micros(40.0)) };
    let header = FragmentHeader { state, ..script.header(0.0) };
    script.fragment(header, "main{ c10 x{ c5 } work{");
    let saved = script.save();
    let nodes = rows(&saved.json("tree t.tct")["nodes"], "method wall_ns cpu_ns unfinished_calls");
    assert_eq!(nodes, ["main 100 40 1", "work 85 25 1", "x 5 5 0"]);
    assert_has(&saved.text("tree t.tct"), "app.A::main [1 unfinished]");
    assert_eq!(fields(&saved.json("info t.tct"), "requests truncated"), "1 false");
    let summary = &saved.json("summary t.tct")["transactions"];
    assert_eq!(rows(summary, "name requests mean_wall_ns unfinished_wall_ns"), ["main 1 null 100"]);
}

#[test]
fn work_that_outlives_the_trace_leaves_its_request_unfinished_and_is_no_loss() {
    let mut script = Script::new();
    let first = script.header(0.0);
    script.fragment(first, "run{ c10 hand:1 }");
    let state = FragmentState::Running { wall: micros(100.0), cpu: Some(micros(40.0)) };
    let parent = Some(tracecast_trace::Parent { segment: first.segment, hand_off: 1 });
    let segment = tracecast_trace::SegmentId(1);
    script.fragment(FragmentHeader { segment, parent, state, ..first }, "task{");
    let end = script.ending(first, "t", micros(10.0));
    script.writer.end(&tracecast_trace::RequestEnd { segments: 2, ..end }).unwrap();
    script.request("t", 0.0, "run{ c4 }");
    let saved = script.save();
    let info = saved.json("info t.tct");
    assert_eq!(fields(&info, "requests unfinished_requests incomplete_requests"), "2 1 0");
    let summary = &saved.json("summary t.tct")["transactions"][0];
    assert_eq!(fields(summary, "timed_requests mean_wall_ns max_wall_ns mean_cpu_ns"), "2 7 10 4");
    assert_has(&saved.text("summary t.tct"), "but for the wall time of 1 that had answered.");
}

#[test]
fn requests_that_are_not_whole_are_counted_and_kept_out_of_means() {
    let mut script = Script::new();
    script.request("t", 0.0, "run{ c10 }");
    script.request_with("t", 0.0, "run{ c500 }", |end| end.segments = 2);
    script.request_with("t", 0.0, "run{ c700 }", |end| end.outcome = Outcome::Expired);
    let gap = script.header(0.0);
    script.fragment(FragmentHeader { state: FragmentState::Spilled, ..gap }, "run{ c900 x{");
    script.fragment(FragmentHeader { sequence: 2, ..gap }, "}");
    let end = script.ending(gap, "t", micros(900.0));
    script.writer.end(&end).unwrap();
    script.record(tracecast_trace::Losses { dropped_requests: 7 });
    let saved = script.save();
    let keys = "requests incomplete_requests expired_requests mean_wall_ns mean_cpu_ns";
    assert_eq!(rows(&saved.json("summary t.tct")["transactions"], keys), ["4 2 1 10 10"]);
    for command in ["info", "summary", "tree", "methods", "profile", "slow", "threads"] {
        let line = format!("{command} t.tct");
        assert_has(&saved.text(&line), "4 requests (1 expired, 2 incomplete), 7 dropped");
        assert_has(&saved.complaint(&line, 0), "2 requests lost a fragment");
    }
}

#[test]
fn the_deepest_chain_works_in_every_command() {
    let depth = MAX_DEPTH as usize;
    let mut script = Script::new();
    script.request(
        "t",
        0.0,
        &format!("{} g{{ folded:9 sleep w100 }} {}", "f{ c1 ".repeat(depth), "} ".repeat(depth)),
    );
    let saved = script.save();
    let tree = saved.json("tree t.tct");
    assert_eq!(fields(&tree["nodes"][0], "cpu_ns"), depth.to_string());
    assert_eq!(fields(&tree["nodes"][depth], "level calls"), format!("{depth} 9"));
    assert!(saved.text("tree t.tct --min-share 0").lines().all(|line| line.len() < 120));
    for line in ["info", "summary", "methods", "profile", "slow", "threads", "model", "diff t.tct"]
    {
        assert!(!saved.text(&format!("{line} t.tct")).is_empty());
    }
    let exports = ["folded", "pprof", "perfetto", "otlp", "parquet"];
    let exports = exports.map(|format| format!("export --format {format} -o {format}"));
    for line in exports.iter().map(String::as_str).chain(["report -o t.html"]) {
        saved.text(&format!("{line} t.tct"));
    }
    for line in ["native", "phases", "memory"] {
        let code = saved.run(&format!("{line} t.tct")).status.code();
        assert!(matches!(code, Some(0 | 1)), "{line}: {code:?}");
    }
    assert_has(&saved.text("why t.tct 1"), "ran on the CPU for 16.4 ms");
}
