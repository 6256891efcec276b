//! What a model learns of its code from traces, and what `capacity` then suggests.

use tracecast_trace::*;

use crate::script::*;
use crate::script_samples::*;

const QUICK: &str = "--requests 3000";

/// Poisson arrivals, in microseconds.
pub fn arrivals(count: usize, mean_gap: f64) -> impl Iterator<Item = f64> {
    let (mut state, mut now) = (1u64, 0.0);
    (0..count).map(move |_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        now -= mean_gap * (((state >> 11) + 1) as f64 / (1u64 << 53) as f64).ln();
        now
    })
}

#[test]
fn a_query_in_a_loop_is_batched_from_a_trace_and_from_its_model() {
    let mut script = Script::new();
    let resource = script.resource("app.Pool", "1");
    script.record(Pool { resource, size: Some(2) });
    let item = format!("item{{ {EXECUTE} sql:select(a)from(item) c20 w1000 }} }} ");
    let words = format!(
        "run{{ {BORROW} pool:1 }} {EXECUTE} sql:order c20 w1000 }} {} give:1:11220 c100 }}",
        item.repeat(10)
    );
    (0..100).for_each(|index| script.request("buy", f64::from(index) * 2e4, &words));
    let saved = script.save();
    saved.text("model t.tct -o m.toml");
    for source in ["t.tct", "m.toml"] {
        let found = saved.json(&format!("capacity {source} {QUICK} --what-if batch=select-item"));
        let first = &found["suggestions"][0];
        assert_eq!(
            fields(first, "what_if kind transaction site statement executions"),
            "batch=select-item query buy item select(a)from(item) 10.0"
        );
        assert_near(&first["gain"], 4.5, 0.1);
        assert_near(&first["cost_ns"], 9.18e6, 0.01);
        let pasted = found["what_ifs"][0]["top_throughput"].as_f64().unwrap();
        assert_near(&first["top_throughput"], pasted, 0.03);
    }
    let text = saved.text(&format!("capacity m.toml {QUICK}"));
    for part in ["1. run the query `select-item` once", "--what-if batch=select-item\n", "nothing"]
    {
        assert_has(&text, part);
    }
}

#[test]
fn a_hot_method_of_a_library_comes_before_more_cores_and_its_caller_is_not_named() {
    let mut script = Sampled::new(Level::Stacks);
    for id in 1..=400 {
        let start = (id - 1) as f64 * 4e4;
        script.request("buy", start, "tomcat.Valve::invoke{ c10000 }");
        let hot = if id % 4 == 0 { "" } else { "json.Writer::write java.lang.String::getBytes" };
        script.runs(id, start, 1, &format!("tomcat.Valve::invoke buy {hot}"));
    }
    let saved = script.save();
    saved.text("model t.tct -o m.toml");
    for source in ["t.tct", "m.toml"] {
        let found = saved.json(&format!("capacity {source} {QUICK}"));
        let expected = ["json.Writer::write.speed=2", "library.json.speed=2", "app.cores=2"];
        assert_eq!(rows(&found["suggestions"], "what_if"), expected);
        assert_near(&found["suggestions"][0]["gain"], 0.6, 0.02);
        assert_near(&found["suggestions"][1]["cost_ns"], 7.5e6, 0.01);
        assert_has(&found["unseen"].to_string(), "--level hooks");
    }
}

#[test]
fn code_with_under_four_samples_is_not_suggested() {
    let suggested = |samples: u64| {
        let mut script = Sampled::new(Level::Stacks);
        for id in 1..=400 {
            let start = (id - 1) as f64 * 4e4;
            script.request("buy", start, "tomcat.Valve::invoke{ c10000 }");
            let hot = if id <= samples { "json.Writer::write" } else { "xml.Reader::read" };
            script.runs(
                id,
                start,
                usize::from(id <= 10),
                &format!("tomcat.Valve::invoke buy {hot}"),
            );
        }
        script.save().json(&format!("capacity t.tct {QUICK}"))["suggestions"].to_string()
    };
    assert!(!suggested(3).contains("json"));
    let found = suggested(4);
    assert_has(&found, "json.Writer::write.speed");
    assert_has(&found, "library.json.speed");
}

#[test]
fn the_limit_of_an_objective_has_its_most_likely_load() {
    let line = format!("capacity t.tct {QUICK} --slo p90<90ms");
    let saved = locking(1);
    let text = saved.text(&line);
    let likely = text.lines().next().unwrap().split_once("most likely ").unwrap().1;
    assert_near(&saved.json(&line)["limit"]["load"], likely.parse().unwrap(), 0.1);
}

