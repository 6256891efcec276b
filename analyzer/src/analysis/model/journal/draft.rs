//! Turns the events of one segment into legs.

use tracecast_control::Pattern;
use tracecast_control::hook::Role;
use tracecast_trace::{Action, Event, HoldKind, Interval, Note, PieceHeader, Ticks, WaitCause};

use super::trips::{Site, Trips};
use super::{Hold, Journal, Leg, Work};
use crate::analysis::model::tokens::Tokens;
use crate::collect::Cause;
use crate::input::TraceFile;
use crate::input::names::{MethodRef, Scope};
use crate::{Time, Traces};

/// The rest of a longer segment is left out, and its start stands for all of it.
const MOST_SPANS: usize = 50_000;
const DEEPEST_HOLDS: usize = 8;

pub struct Context<'a, 'b> {
    pub traces: &'a Traces,
    pub file: &'a TraceFile,
    pub index: usize,
    pub tokens: &'b Tokens,
    pub patterns: &'b [(Pattern, &'a str)],
}

#[derive(Default)]
pub struct Draft<'a> {
    now: Ticks,
    calls: Vec<Call<'a>>,
    waiting: Option<WaitCause>,
    /// Each leg with its start and end, one for each interval and kind of work.
    spans: Vec<(Ticks, Ticks, Leg<'a>)>,
    /// Each token with its start and end. A hold is known only once it is over.
    holds: Vec<(Ticks, Ticks, usize)>,
    off_cpu: Vec<((&'a str, Cause), Time)>,
    /// The span of the last event's wait for a server.
    last_trip: Option<usize>,
    last_entered: MethodRef,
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
    pub fn new(header: &PieceHeader) -> Self {
        Self { now: header.start, ..Self::default() }
    }

    pub fn take(&mut self, context: &Context<'a, '_>, event: &Event) {
        let last_trip = self.last_trip.take();
        if self.spans.len() < MOST_SPANS {
            self.charge(context, &event.interval);
        }
        self.now += event.interval.wall;
        self.waiting = None;
        match event.action {
            Action::Enter(id) => {
                let method = &context.traces.names.methods[context.file.method(id)];
                let outer = self.calls.last().copied().unwrap_or_default();
                let mut patterns = context.patterns.iter();
                let named = patterns.find(|(it, _)| it.matches(&method.class, &method.name));
                let own = context.file.method(id);
                let site = [own, outer.site[0], std::mem::replace(&mut self.last_entered, own)];
                self.calls.push(Call {
                    scope: outer.scope.enter(method),
                    method: named.map(|(_, text)| *text).or(outer.method),
                    is_trip: matches!(method.role, Some(Role::Execute | Role::Commit)),
                    site,
                });
            }
            Action::Return | Action::Throw => _ = self.calls.pop(),
            Action::Note(Note::Waiting(cause)) => self.waiting = Some(cause),
            Action::Note(Note::Released { resource, kind, held }) if kind != HoldKind::Shared => {
                let token = context.tokens.place(context.index, resource);
                let token = token.filter(|_| self.holds.len() < MOST_SPANS);
                self.holds.extend(token.map(|token| (self.now.since(held), self.now, token)));
            }
            Action::Note(Note::Blocked(times)) => {
                let trips = last_trip.and_then(|at| self.spans[at].2.trips.as_mut());
                trips.into_iter().for_each(|trips| trips.blocks = times);
            }
            Action::Note(_) => {}
        }
    }

    /// The wait is taken to come first in its interval, as in the split of wall time.
    fn charge(&mut self, context: &Context<'a, '_>, interval: &Interval) {
        let Call { scope, method, is_trip, site } = self.calls.last().copied().unwrap_or_default();
        let category = context.traces.names.categories.name(scope.category);
        let (woken, end) = (self.now + interval.off_cpu, self.now + interval.wall);
        let leg = |work, time, queued| Leg { method, queued, ..Leg::new(category, work, time) };
        if interval.off_cpu > Ticks(0) {
            let paused = context.file.pauses.overlap(self.now, end).min(interval.off_cpu);
            let queued = interval.run_queue.min(interval.off_cpu.since(paused));
            let blocked = interval.off_cpu.since(paused + queued);
            let cause = match (self.waiting, scope.wait) {
                _ if scope.borrowing => Cause::Pool,
                (Some(WaitCause::Lock(_)), _) => Cause::Lock,
                (Some(WaitCause::Sleep), _) => Cause::Sleep,
                (_, Some(wait)) => wait.into(),
                (_, None) => Cause::Unknown,
            };
            self.off_cpu.push(((category, cause), interval.off_cpu.into()));
            let has_blocked = blocked > Ticks(0);
            let trips = matches!(cause, Cause::Database | Cause::Replication | Cause::Remote)
                .then_some(Trips { site, blocks: has_blocked.into(), is_sure: is_trip });
            if !matches!(cause, Cause::Lock | Cause::Pool) && (has_blocked || trips.is_some()) {
                let leg = leg(Work::Wait(cause), blocked.into(), queued.into());
                self.last_trip = trips.map(|_| self.spans.len());
                self.spans.push((self.now, woken, Leg { method: None, trips, ..leg }));
            }
        }
        let mut cpu = Time::from(interval.cpu());
        if !context.traces.raw {
            let probe = context.file.probe_cost.as_ref().map(|it| it.inside_ns + it.outside_ns);
            cpu = cpu - interval.agent.into() - Time(probe.unwrap_or(0.0) / 2.0);
        }
        if woken < end {
            self.spans.push((woken, end, leg(Work::Cpu, cpu, Time::ZERO)));
        }
    }

    /// Cuts the spans where holds begin and end, and joins what then lies side by side.
    pub fn finish(mut self, tokens: &Tokens, journal: &mut Journal<'a>) {
        for (key, time) in self.off_cpu {
            *journal.off_cpu.entry(key).or_default() += time;
        }
        self.holds.sort_by_key(|&(start, end, _)| (start, std::cmp::Reverse(end)));
        let first = journal.legs.len();
        let numbers = journal.legs.iter().flat_map(|leg| &leg.held).map(|hold| hold.number + 1);
        let numbered = numbers.max().unwrap_or(0)..;
        let mut coming = self.holds.into_iter().zip(numbered).peekable();
        let mut open: Vec<(Ticks, Hold)> = Vec::new();
        for (start, end, leg) in self.spans {
            let mut from = start;
            while from < end {
                // A wait is not cut, and its middle decides: a hold's start is known only to within
                // a probe's time, and may seem to follow the start of a wait that lies inside it.
                let at = if leg.work == Work::Cpu { from } else { Ticks(from.0.midpoint(end.0)) };
                open.retain(|(until, _)| *until > at);
                while let Some(((_, until, token), number)) = coming.next_if(|it| it.0.0 <= at) {
                    let reenters =
                        tokens.is_lock(token) && open.iter().any(|it| it.1.token == token);
                    if until > at && !reenters && open.len() < DEEPEST_HOLDS {
                        open.push((until, Hold { token, number }));
                    }
                }
                let changes = open.iter().map(|it| it.0).chain(coming.peek().map(|it| it.0.0));
                let to = if leg.work == Work::Cpu { changes.fold(end, Ticks::min) } else { end };
                let share = to.since(from).0 as f64 / end.since(start).0 as f64;
                let held = open.iter().map(|(_, hold)| *hold).collect();
                join(&mut journal.legs, first, Leg { held, time: leg.time * share, ..leg.clone() });
                from = to;
            }
        }
        journal.legs[first..].iter_mut().for_each(|leg| leg.time = leg.time.max(Time::ZERO));
    }
}

fn join<'a>(legs: &mut Vec<Leg<'a>>, first: usize, new: Leg<'a>) {
    let burst = legs[first..].iter_mut().rev();
    let mut burst =
        burst.take_while(|it| [it.work, new.work] == [Work::Cpu; 2] && it.held == new.held);
    match burst.find(|it| (it.category, it.method) == (new.category, new.method)) {
        Some(same) => same.time += new.time,
        None => legs.push(new),
    }
}
