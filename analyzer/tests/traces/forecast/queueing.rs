//! Waits that belong to the traced load are not replayed, and what ran side by side does so again.

use tracecast_trace::*;

use super::suggestions::arrivals;
use crate::script::*;

#[test]
fn waits_for_a_row_lock_become_a_queue() {
    let (mut script, mut free) = (Script::new(), 0.0f64);
    for (start, hold) in arrivals(4000, 8000.0).zip(holds()) {
        free = free.max(start) + hold;
        script.request("buy", start, &format!("run{{ {EXECUTE} w{} }} c10 }}", free - start + 1e3));
    }
    let saved = script.save();
    let found = saved.json("capacity t.tct --requests 5000");
    assert_near(&found["top_throughput"], 250.0, 0.15);
    assert_eq!(found["bottleneck"]["name"], "database-queue");
    assert_near(&found["curve"][0]["response"]["mean_ns"], 5e6, 0.15);
    assert_has(&found["warnings"].to_string(), "grew with the load");
    let found = saved.json("simulate t.tct --requests 20000 --what-if database.latency=+5ms");
    let mean = found["response"]["mean_ns"].as_f64().unwrap();
    assert_near(&found["response"]["mean_ns"], 9e6, 0.2);
    assert_near(&found["what_ifs"][0]["response"]["mean_ns"], mean + 5e6, 0.03);
}

/// Exponential, with a mean of 4 ms, and apart from the first arrivals' gaps.
fn holds() -> impl Iterator<Item = f64> {
    let times = Vec::from_iter(arrivals(10_000, 4000.0).skip(5000));
    (1..times.len()).map(move |at| times[at] - times[at - 1])
}

/// Its long waits go with many requests in flight too.
#[test]
fn a_server_that_is_slow_now_and_then_gets_no_queue() {
    let mut script = Script::new();
    for start in arrivals(4000, 2000.0) {
        let wait = if ((start / 2e5) as u64).is_multiple_of(2) { 5000 } else { 25_000 };
        script.request("buy", start, &format!("run{{ {EXECUTE} w{wait} }} c10 }}"));
    }
    assert!(!script.save().text("model t.tct").contains("database-queue"));
}

/// A hundred requests a second wait 21 ms for a database, which works for 3 ms and waits for one of
/// its two cores for 18 ms.
fn busy_database(cpu_quota: Option<f64>) -> Saved {
    let mut script = Script::new();
    script.record(Machine { cores: 4, allowed_cores: 1, ..Machine::default() });
    for second in 0..=5 {
        let (at, requests, name) =
            (micros(second as f64 * 1e6), second * 100, "database".to_owned());
        let [process_cpu, cpu, waited] =
            [100_000, 3_000_000, 18_000_000].map(|it| Nanos(requests * it));
        script.record(Sample { at, requests, process_cpu, ..Sample::default() });
        let cores = vec![1, 2];
        script.record(Watched { at, name: name.clone(), cpu, cores, ..Watched::default() });
        script.record(WatchedLimits { at, name, cpu_quota, run_queue: Some(waited) });
    }
    let words = format!("run{{ {EXECUTE} w21000 }} c100 }}");
    (0..490).for_each(|index| script.request("buy", f64::from(index) * 1e4, &words));
    Saved::of(&script.closed_at(5e6))
}

#[test]
fn a_watched_servers_wait_for_a_core_is_no_delay_and_its_quota_limits_it() {
    let alone = busy_database(None).json("simulate t.tct --users 1 --requests 1000");
    assert_near(&alone["response"]["mean_ns"], 3.1e6, 0.02);
    let found = busy_database(Some(0.5)).json("capacity t.tct --requests 3000");
    assert_near(&found["top_throughput"], 0.5 / 0.003, 0.05);
    assert_eq!(found["suggestions"][0]["what_if"], "database.quota=1");
}

