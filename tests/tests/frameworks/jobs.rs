//! Work that no client sends: messages, and periodic jobs.

use tracecast_tests::{
    Jdk, assert_contains, framework_class_path, number, on_each_jdk, on_newest_jdk,
};

use crate::truth::{Traced, program};

const ILLEGAL_STATE: &str = "java.lang.IllegalStateException";

/// Traces a program beside its broker, which runs in a JVM of its own.
fn consumer(jdk: &'static Jdk, name: &str) -> Traced {
    let broker = jdk.jvm(["shop.Broker"]).class_path(framework_class_path(jdk, name)).unchecked();
    let mut broker = broker.flags(["-XX:TieredStopAtLevel=1"]).start();
    Traced::from_the_start(program(jdk, name).args([broker.await_line("port ")]), "")
}

#[test]
fn kafka_records_and_batches_are_requests_and_the_wait_in_poll_is_in_none() {
    on_newest_jdk(17, |jdk| {
        let traced = consumer(jdk, "kafka");
        traced.assert_true();
        traced.assert_failed_with("kafka payments", ILLEGAL_STATE);
    });
}

#[test]
fn rabbitmq_deliveries_are_requests() {
    on_newest_jdk(17, |jdk| {
        let traced = consumer(jdk, "rabbitmq");
        traced.assert_true();
        traced.assert_failed_with("rabbitmq payments", ILLEGAL_STATE);
    });
}

#[test]
fn scheduled_work_of_the_application_is_jobs_and_a_librarys_is_not() {
    on_newest_jdk(17, |jdk| {
        let traced = Traced::from_the_start(program(jdk, "scheduled"), "");
        traced.assert_true();
        for job in ["$Jobs::reprice", "::sweep", "::triggered", "$Report::execute"] {
            traced.assert_failed_with(&format!("shop.Main{job}"), ILLEGAL_STATE);
        }
        for (name, truth) in &traced.truth {
            let (row, is_job) = (traced.transaction(name), !name.ends_with("(once)"));
            assert_eq!(row["periodic"], is_job, "{row}");
            let error = row["period_ns"].as_f64().map(|it| it / number(truth, "period_ns") as f64);
            assert_eq!(error.map(|it| (0.9..1.1).contains(&it)), is_job.then_some(true), "{row}");
        }
        let slowest = traced.trace.list(&["slow", "-n", "9"], "slowest");
        assert!(slowest.iter().all(|it| it["transaction"] == "shop.Main$Mail::execute (once)"));
        let text = traced.trace.command(&["summary"]).stdout;
        assert_contains(&text, "81 requests (72 by jobs)");
        assert_contains(&text, "job, every");
    });
}

/// A task is found through the JDK's private fields, and a lambda's target through its constants.
#[test]
fn periodic_tasks_are_named_with_no_probes_in_them_on_each_jdk() {
    on_each_jdk(8, |jdk| {
        let trace = jdk.program("Periodic").agent("level=hooks").run().trace();
        let rows = trace.list(&["summary"], "transactions");
        let describe = |row: &serde_json::Value| {
            assert_eq!(row["periodic"], true, "{row}");
            let name = row["name"].as_str().unwrap().to_owned();
            (name, number(row, "requests"), number(row, "errors"))
        };
        let mut shown = Vec::from_iter(rows.iter().map(describe));
        shown.sort();
        let expected = [("$Reminder::run", 0), ("::refresh", 1), ("::run", 1)];
        assert_eq!(shown, expected.map(|(name, errors)| (format!("Periodic{name}"), 3, errors)));
    });
}
