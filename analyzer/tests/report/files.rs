//! Where the report goes, and its markup. These need no browser.

use std::fs;

use crate::script::*;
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
