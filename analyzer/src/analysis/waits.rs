//! What a transaction waits for, by the hooks and the stack samples of all its requests.
//!
//! A request's own samples explain its long waits. But most waits of a millisecond fall between two
//! samples, and stay in the remainder. The few that a sample does hit stand for them: each cause
//! should have as much time as its samples weigh, and takes what it lacks from the remainder.

mod named;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use tracecast_trace::Level;

use self::named::NamedWaits;
use crate::Time;
use crate::collect::{Breakdown, Request, Split, Weights};
use crate::input::names::{Names, StackRef};
use crate::walk::Cause;

/// Named waits that make up this share of their kind stand for all of it.
const NEARLY_ALL: f64 = 0.9;

/// With fewer samples of brief waits, a cause of over a quarter of them could well be missed.
const ENOUGH_BRIEF: u64 = 10;

fn move_from_remainder(parts: &mut Breakdown, cause: Cause, time: Time) {
    let moved = time.round().min(parts.remainder_ns);
    parts.remainder_ns = parts.remainder_ns - moved;
    *parts.wait_mut(cause) += moved;
}

/// One kind of wait at one place.
#[derive(Clone, Debug, Serialize)]
pub struct WaitRow {
    pub kind: Cause,
    /// That of the innermost frame outside the JDK. `None` if nothing saw it.
    pub library: Option<String>,
    /// The application's method that caused it.
    pub site: Option<Arc<str>>,
    /// The host and the port at the other end. Only hooks tell it.
    pub peer: Option<String>,
    /// The mean for one request.
    pub wall_ns: Time,
    pub samples: u64,
}

#[derive(Clone, Debug, Default)]
pub struct SampledWaits {
    requests: u64,
    stacks: BTreeMap<(Cause, StackRef), Weights>,
    /// The samples of requests that waited for less than one sample stands for, by their causes.
    brief: BTreeMap<Cause, Weights>,
    /// In which no thread waited, so that no sample could have seen a cause.
    idle: Time,
    named: NamedWaits,
    /// The samples that fell into none of those.
    unnamed: BTreeMap<(Cause, StackRef), Weights>,
    /// Hooks measure most kinds of wait in some of the requests.
    has_hooks: bool,
}

impl SampledWaits {
    pub fn add(&mut self, request: &Request<'_>, split: &Split) {
        self.requests += 1;
        self.idle += split.idle;
        self.has_hooks |= request.trace.level > Level::Stacks;
        for sample in request.samples().iter().filter(|it| it.at < request.finish()) {
            if let Some(cause) = Cause::of_sample(sample) {
                *self.stacks.entry((cause, sample.stack)).or_default() += Weights::of(sample);
                if split.total().less(split.cpu) < sample.weight.into() {
                    *self.brief.entry(cause).or_default() += Weights::of(sample);
                }
            }
        }
    }

    /// Only [`Self::rows`] needs this.
    pub fn add_places(&mut self, names: &Names, request: &Request<'_>) {
        let waiting = request.samples().iter().filter(|it| it.cpu().is_none());
        let mut samples = Vec::from_iter(waiting.filter(|it| it.at < request.finish()));
        self.named.add(names, request, &mut samples);
        for (sample, cause) in
            samples.into_iter().filter_map(|it| Some((it, Cause::of_sample(it)?)))
        {
            *self.unnamed.entry((cause, sample.stack)).or_default() += Weights::of(sample);
        }
    }

    fn of(&self, cause: Cause) -> impl Iterator<Item = (StackRef, Weights)> {
        let own = self.stacks.iter().filter(move |((own, _), _)| *own == cause);
        own.map(|(&(_, stack), &weights)| (stack, weights))
    }

    /// The mean for one request, and the number of its samples.
    fn weight(&self, cause: Cause) -> (Time, u64) {
        let mut sum = Weights::default();
        self.of(cause).for_each(|(_, weights)| sum += weights);
        (sum.waited.per(self.requests).unwrap_or_default(), sum.waiting)
    }

