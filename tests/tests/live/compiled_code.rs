//! What recordings do to the JVM's compiled code.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use tracecast_tests::{Jdk, Jvm, assert_contains, on_each_jdk, on_newest_jdk, run, scratch};
use tracecast_trace::{Chunk, Record};

use crate::desk::{self, Desk, SHOP, SHOP_OPTIONS, assert_served};
use crate::operator::{Operator, chunks, eventually};

/// The compiled methods in use, each as its compilation's number, its tier and its name.
fn compiled(jdk: &Jdk, desk: &Desk) -> BTreeSet<(String, String, String)> {
    let mut jcmd = Command::new(jdk.tool("jcmd"));
    let list = run(jcmd.args([&desk.jvm.id().to_string(), "Compiler.codelist"]));
    let in_use = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [id, tier, "0", name, ..] if tier != "0" => Some((id.into(), tier.into(), name.into())),
        _ => None,
    };
    list.assert_success().stdout.lines().filter_map(in_use).collect()
}

/// Gives what a recording said on stderr, and whether most compiled code was lost in it.
fn record(jdk: &Jdk, desk: &Desk, flags: &str) -> (String, Option<bool>) {
    // Java 8 cannot list its compiled code.
    let list = || (jdk.version > 8).then(|| compiled(jdk, desk));
    let before = list();
    let output = run(&mut desk.command(&format!("record -d 1ms -o desk.tct --overwrite {flags}")));
    let lost_most = before.zip(list()).map(|(before, after)| {
        assert!(before.len() > 20, "{before:?}");
        before.intersection(&after).count() < before.len() / 2
    });
    (output.assert_success().stderr.clone(), lost_most)
}

fn assert_cost_is_foretold(jdk: &Jdk, program: &Jvm) -> bool {
    let mut desk = Desk::start(&program.clone().flags(["-XX:CompileCommand=quiet", "-Xbatch"]));
    desk.order("metaspace");
    let (said, lost_most) = record(jdk, &desk, "");
    assert!(said.starts_with("Level stacks") && lost_most != Some(true), "{said}");
    assert_contains(&said, "samples and no requests");
    assert_eq!(desk.status()["rewritten_classes"], 0);

    let (said, lost_most) = record(jdk, &desk, "--level hooks");
    let is_foretold = said.lines().next().unwrap().contains("so this JVM will discard all");
    assert_eq!(is_foretold, lost_most.unwrap_or(true), "{said}");
    let said = run(&mut desk.command(&format!("start {SHOP}"))).stderr;
    assert!(said.starts_with("Level calls changes classes, a few at a time"), "{said}");
    desk.assert_unharmed();
    is_foretold
}

#[test]
fn all_of_it_is_discarded_only_on_request_and_that_is_said_first() {
    on_each_jdk(8, |jdk| _ = assert_cost_is_foretold(jdk, &desk::program(jdk)));
    on_newest_jdk(11, |jdk| {
        let forgetful = desk::program(jdk).flags([
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:+UnlockExperimentalVMOptions",
            "-XX:-AlwaysRecordEvolDependencies",
        ]);
        assert!(assert_cost_is_foretold(jdk, &forgetful));
        let debugger = "jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
        assert!(!assert_cost_is_foretold(jdk, &forgetful.flags([format!("-agentlib:{debugger}")])));
    });
}

#[test]
fn waking_dormant_probes_and_stopping_them_discards_none() {
    on_each_jdk(11, |jdk| {
        let program = jdk.program("LiveDesk").unchecked().flags(["-Xbatch"]);
        let mut desk = Desk::start(&program.agent(&format!("paused,{SHOP_OPTIONS}")));
        // Too few calls from each for the last tier to take the caller, and the shop's code with it.
        let serve = |desk: &mut Desk| (0..40).for_each(|_| desk.serve(500));
        let hottest = |desk: &Desk| {
            let mut all = compiled(jdk, desk);
            all.retain(|(_, tier, name)| tier == "4" && name.starts_with("LiveDesk$Shop."));
            all
        };
        serve(&mut desk);
        let before = hottest(&desk);
        assert!(before.iter().any(|(.., name)| name.contains(".request(")), "{before:?}");
        desk.run("start -o woken.tct");
        desk.serve(100);
        desk.run("stop");
        desk.serve(100);
        assert!(hottest(&desk).is_superset(&before), "{before:?} became {:?}", hottest(&desk));
        assert_served(&desk.trace("woken.tct"), 100);
        desk.assert_unharmed();
    });
}

