//! Every later version must read the stored traces and models whole. `tests/fixtures/README.md`
//! says where they come from.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use serde_json::{Value, json};
use tracecast_tests::{Trace, repository};
use tracecast_trace::{Chunk, ChunkReader, Entry, FORMAT_VERSION};

pub fn fixture(name: &str) -> PathBuf {
    repository().join("tests/fixtures").join(name)
}

fn stored(name: &str) -> Trace {
    Trace::at(fixture(name))
}

/// Whatever `expected` has, `found` has too. Each item of a list must match some item.
fn includes(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(key, value)| found.get(key).is_some_and(|it| includes(it, value)))
        }
        (Value::Array(all), Value::Array(some)) => {
            some.iter().all(|item| all.iter().any(|it| includes(it, item)))
        }
        _ => found == expected,
    }
}

#[track_caller]
fn assert_includes(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert!(includes(&found[key], value), "`{key}` lacks {value}: {}", found[key]);
    }
}

/// How many records of each kind, request ends and events a trace has. A reader passes over what
/// it does not know, so only counting shows that nothing is lost.
fn record_counts(name: &str) -> String {
    let mut counts = BTreeMap::<String, usize>::new();
    let mut add = |kind: &str, count| *counts.entry(kind.to_owned()).or_default() += count;
    for chunk in ChunkReader::open(File::open(fixture(name)).unwrap()).unwrap() {
        match chunk.unwrap().decode().unwrap() {
            Chunk::Records(records) => {
                for record in records {
                    add(format!("{record:?}").split('(').next().unwrap(), 1);
                }
            }
            Chunk::Requests(entries) => {
                for entry in entries.iter() {
                    match entry.unwrap() {
                        Entry::Fragment(fragment) => {
                            add("events", fragment.events.map(Result::unwrap).count())
                        }
                        Entry::End(_) => add("ends", 1),
                    }
                }
            }
        }
    }
    counts.iter().map(|(kind, count)| format!("{kind} {count}")).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_version_of_the_format_has_a_trace() {
    for version in 1..=FORMAT_VERSION {
        let info = stored(&format!("v{version}-full.tct")).info();
        assert_eq!(info["traces"][0]["format_version"], version);
    }
}

#[test]
fn the_traces_of_version_1_are_read_whole() {
    for (name, expected) in [
        (
            "v1-full.tct",
            "AllocationSampling 1, AllocationStack 65, Allocations 12, Closed 1, \
             CollectorSample 8, Counters 1, GcPause 12, HeapSnapshot 13, HeapUse 20, Jvm 1, Machine 1, \
             Method 24, Pool 1, ProbeCost 8, Recording 1, Sample 8, StackFrame 416, Text 40, \
             Thread 3, ThreadSamples 8, Unmatched 2, Warning 1, Watched 8, ends 60, events 1911",
        ),
        (
            "v1-native.tct",
            "Closed 1, GcPause 11, HeapUse 18, Jvm 1, Machine 1, Method 194, NativeLibrary 106, \
             NativeUsage 45, NativeWatch 6, Pool 1, ProbeCost 7, Recording 1, Sample 7, \
             Text 38, Thread 3, ThreadSamples 7, Unmatched 1, ends 60, events 17572",
        ),
        (
            "v1-sampled.tct",
            "Closed 1, GcPause 11, HeapUse 17, Jvm 1, Machine 1, Method 24, Pool 1, \
             ProbeCost 6, Recording 1, Sample 6, Text 40, Thread 3, ThreadSamples 6, \
             Unmatched 1, ends 60, events 1378",
        ),
        (
            "v1-bytecodes.tct",
            "Closed 1, GcPause 11, HeapUse 17, Jvm 1, Machine 1, Method 25, Pool 1, \
             ProbeCost 6, Recording 1, Sample 6, Text 39, Thread 3, ThreadSamples 6, \
             Unmatched 1, ends 60, events 2305",
        ),
    ] {
        assert_eq!(record_counts(name), expected, "{name}");
        let whole = json!({ "truncated": false, "damaged_chunks": 0, "incomplete_requests": 0 });
        assert_includes(&stored(name).info(), whole);
    }
}

#[test]
fn a_trace_of_version_1_says_where_and_how_it_was_recorded() {
    let trace = json!({
        "agent_version": "0.1.0", "pid": 26465, "started_ns": 1_798_213_506_513_239_491_u64,
        "duration_ns": 6_695_190_680_u64, "gc_pauses": 12, "gc_pause_ns": 460_703_392,
        "jvm": { "name": "OpenJDK 64-Bit Server VM", "vendor": "Debian", "program": "Stall" },
        "machine": { "host": "fixture", "cores": 2, "cpu_quota": null, "clock": "tsc" },
        "settings": { "alloc-interval": "256k", "phase": "Stall::pack" },
        "probe_cost": { "inside_ns": 14, "outside_ns": 21, "cpu_clock_ns": 496 },
    });
    let unmatched = json!({ "setting": "exclude", "pattern": "com.shop.Absent" });
    let expected = json!({ "traces": [trace], "unmatched": [unmatched] });
    assert_includes(&stored("v1-full.tct").info(), expected);
}

/// The counts follow from `Stall.java`. The times are as recorded, with nothing taken out.
#[test]
fn a_trace_of_version_1_gives_its_requests_and_their_waits() {
    let trace = stored("v1-full.tct");
    let expected = json!({
        "requests": 50,
        "ignored_requests": 10,
        "transactions": [
            {
                "name": "pay", "requests": 20, "errors": 0, "mean_wall_ns": 58_621_961,
                "mean_cpu_ns": 3_787_535, "max_wall_ns": 266_591_192, "mean_allocated_bytes": 389_868,
                "split": { "sleep_ns": 20_059_985, "lock_ns": 7_911_644, "run_queue_ns": 24_893_511 },
                "mean_metrics": { "page_faults": 21.2, "cycles": null },
            },
            { "name": "GET /items/{id}", "requests": 10, "statements_per_request": 5.0 },
            { "name": "GET /parcel", "requests": 10 },
            { "name": "GET /refund", "requests": 10, "errors": 10 },
        ],
        "statements": [{ "sql": "select ? as price", "executions": 50, "prepares": 50 }],
        "repeated_queries": [{ "site": "Stall::look", "max_executions": 5 }],
        "pools": [{ "size": 2, "borrows": 10, "max_hold_ns": 132_227_368 }],
        "locks": [{ "site": "Stall::pay", "waits": 10, "sampled_holds": 20, "max_hold_ns": 26_526_664 }],
    });
    assert_includes(&trace.json(&["summary", "--raw"]), expected);

    let tree = trace.tree();
    assert_eq!(tree.calls("Stall::fibonacci"), 20 * 15);
    assert_eq!(tree.node("Stall::refuse").exceptions, 10);
    assert!(tree.nodes[tree.node("Stall::pack").parent.unwrap()].handed_off);
    let threads = json!({ "threads": [{ "name": "java", "os_id": 26466, "cpu_ns": 428_821_367 }] });
    assert_includes(&trace.json(&["threads"]), threads);
}

#[test]
fn a_trace_of_version_1_gives_its_leak_and_its_heap() {
    let expected = json!({
        "sampling": { "interval_bytes": 256 << 10, "samples": 81, "collections": 12 },
        "leaks": [{ "class": "byte[]", "site": "Stall::pay", "line": 75, "transaction": "pay", "live_samples": 10 }],
        "pauses": [{ "start_ns": 2_642_911_016_u64, "length_ns": 10_913_032 }],
        "heap": [{ "at_ns": 6_446_488, "used_bytes": 1_440_456, "committed_bytes": 64_880_640 }],
    });
    assert_includes(&stored("v1-full.tct").json(&["memory"]), expected);
}

#[test]
fn traces_of_version_1_give_native_calls_samples_and_bytecodes() {
    let expected = json!({
        "native_cpu_ns": 51_821_320,
        "bytecode_cpu_ns": 625_146_992,
        "methods": [{
            "method": "java.util.zip.Deflater::deflateBytesBytes", "library": "libzip.so", "calls": 10,
            "callers": [{ "caller": "java.util.zip.Deflater::deflate", "calls": 10 }],
        }],
        "upcalls": [{ "method": "Stall::main", "calls": 1, "wall_ns": 4_532_564_176_u64 }],
    });
    assert_includes(&stored("v1-native.tct").json(&["native", "--raw"]), expected);

    let scaled = json!({ "method": "Stall::fibonacci", "calls": 300, "estimated": true });
    let expected = json!({ "requests": 50, "sampled_requests": 17, "methods": [scaled] });
    assert_includes(&stored("v1-sampled.tct").json(&["methods"]), expected);

    // Of the 15 calls, 8 run 6 instructions and 7 run 13.
    let bytecodes = json!({ "bytecodes": 20 * (8 * 6 + 7 * 13) });
    let expected =
        json!({ "methods": [{ "method": "Stall::fibonacci", "self_metrics": bytecodes }] });
    assert_includes(&stored("v1-bytecodes.tct").json(&["methods"]), expected);
}

/// Each figure, named by a JSON pointer, is within the simulation's noise of its worked value.
#[track_caller]
fn assert_simulates(model: &str, flags: &[&str], expected: &[(&str, f64)]) {
    let forecast = stored(model).json(&[&["simulate", "--requests", "100000"], flags].concat());
    for &(pointer, expected) in expected {
        let found = forecast.pointer(pointer).and_then(Value::as_f64);
        let is_near = found.is_some_and(|found| (found / expected - 1.0).abs() < 0.07);
        assert!(is_near, "{pointer} is {found:?}, not {expected}");
    }
}

#[test]
fn a_written_model_of_version_1_means_what_it_did() {
    let expected = [
        ("/throughput", 81.0),
        // Each instance has 40 requests of 8 + 1 ms and 0.1 lost cores, at speed 2 on a quota of 2.
        ("/nodes/app/utilization", (40.0 * 0.009 + 0.1) / 2.0 / 2.0),
        ("/nodes/db/utilization", 80.0 * 2.5 * 0.002 / 2.0),
        ("/nodes/db/disk/utilization", 80.0 * 2.5 * 0.25 * 0.008 / 2.0),
        ("/nodes/cache/utilization", 80.0 * 2.0 * 0.00125),
        ("/nodes/office/gc/pauses_per_second", (1.0 + 4.0) / 100.0),
        ("/pools/connections/mean_hold_ns", 2.5 * (2e6 + 0.25 * 8e6 + 1e6)),
        ("/pools/stock/utilization", 20.0 * 0.010),
        ("/transactions/2/response/p50_ns", 5e6),
        ("/transactions/2/response/p90_ns", 25e6),
    ];
    assert_simulates("v1-model.toml", &[], &expected);
}

#[test]
fn a_derived_model_of_version_1_means_what_it_did() {
    let expected = [
        ("/throughput", 13.23),
        ("/transactions/3/throughput", 0.4 * 13.23),
        ("/transactions/0/categories/0/mean_cpu_ns/app", 0.648e6),
    ];
    assert_simulates("v1-derived.toml", &[], &expected);
}

/// `pay` begins to sleep as soon as it has the lock. The model holds the lock for all of that sleep.
#[test]
fn a_trace_of_version_1_gives_a_forecast() {
    let flags = ["--from", "0", "--rate", "10"];
    // The collector's pauses, which are long in this trace, lengthen a few holds.
    assert_simulates("v1-full.tct", &flags, &[("/pools/Object/mean_hold_ns", 21.5e6)]);
    let by_means = [&flags[..], &["--what-if", "replay=off"]].concat();
    assert_simulates(
        "v1-full.tct",
        &by_means,
        &[("/what_ifs/0/pools/Object/mean_hold_ns", 21.5e6)],
    );
}
