//! The speed of the simulator.

use anyhow::Result;

use super::{Options, cargo, show_indented};
use crate::harness::load::Load;
use crate::harness::{App, Execute, Run, Server, start_database};
use crate::measure::series::show_goal;

pub fn run(run: &Run, _: &Options) -> Result<()> {
    println!("The simulator, on one core");
    show_indented(&mut cargo("run --release -p tracecast-simulator --example visits"))?;

    println!("capacity, on a minute's trace of Trade and its watched database");
    let (database, trace) =
        (start_database(run, "database", &run.support())?, run.file("trade.tct"));
    let agent = run.tracecast.agent_flag(&trace, &format!("watch={}", database.pid()));
    let jvm = run.jdk.jvm().flag("-Xmx512m").flag(agent);
    let trade = Server::start(run, "trade", &mut App::Trade.command(&jvm, Some(&database)))?;
    Load::on(&trade).with("--users 4 --duration 20s").run(run)?;
    Load::on(&trade).with("--rate 1000 --duration 40s").run(run)?;
    drop((trade, database));
    let timed = run.tracecast.on("capacity", &trace).args(["--slo", "p90<20ms"]).time()?;
    show_goal("with ranges and suggestions, in seconds", timed.wall_ms / 1000.0, 10.0);
    Ok(())
}
