//! Where the report goes, and its markup. These need no browser.

use std::fs;

use tracecast_trace::{Level, ThreadId, ThreadPool, ThreadPoolKind};

use crate::script::*;
use crate::script_samples::Sampled;
use crate::shop::shop;

#[test]
fn only_an_earlier_report_is_replaced_unasked() {
    let saved = shop();
    assert_has(&saved.complaint("report t.tct --simulate 0", 0), "wrote t.html");
    saved.text("report t.tct --simulate 0 --slow 1");
    let page = fs::read_to_string(saved.folder().join("t.html")).unwrap();
    assert!(page.contains("id=\"slow-1\"") && !page.contains("id=\"slow-2\""));
    assert_eq!(saved.text("report t.tct --simulate 0 --slow 1 -o -"), page);

    let notes = saved.write("notes.html", "<!DOCTYPE html>\n<p>mine");
    assert_has(&saved.complaint("report t.tct --simulate 0 -o notes.html", 1), "--overwrite");
    assert_has(&fs::read_to_string(&notes).unwrap(), "mine");
    saved.text("report t.tct --simulate 0 --slow 1 -o notes.html --overwrite");
    assert_eq!(fs::read_to_string(&notes).unwrap(), page);

    assert_has(
        &saved.complaint("report t.tct --simulate 0 -o t.tct --overwrite", 1),
        "t.tct is a trace",
    );
    assert_has(
        &saved.complaint("report t.tct --simulate 0 -o no/t.html", 1),
        "no/t.html cannot be written",
    );
}

#[test]
fn traces_that_share_request_ids_are_reported_together() {
    let saved = shop();
    saved.write("u.tct", fs::read(saved.folder().join("t.tct")).unwrap());
    let page = saved.text("report . --simulate 0 -o -");
    assert_has(&page, "t.tct and 1 more trace");
    assert_eq!(page.matches("held by request 16 (stall), which slept 40.0 ms in shop.").count(), 2);
}

#[test]
fn a_trace_that_was_never_closed_is_reported_with_a_warning() {
    let mut script = Script::new();
    script.request("t", 0.0, "run{ c10 }");
    let page = Saved::of(&script.writer.finish().unwrap()).text("report t.tct --simulate 0 -o -");
    assert_has(&page, "t.tct is truncated");
    assert!(!page.contains("Nothing was lost"));
}

#[test]
fn a_row_of_a_waterfall_tells_each_of_its_own_parts() {
    let mut script = Script::new();
    let short = format!("c20 {EXECUTE} sql:short w30 }} ").repeat(100);
    script.request(
        "t",
        0.0,
        &format!("run{{ list{{ {short} }} save{{ {EXECUTE} sql:long w9000 }} }} }}"),
    );
    let page = script.save().text("report t.tct --simulate 0 -o -");
    let rows = page.split(r#"<span class="step">"#).skip(1).map(|row| {
        let markup = row.split("</span>").next().unwrap();
        let text = markup.split('<').map(|it| it.rsplit('>').next().unwrap());
        Vec::from_iter(text.flat_map(str::split_whitespace)).join(" ")
    });
    assert_eq!(Vec::from_iter(rows), ["database 3.00 ms, CPU 2.00 ms", "database in A::save long"]);
}

#[test]
fn errors_work_outside_requests_and_a_blocked_event_loop_come_before_all_findings() {
    let mut trace = Sampled::new(Level::Calls);
    let (resource, threads) = (trace.resource("netty.Loops", "1"), vec![ThreadId::default()]);
    let kind = ThreadPoolKind::EventLoop;
    trace.record(ThreadPool { resource, kind, size: 1, reserved: 0, threads });
    for start in [0.0, 1e5] {
        let words = "app.Tax::ask{ c1000 sleep w50000 }";
        trace.request_with("buy", start, words, |end| end.status = Some(500));
    }
    trace.runs(0, 1e6, 300, "netty.Loop::run app.Orders::price");
    let page = trace.save().text("report t.tct --simulate 0 -o -");
    let top = page.split(r#"<dl class="findings">"#).next().unwrap();
    let alarms = Vec::from_iter(top.split(r#"<p class="alarm">"#).skip(1));
    assert_eq!(alarms.len(), 3, "{alarms:#?}");
    assert_has(alarms[0], "<b>2 requests</b> threw");
    assert_has(alarms[1], "Requests explain only <b>0.1%</b>");
    assert_has(alarms[1], "#methods?method=app%2EOrders%3A%3Aprice");
    assert_has(alarms[2], "Tax::ask</code></a> sleeps there, for up to 50.0 ms");
    assert_has(&page, "<h3>Thread pools</h3>");
}
