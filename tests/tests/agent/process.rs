//! The process stays the application's: its exit, its signals, its descriptors and its `errno`.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;
use tracecast_tests::{
    Jvm, Process, Trace, number, on_each_jdk, on_newest_jdk, scratch, tracecast,
};

const BUSY: &str = "root=Busy::request,include=Busy";

fn with_256_descriptors(program: Jvm) -> Jvm {
    program.through(["sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh"])
}

/// Checks a trace of `Busy`, in which only the four last requests may have been cut off.
fn assert_readable(trace: &Trace, truncated: bool) {
    let (info, tree) = (trace.info(), trace.tree());
    assert_eq!(
        (info["truncated"].as_bool(), number(&info, "damaged_chunks")),
        (Some(truncated), 0)
    );
    let (requests, steps) = (tree.calls("Busy::request"), tree.calls("Busy::step"));
    assert!(requests >= 4 && (requests * 10 - 40..=requests * 10).contains(&steps), "{tree}");
}

#[test]
fn exit_and_sigterm_while_threads_are_in_probes() {
    on_each_jdk(8, |jdk| {
        for (signal, code) in [(None, 3), (Some(Signal::TERM), 143)] {
            let mut jvm = jdk.program("Busy").agent(BUSY).start();
            jvm.await_line("busy");
            match signal {
                Some(signal) => jvm.signal(signal),
                None => jvm.send_line("exit"),
            }
            jvm.await_end();
            let run = jvm.wait();
            assert_eq!((run.status.code(), &*run.stdout, &*run.stderr), (Some(code), "busy\n", ""));
            assert_readable(&run.trace_left(), false);
        }
    });
}

#[test]
fn sigkill_leaves_a_readable_trace() {
    on_each_jdk(8, |jdk| {
        let mut jvm = jdk.program("Busy").agent(BUSY).start();
        jvm.await_line("busy");
        let trace = jvm.trace();
        jvm.poll("requests in the file", |_| {
            (number(&trace.info(), "requests") >= 4).then_some(())
        });
        jvm.signal(Signal::KILL);
        assert_eq!(jvm.wait().status.signal(), Some(9));
        assert_readable(&trace, true);
    });
}

#[test]
fn run_passes_on_exit_codes_and_signals() {
    on_newest_jdk(8, |jdk| {
        for (signal, code) in
            [(None, Some(3)), (Some(Signal::TERM), Some(143)), (Some(Signal::KILL), None)]
        {
            let folder = scratch();
            let path = folder.path().join("busy.tct");
            let mut command = tracecast();
            command.args(["run", "--root", "Busy::request", "--include", "Busy", "-o"]).arg(&path);
            let mut process =
                Process::start(command.arg("--").args(jdk.program("Busy").command_line()));
            process.await_line("busy");
            match signal {
                Some(signal) => process.signal(signal),
                None => process.send_line("exit"),
            }
            process.await_end();
            let output = process.wait();
            assert_eq!((output.status.code(), &*output.stdout), (code, "busy\n"));
            match code {
                Some(_) => assert_readable(&Trace::at(path), false),
                None => assert_eq!(output.status.signal(), Some(9)),
            }
        }
    });
}

#[test]
fn five_hundred_threads_share_a_few_descriptors_that_close_on_exec() {
    const CLOSE_ON_EXEC: u32 = 0o2_000_000;
    on_each_jdk(8, |jdk| {
        let mut jvm =
            with_256_descriptors(jdk.program("Crowd")).agent("root=Crowd::request").start();
        jvm.await_line("crowded");
        let is_ours = |name: &String| {
            let target = fs::read_link(format!("/proc/{}/fd/{name}", jvm.id()));
            target.is_ok_and(|it| it.starts_with("/proc") || it.ends_with("trace.tct"))
        };
        let entries = fs::read_dir(format!("/proc/{}/fd", jvm.id())).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        // One that the writer has open for a moment may be gone by now.
        let details = |name| fs::read_to_string(format!("/proc/{}/fdinfo/{name}", jvm.id())).ok();
        let ours: Vec<_> = names.filter(is_ours).filter_map(details).collect();
        assert!((1..=8).contains(&ours.len()), "{ours:?}");
        for details in ours {
            let flags = details.lines().find_map(|line| line.strip_prefix("flags:\t")).unwrap();
            assert_ne!(u32::from_str_radix(flags, 8).unwrap() & CLOSE_ON_EXEC, 0, "{details}");
        }
        jvm.wait().trace().tree().assert_is("Crowd::request 500");
    });
}

#[test]
fn the_same_signals_are_caught_and_the_same_threads_seen() {
    on_each_jdk(8, |jdk| {
        jdk.program("Signals").trace("task=program").tree().assert_is("Signals::main 1")
    });
}

#[test]
fn a_system_call_that_fails_in_a_probe_leaves_errno_alone() {
    on_each_jdk(25, |jdk| {
        let program = jdk.program("Errno").flags(["--enable-native-access=ALL-UNNAMED"]);
        let run = with_256_descriptors(program).run_harmlessly("root=Errno::request");
        assert_eq!(run.value("clobbered"), "0");
        run.trace().tree().assert_is("Errno::request 11");
    });
}
