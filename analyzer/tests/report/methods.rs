//! The table of methods, deep stacks of frameworks, the address, and paper.

use serde_json::json;
use tracecast_trace::Level;

use crate::browser::Browser;
use crate::script::*;
use crate::script_samples::{SOCKET, Sampled};
use crate::{go_to, read_trace};

const NAMES: &str = "#calls .tree .method > :first-child";

/// Under 200 frames of frameworks, twenty purchases that each spend 30 ms in a library of JSON and
/// 10 ms in the application, ten lists with 30 ms in that library, and one list that waits for 900 ms.
fn framework() -> Saved {
    let filter = |at| format!("tomcat.Chain::next{at} spring.Filter{at}::run");
    let filters = Vec::from_iter((0..100).map(filter)).join(" ");
    let json = "jackson.Mapper::write jackson.Writer::quote java.lang.String::charAt";
    let mut trace = Sampled::new(Level::Stacks);
    for request in 1..=31 {
        let start = request as f64 * 1e5;
        let (name, words) = match request {
            ..=20 => ("buy", "c40000"),
            21..=30 => ("list", "c30000"),
            _ => ("list", "w900000"),
        };
        trace.request(name, start, &format!("tomcat.Host::serve{{ {words} }}"));
        let under = |frames: &str| format!("tomcat.Host::serve {filters} {name} {frames}");
        match request {
            31 => trace.waits(request, start, 90, &under(&format!("app.Tax::ask {SOCKET}"))),
            _ => trace.runs(request, start, 3, &under(json)),
        }
        if name == "buy" {
            trace.runs(request, start + 30e3, 1, &under("price"));
        }
    }
    trace.save()
}

#[test]
fn a_deep_stack_of_frameworks_can_be_read_sent_and_printed() {
    let saved = framework();
    read_trace(&saved, "", |browser| {
        for (width, scheme) in [(1280, "light"), (400, "dark")] {
            let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
            browser.call("Emulation.setEmulatedMedia", json!({"features": features}));
            browser.resize(width, 800);
            the_findings_lead_to_the_causes(browser);
        }
        the_tree_fits_a_narrow_window(browser);
        browser.resize(1280, 600);
        the_table_is_sorted_and_searched(browser);
        frames_of_frameworks_are_folded(browser);
        a_zoom_keeps_its_frame_in_sight(browser);
        the_address_has_the_view(browser);
        paper_gets_every_section(browser);
    });
}

/// By one click each, and by the keyboard.
fn the_findings_lead_to_the_causes(browser: &mut Browser) {
    go_to(browser, "findings");
    browser.click("#findings [href*='method=']");
    assert_has(&browser.text(".chosen h4"), "jackson.Writer::quote");
    let callers = browser.texts(".callers tbody tr");
    for row in ["A::buy 66.7% ≈600 ms", "A::list 33.3% ≈300 ms"] {
        assert!(callers.iter().any(|it| it == row), "{row}: {callers:#?}");
    }
    assert_eq!(browser.texts(".callees tbody tr")[1], "String::charAt 100.0% ≈900 ms");

    go_to(browser, "findings");
    for _ in 0..50 {
        if browser.ask("document.activeElement.hash") != "#slow-1" {
            browser.press("Tab");
        }
    }
    browser.press("Enter");
    assert_has(&browser.text(".cause"), "waited 900 ms for a remote service in app.Tax::ask");
    assert_eq!(browser.texts(".step"), ["other remote in Tax::ask"]);
    assert_eq!(browser.ask("document.activeElement == $('#slow-1 summary')"), true);
}

fn the_tree_fits_a_narrow_window(browser: &mut Browser) {
    browser.ask("location.hash = 'calls?frames=all'");
    browser.until("$$('#calls .tree tr').length > 200");
    let table = "$('#calls .tree').parentElement";
    assert_eq!(browser.ask(&format!("{table}.scrollWidth - {table}.clientWidth")), 0);
    let is_cut = "it => it.scrollWidth > it.clientWidth || it.getBoundingClientRect().height > 50";
    assert_eq!(browser.ask(&format!("$$('#calls .method').some({is_cut})")), false);
    assert_eq!(browser.texts("#calls th"), ["method", "share", "CPU time"]);
}

