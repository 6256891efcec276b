//! Coverage, and the way from a trace to a forecast.

mod full_model;
mod queueing;
mod ranges;
mod suggestions;

use tracecast_simulator::{Action, Model};
use tracecast_trace::{Machine, Nanos, Sample, ThreadSample, ThreadSamples};

use crate::script::*;

/// A server on one core that gets `rates` requests in successive seconds. Each takes 2 ms of CPU
/// times `slowness`, queues 5 ms for the CPU and 7 ms for a lock, and waits 4 ms for the database.
/// Outside requests it uses 50 ms a second and 0.5 ms a request, and its agent 10 ms a second.
fn server(rates: &[u64], slowness: impl Fn(usize) -> u64) -> Saved {
    let mut script = Script::new();
    script.record(Machine { allowed_cores: 1, ..Machine::default() });
    let mut sample = Sample::default();
    script.record(sample.clone());
    for (second, &rate) in rates.iter().enumerate() {
        let cpu = 2000 * slowness(second);
        for index in 0..rate {
            let start = (second as f64 + index as f64 / rate as f64 * 0.98) * 1e6;
            let words = format!("run{{ c{cpu} q5000 lock:1 w7000 {EXECUTE} w4000 }} }}");
            script.request(if index % 4 == 0 { "buy" } else { "home" }, start, &words);
        }
        sample.at += micros(1e6);
        sample.requests += rate;
        sample.agent_cpu += Nanos(10_000_000);
        sample.process_cpu += Nanos(1000 * (60_000 + rate * (cpu + 500)));
        script.record(sample.clone());
    }
    script.save()
}

#[test]
fn lost_cpu_is_split_only_when_the_load_varies_or_stops() {
    let keys = "lost_per_second_ns lost_per_request_ns";
    let coverage = |rates: &[u64]| server(rates, |_| 1).json("info t.tct")["coverage"].clone();
    let steady = coverage(&[0, 100, 100, 100, 100]);
    assert_eq!(fields(&steady, "window_ns lost_cpu_ns"), "4000000 400000");
    assert_near(&steady["share"], 2.0 / 3.0, 1e-3);
    assert_eq!(fields(&steady, keys), "null null");
    for rates in [&[20, 40, 20, 40, 10, 30, 20, 40][..], &[40, 40, 0, 0, 0]] {
        assert_eq!(fields(&coverage(rates), keys), "50000 500");
    }
}

#[test]
fn the_second_in_which_the_jvm_stops_is_no_part_of_the_coverage() {
    let mut script = Script::new();
    for (second, cpu) in [(0.0, 0), (1.0, 400_000), (2.0, 900_000_000)] {
        let at = micros(second * 1e6);
        script.record(Sample { at, process_cpu: Nanos(cpu), ..Sample::default() });
    }
    [0.0, 500e3, 1100e3].into_iter().for_each(|start| script.request("t", start, "run{ c100 }"));
    assert_eq!(script.save().json("info t.tct")["coverage"]["share"], 0.5);
}

/// A root works hard as it begins and ends, and little in between. Others use 90 ms a second.
#[test]
fn a_long_root_does_not_cover_what_other_threads_do_while_it_waits() {
    for wait in ["sleep", "signal", "lock:1"] {
        let mut script = Script::new();
        for (second, millis) in [0, 490, 580, 700, 790, 1280].into_iter().enumerate() {
            let (at, process_cpu) = (micros(second as f64 * 1e6), Nanos(millis * 1_000_000));
            script.record(Sample { at, process_cpu, ..Sample::default() });
        }
        let pause = format!("{wait} w1585000 moment");
        script.request("t", 500e3, &format!("run{{ c400000 {pause} c30000 {pause} c400000 }}"));
        let coverage = script.save().json("info t.tct")["coverage"].take();
        assert_eq!(fields(&coverage, "window_ns request_cpu_ns"), "3000000 30000", "{wait}");
        assert_near(&coverage["share"], 0.1, 1e-3);
    }
}

#[test]
fn the_compilers_cpu_is_spread_between_its_rarer_samples() {
    let mut script = Script::new();
    let name = script.text("C2 CompilerThre");
    for second in 0..=4 {
        let (at, cpu) = (micros(second as f64 * 1e6), Nanos(second * 100_000_000));
        script.record(Sample { at, process_cpu: cpu + cpu, ..Sample::default() });
        if second % 4 == 0 {
            let threads = vec![ThreadSample { name, cpu, ..ThreadSample::default() }];
            script.record(ThreadSamples { at, threads });
        }
    }
    script.request("t", 0.0, "run{ c1000 w999000 }");
    let saved = script.save();
    assert_eq!(fields(&saved.json("info t.tct")["coverage"], "jit_cpu_ns"), "100000");
    assert_has(&saved.complaint("info t.tct", 0), "the JIT compiler took 50.0%");
}

