//! The size of a large trace's report, and how soon it can be used.

use std::env;

use anyhow::Result;

use super::{Options, cargo, show_indented};
use crate::harness::{Run, scripts};

pub fn run(_: &Run, options: &Options) -> Result<()> {
    println!("The report in Chromium, for a small trace, a sampled minute and a million requests");
    scripts::call("require", &[&env::var("TRACECAST_TEST_CHROMIUM").unwrap_or("chromium".into())])?;
    let mut bench = cargo("bench -p tracecast --bench report");
    show_indented(bench.env("LAUNCHES", options.launches().to_string()))
}
