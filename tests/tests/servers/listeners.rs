//! Requests at level `stacks`, which the containers' own extension points tell of.

use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;

use tracecast_tests::{Jdk, Server, harness, on_each_jdk, on_newest_jdk, run, scratch, tracecast};
use tracecast_trace::Record;

use crate::client::{get, post};
use crate::harness::java;
use crate::recording::{Recording, number, row, tally, text};
use crate::visit::{ILLEGAL_STATE, NOT_FOUND, Visit, compare_at_stacks};
use crate::{routes, servlets};

const CHECK_JNI: &str = "-Xcheck:jni";

fn transaction(recording: &Recording, name: &str) -> serde_json::Value {
    row(&recording.json("summary", &[])["transactions"], "name", name).clone()
}

fn assert_names<const N: usize>(recording: &Recording, names: [&str; N]) {
    let requests = recording.requests();
    assert_eq!(tally(requests.iter().map(|request| text(&request["transaction"]))), tally(names));
}

/// Asks for `/health`, and leaves the connection open.
fn ask_on(connection: &mut TcpStream) {
    connection.write_all(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    let mut response = Vec::new();
    while !response.ends_with(b"\r\n\r\nok\n") {
        let mut byte = [0];
        connection.read_exact(&mut byte).unwrap();
        response.extend(byte);
    }
}

/// The server has been idle, and the connection was open before. What follows a stop is not counted.
fn assert_counts_on_an_open_connection(server: &Server) {
    let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, server.port)).unwrap();
    ask_on(&mut connection);
    let recording = Recording::of_stacks(server.pid(), || ask_on(&mut connection));
    ask_on(&mut connection);
    assert_names(&recording, ["GET /health"]);
}

fn check_servlets(module: &str, container: &str) {
    on_newest_jdk(17, |jdk| {
        let folder = scratch();
        let log = folder.path().join("redefined.log");
        let flags = [format!("-Xlog:redefine+class+load:file={}", log.display()), CHECK_JNI.into()];
        let server = Server::start(&mut harness(jdk, module, &flags));
        assert_counts_on_an_open_connection(&server);
        let mut visits =
            Vec::from_iter(servlets::visits().into_iter().map(Visit::with_final_status));
        if container == "Jetty" {
            // It shows this exception only to the application's `AsyncListener`.
            visits.retain(|visit| visit.call.target != "/async/throw");
            visits.push(get("/async/throw").gives("GET /async/throw", 500));
        }
        let recording = compare_at_stacks(server.pid(), server.port, &visits);
        server.stop();

        assert_eq!(fs::read_to_string(log).unwrap(), "");
        let is_named =
            |it: &Record| matches!(it, Record::Listener(it) if it.container == container);
        assert!(recording.records().iter().any(is_named));
        let summary = recording.json("summary", &[]);
        let threads = row(&summary["thread_pools"], "kind", "server");
        assert_eq!(threads["size"], 200, "{threads}");
        assert_eq!(number(&threads["reserved"]) > 0.0, container == "Jetty", "{threads}");
        assert!(number(&transaction(&recording, "GET /work")["mean_cpu_ns"]) >= 9.9e6);
        for (path, least) in
            [("complete", 14e6), ("start", 14e6), ("dispatch", 14e6), ("timeout", 90e6)]
        {
            let shown = transaction(&recording, &format!("GET /async/{path}"));
            assert!(number(&shown["p50_wall_ns"]) >= least, "{shown}");
        }
    });
}

#[test]
fn tomcat_11() {
    check_servlets("servlets-tomcat", "Tomcat");
}

#[test]
fn jetty_12() {
    check_servlets("servlets-jetty", "Jetty");
}

#[test]
fn jetty_9() {
    let visits = [
        get("/health").gives("GET /health", 200),
        get("/later").gives("GET /later", 200),
        get("/fail").throws("GET /fail", Some(500), ILLEGAL_STATE),
        get("/nowhere").gives(NOT_FOUND, 404),
    ];
    let server = Server::start(&mut java(Jdk::newest(), "servlets-jetty9", None));
    assert_counts_on_an_open_connection(&server);
    let recording = compare_at_stacks(server.pid(), server.port, &visits);
    assert!(number(&transaction(&recording, "GET /later")["p50_wall_ns"]) >= 49e6);
    server.stop();
}

#[test]
fn tomcat_10_in_a_fat_jar_of_spring_boot() {
    on_newest_jdk(17, |jdk| {
        let server = Server::start(&mut java(jdk, "spring", None));
        let visits = [
            get("/owners/3").gives("GET /owners/{id}", 200),
            get("/owners/99").gives("GET /owners/{id}", 404),
            get("/cats/later").gives("GET /cats/later", 200),
            get("/fail").throws("GET /fail", Some(500), ILLEGAL_STATE),
            get("/nowhere").gives(NOT_FOUND, 404),
            get("/actuator/health").gives("GET /actuator/health", 200),
        ];
        let recording = compare_at_stacks(server.pid(), server.port, &visits);
        server.stop();
        let is_the_pool = |it: &Record| matches!(it, Record::Pool(pool) if pool.size == Some(10));
        assert!(recording.records().iter().any(is_the_pool));
    });
}

