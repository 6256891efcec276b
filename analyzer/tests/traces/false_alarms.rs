//! How often the gate is wrong, on requests that real JVMs served. `--nocapture` prints the rates.

use fastrand::Rng;
use tracecast_analyzer::analysis::diff::{CPU, diff};
use tracecast_analyzer::{Options, Traces};

use crate::fleet::launch;
use crate::script::*;

/// Microseconds on the CPU, blocked, in the run queue, and in the agent at the end. The last two are
/// `None` if not measured.
type Served = (f64, f64, Option<f64>, Option<f64>);

/// The requests of each launch that served a transaction, such as `busy spin`.
fn launches(transaction: &str) -> Vec<Vec<Served>> {
    let lines = include_str!("launches.txt").lines();
    let request = |word: &str| {
        let mut times = word.split('/').map(|time| time.parse().ok());
        let mut next = || times.next().flatten();
        (next().unwrap(), next().unwrap(), next(), next())
    };
    let lines = lines.filter_map(|line| line.strip_prefix(transaction)?.strip_prefix(':'));
    lines.map(|line| line.split_whitespace().map(request).collect()).collect()
}

fn recording(requests: &[Served], factor: f64) -> (Saved, Traces) {
    let mut script = launch("web", 1);
    for &(cpu, blocked, queued, agent) in requests {
        script.detail.run_queue = queued.is_some();
        let (cpu, queued, agent) = (cpu * factor, queued.unwrap_or(0.0), agent.unwrap_or(0.0));
        script.request("t", 0.0, &format!("run{{ c{cpu} w{blocked} q{queued} a{agent} }}"));
    }
    let saved = script.save();
    let traces = Traces::open(&[saved.folder().join("t.tct")], &Options::default()).unwrap();
    (saved, traces)
}

/// Groups of recordings of the same code.
type Groups = Vec<Vec<Vec<Served>>>;

/// Of all pairs within a group, the share that fails `--fail-over 10%` once the second's CPU time
/// is multiplied by `factor`, and the share that passes with no word of that time.
fn failing(groups: Groups, factor: f64) -> [f64; 2] {
    let (mut failed, mut silent, mut pairs) = (0, 0, 0);
    for group in groups {
        let [mut befores, mut afters] = [1.0, factor]
            .map(|factor| Vec::from_iter(group.iter().map(|it| recording(it, factor))));
        for (first, (_, before)) in befores.iter_mut().enumerate() {
            for (_, (_, after)) in afters.iter_mut().enumerate().filter(|it| it.0 != first) {
                let mut found = diff([&mut *before, after], None, 0.1).unwrap();
                found.check(&["10%".parse().unwrap()]).unwrap();
                let is_named = found.unchecked.iter().any(|it| *it.figure == *CPU);
                failed += u32::from(!found.failures.is_empty());
                silent += u32::from(found.failures.is_empty() && !is_named);
                pairs += 1;
            }
        }
    }
    [failed, silent].map(|count| f64::from(count) / f64::from(pairs))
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
    let rates = failing(across(&launches(transaction), count), factor);
    println!("{transaction}, {count} requests, times {factor}: fails and is silent {rates:.3?}");
    rates
}

fn the_same_code_fails_at_most_once_in_a_hundred(machine: &str) {
    let cases = ["spin", "words", "ping"].into_iter().flat_map(|it| [(it, 25), (it, 200)]);
    for (transaction, count) in cases.chain([("home", 25)]) {
        let transaction = format!("{machine} {transaction}");
        let [across, _] = rates(&transaction, count, 1.0);
        let [within, _] = failing(within(&launches(&transaction), count), 1.0);
        assert!(across <= 0.01 && within <= 0.01, "{transaction}: {across} {within}");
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

/// No constant was chosen with these.
const HELD_OUT: [&str; 5] = ["held regex", "held format", "held ping", "held join", "held sort"];

/// Single cells are above the 1%, as the manual says.
#[test]
fn false_alarms_on_other_programs_are_one_in_a_hundred_in_all() {
    let groups = HELD_OUT.iter().flat_map(|it| [25, 200].map(|count| (it, count)));
    let (mut failed, mut all) = (0.0, 0.0);
    for (transaction, count) in groups {
        let windows = across(&launches(transaction), count).len() as f64;
        failed += rates(transaction, count, 1.0)[0] * windows;
        all += windows;
    }
    assert!(failed / all <= 0.01, "{failed} of {all}");
}

#[test]
fn half_as_much_cpu_time_again_fails_nine_times_in_ten_for_a_steady_request() {
    for transaction in ["busy spin", "overloaded spin"] {
        assert!(rates(transaction, 200, 1.5)[0] >= 0.9);
    }
}

/// On an overloaded machine, these fail the gate only about half of the time.
#[test]
fn half_as_much_cpu_time_again_does_not_pass_in_silence() {
    for transaction in HELD_OUT {
        assert!(rates(transaction, 200, 1.5)[1] <= 0.01);
    }
}
