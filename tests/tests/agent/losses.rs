//! When the trace cannot be written, requests go on, the agent says so once, and losses are counted.

use std::fs::{self, File};
use std::io::Read;
use std::process::Command;
use std::thread;

use rustix::process::Signal;
use tracecast_tests::{
    Jdk, Jvm, Output, Running, Trace, agent, assert_contains, number, run, scratch, skip,
};

const TRACED: &str = "root=Steady::request,include=Steady::step,exact";
/// The most that the program prints.
const LINES_A_SECOND: usize = 10;

fn steady(calls: u32) -> Jvm {
    Jdk::newest().program("Steady").args([calls.to_string()])
}

fn into(program: Jvm, options: &str) -> Jvm {
    program.flags([format!("-agentpath:{}={TRACED},{options}", agent().display())])
}

/// The last count that the program has printed.
fn served(output: &Output) -> u64 {
    let counts = output.stdout.lines().filter_map(|line| line.split_once(' ')?.1.parse().ok());
    counts.max().unwrap_or(0)
}

/// It must go on serving after the message, which must be the only one, and end well.
#[track_caller]
fn assert_goes_on(mut jvm: Running, message: &str) -> u64 {
    jvm.await_error(message);
    // Any second message would come with the agent's next tick.
    jvm.await_more_lines(LINES_A_SECOND + 2);
    let run = jvm.wait();
    assert_eq!(run.assert_success().stderr.lines().count(), 1, "{}", *run);
    served(&run)
}

/// A launcher that mounts a file system of its own on `/mnt`, which no other process sees.
fn with_mount(options: &str) -> Option<Vec<String>> {
    let script = format!("mount -t tmpfs -o {options} tmpfs /mnt && exec \"$@\"");
    let words = ["unshare", "--map-root-user", "--mount", "sh", "-c", &script, "sh"];
    let tried = Command::new(words[0]).args(&words[1..]).arg("true").output();
    if !tried.is_ok_and(|output| output.status.success()) {
        skip("`unshare` cannot mount a file system here");
        return None;
    }
    Some(words.map(String::from).into())
}

#[test]
fn a_trace_ends_before_it_fills_its_file_system() {
    let Some(launcher) = with_mount("size=1m") else { return };
    let mut jvm = into(steady(300), "file=/mnt/full.tct").through(launcher).start();
    jvm.await_error("nearly full");
    let trace = Trace::at(format!("/proc/{}/root/mnt/full.tct", jvm.id()));
    let info =
        jvm.poll("the trace's end", |_| Some(trace.info()).filter(|it| it["truncated"] == false));
    let bytes = fs::metadata(trace.path()).unwrap().len();
    let total = assert_goes_on(jvm, "nearly full");
    assert!((1..total).contains(&number(&info, "requests")), "{total} served: {info}");
    assert!(bytes < (1 << 20) * 9 / 10, "{bytes}");
}

#[test]
fn a_disk_that_another_fills_ends_the_trace_and_leaves_it_readable() {
    let Some(launcher) = with_mount("size=16m") else { return };
    let mut jvm = into(steady(1), "file=/mnt/full.tct").through(launcher).start();
    let folder = format!("/proc/{}/root/mnt", jvm.id());
    let trace = Trace::at(format!("{folder}/full.tct"));
    jvm.await_line("served");
    jvm.poll("a request", |_| (number(&trace.info(), "requests") > 0).then_some(()));
    fs::write(format!("{folder}/filler"), vec![0; 16 << 20]).unwrap_err();
    jvm.await_error("tracing has stopped");
    assert_ne!(trace.info()["requests"], 0);
    jvm.wait().assert_success();
}

#[test]
fn a_read_only_folder_leaves_the_application_untraced() {
    let Some(launcher) = with_mount("ro") else { return };
    let jvm = into(steady(1), "file=/mnt/none.tct").through(launcher).start();
    assert_goes_on(jvm, "runs untraced: /mnt/none.tct cannot be written: Read-only");
}

#[test]
fn a_deleted_file_ends_the_trace_or_with_rotation_begins_the_next() {
    for (options, message) in [("", "it has been deleted"), (",rotate=1h", "so another one begins")]
    {
        let folder = scratch();
        let path = folder.path().join("gone.tct");
        let mut jvm = into(steady(1), &format!("file={}{options}", path.display())).start();
        jvm.await_line("served");
        fs::remove_file(&path).unwrap();
        assert_goes_on(jvm, message);
        if !options.is_empty() {
            assert_ne!(Trace::at(folder.path().join("gone.1.tct")).info()["requests"], 0);
        }
    }
}

#[test]
fn a_stalled_writer_holds_up_no_request_and_every_loss_is_counted() {
    let folder = scratch();
    let (pipe, copy) = (folder.path().join("pipe"), folder.path().join("copy.tct"));
    run(Command::new("mkfifo").arg(&pipe)).assert_success();
    let mut jvm = into(steady(2000), &format!("file={},buffer=256k", pipe.display())).start();
    // Nobody reads the pipe until the program has served several times what all buffers hold.
    jvm.await_line("warm");
    let mut pipe = File::open(pipe).unwrap();
    let reader = thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).map(|_| bytes).unwrap()
    });
    jvm.await_error("requests are being dropped");
    let run = jvm.wait();
    fs::write(&copy, reader.join().unwrap()).unwrap();
    let info = Trace::at(copy).info();
    let whole = number(&info, "requests") - number(&info, "incomplete_requests");
    let dropped = number(&info, "dropped_requests");
    assert!(dropped > 0 && whole + dropped == served(run.assert_success()), "{info}");
    assert_contains(&info["warnings"].to_string(), "the agent dropped");
}

#[test]
fn a_writer_that_stays_stuck_delays_the_exit_only_briefly() {
    let folder = scratch();
    let pipe = folder.path().join("pipe");
    run(Command::new("mkfifo").arg(&pipe)).assert_success();
    let mut jvm = into(steady(2000), &format!("file={}", pipe.display())).start();
    jvm.await_line("warm");
    assert_contains(&jvm.wait().assert_success().stderr, "may be lost");
}

#[test]
fn sigkill_at_any_moment_loses_at_most_the_last_second() {
    for lines in [11, 13, 14, 18, 20] {
        let mut jvm = steady(100).agent(TRACED).start();
        jvm.await_line("served");
        jvm.await_more_lines(lines);
        jvm.signal(Signal::KILL);
        let run = jvm.wait();
        let mut counts = run.stdout.lines().rev().filter_map(|it| it.strip_prefix("served "));
        let earlier: u64 = counts.nth(LINES_A_SECOND).unwrap().parse().unwrap();
        let info = run.trace_left().info();
        assert!(number(&info, "requests") >= earlier, "{earlier} served a second before: {info}");
        assert_eq!((info["truncated"].as_bool(), number(&info, "damaged_chunks")), (Some(true), 0));
    }
}
