//! Rare waits keep their causes, and background work is no request's.

use std::fs::File;

use tracecast_tests::{Jdk, assert_contains, number};
use tracecast_trace::{Chunk, ChunkReader, Entry};

use crate::site::{program, request};

#[test]
fn a_long_wait_has_its_cause_though_no_calls_and_no_stacks_are_kept() {
    let mut site =
        program(Jdk::newest(), "RareStalls").agent("sample=1000000,interval=off").start();
    request(&mut site, "/seats", 60);
    let trace = site.wait().trace();
    let summary = trace.json(&["summary"]);
    let seats = &summary["transactions"][0];
    for part in ["database_ns", "lock_ns", "sleep_ns"] {
        assert!(number(&seats["split"], part) * 60 > 200_000_000, "{part}: {seats}");
    }
    let mut statements = summary["statements"].as_array().unwrap().iter();
    let update = statements.find(|it| it["sql"] == "update seats set taken = ?").unwrap();
    assert!(number(update, "wall_ns") > 200_000_000 && update["estimated"] == true, "{update}");
    assert_contains(&trace.command(&["why", "30"]).stdout, "for the database");
    assert_contains(&trace.command(&["why", "40"]).stdout, "for the lock java.lang.Object@");
    let within_statement = trace.command(&["why", "55"]).stdout;
    assert_contains(&within_statement, "for the lock java.util.concurrent.Semaphore@");
}

#[test]
fn a_task_that_keeps_renewing_itself_is_let_go_and_a_short_chain_is_not() {
    let mut site = program(Jdk::newest(), "Poller").agent("").start();
    ["/mail", "/poll", "/go"].iter().for_each(|path| request(&mut site, path, 1));
    site.await_line("polled 200");
    let trace = site.wait().trace();
    let tree = trace.tree();
    assert_eq!([tree.calls("Poller::poll"), tree.calls("Poller::mail")], [1, 3]);

    let mut most = 0;
    for chunk in ChunkReader::open(File::open(trace.path()).unwrap()).unwrap() {
        if let Chunk::Requests(entries) = chunk.unwrap().decode().unwrap() {
            for entry in entries.iter() {
                if let Entry::End(end) = entry.unwrap() {
                    most = most.max(end.segments);
                }
            }
        }
    }
    assert!((10..100).contains(&most), "the agent followed {most} segments");
}
