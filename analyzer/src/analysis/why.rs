//! Why one request was slow: how it differs from its kind, and who kept it waiting.

mod chain;
mod witness;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_trace::RequestId;

pub use chain::{Chain, Ending, Link, Party};

use self::witness::Witness;
use super::slow::RequestRow;
use super::summary::Sums;
use crate::calls::{Cost, sites};
use crate::names::{MethodRef, Names, PerTransaction, Symbol};
use crate::replay::{Breakdown, Request, Split, State, Tally};
use crate::{Time, Traces};

const MOST_DIFFERENCES: usize = 8;
/// The most requests that held something meanwhile and are kept in mind.
const MOST_WITNESSES: usize = 200_000;
/// The histogram's quartiles are good to a thousandth.
const QUARTILE_SLACK: f64 = 0.998;

#[derive(Clone, Debug, Serialize)]
pub struct Why {
    #[serde(flatten)]
    pub tally: Tally,
    pub request: RequestRow,
    /// `None` if it is the only one of its kind.
    pub typical: Option<Typical>,
    /// By how much more exclusive wall time they took than in the typical request.
    pub differences: Vec<Difference>,
    /// One for each thing that took much of its time, the largest first.
    pub causes: Vec<Chain>,
}

/// The mean of the middle half of its transaction's requests, by wall time. A mean of all would be
/// pulled up by the other victims of the same stall.
#[derive(Clone, Debug, Serialize)]
pub struct Typical {
    pub requests: u64,
    pub wall_ns: Time,
    pub split: Breakdown,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub method: Arc<str>,
    /// The application's method at or above it.
    pub site: Arc<str>,
    pub sql: Option<String>,
    pub calls: u64,
    pub self_wall_ns: Time,
    pub typical_calls: Option<f64>,
    pub typical_self_wall_ns: Option<Time>,
}

/// Exclusive costs by method, site and SQL.
type Costs = FxHashMap<(MethodRef, MethodRef, Symbol), Cost>;

struct Subject {
    trace_index: usize,
    row: RequestRow,
    costs: Costs,
    witness: Witness,
}

pub fn why(traces: &Traces, id: RequestId) -> Result<Why> {
    let names = &traces.names;
    let (subject, quartiles) = find(traces, id)?;
    let (mut split, mut costs, mut typical, mut knows_run_queue) =
        (Split::default(), Costs::default(), 0, false);
    let mut others = Vec::new();
    let tally = traces.replay(|request| {
        let is_neighbour = request.trace_index == subject.trace_index;
        if is_neighbour && request.id == id {
            return;
        }
        if is_neighbour && others.len() < MOST_WITNESSES && subject.witness.saw_hold_of(request) {
            others.push(Witness::of(names, request, subject.witness.period));
        }
        let is_alike = request.transaction.name == subject.row.transaction;
        if is_alike && request.state == State::Whole && request.weight() > 0 {
            let own = request.split();
            if (quartiles.0 * QUARTILE_SLACK..=quartiles.1 + Time(1.0)).contains(&own.wall()) {
                split.add(&own, 1.0);
                add_costs(names, request, &mut costs);
                knows_run_queue |= request.knows_run_queue();
                typical += 1;
            }
        }
    })?;
    let trace = &traces.files[subject.trace_index];
    Ok(Why {
        tally,
        typical: split.wall().per(typical).map(|wall_ns| Typical {
            requests: typical,
            wall_ns,
            split: split.breakdown(typical, knows_run_queue.then_some(&split)),
        }),
        differences: differences(names, &subject.costs, &costs, typical),
        causes: chain::chains(names, trace, &subject.witness, &others),
        request: subject.row,
    })
}

/// The request, and the quartiles of the wall times of the others of its kind.
fn find(traces: &Traces, id: RequestId) -> Result<(Subject, (Time, Time))> {
    let names = &traces.names;
    let (mut found, mut sums) = (Vec::new(), PerTransaction::<Sums>::default());
    let tally = traces.replay(|request| {
        if request.id != id {
            sums.of(request.transaction).add(request);
        } else if found.len() < 2 {
            let mut costs = Costs::default();
            add_costs(names, request, &mut costs);
            found.push(Subject {
                trace_index: request.trace_index,
                row: RequestRow::of(names, request),
                costs,
                witness: Witness::of(names, request, (request.start, request.finish())),
            });
        }
    })?;
    let subject = match (found.pop(), found.pop(), tally.warnings.last()) {
        (Some(subject), None, _) => subject,
        (Some(second), Some(first), _) => bail!(
            "both {} and {} have a request {}; give only the trace that you mean",
            first.row.trace,
            second.row.trace,
            id.0
        ),
        (None, _, Some(advice)) if tally.counts.requests == 0 => bail!("{advice}"),
        (None, ..) => bail!(
            "request {} is not among the {}; `tracecast slow` lists ids",
            id.0,
            tally.describe()
        ),
    };
    ensure!(
        subject.row.has_calls,
        "request {} took {}, and is not among those that kept their calls; record with --slow TIME \
         to keep those of every slow request, or with --exact to keep all",
        id.0,
        subject.row.wall_ns
    );
    let sums = sums.into_sorted().into_iter().find(|(name, _)| *name == subject.row.transaction);
    let quartile = |at| sums.as_ref().and_then(|(_, it)| it.walls.quantile(at)).unwrap_or_default();
    Ok((subject, (quartile(0.25), quartile(0.75))))
}

fn add_costs(names: &Names, request: &Request<'_>, costs: &mut Costs) {
    for (call, site) in request.calls.iter().zip(sites(names, request.calls)).skip(1) {
        let method = &names.methods[call.frame.method];
        let is_jdbc = method.role.is_some_and(|role| role.is_jdbc());
        let sql = if is_jdbc { call.frame.text } else { Symbol::NONE };
        *costs.entry((method.java, site, sql)).or_default() += call.cost;
    }
}

fn differences(names: &Names, own: &Costs, typical: &Costs, requests: u64) -> Vec<Difference> {
    let difference = |(key, cost): (&(MethodRef, MethodRef, Symbol), &Cost)| {
        let (&(method, site, sql), usual) = (key, typical.get(key).copied().unwrap_or_default());
        Difference {
            method: names.methods[method].full_name.clone(),
            site: names.methods[site].full_name.clone(),
            sql: (sql != Symbol::NONE).then(|| names.symbols[sql].to_owned()),
            calls: cost.calls,
            self_wall_ns: cost.net().wall,
            typical_calls: (requests > 0).then(|| usual.calls as f64 / requests as f64),
            typical_self_wall_ns: usual.net().wall.per(requests),
        }
    };
    let excess = |it: &Difference| it.self_wall_ns - it.typical_self_wall_ns.unwrap_or_default();
    let mut all: Vec<Difference> = own.iter().map(difference).collect();
    all.retain(|it| it.calls > 0 && excess(it) > Time::ZERO);
    all.sort_by(|a, b| excess(a).descending(excess(b)).then(a.method.cmp(&b.method)));
    all.truncate(MOST_DIFFERENCES);
    all
}
