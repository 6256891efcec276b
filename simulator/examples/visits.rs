//! Prints the station visits simulated in a second of CPU time, at 100 and at 10,000 users.
//!
//! Run it with `cargo run --release -p tracecast-simulator --example visits`.

use std::error::Error;
use std::time::Instant;

use tracecast_simulator::{Model, RunOptions, simulate};

const ROUNDS: usize = 5;

/// A central server that can complete 1,000 requests a second. The users ask for `load` of that.
fn model(users: u32, load: f64) -> Result<Model, Box<dyn Error>> {
    let think = f64::from(users) / load;
    let text = format!(
        r#"
        load = {{ users = {users}, think = "{think}ms" }}
        node.app = {{ cores = 3 }}
        node.db = {{ cpu = "300us", disk = {{ time = "300us" }} }}
        transaction.request.steps = [
          {{ node = "app", cpu = "1ms" }},
          {{ count = 2, steps = [{{ node = "db", category = "db-io" }}, {{ node = "app", cpu = "1ms" }}] }},
        ]"#
    );
    Ok(Model::parse(&text, "benchmark")?)
}

/// This thread's CPU time where Linux gives it, so that other processes do not count.
fn seconds(start: Instant) -> f64 {
    let schedstat = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    let nanos = schedstat.split(' ').next().and_then(|field| field.parse::<f64>().ok());
    nanos.map_or_else(|| start.elapsed().as_secs_f64(), |nanos| nanos / 1e9)
}

/// The median of a few runs, warm-up and statistics included.
fn nanos_a_visit(model: &Model) -> Result<f64, Box<dyn Error>> {
    let (start, mut costs) = (Instant::now(), Vec::new());
    for seed in 0..ROUNDS as u64 {
        let before = seconds(start);
        let forecast = simulate(model, &RunOptions { requests: 500_000, seed })?;
        costs.push((seconds(start) - before) * 1e9 / forecast.visits as f64);
    }
    costs.sort_by(f64::total_cmp);
    Ok(costs[ROUNDS / 2])
}

fn main() -> Result<(), Box<dyn Error>> {
    for (scene, load) in [("most users thinking", 0.8), ("most users at the CPU", 10.0)] {
        println!("{scene}");
        let costs = [nanos_a_visit(&model(100, load)?)?, nanos_a_visit(&model(10_000, load)?)?];
        for (users, cost) in ["100", "10,000"].iter().zip(costs) {
            println!(
                "  {users:>6} users: {:5.1} million visits a second, {cost:.0} ns each",
                1e3 / cost
            );
        }
        println!("  a visit costs {:.2} times as much at 10,000 users", costs[1] / costs[0]);
    }
    Ok(())
}
