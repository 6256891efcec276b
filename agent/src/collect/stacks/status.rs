//! Whether a thread runs or waits. The JVM calls a thread in a socket read runnable, so where it
//! cannot know, the thread's CPU clock and the kernel decide.
//!
//! Only a thread that had a core when the sampler woke stands for CPU time. A queued one has mostly
//! used up a time slice, so counting it would favour the later parts of requests.

use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use tracecast_trace::Ticks;

use super::threads::Entry;
use crate::clock::cpu;
use crate::clock::scheduler::{self, TaskState};
use crate::jvm::stacks::JavaState;
use crate::jvm::{Env, Object};

/// Twice the slack that the kernel gives a timer.
const ON_TIME: Duration = Duration::from_micros(100);

/// The moment at which the sampler last woke.
pub struct Awakening {
    /// It had to wait for its core. So the thread before it may have left of its own accord.
    pub is_late: bool,
    at: Instant,
    /// The CPU time that falling asleep and waking took. It has had the core for no longer.
    switching: Duration,
    core: Option<u32>,
    /// When it got that core, by the scheduler's clock there. Other cores' can be seconds apart.
    scheduled: OnceCell<Option<RangeInclusive<Duration>>>,
}

impl Awakening {
    /// `asleep` is the sampler's CPU clock just before it slept.
    pub fn now(due: Instant, asleep: Ticks) -> Self {
        let switching = Duration::from_nanos(cpu::of_this_thread().since(asleep).nanos().0);
        Self {
            is_late: due.elapsed() > switching + ON_TIME,
            at: Instant::now(),
            switching,
            core: scheduler::own_core(),
            scheduled: OnceCell::new(),
        }
    }

    /// For a thread that is queued for the sampler's core. True where the kernel does not say.
    fn has_displaced(&self, os_id: u32) -> bool {
        if scheduler::own_core() != self.core {
            return false;
        }
        let find = || {
            let least = self.at.elapsed();
            // This brings the scheduler's figures of a running thread up to date.
            cpu::of_this_thread();
            let most = self.at.elapsed() + self.switching;
            let now = scheduler::last_on_core(scheduler::own_id())?;
            Some(now.saturating_sub(most)..=now.saturating_sub(least))
        };
        // One that has run since then, in a long tick, has had another slice.
        let Some(switch) = self.scheduled.get_or_init(find) else { return true };
        scheduler::last_on_core(os_id).is_none_or(|last| switch.contains(&last))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Waiting to enter a monitor.
    Blocked,
    Parked,
    Waiting,
    /// On a core, in native code.
    InNative,
    /// In native code, and ready for the core that the sampler is on.
    Displaced {
        /// If not, it was queued before, or has been woken since.
        had_core: bool,
    },
    /// Ready to run, and not on a core when the tick came.
    Queued {
        is_in_java: bool,
    },
    InJava {
        /// The sampler has taken its core, so it reaches a poll only when it has that back.
        is_displaced: bool,
    },
}

impl Status {
    /// `thread` runs on `entry`, whose clock has just been read as `cpu`, `used` after the last look.
    pub fn of(
        env: Env<'_>,
        thread: &Object,
        entry: &Entry,
        cpu: Ticks,
        used: Ticks,
        awakening: &Awakening,
    ) -> Option<Self> {
        let is_on_core = || entry.clock().read().is_some_and(|now| now > cpu);
        let is_in_java = match env.tools().thread_state(thread)? {
            JavaState::Running if is_on_core() => {
                return Some(Self::InJava { is_displaced: false });
            }
            JavaState::InNative if is_on_core() => return Some(Self::InNative),
            JavaState::Running => true,
            JavaState::InNative => false,
            off_cpu => return Some(Self::off_cpu(off_cpu)),
        };
        Some(match TaskState::of(entry.os_id)? {
            TaskState::Asleep => Self::Waiting,
            TaskState::Runnable { core }
                if used > Ticks(0) && Some(core) == scheduler::own_core() =>
            {
                match (is_in_java, awakening.has_displaced(entry.os_id)) {
                    (true, true) => Self::InJava { is_displaced: true },
                    (true, false) => Self::Queued { is_in_java },
                    (false, had_core) => Self::Displaced { had_core },
                }
            }
            TaskState::Runnable { .. } => Self::Queued { is_in_java },
        })
    }

    /// For a thread that surely has no core, such as a virtual thread without a carrier.
    pub fn off_cpu(state: JavaState) -> Self {
        match state {
            JavaState::Blocked => Self::Blocked,
            JavaState::Parked => Self::Parked,
            _ => Self::Waiting,
        }
    }

    /// For a thread that was `earlier` in Java, when the tick came: whether it had a core stays as it
    /// was then.
    pub fn after(self, earlier: Self) -> Self {
        match (self, matches!(earlier, Self::InJava { .. })) {
            (Self::Queued { is_in_java: true }, true) => earlier,
            (Self::Queued { is_in_java: false }, true) => Self::InNative,
            (Self::InJava { .. }, false) => earlier,
            (Self::InNative, false) => Self::Queued { is_in_java: false },
            (Self::Displaced { .. }, had_core) => Self::Displaced { had_core },
            _ => self,
        }
    }

    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Blocked | Self::Parked | Self::Waiting)
    }

    /// Whether its stack can be had only once it has run on to a safepoint poll.
    pub fn must_reach_poll(self) -> bool {
        matches!(self, Self::InJava { .. } | Self::Queued { is_in_java: true })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sampler_that_wakes_long_after_its_tick_was_due_is_late() {
        let (asleep, due) = (cpu::of_this_thread(), Instant::now());
        std::thread::sleep(Duration::from_millis(50));
        assert!(Awakening::now(due, asleep).is_late);
        assert!(!Awakening::now(Instant::now() + Duration::from_secs(60), asleep).is_late);
    }
}
