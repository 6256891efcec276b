//! Both steps of `tracecast phases`.

use serde_json::{Value, json};
use tracecast_control::Settings;
use tracecast_trace::{
    CollectorSample, CounterUse, Counters, FragmentHeader, FragmentState, Nanos, ProbeCost,
    Recording,
};

use crate::script::{Saved, Script, assert_has, assert_near, fields, micros, rows};

fn recording(settings: &[(&str, &str)], config: Option<&str>) -> Recording {
    let settings = settings.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    Recording { settings: settings.collect(), config: config.map(Into::into), ..Default::default() }
}

/// A counted call is taken to cost 4 us, so the usual least mean is 400 us.
fn first_run(words: &str) -> Saved {
    let mut script = Script::new();
    script.record(ProbeCost { inside_ns: 0.0, outside_ns: 0.0, cpu_clock_ns: 1000.0 });
    script.record(recording(&[("task", "program")], None));
    script.request("main", 0.0, words);
    script.save()
}

fn chosen(saved: &Saved, flags: &str) -> Vec<String> {
    rows(&saved.json(&format!("phases t.tct{flags}"))["phases"], "method self_cpu_ns")
}

fn second_run(counters: &[&str]) -> Script {
    let mut script = Script::new();
    script.record(recording(&[("phase", "app.*")], None));
    let counters =
        counters.iter().map(|it| CounterUse { metric: it.to_string(), unavailable: None });
    script.record(Counters { counters: counters.collect() });
    script
}

#[test]
fn a_phase_passes_both_thresholds() {
    let short = "short{ c300 } ".repeat(100);
    let saved = first_run(&format!("main{{ {short} long{{ c69500 }} rare{{ c500 w90000 }} }}"));
    assert_eq!(chosen(&saved, ""), ["long 69500"]);
    assert_eq!(chosen(&saved, " --min-mean 300us"), ["long 69500", "short 30000"]);
    assert_eq!(chosen(&saved, " --overhead 2%"), ["long 69500", "short 30000"]);
    assert_eq!(chosen(&saved, " --min-share 0.5%"), ["long 69500", "rare 500"]);
    assert_near(&saved.json("phases t.tct")["estimated_overhead"], 4.0 / 100_000.0, 1e-9);
}

#[test]
fn wrappers_and_shared_helpers_are_no_phases_but_nested_work_is() {
    let round = "round{ a{ help{ c3000 } } b{ help{ c2000 } } c{ c4000 d{ c1000 } } } ";
    let saved = first_run(&format!("main{{ c9000 {} }}", round.repeat(3)));
    assert_eq!(chosen(&saved, ""), ["c 12000", "a 9000", "b 6000", "d 3000"]);
    assert_eq!(chosen(&first_run("main{ c9000 }"), ""), ["main 9000"]);
}

#[test]
fn recursion_counts_its_time_once_and_its_calls_all() {
    let saved = first_run("main{ r{ c1000 r{ c1000 r{ c1000 } } } }");
    let phase = &saved.json("phases t.tct")["phases"][0];
    assert_eq!(fields(phase, "method calls cpu_ns mean_cpu_ns"), "r 3 3000 1000");
}

#[test]
fn nested_phases_together_stay_within_the_overhead() {
    let saved = first_run(&format!("main{{ {} }}", "a{ c100 b{ c450 } } ".repeat(10)));
    assert_eq!(chosen(&saved, ""), ["a 5500"]);
    assert_eq!(chosen(&saved, " --overhead 2%"), ["b 4500", "a 1000"]);
}

#[test]
fn the_settings_trace_only_the_phases_and_keep_roots_and_rules() {
    let mut script = Script::new();
    let config = "include = ['x.*']\n[[transaction]]\npath = '/health'\nignore = true";
    script.record(recording(&[("task", "requests"), ("root", "app.A::job")], Some(config)));
    script.request("job", 0.0, "job{ a.B$C::<init>{ c5000 } }");
    let saved = script.save();
    assert_has(&saved.text("phases t.tct -o p.toml --counters faults"), "--config p.toml");
    let settings =
        Settings::from_pairs([("config", saved.folder().join("p.toml").to_str().unwrap())]);
    let settings = settings.unwrap();
    let described = settings.describe();
    let value = |name| described.iter().find(|(key, _)| key == name).unwrap().1.as_str();
    let values = ["phase", "include", "root", "counters"].map(value);
    assert_eq!(values, ["a.B$C::<init>", "a.B$C::<init>", "app.A::job", "page-faults"]);
    assert_eq!(settings.rules.transactions.len(), 1);

    assert_has(&saved.complaint("phases t.tct -o p.toml", 1), "--overwrite");
    assert_has(&saved.complaint("phases t.tct -o t.tct --overwrite", 1), "is a trace");
    assert_has(&saved.complaint("phases t.tct --counters cyles", 2), "`cycles`?");
    assert_has(&saved.complaint("phases t.tct --overhead 0", 2), "above 0");
    assert_has(&saved.complaint("phases t.tct --min-mean 1s -o q.toml", 1), "no phase");
    assert!(!saved.folder().join("q.toml").exists());
    assert_has(&second_run(&[]).save().complaint("phases t.tct -o q.toml", 2), "first trace");
}

