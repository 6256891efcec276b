//! Rules for names, the cap on them, and what is kept out of a trace.

use tracecast_tests::{Jdk, Server, on_newest_jdk};

use crate::client::{Call, form, get};
use crate::harness::java;
use crate::recording::{Recording, list, row, tally, text};
use crate::visit::NOT_FOUND;

const RULES: &str = r#"
[[transaction]]
path = "/health*"
ignore = true

[[transaction]]
path = "/echo/*"
parameter = "action"

[[transaction]]
path = "/items/*"
name = "catalog"

[[transaction]]
method = "sample.servlets.Work::perform"
"#;

#[test]
fn rules_name_requests_and_no_other_value_is_recorded() {
    const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
    on_newest_jdk(17, |jdk| {
        let recording = Recording::with_settings(RULES);
        let server = Server::start(&mut java(jdk, "servlets-tomcat", Some(&recording)));
        let body = |call: Call| call.send(server.port).body;
        body(get("/health"));
        body(get("/items/1"));
        body(get("/items/1/reviews/2"));
        body(get("/work"));
        body(
            get("/page;jsessionid=hush1?token=hush2")
                .header("Authorization", "Bearer hush3")
                .header("Cookie", "theme=hush4")
                .header("tracestate", "vendor=hush5")
                .header("traceparent", &format!("00-{TRACE}-b7ad6b7169203331-01")),
        );
        // Asking the container for a parameter would use up the body, and fix the encoding too early.
        assert!(body(form("/echo/body?action=purchase", "pin=hush6")).contains("pin=hush6"));
        assert!(body(form("/echo/body", "action=hush7")).contains("action=hush7"));
        assert!(body(form("/echo/form?action=sale", "a=%C3%A9")).contains("a=[é]"));
        server.stop();

        let requests = recording.requests();
        let names = [
            "catalog",
            "catalog",
            "Work::perform",
            "GET /page",
            "purchase",
            "sale",
            "POST /echo/body",
        ];
        assert_eq!(
            tally(requests.iter().map(|request| text(&request["transaction"]))),
            tally(names)
        );
        let traced =
            Vec::from_iter(requests.iter().filter(|request| !request["trace_id"].is_null()));
        let [traced] = traced[..] else { panic!("{traced:?}") };
        assert_eq!(
            ["transaction", "trace_id", "parent_span_id"].map(|key| text(&traced[key])),
            ["GET /page", TRACE, "b7ad6b7169203331"]
        );
        let decoded = recording.decoded();
        assert!(decoded.contains("purchase") && !decoded.contains("hush"));
    });
}

/// A word that holds no digit, and so is not taken for an id.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}

/// The JDK's server answers every path under `/any/`, and knows no note by a word.
fn ask_for_endless_paths(port: u16) {
    let ask = |path: String| get(&path).send(port).status.unwrap();
    (0..300).for_each(|number| assert_eq!(ask(format!("/notes/hush{}", word(number))), 404));
    (0..60).for_each(|number| _ = ask(format!("/any/users/hush{}/posts", word(number))));
    (0..600).for_each(|number| _ = ask(format!("/health{}", word(number))));
    (0..3).for_each(|_| _ = ask("/any/checkout".into()));
    (0..2).for_each(|_| _ = ask("/healthz".into()));
}

#[test]
fn names_in_paths_are_folded_and_the_busiest_paths_keep_their_rows() {
    let (jdk, from_start) = (Jdk::newest(), Recording::with_no_settings());
    let server = Server::start(&mut java(jdk, "httpserver", Some(&from_start)));
    ask_for_endless_paths(server.port);
    server.stop();
    let server = Server::start(&mut java(jdk, "httpserver", None));
    let attached = Recording::of_stacks(server.pid(), || ask_for_endless_paths(server.port));
    server.stop();

    for recording in [from_start, attached] {
        let summary = recording.json("summary", &[]);
        assert_eq!(list(&summary["transactions"]).len(), 501);
        for (name, requests) in [
            (NOT_FOUND, 300),
            ("GET /any/users/{id}/posts", 60),
            ("GET /any/checkout", 3),
            ("GET /healthz", 2),
            ("(other transactions)", 600 - 496),
        ] {
            assert_eq!(row(&summary["transactions"], "name", name)["requests"], requests, "{name}");
        }
        assert!(!recording.decoded().contains("hush"));
    }
}
