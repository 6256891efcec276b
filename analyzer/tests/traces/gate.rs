//! `diff --fail-over` never passes a broken build in silence.

use serde_json::{Value, json};
use tracecast_trace::*;

use crate::diff::sides;
use crate::fleet::launch;
use crate::script::*;

fn queries(count: usize) -> String {
    format!("run{{ c600 {} }}", format!("{EXECUTE} sql:one }} ").repeat(count))
}

fn answer(script: &mut Script, name: &str, count: u32, status: u16, words: &str) {
    (0..count).for_each(|_| script.request_with(name, 0.0, words, |end| end.status = Some(status)));
}

/// A launch with 40 sound requests of `home`, and whatever `more` adds.
fn shop(more: impl FnOnce(&mut Script)) -> [Script; 1] {
    let mut script = launch("web", 1);
    answer(&mut script, "home", 40, 200, &queries(1));
    more(&mut script);
    [script]
}

/// The failures as `transaction figure`, and the whole report.
fn gate(saved: &Saved, limits: &str) -> (Vec<String>, Value) {
    let output = saved.run(&format!("diff a b --format json --fail-over {limits}"));
    let diff: Value = serde_json::from_slice(&output.stdout).unwrap();
    let failures = rows(&diff["failures"], "transaction figure");
    assert_eq!(output.status.code(), Some(i32::from(!failures.is_empty())), "{diff:#}");
    (failures, diff)
}

#[test]
fn a_route_that_always_fails_comes_first_fails_any_gate_and_is_not_faster() {
    let saved = sides(
        shop(|it| answer(it, "pay", 12, 200, &queries(1))),
        shop(|it| answer(it, "pay", 12, 500, "run{ c100 }")),
    );
    for limits in ["10%", "statements=0%", "cpu=900%", "errors=50%"] {
        assert_eq!(gate(&saved, limits).0, ["pay errors"], "{limits}");
    }
    let diff = saved.json("diff a b");
    let pay = &diff["transactions"][1];
    assert_eq!(fields(&pay["errors"], "before after verdict"), "0 1 higher");
    assert_eq!(fields(&pay["cpu_ns"], "after change verdict"), "null null unknown");
    assert_eq!(diff["changes"], 1);
    let (text, first) = (saved.text("diff a b -o d.html"), "pay fails in 100.0% of 12 requests");
    assert!(text.starts_with(first) && !text.contains("lower") && !text.contains("Only"), "{text}");
    assert_has(text.lines().skip_while(|it| !it.contains("change")).nth(1).unwrap(), "errors");
    let page = std::fs::read_to_string(saved.folder().join("d.html")).unwrap();
    assert!(page.find(first).unwrap() < page.find("changed by more").unwrap());
    // Mending the route is no regression.
    assert_has(&saved.complaint("diff b a --fail-over 10%", 0), "of pay: no request succeeded");
}

#[test]
fn cheap_errors_do_not_hide_that_the_other_requests_are_slower() {
    for (status, expected) in [(500, "pay errors"), (401, "pay wall_ns")] {
        let after = shop(|it| {
            for _ in 0..20 {
                answer(it, "pay", 1, 200, "run{ c1900 }");
                answer(it, "pay", 1, status, "run{ c100 }");
            }
        });
        let saved = sides(shop(|it| answer(it, "pay", 40, 200, "run{ c1000 }")), after);
        let (failures, diff) = gate(&saved, "10%");
        assert_eq!(failures[0], expected);
        assert_eq!(fields(&diff["transactions"][1]["cpu_ns"], "after verdict"), "1900000 higher");
        assert_eq!(gate(&saved, "client_errors=0%").0.len(), 1);
    }
}

#[test]
fn a_stray_error_is_noise_and_a_named_limit_allows_more() {
    let failing = |count| {
        shop(|it| {
            answer(it, "pay", count, 500, "run{ c9 }");
            answer(it, "pay", 400 - count, 200, "run{ c9 }");
        })
    };
    let stray = sides(failing(0), failing(2));
    assert_has(
        &stray.complaint("diff a b --fail-over 10%", 0),
        "errors of pay: a rise cannot be told from noise",
    );
    let doubled = sides(failing(50), failing(100));
    assert_eq!(gate(&doubled, "10%").0, ["pay errors"]);
    assert_eq!(gate(&doubled, "10%,errors=150%").0, [""; 0]);
}

#[test]
fn a_new_transaction_fails_the_gate_only_by_its_errors() {
    let with = |status| sides(shop(|_| ()), shop(|it| answer(it, "new", 9, status, &queries(9))));
    assert_eq!(gate(&with(503), "10%").0, ["new errors"]);
    assert_has(&with(200).complaint("diff a b --fail-over 10%", 0), "of new: no request was");
}

#[test]
fn allocation_is_compared_and_gated_only_by_name() {
    let allocating = |bytes| {
        let edit = |end: &mut RequestEnd| end.allocated = Some(bytes);
        shop(|it| (0..9).for_each(|_| it.request_with("list", 0.0, "run{ c9 }", edit)))
    };
    let saved = sides(allocating(2048), allocating(4096));
    assert_eq!(gate(&saved, "10%").0, [""; 0]);
    let (failures, diff) = gate(&saved, "allocated_bytes=10%");
    assert_eq!(failures, ["list allocated_bytes"]);
    assert_eq!(fields(&diff["failures"][0], "before after change"), "2048 4096 1.0");
    assert_eq!(rows(&diff["unchecked"], "transaction reason"), ["home not_measured"]);
    assert_has(&saved.text("diff a b"), "2.00 KiB  4.00 KiB");
}

