//! The project's own tools. Each runs the built command on real JVMs, as a user would.
//!
//! `harness/` starts servers, loads and peers, `measure/` holds the methods that benchmarks share,
//! and each file of `bench/` is one benchmark.

#![forbid(unsafe_code)]

#[macro_use]
mod harness;

mod bench;
mod demo;
mod measure;
mod serve;
mod soak;
mod validate;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "scripts/xtask")]
#[command(after_help = "TRACECAST names a binary to use in place of a new release build.")]
enum Task {
    /// Trace Trade under load, set the forecast beside what was measured, and write the report
    Demo,
    Bench(bench::Options),
    Validate(validate::Options),
    Soak(soak::Options),
    Serve(serve::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Demo => demo::run(),
        Task::Bench(options) => bench::run(&options),
        Task::Validate(options) => validate::run(&options),
        Task::Soak(options) => soak::run(&options),
        Task::Serve(options) => serve::run(&options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
