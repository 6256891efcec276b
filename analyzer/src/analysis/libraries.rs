//! Where the CPU time went by the stack samples: by library, and by method.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use tracecast_trace::Level;

use crate::collect::{ENOUGH_SAMPLES, StackSums, Weights};
use crate::format::quantity;
use crate::input::names::{MethodRef, Names, StackRef};
use crate::{Time, Traces};

const MOST_METHODS: usize = 100;
/// The CPU time of transactions that no sample found running.
const NOT_SAMPLED: &str = "(not sampled)";

/// The JDK's time counts for the library, or the application, that called it.
#[derive(Clone, Debug, Serialize)]
pub struct Library {
    pub name: String,
    pub cpu_ns: Time,
    pub samples: u64,
}

/// A method's own time, with that of the JDK's methods beneath it.
#[derive(Clone, Debug, Serialize)]
pub struct HotMethod {
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    pub library: String,
    /// The application's method under which it ran longest.
    pub site: Option<Arc<str>>,
    pub cpu_ns: Time,
    pub samples: u64,
}

/// CPU time and running samples, by stack.
#[derive(Debug, Default)]
pub struct CpuProfile {
    stacks: BTreeMap<StackRef, (Time, u64)>,
    not_sampled: Time,
}

impl CpuProfile {
    /// The samples are scaled to the `measured` CPU time, where there is one.
    pub fn of(sums: &StackSums, measured: Option<Time>) -> Self {
        let (mut profile, all) = (Self::default(), sums.total());
        let whole = measured.unwrap_or(all.cpu);
        let count = |it: &Weights| if all.on_core > 0 { it.on_core } else { it.running };
        for (sampled, some) in sums.iter().filter(|(_, some)| count(some) > 0) {
            add(
                &mut profile.stacks,
                sampled.stack,
                (whole * some.share_of_cpu(&all), count(&some)),
            );
        }
        Self {
            not_sampled: if all.cpu + all.queued == Time::ZERO { whole } else { Time::ZERO },
            ..profile
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        other.stacks.iter().for_each(|(&stack, &sums)| add(&mut self.stacks, stack, sums));
        self.not_sampled += other.not_sampled;
    }

    /// Without the time in sockets, which is the kernel's.
    pub fn outside_sockets(mut self, names: &Names) -> Self {
        self.stacks.retain(|&stack, _| !names.stacks[stack].is_in_socket());
        self
    }

    /// The share of the time that goes to waking threads and putting them to sleep.
    pub fn waking_share(&self, names: &Names) -> f64 {
        let times = self.stacks.iter().map(|(&stack, it)| (names.stacks[stack].is_waking, it.0));
        let waking: Time = times.clone().filter(|it| it.0).map(|it| it.1).sum();
        waking.share_of(times.map(|it| it.1).sum::<Time>() + self.not_sampled).unwrap_or(0.0)
    }

    /// The costliest first. Their times add up to the whole.
    pub fn libraries(&self, names: &Names) -> Vec<Library> {
        let mut sums = BTreeMap::new();
        for (&stack, &some) in &self.stacks {
            add(&mut sums, names.methods[names.stacks[stack].charged()].library(), some);
        }
        sums.extend(
            (self.not_sampled > Time::ZERO).then_some((NOT_SAMPLED, (self.not_sampled, 0))),
        );
        let library = |(name, (cpu_ns, samples)): (&str, _)| Library {
            name: name.to_owned(),
            cpu_ns,
            samples,
        };
        costliest(sums).map(library).collect()
    }

    pub fn hot_methods(&self, names: &Names) -> Vec<HotMethod> {
        let (mut sums, mut sites) = (BTreeMap::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        for (&stack, &some) in &self.stacks {
            let stack = &names.stacks[stack];
            add(&mut sums, stack.charged(), some);
            add(sites.entry(stack.charged()).or_default(), stack.site, some);
        }
        let row = |(method, (cpu_ns, samples)): (MethodRef, _)| {
            let site = costliest(sites.remove(&method).unwrap_or_default()).next();
            let method = &names.methods[method];
            HotMethod {
                method: method.full_name.clone(),
                descriptor: method.descriptor.clone(),
                library: method.library().to_owned(),
                site: site.and_then(|(site, _)| Some(names.methods[site?].full_name.clone())),
                cpu_ns,
                samples,
            }
        };
        costliest(sums).take(MOST_METHODS).map(row).collect()
    }
}

fn add<K: Ord>(sums: &mut BTreeMap<K, (Time, u64)>, key: K, (cpu, samples): (Time, u64)) {
    let sum = sums.entry(key).or_default();
    *sum = (sum.0 + cpu, sum.1 + samples);
}

fn costliest<K>(sums: BTreeMap<K, (Time, u64)>) -> impl Iterator<Item = (K, (Time, u64))> {
    let mut sums = Vec::from_iter(sums);
    sums.sort_by(|(_, a), (_, b)| a.0.descending(b.0));
    sums.into_iter()
}

/// The warning for figures that rest on so many samples. Where probes time the application's
/// methods, no figure rests on samples that there are none of.
pub fn too_few_samples(traces: &Traces, all: impl IntoIterator<Item = Weights>) -> Option<String> {
    let mut sum = Weights::default();
    all.into_iter().for_each(|weights| sum += weights);
    let is_sampling = traces.files.iter().any(|file| !file.stack_samples.intervals.is_empty());
    let matters = sum.samples() > 0 || is_sampling && traces.level() < Level::Calls;
    (matters && sum.are_too_few()).then(|| {
        let worth = match sum.worth() {
            worth if worth < sum.samples() / 2 || sum.samples() >= ENOUGH_SAMPLES => {
                format!(
                    " that count as {worth} (their weights differ, or their threads had no core)"
                )
            }
            _ => String::new(),
        };
        format!(
            "too few stack samples to tell where the time went: {}{worth}, and it takes \
             {ENOUGH_SAMPLES}; record for longer, under more load, or with a larger `budget`",
            quantity(sum.samples(), "sample")
        )
    })
}
