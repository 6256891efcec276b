//! Sampling that begins, is narrowed, or goes on from file to file, while the JVM runs.

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;
use tracecast_tests::{
    Output, Process, Running, Trace, number, on_each_jdk, on_newest_jdk, run, scratch, tracecast,
};

use crate::figures::{assert_near, leaks, row};
use crate::leaks::{LEAK, OFTEN, hoard};

/// `line` is a subcommand and its flags.
fn command(jvm: &Running, folder: &Path, line: &str) -> std::process::Command {
    let (mut command, mut words) = (tracecast(), line.split_whitespace());
    command.args(words.next()).arg(jvm.id().to_string()).args(words).current_dir(folder);
    command
}

#[track_caller]
pub fn order(jvm: &Running, folder: &Path, line: &str) -> Output {
    let output = run(&mut command(jvm, folder, line));
    output.assert_success();
    output
}

pub fn work(jvm: &mut Running, rounds: u32, done: &mut u32) {
    *done += rounds;
    jvm.send_line(&rounds.to_string());
    jvm.await_line(&format!("done {done}"));
}

#[test]
fn a_recording_finds_the_leak_and_a_second_start_narrows_to_a_class() {
    on_each_jdk(11, |jdk| {
        let (folder, mut done) = (scratch(), 0);
        let folder = folder.path();
        let mut jvm = hoard(jdk, "G1").flags(["-Xmx192m", "-Xmn24m"]).start();
        jvm.await_line("ready");
        work(&mut jvm, 2000, &mut done);

        let flags = "record --task memory --alloc-interval 64k -d 10min -o all.tct";
        let mut record = Process::start(&mut command(&jvm, folder, flags));
        record.poll("tracing to begin", |_| {
            sleep(Duration::from_millis(50));
            let status = run(&mut command(&jvm, folder, "status --format json"));
            status.stdout.contains("\"tracing\": true").then_some(())
        });
        work(&mut jvm, 24_000, &mut done);
        record.signal(Signal::INT);
        record.wait().assert_success();
        assert_eq!(leaks(&Trace::at(folder.join("all.tct")).json(&["memory"])["leaks"]), [LEAK]);

        order(&jvm, folder, "start --task memory -o wide.tct");
        order(&jvm, folder, "start --alloc-class long[] --alloc-interval 32k -o narrow.tct");
        work(&mut jvm, 16_000, &mut done);
        order(&jvm, folder, "stop");
        let narrow = Trace::at(folder.join("narrow.tct")).json(&["memory"]);
        assert_eq!(narrow["classes"].as_array().unwrap().len(), 1, "{}", narrow["classes"]);
        assert_near("leaked", &narrow["classes"][0]["live_bytes"], 16_000.0 * 512.0, 30.0);
        assert_eq!(leaks(&narrow["leaks"]), [LEAK]);
        jvm.wait().assert_success();
    });
}

#[test]
fn the_files_of_a_rotated_trace_tell_the_same_together_and_the_last_alone() {
    on_newest_jdk(11, |jdk| {
        let options = format!("{OFTEN},root=Hoard::work,include=Hoard::work,rotate=1s");
        let (mut jvm, mut done) = (hoard(jdk, "Serial").agent(&options).start(), 0);
        let folder = jvm.trace().path().parent().unwrap().to_owned();
        let files = || Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().path()));
        for part in 1..=2 {
            work(&mut jvm, 14_000, &mut done);
            jvm.poll("the next file", |_| (files().len() > part).then_some(()));
        }
        work(&mut jvm, 4000, &mut done);
        let ended = jvm.wait();
        ended.assert_success();

        let together = Trace::at(&folder).json(&["memory"]);
        assert_eq!(leaks(&together["leaks"]), [LEAK]);
        assert_eq!(together["leaks"][0]["transaction"], "Hoard::work");
        let churned = &row(&together["sites"], "site", "Hoard::churn")["allocated_bytes"];
        assert_near("garbage", churned, 32_000.0 * 34.0 * 1024.0, 10.0);

        let last = files().into_iter().filter(|it| it != ended.trace().path()).max().unwrap();
        let alone = Trace::at(last).json(&["memory"]);
        assert_eq!(leaks(&alone["leaks"]), [LEAK]);
        let live = |found: &Value| number(&found["leaks"][0], "live_samples");
        assert_eq!(live(&alone), live(&together));
    });
}

#[test]
fn with_a_period_of_full_collections_a_growing_trace_confirms_its_leak() {
    on_newest_jdk(11, |jdk| {
        let roomy = hoard(jdk, "Serial").flags(["-Xms256m", "-Xmx256m", "-Xmn24m"]);
        let mut jvm = roomy.agent(&format!("{OFTEN},full-gc=1s")).start();
        work(&mut jvm, 32_000, &mut 0);
        let trace = jvm.trace();
        jvm.poll("the leak to be confirmed", |_| {
            sleep(Duration::from_millis(200));
            (leaks(&trace.json(&["memory"])["leaks"]) == [LEAK]).then_some(())
        });
        jvm.wait().assert_success();
    });
}
