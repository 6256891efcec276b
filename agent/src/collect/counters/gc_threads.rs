//! Counts the garbage collector's threads, which are found by their names and opened by their ids.

use std::fs::{self, File};

use rustc_hash::FxHashMap;
use tracecast_trace::{CollectorSample, Nanos};

use super::descriptors::Descriptors;
use super::group::Group;
use super::plan::Plan;
use super::reading::Reading;
use crate::clock::{self, run_queue::Schedstat};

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
    /// The other threads, and whether their names are final: a new one has its parent's at first.
    others: FxHashMap<u32, bool>,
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
            Self { plan, members: FxHashMap::default(), others: FxHashMap::default() };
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

    /// Most collectors start their workers only when they first need them.
    fn find_threads(&mut self) {
        let before = std::mem::take(&mut self.others);
        let tasks = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        for id in tasks.filter_map(|task| task.file_name().to_str()?.parse().ok()) {
            if self.members.contains_key(&id) {
                continue;
            }
            let member = (before.get(&id) != Some(&true)).then(|| self.member(id)).flatten();
            match member {
                Some(member) => drop(self.members.insert(id, member)),
                None => drop(self.others.insert(id, before.contains_key(&id))),
            }
        }
    }

    fn member(&self, id: u32) -> Option<Member> {
        let name = fs::read(format!("/proc/self/task/{id}/comm")).ok()?;
        NAMES.iter().find(|start| name.starts_with(start.as_bytes()))?;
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
    let file = File::open(format!("/proc/self/task/{thread}/schedstat")).ok()?;
    Some(Schedstat::read(&file)?.cpu)
}
