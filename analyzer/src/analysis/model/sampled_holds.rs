//! The holds of locks and of the connection pool, where only stack samples show them.
//!
//! A sample that waits for one names the method that takes it, and the hold lies within that
//! method. The other samples of the same moment show the holder, and so in which of the method's
//! callees the lock is held. Where they do not, the waits bound the hold: a longer one would have
//! made longer queues.

use std::collections::{BTreeMap, BTreeSet};

use tracecast_trace::{Level, Resource, Ticks};

use super::observed::Observed;
use super::recorded_request::{Hold, RecordedRequest, RecordedStep, Work, mean};
use crate::collect::{Request, State};
use crate::input::StackSample;
use crate::input::names::{MethodRef, Names};
use crate::walk::Cause;
use crate::{Time, Traces};

/// Fewer waiting samples may be one stall.
const FEWEST_WAITS: usize = 5;
const FEWEST_HOLDERS: usize = 10;
const MOST_LOCKS: usize = 16;
/// The samples of one tick are at most this far apart.
const TICK_NANOS: u64 = 1_000_000;
/// If no lock has this share of a method's waits, it takes many, such as one for each session.
const ONE_LOCK: f64 = 0.8;
/// Arrivals are not quite random, so the bound from the waits is good to about this factor.
const SLACK: f64 = 1.25;
/// The frames between the method that takes a lock and its wait.
const PARKING: [&str; 5] = [
    "java.util.concurrent.locks.",
    "jdk.internal.",
    "sun.misc.",
    "java.lang.VirtualThread",
    "java.lang.System",
];

/// One transaction's samples, each with the place of its trace.
#[derive(Default)]
pub struct Samples(Vec<(usize, StackSample)>);

impl Samples {
    pub fn add(&mut self, request: &Request<'_>) {
        if request.trace.level == Level::Stacks && request.state == State::Whole {
            self.0.extend(request.samples().iter().map(|it| (request.trace_index, *it)));
        }
    }
}

#[derive(Clone, Copy)]
struct Look<'a> {
    trace: usize,
    transaction: usize,
    sample: &'a StackSample,
}

/// A lock, or the pool.
#[derive(Default)]
struct Wanted<'a> {
    /// The methods that take it.
    sites: BTreeSet<MethodRef>,
    lock: Option<(usize, Resource)>,
    waits: Vec<Look<'a>>,
}

/// A method that takes a lock, and its callee, if it is in one.
type Place = (MethodRef, Option<MethodRef>);
/// By kind of work and the permits held, what one transaction's samples stand for.
type Held = BTreeMap<(Work, Vec<usize>), Time>;