#[test]
fn code_whose_time_is_in_a_socket_is_not_suggested() {
    let mut script = Sampled::new(Level::Stacks);
    for id in 1..=400 {
        let start = (id - 1) as f64 * 4e4;
        script.request("buy", start, "tomcat.Valve::invoke{ c10000 }");
        let socket = "driver.Wire::flush java.net.SocketOutputStream::write";
        let hot = if id % 4 == 0 { "json.Writer::write" } else { socket };
        script.runs(id, start, 1, &format!("tomcat.Valve::invoke buy {hot}"));
    }
    let found = script.save().json(&format!("capacity t.tct {QUICK}"));
    let expected = ["json.Writer::write.speed=2", "library.json.speed=2", "app.cores=2"];
    assert_eq!(rows(&found["suggestions"], "what_if"), expected);
}

#[test]
fn a_recording_of_samples_has_no_categories_to_validate_and_marks_times_from_too_few() {
    let mut script = Sampled::new(Level::Stacks);
    for id in 1..=400 {
        let start = (id - 1) as f64 * 4e4;
        script.request("buy", start, "tomcat.Valve::invoke{ c10000 }");
        let hot = if id <= 3 { "json.Writer::rare" } else { "json.Writer::write" };
        script.runs(id, start, 1, &format!("tomcat.Valve::invoke buy {hot}"));
    }
    let saved = script.save();
    let both = saved.json("validate t.tct t.tct --requests 2000");
    assert_near(&both["cpu"]["modelled_ns"], 1e7, 0.05);
    assert!(rows(&both["categories"], "name").is_empty());
    let summary = saved.text("summary t.tct");
    assert_has(&summary, "~30.0 ms");
    assert_has(&summary, "≈3.97 s");
}

/// Requests that sleep 10 ms under one of `locks` in `reserve`, and then 20 ms more in that method.
fn locking(locks: u32) -> Saved {
    let (mut script, mut free) = (Sampled::new(Level::Stacks), vec![0.0f64; locks as usize]);
    for (id, start) in (1..).zip(arrivals(1500, 25e3 / f64::from(locks))) {
        let lock = ((id * 2654435761) >> 8) as u32 % locks;
        let taken = start.max(free[lock as usize]);
        free[lock as usize] = taken + 1e4;
        let words = format!("tomcat.Valve::invoke{{ w{} c10 }}", taken - start + 3e4);
        script.request("buy", start, &words);
        let ticks = (start / INTERVAL).ceil() as u64..((taken + 3e4) / INTERVAL).ceil() as u64;
        for tick in ticks {
            let at = tick as f64 * INTERVAL;
            let resource = Some(script.resource("app.Stock", &lock.to_string()));
            let (callee, state) = match at - taken {
                ..0.0 => ("", ThreadState::Blocked { lock: resource, owner: None }),
                ..1e4 => ("app.Stock::write java.lang.Thread::sleep", ThreadState::Waiting),
                _ => ("app.Stock::flush java.lang.Thread::sleep", ThreadState::Waiting),
            };
            let frames = format!("tomcat.Valve::invoke app.Stock::reserve {callee}");
            let sample =
                StackSample { thread: ThreadId(id as _), ..script.sample(id, &frames, state) };
            script.repeat(sample, at - INTERVAL / 2.0, 1);
        }
    }
    script.save()
}

#[test]
fn samples_alone_give_a_lock_the_part_of_its_method_that_holds_it() {
    let found = locking(1).json(&format!("capacity t.tct {QUICK}"));
    assert_near(&found["top_throughput"], 100.0, 0.05);
    let first = &found["suggestions"][0];
    assert_eq!(fields(first, "what_if site"), "Stock.hold=x0.5 app.Stock::reserve");
    assert_near(&first["gain"], 1.0, 0.05);
    assert!(!found["warnings"].to_string().contains("whose holds"), "{}", found["warnings"]);

    let model = locking(4).text("model t.tct");
    assert!(!model.contains("[lock."), "four locks are taken for one:\n{model}");
}

#[test]
fn a_batch_program_has_no_capacity() {
    let mut script = Script::new();
    script.request("app.Sort::main", 0.0, "main{ c900000 }");
    assert_has(&script.save().complaint("capacity t.tct", 1), "this is a batch program");

    let mut script = Sampled::new(Level::Stacks);
    for second in 0..=10 {
        let (at, process_cpu) = (micros(second as f64 * 1e6), Nanos(second * 1_000_000_000));
        script.record(Sample { at, process_cpu, ..Sample::default() });
    }
    script.runs(0, 0.0, 1000, "app.Sort::main app.Sort::merge");
    assert_has(&script.save().complaint("capacity t.tct", 1), "this is a batch program");
}
