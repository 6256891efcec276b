//! Models with exact answers.

use crate::{figure, parse, run};

/// What noise alone stays within, at the run lengths below.
fn tolerance(path: &str) -> f64 {
    match path.rsplit('/').next() {
        Some("throughput") => 0.005,
        Some("utilization") => 0.01,
        Some("p50_ns" | "p90_ns" | "p95_ns" | "p99_ns") => 0.03,
        _ => 0.02,
    }
}

fn check(open: bool, requests: u64, cases: usize) {
    let (mut checked, mut misses) = (0, Vec::new());
    for case in include_str!("oracles.txt").split("\n== ").skip(1) {
        let (name, rest) = case.split_once('\n').unwrap();
        let (model, truths) = rest.split_once("=>").unwrap();
        if parse(model).loads[0].is_open() != open {
            continue;
        }
        checked += 1;
        let forecast = run(model, requests);
        for truth in truths.split(',') {
            let (path, truth) = truth.trim().split_once(' ').unwrap();
            let (seen, truth) = (figure(&forecast, path), truth.parse::<f64>().unwrap());
            if (seen / truth - 1.0).abs() > tolerance(path) {
                misses.push(format!("{name}: {path} is {seen}, not {truth}"));
            }
        }
    }
    assert_eq!((checked, misses), (cases, vec![]));
}

#[test]
fn open_queues_match_their_closed_forms() {
    check(true, 10_000_000, 14);
}

#[test]
fn closed_networks_match_mean_value_analysis() {
    check(false, 1_000_000, 12);
}