/// `pool` is the only pool's permit and size. Returns the waits of a mean request that are
/// explained.
pub fn add(
    traces: &Traces,
    seen: &mut Observed,
    pool: Option<(usize, u32)>,
    recorded: &mut [Vec<RecordedRequest<'_>>],
) -> Time {
    let (names, samples) = (&traces.names, std::mem::take(&mut seen.samples));
    let mut looks = Vec::from_iter(samples.iter().enumerate().flat_map(|(transaction, it)| {
        it.0.iter().map(move |(trace, sample)| Look { trace: *trace, transaction, sample })
    }));
    looks.sort_by_key(|it| (it.trace, it.sample.at));
    let (requests, rate) = (seen.all.counts.whole() as f64, seen.measured.throughput);
    let locks = locks(names, &looks).into_iter().map(|lock| (lock, None));
    let pool = pool.and_then(|pool| Some((pool_waits(names, &looks)?, Some(pool))));

    // For each sample, the permits that it may hold, each with the chance that it does.
    let (mut permits, mut explained) = (vec![Vec::new(); looks.len()], Time::ZERO);
    for (wanted, pool) in locks.chain(pool) {
        let places = Vec::from_iter(looks.iter().map(|it| wanted.place(names, it)));
        let holders = pool.is_none().then(|| wanted.holders(&looks, &places)).flatten();
        let is_held = |at: &usize| {
            places[*at].is_some_and(|it| holders.as_ref().is_none_or(|all| all.contains(&it)))
        };
        let inside = Vec::from_iter((0..looks.len()).filter(is_held));
        let time = |look: &Look<'_>| Time::from(look.sample.weight) / requests;
        let held: Time = inside.iter().map(|&at| time(&looks[at])).sum();
        let waited: Time = wanted.waits.iter().map(time).sum();
        let size = f64::from(pool.map_or(1, |(_, size)| size));
        let most = longest_hold(waited, rate, size);
        let Some(share) = most.share_of(held) else { continue };
        let share = match share * SLACK < 1.0 && holders.is_none() {
            true => share,
            false => (size / rate / held.seconds()).min(1.0),
        };
        let permit = pool.map(|(permit, _)| permit).unwrap_or_else(|| {
            let site = &names.methods[wanted.sites.first().copied().unwrap_or_default()];
            seen.permits.assume_lock(site.class.clone(), site.full_name.to_string())
        });
        inside.into_iter().for_each(|at| permits[at].push((permit, share)));
        explained += waited;
    }

    let mut held = vec![Held::new(); recorded.len()];
    for (look, permits) in looks.iter().zip(permits) {
        let Some((work, time)) = work(look.sample) else { continue };
        let share = permits.iter().map(|(_, share)| *share).fold(1.0, f64::min);
        let permits = permits.into_iter().map(|(permit, _)| permit).collect();
        for (permits, share) in [(permits, share), (Vec::new(), 1.0 - share)] {
            *held[look.transaction].entry((work, permits)).or_default() += time * share;
        }
    }
    for ((held, recorded), summary) in held.iter().zip(recorded).zip(&seen.summaries) {
        let split = summary.split.unwrap_or_default();
        let unknown = (split.remainder_ns + split.disk_ns) * summary.counts.whole() as f64;
        if held.keys().any(|(_, permits)| !permits.is_empty()) {
            put_in_holds(held, unknown, split.sleep_ns, recorded);
        }
    }
    explained
}

/// What a sample adds to a request's demands. A wait for a lock or a pool is none.
fn work(sample: &StackSample) -> Option<(Work, Time)> {
    let cause = match Cause::of_sample(sample) {
        None => return Some((Work::Cpu, sample.cpu()?.into())),
        Some(Cause::Lock | Cause::Pool) => return None,
        Some(Cause::Disk | Cause::Signal) => Cause::Unknown,
        Some(cause) => cause,
    };
    Some((Work::Wait(cause), sample.weight.into()))
}

/// The most waited for come first. Two methods take the same lock if their samples say so, or
/// else if they are of one class.
fn locks<'a>(names: &Names, looks: &[Look<'a>]) -> Vec<Wanted<'a>> {
    let mut by_site = BTreeMap::<MethodRef, Vec<Look<'_>>>::new();
    let waits = looks.iter().filter(|it| Cause::of_sample(it.sample) == Some(Cause::Lock));
    for look in waits.filter(|it| it.sample.is_blocked()) {
        let class = |method: &MethodRef| &names.methods[*method].class;
        let frames = names.stacks.frames(look.sample.stack).into_iter();
        let site = frames.rev().find(|it| !PARKING.iter().any(|part| class(it).starts_with(part)));
        // After `wait`, a thread takes back a lock that it did not hold meanwhile.
        if let Some(site) = site.filter(|it| !["", "java.lang.Object"].contains(&&**class(it))) {
            by_site.entry(site).or_default().push(*look);
        }
    }
    let mut all = Vec::<Wanted<'_>>::new();
    for (site, waits) in by_site {
        let mut counts = BTreeMap::<_, usize>::new();
        for look in waits.iter().filter(|it| it.trace == waits[0].trace) {
            look.sample
                .lock()
                .0
                .iter()
                .for_each(|&it| *counts.entry((look.trace, it)).or_default() += 1);
        }
        let named: usize = counts.values().sum();
        let (lock, most) = counts.into_iter().max_by_key(|(_, count)| *count).unzip();
        if (most.unwrap_or(0) as f64) < named as f64 * ONE_LOCK {
            continue;
        }
        let is_same = |other: &Wanted<'_>| match lock.zip(other.lock) {
            Some((own, other)) => own == other,
            None => {
                other.sites.iter().any(|&it| names.methods[it].class == names.methods[site].class)
            }
        };
        let same = match all.iter().position(is_same) {
            Some(at) => &mut all[at],
            None => all.push_mut(Wanted::default()),
        };
        same.sites.insert(site);
        same.lock = same.lock.or(lock);
        same.waits.extend(waits);
    }
    all.retain(|it| it.waits.len() >= FEWEST_WAITS);
    all.sort_by_key(|it| std::cmp::Reverse(it.waits.len()));
    all.truncate(MOST_LOCKS);
    all
}

/// A connection is taken to be given back by the application's method that asks for it.
fn pool_waits<'a>(names: &Names, looks: &[Look<'a>]) -> Option<Wanted<'a>> {
    let waits = looks.iter().filter(|it| Cause::of_sample(it.sample) == Some(Cause::Pool));
    let waits = Vec::from_iter(waits.copied());
    let sites = waits.iter().filter_map(|it| names.stacks[it.sample.stack].site).collect();
    (waits.len() >= FEWEST_WAITS).then_some(Wanted { sites, lock: None, waits })
}

