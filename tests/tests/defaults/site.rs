//! The programs that serve requests through the class `Site`.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tracecast_tests::{
    Jdk, Jvm, Process, Running, Trace, agent, compile, library, run, sources, tracecast,
};

/// The programs' classes come first.
pub fn class_path() -> Vec<PathBuf> {
    vec![compile(&sources("defaults"), 8, &[]), library("h2")]
}

pub fn program(jdk: &'static Jdk, class: &str) -> Jvm {
    jdk.jvm([class]).class_path(class_path()).flags(["-XX:TieredStopAtLevel=1"])
}

/// Returns once they are answered.
pub fn request(site: &mut Process, path: &str, times: u64) {
    site.send_line(&format!("{path} {times}"));
    site.await_line(&format!("done {path} "));
}

pub fn office() -> Jvm {
    program(Jdk::newest(), "Office").unchecked()
}

/// `Office`, with every call traced to `path`.
pub fn office_into(path: &Path, options: &str) -> Running {
    let (agent, path) = (agent().display(), path.display());
    office().flags([format!("-agentpath:{agent}=file={path},budget=off{options}")]).start()
}

pub fn status(jvm: &Process) -> Value {
    let output = run(tracecast().args(["status", &jvm.id().to_string(), "--format", "json"]));
    serde_json::from_str(&output.assert_success().stdout).unwrap()
}

#[track_caller]
pub fn transaction(trace: &Trace, name: &str) -> Value {
    let all = trace.list(&["summary"], "transactions");
    all.iter()
        .find(|it| it["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {all:?}"))
        .clone()
}
