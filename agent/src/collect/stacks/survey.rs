//! Chooses the threads that a tick looks at.

use tracecast_trace::Ticks;

use super::choice::{Candidate, Spacing, pick};
use super::pace::{LONG, Limits};
use super::threads::{Entry, Threads};
use crate::record::open_segments::OpenSegment;
use crate::record::virtual_threads::{self, ParkedThread};

/// The threads outside requests whose clocks a tick reads: by their recent load, and whatever it was.
const BUSY_LOOKS: f64 = 6.0;
const IDLE_LOOKS: f64 = 2.0;
/// More load than this share of a core gives a thread no greater chance.
const BUSY: f32 = 0.1;
/// Of the parked virtual threads, about this many are considered in one tick.
const MOST_PARKED: usize = 256;

#[derive(Clone)]
pub enum Subject {
    /// An index into [`Threads::all`].
    Platform(usize),
    Parked(ParkedThread),
}

pub struct Survey {
    /// Those in requests that have been open for [`LONG`].
    pub long: Vec<Candidate<Subject>>,
    /// Those in short requests, and those outside any.
    pub others: Vec<Candidate<Subject>>,
}

pub fn age(segment: &OpenSegment, now: Ticks) -> f64 {
    now.since(segment.start).nanos().0 as f64 / 1e9
}

impl Survey {
    /// `random` gives numbers between 0 and 1.
    pub fn take(
        threads: &Threads,
        now: Ticks,
        limits: &Limits,
        mut random: impl FnMut() -> f64,
    ) -> Self {
        let mut survey = Self { long: Vec::new(), others: Vec::new() };
        let mut outside = Vec::new();
        let load = |entry: &Entry| f64::from(entry.load.min(BUSY));
        let by_load = BUSY_LOOKS / threads.all.iter().map(load).sum::<f64>().max(1e-3);
        let least = IDLE_LOOKS / threads.all.len() as f64;
        let mut spacing = Spacing(random());
        for (index, entry) in threads.all.iter().enumerate() {
            let item = Subject::Platform(index);
            if let Some(segment) = entry.slot.and_then(|slot| slot.read()) {
                survey.add(item, age(&segment, now), limits);
                continue;
            }
            let chance = (load(entry) * by_load).max(least).min(limits.others.chance);
            if spacing.picks(chance) {
                outside.push((item, chance));
            }
        }
        let (parked, share) = virtual_threads::some_parked(MOST_PARKED, random());
        for thread in parked {
            let age = age(&thread.segment, now);
            survey.add(Subject::Parked(thread), age, limits);
        }

        pick(&mut survey.long, limits.long_requests, random());
        pick(&mut survey.others, limits.others.walks, random());
        let picked = survey.long.iter_mut().chain(&mut survey.others);
        picked.filter(|it| matches!(it.item, Subject::Parked(_))).for_each(|it| it.chance *= share);
        let outside = outside.into_iter();
        survey.others.extend(outside.map(|(item, chance)| Candidate {
            item,
            chance,
            priority: 1.0,
        }));
        survey
    }

    /// Among many long requests the young come first: an old one has had its samples.
    fn add(&mut self, item: Subject, age: f64, limits: &Limits) {
        if age >= LONG.as_secs_f64() {
            self.long.push(Candidate { item, chance: 1.0, priority: 1.0 / age.clamp(0.1, 10.0) });
        } else {
            self.others.push(Candidate { item, chance: limits.others.chance, priority: 1.0 });
        }
    }
}
