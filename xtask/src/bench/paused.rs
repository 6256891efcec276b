//! The first and the second recording of a server that was started with `paused`.

use anyhow::Result;
use clap::ValueEnum;

use super::Options;
use super::attach::{Side, compare};
use crate::harness::{App, Run};
use crate::measure::series::show_check;

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("Two recordings of a server that was warmed with `paused`, on one core at 30% load");
    options.on_each_pinned(run, App::value_variants(), |pinned| {
        let server = pinned.start_warm("server", Some("paused"), options.warm_up())?;
        let sides = [Side::None, Side::Tracecast, Side::None, Side::Tracecast];
        let levels = compare(pinned, &server, &sides, None, options)?;
        show_check("both are at hooks or more", levels.iter().all(|level| level != "stacks"));
        Ok(())
    })
}
