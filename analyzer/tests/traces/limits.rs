//! Traces at and past the limits, and shapes on which a simple algorithm would take hours.

use tracecast_trace::*;

use crate::every_command::{LINES, survive};
use crate::script::*;
use crate::script_samples::*;

fn words(count: usize, each: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(each)).join(" ")
}

#[test]
fn a_long_name_is_cut_and_stays_apart_from_its_like() {
    let mut script = Script::new();
    let (long, longest) = ("é".repeat(500_000), "n".repeat(1024));
    let calls = format!("{long}a{{ c3 }} {long}b{{ c2 }} {longest}{{ c1 }}");
    script.request(&long, 0.0, &calls);
    let saved = script.save();
    let tree = saved.json("tree t.tct");
    let names = rows(&tree["nodes"], "method");
    assert!(names.len() == 3 && names[0] != names[1] && names[2] == longest, "{names:?}");
    assert!(names[0].len() <= 1024 && names[0].starts_with("éé") && names[0].contains('…'));
    assert!((16_380..=16_384).contains(&fields(&tree["transactions"][0], "name").len()));
    assert_has(&saved.complaint("summary t.tct", 0), "texts of over 16,384 (3 in all)");
}

#[test]
fn the_largest_method_id_is_named_and_hidden_like_any_other() {
    let methods = |untraced: Vec<MethodId>| {
        let (mut script, mut buffer) = (Script::new(), EventBuffer::default());
        script.record(Method { id: MethodId::MAX, name: "last".into(), ..Method::default() });
        script.record(Untraced { at: Ticks(0), methods: untraced });
        for id in [script.method("run"), MethodId::MAX, MethodId(MethodId::MAX.0 - 1)] {
            buffer.push(&Event::instant(Action::Enter(id)));
        }
        let header = script.header(0.0);
        script.writer.fragment(&Fragment { header, events: buffer.events() }).unwrap();
        rows(&script.save().json("tree t.tct")["nodes"], "method")
    };
    assert_eq!(methods(vec![]), ["run", "::last", "(unknown method)"]);
    assert_eq!(methods(vec![MethodId::MAX]), ["run", "(unknown method)"]);
}

#[test]
fn too_many_metrics_or_categories_are_refused() {
    let noted = |script: &mut Script, count| {
        script.request("t", 0.0, &format!("f{{ {} }}", words(count, |n| format!("own:m{n}:1"))));
    };
    let declared = |script: &mut Script, count| {
        script.record(Counters { counters: vec![CounterUse::default(); count] });
    };
    let hooked = |script: &mut Script, count| {
        (0..count).for_each(|n| _ = script.method(&format!("f@call/c{n}")));
    };
    let fills: [fn(&mut Script, usize); 3] = [noted, declared, hooked];
    for (fill, what) in fills.into_iter().zip(["metrics", "metrics", "categories"]) {
        let [most, more] = [256, 257].map(|count| {
            let mut script = Script::new();
            fill(&mut script, count);
            script.save()
        });
        most.text("tree t.tct");
        assert_has(&more.complaint("tree t.tct", 1), &format!("t.tct has more than 256 {what}"));
    }
}

#[test]
fn every_command_gives_up_past_its_memory_and_leaves_no_draft() {
    // Open calls, each on a path of its own: 4 MB of them would take a gigabyte.
    let (mut script, mut buffer) = (Script::new(), EventBuffer::default());
    script.record(NativeWatch::default());
    (0..MAX_DEPTH).for_each(|_| buffer.push(&Event::instant(Action::Enter(MethodId(1)))));
    for _ in 0..256 {
        let header = script.header(0.0);
        script.writer.fragment(&Fragment { header, events: buffer.events() }).unwrap();
    }
    let saved = script.save();
    // It reads a first trace at the default options before it takes up its own.
    for line in LINES.iter().filter(|line| !line.starts_with("validate")) {
        let said = survive(&saved, &format!("{line} --max-memory 16m")).unwrap_err();
        assert_has(&said, "need more than 16.0 MiB of memory");
    }
    let files = std::fs::read_dir(saved.folder()).unwrap();
    let mut names = Vec::from_iter(files.map(|file| file.unwrap().file_name()));
    names.sort();
    assert_eq!(names, ["stderr", "stdout", "t.tct"]);
}

#[test]
fn tasks_that_come_last_first_are_joined_to_their_callers() {
    const TASKS: u32 = 30_000;
    let mut script = Script::new();
    let first = script.header(0.0);
    for segment in (1..=TASKS).rev().map(SegmentId) {
        let parent = Some(Parent { segment: SegmentId(0), hand_off: 1 });
        let header = FragmentHeader { segment, parent, state: FragmentState::Spilled, ..first };
        script.fragment(header, "task{ c1");
        script
            .fragment(FragmentHeader { sequence: 1, state: FragmentState::Last, ..header }, "c1 }");
    }
    let wall = script.fragment(first, "run{ hand:1 c5 }");
    let end = RequestEnd { segments: TASKS + 1, ..script.ending(first, "t", wall) };
    script.writer.end(&end).unwrap();
    let tree = script.save().json("tree t.tct");
    assert_eq!(rows(&tree["nodes"], "method level calls"), ["run 0 1", "task 1 30000"]);
    assert_eq!(fields(&tree, "incomplete_requests unfinished_requests"), "0 0");
}

