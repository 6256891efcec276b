//! The flame graph and the tree.

use tracecast_trace::{FragmentHeader, Parent, SegmentId};

use crate::browser::Browser;
use crate::script::*;
use crate::shop::shop;
use crate::{go_to, read_trace};

const ROWS: &str = ".tree tbody tr";

fn methods(browser: &mut Browser) -> String {
    browser.texts(".tree .method > :first-child").join(" ")
}

/// The flame graph's colour at a share of its width, in one of its rows.
pub fn colour(browser: &mut Browser, across: f64, row: u32) -> String {
    let pixel = format!("getImageData($('#calls canvas').width * {across}, {row} * 20 + 1, 1, 1)");
    let copy = "Object.assign(document.createElement('canvas'), {width: 2000, height: 400}).getContext('2d')";
    let read = format!(
        "(pen => (pen.drawImage($('#calls canvas'), 0, 0), pen.{pixel}.data.join()))({copy})"
    );
    browser.ask(&read).as_str().unwrap().to_owned()
}

#[test]
fn a_search_marks_the_matches_and_sums_their_share() {
    read_trace(&shop(), "calls", |browser| {
        let before = colour(browser, 0.6, 3);
        browser.press("/");
        browser.write("CART::");
        assert_eq!(browser.text(".matches"), "2 nodes match, with 45.5% of the CPU time shown.");
        assert_eq!(methods(browser), "all transactions buy Web::run Cart::add Cart::price");
        assert_eq!(browser.texts(".tree mark"), ["Cart::add", "Cart::price"]);
        assert_ne!(colour(browser, 0.6, 3), before);
        assert_eq!(colour(browser, 0.6, 3), colour(browser, 0.95, 3));
        assert_ne!(colour(browser, 0.6, 3), colour(browser, 0.3, 3));

        browser.write("x");
        assert_eq!(browser.text(".matches"), "Nothing matches.");
        browser.press("Escape");
        assert_eq!(browser.text(".matches"), "");
        assert_eq!(colour(browser, 0.6, 3), before);
    });
}

#[test]
fn a_click_zooms_and_the_metric_can_be_switched() {
    read_trace(&shop(), "calls", |browser| {
        assert_eq!(browser.texts(ROWS)[0], "all transactions 100.0% 22.0 ms 0 1.29 ms 17");
        // The quotes have the first 55% of the CPU time, and the purchases the rest.
        browser.click_at("#calls canvas", 0.95, 70.0);
        assert_eq!(browser.text(".detail code"), "shop.Cart::price");
        assert_eq!(browser.texts(ROWS)[0], "Cart::price 100.0% 2.50 ms 2.50 ms 250 us 10");
        assert_eq!(colour(browser, 0.5, 4), "0,0,0,0", "the statements take no CPU");

        browser.ask("$('[name=metric]').focus()");
        browser.press("ArrowDown");
        let by_wall = [
            "Cart::price 100.0% 32.5 ms 2.50 ms 3.25 ms 10",
            "Statement::execute 92.3% 30.0 ms 30.0 ms 3.00 ms 60",
        ];
        assert_eq!(browser.texts(ROWS), by_wall);
        assert_ne!(colour(browser, 0.9, 4), "0,0,0,0");
        assert_eq!(colour(browser, 0.95, 4), "0,0,0,0");
        browser.press("ArrowDown");
        assert_eq!(browser.texts(ROWS)[0], "Cart::price 100.0% 70 10 7 10");

        browser.click("[name=reset]");
        assert_has(&browser.texts(ROWS)[0], "all transactions");
        go_to(browser, "transactions");
        browser.click("#transactions [href$='=stall']");
        browser.until("$('#calls').checkVisibility()");
        assert_eq!(methods(browser), "stall Job::nap");
    });
}

#[test]
fn the_keyboard_reaches_every_call() {
    read_trace(&shop(), "calls", |browser| {
        browser.press("/ Tab ArrowDown ArrowRight ArrowDown ArrowDown");
        assert_eq!(browser.text(".detail code"), "shop.Cart::add");
        assert_has(&browser.text(".detail"), "CPU time 7.50 ms (34.1% of all)");
        browser.press("Enter");
        assert_eq!(methods(browser), "Cart::add");
        browser.press("Escape");
        assert_eq!(methods(browser), "Web::run Cart::add Cart::price Statement::execute");

        browser.press("Tab Tab ArrowDown ArrowDown ArrowLeft");
        assert_eq!(methods(browser), "Web::run Cart::add Cart::price");
        browser.press("ArrowRight ArrowRight Enter");
        assert_eq!(methods(browser), "Statement::execute");
    });
}

#[test]
fn a_task_adds_to_its_callers_cpu_time_but_not_to_its_wall_time() {
    let mut script = Script::new();
    let first = script.header(0.0);
    let wall = script.fragment(first, "run{ c100 hand:1 signal w900 }");
    let parent = Some(Parent { segment: SegmentId(0), hand_off: 1 });
    let task = FragmentHeader { segment: SegmentId(1), start: micros(100.0), parent, ..first };
    script.fragment(task, "task{ c900 }");
    let mut end = script.ending(first, "t", wall);
    end.segments = 2;
    script.writer.end(&end).unwrap();
    read_trace(&script.save(), "calls", |browser| {
        assert_has(&browser.texts(ROWS)[2], "A::run 100.0% 1.00 ms 100 us");
        browser.ask("$('[name=metric]').focus()");
        browser.press("ArrowDown");
        assert_has(&browser.texts(ROWS)[2], "A::run 100.0% 1.00 ms 1.00 ms");
        assert_has(&browser.texts(ROWS)[3], "other thread 47.4% 900 us");
    });
}

#[test]
fn a_very_deep_tree_comes_in_parts() {
    let mut script = Script::new();
    script.request(
        "t",
        0.0,
        &format!("{} leaf{{ c1000 }} {}", "again{ ".repeat(12_000), "} ".repeat(12_000)),
    );
    read_trace(&script.save(), "calls", |browser| {
        let rows = browser.texts(ROWS).len();
        browser.click("#calls [name=more]");
        assert!(rows < browser.texts(ROWS).len() && rows < 1000);
        browser.press("/");
        browser.write("leaf");
        assert_has(&browser.text(".matches"), "1 node matches, with 100.0%");
    });
}

#[test]
fn a_counter_is_a_metric_and_is_missing_where_it_was_not_read() {
    let mut script = Script::new();
    let words = "run{ c10 unread{ c10 read{ c10 call:page_faults:30 } } call:page_faults:40 }";
    (0..2).for_each(|_| script.request("t", 0.0, words));
    read_trace(&script.save(), "calls", |browser| {
        browser.ask("$('[name=metric]').focus()");
        browser.press("ArrowDown ArrowDown ArrowDown");
        assert_has(&browser.text(".tree thead"), "page faults");
        let expected =
            ["A::run 100.0% 80 20 40 2", "A::unread 75.0% - - - 2", "A::read 75.0% 60 60 30 2"];
        assert_eq!(browser.texts(ROWS)[2..], expected);
    });
}
