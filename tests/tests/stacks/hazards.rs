//! Programs that could make a sampler crash, hold up the JVM, cost too much, or lie.

use std::fs;

use tracecast_tests::{Jdk, Jvm, Running, on_each_jdk, on_newest_jdk, skip};
use tracecast_trace::Nanos;

use crate::samples::Samples;

/// Tracing is on, and no class of the program has probes.
const NO_PROBES: &str = "include=Awkward::main";

fn awkward(jdk: &'static Jdk, way: &str) -> Jvm {
    let program = jdk.program("Awkward").args([way]);
    // Java 8's JNI checker objects to the JDK's own code in this program, with no agent loaded.
    if jdk.version == 8 { program.unchecked() } else { program }
}

fn awaiting(jvm: &mut Running, what: &str, is_enough: impl Fn(&Samples) -> bool) -> Samples {
    let trace = jvm.trace();
    Samples::awaiting(jvm, trace.path(), what, is_enough)
}

/// Gives its stderr.
fn assert_exits(jvm: Running) -> String {
    let run = jvm.wait();
    assert!(run.status.code() == Some(3) && run.stdout.is_empty(), "{}", *run);
    assert_eq!(run.trace_left().info()["truncated"], false);
    run.stderr.clone()
}

/// The fault holds every sample up between its walk and its names, and collects the heap there. So
/// the JVM also exits in mid-sample.
#[test]
fn a_frame_whose_class_is_unloaded_before_it_is_named_reads_unknown() {
    on_each_jdk(8, |jdk| {
        let program = awkward(jdk, "unloading").env("TRACECAST_FAULT", "unloading");
        let mut jvm = program.agent(NO_PROBES).start();
        let samples = awaiting(&mut jvm, "unknown frames", |it| it.with("unknown").len() >= 2);
        for sample in samples.with("unknown") {
            assert!(sample.has("java.lang.Thread::run"), "{sample:?}");
        }
        assert_eq!(assert_exits(jvm), "");
    });
}

#[test]
fn threads_that_end_while_they_are_sampled_leave_whole_samples_or_none() {
    on_each_jdk(8, |jdk| {
        let mut jvm = awkward(jdk, "unloading").agent(&format!("{NO_PROBES},interval=1ms")).start();
        let samples = awaiting(&mut jvm, "samples of many threads", |it| it.threads.len() >= 60);
        assert!(samples.with("Awkward$Guest::call").len() >= 30);
        for sample in &samples.all {
            assert!(!sample.frames.is_empty() && samples.threads.contains_key(&sample.thread));
        }
        assert_eq!(assert_exits(jvm), "");
    });
}

#[test]
fn among_idle_threads_a_deep_stack_is_found_and_cut_and_the_budget_lengthens_the_interval() {
    on_each_jdk(8, |jdk| {
        let options = format!("{NO_PROBES},interval=1ms,budget=3%");
        let mut jvm = awkward(jdk, "deep").unchecked().agent(&options).start();
        let samples = awaiting(&mut jvm, "cut stacks and a longer interval", |it| {
            it.all.iter().filter(|it| it.is_cut).count() >= 5
                && it.intervals.last() > Some(&Some(Nanos(5_000_000)))
        });
        for sample in samples.all.iter().filter(|it| it.is_cut) {
            assert_eq!(sample.frames, ["Awkward::descend"; 1024]);
        }
        // An idle thread runs once, on its way to its park.
        let idle = samples.with("Awkward::idle");
        assert!(idle.iter().all(|it| it.cpu().is_some()) && idle.len() < 2000, "{}", idle.len());
        assert_eq!(assert_exits(jvm), "");
    });
}

#[test]
fn a_loop_with_no_safepoint_poll_turns_down_a_sampler_that_stops_all_threads() {
    on_each_jdk(8, |jdk| {
        let program = awkward(jdk, "counted").unchecked().flags(["-Xbatch"]);
        let mut jvm = program.agent(NO_PROBES).start();
        if jdk.version <= 11 {
            jvm.await_error("-XX:+UseCountedLoopSafepoints");
            let is_down =
                |it: &Samples| it.intervals.iter().any(|it| *it >= Some(Nanos(5_000_000_000)));
            awaiting(&mut jvm, "a long interval", is_down);
            assert_eq!(assert_exits(jvm).lines().count(), 1);
        } else {
            let is_late = |it: &&crate::samples::Sample| it.weight.nanos() > Nanos(100_000_000);
            awaiting(&mut jvm, "samples that waited for the loop", |it| {
                it.with("Awkward::countAgainAndAgain").into_iter().filter(is_late).count() >= 2
            });
            assert_eq!(assert_exits(jvm), "");
        }
    });
}

#[test]
fn a_compiled_method_that_polls_only_at_its_return_gets_its_true_share() {
    on_each_jdk(8, |jdk| {
        let apart = ["quiet", "dontinline,Awkward*::count", "dontinline,Awkward*::mix"];
        let program = awkward(jdk, "leaves").flags(["-Xbatch", "-XX:-TieredCompilation"]);
        let program = program.flags(apart.map(|it| format!("-XX:CompileCommand={it}")));
        let mut jvm = program.agent(&format!("{NO_PROBES},interval=2ms")).start();
        let samples =
            awaiting(&mut jvm, "samples", |it| it.with("Awkward::callLeaves").len() >= 300);
        let share = |method| {
            samples.with(method).len() as f64 / samples.with("Awkward::callLeaves").len() as f64
        };
        let shares = ["Awkward::count", "Awkward$Leaf::mix"].map(share);
        assert!((shares[0] - 0.75).abs() < 0.12 && (shares[1] - 0.25).abs() < 0.12, "{shares:?}");
        assert_eq!(assert_exits(jvm), "");
    });
}