/// A helper that is left to a call stays in the interpreter for as long as C2 is behind.
#[test]
fn a_compiled_probe_reads_the_gate_with_no_call() {
    on_each_jdk(8, |jdk| {
        let flags = [
            "-Xbatch",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:+PrintInlining",
        ];
        let program = jdk.program("CpuTime").args(["0"]).unchecked().flags(flags);
        let run = program.agent("task=program").run();
        let is_helper = |line: &&str| {
            ["isOpen", "count", "word", "threadId"]
                .iter()
                .any(|it| line.contains(&format!("TracecastProbe::{it} (")))
        };
        let decisions = Vec::from_iter(run.stdout.lines().filter(is_helper));
        assert!(decisions.len() > 10, "{decisions:?}");
        decisions.iter().for_each(|line| assert_contains(line, "force inline by annotation"));
    });
}

#[test]
fn only_the_first_recording_and_a_restore_change_classes() {
    on_each_jdk(11, |jdk| {
        let folder = scratch();
        let log = folder.path().join("redefined.log");
        let flag = format!("-Xlog:redefine+class+load:file={}", log.display());
        let mut desk = Desk::start(&desk::program(jdk).flags([flag]));
        let changes = || fs::read_to_string(&log).unwrap().matches("redefined name=").count();
        desk.run(&format!("start {SHOP} -o first.tct"));
        let at_first = changes();
        desk.run("stop");
        desk.assert_recordable(&desk.clone());
        assert!(at_first > 1 && changes() == at_first, "{at_first} became {}", changes());

        desk.run("start --root LiveDesk$Shop::price --include LiveDesk$Shop -o other.tct");
        assert_eq!(changes(), at_first + 1, "the hooks stay as they are");
        let with_probes = desk.status()["rewritten_classes"].as_u64().unwrap() as usize;
        desk.run("stop --restore");
        assert_eq!(changes(), at_first + 1 + with_probes);
        assert_eq!(desk.status()["rewritten_classes"], 0);
        desk.assert_recordable(&desk.clone());
        desk.assert_unharmed();
    });
}

#[test]
fn a_busy_jvms_classes_change_in_batches_the_cheapest_first_and_the_trace_has_the_cost() {
    on_newest_jdk(25, |jdk| {
        let folder = scratch();
        let log = folder.path().join("changes.log");
        let flag = format!("-Xlog:redefine+class+load,safepoint:file={}", log.display());
        let mut jvm = jdk.program("Turns").unchecked().flags([flag]).args(["open"]).start();
        let operator = Operator::of(jvm.id());
        jvm.poll("its log", |_| log.exists().then_some(()));
        let traced = "--root Turns::request --include Turns --sample 1000 --budget off";
        // It counts as disturbed only once it has warmed up.
        eventually("a change disturbs it", || {
            operator.run("record -d 1ms -o none.tct --overwrite");
            operator.run("stop --restore");
            let earlier = fs::read_to_string(&log).unwrap().len();
            operator.run(&format!("record -d 1s {traced} -o turns.tct --overwrite"));
            let log = &fs::read_to_string(&log).unwrap()[earlier..];
            let place = |class: &str| log.find(&format!("name={class},")).expect(log);
            let between = &log[place("Turns")..place("java.lang.Thread")];
            assert_contains(between, "Safepoint \"RedefineClasses\"");

            let records = chunks(&operator.path("turns.tct")).flat_map(|chunk| match chunk {
                Chunk::Records(records) => records,
                Chunk::Requests(_) => Vec::new(),
            });
            let (mut is_disturbed, mut has_compiled) = (false, false);
            for record in records {
                match record {
                    Record::Disturbance(it) => is_disturbed = it.start < it.end,
                    Record::Overhead(it) => has_compiled = it.compiler.unwrap().0 > 0,
                    _ => {}
                }
            }
            is_disturbed && has_compiled
        });
        jvm.wait().assert_success();
    });
}
