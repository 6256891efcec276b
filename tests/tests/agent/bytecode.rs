//! Awkward code runs as before, and gives the right tree.

use std::fs;

use tracecast_tests::{assert_contains, compile, on_each_jdk, scratch};

#[test]
fn loops_lambdas_initializers_and_a_super_that_throws() {
    on_each_jdk(8, |jdk| {
        // The program prints a stack trace, so its lines are compared too.
        let mut tree = jdk.program("Shapes").trace("task=program,exact").tree();
        // Compilers number lambdas in different ways.
        for node in tree.nodes.iter_mut().filter(|node| node.method.contains("lambda$")) {
            node.method = "Shapes::lambda$".into();
        }
        tree.assert_is(
            "
            Shapes::main 1
              Shapes$Lazy::<clinit> 1
                Shapes::loopHead 1
              Shapes::construct 1
                Shapes$Derived::<init> 2, 1 threw
                  Shapes$Base::<init> 2, 1 threw
                  Shapes$Part::<init> 1
                Shapes::after 1
              Shapes::lambda 1
                Shapes::lambda$ 1
                  Shapes::after 1
              Shapes::loopHead 1
            ",
        );
    });
}

#[test]
fn records() {
    on_each_jdk(17, |jdk| {
        jdk.program("Records").trace("task=program,exact").tree().assert_is(
            "
            Records::main 1
              Records$Point::<init> 2
              Records$Point::equals 1
              Records$Point::toString 1
              Records$Point::x 1
            ",
        );
    });
}

#[test]
fn both_compilers_take_a_method_with_all_kinds_of_probes() {
    on_each_jdk(8, |jdk| {
        for compiler in ["-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"] {
            let program = jdk.program("Hot").flags([compiler, "-Xbatch", "-XX:+PrintCompilation"]);
            let run = program.agent("root=Hot::main").run();
            run.trace().tree().assert_is(
                "
                Hot::main 1
                  Hot::guarded 20000
                    Hot::add 40000
                ",
            );
            assert_contains(&run.stdout, "Hot::guarded");
            let failed = |line: &str| line.contains("SKIPPED") || line.contains("compilable");
            let mut ours =
                run.stdout.lines().filter(|it| it.contains("Hot::") || it.contains("Probe::"));
            assert!(!ours.any(failed), "{}", *run);
        }
    });
}

#[test]
fn methods_at_a_size_limit_are_skipped_with_the_reason() {
    // An increment is three bytes of code.
    let method = |name, bytes: usize| {
        format!("static int {name}(int x) {{ {} return small(x); }}", "x++;".repeat(bytes / 3 - 2))
    };
    let (large, huge) = (method("large", 8_000), method("huge", 65_535));
    let folder = scratch();
    let source = folder.path().join("Sizes.java");
    let main = "public static void main(String[] args) { System.out.println(large(0) + huge(0)); }";
    let small = "static int small(int x) { return Math.abs(x); }";
    fs::write(&source, format!("class Sizes {{ {main} {small} {large} {huge} }}")).unwrap();
    let classes = compile(&[source], 8, &[]);

    on_each_jdk(8, |jdk| {
        let program = jdk.jvm(["Sizes"]).class_path([classes.clone()]);
        let trace = program.trace("task=program");
        trace.tree().assert_is(
            "
            Sizes::main 1
              Sizes::small 2
            ",
        );
        assert_contains(&trace.why_skipped("Sizes::large"), "8,000 bytes");
        assert_contains(&trace.why_skipped("Sizes::huge"), "65,535 bytes");
        assert_contains(&trace.command(&["info"]).stdout, "65,535 bytes");
        program.trace("task=program,exact").tree().assert_is(
            "
            Sizes::main 1
              Sizes::large 1
                Sizes::small 1
              Sizes::small 1
            ",
        );
    });
}
