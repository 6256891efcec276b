//! Makes a sample of a look: its state, its CPU time, and for a blocked thread the lock.
//!
//! A thread whose CPU clock stands where it did when it was found waiting still has the same stack.
//! So a long wait costs one walk, and then a reading of the clock in each tick.

use tracecast_trace::{StackSample, ThreadState, Ticks};

use super::look::{Look, Tick, Walk};
use super::owner::{self, Lock};
use super::pace::LONG;
use super::sampler::Sampler;
use super::status::Status;
use super::survey::{Subject, age};
use super::tree::Stack;
use crate::jvm::stacks::NativeCall;
use crate::record::open_segments::OpenSegment;

/// A lock can change hands during a wait, so its owner is looked up again after this time.
const OWNER_LASTS: Ticks = Ticks::from_nanos(50_000_000);

/// What the last sample of a thread in a request showed.
#[derive(Clone, Copy, Default)]
pub struct History {
    pub sampled: Ticks,
    wait: Option<Wait>,
}

#[derive(Clone, Copy)]
struct Wait {
    segment: OpenSegment,
    /// As [`Look::stamp`].
    stamp: Ticks,
    stack: Stack,
    status: Status,
    lock: Option<Lock>,
    /// When its owner is next looked up.
    owner_due: Ticks,
}

impl Tick<'_, '_> {
    pub fn history(&mut self, subject: &Subject) -> &mut History {
        match subject {
            Subject::Platform(index) => &mut self.sampler.threads.all[*index].more.history,
            Subject::Parked(it) => self.sampler.parked.entry(it.segment.thread).or_default(),
        }
    }

    /// Gives whether the thread was still in its last wait.
    pub fn sample_again(&mut self, look: &Look) -> bool {
        let is_same = |it: &Wait| (Some(it.segment), it.stamp) == (look.segment, look.stamp);
        let wait = self.history(&look.subject).wait.filter(is_same);
        wait.map(|wait| self.sample_wait(look, wait, None)).is_some()
    }

    /// The thread may have gone on between the judgment and the walk. Then its innermost frame decides.
    pub fn sample(
        &mut self,
        walk: &Walk<'_>,
        has_stayed: bool,
        stack: Stack,
        native: Option<NativeCall>,
    ) {
        let (look, waits) = (&walk.look, &mut self.sampler.waits);
        // The JVM calls a thread runnable that waits inside it. Such a one was walked without running.
        let status = match walk.status {
            status if !has_stayed || status.is_waiting() => status,
            _ if native.is_some() => Status::Waiting,
            _ => Status::Queued { is_in_java: true },
        };
        if let Some(call) = native.filter(|_| has_stayed) {
            waits.add(call, |method| Some(self.env.tools().resolve(self.env, method)?.1.class));
        }
        let is_in_wait = native.is_some_and(|call| waits.contains(call.method));
        let is_at_socket = native.is_some_and(|call| waits.is_at_socket(call));
        let has_core = match status {
            Status::Blocked | Status::Parked | Status::Waiting if has_stayed => {
                let Some(segment) = look.segment else { return };
                let (stamp, owner_due) = (look.stamp, Ticks(0));
                let wait = Wait { segment, stamp, stack, status, lock: None, owner_due };
                return self.sample_wait(look, wait, Some(walk));
            }
            Status::Blocked | Status::Parked | Status::Waiting | Status::InJava { .. }
                if is_in_wait =>
            {
                return self.sample_short_wait(look, stack);
            }
            Status::Blocked | Status::Parked | Status::Waiting => return,
            // In a crowd, threads that have been woken stand in line where they slept.
            Status::Displaced { .. } if is_in_wait && self.is_crowded => false,
            // A late sampler mostly gets its core because the thread begins to wait.
            Status::Displaced { .. } if is_at_socket && self.awakening.is_late => {
                return self.sample_short_wait(look, stack);
            }
            Status::Displaced { had_core }
                if is_in_wait && !(had_core && self.sampler.wakeups.was_running(look.weight)) =>
            {
                return self.sample_short_wait(look, stack);
            }
            Status::Queued { .. } => false,
            Status::Displaced { had_core } => had_core,
            Status::InNative | Status::InJava { .. } => true,
        };
        let Subject::Platform(index) = look.subject else { return };
        if has_core {
            self.sampler.wakeups.note_running(look.weight);
        }
        let share = &mut self.sampler.threads.all[index].more.share;
        if look.segment.is_some() {
            let cpu = if has_core { share.charge(look.weight) } else { Ticks(0) };
            self.emit(look, stack, ThreadState::Running { cpu }, None);
        } else if has_core {
            let (weight, cpu) = share.charge_within_clock(look.weight);
            self.emit(&Look { weight, ..look.clone() }, stack, ThreadState::Running { cpu }, None);
        }
    }

