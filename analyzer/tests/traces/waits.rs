//! The split of wall time, work on other threads, and the rest of `summary` and `threads`.

use proptest::prelude::*;
use tracecast_analyzer::{Options, Traces};
use tracecast_trace::*;

use crate::script::*;

const PARTS: &str = "cpu_ns run_queue_ns lock_ns pool_ns database_ns replication_ns \
                     other_remote_ns sleep_ns gc_pause_ns remainder_ns";

fn split(script: Script) -> String {
    fields(&script.save().json("summary t.tct")["transactions"][0]["split"], PARTS)
}

/// A request whose first segment hands off the others, each with its start.
pub fn spread(script: &mut Script, wall: f64, first: &str, others: &[(f64, &str)]) {
    let header = script.header(0.0);
    for (number, &(start, words)) in (1..).zip(others) {
        let parent = Some(Parent { segment: SegmentId(0), hand_off: number });
        let (segment, start) = (SegmentId(number), micros(start));
        script.fragment(FragmentHeader { segment, start, parent, ..header }, words);
    }
    script.fragment(header, first);
    let end = script.ending(header, "t", micros(wall));
    script.writer.end(&RequestEnd { segments: others.len() as u32 + 1, ..end }).unwrap();
}

#[test]
fn each_planted_wait_lands_in_its_own_part() {
    let mut script = Script::new();
    script.config("[[category]]\nname = 'queue'\nmethods = ['*::take']\nwait = 'remote'");
    let words = format!(
        "run{{ c1 q2 lock:1 w3 moment {BORROW} pool:1 lock:2 w4 }} {EXECUTE} w5 }} \
         save@call/repl-prep{{ {EXECUTE} w6 }} }} get@call/http-io{{ signal w3 }} take{{ w4 }} \
         get@call/http-io{{ sleep w8 }} signal w4 moment w6 }}"
    );
    script.request("t", 0.0, &words);
    assert_eq!(split(script), "1 2 3 4 5 6 7 8 0 10");
}

#[test]
fn opening_a_connection_is_the_databases_even_inside_a_pool_and_counts_once() {
    let connect = "org.h2.Driver::connect@pool-borrow/db-io{";
    let script = || {
        let mut script = Script::new();
        let words = format!("run{{ {BORROW} pool:1 w4 {connect} w5 }} }} {connect} w6 }} }}");
        script.request("t", 0.0, &words);
        script
    };
    assert_eq!(split(script()), "0 0 0 4 11 0 0 0 0 0");
    let summary = script().save().json("summary t.tct");
    assert_eq!(summary["transactions"][0]["jdbc_calls"]["connect"], 2.0);
}

#[test]
fn a_gc_pause_comes_before_the_run_queue_and_the_cause() {
    let mut script = Script::new();
    script.record(GcPause { start: micros(1200.0), length: micros(300.0) });
    script.request("t", 1000.0, &format!("run{{ c100 {EXECUTE} w900 q100 }} }}"));
    assert_eq!(split(script), "100 100 0 0 600 0 0 0 300 0");
}

#[test]
fn the_run_queue_is_estimated_cause_by_cause_or_else_unknown() {
    let unmeasured = |script: &mut Script| {
        script.detail.run_queue = false;
        script.request("t", 0.0, &format!("run{{ {EXECUTE} w200 }} sleep w1000 }}"));
    };
    let mut script = Script::new();
    script.request("t", 0.0, &format!("run{{ {EXECUTE} w150 q50 }} sleep w1000 }}"));
    unmeasured(&mut script);
    assert_eq!(split(script), "0 50 0 0 150 0 0 1000 0 0");
    let mut script = Script::new();
    unmeasured(&mut script);
    assert_eq!(split(script), "0 null 0 0 200 0 0 1000 0 0");
}

#[test]
fn handed_off_work_adds_cpu_and_explains_the_wait_for_it() {
    let mut script = Script::new();
    let query = format!("task{{ c300 {EXECUTE} w600 }} }}");
    let first = "run{ submit{ hand:1 hand:2 } c400 signal w800 }";
    spread(&mut script, 1200.0, first, &[(100.0, &query), (100.0, "task{ c1000 }")]);
    let saved = script.save();
    let keys = "method level handed_off wall_ns cpu_ns self_wall_ns";
    let nodes = rows(&saved.json("tree t.tct --depth 2")["nodes"], keys);
    assert_eq!(
        nodes,
        ["run 0 false 1200 1700 1200", "submit 1 false 0 1300 0", "task 2 true 1900 1300 1300"]
    );
    let filtered = &saved.json("tree t.tct --class *::run;*::execute")["nodes"];
    assert_eq!(rows(filtered, "handed_off wall_ns cpu_ns"), ["false 1200 1700", "true 600 0"]);
    let summary = &saved.json("summary t.tct")["transactions"][0];
    assert_eq!(fields(summary, "mean_wall_ns mean_cpu_ns"), "1200 1700");
    assert_eq!(fields(&summary["split"], PARTS), "500 0 0 0 600 0 0 0 0 100");
}

