//! The stack samples of threads outside requests.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracecast_control::Glob;
use tracecast_trace::{Nanos, ThreadId, ThreadState, Ticks};

use super::{Segment, StackSums, Tally};
use crate::input::{StackSample, TraceFile};
use crate::{Time, Traces};

/// What the threads that ran no request are listed as, beside the transactions.
pub const OUTSIDE_REQUESTS: &str = "(outside requests)";

/// The CPU time that each platform thread of one trace used in requests.
#[derive(Clone, Debug, Default)]
pub struct ThreadCpu(FxHashMap<ThreadId, Time>);

impl ThreadCpu {
    pub(super) fn add(&mut self, trace: &TraceFile, segments: &[Segment]) {
        if trace.stack_samples.all().is_empty() {
            return;
        }
        for segment in segments.iter().filter(|it| trace.threads.contains_key(&it.header.thread)) {
            let cpu = segment.intervals().iter().map(|interval| interval.split.cpu).sum();
            *self.0.entry(segment.header.thread).or_default() += cpu;
        }
    }
}

impl Traces {
    pub fn has_samples(&self) -> bool {
        self.files.iter().any(|file| !file.stack_samples.all().is_empty())
    }

    /// The samples of threads outside requests. With `by_handler` each handler has its own, and
    /// only the rest go by [`OUTSIDE_REQUESTS`].
    ///
    /// The sampler passes over idle threads, so the few that it caught waiting stand for nothing.
    pub fn outside_requests(
        &self,
        tally: &Tally,
        by_handler: bool,
    ) -> BTreeMap<Arc<str>, StackSums> {
        let (mut groups, rest) = (BTreeMap::<_, StackSums>::new(), Arc::from(OUTSIDE_REQUESTS));
        for (file, in_requests) in self.files.iter().zip(&tally.in_requests) {
            let factors = excesses(file, in_requests);
            let counts = |it: &&StackSample| {
                (it.cpu().is_some() || it.is_blocked())
                    && file.window.contains(it.at)
                    && !file.disturbances.exclude(it.at, it.at + Ticks(1))
            };
            for sample in file.stack_samples.of(None).iter().filter(counts) {
                let handler = self.names.stacks[sample.stack].handler.filter(|_| by_handler);
                let name = handler.map_or(&rest, |it| &self.names.methods[it].full_name);
                let factor = factors.get(&sample.thread).copied().unwrap_or(1.0);
                let scaled = |time: Ticks| Ticks((time.0 as f64 * factor) as u64);
                let state = sample
                    .cpu()
                    .map_or(sample.state, |cpu| ThreadState::Running { cpu: scaled(cpu) });
                let sample = StackSample { state, weight: scaled(sample.weight), ..*sample };
                groups.entry(name.clone()).or_default().add_sample(&sample, None);
            }
        }
        groups
    }

    /// Those that are listed beside the transactions which `only` matches. Where no request was
    /// counted, the handlers take the transactions' place.
    pub fn beside_transactions(
        &self,
        only: Option<&Glob>,
        tally: &Tally,
    ) -> BTreeMap<Arc<str>, StackSums> {
        let mut all = self.files.iter().flat_map(|file| file.stack_samples.all().last());
        let by_handler = tally.counts.requests == 0 && all.all(|last| last.request.is_none());
        let mut groups = self.outside_requests(tally, by_handler);
        groups.retain(|name, _| only.is_none_or(|glob| glob.matches(name)));
        groups
    }
}

/// For each thread whose samples stand for more CPU time than it used outside requests, the factor
/// that brings them down to that. A thread that hardly runs is now and then caught at it.
fn excesses(file: &TraceFile, in_requests: &ThreadCpu) -> FxHashMap<ThreadId, f64> {
    let (mut counted, mut sampled) = (FxHashMap::default(), FxHashMap::<_, Time>::default());
    for (index, reading) in file.thread_samples.iter().enumerate() {
        for thread in &reading.threads {
            // The first totals are of the threads' lives before the trace.
            let first = if index == 0 { thread.cpu } else { Nanos(0) };
            counted.entry(thread.os_id).or_insert((first, thread.cpu)).1 = thread.cpu;
        }
    }
    let until = file.thread_samples.last().map(|last| last.at).unwrap_or_default();
    for sample in file.stack_samples.of(None).iter().filter(|it| it.at <= until) {
        *sampled.entry(sample.thread).or_default() += sample.cpu().unwrap_or_default().into();
    }
    let factor = |(thread, sampled): (ThreadId, Time)| {
        let (first, last) = counted.get(&file.threads.get(&thread)?.os_id)?;
        let outside = Time::from(last.since(*first))
            .less(in_requests.0.get(&thread).copied().unwrap_or_default());
        Some((thread, outside.share_of(sampled).filter(|&it| it < 1.0)?))
    };
    sampled.into_iter().filter_map(factor).collect()
}
