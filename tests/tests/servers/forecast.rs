//! From a real server and its watched database to a model.

use serde_json::Value;
use tracecast_tests::{Jdk, Server, run};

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
