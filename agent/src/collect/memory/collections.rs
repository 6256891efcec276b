//! Counts collections, and tells those of the whole heap from the others.
//!
//! JVMTI tells only of pauses, and not what kind they are, so the collectors' beans are asked.

use crate::jvm::Env;
use crate::jvm::allocation::GcBean;

/// The beans whose collections clear the weak references to all dead objects, old ones too.
const STOPPING: [&str; 3] = ["MarkSweepCompact", "PS MarkSweep", "G1 Old Generation"];
const MARKING: [&str; 2] = ["ConcurrentMarkSweep", "G1 Concurrent GC"];
/// The same, of collectors that hardly stop the application even when they are forced to collect.
const CONCURRENT: [&str; 4] = ["ZGC", "ZGC Cycles", "ZGC Major Cycles", "Shenandoah Cycles"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub all: u64,
    pub full: u64,
}

pub struct Collections {
    collectors: Vec<GcBean>,
    start: Counts,
}

fn is_full(collector: &GcBean) -> bool {
    STOPPING.iter().chain(&MARKING).chain(&CONCURRENT).any(|name| *name == collector.name)
}

impl Collections {
    /// `None` if the JVM has no beans, or only ones that are not known here.
    pub fn new(env: Env<'_>) -> Option<Self> {
        let mut collectors = GcBean::all(env).filter(|all| all.iter().any(is_full))?;
        collectors.retain(|collector| !collector.name.ends_with("Pauses"));
        let collections = Self { collectors, start: Counts::default() };
        Some(Self { start: collections.count(env)?, ..collections })
    }

    /// Since this was made. `None` if a call fails, as it may when the heap is exhausted.
    pub fn count(&self, env: Env<'_>) -> Option<Counts> {
        let mut counts = Counts::default();
        for collector in &self.collectors {
            let count = collector.collections(env)?;
            counts.all += count;
            counts.full += if is_full(collector) { count } else { 0 };
        }
        Some(Counts { all: counts.all - self.start.all, full: counts.full - self.start.full })
    }

    pub fn are_concurrent(&self) -> bool {
        self.collectors.iter().any(|collector| CONCURRENT.contains(&&*collector.name))
    }
}
