//! Turns the events of one segment into steps.

use rustc_hash::FxHashMap;
use tracecast_control::Pattern;
use tracecast_control::hook::Role;
use tracecast_trace::{Fragment, FragmentHeader, HoldKind, Ticks};

use super::trips::{Site, Trips};
use super::{Hold, RecordedRequest, RecordedStep, Work};
use crate::Time;
use crate::analysis::model::permits::Permits;
use crate::collect::{CallNotes, RemoteCall};
use crate::input::names::{MethodRef, Scope};
use crate::walk::{self, Cause, Clock, Exit, Fact, Listener, Step, Wait, Walker};

/// The rest of a longer segment is left out, and its start stands for all of it.
const MOST_SPANS: usize = 50_000;
const MOST_REMOTE_CALLS: usize = 1000;
const DEEPEST_HOLDS: usize = 8;

pub struct Context<'a, 'b> {
    pub walk: walk::Context<'a>,
    pub index: usize,
    pub permits: &'b Permits,
    pub patterns: &'b [(Pattern, &'a str)],
}

#[derive(Default)]
pub struct Draft<'a> {
    /// `None` for an asynchronous call, which no thread waited for.
    pub(super) header: Option<FragmentHeader>,
    /// When it handed off each task, by its number.
    pub(super) hand_offs: FxHashMap<u32, Ticks>,
    walker: Walker<Call<'a>>,
    /// Each step with its start and end, one for each interval and kind of work.
    pub(super) spans: Vec<(Ticks, Ticks, RecordedStep<'a>)>,
    /// Each permit with its start and end. A hold is known only once it is over.
    holds: Vec<(Ticks, Ticks, usize)>,
    off_cpu: Vec<((&'a str, Cause), Time)>,
    /// The span of the last wait for a server, and the number of the event that ended it.
    last_trip: Option<(usize, u64)>,
    /// What tracing cost in steps too short to have a span.
    owed: Time,
    last_entered: MethodRef,
    call_notes: CallNotes,
}

#[derive(Clone, Copy, Default)]
struct Call<'a> {
    scope: Scope,
    method: Option<&'a str>,
    /// It goes to a server for sure, even where that answers before the thread has to wait.
    is_trip: bool,
    site: Site,
}

impl<'a> Draft<'a> {
    /// A segment holds its thread.
    pub fn new(context: &Context<'a, '_>, header: &FragmentHeader) -> Self {
        let pool = context.walk.trace.waits.pool_of(header.thread);
        let permit = pool.and_then(|pool| context.permits.place(context.index, pool.resource));
        let holds = Vec::from_iter(permit.map(|permit| (header.start, Ticks(u64::MAX), permit)));
        Self { header: Some(*header), walker: Walker::new(header.start), holds, ..Self::default() }
    }

    pub fn take(&mut self, context: &Context<'a, '_>, fragment: &Fragment<'_>) {
        let mut walker = std::mem::take(&mut self.walker);
        walker.take(context.walk, fragment, &mut Drafting { draft: self, context });
        self.walker = walker;
    }

    /// Cuts the spans where holds begin and end, and joins what then lies side by side.
    pub fn finish(mut self, permits: &Permits, request: &mut RecordedRequest<'a>) {
        for (key, time) in self.off_cpu {
            *request.off_cpu.entry(key).or_default() += time;
        }
        self.holds.sort_by_key(|&(start, end, _)| (start, std::cmp::Reverse(end)));
        let first = request.steps.len();
        let mut coming = self.holds.into_iter().zip(request.next_hold..).peekable();
        let mut open: Vec<(Ticks, Hold)> = Vec::new();
        for (start, end, mut step) in self.spans {
            if let Work::Wait(cause) = &mut step.work {
                *cause = in_model(*cause);
            }
            let mut from = start;
            while from < end {
                // A wait is not cut, and its middle decides: a hold's start is known only to within
                // a probe's time, and may seem to follow the start of a wait that lies inside it.
                let at = if step.work == Work::Cpu { from } else { Ticks(from.0.midpoint(end.0)) };
                open.retain(|(until, _)| *until > at);
                while let Some(((_, until, permit), number)) = coming.next_if(|it| it.0.0 <= at) {
                    let reenters =
                        permits.is_lock(permit) && open.iter().any(|it| it.1.permit == permit);
                    if until > at && !reenters && open.len() < DEEPEST_HOLDS {
                        open.push((until, Hold { permit, number }));
                    }
                }
                let changes = open.iter().map(|it| it.0).chain(coming.peek().map(|it| it.0.0));
                let to = if step.work == Work::Cpu { changes.fold(end, Ticks::min) } else { end };
                let share = to.since(from).0 as f64 / end.since(start).0 as f64;
                let held = open.iter().map(|(_, hold)| *hold).collect();
                join(
                    &mut request.steps,
                    first,
                    RecordedStep { held, time: step.time * share, ..step.clone() },
                );
                from = to;
            }
        }
        let numbers = request.steps[first..].iter().flat_map(|step| &step.held);
        request.next_hold = numbers.map(|hold| hold.number + 1).fold(request.next_hold, usize::max);
        request.steps[first..].iter_mut().for_each(|step| step.time = step.time.max(Time::ZERO));
    }
}

/// Makes a wait for its server of each asynchronous call of one request. One in which a thread waited
/// takes the place of that wait, within the same holds. Each of the others gets a draft of its own.
pub fn place_remote_calls<'a>(
    context: &Context<'a, '_>,
    drafts: &mut [Draft<'a>],
) -> Vec<Draft<'a>> {
    let mut notes = CallNotes::default();
    drafts.iter_mut().for_each(|draft| notes.absorb(std::mem::take(&mut draft.call_notes)));
    let last = drafts.iter().map(|draft| draft.walker.clock().now).max().unwrap_or_default();
    let mut apart = Vec::new();
    for call in notes.calls(context.walk.trace, last).into_iter().take(MOST_REMOTE_CALLS) {
        let RemoteCall { destination, granted, answered, .. } = call;
        let permit = destination.pool.and_then(|pool| context.permits.place(context.index, pool));
        let category = if destination.cause == Cause::Database { "db-io" } else { "remote-io" };
        let own = RecordedStep::new(
            category,
            Work::Wait(destination.cause),
            answered.since(granted).into(),
        );
        let middle = Ticks(granted.0.midpoint(answered.0));
        let waits = drafts.iter_mut().filter_map(|draft| {
            let at = draft.spans.partition_point(|span| span.1 <= middle);
            let (start, _, step) = draft.spans.get(at)?;
            let is_named = step.work == own.work;
            let is_it = *start <= middle
                && (is_named || matches!(step.work, Work::Wait(Cause::Unknown | Cause::Signal)));
            is_it.then_some((is_named, at, draft))
        });
        let (at, draft) = match waits.max_by_key(|it| it.0) {
            Some((true, at, draft)) => (at, draft),
            Some((false, at, draft)) => {
                let step = &mut draft.spans[at].2;
                *step = RecordedStep { time: step.time.min(own.time), ..own };
                (at, draft)
            }
            None => (
                0,
                apart.push_mut(Draft { spans: vec![(granted, answered, own)], ..Draft::default() }),
            ),
        };
        // A request that held one pool many times over could wait for itself.
        let (start, end, _) = draft.spans[at];
        let is_held =
            |permit| draft.holds.iter().any(|it| it.2 == permit && it.0 < end && start < it.1);
        let hold = permit.filter(|&permit| !is_held(permit)).map(|permit| (start, end, permit));
        draft.holds.extend(hold);
    }
    apart
}

