//! Both steps of `tracecast phases`, on a program with three planted phases.

use serde_json::{Value, json};
use tracecast_tests::{assert_contains, on_newest_jdk, scratch};

use crate::machine::{allows, assert_within, on_each_counting_jdk, program, row};

const PLANTED: [&str; 3] = ["Phased::load", "Phased::parse", "Phased::render"];

fn methods(phases: &[Value]) -> Vec<&str> {
    let mut methods: Vec<_> = phases.iter().map(|it| it["method"].as_str().unwrap()).collect();
    methods.sort();
    methods
}

#[test]
fn the_planted_phases_are_found_and_the_faults_are_in_the_right_one() {
    on_each_counting_jdk(8, |jdk| {
        let folder = scratch();
        let settings = folder.path().join("phases.toml").display().to_string();
        let times = program(jdk, "Phased").trace("task=program,include=Phased");
        assert_eq!(methods(&times.list(&["phases", "-o", &settings], "phases")), PLANTED);

        let trace = program(jdk, "Phased").trace(&format!("config={settings}"));
        let mut traced: Vec<_> = trace.tree().nodes.into_iter().map(|node| node.method).collect();
        traced.retain(|method| method.starts_with("Phased") && !PLANTED.contains(&&**method));
        assert_eq!(traced, ["Phased::main"]);
        let found = trace.json(&["phases"]);
        let phases = found["phases"].as_array().unwrap();
        assert_eq!(methods(phases), PLANTED);
        for method in PLANTED {
            let (phase, is_heavy) = (row(phases, "method", method), method == "Phased::load");
            let least = if is_heavy { 12.0 * 500.0 } else { 0.0 };
            assert_eq!(phase["calls"], 12);
            assert_within(&phase["metrics"]["page_faults"], least, least + 300.0);
            let bottlenecks = phase["bottlenecks"].as_array().unwrap();
            assert_eq!(bottlenecks.contains(&json!("page_faults_per_cpu_ms")), is_heavy);
        }
        let faults =
            row(found["variation"].as_array().unwrap(), "measure", "page_faults_per_cpu_ms");
        assert_within(&faults["anova"]["p"], 0.0, 0.001);
        assert_within(&faults["anova"]["eta_squared"], 0.4, 1.0);
        assert_within(&found["collector"]["cpu_share"], 1e-4, 0.9);
        assert_contains(&trace.command(&["phases"]).stdout, "(garbage collector)");
    });
}

#[test]
fn the_threads_of_each_collector_are_counted() {
    on_newest_jdk(17, |jdk| {
        for collector in ["Parallel", "G1", "Z"].into_iter().filter(|_| allows(2)) {
            let flags = ["-XX:-UseSerialGC".to_owned(), format!("-XX:+Use{collector}GC")];
            let options =
                "task=program,include=Phased::main,phase=Phased::load,counters=task-clock";
            let run = program(jdk, "Phased").unchecked().flags(flags).agent(options).run();
            let found = run.trace().json(&["phases"])["collector"].take();
            println!("{collector}: {found}");
            assert_within(&found["threads"], 2.0, 1000.0);
            assert_within(&found["cpu_ns"], 1e5, 1e10);
            assert_within(&found["metrics"]["task_clock_ns"], 1e4, 1e10);
        }
    });
}

#[test]
fn most_samples_in_a_probe_count_for_no_method() {
    on_each_counting_jdk(17, |jdk| {
        let options = "task=program,include=Probed::main,phase=Probed::nothing,\
                       counters=page-faults,budget=off,interval=2ms";
        let hot =
            program(jdk, "Probed").unchecked().trace(options).list(&["summary"], "hot_methods");
        let samples = |method: &str| {
            hot.iter()
                .find(|it| it["method"] == method)
                .map_or(0, |it| it["samples"].as_u64().unwrap())
        };
        // The probes take about 18 times as long as the work. A thread that was in Java just before
        // its walk keeps its sample, and that is up to a fifteenth of them.
        assert!(samples("Probed::nothing") < 5 * samples("Probed::work"), "{hot:#?}");
    });
}
