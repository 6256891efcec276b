//! One thread's perf events, which the kernel starts, stops and reads together.

use std::io;

use perf_event::events::{Cache, CacheId, CacheOp, CacheResult, Hardware, Software};
use perf_event::{Builder, ReadFormat, Sampler};
use tracecast_control::Counter;

use super::reading::Reading;
use crate::failure;

/// The first member leads. Every descriptor is closed on exec.
pub enum Group {
    /// Read with one system call.
    Plain(Vec<perf_event::Counter>),
    /// Each member has a page that tells its own thread how to read it with `rdpmc`.
    Mapped(Vec<Sampler>),
}

impl Group {
    /// Starts to count the thread with this id, or else the calling one.
    pub fn open(counters: &[Counter], thread: Option<u32>) -> io::Result<Self> {
        members(counters, thread).map(Self::Plain)
    }

    /// For the calling thread. Pages are locked in memory, so they may run out before descriptors.
    pub fn open_mapped(counters: &[Counter]) -> io::Result<Self> {
        let mapped = members(counters, None)?.into_iter().map(|member| member.sampled(0)).collect();
        match mapped {
            Ok(mapped) => Ok(Self::Mapped(mapped)),
            Err(_) => Self::open(counters, None),
        }
    }

    pub fn read(&mut self) -> Option<Reading> {
        self.read_in_user_space().or_else(|| self.ask_kernel())
    }

    /// `None` unless the kernel allows it, and every member is in a register of this core now.
    pub fn read_in_user_space(&self) -> Option<Reading> {
        let Self::Mapped(members) = self else { return None };
        let mut reading = Reading::default();
        // The leader comes last, so that the times are its own.
        for (member, count) in members.iter().zip(&mut reading.counts).rev() {
            let data = member.read_user();
            *count = data.count()?;
            reading.running = data.time_running().as_nanos() as u64;
            reading.missed =
                data.time_enabled().saturating_sub(data.time_running()).as_nanos() as u64;
        }
        Some(reading)
    }

    pub fn ask_kernel(&mut self) -> Option<Reading> {
        let leader = match self {
            Self::Plain(members) => members.first_mut()?,
            Self::Mapped(members) => members.first_mut()?.as_counter_mut(),
        };
        let data = leader.read_group().ok()?;
        let (enabled, running) = (data.time_enabled()?, data.time_running()?);
        let mut reading = Reading {
            running: running.as_nanos() as u64,
            missed: enabled.saturating_sub(running).as_nanos() as u64,
            ..Reading::default()
        };
        reading.counts.iter_mut().zip(data.iter()).for_each(|(count, it)| *count = it.value());
        Some(reading)
    }
}

fn members(counters: &[Counter], thread: Option<u32>) -> io::Result<Vec<perf_event::Counter>> {
    if failure::injected("perf") {
        return Err(io::Error::from_raw_os_error(libc::EPERM));
    }
    let mut members: Vec<perf_event::Counter> = Vec::with_capacity(counters.len());
    for &counter in counters {
        let mut builder = builder(counter);
        builder.read_format(
            ReadFormat::GROUP | ReadFormat::TOTAL_TIME_ENABLED | ReadFormat::TOTAL_TIME_RUNNING,
        );
        builder.exclude_kernel(!happens_in_kernel(counter));
        if let Some(thread) = thread {
            builder.observe_pid(thread as libc::pid_t);
        }
        let member = match members.first_mut() {
            Some(leader) => builder.enabled(true).build_with_group(leader)?,
            None => builder.build()?,
        };
        members.push(member);
    }
    // A member that joins a running group may not count until the thread's next switch.
    members.first_mut().map_or(Ok(()), perf_event::Counter::enable)?;
    Ok(members)
}

/// Without the kernel's side, which takes more privilege, these would always read 0.
pub fn happens_in_kernel(counter: Counter) -> bool {
    matches!(counter, Counter::ContextSwitches | Counter::Migrations)
}

pub fn is_hardware(counter: Counter) -> bool {
    builder(counter).attrs().type_ != Builder::new(Software::DUMMY).attrs().type_
}

fn builder(counter: Counter) -> Builder<'static> {
    let load_misses =
        |which| Builder::new(Cache { which, operation: CacheOp::READ, result: CacheResult::MISS });
    match counter {
        Counter::Cycles => Builder::new(Hardware::CPU_CYCLES),
        Counter::Instructions => Builder::new(Hardware::INSTRUCTIONS),
        Counter::Branches => Builder::new(Hardware::BRANCH_INSTRUCTIONS),
        Counter::BranchMisses => Builder::new(Hardware::BRANCH_MISSES),
        Counter::CacheReferences => Builder::new(Hardware::CACHE_REFERENCES),
        Counter::CacheMisses => Builder::new(Hardware::CACHE_MISSES),
        Counter::DataMisses => load_misses(CacheId::L1D),
        Counter::InstructionMisses => load_misses(CacheId::L1I),
        Counter::LastLevelMisses => load_misses(CacheId::LL),
        Counter::TlbMisses => load_misses(CacheId::DTLB),
        Counter::PageFaults => Builder::new(Software::PAGE_FAULTS),
        Counter::MinorFaults => Builder::new(Software::PAGE_FAULTS_MIN),
        Counter::MajorFaults => Builder::new(Software::PAGE_FAULTS_MAJ),
        Counter::ContextSwitches => Builder::new(Software::CONTEXT_SWITCHES),
        Counter::Migrations => Builder::new(Software::CPU_MIGRATIONS),
        Counter::TaskClock => Builder::new(Software::TASK_CLOCK),
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::io::Write;

    use super::*;

    fn skip(why: &str) {
        writeln!(io::stderr(), "SKIPPED: counters::group: {why}").unwrap();
    }

    #[test]
    fn a_mapped_group_that_is_in_no_register_is_read_by_the_kernel() {
        let Ok(mut group) = Group::open_mapped(&[Counter::TaskClock, Counter::PageFaults]) else {
            return skip("perf_event_open is denied");
        };
        let before = group.read().unwrap();
        // Larger than any block that the allocator keeps, so the pages are new.
        black_box(vec![1_u8; 64 << 20]);
        let counted = group.read().unwrap().since(&before);
        assert_eq!(group.read_in_user_space(), None);
        assert!(counted.counts[0] > 0 && counted.counts[1] >= 32, "{counted:?}");
        assert_eq!((counted.counts[2], counted.missed), (0, 0));
    }

    #[test]
    fn rdpmc_and_the_kernel_read_the_same_counter() {
        let group = Group::open_mapped(&[Counter::Instructions]).ok();
        let Some(mut group) = group.filter(|group| group.read_in_user_space().is_some()) else {
            return skip("there is no PMU that user space may read");
        };
        let before = group.ask_kernel().unwrap().counts[0];
        (0..100_000).for_each(|turn| _ = black_box(turn));
        let between = group.read().unwrap().counts[0];
        assert!(before < between && between <= group.ask_kernel().unwrap().counts[0]);
    }
}
