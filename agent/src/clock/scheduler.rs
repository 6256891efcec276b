//! What the kernel's scheduler knows of this process's threads.

use std::fs::{self, File};
use std::io::Read;
use std::time::Duration;

/// The kernel's id of the calling thread.
pub fn own_id() -> u32 {
    // SAFETY: the call has no arguments, and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// The ids of all threads of the process.
pub fn all_ids() -> Vec<u32> {
    let tasks = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    tasks.filter_map(|task| task.file_name().to_str()?.parse().ok()).collect()
}

/// The core that the calling thread is on.
pub fn own_core() -> Option<u32> {
    // SAFETY: the call has no arguments.
    unsafe { libc::sched_getcpu() }.try_into().ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskState {
    /// On this core, or in its queue.
    Runnable {
        core: u32,
    },
    Asleep,
}

impl TaskState {
    /// `None` once the thread has ended.
    pub fn of(os_id: u32) -> Option<Self> {
        let mut text = [0; 1024];
        let mut file = File::open(format!("/proc/self/task/{os_id}/stat")).ok()?;
        let length = file.read(&mut text).ok()?;
        Self::parse(&text[..length])
    }

    /// The name in brackets may hold anything, so the fields are counted from its end.
    fn parse(stat: &[u8]) -> Option<Self> {
        const STATE_TO_CORE: usize = 35;
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_ascii_whitespace();
        Some(match fields.next()? {
            "R" => Self::Runnable { core: fields.nth(STATE_TO_CORE)?.parse().ok()? },
            _ => Self::Asleep,
        })
    }
}

/// When a thread was last on a core, by the scheduler's clock. `None` if the kernel does not say.
pub fn last_on_core(os_id: u32) -> Option<Duration> {
    let mut text = [0; 256];
    let mut file = File::open(format!("/proc/self/task/{os_id}/sched")).ok()?;
    let length = file.read(&mut text).ok()?;
    let text = String::from_utf8_lossy(&text[..length]);
    let line = text.lines().find_map(|line| line.strip_prefix("se.exec_start  "))?;
    let millis: f64 = line.rsplit(' ').next()?.parse().ok()?;
    Duration::try_from_secs_f64(millis / 1e3).ok()
}

/// Has the calling thread get a core as soon as it wakes, for short turns.
///
/// From Linux 6.6 on, a thread that wakes waits until the running one has had its turn or blocks. A
/// sampler would then see short requests only once they are over. From 6.12 on, a thread that asks
/// for shorter turns goes first. That takes no privilege, and gives it no larger share of the CPU.
pub fn ask_for_short_turns() {
    const TURN: Duration = Duration::from_micros(300);
    // A service's filter of system calls may kill the process for this one.
    let status = fs::read("/proc/thread-self/status").unwrap_or_default();
    if !String::from_utf8_lossy(&status).lines().any(|line| line == "Seccomp:\t0") {
        return;
    }
    // SAFETY: `sched_attr` is plain integers, and the pointers are to a live one of the given size.
    unsafe {
        let mut wish: libc::sched_attr = std::mem::zeroed();
        let size = size_of_val(&wish);
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut wish, size, 0) == 0
            && wish.sched_policy == libc::SCHED_OTHER as u32
        {
            wish.sched_runtime = TURN.as_nanos() as u64;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const wish, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_is_runnable_whatever_its_name_and_gone_once_it_has_ended() {
        let ask = || (own_id(), TaskState::of(own_id()));
        let thread = std::thread::Builder::new().name("a) S (b".into());
        let (id, state) = thread.spawn(ask).unwrap().join().unwrap();
        assert!(matches!(state, Some(TaskState::Runnable { .. })), "{state:?}");
        while all_ids().contains(&id) {
            std::thread::yield_now();
        }
        assert_eq!(TaskState::of(id), None);
    }

    #[test]
    fn the_core_is_the_thirty_ninth_field() {
        let numbers: String = (4..=52).map(|field| format!(" {field}")).collect();
        let parse = |state| TaskState::parse(format!("1 (java) {state}{numbers}").as_bytes());
        assert_eq!(parse('R'), Some(TaskState::Runnable { core: 39 }));
        assert_eq!(parse('D'), Some(TaskState::Asleep));
    }
}
