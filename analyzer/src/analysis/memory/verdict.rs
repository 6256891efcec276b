//! Weighs a site's growth against the signs that it only replaces its objects.

use serde::Serialize;
use tracecast_trace::HeapUse;

use super::figures::survivors;
use super::growth::{self, Growth, Moment, Survivor};
use super::runs::{Object, Run};
use super::turnover::{balance, old_ones_die};

/// Why a suspect is not confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    NotCollected,
    Turnover,
    FlatHeap,
    Slowing,
}

impl Doubt {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NotCollected => {
                "the whole heap was not collected, so these objects may be dead, in the old generation"
            }
            Self::Turnover => "its old objects die too, so it may be a cache that is still filling",
            Self::FlatHeap => {
                "the heap was not seen to grow, so these objects may replace some from before the trace"
            }
            Self::Slowing => "it grows ever more slowly, as a cache does that is filling up",
        }
    }
}

/// The leak that `snapshot` shows at the site of these objects, if any.
pub(super) fn of(
    run: &Run,
    objects: &[&Object],
    snapshot: usize,
) -> Option<(Growth, Option<Doubt>)> {
    let births = Vec::from_iter(survivors(run, objects, snapshot).into_iter().map(|it| Survivor {
        born: it.born(),
        generation: it.sample.generation,
        bytes: it.estimated_bytes() * run.thinning(snapshot),
    }));
    // Of a site's earlier files only the survivors are known, which would make a cache look young.
    let first = match objects.iter().all(|it| it.is_counted) {
        true => objects.iter().map(|it| it.born()).min_by_key(|born| born.object)?,
        false => run.start,
    };
    let site = Suspect { run, objects, snapshot, end: run.moment(snapshot) };
    let late = || growth::late(&births, [run.start, site.end]).filter(|it| site.is_new(*it));
    let growth = growth::steady(&births, [run.start, first, site.end]).or_else(late)?;
    let mut doubt = site.doubt(growth)?;
    if growth::is_slowing(&births, [growth.from, site.end]) {
        doubt = doubt.or(Some(Doubt::Slowing));
    }
    if run.snapshots[snapshot].full.is_none() {
        doubt = Some(Doubt::NotCollected);
    }
    Some((growth, doubt))
}

struct Suspect<'a> {
    run: &'a Run,
    objects: &'a [&'a Object],
    snapshot: usize,
    end: Moment,
}

impl Suspect<'_> {
    /// How much of the time of growth had gone by at that moment.
    fn progress(&self, growth: Growth, moment: Moment) -> f64 {
        growth.clock.progress([growth.from, moment, self.end])
    }

    /// The earlier heap snapshot that is nearest to the `ideal` progress, and within `reach` of it.
    fn snapshot_near(&self, growth: Growth, ideal: f64, reach: f64, full: bool) -> Option<usize> {
        let distance =
            |&place: &usize| (self.progress(growth, self.run.moment(place)) - ideal).abs();
        let places =
            (0..self.snapshot).filter(|&it| !full || self.run.snapshots[it].full.is_some());
        places.filter(|it| distance(it) <= reach).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// The bytes that a leak would have kept since that heap snapshot.
    fn due_since(&self, growth: Growth, place: usize) -> f64 {
        growth.bytes * (1.0 - self.progress(growth, self.run.moment(place)))
    }

    /// `None` if it is a cache beyond doubt.
    fn doubt(&self, growth: Growth) -> Option<Option<Doubt>> {
        let Self { run, objects, snapshot, .. } = *self;
        let age = |it: &Object| 1.0 - self.progress(growth, it.born());
        let has_turnover = old_ones_die(run, objects, snapshot, age);
        // Only a full collection tells what was alive. Any other heap snapshot also counts the dead
        // in the old generation, and so may hide a leak, unless there is a second sign.
        let exact = self.snapshot_near(growth, 1.0 / 3.0, 1.0 / 3.0, true);
        let rough =
            self.snapshot_near(growth, 1.0 / 3.0, 1.0 / 3.0, false).filter(|_| has_turnover);
        let is_level =
            |from| balance(run, objects, from, snapshot).0 < self.due_since(growth, from) / 2.0;
        if exact.or(rough).is_some_and(is_level) {
            return None;
        }
        if has_turnover {
            return (!self.heap_seems_flat(growth, exact)).then_some(Some(Doubt::Turnover));
        }
        Some((self.heap_has_grown(growth) == Some(false)).then_some(Doubt::FlatHeap))
    }

    /// Any reading of the heap may count dead objects, even one after a concurrent cycle that has
    /// found them dead. So it may seem flat by chance, and this is never the only sign.
    fn heap_seems_flat(&self, growth: Growth, exact: Option<usize>) -> bool {
        let is_early = |at| {
            (growth.from.at..self.end.at).contains(&at)
                && at.since(growth.from.at).0 < self.end.at.since(growth.from.at).0 / 3
        };
        let (from, due) = match exact {
            Some(place) => (self.run.live_heap(place), self.due_since(growth, place)),
            None => (self.run.lowest_heap(is_early), growth.bytes),
        };
        let both = from.zip(self.run.live_heap(self.snapshot));
        both.is_some_and(|(from, to)| (to - from).abs() < due / 4.0)
    }

    /// Dead objects only ever make a reading too high. So one that lies far enough below the live
    /// heap at the end shows growth, whatever the others are. Without such a reading, the site may
    /// have replaced objects from before the run. `None` if nothing was read in time to tell.
    fn heap_has_grown(&self, growth: Growth) -> Option<bool> {
        let live = self.run.live_heap(self.snapshot)?;
        let whole = self.end.at.since(growth.from.at).0 as f64;
        let shows_growth = |reading: &HeapUse| {
            let to_come = 1.0 - reading.at.since(growth.from.at).0 as f64 / whole;
            let grown = live - reading.used as f64;
            (to_come >= 1.0 / 3.0).then_some(grown >= growth.bytes * to_come / 2.0)
        };
        self.run.heap_from_start().filter_map(shows_growth).max()
    }

    /// Whether a site that has only recent survivors had none before. A cache that evicts had as
    /// many then, and they have died since.
    fn is_new(&self, growth: Growth) -> bool {
        self.snapshot_near(growth, 0.0, 0.5, false).is_some_and(|from| {
            let (grown, kept) = balance(self.run, self.objects, from, self.snapshot);
            grown > kept * 0.75
        })
    }
}