    /// The same mean request, with less in its remainder.
    pub fn explain(&self, mut parts: Breakdown) -> Breakdown {
        let claims = Cause::ALL.map(|cause| match cause {
            Cause::Signal | Cause::Unknown => self.weight(cause).0,
            _ if self.has_hooks && !matches!(cause, Cause::Remote | Cause::Disk) => Time::ZERO,
            _ => self.weight(cause).0.less(parts.wait(cause)),
        });
        // The remainder may hold time in the run queue, so a claim grows only within its error.
        let samples: u64 = self.stacks.values().map(|it| it.waiting).sum();
        let most = 1.0 + 2.0 / (samples.max(1) as f64).sqrt();
        let factor = parts.remainder_ns.share_of(claims.into_iter().sum()).unwrap_or(0.0).min(most);
        for (cause, claim) in Cause::ALL.into_iter().zip(claims) {
            move_from_remainder(&mut parts, cause, claim * factor);
        }
        self.explain_brief(parts, self.weight(Cause::Signal).0 + self.weight(Cause::Unknown).0)
    }

    /// A wait of some microseconds is often over before the stack is walked, so the samples weigh too
    /// little. Once the run queue is known, though, the rest of the remainder is surely waits.
    fn explain_brief(&self, mut parts: Breakdown, unnamed: Time) -> Breakdown {
        let mut all = Weights::default();
        self.brief.values().for_each(|&weights| all += weights);
        if !self.has_hooks && parts.run_queue_ns.is_some() && all.waiting >= ENOUGH_BRIEF {
            let idle = self.idle.per(self.requests).unwrap_or_default();
            let rest = parts.remainder_ns.less(idle + unnamed);
            for (&cause, own) in &self.brief {
                move_from_remainder(
                    &mut parts,
                    cause,
                    rest * own.waited.share_of(all.waited).unwrap_or(0.0),
                );
            }
        }
        parts
    }

    /// Shares each wait of `parts` among the places where hooks or samples saw it. The longest come first.
    pub fn rows(&self, names: &Names, parts: Breakdown) -> Vec<WaitRow> {
        let mut rows = Vec::new();
        for kind in Cause::ALL.into_iter().filter(|&cause| cause != Cause::Unknown) {
            let (part, mut named) = (parts.wait(kind), self.named.rows(names, kind, self.requests));
            let whole = if kind == Cause::Signal { part.min(self.weight(kind).0) } else { part };
            // Hooks time a wait with the run queue that follows it, and do not place the shortest.
            let seen: Time = named.iter().map(|row| row.wall_ns).sum();
            let share = whole.share_of(seen).filter(|_| seen >= whole * NEARLY_ALL);
            named.iter_mut().for_each(|row| row.wall_ns = row.wall_ns * share.unwrap_or(1.0));
            rows.append(&mut named);
            let rest = if share.is_some() { Time::ZERO } else { whole.less(seen) };

            let (mut places, mut all) = (BTreeMap::<_, Weights>::new(), Time::ZERO);
            for (&(_, stack), &weights) in self.unnamed.iter().filter(|(key, _)| key.0 == kind) {
                let stack = &names.stacks[stack];
                let place = (Some(names.methods[stack.client()].library()), stack.site);
                *places.entry(place).or_default() += weights;
                all += weights.waited;
            }
            places.extend(places.is_empty().then_some(((None, None), Weights::default())));
            rows.extend(places.into_iter().map(|((library, site), own)| WaitRow {
                kind,
                library: library.map(str::to_owned),
                site: site.map(|site| names.methods[site].full_name.clone()),
                peer: None,
                wall_ns: rest * own.waited.share_of(all).unwrap_or(1.0),
                samples: own.waiting,
            }));
        }
        rows.retain(|row| row.wall_ns > Time::ZERO);
        rows.sort_by(|a, b| a.wall_ns.descending(b.wall_ns));
        rows
    }
}
