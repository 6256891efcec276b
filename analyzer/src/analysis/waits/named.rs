//! The waits whose library and peer a hook has seen.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use tracecast_trace::Ticks;

use super::WaitRow;
use crate::Time;
use crate::collect::calls::sites;
use crate::collect::{Request, Segment, TimeInterval, Unclaimed};
use crate::input::names::{MethodRef, Names, Standing, Symbol};
use crate::input::{Destination, StackSample};
use crate::walk::Cause;

/// Past this many, a transaction's waits are left to its samples.
const MOST_PLACES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    kind: Cause,
    library: Symbol,
    peer: Option<Symbol>,
    /// Known where the application's methods have probes.
    site: Option<MethodRef>,
}

#[derive(Clone, Debug, Default)]
struct Sums {
    /// In all requests. Those that keep no calls tell only of their long waits.
    recorded: Time,
    /// In those that keep their calls, each by what it stands for.
    estimated: Time,
    /// The samples that fell into them, by their sites.
    samples: BTreeMap<Option<MethodRef>, u64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct NamedWaits(BTreeMap<Place, Sums>);

impl NamedWaits {
    /// `samples` are those of the request that found it waiting. It takes out the ones that it explains.
    pub fn add(&mut self, names: &Names, request: &Request<'_>, samples: &mut Vec<&StackSample>) {
        let sites = LazyCell::new(|| sites(names, request.calls));
        let mut explained = vec![false; samples.len()];
        samples.sort_by_key(|sample| sample.at);
        let mut add = |kind, to: Destination, site, (start, end): (Ticks, Ticks), thread| {
            let place = Place { kind, library: to.library, peer: to.peer, site };
            if self.0.len() >= MOST_PLACES && !self.0.contains_key(&place) {
                return;
            }
            let (sums, time) = (self.0.entry(place).or_default(), Time::from(end.since(start)));
            sums.recorded += time;
            sums.estimated += time * request.weight() as f64;
            let [first, last] = [start, end].map(|at| samples.partition_point(|it| it.at < at));
            for at in first..last {
                if Option::is_none_or(thread, |it| it == samples[at].thread) && !explained[at] {
                    let sampled = names.stacks[samples[at].stack].site;
                    *sums.samples.entry(site.or(sampled)).or_default() += 1;
                    explained[at] = true;
                }
            }
        };
        let is_named = |it: &TimeInterval| it.episode.is_some_and(|it| it.destination.is_some());
        if request.remote_calls().is_empty()
            && !request.segments.iter().flat_map(Segment::intervals).any(is_named)
        {
            return;
        }
        let mut free = Unclaimed::between(request.start, request.finish());
        for segment in request.segments {
            for interval in segment.intervals().iter().filter(|it| !may_await_a_call(it)) {
                let named = interval.episode.and_then(|it| {
                    let site = sites[segment.call(it.node).index()];
                    let is_own = request.has_calls()
                        && request.has_exact_sites()
                        && it.node.index() > 1
                        && names.methods[site].standing == Standing::Application;
                    let to = request.trace.waits.destination(it.destination?)?;
                    Some((it.cause, to, is_own.then_some(site)))
                });
                free.claim(interval.start, interval.end, |period| {
                    if let Some((kind, to, site)) = named {
                        add(kind, to, site, period, Some(segment.header.thread));
                    }
                });
            }
        }
        request.claim_for_calls(&mut free, |call, kind, period| {
            add(kind, call.destination, None, period, None);
        });
        let mut explained = explained.into_iter();
        samples.retain(|_| explained.next() == Some(false));
    }

    /// Those of one kind, with their means over `requests`.
    pub fn rows(&self, names: &Names, kind: Cause, requests: u64) -> Vec<WaitRow> {
        let mut rows = BTreeMap::<Place, (Time, u64)>::new();
        for (place, sums) in self.0.iter().filter(|(place, _)| place.kind == kind) {
            let mean = sums.recorded.max(sums.estimated).per(requests).unwrap_or_default();
            let all: u64 = sums.samples.values().sum();
            let unseen = (all == 0).then_some((place.site, 0));
            for (site, samples) in sums.samples.clone().into_iter().chain(unseen) {
                let row = rows.entry(Place { site, ..*place }).or_default();
                row.0 += if all == 0 { mean } else { mean * (samples as f64 / all as f64) };
                row.1 += samples;
            }
        }
        let row = |(place, (wall_ns, samples)): (Place, _)| WaitRow {
            kind,
            library: Some(names.symbols[place.library].to_owned()),
            site: place.site.map(|site| names.methods[site].full_name.clone()),
            peer: place.peer.map(|peer| names.symbols[peer].to_owned()),
            wall_ns,
            samples,
        };
        rows.into_iter().map(row).collect()
    }
}

/// Whether an asynchronous call that was under way meanwhile is what the thread waited for.
fn may_await_a_call(interval: &TimeInterval) -> bool {
    interval.episode.is_some_and(|it| {
        it.destination.is_none()
            && (it.cause.is_remote() || matches!(it.cause, Cause::Signal | Cause::Unknown))
    })
}
