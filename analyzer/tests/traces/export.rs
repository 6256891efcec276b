//! What `export` leaves out, escapes and refuses. Real consumers read it in the end-to-end tests.

use std::fs;
use std::process::Stdio;

use tracecast_trace::*;

use crate::fleet::{fleet, launch};
use crate::script::*;

const FORMATS: [&str; 5] = ["folded", "pprof", "perfetto", "otlp", "parquet"];

fn listing(saved: &Saved, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(saved.folder().join(folder)).unwrap();
    let mut names = Vec::from_iter(entries.map(|it| it.unwrap().file_name().display().to_string()));
    names.sort();
    names
}

#[test]
fn no_name_can_add_a_frame_a_line_or_a_count_to_folded_stacks() {
    let mut script = Script::new();
    for (name, time) in [("GET /a;b\nc 9", 3), ("#x\u{1b}", 2), ("", 1)] {
        script.request(name, 0.0, &format!("run{{ c{time} }}"));
    }
    let expected = "GET /a\\u{3b}b c\\u{20}9;app.A::run 3000\n\\u{23}x\\u{1b};app.A::run 2000\n\
                    (no name);app.A::run 1000\n";
    assert_eq!(script.save().text("export t.tct --format folded"), expected);
}

#[test]
fn stacks_count_any_metric_and_stop_at_a_depth() {
    let mut script = Script::new();
    script.request("t", 0.0, "a{ b{ c{ call:cycles:30 } } call:cycles:100 }");
    let saved = script.save();
    let cycles = saved.text("export t.tct --format folded --metric cycles").replace("app.A::", "");
    assert_eq!(cycles, "t;a 70\nt;a;b;c 30\n");
    let complaint = saved.complaint("export t.tct --format folded --metric bytes", 1);
    assert_has(&complaint, "but: calls, wall, cpu, cycles");

    let mut script = Script::new();
    script.request(
        "t",
        0.0,
        &format!("{} c1 {} z{{ c2 }} }}", "r{ ".repeat(3000), "} ".repeat(2999)),
    );
    let calls = script.save().text("export t.tct --format folded --metric calls");
    assert_has(&calls, "::r;(deeper calls) 1976\n");
    assert_has(&calls, "\nt;app.A::r;app.A::z 1\n");
}

#[test]
fn a_timeline_keeps_the_slowest_requests_and_the_long_calls() {
    let mut script = Script::new();
    script.request("fast", 0.0, "run{ c5 }");
    script.request("slow", 9.0, "run{ brief{ c1 } lengthy{ c50 } }");
    script.detail.calls = Calls::Unsampled;
    script.request("unsampled", 99.0, "run{ marker{ } c9 }");
    let saved = script.save();
    for format in ["perfetto", "otlp"] {
        let kept = |flags: &str| {
            let bytes = saved.run(&format!("export t.tct --format {format}{flags}")).stdout;
            let text = String::from_utf8_lossy(&bytes);
            let names = ["fast", "slow", "brief", "lengthy", "unsampled", "marker"];
            Vec::from_iter(names.into_iter().filter(|name| text.contains(name))).join(" ")
        };
        assert_eq!(kept(""), "fast slow brief lengthy unsampled");
        assert_eq!(kept(" --slowest 1 --min-duration 10us"), "slow lengthy");
        assert_eq!(kept(" -t f*"), "fast");
    }
}

#[test]
fn nothing_is_replaced_unasked_and_a_failure_leaves_nothing() {
    for format in FORMATS {
        let (saved, line) = (fleet(), format!("export t.tct --format {format} -o"));
        assert_has(&saved.complaint(&format!("{line} out -t nope"), 1), "no transaction matches");
        assert_has(&saved.complaint(&format!("{line} u.tct --overwrite"), 1), "u.tct is a");
        assert_eq!(listing(&saved, ""), ["t.tct", "u.tct", "v.tct"]);
        assert_has(&saved.complaint(&format!("{line} out"), 0), "Exported 1 request ");
        assert_has(&saved.complaint(&format!("{line} out"), 1), "--overwrite");
        saved.text(&format!("{line} out --overwrite"));
        assert_eq!(saved.json("info .")["requests"], 4);
    }
}

#[test]
fn a_link_is_written_through() {
    let saved = fleet();
    let (target, link) = (saved.write("target", "old"), saved.folder().join("link"));
    std::os::unix::fs::symlink(&target, &link).unwrap();
    saved.text("export t.tct --format folded -o link --overwrite");
    assert!(link.is_symlink() && fs::read_to_string(target).unwrap().starts_with("buy;"));
}

