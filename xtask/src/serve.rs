//! A server under load, to try the command on.

use anyhow::Result;
use clap::value_parser;

use crate::harness::{App, Run, Server, start_database};

/// Keep an application under load, with no agent, so that it can be recorded
#[derive(clap::Args)]
pub struct Options {
    app: App,
    /// Requests a second
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    rate: u32,
    /// It stops by itself after this long
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=25))]
    minutes: u32,
    /// Add requests that spend their time in Commons Text, on Spring Boot and Fuseki
    #[arg(long)]
    hot_spot: bool,
}

pub fn run(&Options { app, rate, minutes, hot_spot }: &Options) -> Result<()> {
    let run = &Run::begin(&["trade", app.module()])?;
    let database = app.has_database().then(|| start_database(run, "database", &run.support()));
    let database = database.transpose()?;
    let mut command = app.command(&run.jdk.jvm().flag("-Xmx512m"), database.as_ref());
    let server = Server::start(run, app.module(), command.args(app.options_for_load()))?;
    println!("{app} is on 127.0.0.1:{}, at {rate} requests a second. Try:", server.port);
    println!("  {} record {} -o {}.tct", run.tracecast.binary, server.pid(), app.module());
    let load = app.load_with_hot_spot(&server).filter(|_| hot_spot).unwrap_or(app.load(&server));
    print!("{}", load.with(format!("--rate {rate} --duration {minutes}m")).run(run)?.text);
    Ok(())
}
