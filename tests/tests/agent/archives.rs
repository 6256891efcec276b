//! The JVM goes on using its archives of classes, and the classes in them are traced.

use std::process::Command;

use tracecast_tests::{Jvm, assert_contains, compile, on_each_jdk, run, scratch, sources};

/// Runs `Shop`, and gives its log of loaded classes.
fn load_from_archive(program: Jvm) -> String {
    let trace = program.trace("root=Shop::buy");
    assert_eq!(trace.tree().calls("Shop$Cart::add"), 6);
    let verbose = program.flags(["-verbose:class"]);
    let (plain, traced) = (verbose.run(), verbose.agent("root=Shop::buy").run());
    assert_eq!(traced.stderr, "");
    let shared = |log: &str| log.matches("shared objects file").count();
    let (before, after) = (shared(&plain.stdout), shared(&traced.stdout));
    println!("{before} classes from the archive without the agent, {after} with it");
    assert!(before > 0 && after * 10 >= before * 8, "{}", *traced);
    plain.stdout.clone()
}

#[test]
fn class_data_sharing() {
    on_each_jdk(8, |jdk| {
        let folder = scratch();
        let file = format!("-XX:SharedArchiveFile={}/jdk.jsa", folder.path().display());
        let flags = ["-XX:+UnlockDiagnosticVMOptions", &file];
        jdk.jvm(["-Xshare:dump"]).unchecked().flags(flags).run().assert_success();
        let sharing = |class| jdk.program(class).unchecked().flags(flags).flags(["-Xshare:on"]);
        load_from_archive(sharing("Shop"));
        let trace = sharing("Sorted").trace("root=Sorted::main,include=java.util.TreeMap::put");
        trace.tree_with(&["--depth", "1"]).assert_is(
            "
            Sorted::main 1
              java.util.TreeMap::put 1
            ",
        );
    });
}

#[test]
fn an_ahead_of_time_cache_that_holds_the_application() {
    on_each_jdk(25, |jdk| {
        let folder = scratch();
        let (jar, cache) = (folder.path().join("shop.jar"), folder.path().join("shop.aot"));
        let classes = compile(&sources("java8"), 8, &[]);
        run(Command::new(jdk.tool("jar")).arg("cf").arg(&jar).arg("-C").arg(classes).arg("."))
            .assert_success();
        let program = jdk.jvm(["Shop"]).class_path([jar]).unchecked();
        let training = program.clone().flags([format!("-XX:AOTCacheOutput={}", cache.display())]);
        training.run().assert_success();
        let flags = ["-XX:AOTMode=on".to_owned(), format!("-XX:AOTCache={}", cache.display())];
        assert_contains(&load_from_archive(program.flags(flags)), "Shop$Cart source: shared");
    });
}
