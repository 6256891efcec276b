//! Gives every event its wall time and its CPU time, while seldom asking the kernel.
//!
//! Reading a thread's CPU clock is a system call, forty times the cost of a probe. But a thread
//! that was not switched out used as much CPU as wall time, and no switch away and back fits into
//! [`GAP`]. So the **gap rule**: after a shorter gap, CPU time advanced as wall time did; after a
//! longer one, ask.
//!
//! The state is the *lag*: how far the thread's CPU clock is behind the wall clock. Short gaps
//! leave it alone. A question to the kernel gives the true lag, and what it has grown by is time
//! off the CPU. Errors therefore do not add up: each answer corrects the ones before it.

use tracecast_trace::{Interval, ThreadId, Ticks, encoding};

use crate::clock;

/// The shortest switch away and back that has been seen took 9 us.
const GAP: Ticks = Ticks::from_nanos(5_000);
/// Less growth of the lag than this is the noise of reading two clocks. It is carried forward.
const NOISE: Ticks = Ticks(GAP.0 / 2);
/// So far from any real time that the quick path takes it for a long gap.
const NOT_QUICK: u64 = 1 << 62;

const _: () = assert!(GAP.0 <= encoding::SHORT_LIMIT);

pub trait Clocks {
    fn wall(&self) -> Ticks;
    /// Zero, which reads as a long gap, where the wall clock takes a call.
    fn quick_wall(&self) -> Ticks {
        self.wall()
    }
    /// The coarse clock of [`Mode::Sampled`].
    fn ticker(&self) -> Ticks {
        Ticks(0)
    }
    fn cpu(&self) -> Ticks;
    fn cpu_read_cost(&self) -> Ticks;
    fn run_queue(&self) -> Option<Ticks>;
    /// The thread's total of voluntary switches.
    fn blocks(&self) -> u32;
}

#[derive(Default)]
pub struct ThisThread;

impl Clocks for ThisThread {
    fn wall(&self) -> Ticks {
        clock::now()
    }

    #[inline(always)]
    fn quick_wall(&self) -> Ticks {
        clock::now_or_zero()
    }

    #[inline(always)]
    fn ticker(&self) -> Ticks {
        clock::ticker::latest()
    }

    fn cpu(&self) -> Ticks {
        clock::cpu::of_this_thread()
    }

    fn cpu_read_cost(&self) -> Ticks {
        clock::cpu::read_cost()
    }

    fn run_queue(&self) -> Option<Ticks> {
        clock::run_queue::of_this_thread()
    }

    fn blocks(&self) -> u32 {
        clock::run_queue::blocks_of_this_thread()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Full,
    /// A quick event reads no clock and takes no time, unless the ticker has moved.
    Sampled,
    /// Events are far apart, so the agent's work between two does not ask the kernel.
    FewEvents,
}

impl Mode {
    pub fn for_calls() -> Self {
        if clock::ticker::is_running() { Self::Sampled } else { Self::Full }
    }
}

pub struct Stopwatch<C = ThisThread> {
    mode: Mode,
    /// The ticker at the last timed event of [`Mode::Sampled`], or else [`NOT_QUICK`].
    tick: u64,
    /// Whether an event since that one has read no clock.
    has_untimed: bool,
    /// When the agent's work began, in [`Mode::FewEvents`].
    aside_since: Option<Ticks>,
    /// The time of the last event, or [`NOT_QUICK`] while stopped or while `unreported` is not empty.
    quick_since: u64,
    /// Up to when time has been accounted for, whenever `quick_since` does not say.
    mark: Ticks,
    /// What has been accounted for since the last event.
    unreported: Interval,
    lag: i64,
    /// The platform thread whose lag that is.
    thread: Option<ThreadId>,
    /// The thread's total in the run queue at the last reading, if that is being measured.
    queued: Option<Ticks>,
    /// Its total of blocks at that reading, and how many of them have not been taken.
    blocks: (u32, u32),
    /// Whether the time since `mark` is the agent's own.
    in_agent: bool,
    clocks: C,
}

impl<C: Clocks> Stopwatch<C> {
    pub fn new(clocks: C) -> Self {
        let (mark, unreported) = Default::default();
        Self {
            mode: Mode::Full,
            tick: NOT_QUICK,
            has_untimed: false,
            aside_since: None,
            quick_since: NOT_QUICK,
            mark,
            unreported,
            lag: 0,
            thread: None,
            queued: None,
            blocks: (0, 0),
            in_agent: false,
            clocks,
        }
    }

    /// For the next start.
    pub fn choose(&mut self, mode: Mode) {
        self.mode = mode;
    }

