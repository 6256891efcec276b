//! Each thread's CPU time, divided. Native time is measured, and bytecode's is what remains of the
//! thread's once that and the cost of tracing are taken out.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use tracecast_trace::{NativeThread, Place, ThreadId};

use super::{Sum, is_native, usages};
use crate::collect::{Request, Tally};
use crate::{Time, Traces};

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Division {
    /// The sum of the next two.
    pub cpu_ns: Time,
    /// With the JVM's own work on these threads, such as allocating and loading classes.
    pub bytecode_cpu_ns: Time,
    pub native_cpu_ns: Time,
    /// From 0 to 1. `None` with no CPU time.
    pub native_cpu_share: Option<f64>,
}

impl Division {
    pub(super) fn new(bytecode_cpu_ns: Time, native_cpu_ns: Time) -> Self {
        let cpu_ns = bytecode_cpu_ns + native_cpu_ns;
        let native_cpu_share = native_cpu_ns.share_of(cpu_ns);
        Self { cpu_ns, bytecode_cpu_ns, native_cpu_ns, native_cpu_share }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ThreadShare {
    pub trace: String,
    pub name: String,
    /// Java's id; `None` for a row that sums several threads.
    pub thread_id: Option<u64>,
    #[serde(flatten)]
    pub division: Division,
    pub native_calls: u64,
    pub upcalls: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Platform(ThreadId),
    Carriers,
    Others,
}

#[derive(Default)]
struct Gathered<'a> {
    name: &'a str,
    cpu: Time,
    native: Sum,
    upcalls: u64,
    /// All of it but the part in `native`.
    tracing: Time,
}

/// Gives the rows, the cost of tracing, and the outcome of the replay that found part of that.
pub(super) fn threads(traces: &Traces) -> Result<(Vec<ThreadShare>, Time, Tally)> {
    let mut rows = BTreeMap::<(usize, Key), Gathered<'_>>::new();
    for (index, file) in traces.files.iter().enumerate() {
        for usage in usages(file) {
            let (key, name) = match &usage.thread {
                NativeThread::Platform { id, name } => (Key::Platform(*id), name.as_str()),
                NativeThread::Carriers => (Key::Carriers, "(virtual threads)"),
                NativeThread::Others => (Key::Others, "(other threads)"),
            };
            let row = rows.entry((index, key)).or_default();
            row.name = name;
            row.cpu += usage.cpu.into();
            if !traces.raw {
                row.tracing += usage.agent_cpu.into();
            }
            for account in &usage.accounts {
                let sum = Sum::of(traces, file, account);
                if is_native(account.place) {
                    row.native.add(sum);
                } else {
                    row.tracing += sum.transitions;
                }
                if matches!(account.place, Place::Upcall { .. }) {
                    row.upcalls = row.upcalls.saturating_add(account.calls);
                }
            }
        }
    }
    let tally = traces.replay(|request| {
        let Some(thread) = request.segments.first().map(|it| it.header.thread) else { return };
        let unlisted =
            if request.trace.threads.contains_key(&thread) { Key::Others } else { Key::Carriers };
        let keys = [Key::Platform(thread), unlisted].map(|key| (request.trace_index, key));
        let key = keys.into_iter().find(|key| rows.contains_key(key));
        if let Some(row) = key.and_then(|key| rows.get_mut(&key)) {
            row.tracing += cost_of_events(request);
        }
    })?;

    let mut tracing = Time::ZERO;
    let row = |((index, key), row): ((usize, Key), Gathered<'_>)| {
        let (native, java) = (row.native.net_cpu(), row.cpu.less(row.native.cpu));
        tracing += row.native.cpu.less(native) + row.tracing.min(java);
        ThreadShare {
            trace: traces.files[index].path.display().to_string(),
            name: row.name.to_owned(),
            thread_id: if let Key::Platform(id) = key { Some(id.0) } else { None },
            division: Division::new(java.less(row.tracing).round(), native),
            native_calls: row.native.calls,
            upcalls: row.upcalls,
        }
    };
    let mut threads: Vec<ThreadShare> = rows.into_iter().map(row).collect();
    threads.sort_by(|a, b| a.division.cpu_ns.descending(b.division.cpu_ns));
    Ok((threads, tracing, tally))
}

/// The agent writes events on the Java side of each transition. A request that outlasts the window
/// is taken to have written them evenly.
fn cost_of_events(request: &Request<'_>) -> Time {
    let (cost, end) = (request.cost(), request.last_seen());
    let inside = request.trace.window.cut(end).since(request.start);
    let share = Time::from(inside).share_of(end.since(request.start).into());
    (cost.agent + cost.probes) * share.unwrap_or(1.0)
}
