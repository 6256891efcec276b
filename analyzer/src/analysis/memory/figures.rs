//! What the samples say of a group of objects.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Bytes;
use super::runs::{Object, Run};

const TREND_POINTS: usize = 8;

/// All but `samples` are estimates, with a relative error of about one over its square root. The
/// live figures are those after the last collection of the whole heap, and `None` if there was none
/// near the end. Ages are in collections survived.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Figures {
    pub samples: u64,
    pub objects: u64,
    pub allocated_bytes: Bytes,
    pub live_objects: Option<u64>,
    pub live_bytes: Option<Bytes>,
    /// The number of different ages among the live objects.
    pub surviving_generations: Option<u64>,
    /// The same at up to eight heap snapshots, evenly spaced. All but the last may count dead
    /// objects that the collector had not yet looked at.
    pub generations_trend: Vec<u64>,
    pub mean_live_age: Option<f64>,
    pub mean_age_at_death: Option<f64>,
}

pub(super) fn generations<'a>(objects: impl IntoIterator<Item = &'a Object>) -> u64 {
    FxHashSet::from_iter(objects.into_iter().map(|it| it.sample.generation)).len() as u64
}

pub(super) fn survivors<'a>(run: &Run, objects: &[&'a Object], snapshot: usize) -> Vec<&'a Object> {
    objects.iter().copied().filter(|it| run.has_survived(it, snapshot)).collect()
}

/// Ends with `snapshot`.
pub(super) fn trend(run: &Run, objects: &[&Object], snapshot: usize) -> Vec<u64> {
    let first = run.snapshots.partition_point(|it| it.at < run.start.at).min(snapshot);
    let (count, points) = (snapshot + 1 - first, (snapshot + 1 - first).min(TREND_POINTS));
    let places = (1..=points).map(|point| first + point * count / points - 1);
    places.map(|place| generations(survivors(run, objects, place))).collect()
}

/// In the order in which each key first occurs.
pub(super) fn group<'a, K: Hash + Eq + Clone>(
    objects: impl IntoIterator<Item = &'a Object>,
    key: impl Fn(&Object) -> K,
) -> Vec<(K, Vec<&'a Object>)> {
    let (mut places, mut groups) = (FxHashMap::default(), Vec::<(K, Vec<_>)>::new());
    for object in objects {
        let place = *places.entry(key(object)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(object);
    }
    groups
}

/// A sum of ages, weighted by objects.
#[derive(Default)]
struct Ages {
    objects: f64,
    sum: f64,
}

impl Ages {
    fn add(&mut self, objects: f64, age: u64) {
        self.objects += objects;
        self.sum += objects * age as f64;
    }

    fn mean(&self) -> Option<f64> {
        (self.objects > 0.0).then(|| (self.sum / self.objects * 100.0).round() / 100.0)
    }
}

#[derive(Default)]
struct Sums {
    samples: u64,
    objects: f64,
    bytes: f64,
    live: Ages,
    live_bytes: f64,
    dead: Ages,
    /// Of the run that has the most generations: those of two runs cannot be added.
    trend: Vec<u64>,
    is_unjudged: bool,
}

impl Sums {
    fn add(&mut self, run: &Run, objects: &[&Object], judged: Option<usize>) {
        for object in objects {
            if object.is_counted {
                self.samples += 1;
                self.objects += object.weight;
                self.bytes += object.estimated_bytes();
            }
            if let Some((place, snapshot)) =
                object.died.and_then(|at| Some((at, run.snapshots.get(at)?)))
            {
                let age = snapshot.collections.saturating_sub(object.sample.generation);
                self.dead.add(object.weight * run.thinning(place), age.saturating_sub(1));
            }
        }
        let Some(place) = judged else { return self.is_unjudged = true };
        for object in survivors(run, objects, place) {
            let age = run.snapshots[place].collections.saturating_sub(object.sample.generation);
            self.live.add(object.weight * run.thinning(place), age);
            self.live_bytes += object.estimated_bytes() * run.thinning(place);
        }
        let trend = trend(run, objects, place);
        if trend.last() > self.trend.last() {
            self.trend = trend;
        }
    }

    fn figures(self) -> Figures {
        let is_judged = !self.is_unjudged;
        Figures {
            samples: self.samples,
            objects: self.objects.round() as u64,
            allocated_bytes: Bytes(self.bytes),
            live_objects: is_judged.then_some(self.live.objects.round() as u64),
            live_bytes: is_judged.then_some(Bytes(self.live_bytes)),
            surviving_generations: self.trend.last().copied().filter(|_| is_judged),
            generations_trend: if is_judged { self.trend } else { Vec::new() },
            mean_live_age: self.live.mean().filter(|_| is_judged),
            mean_age_at_death: self.dead.mean(),
        }
    }
}

/// The figures for each key, by falling bytes.
pub(super) fn by<K: Hash + Eq + Clone>(
    runs: &[Run],
    key: impl Fn(&Object) -> K,
) -> Vec<(K, Figures)> {
    let mut all = FxHashMap::<K, (usize, Sums)>::default();
    for run in runs {
        let judged = run.late_full_snapshot(run.snapshots.len());
        for (key, objects) in group(&run.objects, &key) {
            let order = all.len();
            all.entry(key).or_insert((order, Sums::default())).1.add(run, &objects, judged);
        }
    }
    let mut rows = Vec::from_iter(all);
    rows.sort_by(|(_, a), (_, b)| b.1.bytes.total_cmp(&a.1.bytes).then(a.0.cmp(&b.0)));
    rows.into_iter().map(|(key, (_, sums))| (key, sums.figures())).collect()
}
