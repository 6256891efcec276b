//! Long waits in a request that keeps no calls.
//!
//! A sample cannot say what a rare, long request waited for. Recording every query and every wait
//! of every request would take two readings of the CPU clock each. So only the wall clock is read
//! as one begins, and its events are written at its end, if it turned out to be long.
//!
//! A wait must have the cause that it would have with calls. So one for a lock or a pool within a
//! statement is timed too, and written inside that.
//!
//! A loop of short statements is a long wait too. Once a segment has run many, one call a millisecond
//! is written, which stands for all the statements since the last.

use tracecast_trace::{Action, Event, Interval, MethodId, Note, Ticks, WaitCause};

use super::Recorder;
use crate::clock;

const LONG: Ticks = Ticks::from_nanos(5_000_000);
/// Many shorter waits add up as well. So this is long within a statement, and in a segment that has
/// lasted for [`SLOW`].
const NOTABLE: Ticks = Ticks::from_nanos(1_000_000);
const SLOW: Ticks = Ticks::from_nanos(20_000_000);
/// A call on a socket or a file that took less has not waited. It is twice the briefest switch away
/// and back that has been seen.
const BRIEF: Ticks = Ticks::from_nanos(18_000);
/// Within one statement. Any more are its own time.
const MOST_NESTED: usize = 64;
/// The time off the CPU since the last event is put down to the wait. So that little of it can be
/// an earlier one's, a wait that begins longer than this after that event makes another.
const UNMARKED: Ticks = Ticks::from_nanos(1_000_000);
/// So many short statements in one segment are taken for a loop.
const LOOP: u64 = 32;

pub enum LongWait {
    /// A call to a service, with what is known of it.
    Call {
        method: MethodId,
        note: Option<Note>,
        exit: Action,
    },
    Other(WaitCause),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    /// A statement or a commit, within which a wait may have a cause of its own.
    Outer,
    /// All that it waits on is part of it.
    Innermost,
}

/// The waits that an unsampled request is timing.
#[derive(Default)]
pub struct OpenWaits {
    /// When the open one of each [`Nesting`] began.
    began: [Option<Ticks>; 2],
    /// Those that have ended within the outer one, each with its start and its length.
    nested: Vec<(LongWait, Ticks, Ticks)>,
    /// The first call within the innermost one that opens a connection, and its start.
    connecting: Option<(MethodId, Ticks)>,
    /// When the last event was made for one.
    marked: Ticks,
    short: ShortStatements,
}

#[derive(Default)]
struct ShortStatements {
    all: u64,
    unwritten: u64,
    /// That of the unwritten ones, as far as it lies after the last event.
    time: Ticks,
    written: Ticks,
}

impl OpenWaits {
    pub(in crate::record) fn clear(&mut self) {
        self.close();
        self.short = ShortStatements::default();
    }

    fn close(&mut self) {
        self.began = [None; 2];
        self.nested.clear();
    }
}

impl LongWait {
    /// Writes what begins it, `before` after the last event. Returns what ends it.
    fn begin(self, before: Interval, recorder: &mut Recorder) -> Action {
        let mut write = |interval, action| recorder.append(Event { interval, action });
        match self {
            Self::Call { method, note, exit } => {
                write(before, Action::Enter(method));
                note.into_iter().for_each(|note| write(Interval::default(), Action::Note(note)));
                exit
            }
            Self::Other(cause) => {
                write(before, Action::Note(Note::Waiting(cause)));
                Action::Note(Note::Moment)
            }
        }
    }
}

impl Recorder {
    /// Returns whether [`Self::end_possibly_long_wait`] is to follow.
    pub fn begin_possibly_long_wait(&mut self, nesting: Nesting) -> bool {
        let [outer, innermost] = self.notes.waits.began.map(|began| began.is_some());
        let is_covered =
            innermost || nesting == Nesting::Outer && (outer || !self.notes.services.is_empty());
        let Some(segment) = self.segment.as_ref().filter(|_| !is_covered) else { return false };
        let mut now = clock::now();
        // In a loop, the end of a statement is about to make that event.
        let is_in_loop = self.notes.waits.short.all >= LOOP;
        let unmarked = if is_in_loop { UNMARKED + UNMARKED } else { UNMARKED };
        if !outer && now.since(self.notes.waits.marked.max(segment.header.start)) >= unmarked {
            self.event(Action::Note(Note::Moment));
            now = self.now();
            (self.notes.waits.marked, self.notes.waits.short.time) = (now, Ticks(0));
        }
        self.notes.waits.began[nesting as usize] = Some(now);
        self.notes.waits.connecting = None;
        true
    }

    /// A request for a connection has come to the call that opens one.
    pub fn begin_connecting(&mut self, method: MethodId) {
        self.notes.waits.connecting.get_or_insert_with(|| (method, clock::now()));
    }

    /// That call, if it began in the first half of the open wait, which it then stands for.
    pub fn mostly_connecting(&self) -> Option<MethodId> {
        let (method, since) = self.notes.waits.connecting?;
        let began = self.notes.waits.began[Nesting::Innermost as usize]?;
        (clock::now().since(since) >= since.since(began)).then_some(method)
    }

