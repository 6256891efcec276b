//! Samples the CPU time and the run-queue delay of every thread of the process, the JVM's own too.

use std::fs::{self, File};

use rustc_hash::FxHashMap;
use tracecast_trace::{Nanos, ThreadSample, ThreadSamples, Ticks};

use crate::clock::run_queue::Schedstat;
use crate::clock::{self, cpu};
use crate::jvm::thread_name;
use crate::record::{java_names, texts};

/// The sampler rests this many times as long as it worked, however many threads there are.
const REST_FACTOR: u64 = 2000;

#[derive(Default)]
pub(super) struct Sampler {
    cpu_before: FxHashMap<u32, Nanos>,
    next: Ticks,
}

impl Sampler {
    pub fn is_due(&self) -> bool {
        clock::now() >= self.next
    }

    pub fn sample(&mut self) -> ThreadSamples {
        let (at, own_cpu) = (clock::now(), cpu::of_this_thread());
        let before = std::mem::take(&mut self.cpu_before);
        let sample = |task: fs::DirEntry| {
            let os_id = task.file_name().to_str()?.parse().ok()?;
            let Schedstat { cpu, run_queue } =
                Schedstat::read(&File::open(task.path().join("schedstat")).ok()?)?;
            self.cpu_before.insert(os_id, cpu);
            if before.get(&os_id) == Some(&cpu) {
                return None;
            }
            let name = fs::read(task.path().join("comm")).ok()?;
            let name = String::from_utf8_lossy(name.strip_suffix(b"\n").unwrap_or(&name));
            let name = java_names::whole(os_id, name.trim_end_matches(char::REPLACEMENT_CHARACTER))
                .unwrap_or_else(|| thread_name::mask_cut(&name).into());
            Some(ThreadSample { os_id, name: texts::SYMBOLS.id(&name), cpu, run_queue })
        };
        let threads = fs::read_dir("/proc/self/task")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(sample)
            .collect();
        self.next = at + Ticks(cpu::of_this_thread().since(own_cpu).0 * REST_FACTOR);
        ThreadSamples { at, threads }
    }
}
