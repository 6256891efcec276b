//! How the Java threads' CPU time divides between bytecode and native code, and who crosses over.

mod calls;
mod threads;
mod unseen;

use anyhow::{Result, bail};
use serde::Serialize;
use tracecast_trace::{NativeAccount, NativeUsage, Place};

pub use self::calls::{Caller, NativeMethod, Upcall};
pub use self::threads::{Division, ThreadShare};
pub use self::unseen::Unseen;
use crate::input::TraceFile;
use crate::{Time, Traces};

/// With more tracing than this for each unit of the program's time, an error in its estimate can
/// move the share by several points.
const HEAVY_TRACING: f64 = 0.5;

#[derive(Clone, Debug, Serialize)]
pub struct Native {
    /// Of all Java threads. The JVM's compilers and collectors are not among them.
    #[serde(flatten)]
    pub total: Division,
    /// Some native methods may have gone uncounted, so the true share may be higher.
    pub lower_bound: bool,
    /// What tracing cost the same threads. It is in none of the other figures, unless `raw`.
    pub tracing_cpu_ns: Time,
    /// By falling CPU time, as the next two are.
    pub methods: Vec<NativeMethod>,
    pub upcalls: Vec<Upcall>,
    pub threads: Vec<ThreadShare>,
    pub unseen: Vec<Unseen>,
    /// Some trace did not end in good order.
    pub truncated: bool,
    pub raw: bool,
    pub warnings: Vec<String>,
}

/// Whether [`native`] has something to read.
pub fn is_recorded(traces: &Traces) -> bool {
    traces.files.iter().all(|file| file.native.watch.is_some())
}

pub fn native(traces: &Traces) -> Result<Native> {
    if let Some(file) = traces.files.iter().find(|file| file.native.watch.is_none()) {
        bail!(
            "{} has no counts of native calls: record it with --task native, or the agent option \
             task=native",
            file.path.display()
        );
    }
    let (threads, tracing_cpu_ns, tally) = threads::threads(traces)?;
    let (methods, upcalls) = calls::calls(traces);
    let unseen = unseen::unseen(traces, &methods);

    // Natives are counted outside requests too, so a trace with none lacks nothing.
    let mut warnings = tally.warnings;
    warnings.retain(|warning| !warning.starts_with("there are no requests"));
    if tally.dropped_requests > 0 {
        warnings.push(
            "the counts of native calls lose nothing with a dropped request, but the cost of its \
             probes stays in the bytecode's time"
                .to_owned(),
        );
    }
    let blind_spots = unseen::warnings(traces, &unseen);
    let lower_bound = !blind_spots.is_empty();
    warnings.extend(blind_spots);
    let sum = |part: fn(&Division) -> Time| threads.iter().map(|it| part(&it.division)).sum();
    let total = Division::new(sum(|it| it.bytecode_cpu_ns), sum(|it| it.native_cpu_ns));
    if tracing_cpu_ns > total.cpu_ns * HEAVY_TRACING {
        warnings.push(format!(
            "tracing took {tracing_cpu_ns} beside the program's own {}, and that cost is an estimate, \
             so the share is rough; recording with exclude=* costs least",
            total.cpu_ns
        ));
    }
    Ok(Native {
        total,
        lower_bound,
        tracing_cpu_ns,
        methods,
        upcalls,
        threads,
        unseen,
        truncated: tally.truncated,
        raw: traces.raw,
        warnings,
    })
}

/// Each tells of about the second before it, which is as fine as a window can cut.
fn usages(file: &TraceFile) -> impl Iterator<Item = &NativeUsage> {
    file.native.usages.iter().filter(|usage| file.window.contains(usage.at))
}

/// Accounts' figures as they were recorded, and the part of them that the transitions took.
#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    calls: u64,
    sampled_calls: u64,
    wall: Time,
    cpu: Time,
    transitions: Time,
}

impl Sum {
    fn of(traces: &Traces, file: &TraceFile, account: &NativeAccount) -> Self {
        let watch = file.native.watch.as_ref();
        let cost =
            watch.and_then(|it| if is_native(account.place) { it.native_ns } else { it.java_ns });
        let cost = cost.filter(|cost| (0.0..1e9).contains(cost) && !traces.raw);
        Self {
            calls: account.calls,
            sampled_calls: account.sampled_calls,
            wall: account.wall.into(),
            cpu: account.cpu.into(),
            transitions: Time(cost.unwrap_or_default()) * account.transitions as f64,
        }
    }

    fn add(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.sampled_calls = self.sampled_calls.saturating_add(other.sampled_calls);
        self.wall += other.wall;
        self.cpu += other.cpu;
        self.transitions += other.transitions;
    }

    fn net_cpu(&self) -> Time {
        self.cpu.less(self.transitions).round()
    }

    fn net_wall(&self) -> Time {
        self.wall.less(self.transitions.min(self.cpu)).round()
    }
}

fn is_native(place: Place) -> bool {
    matches!(place, Place::Native { .. } | Place::Host)
}
