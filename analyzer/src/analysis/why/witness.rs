//! What one request did and held while the slow one ran.

use std::sync::Arc;

use tracecast_trace::{RequestId, Resource, Ticks};

use crate::Time;
use crate::calls::sites;
use crate::names::{MethodRef, Names};
use crate::replay::{Cause, Doing, Hold, Request};

/// A start and an end.
pub type Period = (Ticks, Ticks);

pub fn intersection(a: Period, b: Period) -> Option<Period> {
    Some((a.0.max(b.0), a.1.min(b.1))).filter(|(start, end)| start < end)
}

pub fn length((start, end): Period) -> Time {
    end.since(start).into()
}

/// The same moments as disjoint periods, in order.
pub fn union(mut periods: Vec<Period>) -> Vec<Period> {
    periods.sort_unstable();
    periods.dedup_by(|next, last| {
        let touches = next.0 <= last.1;
        if touches {
            last.1 = last.1.max(next.1);
        }
        touches
    });
    periods
}

/// The parts of a [`union`] that lie within `period`.
pub fn within(union: &[Period], period: Period) -> impl Iterator<Item = Period> {
    let first = union.partition_point(|earlier| earlier.1 <= period.0);
    union[first..].iter().map_while(move |&part| intersection(part, period))
}

/// Something to spend time on, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Activity {
    pub doing: Doing,
    pub resource: Option<Resource>,
    /// The method that waited and its site. For CPU time, those with the most in the request.
    pub place: Option<(MethodRef, MethodRef)>,
}

pub struct Witness {
    pub id: RequestId,
    pub transaction: Arc<str>,
    /// The slow request's.
    pub period: Period,
    /// Each with the period that it fell in, and the share of that period that it took.
    pub activities: Vec<(Activity, Period, f64)>,
    pub holds: Vec<Hold>,
}

impl Witness {
    pub fn of(names: &Names, request: &Request<'_>, period: Period) -> Self {
        let sites = sites(names, request.calls);
        let place =
            |call: usize| (names.methods[request.calls[call].frame.method].java, sites[call]);
        let cpu = |call: &usize| request.calls[*call].cost.net().cpu;
        let busiest = (1..request.calls.len()).min_by(|a, b| cpu(a).descending(cpu(b))).map(place);
        let mut activities = Vec::new();
        for segment in request.segments {
            for stretch in segment.stretches() {
                let span = (stretch.start, stretch.end);
                // A wait for its own work is told by that work.
                let yields = request.segments.len() > 1
                    && stretch.episode.is_some_and(|episode| episode.cause == Cause::Signal);
                if yields || intersection(span, period).is_none() {
                    continue;
                }
                activities.extend(stretch.split.doings().map(|(doing, time)| {
                    let episode = stretch.episode.filter(|it| doing == Doing::Waiting(it.cause));
                    let waited_in = episode.map(|it| place(segment.call(it.node).index()));
                    let place = if doing == Doing::Cpu { busiest } else { waited_in };
                    let resource = episode.and_then(|episode| episode.resource);
                    (Activity { doing, resource, place }, span, time.0 / length(span).0)
                }));
            }
        }
        let (id, transaction) = (request.id, request.transaction.name.clone());
        Self { id, transaction, period, activities, holds: holds(request, period).collect() }
    }

    /// Whether `other` held anything while the slow request ran.
    pub fn saw_hold_of(&self, other: &Request<'_>) -> bool {
        holds(other, self.period).next().is_some()
    }
}

fn holds<'a>(request: &Request<'a>, period: Period) -> impl Iterator<Item = Hold> + use<'a> {
    let all = request.segments.iter().flat_map(|segment| &segment.contention.holds);
    all.copied().filter(move |hold| intersection((hold.start, hold.end), period).is_some())
}
