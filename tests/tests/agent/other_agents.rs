//! Tracecast beside other agents, and beside itself.

use std::fs;

use tracecast_tests::{Jvm, Run, agent, assert_contains, library, on_each_jdk, scratch};

/// With `exact`, because a trivial method is trivial no longer once JaCoCo has added to it.
const OPTIONS: &str = "include=Shop*,root=Shop::buy,exact";

fn assert_traced(run: &Run) {
    assert_eq!(run.stdout, "paid 2\npaid 2\npaid 2\nclosed\n", "{}", **run);
    run.trace().tree().assert_is(
        "
        Shop::buy 3
          Shop$Cart::<init> 3
          Shop$Cart::add 6
          Shop$Cart::count 3
          Shop::pay 3
            Shop::log 3
        ",
    );
}

fn in_either_order(program: &Jvm, options: &str, other: &str) -> [Run; 2] {
    let ours_first = program.clone().agent(options).flags([other]);
    [ours_first.run(), program.clone().flags([other]).agent(options).run()]
}

#[test]
fn jacoco() {
    let jacoco =
        format!("-javaagent:{}=sessionid=test", library("org.jacoco.agent-runtime").display());
    // What the file holds on the cart: a checksum of its class, its name, and the probes that ran.
    let coverage = |run: &Run| {
        let bytes = fs::read(run.folder().join("jacoco.exec")).unwrap();
        let at = bytes.windows(9).position(|name| name == b"Shop$Cart").unwrap();
        bytes[at - 10..at + 11].to_vec()
    };
    on_each_jdk(8, |jdk| {
        let program = jdk.program("Shop").flags(["-XX:TieredStopAtLevel=1"]);
        let alone = coverage(&program.clone().flags([&jacoco]).run());
        for run in in_either_order(&program, OPTIONS, &jacoco) {
            assert_traced(&run);
            assert_eq!(coverage(&run), alone);
        }
    });
}

#[test]
fn open_telemetry() {
    let telemetry = format!("-javaagent:{}", library("opentelemetry-javaagent").display());
    on_each_jdk(8, |jdk| {
        // Both agents rewrite `buy`. Its spans go to the log, and nothing goes to the network.
        let program = jdk.program("Shop").unchecked().flags([
            "-XX:TieredStopAtLevel=1",
            "-Dotel.traces.exporter=console",
            "-Dotel.metrics.exporter=none",
            "-Dotel.logs.exporter=none",
            "-Dotel.java.enabled.resource.providers=none",
            "-Dotel.instrumentation.common.default-enabled=false",
            "-Dotel.instrumentation.methods.enabled=true",
            "-Dotel.instrumentation.executors.enabled=true",
            "-Dotel.instrumentation.methods.include=Shop[buy]",
        ]);
        for run in in_either_order(&program, OPTIONS, &telemetry) {
            assert_traced(&run);
            assert_eq!(run.stderr.matches("'Shop.buy'").count(), 3, "{}", *run);
        }
    });
}

#[test]
fn a_second_tracecast_stands_back() {
    let folder = scratch();
    let copy = folder.path().join("renamed.so");
    fs::copy(agent(), &copy).unwrap();
    on_each_jdk(8, |jdk| {
        for library in [agent(), &copy] {
            let second = format!("-agentpath:{}=file=second.tct", library.display());
            let run = jdk.program("Shop").agent(OPTIONS).flags([second]).run();
            assert_traced(&run);
            assert_contains(&run.stderr, "already loaded");
            assert_eq!(run.stderr.lines().count(), 1, "{}", *run);
            assert!(!run.folder().join("second.tct").exists());
        }
    });
}
