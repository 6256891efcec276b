//! What a reader must be told of the detail that the agent gave up to cost less.

use std::sync::Arc;

use super::Counts;
use crate::format::quantity;
use crate::{Time, Traces};

/// `unsampled` are the transactions of which no request is in the sample.
pub(super) fn warnings(traces: &Traces, counts: &Counts, unsampled: &[Arc<str>]) -> Vec<String> {
    const NAMED: usize = 5;
    let mut warnings = Vec::new();
    let removals = traces.files.iter().flat_map(|file| file.removals().map(move |it| (file, it)));
    let times = removals.clone().map(|(file, removal)| file.since_start(removal.at));
    if let Some(first) = times.reduce(|a, b| a.min(b)) {
        let methods = removals.flat_map(|(file, it)| it.methods.iter().map(|&id| file.method(id)));
        let methods =
            quantity(rustc_hash::FxHashSet::from_iter(methods).len() as u64, "tiny method");
        warnings.push(format!(
            "the budget took the probes from {methods}, from {first} on: such a method is left out \
             of the whole trace, and its time is its callers'; `tracecast info` has the list, and \
             recording with `exact` keeps all"
        ));
    }
    warnings.extend(disturbance(traces, counts));
    if !unsampled.is_empty() {
        let names = Vec::from_iter(unsampled.iter().take(NAMED).map(|name| &**name)).join(", ");
        let more = if unsampled.len() > NAMED { " and others" } else { "" };
        warnings.push(format!(
            "no request of {names}{more} is in the sample, so only their counts and total times \
             are known; record for longer, or keep more calls by `sample` or `budget`"
        ));
    }
    if counts.is_sampled() && traces.has_new_method_rules {
        warnings.push(
            "a [[transaction]] rule with `method` that the recording did not have can name only the \
             requests that kept their calls, so its counts are too low; record with that rule"
                .to_owned(),
        );
    }
    if traces.files.iter().any(|file| file.setting("timing") == Some("sampled")) {
        warnings.push(
            "with timing=sampled, counts and requests' times are exact, and a method's time is an \
             estimate from ticks 2 ms apart: a total of 200 ms is good to about 10%, one of 20 s to 1%"
                .to_owned(),
        );
    }
    warnings
}

fn disturbance(traces: &Traces, counts: &Counts) -> Option<String> {
    let all = || traces.files.iter().map(|file| &file.disturbances);
    let length: Time = all().map(|it| Time::from(it.total())).sum();
    let cause = format!("for {length} the agent made the JVM compile its code again");
    if all().any(|it| !it.are_left_out) {
        return Some(format!(
            "{cause}, and nearly all requests ran then, so their times are too long; record for longer"
        ));
    }
    (counts.disturbed_requests > 0).then(|| {
        format!(
            "{cause}: {} of that time are counted, but left out of means and models",
            quantity(counts.disturbed_requests, "request")
        )
    })
}
