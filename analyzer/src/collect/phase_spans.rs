//! Streams the single calls of phases, with what each counted.
//!
//! A request's tree sums the calls along one path, and variation needs them apart. So this is a
//! pass of its own over the events. A *span* is a segment's first call or a phase's. Its figures
//! leave out those of the spans within it, so that all spans together hold everything once.

use anyhow::Result;
use rustc_hash::FxHashMap;
use tracecast_trace::{Action, Entry, Event, Extent, Note, Piece, PieceState, Ticks};

use crate::Time;
use crate::input::TraceFile;
use crate::input::names::{MethodRef, Metric, Names};

#[derive(Clone, Debug, Default)]
pub struct Span {
    /// `None` for a segment's first call that is no phase.
    pub phase: Option<MethodRef>,
    pub start: Ticks,
    pub end: Ticks,
    pub wall: Time,
    pub cpu: Time,
    /// One for each metric that was asked for.
    pub amounts: Vec<Option<f64>>,
    pub is_finished: bool,
}

/// Receives the spans that start in the trace's window.
pub trait Spans {
    /// A stretch between two events of the innermost span.
    fn ran(&mut self, phase: Option<MethodRef>, start: Ticks, end: Ticks, cpu: Time);
    fn ended(&mut self, span: &Span);
}

struct Open {
    depth: usize,
    span: Span,
    /// What the spans within it counted; `None` once one of them lacks the metric.
    within: Vec<Option<f64>>,
}

#[derive(Default)]
struct Stack {
    next_sequence: u32,
    now: Ticks,
    cpu: Ticks,
    /// How far it had come when the writer last looked.
    running: Option<(Ticks, Option<Ticks>)>,
    calls: Vec<MethodRef>,
    spans: Vec<Open>,
}

pub struct Pass<'a, S> {
    pub trace: &'a TraceFile,
    pub names: &'a Names,
    pub metrics: &'a [Metric],
    pub raw: bool,
    pub spans: &'a mut S,
}

impl<S: Spans> Pass<'_, S> {
    pub fn run(mut self) -> Result<()> {
        let mut stacks = FxHashMap::<_, Stack>::default();
        self.trace.entries(|entry| {
            let Entry::Piece(piece) = entry else { return };
            let key = (piece.header.request, piece.header.segment);
            let new = || Stack { now: piece.header.start, ..Stack::default() };
            let mut stack = stacks.remove(&key).unwrap_or_else(new);
            if self.take(&mut stack, &piece) && piece.header.state != PieceState::Last {
                stacks.insert(key, stack);
            } else {
                self.abandon(stack);
            }
        })?;
        let mut open = Vec::from_iter(stacks);
        open.sort_by_key(|(key, _)| *key);
        open.into_iter().for_each(|(_, stack)| self.abandon(stack));
        Ok(())
    }

    /// Returns whether the piece follows the last, and makes sense.
    fn take(&mut self, stack: &mut Stack, piece: &Piece<'_>) -> bool {
        let Piece { header, mut events } = *piece;
        stack.running = None;
        if header.sequence != stack.next_sequence
            || !events.all(|event| event.is_ok_and(|event| self.event(stack, &event)))
        {
            return false;
        }
        stack.next_sequence = stack.next_sequence.wrapping_add(1);
        if let PieceState::Running { wall, cpu } = header.state {
            stack.running = Some((header.start + wall, cpu));
        }
        true
    }

    fn event(&mut self, stack: &mut Stack, event: &Event) -> bool {
        let probe = self.trace.probe_cost.as_ref();
        let tracing = match event.action {
            _ if self.raw => Time::ZERO,
            Action::Note(Note::Used { .. } | Note::Blocked(_)) => event.interval.agent.into(),
            _ => {
                Time(probe.map_or(0.0, |cost| (cost.inside_ns + cost.outside_ns) / 2.0))
                    + event.interval.agent.into()
            }
        };
        self.charge(stack, event.interval.wall, event.interval.cpu(), tracing);
        let depth = stack.calls.len();
        match event.action {
            Action::Enter(method) => {
                stack.calls.push(self.names.methods[self.trace.method(method)].java);
                if depth == 0 {
                    self.open(stack, None);
                }
            }
            Action::Return | Action::Throw => {
                if stack.spans.last().is_some_and(|open| open.depth == depth) {
                    self.close(stack, true);
                }
                return stack.calls.pop().is_some();
            }
            Action::Note(Note::Phase) => {
                let phase = stack.calls.last().copied();
                match stack.spans.last_mut() {
                    Some(open) if open.depth == depth => open.span.phase = phase,
                    // A phase that calls itself goes on.
                    Some(open) if open.span.phase != phase => self.open(stack, phase),
                    _ => {}
                }
            }
            Action::Note(Note::Used { metric, extent: Extent::Call, amount }) => {
                let name = self.trace.symbol(metric);
                let index = self.metrics.iter().position(|metric| metric.name == name);
                let open = stack.spans.last_mut().filter(|open| open.depth == depth);
                if let Some((open, index)) = open.zip(index) {
                    open.span.amounts[index] = Some(amount as f64);
                }
            }
            Action::Note(_) => {}
        }
        true
    }

    fn charge(&mut self, stack: &mut Stack, wall: Ticks, cpu: Ticks, tracing: Time) {
        let start = stack.now;
        stack.now += wall;
        stack.cpu += cpu;
        if let Some(Open { span, .. }) = stack.spans.last_mut() {
            let cpu = Time::from(cpu) - tracing;
            span.wall += Time::from(wall) - tracing;
            span.cpu += cpu;
            if self.trace.window.contains(span.start) {
                self.spans.ran(span.phase, start, stack.now, cpu);
            }
        }
    }

    fn open(&self, stack: &mut Stack, phase: Option<MethodRef>) {
        let amounts = vec![None; self.metrics.len()];
        let span = Span { phase, start: stack.now, amounts, ..Span::default() };
        let within = vec![Some(0.0); self.metrics.len()];
        stack.spans.push(Open { depth: stack.calls.len(), span, within });
    }

    fn close(&mut self, stack: &mut Stack, is_finished: bool) {
        let Some(Open { mut span, within, .. }) = stack.spans.pop() else { return };
        if let Some(outer) = stack.spans.last_mut() {
            for (sum, amount) in outer.within.iter_mut().zip(&span.amounts) {
                *sum = sum.zip(*amount).map(|(sum, amount)| sum + amount);
            }
        }
        for (amount, within) in span.amounts.iter_mut().zip(within) {
            *amount = amount.zip(within).map(|(all, within)| (all - within).max(0.0));
        }
        let (wall, cpu) = (span.wall.max(Time::ZERO), span.cpu.max(Time::ZERO));
        if self.trace.window.contains(span.start) {
            self.spans.ended(&Span { end: stack.now, wall, cpu, is_finished, ..span });
        }
    }

    /// Ends what is still open, as far as it is known to have come.
    fn abandon(&mut self, mut stack: Stack) {
        if let Some((seen, cpu)) = stack.running {
            let wall = seen.since(stack.now);
            let cpu = cpu.unwrap_or_default().since(stack.cpu).min(wall);
            self.charge(&mut stack, wall, cpu, Time::ZERO);
        }
        while !stack.spans.is_empty() {
            self.close(&mut stack, false);
        }
    }
}
