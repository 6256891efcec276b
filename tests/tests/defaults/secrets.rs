//! The application's data stays out of the trace.

use std::fs::File;

use tracecast_tests::{Jdk, assert_contains, number};
use tracecast_trace::{Chunk, ChunkReader};

use crate::site::{office, program, request, transaction};

#[test]
fn no_literal_no_address_and_no_argument_is_in_any_record() {
    let jvm = program(Jdk::newest(), "Confidential").flags(["-Dkey=sesame"]).args(["sesame"]);
    let mut site = jvm.agent("").start();
    request(&mut site, "/", 1);
    let trace = site.wait().trace();

    let mut records = String::new();
    for chunk in ChunkReader::open(File::open(trace.path()).unwrap()).unwrap() {
        if let Chunk::Records(found) = chunk.unwrap().decode().unwrap() {
            records.extend(found.iter().map(|record| format!("{record:?}\n")));
        }
    }
    assert_eq!(Vec::from_iter(records.lines().filter(|it| it.contains("sesame"))), [""; 0]);
    assert_contains(&records, "\"get ?\"");

    let statements = trace.list(&["summary"], "statements");
    let mut texts = Vec::from_iter(statements.iter().map(|it| it["sql"].as_str().unwrap()));
    texts.sort_unstable();
    let expected = [
        "(a batch of different statements)",
        "alter user a identified by ?",
        "select ? as \"prepared\"",
        "select ? as \"run\"",
        "select a from bracketed where [it?",
        "select a from escaped where b = ?",
        "select a from hashed ?",
        "select a from national where b = ?",
        "select a from nested ?",
        "set @a = ?",
        "update memos set body = ?",
    ];
    assert_eq!(texts, expected);
}

#[test]
fn a_token_in_a_path_without_a_route_names_no_transaction() {
    let mut site = office().agent("").start();
    request(&mut site, "/reset/sesame", 1);
    let rows = site.wait().trace().list(&["summary"], "transactions");
    assert_eq!(rows[0]["name"], "GET /reset/{id}");
}

#[test]
fn a_busy_path_has_its_row_after_hundreds_that_came_once() {
    let mut site = office().agent("").start();
    for number in 0..520 {
        request(&mut site, &format!("/{}", letters(number)), 1);
    }
    request(&mut site, "/checkout", 20);
    assert_eq!(number(&transaction(&site.wait().trace(), "GET /checkout"), "requests"), 20);
}

fn letters(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}
