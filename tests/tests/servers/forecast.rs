//! From a real server and its watched database to a model.

use std::process::Command;

use serde_json::Value;
use tracecast_tests::{Jdk, Server, jar, on_newest_jdk, run};

use crate::harness::java;
use crate::recording::{Recording, number};

#[test]
fn trade_s_model_has_its_pool_and_the_cpu_time_of_its_watched_database() {
    let jdk = Jdk::newest();
    let database = Server::start(&mut java(jdk, "database", None));
    let recording = Recording::with_settings(&format!("watch = {}", database.pid()));
    let url = format!("jdbc:h2:tcp://127.0.0.1:{}/mem:harness", database.port);
    let options = ["--jdbc-url", &url, "--pool", "7"];
    let server = Server::start(java(jdk, "trade", Some(&recording)).args(options));
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut generator = java(jdk, "loadgen", None);
    generator.args(["--port", &server.port.to_string(), "--users", "4", "--requests", "1000"]);
    generator.args(["--watch", &format!("database={}", database.pid()), "--json"]);
    run(generator.arg(report.path())).assert_success();
    server.stop();

    let model = recording.text("model", &["--from", "0"]);
    assert!(model.contains("[pool.connections]\nsize = 7"), "{model}");
    // Both processes may use every core, so the database's time is a category of its own.
    let forecast =
        recording.json("simulate", &["--from", "0", "--users", "1", "--requests", "20000"]);
    let mut categories = forecast["categories"].as_array().unwrap().iter();
    let modelled = categories.find(|it| it["name"] == "db-server").unwrap();
    let report: Value = serde_json::from_slice(&std::fs::read(report).unwrap()).unwrap();
    let measured = number(&report["processes"]["database"]["cpu_ns"]) / number(&report["measured"]);
    // The agent's first second may hold the filling of the tables too.
    let ratio = number(&modelled["mean_cpu_ns"]["app"]) / measured;
    assert!((0.8..2.0).contains(&ratio), "{ratio}");
}

/// H2 makes one to begin the transaction, two for the query, one to commit, and two to end it.
#[test]
fn the_six_round_trips_of_four_calls_to_the_driver_each_get_added_latency() {
    on_newest_jdk(17, |jdk| {
        let database = Server::start(&mut java(jdk, "database", None));
        // Behind a delay, no answer comes before its thread has blocked.
        let mut relay = Command::new(jdk.tool("java"));
        relay.arg("-cp").arg(jar("database")).arg("harness.database.LatencyRelay");
        relay.args(["--target-port", &database.port.to_string(), "--delay", "5ms"]);
        let relay = Server::start(&mut relay);
        let recording = Recording::of_every_call();
        let url = format!("jdbc:h2:tcp://127.0.0.1:{}/mem:harness", relay.port);
        let server =
            Server::start(java(jdk, "spring", Some(&recording)).args(["--jdbc-url", &url]));
        let mut generator = java(jdk, "loadgen", None);
        generator.args(["--port", &server.port.to_string(), "--get", "cats=1:/cats"]);
        run(generator.args(["--users", "1", "--requests", "60"])).assert_success();
        server.stop();

        let load = ["--from", "0", "--users", "1", "--requests", "2000"];
        let forecast = recording
            .json("simulate", &[&load[..], &["--what-if", "database.latency=+100s"]].concat());
        let trips = number(&forecast["what_ifs"][0]["response"]["p50_ns"]) / 100e9;
        assert_eq!(trips.round(), 6.0);
    });
}
