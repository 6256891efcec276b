//! Five planted bottlenecks: whether the first suggestion is the planted one, and whether making
//! that change gains what was forecast.

use std::time::Instant;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Options;
use crate::harness::load::Load;
use crate::harness::{App, Run, Server, jdbc_url, scripts};
use crate::measure::pinned::{Pinned, SATURATING_USERS, at_load};
use crate::measure::series::{Series, show_check, show_figure, show_goal};

/// The server's name for each, the kinds of suggestion that cure it, and the level that it needs.
/// Hooks stay once they are in, so theirs comes last.
const PLANTS: [(&str, &[&str], Option<&str>); 5] = [
    ("pool", &["pool"], None),
    ("lock", &["lock"], None),
    ("method", &["method", "library"], None),
    ("threads", &["threads"], None),
    ("query", &["query"], Some("hooks")),
];
const ROUNDS: u64 = 5;

#[derive(Deserialize)]
struct Capacity {
    top_throughput: f64,
    suggestions: Vec<Suggestion>,
}

#[derive(Deserialize)]
struct Suggestion {
    what_if: String,
    kind: String,
    gain: f64,
}

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("Planted bottlenecks: the first suggestion, from one recording at 30% load");
    scripts::build_harness(&["bottlenecks"])?;
    let mut pinned = Pinned::new(run, App::Trade, &run.jdk, &[])?;
    let database = pinned.database.as_ref().context("there is no database")?;
    let support = run.support().pinned_to(pinned.support_core);
    let mut relay = support.class(scripts::jar("database"), "harness.database.LatencyRelay");
    relay.args(["--delay", "2ms", "--target-port", &database.port.to_string()]);
    let relay = Server::start(run, "relay", &mut relay)?;
    let mut command = pinned.server_jvm.module("bottlenecks");
    let server = Server::start(run, "orders", command.args(["--jdbc-url", &jdbc_url(&relay)]))?;
    let orders = Load::on(&server).option("--get", "order=1:/orders/{1..100}");
    let switch = |pinned: &mut Pinned, path: String| {
        let load = Load::on(&server).option("--get", format!("switch=1:{path}"));
        pinned.generator.run(&load.with("--users 1 --requests 1"))?.flawless().map(drop)
    };
    pinned.warm_up(&[(&server, orders.clone())], options.warm_up.unwrap_or(30))?;

    // Half of a plant's seconds go to its turns, and most of the rest to its recording.
    let turn = options.seconds * 1000 / 2 / (2 * ROUNDS);
    let saturating = format!("--users {SATURATING_USERS} --warmup 500ms --duration {turn}ms");
    let is_chosen = |name| options.sides.is_empty() || options.sides.iter().any(|it| it == name);
    for (plant, cures, level) in PLANTS.into_iter().filter(|it| is_chosen(it.0)) {
        println!("{plant}");
        let top = |pinned: &mut Pinned, state: &str| {
            switch(pinned, format!("/{state}/{plant}"))?;
            let report = pinned.generator.run(&orders.with(&saturating))?.flawless()?;
            report.throughput.context("no request was answered")
        };
        let (light, trace) = (at_load(&orders, top(&mut pinned, "plant")?, 30), run.file("t.tct"));
        let level = options.level.as_deref().or(level);
        let record = pinned.record(&server, &trace, (options.seconds * 3 / 8).max(2), level);
        pinned.during(&light, record)?.1.flawless()?;
        let began = Instant::now();
        let forecast = run.tracecast.json::<Capacity>("capacity", &trace)?;
        let took = began.elapsed();

        let (mut tops, mut gains) = (Series::default(), Series::default());
        for _ in 0..ROUNDS {
            let (before, after) = (top(&mut pinned, "plant")?, top(&mut pinned, "cure")?);
            tops.push(before);
            gains.push(100.0 * (after / before - 1.0));
        }
        let is_cure = |it: &&Suggestion| cures.contains(&it.kind.as_str());
        let first = forecast.suggestions.first();
        println!("  the first suggestion is {}", first.map_or("missing", |it| &it.what_if));
        show_check("it is the planted one", first.is_some_and(|it| is_cure(&it)));
        tops.show("the top throughput, a second", "");
        show_figure("forecast", forecast.top_throughput);
        gains.show("the cure's gain", "%");
        if let Some(cure) = forecast.suggestions.iter().find(is_cure) {
            show_figure("forecast", 100.0 * cure.gain);
            let error = (gains.median() / (100.0 * cure.gain) - 1.0).abs();
            show_goal("the error, in percent of the forecast gain", 100.0 * error, 20.0);
        }
        show_figure("the seconds that capacity took", took.as_secs_f64());
    }
    Ok(())
}