#[test]
fn tomcat_9() {
    on_each_jdk(8, |jdk| {
        let server =
            Server::start(java(jdk, "trade", None).args(["--jdbc-url", "jdbc:h2:mem:trade"]));
        let visits = [
            get("/trade/app?action=login&user=user1&password=password1")
                .gives("GET /trade/app", 200),
            get("/nowhere").gives(NOT_FOUND, 404),
        ];
        let recording = Recording::of_stacks(server.pid(), || {
            crate::visit::send(server.port, &visits);
        });
        server.stop();
        crate::visit::assert_fates(&recording, &visits);
    });
}

#[test]
fn the_jdks_http_server_even_one_that_starts_later() {
    let visits = [
        get("/notes/12").gives("GET /notes/{id}", 200),
        get("/notes/x").gives(NOT_FOUND, 404),
        post("/echo", "text/plain", "hello").gives("POST /echo", 200),
        get("/fail").gives("GET /fail", 500),
        get("/crash").throws("GET /crash", None, ILLEGAL_STATE),
        get("/later").gives("GET /later", 204),
    ];
    on_each_jdk(8, |jdk| {
        let server =
            Server::start(harness(jdk, "httpserver", &[CHECK_JNI.into()]).args(["--threads", "2"]));
        assert_counts_on_an_open_connection(&server);
        let recording = compare_at_stacks(server.pid(), server.port, &visits);
        assert!(number(&transaction(&recording, "GET /later")["p50_wall_ns"]) >= 49e6);
        let recording = Recording::of_stacks(server.pid(), || {
            get("/health").send(get("/start").send(server.port).body.trim().parse().unwrap());
        });
        assert_names(&recording, ["GET /start", "GET /health"]);
        server.stop();
    });
}

#[test]
fn tomcat_and_jetty_that_start_later_and_a_handler_with_no_context() {
    on_newest_jdk(17, |jdk| {
        let server = Server::start(&mut java(jdk, "servlets-routes", None));
        let mut core = 0;
        let recording = Recording::of_stacks(server.pid(), || {
            get("/shop/api/hall").send(routes::start(&server, "tomcat"));
            core = routes::start(&server, "jetty-core");
            // Nothing tells of Jetty's start, so its very first requests may be missed.
            let status = || run(tracecast().args(["status", &server.pid().to_string()])).stdout;
            let is_counted =
                |_| get("/now").send(core).body == "ok" && status().contains("GET /now");
            assert!((0..2000).any(is_counted));
        });
        assert_eq!(transaction(&recording, "GET /shop/api/hall")["requests"], 1);
        let visits = [
            get("/now").gives("GET /now", 200),
            get("/later").gives("GET /later", 200),
            get("/crash").throws("GET /crash", Some(500), ILLEGAL_STATE),
            get("/nowhere").gives(NOT_FOUND, 404),
        ];
        let recording = compare_at_stacks(server.pid(), core, &visits);
        assert!(number(&transaction(&recording, "GET /later")["p50_wall_ns"]) >= 49e6);
        server.stop();
    });
}

#[test]
fn a_request_is_counted_once_where_an_earlier_recording_has_left_its_hooks() {
    on_newest_jdk(17, |jdk| {
        let earlier = Recording::with_no_settings();
        let server = Server::start(&mut java(jdk, "servlets-tomcat", Some(&earlier)));
        run(tracecast().args(["stop", &server.pid().to_string()])).assert_success();
        let visits = [
            get("/page").gives("GET /page", 200),
            get("/async/dispatch?cpu=1&sleep=1").gives("GET /async/dispatch", 200),
        ];
        compare_at_stacks(server.pid(), server.port, &visits);
        server.stop();
    });
}

#[test]
fn a_listener_that_throws_fails_no_request() {
    on_newest_jdk(17, |jdk| {
        for (module, path) in [
            ("servlets-tomcat", "/async/complete"),
            ("servlets-jetty", "/async/complete"),
            ("httpserver", "/health"),
        ] {
            let server = Server::start(java(jdk, module, None).env("TRACECAST_FAULT", "listener"));
            let recording = Recording::of_stacks(server.pid(), || {
                assert_eq!(get(path).send(server.port).status, Some(200));
            });
            assert!(recording.decoded().contains("a listener has failed"), "{module}");
        }
    });
}

fn web_application_loaders(jdk: &Jdk, server: &Server) -> u64 {
    let mut jcmd = Command::new(jdk.tool("jcmd"));
    let histogram = run(jcmd.arg(server.pid().to_string()).arg("GC.class_histogram")).stdout;
    let line = histogram.lines().find(|line| line.ends_with(".ParallelWebappClassLoader")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[test]
fn applications_that_are_redeployed_meanwhile_are_collected() {
    const VERSIONS: usize = 10;
    on_newest_jdk(17, |jdk| {
        let server =
            Server::start(java(jdk, "servlets-tomcat", None).args(["--redeploy-every", "100ms"]));
        let mut sent = 0;
        let recording = Recording::of_stacks(server.pid(), || {
            let mut versions = std::collections::BTreeSet::new();
            while versions.len() < VERSIONS {
                versions.insert(get("/async/version").send(server.port).body);
                sent += 1;
            }
            // Two are deployed, and a few may be on their way in or out.
            assert!((0..20).any(|_| web_application_loaders(jdk, &server) <= VERSIONS as u64 / 2));
        });
        assert_eq!(recording.requests().len(), sent);
    });
}
