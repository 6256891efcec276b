//! Launches of `CallCost`, and the check that Tracecast's trace holds their calls.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use serde::Deserialize;

use super::series::Series;
use crate::harness::product::{Node, Tree};
use crate::harness::{Execute, Jvm, Run};

/// What one launch prints. Times are for one call.
#[derive(Deserialize)]
pub struct Launch {
    /// Those that it made in requests.
    pub calls: u64,
    pub requests: u64,
    pub peak_kb: f64,
    process_ns: f64,
    pub all: Requests,
    pub fastest: Requests,
    pub slowest: Requests,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Requests {
    pub thread_ns: f64,
    /// The time of a loop of arithmetic that ran between them.
    pub gauge_ns: f64,
}

impl Launch {
    pub fn command(run: &Run, jvm: &Jvm) -> Command {
        jvm.class(&run.folder, "CallCost")
    }

    /// A tracer may print lines of its own.
    pub fn among(mut lines: impl Iterator<Item = impl AsRef<str>>) -> Result<Self> {
        let line = lines.find(|line| line.as_ref().starts_with(r#"{"calls""#));
        Ok(serde_json::from_str(line.context("the launch gave no figures")?.as_ref())?)
    }
}

/// The launches of one side.
#[derive(Default)]
pub struct CallCosts {
    /// A call's CPU time on its own thread, and in the whole process.
    pub thread: Series,
    pub process: Series,
    /// The percentage of the calls that the tracer recorded, and the bytes for each.
    pub kept: Series,
    pub bytes: Series,
}

impl CallCosts {
    pub fn launch(&mut self, run: &Run, jvm: &Jvm) -> Result<Launch> {
        Ok(self.note(Launch::among(Launch::command(run, jvm).read()?.lines())?))
    }

    pub fn note(&mut self, launch: Launch) -> Launch {
        self.thread.push(launch.all.thread_ns);
        self.process.push(launch.process_ns);
        launch
    }

    pub fn note_kept(&mut self, launch: &Launch, kept: u64, bytes: Option<u64>) -> Result<()> {
        ensure!(kept > 0, "the tracer recorded no calls");
        self.kept.push(100.0 * kept as f64 / launch.calls as f64);
        if let Some(bytes) = bytes {
            self.bytes.push(bytes as f64 / kept as f64);
        }
        Ok(())
    }

    /// A launch under Tracecast, with every call traced into [`trace`]. Returns the method's node.
    pub fn trace(&mut self, run: &Run, jvm: &Jvm, settings: &str) -> Result<(Launch, Node)> {
        let settings = format!("exact,include=Traced::call,root=Traced::request,{settings}");
        let flag = run.tracecast.agent_flag(&trace(run), settings.trim_end_matches(','));
        let launch = self.launch(run, &jvm.flag(flag))?;
        let tree: Tree = run.tracecast.json("tree", trace(run))?;
        let node = tree.nodes.into_iter().find(|node| node.method == "Traced::call");
        let node = node.context("the trace holds no calls")?;
        self.note_kept(&launch, node.calls.unwrap_or(0), Some(trace(run).metadata()?.len()))?;
        Ok((launch, node))
    }

    /// The same, but it fails unless the trace holds every call of the requests, and no more.
    pub fn trace_all(&mut self, run: &Run, jvm: &Jvm, settings: &str) -> Result<(Launch, Node)> {
        let (launch, node) = self.trace(run, jvm, settings)?;
        let (traced, made) = (node.calls.unwrap_or(0), launch.calls);
        ensure!(traced == made, "the trace holds {traced} of {made} calls");
        Ok((launch, node))
    }
}

pub fn trace(run: &Run) -> Utf8PathBuf {
    run.file("calls.tct")
}
