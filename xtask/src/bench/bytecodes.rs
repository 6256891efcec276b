//! What counting bytecodes adds to a traced call.

use anyhow::{Result, ensure};

use super::Options;
use crate::harness::Run;
use crate::measure::calls::CallCosts;
use crate::measure::series::show_figure;

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("One call of a method of eight instructions: the calling thread's CPU time");
    run.compile("CallCost")?;
    let [mut uncounted, mut counted] = <[CallCosts; 2]>::default();
    for _ in 0..options.launches() {
        uncounted.trace_all(run, &run.jdk.jvm(), "")?;
        let (launch, node) = counted.trace_all(run, &run.jdk.jvm(), "bytecodes")?;
        let is_whole = node.self_metrics.get("bytecodes") == Some(&Some(8.0 * launch.calls as f64));
        ensure!(is_whole, "the trace lacks some instructions of the {} calls", launch.calls);
    }
    uncounted.thread.show("traced", "ns");
    counted.thread.show("traced, with bytecodes", "ns");
    show_figure("with bytecodes over without", counted.thread.over(&uncounted.thread));
    Ok(())
}
