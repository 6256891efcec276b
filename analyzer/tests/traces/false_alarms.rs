//! How often the gate is wrong, on requests that real JVMs served. `--nocapture` prints the rates.

use fastrand::Rng;
use tracecast_analyzer::analysis::diff::diff;
use tracecast_analyzer::{Options, Traces};

use crate::fleet::launch;
use crate::script::*;

/// Microseconds on the CPU, blocked, and in the run queue. The last is `None` if not measured.
type Served = (f64, f64, Option<f64>);

/// The requests of each launch that served a transaction, such as `busy spin`.
fn launches(transaction: &str) -> Vec<Vec<Served>> {
    let lines = include_str!("launches.txt").lines();
    let request = |word: &str| {
        let mut times = word.split('/').map(|time| time.parse().unwrap());
        (times.next().unwrap(), times.next().unwrap(), times.next())
    };
    let lines = lines.filter_map(|line| line.strip_prefix(transaction)?.strip_prefix(':'));
    lines.map(|line| line.split_whitespace().map(request).collect()).collect()
}

fn recording(requests: &[Served], factor: f64) -> (Saved, Traces) {
    let mut script = launch("web", 1);
    for &(cpu, blocked, queued) in requests {
        script.detail.run_queue = queued.is_some();
        let (cpu, queued) = (cpu * factor, queued.unwrap_or(0.0));
        script.request("t", 0.0, &format!("run{{ c{cpu} w{blocked} q{queued} }}"));
    }
    let saved = script.save();
    let traces = Traces::open(&[saved.folder().join("t.tct")], &Options::default()).unwrap();
    (saved, traces)
}

/// Groups of recordings of the same code.
type Groups = Vec<Vec<Vec<Served>>>;

/// Of all pairs within a group, the share that fails `--fail-over 10%` once the second's CPU time
/// is multiplied by `factor`.
fn failing(groups: Groups, factor: f64) -> f64 {
    let (mut failed, mut pairs) = (0, 0);
    for group in groups {
        let [mut befores, mut afters] = [1.0, factor]
            .map(|factor| Vec::from_iter(group.iter().map(|it| recording(it, factor))));
        for (first, (_, before)) in befores.iter_mut().enumerate() {
            for (_, (_, after)) in afters.iter_mut().enumerate().filter(|it| it.0 != first) {
                let mut found = diff([&mut *before, after], None, 0.1).unwrap();
                found.check(&["10%".parse().unwrap()]).unwrap();
                (failed, pairs) = (failed + u32::from(!found.failures.is_empty()), pairs + 1);
            }
        }
    }
    f64::from(failed) / f64::from(pairs)
}

/// The same `count` requests of each launch, from every 50th on. This keeps the warm-up, the drift
/// and all that differs between launches.
fn across(all: &[Vec<Served>], count: usize) -> Groups {
    let starts = (0..=all[0].len() - count).step_by(50);
    starts.map(|start| all.iter().map(|it| it[start..][..count].to_vec()).collect()).collect()
}

/// Four draws of `count` requests from each launch, in their order. The first request, which loads
/// classes, is in every draw.
fn within(all: &[Vec<Served>], count: usize) -> Groups {
    let mut dice = Rng::with_seed(1);
    let mut draw = |launch: &[Served]| {
        let mut places = Vec::from_iter((1..count).map(|_| dice.usize(1..launch.len())));
        places.sort_unstable();
        [0].into_iter().chain(places).map(|place| launch[place]).collect()
    };
    all.iter().map(|launch| (0..4).map(|_| draw(launch)).collect()).collect()
}

fn rates(transaction: &str, count: usize, factor: f64) -> [f64; 2] {
    let all = launches(transaction);
    let rates = [across, within].map(|groups| failing(groups(&all, count), factor));
    println!("{transaction}, {count} requests, times {factor}: across and within {rates:.4?}");
    rates
}

fn the_same_code_fails_at_most_once_in_a_hundred(machine: &str) {
    let cases = ["spin", "words", "ping"].into_iter().flat_map(|it| [(it, 25), (it, 200)]);
    for (transaction, count) in cases.chain([("home", 25)]) {
        let [across, within] = rates(&format!("{machine} {transaction}"), count, 1.0);
        // With its compiler starved, one launch ran this in slower code from start to end. Nothing
        // in a single launch tells that from a change; the manual gives the rate.
        let is_beyond_one_launch = (machine, transaction, count) == ("overloaded", "words", 200);
        assert!(within <= 0.01 && (across <= 0.01 || is_beyond_one_launch), "{across} {within}");
    }
}

#[test]
fn false_alarms_on_a_busy_machine() {
    the_same_code_fails_at_most_once_in_a_hundred("busy");
}

#[test]
fn false_alarms_on_an_overloaded_machine() {
    the_same_code_fails_at_most_once_in_a_hundred("overloaded");
}

/// The launches of `words` and `ping` differ by half as much again with no change at all, so their
/// rates are only printed.
#[test]
fn half_as_much_cpu_time_again_fails_nine_times_in_ten() {
    for machine in ["busy", "overloaded"] {
        let [spin, ..] =
            ["spin", "words", "ping"].map(|it| rates(&format!("{machine} {it}"), 200, 1.5));
        assert!(spin.iter().all(|&rate| rate >= 0.9), "{spin:?}");
    }
}
