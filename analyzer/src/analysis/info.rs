//! What was recorded, where, how, and what is missing from it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use tracecast_trace::{Jvm, Level, Machine, ProbeCost};

use super::coverage::{Coverage, Meter, Overhead};
use crate::collect::Tally;
use crate::format::quantity;
use crate::input::TraceFile;
use crate::{Time, Traces};

#[derive(Clone, Debug, Serialize)]
pub struct Info {
    #[serde(flatten)]
    pub tally: Tally,
    /// The lowest of the traces'.
    pub level: Level,
    /// `None` at the level `stacks`, which has no probes to count them.
    pub calls: Option<u64>,
    /// The stack samples in the window.
    pub samples: u64,
    pub overhead: Option<Overhead>,
    pub coverage: Option<Coverage>,
    pub traces: Vec<Recording>,
    pub skipped: Vec<Skipped>,
    pub unmatched: Vec<Unmatched>,
    /// What the budget gave up: single methods, and the calls of some requests.
    pub untraced: Vec<Untraced>,
    pub sampling: Vec<Sampling>,
    pub disturbances: Vec<Disturbance>,
}

/// A period in which the agent made a warm JVM compile its code again.
#[derive(Clone, Debug, Serialize)]
pub struct Disturbance {
    pub trace: String,
    pub start_ns: Time,
    pub length_ns: Time,
}

#[derive(Clone, Debug, Serialize)]
pub struct Untraced {
    pub trace: String,
    pub at_ns: Time,
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
}

impl Info {
    /// Such as `1,200 requests, 48,000 calls`.
    pub fn describe(&self) -> String {
        let calls = self.calls.map(|calls| format!(", {}", quantity(calls, "call")));
        self.tally.describe() + &calls.unwrap_or_default()
    }
}

