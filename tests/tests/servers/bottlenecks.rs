//! With a bottleneck planted in a real server, the first suggestion is its cure.

use std::process::Command;

use serde_json::Value;
use tracecast_tests::{Jdk, Server, jar, run};

use crate::client::get;
use crate::harness::java;
use crate::recording::Recording;

#[test]
fn the_first_suggestion_is_the_planted_bottleneck() {
    let jdk = Jdk::newest();
    let database = Server::start(&mut java(jdk, "database", None));
    let mut relay = Command::new(jdk.tool("java"));
    relay.args(tracecast_tests::QUICK).arg("-cp").arg(jar("database"));
    relay.args(["harness.database.LatencyRelay", "--delay", "5ms", "--target-port"]);
    let relay = Server::start(relay.arg(database.port.to_string()));
    let url = format!("jdbc:h2:tcp://127.0.0.1:{}/mem:harness", relay.port);
    let server = Server::start(java(jdk, "bottlenecks", None).args(["--jdbc-url", &url]));
    let load = |users: &str, requests: &str| {
        let mut generator = java(jdk, "loadgen", None);
        generator.args(["--port", &server.port.to_string(), "--get", "a=1:/orders/{1..100}"]);
        run(generator.args(["--users", users, "--requests", requests])).assert_success();
    };
    load("8", "400");

    let first = |plant: &str, level: &str, requests: &str| -> Value {
        assert_eq!(get(&format!("/plant/{plant}")).send(server.port).status, Some(200));
        let recording =
            Recording::with_no_settings().at_level(level, server.pid(), || load("6", requests));
        let options = ["--from", "0", "--requests", "2000"];
        let mut found = recording.json("capacity", &options);
        println!("{plant}: {:#}", found["suggestions"]);
        found["suggestions"][0].take()
    };
    assert_eq!(first("pool", "stacks", "150")["what_if"], "connections.size=4");
    let lock = first("lock", "stacks", "300");
    assert_eq!([&lock["what_if"], &lock["site"]], ["Stock.hold=x0.5", "orders.Stock::reserve"]);
    let hot = first("method", "stacks", "300");
    let hot = hot["name"].as_str().unwrap();
    assert!(hot == "commons-text" || hot.contains("LevenshteinDistance::"), "{hot}");
    let query = first("query", "hooks", "100");
    assert_eq!(query["what_if"], "batch=select-order_line");
    assert_eq!(query["statement"], "select items from order_line where id = ?");
    assert_eq!(first("threads", "stacks", "200")["what_if"], "threads=6");
}
