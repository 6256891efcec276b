//! `why` names the cause of a stall of 100 ms at every level.

use serde_json::Value;
use tracecast_tests::{Jdk, compile, library, number, on_newest_jdk, sources};

use crate::site::{class_path, program, request};

const ROUNDS: usize = 4;
/// Each path, with what its request mostly does and the method that it does so in.
const STALLS: [(&str, &str, &[&str]); 4] = [
    ("row", "database", &["update", "execute"]),
    ("monitor", "lock", &["enter"]),
    ("pool", "pool", &["borrow"]),
    ("library", "cpu", &["hash"]),
];

#[test]
fn why_names_a_row_lock_a_monitor_a_pool_and_a_library_at_each_level() {
    on_newest_jdk(17, |jdk| ["stacks", "hooks", "calls"].into_iter().for_each(|it| check(jdk, it)));
}

fn check(jdk: &'static Jdk, level: &str) {
    let jars = ["HikariCP", "slf4j-api"].map(library);
    let classes = compile(&sources("defaults/stalls"), 17, &[&class_path(), &jars[..]].concat());
    let site = program(jdk, "site.Stalled").class_path(jars).class_path([classes]);
    let mut site = site.agent(&format!("level={level}")).start();
    let trace = site.trace();
    site.poll("a counted request", |site| {
        request(site, "/ping", 1);
        (number(&trace.info(), "requests") > 0).then_some(())
    });
    for (turn, (path, ..)) in [STALLS; ROUNDS].concat().into_iter().enumerate() {
        let mut orders = vec![format!("/{path} 1 {turn}.")];
        if path != "library" {
            site.send_line(orders.push_mut(format!("/hold-{path} 1 {turn}. &")));
            site.await_line(&format!("held {}.", turn - turn / STALLS.len()));
        }
        site.send_line(&orders[0]);
        orders.iter().for_each(|order| _ = site.await_line(&format!("done {order}")));
    }
    let trace = site.wait().trace();

    for (path, doing, sites) in STALLS {
        let slow = trace.list(&["slow", "--transaction", &format!("GET /{path}")], "slowest");
        assert_eq!(slow.len(), ROUNDS, "{level}, {path}");
        let names_it = |chain: &Value| {
            let (link, holder) = (&chain["links"][0], &chain["links"][1]);
            // On a busy machine, a request that computes mostly waits for a core.
            (link["doing"] == doing || (doing == "cpu" && link["doing"] == "run_queue"))
                && sites.iter().any(|site| link["site"] == format!("site.Stalled::{site}"))
                && (doing != "cpu" || link["library"] == "h2")
                && (doing != "lock" || holder["requests"][0]["transaction"] == "GET /hold-monitor")
        };
        let causes = slow.iter().map(|it| trace.list(&["why", &it["id"].to_string()], "causes"));
        let causes = Vec::from_iter(causes);
        let named = causes.iter().filter(|causes| causes.iter().any(names_it)).count();
        println!("{level}, {path}: {named} of {ROUNDS}");
        // The first round also loads and compiles the code.
        assert!(named >= ROUNDS - 1, "{level}, {path}: {}", Value::from(causes));
    }
    let summary = trace.json(&["summary", "--transaction", "GET /library"]);
    assert_eq!(summary["libraries"][0]["name"], "h2", "{summary}");
    assert_eq!(summary["statements"].is_null(), level == "stacks");
}
