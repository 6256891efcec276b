//! The `tracecast` command, and the parts of its JSON that are read here.
//!
//! It is run as a program, so that `TRACECAST` can name any build, an older one too.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tracecast_control::protocol::Status;

use super::load::Response;
use super::{Execute, Server, scripts};

pub struct Tracecast {
    pub binary: Utf8PathBuf,
    agent: String,
}

impl Tracecast {
    /// Makes the release build, unless `TRACECAST` names a binary.
    pub fn build() -> Result<Self> {
        let binary = Utf8PathBuf::from(scripts::call("build_tracecast", &[])?);
        let agent = command!(binary, "agent-path").read()?.trim_end().to_owned();
        Ok(Self { binary, agent })
    }

    /// The JVM flag that traces into `file`, with these further settings.
    pub fn agent_flag(&self, file: &Utf8Path, settings: &str) -> String {
        let file = file.as_str().replace(',', r"\,");
        let comma = if settings.is_empty() { "" } else { "," };
        format!("-agentpath:{}=file={file},overwrite{comma}{settings}", self.agent)
    }

    /// A subcommand on a trace, a model or a process id.
    pub fn on(&self, subcommand: &str, subject: impl ToString) -> Command {
        command!(self.binary, subcommand, subject)
    }

    pub fn json<T: DeserializeOwned>(&self, subcommand: &str, subject: impl ToString) -> Result<T> {
        self.on(subcommand, subject).args(JSON).json()
    }

    pub fn info(&self, trace: &Utf8Path) -> Result<Info> {
        self.json("info", trace)
    }

    pub fn start(&self, server: &Server, trace: &Utf8Path, flags: &[&str]) -> Result<()> {
        let mut start = self.on("start", server.pid());
        start.args(["--overwrite", "-o", trace.as_str()]).args(flags).read().map(drop)
    }

    /// A trace that has stopped by itself costs nothing, which would pass for a good result.
    pub fn require_tracing(&self, server: &Server) -> Result<()> {
        let Status { tracing, failure, .. } = self.json("status", server.pid())?;
        ensure!(tracing, "{} is no longer traced: {}", server.name, failure.unwrap_or_default());
        Ok(())
    }

    pub fn stop(&self, server: &Server) -> Result<()> {
        self.on("stop", server.pid()).read().map(drop)
    }
}

pub const JSON: [&str; 2] = ["--format", "json"];

#[derive(Deserialize)]
pub struct Info {
    pub samples: u64,
    pub requests: u64,
    pub sampled_requests: u64,
    pub calls: Option<u64>,
    pub truncated: bool,
    pub damaged_chunks: u64,
    pub coverage: Option<Coverage>,
    pub level: Option<String>,
    pub overhead: Option<Overhead>,
    traces: Vec<Recording>,
}

impl Info {
    /// In milliseconds since 1970.
    pub fn started_ms(&self) -> Result<u64> {
        Ok(self.traces.first().context("there is no trace")?.started_ns / 1_000_000)
    }
}

#[derive(Deserialize)]
struct Recording {
    started_ns: u64,
}

#[derive(Deserialize)]
pub struct Coverage {
    pub requests: u64,
    pub request_cpu_ns: f64,
    pub lost_cpu_ns: f64,
}

#[derive(Deserialize)]
pub struct Overhead {
    pub share: Option<f64>,
}

#[derive(Deserialize)]
pub struct Summary {
    pub requests: u64,
    pub transactions: Vec<Transaction>,
}

#[derive(Deserialize)]
pub struct Transaction {
    pub name: String,
    pub requests: u64,
    pub mean_wall_ns: Option<f64>,
}

#[derive(Deserialize)]
pub struct Tree {
    pub nodes: Vec<Node>,
}

#[derive(Deserialize)]
pub struct Node {
    pub method: String,
    /// `None` for a sampled method.
    pub calls: Option<u64>,
    #[serde(default)]
    pub self_metrics: BTreeMap<String, Option<f64>>,
}

#[derive(Clone, Deserialize)]
pub struct Forecast {
    pub throughput: Option<f64>,
    pub response: Response,
    nodes: BTreeMap<String, NodeForecast>,
}

impl Forecast {
    pub fn utilization(&self, node: &str) -> Option<f64> {
        self.nodes.get(node)?.utilization
    }
}

#[derive(Clone, Deserialize)]
struct NodeForecast {
    utilization: Option<f64>,
}
