//! A request's work on other threads, and after its entry point has returned.

use std::io::Read;

use tracecast_tests::{QUICK, Server, on_each_jdk, on_newest_jdk};

use crate::client::get;
use crate::harness::{java, run_program};
use crate::recording::{PLANTED, Recording, assert_recovered, list, number, row, total};

const ROUNDS: f64 = 3.0;

#[test]
fn handed_off_work_is_the_requests_and_no_other_work_is() {
    on_each_jdk(8, |jdk| {
        let recording = Recording::with_settings(PLANTED);
        // With fewer than three processors `CompletableFuture` would not use the common pool.
        let pool = "-Djava.util.concurrent.ForkJoinPool.common.parallelism=2";
        let output = run_program(jdk, "HandOffs", &[&QUICK[..], &[pool]].concat(), &recording);
        let (summary, nodes) = (recording.summary(), recording.nodes());
        let figure =
            |name: &str, method, key| total(&nodes, &format!("HandOffs::plant{name}"), method, key);
        let mut kinds = vec![
            ("Executor", 1.0),
            ("Timer", 1.0),
            ("Stages", 5.0),
            ("CommonPool", 2.0),
            ("Dependent", 1.0),
            ("Stream", 8.0),
            ("Forks", 4.0),
            ("Thread", 1.0),
        ];
        for (name, _) in &kinds {
            let cpu = figure(name, "Meter::compute", "cpu_ns");
            assert_recovered(name, cpu, output.value(name).parse().unwrap());
        }
        if jdk.version >= 21 {
            kinds.extend([("VirtualThread", 1.0), ("VirtualExecutor", 1.0)]);
        }
        assert_eq!(list(&summary["transactions"]).len(), kinds.len());
        for (name, works) in kinds {
            assert_eq!(figure(name, "Meter::compute", "calls"), works * ROUNDS, "{name}");
            let shown = row(&summary["transactions"], "name", &format!("HandOffs::plant{name}"));
            assert_eq!(number(&shown["requests"]), ROUNDS);
            let work = figure(name, "Meter::compute", "cpu_ns");
            assert!(work > 0.0 && number(&shown["mean_cpu_ns"]) * ROUNDS >= work, "{shown}");
        }
        assert_eq!(recording.fates().values().sum::<usize>(), summary["requests"]);
    });
}

#[test]
fn a_request_that_never_completes_expires_and_leaves_its_thread_clean() {
    on_newest_jdk(17, |jdk| {
        let recording = Recording::with_no_settings();
        let server = Server::start(&mut java(jdk, "servlets-tomcat", Some(&recording)));
        let mut open = get("/async/never").begin(server.port);
        open.read_exact(&mut [0]).unwrap();
        // More than Tomcat has threads at first, so the one that began it serves again.
        (0..25).for_each(|_| drop(get("/health").send(server.port)));
        server.stop();
        let summary = recording.summary();
        let never = row(&summary["transactions"], "name", "GET /async/never");
        assert_eq!(
            (&never["expired_requests"], never["mean_wall_ns"].is_null()),
            (&1.into(), true)
        );
        assert_eq!(row(&summary["transactions"], "name", "GET /health")["requests"], 25);
        assert_eq!(summary["requests"], 26);
    });
}
