//! What the agent could not see.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use tracecast_trace::UnseenCause;

use super::NativeMethod;
use crate::Traces;
use crate::format::quantity;

/// A native method whose calls, if it had any, were not counted.
#[derive(Clone, Debug, Serialize)]
pub struct Unseen {
    pub method: String,
    pub descriptor: String,
    /// `loaded_earlier`, `no_stubs` or `out_of_stubs`.
    pub cause: &'static str,
}

const CAUSES: [(UnseenCause, &str, &str); 3] = [
    (
        UnseenCause::LoadedEarlier,
        "loaded_earlier",
        "may have been bound before the agent began to watch; to see all, start the JVM with \
         task=native, and `paused` if it is to wait",
    ),
    (
        UnseenCause::NoStubs,
        "no_stubs",
        "could get no stub on this processor; `wrappers` counts those of the application",
    ),
    (
        UnseenCause::OutOfStubs,
        "out_of_stubs",
        "came after the agent's stubs had run out; `wrappers` need none",
    ),
];

pub(super) fn unseen(traces: &Traces, seen: &[NativeMethod]) -> Vec<Unseen> {
    let mut causes = BTreeMap::new();
    for it in traces.files.iter().flat_map(|file| &file.native.unseen) {
        let key = (format!("{}::{}", it.class, it.name), it.descriptor.clone());
        let cause = causes.entry(key).or_insert(it.cause);
        *cause = it.cause.max(*cause);
    }
    // One that was bound later after all has been counted. Among several traces, perhaps not in each.
    let seen: BTreeSet<_> = seen.iter().map(|it| (&*it.method, &*it.descriptor)).collect();
    causes.retain(|(method, descriptor), cause| {
        let is_seen = seen.contains(&(method.as_str(), descriptor.as_str()));
        !(is_seen && *cause == UnseenCause::LoadedEarlier && traces.files.len() == 1)
    });
    let row = |((method, descriptor), cause)| {
        let (_, cause, _) = CAUSES.into_iter().find(|known| known.0 == cause)?;
        Some(Unseen { method, descriptor, cause })
    };
    causes.into_iter().filter_map(row).collect()
}

pub(super) fn warnings(traces: &Traces, unseen: &[Unseen]) -> Vec<String> {
    let of_cause = |(_, cause, why): (_, &str, &str)| {
        let count = unseen.iter().filter(|it| it.cause == cause).count() as u64;
        let methods = quantity(count, "native method");
        (count > 0).then(|| format!("the native share is a lower bound: {methods} {why}"))
    };
    let mut warnings: Vec<String> = CAUSES.into_iter().filter_map(of_cause).collect();
    if traces.files.iter().flat_map(|file| &file.native.watch).any(|watch| !watch.has_stubs) {
        warnings.push(
            "upcalls through JNI's variadic functions cannot be seen on this processor, and their \
             time counts as native; C++ callers use the V forms, which are seen"
                .to_owned(),
        );
    }
    warnings
}
