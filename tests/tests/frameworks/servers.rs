//! Servers with handlers or routes of their own, and gRPC.

use std::fs::File;

use tracecast_tests::{Jdk, number, on_newest_jdk};
use tracecast_trace::{Chunk, ChunkReader};

use crate::truth::{Traced, program};

const ILLEGAL_STATE: &str = "java.lang.IllegalStateException";

/// Holds the program to its truth with probes, and its broken requests to their exception.
fn with_probes(least_jdk: u32, name: &str) {
    on_newest_jdk(least_jdk, |jdk| {
        let traced = Traced::from_the_start(program(jdk, name), "");
        traced.assert_true();
        traced.assert_failed_with("GET /broken", ILLEGAL_STATE);
    });
}

/// The program has a connection open by then, and goes on serving after the stop.
fn at_stacks(jdk: &'static Jdk, name: &str) -> Traced {
    Traced::after_an_attach(program(jdk, name).args(["attached"]), &["--level", "stacks"])
}

#[test]
fn the_jdks_server_agrees_with_its_own_clocks() {
    on_newest_jdk(17, |jdk| Traced::from_the_start(program(jdk, "httpserver"), "").assert_true());
}

#[test]
fn undertows_handlers_are_followed_through_workers_timers_and_reads() {
    with_probes(17, "undertow");
}

#[test]
fn undertow_is_counted_with_no_class_changed() {
    on_newest_jdk(17, |jdk| {
        let traced = at_stacks(jdk, "undertow");
        traced.assert_counted_and_timed();
        traced.assert_failed_with("GET /broken", ILLEGAL_STATE);
        let pools = traced.summary["thread_pools"].as_array().unwrap();
        let kinds = Vec::from_iter(pools.iter().map(|it| &it["kind"]));
        assert_eq!(kinds, ["server", "event_loop"], "{pools:?}");
        // The worker's half of the work, and not the timer's.
        traced.assert_charged("GET /carts/{id}", 0.5);
    });
}

#[test]
fn resteasy_on_undertows_servlets_is_named_by_its_templates() {
    with_probes(17, "resteasy");
}

#[test]
fn jettys_handlers_are_followed_through_its_pool_scheduler_and_reads() {
    with_probes(17, "jetty");
}

#[test]
fn javalin_is_named_by_its_routes_and_not_by_its_filters() {
    on_newest_jdk(17, |jdk| {
        let traced = Traced::from_the_start(program(jdk, "javalin"), "");
        traced.assert_true();
        traced.assert_failed_with("GET /broken", ILLEGAL_STATE);
        // Its futures wait on `delayedExecutor`, whose timer differs from JDK to JDK.
        let split = &traced.transaction("GET /carts/{id}")["split"];
        assert!(number(split, "sleep_ns") > number(split, "remainder_ns"), "{split}");
    });
}

#[test]
fn helidon_is_named_by_its_routes() {
    with_probes(21, "helidon");
}

#[test]
fn helidon_is_counted_with_no_class_changed() {
    on_newest_jdk(21, |jdk| {
        let traced = at_stacks(jdk, "helidon");
        traced.assert_counted_and_timed();
        traced.assert_charged("GET /carts/{id}", 1.0);
    });
}

fn assert_grpc_errors(traced: &Traced) {
    for service in ["shop.Shaded", "shop.Plain"] {
        traced.assert_failed_with(&format!("{service}/Broken"), "INTERNAL");
        traced.assert_failed_with(&format!("{service}/Crash"), ILLEGAL_STATE);
        assert_eq!(traced.transaction(&format!("{service}/Hang"))["client_errors"], 3);
    }
}

#[test]
fn grpc_calls_are_requests_shaded_or_not() {
    on_newest_jdk(17, |jdk| {
        let traced = Traced::from_the_start(program(jdk, "grpc"), "");
        traced.assert_true();
        assert_grpc_errors(&traced);
        // The event loop's write of the response is the call's work too.
        let tree = traced.trace.tree();
        for (service, netty) in [("Shaded", "netty.shaded.io.grpc.netty"), ("Plain", "netty")] {
            let writes = ["1", "AbstractQueuedCommand"]
                .map(|class| format!("io.grpc.{netty}.WriteQueue${class}::run"));
            let name = format!("shop.{service}/Broken");
            let calls = |write| tree.sum(write, |it| it.calls * u64::from(it.transaction == name));
            assert!(writes.iter().any(|write| calls(write) > 0), "{name} has no write: {tree}");
        }
        // The name of a method that the server lacks is the client's own text.
        let mut records = String::new();
        for chunk in ChunkReader::open(File::open(traced.trace.path()).unwrap()).unwrap() {
            if let Chunk::Records(found) = chunk.unwrap().decode().unwrap() {
                records += &format!("{found:?}");
            }
        }
        assert!(records.contains("shop.Plain/Chat") && !records.contains("/Other\""));
    });
}

#[test]
fn grpc_is_counted_with_no_class_changed() {
    on_newest_jdk(17, |jdk| {
        let traced = at_stacks(jdk, "grpc");
        traced.assert_counted_and_timed();
        traced.truth.keys().for_each(|name| traced.assert_charged(name, 1.0));
        assert_grpc_errors(&traced);
    });
}
