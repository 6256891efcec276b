//! The causes of waits that a request did not record, from requests that waited about as long.

use std::collections::BTreeMap;

use super::classes::{Class, Classes, Group};
use crate::Time;
use crate::collect::{Request, Split};
use crate::walk::Cause;

/// A sample does not stand for its class if the others know more than this share of the class's
/// waits to have causes that the sample has too little of.
const DISAGREEMENT: f64 = 0.2;

/// The waits of one class.
#[derive(Clone, Debug, Default)]
pub(super) struct Causes {
    all: Split,
    /// The part of `all` that is in requests without calls, and has no known cause.
    unexplained: Time,
    /// Each request by its weight.
    sample: Split,
}

impl Causes {
    pub(super) fn add(&mut self, split: &Split, request: &Request<'_>) {
        self.all.add(split, 1.0);
        if !request.has_calls() {
            self.unexplained += split.unknown();
        } else if request.weight() > 0 {
            self.sample.add(split, request.weight() as f64);
        }
    }

    fn absorb(&mut self, other: &Self) {
        self.all.add(&other.all, 1.0);
        self.unexplained += other.unexplained;
        self.sample.add(&other.sample, 1.0);
    }
}

/// By how much a group's sample expects more of each cause than is known, and the time that has no
/// known cause.
fn missing(group: &Group<'_, Causes>) -> Option<(Split, Causes)> {
    let (mut sums, mut expected) = (Causes::default(), Split::default());
    group.members.iter().for_each(|(_, class)| sums.absorb(&class.sums));
    let sample = &group.sampled?.sums.sample;
    expected.add(sample, sums.all.total().share_of(sample.total())?);
    let mut known = sums.all.clone();
    known.forget_unknown(sums.unexplained);
    Some((expected.beyond(&known), sums))
}

/// Whether the sample fits what the other requests know of their own waits.
pub(super) fn agree(group: &Group<'_, Causes>) -> bool {
    missing(group).is_some_and(|(missing, sums)| {
        missing.total() - sums.unexplained <= sums.all.total() * DISAGREEMENT
    })
}

/// The splits of wall time of some requests.
#[derive(Clone, Debug, Default)]
pub struct Waits {
    /// What every request measures: the CPU time of its own threads, and GC pauses.
    measured: Split,
    /// The rest, in which a task may have been running for it.
    classes: Classes<Causes>,
    /// The waits for each cause, in classes of their own. Of a short wait much more is run queue.
    by_cause: BTreeMap<Cause, Classes<Split>>,
}

impl Waits {
    pub fn add(&mut self, request: &Request<'_>, split: &Split) {
        let own = request.segments.iter().filter(|segment| segment.header.parent.is_none());
        let cpu: Time = own.flat_map(|it| it.intervals()).map(|it| it.split.cpu).sum();
        let mut rest = split.clone();
        rest.cpu = rest.cpu.less(cpu);
        self.measured.cpu += split.cpu - rest.cpu;
        self.measured.tracing += std::mem::take(&mut rest.tracing);
        self.measured.gc += std::mem::take(&mut rest.gc);
        self.classes.add(rest.total(), request.weight() as f64).add(&rest, request);
        for cause in Cause::ALL.into_iter().filter(|&cause| split.waited(cause) > Time::ZERO) {
            if cause != Cause::Unknown || request.has_calls() {
                self.by_cause
                    .entry(cause)
                    .or_default()
                    .add(split.waited(cause), 0.0)
                    .add(split, 1.0);
            }
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.measured.add(&other.measured, 1.0);
        self.classes.absorb(&other.classes, Causes::absorb);
        for (&cause, classes) in &other.by_cause {
            self.by_cause
                .entry(cause)
                .or_default()
                .absorb(classes, |own, other| own.add(other, 1.0));
        }
    }

    /// The sum, with as many causes as can be told, and the part of it that is still unexplained.
    /// `others` tell the share of the run queue where these requests did not measure it.
    pub fn explained(&self, others: Option<&Self>) -> (Split, Time) {
        let (mut sum, mut added, mut unexplained) =
            (self.measured.clone(), Split::default(), Time::ZERO);
        let shares = Cause::ALL.map(|cause| self.run_queue_share(cause, others));
        for group in self.classes.groups() {
            // A sample that waited for other things may have had nothing but run queue under their
            // causes. Then they get no more of it than its waits had on the whole.
            let unlike = group.sampled.filter(|_| !agree(&group));
            let most = unlike.and_then(|it| it.sums.sample.overall_run_queue_share());
            let mut missing = missing(&group).map(|(missing, _)| missing).unwrap_or_default();
            missing.settle_run_queue(|cause| group.sampled?.sums.sample.run_queue_share(cause));
            for (_, Class { sums, .. }) in &group.members {
                let mut known = sums.all.clone();
                known.forget_unknown(sums.unexplained);
                known.settle_run_queue(|it| Some(shares[it as usize]?.min(most.unwrap_or(1.0))));
                sum.add(&known, 1.0);
                match sums.unexplained.share_of(missing.total()) {
                    Some(share) => added.add(&missing, share),
                    None => unexplained += sums.unexplained,
                }
            }
        }
        sum.add(&added, 1.0);
        sum.add_wait(Cause::Unknown, unexplained, true);
        (sum, unexplained)
    }

    /// Of the recorded waits for `cause` in which it was not measured.
    fn run_queue_share(&self, cause: Cause, others: Option<&Self>) -> Option<f64> {
        let share = |class: &Class<Split>| class.sums.run_queue_share(cause);
        let (mut queued, mut all) = (Time::ZERO, Time::ZERO);
        for class in self.by_cause.get(&cause)?.iter() {
            let mut sources = [Some(self), others].into_iter().flatten();
            let found = sources.find_map(|it| {
                share(it.by_cause.get(&cause)?.nearest(class.mean(), |it| share(it).is_some())?)
            });
            queued += class.sums.unmeasured(cause) * found.unwrap_or(0.0);
            all += class.sums.unmeasured(cause);
        }
        queued.share_of(all)
    }
}
