//! The stage that traces and measures. One JVM does both, in turns of a few seconds, so that the
//! host's changes of speed fall on both alike.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use camino::Utf8Path;
use procfs::{CpuInfo, Current};

use super::experiment::{Basis, Experiment, Round, Subject, Turn};
use super::postgres::Postgres;
use super::{Options, progress};
use crate::harness::load::Load;
use crate::harness::{App, Execute, Jdk, Run, Server};
use crate::measure::pinned::{Pinned, SATURATING_USERS};

/// In percent of the top throughput.
const POINTS: [u32; 5] = [15, 30, 50, 70, 85];
const STEADY: u32 = 30;
const RAMP: [u32; 6] = [10, 20, 30, 40, 50, 60];
/// The agent reads the process's CPU time once a second, and only whole seconds of load count.
const STEADY_LENGTH: Duration = Duration::from_millis(4100);
const STEP_LENGTH: Duration = Duration::from_secs(1);
const POINT_LENGTH: Duration = Duration::from_millis(1200);
/// The users connect and log in.
const LEAD: &str = "--warmup 300ms";
/// A slow server's turns last until so many are due, on average.
const LEAST_REQUESTS: f64 = 20.0;
/// The most that warming up may take of the time.
const WARM_UP_SHARE: f64 = 0.4;

struct Turns<'a> {
    pinned: Pinned<'a>,
    server: &'a Server,
    load: Load,
    /// Of `tracecast start`.
    flags: Vec<String>,
    /// What loads are shares of. It serves for nothing else.
    top: f64,
    seed: u32,
}

/// It makes as many pairs of rounds as end in the time, and at least one.
pub fn stage(run: &Run, options: &Options, subject: Subject, out: &Utf8Path) -> Result<()> {
    let jdk = suited_jdk(run, subject.app)?;
    // Lower thresholds bring the rarer requests to their final code within the warm-up.
    let mut pinned = Pinned::new(run, subject.app, &jdk, &["-XX:CompileThresholdScaling=0.25"])?;
    let (began, time) = (Instant::now(), Duration::from_secs(60 * options.minutes));
    let postgres =
        subject.on_postgres.then(|| Postgres::start(run, pinned.support_core)).transpose()?;
    progress(subject, "warming up");
    let server = start_warm(&mut pinned, postgres.as_ref(), time.mul_f64(WARM_UP_SHARE).as_secs())?;

    let database =
        postgres.as_ref().map(Postgres::pid).or(pinned.database.as_ref().map(Server::pid));
    let mut flags = vec![format!("--watch=client:{}", pinned.generator.pid())];
    flags.extend(database.map(|pid| format!("--watch=database:{pid}")));
    flags.extend(options.level.iter().map(|level| format!("--level={level}")));
    let load = subject.app.load(&server).with("--timeout 20s");
    let mut turns = Turns { pinned, server: &server, load, flags, top: 0.0, seed: 0 };
    // The first recording loads the agent, and may change classes.
    turns.traced(&run.file("first.tct"), |it| it.turn("--users 3 --duration 3s"))?;
    turns.top = turns.pinned.top_throughput(&turns.load)?;

    fs::create_dir_all(out)?;
    let loads = POINTS.map(|percent| (percent, turns.rate(percent))).into();
    let mut experiment = Experiment { subject, machine: machine(&jdk)?, loads, rounds: Vec::new() };
    let mut pair = Duration::ZERO;
    while experiment.rounds.is_empty() || began.elapsed() + pair < time {
        let pair_began = Instant::now();
        for _ in 0..2 {
            let number = experiment.rounds.len() + 1;
            progress(subject, &format!("round {number}"));
            experiment.rounds.push(turns.round(out, number)?);
        }
        experiment.write(out)?;
        pair = pair_began.elapsed();
    }
    Ok(())
}