    /// Gives the wall clock and the thread's CPU clock at the start. `thread` is `None` for a
    /// virtual one.
    pub fn start(&mut self, measure_run_queue: bool, thread: Option<ThreadId>) -> (Ticks, Ticks) {
        let is_same = std::mem::replace(&mut self.thread, thread) == thread && thread.is_some();
        let cpu = is_same
            .then(|| self.go_on(measure_run_queue))
            .flatten()
            .unwrap_or_else(|| self.synchronize_all(measure_run_queue));
        self.blocks.1 = 0;
        (self.quick_since, self.unreported, self.in_agent) =
            (NOT_QUICK, Interval::default(), false);
        (self.mark, cpu)
    }

    /// The gap rule holds between two segments too. An event loop runs many short tasks in a row.
    fn go_on(&mut self, measure_run_queue: bool) -> Option<Ticks> {
        let now = self.clocks.wall().max(self.mark);
        if now.since(self.mark) >= GAP || measure_run_queue && self.queued.is_none() {
            return None;
        }
        (self.mark, self.queued) = (now, self.queued.filter(|_| measure_run_queue));
        Some(Ticks((now.0 as i64 - self.lag).max(0) as u64))
    }

    /// A segment's last event. Many short gaps may hide interrupts, which only the kernel knows of.
    pub fn last_event(&mut self) -> Interval {
        self.event(self.mode != Mode::FewEvents)
    }

    pub fn stop(&mut self) {
        (self.quick_since, self.in_agent) = (NOT_QUICK, false);
        (self.tick, self.has_untimed, self.aside_since) = (NOT_QUICK, false, None);
    }

    /// Makes the events before and after this moment count as untimed, if the mode has such. A call
    /// is then estimated in the same way whether or not a tick fell on its own probe.
    pub fn blur(&mut self) {
        self.has_untimed = self.tick != NOT_QUICK;
    }

    /// The reading of the ticker up to which events are untimed, if the mode has such.
    pub fn untimed_until(&self) -> Option<Ticks> {
        Some(Ticks(self.tick)).filter(|tick| tick.0 != NOT_QUICK)
    }

    /// After untimed events: how far the ticker has moved since the last timed one.
    pub fn take_ticked(&mut self) -> Option<Ticks> {
        std::mem::take(&mut self.has_untimed).then(|| self.clocks.ticker().since(Ticks(self.tick)))
    }

    pub fn measures_run_queue(&self) -> bool {
        self.queued.is_some()
    }

    /// How often the thread has blocked since this was last asked, where the run queue is measured.
    pub fn take_blocks(&mut self) -> Option<u32> {
        let blocks = std::mem::take(&mut self.blocks.1);
        self.queued.map(|_| blocks)
    }

    /// The time of the last event or lap.
    pub fn latest(&self) -> Ticks {
        if self.quick_since == NOT_QUICK { self.mark } else { Ticks(self.quick_since) }
    }

    /// Makes this moment an event and gives the time since the last, if the gap rule allows.
    #[inline(always)]
    pub fn quick_event(&mut self) -> Option<Ticks> {
        if self.tick != NOT_QUICK {
            self.has_untimed = true;
            return (self.clocks.ticker().0 == self.tick).then_some(Ticks(0));
        }
        let now = self.clocks.quick_wall().0;
        let gap = now.wrapping_sub(self.quick_since);
        (gap < GAP.0).then(|| {
            self.quick_since = now;
            Ticks(gap)
        })
    }

    /// Makes this moment an event, whatever the gap. With `ask`, the kernel is asked in any case.
    pub fn event(&mut self, ask: bool) -> Interval {
        if self.mode == Mode::Sampled {
            self.tick = self.clocks.ticker().0;
        }
        self.end_aside();
        self.lap(ask);
        self.quick_since = self.mark.0;
        let mut interval = std::mem::take(&mut self.unreported);
        interval.agent = interval.agent.min(interval.cpu());
        interval
    }

    /// The time from here to the next event or [`Self::end_agent_work`] is the agent's own.
    pub fn begin_agent_work(&mut self) {
        if self.mode == Mode::FewEvents {
            self.aside_since.get_or_insert_with(|| self.clocks.wall());
        } else if !self.in_agent {
            self.lap(false);
            self.in_agent = true;
        }
    }

    pub fn end_agent_work(&mut self) {
        self.end_aside();
        if self.in_agent {
            self.lap(false);
        }
    }

    /// Work that took longer than two switches may have been off the CPU, and is left in.
    fn end_aside(&mut self) {
        let spent = self.aside_since.take().map(|since| self.clocks.wall().since(since));
        if let Some(spent) = spent.filter(|spent| spent.0 < 4 * GAP.0) {
            self.charge(spent);
        }
    }

    /// Counts all the time of `work` as the agent's, even while it waits for another of its threads.
    pub fn excuse(&mut self, work: impl FnOnce()) {
        self.lap(false);
        let began = self.mark;
        work();
        self.synchronize_all(self.queued.is_some());
        self.unreported.wall += self.mark.since(began);
        self.unreported.agent += self.mark.since(began);
    }

    /// Counts a known cost as the agent's, without reading a clock.
    pub fn charge(&mut self, cost: Ticks) {
        self.leave_quick_path();
        self.unreported.agent += cost;
    }

