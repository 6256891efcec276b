//! A simulation model from the transaction profiles.
//!
//! A measured wait for the CPU, a lock or a pool belongs to the load under which it was measured,
//! so the model gets only demands, and the simulator makes the queues anew.

mod app_node;
mod servers;
mod steps;
mod warm_up;

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use tracecast_simulator::{Load, Model, Transaction};
use tracecast_trace::Ticks;

pub use servers::{Server, ServerCpu, Servers};

use super::coverage::{Coverage, Meter};
use super::profile::{self, Profile};
use super::summary::{Sums, TransactionSummary, run_queue_sample};
use super::transaction_trees::TransactionTrees;
use crate::names::PerTransaction;
use crate::output::{grouped, percent, printable, quantity};
use crate::replay::{Breakdown, Tally};
use crate::{Time, Traces};

/// With fewer requests, the mean of exponential times is not known to within a tenth.
const ENOUGH_REQUESTS: u64 = 400;
/// The share of wall time that may be missing from the model without a warning.
const NEGLIGIBLE_WAITS: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct Derived {
    pub model: Model,
    /// Its warnings include those about the model.
    pub tally: Tally,
}

/// When the first and the last request of one trace started, and how many there were.
#[derive(Clone, Copy)]
struct Arrivals {
    first: Ticks,
    last: Ticks,
    count: u64,
}

/// A trace whose window has no start gets one after its warm-up.
pub fn derive(traces: &mut Traces, servers: &Servers) -> Result<Derived> {
    let origins: Vec<String> = traces.files.iter_mut().map(warm_up::leave_out).collect();
    let traces = &*traces;
    let mut trees = PerTransaction::<TransactionTrees>::default();
    let mut sums = PerTransaction::<Sums>::default();
    let mut arrivals: Vec<Option<Arrivals>> = vec![None; traces.files.len()];
    let mut meter = Meter::new(traces);
    let mut tally = traces.replay(|request| {
        trees.of(request.transaction).add(request);
        sums.of(request.transaction).add(request);
        meter.add(request);
        if !request.segments.is_empty() {
            let (first, last) = (request.start, request.start);
            let seen =
                arrivals[request.trace_index].get_or_insert(Arrivals { first, last, count: 0 });
            (seen.first, seen.last) = (seen.first.min(first), seen.last.max(last));
            seen.count += 1;
        }
    })?;
    if let (0, Some(advice)) = (tally.counts.requests, tally.warnings.last()) {
        bail!("{advice}");
    }
    ensure!(
        tally.counts.whole() > 0,
        "a model needs whole requests, and there are only {}; trace a server under load",
        tally.describe()
    );

    let (mut trees, mut sums) = (trees.into_sorted(), sums.into_sorted());
    trees.retain(|(_, trees)| trees.counts.whole() > 0);
    sums.retain(|(_, sums)| sums.counts.whole() > 0);
    let sample = run_queue_sample(sums.iter().map(|(_, sums)| sums));
    let measured: Vec<_> =
        sums.iter().map(|(name, it)| it.summary(name, sample.as_ref())).collect();
    let profiles = profile::build(&traces.names, &trees);
    let coverage = meter.finish();
    tally.warnings.extend(coverage.iter().flat_map(|coverage| coverage.warnings.clone()));
    tally.warnings.extend(coverage.as_ref().and_then(thin_coverage));
    warn_of_basis(&mut tally, sample.is_some());
    tally.warnings.extend(unmodelled_waits(&measured));

    let started = coverage.as_ref().map(|it| it.requests as f64 / it.window_ns.seconds());
    let (load, rate) = load(&arrivals, started.filter(|_| tally.dropped_requests > 0));
    let remote = servers.fit(&profiles, &measured, rate, &mut tally.warnings)?;
    let mut nodes = vec![app_node::node(traces, coverage.as_ref())];
    nodes.extend(remote.iter().filter_map(|remote| remote.node.clone()));
    let model = Model {
        comment: format!(
            "A model of {}, from\n{}\nEach value is marked measured or assumed. {}",
            tally.describe(),
            origins.join("\n"),
            if traces.raw {
                "The probes' cost is left in."
            } else {
                "The probes' cost is taken out."
            }
        ),
        loads: vec![load],
        nodes,
        transactions: transactions(&profiles, &measured, &remote),
        ..Model::default()
    };
    Ok(Derived { model, tally })
}

