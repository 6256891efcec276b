//! The JDK's own classes, traced because a pattern names them.

use std::collections::BTreeMap;
use std::fs;

use tracecast_tests::{Run, assert_contains, number, on_each_jdk, sources};

#[test]
fn java_util() {
    on_each_jdk(8, |jdk| {
        // A JVM that does not verify its own classes hands them over without their frames.
        for program in [jdk.program("Shop"), jdk.program("Shop").unchecked()] {
            let trace = program.trace("root=Shop$Cart::add,include=java.util.*");
            trace.tree_with(&["--depth", "1"]).assert_is(
                "
                Shop$Cart::add 6
                  java.util.ArrayList::add 6
                ",
            );
        }
    });
}

#[test]
fn all_of_java_on_every_thread() {
    on_each_jdk(8, |jdk| {
        let program = jdk.program("Counts").args(["4", "2", "3"]);
        let run = program.run_harmlessly("task=program,exact,include=java.*;Counts");
        assert_eq!(run.stderr, "");
        let (trace, tree) = (run.trace(), run.trace().tree());
        assert_eq!(tree.calls("Counts::fibonacci"), 8 * 6);
        assert_eq!(tree.calls("java.lang.IllegalStateException::<init>"), 8 * 2 + 4);
        assert!(tree.nodes.iter().all(|node| !node.method.contains("TracecastProbe")));
        assert_contains(&trace.why_skipped("java.lang.Thread"), "schedules threads");
        assert_contains(&trace.why_skipped("java.lang.Integer::valueOf"), "compilers replace it");
    });
}

#[test]
fn javac_traced_whole_writes_the_same_classes() {
    let classes = |run: &Run| -> BTreeMap<_, _> {
        run.assert_success();
        let files = fs::read_dir(run.folder()).unwrap().map(Result::unwrap);
        let files = files.filter(|file| file.file_name() != "trace.tct");
        files.map(|file| (file.file_name(), fs::read(file.path()).unwrap())).collect()
    };
    let sources = sources("java8").into_iter().filter(|source| {
        ["Counts.java", "Hot.java", "Shapes.java"].iter().any(|name| source.ends_with(name))
    });
    let sources: Vec<_> = sources.map(|source| source.display().to_string()).collect();
    on_each_jdk(8, |jdk| {
        let javac = jdk.jvm(["com.sun.tools.javac.Main", "-d", "."]).args(&sources);
        let javac =
            javac.class_path([jdk.home.join("lib/tools.jar")]).flags(["-XX:TieredStopAtLevel=1"]);
        let plain = javac.run();
        let expected = classes(&plain);
        let traced = javac.agent("task=program,exact,include=com.sun.*,buffer=256m").run();
        assert!(expected.len() == 7 && classes(&traced) == expected, "{}", *traced);
        assert_eq!((&traced.stdout, &traced.stderr), (&plain.stdout, &plain.stderr));

        let (trace, writer) = (traced.trace(), "com.sun.tools.javac.jvm.ClassWriter::writeClass");
        assert_eq!(trace.tree_with(&["--class", writer]).calls(writer), 7);
        let info = trace.info();
        println!("{} calls in {} methods", info["calls"], info["traces"][0]["traced_methods"]);
        assert_eq!(
            (number(&info, "dropped_requests"), info["skipped"].to_string()),
            (0, "[]".into())
        );
    });
}
