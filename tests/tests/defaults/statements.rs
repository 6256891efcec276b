//! The table of statements lacks none that mattered.

use tracecast_tests::{Jdk, Trace, number, run, scratch, tracecast};

use crate::site::{program, request};

#[test]
fn a_statement_from_before_the_start_has_its_sql_and_a_rare_loop_its_count() {
    let folder = scratch();
    let path = folder.path().join("t.tct");
    let mut site = program(Jdk::newest(), "Stockroom").agent("paused").start();
    request(&mut site, "/stock", 1);
    let start = ["start", &site.id().to_string(), "--sample", "1000000", "-o"];
    run(tracecast().args(start).arg(&path)).assert_success();
    request(&mut site, "/stock", 30);
    site.wait().assert_success();

    let statements = Trace::at(path).list(&["summary"], "statements");
    assert_eq!(statements[0]["sql"], "select sum(x * rand()) from system_range(?, ?)");
    // Those of the last millisecond are not written, and the request's first statement counts with the loop.
    assert!((4500..=5001).contains(&number(&statements[0], "executions")), "{statements:?}");
    assert!(statements[1..].iter().all(|it| it["sql"] == "select ? as usual"), "{statements:?}");
}