/// The share of `Leaf.sum` in the samples beneath `caller`, once the compilers have inlined it.
fn share_of_inlined(jdk: &'static Jdk, way: &str, caller: &str) -> f64 {
    let rules =
        ["quiet", "dontinline,*::applyAsLong", "dontinline,*::arithmetic", "inline,Awkward*::sum*"];
    let program = awkward(jdk, way).flags(rules.map(|it| format!("-XX:CompileCommand={it}")));
    let mut jvm = program.flags(["-Xbatch"]).agent(&format!("{NO_PROBES},interval=2ms")).start();
    let samples = awaiting(&mut jvm, "samples", |it| it.with(caller).len() >= 800);
    assert_eq!(assert_exits(jvm), "");
    let late = &samples.with(caller)[400..];
    late.iter().filter(|it| it.has("Awkward$Leaf::sum")).count() as f64 / late.len() as f64
}

#[test]
fn a_loop_with_no_poll_is_named_where_it_was_inlined_behind_an_interface() {
    on_each_jdk(8, |jdk| {
        let share = share_of_inlined(jdk, "interface", "Awkward::callInterface");
        assert!(share > 0.7, "{share}");
    });
}

#[test]
fn inlined_loops_that_the_compiled_code_does_not_name_get_their_shares() {
    on_each_jdk(8, |jdk| {
        let share = share_of_inlined(jdk, "arithmetic", "Awkward::callArithmetic");
        assert!((share - 0.25).abs() < 0.15, "{share}");
    });
}

#[test]
fn loops_with_no_poll_share_the_samples_of_the_loop_that_they_were_inlined_in() {
    on_each_jdk(8, |jdk| {
        let share = share_of_inlined(jdk, "inlined", "Awkward::callInlined");
        assert!((share - 0.25).abs() < 0.15, "{share}");
    });
}

/// The share of the sampled CPU time that the first third of a request gets.
fn share_of_first_third(jdk: &'static Jdk, cores: usize) -> f64 {
    let options = "root=Awkward::serve,include=Awkward::serve,interval=4ms,budget=off";
    let mut jvm = awkward(jdk, "queue").unchecked().on_cores(cores).agent(options).start();
    let cpu = |samples: &Samples, method| {
        let charges = samples.with(method).into_iter().filter_map(|it| it.cpu());
        Vec::from_iter(charges.map(|it| it.0 as f64).filter(|&it| it > 0.0))
    };
    let samples = awaiting(&mut jvm, "samples", |it| cpu(it, "Awkward::serve").len() >= 1200);
    assert_eq!(assert_exits(jvm), "");
    let sum = |method| cpu(&samples, method).iter().sum::<f64>();
    sum("Awkward::begin") / sum("Awkward::serve")
}

#[test]
fn threads_that_queue_for_a_core_do_not_shift_cpu_time_to_the_end_of_a_request() {
    let [release, status] = ["/proc/sys/kernel/osrelease", "/proc/self/status"]
        .map(|it| fs::read_to_string(it).unwrap());
    let wakes_late = (6..12).any(|minor| release.starts_with(&format!("6.{minor}.")))
        || !status.contains("Seccomp:\t0");
    if wakes_late || !fs::exists("/proc/self/sched").unwrap() {
        return skip("this kernel may wake the sampler late, or does not say who had the core");
    }
    on_newest_jdk(17, |jdk| {
        for cores in [1, 2] {
            let share = share_of_first_third(jdk, cores);
            // A sampler that waits for the end of a slice still takes a few points from it.
            assert!((0.2..0.42).contains(&share), "{share} on {cores} cores");
        }
    });
}

/// Ticks in step with the work would find all of it in one half.
#[test]
fn work_in_step_with_the_interval_gets_its_true_share() {
    on_each_jdk(8, |jdk| {
        let options = "root=Awkward::keepTime,include=Awkward::keepTime";
        let mut jvm = awkward(jdk, "in-step").unchecked().agent(options).start();
        awaiting(&mut jvm, "samples", |it| it.with("Awkward::keepTime").len() >= 250);
        let run = jvm.wait();
        let samples = Samples::read(run.trace_left().path());
        let weight = |method| samples.with(method).iter().map(|it| it.weight.0 as f64).sum::<f64>();
        let sampled = weight("Awkward::early") / weight("Awkward::keepTime");
        let measured: f64 = run.value("early").parse().unwrap();
        assert!(
            (sampled - measured).abs() < 0.2,
            "{sampled} of the samples, {measured} of the time"
        );
    });
}

/// Samples name the threads that they catch, but the kernel's totals are of all, by their cut names.
#[test]
fn a_thread_that_is_hardly_ever_sampled_has_its_whole_name() {
    const NAME: &str = "connection-pool-housekeeper-1";
    let mut jvm = Jdk::newest().program("Housekeeper").agent("include=Housekeeper::main").start();
    awaiting(&mut jvm, "the whole name", |it| it.texts.values().any(|text| text == NAME));
    let threads = jvm.wait().trace_left().list(&["threads"], "threads");
    let names = Vec::from_iter(threads.iter().map(|it| it["name"].as_str().unwrap()));
    assert!(names.contains(&NAME) && !names.contains(&"C1 CompilerThre"), "{names:?}");
}