#[test]
fn an_asynchronous_request_is_split_up_to_its_answer_only() {
    let mut script = Script::new();
    spread(
        &mut script,
        1000.0,
        "run{ c100 hand:1 }",
        &[(300.0, "later{ sleep w600 moment c900 }")],
    );
    assert_eq!(split(script), "200 0 0 0 0 0 0 600 0 200");
}

#[test]
fn thousands_of_tasks_are_merged_with_their_sums_intact() {
    const TASKS: u32 = 5000;
    let mut script = Script::new();
    let header = script.header(0.0);
    let hand_offs: String = (1..=TASKS).map(|number| format!("hand:{number} ")).collect();
    let first = FragmentHeader { state: FragmentState::Spilled, ..header };
    script.fragment(first, &format!("run{{ submit{{ {hand_offs} }}"));
    for number in 1..=TASKS {
        let parent = Some(Parent { segment: SegmentId(0), hand_off: number });
        let (segment, start) = (SegmentId(number), micros(f64::from(number - 1) * 100.0));
        let task =
            format!("task{{ c10 {}{{ lock:1 w80 }} }}", ["even", "odd"][number as usize % 2]);
        script.fragment(FragmentHeader { segment, start, parent, ..header }, &task);
    }
    script.fragment(FragmentHeader { sequence: 1, ..header }, "signal w500000 }");
    let end = script.ending(header, "t", micros(500e3));
    script.writer.end(&RequestEnd { segments: TASKS + 1, ..end }).unwrap();
    let saved = script.save();

    let traces = Traces::open(&[saved.folder().to_owned()], &Options::default()).unwrap();
    traces.replay(|request| assert!(request.segments.len() <= 1025)).unwrap();
    let nodes = rows(&saved.json("tree t.tct")["nodes"], "method level calls cpu_ns");
    assert_eq!(nodes[2..], ["task 2 5000 50000", "odd 3 2500 0", "even 3 2500 0"]);
    let summary = saved.json("summary t.tct");
    assert_eq!(
        fields(&summary["transactions"][0]["split"], PARTS),
        "50000 0 400000 0 0 0 0 0 0 50000"
    );
    assert_eq!(rows(&summary["locks"], "waits wait_ns"), ["5000 400000"]);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_parts_sum_to_the_wall_time(
        segments in prop::collection::vec(
            (0..900_u32, prop::collection::vec((0..5_usize, 0..300_u32), 1..6)),
            1..4,
        ),
        wall in 1..2000_u32,
    ) {
        let words = |steps: &[(usize, u32)]| {
            let kinds = ["moment c", "sleep w", "signal w", "lock:1 q", "moment w"];
            let steps = steps.iter().map(|(kind, time)| format!("{}{time}", kinds[*kind]));
            format!("run{{ {} }}", steps.collect::<Vec<_>>().join(" "))
        };
        let all: Vec<_> =
            segments.iter().map(|(start, steps)| (f64::from(*start), words(steps))).collect();
        let others: Vec<_> =
            all[1..].iter().map(|(start, words)| (*start, words.as_str())).collect();
        let mut script = Script::new();
        script.record(GcPause { start: micros(200.0), length: micros(70.0) });
        spread(&mut script, wall.into(), &all[0].1, &others);
        let summary = &script.save().json("summary t.tct")["transactions"][0];
        let sum: u64 = PARTS.split(' ').map(|key| summary["split"][key].as_u64().unwrap()).sum();
        prop_assert_eq!(sum, u64::from(wall) * 1000);
        prop_assert_eq!(&summary["mean_wall_ns"], sum);
    }
}

#[test]
fn errors_and_percentiles_are_counted() {
    let mut script = Script::new();
    let class = script.text("app.Oops");
    for time in 1..=100 {
        script.request_with("t", 0.0, &format!("run{{ c{time} }}"), |end| match time {
            1 => end.status = Some(499),
            2 => end.status = Some(500),
            100 => end.outcome = Outcome::Threw(class),
            99 => end.trace_parent = Some(TraceParent { trace: [0xab; 16], span: [1; 8] }),
            _ => {}
        });
    }
    let saved = script.save();
    let summary = &saved.json("summary t.tct")["transactions"][0];
    assert_eq!(fields(summary, "requests errors max_wall_ns"), "100 2 100");
    assert_near(&summary["p90_wall_ns"], 90e3, 0.001);
    let slowest = rows(&saved.json("slow t.tct -n 2")["slowest"], "id wall_ns exception trace_id");
    assert_eq!(
        slowest,
        ["100 100 app.Oops null".to_owned(), format!("99 99 null {}", "ab".repeat(16))]
    );
}

