//! How long a thread has been ready to run without a core, from the kernel's `schedstat`.

use std::cell::OnceCell;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tracecast_trace::{Nanos, Ticks};

const PATH: &str = "/proc/thread-self/schedstat";

/// A thread's running totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Schedstat {
    pub cpu: Nanos,
    pub run_queue: Nanos,
}

impl std::ops::AddAssign for Schedstat {
    fn add_assign(&mut self, other: Self) {
        (self.cpu, self.run_queue) = (self.cpu + other.cpu, self.run_queue + other.run_queue);
    }
}

impl Schedstat {
    /// The time for which it ran or was ready to.
    pub fn runnable(self) -> Nanos {
        self.cpu + self.run_queue
    }

    pub fn read(file: &File) -> Option<Self> {
        let mut text = [0; 64];
        let length = file.read_at(&mut text, 0).ok()?;
        Self::parse(str::from_utf8(&text[..length]).ok()?)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split_ascii_whitespace().map(|number| number.parse().ok());
        let (cpu, run_queue, turns) = (numbers.next()??, numbers.next()??, numbers.next()??);
        // A kernel that does not count shows zeros.
        (turns != 0).then_some(Self { cpu: Nanos(cpu), run_queue: Nanos(run_queue) })
    }
}

/// A file that a thread keeps open, because opening it costs more than reading it. Descriptors
/// are the application's, so only a small share of its limit is ever kept.
struct Kept(File);

static KEPT: AtomicUsize = AtomicUsize::new(0);

impl Kept {
    fn open() -> Option<Self> {
        let room = |kept| (kept < most_kept()).then_some(kept + 1);
        if KEPT.load(Relaxed) >= most_kept() {
            return None;
        }
        let file = File::open(PATH).ok()?;
        KEPT.fetch_update(Relaxed, Relaxed, room).ok().map(|_| Self(file))
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        KEPT.fetch_sub(1, Relaxed);
    }
}

fn most_kept() -> usize {
    static MOST: OnceLock<usize> = OnceLock::new();
    *MOST.get_or_init(|| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a live rlimit, which stays zero on an error.
        unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) };
        (limit.rlim_cur / 64).min(512) as usize
    })
}

thread_local! {
    static FILE: OnceCell<Option<Kept>> = const { OnceCell::new() };
}

/// The calling thread's total so far.
pub fn of_this_thread() -> Option<Ticks> {
    let read = |kept: &OnceCell<Option<Kept>>| match kept.get_or_init(Kept::open) {
        Some(Kept(file)) => Schedstat::read(file),
        None => Schedstat::read(&File::open(PATH).ok()?),
    };
    FILE.try_with(read).ok()?.map(|stat| Ticks::from_nanos(stat.run_queue.0))
}

/// How often the calling thread has given up its core to wait. Being preempted does not count.
pub fn blocks_of_this_thread() -> u32 {
    // SAFETY: `rusage` is plain integers, and the pointer is to a live one, which stays zero on an
    // error.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage);
        usage.ru_nvcsw as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_that_does_not_count_gives_no_figure() {
        let counted = Schedstat { cpu: Nanos(7), run_queue: Nanos(0) };
        assert_eq!(Schedstat::parse("7 0 1\n"), Some(counted));
        assert_eq!(Schedstat::parse("0 0 0\n"), None);
        assert_eq!(Schedstat::parse("7"), None);
    }
}
