//! What the agent adds to a server's start.

use anyhow::Result;

use super::Options;
use crate::harness::{App, Run, Server, start_database};
use crate::measure::series::{Series, show_figure};

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("Trade's start, from its launch until it is ready");
    let database = start_database(run, "database", &run.support())?;
    let jvm = run.jdk.jvm().flag("-Xmx512m");
    let jvms = [jvm.clone(), jvm.flag(run.tracecast.agent_flag(&run.file("trade.tct"), ""))];
    let time_starts = |turns| {
        let mut sides = <[Series; 2]>::default();
        for _ in 0..turns {
            for (jvm, times) in jvms.iter().zip(&mut sides) {
                let trade =
                    Server::start(run, "trade", &mut App::Trade.command(jvm, Some(&database)))?;
                times.push(trade.start_up.as_secs_f64() * 1e3);
            }
        }
        anyhow::Ok(sides)
    };
    // The first starts warm the database and the page cache.
    time_starts(2)?;
    let [plain, traced] = time_starts(2 * options.launches() + 1)?;
    plain.show("without the agent", "ms");
    traced.show("with it, at default settings", "ms");
    show_figure("with over without", traced.over(&plain));
    Ok(())
}