#[test]
fn time_counts_from_the_first_sample_and_not_from_the_loading_of_the_agent() {
    const HOUR: f64 = 3600e6;
    let mut script = Script::new();
    let name = script.text("worker");
    for second in 0..=2 {
        let at = HOUR + second as f64 * 1e6;
        let cpu = Nanos(3_000_000_000_000 + second * 1_000_000);
        script.record(Sample { at: micros(at), process_cpu: cpu, ..Sample::default() });
        let threads = vec![ThreadSample { os_id: 99, name, cpu, ..ThreadSample::default() }];
        script.record(ThreadSamples { at: micros(at + 1000.0), threads });
    }
    script.request("t", HOUR + 500e3, "run{ c200 }");
    script.request("t", HOUR + 1500e3, "run{ c100 }");
    let saved = Saved::of(&script.closed_at(HOUR + 2e6));
    assert_eq!(fields(&saved.json("slow t.tct")["slowest"][0], "start_ns"), "500000");
    assert_eq!(fields(&saved.json("slow t.tct --from 1s")["slowest"][0], "start_ns"), "1500000");
    assert_eq!(saved.json("info t.tct --to 1s")["requests"], 1);
    assert_eq!(fields(&saved.json("info t.tct")["traces"][0], "duration_ns"), "2000000");
    assert_has(&saved.complaint("info t.tct", 0), "in the first seconds of tracing");
    let worker = &saved.json("threads t.tct --to 1001ms")["threads"][0];
    assert_eq!(fields(&worker["timeline"][0], "start_ns"), "0");
    assert_eq!(fields(worker, "cpu_ns"), "1000");
}

#[test]
fn a_trace_that_is_mostly_probes_or_start_up_gets_a_warning() {
    let mut script = Script::with_probe(3000.0, 0.0);
    script.record(Sample::default());
    script.request("t", 0.0, "run{ c4 }");
    script.record(Sample { at: micros(1e6), process_cpu: Nanos(9000), ..Sample::default() });
    let warnings = script.save().complaint("info t.tct", 0);
    assert_has(&warnings, "the probes took 3.00 us and the requests themselves 1.00 us");
    assert_has(&warnings, "in the first seconds of tracing");
    assert_eq!(server(&[100; 5], |_| 1).complaint("info t.tct", 0), "");
}

#[test]
fn the_model_has_demands_only_and_leaves_out_the_warm_up() {
    let saved = server(&[100; 10], |second| [4, 3, 2].get(second).copied().unwrap_or(1));
    assert_has(&saved.complaint("summary t.tct", 0), "those of a cold JVM");
    saved.text("model t.tct -o m.toml");
    let text = std::fs::read_to_string(saved.folder().join("m.toml")).unwrap();
    assert_has(&text, "from 3.00 s (its warm-up is left out)");
    assert_has(&text, "assumed never to saturate");
    let model = Model::parse(&text, "m.toml").unwrap();
    let buy = &model.transactions[0];
    assert_eq!((buy.name.as_str(), buy.share), ("buy", 0.25));
    let millis = buy.steps.iter().map(|step| match &step.action {
        Action::Visit { cpu: Some(time), .. } | Action::Delay(time) => time.mean.as_millis(),
        other => panic!("{other:?}"),
    });
    assert_eq!(millis.collect::<Vec<_>>(), [2, 4]);
    assert_has(&saved.complaint("model t.tct", 0), "spent 38.9% of their time on locks");
    assert_has(&saved.complaint("model t.tct -o m.toml", 1), "--overwrite");
    assert_has(&saved.complaint("model t.tct -o t.tct --overwrite", 1), "is a trace");

    // Processor sharing at 3 ms a request with the lost CPU: 2 ms / (1 - 0.6), and the database.
    let forecast = saved.json("simulate m.toml --rate 200 --requests 100000");
    assert_near(&forecast["throughput"], 200.0, 0.02);
    assert_near(&forecast["nodes"]["app"]["utilization"], 0.6, 0.02);
    assert_near(&forecast["response"]["mean_ns"], 9e6, 0.05);
    let direct = saved.json("simulate t.tct --rate 200 --requests 100000");
    assert_eq!(direct["response"], forecast["response"]);
    assert_has(&saved.text("simulate m.toml --rate 400"), "At the limit");
    assert_has(&saved.text("simulate m.toml --rate 800"), "Unstable");
    assert_has(&saved.complaint("simulate m.toml --rate 1 --users 1", 2), "either a rate or users");
    assert_has(&saved.complaint("simulate m.toml --from 1s", 2), "is a model");
}

#[test]
fn a_database_with_known_cores_keeps_the_measured_wait_at_the_measured_load() {
    let saved = server(&[100; 5], |_| 1);
    for given in ["--database-cpu 2ms", "--database-utilization 20%"] {
        let forecast =
            saved.json(&format!("simulate t.tct --requests 50000 --database-cores 1 {given}"));
        assert_near(&forecast["nodes"]["database"]["utilization"], 0.2, 0.03);
        let categories = forecast["categories"].as_array().unwrap();
        let database = categories.iter().find(|it| it["name"] == "db-io").unwrap();
        assert_near(&database["mean_wall_ns"], 4e6, 0.03);
    }
    let absurd = "model t.tct --database-cores 1 --database-cpu 20ms";
    assert_has(&saved.complaint(absurd, 1), "give it more cores");
    assert_has(&saved.complaint("model t.tct --database-cores 1", 2), "--database-cpu");
}

#[test]
fn coverage_says_how_many_of_the_requests_it_rests_on() {
    let mut script = Script::new();
    for second in 0..=2 {
        let (at, process_cpu) = (micros(second as f64 * 1e6), Nanos(second * 1_000_000));
        script.record(Sample { at, process_cpu, ..Sample::default() });
    }
    for start in [0.0, 1100e3, 1101e3, 1102e3] {
        script.request("t", start, "run{ c100 }");
    }
    let saved = script.save();
    assert_has(&saved.text("info t.tct"), "with 1 of the 4 requests: they took 100 us");
    let warning = "lost CPU rests on 1 of the 4 requests";
    assert_has(&saved.complaint("model t.tct --from 0", 0), warning);
    let steady = server(&[20, 20, 20], |_| 1).complaint("model t.tct --from 0", 0);
    assert!(!steady.contains("lost CPU rests on"), "{steady}");
}
