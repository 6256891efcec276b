//! A server that we did not write, recorded as the README says: with no settings.

use std::fs;

use serde_json::Value;
use tracecast_tests::{Server, assert_contains, harness, number, on_newest_jdk, repository, run};

use crate::operator::{Operator, eventually};

const REQUESTS: u64 = 800;

#[test]
fn a_default_recording_of_fuseki_counts_its_requests_and_sees_inside_its_libraries() {
    on_newest_jdk(17, |jdk| {
        let server = Server::start(&mut harness(jdk, "fuseki", &[]));
        let operator = Operator::of(server.pid());
        let load = |requests: u64| -> Value {
            let mut generator = harness(jdk, "loadgen", &[]);
            for mix in ["usual.mix", "hot-spot.mix"] {
                generator.arg("--get-file").arg(repository().join("java-harness/fuseki").join(mix));
            }
            generator.args(["--port", &server.port.to_string(), "--users", "2"]);
            generator.args(["--requests", &requests.to_string(), "--json"]);
            run(generator.arg(operator.path("load.json"))).assert_success();
            serde_json::from_slice(&fs::read(operator.path("load.json")).unwrap()).unwrap()
        };
        load(100);
        let recording = operator.begin_recording("-o fuseki.tct");
        let sent = load(REQUESTS)["transactions"].take();
        eventually("all requests have ended", || {
            number(&operator.status(), "requests") >= REQUESTS
        });
        recording.interrupt().assert_success();
        assert_eq!(operator.status()["rewritten_classes"], 0);

        let trace = operator.trace("fuseki.tct");
        let summary = trace.json(&["summary"]);
        assert_eq!(summary["requests"], REQUESTS);
        let transactions = summary["transactions"].as_array().unwrap();
        for (route, name) in [("GET /ds/sparql", "product"), ("GET /ds/get", "maker")] {
            let counted = transactions.iter().find(|it| it["name"] == route);
            assert_eq!(counted.map(|it| &it["requests"]), Some(&sent[name]["sent"]), "{summary}");
        }

        let text = trace.command(&["summary"]).assert_success().stdout.clone();
        assert_contains(&text, "jena");
        assert_contains(&text, "LevenshteinDistance::");
        let methods = trace.list(&["methods"], "methods");
        let is_engine = |it: &Value| {
            it["method"].as_str().unwrap().starts_with("org.apache.jena.sparql.engine.")
        };
        assert!(methods.iter().any(is_engine), "{methods:#?}");
    });
}
