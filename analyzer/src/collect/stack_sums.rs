//! Stack samples, summed by their stacks.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::sync::Arc;

use tracecast_control::Glob;
use tracecast_trace::Ticks;

use super::Request;
use super::calls::{Frame, NodeId};
use crate::input::StackSample;
use crate::input::names::{StackRef, Symbol};
use crate::{Time, Traces};

/// What the threads that ran no request are listed as, beside the transactions.
pub const OUTSIDE_REQUESTS: &str = "(outside requests)";

/// What some samples stand for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weights {
    pub running: u64,
    pub cpu: Time,
    /// The rest of the running samples' wall time.
    pub queued: Time,
    pub waiting: u64,
    pub waited: Time,
}

impl Weights {
    pub fn of(sample: &StackSample) -> Self {
        match sample.cpu() {
            Some(cpu) => {
                let queued = sample.weight.since(cpu).into();
                Self { running: 1, cpu: cpu.into(), queued, ..Self::default() }
            }
            None => Self { waiting: 1, waited: sample.weight.into(), ..Self::default() },
        }
    }

    pub fn samples(&self) -> u64 {
        self.running + self.waiting
    }

    pub fn wall(&self) -> Time {
        self.cpu + self.queued + self.waited
    }
}

impl AddAssign for Weights {
    fn add_assign(&mut self, other: Self) {
        self.running += other.running;
        self.cpu += other.cpu;
        self.queued += other.queued;
        self.waiting += other.waiting;
        self.waited += other.waited;
    }
}

/// A stack, with the first call of the segment that it was seen in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SampledStack {
    pub stack: StackRef,
    /// `None` outside requests.
    pub first: Option<Frame>,
}

#[derive(Clone, Debug, Default)]
pub struct StackSums(BTreeMap<SampledStack, Weights>);

impl StackSums {
    pub fn add(&mut self, request: &Request<'_>) {
        for sample in request.samples() {
            let segments = request.segments;
            let first = match segments.binary_search_by_key(&sample.segment, |it| it.header.segment)
            {
                Ok(at) => request.calls[segments[at].call(NodeId::at(1)).index()].frame,
                Err(_) => Frame { handed_off: sample.segment.0 != 0, ..Frame::default() },
            };
            self.add_sample(sample, Some(Frame { text: Symbol::NONE, ..first }));
        }
    }

    fn add_sample(&mut self, sample: &StackSample, first: Option<Frame>) {
        *self.0.entry(SampledStack { stack: sample.stack, first }).or_default() +=
            Weights::of(sample);
    }

    pub fn absorb(&mut self, other: &Self) {
        other.iter().for_each(|(stack, weights)| *self.0.entry(stack).or_default() += weights);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (SampledStack, Weights)> {
        self.0.iter().map(|(&stack, &weights)| (stack, weights))
    }

    pub fn total(&self) -> Weights {
        let mut total = Weights::default();
        self.0.values().for_each(|&weights| total += weights);
        total
    }
}

impl<'a> Request<'a> {
    /// By segment and time.
    pub fn samples(&self) -> &'a [StackSample] {
        self.trace.stack_samples.of(Some(self.id))
    }

    /// Whether its calls or its samples tell what it waited for.
    pub fn is_explained(&self) -> bool {
        self.has_calls() || !self.samples().is_empty()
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
    pub fn outside_requests(&self, by_handler: bool) -> BTreeMap<Arc<str>, StackSums> {
        let (mut groups, rest) = (BTreeMap::<_, StackSums>::new(), Arc::from(OUTSIDE_REQUESTS));
        for file in &self.files {
            let counts = |it: &&StackSample| {
                (it.cpu().is_some() || it.is_blocked())
                    && file.window.contains(it.at)
                    && !file.disturbances.exclude(it.at, it.at + Ticks(1))
            };
            for sample in file.stack_samples.of(None).iter().filter(counts) {
                let handler = self.names.stacks[sample.stack].handler.filter(|_| by_handler);
                let name = handler.map_or(&rest, |it| &self.names.methods[it].full_name);
                groups.entry(name.clone()).or_default().add_sample(sample, None);
            }
        }
        groups
    }

    /// Those that are listed beside the transactions which `only` matches. Where no request was
    /// counted, the handlers take the transactions' place.
    pub fn beside_transactions(
        &self,
        only: Option<&Glob>,
        requests: u64,
    ) -> BTreeMap<Arc<str>, StackSums> {
        let mut all = self.files.iter().flat_map(|file| file.stack_samples.all().last());
        let by_handler = requests == 0 && all.all(|last| last.request.is_none());
        let mut groups = self.outside_requests(by_handler);
        groups.retain(|name, _| only.is_none_or(|glob| glob.matches(name)));
        groups
    }
}
