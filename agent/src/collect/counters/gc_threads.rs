//! Counts the garbage collector's threads, which are found by their names and opened by their ids.

use rustc_hash::FxHashMap;
use tracecast_trace::{CollectorSample, Nanos};

use super::descriptors::Descriptors;
use super::group::Group;
use super::plan::Plan;
use super::reading::Reading;
use crate::clock;
use crate::clock::named_threads::{self, NamedThreads};

/// How HotSpot's names for them begin. The VM thread leads each pause, and is all of Serial.
const NAMES: [&str; 19] = [
    "VM Thread",
    "GC Thread#",
    "ParGC Thread#",
    "G1 ",
    "CMS Main Thread",
    "CMS Thread#",
    "Shenandoah ",
    "ZDirector",
    "ZDriver",
    "ZStat",
    "ZUncommitter",
    "ZUnmapper",
    "ZWorker",
    "XDirector",
    "XDriver",
    "XStat",
    "XUncommitter",
    "XUnmapper",
    "XWorker",
];

pub struct GcThreads {
    plan: Plan,
    members: FxHashMap<u32, Member>,
    threads: NamedThreads,
}

/// Its figures stay as they were last read, should it end.
struct Member {
    cpu: Nanos,
    /// With the thread's CPU time when it was opened.
    group: Option<(Group, Descriptors, Nanos)>,
    reading: Reading,
}

impl GcThreads {
    pub fn new(plan: Plan) -> Self {
        let mut collector =
            Self { plan, members: FxHashMap::default(), threads: NamedThreads::new(&NAMES) };
        collector.find_threads();
        collector
    }

    /// `None` if the JVM does not name its threads, or the kernel does not tell their time.
    pub fn sample(&mut self) -> Option<CollectorSample> {
        self.find_threads();
        let mut sample = CollectorSample {
            at: clock::now(),
            threads: self.members.len() as u32,
            amounts: vec![0; self.plan.counters.len()],
            ..CollectorSample::default()
        };
        for (&id, member) in &mut self.members {
            member.cpu = member.cpu.max(cpu_of(id).unwrap_or_default());
            sample.cpu.0 += member.cpu.0;
            let Some((group, _, cpu_before)) = &mut member.group else { continue };
            member.reading = group.ask_kernel().unwrap_or(member.reading);
            if let Some(amounts) = member.reading.scaled() {
                sample.counted_cpu.0 += member.cpu.0 - cpu_before.0;
                sample.amounts.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += amount);
            }
        }
        (sample.threads > 0).then_some(sample)
    }

    fn find_threads(&mut self) {
        for id in self.threads.find_new() {
            let member = self.member(id);
            self.members.extend(member.map(|member| (id, member)));
        }
    }

    fn member(&self, id: u32) -> Option<Member> {
        let cpu = cpu_of(id)?;
        let Plan { counters, allowance, .. } = &self.plan;
        let open = |descriptors| Some((Group::open(counters, Some(id)).ok()?, descriptors, cpu));
        // Requests keep at least half of the allowance.
        let is_spared = (self.members.len() + 1) * counters.len() <= allowance / 2;
        let descriptors = is_spared.then(|| Descriptors::take(counters.len(), *allowance));
        Some(Member {
            cpu,
            group: descriptors.flatten().and_then(open),
            reading: Reading::default(),
        })
    }
}

fn cpu_of(thread: u32) -> Option<Nanos> {
    named_threads::schedstat(thread).map(|stat| stat.cpu)
}
