//! What a sample says of its thread: the request, the state, the weight, and a lock's owner.

use std::collections::BTreeSet;
use std::path::Path;

use tracecast_tests::{Jdk, Jvm, Running, on_each_jdk, run, scratch, tracecast};
use tracecast_trace::{CodeOrigin, LockOwner, Nanos, ThreadState};

use crate::samples::{Sample, Samples};

const ROOT: &str = "root=Stalls::*Request,include=Stalls::*Request";
const TURNS: [&str; 2] = ["Stalls::firstRequest", "Stalls::secondRequest"];
const WAITS: [&str; 3] = ["Stalls::holdRequest", "Stalls::readRequest", "Stalls::sleepRequest"];

fn on_virtual_threads(jdk: &'static Jdk) -> Jvm {
    jdk.program("Stalls").args(["virtual"]).flags(["-Djdk.virtualThreadScheduler.parallelism=6"])
}

fn start(jvm: Jvm) -> Running {
    let mut running = jvm.start();
    running.await_line("ready");
    running
}

/// The lock's class and its owner, from the last sample in `method` that has them.
fn last_owner<'a>(samples: &'a Samples, method: &str) -> Option<(&'a str, LockOwner)> {
    samples.with(method).iter().rev().find_map(|sample| match sample.state {
        ThreadState::Blocked { lock: Some(lock), owner: Some(owner) } => {
            Some((samples.texts[&lock.class].as_str(), owner))
        }
        _ => None,
    })
}

/// Starts the waits, and gives the samples once there are enough of every kind.
fn stall(jvm: &mut Running, path: &Path, is_virtual: bool) -> Samples {
    jvm.send_line("stall");
    let samples = Samples::awaiting(jvm, path, "samples of every kind", |samples| {
        let others =
            ["Stalls::crunch", "Stalls::monitorRequest", "Stalls::lockRequest", "Stalls::read"];
        [&TURNS[..], &WAITS, &others].concat().iter().all(|it| samples.with(it).len() >= 20)
            && last_owner(samples, "Stalls::lockRequest").is_some()
            && (is_virtual || last_owner(samples, "Stalls::monitorRequest").is_some())
            && samples.sampler_cpu > Nanos(0)
    });
    check(&samples);
    samples
}

fn check(samples: &Samples) {
    for sample in &samples.all {
        assert!(!sample.frames.iter().any(|it| it.contains("Tracecast")), "{sample:?}");
        assert!(!sample.is_cut && sample.cpu() <= Some(sample.weight), "{sample:?}");
        assert!(sample.segment.is_some() || sample.cpu().is_some(), "an idle thread: {sample:?}");
    }
    // The requests of one thread follow each other without a pause.
    for (method, other) in [TURNS, [TURNS[1], TURNS[0]]].map(<(_, _)>::from) {
        let found = samples.with(method);
        let roots = Vec::from_iter(found.iter().filter_map(|it| samples.roots.get(&it.request()?)));
        assert!(
            !roots.is_empty() && roots.iter().all(|root| *root != other),
            "{method}: {roots:?}"
        );
        let running = found.iter().filter(|it| it.cpu().is_some()).count();
        assert!(running * 2 > found.len(), "{found:?}");
    }
    for method in WAITS {
        let last = *samples.with(method).last().unwrap();
        assert_eq!(last.state, ThreadState::Waiting, "{last:?}");
        assert!(last.segment.is_some(), "{last:?}");
        for sample in samples.all.iter().filter(|it| it.segment == last.segment) {
            assert!(sample.has(method), "{sample:?}");
        }
    }
    let entrant = *samples.with("Stalls::monitorRequest").last().unwrap();
    assert!(matches!(entrant.state, ThreadState::Blocked { .. }), "{entrant:?}");

    let holder = *samples.with("Stalls::holdRequest").last().unwrap();
    let (class, owner) = last_owner(samples, "Stalls::lockRequest").unwrap();
    assert_eq!(class, "java.util.concurrent.locks.ReentrantLock");
    assert_eq!((owner.thread, owner.request), (holder.thread, holder.request()));

    let handler = samples.with("java.lang.ref.Reference::waitForReferencePendingList");
    let idling: u64 = handler.iter().filter_map(|it| it.cpu()).map(|cpu| cpu.nanos().0).sum();
    assert!(idling < 10_000_000, "{handler:?}");

    let outside = samples.with("Stalls::crunch");
    assert!(
        outside.iter().all(|it| it.segment.is_none() && samples.threads.contains_key(&it.thread))
    );
    assert_eq!(samples.origins["Stalls::crunch"], CodeOrigin::Application);
    assert_eq!(samples.origins["java.util.concurrent.FutureTask::run"], CodeOrigin::Jdk);
}

fn check_platform_threads(samples: &Samples) {
    let (class, owner) = last_owner(samples, "Stalls::monitorRequest").unwrap();
    let holder = *samples.with("Stalls::holdRequest").last().unwrap();
    assert_eq!((class, samples.texts[&owner.name].as_str()), ("Stalls", "holder"));
    assert_eq!((owner.thread, owner.request), (holder.thread, holder.request()));
    assert_eq!(samples.threads[&samples.with("Stalls::crunch")[0].thread], "cruncher");
}

