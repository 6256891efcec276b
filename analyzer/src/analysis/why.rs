//! Why one request was slow: how it differs from its kind, and who kept it waiting.

mod chain;
mod places;
mod witness;

use std::cell::LazyCell;
use std::sync::Arc;

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_trace::{Level, RequestId};

pub use chain::{Chain, Ending, Link, Party};
pub use places::Place;

use self::witness::{Witness, intersection, length};
use super::slow::RequestRow;
use super::summary::Sums;
use super::waits::SampledWaits;
use crate::collect::calls::{Cost, sites};
use crate::collect::{Breakdown, Doing, PerTransaction, Request, Split, State, Tally};
use crate::input::names::{MethodRef, Names, Symbol};
use crate::walk::Cause;
use crate::{Time, Traces};

const MOST_DIFFERENCES: usize = 8;
/// The most requests that are explained at once.
pub const MOST_SUBJECTS: usize = 100;
/// The most requests that held something meanwhile and are kept in mind.
const MOST_WITNESSES: usize = 200_000;
/// The histogram's quartiles are good to a thousandth.
const QUARTILE_SLACK: f64 = 0.998;
/// Another request's time in the run queue tells of a wait only if it is this share of that.
const ALIKE: f64 = 0.5;

#[derive(Clone, Debug, Serialize)]
pub struct Why {
    #[serde(flatten)]
    pub tally: Tally,
    pub request: RequestRow,
    /// `None` if no other of its kind is in the sample.
    pub typical: Option<Typical>,
    /// By how much more exclusive wall time they took than in the typical request.
    pub differences: Vec<Difference>,
    /// Where its stack samples found it, the most frequent first.
    pub places: Vec<Place>,
    /// One for each thing that took much of its time, the largest first.
    pub causes: Vec<Chain>,
}

/// The mean of the middle half of its transaction's requests, by wall time. A mean of all would be
/// pulled up by the other victims of the same stall.
#[derive(Clone, Debug, Serialize)]
pub struct Typical {
    pub requests: u64,
    pub wall_ns: Time,
    pub split: Breakdown,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub method: Arc<str>,
    /// The application's method at or above it.
    pub site: Arc<str>,
    pub sql: Option<String>,
    pub calls: u64,
    pub self_wall_ns: Time,
    pub typical_calls: Option<f64>,
    pub typical_self_wall_ns: Option<Time>,
}

/// Exclusive costs by method, site and SQL.
type Costs = FxHashMap<(MethodRef, MethodRef, Symbol), Cost>;

struct Subject {
    trace_index: usize,
    row: RequestRow,
    costs: Costs,
    places: Vec<Place>,
    witness: Witness,
    /// The requests that held something while it ran.
    others: Vec<Witness>,
    /// Its waits that may really be time in the run queue.
    doubted: Vec<Cause>,
    /// The request that measured the longest wait for a CPU while it ran.
    queued_meanwhile: Option<Party>,
    /// The place of its [`Peers`].
    peers: usize,
}

/// The middle half of a transaction's requests. Subjects whose middle is the same share it.
#[derive(Default)]
struct Peers {
    transaction: Arc<str>,
    bounds: (Time, Time),
    /// A subject that would be among its own peers.
    except: Option<(usize, RequestId)>,
    requests: u64,
    split: Split,
    costs: Costs,
    knows_run_queue: bool,
    waits: SampledWaits,
}

pub fn why(traces: &Traces, id: RequestId) -> Result<Why> {
    let found = find(traces, |request| request.id == id)?;
    match (&found.subjects[..], found.tally.warnings.last()) {
        ([subject], _) if !subject.row.is_explained() => bail!(
            "request {} took {}, and is not among those that kept their calls; record with --slow TIME \
             to keep those of every slow request, or with --exact to keep all",
            id.0,
            subject.row.wall_ns
        ),
        ([_], _) => Ok(explain(traces, found)?.remove(0)),
        ([first, second, ..], _) => bail!(
            "both {} and {} have a request {}; give only the trace that you mean",
            first.row.trace,
            second.row.trace,
            id.0
        ),
        ([], Some(advice)) if found.tally.counts.requests == 0 => bail!("{advice}"),
        ([], _) => bail!(
            "request {} is not among the {}; `tracecast slow` lists ids",
            id.0,
            found.tally.describe()
        ),
    }
}

