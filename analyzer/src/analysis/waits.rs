//! What a transaction waits for, by the stack samples of all its requests.
//!
//! A request's own samples explain its long waits. But most waits of a millisecond fall between two
//! samples, and stay in the remainder. The few that a sample does hit stand for them: each cause
//! should have as much time as its samples weigh, and takes what it lacks from the remainder.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use tracecast_trace::Level;

use crate::Time;
use crate::collect::{Breakdown, Request, Weights};
use crate::input::names::{Names, StackRef};
use crate::walk::Cause;

/// One kind of wait at one place.
#[derive(Clone, Debug, Serialize)]
pub struct WaitRow {
    pub kind: Cause,
    /// That of the innermost frame outside the JDK. `None` if no sample saw the wait.
    pub library: Option<String>,
    /// The application's method that caused it.
    pub site: Option<Arc<str>>,
    /// The other end of a socket. A stack does not tell it.
    pub peer: Option<String>,
    /// The mean for one request.
    pub wall_ns: Time,
    pub samples: u64,
}

#[derive(Clone, Debug, Default)]
pub struct SampledWaits {
    requests: u64,
    stacks: BTreeMap<(Cause, StackRef), Weights>,
    /// Hooks measure most kinds of wait in some of the requests.
    has_hooks: bool,
}

impl SampledWaits {
    pub fn add(&mut self, request: &Request<'_>) {
        self.requests += 1;
        self.has_hooks |= request.trace.level > Level::Stacks;
        for sample in request.samples().iter().filter(|it| it.at < request.finish()) {
            if let Some(cause) = Cause::of_sample(sample) {
                *self.stacks.entry((cause, sample.stack)).or_default() += Weights::of(sample);
            }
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
            let moved = (claim * factor).round().min(parts.remainder_ns);
            parts.remainder_ns = parts.remainder_ns - moved;
            *parts.wait_mut(cause) += moved;
        }
        parts
    }

    /// Shares each wait of `parts` among the places where samples saw it. The longest come first.
    pub fn rows(&self, names: &Names, parts: Breakdown) -> Vec<WaitRow> {
        let mut rows = Vec::new();
        for kind in Cause::ALL.into_iter().filter(|&cause| cause != Cause::Unknown) {
            let ((weight, samples), part) = (self.weight(kind), parts.wait(kind));
            let whole = if kind == Cause::Signal { part.min(weight) } else { part };
            let mut places = BTreeMap::<_, Weights>::new();
            for (stack, weights) in self.of(kind) {
                let stack = &names.stacks[stack];
                let place = (Some(names.methods[stack.charged()].library()), stack.site);
                *places.entry(place).or_default() += weights;
            }
            places.extend((samples == 0).then_some(((None, None), Weights::default())));
            rows.extend(places.into_iter().map(|((library, site), own)| WaitRow {
                kind,
                library: library.map(str::to_owned),
                site: site.map(|site| names.methods[site].full_name.clone()),
                peer: None,
                wall_ns: whole * own.waited.share_of(weight * self.requests as f64).unwrap_or(1.0),
                samples: own.waiting,
            }));
        }
        rows.retain(|row| row.wall_ns > Time::ZERO);
        rows.sort_by(|a, b| a.wall_ns.descending(b.wall_ns));
        rows
    }
}