fn check_virtual_threads(samples: &Samples) {
    let in_requests = samples.all.iter().filter(|it| it.segment.is_some());
    for sample in in_requests.chain(samples.with("Stalls::crunch")) {
        assert!(!sample.frames.iter().any(|it| it.contains("ForkJoinWorkerThread")), "{sample:?}");
    }
    let threads = WAITS.map(|method| samples.with(method).last().unwrap().thread);
    assert!(threads.iter().all(|thread| !samples.threads.contains_key(thread)), "a carrier's id");
}

/// The weight of all but the first, over the time from the first to the last.
fn coverage(samples: &[&Sample]) -> f64 {
    let weights: u64 = samples[1..].iter().map(|it| it.weight.0).sum();
    weights as f64 / samples[samples.len() - 1].at.since(samples[0].at).0 as f64
}

#[test]
fn samples_have_their_request_state_weight_and_owner() {
    on_each_jdk(8, |jdk| {
        let mut jvm = start(jdk.program("Stalls").agent(ROOT));
        let trace = jvm.trace();
        let samples = stall(&mut jvm, trace.path(), false);
        check_platform_threads(&samples);
        let coverage = coverage(&samples.with("Stalls::read"));
        assert!((0.7..1.3).contains(&coverage), "{coverage}");
        assert_eq!(jvm.wait().assert_success().stderr, "");
    });
}

#[test]
fn a_virtual_thread_has_its_own_frames_and_request_mounted_parked_or_pinned() {
    on_each_jdk(21, |jdk| {
        let mut jvm = start(on_virtual_threads(jdk).agent(ROOT));
        let trace = jvm.trace();
        check_virtual_threads(&stall(&mut jvm, trace.path(), true));
        assert_eq!(jvm.wait().assert_success().stderr, "");
    });
}

#[test]
fn threads_that_were_there_before_an_attach_are_sampled() {
    on_each_jdk(8, |jdk| {
        let is_virtual = jdk.version >= 21;
        let mut jvm =
            start(if is_virtual { on_virtual_threads(jdk) } else { jdk.program("Stalls") });
        let folder = scratch();
        let path = folder.path().join("late.tct");
        let mut command = tracecast();
        command.args(["start", &jvm.id().to_string(), "--budget", "off", "-o"]).arg(&path);
        command.args(["--root", "Stalls::*Request", "--include", "Stalls::*Request"]);
        run(&mut command).assert_success();
        let samples = stall(&mut jvm, &path, is_virtual);
        if is_virtual { check_virtual_threads(&samples) } else { check_platform_threads(&samples) }
    });
}

#[test]
fn a_tick_takes_some_of_a_crowd_and_their_weights_stand_for_all() {
    let jdk = Jdk::newest();
    let virtual_ones = (jdk.version >= 21).then(|| on_virtual_threads(jdk));
    for program in [jdk.program("Stalls")].into_iter().chain(virtual_ones) {
        let mut jvm = start(program.agent(ROOT));
        jvm.send_line("crowd");
        let trace = jvm.trace();
        let since_all_sleep = |samples: &Samples| {
            let (sleepers, mut seen) = (samples.with("Stalls::sleep"), BTreeSet::new());
            let all_seen =
                sleepers.iter().position(|it| seen.insert(it.request()) && seen.len() == 600);
            all_seen.map_or(0, |first| sleepers.len() - first)
        };
        let samples = Samples::awaiting(&mut jvm, trace.path(), "samples of all sleepers", |it| {
            since_all_sleep(it) > 10_000
        });
        let sleepers = samples.with("Stalls::sleep");
        let sleepers = &sleepers[sleepers.len() - since_all_sleep(&samples)..];
        let threads = coverage(sleepers);
        assert!((500.0..700.0).contains(&threads), "{threads}");
        let seconds = sleepers.last().unwrap().at.since(sleepers[0].at).nanos().0 as f64 / 1e9;
        assert!(
            (sleepers.len() as f64) < seconds * 100.0 * 200.0,
            "{} in {seconds}",
            sleepers.len()
        );
    }
}

#[test]
fn each_rotated_file_has_all_that_its_samples_need() {
    let mut jvm = start(Jdk::newest().program("Stalls").agent(&format!("{ROOT},rotate=1s")));
    let trace = jvm.trace();
    let files = || {
        let names = std::fs::read_dir(trace.path().parent().unwrap()).unwrap();
        Vec::from_iter(names.map(|entry| Samples::read(&entry.unwrap().path())))
    };
    let has_both =
        |it: &&Samples| [TURNS[0], "Stalls::crunch"].iter().all(|m| !it.with(m).is_empty());
    Samples::awaiting(&mut jvm, trace.path(), "three files with samples", |_| {
        files().iter().filter(has_both).count() >= 3
    });
    jvm.wait().assert_success();
    let files = files();
    for (index, file) in files.iter().enumerate() {
        assert!(!file.intervals.is_empty());
        for sample in &file.all {
            assert!(file.threads.contains_key(&sample.thread), "{sample:?}");
            let has_it =
                |it: &Samples| sample.request().is_some_and(|id| it.roots.contains_key(&id));
            assert!(files.iter().position(has_it).is_none_or(|at| at == index), "{sample:?}");
        }
    }
}

#[test]
fn with_interval_off_there_are_no_samples() {
    let mut jvm = start(Jdk::newest().program("Stalls").agent(&format!("{ROOT},interval=off")));
    let trace = jvm.trace();
    let samples = Samples::awaiting(&mut jvm, trace.path(), "requests", |it| it.roots.len() > 500);
    assert!(samples.all.is_empty() && samples.intervals.is_empty());
}
