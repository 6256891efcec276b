//! Leaks and caches, on a simulated heap whose truth is known. Each is tried with many seeds.

use fastrand::Rng;
use tracecast_analyzer::analysis::memory::memory;
use tracecast_analyzer::{Options, Traces};
use tracecast_trace::*;

use crate::script::*;

const STEPS: u64 = 3000;
const STEPS_A_COLLECTION: u64 = 75;
/// So one object in 16 is sampled.
const SIZE: u64 = 16 << 10;
const INTERVAL: u64 = 248 << 10;
const SEEDS: u64 = 20;
/// Samples are random, so a leak of a few dozen may be missed now and then.
const NEARLY_ALL: u64 = SEEDS * 9 / 10;

/// The steps at which an object is born and dies. One that is born at 0 may precede the trace.
type Life = (u64, u64);
const NEVER: u64 = u64::MAX;

#[derive(Clone, Copy, Debug)]
struct Setting {
    /// The objects of step 0 are not sampled.
    is_attached: bool,
    /// The whole heap is collected now and then, and not only at the end.
    has_full_collections: bool,
    /// For each step, how many more dead objects the heap's use counts, as after a concurrent cycle.
    garbage: fn(u64) -> u64,
}

const fn setting(is_attached: bool, has_full_collections: bool) -> Setting {
    Setting { is_attached, has_full_collections, garbage: |_| 0 }
}

const SETTINGS: [Setting; 4] =
    [setting(false, true), setting(false, false), setting(true, true), setting(true, false)];

fn record(sites: &[Vec<Life>], setting: Setting, dice: &mut Rng) -> Saved {
    let mut script = Script::new();
    let at = |step: u64| micros(step as f64 * 100.0);
    let id = |step: u64, index: u64| ObjectId(step * 10_000 + index);
    let between_full = if setting.has_full_collections { 4 * STEPS_A_COLLECTION } else { STEPS };
    let is_full = |step: u64| step.is_multiple_of(between_full);
    // An object that has survived two collections is in the old generation.
    let is_found_dead = |(born, died): Life, step: u64| {
        let is_young = died / STEPS_A_COLLECTION < born / STEPS_A_COLLECTION + 2;
        died < if is_young { step } else { step - step % between_full }
    };
    script.record(AllocationSampling { began: at(0), interval: INTERVAL });
    let mut followed = Vec::new();
    for (site, lives) in (0..).zip(sites) {
        let (class, method) = ("app.A".into(), format!("site{site}"));
        let frame = StackFrame { class, method, is_application: true, ..StackFrame::default() };
        script.record(StackFrame { id: FrameId(site), ..frame });
        let (class, frames) = ("byte[]".into(), vec![FrameId(site)]);
        script.record(AllocationStack { id: StackId(site), class, frames, is_cut: false });
        let seen = lives.iter().filter(|life| !(setting.is_attached && life.0 == 0));
        for &(born, died) in seen.filter(|_| dice.u8(..16) == 0) {
            let (id, generation) = (id(born, followed.len() as u64), born / STEPS_A_COLLECTION);
            let object = SampledObject { id, at: at(born), generation, ..Default::default() };
            followed.push((
                SampledObject { stack: StackId(site), bytes: SIZE, ..object },
                (born, died),
            ));
        }
    }
    let objects = followed.iter().map(|it| it.0).collect();
    script.record(Allocations { objects, ..Allocations::default() });
    for step in (0..=STEPS).step_by(STEPS_A_COLLECTION as usize) {
        let held = sites.iter().flatten().filter(|&&it| it.0 <= step && !is_found_dead(it, step));
        let garbage = if step < STEPS { (setting.garbage)(step) } else { 0 };
        let used = (8 << 20) + (held.count() as u64 + garbage) * SIZE;
        script.record(HeapUse { at: at(step), used, ..HeapUse::default() });
        let died =
            followed.extract_if(.., |it| is_found_dead(it.1, step)).map(|it| it.0.id).collect();
        let full = is_full(step)
            .then_some(FullCollection { horizon: at(step), cause: CollectionCause::Agent });
        let (collections, next_object) = (step / STEPS_A_COLLECTION, id(step, 0));
        if step > 0 {
            script.record(HeapSnapshot {
                at: at(step),
                collections,
                next_object,
                thinning: 0,
                died,
                full,
            });
        }
    }
    script.save()
}

/// For how many seeds the first site is called a leak, and for how many an unconfirmed one.
fn verdicts(setting: Setting, sites: impl Fn(&mut Rng) -> Vec<Vec<Life>>) -> [u64; 2] {
    let mut counts = [0; 2];
    for mut dice in (0..SEEDS).map(Rng::with_seed) {
        let saved = record(&sites(&mut dice), setting, &mut dice);
        let traces = Traces::open(&[saved.folder().join("t.tct")], &Options::default()).unwrap();
        let found = memory(&traces, None).unwrap();
        for (count, list) in counts.iter_mut().zip([found.leaks, found.unconfirmed_leaks]) {
            *count += u64::from(list.iter().any(|leak| leak.site.method.ends_with("site0")));
        }
    }
    println!("{setting:?}: {counts:?}");
    counts
}

/// A full cache in which each step replaces the entry that `key` picks.
fn refreshed(entries: usize, mut key: impl FnMut(u64) -> usize) -> Vec<Life> {
    let (mut lives, mut slots) = (vec![(0, NEVER); entries], Vec::from_iter(0..entries));
    for step in 1..STEPS {
        lives[std::mem::replace(&mut slots[key(step)], entries + step as usize - 1)].1 = step;
        lives.push((step, NEVER));
    }
    lives
}

