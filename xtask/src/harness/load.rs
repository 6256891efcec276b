//! The load generator.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{self, Child, ChildStdin, ChildStdout, Stdio};

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Execute, Jvm, Run, Server, scripts};

const QUICK: &str = "-XX:TieredStopAtLevel=1";

/// The options of one load. Each method gives a changed copy.
#[derive(Clone)]
pub struct Load {
    server: String,
    options: Vec<String>,
}

impl Load {
    /// The server's CPU time is watched, under its name.
    pub fn on(server: &Server) -> Self {
        let load = Self { server: server.name.clone(), options: Vec::new() };
        load.option("--port", server.port).watching(server)
    }

    pub fn watching(&self, server: &Server) -> Self {
        self.option("--watch", format!("{}={}", server.name, server.pid()))
    }

    pub fn option(&self, name: &str, value: impl ToString) -> Self {
        let mut load = self.clone();
        load.options.extend([name.to_owned(), value.to_string()]);
        load
    }

    /// Adds options whose values hold no blank, such as `--users 4 --duration 5s`.
    pub fn with(&self, options: impl AsRef<str>) -> Self {
        let mut load = self.clone();
        load.options.extend(options.as_ref().split_whitespace().map(String::from));
        load
    }

    /// Runs it in a JVM of its own, and fails if a request does.
    pub fn run(&self, run: &Run) -> Result<Report> {
        let json = run.file(&format!("{}.load.json", self.server));
        let load = self.option("--json", &json).option("--owner", process::id());
        let text = run.support().flag(QUICK).module("loadgen").args(load.options).read()?;
        Ok(Report { text, ..Report::read(&json)? })
    }
}

/// One JVM that makes load after load, so that it is warm in each.
pub struct Generator {
    child: Child,
    orders: ChildStdin,
    answers: BufReader<ChildStdout>,
    json: Utf8PathBuf,
}

impl Generator {
    pub fn start(run: &Run, jvm: &Jvm) -> Result<Self> {
        let mut java = jvm.flag(QUICK).class(scripts::jar("loadgen"), "harness.load.Series");
        java.args(["--lifetime", "1440m", "--owner", &process::id().to_string()]);
        java.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = java.spawn().with_context(|| super::process::missing(&java))?;
        let orders = child.stdin.take().context("no pipe")?;
        let answers = BufReader::new(child.stdout.take().context("no pipe")?);
        Ok(Self { child, orders, answers, json: run.file("generator.json") })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Failed requests are in the report, and are no error.
    pub fn run(&mut self, load: &Load) -> Result<Report> {
        self.begin(load)?;
        self.finish()
    }

    pub fn begin(&mut self, load: &Load) -> Result<()> {
        Ok(writeln!(self.orders, "{}", load.option("--json", &self.json).options.join("\t"))?)
    }

    /// Waits for the end of the load that was begun.
    pub fn finish(&mut self) -> Result<Report> {
        let mut answer = String::new();
        ensure!(self.answers.read_line(&mut answer)? > 0, "the load generator ended: see above");
        let first_error = Some(answer.trim_end().to_owned()).filter(|it| it != "ok");
        Ok(Report { first_error, ..Report::read(&self.json)? })
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        // These fail only if it is gone already.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// The part of the generator's JSON that is used here. `docs/internals/harness.md` describes the keys.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub sent: u64,
    pub errors: u64,
    pub measured: u64,
    pub throughput: Option<f64>,
    pub response: Response,
    pub transactions: BTreeMap<String, Transaction>,
    pub processes: BTreeMap<String, Process>,
    #[serde(skip)]
    pub first_error: Option<String>,
    /// The tables that it printed, if it had a JVM of its own.
    #[serde(skip)]
    pub text: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Response {
    pub mean_ns: Option<f64>,
    pub p95_ns: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Transaction {
    pub sent: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Process {
    pub cpu_ns: Option<f64>,
    pub busy_cores: Option<f64>,
    pub utilization: Option<f64>,
}

impl Report {
    fn read(file: &Utf8Path) -> Result<Self> {
        serde_json::from_slice(&fs::read(file)?).context("the load generator's JSON")
    }

    /// Fails if a request did.
    pub fn flawless(self) -> Result<Self> {
        match &self.first_error {
            Some(error) => bail!("{} of {} requests failed: {error}", self.errors, self.sent),
            None => Ok(self),
        }
    }

    pub fn cpu_ns(&self, server: &Server) -> Result<f64> {
        let cpu = self.processes.get(&server.name).and_then(|it| it.cpu_ns);
        cpu.with_context(|| format!("{} ended under load; {}", server.name, server.end_of_log()))
    }
}
