//! The application is known by where its classes come from.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use tracecast_tests::{Jdk, Jvm, Trace, on_each_jdk, on_newest_jdk, run, scratch, tracecast};

use crate::site::{class_path, request};

const MAIN: &str = "org.apache.payroll.web.Payroll";

/// Gives the jar's path.
fn pack(folder: &Path, name: &str, packages: &[&str]) -> String {
    let (jar, mut command) = (folder.join(name), Command::new(Jdk::newest().tool("jar")));
    command.current_dir(&class_path()[0]).arg("-J-XX:TieredStopAtLevel=1");
    match packages.contains(&"org/apache/payroll/web") || packages.contains(&"org") {
        true => command.arg("cfe").arg(&jar).arg(MAIN),
        false => command.arg("cf").arg(&jar),
    };
    run(command.args(packages)).assert_success();
    jar.display().to_string()
}

#[track_caller]
fn assert_only_its_own_code_has_probes(trace: &Trace) {
    let methods = trace.list(&["methods", "--no-samples"], "methods");
    let probed = methods.iter().filter(|row| !row["calls"].is_null());
    let names = probed.filter_map(|row| row["method"].as_str());
    let names =
        BTreeSet::from_iter(names.filter(|it| it.contains("payroll") || it.contains("lists")));
    let own = ["org.apache.payroll.rates.Rates::tax", "org.apache.payroll.web.Payroll::payslip"];
    assert_eq!(names, own.into());
}

fn check_from_the_start(jvm: Jvm) {
    let mut site = jvm.agent("").start();
    request(&mut site, "/payslip", 2);
    assert_only_its_own_code_has_probes(&site.wait().trace());
}

#[test]
fn in_a_merged_jar_from_the_start_and_after_an_attach() {
    let folder = scratch();
    let jar = pack(folder.path(), "pay roll.jar", &["org", "com", "site"]);
    on_each_jdk(8, |jdk| {
        let jvm = jdk.jvm(["-jar", &jar]);
        check_from_the_start(jvm.clone());

        let mut site = jvm.start();
        request(&mut site, "/payslip", 1);
        let (pid, path) =
            (site.id().to_string(), folder.path().join(format!("{}.tct", jdk.version)));
        run(tracecast().args(["start", &pid, "--level", "calls", "-o"]).arg(&path))
            .assert_success();
        request(&mut site, "/payslip", 2);
        site.wait().assert_success();
        assert_only_its_own_code_has_probes(&Trace::at(path));
    });
}

#[test]
fn in_the_jars_of_a_class_path_and_of_a_module_path() {
    let folder = scratch();
    let jars = [
        pack(folder.path(), "web.jar", &["org/apache/payroll/web", "site"]),
        pack(folder.path(), "rates.jar", &["org/apache/payroll/rates"]),
        pack(folder.path(), "lists-1.0.jar", &["com"]),
    ];
    let path = jars.join(":");
    on_newest_jdk(8, |jdk| check_from_the_start(jdk.jvm(["-cp", &path, MAIN])));
    on_newest_jdk(11, |jdk| {
        for main in [&format!("web/{MAIN}"), "web"] {
            check_from_the_start(jdk.jvm([
                "-p",
                &path,
                "--add-modules=jdk.httpserver",
                "-m",
                main,
            ]));
        }
    });
}
