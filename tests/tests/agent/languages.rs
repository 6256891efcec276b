//! Code from other compilers runs traced, with every method selected.

use std::path::PathBuf;

use tracecast_tests::{Jvm, compile, library, number, on_each_jdk, on_newest_jdk, sources};

/// The programs that use libraries, and those libraries.
pub fn class_path() -> Vec<PathBuf> {
    let mut path = ["h2", "junit", "kotlin-stdlib", "scala-library"].map(library).to_vec();
    path.push(compile(&sources("libraries"), 8, &path));
    path
}

/// Checks that nothing was lost, and the calls of some methods, with all their overloads.
fn check(program: Jvm, options: &str, expected: &[(&str, u64)]) {
    let trace =
        program.flags(["-XX:TieredStopAtLevel=1"]).trace(&format!("exact,buffer=256m,{options}"));
    let info = trace.info();
    println!("{} calls, {} skipped", info["calls"], info["skipped"]);
    assert_eq!(number(&info, "dropped_requests"), 0);
    let methods = trace.list(&["methods", "--no-samples"], "methods");
    for &(method, calls) in expected {
        let rows = methods.iter().filter(|row| row["method"] == method);
        assert_eq!(rows.map(|row| number(row, "calls")).sum::<u64>(), calls, "{method}");
    }
}

#[test]
fn kotlin_scala_and_java_1_1() {
    on_each_jdk(8, |jdk| {
        check(
            jdk.jvm(["Languages"]).class_path(class_path()),
            "root=Languages::main,include=kotlin.*;scala.*;junit.*",
            &[
                ("kotlin.text.StringsKt__IndentKt::trimIndent", 1),
                ("scala.util.Try::apply", 3),
                ("scala.util.Failure::isSuccess", 1),
                ("junit.framework.TestCase::runBare", 1),
                ("junit.framework.TestCase::tearDown", 1),
            ],
        );
    });
}

#[test]
fn groovy() {
    const SCRIPT: &str = "def fib(n) { n < 2 ? n : fib(n - 1) + fib(n - 2) }
        println((1..5).collect { try { fib(it) } finally { print '.' } })";
    on_newest_jdk(11, |jdk| {
        check(
            jdk.jvm(["groovy.ui.GroovyMain", "-e", SCRIPT]).class_path([library("groovy")]),
            "root=script*::run,include=script*;groovy.*;org.codehaus.groovy.runtime.*",
            &[("script_from_command_line::fib", 1 + 3 + 5 + 9 + 15)],
        );
    });
}

#[test]
fn clojure() {
    const SCRIPT: &str = "(do (defn fib [n] (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
        (defn request [] (locking fib (try (mapv fib (range 1 6)) (finally (print 0)))))
        (println (request)))";
    on_newest_jdk(8, |jdk| {
        let jars = ["clojure", "spec.alpha", "core.specs.alpha"].map(library);
        check(
            jdk.jvm(["clojure.main", "-e", SCRIPT]).class_path(jars),
            "root=user$request::invoke,include=user$*;clojure.*",
            &[
                ("user$fib::invokeStatic", 1 + 3 + 5 + 9 + 15),
                ("clojure.core$mapv::invokeStatic", 1),
            ],
        );
    });
}
