//! Clients of the socket that do not keep to the protocol, or come at a bad time.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde_json::Value;
use tracecast_tests::Jdk;

use crate::desk::{self, Desk, SHOP, SHOP_OPTIONS};
use crate::operator::{eventually, socket_of};

fn paused() -> Desk {
    Desk::start(&desk::program(Jdk::newest()).agent(&format!("paused,{SHOP_OPTIONS}")))
}

fn send(desk: &Desk, request: &str) -> UnixStream {
    let mut client = UnixStream::connect(socket_of(desk.jvm.id())).unwrap();
    client.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    // The agent may answer before it has read everything.
    let _ = client.write_all(request.as_bytes());
    client
}

#[track_caller]
fn assert_refused(client: UnixStream, message: &str) {
    let line = BufReader::new(client).lines().next().unwrap().unwrap();
    let reply: Value = serde_json::from_str(&line).unwrap();
    assert!(reply["reply"] == "error" && line.contains(message), "{line}");
}

#[test]
fn each_wrong_request_gets_its_own_answer_and_holds_nothing_up() {
    let mut desk = paused();
    let slow = send(&desk, r#"{"version":1,"#);
    for (request, message) in [
        ("x".repeat(9 << 20).as_str(), "longer than the limit"),
        ("GET / HTTP/1.1\r\n", "not understood"),
        ("{\"version\":1,\"command\":\"dance\"}\n", "not understood"),
        ("{\"version\":2,\"command\":\"status\"}\n", "speaks version 1"),
        ("{\"version\":1,\"command\":\"start\",\"options\":[[\"exakt\",\"\"]]}\n", "`exact`"),
    ] {
        assert_refused(send(&desk, request), message);
    }
    desk.assert_recordable(&desk.clone());
    assert_refused(slow, "no whole message came in time");
    desk.assert_unharmed();
}

#[test]
fn a_crowd_is_told_to_come_back() {
    let mut desk = paused();
    let crowd: Vec<_> = (0..20).map(|_| send(&desk, "")).collect();
    assert_refused(send(&desk, ""), "clients are connected already");
    desk.serve(5);
    drop(crowd);
    eventually("there is room", || desk.command("status").output().unwrap().status.success());
    desk.assert_unharmed();
}

#[test]
fn a_second_client_cannot_take_over_a_recording() {
    let mut desk = paused();
    let recording = desk.begin_recording(&format!("{SHOP} -o first.tct"));
    for line in ["record -o second.tct", "start -o second.tct"] {
        desk.assert_fails(line, "another client is recording");
    }
    desk.serve(2);
    recording.interrupt().assert_success();
    assert_eq!(desk.files(), ["first.tct"]);
    desk::assert_served(&desk.trace("first.tct"), 2);
    desk.assert_unharmed();
}

#[test]
fn a_client_that_stops_reading_loses_its_recording_and_no_request_waits() {
    let mut desk = paused();
    let deaf = send(&desk, "{\"version\":1,\"command\":\"record\"}\n");
    eventually("tracing has begun", || desk.status()["tracing"] == true);
    desk.serve(200_000);
    eventually("tracing has stopped", || desk.status()["tracing"] == false);
    let status = desk.status();
    assert!(status["failure"].to_string().contains("stopped reading"), "{status}");
    drop(deaf);
    desk.assert_recordable(&desk.clone());
    desk.assert_unharmed();
}