fn the_table_is_sorted_and_searched(browser: &mut Browser) {
    browser.ask("location.hash = 'methods'");
    browser.until("$('.ranking').checkVisibility()");
    let first = |browser: &mut Browser| browser.texts(".ranking tbody tr").remove(0);
    assert_eq!(first(browser), "String::charAt (JDK) 81.8% ≈900 ms ≈900 ms ≈900 ms ≈900 ms -");
    browser.click(".ranking th:nth-child(7) button");
    assert_has(&first(browser), "100.0% 0 ≈1.10 s 0 ≈2.00 s");
    browser.press("/");
    browser.write("JACK");
    assert_eq!(browser.texts(".ranking td:first-child"), ["Mapper::write", "Writer::quote"]);
    browser.press("Shift+Tab End");
    assert_has(&first(browser), "Mapper::write jackson 25.0% 0 ≈300 ms");
}

fn frames_of_frameworks_are_folded(browser: &mut Browser) {
    browser.ask("location.hash = 'calls?transaction=buy'");
    browser.until("$('#calls').checkVisibility()");
    let folded = "buy Host::serve 200 frames of tomcat, spring A::buy Mapper::write Writer::quote \
                  String::charAt A::price";
    assert_eq!(browser.texts(NAMES).join(" "), folded);
    browser.press("/");
    browser.write("Filter50:");
    let found = browser.texts(NAMES);
    assert_eq!(found[2..], ["101 frames of tomcat, spring", "Filter50::run"]);
    browser.press("Escape");
    // A zoom to the box opens it.
    browser.click_at("#calls canvas", 0.5, 70.0);
    assert_eq!(browser.texts(NAMES)[..2], ["Chain::next0", "Filter0::run"]);
}

fn a_zoom_keeps_its_frame_in_sight(browser: &mut Browser) {
    browser.click_at("#calls canvas", 0.5, 75.5 * 20.0);
    assert_eq!(browser.texts(NAMES)[0], "Chain::next36");
    // It stands under six of its callers.
    let top = browser.ask("$('#calls canvas').getBoundingClientRect().top + 6 * 20");
    assert!((0.0..500.0).contains(&top.as_f64().unwrap()), "{top}");
    browser.press("Escape");
    assert_eq!(browser.texts(NAMES)[0], "Host::serve");
}

fn the_address_has_the_view(browser: &mut Browser) {
    browser.click_at("#calls canvas", 0.1, 90.0);
    browser.ask("$('#calls [name=metric]').focus()");
    browser.press("ArrowDown /");
    browser.write("quote");
    let seen = browser.text("#calls");
    assert_has(&seen, "1 node matches, with 75.0% of the wall time shown");
    browser.reload();
    assert_eq!(browser.text("#calls"), seen);
    let controls = "$$('#calls :is(select, [type=search])').map(it => it.value)";
    assert_eq!(browser.ask(controls), json!(["wall time", "buy", "quote"]));
}

fn paper_gets_every_section(browser: &mut Browser) {
    browser.ask("location.hash = 'findings'");
    browser.reload();
    // This listener comes after the page's, and sees what goes to the printer.
    browser.ask(
        "addEventListener('beforeprint', () => window.printed = {
           hidden: [...document.querySelectorAll('section, details > p')].filter(it => !it.checkVisibility()).length,
           flames: document.querySelector('#calls canvas').height,
           methods: document.querySelectorAll('.ranking tbody tr').length,
           theme: document.documentElement.dataset.theme,
         })",
    );
    browser.call("Page.printToPDF", json!({"pageRanges": "1"}));
    let expected = json!({"hidden": 0, "flames": 160, "methods": 40, "theme": "light"});
    assert_eq!(browser.ask("printed"), expected);
    assert_eq!(browser.texts("h2"), ["Findings"]);
    assert_eq!(browser.ask("$$('details[open]').length"), 0);
}
