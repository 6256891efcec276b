//! Whether requests are counted and timed rightly with no class changed: at `stacks`, against the
//! load generator's counts and the times at `hooks`.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;

use super::Options;
use crate::harness::load::Report;
use crate::harness::product::Summary;
use crate::harness::{App, Run};
use crate::measure::pinned::{Pinned, at_load};
use crate::measure::series::{Series, show_goal};

const ROUNDS: u64 = 4;
/// By the load generator's names for the requests.
const ROUTES: [(&str, &str); 7] = [
    ("client", "GET /pages/clients/{id}"),
    ("clients", "GET /pages/clients"),
    ("vets", "GET /pages/vets"),
    ("product", "GET /ds/sparql"),
    ("search", "GET /ds/query"),
    ("ratings", "GET /ds/query"),
    ("maker", "GET /ds/get"),
];

pub fn run(run: &Run, options: &Options) -> Result<()> {
    println!("Requests at level=stacks, at 30% load");
    options.on_each_pinned(run, &[App::Spring, App::Fuseki], |pinned| {
        let server = pinned.start_warm("server", None, options.warm_up())?;
        let usual = pinned.app.load(&server);
        let load = at_load(&usual, pinned.top_throughput(&usual)?, 30);
        let load = load.option("--duration", format!("{}s", options.seconds / ROUNDS));
        let trace = run.file("counts.tct");
        let record = |pinned: &mut Pinned, level, seed: u64| -> Result<(Summary, Report)> {
            run.tracecast.start(&server, &trace, &["--level", level])?;
            let report = pinned.generator.run(&load.option("--seed", seed))?.flawless()?;
            // A client has its response a moment before the server has left the request.
            sleep(Duration::from_millis(500));
            run.tracecast.stop(&server)?;
            Ok((run.tracecast.json("summary", &trace)?, report))
        };

        let (summary, report) = record(pinned, "stacks", 1)?;
        println!("  {} requests were sent, and {} counted", report.sent, summary.requests);
        show_goal("requests missing from a route, or too many", miscounted(&summary, &report), 0.0);

        // The first change of classes may discard compiled code.
        record(pinned, "hooks", 1)?;
        pinned.warm_up(&[(&server, usual)], options.warm_up())?;
        let mut ratios = BTreeMap::<String, Series>::new();
        for round in 1..=ROUNDS {
            let order = if round % 2 == 0 { ["stacks", "hooks"] } else { ["hooks", "stacks"] };
            let mut means = BTreeMap::new();
            for level in order {
                let routes = record(pinned, level, round)?.0.transactions.into_iter();
                let routes = routes.filter_map(|it| Some((it.name, it.mean_wall_ns?)));
                means.insert(level, BTreeMap::from_iter(routes));
            }
            for (route, exact) in &means["hooks"] {
                let sampled = means["stacks"].get(route).copied().unwrap_or(0.0);
                ratios.entry(route.clone()).or_default().push(100.0 * (sampled / exact - 1.0));
            }
        }
        println!("  mean wall time, off that at hooks, in percent");
        for (route, off) in ratios {
            let label = format!("  {route} ({:+.0} to {:+.0})", off.least(), off.most());
            show_goal(&label, off.median().abs(), 5.0);
        }
        Ok(())
    })
}

fn miscounted(summary: &Summary, report: &Report) -> f64 {
    let mut surplus = BTreeMap::<&str, f64>::new();
    for counted in &summary.transactions {
        *surplus.entry(&counted.name).or_default() += counted.requests as f64;
    }
    for (name, sent) in &report.transactions {
        let route = ROUTES.iter().find(|it| it.0 == name).map_or(name.as_str(), |it| it.1);
        *surplus.entry(route).or_default() -= sent.sent as f64;
    }
    surplus.values().map(|it| it.abs()).sum()
}
