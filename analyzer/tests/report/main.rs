//! The report, as a reader uses it in Chromium.

mod browser;
mod calls;
mod capacity;
mod diff;
mod files;
mod methods;
mod names;
mod page;
mod real;
#[allow(dead_code, reason = "the tests of the analyses use the rest")]
#[path = "../traces/script.rs"]
mod script;
#[allow(dead_code, reason = "the tests of the analyses use the rest")]
#[path = "../traces/script_samples.rs"]
mod script_samples;
mod shop;
mod time;

use std::path::Path;

use browser::Browser;

/// Opens a report at a section, and holds it to silence on the console and the network.
fn read(report: &Path, section: &str, reader: impl FnOnce(&mut Browser)) {
    let Some(mut browser) = Browser::start() else {
        return tracecast_tests::skip(
            "Chromium is not installed (on Debian: apt install chromium)",
        );
    };
    browser.open(report, section);
    reader(&mut browser);
    browser.settle();
    browser.assert_quiet();
}

/// The same for the report of a written trace.
fn read_trace(saved: &script::Saved, section: &str, reader: impl FnOnce(&mut Browser)) {
    saved.text("report t.tct --simulate 0");
    read(&saved.folder().join("t.html"), section, reader);
}

/// Goes to each section by its link, and returns their anchors.
fn visit_all(browser: &mut Browser, mut look: impl FnMut(&mut Browser, &str)) -> Vec<String> {
    let ids: Vec<String> =
        serde_json::from_value(browser.ask("$$('section').map(it => it.id)")).unwrap();
    for id in &ids {
        go_to(browser, id);
        look(browser, id);
    }
    ids
}

fn go_to(browser: &mut Browser, section: &str) {
    browser.click(&format!("nav [href^='#{section}']"));
    browser.until(&format!("$('#{section}').checkVisibility()"));
    browser.settle();
}
