//! Finds the work of a request's threads that ran side by side.
//!
//! Each segment is cut where it hands work off or waits for another thread. A part lasts from when
//! it could have begun, so tasks that merely queued for a core still overlap. Parts that overlap
//! make a fork, with one branch for each thread and for each asynchronous call.

use std::collections::BTreeMap;
use std::ops::Range;

use tracecast_trace::{ThreadId, Ticks};

use super::draft::Draft;
use super::{Hold, RecordedStep, Work};
use crate::Time;
use crate::collect::Unclaimed;
use crate::walk::Cause;

/// A thread runs on for a moment after it has passed its work on. An overlap that is less than this
/// share of a fork, or of its request, is no more than that.
const HAND_OVER: f64 = 0.05;
const MOST_BRANCHES: usize = 1000;

/// Where a step stands in a request that has forks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    /// The steps of a lower one come first. Those of a fork share theirs.
    pub order: usize,
    /// `None` outside a fork.
    pub branch: Option<usize>,
    /// How many of its holds are around the whole fork.
    pub depth: usize,
}

impl Turn {
    /// Work has odd orders, and the waits between two periods of it have even ones.
    pub fn before(self) -> Self {
        Self { order: self.order & !1, ..Self::default() }
    }
}

struct Part {
    draft: usize,
    spans: Range<usize>,
    /// Its thread, or else the place of its draft.
    runner: Result<ThreadId, usize>,
    ready: Ticks,
    end: Ticks,
    time: Time,
}

/// Parts that overlap.
struct Group<'a> {
    start: Ticks,
    end: Ticks,
    parts: Vec<&'a Part>,
}

/// Gives each span its turn, if the request has a fork.
pub fn find(drafts: &mut [Draft<'_>]) {
    if drafts.len() < 2 {
        return;
    }
    let (mut parts, signals): (Vec<_>, Vec<_>) = (0..drafts.len())
        .flat_map(|draft| parts(drafts, draft))
        .partition(|it| !is_signal(&drafts[it.draft].spans[it.spans.start].2));
    parts.sort_by_key(|it| it.ready);
    let whole: Time = parts.iter().map(|it| it.time).sum();
    let mut groups = Vec::<Group<'_>>::new();
    for part in &parts {
        let overlaps = |it: &&mut Group<'_>| {
            it.end.since(part.ready).0 as f64 > it.end.since(it.start).0 as f64 * HAND_OVER
        };
        match groups.last_mut().filter(overlaps) {
            Some(group) => {
                group.end = part.end.max(group.end);
                group.parts.push(part);
            }
            None => groups.push(Group { start: part.ready, end: part.end, parts: vec![part] }),
        }
    }
    let branches = Vec::from_iter(groups.iter().map(|group| {
        let mut times = BTreeMap::<_, Time>::new();
        group.parts.iter().for_each(|it| *times.entry(it.runner).or_default() += it.time);
        let longest = times.values().copied().fold(Time::ZERO, Time::max);
        let saved = times.values().copied().sum::<Time>() - longest;
        let is_fork = saved > whole * HAND_OVER && times.len() <= MOST_BRANCHES;
        is_fork.then(|| Vec::from_iter(times.into_keys()))
    }));
    if branches.iter().all(Option::is_none) {
        return;
    }
    let mut give = |part: &Part, order, branch| {
        let spans = &mut drafts[part.draft].spans[part.spans.clone()];
        spans.iter_mut().for_each(|it| it.2.turn = Turn { order, branch, depth: 0 });
    };
    for (index, (group, runners)) in groups.iter().zip(&branches).enumerate() {
        for part in &group.parts {
            let branch = runners.as_ref().and_then(|it| it.binary_search(&part.runner).ok());
            give(part, 2 * index + 1, branch);
        }
    }
    for wait in &signals {
        give(wait, 2 * groups.partition_point(|it| it.start < wait.end), None);
    }
    weigh(drafts);
}

fn is_signal(step: &RecordedStep<'_>) -> bool {
    step.work == Work::Wait(Cause::Signal)
}

fn parts(drafts: &[Draft<'_>], place: usize) -> Vec<Part> {
    let draft = &drafts[place];
    let mut handed = draft.header.and_then(|it| it.parent).and_then(|parent| {
        let is_it = |it: &&Draft<'_>| it.header.is_some_and(|it| it.segment == parent.segment);
        drafts.iter().find(is_it)?.hand_offs.get(&parent.hand_off)
    });
    let mut cuts = Vec::from_iter(draft.hand_offs.values());
    cuts.sort_unstable();
    let runs = draft.spans.chunk_by(|a, b| {
        let passed = |at: Ticks| cuts.partition_point(|&&cut| cut <= at);
        !is_signal(&a.2) && !is_signal(&b.2) && passed(a.0) == passed(b.0)
    });
    let mut from = 0;
    let part = |run: &[(Ticks, Ticks, RecordedStep<'_>)]| {
        from += run.len();
        Part {
            draft: place,
            spans: from - run.len()..from,
            runner: draft.header.map(|it| it.thread).ok_or(place),
            ready: handed.take().map_or(run[0].0, |&at| at.min(run[0].0)),
            end: run[run.len() - 1].1,
            time: run.iter().map(|it| it.2.time).sum(),
        }
    };
    runs.map(part).collect()
}

/// As in a request's split, each moment counts for the earliest segment that was at work in it. A
/// wait for another thread keeps only the time in which none was.
fn weigh(drafts: &mut [Draft<'_>]) {
    let mut unclaimed = Unclaimed::between(Ticks(0), Ticks(u64::MAX));
    for signals in [false, true] {
        let spans = drafts.iter_mut().flat_map(|draft| &mut draft.spans);
        for (start, end, step) in spans.filter(|it| is_signal(&it.2) == signals && it.0 < it.1) {
            let mut own = 0;
            unclaimed.claim(*start, *end, |(from, to)| own += to.since(from).0);
            let share = own as f64 / end.since(*start).0 as f64;
            match step.work {
                Work::Cpu => {}
                _ if signals => step.time = step.time * share,
                _ => step.hidden = 1.0 - share,
            }
        }
    }
}

/// Puts the steps in their turns. What is held before and after a fork is held all through it.
pub fn arrange(steps: &mut [RecordedStep<'_>]) {
    steps.sort_by_key(|step| step.turn);
    let mut from = 0;
    while let Some(RecordedStep { turn, .. }) = steps.get(from) {
        let (order, is_fork) = (turn.order, turn.branch.is_some());
        let to = from + steps[from..].iter().take_while(|it| it.turn.order == order).count();
        if let (true, Some(before), Some(after)) = (is_fork, steps[..from].last(), steps.get(to)) {
            let both = before.held.iter().zip(&after.held).take_while(|(a, b)| a == b);
            let around = Vec::from_iter(both.map(|(hold, _)| *hold));
            // A branch that takes a permit of the same pool would wait for its own request.
            let clashes = |it: &Hold| around.iter().any(|own| own.permit == it.permit && own != it);
            if !steps[from..to].iter().flat_map(|step| &step.held).any(clashes) {
                for step in &mut steps[from..to] {
                    step.held.retain(|hold| !around.contains(hold));
                    step.held.splice(..0, around.iter().copied());
                    step.turn.depth = around.len();
                }
            }
        }
        from = to;
    }
}