#[test]
fn a_relay_of_many_tasks_that_each_wait_is_explained() {
    const TASKS: u32 = 20_000;
    let mut script = Script::new();
    let first = script.header(0.0);
    for index in 0..TASKS {
        let parent = index.checked_sub(1).map(|it| Parent { segment: SegmentId(it), hand_off: 1 });
        let (segment, start) = (SegmentId(index), micros(f64::from(index) * 100.0));
        script.fragment(
            FragmentHeader { segment, parent, start, ..first },
            "task{ c10 signal w90 hand:1 }",
        );
    }
    let wall = micros(f64::from(TASKS) * 100.0);
    let end = RequestEnd { segments: TASKS, ..script.ending(first, "t", wall) };
    script.writer.end(&end).unwrap();
    let why = script.save().json("why t.tct 1");
    assert_eq!(fields(&why["request"]["split"], "cpu_ns remainder_ns"), "200000 1800000");
    assert_eq!(fields(&why["causes"][0]["links"][0], "doing time_ns"), "task_queue 1799910");
}

#[test]
fn segments_that_are_each_others_parents_all_count() {
    let mut script = Script::new();
    let first = script.header(0.0);
    for (segment, parent) in [(0, 2), (1, 2), (2, 1), (3, 3)] {
        let parent = Some(Parent { segment: SegmentId(parent), hand_off: 1 });
        let header = FragmentHeader { segment: SegmentId(segment), parent, ..first };
        script.fragment(header, "run{ hand:1 c5 signal w100 }");
    }
    let end = RequestEnd { segments: 4, ..script.ending(first, "t", micros(105.0)) };
    script.writer.end(&end).unwrap();
    let saved = script.save();
    LINES.iter().for_each(|line| drop(survive(&saved, line)));
    assert_eq!(fields(&saved.json("tree t.tct")["transactions"][0], "cpu_ns"), "20");
}

#[test]
fn a_phase_is_found_under_ten_thousand_different_wrappers() {
    let mut script = Script::new();
    let wrappers = words(10_000, |n| format!("w{n}x{{"));
    script.request("t", 0.0, &format!("{wrappers} work{{ c9000000 {}", "} ".repeat(10_001)));
    let saved = script.save();
    survive(&saved, "phases t.tct").unwrap();
    assert_eq!(rows(&saved.json("phases t.tct")["phases"], "method"), ["work"]);
}

#[test]
fn a_long_request_is_spread_evenly_over_the_samples_within_it() {
    for seconds in [1, 2, 3, 6, 13] {
        let mut script = Script::new();
        for second in 0..=seconds + 2 {
            let (at, process_cpu) = (micros(second as f64 * 1e6), Nanos(second * 500_000_000));
            script.record(Sample { at, process_cpu, ..Sample::default() });
        }
        script.request(
            "t",
            1e6,
            &format!("run{{ c{} w{} }}", seconds * 100_000, seconds * 900_000),
        );
        let saved = script.save();
        for to in 2..=seconds + 1 {
            let coverage = saved.json(&format!("info t.tct --to {to}s"))["coverage"].take();
            assert_eq!(coverage["request_cpu_ns"], (to - 1) * 100_000_000, "{to} of {seconds}");
        }
    }
}

#[test]
fn a_chain_of_locks_is_followed_only_so_far() {
    let mut script = Script::new();
    for lock in 0..40 {
        let next = lock + 1;
        script.request("t", 0.0, &format!("run{{ lock:{next} w1000 unlock:{lock}:1000 }}"));
    }
    let why = script.save().json("why t.tct 1");
    assert_eq!(why["causes"][0]["ending"], "too_long");
    assert_eq!(why["causes"][0]["links"].as_array().unwrap().len(), 32);
}

#[test]
fn stacks_that_loop_dangle_or_are_far_too_deep_are_read() {
    let mut script = Sampled::new(Level::Stacks);
    script.request("t", 0.0, "f{ c40000 }");
    let (method, long) = (SampledMethodId(u32::MAX), "n".repeat(100_000));
    let origin = CodeOrigin::Library(long.clone());
    script.record(SampledMethod { id: method, class: long, origin, ..SampledMethod::default() });
    let node = |id, parent| StackNode { id: StackNodeId(id), parent: StackNodeId(parent), method };
    let chain = (10..200_000).map(|id| node(id, if id == 10 { 0 } else { id - 1 }));
    let loops = [node(1, 2), node(2, 1), node(3, 3), node(0, 3)];
    script.record(StackNodes { nodes: chain.chain(loops).collect() });
    let sample = script.sample(1, "", running());
    for stack in [2, 3, 199_999, u32::MAX].map(StackNodeId) {
        script.repeat(StackSample { stack, ..sample }, 0.0, 1);
    }
    let saved = script.save();
    let tree = saved.json("tree t.tct");
    let levels = tree["nodes"].as_array().unwrap().iter().map(|it| it["level"].as_u64());
    assert_eq!(levels.max(), Some(Some(4096)));
    let mut outermost = rows(&saved.json("tree t.tct --depth 1")["nodes"], "samples");
    outermost.sort();
    assert_eq!(outermost, ["1", "1", "2", "4"]);
    assert!(fields(&saved.json("summary t.tct")["libraries"][0], "name").len() <= 1024);
    LINES.iter().for_each(|line| drop(survive(&saved, line)));
}

#[test]
fn a_large_model_is_read_in_proportion() {
    let steps = "  { node = \"app\", cpu = \"10us\" },\n".repeat(300);
    let samples = format!("[[transaction.t.sample]]\nsteps = [\n{steps}]\n").repeat(1000);
    let saved = Saved::of(b"");
    saved.write("m.toml", format!("[load]\nusers = 1\n[node.app]\n{samples}"));
    let line = "ulimit -d 250000 && exec \"$0\" simulate m.toml --requests 100";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", line, env!("CARGO_BIN_EXE_tracecast")]).current_dir(saved.folder());
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
