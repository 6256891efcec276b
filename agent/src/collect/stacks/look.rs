//! One tick: from the threads that the survey chose to their stacks.

use tracecast_trace::Ticks;

use super::choice::{Candidate, pick};
use super::pace::{LONG, Limits};
use super::sampler::Sampler;
use super::status::{Awakening, Status};
use super::survey::{Subject, Survey, age};
use super::walk::Target;
use crate::clock::{self, cpu};
use crate::failure;
use crate::jvm::stacks::Frames;
use crate::jvm::{Env, Local};
use crate::record::open_segments::OpenSegment;
use crate::record::{carrier_waits, virtual_threads};

/// Up to this age, in seconds, a long request is sampled in every tick; later, as the budget allows.
const YOUNG: f64 = 0.1;
/// Where not all can be walked, a thread on a core matters this many times as much as all queued ones.
const ON_CORE: f64 = 3.0;

/// A thread that was chosen and is not idle.
#[derive(Clone)]
pub struct Look {
    pub subject: Subject,
    pub segment: Option<OpenSegment>,
    pub at: Ticks,
    /// It changes when the thread runs: its CPU clock, or the moment at which it left its carrier.
    pub stamp: Ticks,
    /// Its CPU time since the last look.
    pub used: Ticks,
    pub weight: Ticks,
}

/// One whose stack is to be walked.
pub struct Walk<'a> {
    pub look: Look,
    pub thread: Local<'a>,
    pub is_mounted: bool,
    pub status: Status,
}

pub struct Tick<'a, 's> {
    pub sampler: &'s mut Sampler,
    pub env: Env<'a>,
    /// Whether more than one thread is ready to run.
    pub is_crowded: bool,
    pub owners_left: u32,
    pub awakening: Awakening,
}

fn weigh(weight: Ticks, chance: f64) -> Ticks {
    Ticks((weight.0 as f64 / chance) as u64)
}

impl Sampler {
    /// `weight` is the time since the last tick.
    pub fn tick(&mut self, env: Env<'_>, awakening: Awakening, now: Ticks, weight: Ticks) {
        self.threads.update(env);
        carrier_waits::look(env);
        let limits = self.pace.limits();
        let survey = Survey::take(&self.threads, now, &limits, || self.random.next());
        let owners_left = limits.owners;
        let mut tick = Tick { sampler: self, env, is_crowded: false, owners_left, awakening };
        let began = (!survey.long.is_empty()).then(cpu::of_this_thread);
        let long_looks = survey.long.len();
        let long = tick.needing_walks(survey.long, weight, &limits, true);
        let others = tick.needing_walks(survey.others, weight, &limits, false);
        env.reserve_locals((long.len() + others.len()) as i32 + 32);
        let mut judge = |looks: Vec<Look>| {
            Vec::from_iter(looks.into_iter().filter_map(|it| tick.judge(it, None)))
        };
        let (mut walks, others) = (judge(long), judge(others));
        // A look that needs no walk costs about a fiftieth of one.
        let long_work = walks.len() as f64 + long_looks as f64 / 50.0;
        let long_share = long_work / (long_work + others.len() as f64).max(1.0);
        walks.extend(others);
        tick.walk_all(walks);
        if let Some(began) = began {
            let spent = cpu::of_this_thread().since(began).nanos().0 as f64;
            self.spent_on_long += spent / 1e9 * long_share;
        }
    }
}

