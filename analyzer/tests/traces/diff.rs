//! `diff`, on traces whose differences are known by construction.

use std::fs;

use serde_json::{Value, json};
use tracecast_analyzer::analysis::diff::{Finding, diff};
use tracecast_analyzer::{Options, Traces};
use tracecast_trace::*;

use crate::fleet::launch;
use crate::script::*;

/// One launch with `count` requests of `buy`.
fn trace(pid: u32, count: u32, mut words: impl FnMut(u32) -> String) -> Script {
    let mut script = launch("web", pid);
    (0..count).for_each(|index| script.request("buy", f64::from(index) * 1e3, &words(index)));
    script
}

fn steady(words: &str) -> Script {
    trace(1, 40, |_| words.to_owned())
}

/// The folders `a` and `b`.
pub fn sides(
    before: impl IntoIterator<Item = Script>,
    after: impl IntoIterator<Item = Script>,
) -> Saved {
    let saved = Saved::of(b"");
    for (side, scripts) in [("a", Vec::from_iter(before)), ("b", Vec::from_iter(after))] {
        fs::create_dir(saved.folder().join(side)).unwrap();
        for (index, script) in scripts.into_iter().enumerate() {
            saved.write(&format!("{side}/{index}.tct"), script.bytes());
        }
    }
    saved
}

fn verdict(saved: &Saved, figure: &str) -> Value {
    saved.json("diff a b")["transactions"][0][figure]["verdict"].clone()
}

#[test]
fn a_slowdown_is_per_request_and_is_traced_to_its_method() {
    let after = trace(2, 100, |_| "run{ pack{ c500 } price{ c700 } }".to_owned());
    let saved = sides([steady("run{ price{ c500 } pack{ c500 } }")], [after]);
    let diff = saved.json("diff a b");
    let cpu = json!({"before": 1_000_000, "after": 1_200_000, "change": 0.2, "margin": 100_000, "verdict": "higher"});
    assert_eq!(diff["transactions"][0]["cpu_ns"], cpu);
    let methods = diff["methods"].as_array().unwrap();
    assert_eq!(rows(&diff["methods"], "method")[0], "price");
    assert_eq!(
        Vec::from_iter(methods.iter().map(|it| &it["self_cpu_ns"]["verdict"])),
        ["higher", "noise", "noise"]
    );
    assert_eq!(diff["changes"], 4);
    assert_eq!(saved.json("diff b a")["transactions"][0]["cpu_ns"]["verdict"], "lower");
    assert_eq!(saved.json("diff a b --noise 25%")["changes"], 2);
    assert_has(
        &saved.text("diff a b"),
        "app.A::price  self CPU   500 us  700 us  +40.0%  ±10.0%  higher\n",
    );
    assert_has(&saved.text("diff a b --format csv"), ",cpu_ns.before,");
}

#[test]
fn a_method_that_only_one_level_probes_is_neither_new_nor_gone() {
    let mut hooks = steady("run{ c1000 }");
    hooks.record(Level::Hooks);
    let saved = sides([hooks], [steady("run{ price{ c500 } c500 }")]);
    for command in ["diff a b", "diff b a"] {
        let diff = saved.json(command);
        assert_eq!((&diff["methods"], &diff["changes"]), (&json!([]), &json!(0)));
        assert_eq!(diff["transactions"][0]["cpu_ns"]["verdict"], "noise");
        assert_has(&saved.complaint(command, 0), "differ in level, so methods are not compared");
    }
}

#[test]
fn the_closest_limit_decides_and_one_that_cannot_be_checked_fails() {
    let query = format!("{EXECUTE} sql:one }}");
    let before = steady(&format!("run{{ c100 {query} own:bytecodes:1000 }}"));
    let after = steady(&format!("run{{ c120 {query} {EXECUTE} sql:two }} own:bytecodes:1001 }}"));
    let saved = sides([before], [after]);
    let failures = |limits: &str| {
        let output = saved.run(&format!("diff a b --format json --fail-over {limits}"));
        let found =
            rows(&serde_json::from_slice::<Value>(&output.stdout).unwrap()["failures"], "figure");
        assert_eq!(output.status.code(), Some(i32::from(!found.is_empty())));
        found.join(" ")
    };
    assert_eq!(failures("10%"), "wall_ns cpu_ns calls statements");
    assert_eq!(failures("20%"), "calls statements");
    assert_eq!(failures("100%"), "");
    assert_eq!(failures("time=10%,wall=30%"), "cpu_ns");
    assert_eq!(failures("bytecodes=0% --fail-over 200%"), "bytecodes");
    saved.text("diff b a --fail-over 0%");
    assert_has(&saved.complaint("diff a b --fail-over cycles=5%", 1), "cannot check cycles");
    for limit in ["10", "time=", "=-1%", "NaN%"] {
        assert_has(
            &saved.complaint(&format!("diff a b --fail-over {limit}"), 2),
            "write a percentage",
        );
    }
    let diff = saved.json("diff a b");
    assert_eq!(rows(&diff["statements"], "sql"), ["two", "one"]);
    assert_eq!(diff["methods"][0]["self_bytecodes"]["after"], 1001);
    assert_has(&saved.text("diff a b"), "new");
}

