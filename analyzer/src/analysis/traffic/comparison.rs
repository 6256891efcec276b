//! A forecast beside the load test that it is of.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use tracecast_simulator::{
    Arrivals, Distribution, Load, Model, RangedForecast, Resource, Response, ResponseRange,
    RunOptions, simulate_ranges,
};

use super::tally::{MOST_USERS, Seen};
use super::{Traffic, divide, own_rates};
use crate::Time;
use crate::analysis::model::as_the_server_sees_it;
use crate::analysis::validation::Times;
use crate::format::{percent, quantity};
use crate::input::load_file::Format;

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub traffic: Traffic,
    /// The test's users and their mean think time, if the model is run with those.
    pub users: Option<u32>,
    pub think_ns: Option<Time>,
    /// The test's requests a second.
    pub throughput: f64,
    pub modelled_throughput: Option<f64>,
    /// As in a forecast.
    pub stable: Option<bool>,
    pub bottleneck: Option<Resource>,
    #[serde(flatten)]
    pub all: Figures,
    /// The commonest first.
    pub transactions: Vec<Row>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    pub requests: u64,
    pub errors: u64,
    /// The mean response time.
    pub wall: Compared,
    pub p95: Compared,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Compared {
    #[serde(flatten)]
    pub times: Times,
    /// The forecast's range. `high_ns` is `None` where that end is unstable.
    pub low_ns: Option<u64>,
    pub high_ns: Option<u64>,
    pub in_range: Option<bool>,
}

/// The centre, the low end and the high end of one figure.
type Modelled = [Option<f64>; 3];

/// `users` are those of a test whose file does not name them.
pub fn compare(
    model: &Model,
    traffic: Traffic,
    users: Option<u32>,
    run: &RunOptions,
) -> Result<Comparison> {
    let (rates, mut model) = (own_rates(model), model.clone());
    if traffic.format == Format::AccessLog {
        as_the_server_sees_it(&mut model);
    }
    traffic.apply(&mut model, 1.0);
    let named = Some(traffic.tally.users.len()).filter(|&it| (1..MOST_USERS).contains(&it));
    // A thread that sends one request is an arrival, and no user.
    let named = named.filter(|&users| traffic.requests >= 2 * users as u64);
    let users = users.or(named.map(|users| users as u32));
    let think_ns = users.map(|users| {
        (traffic.length_ns * f64::from(users)).less(traffic.tally.waited) / traffic.requests as f64
    });
    let load = &mut model.loads[0];
    if let Some((users, think)) = users.zip(think_ns) {
        (load.arrivals, load.bursts) = (Load::closed(users, think.duration()).arrivals, None);
    } else if let Some(variance) = traffic.evenness {
        // Over many gaps, the counts vary as much as the gaps do.
        let gaps = [-1.0, 1.0].map(|side| Duration::from_secs_f64(1.0 + side * variance.sqrt()));
        load.arrivals =
            Arrivals::Open { rate: traffic.rate, gaps: Distribution::Empirical(gaps.into()) };
    }
    let ranged = simulate_ranges(std::slice::from_ref(&model), run)?.remove(0);
    let forecast = &ranged.forecast;

    let row = |(group, seen): (&Vec<usize>, &Seen)| {
        let name = |at: usize| model.transactions[at].name.as_str();
        let of = |at: usize, figure| {
            let found = forecast.transactions.iter().find(|it| it.name == name(at));
            found.map_or([None; 3], |it| modelled(&it.response, it.response_range.as_ref(), figure))
        };
        let mean = std::array::from_fn(|end| {
            let parts = divide(group, &rates).into_iter().filter(|it| it.1 > 0.0);
            parts.map(|(at, part)| Some(of(at, |it| it.mean_ns)[end]? * part)).sum()
        });
        let p95 = if let [only] = group[..] { of(only, |it| it.p95_ns) } else { [None; 3] };
        let name = Vec::from_iter(group.iter().map(|&at| name(at))).join(" or ");
        Row { name, figures: Figures::new(seen, mean, p95) }
    };
    let mut transactions = Vec::from_iter(traffic.tally.groups.iter().map(row));
    transactions
        .sort_by(|a, b| b.figures.requests.cmp(&a.figures.requests).then(a.name.cmp(&b.name)));
    let class = &forecast.loads[0];
    let range = class.response_range.as_ref().or(Some(&ranged.response_range));
    let [mean, p95] = [|it: &Response| it.mean_ns, |it: &Response| it.p95_ns]
        .map(|figure: fn(&Response) -> _| modelled(&class.response, range, figure));
    Ok(Comparison {
        users,
        think_ns,
        throughput: traffic.rate,
        modelled_throughput: class.throughput,
        stable: ranged.stable,
        bottleneck: forecast.bottleneck.clone(),
        all: Figures::new(&traffic.tally.all, mean, p95),
        transactions,
        warnings: warnings(&traffic, &ranged, users.is_some()),
        traffic,
    })
}

fn modelled(
    centre: &Response,
    range: Option<&ResponseRange>,
    figure: fn(&Response) -> Option<u64>,
) -> Modelled {
    let ends =
        [Some(centre), range.and_then(|it| it.low.as_ref()), range.and_then(|it| it.high.as_ref())];
    ends.map(|end| end.and_then(figure).map(|nanos| nanos as f64))
}

fn warnings(traffic: &Traffic, ranged: &RangedForecast, is_closed: bool) -> Vec<String> {
    let (all, mut warnings) = (&traffic.tally.all, traffic.warnings.clone());
    let has_clients = ranged
        .forecast
        .categories
        .iter()
        .any(|it| ["client", "container"].contains(&&*it.cost.name));
    if traffic.format == Format::AccessLog && all.mean().is_none() {
        warnings.push(
            "the log gives no response times to compare; if its lines end with one, give \
             --load-elapsed ms, us or s"
                .into(),
        );
    } else if traffic.format != Format::AccessLog && !has_clients {
        warnings.push(
            "the test's response times include the network and the client, and the model's do not; \
             make the model with --client-response to add them"
                .into(),
        );
    }
    if all.errors > 0 {
        warnings.push(format!(
            "{} failed ({}); they count as load, and are left out of the measured times",
            quantity(all.errors, "request"),
            percent(all.errors as f64 / all.requests as f64)
        ));
    }
    if is_closed && traffic.bursts.is_some() {
        warnings.push(
            "the test's rate varies within the period, and the model's users are steady; choose a \
             steady part with --load-during or --load-peak"
                .into(),
        );
    }
    warnings.extend(ranged.forecast.warnings.iter().cloned());
    warnings
}

impl Figures {
    fn new(seen: &Seen, mean: Modelled, p95: Modelled) -> Self {
        let compared = |measured: Option<Time>, [centre, low, high]: Modelled| Compared {
            times: Times::new(measured, centre.map(Time)),
            low_ns: low.map(|it| it.round() as u64),
            high_ns: high.map(|it| it.round() as u64),
            in_range: measured
                .zip(low)
                .map(|(it, low)| low <= it.0 && high.is_none_or(|high| it.0 <= high)),
        };
        Self {
            requests: seen.requests,
            errors: seen.errors,
            wall: compared(seen.mean(), mean),
            p95: compared(seen.walls.quantile(0.95), p95),
        }
    }
}
