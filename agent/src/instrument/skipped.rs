//! What was selected and is not traced. It is kept, since a later session changes no class again.

use std::collections::BTreeMap;
use std::fmt::Display;

use parking_lot::Mutex;
use tracecast_classfile::{Method, decode_name};
use tracecast_trace::Skipped;

use crate::record::outbox;

/// An application may generate classes without end.
const MOST_CLASSES: usize = 10_000;

static BY_CLASS: Mutex<BTreeMap<String, Vec<Skipped>>> = Mutex::new(BTreeMap::new());

/// Says in the trace why a class, or one of its methods, has no probes.
pub(super) fn note(class: &str, method: Option<&Method<'_>>, reason: impl Display) {
    let text = |name| decode_name(name).into_owned();
    let method = method.map(|method| (text(method.name), text(method.descriptor)));
    let skipped = Skipped { class: class.to_owned(), method, reason: reason.to_string() };
    let mut by_class = BY_CLASS.lock();
    if by_class.len() < MOST_CLASSES {
        let known = by_class.entry(skipped.class.clone()).or_default();
        known.retain(|other| other.method != skipped.method);
        known.push(skipped.clone());
    }
    outbox::record(skipped);
}

pub(super) fn forget(is_stale: impl Fn(&str) -> bool) {
    BY_CLASS.lock().retain(|class, _| !is_stale(class));
}

/// Tells a new trace what is known from before it.
pub fn repeat() {
    BY_CLASS.lock().values().flatten().cloned().for_each(outbox::record);
}
