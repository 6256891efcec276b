//! `CallCost` under each peer, which instruments the same two methods as Tracecast does.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use serde_json::{Value, json};

use super::calls::{CallCosts, Launch};
use crate::harness::peers::{Glowroot, OpenTelemetry};
use crate::harness::{Execute, Jdk, Jvm, Run};

// Probes in Java need longer for the compiler, and the most where they are many classes.
const JFR_LAUNCH: &str = "-Dcalls.warmUp=800";
const LONG_LAUNCH: [&str; 2] = ["-Dcalls.warmUp=2000", "-Dcalls.measure=1000"];

/// Each method makes one launch, and counts what the peer recorded.
pub struct PeerLaunch<'a> {
    pub run: &'a Run,
    pub jdk: &'a Jdk,
    /// The peer's jar or library.
    pub agent: &'a Utf8Path,
    pub costs: &'a mut CallCosts,
}

impl PeerLaunch<'_> {
    pub fn jfr_trace(&mut self) -> Result<()> {
        let jvm = self.under_jfr("jdk.MethodTrace", "stackTrace=false");
        self.launch_to_jfr_file(&jvm)
    }

    pub fn jfr_timing(&mut self) -> Result<()> {
        let jvm = self.under_jfr("jdk.MethodTiming", "period=endChunk");
        let launch = self.costs.launch(self.run, &jvm)?;
        let file = self.run.file("calls.jfr");
        let mut print = command!(self.jdk.tool("jfr"), "print", "--json", "--events");
        let printed: Value = print.args(["jdk.MethodTiming", file.as_str()]).json()?;
        let events = printed["recording"]["events"].as_array().into_iter().flatten();
        let totals = events.map(|it| &it["values"]).filter(|it| it["method"]["name"] == "call");
        let calls = totals.filter_map(|it| it["invocations"].as_u64()).max();
        fs::remove_file(file)?;
        self.costs.note_kept(&launch, calls.unwrap_or(0), None)
    }

    /// It cannot leave out the stack, so it is given the shortest.
    pub fn async_profiler(&mut self) -> Result<()> {
        let options = "start,trace=Traced.call,trace=Traced.request,jstackdepth=1,jfr";
        let flag =
            format!("-agentpath:{}={options},file={}", self.agent, self.run.file("calls.jfr"));
        self.launch_to_jfr_file(&self.jdk.jvm().flag(flag))
    }

    /// Its binary files cost less than its default, text. Their records have one size, and name no
    /// method but by a number.
    pub fn kieker(&mut self) -> Result<()> {
        const RECORD_BYTES: u64 = 56;
        const PACKAGE: &str = "kieker.monitoring.writer.filesystem";
        let folder = self.run.empty_folder("kieker")?;
        let jvm = self.jdk.jvm().flags(LONG_LAUNCH).flags([
            format!("-javaagent:{}", self.agent),
            "-Dnet.bytebuddy.experimental=true".into(),
            format!("-D{PACKAGE}.FileWriter.customStoragePath={folder}"),
            format!("-D{PACKAGE}.FileWriter.maxEntriesInFile=10000000"),
            format!("-D{PACKAGE}.FileWriter.logStreamHandler={PACKAGE}.BinaryLogStreamHandler"),
        ]);
        let mut java = Launch::command(self.run, &jvm);
        let output = java.env("KIEKER_SIGNATURES_INCLUDE", "Traced").read()?;
        let launch = self.costs.note(Launch::among(output.lines())?);
        let files = folder.read_dir_utf8()?.next().context("Kieker wrote nothing")??.into_path();
        let names = fs::read_to_string(files.join("kieker.map"))?;
        ensure!(names.contains("Traced.call("), "Kieker recorded no calls");
        let mut bytes = 0;
        for file in files.read_dir_utf8()? {
            let file = file?;
            bytes +=
                if file.path().extension() == Some("bin") { file.metadata()?.len() } else { 0 };
        }
        fs::remove_dir_all(folder)?;
        let calls = (bytes / RECORD_BYTES).saturating_sub(launch.requests);
        self.costs.note_kept(&launch, calls, Some(bytes))
    }

    /// Its default queue of 2,048 spans would drop most of them. The sink's CPU time is not counted.
    pub fn open_telemetry(&mut self) -> Result<()> {
        let peer = OpenTelemetry::prepare(self.run, self.agent)?;
        let jvm = self.jdk.jvm().flags(LONG_LAUNCH).flags(&peer.flags).flags([
            "-Dotel.instrumentation.methods.include=Traced[call,request]",
            "-Dotel.bsp.max.queue.size=1000000",
            "-Dotel.bsp.max.export.batch.size=8192",
        ]);
        let launch = self.costs.launch(self.run, &jvm)?;
        self.costs.note_kept(&launch, peer.spans("internal Traced.call")?, Some(peer.bytes()?))
    }

    /// A timer gives a count and a total in each request. Its totals are asked for while the JVM
    /// runs, which it does until its input ends. This version cannot parse the classes of JDK 25,
    /// so it runs on 17 if there is one.
    pub fn glowroot(&mut self) -> Result<()> {
        let peer = Glowroot::prepare(self.run, self.agent)?;
        let config = json!({"instrumentation": [
            {"className": "Traced", "methodName": "request", "methodParameterTypes": [".."],
             "captureKind": "transaction", "transactionType": "Calls",
             "transactionNameTemplate": "request", "timerName": "request"},
            {"className": "Traced", "methodName": "call", "methodParameterTypes": [".."],
             "captureKind": "timer", "timerName": "call"},
        ]});
        fs::write(peer.folder.join("config.json"), config.to_string())?;
        let jvm = Jdk::find(17).as_ref().unwrap_or(self.jdk).jvm();
        let jvm = jvm.flags(LONG_LAUNCH).flags(&peer.flags).flag("-Dcalls.stay=true");
        let mut java = Launch::command(self.run, &jvm);
        let mut child = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.as_mut().context("no pipe")?).lines();
        let outcome = Launch::among(lines.map_while(Result::ok)).and_then(|launch| {
            Ok((launch, peer.ask("transaction/average?auto-refresh=false", "Calls")?))
        });
        child.wait_with_output()?;
        let (launch, answer) = outcome?;
        let launch = self.costs.note(launch);
        self.costs.note_kept(&launch, timer_count(&answer).unwrap_or(0), None)
    }

    fn under_jfr(&self, event: &str, setting: &str) -> Jvm {
        let file = self.run.file("calls.jfr");
        let settings = ["enabled=true", "filter=Traced::call;Traced::request", setting];
        self.jdk.jvm().flag(JFR_LAUNCH).flag(jfr_flag(&file, event, &settings))
    }

    /// The file has an event for each call, and one for each request.
    fn launch_to_jfr_file(&mut self, jvm: &Jvm) -> Result<()> {
        let (launch, file) = (self.costs.launch(self.run, jvm)?, self.run.file("calls.jfr"));
        let calls = method_traces(self.jdk, &file)?.saturating_sub(launch.requests);
        self.costs.note_kept(&launch, calls, Some(file.metadata()?.len()))?;
        Ok(fs::remove_file(file)?)
    }
}

/// Of the timer named `call`, wherever it is among Glowroot's nested ones.
fn timer_count(value: &Value) -> Option<u64> {
    match value {
        Value::Object(_) if value["name"] == "call" => value["count"].as_u64(),
        Value::Object(fields) => fields.values().find_map(timer_count),
        Value::Array(items) => items.iter().find_map(timer_count),
        _ => None,
    }
}

/// The JVM flag that has JFR record one event and nothing else.
pub fn jfr_flag(file: &Utf8Path, event: &str, settings: &[&str]) -> String {
    let settings: Vec<_> = settings.iter().map(|it| format!("+{event}#{it}")).collect();
    format!(
        "-XX:StartFlightRecording:settings=none,maxsize=0,filename={file},{}",
        settings.join(",")
    )
}

/// How many calls a JFR file holds.
pub fn method_traces(jdk: &Jdk, file: &Utf8Path) -> Result<u64> {
    let summary = command!(jdk.tool("jfr"), "summary", file).read()?;
    let mut words = summary.split_whitespace().skip_while(|&word| word != "jdk.MethodTrace");
    Ok(words.nth(1).context("JFR's file has no method traces")?.parse()?)
}
