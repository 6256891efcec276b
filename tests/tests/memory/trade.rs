//! Trade, with a leak and without.

use serde_json::Value;
use tracecast_tests::{Jdk, Server, Trace, agent, harness, number, on_newest_jdk, run, scratch};

use crate::figures::{assert_near, leaks, row};

/// A small young generation gives a short run its generations, and frequent samples give a slight
/// leak in Tomcat or the driver its chance to show.
fn report(jdk: &Jdk, options: &[&str]) -> Value {
    let database = Server::start(&mut harness(jdk, "database", &[]));
    let url = format!("jdbc:h2:tcp://127.0.0.1:{}/mem:harness", database.port);
    let folder = scratch();
    let trace = Trace::at(folder.path().join("trade.tct"));
    let (library, file) = (agent().display(), trace.path().display());
    let flags = [
        format!("-agentpath:{library}=file={file},task=memory,alloc-interval=16k"),
        "-Xmn6m".to_owned(),
    ];
    let trade =
        Server::start(harness(jdk, "trade", &flags).args(["--jdbc-url", &url]).args(options));
    let load = ["--users", "4", "--requests", "3000", "--port", &trade.port.to_string()];
    run(harness(jdk, "loadgen", &[]).args(load)).assert_success();
    trade.stop();
    let (text, found) = (trace.command(&["memory"]), trace.json(&["memory"]));
    let says_its_limit = text.stdout.contains("during the trace may be missed");
    assert_eq!(says_its_limit, leaks(&found["leaks"]).is_empty(), "{text}");
    found
}

#[test]
fn as_it_is_it_has_no_leak() {
    on_newest_jdk(11, |jdk| {
        let found = report(jdk, &[]);
        assert!(number(&found["sampling"], "collections") >= 15, "{}", found["sampling"]);
        assert_eq!(leaks(&found["leaks"]), []);
        assert_eq!(leaks(&found["unconfirmed_leaks"]), []);
        // The samples agree with the JVM's own count.
        let quote = row(&found["transactions"], "name", "doQuote");
        let counted = number(quote, "requests") * number(quote, "mean_allocated_bytes");
        assert_near("doQuote", &quote["sampled"]["allocated_bytes"], counted as f64, 15.0);
    });
}

#[test]
fn a_planted_leak_is_named_with_its_transaction() {
    on_newest_jdk(11, |jdk| {
        let found = report(jdk, &["--leak", "home"]);
        let site = "trade.server.PlantedLeak::keepReceipt";
        let named = leaks(&found["leaks"]);
        assert_eq!(named[0], ("byte[]", site));
        assert!(named.iter().all(|leak| leak.1 == site), "{named:?}");
        assert_eq!(found["leaks"][0]["transaction"], "doHome");
        assert_eq!(found["leaks"][0]["transaction_share"], 1.0);
    });
}
