//! What 200 starts and stops leave behind.

use anyhow::{Context, Result};

use super::Options;
use crate::harness::load::Load;
use crate::harness::{Run, Server, alongside};
use crate::measure::pairs::{Costs, Pairs};

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("Trade under load, before and after 200 cycles of start and stop");
    let pairs = Pairs::start(run, options.rate, &["-XX:+AlwaysPreTouch"])?;
    let cycled = pairs.start_side("cycled", &[])?;
    let show_cost = |label| {
        let mut costs = Costs::default();
        (0..2).try_for_each(|_| pairs.measure(&cycled, &mut costs).map(drop))?;
        costs.show(label);
        anyhow::Ok(())
    };
    pairs.warm_up(&[&pairs.plain, &cycled], options.warm_up())?;
    show_cost("CPU over an untraced one, before")?;
    for cycles in [0..50, 50..200] {
        cycle(run, &cycled, options.level.as_deref().unwrap_or("calls"), cycles.clone())?;
        cycled.jcmd("GC.run")?;
        let (memory, descriptors) = (cycled.private_megabytes()?, cycled.descriptors()?);
        println!(
            "  after {} cycles: {memory:.0} MB of private memory, {descriptors} descriptors",
            cycles.end
        );
    }
    pairs.warm_up(&[&cycled], options.warm_up())?;
    show_cost("CPU over an untraced one, after")
}

/// Starts and stops tracing, under a load that must not see an error.
fn cycle(run: &Run, server: &Server, level: &str, mut cycles: std::ops::Range<u32>) -> Result<()> {
    let switch = |done| {
        let started = run.tracecast.start(server, &run.file("cycle.tct"), &["--level", level]);
        let stopped = started.and_then(|()| run.tracecast.stop(server));
        stopped.with_context(|| format!("tracing could not be switched after {done} cycles"))
    };
    let load = Load::on(server).with("--rate 200 --users 8 --duration 5s");
    alongside(
        || cycles.try_for_each(switch),
        |has_ended| {
            while !has_ended() {
                load.run(run).context("a request failed while tracing was switched")?;
            }
            Ok(())
        },
    )
}
