//! Real servers under load.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use tracecast_tests::{
    Jdk, Server, Trace, agent, harness, on_each_jdk, on_newest_jdk, run, scratch,
};

use crate::load::Load;
use crate::operator::{Operator, eventually, names_in};

const VISITS: u64 = 20;

struct Application {
    module: &'static str,
    options: &'static [&'static str],
    paths: &'static [&'static str],
}

const TRADE: Application = Application {
    module: "trade",
    // H2 reuses a result if one user gets the same connection twice, which would vary the trees.
    options: &["--jdbc-url", "jdbc:h2:mem:trade;OPTIMIZE_REUSE_RESULTS=0", "--threads", "4"],
    paths: &[
        "/trade/app?action=login&user=user#&password=password#",
        "/trade/app?action=home",
        "/trade/app?action=quote&symbol=S#",
        "/trade/app?action=buy&symbol=S#&quantity=5",
        "/trade/app?action=portfolio",
        "/trade/app?action=sell&quantity=1",
        "/trade/app?action=accountUpdate&email=a@example.com&address=here",
        "/trade/app?action=account",
        "/trade/app?action=logout",
    ],
};

const SPRING: Application = Application {
    module: "spring",
    options: &[],
    paths: &["/owners/#", "/owners", "/owners/#/pets/dog", "/cats", "/cats/later"],
};

const NOTES: Application = Application {
    module: "httpserver",
    options: &["--threads", "2"],
    paths: &["/notes/#", "/health"],
};

impl Application {
    fn start(&self, jdk: &Jdk, flags: &[String]) -> Server {
        Server::start(harness(jdk, self.module, flags).args(self.options))
    }

    fn assert_recording_matches_tracing_from_the_start(&self, jdk: &Jdk) {
        let folder = scratch();
        let path = folder.path().join("start.tct");
        let server = self.start(
            jdk,
            &[format!("-agentpath:{}=budget=off,file={}", agent().display(), path.display())],
        );
        Load::during(server.port, self.paths, |load| load.await_visits(VISITS));
        server.stop();

        let server = self.start(jdk, &[]);
        let operator = Operator::of(server.pid());
        Load::during(server.port, self.paths, |load| {
            load.await_visits(4);
            let recording = operator.begin_recording("-o live.tct --budget off --level calls");
            load.await_visits(VISITS);
            recording.interrupt().assert_success();
            load.await_visits(4);
        });
        server.stop();

        let (from_start, live) = (paths(&Trace::at(path)), paths(&operator.trace("live.tct")));
        let transactions = live.keys().filter(|path| path.len() == 2).count();
        assert!(transactions >= self.paths.len(), "{live:#?}");
        assert_eq!(missing(&from_start, &live), [""; 0], "only from the start");
        assert_eq!(missing(&live, &from_start), [""; 0], "only in the recording");
    }
}

type Paths = BTreeMap<Vec<String>, u64>;

/// Each node's transaction and its methods from the root down, with its calls.
fn paths(trace: &Trace) -> Paths {
    let nodes = trace.tree().nodes;
    let mut paths = Paths::new();
    for node in &nodes {
        let above = std::iter::successors(Some(node), |node| Some(&nodes[node.parent?]));
        let mut path: Vec<_> = above.map(|node| node.method.clone()).collect();
        path.push(node.transaction.clone());
        path.reverse();
        *paths.entry(path).or_default() += node.calls;
    }
    paths
}

/// The paths from the outermost method that starts with `root`, whatever called that.
fn below(root: &str, all: Paths) -> Paths {
    let mut paths = Paths::new();
    for (path, calls) in all {
        if let Some(at) = path.iter().skip(1).position(|method| method.starts_with(root)) {
            *paths.entry([&[root.to_owned()], &path[at + 1..]].concat()).or_default() += calls;
        }
    }
    paths
}

/// What runs only on first use, or by chance, need not be in both, nor what it calls, however
/// often. But every root must be.
fn missing(all: &Paths, other: &Paths) -> Vec<String> {
    let is_usual =
        |path: &&Vec<String>| (3..=path.len()).all(|end| all[&path[..end]] >= VISITS / 2);
    let absent = all.keys().filter(is_usual).filter(|path| !other.contains_key(*path));
    absent.map(|path| path.join(" > ")).collect()
}

