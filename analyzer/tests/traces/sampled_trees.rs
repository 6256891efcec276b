//! Stack samples in `tree`, `methods`, `summary` and the exports.

use proptest::prelude::*;
use serde_json::Value;
use tracecast_analyzer::analysis::diff::diff;
use tracecast_analyzer::{Options, Traces};
use tracecast_trace::*;

use crate::script::*;
use crate::script_samples::*;

const OUTER: &str = "java.lang.Thread::run tomcat.Worker::run web.Filter::filter";
const QUERY: &str = "org.h2.Statement::execute";

/// A filter and a controller have probes. A framework lies between them, and a library beneath.
fn shop() -> Saved {
    let mut script = Sampled::new(Level::Calls);
    script.request("buy", 0.0, "web.Filter::filter{ c20000 buy{ c60000 w30000 } }");
    let buy = format!("{OUTER} web.Dispatcher::route app.A$$Lambda/0x1::run buy");
    script.runs(1, 0.0, 1, &format!("{OUTER} web.Dispatcher::route"));
    script.runs(1, 1e4, 3, &format!("{buy} json.Writer::write java.lang.String::format"));
    script.runs(1, 4e4, 1, &buy);
    script.waits(1, 8e4, 3, &format!("{buy} http.Client::send {SOCKET}"));
    script.runs(0, 0.0, 2, "java.lang.Thread::run app.Job::run app.Job::sweep");
    script.waits(0, 0.0, 2, &format!("java.lang.Thread::run {PARK}"));
    script.save()
}

#[test]
fn sampled_frames_share_the_own_time_of_the_exact_call_above_them() {
    let saved = shop();
    let tree = saved.json("tree t.tct");
    let expected = [
        "0 web.Filter::filter 1 false 8 80000 110000 0",
        "1 web.Dispatcher::route null true 8 80000 110000 20000",
        "2 buy 1 false 7 60000 90000 15000",
        "3 json.Writer::write null true 3 45000 45000 0",
        "4 java.lang.String::format null true 3 45000 45000 45000",
        "3 http.Client::send null true 3 0 30000 0",
        "4 java.net.Socket$SocketInputStream::read null true 3 0 30000 0",
        "5 sun.nio.ch.Net::poll null true 3 0 30000 0",
        "0 java.lang.Thread::run null true 2 20000 20000 0",
        "1 app.Job::run null true 2 20000 20000 0",
        "2 app.Job::sweep null true 2 20000 20000 20000",
    ];
    let keys = "level method calls sampled samples cpu_ns wall_ns self_cpu_ns";
    assert_eq!(rows(&tree["nodes"], keys), expected);
    assert_eq!(rows(&tree["transactions"], "name samples"), ["buy 8", "(outside requests) 2"]);
    assert_has(tree["warnings"][0].as_str().unwrap(), "too few stack samples");
    assert_has(&saved.text("tree t.tct"), "8 samples (too few to trust)");

    let exact = saved.json("tree t.tct --no-samples");
    assert_eq!(
        rows(&exact["nodes"], "method self_cpu_ns"),
        ["web.Filter::filter 20000", "buy 60000"]
    );
    assert_eq!(rows(&saved.json("tree t.tct --transaction (outside*")["nodes"], "level").len(), 3);
    let folded = saved.text("export t.tct --format folded --metric cpu -o -");
    assert_has(&folded, "app.A::buy;json.Writer::write;java.lang.String::format 45000000\n");
}

#[test]
fn a_rare_wait_does_not_take_the_run_queue_that_the_samples_understate() {
    let mut script = Sampled::new(Level::Calls);
    script.request("buy", 0.0, "f{ c20000 q380000 w20000 }");
    let ready = script.sample(1, "f lib.L::work", ThreadState::Running { cpu: micros(2000.0) });
    script.repeat(ready, 0.0, 10);
    script.waits(1, 4e5, 2, &format!("f {PARK}"));
    // The samples show 100 ms off the CPU, of which the wait has a fifth.
    let tree = script.save().json("tree t.tct");
    let park = tree["nodes"].as_array().unwrap().iter().find(|it| it["method"] == PARK).unwrap();
    assert_near(&park["wall_ns"], 80e6, 1e-5);
}

