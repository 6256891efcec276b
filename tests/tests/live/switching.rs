//! `start`, `stop`, `status` and `ps`.

use serde_json::json;
use tracecast_tests::{Jdk, Trace, number, on_each_jdk};

use crate::desk::{self, Desk, SHOP, SHOP_OPTIONS, assert_served};
use crate::operator::eventually;

#[test]
fn a_paused_agent_traces_only_between_start_and_stop() {
    let mut desk =
        Desk::start(&desk::program(Jdk::newest()).agent(&format!("paused,{SHOP_OPTIONS}")));
    let status = desk.status();
    assert!(status["tracing"] == false && status["level"].is_null(), "{status}");
    assert_eq!(desk.run("stop"), "Not tracing. There has been no trace\n");
    for requests in [3, 4] {
        desk.run("start");
        desk.serve(requests);
        assert!(desk.run("stop").contains(&format!(".tct: {requests} requests in ")));
        desk.serve(1);
    }
    let run = desk.assert_unharmed();
    assert_served(&run.trace(), 3);
    assert_served(&Trace::at(run.folder().join("trace.1.tct")), 4);
}

#[test]
fn a_second_start_begins_a_new_file_with_new_settings() {
    let mut desk = Desk::on(Jdk::newest());
    for line in ["status", "stop"] {
        desk.assert_fails(line, "Tracecast is not loaded");
    }
    let said = desk.run(&format!("start {SHOP} -o first.tct"));
    assert!(
        said.starts_with(&format!("Tracing to {}", desk.path("first.tct").display())),
        "{said}"
    );
    desk.serve(3);
    desk.assert_fails("start -o nowhere/second.tct", "its folder does not exist");
    desk.assert_fails("start --probes events", "only from the JVM's start");
    desk.run("start --root LiveDesk$Shop::price --exclude LiveDesk$Shop::request -o second.tct");
    desk.serve(4);
    desk.run("stop");
    assert_served(&desk.trace("first.tct"), 3);
    desk.trace("second.tct").tree().assert_is("LiveDesk$Shop::price 8");
    desk.assert_unharmed();
}

#[test]
fn status_shows_the_totals_and_a_watch_what_is_new() {
    let mut desk = Desk::start(&desk::program(Jdk::newest()).agent(SHOP_OPTIONS));
    desk.serve(41);
    eventually("all are counted", || desk.status()["transactions"][0]["requests"] == 42);
    let text = desk.run("status");
    assert!(text.contains("tracing to /") && text.contains("\nLiveDesk$Shop::request "), "{text}");
    let csv = desk.run("status --format csv");
    assert!(csv.starts_with("name,requests,errors,wall_ns\nLiveDesk$Shop::request,42,0,"), "{csv}");

    let idle = desk.run("status --watch -n 2 --format csv");
    let counts: Vec<_> = idle.lines().map(|line| line.split(',').nth(2).unwrap()).collect();
    assert_eq!(counts, ["requests", "0", "0"]);
    desk.order("load");
    eventually("a look shows requests", || {
        let look = &desk.json("status --watch -n 1")["transactions"][0];
        look["rate"].as_f64() > Some(0.0) && number(look, "mean_wall_ns") > 0
    });
    desk.assert_unharmed();
}

#[test]
fn ps_shows_what_each_jvm_runs_and_whether_it_is_traced() {
    on_each_jdk(8, |jdk| {
        let desk = Desk::start(&desk::program(jdk).flags(["-XX:+UsePerfData"]).args(["secret"]));
        let state = || {
            let row = &desk.json("ps")["jvms"][0];
            json!([row["pid"], row["main"], row["loaded"], row["tracing"]])
        };
        let expected = |loaded, tracing| json!([desk.jvm.id(), "LiveDesk", loaded, tracing]);
        assert_eq!(state(), expected(false, false));
        desk.run(&format!("start {SHOP}"));
        assert_eq!(state(), expected(true, true));
        desk.run("stop");
        assert_eq!(state(), expected(true, false));
        let text = desk.run("ps");
        let version = text.lines().nth(1).unwrap().split_whitespace().nth(2).unwrap();
        assert!(version.trim_start_matches("1.").starts_with(&jdk.version.to_string()), "{text}");
        assert!(text.ends_with("loaded     LiveDesk\n"), "{text}");
        desk.assert_unharmed();
    });
}
