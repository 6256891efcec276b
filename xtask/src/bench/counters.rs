//! The cost of a call whose counters are read, and what counters add to the other calls.

use anyhow::{Result, ensure};

use super::Options;
use crate::harness::product::JSON;
use crate::harness::{Execute, Run};
use crate::measure::calls::{self, CallCosts};
use crate::measure::series::show_figure;

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("One call of a small method: the calling thread's CPU time, with counters");
    run.compile("CallCost")?;
    let (jvm, [mut none, mut request, mut phase]) = (run.jdk.jvm(), <[CallCosts; 3]>::default());
    for _ in 0..options.launches() {
        none.trace_all(run, &jvm, "")?;
        request.trace_all(run, &jvm, "counters=page-faults")?;
        require_page_faults(run, "summary")?;
        phase.trace_all(run, &jvm, "counters=page-faults,phase=Traced::call")?;
        require_page_faults(run, "phases")?;
    }
    none.thread.show("traced, no counters", "ns");
    request.thread.show("traced, in a request with counters", "ns");
    phase.thread.show("as a phase, with one read at each end", "ns");
    show_figure("in a request with counters, over none", request.thread.over(&none.thread));
    Ok(())
}

/// The subcommand must find that counter in the last trace.
fn require_page_faults(run: &Run, subcommand: &str) -> Result<()> {
    let (json, warnings) =
        run.tracecast.on(subcommand, calls::trace(run)).args(JSON).read_both()?;
    let mut values = json.split(r#""page_faults": "#).skip(1);
    let is_counted = values.any(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    ensure!(is_counted, "page faults were not counted; see docs/reference/counters.md: {warnings}");
    Ok(())
}
