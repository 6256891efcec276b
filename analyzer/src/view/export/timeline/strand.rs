//! The calls and waits of one segment, in the order of their starts.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracecast_trace::{
    Action, Calls, Event, MAX_DEPTH, Note, Piece, PieceHeader, PieceState, Ticks, WaitCause,
};

use crate::input::TraceFile;
use crate::input::names::{MethodRef, Names, Symbol};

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
pub struct Strand {
    pub header: PieceHeader,
    pub end: Ticks,
    pub cpu: Ticks,
    pub spans: Vec<Span>,
    pub hand_offs: FxHashMap<u32, HandOff>,
    pub is_thinned: bool,
    shortest: Ticks,
    events: u64,
    next_sequence: u32,
    broken: bool,
    open: Option<usize>,
    /// For each open call, whether it has a span.
    entered: Vec<bool>,
    /// Its calls have times of their own.
    is_timed: bool,
}

impl Span {
    pub fn name(&self, names: &Names, trace: &TraceFile) -> Arc<str> {
        match self.what {
            What::Call(method) => names.methods[method].full_name.clone(),
            What::Wait(WaitCause::Sleep) => "(sleep)".into(),
            What::Wait(WaitCause::Signal) => "(wait for another thread)".into(),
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

impl Strand {
    pub(super) fn new(trace: &TraceFile, header: PieceHeader, shortest: Ticks) -> Self {
        let is_timed =
            header.detail.calls != Calls::Outline && trace.setting("timing") != Some("sampled");
        Self { header, end: header.start, shortest, is_timed, ..Self::default() }
    }

    pub(super) fn take(&mut self, trace: &TraceFile, piece: &Piece<'_>) {
        self.broken |= piece.header.sequence != self.next_sequence;
        if !self.broken {
            self.next_sequence = self.next_sequence.wrapping_add(1);
            self.header = piece.header;
            let mut events = piece.events;
            self.broken = !events.all(|event| event.is_ok_and(|event| self.event(trace, &event)));
        }
    }

    /// Closes what is still open, at the last moment that the segment was seen.
    pub(super) fn finish(&mut self) {
        if let PieceState::Running { wall, cpu } = self.header.state
            && !self.broken
        {
            let rest = (self.header.start + wall).since(self.end);
            self.end += rest;
            self.cpu += cpu.unwrap_or_default().since(self.cpu).min(rest);
        }
        while let Some(open) = self.open {
            self.spans[open].unfinished = self.broken || self.header.state != PieceState::Last;
            self.close(open);
        }
    }

    /// Returns whether the event can follow those before it.
    fn event(&mut self, trace: &TraceFile, event: &Event) -> bool {
        if self.entered.is_empty() && matches!(event.action, Action::Return | Action::Throw) {
            return false;
        }
        self.events += 1;
        self.end += event.interval.wall;
        self.cpu += event.interval.cpu();
        if let Some(wait) = self.open.filter(|&it| matches!(self.spans[it].what, What::Wait(_))) {
            self.close(wait);
        }
        match (event.action, self.open.filter(|_| self.entered.last() == Some(&true))) {
            (Action::Enter(method), _) => {
                let is_shown = self.is_timed && (self.entered.is_empty() || !trace.hides(method));
                self.entered.push(is_shown);
                if is_shown {
                    self.begin(What::Call(trace.method(method)));
                }
            }
            (Action::Return | Action::Throw, open) => {
                self.entered.pop();
                if let Some(open) = open {
                    self.spans[open].threw = event.action == Action::Throw;
                    self.close(open);
                }
            }
            (Action::Note(Note::Waiting(cause)), _) if self.is_timed => {
                self.begin(What::Wait(cause))
            }
            (Action::Note(Note::HandOff(number)), _) => {
                let span = self.open;
                self.hand_offs.insert(number, HandOff { at: self.end, span });
                span.inspect(|&span| self.spans[span].hands_off = true);
            }
            (Action::Note(Note::Statement(text) | Note::Named(text)), Some(open)) => {
                self.spans[open].text = trace.symbol(text);
            }
            (Action::Note(Note::Folded(calls)), Some(open)) => self.spans[open].calls = calls,
            _ => {}
        }
        self.entered.len() <= MAX_DEPTH as usize + 1
    }

    fn begin(&mut self, what: What) {
        self.spans.push(Span {
            what,
            number: self.events,
            parent: self.open,
            start: self.end,
            end: self.end,
            // Until it closes, that of the segment before it.
            cpu: self.cpu,
            text: Symbol::NONE,
            calls: 1,
            threw: false,
            unfinished: false,
            hands_off: false,
        });
        self.open = Some(self.spans.len() - 1);
    }

    fn close(&mut self, index: usize) {
        let is_last = index + 1 == self.spans.len();
        let span = &mut self.spans[index];
        (span.end, span.cpu, self.open) = (self.end, self.cpu.since(span.cpu), span.parent);
        let length = span.end.since(span.start);
        let is_excess = index >= MAX_SPANS && (self.shortest..SHORTEST_WHEN_FULL).contains(&length);
        if (length < self.shortest || is_excess) && is_last && !span.hands_off {
            self.is_thinned |= is_excess;
            self.spans.pop();
        }
    }
}
