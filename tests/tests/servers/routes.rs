//! Spring's routes among forwards, error pages and filters, with hooks and with listeners.

use std::collections::BTreeMap;

use tracecast_tests::{Server, on_newest_jdk};
use tracecast_trace::Record;

use crate::client::get;
use crate::harness::java;
use crate::recording::{Recording, number, row, tally, text};
use crate::visit::{
    ILLEGAL_STATE, NOT_FOUND, ROUNDS, Visit, assert_fates, compare_at_stacks, send,
};

/// Starts a container in a JVM of `servlets-routes`, and gives its port.
pub fn start(server: &Server, container: &str) -> u16 {
    let answer = get(&format!("/start/{container}")).send(server.port).body;
    answer.parse().unwrap_or_else(|_| panic!("{answer}"))
}

fn visits() -> Vec<Visit> {
    let api = |path: &str| get(&format!("/shop/api{path}"));
    let name = |route: &str| format!("GET /shop/api{route}");
    vec![
        api("/members/hushBob?stranger").gives(&name("/members/{name}"), 401),
        api("/members/hushAnn").gives(&name("/members/{name}"), 200),
        api("/lobby").gives(&name("/lobby"), 200),
        api("/confirm/hushToken").gives(&name("/confirm/{token}"), 200),
        api("/gone/hushToken").throws(
            &name("/gone/{token}"),
            Some(404),
            "java.util.NoSuchElementException",
        ),
        api("/wrong").throws(&name("/wrong"), Some(400), "java.lang.IllegalArgumentException"),
        api("/broken").throws(&name("/broken"), Some(500), ILLEGAL_STATE),
        api("/hushNowhere").gives(NOT_FOUND, 404),
    ]
}

#[test]
fn with_hooks_a_request_keeps_its_own_route_and_no_more_of_its_path() {
    on_newest_jdk(17, |jdk| {
        let recording =
            Recording::with_settings("[[transaction]]\npath = '/start/*'\nignore = true");
        let server = Server::start(&mut java(jdk, "servlets-routes", Some(&recording)));
        send(start(&server, "tomcat"), &visits());
        server.stop();
        assert_fates(&recording, &visits());
        assert!(!recording.decoded().contains("hush"));
        assert!(!recording.text("tree", &[]).contains("[other thread]"));
    });
}

#[test]
fn so_it_does_with_listeners_which_also_read_the_pools() {
    on_newest_jdk(17, |jdk| {
        let server = Server::start(&mut java(jdk, "servlets-routes", None));
        for (container, started) in [("tomcat", 1), ("jetty", 2)] {
            let recording = compare_at_stacks(server.pid(), start(&server, container), &visits());
            assert!(!recording.decoded().contains("hush"));
            assert_eq!(recording.decoded().contains("\"https\""), container == "tomcat");
            let pools = recording.records().into_iter().filter_map(|record| match record {
                Record::Pool(pool) => Some((pool.resource, pool.size.unwrap())),
                _ => None,
            });
            let sizes = BTreeMap::from_iter(pools).into_values();
            assert_eq!(tally(sizes), [(3, started), (7, started), (105, started)].into());
        }
        server.stop();
    });
}

#[test]
fn a_listener_changes_no_rewritten_request_and_keeps_no_session_id() {
    on_newest_jdk(17, |jdk| {
        let server = Server::start(&mut java(jdk, "servlets-routes", None));
        let port = start(&server, "tomcat");
        let recording = Recording::of_stacks(server.pid(), || {
            for path in ["/shop/old/hall", "/shop;jsessionid=hush/api/hall"] {
                assert_eq!(get(path).send(port).body, "the hall", "{path}");
            }
        });
        server.stop();
        let requests = recording.requests();
        let names = Vec::from_iter(requests.iter().map(|request| text(&request["transaction"])));
        assert!(names.len() == 2 && names.contains(&"GET /shop/api/hall"), "{names:?}");
        assert!(!recording.decoded().contains("hush"));
    });
}

#[test]
fn rules_apply_to_paths_that_are_not_kept() {
    const RULES: &str = r#"
        transaction = [
            { path = "/shop/api/members/{name}/card", name = "card" },
            { path = "/shop/api/members/admin*", name = "staff" },
            { path = "/shop/api/members/{name}", name = "member" },
            { path = "*.php", ignore = true },
        ]
    "#;
    on_newest_jdk(17, |jdk| {
        let server = Server::start(&mut java(jdk, "servlets-routes", None));
        let port = start(&server, "tomcat");
        let recording = Recording::with_settings(RULES).at_stacks(server.pid(), || {
            for path in ["members/adminhush", "members/hush", "members/hush/card", "hush.php"] {
                get(&format!("/shop/api/{path}")).send(port);
            }
        });
        server.stop();
        let requests = recording.requests();
        let names = tally(requests.iter().map(|request| text(&request["transaction"])));
        assert_eq!(names, tally(["staff", "member", "card"]));
        assert!(!recording.decoded().contains("hush"));
    });
}

#[test]
fn listeners_follow_virtual_threads() {
    on_newest_jdk(21, |jdk| {
        let server = Server::start(&mut java(jdk, "servlets-routes", None));
        for container in ["tomcat-virtual", "jetty-virtual"] {
            let port = start(&server, container);
            assert_eq!(get("/shop/api/nap").send(port).body, "true");
            let visits = [get("/shop/api/nap").gives("GET /shop/api/nap", 200)];
            let summary = compare_at_stacks(server.pid(), port, &visits).json("summary", &[]);
            let nap = row(&summary["transactions"], "name", "GET /shop/api/nap");
            let [wall, cpu] = ["mean_wall_ns", "mean_cpu_ns"].map(|key| number(&nap[key]));
            assert!(nap["requests"] == ROUNDS && cpu > 0.0 && wall - cpu >= 29e6, "{nap}");
        }
        server.stop();
    });
}
