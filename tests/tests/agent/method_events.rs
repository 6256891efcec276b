//! `probes=events` rewrites nothing, so it is an independent check on the probes.

use tracecast_tests::{Jvm, on_each_jdk};

use crate::languages::class_path;

fn compare(program: Jvm, options: &str) {
    let expected = program.trace(options).tree().to_string();
    assert!(expected.lines().count() > 3, "{expected}");
    let run = program.run_harmlessly(&format!("{options},probes=events"));
    run.trace().tree().assert_is(&expected);
    assert_eq!(run.stderr.matches("times slower").count(), 1, "{}", *run);
}

#[test]
fn the_same_trees_for_recursion_exceptions_and_awkward_code() {
    on_each_jdk(8, |jdk| {
        compare(jdk.program("Counts").args(["64", "10", "3"]), "root=Counts::request");
        compare(jdk.program("Shapes"), "task=program,exact");
        compare(jdk.program("Unfinished"), "task=program");
    });
}

#[test]
fn the_same_trees_for_other_languages() {
    on_each_jdk(8, |jdk| {
        let program = jdk.jvm(["Languages"]).class_path(class_path());
        // Java 17 leaks local references in method events, and then blames the JDK's own natives.
        let program = program.flags((jdk.version == 17).then_some("-XX:-CheckJNICalls"));
        compare(program, "root=Languages::main,exact,include=kotlin.*;scala.*;junit.*");
    });
}

#[test]
fn the_same_trees_on_virtual_threads() {
    on_each_jdk(21, |jdk| compare(crate::virtual_threads::parks(jdk), "root=Parks::run"));
}
