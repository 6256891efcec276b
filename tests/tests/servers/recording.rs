//! A trace, and what the command shows of it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;
use tracecast_tests::{agent, run, scratch, tracecast};
use tracecast_trace::{Chunk, ChunkReader, Record};

/// Makes a request of each `plant` method in `programs/waits`.
pub const PLANTED: &str = r#"
root = ["Waits::plant*", "Holds::plant*", "HandOffs::plant*"]
include = ["Waits*", "Holds*", "HandOffs*", "Jobs*", "Meter*"]
"#;

pub struct Recording(TempDir);

/// What became of a request: its transaction, its status, and the exception that left it.
pub type Fate = (String, Option<u16>, Option<String>);

impl Recording {
    pub fn with_no_settings() -> Self {
        Self(scratch())
    }

    /// Under a budget, which requests keep their calls would depend on the machine's speed.
    pub fn of_every_call() -> Self {
        Self::with_settings("")
    }

    /// Every request keeps its calls.
    pub fn with_settings(toml: &str) -> Self {
        let recording = Self::with_no_settings();
        fs::write(recording.settings(), format!("budget = \"off\"\n{toml}")).unwrap();
        recording
    }

    fn settings(&self) -> PathBuf {
        self.0.path().join("settings.toml")
    }

    fn trace(&self) -> PathBuf {
        self.0.path().join("trace.tct")
    }

    pub fn flag(&self) -> String {
        let config = Some(self.settings()).filter(|path| path.exists());
        let config = config.map(|path| format!(",config={}", path.display())).unwrap_or_default();
        format!("-agentpath:{}=file={}{config}", agent().display(), self.trace().display())
    }

    /// Attaches to a running JVM, and changes none of its classes.
    pub fn of_stacks(pid: u32, work: impl FnOnce()) -> Self {
        Self::with_no_settings().at_stacks(pid, work)
    }

    pub fn at_stacks(self, pid: u32, work: impl FnOnce()) -> Self {
        self.at_level("stacks", pid, work)
    }

    pub fn at_level(self, level: &str, pid: u32, work: impl FnOnce()) -> Self {
        let mut start = tracecast();
        start.args(["start", &pid.to_string(), "--level", level, "-o"]).arg(self.trace());
        if self.settings().exists() {
            start.arg("--config").arg(self.settings());
        }
        run(&mut start).assert_success();
        work();
        run(tracecast().args(["stop", &pid.to_string()])).assert_success();
        self
    }

    pub fn records(&self) -> Vec<Record> {
        let chunks = ChunkReader::open(File::open(self.trace()).unwrap()).unwrap();
        let records =
            |chunk| if let Chunk::Records(records) = chunk { records } else { Vec::new() };
        chunks.flat_map(|chunk| records(chunk.unwrap().decode().unwrap())).collect()
    }

    pub fn text(&self, command: &str, arguments: &[&str]) -> String {
        let output = run(tracecast().arg(command).arg(self.trace()).args(arguments));
        output.assert_success().stdout.clone()
    }

    pub fn json(&self, command: &str, arguments: &[&str]) -> Value {
        let arguments = [arguments, &["--format", "json"]].concat();
        serde_json::from_str(&self.text(command, &arguments)).unwrap()
    }

    /// It is printed too.
    pub fn summary(&self) -> Value {
        println!("{}", self.text("summary", &[]));
        self.json("summary", &[])
    }

    /// Every request, the slowest first.
    pub fn requests(&self) -> Vec<Value> {
        list(&self.json("slow", &["-n", "1000000"])["slowest"]).to_vec()
    }

    /// How many requests had each fate. All must be whole.
    pub fn fates(&self) -> BTreeMap<Fate, usize> {
        tally(self.requests().iter().map(|request| {
            assert_eq!(request["state"], "whole", "{request}");
            let status = request["status"].as_u64().map(|status| status as u16);
            let exception = request["exception"].as_str().map(str::to_owned);
            (text(&request["transaction"]).to_owned(), status, exception)
        }))
    }

    /// The nodes of all trees that probes recorded.
    pub fn nodes(&self) -> Vec<Value> {
        list(&self.json("tree", &["--no-samples"])["nodes"]).to_vec()
    }

    /// How often one run of `caller` calls each transaction.
    pub fn called_by(&self, caller: &str) -> Vec<(String, f64)> {
        let profiles = self.json("profile", &[]);
        let calls = list(&row(&profiles["profiles"], "name", caller)["calls"]).iter();
        calls.map(|call| (text(&call["transaction"]).to_owned(), number(&call["count"]))).collect()
    }

    /// Everything in the trace, decompressed.
    pub fn decoded(&self) -> String {
        let chunks = ChunkReader::open(File::open(self.trace()).unwrap()).unwrap();
        let show = |chunk| match chunk {
            Chunk::Records(records) => format!("{records:?}"),
            Chunk::Requests(entries) => format!("{:?}", Vec::from_iter(entries.iter())),
        };
        chunks.map(|chunk| show(chunk.unwrap().decode().unwrap())).collect()
    }
}

pub fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("no list: {value}"))
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("no text: {value}"))
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("no number: {value}"))
}

/// The first row whose `key` is `name`.
#[track_caller]
pub fn row<'a>(rows: &'a Value, key: &str, name: &str) -> &'a Value {
    let found = list(rows).iter().find(|row| row[key] == name);
    found.unwrap_or_else(|| panic!("no {key} is {name}: {rows}"))
}

/// The sum of `key` over a method's nodes in a transaction's tree.
pub fn total(nodes: &[Value], transaction: &str, method: &str, key: &str) -> f64 {
    let is_it = |node: &&Value| node["transaction"] == transaction && node["method"] == method;
    nodes.iter().filter(is_it).map(|node| number(&node[key])).sum()
}

/// Prints a time beside the true one, and demands that it is within 10% of it.
#[track_caller]
pub fn assert_recovered(what: &str, shown_ns: f64, true_ns: f64) {
    let error = (shown_ns / true_ns - 1.0) * 100.0;
    let line = format!(
        "{what}: {:.2} ms shown, {:.2} ms true, {error:+.1}%",
        shown_ns / 1e6,
        true_ns / 1e6
    );
    println!("{line}");
    assert!(error.abs() < 10.0, "{line}");
}
