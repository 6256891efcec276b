//! What the agent library offers to a process, and what it needs from the system.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use tracecast_tests::{agent, repository, run};

fn print(tool: &str, flags: &[&str]) -> String {
    run(Command::new(tool).args(flags).arg(agent()).env("LC_ALL", "C"))
        .assert_success()
        .stdout
        .clone()
}

/// Any other symbol could take the place of one of the JVM's, or of another agent's.
#[test]
fn only_the_entry_points_and_our_own_natives_are_exported() {
    let natives = |class: &str| {
        let source = fs::read_to_string(repository().join(format!("agent/java/{class}.java")));
        let (source, prefix) = (source.unwrap(), class.replace('/', "_"));
        let lines = source.lines().filter(|line| line.contains("static native "));
        let names = lines.map(|line| line.split('(').next().unwrap().rsplit(' ').next().unwrap());
        Vec::from_iter(names.map(|name| format!("Java_{prefix}_{name}")))
    };
    let classes = [
        "java/lang/TracecastProbe",
        "tracecast/listener/Requests",
        "tracecast/listener/HttpServerFilter",
    ];
    let mut expected: BTreeSet<_> = classes.into_iter().flat_map(natives).collect();
    expected.extend(["Agent_OnLoad", "Agent_OnAttach"].map(String::from));

    let exported = print("nm", &["--dynamic", "--defined-only", "--format=posix"]);
    let exported = exported.lines().map(|line| line.split(' ').next().unwrap().to_owned());
    assert_eq!(exported.collect::<BTreeSet<_>>(), expected);
}

#[test]
fn only_glibc_and_the_unwinder_are_needed() {
    const KNOWN: [&str; 7] =
        ["libc.", "libm.", "libdl.", "librt.", "libpthread.", "ld-linux", "libgcc_s."];
    let section = print("readelf", &["--dynamic"]);
    let needed = section.lines().filter_map(|line| line.split_once("Shared library: ["));
    let needed: Vec<_> = needed.map(|(_, name)| name).collect();
    let is_known = |name: &&str| KNOWN.iter().any(|known| name.starts_with(known));
    assert!(!needed.is_empty() && needed.iter().all(is_known), "{needed:?}");
}
