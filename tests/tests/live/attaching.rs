//! Attaching never harms its target, whatever that is.

use std::fs;
use std::os::unix::net::UnixListener;
use std::process::Command;

use rustix::process::Signal;
use tracecast_tests::{Jdk, Process, on_each_jdk, on_newest_jdk, scratch};

use crate::desk::{self, Desk};
use crate::operator::{Operator, eventually, names_in, socket_of};

fn attach_socket(desk: &Desk) -> String {
    format!("/tmp/.java_pid{}", desk.jvm.id())
}

#[test]
fn a_process_that_is_no_jvm_gets_no_signal() {
    // The second handles SIGQUIT, as a JVM does, but by exiting.
    for script in ["echo up; read line", "trap 'exit 3' QUIT; echo up; read line"] {
        let mut shell = Process::start(Command::new("sh").args(["-c", script]));
        shell.await_line("up");
        let operator = Operator::of(shell.id());
        for line in ["record", "start", "stop", "status"] {
            operator.assert_fails(line, "(sh) is not a HotSpot JVM");
        }
        assert_eq!(operator.json("ps")["jvms"], serde_json::json!([]));
        assert!(operator.files().is_empty());
        shell.send_line("");
        shell.wait().assert_success();
    }
    Operator::of(i32::MAX as u32).assert_fails("record", "there is no process");
}

#[test]
fn a_jvm_that_is_still_starting_is_waited_for() {
    on_each_jdk(8, |jdk| {
        let mut desk = Desk::begin(&desk::program(jdk));
        let name = format!("/proc/{}/comm", desk.jvm.id());
        eventually("it is java", || fs::read_to_string(&name).unwrap() == "java\n");
        desk.assert_recordable(&desk.clone());
        desk.assert_unharmed();
    });
}

#[test]
fn a_jvm_that_sigquit_would_kill_is_reached_by_its_socket_or_not_at_all() {
    on_each_jdk(8, |jdk| {
        let program = desk::program(jdk).flags(["-Xrs"]);
        let (mut reachable, cut_off) = (Desk::start(&program), Desk::start(&program));
        reachable.assert_recordable(&reachable.clone());
        eventually("its socket is gone", || fs::remove_file(attach_socket(&cut_off)).is_ok());
        cut_off.assert_fails("record", "does not handle SIGQUIT");
        reachable.assert_unharmed();
        cut_off.assert_unharmed();
    });
}

#[test]
fn a_jvm_that_forbids_attaching_prints_no_threads() {
    const OFF: &str = "-XX:+DisableAttachMechanism";
    let folder = scratch();
    let file = folder.path().join("flags");
    fs::write(&file, "+DisableAttachMechanism\n").unwrap();
    let from_file = format!("-XX:Flags={}", file.display());
    on_each_jdk(8, |jdk| {
        let plain = || desk::program(jdk);
        for (program, is_deleted) in [
            (plain().flags([OFF]), false),
            (plain().env("JAVA_TOOL_OPTIONS", OFF), false),
            // Once the file is gone, only its counters tell.
            (plain().flags(["-XX:+UsePerfData", &from_file]), true),
        ] {
            let (desk, aside) = (Desk::start(&program), file.with_extension("aside"));
            is_deleted.then(|| fs::rename(&file, &aside).unwrap());
            desk.assert_fails("record", OFF);
            is_deleted.then(|| fs::rename(&aside, &file).unwrap());
            assert!(desk.files().is_empty());
            desk.assert_unharmed();
        }
    });
}

#[test]
fn a_jvm_that_takes_no_late_agents_says_so() {
    on_newest_jdk(11, |jdk| {
        let folder = scratch();
        let file = folder.path().join("options");
        fs::write(&file, "-XX:-EnableDynamicAgentLoading").unwrap();
        let desk = Desk::start(&desk::program(jdk).flags([format!("@{}", file.display())]));
        desk.assert_fails("record", "cannot be attached to: it does not load agents once it runs");
        fs::remove_file(file).unwrap();
        desk.assert_fails("record", "did not load the agent: it does not load agents once it runs");
        desk.assert_unharmed();
    });
}

#[test]
fn a_thread_and_a_stopped_process_are_refused() {
    let desk = Desk::on(Jdk::newest());
    let pid = desk.jvm.id();
    let threads = names_in(format!("/proc/{pid}/task"));
    let main =
        threads.iter().filter_map(|id| id.parse().ok()).filter(|&id| id != pid).min().unwrap();
    Operator::of(main).assert_fails("record", &format!("is a thread of process {pid}"));
    desk.jvm.signal(Signal::STOP);
    eventually("it has stopped", || {
        fs::read_to_string(format!("/proc/{pid}/status")).unwrap().contains("(stopped)")
    });
    desk.assert_fails("record", &format!("kill -CONT {pid}"));
    desk.jvm.signal(Signal::CONT);
    desk.assert_unharmed();
}

#[test]
fn a_socket_that_is_not_the_agents_is_not_trusted_and_a_lost_one_is_made_again() {
    on_each_jdk(8, |jdk| {
        let mut desk = Desk::on(jdk);
        let (socket, operator) = (socket_of(desk.jvm.id()), desk.clone());
        let _ = fs::remove_file(&socket);
        let impostor = UnixListener::bind(&socket).unwrap();
        desk.assert_fails("record", "another process than");
        // Its file stays, as that of a killed JVM does.
        drop(impostor);
        eventually("nothing listens", || std::os::unix::net::UnixStream::connect(&socket).is_err());
        desk.assert_recordable(&operator);

        fs::remove_file(&socket).unwrap();
        desk.assert_fails("status", "its socket was deleted");
        desk.assert_recordable(&operator);

        fs::remove_file(&socket).unwrap();
        fs::remove_file(attach_socket(&desk)).unwrap();
        if jdk.version >= 14 {
            desk.assert_recordable(&operator);
        } else {
            desk.assert_fails("record", "may not make another");
        }
        desk.assert_unharmed();
    });
}
