//! The load curve.

use serde_json::json;

use crate::script::*;
use crate::shop::shop;
use crate::{go_to, read};

#[test]
fn the_curve_has_the_objective_and_the_measured_point() {
    let saved = shop();
    let capacity = saved.json("capacity t.tct --slo p95<200ms --requests 2000");
    let printed = saved.text("capacity t.tct --slo p95<200ms --requests 2000");
    saved.text("report t.tct --slo p95<200ms --simulate 2000");
    read(&saved.folder().join("t.html"), "", |browser| {
        let findings = browser.text(".findings").replace(',', "");
        let top = findings.split("should saturate at ").nth(1).unwrap().split(' ');
        let top = Vec::from_iter(top.take(3).flat_map(str::parse::<f64>));
        for (end, shown) in [top[0], top[top.len() - 1]].into_iter().enumerate() {
            assert_near(&capacity["top_throughput_range"][end], shown, 0.05);
        }
        assert_has(&findings, "This assumes: The database server never saturates.");
        assert_has(&findings, "p95<200ms should hold up to");

        let suggestions = capacity["suggestions"].as_array().unwrap();
        let cards = browser.texts("#findings .changes > li");
        assert_eq!(cards.len(), suggestions.len().min(3));
        for (card, it) in cards.iter().zip(suggestions) {
            let change = it["response_change"].as_f64().unwrap() * 100.0;
            assert_has(card, &format!("mean response {:+}%", change.round()));
        }
        let query = cards.iter().position(|it| it.starts_with("Run the query"));
        let query = query.unwrap_or_else(|| panic!("{cards:#?}"));
        assert_has(
            &cards[query],
            "of a mean request, in Cart::price, most of it for buy. select_price",
        );
        browser.click(&format!(".changes > :nth-child({}) .actions a + a", query + 1));
        browser.until("$('#calls').checkVisibility()");
        assert_eq!(browser.texts(".tree mark"), ["Cart::price"]);

        go_to(browser, "capacity");
        assert_eq!(browser.texts(".changes pre").len(), suggestions.len());
        let beside = browser.texts("#capacity > p:first-of-type + .assumptions li");
        assert_eq!(beside.len(), capacity["assumptions"].as_array().unwrap().len());
        assert_has(&beside[0], "To remove it: --database-cores");
        assert_eq!(browser.ask("[$$('polygon').length, $$('.area .span').length]"), json!([4, 1]));
        assert_eq!(
            browser.texts(".legend li").len(),
            4,
            "the mean, p90, p99 and the objective's p95"
        );
        assert_eq!(browser.text(".level"), "objective: p95 under 200 ms");
        assert_eq!(browser.texts(".upright"), ["saturated", "objective met", "measured"]);
        assert_has(&browser.ask("$$('.area b').map(it => it.title)").to_string(), "measured p95");
        let rows = browser.texts("#capacity tbody tr");
        assert_eq!(rows.len(), capacity["curve"].as_array().unwrap().len());
        let times = browser.texts("#capacity tbody tr:first-child td")[..6].join(" ");
        assert_has(&Vec::from_iter(printed.split_whitespace()).join(" "), &times);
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