impl<'a> Tick<'a, '_> {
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
            if self.sample_again(&look) {
                continue;
            }
            let sampled = self.history(&look.subject).sampled;
            // The longer a request has gone without a sample, the more it needs one.
            let (chance, priority) = look.segment.filter(|_| are_long).map_or((1.0, 1.0), |it| {
                let unsampled = look.at.since(sampled.max(it.start)).0 as f64;
                ((YOUNG / age(&it, look.at)).clamp(limits.long.chance, 1.0), unsampled + 1.0)
            });
            moved.push(Candidate { item: look, chance, priority });
        }
        if are_long {
            pick(&mut moved, limits.long.walks, self.sampler.random.next());
        }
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
                self.sampler.wakeups.note_used(used);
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

    /// `None` for a thread outside requests that is not running. `earlier` is its status in this tick.
    pub fn judge(&mut self, look: Look, earlier: Option<Status>) -> Option<Walk<'a>> {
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
        let status = Status::of(env, &thread, entry, look.stamp, look.used, &self.awakening)?;
        let status = earlier.map_or(status, |earlier| status.after(earlier));
        let is_idle = status.is_waiting() || matches!(status, Status::Queued { .. });
        (look.segment.is_some() || !is_idle).then_some(Walk { look, thread, is_mounted, status })
    }

    fn walk_all(&mut self, mut walks: Vec<Walk<'a>>) {
        self.is_crowded = walks.iter().filter(|walk| !walk.status.is_waiting()).count() > 1;
        if self.sampler.walker.stops_all_threads() {
            return self.walk(&walks);
        }
        let mut running = Vec::from_iter(walks.extract_if(.., |it| it.status.must_reach_poll()));
        let is_queued = |walk: &Walk<'_>| !matches!(walk.status, Status::InJava { .. });
        // Those that reach a poll at once come first, before they have gone on.
        running
            .sort_by_key(|it| (is_queued(it), it.status == Status::InJava { is_displaced: true }));
        let queued = running.iter().filter(|walk| is_queued(walk)).count().max(1) as f64;
        let candidate = |walk: Walk<'a>| {
            let priority = if is_queued(&walk) { 1.0 } else { ON_CORE * queued };
            Candidate { item: walk, chance: 1.0, priority }
        };
        let mut running = Vec::from_iter(running.into_iter().map(candidate));
        walks.chunks(1).for_each(|walk| self.walk(walk));

        // A thread that is queued for a core reaches its poll late, and the next tick must not wait.
        let most = self.sampler.walker.polls_within(self.sampler.pace.tick() / 2);
        pick(&mut running, most, self.sampler.random.next());
        for (place, Candidate { item: mut walk, chance, .. }) in running.into_iter().enumerate() {
            walk.look.weight = weigh(walk.look.weight, chance);
            // While the sampler waited for the one before, this one has gone on.
            let current = if place == 0 { Some(walk) } else { self.judge_again(walk) };
            self.walk(current.as_slice());
        }
    }

    fn judge_again(&mut self, Walk { look: before, status, .. }: Walk<'a>) -> Option<Walk<'a>> {
        let Subject::Platform(index) = before.subject else { return None };
        let entry = &self.sampler.threads.all[index];
        let (stamp, segment) = (entry.clock().read()?, entry.slot.and_then(|slot| slot.read()));
        self.judge(Look { stamp, segment, at: clock::now(), ..before }, Some(status))
    }

    fn walk(&mut self, walks: &[Walk<'a>]) {
        if walks.is_empty() {
            return;
        }
        let Sampler { threads, walker, tree, .. } = self.sampler;
        let entry = |walk: &Walk<'_>| match walk.look.subject {
            Subject::Platform(index) => Some(&threads.all[index]),
            Subject::Parked(_) => None,
        };
        let targets = Vec::from_iter(walks.iter().map(|walk| {
            let entry = entry(walk);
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
        let has_stayed = |it: &Walk<'_>| {
            (it.status.is_waiting() || it.status.must_reach_poll())
                && stamp(it) == Some(it.look.stamp)
        };
        let stayed = Vec::from_iter(walks.iter().map(has_stayed));
        if failure::injected("unloading") {
            std::thread::sleep(5 * LONG);
            self.env.tools().collect_garbage(self.env);
        }
        let name = |(frames, walk): (Option<&Frames>, &Walk<'_>)| {
            let was_in_java = walk.status.must_reach_poll();
            let frames = frames.filter(|it| !tree.is_agents_own(self.env, it, was_in_java))?;
            let running = entry(walk).filter(|_| !walk.status.is_waiting());
            Some((tree.add(self.env, frames, running), frames.native_call()))
        };
        let stacks = Vec::from_iter(stacks.into_iter().zip(walks).map(name));
        for ((walk, has_stayed), found) in walks.iter().zip(stayed).zip(stacks) {
            found.into_iter().for_each(|(stack, top)| self.sample(walk, has_stayed, stack, top));
        }
    }
}
