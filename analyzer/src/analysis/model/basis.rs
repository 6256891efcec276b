//! Why a recording may be a poor basis for a model.

use super::observed::Observed;
use crate::analysis::coverage::Coverage;
use crate::format::{grouped, percent, quantity};
use crate::input::TraceFile;
use crate::{Time, Traces};

/// With fewer requests, the mean of exponential times is not known to within a tenth.
const ENOUGH_REQUESTS: u64 = 400;
/// The share of wall time that may be missing from the model without a warning.
const NEGLIGIBLE_WAITS: f64 = 0.05;
/// The share of the JVM's cores that others may take without a warning.
const NEGLIGIBLE_RIVALS: f64 = 0.1;

pub fn doubts(traces: &Traces, seen: &Observed) -> Vec<String> {
    let whole = seen.tally.counts.whole();
    let few = (whole < ENOUGH_REQUESTS).then(|| {
        format!(
            "the model rests on {}; record at least {ENOUGH_REQUESTS} for means good to a tenth",
            quantity(whole, "request")
        )
    });
    let no_run_queue = seen.split().run_queue_ns.is_none().then(|| {
        "no request measured its wait for a CPU, so that is part of the model's delays; record at \
         light load, where it is small"
            .to_owned()
    });
    let heavy = seen.measured.utilization.filter(|_| seen.is_heavy()).map(|busy| {
        format!(
            "the server was {} busy, so its queues hide the time that waking a core and reaching a \
             client take, and the model leaves both out; record at a third of its top load",
            percent(busy)
        )
    });
    let thin = seen.coverage.as_ref().and_then(thin_coverage);
    let machines = traces.files.iter().filter_map(|file| file.machine.as_ref());
    let machines =
        Vec::from_iter(machines.map(|it| (it.allowed_cores, it.cpu_quota, &it.processor)));
    let unequal = machines.iter().any(|it| *it != machines[0]).then(|| {
        "the traces are from unequal machines, and the model has the first one's cores; make a \
         model of each kind of machine"
            .to_owned()
    });
    let doubts =
        [unequal, thin, few, no_run_queue, heavy, unmodelled_waits(seen)].into_iter().flatten();
    let shared = most_rivals(traces).map(|(share, file)| {
        format!(
            "other processes took {} of the JVM's cores while {} was recorded, and the model has \
             them all to itself; record on a quiet machine, or name those processes with --watch",
            percent(share),
            file.path.display()
        )
    });
    doubts.chain(shared).collect()
}

/// The largest share of the JVM's cores that others took in any trace, if it matters.
pub fn most_rivals(traces: &Traces) -> Option<(f64, &TraceFile)> {
    let shares = traces.files.iter().filter_map(|file| Some((rivals(file)?, file)));
    shares.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(share, _)| *share > NEGLIGIBLE_RIVALS)
}

/// Lost CPU that was measured beside under half of the requests may not be that of the rest.
fn thin_coverage(it: &Coverage) -> Option<String> {
    (it.covered_requests * 2 < it.all_requests).then(|| {
        format!(
            "the model's lost CPU rests on {} of the {}, since the seconds in which the load \
             starts and stops are left out; record a steady load for longer",
            grouped(it.covered_requests),
            quantity(it.all_requests, "request")
        )
    })
}

fn unmodelled_waits(seen: &Observed) -> Option<String> {
    let share = seen.permits.other_waits.share_of(seen.split().total())?;
    (share > NEGLIGIBLE_WAITS).then(|| {
        format!(
            "the requests spent {} of their time on locks whose holds the trace does not show, \
             so the model's response times are too short; add those locks to the model file",
            percent(share)
        )
    })
}

/// CPU time of processes that were not watched, as far as the other cores cannot have held it.
fn rivals(file: &TraceFile) -> Option<f64> {
    let machine = file.machine.as_ref()?;
    let mut samples = file.samples.iter().filter(|sample| file.window.contains(sample.at));
    let (first, last) = (samples.next()?, samples.next_back()?);
    let busy = Time::from(last.machine.as_ref()?.busy.since(first.machine.as_ref()?.busy));
    let watched =
        |at| file.watched.iter().filter(move |it| it.at == at).map(|it| Time::from(it.cpu));
    let known = Time::from(last.process_cpu.since(first.process_cpu))
        + watched(last.at).sum::<Time>().less(watched(first.at).sum());
    let length = Time::from(last.at.since(first.at));
    let elsewhere = length * f64::from(machine.cores.saturating_sub(machine.allowed_cores));
    busy.less(known + elsewhere).share_of(length * f64::from(machine.allowed_cores))
}