#[test]
fn a_method_has_one_row_and_the_frames_outside_a_request_hold_its_time() {
    let methods = rows(&shop().json("methods t.tct")["methods"], "method calls cpu_ns");
    for row in ["buy 1 60000", "tomcat.Worker::run null 80000", "java.lang.Thread::run null 100000"]
    {
        let name = row.split(' ').next().unwrap();
        assert_eq!(Vec::from_iter(methods.iter().filter(|it| it.starts_with(name))), [row]);
    }
}

#[test]
fn the_summary_charges_the_jdk_to_the_library_that_called_it() {
    let saved = shop();
    let summary = saved.json("summary t.tct");
    let libraries = ["json 48000", "(application) 36000", "web 16000"];
    assert_eq!(rows(&summary["libraries"], "name cpu_ns"), libraries);
    assert_eq!(
        fields(&summary["hot_methods"][0], "method library site"),
        "json.Writer::write json buy"
    );
    assert_eq!(rows(&summary["handlers"], "name cpu_ns"), ["app.Job::sweep 20000"]);
    let own = ["json 48000", "(application) 16000", "web 16000"];
    assert_eq!(rows(&summary["transactions"][0]["libraries"], "name cpu_ns"), own);
    let only = saved.json("summary t.tct --transaction buy");
    assert_eq!(rows(&only["libraries"], "name cpu_ns"), own);
    assert_has(&saved.complaint("summary t.tct --transaction sell", 1), "there are: buy");
}

#[test]
fn a_query_is_listed_under_each_method_of_the_application_that_made_it() {
    let mut script = Sampled::new(Level::Hooks);
    let queries = format!("{EXECUTE} w5000 }} ").repeat(8);
    script.request("buy", 0.0, &format!("web.Filter::filter{{ {queries} }}"));
    script.waits(1, 0.0, 3, &format!("{OUTER} buy load {QUERY}"));
    script.waits(1, 3e4, 1, &format!("{OUTER} buy save {QUERY}"));
    let saved = script.save();
    let expected = [
        "web.Filter::filter 1 false 40000",
        "buy null false 40000",
        "load null false 30000",
        "org.h2.Statement::execute null false 30000",
        "save null false 10000",
        "org.h2.Statement::execute null false 10000",
    ];
    assert_eq!(
        rows(&saved.json("tree t.tct")["nodes"], "method calls estimated wall_ns"),
        expected
    );
    let methods = rows(&saved.json("methods t.tct")["methods"], "method calls estimated");
    assert!(methods.contains(&format!("{QUERY} 8 false")), "{methods:?}");

    let callers = saved.json("methods t.tct --callers *.Statement::execute");
    let callers = rows(&callers["callers"], "level method calls wall_ns");
    let expected = [&format!("0 {QUERY} 8 40000"), "1 load null 30000", "2 buy null 30000"];
    assert_eq!(callers[..3], expected);
    assert!(callers.contains(&"1 save null 10000".to_owned()));
    assert_has(&saved.complaint("methods t.tct --callers a.B::c", 1), "no method matches");
}

