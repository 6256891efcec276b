//! The heat map, and the figures of a part of a sampled recording.

use serde_json::Value;
use tracecast_trace::{Calls, GcPause, Level, Nanos, Sample};

use crate::browser::Browser;
use crate::script::*;
use crate::script_samples::{Sampled, running};
use crate::{go_to, read_trace};

const MAP: &str = ".heat canvas";
const TREE: &str = "#calls .tree tbody tr";

/// For 20 s, a purchase every 50 ms, of which one in four keeps its calls. Each computes for 1 ms and
/// queries for 1 ms, and from 10 s to 12 s it also waits 40 ms for a tax office. Beside them are
/// two that kept no calls: one at 15 s that computes for 500 ms, and one at 18 s that waits for 2 s.
fn sampled_shop() -> Saved {
    let mut trace = Sampled::new(Level::Calls);
    for index in 0..400 {
        let tax = if (200..240).contains(&index) { 40_000 } else { 0 };
        let (calls, words) = match (index % 4, tax) {
            (0, _) => {
                let lookup = if tax > 0 { "app.Tax::lookup{ w40000 }" } else { "" };
                let query = format!("{EXECUTE} sql:price w1000 }}");
                (Calls::Sample { one_in: 4 }, format!("run{{ add{{ c1000 }} {query} {lookup} }}"))
            }
            _ => (Calls::Unsampled, format!("run{{ c1000 w{} }}", 1000 + tax)),
        };
        trace.detail.calls = calls;
        trace.request("buy", f64::from(index) * 50e3, &words);
        if index % 10 == 0 {
            let sample = trace.sample(index as u64 + 1, "run add", running());
            trace.repeat(sample, f64::from(index) * 50e3 - 4500.0, 1);
        }
    }
    trace.request("buy", 15.01e6, "run{ c500000 }");
    trace.runs(401, 15.01e6, 50, "run render regex.Pattern::match java.lang.String::charAt");
    trace.request("buy", 18.01e6, "run{ w2000000 }");
    trace.record(GcPause { start: micros(5.01e6), length: micros(25e3) });
    for second in 0..=21 {
        let (at, process_cpu) = (micros(second as f64 * 1e6), Nanos(second * 500_000_000));
        trace.record(Sample { at, process_cpu, ..Sample::default() });
    }
    trace.save()
}

/// The share, the total and the self time of a method in the tree, by the metric that is shown.
fn in_tree(browser: &mut Browser, method: &str) -> String {
    let rows = browser.texts(TREE);
    let row = rows.iter().find_map(|row| row.strip_prefix(&format!("{method} ")));
    row.unwrap_or_else(|| panic!("no {method} in {rows:#?}")).to_owned()
}

fn view(browser: &mut Browser, fragment: &str) {
    browser.ask(&format!("location.hash = {}", Value::from(fragment)));
    browser.settle();
}

#[test]
fn a_part_of_a_sampled_recording_has_its_own_figures() {
    let saved = sampled_shop();
    read_trace(&saved, "time", |browser| {
        the_load_stands_beneath_the_map(browser);
        a_drag_narrows_every_section(browser);
        the_keyboard_chooses_too(browser);
        a_rare_request_stands_for_itself(browser);
        each_figure_is_the_same_wherever_it_stands(browser, &saved);
    });
}

fn the_load_stands_beneath_the_map(browser: &mut Browser) {
    let bars = |browser: &mut Browser, strip: usize| -> Vec<String> {
        let titles =
            format!("[...$$('.strip')[{strip}].querySelectorAll('i')].map(it => it.title)");
        serde_json::from_value(browser.ask(&titles)).unwrap()
    };
    assert_eq!(bars(browser, 0)[..2], ["20.00", "20.00"]);
    assert!(bars(browser, 1).iter().all(|cores| cores == "0.50"));
    assert_eq!(bars(browser, 2), ["10.0%"], "25 ms of a column of 250");
    let contrast = browser.text(".contrast .card");
    assert_has(&contrast, "42 slow requests took 99.5 ms, and 360 fast ones took 2.00 ms");
    assert_has(&contrast, "Tax::lookup under A::run ≈38.1 ms 0 off the CPU");
    assert_has(&contrast, "Pattern::match under A::render ≈11.9 ms 0 on the CPU");
    assert!(!contrast.contains("execute"), "all run the query: {contrast}");
}

fn a_drag_narrows_every_section(browser: &mut Browser) {
    // Half of the period with the tax office, and the second before it.
    browser.drag(".strip .area", (9.1 / 20.0, 0.5), (10.9 / 20.0, 0.5));
    assert_eq!(browser.ask("location.hash"), "#time?time=9-11");
    assert_has(&browser.text(".narrowed"), "40 requests that started from 9.00 s to 11.0 s.");
    browser.ask("$('.explorer canvas').focus()");
    assert_has(&browser.text(".detail"), "CPU time ≈40.0 ms");

    view(browser, "calls?time=9-11&metric=wall+time");
    assert_has(&in_tree(browser, "buy"), "100.0% ≈880 ms 0 ≈22.0 ms 40");
    assert_eq!(in_tree(browser, "Tax::lookup"), "90.9% ≈800 ms ≈800 ms ≈20.0 ms ≈20");
    assert_eq!(in_tree(browser, "Statement::execute"), "4.5% ≈40.0 ms ≈40.0 ms ≈1.00 ms ≈40");
    go_to(browser, "methods");
    assert_has(&browser.text(".ranking"), "Tax::lookup 0.0% 0 0 ≈800 ms ≈800 ms ≈20");
    go_to(browser, "slow");
    let listed = browser.texts("#slow summary");
    assert!(listed.len() == 6 && listed.iter().all(|it| it.contains("at 10.")), "{listed:#?}");

    // The lower half of the map has only the fast ones.
    go_to(browser, "time");
    browser.drag(MAP, (9.1 / 20.0, 0.99), (10.9 / 20.0, 0.7));
    assert_has(
        &browser.text(".narrowed"),
        "20 requests that started from 9.00 s to 11.0 s and took",
    );
    assert_has(&browser.text(".slowest tbody tr"), "2.00 ms buy");
    browser.ask("history.back()");
    browser.until("location.hash == '#time?time=9-11&metric=wall+time'");
    browser.click("[name=clear]");
    assert_eq!(browser.text(".narrowed"), "");
}

