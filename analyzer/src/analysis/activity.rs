//! What a server has done in the last seconds: the figures of `top`.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use tracecast_trace::{Sample, Ticks};

use super::summary::{TransactionSummary, summary};
use crate::collect::Breakdown;
use crate::{Time, Traces};

/// Its requests are those that ended in the window.
#[derive(Clone, Debug, Serialize)]
pub struct Activity {
    pub pid: u32,
    pub program: Option<String>,
    pub level: String,
    pub window_ns: Time,
    pub requests: u64,
    pub rate: f64,
    pub errors: u64,
    /// The process's CPU time a second, and how much of that it may have.
    pub busy_cores: f64,
    pub cores: Option<f64>,
    /// The requests that have run for over a second and have not ended, and the age of the oldest.
    pub running_requests: u64,
    pub longest_running_ns: Option<Time>,
    /// By falling total wall time.
    pub transactions: Vec<TransactionActivity>,
    /// By the stack samples, in requests and outside. The costliest first.
    pub libraries: Vec<LibraryActivity>,
    pub too_few_samples: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct TransactionActivity {
    pub name: Arc<str>,
    pub requests: u64,
    pub rate: f64,
    pub errors: u64,
    pub mean_wall_ns: Option<Time>,
    pub p95_wall_ns: Option<Time>,
    pub mean_cpu_ns: Option<Time>,
    /// The part of the mean wall time that is not CPU time.
    pub mean_wait_ns: Option<Time>,
    /// The key in `split`, without its `_ns`, of the longest wait.
    pub longest_wait: Option<String>,
    pub split: Option<Breakdown>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LibraryActivity {
    pub name: String,
    pub cpu_ns: Time,
    /// Of the CPU time of all libraries.
    pub share: f64,
    pub samples: u64,
    pub hottest_method: Option<Arc<str>>,
}

/// `traces` run from the `first` sample of the process to the `last`.
pub fn activity(
    traces: &Traces,
    [first, last]: [&Sample; 2],
    running: &[Ticks],
) -> Result<Activity> {
    let (summary, file) = (summary(traces, None)?, &traces.files[0]);
    let window_ns = Time::from(last.at.since(first.at));
    let seconds = window_ns.seconds().max(f64::MIN_POSITIVE);
    let all_cpu = summary.libraries.iter().map(|it| it.cpu_ns).sum();
    let libraries = summary.libraries.iter().map(|it| LibraryActivity {
        name: it.name.clone(),
        cpu_ns: it.cpu_ns,
        share: it.cpu_ns.share_of(all_cpu).unwrap_or_default(),
        samples: it.samples,
        hottest_method: summary
            .hot_methods
            .iter()
            .find(|hot| hot.library == it.name)
            .map(|it| it.method.clone()),
    });
    let requests = summary.tally.counts.requests;
    let machine = file.machine.as_ref();
    Ok(Activity {
        pid: file.recording.pid,
        program: file.jvm.as_ref().map(|it| it.program.clone()).filter(|it| !it.is_empty()),
        level: format!("{:?}", traces.level()).to_lowercase(),
        window_ns,
        requests,
        rate: requests as f64 / seconds,
        errors: summary.transactions.iter().map(|it| it.errors).sum(),
        busy_cores: Time::from(last.process_cpu.since(first.process_cpu)).seconds() / seconds,
        cores: machine.map(|it| f64::from(it.allowed_cores).min(it.cpu_quota.unwrap_or(f64::MAX))),
        running_requests: running.len() as u64,
        longest_running_ns: running.iter().max().map(|&age| age.into()),
        transactions: summary.transactions.iter().map(|it| transaction(it, seconds)).collect(),
        libraries: libraries.collect(),
        too_few_samples: summary.too_few_samples,
    })
}

fn transaction(it: &TransactionSummary, seconds: f64) -> TransactionActivity {
    TransactionActivity {
        name: it.name.clone(),
        requests: it.counts.requests,
        rate: it.counts.requests as f64 / seconds,
        errors: it.errors,
        mean_wall_ns: it.mean_wall_ns,
        p95_wall_ns: it.p95_wall_ns,
        mean_cpu_ns: it.mean_cpu_ns,
        mean_wait_ns: it.mean_wall_ns.zip(it.split).map(|(wall, split)| wall.less(split.cpu_ns)),
        longest_wait: it.split.and_then(longest_wait),
        split: it.split,
    }
}

/// By the keys of its JSON, so that no kind of wait can be forgotten here.
fn longest_wait(split: Breakdown) -> Option<String> {
    let parts = serde_json::to_value(split).ok()?;
    let parts = parts.as_object()?.iter().filter(|(key, _)| *key != "cpu_ns");
    let waits = parts.filter_map(|(key, nanos)| Some((nanos.as_u64()?, key.strip_suffix("_ns")?)));
    waits.max().filter(|&(nanos, _)| nanos > 0).map(|(_, kind)| kind.to_owned())
}
