//! What one request did and held while the slow one ran.

use std::sync::Arc;

use tracecast_trace::{HoldKind, Level, RequestId, Resource, TextId, ThreadId, Ticks};

use super::places;
use crate::input::StackSample;

use crate::Time;
use crate::collect::calls::sites;
use crate::collect::{Doing, Request, Segment, State, TimeInterval, Unclaimed};
use crate::input::names::{MethodRef, Names, Standing};
use crate::walk::{Cause, Hold};

/// A sample says nothing of what lies further from it than this.
const REACH: Ticks = Ticks::from_nanos(20_000_000);
/// It takes this many running samples to name a request's busiest method.
const LEAST_RUNNING: usize = 2;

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

/// Cuts an idle period where the last task starts in it. The part before that is marked `true`.
fn until_task(starts: &[Ticks], (start, end): Period) -> impl Iterator<Item = (Period, bool)> {
    let earlier = &starts[..starts.partition_point(|&at| at <= end)];
    let cut = earlier.last().map_or(start, |&at| at.max(start));
    [((start, cut), true), ((cut, end), false)].into_iter().filter(|(part, _)| part.0 < part.1)
}

/// Something to spend time on, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Activity {
    pub doing: Doing,
    pub resource: Option<Resource>,
    /// The method that waited and its site. For CPU time, those with the most in the request.
    pub place: Option<(MethodRef, MethodRef)>,
    pub owner: Option<Owner>,
}

impl Activity {
    pub fn of(doing: Doing) -> Self {
        Self { doing, resource: None, place: None, owner: None }
    }
}

/// The thread that held a lock when a sample was taken of one that waited for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner {
    /// As the sampler knows it, which may be by an object inside the one that a hook names.
    pub lock: Resource,
    pub thread: ThreadId,
    pub name: TextId,
    pub is_in_request: bool,
}

impl Owner {
    fn of(sample: &StackSample) -> Option<Self> {
        let (lock, owner) = (sample.lock().0.unwrap_or_default(), sample.lock().1?);
        Some(Self {
            lock,
            thread: owner.thread,
            name: owner.name,
            is_in_request: owner.request.is_some(),
        })
    }
}

