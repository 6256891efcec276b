//! Waits that hooks name by library and peer, asynchronous calls, and pools of any kind.

use serde_json::Value;
use tracecast_trace::*;

use crate::script::*;

/// Destination 1 is Redis, 2 a file, and 3 a web service behind a pool of 2.
fn with_destinations() -> Script {
    let mut script = Script::new();
    let pool = script.resource("http.Pool", "1");
    script.record(Pool { resource: pool, size: Some(2) });
    for (id, kind, library, peer, pool) in [
        (1, DestinationKind::Remote, "jedis", Some("cache:6379"), None),
        (2, DestinationKind::Disk, "logback-core", None, None),
        (3, DestinationKind::Remote, "reactor-netty", Some("stock:80"), Some(pool)),
    ] {
        let (id, library, peer) = (DestinationId(id), library.to_owned(), peer.map(str::to_owned));
        script.record(Destination { id, kind, library, peer, pool });
    }
    script
}

fn add_threads(script: &mut Script, kind: ThreadPoolKind, size: u32, thread: u64) {
    let resource = script.resource("app.Threads", &thread.to_string());
    script.record(ThreadPool {
        resource,
        kind,
        size,
        reserved: 0,
        threads: vec![ThreadId(thread)],
    });
}

/// The same request, each 50 ms.
fn repeat(script: &mut Script, words: &str) {
    (0..20).for_each(|at| script.request("buy", f64::from(at) * 5e4, words));
}

#[track_caller]
fn assert_top(saved: &Saved, expected: f64, pool: &str) {
    let capacity = saved.json("capacity t.tct");
    let top = capacity["top_throughput"].as_f64().unwrap();
    assert!((top / expected - 1.0).abs() < 0.05, "{top}");
    assert_eq!(capacity["bottleneck"]["name"], pool);
}

fn first(summary: &Value) -> &Value {
    &summary["transactions"][0]
}

#[test]
fn each_wait_has_the_library_and_the_peer_of_its_destination() {
    let mut script = with_destinations();
    repeat(&mut script, "run{ c100 io:1 w300 moment io:2 w200 moment io:1 w400 moment io:9 w50 }");
    let summary = script.save().json("summary t.tct");
    let waits = rows(&first(&summary)["waits"], "kind library peer wall_ns");
    assert_eq!(waits, ["remote jedis cache:6379 700", "disk logback-core null 200"]);
    assert_eq!(first(&summary)["split"]["remainder_ns"], 50_000);
}

#[test]
fn an_asynchronous_call_is_waited_for_only_until_its_answer_and_while_nothing_else_is_done() {
    for (words, pool, remote, remainder) in [
        ("sent:1:1 c2000 signal w8000 moment answered:1:0:0", 0, 8000, 0),
        ("sent:1:1 signal w10000 moment answered:1:7000:0", 0, 3000, 7000),
        ("sent:1:1 c5000 answered:1:1000:0 signal w5000 moment", 0, 0, 5000),
        ("sent:1:1 signal w10000 moment", 0, 10000, 0),
        ("sent:1:3 signal w10000 moment answered:1:0:4000", 4000, 6000, 0),
        ("sent:1:1 sent:2:3 signal w10000 moment answered:1:5000:0 answered:2:0:0", 0, 10000, 0),
    ] {
        let mut script = with_destinations();
        script.request("buy", 0.0, &format!("run{{ {words} }}"));
        let split = &script.save().json("why t.tct 1")["request"]["split"];
        let parts =
            ["pool_ns", "other_remote_ns", "remainder_ns"].map(|it| split[it].as_u64().unwrap());
        assert_eq!(parts.map(|nanos| (nanos + 500) / 1000), [pool, remote, remainder], "{words}");
    }
}

#[test]
fn a_pool_of_two_that_is_held_for_10_ms_allows_200_requests_a_second() {
    let borrow = "pool.Pool::borrow@acquire/lock{ pool:1 }";
    for words in [
        format!("run{{ c100 {borrow} io:1 w10000 moment give:1:10000 }}"),
        "run{ c100 sent:1:3 signal w10000 moment answered:1:0:0 }".to_owned(),
    ] {
        let mut script = with_destinations();
        let resource = script.resource("app.Pool", "1");
        script.record(Pool { resource, size: Some(2) });
        repeat(&mut script, &words);
        assert_top(&script.save(), 200.0, "remote-connections");
    }
}

#[test]
fn the_servers_threads_limit_it() {
    let mut script = with_destinations();
    add_threads(&mut script, ThreadPoolKind::Workers, 4, 0);
    repeat(&mut script, "run{ c100 io:1 w9900 }");
    let saved = script.save();
    assert_eq!(
        rows(&saved.json("summary t.tct")["thread_pools"], "kind size tasks"),
        ["server 4 20"]
    );
    assert_top(&saved, 400.0, "threads");
}

#[test]
fn an_executor_is_a_limit_and_its_queue_is_no_fixed_delay() {
    let mut script = with_destinations();
    add_threads(&mut script, ThreadPoolKind::Workers, 3, 7);
    for at in 0..20 {
        let header = script.header(f64::from(at) * 5e4);
        let wall = script.fragment(header, "run{ c100 hand:1 signal w30000 }");
        let parent = Some(Parent { segment: SegmentId(0), hand_off: 1 });
        let (segment, thread, start) = (SegmentId(1), ThreadId(7), header.start + micros(20_100.0));
        script.fragment(
            FragmentHeader { segment, thread, start, parent, ..header },
            "task{ sleep w10000 }",
        );
        let end = RequestEnd { segments: 2, ..script.ending(header, "buy", wall) };
        script.writer.end(&end).unwrap();
    }
    let saved = script.save();
    let pools = &saved.json("summary t.tct")["thread_pools"];
    assert_eq!(rows(pools, "kind size mean_wait_ns"), ["executor 3 20000"]);
    assert_top(&saved, 300.0, "executor");
    let mean = saved.json("simulate t.tct")["response"]["mean_ns"].as_f64().unwrap();
    assert!((10e6..11e6).contains(&mean), "{mean}");
}

#[test]
fn a_blocked_event_loop_is_a_finding_and_a_limit() {
    for (words, is_blocked) in [("io:1 w4900", true), ("lock:1 w900", false), ("w4900", false)] {
        let mut script = with_destinations();
        add_threads(&mut script, ThreadPoolKind::EventLoop, 2, 0);
        repeat(&mut script, &format!("run{{ c100 load{{ {words} }} }}"));
        let saved = script.save();
        let finding = "`app.A::load` waits for a socket there";
        assert_eq!(saved.text("summary t.tct").contains(finding), is_blocked, "{words}");
        if is_blocked {
            assert_top(&saved, 400.0, "event-loop");
        }
    }
}
