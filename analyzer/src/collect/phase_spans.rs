//! Streams the single calls of phases, with what each counted.
//!
//! A request's tree sums the calls along one path, and variation needs them apart. So this is a
//! pass of its own over the events. A *span* is a segment's first call or a phase's. Its figures
//! leave out those of the spans within it, so that all spans together hold everything once.

use anyhow::Result;
use rustc_hash::FxHashMap;
use tracecast_trace::{Entry, Extent, Ticks};

use crate::Time;
use crate::input::names::{MethodRef, Metric};
use crate::walk::{Clock, Context, Exit, Fact, Listener, Step, Walker};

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
    /// An interval between two events of the innermost span.
    fn ran(&mut self, phase: Option<MethodRef>, start: Ticks, end: Ticks, cpu: Time);
    fn ended(&mut self, span: &Span);
}

struct Open {
    depth: usize,
    span: Span,
    /// What the spans within it counted; `None` once one of them lacks the metric.
    within: Vec<Option<f64>>,
}

#[derive(Clone, Copy, Default)]
struct Call {
    method: MethodRef,
    depth: usize,
}

pub struct Pass<'a, S> {
    pub context: Context<'a>,
    pub metrics: &'a [Metric],
    pub spans: &'a mut S,
}

impl<S: Spans> Pass<'_, S> {
    pub fn run(mut self) -> Result<()> {
        let context = self.context;
        let mut segments = FxHashMap::default();
        context.trace.entries(|entry| {
            let Entry::Fragment(fragment) = entry else { return };
            let key = (fragment.header.request, fragment.header.segment);
            let new = || (Walker::new(fragment.header.start), Vec::new());
            let (mut walker, mut open) = segments.remove(&key).unwrap_or_else(new);
            let mut listener = Nesting { pass: &mut self, open: &mut open };
            walker.take(context, &fragment, &mut listener);
            if walker.is_broken() || walker.has_ended() {
                walker.finish(context, &mut listener);
            } else {
                segments.insert(key, (walker, open));
            }
        })?;
        let mut running = Vec::from_iter(segments);
        running.sort_by_key(|(key, _)| *key);
        for (_, (mut walker, mut open)) in running {
            walker.finish(context, &mut Nesting { pass: &mut self, open: &mut open });
        }
        Ok(())
    }
}

/// The open spans of one segment.
struct Nesting<'a, 'b, S> {
    pass: &'b mut Pass<'a, S>,
    open: &'b mut Vec<Open>,
}

impl<S: Spans> Listener for Nesting<'_, '_, S> {
    type Call = Call;

    fn stepped(&mut self, _: Call, step: &Step) {
        let Some(Open { span, .. }) = self.open.last_mut() else { return };
        let tracing = self.pass.context.costs.of_step(step);
        let cpu = Time::from(step.interval.cpu()) - tracing;
        span.wall += Time::from(step.interval.wall) - tracing;
        span.cpu += cpu;
        if self.pass.context.trace.window.contains(span.start) {
            self.pass.spans.ran(span.phase, step.from.now, step.to().now, cpu);
        }
    }

    fn entered(&mut self, caller: Call, method: MethodRef, at: Clock) -> Call {
        if caller.depth == 0 {
            self.begin(1, None, at);
        }
        Call { method, depth: caller.depth + 1 }
    }

    fn left(&mut self, call: Call, exit: Exit, at: Clock) {
        let ended = self.open.pop_if(|open| open.depth == call.depth);
        let Some(Open { mut span, within, .. }) = ended else { return };
        if let Some(outer) = self.open.last_mut() {
            for (sum, amount) in outer.within.iter_mut().zip(&span.amounts) {
                *sum = sum.zip(*amount).map(|(sum, amount)| sum + amount);
            }
        }
        for (amount, within) in span.amounts.iter_mut().zip(within) {
            *amount = amount.zip(within).map(|(all, within)| (all - within).max(0.0));
        }
        let (wall, cpu) = (span.wall.max(Time::ZERO), span.cpu.max(Time::ZERO));
        if self.pass.context.trace.window.contains(span.start) {
            let is_finished = exit != Exit::Unfinished;
            self.pass.spans.ended(&Span { end: at.now, wall, cpu, is_finished, ..span });
        }
    }

    fn noted(&mut self, call: &mut Call, fact: Fact, at: Clock) {
        let Some(open) = self.open.last_mut() else { return };
        match fact {
            Fact::Phase => {
                let phase = Some(self.pass.context.names.methods[call.method].java);
                if open.depth == call.depth {
                    open.span.phase = phase;
                } else if open.span.phase != phase {
                    // A phase that calls itself goes on.
                    self.begin(call.depth, phase, at);
                }
            }
            Fact::Used(Metric { name, extent: Extent::Call }, amount)
                if open.depth == call.depth =>
            {
                if let Some(index) = self.pass.metrics.iter().position(|it| it.name == name) {
                    open.span.amounts[index] = Some(amount as f64);
                }
            }
            _ => {}
        }
    }
}

impl<S> Nesting<'_, '_, S> {
    fn begin(&mut self, depth: usize, phase: Option<MethodRef>, at: Clock) {
        let metrics = self.pass.metrics.len();
        let span = Span { phase, start: at.now, amounts: vec![None; metrics], ..Span::default() };
        self.open.push(Open { depth, span, within: vec![Some(0.0); metrics] });
    }
}