#[test]
fn the_exceptions_of_a_shared_query_are_under_none_of_its_callers() {
    let mut script = Sampled::new(Level::Hooks);
    let queries = format!("{EXECUTE} w30000 }} {EXECUTE} w10000 }}!");
    script.request("buy", 0.0, &format!("web.Filter::filter{{ {queries} }}"));
    script.waits(1, 0.0, 3, &format!("{OUTER} buy load {QUERY}"));
    script.waits(1, 3e4, 1, &format!("{OUTER} buy save {QUERY}"));
    let saved = script.save();
    for command in ["tree t.tct", "tree t.tct --min-share 1%"] {
        let nodes = &saved.json(command)["nodes"];
        let threw = nodes.as_array().unwrap().iter().filter(|it| it["exceptions"] != 0);
        let caller = |it: &Value| &nodes[it["parent"].as_u64().unwrap() as usize]["method"];
        let threw = threw.map(|it| {
            format!("{} {} {} {}", caller(it), it["method"], it["exceptions"], it["calls"])
        });
        assert_eq!(Vec::from_iter(threw), [format!(r#""app.A::buy" "{QUERY}" 1 null"#)]);
        assert_has(&saved.text(command), "1 threw");
    }
}

#[test]
fn in_the_paths_of_a_diff_a_query_has_its_count_however_many_callers_were_sampled() {
    let record = |callers: &[&str]| {
        let mut script = Sampled::new(Level::Hooks);
        let queries = format!("{EXECUTE} w10000 }} ").repeat(2);
        script.request("buy", 0.0, &format!("web.Filter::filter{{ {queries} }}"));
        for (at, caller) in callers.iter().enumerate() {
            script.waits(1, at as f64 * 1e4, 1, &format!("{OUTER} buy {caller} {QUERY}"));
        }
        script.save()
    };
    let sides = [record(&["load", "load"]), record(&["load", "save"])];
    let open =
        |it: &Saved| Traces::open(&[it.folder().join("t.tct")], &Options::default()).unwrap();
    let [mut before, mut after] = sides.each_ref().map(open);
    let found = diff([&mut before, &mut after], None, 0.1).unwrap();
    let paths = found.paths([&before, &after]).unwrap();
    let calls = |side: usize| {
        paths.iter().filter(|it| *it.name == *QUERY).map(|it| it.own[side][2]).sum::<f64>()
    };
    assert_eq!([calls(0), calls(1)], [2.0, 2.0]);
}

#[test]
fn a_query_keeps_its_count_under_a_method_with_probes() {
    let mut script = Sampled::new(Level::Calls);
    let queries = format!("{EXECUTE} w5000 }} ").repeat(8);
    script.request("buy", 0.0, &format!("buy{{ {queries} }}"));
    script.waits(1, 0.0, 3, &format!("buy orm.Session::list {QUERY}"));
    script.waits(1, 3e4, 1, &format!("buy orm.Session::flush {QUERY}"));
    let nodes = rows(&script.save().json("tree t.tct")["nodes"], "method calls wall_ns");
    assert_eq!(nodes, ["buy 1 40000".to_owned(), format!("{QUERY} 8 40000")]);
}

#[test]
fn callers_in_text_are_the_direct_one_and_the_first_in_each_library() {
    let mut script = Sampled::new(Level::Stacks);
    script.request("buy", 0.0, "web.Filter::filter{ c2000000 }");
    let jdk = "java.nio.Buffer::allocate java.nio.Buffer::fill sun.Unsafe::set";
    script.runs(
        1,
        0.0,
        199,
        &format!("{OUTER} web.Page::show tomcat.Chain::next web.Pool::take {jdk}"),
    );
    script.runs(1, 199e4, 1, &format!("{OUTER} web.Page::close"));
    let saved = script.save();
    let text = saved.text("methods t.tct --callers *::set");
    let methods =
        text.lines().filter_map(|it| it.rsplit(' ').next().filter(|it| it.contains("::")));
    assert_eq!(
        Vec::from_iter(methods).join(" "),
        "sun.Unsafe::set java.nio.Buffer::fill web.Pool::take tomcat.Chain::next java.lang.Thread::run"
    );
    assert_has(&saved.text("methods t.tct --callers *::close"), "~10.0 ms");
}

#[test]
fn a_few_samples_with_most_of_the_cpu_time_are_too_few() {
    let warnings = |heavy: f64| {
        let mut script = Sampled::new(Level::Stacks);
        script.request("buy", 0.0, "f{ c2000000 }");
        for (cpu, start, count) in [(100.0, 0.0, 190), (heavy, 19e5, 10)] {
            let sample = script.sample(1, "f buy", ThreadState::Running { cpu: micros(cpu) });
            script.repeat(sample, start, count);
        }
        script.save().json("summary t.tct")["warnings"].to_string()
    };
    assert_eq!(warnings(100.0), "[]");
    assert_has(&warnings(10_000.0), "200 samples that count as 14");
}

#[test]
fn text_folds_a_deep_framework_into_a_few_lines() {
    let mut script = Sampled::new(Level::Stacks);
    script.request("buy", 0.0, "web.Filter::filter{ c2000000 }");
    let chain = |name: &str| String::from_iter((0..100).map(|it| format!("{name}.C::m{it} ")));
    let buy = format!("{OUTER} {} buy {}", chain("spring"), chain("orm"));
    script.runs(1, 0.0, 120, &format!("{buy} orm.Cache::look"));
    script.runs(1, 12e5, 80, &format!("{buy} orm.Rows::read"));
    let saved = script.save();
    let text = saved.text("tree t.tct");
    let methods = text
        .lines()
        .filter(|it| it.contains("::"))
        .filter_map(|it| it.rsplit("  ").next().map(str::trim));
    let expected =
        "web.Filter::filter … app.A::buy orm.C::m0 … orm.C::m99 orm.Cache::look orm.Rows::read";
    assert_eq!(Vec::from_iter(methods).join(" "), expected);
    assert_has(&saved.text("tree t.tct --all-frames --min-share 0"), "spring.C::m50");
    let summary = saved.json("summary t.tct");
    assert_eq!(fields(&summary, "statements repeated_queries warnings"), "null null []");
    assert_eq!(summary["transactions"][0]["statements_per_request"], Value::Null);
}

#[test]
fn the_endpoint_that_a_framework_calls_is_the_handler_whatever_lies_outside_it() {
    let mut script = Sampled::new(Level::Stacks);
    let outer = "app.Sessions::open quarkus.Users$quarkusrestinvoker$list::invoke";
    script.runs(0, 0.0, 3, &format!("{outer} app.Users::list app.Store::find"));
    script.runs(0, 1e5, 2, "app.Sessions::open app.Store::begin");
    let handlers = &script.save().json("summary t.tct")["handlers"];
    assert_eq!(rows(handlers, "name samples"), ["app.Users::list 3", "app.Sessions::open 2"]);
}

#[test]
fn with_no_requests_the_handlers_take_the_place_of_transactions() {
    let mut script = Sampled::new(Level::Stacks);
    let server = "java.lang.Thread::run netty.Loop::run app.Router::channelRead";
    script.runs(0, 0.0, 3, &format!("{server} app.Orders::list json.Writer::write"));
    script.runs(0, 0.0, 2, &format!("{server} app.Orders::add"));
    script.runs(0, 0.0, 1, "java.lang.Thread::run netty.Loop::run");
    let expected = ["app.Orders::list 30000", "app.Orders::add 20000", "(outside requests) 10000"];
    assert_eq!(rows(&script.save().json("tree t.tct")["transactions"], "name cpu_ns"), expected);
}

#[test]
fn a_task_has_its_samples_and_a_cut_stack_is_marked() {
    let mut script = Sampled::new(Level::Calls);
    let first = script.header(0.0);
    let wall = script.fragment(first, "buy{ c10000 hand:1 signal w20000 }");
    let parent = Some(Parent { segment: SegmentId(0), hand_off: 1 });
    script.fragment(FragmentHeader { segment: SegmentId(1), parent, ..first }, "task{ c20000 }");
    let end = RequestEnd { segments: 2, ..script.ending(first, "buy", wall) };
    script.writer.end(&end).unwrap();
    let task = script.sample(1, "java.lang.Thread::run task zip.Packer::pack", running());
    script.repeat(StackSample { segment: Some((RequestId(1), SegmentId(1))), ..task }, 1e4, 2);
    let deep = script.sample(1, "xml.Parser::parse", running());
    script.repeat(StackSample { is_cut: true, ..deep }, 0.0, 1);
    let expected = [
        "0 buy false 30000 30000",
        "1 task true 20000 20000",
        "2 zip.Packer::pack false 20000 20000",
        "1 (outer frames cut off) false 10000 10000",
        "2 xml.Parser::parse false 10000 10000",
    ];
    let tree = script.save().json("tree t.tct");
    assert_eq!(rows(&tree["nodes"], "level method handed_off cpu_ns wall_ns"), expected);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn no_stack_changes_a_count_or_the_total_of_an_exact_call(
        stacks in prop::collection::vec((prop::collection::vec(0..7_usize, 0..9), any::<bool>()), 1..30)
    ) {
        let frames = ["a", "b", "c", QUERY, "own", "lib.L::x", "lib.L::y"];
        let mut script = Sampled::new(Level::Calls);
        let query = format!("{EXECUTE} c8000 w40000 }}");
        script.request("t", 0.0, &format!("a{{ c16000 b{{ c24000 {query} {query} }} c{{ w8000 }} }}"));
        for (stack, is_running) in stacks {
            let stack = Vec::from_iter(stack.into_iter().map(|it| frames[it])).join(" ");
            let sample = script.sample(1, &stack, if is_running { running() } else { ThreadState::Waiting });
            script.repeat(sample, 0.0, 1);
        }
        let saved = script.save();
        for (line, list) in [("tree t.tct", "nodes"), ("methods t.tct", "methods")] {
            let found = saved.json(line);
            let sum = |key: &str| found[list].as_array().unwrap().iter().filter_map(|it| it[key].as_f64()).sum::<f64>();
            // A query that is listed under several callers has no count there.
            let queries = found[list].as_array().unwrap().iter().filter(|it| it["method"] == QUERY);
            let is_shared = list == "nodes" && queries.clone().count() > 1 && queries.clone().all(|it| it["calls"].is_null());
            assert_eq!(sum("calls"), if is_shared { 3.0 } else { 5.0 });
            assert_near(&sum("self_cpu_ns").into(), 56e6, 1e-5);
            assert_near(&sum("self_wall_ns").into(), 144e6, 1e-5);
        }
        let tree = saved.json("tree t.tct");
        let exact = |it: &&Value| it["method"] == "app.A::b" && it["calls"] == 1;
        assert_near(&tree["nodes"].as_array().unwrap().iter().find(exact).unwrap()["wall_ns"], 120e6, 1e-5);
    }
}

#[test]
fn every_export_of_requests_has_the_samples() {
    let saved = shop();
    for format in ["perfetto", "otlp"] {
        saved.text(&format!("export t.tct --format {format} -o {format}"));
    }
    let read = |name: &str| std::fs::read(saved.folder().join(name)).unwrap();
    assert_has(
        &String::from_utf8_lossy(&read("perfetto")),
        "java.lang.String::format\njson.Writer::write",
    );
    assert_eq!(String::from_utf8_lossy(&read("otlp")).matches("tracecast.sample").count(), 8);
    saved.text("export t.tct --format parquet -o tables");
    assert!(saved.folder().join("tables/samples").is_dir());
}

#[test]
fn diff_finds_the_library_and_the_sampled_method_that_got_slower() {
    let record = |writes: usize| {
        let mut script = Sampled::new(Level::Stacks);
        for id in 1..=200 {
            let start = id as f64 * 1e5;
            script.request("buy", start, &format!("f{{ c{} }}", 10_000 * (1 + writes)));
            script.runs(id, start, 1, "f buy orm.Rows::read");
            script.runs(
                id,
                start + 1e4,
                writes,
                "f buy json.Writer::write java.lang.String::format",
            );
        }
        script.save()
    };
    let saved = record(1);
    saved.write("after.tct", std::fs::read(record(3).folder().join("t.tct")).unwrap());
    let diff = saved.json("diff t.tct after.tct");
    let changes = |list: &str, name: &str, figure: &str| {
        let rows = diff[list].as_array().unwrap().iter().filter(|it| it["sampled"] != false);
        Vec::from_iter(
            rows.map(|it| format!("{} {}", fields(it, name), fields(&it[figure], "after verdict"))),
        )
    };
    assert_eq!(
        changes("libraries", "library", "cpu_ns"),
        ["json 30000000 higher", "orm 10000000 noise"]
    );
    assert_eq!(
        changes("methods", "method", "self_cpu_ns")[0],
        "json.Writer::write 30000000 higher"
    );
    assert_eq!(saved.json("diff t.tct after.tct --no-samples")["libraries"], serde_json::json!([]));
}

#[test]
fn diff_gives_a_library_no_more_cpu_time_than_its_requests_measured() {
    let record = |queued: u32| {
        let mut script = Sampled::new(Level::Stacks);
        for id in 1..=200 {
            let start = id as f64 * 1e5;
            script.request("buy", start, &format!("f{{ c2000 q{} }}", queued * 10_000 + 8000));
            script.runs(id, start, queued as usize + 1, "f buy orm.Rows::read");
        }
        script.save()
    };
    let saved = record(0);
    saved.write("after.tct", std::fs::read(record(3).folder().join("t.tct")).unwrap());
    let cpu = &saved.json("diff t.tct after.tct")["libraries"][0]["cpu_ns"];
    assert_near(&cpu["before"], 2e6, 1e-5);
    assert_near(&cpu["after"], 2e6, 1e-5);
}

#[test]
fn samples_of_a_thread_without_a_core_vouch_for_no_cpu_time() {
    let mut script = Sampled::new(Level::Stacks);
    script.request("buy", 0.0, "f{ c10000 q2000000 }");
    script.runs(1, 0.0, 1, "f lib.L::work");
    for (stack, count) in [("f lib.L::work", 99), ("f other.O::idle", 100)] {
        let queued = script.sample(1, stack, ThreadState::Running { cpu: Ticks(0) });
        script.repeat(queued, 0.0, count);
    }
    let saved = script.save();
    let summary = saved.json("summary t.tct");
    assert_eq!(fields(&summary["transactions"][0], "samples too_few_samples"), "200 true");
    assert_eq!(rows(&summary["hot_methods"], "method samples"), ["lib.L::work 1"]);
    let methods = saved.json("methods t.tct");
    let work =
        methods["methods"].as_array().unwrap().iter().find(|it| it["method"] == "lib.L::work");
    assert_near(&work.unwrap()["uncertainty_ns"], 20e6, 1e-3);
}

#[test]
fn a_heavy_sample_makes_many_too_few_and_stands_for_no_more_than_its_thread_ran() {
    let mut script = Sampled::new(Level::Stacks);
    script.request("buy", 0.0, "f{ c4000000 }");
    script.runs(1, 0.0, 200, "f buy");
    let heavy = |script: &mut Sampled, request, thread| {
        let sample = script.sample(request, "f rare", ThreadState::Running { cpu: micros(2e6) });
        script.repeat(
            StackSample { weight: micros(2e6), thread: ThreadId(thread), ..sample },
            0.0,
            1,
        );
    };
    heavy(&mut script, 1, 0);
    heavy(&mut script, 0, 7);
    let header = FragmentHeader { thread: ThreadId(7), ..script.header(0.0) };
    script.fragment(header, "f{ c400 }");
    script.record(Thread { id: ThreadId(7), os_id: 70, name: "idler".to_owned() });
    for (at, cpu) in [(0.0, 9_000_000), (5e6, 10_000_000)] {
        let thread = ThreadSample { os_id: 70, cpu: Nanos(cpu), ..ThreadSample::default() };
        script.record(ThreadSamples { at: micros(at), threads: vec![thread] });
    }
    let summary = script.save().json("summary t.tct");
    assert_eq!(fields(&summary["transactions"][0], "samples too_few_samples"), "201 true");
    assert_has(&summary["warnings"].to_string(), "that count as 4 (");
    assert_eq!(rows(&summary["handlers"], "cpu_ns"), ["600"]);
}