#[test]
fn a_quick_disk_does_several_operations_at_once() {
    let mut script = Script::new();
    let words = format!("run{{ {EXECUTE} w1000 }} c100 }}");
    (0..1000).for_each(|index| script.request("buy", f64::from(index) * 1e3, &words));
    let saved = script.save();
    // Half a millisecond each, at random: one or more are under way for 39% of the time.
    saved.write("io", "Device r/s w/s %util\nnvme0n1 1000 0 39.35\n");
    let options = "--database-cores 8 --database-cpu 10us --database-iostat io --requests 5000";
    let found = saved.json(&format!("capacity t.tct {options} --what-if database.channels=1"));
    assert_near(&found["top_throughput"], 10_000.0, 0.05);
    assert_near(&found["what_ifs"][0]["top_throughput"], 2000.0, 0.05);
    let disk = found["assumptions"].as_array().unwrap().iter().find(|it| it["kind"] == "disk");
    assert_near(&disk.unwrap()["top_throughput"], 2000.0, 0.05);
}

/// Each request computes for 1 ms, waits for three tasks on threads of their own, and computes again.
fn fan_out(task: &str, starts: [f64; 3], end: f64) -> Saved {
    let mut script = Script::new();
    script.record(Machine { cores: 1, allowed_cores: 1, ..Machine::default() });
    for index in 0..100 {
        let start = f64::from(index) * 1e5;
        let header = script.header(start);
        let wall = script
            .fragment(header, &format!("run{{ c1000 hand:0 hand:1 hand:2 signal w{end} c1000 }}"));
        for (hand_off, after) in (0..).zip(starts) {
            let parent = Some(Parent { segment: SegmentId(0), hand_off });
            let (segment, thread) = (SegmentId(hand_off + 1), ThreadId((hand_off + 1) as _));
            let start = micros(start + 1000.0 + after);
            script.fragment(FragmentHeader { segment, thread, start, parent, ..header }, task);
        }
        let end = RequestEnd { segments: 4, ..script.ending(header, "buy", wall) };
        script.writer.end(&end).unwrap();
    }
    script.save()
}

#[test]
fn tasks_that_ran_side_by_side_do_so_in_the_model() {
    let line = "simulate t.tct --users 1 --requests 500 --what-if";
    let queries = fan_out(&format!("task{{ {EXECUTE} w10000 }} c20 }}"), [0.0; 3], 1e4);
    let found = queries.json(&format!("{line} database.latency=+5ms"));
    assert_near(&found["response"]["mean_ns"], 12e6, 0.01);
    assert_near(&found["what_ifs"][0]["response"]["mean_ns"], 17e6, 0.01);

    // On one core they ran one after another.
    let sums = fan_out("task{ c3000 }", [0.0, 3000.0, 6000.0], 9000.0);
    let found = sums.json(&format!("{line} app.cores=4"));
    assert_near(&found["response"]["mean_ns"], 11e6, 0.01);
    assert_near(&found["what_ifs"][0]["response"]["mean_ns"], 5e6, 0.01);
}

#[test]
fn a_job_keeps_its_period_at_any_load() {
    let mut script = Script::new();
    for index in 0..1000 {
        let start = f64::from(index) * 1e4;
        script.request("home", start, "run{ c1000 }");
        if index % 50 == 0 {
            script.request("sweep", start, "app.Jobs::sweep@job{ c100000 }");
        }
    }
    let saved = script.save();
    let found = saved.json("capacity t.tct --requests 5000");
    assert_near(&found["top_throughput"], 800.0, 0.03);
    assert_near(&found["measured"]["throughput"], 100.0, 0.01);
    assert_near(&found["measured"]["response"]["mean_ns"], 1e6, 0.01);
    assert_has(&saved.text("model t.tct"), "period = \"500ms\"");
    let checked = saved.json("validate t.tct t.tct --requests 20000");
    assert_near(&checked["utilization"]["modelled"], 0.3, 0.1);
}
