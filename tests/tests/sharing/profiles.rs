//! Folded stacks and pprof.

use std::fs;

use tracecast_tests::assert_contains;

use crate::consumers::pprof;
use crate::fleet::{Fleet, Paths, add};

const METRICS: [&str; 3] = ["calls", "wall", "cpu"];

fn only(index: usize, value: &str) -> [u64; 3] {
    [0, 1, 2].map(|it| if it == index { value.parse().unwrap() } else { 0 })
}

#[test]
fn folded_stacks_equal_the_tree() {
    let (fleet, mut found) = (Fleet::new(), Paths::new());
    for (index, metric) in METRICS.into_iter().enumerate() {
        let path = fleet.export(metric, &["--format", "folded", "--metric", metric]);
        for line in fs::read_to_string(path).unwrap().lines() {
            let (stack, value) = line.rsplit_once(' ').unwrap();
            add(&mut found, stack.to_owned(), only(index, value));
        }
    }
    assert_eq!(found, fleet.paths(&[]));
}

#[test]
fn pprof_reads_the_same_stacks_as_the_tree_has() {
    let Some(pprof) = pprof() else { return };
    let (fleet, mut found) = (Fleet::new(), Paths::new());
    let profile = fleet.export("fleet.pb.gz", &["--format", "pprof"]);
    for (index, metric) in METRICS.into_iter().enumerate() {
        let unit = if index == 0 { "-unit=count" } else { "-unit=ns" };
        let text = pprof(&["-traces", &format!("-sample_index={metric}"), unit], &profile);
        // Each sample is its labels, its value with the innermost frame, and then the callers.
        for sample in text.split("-----------+").skip(1) {
            let mut lines = Vec::from_iter(sample.lines().skip(1).map(str::trim)).into_iter();
            let Some(label) = lines.next() else { continue };
            let (value, innermost) = lines.next().unwrap().split_once(' ').unwrap();
            let frames = Vec::from_iter(lines.rev().chain([innermost.trim()]));
            assert_eq!(label, format!("transaction:  {}", frames[0]));
            add(
                &mut found,
                frames.join(";"),
                only(index, value.trim_end_matches(char::is_alphabetic)),
            );
        }
    }
    let expected = fleet.paths(&[]);
    assert_eq!(found, expected);
    let cpu: u64 = expected.values().map(|figures| figures[2]).sum();
    assert_contains(&pprof(&["-top", "-unit=ns"], &profile), &format!("of {cpu}ns total"));
}
