//! Servlets, filters and JSP, on Tomcat and on Jetty.

use tracecast_tests::{Jdk, on_newest_jdk};

use crate::client::{form, get};
use crate::recording::{number, row, total};
use crate::visit::{ILLEGAL_STATE, NOT_FOUND, ROUNDS, Visit, compare};

const WORK: &str = "sample.servlets.Work::compute";
/// Each path, and how often it does the work.
const WORKERS: [(&str, u16, usize); 11] = [
    ("/work", 200, 1),
    ("/async/complete", 200, 1),
    ("/async/start", 200, 1),
    ("/async/fail", 503, 1),
    ("/async/dispatch", 200, 1),
    ("/handoff/executor", 200, 1),
    ("/handoff/future", 200, 2),
    ("/handoff/fork-join", 200, 1),
    ("/handoff/thread", 200, 1),
    ("/handoff/forget", 200, 1),
    ("/health", 200, 0),
];

pub fn visits() -> Vec<Visit> {
    let plain = |path: &str, status| get(path).gives(&format!("GET {path}"), status);
    let outgoing = |path: &str| {
        get(&format!("{path}?cpu=10&sleep=30"))
            .gives(&format!("GET {path}"), 200)
            .and("GET /work", 200)
    };
    let workers = WORKERS.map(|(path, status, _)| {
        get(&format!("{path}?cpu=10&sleep=5")).gives(&format!("GET {path}"), status)
    });
    let others = [
        get("/items/42").gives("GET /items/{id}", 200),
        get("/items/123e4567-e89b-12d3-a456-426614174000").gives("GET /items/{id}", 200),
        get("/items/42/reviews/7").gives("GET /items/{id}/reviews/{id}", 200),
        get("/items/x").gives(NOT_FOUND, 404),
        get("/nowhere").gives(NOT_FOUND, 404),
        get("/fail").throws("GET /fail", None, ILLEGAL_STATE),
        form("/echo/form?q=1", "a=%C3%A9&b=2").gives("POST /echo/form", 200),
        form("/echo/body", "a=1").gives("POST /echo/body", 200),
        plain("/hello.jsp", 200),
        plain("/page", 200),
        get("/async/dispatch-fail").throws("GET /async/dispatch-fail", None, ILLEGAL_STATE),
        get("/async/throw").throws("GET /async/throw", Some(500), ILLEGAL_STATE),
        plain("/async/timeout", 500),
        outgoing("/outgoing/url-connection"),
        outgoing("/outgoing/http-client"),
        plain("/serialize", 200),
    ];
    workers.into_iter().chain(others).collect()
}

fn check(module: &str, visits: &[Visit]) {
    on_newest_jdk(17, |jdk| {
        let recording = compare(jdk, module, visits);
        let (nodes, summary) = (recording.nodes(), recording.json("summary", &[]));
        let transaction =
            |path: &str| row(&summary["transactions"], "name", &format!("GET {path}"));
        for (path, _, times) in WORKERS {
            let name = format!("GET {path}");
            // The two outgoing requests ask for `/work` too.
            let requests = if path == "/work" { 3 * ROUNDS } else { ROUNDS };
            assert_eq!(total(&nodes, &name, WORK, "calls"), (times * requests) as f64, "{name}");
            let cpu = number(&transaction(path)["mean_cpu_ns"]);
            assert!(cpu >= times as f64 * 9.9e6, "{name} shows {cpu} ns of CPU");
        }
        for path in ["/async/complete", "/async/start", "/async/fail", "/async/dispatch"] {
            assert!(number(&transaction(path)["p50_wall_ns"]) >= 14e6, "{}", transaction(path));
            assert!(
                number(&transaction(path)["split"]["sleep_ns"]) >= 4e6,
                "{}",
                transaction(path)
            );
        }
        assert!(number(&transaction("/async/timeout")["p50_wall_ns"]) >= 90e6);
        for (name, method) in [
            ("GET /hello.jsp", "org.apache.jsp.hello_jsp::_jspService"),
            ("GET /page", "org.apache.jsp.hello_jsp::_jspService"),
            ("GET /health", "sample.servlets.StampFilter::doFilter"),
            ("GET /async/dispatch", "sample.servlets.ItemServlet::doGet"),
        ] {
            assert_eq!(total(&nodes, name, method, "calls"), ROUNDS as f64, "{method} in {name}");
        }
        let profiles = recording.json("profile", &[]);
        let category = |name: &str, category: &str| {
            row(&row(&profiles["profiles"], "name", name)["categories"], "category", category)
        };
        assert_eq!(category("GET /serialize", "bean-mgmt")["count"], 2.0);
        for path in ["/outgoing/url-connection", "/outgoing/http-client"] {
            assert!(number(&category(&format!("GET {path}"), "http-io")["count"]) >= 1.0);
            let split = &transaction(path)["split"];
            assert!(number(&split["other_remote_ns"]) >= 30e6, "{path}: {split}");
        }
    });
}

#[test]
fn tomcat() {
    check("servlets-tomcat", &visits());
}

/// Its requests cannot say how they were mapped.
#[test]
fn jetty_with_servlet_3() {
    let visits = [get("/health").gives("GET /health", 200), get("/later").gives("GET /later", 200)];
    compare(Jdk::newest(), "servlets-jetty9", &visits);
}

#[test]
fn jetty() {
    check("servlets-jetty", &Vec::from_iter(visits().into_iter().map(Visit::with_final_status)));
}