/// The same for several requests, each named by its trace's place and its id, in the time of one.
/// They must have calls or samples.
pub fn why_each(traces: &Traces, wanted: &[(usize, RequestId)]) -> Result<Vec<Why>> {
    let mut found = find(traces, |request| wanted.contains(&(request.trace_index, request.id)))?;
    found.subjects.sort_by_key(|it| wanted.iter().position(|&key| key == it.key()));
    explain(traces, found)
}

struct Found {
    tally: Tally,
    subjects: Vec<Subject>,
    /// By transaction, the wall times of the requests that are no subjects.
    rest: Vec<(Arc<str>, Sums)>,
}

fn find(traces: &Traces, is_wanted: impl Fn(&Request<'_>) -> bool) -> Result<Found> {
    let names = &traces.names;
    let (mut subjects, mut sums) = (Vec::new(), PerTransaction::<Sums>::default());
    let tally = traces.replay(|request| {
        if !is_wanted(request) {
            sums.of(request.transaction).add(request);
        } else if subjects.len() < MOST_SUBJECTS {
            let mut costs = Costs::default();
            if request.has_calls() && request.trace.level > Level::Stacks {
                add_costs(names, request, &mut costs);
            }
            subjects.push(Subject {
                trace_index: request.trace_index,
                row: RequestRow::of(names, request),
                costs,
                places: places::of(names, request),
                witness: Witness::of(names, request, (request.start, request.finish())),
                others: Vec::new(),
                doubted: Cause::ALL
                    .into_iter()
                    .filter(|&it| may_be_run_queue(request, it))
                    .collect(),
                queued_meanwhile: None,
                peers: 0,
            });
        }
    })?;
    Ok(Found { tally, subjects, rest: sums.into_sorted() })
}

/// A hook takes all of a call's time off the CPU for its wait, unless the run queue is measured.
fn may_be_run_queue(request: &Request<'_>, cause: Cause) -> bool {
    if request.knows_run_queue() || matches!(cause, Cause::Lock | Cause::Pool) {
        return false;
    }
    if cause == Cause::Unknown {
        return request.samples().iter().all(|it| Cause::of_sample(it) != Some(cause));
    }
    let within = request
        .segments
        .iter()
        .flat_map(|segment| {
            let samples = segment.samples(request.trace);
            let waits = segment.intervals().iter();
            waits.filter(|it| it.episode.is_some_and(|it| it.cause == cause)).flat_map(
                move |wait| {
                    let [from, to] =
                        [wait.start, wait.end].map(|at| samples.partition_point(|it| it.at < at));
                    &samples[from..to.max(from)]
                },
            )
        })
        .map(Doing::of);
    within.clone().any(|it| it == Doing::RunQueue)
        && within.clone().all(|it| !matches!(it, Doing::Waiting(_)))
}

fn explain(traces: &Traces, mut found: Found) -> Result<Vec<Why>> {
    let names = &traces.names;
    let mut peers = found.gather_peers();
    let tally = traces.replay(|request| {
        let key = (request.trace_index, request.id);
        let own = LazyCell::new(|| request.split());
        for it in found.subjects.iter_mut().filter(|it| it.trace_index == request.trace_index) {
            let has_room = it.others.len() < MOST_WITNESSES;
            if it.key() != key && has_room && it.witness.saw_hold_of(request) {
                it.others.push(Witness::of(names, request, it.witness.period));
            }
            if !it.doubted.is_empty() && request.knows_run_queue() {
                it.note_run_queue(request, &own);
            }
        }
        if request.state != State::Whole || request.weight() == 0 {
            return;
        }
        for it in peers.iter_mut().filter(|it| it.transaction == request.transaction.name) {
            if it.except != Some(key) && it.spans(own.wall()) {
                it.split.add(&own, 1.0);
                add_costs(names, request, &mut it.costs);
                it.knows_run_queue |= request.knows_run_queue();
                it.waits.add(request, &own);
                it.requests += 1;
            }
        }
    })?;
    let why = |subject: Subject| {
        let Peers { requests, ref split, ref costs, ref waits, knows_run_queue, .. } =
            peers[subject.peers];
        let trace = &traces.files[subject.trace_index];
        let mut causes = chain::chains(names, trace, &subject.witness, &subject.others);
        for link in causes.iter_mut().filter_map(|chain| chain.links.first_mut()) {
            if matches!(link.doing, Doing::Waiting(cause) if subject.doubted.contains(&cause)) {
                let least = link.time_ns * ALIKE;
                link.queued_meanwhile =
                    subject.queued_meanwhile.clone().filter(|it| it.time_ns >= least);
            }
        }
        Why {
            tally: tally.clone(),
            typical: split.wall().per(requests).map(|wall_ns| Typical {
                requests,
                wall_ns,
                split: waits.explain(split.breakdown(requests, knows_run_queue.then_some(split))),
            }),
            differences: differences(names, &subject.costs, costs, requests),
            causes,
            places: subject.places,
            request: subject.row,
        }
    };
    Ok(found.subjects.into_iter().map(why).collect())
}

impl Subject {
    fn key(&self) -> (usize, RequestId) {
        (self.trace_index, self.row.id)
    }

    /// Counts only as much of the other's run queue as cannot lie outside this one's time.
    fn note_run_queue(
        &mut self,
        other: &Request<'_>,
        split: &LazyCell<Split, impl FnOnce() -> Split>,
    ) {
        let period = (other.start, other.finish());
        let Some(shared) = intersection(period, self.witness.period) else { return };
        let Some((_, queued)) = split.doings().find(|it| it.0 == Doing::RunQueue) else { return };
        let time_ns = queued.less(length(period) - length(shared));
        if self.queued_meanwhile.as_ref().is_none_or(|it| it.time_ns < time_ns) {
            let transaction = other.transaction.name.clone();
            self.queued_meanwhile = Some(Party { id: other.id, transaction, time_ns });
        }
    }
}

impl Peers {
    fn spans(&self, wall: Time) -> bool {
        (self.bounds.0..=self.bounds.1).contains(&wall)
    }
}

impl Found {
    /// Each subject's peers lie between the quartiles of all the others of its kind.
    fn gather_peers(&mut self) -> Vec<Peers> {
        let mut all: Vec<Peers> = Vec::new();
        for index in 0..self.subjects.len() {
            let subject = &self.subjects[index];
            let transaction = subject.row.transaction.clone();
            let rest = self.rest.iter().find(|(name, _)| *name == transaction);
            let mut walls = rest.map(|(_, sums)| sums.walls.clone()).unwrap_or_default();
            for other in self.subjects.iter().filter(|it| it.key() != subject.key()) {
                if other.row.transaction == transaction && other.row.state == State::Whole {
                    walls.add(other.row.wall_ns);
                }
            }
            let [low, high] = [0.25, 0.75].map(|at| walls.quantile(at).unwrap_or_default());
            let bounds = (low * QUARTILE_SLACK, high + Time(1.0));
            let mut own = Peers { transaction, bounds, ..Peers::default() };
            own.except = own.spans(subject.row.wall_ns).then(|| subject.key());
            let traits = |it: &Peers| (it.transaction.clone(), it.bounds, it.except);
            let known = all.iter().position(|it| traits(it) == traits(&own));
            self.subjects[index].peers = known.unwrap_or(all.len());
            all.extend(known.is_none().then_some(own));
        }
        all
    }
}

fn add_costs(names: &Names, request: &Request<'_>, costs: &mut Costs) {
    for (call, site) in request.calls.iter().zip(sites(names, request.calls)).skip(1) {
        let method = &names.methods[call.frame.method];
        let is_jdbc = method.role.is_some_and(|role| role.is_jdbc());
        let sql = if is_jdbc { call.frame.text } else { Symbol::NONE };
        *costs.entry((method.java, site, sql)).or_default() += call.cost;
    }
}

fn differences(names: &Names, own: &Costs, typical: &Costs, requests: u64) -> Vec<Difference> {
    let difference = |(key, cost): (&(MethodRef, MethodRef, Symbol), &Cost)| {
        let (&(method, site, sql), usual) = (key, typical.get(key).copied().unwrap_or_default());
        Difference {
            method: names.methods[method].full_name.clone(),
            site: names.methods[site].full_name.clone(),
            sql: (sql != Symbol::NONE).then(|| names.symbols[sql].to_owned()),
            calls: cost.calls,
            self_wall_ns: cost.net().wall,
            typical_calls: (requests > 0).then(|| usual.calls as f64 / requests as f64),
            typical_self_wall_ns: usual.net().wall.per(requests),
        }
    };
    let excess = |it: &Difference| it.self_wall_ns - it.typical_self_wall_ns.unwrap_or_default();
    let mut all: Vec<Difference> = own.iter().map(difference).collect();
    all.retain(|it| it.calls > 0 && excess(it) > Time::ZERO);
    all.sort_by(|a, b| excess(a).descending(excess(b)).then(a.method.cmp(&b.method)));
    all.truncate(MOST_DIFFERENCES);
    all
}
