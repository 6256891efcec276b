//! The overhead that a recording reports, beside the one that is measured.

use anyhow::{Context, Result};
use clap::ValueEnum;
use tracecast_control::protocol::Status;

use super::Options;
use crate::harness::{App, Run, alongside};
use crate::measure::series::{show_figure, show_goal};
use crate::measure::turns::Turns;

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("The overhead of a recording after an attach, at 30% load, in percent");
    let levels = options.level.as_deref().map_or(vec!["auto", "calls"], |level| vec![level]);
    options.on_each_pinned(run, App::value_variants(), |pinned| {
        let plain = pinned.start_warm("plain", None, options.warm_up())?;
        let load = (pinned.top_throughput(&pinned.app.load(&plain))?, 30);
        for &level in &levels {
            let server = pinned.start_warm("recorded", None, options.warm_up())?;
            let (servers, trace) = ([&plain, &server], run.file("overhead.tct"));
            let is_enough = |rounds| 2 * rounds as u64 >= options.seconds;
            let before = Turns::take(pinned, servers, load, is_enough)?;
            let record = pinned.record(&server, &trace, options.seconds, Some(level));
            let is_tracing =
                || run.tracecast.json("status", server.pid()).is_ok_and(|it: Status| it.tracing);
            // Classes change before tracing begins, and a trace tells only of its own time.
            let (changing, during) = alongside(record, |has_ended| {
                let mut until =
                    |end: &dyn Fn() -> bool| Turns::take(pinned, servers, load, |_| end());
                let changing = matches!(level, "hooks" | "calls")
                    .then(|| until(&|| has_ended() || is_tracing()));
                Ok((changing.transpose()?, until(has_ended)?))
            })?;

            let added = |ratio: f64| 100.0 * (ratio / before.ratio() - 1.0);
            let (measured, [one, other]) = (added(during.ratio()), during.halves().map(added));
            let info = run.tracecast.info(&trace)?;
            let share = info.overhead.and_then(|it| it.share);
            let reported = 100.0 * share.context("the trace reports no overhead")?;
            println!("  level={level}, at {}", info.level.unwrap_or_default());
            if let Some(turns) = changing {
                show_figure("  measured while classes changed", added(turns.ratio()));
            }
            show_figure(&format!("  measured (halves: {one:+.1}, {other:+.1})"), measured);
            show_figure("  reported", reported);
            let most = if level == "calls" { measured.abs() / 3.0 } else { 2.0 };
            show_goal("  the difference, in points", (reported - measured).abs(), most);
        }
        Ok(())
    })
}