/// `compile` holds `check`, which has the CPI and the misses of the poster's first row.
#[test]
fn the_table_of_bottlenecks_sets_each_phase_and_the_collector_against_the_program() {
    let mut script = second_run(&["cycles", "instructions", "branch_misses"]);
    let counts = |cycles: u64, instructions: u64, misses: u64| {
        format!("call:cycles:{cycles} call:instructions:{instructions} call:branch_misses:{misses}")
    };
    let check = format!("check{{ phase c100 {} }}", counts(225_000, 100_000, 2320));
    let compile = format!("compile{{ phase c400 w50 {check} {} }}", counts(625_000, 500_000, 4320));
    script.request(
        "main",
        0.0,
        &format!("main{{ c200 {compile} {} }}", counts(825_000, 700_000, 5000)),
    );
    for (at, cpu, amounts) in [(0.0, 7, vec![5, 5, 5]), (900.0, 300_007, vec![675_005, 300_005, 5])]
    {
        let cpu = Nanos(cpu);
        script.record(CollectorSample {
            at: micros(at),
            threads: 2,
            cpu,
            counted_cpu: cpu,
            amounts,
        });
    }
    let saved = script.save();
    let found = saved.json("phases t.tct");
    assert_eq!(
        rows(&found["phases"], "method cpu_ns wall_ns cpu_share"),
        ["compile 400 450 0.4", "check 100 100 0.1"]
    );
    let misses = "branch_misses_per_1000_instructions";
    let expect = |usage: &Value, cpi: f64, rate: f64, bottlenecks: Value| {
        assert_near(&usage["rates"]["cpi"], cpi, 1e-12);
        assert_near(&usage["rates"][misses], rate, 1e-12);
        assert_eq!(usage["bottlenecks"], bottlenecks);
    };
    expect(&found["phases"][0], 1.0, 5.0, json!([]));
    expect(&found["phases"][1], 2.25, 23.2, json!(["cpi", misses]));
    expect(&found["outside"], 1.0, 3.4, json!([]));
    expect(&found["collector"], 2.25, 0.0, json!(["cpi"]));
    expect(&found["program"], 1.5, 5.0, json!([]));
    assert_eq!(fields(&found["collector"], "threads cpu_share"), "2 0.3");
    assert_has(&saved.text("phases t.tct"), "10.0%  2.25*             23.20*");
}

/// The resistors of NIST's handbook, as cycles per instruction.
#[test]
fn variation_is_that_of_the_single_calls() {
    let mut script = second_run(&["cycles", "instructions"]);
    let levels =
        [("a", [69, 54, 58, 46, 40]), ("b", [83, 68, 78, 92, 65]), ("c", [80, 105, 81, 69, 93])];
    for (method, cycles) in levels.iter().flat_map(|(method, all)| all.map(|it| (method, it))) {
        let words = format!("{method}{{ phase c10 call:cycles:{cycles} call:instructions:10 }}");
        script.request("job", 0.0, &words);
    }
    let found = script.save().json("phases t.tct");
    let [time, cpi] = [0, 1].map(|index| &found["variation"][index]);
    assert_eq!(fields(time, "measure within_cov between_cov anova"), "cpu_ns 0.0 0.0 null");
    assert_near(&cpi["anova"]["f"], 9.59, 1e-3);
    assert_near(&cpi["anova"]["eta_squared"], 27.897 / 45.349, 1e-4);
    // The levels' means are 5.34, 7.72 and 8.56, and their variances 1.248, 1.217 and 1.898.
    let own = [1.248_f64.sqrt() / 5.34, 1.217_f64.sqrt() / 7.72, 1.898_f64.sqrt() / 8.56];
    assert_near(&found["phases"][0]["cov"]["cpi"], own[0], 1e-9);
    assert_near(&cpi["within_cov"], own.iter().sum::<f64>() / 3.0, 1e-9);
    assert_near(&cpi["between_cov"], 1.670_25 / 7.206_67, 1e-4);
}

#[test]
fn the_timeline_follows_the_phases_and_the_window() {
    let mut script = second_run(&["page_faults"]);
    script.request("a", 0.0, "a{ phase c1500 call:page_faults:30 }");
    script.request(
        "b",
        3000.0,
        "b{ phase c400 b{ phase c600 call:page_faults:1 } call:page_faults:2 }",
    );
    let saved = Saved::of(&script.closed_at(4000.0));
    let timeline = &saved.json("phases t.tct --slices 4")["timeline"];
    let expected = ["0 1000 a", "1000 500 a", "2000 0 null", "3000 1000 b"];
    assert_eq!(rows(timeline, "start_ns cpu_ns phase"), expected);
    let rates =
        timeline.as_array().unwrap().iter().map(|it| it["rates"]["page_faults_per_cpu_ms"].clone());
    assert_eq!(Value::from_iter(rates), json!([20, 20, null, 2]));
    assert_has(&saved.text("phases t.tct --slices 4"), "█▅··");
    let late = saved.json("phases t.tct --slices 2 --from 2ms");
    assert_eq!(rows(&late["phases"], "method calls"), ["b 1"]);
    assert_eq!(rows(&late["timeline"], "start_ns phase"), ["2000 null", "3000 b"]);
}

#[test]
fn a_call_that_never_ended_has_its_time_and_no_counts() {
    let mut script = second_run(&["page_faults"]);
    let state = FragmentState::Running { wall: micros(1000.0), cpu: Some(micros(1000.0)) };
    let header = FragmentHeader { state, ..script.header(0.0) };
    script.fragment(header, "main{ a{ phase c250 call:page_faults:5 } a{ phase");
    let saved = script.save();
    let found = saved.json("phases t.tct");
    let phase = &found["phases"][0];
    assert_eq!(fields(phase, "calls unfinished_calls cpu_ns counted_share"), "2 1 1000 0.25");
    assert_eq!(phase["rates"], json!({"page_faults_per_cpu_ms": 20}));
    assert_eq!(fields(&found, "collector"), "null");
    assert_has(&saved.text("phases t.tct"), "the counters cover 25.0%");
}