fn born_each_step(mut death: impl FnMut(u64) -> u64) -> Vec<Life> {
    (1..STEPS).map(|step| (step, death(step))).collect()
}

#[test]
fn a_cache_that_is_refreshed_is_no_leak() {
    for setting in SETTINGS {
        for entries in [500, 2000, 4000] {
            let cache = |dice: &mut Rng| vec![refreshed(entries, |_| dice.usize(..entries))];
            assert_eq!(verdicts(setting, cache)[0], 0, "{entries} entries, {setting:?}");
        }
        let hot_keys =
            |dice: &mut Rng| vec![refreshed(4000, |_| (dice.f64().powi(3) * 4e3) as usize)];
        assert_eq!(verdicts(setting, hot_keys)[0], 0, "hot keys, {setting:?}");
        for entries in [400, 1000, 2000, 2800] {
            let in_turn = |_: &mut Rng| vec![refreshed(entries, |step| step as usize % entries)];
            assert_eq!(verdicts(setting, in_turn)[0], 0, "{entries} in turn, {setting:?}");
        }
    }
}

#[test]
fn a_leak_elsewhere_does_not_make_a_cache_one() {
    for setting in SETTINGS {
        let both = |dice: &mut Rng| {
            vec![refreshed(4000, |_| dice.usize(..4000)), born_each_step(|_| NEVER)]
        };
        assert!(verdicts(setting, both)[0] <= 1, "{setting:?}");
        let reversed = |dice: &mut Rng| both(dice).into_iter().rev().collect();
        assert_eq!(verdicts(setting, reversed), [SEEDS, 0], "{setting:?}");
    }
}

#[test]
fn a_leak_that_begins_late_is_found() {
    for setting in SETTINGS {
        for onset in [1000, 1800, 2400] {
            let turning = || born_each_step(|step| if step < onset { step + 1 } else { NEVER });
            assert!(
                verdicts(setting, |_| vec![turning()])[0] >= NEARLY_ALL,
                "{onset}, {setting:?}"
            );
            let new = |_: &mut Rng| vec![turning().split_off(onset as usize)];
            assert!(verdicts(setting, new)[0] >= NEARLY_ALL, "new at {onset}, {setting:?}");
        }
    }
}

#[test]
fn a_share_of_objects_that_never_expires_is_a_leak() {
    for setting in SETTINGS {
        for lifetime in [1, 300] {
            let sessions = |dice: &mut Rng| {
                vec![born_each_step(|step| if dice.u8(..3) == 0 { NEVER } else { step + lifetime })]
            };
            assert!(verdicts(setting, sessions)[0] >= NEARLY_ALL, "{lifetime}, {setting:?}");
        }
    }
}

#[test]
fn a_cache_that_misses_ever_more_seldom_is_not_confirmed() {
    let filling = |dice: &mut Rng| {
        let mut is_cached = vec![false; 8000];
        let steps = (1..STEPS).flat_map(|step| [step; 4]);
        let misses = steps.filter(|_| !std::mem::replace(&mut is_cached[dice.usize(..8000)], true));
        vec![Vec::from_iter(misses.map(|step| (step, NEVER)))]
    };
    for setting in &SETTINGS[..2] {
        assert!(verdicts(*setting, filling)[0] <= SEEDS - NEARLY_ALL, "{setting:?}");
    }
}

/// What the start left dead in the old generation is as large as the leak becomes.
#[test]
fn garbage_that_makes_the_heap_seem_flat_casts_no_doubt_on_a_leak() {
    let sites = |_: &mut Rng| {
        let leak = (200..STEPS).map(|step| (step, NEVER));
        vec![leak.collect(), vec![(1, 400); 2700]]
    };
    assert_eq!(verdicts(SETTINGS[1], sites), [SEEDS, 0]);
}

/// From the second reading on, the heap's use is just what it will be at the end.
#[test]
fn garbage_after_a_concurrent_cycle_hides_no_leak() {
    for setting in SETTINGS {
        let setting = Setting { garbage: |step| (STEPS - step) * step.min(1), ..setting };
        assert_eq!(verdicts(setting, |_| vec![born_each_step(|_| NEVER)]), [SEEDS, 0]);
    }
}

/// A mixed collection takes the garbage from before the attach, and is no full collection.
#[test]
fn one_low_reading_after_an_attach_confirms_a_leak() {
    let garbage: fn(u64) -> u64 = |step| if step == STEPS / 2 { 0 } else { STEPS - step };
    let found = verdicts(Setting { garbage, ..SETTINGS[3] }, |_| vec![born_each_step(|_| NEVER)]);
    assert_eq!(found, [SEEDS, 0]);
}

/// The two leave the same trace: no sampled object dies, and no reading is below the last.
#[test]
fn without_a_low_reading_neither_a_leak_nor_sessions_that_outlive_the_trace_are_confirmed() {
    let amounts: [fn(u64) -> u64; 2] = [|step| STEPS - step, |_| 3 * STEPS];
    for garbage in amounts {
        for setting in [SETTINGS[2], SETTINGS[3]].map(|it| Setting { garbage, ..it }) {
            assert_eq!(verdicts(setting, |_| vec![born_each_step(|_| NEVER)]), [0, SEEDS]);
            let sessions = |_: &mut Rng| vec![refreshed(4000, |step| step as usize)];
            assert_eq!(verdicts(setting, sessions), [0, SEEDS]);
        }
    }
}
