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
    for command in ["summary", "tree", "methods", "profile", "slow", "memory", "info", "threads"] {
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

#[test]
fn phases_are_chosen_and_analyzed_node_by_node() {
    let saved = fleet();
    let chosen = saved.json("phases . --by node");
    assert_eq!(
        rows(&chosen["groups"], "node step cpu_ns"),
        ["web-1 selection 807", "web-2 selection 100"]
    );
    assert_has(&saved.complaint("phases . --by node -o p.toml", 2), "cannot be used with");
    for (name, host, time) in [("t.tct", "web-2", 30), ("u.tct", "web-1", 50)] {
        let mut script = launch(host, 1);
        let settings = vec![("phase".into(), "app.A::sort".into())];
        script.record(Recording { settings, ..Recording::default() });
        script.request("job", 0.0, &format!("run{{ sort{{ phase c{time} }} }}"));
        saved.write(name, script.bytes());
    }
    let groups = saved.json("phases t.tct u.tct --by node")["groups"].take();
    assert_eq!(
        [0, 1].map(|at| fields(&groups[at]["phases"][0], "method cpu_ns")),
        ["sort 50", "sort 30"]
    );
}

#[test]
fn each_group_gets_the_report_of_its_own_traces() {
    let saved = fleet();
    let page = |name: &str| std::fs::read_to_string(saved.folder().join(name)).unwrap();
    saved.write("w.tct", launch("../up", 9).bytes());
    let said = saved.complaint("report . --by node --simulate 0 -o shop.html", 0);
    assert_has(&said, "wrote shop-..%2Fup.html");
    saved.text("report ./u.tct ./v.tct --simulate 0 -o alone.html");
    assert!(page("shop-web-1.html") == page("alone.html"));
    assert!(page("shop-web-2.html") != page("alone.html"));
    saved.text("report v.tct --by jvm --simulate 0");
    assert_has(&page("v-web-1-2.html"), "sell");
    assert_has(&saved.complaint("report . --by node -o -", 2), "name a file with -o");
}

#[test]
fn a_comparison_by_node_finds_the_node_that_changed() {
    let saved = fleet();
    for (side, host, statements) in [
        ("before", "a", 1),
        ("before", "b", 1),
        ("before", "gone", 1),
        ("after", "a", 1),
        ("after", "b", 2),
    ] {
        let mut script = launch(host, 1);
        let words = format!("run{{ c9 {} }}", format!("{EXECUTE} sql:one }} ").repeat(statements));
        (0..20).for_each(|index| script.request(host, f64::from(index) * 100.0, &words));
        std::fs::create_dir_all(saved.folder().join(side)).unwrap();
        saved.write(&format!("{side}/{host}.tct"), script.bytes());
    }
    let mut groups = saved.json("diff before after --by node")["groups"].take();
    assert_eq!(rows(&groups, "node"), ["a", "b"]);
    assert_eq!(groups[0]["changes"], 0);
    groups[1].as_object_mut().unwrap().remove("node");
    assert_eq!(groups[1], saved.json("diff before/b.tct after/b.tct"));
    let failed = saved.complaint("diff before after --by node --fail-over statements=0%", 1);
    assert_has(&failed, "over the limit: b: statements of b went from 1");
    assert_has(&failed, "only before: gone");
    assert_eq!(rows(&saved.json("diff before after --by node -t b")["groups"], "node"), ["b"]);
    assert_has(&saved.complaint("diff before t.tct --by node", 1), "no node is on both sides");
}