/// From this moment on, one request in so many had its calls recorded.
#[derive(Clone, Debug, Serialize)]
pub struct Sampling {
    pub trace: String,
    pub at_ns: Time,
    pub one_in: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Recording {
    pub path: String,
    pub bytes: u64,
    pub format_version: u16,
    pub agent_version: String,
    pub pid: u32,
    /// Since 1970.
    pub started_ns: u64,
    pub duration_ns: Time,
    pub level: Level,
    pub samples: u64,
    /// The mean time between stack samples, as the budget last left it. `None` if there are none.
    pub interval_ns: Option<Time>,
    /// The containers that told of their requests, at the level `stacks`.
    pub listeners: Vec<String>,
    pub requests: u64,
    pub dropped_requests: u64,
    pub truncated: bool,
    pub jvm: Option<Jvm>,
    pub machine: Option<Machine>,
    pub settings: BTreeMap<String, String>,
    pub probe_cost: Option<Probe>,
    /// Those that were selected for themselves, not by a hook.
    pub traced_methods: u64,
    pub gc_pauses: usize,
    pub gc_pause_ns: Time,
    pub agent_warnings: Vec<String>,
}

/// The fixed cost of a traced call, in its callee and in its caller, and of reading the CPU clock.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Probe {
    pub inside_ns: Time,
    pub outside_ns: Time,
    pub cpu_clock_ns: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Skipped {
    pub class: String,
    /// `None` if the whole class was skipped.
    pub method: Option<String>,
    pub descriptor: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unmatched {
    pub setting: String,
    pub pattern: String,
}

pub fn info(traces: &Traces) -> Result<Info> {
    let mut recordings: Vec<Recording> = traces.files.iter().map(Recording::of).collect();
    let (mut meter, mut calls) = (Meter::new(traces), 0_u64);
    let mut tally = traces.replay(|request| {
        let recording = &mut recordings[request.trace_index];
        recording.requests += 1;
        recording.duration_ns =
            recording.duration_ns.max(request.trace.since_start(request.last_seen()));
        calls = calls.saturating_add(request.cost().calls);
        meter.add(request);
    })?;
    let (coverage, overhead) = meter.finish();
    tally.warnings.extend(coverage.iter().flat_map(|coverage| coverage.warnings.clone()));
    let files = || traces.files.iter();
    let skipped = files().flat_map(|file| &file.skipped).map(|skipped| Skipped {
        class: skipped.class.clone(),
        method: skipped.method.as_ref().map(|(name, _)| format!("{}::{name}", skipped.class)),
        descriptor: skipped.method.as_ref().map(|(_, descriptor)| descriptor.clone()),
        reason: skipped.reason.clone(),
    });
    let unmatched = files().flat_map(|file| file.unmatched.iter().cloned());
    let unmatched = unmatched.map(|(setting, pattern)| Unmatched { setting, pattern });
    let (skipped, unmatched) = (distinct(skipped), distinct(unmatched));
    let untraced = files().flat_map(|file| untraced(traces, file)).collect();
    let sampling = files().flat_map(|file| {
        file.sampling.iter().map(|it| Sampling {
            trace: file.path.display().to_string(),
            at_ns: file.since_start(it.at),
            one_in: it.one_in,
        })
    });
    let sampling = sampling.collect();
    let disturbances = files().flat_map(|file| {
        file.disturbances.periods.iter().map(|it| Disturbance {
            trace: file.path.display().to_string(),
            start_ns: file.since_start(it.start),
            length_ns: it.end.since(it.start).into(),
        })
    });
    Ok(Info {
        tally,
        level: traces.level(),
        calls: (traces.level() > Level::Stacks).then_some(calls),
        samples: recordings.iter().map(|it| it.samples).sum(),
        overhead,
        coverage,
        traces: recordings,
        skipped,
        unmatched,
        untraced,
        sampling,
        disturbances: disturbances.collect(),
    })
}

fn untraced<'a>(traces: &'a Traces, file: &'a TraceFile) -> impl Iterator<Item = Untraced> {
    let methods = file.removals().flat_map(|it| it.methods.iter().map(|&id| (it.at, id)));
    methods.map(|(at, id)| {
        let method = &traces.names.methods[file.method(id)];
        Untraced {
            trace: file.path.display().to_string(),
            at_ns: file.since_start(at),
            method: method.full_name.clone(),
            descriptor: method.descriptor.clone(),
        }
    })
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    std::collections::BTreeSet::from_iter(items).into_iter().collect()
}

impl Recording {
    fn of(file: &TraceFile) -> Self {
        let probe = |cost: &ProbeCost| Probe {
            inside_ns: Time(cost.inside_ns),
            outside_ns: Time(cost.outside_ns),
            cpu_clock_ns: Time(cost.cpu_clock_ns),
        };
        Self {
            path: file.path.display().to_string(),
            bytes: file.bytes,
            format_version: file.version,
            agent_version: file.recording.agent_version.clone(),
            pid: file.recording.pid,
            started_ns: (file.recording.started + file.start().nanos()).0,
            duration_ns: file.since_start(file.end()),
            level: file.level,
            listeners: file.listeners.clone(),
            samples: file
                .stack_samples
                .all()
                .iter()
                .filter(|it| file.window.contains(it.at))
                .count() as u64,
            interval_ns: file
                .stack_samples
                .intervals
                .iter()
                .rev()
                .find_map(|it| it.interval)
                .map(Time::from),
            requests: 0,
            dropped_requests: file.dropped_requests,
            truncated: file.closed.is_none(),
            jvm: file.jvm.clone(),
            machine: file.machine.clone(),
            settings: file.recording.settings.iter().cloned().collect(),
            probe_cost: file.probe_cost.as_ref().map(probe),
            traced_methods: file.included_methods,
            gc_pauses: file.pauses.count(),
            gc_pause_ns: file.pauses.total().into(),
            agent_warnings: file.warnings.iter().map(|warning| warning.text.clone()).collect(),
        }
    }
}
