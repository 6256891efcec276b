//! One tick: from the threads that the survey chose to their samples.
//!
//! A thread whose CPU clock stands where it did when it was found waiting still has the same stack.
//! So a long wait costs one walk, and then a reading of the clock in each tick.

use tracecast_trace::{StackSample, ThreadState, Ticks};

use super::choice::{Candidate, pick};
use super::owner::{self, Lock};
use super::pace::{LONG, Limits};
use super::sampler::Sampler;
use super::status::Status;
use super::survey::{Subject, Survey, age};
use super::tree::Stack;
use super::walk::Target;
use crate::jvm::stacks::MethodKey;
use crate::jvm::{Env, Local};
use crate::record::open_segments::OpenSegment;
use crate::record::virtual_threads;
use crate::{clock, failure};

/// Up to this age, in seconds, a long request is sampled in every tick; later, as the budget allows.
const YOUNG: f64 = 0.1;
/// A lock can change hands during a wait, so its owner is looked up again after this time.
const OWNER_LASTS: Ticks = Ticks::from_nanos(50_000_000);
const MOST_OWNERS_IN_A_TICK: u32 = 4;

/// What the last sample of a thread in a request showed.
#[derive(Clone, Copy, Default)]
pub struct History {
    sampled: Ticks,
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

/// A thread that was chosen and is not idle.
#[derive(Clone)]
struct Look {
    subject: Subject,
    segment: Option<OpenSegment>,
    at: Ticks,
    /// It changes when the thread runs: its CPU clock, or the moment at which it left its carrier.
    stamp: Ticks,
    /// Its CPU time since the last look.
    used: Ticks,
    weight: Ticks,
}

/// One whose stack is to be walked.
struct Walk<'a> {
    look: Look,
    thread: Local<'a>,
    is_mounted: bool,
    status: Status,
}

struct Tick<'a, 's> {
    sampler: &'s mut Sampler,
    env: Env<'a>,
    /// Whether more than one thread is ready to run.
    is_crowded: bool,
    owners_left: u32,
}

fn weigh(weight: Ticks, chance: f64) -> Ticks {
    Ticks((weight.0 as f64 / chance) as u64)
}

impl Sampler {
    /// `weight` is the time since the last tick.
    pub fn tick(&mut self, env: Env<'_>, now: Ticks, weight: Ticks) {
        self.threads.update(env);
        let limits = self.pace.limits();
        let survey = Survey::take(&self.threads, now, &limits, || self.random.next());
        let owners_left = MOST_OWNERS_IN_A_TICK;
        let mut tick = Tick { sampler: self, env, is_crowded: false, owners_left };
        let long = tick.needing_walks(survey.long, weight, &limits, true);
        let others = tick.needing_walks(survey.others, weight, &limits, false);
        env.reserve_locals((long.len() + others.len()) as i32 + 32);
        let walks = long.into_iter().chain(others).filter_map(|look| tick.judge(look)).collect();
        tick.walk_all(walks);
    }
}

