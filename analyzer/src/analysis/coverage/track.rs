//! The process's CPU time between each two samples of one trace, and the requests' beside it.

use tracecast_trace::{Baseline, Ticks};

use crate::Time;
use crate::collect::{Request, TimeInterval};
use crate::input::TraceFile;
use crate::input::names::Names;
use crate::input::totals::COMPILER_THREADS;
use crate::walk::Cause;

/// For this long after tracing begins, the JVM is starting, or compiling the changed classes anew.
const START_UP: Ticks = Ticks::from_nanos(3_000_000_000);
/// Of the rate of requests, from the baseline to the trace. Chance alone seldom gives more.
const MOST_GROWTH: f64 = 1.5;

/// The time between two samples.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    pub start: Ticks,
    pub end: Ticks,
    pub started: u64,
    pub process: Time,
    /// With the sampler.
    pub agent: Time,
    pub sampler: Option<Time>,
    /// The part of `jit` that changes of classes caused.
    pub recompiling: Option<Time>,
    pub jit: Option<Time>,
    /// What a request cost the process before those changes. `None` after the last recompiling.
    pub baseline: Option<Time>,
    /// Of the requests, tracing included.
    pub requests: Time,
    pub tracing: Time,
    pub seen: u64,
    pub is_start_up: bool,
}

impl Slot {
    pub fn length(&self) -> Time {
        self.end.since(self.start).into()
    }

    /// Outside requests, the agent and the compiler. Noise can make it negative.
    pub fn lost(&self) -> Time {
        self.process - self.agent - self.requests - self.jit.unwrap_or_default()
    }

    /// What its requests cost beyond the baseline, while the JVM compiled again. It can be negative.
    pub fn slower_code(&self) -> Option<Time> {
        let usual = self.baseline? * self.started as f64;
        let compiling = self.jit.or(self.recompiling).unwrap_or_default();
        Some(self.process - self.agent - self.tracing.min(self.requests) - compiling - usual)
    }
}

/// A request's CPU time is spread evenly over each of its [`periods`]. Adding to each slot in turn
/// would take long requests times slots. So the slots are the leaves of a binary tree, and a period
/// adds its rates to the few nodes that together cover just the slots within it.
pub struct Track {
    slots: Vec<Slot>,
    /// The cores kept busy by requests, and by their tracing. Node `n` is above `2n` and `2n + 1`.
    rates: Vec<[f64; 2]>,
    /// The period in which its requests ran.
    pub busy: Option<(Ticks, Ticks)>,
}

impl Track {
    pub fn new(names: &Names, file: &TraceFile) -> Self {
        let slots = slots(names, file);
        Self { rates: vec![[0.0; 2]; 2 * slots.len()], slots, busy: None }
    }

    pub fn add(&mut self, request: &Request<'_>) {
        let (start, end) = (request.start, request.last_seen().max(request.start + Ticks(1)));
        let (first, last) = self.busy.unwrap_or((start, end));
        self.busy = Some((first.min(start), last.max(end)));
        let index = self.slots.partition_point(|slot| slot.end <= start);
        let mut is_in_one_slot = false;
        if let Some(slot) = self.slots.get_mut(index).filter(|slot| slot.start <= start) {
            slot.seen += 1;
            is_in_one_slot = end <= slot.end;
        }
        let cost = request.cost();
        let own = [cost.cpu, cost.tracing()];
        let cpu = |period: &[TimeInterval]| period.iter().map(|it| it.split.cpu).sum::<Time>();
        let all = (!is_in_one_slot).then(|| periods(request).map(cpu).sum::<Time>());
        let Some(all) = all.filter(|&all| all > Time::ZERO) else {
            return self.spread(start, end, own);
        };
        for period in periods(request) {
            let from = period.iter().map(|interval| interval.start).min().unwrap_or(start);
            let to = period.iter().map(|interval| interval.end).max().unwrap_or(start);
            let share = cpu(period).share_of(all).unwrap_or(0.0);
            self.spread(from, to.max(from + Ticks(1)), own.map(|time| time * share));
        }
    }

