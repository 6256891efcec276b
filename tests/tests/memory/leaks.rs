//! A leak among things that are none.

use serde_json::Value;
use tracecast_tests::{Jdk, Jvm, assert_contains, number, on_each_jdk, on_newest_jdk, skip};

use crate::figures::{KIB, assert_near, assert_warns, leaks, row};

pub const LEAK: (&str, &str) = ("long[]", "Hoard::leak");
const ROUNDS: f64 = 32_000.0;
/// The leak gets 250 samples, so that chance cannot fail a test.
pub const OFTEN: &str = "task=memory,alloc-interval=64k";

pub fn hoard(jdk: &'static Jdk, collector: &str) -> Jvm {
    let flags = ["-Xmx128m", "-XX:-UseSerialGC", "-XX:+UnlockExperimentalVMOptions"];
    let jvm = jdk.program("Hoard").flags(flags).flags([format!("-XX:+Use{collector}GC")]);
    // ZGC needs more room, and then has to be urged to collect as often.
    jvm.flags(
        ["-Xmx256m", "-XX:ZAllocationSpikeTolerance=20"].into_iter().filter(|_| collector == "Z"),
    )
}

fn report(jvm: Jvm, options: &str) -> Value {
    let run = jvm.args([ROUNDS.to_string()]).agent(options).run();
    assert_eq!((&*run.stdout, &*run.stderr), ("done 32000\n", ""));
    println!("{}", run.trace().command(&["memory", "-n", "5"]));
    run.trace().json(&["memory"])
}

fn only_the_leak_is_reported_under(collector: &str) {
    on_each_jdk(11, |jdk| {
        if !hoard(jdk, collector).args(["0"]).unchecked().run().status.success() {
            return skip(&format!("JDK {} has no {collector} collector", jdk.version));
        }
        let found = report(hoard(jdk, collector), OFTEN);
        assert_eq!(leaks(&found["leaks"]), [LEAK]);
        assert_eq!(leaks(&found["unconfirmed_leaks"]), []);
        let leak = &found["leaks"][0];
        assert_near("leaked", &leak["live_bytes"], ROUNDS * 512.0, 30.0);
        assert_eq!(leak["stack"][1]["method"], "Hoard::work");
        let trend = leak["generations_trend"].as_array().unwrap();
        assert!(trend[0].as_u64() < leak["surviving_generations"].as_u64(), "{leak:#}");

        let site = |name| {
            let sites = found["sites"].as_array().unwrap().iter();
            sites.into_iter().find(|it| it["site"] == name && it["class"] == "byte[]").unwrap()
        };
        assert_near("the catalog", &site("Hoard::fillCatalog")["live_bytes"], 24e3 * KIB, 30.0);
        assert_near("the latest", &site("Hoard::remember")["live_bytes"], 8e3 * KIB, 45.0);
        assert!(number(site("Hoard::churn"), "live_bytes") < 200_000);
    });
}

#[test]
fn g1() {
    only_the_leak_is_reported_under("G1");
}

#[test]
fn parallel() {
    only_the_leak_is_reported_under("Parallel");
}

#[test]
fn serial() {
    only_the_leak_is_reported_under("Serial");
}

#[test]
fn zgc() {
    only_the_leak_is_reported_under("Z");
}

#[test]
fn the_task_alone_finds_it_in_a_plain_program_with_its_growth() {
    on_newest_jdk(11, |jdk| {
        let trace = jdk.program("Hoard").args(["200000"]).agent("task=memory").run().trace();
        let found = trace.json(&["memory"]);
        assert_eq!(leaks(&found["leaks"]), [LEAK]);
        assert_eq!(found["warnings"], serde_json::json!([]));
        let hours = number(&found["gc"], "duration_ns") as f64 / 3.6e12;
        let growth = &found["leaks"][0]["growth_bytes_per_hour"];
        assert_near("growth", growth, 200_000.0 * 512.0 / hours, 50.0);
        assert_contains(&trace.command(&["memory"]).stdout, "Leak: long[] from Hoard::leak:");
        let csv = trace.command(&["memory", "--format", "csv", "--table", "leaks.stack"]);
        assert_contains(&csv.assert_success().stdout, "Hoard::main");
    });
}

#[test]
fn a_refreshed_cache_is_no_leak_and_one_that_begins_late_is() {
    on_newest_jdk(11, |jdk| {
        let jvm = jdk.program("Pantry").flags(["-Xmx256m", "-Xmn16m"]);
        let found = jvm.agent("task=memory,alloc-interval=16k").run().trace().json(&["memory"]);
        assert_eq!(leaks(&found["leaks"]), [("long[]", "Pantry::wrap")]);
        assert_eq!(leaks(&found["unconfirmed_leaks"]), []);
    });
}

/// The evicted entries lie dead in the old generation, and look just like the leak.
#[test]
fn without_a_full_collection_nothing_is_confirmed() {
    on_newest_jdk(11, |jdk| {
        let roomy = hoard(jdk, "Serial").flags(["-Xms256m", "-Xmx256m", "-Xmn24m"]);
        let found = report(roomy, &format!("{OFTEN},full-gc=never"));
        assert_eq!(leaks(&found["leaks"]), []);
        let unconfirmed = leaks(&found["unconfirmed_leaks"]);
        assert!(unconfirmed.contains(&LEAK), "{unconfirmed:?}");
        assert_eq!(row(&found["classes"], "class", "long[]")["live_bytes"], Value::Null);
        assert_warns(&found, "--full-gc always");
    });
}

#[test]
fn a_short_trace_says_that_it_cannot_tell() {
    on_newest_jdk(11, |jdk| {
        let trace = jdk.program("Hoard").args(["1000"]).trace("task=memory");
        assert_warns(&trace.json(&["memory"]), "too few collections");
        assert_contains(&trace.command(&["memory"]).stdout, "too short to show a leak");
    });
}
