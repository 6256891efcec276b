//! Traces whose requests explain little of the CPU time.

use tracecast_trace::*;

use crate::script::*;
use crate::script_samples::Sampled;

/// Twenty seconds, in every other one of which a health check takes `check` µs. In each the thread
/// `busy` uses 300 ms, and `frames` is where samples find it, if they do.
fn beside(check: u64, busy: &str, frames: Option<&str>) -> Saved {
    let mut script = Sampled::new(Level::Hooks);
    script.record(Machine { cores: 1, allowed_cores: 1, ..Machine::default() });
    let name = script.text(busy);
    for second in 0..=20_u64 {
        let (start, checks) = (second as f64 * 1e6, second.div_ceil(2));
        let (at, cpu) = (micros(start), Nanos(second * 300_000_000));
        let process_cpu = cpu + Nanos(checks * check * 1000);
        script.record(Sample { at, requests: checks, process_cpu, ..Sample::default() });
        let threads = vec![ThreadSample { os_id: 7, name, cpu, ..ThreadSample::default() }];
        script.record(ThreadSamples { at, threads });
        if second < 20 {
            frames.into_iter().for_each(|frames| script.runs(0, start, 30, frames));
            if second % 2 == 0 {
                script.request("GET /health", start, &format!("check{{ c{check} }}"));
            }
        }
    }
    script.save_closed_at(20e6)
}

const UNSEEN: Option<&str> = Some("netty.Loop::run app.Orders::price java.lang.Math::pow");

#[test]
fn every_command_says_so_and_names_the_busiest_code() {
    let saved = beside(2000, "loop-1", UNSEEN);
    let found = &saved.json("summary t.tct")["unexplained"];
    assert_near(&found["request_share"], 0.02 / 6.02, 0.01);
    assert_eq!(rows(&found["busiest"], "method share"), ["app.Orders::price 1.0"]);
    let lines = "info summary tree methods profile slow threads model simulate capacity";
    let others = ["export --format folded", "report -o r.html", "diff t.tct"];
    for line in lines.split(' ').chain(others) {
        let complaint = saved.complaint(&format!("{line} t.tct"), 0);
        assert_has(&complaint, "the requests explain only 0.3% of the application's CPU time");
        assert_has(&complaint, "app.Orders::price (100.0%)");
    }
}

#[test]
fn the_unseen_work_grows_with_the_load() {
    let found = beside(2000, "loop-1", UNSEEN).json("capacity t.tct --requests 2000");
    assert_near(&found["headroom"], 1.0 / 0.301, 0.1);
}

#[test]
fn the_kernel_tells_of_threads_that_no_sample_finds() {
    let found = &beside(2000, "rocksdb:low", None).json("info t.tct")["unexplained"];
    assert_eq!(fields(found, "cpu_ns busiest"), "6000000 []");
}

#[test]
fn the_compiler_the_collector_and_a_lesser_share_are_no_sign_of_it() {
    for saved in [
        beside(2000, "C2 CompilerThre", None),
        beside(2000, "G1 Conc#0", None),
        beside(650_000, "loop-1", UNSEEN),
    ] {
        assert!(saved.json("info t.tct")["unexplained"].is_null());
    }
}
