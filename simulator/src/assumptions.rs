//! What a forecast takes for granted. Its range holds only while these do.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use tracecast_text::format_duration;

use crate::category::{queue_of, server_of, trips_to, work_of};
use crate::model::demand::Demands;
use crate::{Action, Arrivals, Distribution, Model, Traced, load_dependence};

/// Queueing for something begins to show where it is this busy: one server's waits have doubled.
const NOTICEABLE: f64 = 0.5;
/// The category of waits whose cause is not known. Stack samples miss many of a server's short ones.
const UNEXPLAINED: &str = "remainder";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Assumption {
    pub kind: AssumptionKind,
    /// Whole sentences.
    pub text: String,
    /// The requests a second from which it would change the answer. `None` if it does at any load.
    pub matters_from: Option<f64>,
    /// The most requests a second if it is wrong, where that can be said.
    pub top_throughput: Option<f64>,
    /// What takes its place with a measurement.
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AssumptionKind {
    /// A server of which only the waits are known never saturates.
    UnknownServer,
    /// The waits that grew with the load are a queue with one server.
    ServerQueue,
    /// A disk does as many operations at once as the model says.
    Disk,
    /// The server has its cores to itself, though it did not while it was traced.
    OwnCores,
    /// CPU times go on as they did over the traced loads.
    Demand,
    /// The server starts as many threads as it needs.
    Threads,
    /// No pool or lock limits, though the recording could not have shown one.
    UnseenHolds,
    /// Requests arrive at random, at a steady rate.
    Arrivals,
    /// The model's values have no error.
    ExactModel,
    /// Nothing counted requests, so only the CPU is in the answer.
    CpuOnly,
}

impl Assumption {
    /// One that matters at any load.
    pub fn new(kind: AssumptionKind, text: impl Into<String>, command: &str) -> Assumption {
        let (text, command) = (text.into(), Some(command.to_owned()));
        Assumption { kind, text, matters_from: None, top_throughput: None, command }
    }

    fn mattering_from(self, rate: f64) -> Assumption {
        Assumption { matters_from: Some(rate), ..self }
    }

    fn with_top(self, top: f64) -> Assumption {
        Assumption { top_throughput: Some(top), ..self.mattering_from(top * NOTICEABLE) }
    }
}

/// Those that bear on an answer about loads up to `rate`, and every unknown server.
pub(crate) fn assumptions(model: &Model, rate: f64) -> Vec<Assumption> {
    let mut all = unknown_servers(model);
    if let Some(traced) = &model.traced {
        let instances = model.nodes.first().map_or(1.0, |node| f64::from(node.instances));
        let others = [
            own_cores(model, traced),
            threads(model, traced, instances),
            unseen_holds(traced, instances),
            server_queue(model),
            disk(model),
            Some(demand(traced, instances)),
            arrivals(model),
        ];
        let bears = |it: &Assumption| it.matters_from.is_none_or(|from| from < rate);
        all.extend(others.into_iter().flatten().filter(bears));
    } else if model.is_exact() {
        let text = "The model's values are exact: it gives no errors, so the range is only the \
                    simulation's noise.";
        let command = "tracecast model TRACE -o MODEL";
        all.push(Assumption::new(AssumptionKind::ExactModel, text, command));
    }
    all
}

/// A server's service time is at most the wait for it, so that wait bounds what one server does.
fn unknown_servers(model: &Model) -> Vec<Assumption> {
    let mut is_known = BTreeMap::<String, bool>::new();
    let mut shares_cores = false;
    model.clone().each_step(&mut |step| {
        shares_cores |= step.category == "remote-server";
        let Some(server) = server_of(&step.category) else { return };
        let is_work = match &step.action {
            Action::Visit { node, .. } => {
                model.node_index(node) != Some(0) || work_of(&step.category).is_some()
            }
            _ => false,
        };
        *is_known.entry(server.to_owned()).or_default() |= is_work;
    });
    is_known.retain(|server, is_known| !(*is_known || shares_cores && trips_to(server).is_some()));
    let whole = unqueued_seconds(model);
    let bounded = is_known.keys().filter_map(|server| {
        let mut without = model.clone();
        without.each_step(&mut |step| {
            if let Action::Delay(time) = &mut step.action
                && (server_of(&step.category) == Some(server) || step.category == UNEXPLAINED)
            {
                time.mean = Duration::ZERO;
            }
        });
        let wait = whole - unqueued_seconds(&without);
        (wait >= 1e-9).then(|| unknown_server(server, wait, model.traced.as_ref()))
    });
    bounded.collect()
}

fn unknown_server(server: &str, wait: f64, traced: Option<&Traced>) -> Assumption {
    // By Little's law, so many requests were there at once.
    let at_once = traced.map_or(1.0, |it| (it.rates[1] * wait).floor() + 1.0);
    let (name, command) = match server {
        "database" | "replication" => (
            format!("The {server} server"),
            format!("--{server}-cores N --{server}-utilization PERCENT"),
        ),
        _ => (
            format!("The server behind `{server}`"),
            "tracecast record PID --watch remote:SERVER_PID".to_owned(),
        ),
    };
    let servers = match at_once {
        1.0 => "one server with that service time".to_owned(),
        _ => format!("{at_once} servers with that service time, the fewest for the traced load"),
    };
    let rounded = format!("{wait:.1e}").parse().unwrap_or(wait);
    let text = format!(
        "{name} never saturates. A request waits up to {} for it, so at worst it is {servers}.",
        format_duration(Duration::from_nanos((rounded * 1e9).round() as u64))
    );
    Assumption::new(AssumptionKind::UnknownServer, text, &command).with_top(at_once / wait)
}

fn own_cores(model: &Model, traced: &Traced) -> Option<Assumption> {
    let offered = |rate| load_dependence::offered_at(model, rate).first().copied();
    let (fixed, each) = (offered(0.0)?, offered(1.0)? - offered(0.0)?);
    let text = format!(
        "The server has its cores to itself. Other processes took {:.0}% of them during the \
         recording, and may go on to.",
        100.0 * traced.others
    );
    let command = "tracecast record PID --watch NAME:OTHER_PID";
    // They left room for the traced load.
    let top = ((1.0 - traced.others - fixed) / each).max(traced.rates[1]);
    let it = Assumption::new(AssumptionKind::OwnCores, text, command);
    (traced.others > 0.0 && top.is_finite()).then(|| it.with_top(top))
}

/// A trace shows the threads that a server has started, and not how many it would.
fn threads(model: &Model, traced: &Traced, instances: f64) -> Option<Assumption> {
    let seen = traced.threads.filter(|_| model.loads.iter().all(|it| it.pool.is_none()))?;
    let top = f64::from(seen) * instances / unqueued_seconds(model);
    let text = format!(
        "The server starts as many threads as it needs. The trace shows only {seen}, which may be \
         its limit."
    );
    let it = Assumption::new(AssumptionKind::Threads, text, &format!("--what-if threads={seen}"));
    top.is_finite().then(|| it.with_top(top))
}

fn unseen_holds(traced: &Traced, instances: f64) -> Option<Assumption> {
    let text = "Only the locks that requests waited for limit the load, and a connection is held \
                no longer than samples show. The level `stacks` records no holds.";
    let it =
        Assumption::new(AssumptionKind::UnseenHolds, text, "tracecast record PID --level hooks");
    (!traced.holds).then(|| it.mattering_from(traced.rates[1] * instances))
}

fn server_queue(model: &Model) -> Option<Assumption> {
    let server = model.pools.iter().find_map(|it| queue_of(&it.name))?;
    let text = format!(
        "The waits for the {server} server that grew with the load are a queue with one server, \
         such as a row lock. If they were waits for its cores, more cores would shorten them."
    );
    let command = format!("tracecast record PID --watch {server}:SERVER_PID");
    Some(Assumption::new(AssumptionKind::ServerQueue, text, &command))
}

/// A disk's busy time does not tell how many operations it can do at once.
fn disk(model: &Model) -> Option<Assumption> {
    let offered = Demands::of(model).offered();
    let disks = model.nodes.iter().zip(offered).filter(|(_, offered)| offered.disk > 0.0);
    let disks =
        disks.filter_map(|(node, it)| Some((&node.name, node.disk.as_ref()?.channels, it.disk)));
    let (name, channels, busy) = disks.max_by(|a, b| a.2.total_cmp(&b.2))?;
    let top_of_one = model.rate() / (busy * f64::from(channels));
    let says = |text: &str, other: &str| {
        let command = format!("--what-if {name}.channels={other}");
        Assumption::new(
            AssumptionKind::Disk,
            format!("The disk of `{name}` does {text}."),
            &command,
        )
    };
    Some(match channels {
        1 => says("one operation at a time, as a spindle does. An array does more", "4")
            .mattering_from(top_of_one * NOTICEABLE),
        _ => says(
            &format!("{channels} operations at once, as an SSD does. At worst it does one"),
            "1",
        )
        .with_top(top_of_one),
    })
}

fn demand(traced: &Traced, instances: f64) -> Assumption {
    let text = "A request's CPU time keeps its trend above the traced loads. Hyper-threads or \
                spinning would break that, as a recording of a rising load would show.";
    let command = "tracecast record PID -d 5m    # while the load rises";
    Assumption::new(AssumptionKind::Demand, text, command)
        .mattering_from(traced.rates[1] * instances)
}

fn arrivals(model: &Model) -> Option<Assumption> {
    let is_poisson = model
        .loads
        .iter()
        .all(|it| matches!(it.arrivals, Arrivals::Open { gaps: Distribution::Exponential, .. }));
    let text = "Requests arrive at random, at a steady rate. Bursts would lengthen response times.";
    let is_steady = is_poisson && model.burst_cycle().is_none();
    is_steady.then(|| Assumption::new(AssumptionKind::Arrivals, text, "--load ACCESS_LOG"))
}

/// The response time of a mean request that meets no other.
fn unqueued_seconds(model: &Model) -> f64 {
    let demands = Demands::of(model);
    let weight = |load| match model.loads.len() {
        1 => 1.0,
        _ => demands.unhindered_rate(load),
    };
    let total: f64 = model.loads.iter().map(|it| demands.of_load(it).time * weight(it)).sum();
    total / model.loads.iter().map(weight).sum::<f64>() / 1e9
}
