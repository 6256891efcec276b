//! What cannot be counted is said once, with the cause and the fix, and reads "unavailable".

use std::process::Command;

use tracecast_tests::{Run, assert_contains, on_each_jdk, on_newest_jdk, skip};

use crate::machine::{allows, assert_within, has_pmu, is_privileged, paranoia, program};

const OPTIONS: &str = "root=Faults::request,phase=Faults::fail,counters=";

#[track_caller]
fn assert_unavailable(run: &Run, metric: &str, message: &[&str]) {
    assert_eq!(run.stderr.lines().count(), 1, "{}", **run);
    let trace = run.trace();
    let summary = trace.command(&["summary"]);
    for part in message {
        assert_contains(&run.stderr, part);
        assert_contains(&summary.stderr, part);
    }
    assert_contains(&summary.stdout, "unavailable");
    assert_contains(&trace.command(&["phases"]).stdout, "unavailable");
    let figure = |command, list, key: &str| {
        trace.list(&[command, "--no-samples"], list)[0][key].get(metric).cloned()
    };
    assert_eq!(figure("summary", "transactions", "mean_metrics"), Some(().into()));
    assert_eq!(figure("tree", "nodes", "metrics"), Some(().into()));
    assert_eq!(figure("phases", "phases", "metrics"), Some(().into()));
}

#[test]
fn with_perf_event_open_denied_phases_still_have_their_times() {
    on_each_jdk(8, |jdk| {
        let denied = program(jdk, "Faults").env("TRACECAST_FAULT", "perf");
        let run = denied.run_harmlessly(&format!("{OPTIONS}hardware;software"));
        assert_unavailable(&run, "page_faults", &["perf_event_open is denied", "PERFMON"]);
        let phases = run.trace().json(&["phases"]);
        assert_eq!(phases["phases"][0]["calls"], 10);
        assert_within(&phases["phases"][0]["cpu_share"], 0.01, 0.9);
    });
}

#[test]
fn without_a_pmu_software_events_are_still_counted() {
    if has_pmu() {
        return skip("this machine has a PMU");
    }
    on_newest_jdk(8, |jdk| {
        if allows(2) {
            let run = program(jdk, "Faults").run_harmlessly(&format!("{OPTIONS}hardware;faults"));
            assert_unavailable(&run, "cycles", &["has no PMU", "counters=software"]);
            let request = &run.trace().list(&["summary"], "transactions")[0];
            assert_eq!(request["ratios"].get("cpi"), Some(&().into()));
            assert_within(&request["mean_metrics"]["page_faults"], 800.0, 850.0);
        }
    });
}

#[test]
fn context_switches_that_the_kernel_hides_do_not_read_zero() {
    // Capabilities within a user namespace count for nothing with perf.
    let launcher: &[&str] =
        if is_privileged() { &["unshare", "--map-root-user"] } else { &["env"] };
    let launches = Command::new(launcher[0]).args(&launcher[1..]).arg("true").output();
    if paranoia() != Some(2) || !launches.is_ok_and(|output| output.status.success()) {
        return skip("this needs kernel.perf_event_paranoid=2, and a way to be without privilege");
    }
    on_newest_jdk(8, |jdk| {
        if allows(2) {
            let plain = program(jdk, "Faults").through(launcher.iter().copied());
            let run = plain.agent(&format!("{OPTIONS}software")).run();
            assert_unavailable(&run, "context_switches", &["paranoid is 2", "paranoid=1"]);
            let request = &run.trace().list(&["summary"], "transactions")[0];
            assert_within(&request["mean_metrics"]["page_faults"], 800.0, 850.0);
        }
    });
}
