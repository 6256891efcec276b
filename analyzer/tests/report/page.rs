//! The findings, the slow requests, the tables, the themes and the narrow window.

use serde_json::json;
use tracecast_trace::Calls;

use crate::script::*;
use crate::shop::shop;
use crate::{go_to, read_trace, visit_all};

#[test]
fn it_opens_with_the_findings() {
    read_trace(&shop(), "", |browser| {
        let findings = browser.text("section");
        for sentence in [
            "quote takes 39.4% of the time spent in requests, and 54.5% of their CPU time.",
            "Requests spend 30.3% of their time waiting for locks, and 16.7% on the CPU.",
            "In 10 requests of buy, a loop in Cart::price runs select_price 6.0 times on average",
            "took 42.0 ms, where a typical one takes 2.00 ms. It waited 40.0 ms for the lock",
            "Nothing was lost.",
        ] {
            assert_has(&findings, sentence);
        }
        assert_eq!(browser.texts("h2"), ["Findings"]);

        go_to(browser, "transactions");
        let names = "#transactions tbody td:first-child";
        assert_eq!(browser.texts(names), ["quote", "buy", "stall"]);
        browser.click("#transactions th:nth-child(7) button");
        assert_eq!(browser.texts(names), ["stall", "quote", "buy"], "40.0 ms, 8.67 ms, 4.00 ms");
        let bars = browser.ask("$$('#transactions .area i').map(it => it.title)").to_string();
        assert_has(&bars, "10 requests from 3.98 ms to 5.01 ms");
    });
}

#[test]
fn a_slow_request_opens_to_its_cause_and_its_waterfall() {
    let saved = shop();
    let why = saved.text("why t.tct 17");
    read_trace(&saved, "slow", |browser| {
        assert_has(&browser.text("#slow-1 summary"), "42.0 ms quote lock 95.2% request 17");
        assert_eq!(browser.text(".cause"), "");
        browser.click("#slow-1 summary");
        let cause = browser.texts(".cause p");
        assert_eq!(cause[1], "held by request 16 (stall), which slept 40.0 ms in shop.Job::nap");
        browser.texts("#slow-1 > p, .cause p").iter().for_each(|line| assert_has(&why, line));
        assert_eq!(browser.texts(".step"), ["lock in Quote::find for Lock@7", "CPU"]);
        let bars = "$$('#slow-1 .waterfall i').slice(2).map(it => [it.style.left, it.style.width])";
        assert_eq!(browser.ask(bars), json!([["0%", "95.24%"], ["95.24%", "4.76%"]]));

        browser.press("Enter Tab Enter");
        assert_eq!(browser.texts(".step"), ["sleep in Job::nap"]);
    });
}

#[test]
fn every_section_fits_a_narrow_window_in_both_themes() {
    read_trace(&shop(), "", |browser| {
        let scheme = |name| json!({"features": [{"name": "prefers-color-scheme", "value": name}]});
        let paper = "getComputedStyle(document.body).backgroundColor";
        browser.call("Emulation.setEmulatedMedia", scheme("light"));
        browser.until(&format!("{paper} == 'rgb(255, 255, 255)'"));
        browser.call("Emulation.setEmulatedMedia", scheme("dark"));
        browser.until(&format!("{paper} != 'rgb(255, 255, 255)'"));
        browser.press("Tab Enter");
        assert_eq!(browser.ask(paper), "rgb(255, 255, 255)");

        browser.resize(360, 700);
        browser.ask("$$('details').forEach(it => it.open = true)");
        visit_all(browser, |browser, section| {
            let spill =
                "document.documentElement.scrollWidth - document.documentElement.clientWidth";
            assert_eq!(browser.ask(spill), 0, "{section}");
        });
    });
}

#[test]
fn a_section_with_no_data_says_how_to_record_it() {
    read_trace(&Script::new().save(), "", |browser| {
        assert_has(&browser.text(".warning"), "there are no requests");
        visit_all(browser, |browser, section| {
            if !["findings", "recording"].contains(&section) {
                assert_has(&browser.text(".missing pre"), "tracecast r");
            }
        });
    });
}

#[test]
fn what_comes_from_a_sample_is_marked() {
    let mut script = Script::new();
    script.detail.calls = Calls::Sample { one_in: 4 };
    script.request("t", 0.0, &format!("run{{ c10 {EXECUTE} sql:select w1000 }} }}"));
    script.detail.calls = Calls::Unsampled;
    for wait in [500, 500, 9000] {
        script.request("t", 0.0, &format!("run{{ w{wait} }}"));
    }
    read_trace(&script.save(), "", |browser| {
        let findings = browser.text(".findings");
        assert_has(
            &findings,
            "Request 4 of t took 9.00 ms, but kept no calls to tell why. Request 1",
        );
        assert_has(&findings, "estimated from the 1 that kept their calls");
        go_to(browser, "slow");
        assert_eq!(browser.texts("summary").len(), 1);
        assert_has(&browser.texts("#slow .whole tbody tr")[0], "9.00 ms");
        go_to(browser, "calls");
        // The sample stands for the two short waits, and not for the long one.
        assert_eq!(browser.texts(".tree td:last-child"), ["4", "4", "≈4", "≈1", "≈4"]);
        assert_has(&browser.texts(".tree tbody tr")[3], "(calls not kept)");
        go_to(browser, "sql");
        assert_has(&browser.text("#sql tbody tr"), "select ≈100.0% ≈4");
    });
}
