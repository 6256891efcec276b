//! Ranks the sites that leak.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;
use tracecast_trace::CollectionCause;

use super::figures::{generations, group, survivors, trend};
use super::runs::{Object, Run};
use super::verdict::{self, Doubt};
use super::{Bytes, Frame, Site};
use crate::Time;

#[derive(Clone, Debug, Serialize)]
pub struct Leak {
    #[serde(flatten)]
    pub site: Site,
    /// `None` if it is confirmed.
    pub doubt: Option<Doubt>,
    pub surviving_generations: u64,
    pub generations_trend: Vec<u64>,
    /// The one that leaks the most. `None` outside requests.
    pub transaction: Option<Arc<str>>,
    /// Its part of the live bytes.
    pub transaction_share: f64,
    pub live_samples: u64,
    pub live_objects: u64,
    pub live_bytes: Bytes,
    /// Of these objects themselves, without what they refer to.
    pub growth_bytes_per_hour: Bytes,
    /// The one with the most surviving generations, from its innermost frame.
    pub stack: Arc<[Frame]>,
}

/// The confirmed leaks and the unconfirmed ones, each with the most suspect first.
pub(super) fn find(runs: &[Run]) -> (Vec<Leak>, Vec<Leak>) {
    let (mut confirmed, mut unconfirmed) = (Vec::new(), Vec::new());
    for run in runs {
        let all = run.snapshots.len();
        let last = run.snapshots.last().and_then(|snapshot| snapshot.full);
        let is_at_exit = last.is_some_and(|full| full.cause == CollectionCause::AgentAtExit);
        let line = |site: &Site| (site.method.clone(), site.line);
        let lasting = run.objects.iter().filter(|it| is_at_exit && run.has_survived(it, all - 1));
        let lasting = FxHashSet::from_iter(lasting.map(|it| line(&it.stack.site)));
        let full = [all, all - usize::from(is_at_exit)].map(|end| run.late_full_snapshot(end));
        for (site, objects) in group(&run.objects, |it| it.stack.site.clone()) {
            // Once `main` has returned, all that it held is garbage, leak or not. So the collection
            // at the exit says nothing of a line that has no survivor of any class.
            let end = all - usize::from(is_at_exit && !lasting.contains(&line(&site)));
            let snapshot = full[all - end].or(end.checked_sub(1));
            if let Some(leak) = snapshot.and_then(|snapshot| judge(run, &objects, snapshot)) {
                (if leak.doubt.is_none() { &mut confirmed } else { &mut unconfirmed }).push(leak);
            }
        }
    }
    let mut listed = FxHashSet::default();
    for leaks in [&mut confirmed, &mut unconfirmed] {
        leaks.sort_by(|a, b| {
            let growth = b.growth_bytes_per_hour.0.total_cmp(&a.growth_bytes_per_hour.0);
            b.surviving_generations.cmp(&a.surviving_generations).then(growth)
        });
        leaks.retain(|leak| listed.insert(leak.site.clone()));
    }
    (confirmed, unconfirmed)
}

fn judge(run: &Run, objects: &[&Object], snapshot: usize) -> Option<Leak> {
    let (growth, doubt) = verdict::of(run, objects, snapshot)?;
    let live = survivors(run, objects, snapshot);
    let bytes = |objects: &[&Object]| {
        objects.iter().map(|it| it.estimated_bytes()).sum::<f64>() * run.thinning(snapshot)
    };
    let hours = Time::from(run.moment(snapshot).at.since(growth.from.at)).seconds() / 3600.0;

    let stacks = group(live.iter().copied(), |it| it.stack.clone()).into_iter();
    let (stack, _) = stacks.max_by_key(|(_, objects)| generations(objects.iter().copied()))?;
    let transactions = group(live.iter().copied(), |it| it.transaction.clone()).into_iter();
    let (transaction, its) = transactions.max_by(|a, b| bytes(&a.1).total_cmp(&bytes(&b.1)))?;
    let live_objects = live.iter().map(|it| it.weight).sum::<f64>() * run.thinning(snapshot);
    Some(Leak {
        site: stack.site.clone(),
        doubt,
        surviving_generations: generations(live.iter().copied()),
        generations_trend: trend(run, objects, snapshot),
        transaction,
        transaction_share: bytes(&its) / bytes(&live),
        live_samples: live.len() as u64,
        live_objects: live_objects.round() as u64,
        live_bytes: Bytes(bytes(&live)),
        growth_bytes_per_hour: Bytes(growth.bytes).per(hours)?,
        stack: stack.frames.clone(),
    })
}