    fn spread(&mut self, start: Ticks, end: Ticks, [cpu, tracing]: [Time; 2]) {
        let Self { slots, rates, .. } = self;
        let length = Time::from(end.since(start));
        let first = slots.partition_point(|slot| slot.end <= start);
        let past = slots.partition_point(|slot| slot.start < end).max(first);
        for index in (first..past).step_by((past - first).max(2) - 1) {
            let slot = &mut slots[index];
            let overlap = Time::from(slot.end.min(end).since(slot.start.max(start)));
            let share = overlap.share_of(length).unwrap_or(0.0);
            slot.requests += cpu * share;
            slot.tracing += tracing * share;
        }
        let own = [cpu, tracing].map(|time| time.share_of(length).unwrap_or(0.0));
        let (mut left, mut right) =
            (slots.len() + first + 1, (slots.len() + past).saturating_sub(1));
        while left < right {
            if left % 2 == 1 {
                rates[left] = sum(rates[left], own);
            }
            if right % 2 == 1 {
                rates[right - 1] = sum(rates[right - 1], own);
            }
            (left, right) = (left.div_ceil(2), right / 2);
        }
    }

    pub fn into_slots(self) -> Vec<Slot> {
        let Self { mut slots, mut rates, .. } = self;
        for node in 2..rates.len() {
            rates[node] = sum(rates[node], rates[node / 2]);
        }
        let leaves = &rates[slots.len()..];
        for (slot, [requests, tracing]) in slots.iter_mut().zip(leaves) {
            slot.requests += slot.length() * *requests;
            slot.tracing += slot.length() * *tracing;
        }
        slots
    }
}

/// What each of its threads did between its long waits. A wait of no known cause divides nothing,
/// because the thread may have run before it, after it, or between parts of it.
fn periods<'a>(request: &Request<'a>) -> impl Iterator<Item = &'a [TimeInterval]> {
    let divides = |it: &TimeInterval| it.episode.is_some_and(|it| it.cause != Cause::Unknown);
    request.segments.iter().flat_map(move |segment| segment.intervals().split(divides))
}

fn sum(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

fn slots(names: &Names, file: &TraceFile) -> Vec<Slot> {
    let compiled = file.thread_totals(names, COMPILER_THREADS);
    let sampler = file.overhead_totals(|it| Some(it.sampler));
    let recompiling = file.overhead_totals(|it| it.compiler);
    // A rotated file does not say when the first of its series began.
    let began = if file.setting("rotate").is_some() { Ticks(0) } else { file.start() };
    let slots = file.samples.array_windows().map(|[before, after]| Slot {
        start: before.at,
        end: after.at,
        started: after.requests.saturating_sub(before.requests),
        process: after.process_cpu.since(before.process_cpu).into(),
        agent: Time::from(after.agent_cpu.since(before.agent_cpu))
            + sampler.growth(before.at, after.at).unwrap_or_default(),
        sampler: sampler.growth(before.at, after.at),
        recompiling: recompiling.growth(before.at, after.at),
        jit: compiled.growth(before.at, after.at),
        is_start_up: after.at.since(began) <= START_UP,
        ..Slot::default()
    });
    let mut slots = Vec::from_iter(slots.filter(|slot| slot.start < slot.end));
    let last = slots.iter().rposition(|slot| slot.recompiling > Some(Time::ZERO));
    if let (Some(last), Some(baseline)) = (last, file.overhead.last().and_then(|it| it.baseline)) {
        let cost = usual_cost(baseline, &slots);
        slots[..=last].iter_mut().for_each(|slot| slot.baseline = cost);
    }
    slots
}

/// `None` if the trace has far more requests a second than the baseline. Hooks also see messages
/// and jobs, which listeners do not, so those would be requests of another kind.
fn usual_cost(Baseline { length, requests, cpu }: Baseline, slots: &[Slot]) -> Option<Time> {
    let times = slots.iter().map(Slot::length).sum::<Time>().share_of(length.into())?;
    let started = slots.iter().map(|slot| slot.started as f64).sum::<f64>();
    let requests = requests as f64;
    (requests > 0.0 && started <= MOST_GROWTH * requests * times)
        .then(|| Time::from(cpu) * requests.recip())
}
