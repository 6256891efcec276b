//! The budget holds within a request, and starves no transaction.

use std::fs;

use tracecast_tests::number;

use crate::site::{office, request, status, transaction};

#[test]
fn a_request_of_millions_of_tiny_calls_is_counted_and_keeps_few_of_them() {
    let mut site = office().agent("budget=3%").start();
    request(&mut site, "/millions", 1);
    request(&mut site, "/steps", 1);
    let trace = site.wait().trace();
    // All of them would take 40 MB.
    let bytes = fs::metadata(trace.path()).unwrap().len();
    assert!(bytes < 8 << 20, "{bytes}");
    let counts =
        |name| ["requests", "sampled_requests"].map(|key| number(&transaction(&trace, name), key));
    assert_eq!([counts("GET /millions"), counts("GET /steps")], [[1, 0], [1, 1]]);
    let methods = trace.list(&["methods", "--transaction", "GET /millions"], "methods");
    let step = methods.iter().find(|it| it["method"] == "Office::step");
    assert!(step.is_none_or(|it| it["calls"].is_null()), "a part passes for the count: {step:?}");
}

#[test]
fn a_rare_transaction_keeps_its_statements_beside_a_busy_one() {
    let mut site = office().agent("budget=0.1%").start();
    site.poll("a sample of requests", |site| {
        request(site, "/rows", 50);
        (number(&status(site), "one_in") > 1).then_some(())
    });
    for _ in 0..12 {
        request(&mut site, "/orders", 1);
        request(&mut site, "/rows", 5);
    }
    let orders = transaction(&site.wait().trace(), "GET /orders");
    assert_eq!(number(&orders, "sampled_requests"), 12, "{orders}");
}
