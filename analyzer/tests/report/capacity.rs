//! The load curve.

use crate::script::*;
use crate::shop::shop;
use crate::{go_to, read};

#[test]
fn the_curve_has_the_objective_and_the_measured_point() {
    let saved = shop();
    let capacity = saved.json("capacity t.tct --slo p95<200ms --requests 2000");
    saved.text("report t.tct --slo p95<200ms --simulate 2000");
    read(&saved.folder().join("t.html"), "", |browser| {
        let findings = browser.text(".findings").replace(',', "");
        let top = findings.split("should saturate at ").nth(1).unwrap().split(' ').next().unwrap();
        assert_near(&capacity["top_throughput"], top.parse().unwrap(), 0.01);
        assert_has(&findings, "p95<200ms should hold up to");

        go_to(browser, "capacity");
        assert_eq!(
            browser.texts(".legend li").len(),
            4,
            "the mean, p90, p99 and the objective's p95"
        );
        assert_eq!(browser.text(".level"), "objective: p95 under 200 ms");
        assert_eq!(browser.texts(".upright"), ["saturated", "objective met", "measured"]);
        assert_has(&browser.ask("$$('.area b').map(it => it.title)").to_string(), "measured p95");
        let rows = browser.texts("#capacity tbody tr").len();
        assert_eq!(rows, capacity["curve"].as_array().unwrap().len());
    });
}

#[test]
fn an_objective_that_cannot_be_judged_is_an_error() {
    let complaint = shop().complaint("report t.tct --slo bye:p90<1s --simulate 100", 1);
    assert_has(&complaint, "bye");
    assert_has(
        &Script::new().save().complaint("report t.tct --slo p90<1s", 1),
        "--slo needs a forecast",
    );
}
