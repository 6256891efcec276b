//! Whether the requests explain the process's CPU time.
//!
//! A trace of a server whose framework is not known may still hold the requests of its health port,
//! and must not pass for the whole. What the JVM and the agent use for themselves is no sign of that.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use tracecast_trace::{Level, Ticks};

use crate::format::percent;
use crate::input::TraceFile;
use crate::input::names::{MethodRef, Names};
use crate::input::totals::{COMPILER_THREADS, CONCURRENT_THREADS, PAUSE_THREADS};
use crate::{Time, Traces};

/// Requests that explain less than this share explain little.
const LITTLE: f64 = 0.5;
/// Below this share, the counted requests cannot be the server's load.
const NEXT_TO_NOTHING: f64 = 0.1;
/// An idle JVM keeps fewer cores busy than this, with its timers and pollers.
const IDLE: f64 = 0.02;
/// Less CPU time than this is too few samples, and too short a run, to judge by.
const LEAST_CPU: Time = Time(250e6);
/// A JVM that had used this much when the trace began was past its start.
const STARTED: Time = Time::SECOND;
const MOST_NAMED: usize = 3;

/// What the requests of one trace used within its window, the ignored ones too.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Explained {
    first: Option<Ticks>,
    cpu: Time,
}

impl Explained {
    pub fn add(&mut self, start: Ticks, cpu: Time) {
        self.first = Some(self.first.map_or(start, |first| first.min(start)));
        self.cpu += cpu;
    }
}

/// CPU time outside requests, where that is most of the application's.
#[derive(Clone, Debug, Serialize)]
pub struct Unexplained {
    pub cpu_ns: Time,
    /// The requests' share of their CPU time and this together.
    pub request_share: f64,
    /// By the stack samples, the costliest first.
    pub busiest: Vec<BusyMethod>,
}

/// The innermost method of the application, or else of a library, with all beneath it.
#[derive(Clone, Debug, Serialize)]
pub struct BusyMethod {
    pub method: Arc<str>,
    /// Of the sampled CPU time outside requests.
    pub share: f64,
}

impl Unexplained {
    pub(super) fn find(traces: &Traces, explained: &[Explained]) -> Option<Self> {
        let (mut outside, mut length, mut methods) = (Time::ZERO, Time::ZERO, BTreeMap::new());
        for (file, requests) in traces.files.iter().zip(explained) {
            let (start, end) = file.window_up_to(file.end());
            // A server's start is over by its first request.
            let was_running =
                file.samples.first().is_some_and(|it| STARTED < it.process_cpu.into());
            let Some(start) = requests.first.map(|first| if was_running { start } else { first })
            else {
                continue;
            };
            let sampled = add_samples(&traces.names, file, (start, end), &mut methods);
            // The kernel also counts the requests that were lost.
            let is_whole = file.dropped_requests == 0 && file.closed.is_some();
            let counted = is_whole.then(|| application_cpu(&traces.names, file, start, end));
            outside += sampled.max(counted.unwrap_or_default() - requests.cpu);
            length += end.since(start).into();
        }
        let in_requests: Time = explained.iter().map(|it| it.cpu).sum();
        let request_share = in_requests.share_of(in_requests + outside)?;
        (request_share < LITTLE && outside >= LEAST_CPU.max(length * IDLE)).then(|| Self {
            cpu_ns: outside,
            request_share,
            busiest: busiest(&traces.names, methods),
        })
    }

    /// Whether a forecast in requests a second would be one of the wrong requests.
    pub fn is_nearly_all(&self) -> bool {
        self.request_share < NEXT_TO_NOTHING
    }

    pub(super) fn warning(&self, traces: &Traces) -> String {
        let name = |it: &BusyMethod| format!("{} ({})", it.method, percent(it.share));
        let places = match Vec::from_iter(self.busiest.iter().map(name)).join(", ") {
            none if none.is_empty() => "`tracecast threads` shows on which threads".to_owned(),
            some => format!("the busiest code there is {some}"),
        };
        let fix = match traces.level() {
            Level::Stacks => "record with --level hooks, which knows more frameworks",
            Level::Hooks | Level::Calls => "name where they start with --root, or add a [[hook]]",
        };
        format!(
            "the requests explain only {} of the application's CPU time: {} went elsewhere, and \
             {places}; if that work serves requests too, {fix}",
            percent(self.request_share),
            self.cpu_ns
        )
    }
}

/// Gives the CPU time of the samples outside requests.
fn add_samples(
    names: &Names,
    file: &TraceFile,
    (start, end): (Ticks, Ticks),
    methods: &mut BTreeMap<MethodRef, Time>,
) -> Time {
    let mut sum = Time::ZERO;
    for sample in file.stack_samples.of(None).iter().filter(|it| (start..end).contains(&it.at)) {
        let (stack, Some(cpu)) = (&names.stacks[sample.stack], sample.cpu()) else { continue };
        *methods.entry(stack.site.unwrap_or(stack.charged())).or_default() += cpu.into();
        sum += cpu.into();
    }
    sum
}

/// By the kernel's count, which also has native threads, in the whole seconds between two moments.
fn application_cpu(names: &Names, file: &TraceFile, start: Ticks, end: Ticks) -> Time {
    let mut within = file.samples.iter().filter(|it| (start..=end).contains(&it.at));
    let (Some(first), Some(last)) = (within.next(), within.next_back()) else { return Time::ZERO };
    let own = [COMPILER_THREADS, PAUSE_THREADS, CONCURRENT_THREADS].concat();
    let others = [file.thread_totals(names, &own), file.overhead_totals(|it| Some(it.sampler))];
    let others: Time = others.iter().filter_map(|it| it.growth(first.at, last.at)).sum();
    let agent = Time::from(last.agent_cpu.since(first.agent_cpu));
    Time::from(last.process_cpu.since(first.process_cpu)).less(agent + others)
}

fn busiest(names: &Names, methods: BTreeMap<MethodRef, Time>) -> Vec<BusyMethod> {
    let all: Time = methods.values().copied().sum();
    let mut methods = Vec::from_iter(methods);
    methods.sort_by(|a, b| a.1.descending(b.1));
    let row = |(method, cpu): (MethodRef, Time)| {
        let method = names.methods[method].full_name.clone();
        Some(BusyMethod { method, share: cpu.share_of(all)? })
    };
    methods.into_iter().take(MOST_NAMED).filter_map(row).collect()
}