    /// Returns its length if it was too short to be written.
    pub fn end_possibly_long_wait(
        &mut self,
        nesting: Nesting,
        describe: impl FnOnce() -> Option<LongWait>,
    ) -> Option<Ticks> {
        let waits = &mut self.notes.waits;
        let began = waits.began[nesting as usize].take()?;
        let length = clock::now().since(began);
        if waits.began[Nesting::Outer as usize].is_some() {
            if length >= NOTABLE && waits.nested.len() < MOST_NESTED {
                self.begin_agent_work();
                self.notes.waits.nested.extend(describe().map(|wait| (wait, began, length)));
            }
            return None;
        }
        let is_slow = self.segment.as_ref().is_some_and(|it| began.since(it.header.start) >= SLOW);
        let is_long = length >= if is_slow { NOTABLE } else { LONG };
        if is_long {
            self.begin_agent_work();
            describe().into_iter().for_each(|wait| self.write_long_wait(wait, began, 1));
        }
        self.notes.waits.close();
        (!is_long).then_some(length)
    }

    /// Whether a wait is being timed that all others within it are part of.
    pub fn is_timing_a_wait(&self) -> bool {
        self.notes.waits.began[Nesting::Innermost as usize].is_some()
    }

    pub fn is_timing_a_statement(&self) -> bool {
        self.notes.waits.began[Nesting::Outer as usize].is_some()
    }

    /// Ends a call on a socket or a file. A request that keeps its calls notes each that waited.
    pub fn end_io_wait(&mut self, cause: impl FnOnce() -> Option<WaitCause>) {
        if self.is_unsampled() {
            self.end_possibly_long_wait(Nesting::Innermost, || cause().map(LongWait::Other));
            return;
        }
        let began = self.notes.waits.began[Nesting::Innermost as usize].take();
        let Some(began) = began.filter(|&began| clock::now().since(began) >= BRIEF) else { return };
        self.note_ticks();
        let all = self.watch.event(false);
        self.watch.take_blocks();
        self.notes.waits.marked = self.now();
        let (before, during) = divide(all, self.now().since(began));
        self.begin_agent_work();
        let cause = (during.off_cpu > Ticks(0)).then(cause).flatten();
        let note = cause.map_or(Note::Moment, Note::Waiting);
        self.append(Event { interval: before, action: Action::Note(note) });
        self.append(Event { interval: during, action: Action::Note(Note::Moment) });
    }

    /// For one that has just ended.
    pub fn count_short_statement(
        &mut self,
        length: Ticks,
        describe: impl FnOnce() -> Option<LongWait>,
    ) {
        let (short, now) = (&mut self.notes.waits.short, clock::now());
        short.all += 1;
        short.unwritten += 1;
        short.time += length;
        if short.all >= LOOP && now.since(short.written) >= UNMARKED {
            let (calls, began) = (std::mem::take(&mut short.unwritten), now.since(short.time));
            short.written = now;
            self.begin_agent_work();
            describe().into_iter().for_each(|wait| self.write_long_wait(wait, began, calls));
        }
    }

    /// It stands for so many `calls`.
    fn write_long_wait(&mut self, wait: LongWait, began: Ticks, calls: u64) {
        let all = self.watch.event(false);
        (self.notes.waits.marked, self.notes.waits.short.time) = (self.now(), Ticks(0));
        let (before, mut rest) = divide(all, self.now().since(began));
        let mut cut = |length| {
            let part;
            (rest, part) = divide(rest, length);
            part
        };
        // The nested waits have the first claim to the time off the CPU.
        let nested = std::mem::take(&mut self.notes.waits.nested);
        let parts = Vec::from_iter(nested.iter().map(|&(_, _, length)| cut(length)));
        let (end, mut reached) = (wait.begin(before, self), began);
        if calls > 1 {
            self.append(Event::instant(Action::Note(Note::Folded(calls))));
        }
        for ((inner, start, length), interval) in nested.into_iter().zip(parts) {
            let action = inner.begin(cut(start.since(reached)), self);
            self.append(Event { interval, action });
            reached = start + length;
        }
        self.append(Event { interval: rest, action: end });
    }
}

/// Cuts off the last `length` of an interval, with as much of the time off the CPU as fits there.
fn divide(all: Interval, length: Ticks) -> (Interval, Interval) {
    let wall = length.min(all.wall);
    let off_cpu = all.off_cpu.min(wall);
    let run_queue = all.run_queue.min(off_cpu);
    let during = Interval { wall, off_cpu, run_queue, agent: all.agent.min(wall.since(off_cpu)) };
    let before = Interval {
        wall: all.wall.since(wall),
        off_cpu: all.off_cpu.since(off_cpu),
        run_queue: all.run_queue.since(run_queue),
        agent: all.agent.since(during.agent),
    };
    (before, during)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_parts_of_an_interval_are_ones_that_a_reader_takes() {
        for (off_cpu, agent, length) in [(90, 10, 95), (90, 10, 40), (0, 100, 30), (50, 20, 200)] {
            let [wall, off_cpu, agent] = [100, off_cpu, agent].map(Ticks);
            let all = Interval { wall, off_cpu, run_queue: off_cpu, agent };
            let (before, during) = divide(all, Ticks(length));
            assert_eq!(
                [before.wall + during.wall, before.off_cpu + during.off_cpu],
                [wall, off_cpu]
            );
            for part in [before, during] {
                assert!(part.run_queue <= part.off_cpu && part.off_cpu + part.agent <= part.wall);
            }
        }
    }
}
