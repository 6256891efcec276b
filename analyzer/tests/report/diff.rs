//! The page of `diff -o`.

use crate::browser::Browser;
use crate::calls::colour;
use crate::script::*;
use crate::{go_to, read};

/// Whether the flame graph is red, blue or grey in the middle of a row.
fn hue(browser: &mut Browser, row: u32) -> &'static str {
    let parts = Vec::from_iter(colour(browser, 0.1, row).split(',').flat_map(str::parse::<i32>));
    match parts[0] - parts[2] {
        20.. => "red",
        ..=-20 => "blue",
        _ => "grey",
    }
}

#[test]
fn the_graph_agrees_with_the_table_in_each_figure() {
    let record = |words: &str| {
        let mut script = Script::new();
        (0..20).for_each(|_| script.request("buy", 0.0, words));
        script.bytes()
    };
    // Work moves from `pack` to its caller, so that no total changes. And `pack` is called twice.
    let saved = Saved::of(&record("run{ price{ c200 pack{ c800 } } }"));
    saved.write("u.tct", record("run{ price{ c600 pack{ c200 } pack{ c200 } } }"));
    saved.text("diff t.tct u.tct -o diff.html");
    read(&saved.folder().join("diff.html"), "calls", |browser| {
        let hues = |browser: &mut Browser| [1, 3, 4].map(|row| hue(browser, row));
        assert_eq!(hues(browser), ["grey", "red", "blue"]);
        assert_has(&browser.texts(".tree tbody tr").join("\n"), "(self +200");
        browser.ask("$('[name=metric]').focus()");
        browser.press("End");
        assert_eq!(hues(browser), ["red", "red", "red"]);
        go_to(browser, "changes");
        assert_eq!(browser.texts("td code[title]")[0], "A::pack");
        assert_has(&browser.text(".bad"), "+200.0%\nhigher");
        assert_has(&browser.text(".good"), "-50.0%\nlower");

        // Only the count of calls changes, and the time differs by chance.
        saved.write("u.tct", record("run{ price{ c200 pack{ c420 } pack{ c420 } } }"));
        saved.text("diff t.tct u.tct -o calls.html");
        browser.open(&saved.folder().join("calls.html"), "calls");
        assert_eq!(hues(browser), ["grey"; 3]);

        let mut failing = Script::new();
        (0..20).for_each(|_| {
            failing.request_with("buy", 0.0, "run{ c9 }", |it| it.status = Some(500))
        });
        saved.write("u.tct", failing.bytes());
        saved.text("diff t.tct u.tct -o fails.html");
        browser.open(&saved.folder().join("fails.html"), "");
        assert_has(&browser.text("h2 + .alarm"), "buy fails in 100.0% of 20 requests");
        assert_eq!(browser.text(".good"), "");
    });
}
