//! Descriptors stay within their share, are closed on exec, and go with their threads.

use std::fs;

use tracecast_tests::{assert_contains, number, run, tracecast};

use crate::machine::{assert_within, on_each_counting_jdk, program, row};

fn perf_descriptors(pid: u32) -> usize {
    let open = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    let targets = open.filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
    targets.filter(|target| target.to_string_lossy().contains("perf_event")).count()
}

#[test]
fn five_hundred_short_threads_under_a_low_limit() {
    on_each_counting_jdk(8, |jdk| {
        let limited =
            program(jdk, "Descriptors").through(["sh", "-c", "ulimit -n 256; exec \"$@\"", "sh"]);
        let mut jvm =
            limited.agent("root=Descriptors::request,counters=page-faults;task-clock").start();
        jvm.await_line("most");
        // The VM thread's group remains, and the main thread's if there was room for it.
        let pid = jvm.id();
        jvm.poll("the ended threads' groups to close", |_| {
            (2..=4).contains(&perf_descriptors(pid)).then_some(())
        });
        run(tracecast().args(["stop", &pid.to_string()])).assert_success();
        assert_eq!(perf_descriptors(pid), 0);

        let run = jvm.wait();
        assert_eq!((run.value("most"), run.value("inherited")), ("32", "0"));
        assert_eq!(run.stderr.matches("some threads go without counters").count(), 1, "{}", *run);
        assert_contains(&run.stderr, "raise `ulimit -n`");
        let request = &run.trace().list(&["summary"], "transactions")[0];
        assert_eq!(number(request, "requests"), 501);
        assert_within(&request["mean_metrics"]["task_clock_ns"], 1.0, 1e9);
    });
}

#[test]
fn virtual_threads_use_the_counters_of_their_carriers() {
    on_each_counting_jdk(21, |jdk| {
        let carriers =
            ["parallelism", "maxPoolSize"].map(|it| format!("-Djdk.virtualThreadScheduler.{it}=3"));
        let program = program(jdk, "Carried").unchecked().flags(carriers);
        let run = program
            .agent("root=Carried::*Request,exact,include=Carried,counters=page-faults")
            .run();
        assert!(["2", "3", "4"].contains(&run.value("most")), "{}", *run);
        let transactions = run.trace().list(&["summary"], "transactions");
        let of = |name| row(&transactions, "name", name);
        assert_eq!(number(of("Carried::briefRequest"), "requests"), 100_000);
        assert_within(&of("Carried::faultingRequest")["mean_metrics"]["page_faults"], 100.0, 115.0);
        assert_within(&of("Carried::quietRequest")["mean_metrics"]["page_faults"], 0.0, 10.0);
    });
}
