//! Reports of real traces.

use std::path::PathBuf;

use tracecast_tests::{
    Jdk, Jvm, Server, Trace, agent, compile, harness, number, on_newest_jdk, run, scratch, sources,
};

use crate::script::assert_has;
use crate::{go_to, read, visit_all};

fn program(folder: &str, class: &str) -> Jvm {
    Jdk::newest().jvm([class]).class_path([compile(&sources(folder), 8, &[])])
}

fn report_of(trace: &Trace) -> PathBuf {
    let report = trace.path().with_extension("html");
    trace
        .command(&["report", "--simulate", "2000", "-o", report.to_str().unwrap()])
        .assert_success();
    report
}

#[test]
fn the_report_of_trade_has_the_figures_that_the_commands_print() {
    let (jdk, folder) = (Jdk::newest(), scratch());
    let trace = Trace::at(folder.path().join("t.tct"));
    let database = Server::start(&mut harness(jdk, "database", &[]));
    let url = format!("jdbc:h2:tcp://127.0.0.1:{}/mem:harness", database.port);
    let flag =
        format!("-agentpath:{}=budget=off,file={}", agent().display(), trace.path().display());
    let trade = Server::start(harness(jdk, "trade", &[flag]).args(["--jdbc-url", &url]));
    let load = ["--port", &trade.port.to_string(), "--users", "4", "--requests", "600"];
    run(harness(jdk, "loadgen", &[]).args(load)).assert_success();
    trade.stop();

    let transactions = trace.list(&["summary"], "transactions");
    let name = |index: usize| transactions[index]["name"].as_str().unwrap();
    read(&report_of(&trace), "", |browser| {
        assert_has(&browser.text(".findings"), &format!("{} takes", name(0)));
        assert_has(&browser.text(".findings"), "The server should saturate at");
        go_to(browser, "transactions");
        let requests = transactions.iter().map(|it| number(it, "requests").to_string());
        assert_eq!(browser.texts("#transactions td:nth-child(3)"), Vec::from_iter(requests));

        go_to(browser, "slow");
        let slowest = trace.list(&["slow"], "slowest");
        for (index, request) in slowest.iter().enumerate().step_by(6) {
            browser.click(&format!("#slow-{} summary", index + 1));
            let why = trace.command(&["why", &request["id"].to_string()]).stdout;
            let lines = browser.texts(&format!("#slow-{} :is(.cause p, summary + p)", index + 1));
            assert!(lines.len() > 1, "{lines:?}");
            lines.iter().for_each(|line| assert_has(&why, line));
        }
        visit_all(browser, |browser, section| {
            let text = browser.text("section");
            assert!(
                !["NaN", "undefined", "inf "].iter().any(|it| text.contains(it)),
                "{section}: {text}"
            );
        });
    });
}

#[test]
fn native_code_is_shown_with_its_callers() {
    let program = program("native", "RealLibraries").args(["zip"]);
    let trace = program.trace("task=native");
    let share = trace.json(&["native"])["native_cpu_share"].as_f64().unwrap();
    read(&report_of(&trace), "", |browser| {
        let finding =
            format!("{:.1}% of the Java threads' CPU time is in native code", share * 100.0);
        assert_has(&browser.text(".findings"), &finding);
        go_to(browser, "native");
        let costliest = browser.texts("#native tbody tr").remove(0);
        assert_has(&costliest, "java.util.zip.Deflater::deflateBytes");
        assert_has(&costliest, "from Deflater::deflate");
    });
}

#[test]
fn phases_are_on_a_timeline() {
    let trace = program("counters", "Phased")
        .trace("task=program,include=Phased::main,phase=Phased::load;Phased::parse");
    let phases = trace.list(&["phases"], "phases");
    let names = Vec::from_iter(phases.iter().map(|it| it["method"].as_str().unwrap()));
    assert_eq!(names.len(), 2);
    read(&report_of(&trace), "phases", |browser| {
        assert_eq!(browser.texts(".tall .label code"), names);
        assert_eq!(
            browser.ask("$$('.tall .track').slice(0, 2).every(it => it.children.length > 1)"),
            true
        );
        assert_eq!(browser.texts("#phases td:nth-child(2)")[..2], ["12", "12"]);
    });
}

#[test]
fn a_leak_is_a_finding_and_allocation_has_a_flame_graph() {
    on_newest_jdk(11, |jdk| {
        let hoard = jdk.program("Hoard").flags(["-Xmx128m"]).args(["32000"]);
        let trace = hoard.trace("task=memory,alloc-interval=64k");
        read(&report_of(&trace), "", |browser| {
            assert_has(&browser.text(".findings"), "long[] from Hoard::leak grows by");
            go_to(browser, "memory");
            assert_has(&browser.text("#memory h4"), "GC pauses");
            browser.press("/");
            browser.write("new long[]");
            assert_has(&browser.text(".matches"), "of the allocation shown");
            assert_has(
                &browser.texts(".tree .method > :first-child").join(" "),
                "Hoard::leak new long[]",
            );
        });
    });
}
