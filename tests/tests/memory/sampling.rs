//! The estimates, and sampling where it is hard or impossible.

use std::process::Command;

use serde_json::Value;
use tracecast_tests::{
    Run, assert_contains, number, on_each_jdk, on_newest_jdk, repository, run, scratch, skip,
};

use crate::figures::{assert_near, assert_warns, row};
use crate::requests::rations;

#[test]
fn estimates_are_within_a_tenth_for_small_objects_and_large_arrays() {
    on_each_jdk(11, |jdk| {
        for collector in ["-XX:+UseSerialGC", "-XX:+UseG1GC"] {
            let jvm = jdk.program("Sizes").flags(["-XX:-UseSerialGC", collector]).unchecked();
            let run = jvm.args(["320", "256"]).agent("alloc-interval=64k").run();
            let found = run.trace().json(&["memory"]);
            for name in ["tiny", "small", "medium", "large"] {
                let site = row(&found["sites"], "site", &format!("Sizes::{name}"));
                let (objects, bytes) = run.value(name).split_once(' ').unwrap();
                assert!(number(site, "samples") >= 1000, "{site}");
                assert_near(name, &site["allocated_bytes"], bytes.parse().unwrap(), 10.0);
                assert_near("  objects", &site["objects"], objects.parse().unwrap(), 10.0);
            }
        }
    });
}

#[test]
fn samples_go_to_their_transactions_across_threads() {
    on_newest_jdk(11, |jdk| {
        let options = "task=memory,alloc-interval=8k,root=Rations::serve*";
        let trace = rations(jdk).agent(options).run().trace();
        let found = trace.json(&["memory"]);
        let sampled =
            |name| &row(&found["transactions"], "name", name)["sampled"]["allocated_bytes"];
        assert_near("elsewhere", sampled("Rations::serveElsewhere"), 500.0 * 102_400.0, 10.0);
        assert_near("large", sampled("Rations::serveLarge"), 500.0 * 1_048_576.0, 10.0);

        let stacks = trace.list(&["memory", "--stacks", "-t", "*Elsewhere"], "stacks");
        assert!(stacks.iter().all(|it| it["transaction"] == "Rations::serveElsewhere"));
        let callers = [0, 1].map(|at| stacks[at]["stack"][1]["method"].as_str().unwrap());
        assert_eq!(callers, ["Rations$Task::call", "Rations::serveElsewhere"]);
    });
}

#[test]
fn loaders_whose_objects_were_sampled_are_unloaded() {
    on_each_jdk(11, |jdk| {
        let run = jdk.program("Tenants").agent("task=memory,alloc-interval=8k").run();
        assert_eq!((&*run.stdout, &*run.stderr), ("left 0\n", ""));
        let found = run.trace().json(&["memory"]);
        let site = row(&found["sites"], "class", "Tenants$Tenant");
        assert_eq!(site["site"], "Tenants$Tenant::run");
        assert!(number(site, "samples") > 2000, "{site}");
        assert_eq!(site["live_objects"], 0);
    });
}

fn assert_goes_on_without_samples(run: &Run, why: &str) {
    assert_contains(&run.stderr, why);
    assert_eq!(run.stderr.lines().count(), 1, "{}", **run);
    let found = run.trace().json(&["memory"]);
    assert_warns(&found, why);
    assert_eq!(found["sampling"], Value::Null);
    let small = row(&found["transactions"], "name", "Rations::serveSmall");
    assert_eq!(small["mean_allocated_bytes"], 10_240);
    assert!(number(&found["gc"], "pauses") > 0 && found["heap"][1].is_object());
}

#[test]
fn java_8_is_told_that_it_has_no_sampler() {
    on_each_jdk(8, |jdk| {
        if jdk.version == 8 {
            let run = rations(jdk).agent("task=memory,root=Rations::serveSmall").run();
            assert_goes_on_without_samples(&run, "Java 11 or later");
        }
    });
}

#[test]
fn another_agent_holds_the_sampler() {
    let folder = scratch();
    let rival = folder.path().join("librival.so");
    let mut rustc = Command::new("rustc");
    if rustc.arg("-V").output().is_err() {
        return skip("there is no rustc on the PATH, to build the other agent");
    }
    let source = repository().join("tests/agents/holds_sampler.rs");
    let flags = ["--edition", "2024", "--crate-type", "cdylib", "-D", "warnings", "-o"];
    run(Command::new("rustc").args(flags).arg(&rival).arg(source)).assert_success();
    on_each_jdk(11, |jdk| {
        let jvm = rations(jdk).flags([format!("-agentpath:{}", rival.display())]);
        let run = jvm.agent("task=memory,root=Rations::serveSmall").run();
        assert_goes_on_without_samples(&run, "another agent is sampling");
    });
}
