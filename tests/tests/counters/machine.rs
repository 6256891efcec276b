//! What this machine can count, found without the agent, and the programs that it counts.

use std::fs;

use serde_json::Value;
use tracecast_tests::{Jdk, Jvm, compile, on_each_jdk, skip, sources};

const CAP_SYS_ADMIN: u64 = 1 << 21;
const CAP_PERFMON: u64 = 1 << 38;

pub fn program(jdk: &'static Jdk, class: &str) -> Jvm {
    jdk.jvm([class]).class_path([compile(&sources("counters"), 8, &[])])
}

pub fn has_pmu() -> bool {
    let devices = fs::read_dir("/sys/bus/event_source/devices").into_iter().flatten().flatten();
    devices.into_iter().any(|it| it.file_name() == "cpu" || it.path().join("cpus").exists())
}

pub fn paranoia() -> Option<i32> {
    fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok()?.trim().parse().ok()
}

fn status(field: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field));
    value.map_or(0, |value| u64::from_str_radix(value.trim(), 16).unwrap())
}

pub fn is_privileged() -> bool {
    status("CapEff:") & (CAP_SYS_ADMIN | CAP_PERFMON) != 0
}

/// Whether events that need at most this level of `kernel.perf_event_paranoid` may be opened.
pub fn allows(level: i32) -> bool {
    let is_filtered = status("Seccomp:") != 0;
    let allows = paranoia().is_some_and(|it| is_privileged() || it <= level && !is_filtered);
    if !allows {
        skip("perf_event_open may be denied here; it takes CAP_PERFMON or a lower paranoid level");
    }
    allows
}

pub fn on_each_counting_jdk(least: u32, test: impl FnMut(&'static Jdk)) {
    if allows(2) {
        on_each_jdk(least, test);
    }
}

#[track_caller]
pub fn row<'a>(rows: &'a [Value], key: &str, name: &str) -> &'a Value {
    rows.iter().find(|row| row[key] == name).unwrap_or_else(|| panic!("no {name} in {rows:#?}"))
}

#[track_caller]
pub fn assert_within(figure: &Value, least: f64, most: f64) {
    let is_within = figure.as_f64().is_some_and(|figure| (least..=most).contains(&figure));
    assert!(is_within, "{figure} is not from {least} to {most}");
}