#[test]
fn scatter_and_a_launchs_luck_are_noise_but_a_fifth_more_is_not() {
    let mut state = 7u64;
    let mut uniform = move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    };
    let mut record = |pid, factor: f64| {
        let luck = factor * (0.97 + 0.06 * uniform());
        trace(pid, 2000, |_| {
            let calls =
                (0..10).map(|it| format!("m{it}{{ c{:.0} }} ", -100.0 * luck * uniform().ln()));
            let calls: String = calls.collect();
            format!("run{{ {calls} {} }}", "rare{ } ".repeat((uniform() * 3.0) as usize))
        })
    };
    for _ in 0..5 {
        assert_eq!(sides([record(1, 1.0)], [record(2, 1.0)]).json("diff a b")["changes"], 0);
        assert_eq!(verdict(&sides([record(1, 1.0)], [record(2, 1.2)]), "cpu_ns"), "higher");
    }
}

#[test]
fn several_launches_measure_the_noise() {
    let launches = |times: [u32; 4]| times.map(|it| trace(it, 10, |_| format!("run{{ c{it} }}")));
    let close = sides(launches([1000, 1001, 1002, 1003]), launches([1070, 1071, 1072, 1073]));
    assert_eq!(verdict(&close, "cpu_ns"), "higher");
    let wild = sides(launches([800, 900, 1100, 1200]), launches([1000, 1100, 1300, 1400]));
    assert_eq!(verdict(&wild, "cpu_ns"), "noise");
    assert_has(&wild.complaint("diff a b --fail-over 10%", 0), "cannot be told from noise");
}

#[test]
fn a_cold_start_neither_hides_a_slowdown_nor_passes_for_one() {
    let cold = |first, rest| {
        trace(1, 30, move |it| format!("run{{ c{} }}", if it == 0 { first } else { rest }))
    };
    let diff = sides([cold(90_000, 100)], [cold(50_000, 120)]).json("diff a b");
    assert_eq!(diff["transactions"][0]["warm_up_requests"], json!({"before": 1, "after": 1}));
    assert_eq!(fields(&diff["transactions"][0]["cpu_ns"], "change verdict"), "0.2 higher");
    assert_eq!(sides([cold(100, 100)], [cold(50_000, 100)]).json("diff a b")["changes"], 0);
}

#[test]
fn waiting_for_a_core_is_no_change_but_waiting_for_the_database_is() {
    let record = |wait: &str| steady(&format!("run{{ c100 {EXECUTE} sql:one w100 {wait} }} }}"));
    assert_eq!(sides([record("")], [record("q200")]).json("diff a b")["changes"], 0);
    assert_eq!(verdict(&sides([record("")], [record("w200")]), "wall_ns"), "higher");
}

#[test]
fn few_requests_are_not_judged_but_for_a_programs_counts() {
    let once = |task: &str, words: &str| {
        let mut script = Script::new();
        script.record(Recording {
            settings: vec![("task".into(), task.into())],
            ..Recording::default()
        });
        script.request("main", 0.0, words);
        [script]
    };
    let (short, long) = ("run{ c100 }", "run{ c900 more{ } }");
    let server = sides(once("requests", short), once("requests", long));
    assert_eq!([verdict(&server, "cpu_ns"), verdict(&server, "calls")], ["unknown"; 2]);
    assert_has(&server.text("diff a b"), "Nothing could be compared");
    assert_has(&server.complaint("diff a b --fail-over 10%", 1), "at least 5 requests");
    let program = sides(once("program", short), once("program", long));
    assert_eq!([verdict(&program, "cpu_ns"), verdict(&program, "calls")], ["unknown", "higher"]);
    let mixed = sides(once("requests", short), once("program", short));
    assert_has(&mixed.complaint("diff a b", 0), "task is `requests` before and `program` after");
}

