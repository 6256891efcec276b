//! Spring Boot, JAX-RS and the JDK's own HTTP server.

use tracecast_tests::{on_each_jdk, on_newest_jdk};

use crate::client::{form, get, post};
use crate::recording::{list, row, total};
use crate::visit::{ILLEGAL_STATE, NOT_FOUND, ROUNDS, compare};

const UUID: &str = "123e4567-e89b-12d3-a456-426614174000";

#[test]
fn spring_boot_is_named_by_its_routes_and_error_pages_are_no_requests() {
    on_newest_jdk(17, |jdk| {
        let visits = [
            get("/owners/3").gives("GET /owners/{id}", 200),
            get("/owners/99").gives("GET /owners/{id}", 404),
            get("/owners/x").gives("GET /owners/{id}", 400),
            get("/owners").gives("GET /owners", 200),
            get("/owners/3/pets/dog").gives("GET /owners/{id}/pets/{kind}", 200),
            form("/owners/2/city", "city=Porto").gives("POST /owners/{id}/city", 200),
            get(&format!("/visits/{UUID}")).gives("GET /visits/{visitId}", 200),
            get("/cats").gives("GET /cats", 200),
            get("/cats/later").gives("GET /cats/later", 200),
            post("/echo", "text/plain", "hello").gives("POST /echo", 200),
            get("/fail").throws("GET /fail", Some(500), ILLEGAL_STATE),
            get("/nowhere").gives(NOT_FOUND, 404),
            get("/actuator/health").gives("GET /actuator/health", 200),
        ];
        let recording = compare(jdk, "spring", &visits);
        let summary = recording.json("summary", &[]);
        for (name, statements) in [
            ("GET /owners", 11.0),
            ("POST /owners/{id}/city", 2.0),
            ("GET /cats", 1.0),
            ("GET /cats/later", 1.0),
        ] {
            let shown = row(&summary["transactions"], "name", name);
            assert_eq!(shown["statements_per_request"], statements, "{name}");
        }
        let count = "SELECT COUNT(*) FROM pet WHERE kind = ? AND id < ?";
        assert_eq!(row(&summary["statements"], "sql", count)["executions"], 2 * ROUNDS);
        let [repeated] = list(&summary["repeated_queries"]) else { panic!("{summary}") };
        assert_eq!(repeated["loop_site"], "sample.clinic.ClinicService::households");
        assert_eq!(summary["pools"][0]["size"], 10);
    });
}

#[test]
fn jersey_is_named_by_its_templates() {
    on_newest_jdk(17, |jdk| {
        let visits = [
            get("/api/books/3").gives("GET /api/books/{id}", 200),
            get("/api/books/999").gives("GET /api/books/{id}", 404),
            get("/api/books/3/chapters").gives("GET /api/books/{id}/chapters", 200),
            get("/api/books/3/chapters/intro").gives("GET /api/books/{id}/chapters/{title}", 200),
            get(&format!("/api/loans/{UUID}")).gives("GET /api/loans/{loanId}", 200),
            get("/api/health").gives("GET /api/health", 200),
            form("/api/echo", "text=hi").gives("POST /api/echo", 200),
            get("/api/fail").throws("GET /api/fail", None, ILLEGAL_STATE),
            get("/api/nowhere").gives(NOT_FOUND, 404),
        ];
        compare(jdk, "jaxrs", &visits);
    });
}

#[test]
fn the_jdks_http_server_gives_requests_though_its_handlers_are_lambdas() {
    let visits = [
        get("/health").gives("GET /health", 200),
        get("/notes/12").gives("GET /notes/{id}", 200),
        get("/notes/x").gives(NOT_FOUND, 404),
        post("/echo", "text/plain", "hello").gives("POST /echo", 200),
        get("/fail").gives("GET /fail", 500),
        get("/crash").throws("GET /crash", None, ILLEGAL_STATE),
        get("/nowhere").unseen(),
    ];
    on_each_jdk(8, |jdk| {
        let nodes = compare(jdk, "httpserver", &visits).nodes();
        let handled = total(&nodes, "POST /echo", "sample.httpserver.EchoHandler::handle", "calls");
        assert_eq!(handled, ROUNDS as f64);
    });
}
