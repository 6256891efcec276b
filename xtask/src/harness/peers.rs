//! The tools that Tracecast is compared with: fetching them, and running a JVM under one.

use std::env::consts::ARCH;
use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use tempfile::TempDir;

use super::{Execute, Run, Server, scripts, since_1970};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    AsyncProfiler,
    Glowroot,
    Kieker,
    OpenTelemetry,
}

impl Peer {
    fn artifact(self) -> &'static str {
        match self {
            Self::AsyncProfiler => "tools.profiler:async-profiler:4.6:jar",
            Self::Glowroot => "org.glowroot:glowroot-agent:0.14.0-beta.2:zip:dist",
            Self::Kieker => "net.kieker-monitoring:kieker:2.0.2:jar:bytebuddy",
            Self::OpenTelemetry => "io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0:jar",
        }
    }

    /// Where its agent is, if the artifact is an archive that holds it.
    fn unpacked(self) -> Option<String> {
        let machine = ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
        match self {
            Self::AsyncProfiler => Some(format!("linux-{machine}/libasyncProfiler.so")),
            Self::Glowroot => Some("glowroot/glowroot.jar".into()),
            Self::Kieker | Self::OpenTelemetry => None,
        }
    }

    /// Its jar or library, which Maven fetches the first time. If that fails, it says so.
    pub fn fetch(self, run: &Run) -> Option<Utf8PathBuf> {
        let artifact = self.artifact();
        let folder = scripts::harness("target/peers").join(artifact.replace(':', "-"));
        let file = folder.join(self.unpacked().as_deref().unwrap_or("agent.jar"));
        if !folder.exists()
            && let Err(error) = self.download(run, &folder)
        {
            eprintln!("warning: {error:#}");
        }
        if !file.is_file() {
            println!("SKIPPED: Maven could not fetch {artifact} for this machine");
        }
        file.is_file().then_some(file)
    }

    /// The folder appears whole or not at all.
    fn download(self, run: &Run, folder: &Utf8Path) -> Result<()> {
        let parent = scripts::harness("target/peers");
        fs::create_dir_all(&parent)?;
        let partial = TempDir::new_in(parent)?;
        let artifact = format!("-Dartifact={}", self.artifact());
        let output = format!("-DoutputDirectory={}", partial.path().display());
        scripts::call(
            "harness_maven",
            &["--non-recursive", "dependency:copy", &artifact, &output],
        )?;
        let file = fs::read_dir(&partial)?.next().context("Maven left no file")??.path();
        match self.unpacked() {
            Some(_) => {
                command!(run.jdk.tool("jar"), "xf").arg(file).current_dir(&partial).show()?
            }
            None => fs::rename(file, partial.path().join("agent.jar"))?,
        }
        Ok(fs::rename(&partial, folder)?)
    }
}

/// Glowroot for one JVM, at its default settings but for addresses and folders.
pub struct Glowroot {
    pub flags: Vec<String>,
    pub folder: Utf8PathBuf,
}

impl Glowroot {
    pub fn prepare(run: &Run, jar: &Utf8Path) -> Result<Self> {
        let folder = run.empty_folder("glowroot")?;
        let admin = r#"{"web": {"bindAddress": "127.0.0.1", "port": 0}}"#;
        fs::write(folder.join("admin.json"), admin)?;
        let mut flags = vec![format!("-javaagent:{jar}")];
        flags.extend(
            ["conf", "data", "log", "tmp"].map(|it| format!("-Dglowroot.{it}.dir={folder}")),
        );
        Ok(Self { flags, folder })
    }

    /// Its UI's answer about the last hour. The JVM must still be running.
    pub fn ask(&self, query: &str, transaction_type: &str) -> Result<Value> {
        // It starts its UI in the background.
        let port = wait_for("Glowroot's UI", 60, || self.port())?;
        let now = since_1970().as_secs();
        let (from, to) = ((now - 3600) * 1000, (now + 120) * 1000);
        let subject = format!("agent-rollup-id=&transaction-type={transaction_type}");
        let url = format!("http://127.0.0.1:{port}/backend/{query}&{subject}&from={from}&to={to}");
        let mut curl = command!("curl", "--silent", "--show-error", "--fail", "--compressed");
        curl.args(["--noproxy", "*", "--max-time", "60", &url]).json()
    }