    /// Only a slot can vouch that a thread which has run is still in its segment.
    fn sample_short_wait(&mut self, look: &Look, stack: Stack) {
        if look.segment.is_some() && matches!(look.subject, Subject::Platform(_)) {
            self.emit(look, stack, ThreadState::Waiting, None);
        }
    }

    /// `walk` is present for the first sample of the wait.
    fn sample_wait(&mut self, look: &Look, mut wait: Wait, walk: Option<&Walk<'_>>) {
        let is_long = age(&wait.segment, look.at) >= LONG.as_secs_f64();
        let wants_owner = is_long && look.at >= wait.owner_due && self.owners_left > 0;
        let mut owner = None;
        if walk.is_some() || wants_owner && wait.lock.is_some() {
            wait.lock = self.lock(look, &wait, walk, wants_owner);
            if let Some(lock) = wait.lock.filter(|_| wants_owner) {
                owner = lock.owner;
                self.owners_left -= 1;
                let waited = look.at.since(wait.segment.start);
                wait.owner_due = look.at + OWNER_LASTS.max(Ticks(waited.0 / 4));
            }
        }
        let blocked = |lock: Lock| ThreadState::Blocked { lock: lock.resource, owner };
        self.emit(look, wait.stack, wait.lock.map_or(ThreadState::Waiting, blocked), Some(wait));
    }

    fn lock(
        &mut self,
        look: &Look,
        wait: &Wait,
        walk: Option<&Walk<'_>>,
        wants_owner: bool,
    ) -> Option<Lock> {
        match wait.status {
            Status::Blocked if wants_owner => {
                let Sampler { monitors, threads, .. } = &*self.sampler;
                Some(monitors.of_blocked(self.env, wait.segment.thread, threads))
            }
            Status::Blocked => Some(Lock::default()),
            Status::Parked => {
                let again = walk.is_none().then(|| self.judge(look.clone(), None)).flatten();
                let thread = &walk.or(again.as_ref())?.thread;
                owner::of_parked(self.env, thread, wants_owner.then_some(&self.sampler.threads))
            }
            _ => None,
        }
    }

    /// Outside requests a virtual thread goes by its carrier, since there is no end of them.
    fn emit(&mut self, look: &Look, stack: Stack, state: ThreadState, wait: Option<Wait>) {
        *self.history(&look.subject) = History { sampled: look.at, wait };
        let platform = match look.subject {
            Subject::Platform(index) => self.sampler.threads.all[index].record(self.env),
            Subject::Parked(_) => None,
        };
        let thread = look.segment.map(|it| it.thread).or(platform.as_ref().map(|it| it.id));
        let Some(thread) = thread else { return };
        let sample = StackSample {
            at: look.at,
            thread,
            segment: look.segment.map(|it| (it.request, it.segment)),
            stack: stack.node,
            is_cut: stack.is_cut,
            weight: look.weight,
            state,
        };
        self.sampler.output.add(sample, platform.filter(|it| it.id == thread));
    }
}
