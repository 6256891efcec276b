//! Exact counts in both directions, with the program's results unchanged.

use tracecast_tests::{Jdk, Trace, assert_contains};

use crate::programs::{Report, STUBS, WRAPPERS, callers, can_run, on_each, program};

/// Enough for the JVM to call the natives from compiled code too.
const ROUNDS: u64 = 400;
const FORMS: [&str; 2] = ["Forms", "400"];
const RESULTS: [&str; 10] =
    ["Object", "Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Void"];
const NATIVES: [&str; 13] = [
    "callEveryForm",
    "many",
    "oddStack",
    "toBoolean",
    "toByte",
    "toChar",
    "toShort",
    "toFloat",
    "toObject",
    "toVoid",
    "registered",
    "sumOf",
    "holdsLock",
];

/// `forms` is how many of JNI's three forms of each function are seen.
#[track_caller]
fn assert_counted(trace: &Trace, forms: u64) -> Report {
    let (report, tree) = (Report::of(trace), trace.tree());
    let natives = NATIVES.map(|name| (name, 1)).into_iter().chain([("overloaded", 2)]);
    for (method, overloads) in natives.map(|(name, count)| (format!("Forms::{name}"), count)) {
        let calls = overloads * ROUNDS;
        assert_eq!((report.calls(&method), tree.calls(&method)), (calls, calls), "{method}");
    }
    let back =
        RESULTS.map(|result| [(format!("back{result}"), 2), (format!("staticBack{result}"), 1)]);
    for (name, families) in back.concat().into_iter().chain([("<init>".into(), 1)]) {
        let (method, calls) = (format!("Forms::{name}"), families * forms * ROUNDS);
        assert_eq!((report.upcalls(&method), tree.calls(&method)), (calls, calls), "{method}");
    }
    report
}

#[test]
fn every_form_and_type_is_counted_through_stubs_and_through_wrappers() {
    on_each(8, &FORMS, |program| {
        for options in [STUBS, WRAPPERS] {
            let report = assert_counted(&program.trace(options), 3);
            let registered = report.native("Forms::registered");
            assert_eq!(registered["library"], "libtransitions.so");
            assert_eq!(callers(registered), [(Some("Forms::callEveryNative"), ROUNDS)]);
            let back = report.rows("upcalls", "method", "Forms::backInt")[0];
            assert_eq!(callers(back), [(Some("Forms::callEveryForm"), 6 * ROUNDS)]);
            assert_eq!(report.0["lower_bound"], false);
            // The agent's own natives and upcalls.
            let (natives, upcalls) =
                (report.0["methods"].to_string(), report.0["upcalls"].to_string());
            assert!(!natives.contains("Tracecast") && !upcalls.contains("Tracecast"));
            assert_eq!(report.upcalls("java.lang.Class::forName"), 0);
        }
    });
}

/// The JVM's checker has a table of its own, and turns critical natives off.
#[test]
fn the_counts_are_the_same_without_the_checker_and_all_compiled() {
    on_each(8, &FORMS, |program| {
        let flags = ["-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:Tier3InvocationThreshold=20"];
        assert_counted(&program.unchecked().flags(flags).trace(STUBS), 3);
    });
}

#[test]
fn a_processor_without_stubs_counts_what_it_can_and_names_the_rest() {
    if !can_run() {
        return;
    }
    let program = program(Jdk::newest(), &FORMS).env("TRACECAST_FAULT", "no-stubs");
    let run = program.run_harmlessly(WRAPPERS);
    assert_contains(&run.stderr, "there are no stubs for this processor");
    let report = assert_counted(&run.trace(), 2);
    assert_eq!(report.0["lower_bound"], true);
    assert_contains(&report.0["warnings"].to_string(), "variadic functions cannot be seen");
    let unseen = report.rows("unseen", "method", "java.io.FileOutputStream::writeBytes");
    assert_eq!(unseen[0]["cause"], "no_stubs");

    let unwrapped = Report::of(&program.trace(STUBS));
    assert_eq!(unwrapped.calls("Forms::many"), 0);
    assert_eq!(unwrapped.rows("unseen", "method", "Forms::many").len(), 1);
}
