//! What one default recording tells of a server that we did not write: its hot methods, and its top
//! throughput beside the measured one.

use anyhow::Result;
use serde::Deserialize;

use super::Options;
use crate::harness::{App, Execute, Run};
use crate::measure::pinned::at_load;
use crate::measure::series::{Series, show_check, show_figure, show_goal};

#[derive(Deserialize)]
struct Capacity {
    top_throughput: f64,
}

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("The top throughput, forecast from one recording at 30% load");
    options.on_each_pinned(run, &[App::Fuseki], |pinned| {
        let server = pinned.start_warm("server", None, options.warm_up())?;
        let (load, trace) = (pinned.app.load(&server), run.file("capacity.tct"));
        let mut tops = pinned.top_throughputs(&load)?;
        let light = at_load(&load, Series::from_iter(tops.clone()).median(), 30);
        let record = pinned.record(&server, &trace, options.seconds, None);
        pinned.during(&light, record)?.1.flawless()?;
        tops.extend(pinned.top_throughputs(&load)?);

        let measured = Series::from_iter(tops);
        let forecast = run.tracecast.json::<Capacity>("capacity", &trace)?.top_throughput;
        measured.show("measured before and after it, a second", "");
        show_figure("forecast", forecast);
        show_goal(
            "the error, in percent",
            100.0 * (forecast / measured.median() - 1.0).abs(),
            20.0,
        );
        let summary = run.tracecast.on("summary", &trace).read()?;
        let names_engine = summary.lines().any(|it| it.contains("sparql.") && it.contains("::"));
        show_check("summary names methods of the query engine", names_engine);
        Ok(())
    })
}