struct Drafting<'a, 'b> {
    draft: &'b mut Draft<'a>,
    context: &'b Context<'a, 'b>,
}

impl<'a> Drafting<'a, '_> {
    fn step(&self, call: Call<'a>, work: Work, time: Time) -> RecordedStep<'a> {
        RecordedStep::new(self.context.walk.names.categories.name(call.scope.category), work, time)
    }
}

impl<'a> Listener for Drafting<'a, '_> {
    type Call = Call<'a>;

    fn stepped(&mut self, call: Call<'a>, step: &Step) {
        let (woken, end) = (step.from.now + step.interval.off_cpu, step.to().now);
        self.draft.owed += self.context.walk.costs.of_step(step);
        if woken < end && self.draft.spans.len() < MOST_SPANS {
            let cpu = Time::from(step.interval.cpu()) - std::mem::take(&mut self.draft.owed);
            let recorded = RecordedStep { method: call.method, ..self.step(call, Work::Cpu, cpu) };
            self.draft.spans.push((woken, end, recorded));
        }
    }

    fn waited(&mut self, call: Call<'a>, step: &Step, wait: &Wait) {
        if self.draft.spans.len() >= MOST_SPANS {
            return;
        }
        // A file is a mere delay.
        let cause = if wait.cause == Cause::Disk { Cause::Unknown } else { wait.cause };
        let recorded = self.step(call, Work::Wait(cause), wait.blocked.into());
        let (draft, start, off_cpu) = (&mut *self.draft, step.from.now, step.interval.off_cpu);
        draft.off_cpu.push(((recorded.category, in_model(cause)), off_cpu.into()));
        let has_blocked = wait.blocked > Ticks(0);
        let trips = Trips { site: call.site, blocks: has_blocked.into(), is_sure: call.is_trip };
        let trips = cause.is_remote().then_some(trips);
        if !matches!(cause, Cause::Lock | Cause::Pool) && (has_blocked || trips.is_some()) {
            draft.last_trip = trips.map(|_| (draft.spans.len(), step.to().events));
            draft.spans.push((
                start,
                start + off_cpu,
                RecordedStep { queued: wait.queued.into(), trips, ..recorded },
            ));
        }
    }

    fn entered(&mut self, outer: Call<'a>, own: MethodRef, _: Clock) -> Call<'a> {
        let method = &self.context.walk.names.methods[own];
        let mut patterns = self.context.patterns.iter();
        let named = patterns.find(|(it, _)| it.matches(&method.class, &method.name));
        Call {
            scope: outer.scope.enter(method),
            method: named.map(|(_, text)| *text).or(outer.method),
            is_trip: matches!(method.role, Some(Role::Execute | Role::Commit)),
            site: [own, outer.site[0], std::mem::replace(&mut self.draft.last_entered, own)],
        }
    }

    fn left(&mut self, _: Call<'a>, _: Exit, _: Clock) {}

    fn noted(&mut self, _: &mut Call<'a>, fact: Fact, at: Clock) {
        let draft = &mut *self.draft;
        match fact {
            Fact::Released(hold) if hold.kind != HoldKind::Shared => {
                let permit = self.context.permits.place(self.context.index, hold.resource);
                let permit = permit.filter(|_| draft.holds.len() < MOST_SPANS);
                draft.holds.extend(permit.map(|permit| (hold.start, hold.end, permit)));
            }
            Fact::Sent { .. } | Fact::Answered { .. } => draft.call_notes.add(fact, at.now),
            Fact::HandOff(number) => drop(draft.hand_offs.insert(number, at.now)),
            Fact::Blocked(times) => {
                let last = draft.last_trip.filter(|&(_, event)| event + 1 == at.events);
                let trips = last.and_then(|(span, _)| draft.spans[span].2.trips.as_mut());
                trips.into_iter().for_each(|trips| trips.blocks = times);
            }
            _ => {}
        }
    }
}

/// What is left of a wait for another thread, beside that thread's work, has no known cause.
fn in_model(cause: Cause) -> Cause {
    if cause == Cause::Signal { Cause::Unknown } else { cause }
}

fn join<'a>(steps: &mut Vec<RecordedStep<'a>>, first: usize, new: RecordedStep<'a>) {
    let burst = steps[first..].iter_mut().rev();
    let mut burst = burst.take_while(|it| {
        [it.work, new.work] == [Work::Cpu; 2] && (&it.held, it.turn) == (&new.held, new.turn)
    });
    match burst.find(|it| (it.category, it.method) == (new.category, new.method)) {
        Some(same) => same.time += new.time,
        None => steps.push(new),
    }
}
