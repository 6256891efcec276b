//! Long waits in a request that keeps no calls.
//!
//! A sample cannot say what a rare, long request waited for. Recording every query and every wait
//! of every request would take two readings of the CPU clock each. So only the wall clock is read
//! as one begins, and its events are written at its end, if it turned out to be long.

use tracecast_trace::{Action, Event, Interval, MethodId, Note, Ticks, WaitCause};

use super::Recorder;
use crate::clock;

const LONG: Ticks = Ticks::from_nanos(5_000_000);
/// The time off the CPU since the last event is put down to the wait. So that little of it can be
/// an earlier one's, a wait that begins longer than this after that event makes another.
const UNMARKED: Ticks = Ticks::from_nanos(1_000_000);

pub enum LongWait {
    /// A call to a service, with what is known of it.
    Call {
        method: MethodId,
        note: Option<Note>,
        exit: Action,
    },
    Other(WaitCause),
}

impl Recorder {
    /// Returns whether [`Self::end_possibly_long_wait`] is to follow: not within another such wait.
    pub fn begin_possibly_long_wait(&mut self) -> bool {
        let is_within = self.notes.wait_began.is_some() || !self.notes.services.is_empty();
        let Some(segment) = self.segment.as_ref().filter(|_| !is_within) else { return false };
        let mut now = clock::now();
        if now.since(self.notes.marked.max(segment.header.start)) >= UNMARKED {
            self.event(Action::Note(Note::Moment));
            now = self.now();
            self.notes.marked = now;
        }
        self.notes.wait_began = Some(now);
        true
    }

    pub fn end_possibly_long_wait(&mut self, describe: impl FnOnce() -> Option<LongWait>) {
        let Some(began) = self.notes.wait_began.take() else { return };
        if clock::now().since(began) < LONG {
            return;
        }
        self.begin_agent_work();
        let Some(wait) = describe() else { return };
        let all = self.watch.event(false);
        self.notes.marked = self.now();
        let (before, during) = divide(all, self.now().since(began));
        let mut write = |interval, action| self.append(Event { interval, action });
        match wait {
            LongWait::Call { method, note, exit } => {
                write(before, Action::Enter(method));
                note.into_iter().for_each(|note| write(Interval::default(), Action::Note(note)));
                write(during, exit);
            }
            LongWait::Other(cause) => {
                write(before, Action::Note(Note::Waiting(cause)));
                write(during, Action::Note(Note::Moment));
            }
        }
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
