//! The agent's memory with many busy threads: a JVM's peak resident size, less that of the same JVM
//! without the agent.

use anyhow::{Context, Result, ensure};

use super::Options;
use crate::harness::load::Load;
use crate::harness::{App, Jvm, Run, Server, start_database};
use crate::measure::calls::CallCosts;
use crate::measure::series::{Series, show_goal};

const THREADS: u64 = 200;
/// The whole heap is resident from the start, so that how far it has been used does not count.
const FIXED_HEAP: [&str; 4] = ["-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC"];

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("Peak resident memory with {THREADS} busy threads");
    run.compile("CallCost")?;
    let database = start_database(run, "database", &run.support())?;
    let (jvm, trace) = (run.jdk.jvm().flags(FIXED_HEAP), run.file("footprint.tct"));
    // These threads make events faster than the writer can take them, so they fill the buffer.
    let calling = jvm.flag(format!("-Dcalls.threads={THREADS}")).flag("-Dcalls.measure=3000");
    let (mut traced, [mut calls, mut trade]) =
        (CallCosts::default(), <[[Series; 2]; 2]>::default());
    for _ in 0..options.launches().div_ceil(3) {
        calls[0].push(CallCosts::default().launch(run, &calling)?.peak_kb / 1024.0);
        calls[1].push(traced.trace(run, &calling, "")?.0.peak_kb / 1024.0);
        trade[0].push(weigh_trade(run, &jvm, &database)?);
        trade[1].push(weigh_trade(
            run,
            &jvm.flag(run.tracecast.agent_flag(&trace, "")),
            &database,
        )?);
        ensure!(run.tracecast.info(&trace)?.requests > 0, "Trade's trace holds no request");
    }
    show(&calls, "threads that only make traced calls");
    traced.kept.show("  calls recorded", "%");
    show(&trade, "Trade, with a user for each thread");
    Ok(())
}

fn weigh_trade(run: &Run, jvm: &Jvm, database: &Server) -> Result<f64> {
    let mut command = App::Trade.command(jvm, Some(database));
    let trade = Server::start(run, "trade", command.args(["--threads", &THREADS.to_string()]))?;
    Load::on(&trade).option("--users", THREADS).with("--duration 20s").run(run)?;
    let status = trade.status()?;
    ensure!(status.threads >= THREADS, "the load kept only {} threads busy", status.threads);
    Ok(status.vmhwm.context("the kernel gives no VmHWM")? as f64 / 1024.0)
}

fn show([plain, traced]: &[Series; 2], label: &str) {
    plain.show(label, "MB");
    traced.show("  with the agent", "MB");
    show_goal("  more, in MB", traced.median() - plain.median(), 64.0);
}
