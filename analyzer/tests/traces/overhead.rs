//! What tracing cost, and the requests that it disturbed.

use tracecast_trace::*;

use crate::script::*;

/// Ten requests in each of ten seconds. Up to `disturbed` seconds they take ten times as long.
fn attached(disturbed: u64) -> Saved {
    attached_after(disturbed, None)
}

fn attached_after(disturbed: u64, baseline: Option<Baseline>) -> Saved {
    let mut script = Script::new();
    script.record(Level::Hooks);
    script.record(Disturbance { start: Ticks(0), end: Ticks(1) });
    script.record(Disturbance { start: Ticks(0), end: micros(disturbed as f64 * 1e6) });
    for second in 0..=10 {
        let (at, millis) = (micros(second as f64 * 1e6), |each: u64| Nanos(each * 1_000_000));
        let compiler = 100 * second.min(disturbed);
        let (process_cpu, agent_cpu) = (millis(1010 * second + compiler), millis(4 * second));
        script.record(Sample {
            at,
            requests: 10 * second,
            process_cpu,
            agent_cpu,
            ..Sample::default()
        });
        script.record(Overhead {
            at,
            sampler: millis(6 * second),
            compiler: Some(millis(compiler)),
            baseline,
        });
    }
    for request in 0..100 {
        let cpu = if request < 10 * disturbed { 90_000 } else { 9000 };
        script.request("buy", request as f64 * 1e5, &format!("buy{{ price{{ c{cpu} }} }}"));
    }
    Saved::of(&script.closed_at(1e7))
}

#[test]
fn the_overhead_holds_the_sampler_and_the_compiler() {
    let saved = attached(2);
    let info = saved.json("info t.tct");
    assert_eq!(fields(&info, "level samples"), "hooks 0");
    assert_eq!(
        fields(&info["overhead"], "probes_ns sampler_ns compiler_ns share"),
        "40000 60000 200000 0.03"
    );
    assert_has(&saved.text("info t.tct"), "Tracing added at least 3.0%");
    assert_has(&attached(0).text("info t.tct"), "Tracing added an estimated 1.0%");
    assert_has(&saved.text("report t.tct --simulate 0 -o -"), "Tracing added at least <b>3.0%</b>");
}

/// A second of ten requests takes 1,000 ms beside the agent, where the baseline gives 250.
#[test]
fn the_overhead_holds_what_slower_code_cost_beyond_the_baseline() {
    let of = |requests, millis: u64| {
        Some(Baseline { length: Nanos(1_000_000_000), requests, cpu: Nanos(millis * 1_000_000) })
    };
    let baseline = of(10, 250);
    let saved = attached_after(10, baseline);
    let overhead = &saved.json("info t.tct")["overhead"];
    assert_eq!(fields(overhead, "slower_code_ns share"), "7500000 3.44");
    assert_has(&saved.text("info t.tct"), "Tracing added an estimated 344");
    let overhead = &attached_after(2, baseline).json("info t.tct")["overhead"];
    assert_eq!(fields(overhead, "slower_code_ns"), "1500000");
    assert!(attached_after(0, baseline).json("info t.tct")["overhead"]["slower_code_ns"].is_null());
    for other_load in [of(5, 250), of(10, 2000)] {
        assert_has(&attached_after(10, other_load).text("info t.tct"), "Tracing added at least");
    }
}

#[test]
fn disturbed_requests_are_counted_but_left_out_of_means_and_models() {
    let saved = attached(2);
    let summary = saved.json("summary t.tct");
    let keys = "requests disturbed_requests mean_cpu_ns";
    assert_eq!(fields(&summary["transactions"][0], keys), "100 20 9000");
    assert_has(&summary["warnings"].to_string(), "20 requests of that time are counted");
    assert_eq!(rows(&saved.json("tree t.tct")["nodes"], "calls cpu_ns"), ["100 900000"; 2]);
    assert_eq!(saved.json("slow t.tct")["slowest"][0]["state"], "disturbed");
    let found = saved.json("capacity t.tct --from 0s --requests 200");
    assert_eq!(found["measured"]["response"]["mean_ns"], 9_000_000);
    assert_near(&found["measured"]["throughput"], 10.0, 0.01);
}

#[test]
fn a_recording_that_is_disturbed_throughout_keeps_its_means_and_says_so() {
    let summary = attached(10).json("summary t.tct");
    assert_eq!(fields(&summary["transactions"][0], "disturbed_requests mean_cpu_ns"), "0 90000");
    assert_has(&summary["warnings"].to_string(), "nearly all requests ran then");
}