fn the_keyboard_chooses_too(browser: &mut Browser) {
    browser.ask(&format!("$('{MAP}').focus()"));
    browser.press("Home PageDown Shift+ArrowRight Shift+PageUp");
    assert_has(&browser.text(".narrowed"), "10 requests that started from 0 to 500 ms.");
    browser.press("Escape");
    assert_eq!(browser.text(".narrowed"), "");
    browser.press("Shift+Tab Enter");
    assert_has(&browser.text(".narrowed"), "42 requests that took 39.8 ms or more.");
}

fn a_rare_request_stands_for_itself(browser: &mut Browser) {
    view(browser, "calls?time=15-16&metric=wall+time");
    assert_has(&in_tree(browser, "Pattern::match"), "≈500 ms");
    assert_has(&in_tree(browser, "A::add"), "≈20.0 ms");
    view(browser, "calls?wall=1000-9000&metric=wall+time");
    let methods = browser.texts("#calls .method");
    assert_eq!(methods, ["all transactions", "buy", "A::run", "(not sampled)"]);
    assert_has(&in_tree(browser, "(not sampled)"), "100.0% ≈2.00 s");
    // A choice of no request of the whole map, and one that is no choice.
    view(browser, "calls?time=100-200");
    assert_has(&browser.text(".narrowed"), "0 requests");
    view(browser, "calls?time=9-x&wall=5-1&zoom=-3&transaction=none&metric=none");
    assert_eq!(browser.text(".narrowed"), "");
}

/// As the report prints a time in JSON.
fn printed(nanos: &Value) -> String {
    tracecast_analyzer::Time(nanos.as_f64().unwrap()).to_string()
}

fn each_figure_is_the_same_wherever_it_stands(browser: &mut Browser, saved: &Saved) {
    let (summary, tree) = (saved.json("summary t.tct"), saved.json("tree t.tct"));
    let (buy, profile) = (&summary["transactions"][0], &saved.json("profile t.tct")["profiles"][0]);
    // 900 ms of CPU time and 4.9 s in all, over 402 requests.
    for (time, metric, mean, total) in
        [("cpu", "CPU", "2.24 ms", "900 ms"), ("wall", "wall", "12.2 ms", "4.90 s")]
    {
        assert_eq!(printed(&buy[format!("mean_{time}_ns")]), mean);
        assert_eq!(printed(&profile[format!("total_{time}_ns")]), mean);
        assert_eq!(printed(&tree["transactions"][0][format!("{time}_ns")]), total);
        for part in ["", "&time=0-99"] {
            view(browser, &format!("calls?metric={metric}+time{part}"));
            assert_eq!(in_tree(browser, "buy"), format!("100.0% ≈{total} 0 ≈{mean} 402"));
        }
        view(browser, "profiles");
        assert_has(&browser.text(".card"), &format!("{metric} {mean}"));
    }
    view(browser, "transactions");
    assert_has(&browser.text("#transactions tbody tr"), "buy 100.0% 402 0 0 2.24 ms 12.2 ms");
    assert_has(&browser.text("#transactions .lanes"), "buy 12.2 ms");
    view(browser, "waits");
    assert_has(&browser.text("#waits"), "took 4.90 s");

    let methods = saved.json("methods t.tct");
    view(browser, "methods");
    let table = browser.text(".ranking").replace('≈', "");
    for method in methods["methods"].as_array().unwrap() {
        let times =
            ["self_cpu_ns", "cpu_ns", "self_wall_ns", "wall_ns"].map(|it| printed(&method[it]));
        let calls = method["calls"].as_u64().map_or("-".to_owned(), |it| it.to_string());
        assert_has(&table, &format!("% {} {calls}", times.join(" ")));
    }
    assert_eq!(printed(&summary["hot_methods"][0]["cpu_ns"]), "500 ms");
    assert_has(&table, "Pattern::match regex 0.0% 0 500 ms");
    view(browser, "libraries");
    assert_has(&browser.text("#libraries"), "Pattern::match ≈500 ms");

    let statement = &summary["statements"][0];
    let (count, wall) = (statement["executions"].to_string(), printed(&statement["wall_ns"]));
    assert_has(&table, &format!("Statement::execute 0.0% 0 0 {wall} {wall} {count}"));
    view(browser, "sql");
    assert_has(&browser.text("#sql tbody tr"), &format!("≈{count} ≈0 ≈{wall}"));

    let slowest = printed(&saved.json("slow t.tct")["slowest"][0]["wall_ns"]);
    assert_eq!(slowest, printed(&buy["max_wall_ns"]));
    for (section, place) in [("time", ".slowest td"), ("slow", ".whole td:nth-child(4)")] {
        view(browser, section);
        assert_eq!(browser.texts(place)[0], slowest);
    }
    view(browser, "findings");
    assert_has(&browser.text(".findings"), &format!("took {slowest}"));
}
