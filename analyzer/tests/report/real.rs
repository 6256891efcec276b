//! Reports of real traces.

use tracecast_tests::{Jdk, Server, Trace, agent, harness, number, run, scratch};

use crate::script::assert_has;
use crate::{go_to, read, visit_all};

#[test]
fn the_report_of_trade_has_the_figures_that_the_commands_print() {
    let (jdk, folder) = (Jdk::newest(), scratch());
    let (trace, report) = (Trace::at(folder.path().join("t.tct")), folder.path().join("t.html"));
    let database = Server::start(&mut harness(jdk, "database", &[]));
    let url = format!("jdbc:h2:tcp://127.0.0.1:{}/mem:harness", database.port);
    let flag = format!("-agentpath:{}=file={}", agent().display(), trace.path().display());
    let trade = Server::start(harness(jdk, "trade", &[flag]).args(["--jdbc-url", &url]));
    let load = ["--port", &trade.port.to_string(), "--users", "4", "--requests", "600"];
    run(harness(jdk, "loadgen", &[]).args(load)).assert_success();
    trade.stop();
    trace.command(&["report", "-o", report.to_str().unwrap()]).assert_success();

    let transactions = trace.list(&["summary"], "transactions");
    let name = |index: usize| transactions[index]["name"].as_str().unwrap();
    read(&report, "", |browser| {
        assert_has(&browser.text(".findings"), &format!("{} takes", name(0)));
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