fn warn_of_basis(tally: &mut Tally, knows_run_queue: bool) {
    if tally.counts.whole() < ENOUGH_REQUESTS {
        tally.warnings.push(format!(
            "the model rests on {}; record at least {ENOUGH_REQUESTS} for means good to a tenth",
            quantity(tally.counts.whole(), "request")
        ));
    }
    if !knows_run_queue {
        tally.warnings.push(
            "no request measured its wait for a CPU, so that is part of the model's delays; \
             record at light load, where it is small"
                .to_owned(),
        );
    }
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

/// The simulator regenerates the wait for a CPU, but not for what the model does not hold.
fn unmodelled_waits(measured: &[TransactionSummary]) -> Option<String> {
    let total = |part: fn(&Breakdown) -> Time| -> Time {
        measured.iter().filter_map(|it| Some(part(&it.split?) * it.counts.whole() as f64)).sum()
    };
    let waits = total(|it| it.lock_ns + it.pool_ns + it.gc_pause_ns);
    let share = waits.share_of(total(Breakdown::total)).filter(|&it| it > NEGLIGIBLE_WAITS)?;
    Some(format!(
        "the requests spent {} of their time on locks, pools and GC pauses, which the model does \
         not hold, so its response times are too short; add them to the model file",
        percent(share)
    ))
}

/// The load, and its requests a second. Several traces give the mean of their rates.
fn load(arrivals: &[Option<Arrivals>], with_dropped: Option<f64>) -> (Load, f64) {
    let seen = || arrivals.iter().flatten();
    let gaps: u64 = seen().map(|it| it.count - 1).sum();
    let span: Time = seen().map(|it| Time::from(it.last.since(it.first))).sum();
    let (rate, mut note) = match with_dropped {
        Some(rate) => (rate, "measured, dropped requests included".to_owned()),
        None if span > Time::ZERO => {
            (gaps as f64 / span.seconds(), format!("measured over {span}"))
        }
        None => (1.0, "assumed: one request gives no rate".to_owned()),
    };
    if seen().count() > 1 {
        note += ", as the mean of one JVM";
    }
    let mut load = Load::open(steps::rounded(rate));
    load.notes.insert("rate".to_owned(), note + "; Poisson arrivals are assumed");
    (load, rate)
}

/// `measured` matches the first of the profiles: those of requests.
fn transactions(
    profiles: &[Profile],
    measured: &[TransactionSummary],
    remote: &[servers::Remote],
) -> Vec<Transaction> {
    let mut taken = BTreeSet::new();
    let unique_name = |profile: &Profile| {
        let mut name = printable(&profile.name).trim().to_owned();
        while name.is_empty() || !taken.insert(name.clone()) {
            name = format!("{name} ({})", if profile.called { "called" } else { "other" });
            name = name.trim().to_owned();
        }
        name
    };
    let names: Vec<String> = profiles.iter().map(unique_name).collect();
    let requests: u64 = measured.iter().map(|it| it.counts.requests).sum();
    let transaction = |(index, profile): (usize, &Profile)| {
        let mut steps = steps::of_profile(profile, &names, remote);
        let (share, note, comment) = match measured.get(index) {
            Some(it) => {
                steps.extend(steps::of_request(it));
                let note = format!("measured: {}", quantity(it.counts.requests, "request"));
                (
                    steps::rounded(it.counts.requests as f64 / requests as f64),
                    note,
                    steps::remarks(it),
                )
            }
            None => {
                let note = format!("only called; measured {}", quantity(profile.count, "time"));
                (0.0, note, String::new())
            }
        };
        let notes = [("share".to_owned(), note)].into();
        Transaction { notes, comment, ..Transaction::new(&names[index], share, steps) }
    };
    profiles.iter().enumerate().map(transaction).collect()
}