#[test]
fn a_statement_in_a_loop_is_an_n_plus_one_query_and_scattered_ones_are_not() {
    let mut script = Script::new();
    let find = |site: &str, sql: &str| {
        format!("{site}{{ {EXECUTE} sql:{sql} w10 }} next@jdbc-fetch/db-io{{ }} }} ")
    };
    let scattered: String = ["a", "b", "c", "d", "e"].map(|site| find(site, "few")).concat();
    script.request(
        "t",
        0.0,
        &format!("run{{ list{{ {} }} {scattered} }}", find("find", "many").repeat(6)),
    );
    let summary = script.save().json("summary t.tct");
    assert_eq!(rows(&summary["statements"], "sql executions wall_ns"), ["many 6 60", "few 5 50"]);
    let keys = "sql site loop_site requests max_executions";
    assert_eq!(rows(&summary["repeated_queries"], keys), ["many find list 1 6"]);
    assert_eq!(
        fields(&summary["transactions"][0]["jdbc_calls"], "execute fetch commit"),
        "11.0 11.0 0.0"
    );
}

#[test]
fn a_repeated_query_costs_all_that_its_statements_do() {
    let mut script = Script::new();
    let prepare = "org.h2.Connection::prepareStatement@jdbc-prepare/db-io{ sql:item w10 }";
    let find = format!("find{{ {prepare} {EXECUTE} sql:item w7 app.Log::slow{{ c3 }} }} }} ");
    script.request("t", 0.0, &format!("list{{ {} }}", find.repeat(6)));
    let summary = script.save().json("summary t.tct");
    assert_eq!(rows(&summary["statements"], "executions prepares wall_ns"), ["6 6 120"]);
    assert_eq!(rows(&summary["repeated_queries"], "max_executions wall_ns"), ["6 120"]);
}

#[test]
fn mean_holds_come_only_from_segments_that_note_them_all() {
    let mut script = Script::new();
    let resource = script.resource("app.Pool", "1");
    script.record(Pool { resource, size: Some(8) });
    script.request("t", 0.0, &format!("run{{ {BORROW} pool:1 }} c10 unlock:10:4 give:1:10 }}"));
    script.detail.all_holds = false;
    script.request(
        "t",
        0.0,
        &format!(
            "run{{ {BORROW} pool:1 w60 }} lock:10 w30 moment c900 unlock:10:900 give:1:930 }}"
        ),
    );
    let summary = script.save().json("summary t.tct");
    let keys = "pool size borrows mean_wait_ns mean_hold_ns";
    assert_eq!(rows(&summary["pools"], keys), ["app.Pool@1 8 2 30 470"]);
    let keys = "lock site waits wait_ns holds_per_request mean_hold_ns max_hold_ns";
    assert_eq!(rows(&summary["locks"], keys), ["app.Lock@a run 1 30 1.0 4 900"]);
}

#[test]
fn a_threads_timeline_joins_the_kernels_samples_and_its_requests() {
    let mut script = Script::new();
    script.record(Thread { id: ThreadId(0), os_id: 9, name: "http-worker-number-1".into() });
    let name = script.text("http-worker-num");
    for (at, cpu) in [(250e3, 200), (500e3, 200), (1e6, 220)] {
        let threads =
            vec![ThreadSample { os_id: 9, name, cpu: Nanos(cpu * 1_000_000), run_queue: Nanos(0) }];
        script.record(ThreadSamples { at: micros(at), threads });
    }
    script.request("t", 500e3, "run{ lock:1 w300000 }");
    let saved = script.save();
    assert_eq!(
        rows(&saved.json("threads t.tct")["threads"], "name cpu_ns segments"),
        ["http-worker-number-1 220000 1"]
    );
    assert_has(&saved.text("threads t.tct --buckets 4"), "  C.Ll\n");
}

#[test]
fn locks_of_one_request_that_nobody_waited_for_share_a_row() {
    let mut script = Script::new();
    for lock in 1..=3 {
        script.request("t", 0.0, &format!("run{{ c90 unlock:[I@{lock}:{lock}0 }}"));
    }
    for _ in 0..2 {
        script.request("t", 0.0, "run{ c90 unlock:[I@4:5 }");
    }
    script.request("t", 0.0, "run{ lock:[I@5 w90 moment c9 unlock:[I@5:9 }");
    script.request("t", 0.0, "other{ c90 unlock:[I@6:2 unlock:[[La.B;@7:1 }");
    let locks = &script.save().json("summary t.tct")["locks"];
    assert_eq!(
        rows(locks, "lock site instances mean_hold_ns"),
        [
            "int[]@5 run 1 9",
            "int[] (3 locks) run 3 20",
            "int[]@4 run 1 5",
            "int[]@6 other 1 2",
            "a.B[][]@7 other 1 1"
        ]
    );
}
