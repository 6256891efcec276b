//! What the clients of a warm server feel when it is recorded, by Tracecast and by its peers.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use camino::Utf8Path;
use clap::ValueEnum;

use super::Options;
use crate::harness::peers::{self, Peer};
use crate::harness::{App, Run, Server};
use crate::measure::disturbance::Disturbance;
use crate::measure::pinned::{Pinned, at_load};
use crate::measure::series::show_figure;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Side {
    None,
    Tracecast,
    AsyncProfiler,
    Jfr,
}

pub fn run(run: &Run, options: &Options) -> Result<()> {
    // JFR is last, since on some JDKs its start discards all compiled code.
    let all = [Side::None, Side::Tracecast, Side::None, Side::AsyncProfiler, Side::Jfr];
    let sides = options.sides(&all)?;
    println!("Recording a warm server for {} s, on one core at 30% load", options.seconds);
    options.on_each_pinned(run, App::value_variants(), |pinned| {
        let server = pinned.start_warm("server", None, options.warm_up())?;
        compare(pinned, &server, &sides, options.level.as_deref(), options).map(drop)
    })
}

/// Gives the server each side in turn, and returns the level of each of Tracecast's recordings.
pub fn compare(
    pinned: &mut Pinned,
    server: &Server,
    sides: &[Side],
    level: Option<&str>,
    options: &Options,
) -> Result<Vec<String>> {
    let (run, length) = (pinned.run, Duration::from_secs(options.seconds));
    let top = pinned.top_throughput(&pinned.app.load(server))?;
    let load = at_load(&pinned.app.load(server), top, 30);
    println!("  top throughput: {top:.0} a second");
    Disturbance::show_header();
    let (mut control, mut levels) = (None::<Disturbance>, Vec::new());
    for side in sides {
        let trace = run.file("attach.tct");
        let record = pinned.record(server, &trace, options.seconds, level);
        let mut measure = |tool: Box<dyn FnOnce() -> Result<()> + '_>| {
            Disturbance::measure(pinned, server, &load, options.after, tool)
        };
        match side {
            Side::None => {
                let found = measure(Box::new(|| {
                    sleep(length);
                    Ok(())
                }))?;
                found.show("no tool");
                if let Some(earlier) = &control {
                    let noise = found.worst_p95_ms / earlier.worst_p95_ms;
                    show_figure("  worst p95 over the last control's", noise);
                }
                control = Some(found);
            }
            Side::Tracecast => {
                let found = measure(Box::new(record))?;
                let info = run.tracecast.info(&trace)?;
                // With no class changed, nothing counts the requests of a server on Netty.
                let found_work =
                    if pinned.app == App::Keycloak { info.samples } else { info.requests };
                ensure!(found_work > 0, "the recording is empty");
                let level = info.level.unwrap_or("calls".into());
                found.show(&format!("Tracecast, at {level}"));
                found.judge(control.as_ref(), &level);
                levels.push(level);
            }
            Side::AsyncProfiler => {
                if let Some(library) = Peer::AsyncProfiler.fetch(run) {
                    let profile = || peers::profile(run, &library, server, length).map(drop);
                    measure(Box::new(profile))?.show("async-profiler");
                }
            }
            Side::Jfr => {
                let file = run.file("attach.jfr");
                measure(Box::new(|| flight_record(server, &file, length)))?.show("JFR");
            }
        }
    }
    Ok(levels)
}

/// At JFR's default settings.
fn flight_record(server: &Server, file: &Utf8Path, length: Duration) -> Result<()> {
    let started = server.jcmd("JFR.start name=bench")?;
    sleep(length);
    let stopped = server.jcmd(&format!("JFR.stop name=bench filename=\"{file}\""))?;
    ensure!(file.metadata().is_ok_and(|it| it.len() > 0), "JFR wrote nothing: {started}{stopped}");
    Ok(fs::remove_file(file)?)
}
