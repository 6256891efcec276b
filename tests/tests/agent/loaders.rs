//! Class loaders and modules of every kind.

use tracecast_tests::{assert_contains, compile, on_each_jdk, sources};

const PLUGIN: &str = "root=Plugin::getAsInt,include=Plugin";

#[test]
fn a_loader_that_delegates_only_java_packages_and_may_not_name_its_class() {
    on_each_jdk(8, |jdk| {
        jdk.program("Loaders").args(["isolated"]).trace(PLUGIN).tree().assert_is(
            "
            Plugin::getAsInt 2
              Plugin::work 2
            ",
        );
    });
}

#[test]
fn a_loader_that_hides_the_probes_runs_untraced_and_is_listed() {
    on_each_jdk(8, |jdk| {
        let trace = jdk.program("Loaders").args(["sandbox"]).trace(PLUGIN);
        assert_contains(&trace.why_skipped("Plugin"), "its class loader refuses");
    });
}

#[test]
fn a_class_defined_while_its_loader_is_being_asked_gets_no_probes_on_trust() {
    on_each_jdk(8, |jdk| {
        let trace = jdk
            .program("Loaders")
            .args(["slow-sandbox"])
            .trace("include=Plugin;Detours,task=program");
        assert_contains(&trace.why_skipped("Plugin"), "its class loader refuses");
    });
}

#[test]
fn a_named_module_needs_no_flag() {
    on_each_jdk(11, |jdk| {
        let module = compile(&sources("module"), 11, &[]);
        let program = jdk.jvm(["-p", module.to_str().unwrap(), "-m", "shop/shop.Till"]);
        program.trace("task=program").tree().assert_is(
            "
            shop.Till::main 1
              shop.Till::name 1
            ",
        );
    });
}

#[test]
fn dropped_loaders_are_collected() {
    on_each_jdk(8, |jdk| {
        for probes in ["bytecode", "events"] {
            let program = jdk.program("Loaders").args(["dropped"]);
            let program = if probes == "events" { program.unchecked() } else { program };
            let run = program.run_harmlessly(&format!("{PLUGIN},probes={probes}"));
            assert_eq!(run.value("alive"), "0");
            run.trace().tree().assert_is(
                "
                Plugin::getAsInt 200
                  Plugin::work 200
                ",
            );
        }
    });
}

#[test]
fn the_jvm_gives_its_own_verdict_on_a_damaged_class() {
    on_each_jdk(8, |jdk| {
        let run = jdk.program("Loaders").args(["damaged"]).run_harmlessly(PLUGIN);
        for verdict in ["ClassFormatError", "VerifyError", "gives 7"] {
            assert_contains(&run.stdout, verdict);
        }
        assert_eq!(run.stderr, "");
        assert_contains(&run.trace().why_skipped("Plugin"), "could not be read");
    });
}
