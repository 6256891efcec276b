//! Planted waits of each kind, against what the program itself measured.

use tracecast_tests::{QUICK, on_each_jdk};

use crate::harness::run_program;
use crate::recording::{PLANTED, Recording, assert_recovered, list, number, row};

#[test]
fn each_kind_of_wait_is_recovered_within_a_tenth() {
    on_each_jdk(8, |jdk| {
        let recording = Recording::with_settings(PLANTED);
        let output = run_program(jdk, "Waits", &QUICK, &recording);
        let summary = recording.summary();
        let transaction =
            |name: &str| row(&summary["transactions"], "name", &format!("Waits::plant{name}"));
        for (name, part) in [
            ("Cpu", "cpu_ns"),
            ("RunQueue", "run_queue_ns"),
            ("Monitor", "lock_ns"),
            ("Lock", "lock_ns"),
            ("Pool", "pool_ns"),
            ("Database", "database_ns"),
            ("Replication", "replication_ns"),
            ("Remote", "other_remote_ns"),
            ("Socket", "other_remote_ns"),
            ("Sleep", "sleep_ns"),
            ("Collection", "gc_pause_ns"),
        ] {
            let shown = number(&transaction(name)["split"][part]);
            assert_recovered(name, shown, output.value(name).parse().unwrap());
        }
        for name in ["Remote", "Socket"] {
            let waits = &transaction(name)["waits"];
            assert_eq!(row(waits, "kind", "remote")["peer"], output.value("peer"), "{waits}");
        }
        let [pool] = list(&summary["pools"]) else { panic!("{summary}") };
        assert_eq!(pool["size"], 1);

        let requests = recording.requests();
        assert!(requests.is_sorted_by_key(|request| -number(&request["wall_ns"])));
        assert_eq!(list(&recording.json("slow", &["-n", "3"])["slowest"]), &requests[..3]);

        let threads = recording.json("threads", &[]);
        let main = row(&threads["threads"], "name", "main");
        let sleeps = transaction("Sleep");
        let slept = number(&sleeps["requests"]) * output.value("Sleep").parse::<f64>().unwrap();
        assert_recovered("main's sleep", number(&main["in_requests_ns"]["sleep"]), slept);
        assert!(number(&main["cpu_ns"]) >= number(&transaction("Cpu")["mean_cpu_ns"]), "{main}");
        let states = |key: &str| {
            list(&main["timeline"]).iter().position(|it| !it["in_requests_ns"][key].is_null())
        };
        assert!(states("sleep").unwrap() < states("replication").unwrap(), "{main}");
    });
}
