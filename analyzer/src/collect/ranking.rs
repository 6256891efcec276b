//! Picks the names that get a row where traces have more than there are rows: those with the most
//! requests. That takes a pass of its own, which traces with few paths are spared.

use std::cmp::Reverse;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_control::Naming;
use tracecast_trace::{Entry, RequestName};

use super::transactions::{MAX_REMEMBERED, MAX_TRANSACTIONS, OVERFLOW, name_without_calls};
use crate::Traces;
use crate::input::progress::Pass;
use crate::input::{TraceFile, Window};

/// How many verbs one path is expected to have at most.
const VERBS: usize = 5;

/// For each name that requests' ends give, whether it gets a row. Empty if all of them do.
pub fn rank(traces: &Traces) -> Result<FxHashMap<String, bool>> {
    let Traces { names, files, .. } = traces;
    let by_value = !names.rules.query_parameters().is_empty();
    let texts = files.iter().flat_map(TraceFile::symbols);
    let may_name = |text: &&str| by_value || text.starts_with('/') || text.contains("::");
    let candidates = FxHashSet::from_iter(texts.map(|it| &names.symbols[it]).filter(may_name));
    if candidates.len() * VERBS <= MAX_TRANSACTIONS {
        return Ok(FxHashMap::default());
    }
    let _pass = Pass::begin("Counting", files.iter().map(|trace| trace.bytes));
    let mut requests = FxHashMap::<String, u64>::default();
    for trace in files {
        for (recorded, count) in count(trace)? {
            if let Naming::Name(name) = name_without_calls(names, trace, recorded) {
                *requests.entry(name).or_default() += count;
            }
        }
    }
    requests.remove(OVERFLOW);
    let mut ranked = Vec::from_iter(requests);
    if ranked.len() <= MAX_TRANSACTIONS {
        return Ok(FxHashMap::default());
    }
    ranked.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    Ok(ranked
        .into_iter()
        .enumerate()
        .map(|(at, (name, _))| (name, at < MAX_TRANSACTIONS))
        .collect())
}

/// The requests in the window, by their recorded names.
fn count(trace: &TraceFile) -> Result<FxHashMap<RequestName, u64>> {
    let (mut counts, mut inside) = (FxHashMap::default(), FxHashSet::default());
    let is_whole = trace.window == Window::default();
    trace.entries(|entry| match entry {
        Entry::Fragment(fragment) if !is_whole && fragment.header.segment.0 == 0 => {
            inside.extend(
                trace.window.contains(fragment.header.start).then_some(fragment.header.request),
            );
        }
        Entry::End(mut end) if is_whole || inside.remove(&end.request) => {
            // Paths with no text are endless, and all alike.
            if let RequestName::Http { path, .. } = &mut end.name {
                *path = Some(*path).filter(|&it| trace.has_text(it)).unwrap_or_default();
            }
            if counts.len() < MAX_REMEMBERED || counts.contains_key(&end.name) {
                *counts.entry(end.name).or_default() += 1;
            }
        }
        _ => {}
    })?;
    Ok(counts)
}