impl Wanted<'_> {
    /// `None` unless the sample works or waits in one of the methods, and not for a permit.
    fn place(&self, names: &Names, look: &Look<'_>) -> Option<Place> {
        work(look.sample)?;
        let (mut stack, mut callee) = (&names.stacks[look.sample.stack], None);
        while !self.sites.contains(&stack.method) {
            Some(()).filter(|()| stack.caller != Default::default())?;
            (callee, stack) = (Some(stack.method), &names.stacks[stack.caller]);
        }
        Some((stack.method, callee))
    }

    /// The places where the lock's holder was seen. While a thread waits, the holder is the one that
    /// the JVM named, or else the only other one in those methods.
    fn holders(&self, looks: &[Look<'_>], places: &[Option<Place>]) -> Option<BTreeSet<Place>> {
        let (mut seen, tick) = (BTreeSet::new(), Ticks::from_nanos(TICK_NANOS));
        for Look { trace, sample, .. } in &self.waits {
            let up_to =
                |at: Ticks| looks.partition_point(|it| (it.trace, it.sample.at) < (*trace, at));
            let owner = sample.lock().1.map(|it| it.thread);
            let mut others =
                (up_to(sample.at.since(tick))..up_to(sample.at + tick)).filter(|&at| {
                    places[at].is_some() && owner.is_none_or(|it| it == looks[at].sample.thread)
                });
            seen.extend(others.next().filter(|_| others.next().is_none()));
        }
        let shares = |all: Vec<Place>| {
            let mut shares = BTreeMap::<Place, f64>::new();
            all.iter().for_each(|it| *shares.entry(*it).or_default() += 1.0 / all.len() as f64);
            shares
        };
        let usual = shares(places.iter().flatten().copied().collect());
        let of_holders = shares(seen.iter().filter_map(|&at| places[at]).collect());
        // A tick may miss the holder and find another. And a rare place may not have been seen yet.
        let is_held = |(place, share): &(&Place, &f64)| {
            *share * (seen.len() as f64) < 3.0
                || of_holders.get(place).is_some_and(|it| *it >= *share / 2.0)
        };
        (seen.len() >= FEWEST_HOLDERS)
            .then(|| usual.iter().filter(is_held).map(|it| *it.0).collect())
    }
}

/// The hold of a mean request that would make it wait so long for one of `size` permits, if all
/// holds were equal and arrivals random. The queue is that of Sakasegawa's approximation.
fn longest_hold(waited: Time, rate: f64, size: f64) -> Time {
    let wait = |busy: f64| busy.powf((2.0 * (size + 1.0)).sqrt()) / (1.0 - busy) / rate / 2.0;
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..30 {
        let middle = f64::midpoint(low, high);
        *if wait(middle) < waited.seconds() { &mut low } else { &mut high } = middle;
    }
    Time::SECOND * (low * size / rate)
}

/// Moves the held share of each kind of work into steps at the end of every recorded request.
/// `unknown` is all the transaction's waits of no known cause, of which the samples may have seen
/// only a part.
fn put_in_holds(held: &Held, unknown: Time, sleep: Time, recorded: &mut [RecordedRequest<'_>]) {
    let sleeping = Work::Wait(Cause::Sleep);
    for request in
        recorded.iter_mut().filter(|it| it.steps.iter().all(|step| step.work != sleeping))
    {
        request
            .steps
            .extend((sleep > Time::ZERO).then(|| RecordedStep::new("base", sleeping, sleep)));
    }
    let mut shares = BTreeMap::<&[usize], BTreeMap<Work, f64>>::new();
    for ((work, permits), time) in held.iter().filter(|((_, permits), _)| !permits.is_empty()) {
        let all: Time = held.iter().filter(|it| it.0.0 == *work).map(|it| *it.1).sum();
        let all = if *work == Work::Wait(Cause::Unknown) { all.max(unknown) } else { all };
        shares.entry(permits).or_default().insert(*work, time.share_of(all).unwrap_or(0.0));
    }
    // A request's own waits have its queueing in them, which a hold must not repeat.
    let usual =
        |work| mean(recorded, |step| if step.work == work { step.time } else { Time::ZERO });
    let usual = BTreeMap::from_iter(held.keys().map(|(work, _)| (*work, usual(*work))));
    for request in recorded {
        let mut moved = Vec::new();
        for (permits, shares) in &shares {
            for (&work, &share) in shares {
                let mut alike = request.steps.iter().filter(|step| step.work == work);
                let parts = match work {
                    Work::Cpu => alike.cloned().collect(),
                    _ => {
                        let first = alike.next().cloned();
                        let mut first =
                            first.unwrap_or(RecordedStep::new("base", work, Time::ZERO));
                        first.time = usual[&work];
                        vec![first]
                    }
                };
                moved.extend(parts.into_iter().map(|mut step| {
                    step.held.retain(|hold| !permits.contains(&hold.permit));
                    step.held.splice(..0, permits.iter().map(|&permit| Hold { permit, number: 0 }));
                    (step.time, step.queued) = (step.time * share, step.queued * share);
                    step
                }));
            }
        }
        let left = |work| 1.0 - shares.values().filter_map(|it| it.get(&work)).sum::<f64>();
        request.steps.retain_mut(|step| {
            let left = left(step.work);
            (step.time, step.queued) = (step.time * left, step.queued * left);
            left > 1e-9
        });
        request.steps.extend(moved);
    }
}