    fn port(&self) -> Result<Option<u16>> {
        for entry in self.folder.read_dir_utf8()? {
            let path = entry?.into_path();
            if path.extension() == Some("log")
                && let Some((_, rest)) =
                    fs::read_to_string(path)?.split_once("UI listening on 127.0.0.1:")
            {
                return Ok(rest
                    .split(|c: char| !c.is_ascii_digit())
                    .next()
                    .and_then(|it| it.parse().ok()));
            }
        }
        Ok(None)
    }

    pub fn require_requests(&self) -> Result<()> {
        wait_for("a request in Glowroot", 15, || {
            let answer = self.ask("transaction/summaries?sort-order=total-time&limit=1", "Web")?;
            Ok(answer["overall"]["transactionCount"].as_u64().filter(|&count| count > 0).map(drop))
        })
    }
}

/// OpenTelemetry for one JVM, at its default settings, and the sink that gets its spans.
pub struct OpenTelemetry {
    pub flags: Vec<String>,
    sink: Server,
}

impl OpenTelemetry {
    pub fn prepare(run: &Run, jar: &Utf8Path) -> Result<Self> {
        if !run.file("SpanSink.class").exists() {
            run.compile("SpanSink")?;
        }
        let sink = Server::start(run, "sink", &mut run.support().class(&run.folder, "SpanSink"))?;
        let endpoint = format!("-Dotel.exporter.otlp.endpoint=http://127.0.0.1:{}", sink.port);
        let mut flags = vec![format!("-javaagent:{jar}"), endpoint];
        // These are off by default too. Each would ask the network where the JVM runs.
        let clouds = ["aws", "azure", "gcp"];
        flags.extend(clouds.map(|it| format!("-Dotel.resource.providers.{it}.enabled=false")));
        Ok(Self { flags, sink })
    }

    /// How many spans have reached the sink whose kind and name start with `start`.
    pub fn spans(&self, start: &str) -> Result<u64> {
        self.total("spans ", start)
    }

    pub fn bytes(&self) -> Result<u64> {
        self.total("bytes ", "")
    }

    /// Adds up the sink's lines, which are a word, a count, and what was counted.
    fn total(&self, word: &str, start: &str) -> Result<u64> {
        let log = self.sink.log()?;
        let lines = log.lines().filter_map(|line| line.strip_prefix(word));
        let counts = lines.map(|line| line.split_once(' ').unwrap_or((line, "")));
        counts.filter(|(_, what)| what.starts_with(start)).map(|it| Ok(it.0.parse::<u64>()?)).sum()
    }

    pub fn require_requests(&self) -> Result<()> {
        // It exports every 5 s.
        wait_for("a request in OpenTelemetry", 15, || Ok((self.spans("server")? > 0).then_some(())))
    }
}

fn wait_for<T>(what: &str, seconds: u64, look: impl Fn() -> Result<Option<T>>) -> Result<T> {
    let began = Instant::now();
    loop {
        if let Some(found) = look()? {
            return Ok(found);
        }
        ensure!(began.elapsed().as_secs() < seconds, "{what} did not appear in {seconds} s");
        sleep(Duration::from_millis(250));
    }
}

/// Attaches async-profiler, at its default settings, and returns its CPU samples as folded stacks.
pub fn profile(run: &Run, library: &Utf8Path, server: &Server, length: Duration) -> Result<String> {
    let file = run.empty_folder("async-profiler")?.join("stacks");
    server.load_agent(library, "start,event=cpu")?;
    sleep(length);
    server.load_agent(library, &format!("stop,collapsed,dot,file={file}"))?;
    let stacks = fs::read_to_string(file)?;
    ensure!(!stacks.is_empty(), "async-profiler took no samples; {}", server.end_of_log());
    Ok(stacks)
}
