//! What the default settings add to the CPU time of a request, at several loads.

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::{Options, name_of};
use crate::harness::{App, Run, Server};
use crate::measure::pinned::{Pinned, at_load};
use crate::measure::series::{show_figure, show_goal};
use crate::measure::turns::Turns;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Side {
    /// Recorded after an attach.
    Attach,
    /// Traced from its start.
    Start,
    /// Started with `paused`, so that its hooks are dormant.
    Paused,
    /// Untraced, which shows how much two JVMs differ by themselves.
    Twin,
}

pub fn run(run: &Run, options: &Options) -> Result<()> {
    let sides = options.sides(Side::value_variants())?;
    println!("More CPU time for a request than on an untraced server, in percent");
    options.on_each_pinned(run, App::value_variants(), |pinned| {
        let plain = pinned.start_warm("plain", None, options.warm_up())?;
        let top = pinned.top_throughput(&pinned.app.load(&plain))?;
        println!("  top throughput: {top:.0} a second");
        sides.iter().try_for_each(|&side| compare(pinned, &plain, top, side, options))
    })
}

fn compare(
    pinned: &mut Pinned,
    plain: &Server,
    top: f64,
    side: Side,
    options: &Options,
) -> Result<()> {
    let (run, name) = (pinned.run, name_of(&side));
    let agent = match side {
        Side::Start => Some(""),
        Side::Paused => Some("paused"),
        Side::Attach | Side::Twin => None,
    };
    let server = pinned.start_warm(&name, agent, options.warm_up())?;
    let (trace, load) = (run.file(&format!("{name}.tct")), pinned.app.load(&server));
    let at_each_load = |pinned: &mut Pinned| -> Result<Vec<Turns>> {
        let servers = [plain, &server];
        let measure = |&percent| {
            // The budget follows the change of load.
            Turns::take(pinned, servers, (top, percent), |rounds| rounds >= 3)?;
            let is_enough = |rounds| rounds as u64 >= options.seconds;
            Turns::take(pinned, servers, (top, percent), is_enough)?.without_idling(servers)
        };
        options.loads.iter().map(measure).collect()
    };

    // No two JVMs compile alike. Before an attach, that difference can be measured and taken out.
    let mut own_ratios = vec![1.0; options.loads.len()];
    if side == Side::Attach {
        own_ratios = at_each_load(pinned)?.iter().map(Turns::ratio).collect();
        let start = || run.tracecast.start(&server, &trace, &[]);
        pinned.during(&at_load(&load, top, 30), start)?.1.flawless()?;
        let both = [(&server, load), (plain, pinned.app.load(plain))];
        pinned.warm_up(&both, options.warm_up())?;
    }
    let found = at_each_load(pinned)?;

    if matches!(side, Side::Attach | Side::Start) {
        run.tracecast.require_tracing(&server)?;
        drop(server);
        let info = run.tracecast.info(&trace)?;
        ensure!(info.requests > 0, "the trace of `{name}` holds no request");
        println!("  {name}, at {}", info.level.as_deref().unwrap_or("calls"));
    } else {
        println!("  {name}");
    }
    for ((turns, own), &percent) in found.iter().zip(own_ratios).zip(&options.loads) {
        let added = |ratio: f64| 100.0 * (ratio / own - 1.0);
        let [one, other] = turns.halves().map(added);
        let label = format!("  at {percent}% load (halves: {one:+.1}, {other:+.1})");
        match side {
            Side::Twin => show_figure(&label, added(turns.ratio())),
            Side::Paused => show_goal(&label, added(turns.ratio()), 1.0),
            _ => show_goal(&label, added(turns.ratio()), goal(percent, turns.plain_utilization())),
        }
    }
    Ok(())
}

/// 3%, or at a lighter load 1.5% of a core, if that is more.
fn goal(load_percent: u32, utilization: f64) -> f64 {
    if load_percent >= 70 { 3.0 } else { f64::max(3.0, 1.5 / utilization) }
}
