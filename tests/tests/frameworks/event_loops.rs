//! Netty and the frameworks on it, whose requests own no thread.

use serde_json::Value;
use tracecast_tests::{Jvm, number, on_newest_jdk, quarkus_jar, repository};

use crate::truth::{Traced, program};

fn assert_true(name: &str, throws: bool) {
    on_newest_jdk(17, |jdk| {
        let traced = assert_true_of(program(jdk, name), throws);
        assert!(!name.starts_with("vertx") || has_pool(&traced, "size", 20), "{}", traced.summary);
    });
}

/// Also that the failing route is known by its exception, if it throws one.
fn assert_true_of(program: Jvm, throws: bool) -> Traced {
    let traced = Traced::from_the_start(program, "budget=off");
    traced.assert_true();
    for request in traced.of("GET /broken").filter(|_| throws) {
        assert_eq!(request["exception"], "java.lang.IllegalStateException");
    }
    // Each cart waits 500 ms for a timer, with no thread.
    let split = &traced.transaction("GET /carts/{id}")["split"];
    assert!(number(split, "sleep_ns") > 450_000_000, "{split}");
    assert!(has_pool(&traced, "kind", "event_loop"), "{}", traced.summary["thread_pools"]);
    traced
}

fn has_pool(traced: &Traced, key: &str, value: impl Into<Value>) -> bool {
    let value = value.into();
    traced.summary["thread_pools"].as_array().unwrap().iter().any(|pool| pool[key] == value)
}

#[test]
fn netty_gives_each_request_one_end_on_any_kind_of_connection() {
    assert_true("netty", false);
}

/// Most of these requests keep no calls, and must still get all their CPU time.
#[test]
fn netty41_is_followed_after_an_attach() {
    on_newest_jdk(17, |jdk| {
        let flags = ["--level", "hooks", "--sample", "10"];
        let traced = Traced::after_an_attach(program(jdk, "netty41"), &flags);
        traced.assert_counted_and_timed();
        traced.truth.keys().for_each(|name| traced.assert_charged(name, 1.0));
        // No method has probes, so only stack samples can show the planted one.
        let nodes = traced.trace.list(&["tree"], "nodes");
        let sampled = |name: &str| {
            let planted = nodes.iter().filter(|node| node["method"] == "truth.Planted::burn");
            planted.filter(|node| node["transaction"] == name).count()
        };
        // The tree has no times of requests that ran while the JVM compiled the changed classes.
        let is_disturbed = traced.of("GET /carts/{id}").any(|it| it["state"] == "disturbed");
        assert!(is_disturbed || sampled("GET /carts/{id}") > 0);
        assert_eq!(sampled("GET /broken") + sampled("GET /download"), 0);
    });
}

#[test]
fn webflux_is_followed_through_schedulers_and_its_client() {
    assert_true("webflux", true);
}

#[test]
fn vertx5_is_followed_through_the_event_bus_timers_and_blocking_code() {
    assert_true("vertx", true);
}

#[test]
fn vertx4_is_too() {
    assert_true("vertx4", true);
}

#[test]
fn quarkus_is_followed_through_its_workers_and_mutiny() {
    on_newest_jdk(17, |jdk| {
        let jvm = jdk.jvm(["-jar", quarkus_jar().to_str().unwrap()]);
        let traced = assert_true_of(jvm.unchecked().flags(["-XX:TieredStopAtLevel=1"]), true);
        assert!(has_pool(&traced, "size", 24), "its workers: {}", traced.summary["thread_pools"]);
    });
}

#[test]
fn micronaut_names_its_requests() {
    assert_true("micronaut", true);
}

#[test]
fn armeria_names_its_requests() {
    assert_true("armeria", true);
}

#[test]
fn ktor_is_followed_through_its_coroutines() {
    assert_true("ktor", true);
}

#[test]
fn a_settings_file_adds_a_framework_and_roots_last_until_their_results() {
    on_newest_jdk(17, |jdk| {
        let settings = repository().join("java-harness/frameworks/own/settings.toml");
        let options = format!("config={},budget=off", settings.display());
        let traced = Traced::from_the_start(program(jdk, "own"), &options);
        traced.assert_true();
        let failed = traced.requests.iter().filter_map(|request| request["exception"].as_str());
        assert_eq!(Vec::from_iter(failed), ["java.lang.IllegalStateException"; 106]);
    });
}
