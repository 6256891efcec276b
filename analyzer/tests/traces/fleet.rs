//! Traces of many JVMs, merged and by node.

use tracecast_trace::{Machine, Nanos, Recording};

use crate::script::*;

pub fn launch(host: &str, pid: u32) -> Script {
    let mut script = Script::new();
    script.record(Recording {
        pid,
        started: Nanos(1_709_251_200_000_000_000),
        ..Recording::default()
    });
    script.record(Machine { host: host.into(), allowed_cores: 2, ..Machine::default() });
    script
}

/// Three JVMs on two nodes, each with other ids for its methods and texts.
pub fn fleet() -> Saved {
    let trace = |host, pid, unused: &[&str], time: u32| {
        let mut script = launch(host, pid);
        unused.iter().for_each(|name| _ = (script.method(name), script.text(name)));
        script.request("buy", 0.0, &format!("run{{ price{{ c{time} }} {EXECUTE} sql:one }} }}"));
        script
    };
    let saved = trace("web-2", 1, &[], 100).save();
    saved.write("u.tct", trace("web-1", 1, &["price"], 200).bytes());
    let mut third = trace("web-1", 2, &["other", "price"], 600);
    third.request("sell", 2e3, "run{ c7 }");
    saved.write("v.tct", third.bytes());
    saved
}

#[test]
fn every_command_merges_by_name() {
    let saved = fleet();
    let summary = saved.json("summary .");
    assert_eq!(
        rows(&summary["transactions"], "name requests mean_cpu_ns"),
        ["buy 3 300", "sell 1 7"]
    );
    assert_eq!(rows(&summary["statements"], "sql executions"), ["one 3"]);
    assert_eq!(
        rows(&saved.json("tree .")["nodes"], "method calls cpu_ns")[..2],
        ["run 3 900", "price 3 900"]
    );
    assert_eq!(rows(&saved.json("methods .")["methods"], "method calls")[0], "price 3");
    assert_eq!(
        rows(&saved.json("slow . -n 2")["slowest"], "trace wall_ns"),
        ["./v.tct 600", "./u.tct 200"]
    );
    for command in ["info", "profile", "threads"] {
        assert_eq!(saved.json(&format!("{command} ."))["requests"], 4, "{command}");
    }
    assert_eq!(saved.json("why . 2")["request"]["transaction"], "sell");
    assert_has(&saved.complaint("why . 1", 1), "give only the trace that you mean");
    assert_has(&saved.text("model ."), "4 requests");
    assert_has(&saved.text("export . --format folded"), "buy;app.A::run;app.A::price 900000\n");
}

#[test]
fn a_group_shows_what_its_traces_would_alone() {
    let saved = fleet();
    for command in ["summary", "tree", "methods", "profile", "slow", "memory"] {
        let groups = saved.json(&format!("{command} . --by node"))["groups"].take();
        assert_eq!(rows(&groups, "node requests"), ["web-1 3", "web-2 1"]);
        let mut first = groups[0].clone();
        first.as_object_mut().unwrap().remove("node");
        assert_eq!(first, saved.json(&format!("{command} ./u.tct ./v.tct")), "{command}");
    }
    let by_jvm = saved.json("summary . --by jvm");
    assert_eq!(rows(&by_jvm["groups"], "node pid"), ["web-1 1", "web-1 2", "web-2 1"]);
    assert!(saved.text("summary . --by jvm").starts_with("web-1/1\n=======\n1 request\n"));
    let csv = saved.text("summary . --by node --format csv");
    assert!(csv.starts_with("node,name,requests,") && csv.contains("\nweb-2,buy,1,"), "{csv}");
    let stacks = saved.text("export . --format folded --by node");
    assert_has(&stacks, "web-1;buy;app.A::run;app.A::price 800000\n");
}

#[test]
fn a_node_that_lacks_the_transaction_is_left_out() {
    let saved = fleet();
    assert_eq!(rows(&saved.json("tree . --by node -t sell")["groups"], "node"), ["web-1"]);
    assert_has(&saved.complaint("tree . --by node -t nope", 1), "no transaction matches");
}