#[test]
fn flags_of_another_format_are_wrong_usage() {
    let saved = fleet();
    assert_has(&saved.complaint("export . --format pprof --slowest 3", 2), "perfetto or otlp");
    assert_has(&saved.complaint("export . --format parquet", 2), "name a folder");
    assert_has(&saved.complaint("export . --format otlp --header a=b", 2), "--endpoint");
}

#[test]
fn each_node_adds_its_own_partition_whatever_its_name() {
    let saved = fleet();
    let mut odd = launch("../a=b", 1);
    odd.request("buy", 0.0, "run{ c1 own:bytecodes:4 }");
    saved.write("w.tct", odd.bytes());
    saved.text("export t.tct --format parquet -o out");
    saved.text("export u.tct v.tct w.tct --format parquet -o out");
    assert_eq!(listing(&saved, "out"), ["calls", "metrics", "requests", "trees"]);
    let nodes = ["node=..%2Fa%3Db", "node=web-1", "node=web-2"];
    assert_eq!(listing(&saved, "out/calls/date=2024-03-01"), nodes);
    assert_eq!(listing(&saved, "out/requests/date=2024-03-01/node=web-1").len(), 2);
    fs::copy(saved.folder().join("t.tct"), saved.folder().join("copy.tct")).unwrap();
    assert_has(&saved.complaint("export . --format parquet -o other", 1), "the same recording");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let mut script = Script::new();
    let calls = (0..5000).map(|index| format!("a.Class::method{index}{{ c{index} }} "));
    script.request("t", 0.0, &format!("run{{ {} }}", calls.collect::<String>()));
    let saved = script.save();
    let exports = FORMATS[..4].iter().map(|format| format!("export t.tct --format {format}"));
    for line in
        exports.chain(["man", "completions zsh", "diff t.tct t.tct --all"].map(String::from))
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = saved.command(&line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{line}");
    }
}

#[test]
fn an_empty_cut_or_unfinished_trace_still_exports() {
    let mut script = Script::new();
    let state = FragmentState::Running { wall: micros(90.0), cpu: None };
    let running = FragmentHeader { state, ..script.header(0.0) };
    script.fragment(running, "main{ work{ c5 sleep");
    let header = script.header(0.0);
    script.fragment(header, "} } run{");
    let bytes = script.bytes();
    for bytes in [&Script::new().bytes(), &bytes[..], &bytes[..bytes.len() - 9]] {
        for format in FORMATS {
            Saved::of(bytes).text(&format!("export t.tct --format {format} -o out"));
        }
    }
    let spans = Saved::of(&bytes).run("export t.tct --format otlp").stdout;
    assert_eq!(String::from_utf8_lossy(&spans).matches("tracecast.unfinished").count(), 3);
}

#[test]
fn a_timelines_memory_does_not_grow_with_the_requests() {
    let mut script = Script::new();
    (0..120_000).for_each(|index| script.request("t", f64::from(index), "run{ c1 }"));
    let saved = script.save();
    for flags in ["perfetto", "otlp", "otlp --slowest 3"] {
        let line =
            format!("export t.tct --max-memory 20m -o /dev/null --overwrite --format {flags}");
        let count = if flags.ends_with('3') { "3" } else { "120,000" };
        assert_has(&saved.complaint(&line, 0), &format!("Exported {count} requests"));
    }
}

#[test]
fn the_environment_names_the_service_and_adds_to_the_resource() {
    let saved = fleet();
    let export = |flags: &str, attributes: &str| {
        let mut command = saved.command(&format!("export t.tct --format otlp -o -{flags}"));
        command.env("OTEL_SERVICE_NAME", "checkout").env("OTEL_RESOURCE_ATTRIBUTES", attributes);
        let output = command.output().unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    };
    let found = export("", "service.name=loser, team = a%2Cb,host.name=pod-7");
    ["checkout", "team", "a,b", "pod-7"].iter().for_each(|text| assert_has(&found, text));
    assert_eq!(
        ["service.name", "host.name", "loser"].map(|it| found.matches(it).count()),
        [1, 1, 0]
    );
    let found = export(" --service till", "");
    assert!(found.contains("till") && !found.contains("checkout"), "{found}");
    assert_has(&export("", "team"), "write OTEL_RESOURCE_ATTRIBUTES as NAME=VALUE");
}
