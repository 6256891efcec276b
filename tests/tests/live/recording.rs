//! `record`: how it begins and ends, and where the trace goes.

use std::fs;
use std::io::copy;
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::thread::{self, sleep};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::process::Signal;
use tracecast_tests::{Jdk, number, on_each_jdk, run, scratch};

use crate::desk::{self, Desk, SHOP, SHOP_OPTIONS, assert_served};
use crate::operator::{Operator, assert_failed, eventually, socket_of};

#[test]
fn a_recording_holds_the_requests_of_its_time_and_no_others() {
    on_each_jdk(8, |jdk| {
        let mut desk = Desk::checked(jdk);
        let operator = desk.clone();
        for _ in 0..2 {
            desk.assert_recordable(&operator);
            desk.serve(5);
            let status = desk.status();
            assert!(status["tracing"] == false && status["requests"] == 10, "{status}");
        }
        assert_eq!(operator.files(), ["desk.tct"]);
        let mode = fs::metadata(operator.path("desk.tct")).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
        let socket = socket_of(desk.jvm.id());
        let run = desk.assert_unharmed();
        assert!(!run.stderr.contains("tracecast:") && !socket.exists(), "{}", *run);
    });
}

#[test]
fn it_ends_at_its_duration_and_counts_time_from_its_own_start() {
    let mut desk = Desk::start(&desk::program(Jdk::newest()).agent("paused"));
    desk.order("load");
    // The agent must be older than the recording is long.
    sleep(Duration::from_secs(3));
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_nanos() as u64;
    let (before, output, after) =
        (now(), run(&mut desk.command(&format!("record -d 2s {SHOP}"))), now());
    let [name] = &desk.files()[..] else { panic!("not one trace: {output}") };
    assert!(name.starts_with(&format!("tracecast-{}-", desk.jvm.id())));
    assert!(output.assert_success().stdout.starts_with(&format!("Wrote {name}: ")), "{output}");
    let is_on_level = |line: &str| line.starts_with("Level calls");
    assert!(output.stderr.lines().all(is_on_level), "progress is for terminals: {output}");

    let (trace, info) = (desk.trace(name), desk.trace(name).info());
    let [started, length] = ["started_ns", "duration_ns"].map(|it| number(&info["traces"][0], it));
    assert!(before < started && length > 2_000_000_000 && started + length < after, "{info}");
    let count = |window: &[&str]| number(&trace.json(&[&["info"], window].concat()), "requests");
    let (early, late) = (count(&["--to", "1500ms"]), count(&["--from", "1500ms"]));
    assert!(early > 0 && late > 0 && early + late == count(&[]), "{early} and {late} in {info}");
    assert!(number(&trace.list(&["slow"], "slowest")[0], "start_ns") < length);
    desk.assert_unharmed();
}

#[test]
fn it_ends_at_sigterm_at_stop_and_with_the_jvm() {
    let mut desk = Desk::on(Jdk::newest());
    let operator = desk.clone();
    let record = |desk: &mut Desk, name: &str| {
        let recording = operator.begin_recording(&format!("{SHOP} -o {name}"));
        desk.serve(3);
        recording.0
    };
    let terminated = record(&mut desk, "terminated");
    terminated.signal(Signal::TERM);
    terminated.wait().assert_success();
    let stopped = record(&mut desk, "stopped");
    desk.run("stop");
    stopped.wait().assert_success();
    let outlived = record(&mut desk, "outlived");
    desk.jvm.wait().assert_success();
    let output = outlived.wait();
    assert_eq!(output.assert_success().stderr.lines().count(), 1, "only its level: {output}");
    for name in ["terminated", "stopped", "outlived"] {
        assert_served(&operator.trace(name), 3);
    }
}

#[test]
fn the_agent_stops_by_itself_when_the_command_is_killed() {
    let mut desk = Desk::on(Jdk::newest());
    desk.order("load");
    let recording = desk.begin_recording(&format!("{SHOP} -o killed.tct"));
    recording.0.signal(Signal::KILL);
    eventually("tracing has stopped", || desk.status()["tracing"] == false);
    desk.order("finish");
    desk.assert_recordable(&desk.clone());
    desk.assert_unharmed();
}

