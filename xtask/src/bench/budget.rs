//! How soon the budget tames the broadest setting there is.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use tracecast_control::protocol::Status;

use super::Options;
use crate::harness::{Run, alongside};
use crate::measure::pairs::{Costs, Pairs};

/// The start comes in the middle of a load, as it would on a server in use.
const START_AFTER: u64 = 5;

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!(
        "Trade's process CPU for a request after a start with include=*, over an untraced Trade's"
    );
    let pairs = Pairs::start(run, options.rate, &[])?;
    let broad = pairs.start_side("broad", &[])?;
    pairs.warm_up(&[&pairs.plain, &broad], options.warm_up())?;
    let show_window = |label: &str| {
        let mut costs = Costs::default();
        pairs.measure(&broad, &mut costs)?;
        costs.show(label);
        anyhow::Ok(())
    };
    show_window("before the start")?;

    let began = Instant::now();
    let start = || {
        sleep(Duration::from_secs(START_AFTER));
        run.tracecast.start(&broad, &run.file("budget.tct"), &["--include", "*"])
    };
    alongside(start, |_| {
        for second in [20, 40, 80] {
            // A window opens about 3 s after its load generator is launched.
            let left = (START_AFTER + second - 3).saturating_sub(began.elapsed().as_secs());
            pairs.load(&broad, &format!("--duration {}s", left.max(1)))?;
            show_window(&format!("from {second} s after it"))?;
        }
        Ok(())
    })?;
    let Status { untraced_methods, one_in, .. } = run.tracecast.json("status", broad.pid())?;
    println!(
        "  {untraced_methods} methods lost their probes, and one request in {one_in} kept its calls"
    );
    Ok(())
}