/// 500 requests of `orders`, of which the first `kept` have their calls.
fn thinned(kept: u32, statements: usize) -> [Script; 1] {
    shop(|it| {
        answer(it, "orders", kept, 200, &queries(statements));
        it.detail.calls = Calls::Unsampled;
        answer(it, "orders", 500 - kept, 200, "run{ c600 }");
    })
}

#[test]
fn a_few_requests_with_calls_are_enough_among_many_without() {
    let saved = sides(thinned(8, 1), thinned(8, 20));
    assert_eq!(gate(&saved, "statements=0%").0, ["orders statements"]);
}

#[test]
fn a_limit_that_cannot_be_checked_for_one_transaction_is_named() {
    for (kept, reason) in [(0, "not_measured"), (2, "too_few_requests")] {
        let saved = sides(thinned(8, 1), thinned(kept, 20));
        let said = saved.complaint("diff a b --fail-over statements=0%", 0);
        assert_has(&said, "warning: --fail-over did not check statements of orders: ");
        let unchecked =
            json!([{"transaction": "orders", "figure": "statements", "reason": reason}]);
        assert_eq!(gate(&saved, "statements=0%").1["unchecked"], unchecked);
    }
}

#[test]
fn statements_that_were_not_recorded_are_not_taken_for_none() {
    let mut stacks = launch("web", 2);
    stacks.record(Level::Stacks);
    answer(&mut stacks, "home", 40, 200, "run{ c600 }");
    let saved = sides(shop(|_| ()), [stacks]);
    let diff = saved.json("diff a b");
    assert_eq!(fields(&diff["transactions"][0]["statements"], "after verdict"), "null unknown");
    assert_eq!(diff["statements"][0]["executions"]["verdict"], "unknown");
    for line in ["diff a b --fail-over 10%,statements=0%", "diff b b --fail-over statements=0%"] {
        assert_has(&saved.complaint(line, 1), "the level `stacks` records none, as in b/0.tct");
    }
    let said = saved.complaint("diff a b --fail-over 10%", 0);
    assert_has(&said, "did not check calls, statements of home");
    assert_has(&said, "the level is `calls` before and `stacks` after");
}

/// 200 requests that take `cpu` microseconds once warm, on a machine that is `slower` times as slow.
fn warming(cpu: f64, slower: f64, compiled_at: u32) -> [Script; 1] {
    let mut script = launch("web", 1);
    for index in 0..200 {
        let cold = if index < compiled_at { 2.0 } else { 1.0 } + 40.0 / f64::from(index + 1);
        let (cpu, agent) = (cpu * cold * slower, 4.0 * slower);
        script.request("buy", 0.0, &format!("run{{ c{cpu} a{agent} }}"));
    }
    [script]
}

#[test]
fn a_rise_is_told_from_a_late_compilation_and_from_a_slower_machine() {
    let cpu = |after| gate(&sides(warming(100.0, 1.0, 100), after), "cpu=10%").0;
    assert_eq!(cpu(warming(150.0, 1.0, 100)), ["buy cpu_ns"]);
    assert_eq!(cpu(warming(100.0, 1.0, 160)), [""; 0]);
    assert_eq!(cpu(warming(100.0, 1.8, 100)), [""; 0]);
}

#[test]
fn a_rise_that_noise_or_a_faster_machine_may_hide_is_named() {
    let hidden = sides(warming(100.0, 1.5, 100), warming(150.0, 1.0, 100));
    let (failures, diff) = gate(&hidden, "cpu=10%");
    assert_eq!((failures.len(), rows(&diff["unchecked"], "reason")), (0, vec!["too_noisy".into()]));
    assert_near(&diff["unchecked"][0]["possible_rise"], 0.5, 0.01);
    assert_has(&hidden.complaint("diff a b --fail-over cpu=10%", 0), "cpu (up to +50%) of buy");
    assert_eq!(
        sides(shop(|_| ()), shop(|_| ()))
            .complaint("diff a b --fail-over cpu=10%", 0)
            .matches("noise")
            .count(),
        0
    );
}

#[test]
fn a_gate_at_the_level_hooks_asks_for_no_calls_and_says_when_it_cannot_tell() {
    let side = |stall: u32| {
        shop(|it| {
            it.record(Level::Hooks);
            answer(it, "home", 1, 200, &format!("run{{ c600 w{stall} }}"));
        })
    };
    let saved = sides(side(1), side(150_000));
    let unchecked = rows(&gate(&saved, "10%").1["unchecked"], "figure");
    assert!(!unchecked.contains(&"calls".to_owned()), "{unchecked:?}");
    assert_has(&saved.text("diff a b"), "The comparison could not tell");
    assert_has(&saved.text("diff a a"), "Nothing changed by more than its noise");
}