impl<'a> Tick<'a, '_> {
    fn history(&mut self, subject: &Subject) -> &mut History {
        match subject {
            Subject::Platform(index) => &mut self.sampler.threads.all[*index].more.history,
            Subject::Parked(it) => self.sampler.parked.entry(it.segment.thread).or_default(),
        }
    }

    /// Samples those that are still in their last wait, and gives as many of the rest as it may.
    fn needing_walks(
        &mut self,
        chosen: Vec<Candidate<Subject>>,
        weight: Ticks,
        limits: &Limits,
        are_long: bool,
    ) -> Vec<Look> {
        let mut moved = Vec::new();
        for Candidate { item, chance, .. } in chosen {
            let Some(look) = self.look(item, weigh(weight, chance)) else { continue };
            let History { sampled, wait } = *self.history(&look.subject);
            if let Some(wait) =
                wait.filter(|it| (Some(it.segment), it.stamp) == (look.segment, look.stamp))
            {
                self.sample_wait(&look, wait, None);
                continue;
            }
            // The longer a request has gone without a sample, the more it needs one.
            let (chance, priority) = look.segment.filter(|_| are_long).map_or((1.0, 1.0), |it| {
                let unsampled = look.at.since(sampled.max(it.start)).0 as f64;
                ((YOUNG / age(&it, look.at)).clamp(limits.chance, 1.0), unsampled + 1.0)
            });
            moved.push(Candidate { item: look, chance, priority });
        }
        let most = if are_long { limits.walks } else { 2.0 * limits.walks + limits.idle_threads };
        pick(&mut moved, most, self.sampler.random.next());
        let weighed =
            |it: Candidate<Look>| Look { weight: weigh(it.item.weight, it.chance), ..it.item };
        moved.into_iter().map(weighed).collect()
    }

    /// `None` for a thread that has ended, and for one outside requests that has not run.
    fn look(&mut self, subject: Subject, weight: Ticks) -> Option<Look> {
        let at = clock::now();
        let (segment, stamp, used) = match &subject {
            Subject::Parked(parked) => (Some(parked.segment), parked.since, Ticks(0)),
            Subject::Platform(index) => {
                let entry = &mut self.sampler.threads.all[*index];
                let (cpu, used) = entry.read_clock(at)?;
                (entry.slot.and_then(|slot| slot.read()), cpu, used)
            }
        };
        let at = segment.map_or(at, |segment| at.max(segment.start));
        (segment.is_some() || used > Ticks(0)).then_some(Look {
            subject,
            segment,
            at,
            stamp,
            used,
            weight,
        })
    }

    /// `None` for a thread outside requests that is not running.
    fn judge(&mut self, look: Look) -> Option<Walk<'a>> {
        let (env, tools) = (self.env, self.env.tools());
        let entry = match &look.subject {
            Subject::Platform(index) => &self.sampler.threads.all[*index],
            Subject::Parked(parked) => {
                let thread = parked.object.upgrade(env)?;
                let status = Status::off_cpu(tools.thread_state(&thread)?);
                return Some(Walk { look, thread, is_mounted: false, status });
            }
        };
        let platform = entry.object(env)?;
        let is_guest = look.segment.is_some_and(|segment| segment.thread != entry.more.id);
        let may_carry = is_guest || entry.more.is_carrier;
        self.sampler.walker.has_carriers |= may_carry;
        let mounted = may_carry.then(|| tools.mounted_thread(env, &platform)).flatten();
        let (is_mounted, thread) = (mounted.is_some(), mounted.unwrap_or(platform));
        if may_carry && look.segment.is_some_and(|it| Some(it.thread) != env.thread_id(&thread)) {
            return None;
        }
        let status = Status::of(env, &thread, entry, look.stamp, look.used)?;
        let is_idle = status.is_waiting() || matches!(status, Status::Queued { .. });
        (look.segment.is_some() || !is_idle).then_some(Walk { look, thread, is_mounted, status })
    }

    fn walk_all(&mut self, mut walks: Vec<Walk<'a>>) {
        self.is_crowded = walks.iter().filter(|walk| !walk.status.is_waiting()).count() > 1;
        if self.sampler.walker.stops_all_threads() {
            return self.walk(&walks);
        }
        // While the sampler waits for one thread's poll the others go on, and must be judged anew.
        walks.sort_by_key(|walk| walk.status.must_reach_poll());
        let mut has_waited = false;
        for walk in walks {
            let must_wait = walk.status.must_reach_poll();
            let current = if has_waited { self.judge_again(walk.look) } else { Some(walk) };
            self.walk(current.as_slice());
            has_waited |= must_wait;
        }
    }

    fn judge_again(&mut self, before: Look) -> Option<Walk<'a>> {
        let Subject::Platform(index) = before.subject else { return None };
        let entry = &self.sampler.threads.all[index];
        let (stamp, segment) = (entry.clock().read()?, entry.slot.and_then(|slot| slot.read()));
        self.judge(Look { stamp, segment, at: clock::now(), ..before })
    }

    fn walk(&mut self, walks: &[Walk<'a>]) {
        if walks.is_empty() {
            return;
        }
        let Sampler { threads, walker, tree, .. } = self.sampler;
        let targets = Vec::from_iter(walks.iter().map(|walk| {
            let entry = match walk.look.subject {
                Subject::Platform(index) => Some(&threads.all[index]),
                Subject::Parked(_) => None,
            };
            Target {
                thread: &walk.thread,
                slot: entry.and_then(|entry| entry.slot),
                segment: walk.look.segment,
                running: entry.filter(|_| walk.status.must_reach_poll()).map(|it| it.clock()),
                is_mounted: walk.is_mounted,
            }
        }));
        let stacks = walker.walk(self.env, &targets);
        // Naming new methods takes long, so first see who has stood still until now.
        let stamp = |walk: &Walk<'_>| match &walk.look.subject {
            Subject::Platform(index) => threads.all[*index].clock().read(),
            Subject::Parked(it) => Some(virtual_threads::parked(it.segment.thread)?.since),
        };
        let has_stayed = |it: &Walk<'_>| it.status.is_waiting() && stamp(it) == Some(it.look.stamp);
        let stayed = Vec::from_iter(walks.iter().map(has_stayed));
        if failure::injected("unloading") {
            std::thread::sleep(5 * LONG);
            self.env.tools().collect_garbage(self.env);
        }
        let name = |frames: Option<_>| frames.map(|it| (tree.add(self.env, it), it.native_top()));
        let stacks = Vec::from_iter(stacks.into_iter().map(name));
        for ((walk, has_stayed), found) in walks.iter().zip(stayed).zip(stacks) {
            found.into_iter().for_each(|(stack, top)| self.sample(walk, has_stayed, stack, top));
        }
    }

    /// The thread may have gone on between the judgment and the walk. Then its innermost frame decides.
    fn sample(
        &mut self,
        walk: &Walk<'_>,
        has_stayed: bool,
        stack: Stack,
        native: Option<MethodKey>,
    ) {
        let (look, waits) = (&walk.look, &mut self.sampler.waits);
        waits.extend(native.filter(|_| has_stayed));
        let is_in_wait = native.is_some_and(|method| waits.contains(&method));
        let has_core = match walk.status {
            status if has_stayed => {
                let Some(segment) = look.segment else { return };
                let (stamp, owner_due) = (look.stamp, Ticks(0));
                let wait = Wait { segment, stamp, stack, status, lock: None, owner_due };
                return self.sample_wait(look, wait, Some(walk));
            }
            Status::Blocked | Status::Parked | Status::Waiting | Status::InJava if is_in_wait => {
                let may_be_own = matches!(look.subject, Subject::Platform(_));
                if look.segment.is_some() && may_be_own {
                    self.emit(look, stack, ThreadState::Waiting, None);
                }
                return;
            }
            Status::Blocked | Status::Parked | Status::Waiting => return,
            // In a crowd, threads that have been woken stand in line where they slept.
            Status::Displaced => !(is_in_wait && self.is_crowded),
            Status::Queued { .. } => false,
            Status::InNative | Status::InJava => true,
        };
        let cpu = match look.subject {
            Subject::Platform(index) if has_core => {
                self.sampler.threads.all[index].more.share.charge(look.weight)
            }
            _ => Ticks(0),
        };
        self.emit(look, stack, ThreadState::Running { cpu }, None);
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
                let again = walk.is_none().then(|| self.judge(look.clone())).flatten();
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