    /// A virtual thread leaves its carrier.
    pub fn suspend(&mut self) {
        self.lap(false);
    }

    /// It goes on, with another carrier's CPU clock and time in the run queue.
    pub fn resume(&mut self) {
        let left = self.mark;
        self.synchronize_all(self.queued.is_some());
        let away = self.mark.since(left);
        self.unreported.wall += away;
        self.unreported.off_cpu += away;
        self.blocks.1 = self.blocks.1.saturating_add(1);
    }

    /// The end of the time before [`Self::resume`] was a wait for a carrier, which is run queue.
    pub fn was_ready(&mut self, since: Ticks) {
        let queued = self.unreported.run_queue + self.mark.since(since);
        self.unreported.run_queue = queued.min(self.unreported.off_cpu);
    }

    fn leave_quick_path(&mut self) {
        self.mark = self.latest();
        self.quick_since = NOT_QUICK;
    }

    /// Takes the time in the run queue afresh too. Reading the CPU clock is where the kernel finds
    /// a thread's turn to be over, and a switch between the two readings would be taken out of
    /// the next wait. So after one, both are read again.
    fn synchronize_all(&mut self, measure_run_queue: bool) -> Ticks {
        let mut cpu = Ticks(0);
        if measure_run_queue {
            self.blocks.0 = self.clocks.blocks();
        }
        for _ in 0..2 {
            self.queued = measure_run_queue.then(|| self.clocks.run_queue()).flatten();
            let read = self.queued.map(|_| self.clocks.wall());
            cpu = self.synchronize();
            if read.is_none_or(|read| self.mark.since(read) < self.clocks.cpu_read_cost() + GAP) {
                break;
            }
        }
        cpu
    }

    /// Takes the lag afresh, and gives the CPU clock.
    fn synchronize(&mut self) -> Ticks {
        let half_read = Ticks(self.clocks.cpu_read_cost().0 / 2);
        let (before, cpu, after) = (self.clocks.wall(), self.clocks.cpu(), self.clocks.wall());
        let cpu = cpu + after.since(before).min(self.clocks.cpu_read_cost()).since(half_read);
        (self.mark, self.lag) = (after, after.0 as i64 - cpu.0 as i64);
        cpu
    }

    /// Accounts for the time since the mark.
    fn lap(&mut self, ask: bool) {
        self.leave_quick_path();
        let now = self.clocks.wall().max(self.mark);
        let gap = now.since(self.mark);
        let lap = if ask || gap >= GAP {
            self.ask(now)
        } else {
            Interval { wall: gap, ..Interval::default() }
        };
        self.mark += lap.wall;
        self.unreported.wall += lap.wall;
        self.unreported.off_cpu += lap.off_cpu;
        self.unreported.run_queue += lap.run_queue;
        self.unreported.agent +=
            if std::mem::take(&mut self.in_agent) { lap.cpu() } else { lap.agent };
    }

    /// The interval from the mark to the end of this question, which began at `now`.
    fn ask(&mut self, now: Ticks) -> Interval {
        let typical = self.clocks.cpu_read_cost();
        let mut cpu = self.clocks.cpu();
        let mut after = self.clocks.wall().max(now);
        // A read that took far too long was itself switched out.
        let mut agent =
            Some(after.since(now)).filter(|&cost| cost < typical + GAP).unwrap_or(typical);
        // The kernel read its clock about halfway through.
        cpu += Ticks(agent.0 / 2);
        let growth = |after: Ticks, cpu: Ticks| {
            Ticks((after.0 as i64 - cpu.0 as i64 - self.lag).max(0) as u64)
        };

        let mut run_queue = Ticks(0);
        // Only a thread that was off the CPU can have queued for it.
        if let Some(before) = self.queued.filter(|_| growth(after, cpu) >= NOISE) {
            let total = self.clocks.run_queue().unwrap_or(before);
            (run_queue, self.queued) = (total.since(before), Some(total));
            let (blocks, (known, untaken)) = (self.clocks.blocks(), self.blocks);
            self.blocks = (blocks, untaken.saturating_add(blocks.saturating_sub(known)));
            let later = self.clocks.wall().max(after);
            let cost = later.since(after);
            let (spent, cpu_later) = if cost < GAP + GAP {
                (cost, cpu + cost)
            } else {
                let read = self.clocks.cpu().max(cpu);
                (read.since(cpu), read)
            };
            (agent, cpu, after) = (agent + spent, cpu_later, later);
        }

        let wall = after.since(self.mark);
        let off_cpu =
            Some(growth(after, cpu).min(wall)).filter(|&off| off >= NOISE).unwrap_or_default();
        self.lag += off_cpu.0 as i64;
        Interval { wall, off_cpu, run_queue: run_queue.min(off_cpu), agent }
    }
}

#[cfg(test)]
mod tests;
