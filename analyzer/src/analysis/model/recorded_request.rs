//! What some requests did, in order. A tree of calls has lost that, so their events are read anew.

mod draft;
mod forks;
mod trips;

use std::collections::{BTreeMap, BinaryHeap};

use anyhow::Result;
use rustc_hash::FxHashMap;
use tracecast_control::Pattern;
use tracecast_control::hook::TIMER;
use tracecast_trace::{Entry, RequestId, SegmentId, Ticks};

use self::draft::{Context, Draft};
use self::forks::Turn;
use self::trips::Trips;
use super::observed::Observed;
use crate::collect::{Request, State};
use crate::walk::{self, Cause};
use crate::{Time, Traces};

/// For each transaction.
const MOST_PICKS: usize = 1000;
const MOST_STEPS: usize = 100_000;
/// With this many requests that have the costlier measurements, the others are not needed.
const ENOUGH_DETAILED: usize = 20;

/// A fair sample of a transaction's requests: those with the lowest ranks.
#[derive(Default)]
pub struct Picks(BinaryHeap<Pick>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pick {
    lacks_detail: bool,
    /// A hash, divided by the number of requests that it stands for.
    rank: u64,
    weight: u64,
    trace: usize,
    id: RequestId,
    /// The waits that no thread had, each with the segment that ended it.
    gaps: Vec<(SegmentId, Cause, Ticks)>,
}

/// The demands of one request. Outside forks, its threads' work follows one after another.
#[derive(Clone, Debug, Default)]
pub struct RecordedRequest<'a> {
    pub steps: Vec<RecordedStep<'a>>,
    /// All time off the CPU, by category and cause, as a profile counts it.
    pub off_cpu: BTreeMap<(&'a str, Cause), Time>,
    /// The number for its next hold.
    next_hold: usize,
}

/// One wait, or all CPU time of one category between two waits, within the same holds.
#[derive(Clone, Debug)]
pub struct RecordedStep<'a> {
    /// The outermost first.
    pub held: Vec<Hold>,
    pub category: &'a str,
    /// The pattern of a method that was asked for, if it ran inside one.
    pub method: Option<&'a str>,
    pub work: Work,
    pub time: Time,
    /// What a wait spent in the run queue, beside its `time`.
    pub queued: Time,
    pub turn: Turn,
    /// The share of a wait that passed while another branch was at work.
    pub hidden: f64,
    /// Of a wait for a server, until it has been cut into its round trips.
    trips: Option<Trips>,
}

impl<'a> RecordedStep<'a> {
    pub fn new(category: &'a str, work: Work, time: Time) -> Self {
        let (held, method, queued, turn, hidden, trips) = Default::default();
        Self { held, category, method, work, time, queued, turn, hidden, trips }
    }
}

impl RecordedRequest<'_> {
    /// Adds a wait that holds no thread.
    fn wait(&mut self, cause: Cause, time: Time, turn: Turn) {
        self.steps.push(RecordedStep { turn, ..RecordedStep::new(TIMER, Work::Wait(cause), time) });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Cpu,
    Wait(Cause),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hold {
    /// Its place among the model's pools.
    pub permit: usize,
    /// Tells it from the request's other holds.
    pub number: usize,
}

impl Picks {
    pub fn add(&mut self, request: &Request<'_>) {
        // The events of background work would be read with the request's own.
        if request.state == State::Whole && request.weight() > 0 && request.background.is_empty() {
            let mut details = request.segments.iter().map(|segment| segment.header.detail);
            let mut gaps = Vec::new();
            if request.segments.len() > 1 {
                request.claim_for_gaps(&mut request.idle(), |segment, cause, (start, end)| {
                    gaps.push((segment.header.segment, cause, end.since(start)));
                });
            }
            self.0.push(Pick {
                gaps,
                lacks_detail: !details.any(|detail| detail.run_queue || detail.all_holds),
                // Fibonacci hashing spreads the picks evenly over the trace.
                rank: request.id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) / request.weight(),
                weight: request.weight(),
                trace: request.trace_index,
                id: request.id,
            });
            if self.0.len() > MOST_PICKS {
                self.0.pop();
            }
        }
    }

    /// Where the agent kept more requests than it usually did, as at a trace's start, they are
    /// thinned to the usual share.
    fn best(&self) -> impl Iterator<Item = &Pick> {
        let detailed = self.0.iter().filter(|pick| !pick.lacks_detail).count();
        let mut picks = Vec::from_iter(&self.0);
        picks.retain(|pick| !pick.lacks_detail || detailed < ENOUGH_DETAILED);
        picks.sort_by_key(|pick| pick.weight);
        let mut half = picks.iter().map(|pick| pick.weight).sum::<u64>() / 2;
        let median =
            picks.iter().find(|it| half.checked_sub(it.weight).map(|rest| half = rest).is_none());
        let highest = u64::MAX / median.map_or(1, |pick| pick.weight);
        picks.into_iter().filter(move |pick| pick.rank <= highest)
    }
}

