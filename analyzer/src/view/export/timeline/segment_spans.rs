//! The calls and waits of one segment, in the order of their starts.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracecast_trace::{Calls, Fragment, FragmentHeader, Ticks, WaitCause};

use crate::input::names::{MethodRef, Names, Symbol};
use crate::input::{Destination, TraceFile};
use crate::walk::{Cause, Clock, Context, Exit, Fact, Listener, Step, Walker};

/// A program's one request may make billions of calls. Past this many, only long ones are kept.
pub const MAX_SPANS: usize = 1_000_000;
pub const SHORTEST_WHEN_FULL: Ticks = Ticks::from_nanos(1_000_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum What {
    Call(MethodRef),
    Wait(WaitCause),
}

/// Its times are as they were recorded, with the cost of tracing.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub what: What,
    /// The event that began it, counted within its segment.
    pub number: u64,
    /// Its caller's place among the spans.
    pub parent: Option<usize>,
    pub start: Ticks,
    pub end: Ticks,
    /// With its callees'.
    pub cpu: Ticks,
    /// The SQL of a JDBC call, or the name that an entry point goes by.
    pub text: Symbol,
    /// More than one if it stands for the calls past the depth limit.
    pub calls: u64,
    pub threw: bool,
    pub unfinished: bool,
    hands_off: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct HandOff {
    pub at: Ticks,
    pub span: Option<usize>,
}

#[derive(Debug, Default)]
pub struct SegmentSpans {
    pub header: FragmentHeader,
    pub end: Ticks,
    pub cpu: Ticks,
    pub spans: Vec<Span>,
    pub hand_offs: FxHashMap<u32, HandOff>,
    pub is_thinned: bool,
    shortest: Ticks,
    walker: Walker<Option<usize>>,
    /// The span of a wait that lasts until the next event.
    wait: Option<usize>,
    /// Its calls have times of their own.
    is_timed: bool,
}

impl Span {
    pub fn name(&self, names: &Names, trace: &TraceFile) -> Arc<str> {
        match self.what {
            What::Call(method) => names.methods[method].full_name.clone(),
            What::Wait(WaitCause::Sleep) => "(sleep)".into(),
            What::Wait(WaitCause::Signal) => "(wait for another thread)".into(),
            What::Wait(WaitCause::Io(id)) => match trace.waits.destination(id) {
                Some(to) if to.cause == Cause::Disk => "(wait for a file)".into(),
                Some(Destination { peer: Some(peer), .. }) => {
                    format!("(wait for {})", &names.symbols[peer]).into()
                }
                _ => "(wait for a socket)".into(),
            },
            What::Wait(WaitCause::Lock(lock)) => {
                format!("(wait for lock {})", names.class(trace, lock.class)).into()
            }
        }
    }

    /// The statement that it prepares or runs.
    pub fn sql<'a>(&self, names: &'a Names) -> Option<&'a str> {
        let What::Call(method) = self.what else { return None };
        let is_jdbc = names.methods[method].role.is_some_and(|role| role.is_jdbc());
        (is_jdbc && self.text != Symbol::NONE).then(|| &names.symbols[self.text])
    }
}

impl SegmentSpans {
    pub(super) fn new(trace: &TraceFile, header: FragmentHeader, shortest: Ticks) -> Self {
        let is_timed =
            header.detail.calls != Calls::Unsampled && trace.setting("timing") != Some("sampled");
        let walker = Walker::new(header.start);
        Self { header, end: header.start, shortest, walker, is_timed, ..Self::default() }
    }

    pub(super) fn take(&mut self, context: Context<'_>, fragment: &Fragment<'_>) {
        let mut walker = std::mem::take(&mut self.walker);
        walker.take(context, fragment, self);
        self.walker = walker;
    }

    /// Closes what is still open, at the last moment that the segment was seen.
    pub(super) fn finish(&mut self, context: Context<'_>) {
        let mut walker = std::mem::take(&mut self.walker);
        walker.finish(context, self);
        let exit = if walker.has_ended() { Exit::Returned } else { Exit::Unfinished };
        self.end_wait(exit, walker.clock());
        (self.end, self.cpu) = (walker.clock().now, self.cpu_up_to(walker.clock()));
    }

    fn cpu_up_to(&self, at: Clock) -> Ticks {
        at.cpu_since(Clock::starting(self.header.start))
    }

    fn begin(&mut self, what: What, parent: Option<usize>, at: Clock) -> Option<usize> {
        self.is_timed.then(|| {
            self.spans.push(Span {
                what,
                number: at.events,
                parent,
                start: at.now,
                end: at.now,
                // Until it closes, that of the segment before it.
                cpu: self.cpu_up_to(at),
                text: Symbol::NONE,
                calls: 1,
                threw: false,
                unfinished: false,
                hands_off: false,
            });
            self.spans.len() - 1
        })
    }

    fn end_wait(&mut self, exit: Exit, at: Clock) {
        if let Some(wait) = self.wait.take() {
            self.close(wait, exit, at);
        }
    }

    fn close(&mut self, index: usize, exit: Exit, at: Clock) {
        let (is_last, cpu) = (index + 1 == self.spans.len(), self.cpu_up_to(at));
        let span = &mut self.spans[index];
        (span.end, span.cpu) = (at.now, cpu.since(span.cpu));
        (span.threw, span.unfinished) = (exit == Exit::Threw, exit == Exit::Unfinished);
        let length = span.end.since(span.start);
        let is_excess = index >= MAX_SPANS && (self.shortest..SHORTEST_WHEN_FULL).contains(&length);
        if (length < self.shortest || is_excess) && is_last && !span.hands_off {
            self.is_thinned |= is_excess;
            self.spans.pop();
        }
    }
}

impl Listener for SegmentSpans {
    /// Its place among the spans, if it has one.
    type Call = Option<usize>;

    fn fragment(&mut self, header: &FragmentHeader) {
        self.header = *header;
    }

    fn stepped(&mut self, _: Option<usize>, step: &Step) {
        if step.ends_in_event {
            self.end_wait(Exit::Returned, step.to());
        }
    }

    fn entered(&mut self, caller: Option<usize>, method: MethodRef, at: Clock) -> Option<usize> {
        self.begin(What::Call(method), caller, at)
    }

    fn left(&mut self, span: Option<usize>, exit: Exit, at: Clock) {
        self.end_wait(exit, at);
        if let Some(span) = span {
            self.close(span, exit, at);
        }
    }

    fn noted(&mut self, &mut span: &mut Option<usize>, fact: Fact, at: Clock) {
        match (fact, span) {
            (Fact::Waiting(cause), _) => self.wait = self.begin(What::Wait(cause), span, at),
            (Fact::HandOff(number), _) => {
                self.hand_offs.insert(number, HandOff { at: at.now, span });
                span.inspect(|&span| self.spans[span].hands_off = true);
            }
            (Fact::Text(text), Some(span)) => self.spans[span].text = text,
            (Fact::Folded(calls), Some(span)) => self.spans[span].calls = calls,
            _ => {}
        }
    }
}
