//! Which of the wanted events this machine can count in one group, found by trying them.

use std::time::{Duration, Instant};
use std::{fs, io};

use tracecast_control::Counter;
use tracecast_trace::{CounterUse, Counters};

use super::descriptors::{self, Descriptors};
use super::group::{Group, happens_in_kernel, is_hardware};

/// Groups that share the processor's counters change turns every few milliseconds.
const LONGEST_WAIT_FOR_A_TURN: Duration = Duration::from_millis(30);

#[derive(Clone, Default)]
pub struct Plan {
    /// Those that can be counted.
    pub counters: Vec<Counter>,
    /// The others, each with the cause and the fix.
    refused: Vec<(Counter, String)>,
    /// Whether a thread can read them all without a system call.
    in_user_space: bool,
    /// How many descriptors all groups together may take.
    pub allowance: usize,
}

impl Plan {
    pub fn try_out(wanted: &[Counter]) -> Self {
        let mut plan = Self { allowance: descriptors::allowance(), ..Self::default() };
        // When the machine's last event is closed the kernel patches its own code, which is slow.
        let mut _last_group = None;
        for &counter in wanted {
            match Group::open(&[counter], None) {
                Ok(alone) => _last_group = Some(alone).filter(|_| !is_hardware(counter)),
                Err(error) => {
                    plan.refused.push((counter, explain(counter, &error)));
                    continue;
                }
            }
            plan.counters.push(counter);
            if !Group::open(&plan.counters, None).is_ok_and(gets_a_turn) {
                plan.counters.pop();
                let why = "the processor has no counter free; name fewer hardware events, or \
                           free the one that kernel.nmi_watchdog holds";
                plan.refused.push((counter, why.to_owned()));
            }
        }
        plan.in_user_space = !plan.counters.is_empty()
            && plan.counters.iter().copied().all(is_hardware)
            && Group::open_mapped(&plan.counters).is_ok_and(|it| it.read_in_user_space().is_some());
        plan
    }

    /// Opens the calling thread's group, if its descriptors can be spared.
    pub fn open_own(&self) -> Option<io::Result<(Group, Descriptors)>> {
        let descriptors = Descriptors::take(self.counters.len(), self.allowance)?;
        let group = match self.in_user_space {
            true => Group::open_mapped(&self.counters),
            false => Group::open(&self.counters, None),
        };
        Some(group.map(|group| (group, descriptors)))
    }

    pub fn record(&self, wanted: &[Counter]) -> Counters {
        let describe = |counter: &Counter| CounterUse {
            metric: counter.metric(),
            unavailable: self.refused.iter().find(|it| it.0 == *counter).map(|it| it.1.clone()),
        };
        Counters { counters: wanted.iter().map(describe).collect() }
    }

    /// One line on all that cannot be counted.
    pub fn complaint(&self) -> Option<String> {
        let causes = self.refused.chunk_by(|a, b| a.1 == b.1).map(|alike| {
            let names: Vec<_> = alike.iter().map(|(counter, _)| counter.name()).collect();
            format!("{}: {}", names.join(", "), alike[0].1)
        });
        let causes = causes.collect::<Vec<_>>().join(". And ");
        (!causes.is_empty()).then(|| format!("tracing goes on without the counters {causes}"))
    }
}

/// The kernel accepts a group that fits an idle processor, though it may never find room for it.
fn gets_a_turn(mut group: Group) -> bool {
    let began = Instant::now();
    let mut has_run = || group.ask_kernel().is_some_and(|reading| reading.running > 0);
    while began.elapsed() < LONGEST_WAIT_FOR_A_TURN {
        if has_run() {
            return true;
        }
    }
    has_run()
}

fn explain(counter: Counter, error: &io::Error) -> String {
    let lacks = |counter| Group::open(&[counter], None).is_err();
    match error.raw_os_error() {
        Some(libc::EACCES | libc::EPERM) => {
            let level = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok();
            let only_in_kernel = happens_in_kernel(counter) && !lacks(Counter::PageFaults);
            explain_denial(level.and_then(|level| level.trim().parse().ok()), only_in_kernel)
        }
        Some(libc::ENOSYS) => {
            "this kernel or sandbox has no perf_event_open; run on one that has".to_owned()
        }
        Some(libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP | libc::EINVAL)
            if is_hardware(counter) =>
        {
            match lacks(Counter::Instructions) {
                true => "this machine has no PMU, as is usual for virtual ones; use \
                         counters=software, or a machine where `perf stat -e instructions true` counts",
                false => "this processor has no such event; choose others that `perf list` shows",
            }
            .to_owned()
        }
        Some(libc::EMFILE) => "the process is out of descriptors; raise `ulimit -n`".to_owned(),
        _ => format!("perf_event_open failed with \"{error}\"; see whether `perf stat` can count"),
    }
}

fn explain_denial(level: Option<i32>, only_in_kernel: bool) -> String {
    let needed = if only_in_kernel { 1 } else { 2 };
    match level.filter(|&level| level > needed) {
        Some(level) => format!(
            "perf_event_open is denied, as kernel.perf_event_paranoid is {level}; run `sysctl \
             kernel.perf_event_paranoid={needed}`, or give the JVM CAP_PERFMON"
        ),
        None => "perf_event_open is denied, by a seccomp filter or a security module; allow that \
                 call, as `--cap-add PERFMON` does for a container"
            .to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::explain_denial;

    #[test]
    fn a_denial_names_the_setting_only_if_that_is_its_cause() {
        assert!(
            explain_denial(Some(4), false)
                .contains("is 4; run `sysctl kernel.perf_event_paranoid=2`")
        );
        assert!(explain_denial(Some(2), true).contains("paranoid=1`"));
        assert!(explain_denial(Some(2), false).contains("seccomp"));
    }
}
