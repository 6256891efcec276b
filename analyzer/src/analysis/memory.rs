//! What is allocated, what lives on, and what the collector does.

mod bytes;
mod figures;
mod growth;
pub mod heap;
mod leaks;
mod runs;
mod stacks;
mod turnover;
mod verdict;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
pub use bytes::Bytes;
pub use figures::Figures;
pub use growth::LEAST_GENERATIONS;
pub use leaks::Leak;
use serde::Serialize;
pub use stacks::{Frame, Site};
use tracecast_control::Glob;
pub use verdict::Doubt;

use self::heap::{Gc, HeapReading, MeanAllocated, Pause};
use self::runs::{Object, Run};
use crate::Traces;
use crate::collect::{PerTransaction, State, Tally};
use crate::format::quantity;

#[derive(Clone, Debug, Serialize)]
pub struct Memory {
    #[serde(flatten)]
    pub tally: Tally,
    /// `None` if no allocations were sampled. The lists of samples are then empty.
    pub sampling: Option<Sampling>,
    /// The most suspect first.
    pub leaks: Vec<Leak>,
    /// Those that look like leaks, each with its doubt.
    pub unconfirmed_leaks: Vec<Leak>,
    /// These four are by falling bytes.
    pub transactions: Vec<TransactionRow>,
    pub classes: Vec<ClassRow>,
    pub sites: Vec<SiteRow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stacks: Vec<StackRow>,
    pub gc: Gc,
    pub pauses: Vec<Pause>,
    pub heap: Vec<HeapReading>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Sampling {
    pub interval_bytes: Bytes,
    pub samples: u64,
    pub lost_samples: u64,
    pub allocated_bytes: Bytes,
    /// Of the JVM that had the most.
    pub collections: u64,
    /// One sampled object in this many was followed to its death.
    pub followed_one_in: u64,
}

impl Sampling {
    /// A leak that grows by less than this over the trace may leave too few samples to be seen.
    pub fn least_visible_leak(&self) -> Bytes {
        let samples = 2.0 * LEAST_GENERATIONS as f64 * self.followed_one_in as f64;
        Bytes(self.interval_bytes.0 * samples)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct TransactionRow {
    /// `None` for what is allocated outside requests.
    pub name: Option<Arc<str>>,
    pub requests: Option<u64>,
    /// Counted by the JVM, not estimated.
    pub mean_allocated_bytes: Option<Bytes>,
    pub sampled: Option<Figures>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ClassRow {
    pub class: Arc<str>,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct SiteRow {
    #[serde(flatten)]
    pub site: Site,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct StackRow {
    pub class: Arc<str>,
    /// `None` outside requests.
    pub transaction: Option<Arc<str>>,
    #[serde(flatten)]
    pub figures: Figures,
    /// The innermost frame first.
    pub stack: Arc<[Frame]>,
}

/// With `only`, the lists of samples are those of some transactions.
pub fn memory(traces: &Traces, only: Option<&Glob>) -> Result<Memory> {
    let mut reader = runs::Reader::new(traces);
    let mut metered = PerTransaction::<(u64, MeanAllocated)>::default();
    let mut tally = traces.replay_only(only, |request| {
        reader.name(request);
        let (requests, allocated) = metered.of(request.transaction);
        *requests += 1;
        if request.state == State::Whole {
            allocated.add(request);
        }
    })?;
    let runs = reader.finish(only.is_some());
    // A program that is no server has no requests, and needs none here.
    tally
        .warnings
        .retain(|warning| only.is_some() || !warning.starts_with("there are no requests"));
    let sampling = sampling(&runs);
    let (leaks, unconfirmed_leaks) = leaks::find(&runs);
    tally.warnings.extend(warnings(traces, &runs, sampling.as_ref()));

    let classes = figures::by(&runs, |it| it.stack.site.class.clone());
    let sites = figures::by(&runs, |it| it.stack.site.clone());
    let stacks = figures::by(&runs, |it| (it.stack.clone(), it.transaction.clone()));
    let stack_row = |((stack, transaction), figures): ((Arc<stacks::Stack>, _), _)| StackRow {
        class: stack.site.class.clone(),
        transaction,
        figures,
        stack: stack.frames.clone(),
    };
    Ok(Memory {
        tally,
        sampling,
        leaks,
        unconfirmed_leaks,
        transactions: transactions(&runs, metered),
        classes: classes.into_iter().map(|(class, figures)| ClassRow { class, figures }).collect(),
        sites: sites.into_iter().map(|(site, figures)| SiteRow { site, figures }).collect(),
        stacks: stacks.into_iter().map(stack_row).collect(),
        gc: heap::gc(traces),
        pauses: heap::pauses(traces),
        heap: heap::readings(traces),
    })
}

fn transactions(
    runs: &[Run],
    metered: PerTransaction<(u64, MeanAllocated)>,
) -> Vec<TransactionRow> {
    let mut sampled = BTreeMap::from_iter(figures::by(runs, |it| it.transaction.clone()));
    let with_requests = |(name, (requests, allocated)): (Arc<str>, (u64, MeanAllocated))| {
        let name = Some(name);
        let (requests, mean_allocated_bytes) = (Some(requests), allocated.mean());
        TransactionRow { sampled: sampled.remove(&name), name, requests, mean_allocated_bytes }
    };
    let mut rows = Vec::from_iter(metered.into_sorted().into_iter().map(with_requests));
    rows.extend(sampled.into_iter().map(|(name, figures)| TransactionRow {
        name,
        requests: None,
        mean_allocated_bytes: None,
        sampled: Some(figures),
    }));
    let bytes = |row: &TransactionRow| match (row.requests, row.mean_allocated_bytes) {
        (Some(requests), Some(mean)) => mean.0 * requests as f64,
        _ => row.sampled.as_ref().map_or(0.0, |it| it.allocated_bytes.0),
    };
    rows.sort_by(|a, b| bytes(b).total_cmp(&bytes(a)));
    rows
}

fn sampling(runs: &[Run]) -> Option<Sampling> {
    let counted = || runs.iter().flat_map(|run| &run.objects).filter(|it| it.is_counted);
    let thinning = runs.iter().filter_map(|run| run.snapshots.last()).map(|it| it.thinning).max();
    Some(Sampling {
        interval_bytes: runs.iter().map(|run| run.interval).max()?.into(),
        samples: counted().count() as u64,
        lost_samples: runs.iter().map(|run| run.lost).fold(0, u64::saturating_add),
        allocated_bytes: Bytes(
            counted().map(Object::estimated_bytes).fold(0.0, |sum, it| sum + it),
        ),
        collections: runs.iter().map(Run::collections).max()?,
        followed_one_in: 2u64.saturating_pow(thinning.unwrap_or(0).into()),
    })
}

fn warnings(traces: &Traces, runs: &[Run], sampling: Option<&Sampling>) -> Vec<String> {
    let said = traces.files.iter().flat_map(|file| &file.warnings).map(|it| &it.text);
    let refusals = said.filter(|text| text.starts_with("allocations are not sampled"));
    let mut warnings = Vec::from_iter(refusals.take(1).cloned());
    let Some(sampling) = sampling else {
        if warnings.is_empty() {
            warnings.push("no allocations were sampled; record with --task memory for that".into());
        }
        return warnings;
    };
    if sampling.lost_samples > 0 {
        warnings.push(format!(
            "the agent lost {}, so the estimates are too low; record with a larger `alloc-interval`",
            quantity(sampling.lost_samples, "sample")
        ));
    }
    let classes = traces.files.iter().find_map(|file| file.setting("alloc-class"));
    if let Some(classes) = classes.filter(|_| sampling.samples == 0) {
        warnings.push(format!(
            "no sample was of alloc-class={classes}; check its spelling, or record with a smaller \
             `alloc-interval`"
        ));
    }
    if sampling.collections < LEAST_GENERATIONS as u64 {
        warnings.push(format!(
            "there were too few collections to tell a leak: {}, of the {LEAST_GENERATIONS} that it \
             takes; record for longer, or with --full-gc 10s",
            sampling.collections
        ));
    } else if runs.iter().any(|run| run.late_full_snapshot(run.snapshots.len()).is_none()) {
        warnings.push(
            "the whole heap was not collected near the end, so live objects cannot be told from \
             dead old ones, and no leak is confirmed; record with --full-gc always, or run \
             `jcmd PID GC.run` before the trace stops"
                .into(),
        );
    }
    warnings
}
