//! What every trace tells of the heap.

use tracecast_tests::{
    Jdk, Jvm, Trace, assert_contains, number, on_each_jdk, on_newest_jdk, scratch,
};

use crate::figures::{KIB, assert_near, row};
use crate::live::{order, work};

pub fn rations(jdk: &'static Jdk) -> Jvm {
    jdk.program("Rations")
}

#[test]
fn summary_has_each_requests_bytes_and_the_collectors_work() {
    on_each_jdk(8, |jdk| {
        let run = rations(jdk).agent("root=Rations::serve*,exact").run();
        assert_eq!(run.stderr, "");
        let summary = run.trace().json(&["summary"]);
        let of = |name| row(&summary["transactions"], "name", &format!("Rations::serve{name}"));
        assert_eq!(of("Nothing")["mean_allocated_bytes"], 0);
        for (name, kibibytes) in [("Small", 10.0), ("Large", 1024.0), ("Elsewhere", 100.0)] {
            assert_near(name, &of(name)["mean_allocated_bytes"], kibibytes * KIB, 1.0);
        }

        let gc = &summary["gc"];
        let collections: u64 = run.value("collections").parse().unwrap();
        assert!(collections > 3 && number(gc, "pauses").abs_diff(collections) <= 1, "{gc}");
        let all = 500.0 * (10.0 + 1024.0 + 100.0 + 100.0) * KIB;
        let each = all / number(gc, "pauses") as f64;
        assert_near("bytes a pause", &gc["allocated_bytes_per_pause"], each, 25.0);
        assert!(number(gc, "max_used_bytes") <= number(gc, "limit_bytes"));
        assert_near("the limit", &gc["limit_bytes"], 256.0 * KIB * KIB, 5.0);
        assert_contains(&run.trace().command(&["summary"]).stdout, "10.0 KiB");
    });
}

/// Java 8 by itself counts a buffer twice where code from C1 finds the young generation full.
#[test]
fn a_collection_adds_nothing_to_the_request_that_causes_it() {
    on_each_jdk(8, |jdk| {
        if jdk.version == 8 {
            let jvm = rations(jdk).flags(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
            let summary = jvm.trace("root=Rations::serve*").json(&["summary"]);
            let large = row(&summary["transactions"], "name", "Rations::serveLarge");
            assert_near("bytes", &large["mean_allocated_bytes"], 1024.0 * KIB, 0.3);
        }
    });
}

/// After an attach it is too late to prevent that. G1 never needed it.
#[test]
fn after_an_attach_java_8_gives_no_bytes_unless_it_counts_them_right() {
    on_each_jdk(8, |jdk| {
        for collector in ["Serial", "G1"].into_iter().filter(|_| jdk.version == 8) {
            let flags = ["-XX:-UseSerialGC".to_owned(), format!("-XX:+Use{collector}GC")];
            let mut jvm = jdk.program("Hoard").flags(flags).start();
            jvm.await_line("ready");
            let folder = scratch();
            order(&jvm, folder.path(), "start --root Hoard::work --include Hoard::work -o t.tct");
            work(&mut jvm, 100, &mut 0);
            jvm.wait().assert_success();
            let rows = Trace::at(folder.path().join("t.tct")).list(&["summary"], "transactions");
            assert_eq!(number(&rows[0], "requests"), 1);
            assert_eq!(rows[0]["mean_allocated_bytes"].is_number(), collector == "G1");
        }
    });
}

#[test]
fn a_virtual_thread_is_not_charged_for_others_on_its_carriers() {
    on_each_jdk(21, |jdk| {
        let trace =
            jdk.program("SharedCarriers").agent("root=SharedCarriers::serve*").run().trace();
        let summary = trace.json(&["summary"]);
        for (name, kibibytes) in [("Light", 400.0), ("Heavy", 2000.0)] {
            let it = row(&summary["transactions"], "name", &format!("SharedCarriers::serve{name}"));
            assert_near(name, &it["mean_allocated_bytes"], kibibytes * KIB, 3.0);
        }
    });
}

#[test]
fn a_jvm_without_the_management_module_is_metered_too() {
    on_newest_jdk(11, |jdk| {
        let program = jdk.program("Shop").flags(["--limit-modules", "java.base"]);
        let summary = program.trace("root=Shop::buy").json(&["summary"]);
        assert!(number(&summary["transactions"][0], "mean_allocated_bytes") > 0);
    });
}