#[test]
fn a_recording_of_trade_has_the_trees_of_a_trace_from_its_start() {
    on_each_jdk(8, |jdk| TRADE.assert_recording_matches_tracing_from_the_start(jdk));
}

#[test]
fn a_recording_of_spring_boot_has_the_trees_of_a_trace_from_its_start() {
    on_each_jdk(17, |jdk| SPRING.assert_recording_matches_tracing_from_the_start(jdk));
}

#[test]
fn a_root_in_trade_reveals_its_libraries_and_leaves_the_servlet_alone() {
    let folder = scratch();
    let log = folder.path().join("redefined.log");
    on_newest_jdk(11, |jdk| {
        let server =
            TRADE.start(jdk, &[format!("-Xlog:redefine+class+load:file={}", log.display())]);
        let operator = Operator::of(server.pid());
        let record = |load: &Load, flags: &str, name: &str| {
            let flags =
                format!("--root *.QuoteService::* --budget off {flags} -o {name} --overwrite");
            // The first requests find what the root reaches. A second recording has it all.
            operator.run(&format!("start {flags}"));
            eventually("requests find no more", || {
                let before = operator.status();
                load.await_visits(VISITS / 2);
                let after = operator.status();
                before["rewritten_classes"] == after["rewritten_classes"]
                    && after["pending_classes"] == 0
            });
            operator.run("stop");
            let recording = operator.begin_recording(&flags);
            load.await_visits(VISITS);
            recording.interrupt().assert_success();
            below("trade.service.QuoteService::", paths(&operator.trace(name)))
        };
        Load::during(server.port, TRADE.paths, |load| {
            load.await_visits(4);
            let revealed = record(load, "", "revealed.tct");
            let redefined = fs::read_to_string(&log).unwrap();
            assert!(redefined.contains("org.h2.command.") && !redefined.contains("TradeServlet"));
            let all = record(load, "--include trade.*;org.h2.*;com.zaxxer.*", "all.tct");
            println!("{} paths revealed, and {} with everything traced", revealed.len(), all.len());
            assert_eq!(missing(&all, &revealed), [""; 0], "not revealed");
            // Not the other way round, since H2 parses a query once for each connection.
            assert!(all.keys().flatten().any(|method| method.starts_with("org.h2.mvstore.")));
        });
        server.stop();
    });
}

#[test]
fn memory_and_descriptors_are_flat_over_200_cycles_under_load() {
    // With the heap all there from the start, growth is the agent's or the classes'.
    let flags = ["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"].map(String::from);
    let jdk = Jdk::seventeen_or_newest();
    let server = NOTES.start(jdk, &flags);
    let (operator, pid) = (Operator::of(server.pid()), server.pid());
    let cycles = |count| {
        Load::during(server.port, NOTES.paths, |load| {
            for cycle in 0..count {
                if cycle % 25 == 0 {
                    // HotSpot frees the old versions of a class only after a full collection.
                    let mut jcmd = Command::new(jdk.tool("jcmd"));
                    run(jcmd.arg(pid.to_string()).arg("GC.run")).assert_success();
                }
                operator.run("start --level calls -o cycle.tct --overwrite");
                load.await_visits(3);
                operator.run("stop");
            }
        });
        assert_ne!(operator.trace("cycle.tct").info()["requests"], 0);
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let figure = |key| {
            let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
            line.split_whitespace().next().unwrap().parse::<usize>().unwrap()
        };
        [figure("RssAnon:"), names_in(format!("/proc/{pid}/fd")).len(), figure("Threads:")]
    };
    let (before, after) = (cycles(50), cycles(150));
    let report = format!("kB of memory, descriptors and threads went from {before:?} to {after:?}");
    println!("{report}");
    // The last connections and their threads may not have gone yet.
    let is_flat = after[0] < before[0] * 11 / 10 && (1..3).all(|at| after[at] <= before[at] + 5);
    assert!(is_flat, "{report}");
    server.stop();
}