fn start_warm(pinned: &mut Pinned, postgres: Option<&Postgres>, seconds: u64) -> Result<Server> {
    // Netty's requests are counted only by hooks, which a default recording then takes.
    let agent = (pinned.app == App::Keycloak).then_some("paused");
    let Some(postgres) = postgres else { return pinned.start_warm("server", agent, seconds) };
    pinned.database = None;
    let mut command = pinned.command(None);
    command.args(pinned.app.options_for_load()).args(["--jdbc-url", &postgres.jdbc_url()]);
    let server = Server::start(pinned.run, "server", &mut command)?;
    pinned.warm_up(&[(&server, pinned.app.load(&server))], seconds)?;
    Ok(server)
}

/// The default one, or else the newest that the application runs on.
fn suited_jdk(run: &Run, app: App) -> Result<Jdk> {
    if app.jdks().contains(&run.jdk.version) {
        return Ok(run.jdk.clone());
    }
    let older = (*app.jdks().start()..run.jdk.version).rev().filter(|it| app.jdks().contains(it));
    let mut found = older.filter_map(Jdk::find);
    found
        .next()
        .with_context(|| format!("{app} does not run on JDK {}: set JAVA_HOME", run.jdk.version))
}

fn machine(jdk: &Jdk) -> Result<String> {
    let (_, version) = jdk.jvm().command().arg("-version").read_both()?;
    let processors = CpuInfo::current()?;
    let processor = processors.model_name(0).unwrap_or("an unnamed processor");
    Ok(format!("{}; {processor}", version.lines().next().unwrap_or_default()))
}

impl Turns<'_> {
    fn rate(&self, percent: u32) -> f64 {
        (self.top * f64::from(percent) / 10.0).round() / 10.0
    }

    /// Saturation lies between the two recordings, since the finest aim is for that.
    fn round(&mut self, out: &Utf8Path, number: usize) -> Result<Round> {
        let (began, compiled) = (Instant::now(), self.server.compiler_seconds()?);
        let steady =
            self.traced(&Basis::Steady.trace(out, number), |it| it.at(&[STEADY], STEADY_LENGTH))?;
        let top = self.turn(&format!("--users {SATURATING_USERS} {LEAD} --duration 2s"))?;
        let ramp = self.traced(&Basis::Ramp.trace(out, number), |it| it.at(&RAMP, STEP_LENGTH))?;
        let points = POINTS.iter().map(|&percent| self.at(&[percent], POINT_LENGTH));
        let points = points.collect::<Result<_>>()?;
        let compiled = self.server.compiler_seconds()? - compiled;
        let compilers = compiled.max(0.0) / began.elapsed().as_secs_f64();
        Ok(Round { traced: [steady, ramp], points, top, compilers })
    }

    fn traced<T>(&mut self, trace: &Utf8Path, work: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        let tracecast = &self.pinned.run.tracecast;
        tracecast.start(
            self.server,
            trace,
            &Vec::from_iter(self.flags.iter().map(String::as_str)),
        )?;
        let outcome = work(self)?;
        tracecast.require_tracing(self.server)?;
        tracecast.stop(self.server)?;
        Ok(outcome)
    }

    /// One load, with a `step` at each percentage. Its users connect and log in only once.
    fn at(&mut self, percents: &[u32], step: Duration) -> Result<Turn> {
        let rates = Vec::from_iter(percents.iter().map(|&it| self.rate(it).max(0.1)));
        let step = step.max(Duration::from_secs_f64(LEAST_REQUESTS / rates[0]));
        let millis = step.as_millis() * rates.len() as u128;
        let rates = Vec::from_iter(rates.iter().map(f64::to_string)).join(",");
        self.turn(&format!("--rate {rates} {LEAD} --duration {millis}ms"))
    }

    fn turn(&mut self, options: &str) -> Result<Turn> {
        self.seed += 1;
        let load = self.load.with(options).option("--seed", self.seed);
        let before = self.server.cpu_time()?;
        let report = self.pinned.generator.run(&load)?.flawless()?;
        let cpu = self.server.cpu_time()? - before;
        let known =
            |figure: Option<f64>| figure.with_context(|| format!("no request in {options}"));
        Ok(Turn {
            requests: report.measured as f64,
            throughput: known(report.throughput)?,
            mean_ns: known(report.response.mean_ns)?,
            p95_ns: known(report.response.p95_ns)?,
            cpu_ns: cpu.as_nanos() as f64 / report.sent as f64,
        })
    }
}
