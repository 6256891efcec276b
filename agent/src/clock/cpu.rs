//! CPU time, from the kernel. Each read is a system call.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_trace::{Nanos, Ticks};

static READ_COST: AtomicU64 = AtomicU64::new(0);

pub(super) fn read(clock: libc::clockid_t) -> Option<Nanos> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec. A clock that is gone gives an error.
    let failed = unsafe { libc::clock_gettime(clock, &raw mut time) } != 0;
    (!failed).then(|| Nanos(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64))
}

pub fn of_this_thread() -> Ticks {
    Ticks::from_nanos(read(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or_default().0)
}

pub fn of_process() -> Nanos {
    read(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or_default()
}

/// One thread's clock, for other threads to read.
#[derive(Clone, Copy)]
pub struct ThreadClock(libc::clockid_t);

impl ThreadClock {
    pub fn current() -> Option<Self> {
        let mut clock = 0;
        // SAFETY: the thread is the caller, so it is alive, and the pointer is to a live integer.
        let error = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock) };
        (error == 0).then_some(Self(clock))
    }

    /// Of a thread of this process, by the kernel's id. Linux packs that above three bits of kind.
    pub fn of(os_id: u32) -> Self {
        const ONE_THREAD_BY_THE_SCHEDULER: libc::clockid_t = 6;
        Self(!(os_id as libc::clockid_t) << 3 | ONE_THREAD_BY_THE_SCHEDULER)
    }

    /// `None` once the thread has ended.
    pub fn read(self) -> Option<Ticks> {
        read(self.0).map(|time| Ticks::from_nanos(time.0))
    }
}

/// What [`of_this_thread`] typically costs.
pub fn read_cost() -> Ticks {
    Ticks(READ_COST.load(Relaxed))
}

pub(super) fn calibrate() {
    let mut costs: [Ticks; 31] = std::array::from_fn(|_| {
        let before = super::now();
        of_this_thread();
        super::now().since(before)
    });
    costs.sort_unstable();
    READ_COST.store(costs[costs.len() / 2].0, Relaxed);
}