/// Of a segment's samples, the one that best shows a wait. Where a wait lies in its interval is
/// known only roughly, so one of the same cause may lie beside it.
fn sample_of<'a>(samples: &'a [StackSample], wait: &TimeInterval) -> Option<&'a StackSample> {
    let [from, to] = [wait.start.since(REACH), wait.end + REACH];
    let [from, to] = [from, to].map(|at| samples.partition_point(|it| it.at < at));
    let (cause, middle) = (wait.episode?.cause, wait.start.0.midpoint(wait.end.0));
    let fits = |it: &&StackSample| match Cause::of_sample(it) {
        Some(own) => own == cause || (wait.start..wait.end).contains(&it.at),
        None => false,
    };
    samples[from..to.max(from)].iter().filter(fits).min_by_key(|it| it.at.0.abs_diff(middle))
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
        let running = request.samples().iter().filter(|it| it.cpu().is_some());
        let is_enough = running.clone().count() >= LEAST_RUNNING;
        let sampled = places::busiest(names, running).filter(|_| is_enough);
        let ran_in = sampled.map(|(method, site)| (method, site.unwrap_or(method)));
        let busiest = ran_in.or(busiest);
        let has_probes = request.has_calls() && request.trace.level == Level::Calls;
        let is_exact = |(_, site): &(_, MethodRef)| {
            has_probes && names.methods[*site].standing == Standing::Application
        };
        let mut activities = Vec::new();
        let mut add =
            |segment: &Segment, interval: &TimeInterval, part: Period, is_queued: bool| {
                let whole = length((interval.start, interval.end));
                let samples = segment.samples(request.trace);
                let sample = interval.episode.and_then(|_| sample_of(samples, interval));
                let stack = sample.map(|sample| &names.stacks[sample.stack]);
                let sampled = stack.map(|it| (it.charged(), it.site.unwrap_or(it.charged())));
                activities.extend(interval.split.doings().map(|(doing, time)| {
                    let episode = interval.episode.filter(|it| doing == Doing::Waiting(it.cause));
                    let waited_in = episode.map(|it| place(segment.call(it.node).index()));
                    let waited_in = waited_in.and_then(|it| match is_exact(&it) {
                        true => Some(it),
                        false => sampled.or(request.has_exact_sites().then_some(it)),
                    });
                    let owner = episode.and(sample).and_then(Owner::of);
                    let place = match doing {
                        Doing::Cpu => busiest,
                        Doing::RunQueue => ran_in,
                        _ => waited_in,
                    };
                    let resource = episode.and_then(|episode| episode.resource);
                    let doing =
                        if is_queued && episode.is_some() { Doing::TaskQueue } else { doing };
                    (Activity { doing, resource, place, owner }, part, time.0 / whole.0)
                }));
            };
        let last = request.finish().max(request.last_seen());
        let mut idle = Unclaimed::between(request.start.max(period.0), last.min(period.1));
        for segment in request.segments {
            for interval in segment.intervals().iter().filter(|it| !it.awaits_signal()) {
                if let Some(part) = intersection((interval.start, interval.end), period) {
                    add(segment, interval, part, false);
                    idle.claim(part.0, part.1, drop);
                }
            }
        }
        let mut awaited = Vec::new();
        request.claim_for_calls(&mut idle, |call, cause, part| {
            let resource = call.destination.pool.filter(|_| cause == Cause::Pool);
            let sample = request.samples().iter().find(|it| (part.0..part.1).contains(&it.at));
            let stack = sample.map(|sample| &names.stacks[sample.stack]);
            let place = stack.map(|it| (it.charged(), it.site.unwrap_or(it.charged())));
            let activity = Activity { resource, place, ..Activity::of(Doing::Waiting(cause)) };
            awaited.push((activity, part, 1.0));
        });
        request.claim_for_gaps(&mut idle, |_, cause, part| {
            awaited.push((Activity::of(Doing::Waiting(cause)), part, 1.0))
        });
        // A wait for another thread is told by the request's own work, as long as there is some.
        // Of the threads that wait at once, the last task's is nearest to the cause.
        let mut starts = Vec::from_iter(request.segments.iter().map(|it| it.header.start));
        starts.sort_unstable();
        for segment in request.segments.iter().rev() {
            for interval in segment.intervals().iter().filter(|it| it.awaits_signal()) {
                idle.claim(interval.start, interval.end, |gap| {
                    for (part, is_queued) in until_task(&starts, gap) {
                        add(segment, interval, part, is_queued);
                    }
                });
            }
        }
        activities.extend(awaited);
        // No thread had it in what is left, unless that is where it lost a fragment.
        if request.state != State::Incomplete {
            for (part, is_queued) in idle.rest().flat_map(|gap| until_task(&starts, gap)) {
                let paused = Time::from(request.trace.pauses.overlap(part.0, part.1));
                let paused = paused.0 / length(part).0;
                let doing =
                    if is_queued { Doing::TaskQueue } else { Doing::Waiting(Cause::Signal) };
                let shares = [(doing, 1.0 - paused), (Doing::GcPause, paused)];
                activities.extend(
                    shares
                        .into_iter()
                        .filter(|(_, share)| *share > 0.0)
                        .map(|(doing, share)| (Activity::of(doing), part, share)),
                );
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

/// Those that it noted, and those that the samples of other threads show.
fn holds<'a>(request: &Request<'a>, period: Period) -> impl Iterator<Item = Hold> + use<'a> {
    let noted = request.segments.iter().flat_map(|segment| &segment.contention.holds).copied();
    let segments = request.segments;
    let is_noted = move |it| {
        segments.iter().any(|own| {
            own.contention.usage.get(&it).is_some_and(|(_, usage)| usage.longest_hold.is_some())
        })
    };
    let sampled = request.trace.stack_samples.blocked_by(request.id).map(|sample| {
        let (resource, reach) = (sample.lock().0.unwrap_or_default(), sample.weight.min(REACH));
        let (start, end) = (sample.at.since(reach), sample.at + reach);
        Hold { resource, kind: HoldKind::Exclusive, start, end }
    });
    let (first, last) = (request.start, request.last_seen());
    let sampled = sampled.filter(move |hold| !is_noted(hold.resource));
    let sampled =
        sampled.map(move |it| Hold { start: it.start.max(first), end: it.end.min(last), ..it });
    noted.chain(sampled).filter(move |hold| intersection((hold.start, hold.end), period).is_some())
}
