//! A simulation model from traces.
//!
//! A measured wait for the CPU, a lock or a pool belongs to the load under which it was measured,
//! so the model gets only demands, and the simulator makes the queues anew.

mod app_node;
mod basis;
pub(super) mod batch;
mod bursts;
mod calibration;
mod client;
mod code;
mod demand;
pub mod headroom;
pub mod hints;
mod jobs;
mod means;
pub(super) mod observed;
mod periods;
mod permits;
mod queries;
mod queueing;
mod recorded_request;
mod sampled;
mod sampled_holds;
mod samples;
mod servers;
mod stalls;
mod steps;
mod sysstat;
mod threads;
mod traced;
mod warm_up;
mod watched;
mod windows;

use std::collections::BTreeSet;

use anyhow::Result;
use tracecast_simulator::{Model, Transaction};

pub(super) use app_node::APP;
pub(super) use client::as_the_server_sees_it;
pub use observed::{Measured, NoRequests};
pub(super) use servers::SERVER_CATEGORIES;
pub use servers::{DiskLoad, Server, ServerCpu};
pub use sysstat::{read_iostat, read_mpstat};

use self::observed::Observed;
use self::recorded_request::RecordedRequest;
use self::steps::Writer;
use super::profile::Profile;
use crate::collect::Tally;
use crate::format::{printable, quantity};
use crate::{Time, Traces, Window};

/// What the user knows or wants beyond the traces.
#[derive(Clone, Debug, Default)]
pub struct Knowledge {
    /// These take the place of the watched processes of their names.
    pub database: Option<Server>,
    pub replication: Option<Server>,
    /// The mean response time that the clients measured meanwhile. With it, the model gives theirs.
    pub client_response: Option<Time>,
    /// Patterns of methods. The CPU time in each, callees included, gets categories of its own.
    pub methods: Vec<String>,
    /// If there are any, only these periods of each trace count.
    pub windows: Vec<Window>,
}

#[derive(Clone, Debug)]
pub struct Derived {
    pub model: Model,
    pub measured: Measured,
    /// Its warnings include those about the model.
    pub tally: Tally,
}

/// A trace whose window has no start gets one after its warm-up.
pub fn derive(traces: &mut Traces, knowledge: &Knowledge) -> Result<Derived> {
    windows::cut(traces, &knowledge.windows)?;
    let mut seen = observed::observe(traces)?;
    let traces = &*traces;
    let mut tally = seen.tally.clone();
    let methods = sampled::Methods::new(&traces.names, &knowledge.methods)?;
    let mut recorded = recorded_request::read(traces, &seen, &methods.patterns)?;
    methods.add(&seen.stacks, &mut recorded)?;
    tally.warnings.extend(sampled::add_waits(traces, &mut seen, &mut recorded));
    let mut hosts = watched::Hosts::of(traces);
    let mut remote = servers::fit(knowledge, &mut hosts, &seen, &recorded, &mut tally.warnings)?;
    let client = knowledge.client_response.map(|response| (response, hosts.claim(client::CLIENT)));

    let mut nodes = vec![app_node::node(traces, &seen)];
    hosts.add_nodes(&mut nodes, &mut tally.warnings);
    let on_this_machine = nodes.len();
    nodes.extend(remote.iter().filter_map(|remote| remote.given.clone()));
    let mut model = Model {
        comment: format!(
            "A model of {}, from\n{}\nEach value is marked measured or assumed. The probes' cost \
             is {}.",
            tally.describe(),
            seen.origins.join("\n"),
            if traces.raw { "left in" } else { "taken out" }
        ),
        loads: vec![seen.load.clone()],
        pools: seen.permits.pools(&recorded),
        ..Model::default()
    };
    model.loads[0].pool = seen.permits.held_throughout().map(|at| model.pools[at].name.clone());
    let names = unique_names(&seen.profiles);
    let pools = model.pools.clone();
    let build = |model: &mut Model, remote: &[servers::Remote]| {
        let writer = Writer { remote, pools: &pools };
        (model.nodes, model.transactions) =
            (nodes.clone(), transactions(&seen, &recorded, &names, &writer));
        model.pools.truncate(pools.len());
        model.pools.extend(remote.iter().filter_map(servers::Remote::queue));
        code::add(&seen, &mut model.transactions);
        client::reach_all_nodes(model);
        if let Some((_, process)) = &client {
            client::add_work(model, process.as_ref());
        }
        demand::add(model, on_this_machine, &seen);
    };
    for _ in 0..calibration::ROUNDS {
        build(&mut model, &remote);
        calibration::fit_delays(&model, &seen, &mut remote)?;
    }
    build(&mut model, &remote);
    tally.warnings.extend(remote.iter().flat_map(servers::Remote::doubts));
    let mut measured = seen.measured.clone();
    if let Some((response, _)) = client {
        measured.response = client::add_network(&mut model, response, &seen, &mut tally.warnings)?;
    }
    model.traced = Some(traced::of(&model, traces, &seen, knowledge.client_response.is_some())?);
    jobs::separate(&mut model, &seen, &mut measured);
    tally.warnings.extend(basis::doubts(traces, &seen));
    Ok(Derived { model, measured, tally })
}

fn unique_names(profiles: &[Profile]) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let unique_name = |profile: &Profile| {
        let mut name = printable(&profile.name).trim().to_owned();
        while name.is_empty() || !taken.insert(name.clone()) {
            name = format!("{name} ({})", if profile.called { "called" } else { "other" });
            name = name.trim().to_owned();
        }
        name
    };
    profiles.iter().map(unique_name).collect()
}

/// The summaries and the recorded requests match the first of the profiles: those of requests.
fn transactions(
    seen: &Observed,
    recorded: &[Vec<RecordedRequest<'_>>],
    names: &[String],
    writer: &Writer<'_>,
) -> Vec<Transaction> {
    let requests: u64 = seen.summaries.iter().map(|it| it.counts.requests).sum();
    let transaction = |(index, profile): (usize, &Profile)| {
        let steps = means::steps(seen, index, recorded, names, writer);
        let mut it = Transaction::new(&names[index], 0.0, steps);
        let mut note = format!("only called; measured {}", quantity(profile.count, "time"));
        if let Some(summary) = seen.summaries.get(index) {
            note = format!("measured: {}", quantity(summary.counts.requests, "request"));
            it.share = steps::rounded(summary.counts.requests as f64 / requests as f64);
            it.comment = means::remarks(summary);
            let stalls = &seen.stalls[index];
            it.samples = samples::choose(&recorded[index], stalls, summary, it.share, writer);
            if let Some((bytes, _)) = summary.mean_allocated_bytes.zip(seen.allocated) {
                steps::allocate(&mut it, bytes.0 as u64);
            }
        }
        Transaction { notes: [("share".to_owned(), note)].into(), ..it }
    };
    seen.profiles.iter().enumerate().map(transaction).collect()
}