/// The recorded requests of each transaction's picks.
pub fn read<'a>(
    traces: &'a Traces,
    seen: &Observed,
    patterns: &[(Pattern, &'a str)],
) -> Result<Vec<Vec<RecordedRequest<'a>>>> {
    let (mut wanted, mut gaps) = (FxHashMap::default(), FxHashMap::default());
    for (transaction, picks) in seen.picks.iter().enumerate() {
        wanted.extend(picks.best().map(|pick| ((pick.trace, pick.id), transaction)));
        gaps.extend(picks.best().map(|pick| ((pick.trace, pick.id), &pick.gaps)));
    }
    let mut recorded = vec![Vec::new(); seen.picks.len()];
    let mut steps = vec![0; recorded.len()];
    for (index, file) in traces.files.iter().enumerate() {
        let walk = walk::Context::new(traces, file);
        let context = Context { walk, index, permits: &seen.permits, patterns };
        let mut open = FxHashMap::<RequestId, BTreeMap<SegmentId, Draft<'a>>>::default();
        file.entries(|entry| match entry {
            Entry::Fragment(fragment) => {
                let header = fragment.header;
                if wanted.get(&(index, header.request)).is_some_and(|&at| steps[at] < MOST_STEPS) {
                    let drafts = open.entry(header.request).or_default();
                    let draft = drafts
                        .entry(header.segment)
                        .or_insert_with(|| Draft::new(&context, &header));
                    draft.take(&context, &fragment);
                }
            }
            Entry::End(end) => {
                let (at, drafts) = (wanted.get(&(index, end.request)), open.remove(&end.request));
                if let Some((&at, drafts)) =
                    at.zip(drafts).filter(|(at, _)| steps[**at] < MOST_STEPS)
                {
                    let (ids, mut drafts): (Vec<_>, Vec<_>) = drafts.into_iter().unzip();
                    let apart = draft::place_remote_calls(&context, &mut drafts);
                    drafts.extend(apart);
                    forks::find(&mut drafts);
                    let mut request = RecordedRequest::default();
                    let mut gaps = gaps[&(index, end.request)].iter().peekable();
                    for (place, draft) in drafts.into_iter().enumerate() {
                        let turn = draft.spans.first().map(|span| span.2.turn).unwrap_or_default();
                        while let Some(&(_, cause, time)) =
                            gaps.next_if(|gap| Some(&gap.0) <= ids.get(place))
                        {
                            request.wait(cause, time.into(), turn.before());
                        }
                        draft.finish(&seen.permits, &mut request);
                    }
                    forks::arrange(&mut request.steps);
                    steps[at] += request.steps.len();
                    recorded[at].push(request);
                }
            }
        })?;
    }
    recorded.iter_mut().for_each(|recorded| trips::separate(recorded));
    Ok(recorded)
}

/// How many times as long some waits are together as the part of the response time that they make.
/// It is 1 unless they run in parallel. Each step comes with its weight.
pub fn overlap<'a, 'b: 'a>(
    steps: impl Iterator<Item = (f64, &'a RecordedStep<'b>)>,
    work: Work,
) -> f64 {
    let (mut all, mut shown) = (Time::ZERO, Time::ZERO);
    for (weight, step) in steps.filter(|(_, step)| step.work == work) {
        all += step.time * weight;
        shown += step.time * (weight * (1.0 - step.hidden));
    }
    all.share_of(shown).unwrap_or(1.0)
}

/// The mean over the recorded requests of the sum over their steps.
pub fn mean<'a>(recorded: &[RecordedRequest<'a>], of: impl Fn(&RecordedStep<'a>) -> Time) -> Time {
    let sum: Time = recorded.iter().flat_map(|request| &request.steps).map(of).sum();
    sum.per(recorded.len() as u64).unwrap_or_default()
}
