//! Keeps Tomcat under load while tracing starts, stops and rotates, and the application is
//! redeployed.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::harness::load::Load;
use crate::harness::{Execute, Run, Server, alongside};
use crate::measure::series::Series;

/// The kinds of recording, which take turns.
const SETTINGS: [&str; 5] = [
    "",
    "--rotate 1s --keep 1mb",
    "--level calls --slow 5ms --timing sampled",
    "--level hooks --task memory",
    "--root sample.servlets.Work::perform",
];
const REQUESTS: &str = "--get item=4:/items/{1..999} --get work=2:/work --get async=1:/async/complete \
    --get future=1:/handoff/future --get serialize=1:/serialize";
// The most that the last third of the run may hold over the second.
const MEMORY_SLACK: f64 = 0.05;
const DESCRIPTOR_SLACK: f64 = 4.0;

/// Switch tracing on a loaded Tomcat, and fail if a request does, or if memory or descriptors grow
#[derive(clap::Args)]
pub struct Options {
    #[arg(default_value_t = 15, value_parser = clap::value_parser!(u64).range(1..=9999))]
    minutes: u64,
}

struct Recording {
    settings: &'static str,
    requests: u64,
    files: usize,
}

/// What the server holds after a full collection.
struct Held {
    megabytes: f64,
    descriptors: f64,
}

pub fn run(&Options { minutes }: &Options) -> Result<()> {
    let run = &Run::begin(&["servlets-tomcat", "loadgen"])?;
    let jvm =
        run.jdk.jvm().flags(["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC"]);
    let options = ["--redeploy-every", "7s", "--lifetime", &format!("{}m", 2 * minutes + 5)];
    let tomcat = &Server::start(run, "tomcat", jvm.module("servlets-tomcat").args(options))?;

    let (recordings, is_over) = (Mutex::new(Vec::new()), AtomicBool::new(false));
    let recorded = || recordings.lock().expect("nothing panics under this lock");
    let switch = || {
        for settings in SETTINGS.iter().cycle().take_while(|_| !is_over.load(Ordering::Relaxed)) {
            let recording =
                record(run, tomcat, settings).with_context(|| format!("with `{settings}`"))?;
            recorded().push(recording);
        }
        Ok(())
    };
    let held = alongside(switch, |has_failed| {
        let held = load(run, tomcat, minutes, has_failed, &|| recorded().len());
        is_over.store(true, Ordering::Relaxed);
        held
    })?;

    let log = tomcat.log()?;
    let complaints: Vec<_> = log.lines().filter(|line| line.contains("tracecast: ")).collect();
    ensure!(complaints.is_empty(), "the agent complained:\n{}", complaints.join("\n"));
    for settings in SETTINGS {
        let has_requests = recorded().iter().any(|it| it.settings == settings && it.requests > 0);
        ensure!(has_requests, "no recording with `{settings}` holds a request");
    }
    ensure!(recorded().iter().any(|it| it.files > 1), "no trace was rotated");
    ensure!(deployments(tomcat)? > 1, "the application was not redeployed");
    judge(&held)
}

/// Traces for 5 s, and checks the trace.
fn record(run: &Run, tomcat: &Server, settings: &'static str) -> Result<Recording> {
    let folder = run.empty_folder("traces")?;
    let flags: Vec<_> = settings.split_whitespace().collect();
    run.tracecast.start(tomcat, &folder.join("soak.tct"), &flags)?;
    sleep(Duration::from_secs(5));
    // After the last kind, the next turn begins with no probes again.
    let restore = (SETTINGS.last() == Some(&settings)).then_some("--restore");
    run.tracecast.on("stop", tomcat.pid()).args(restore).read()?;
    let info = run.tracecast.info(&folder)?;
    ensure!(!info.truncated, "the trace is cut short");
    ensure!(info.damaged_chunks == 0, "the trace is damaged");
    Ok(Recording { settings, requests: info.requests, files: folder.read_dir()?.count() })
}

/// The load comes in periods, and the server is weighed after each.
fn load(
    run: &Run,
    tomcat: &Server,
    minutes: u64,
    has_failed: &dyn Fn() -> bool,
    recordings: &dyn Fn() -> usize,
) -> Result<Vec<Held>> {
    let period = if minutes < 9 { 20 } else { 60 };
    let load =
        Load::on(tomcat).with(REQUESTS).with(format!("--rate 200 --users 8 --duration {period}s"));
    let mut held = Vec::new();
    println!("seconds  requests  recordings  deployments  private MB  descriptors");
    for seconds in (1..=minutes * 60 / period).map(|it| it * period).take_while(|_| !has_failed()) {
        let requests = load.run(run).with_context(|| tomcat.end_of_log())?.measured;
        tomcat.jcmd("GC.run")?;
        let (megabytes, descriptors) = (tomcat.private_megabytes()?, tomcat.descriptors()? as f64);
        let (recordings, deployments) = (recordings(), deployments(tomcat)?);
        println!(
            "{seconds:7}  {requests:8}  {recordings:10}  {deployments:11}  {megabytes:10.0}  {descriptors:11}"
        );
        held.push(Held { megabytes, descriptors });
    }
    Ok(held)
}

fn deployments(tomcat: &Server) -> Result<usize> {
    Ok(tomcat.log()?.lines().filter(|line| line.starts_with("deployed")).count())
}

fn judge(held: &[Held]) -> Result<()> {
    let thirds = [&held[held.len() / 3..held.len() * 2 / 3], &held[held.len() * 2 / 3..]];
    let least = |figure: fn(&Held) -> f64| {
        thirds.map(|it| Series::from_iter(it.iter().map(figure)).least())
    };
    let [before, after] = least(|it| it.megabytes);
    let memory = format!("from {before:.0} to {after:.0} MB");
    ensure!(after <= before * (1.0 + MEMORY_SLACK), "memory grew {memory}");
    let [before, after] = least(|it| it.descriptors);
    ensure!(after <= before + DESCRIPTOR_SLACK, "descriptors grew from {before} to {after}");
    println!(
        "No request failed. Over the last two thirds, memory went {memory}, and descriptors from {before} to {after}."
    );
    Ok(())
}