#[test]
fn a_second_interrupt_does_not_wait_for_a_frozen_jvm() {
    let desk = Desk::on(Jdk::newest());
    let recording = desk.begin_recording(SHOP);
    desk.jvm.signal(Signal::STOP);
    // Two of one kind could arrive as one.
    recording.0.signal(Signal::TERM);
    let output = recording.interrupt();
    desk.jvm.signal(Signal::CONT);
    assert!(matches!(output.status.code(), Some(130 | 143)), "{output}");
    desk.assert_unharmed();
}

#[test]
fn a_killed_jvm_leaves_a_trace_that_can_be_read() {
    let mut desk = Desk::on(Jdk::newest());
    let recording = desk.begin_recording(&format!("{SHOP} -o cut.tct"));
    desk.serve(3);
    eventually("the requests have arrived", || {
        desk.trace("cut.tct")
            .command(&["info", "--format", "json"])
            .stdout
            .contains("\"requests\": 3")
    });
    // The command has its first status by the time it would have had a second.
    eventually("a second has passed", || number(&desk.status(), "elapsed_ns") > 2_000_000_000);
    desk.jvm.signal(Signal::KILL);
    let output = recording.0.wait();
    assert!(output.assert_success().stderr.contains("the JVM ended abruptly"), "{output}");
    assert_eq!(desk.trace("cut.tct").info()["truncated"], true);
    for socket in [socket_of(desk.jvm.id()), format!("/tmp/.java_pid{}", desk.jvm.id()).into()] {
        fs::remove_file(socket).unwrap();
    }
}

#[test]
fn a_recording_that_cannot_begin_changes_no_file() {
    let desk = Desk::start(&desk::program(Jdk::newest()).agent(SHOP_OPTIONS));
    fs::write(desk.path("old.tct"), "precious").unwrap();
    desk.assert_fails("record -o old.tct", "old.tct exists");
    desk.assert_fails("record -o old.tct --overwrite", "is being traced to");
    desk.assert_fails("record -o new.tct", "is being traced to");
    desk.assert_fails("record -o nowhere/new.tct", "there is no folder nowhere");
    for (line, message) in [
        ("record --rotate 1mb", "a recording is one file"),
        ("record --paused", "remove `paused`"),
        ("record --buffer 1", "give a size from"),
        ("record -d 0s", "above zero"),
        ("record --socket other", "cannot be used with"),
        ("start -o -", "use `tracecast record`"),
    ] {
        assert_failed(&run(&mut desk.command(line)), 2, message);
    }
    assert_eq!(desk.files(), ["old.tct"]);
    assert_eq!(fs::read(desk.path("old.tct")).unwrap(), b"precious");
    assert_served(&desk.assert_unharmed().trace(), 2);
}

/// Does what `ssh -L` does, with each direction closed by itself.
fn forward(from: &Path, to: PathBuf) {
    let listener = UnixListener::bind(from).unwrap();
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let far = UnixStream::connect(&to).unwrap();
            let back = (far.try_clone().unwrap(), near.try_clone().unwrap());
            for (mut input, mut output) in [(near, far), back] {
                thread::spawn(move || {
                    (copy(&mut input, &mut output), output.shutdown(Shutdown::Write))
                });
            }
        }
    });
}

#[test]
fn a_forwarded_socket_and_the_standard_output_are_enough() {
    let mut desk = Desk::start(&desk::program(Jdk::newest()).agent("paused"));
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("forwarded");
    let remote = Operator::through(&socket);
    remote.assert_fails("record -o none.tct", "no agent answers at");
    forward(&socket, socket_of(desk.jvm.id()));
    desk.assert_recordable(&remote);
    remote.run(&format!("record -d 1ms {SHOP} -o %p.tct"));
    assert_eq!(remote.files(), [format!("{}.tct", desk.jvm.id()), "desk.tct".into()]);

    let (piped, record) = (scratch(), remote.command(&format!("record {SHOP} -o -")));
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "exec \"$@\" > piped.tct", "sh"]).current_dir(piped.path());
    let recording = remote.await_recording(shell.arg(record.get_program()).args(record.get_args()));
    desk.serve(4);
    let output = recording.interrupt();
    assert!(output.assert_success().stderr.contains("\nWrote the standard output: 4 requests"));
    assert_served(&tracecast_tests::Trace::at(piped.path().join("piped.tct")), 4);
    assert_eq!(fs::read_dir(desk.assert_unharmed().folder()).unwrap().count(), 0);
}