#[test]
fn a_transaction_on_one_side_is_listed_and_a_proxys_number_is_no_change() {
    let mut after = steady("run{ jdk.proxy3.$Proxy9::go{ c9 } a.B$$EnhancerByCGLIB$$7f::go{ } }");
    after.request("sell", 0.0, "run{ c5 }");
    let saved = sides(
        [steady("run{ jdk.proxy2.$Proxy12::go{ c9 } a.B$$EnhancerByCGLIB$$3c::go{ } }")],
        [after],
    );
    let diff = saved.json("diff a b");
    assert_eq!(
        (&diff["changes"], &diff["transactions"][1]["cpu_ns"]["before"]),
        (&json!(0), &Value::Null)
    );
    assert_has(&saved.text("diff a b"), "Only after: sell\n");
    assert_eq!(rows(&saved.json("diff a b -t sell")["transactions"], "name"), ["sell"]);
    assert_has(&saved.complaint("diff a b -t nope", 1), "no transaction matches");
}

#[test]
fn a_sample_of_calls_compares_with_all_of_them() {
    let words = format!("run{{ price{{ c100 }} {EXECUTE} sql:one }} }}");
    let mut sampled = launch("web", 2);
    for index in 0..200 {
        let (calls, words) = match index % 10 {
            0 => (Calls::Sample { one_in: 10 }, words.as_str()),
            _ => (Calls::Unsampled, "run{ c100 }"),
        };
        sampled.detail.calls = calls;
        sampled.request("buy", 0.0, words);
    }
    let diff = sides([steady(&words)], [sampled]).json("diff a b");
    assert_eq!(fields(&diff["transactions"][0]["statements"], "after verdict"), "1 noise");
    assert_eq!(diff["changes"], 0);
}

#[test]
fn a_method_whose_probes_the_budget_removed_on_one_side_is_hidden_on_both() {
    let mut after = steady("run{ c100 }");
    let methods = vec![after.method("tiny")];
    after.record(Untraced { methods, ..Untraced::default() });
    assert_eq!(sides([steady("run{ c50 tiny{ c50 } }")], [after]).json("diff a b")["changes"], 0);
}

#[test]
fn the_flame_graph_has_both_trees_per_request_without_the_warm_up() {
    let after = trace(2, 20, |index| {
        let price = if index == 0 { 90_000 } else { 700 };
        format!("run{{ pack{{ c500 }} price{{ c{price} <img>{{ w3 }} }} }}")
    });
    let saved = sides([steady("run{ price{ c500 } pack{ c500 } gone{ c1 } }")], [after]);
    let open = |side| Traces::open(&[saved.folder().join(side)], &Options::default()).unwrap();
    let (mut a, mut b) = (open("a"), open("b"));
    let paths = diff([&mut a, &mut b], None, 0.1).unwrap().paths([&a, &b]).unwrap();
    let lines = paths.iter().map(|it| {
        let name = it.name.trim_start_matches("app.A::");
        let findings = it.findings.map(|finding| match finding {
            Finding::Noise => "-",
            Finding::Own => "own",
            Finding::Total => "total",
        });
        format!("{} {name} {:?} {}", it.depth, it.own, findings.join(" "))
    });
    let expected = [
        "0 buy [[0, 0, 0], [0, 0, 0]] total total -",
        "1 run [[0, 0, 1], [0, 0, 1]] total total total",
        "2 gone [[1000, 1000, 1], [0, 0, 0]] - - own",
        "2 pack [[500000, 500000, 1], [500000, 500000, 1]] - - -",
        "2 price [[500000, 500000, 1], [700000, 700000, 1]] own own total",
        "3 <img> [[0, 0, 0], [0, 3000, 1]] - - own",
    ];
    assert_eq!(Vec::from_iter(lines.map(|line| line.replace(".0", ""))), expected);

    // A failed gate is when the page is most wanted.
    saved.complaint("diff a b -o diff.html --fail-over 10%", 1);
    let page = fs::read_to_string(saved.folder().join("diff.html")).unwrap();
    assert!(page.contains("+40.0%") && page.contains("id=\"calls\"") && !page.contains("<img>"));
    assert_has(&saved.complaint("diff a b -o a/0.tct --overwrite", 1), "is a trace");
}
