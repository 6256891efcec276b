//! One run: warm up, measure, and judge whether the result can be trusted.

use crate::engine::{Engine, Halt, MOST_IN_FLIGHT, Program, slice};
use crate::measure::batches::BATCHES;
use crate::measure::requests::{Requests, arriving};
use crate::measure::resources::Resources;
use crate::measure::settling::History;
use crate::model::demand::Demands;
use crate::{
    Arrivals, DiskForecast, Forecast, Model, ModelError, NodeForecast, PoolForecast,
    RequestForecast, Resource, ResourceKind,
};

/// The first stretch of warm-up, in blocks. It doubles until response times settle.
const WARMUP_BLOCKS: u64 = 40;
const MOST_DOUBLINGS: u32 = 5;
/// Hours of simulating.
const MOST_EVENTS: f64 = 1e11;
/// About 30 years, at which the clock still resolves a tenth of a microsecond.
const LONGEST_RUN_SECONDS: f64 = 1e9;

/// How long to run, and on which random numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunOptions {
    /// The requests to measure. Warm-up comes on top.
    pub requests: u64,
    pub seed: u64,
}

impl Default for RunOptions {
    fn default() -> RunOptions {
        RunOptions { requests: 200_000, seed: 1 }
    }
}

/// Why there is no forecast. Overload is not among the reasons: see [`Forecast::stable`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SimulationError {
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The run is too short or too large.
    #[error("{0}")]
    Size(String),
    #[error(
        "deadlock after {requests} requests: every holder of `{}` waits for a token that another \
         holds; take them in one order everywhere, or enlarge the pool",
        pools.join("` and `")
    )]
    Deadlock { pools: Vec<String>, requests: u64 },
}

/// Simulates the model. The same model and options always give the same forecast.
pub fn simulate(model: &Model, options: &RunOptions) -> Result<Forecast, SimulationError> {
    model.check()?;
    let demands = Demands::of(model);
    let rate = model.loads.iter().map(|load| demands.unhindered_rate(load)).sum();
    check_size(model, &demands, rate, options.requests)?;
    let (mut forecast, heaviest) = outline(model, &demands);
    // Where nothing is ever rejected, the offered load decides stability exactly.
    if let Some((offered, resource)) = heaviest.filter(|_| model.tightest_limit().is_none())
        && offered >= 1.0 - 1e-9
    {
        let why = format!("the load asks for {:.0}% of {resource}", offered * 100.0);
        return Ok(unstable(model, forecast, Some(resource), &why));
    }

    let program = Program::compile(model);
    let mut run = Run {
        engine: Engine::new(model, &program, options.seed, rate),
        history: History::new(block_size(model, options.requests)),
        requests: Requests::new(model, &program.accounts),
        resources: Resources::new(model),
    };
    let outcome = run
        .warm_up(block_size(model, options.requests))
        .and_then(|settled| Ok((settled, run.measure(options.requests)?)));
    forecast.visits = run.engine.visits;
    match outcome {
        Ok((settled, elapsed)) => run.report(forecast, options.requests, settled, elapsed),
        Err(Halt::Overload) => {
            run.engine.settle(false);
            let resource = run.resources.bottleneck(&run.engine);
            let place = resource.as_ref().map(|it| format!(" for {it}")).unwrap_or_default();
            Ok(unstable(model, forecast, resource, &format!("the queue{place} grows without end")))
        }
        Err(Halt::Crowded) => Err(SimulationError::Size(format!(
            "over {MOST_IN_FLIGHT} requests are under way at once; lower the rate or the delays"
        ))),
        Err(Halt::Deadlock(stuck)) => {
            let mut pools: Vec<_> = stuck.iter().map(|&at| model.pools[at].name.clone()).collect();
            pools.sort_unstable();
            pools.dedup();
            Err(SimulationError::Deadlock { pools, requests: run.engine.departures })
        }
    }
}

struct Run<'a> {
    engine: Engine<'a>,
    history: History,
    requests: Requests<'a>,
    resources: Resources<'a>,
}

impl Run<'_> {
    /// Returns whether response times settled.
    fn warm_up(&mut self, block_size: u64) -> Result<bool, Halt> {
        for _ in 0..=MOST_DOUBLINGS {
            let count = self.engine.departures.max(WARMUP_BLOCKS * block_size);
            self.engine.run(count, &mut |departure| self.history.record(&departure))?;
            if self.history.has_settled() {
                return Ok(true);
            }
        }
        if self.history.is_diverging() { Err(Halt::Overload) } else { Ok(false) }
    }

    /// Returns the simulated time that it took.
    fn measure(&mut self, requests: u64) -> Result<f64, Halt> {
        self.engine.settle(true);
        let start = self.engine.now();
        for batch in 0..BATCHES {
            let count = requests * (batch + 1) / BATCHES - requests * batch / BATCHES;
            let batch_start = self.engine.now();
            self.engine.run(count, &mut |departure| {
                self.history.record(&departure);
                self.requests.record(&departure);
            })?;
            self.engine.settle(false);
            let elapsed = self.engine.now() - batch_start;
            self.requests.end_batch(elapsed);
            self.resources.end_batch(&self.engine, elapsed);
        }
        if self.history.is_diverging() {
            Err(Halt::Overload)
        } else {
            Ok(self.engine.now() - start)
        }
    }

    fn report(
        &self,
        mut forecast: Forecast,
        requests: u64,
        settled: bool,
        elapsed: f64,
    ) -> Result<Forecast, SimulationError> {
        if elapsed <= 0.0 {
            let why = format!("all {requests} requests ended at one instant; simulate more");
            return Err(SimulationError::Size(why));
        }
        forecast.stable = true;
        forecast.requests = requests;
        forecast.warmup_requests = self.engine.departures - requests;
        forecast.simulated_ns = elapsed.round() as u64;
        forecast.bottleneck = self.resources.bottleneck(&self.engine);
        self.requests.report(elapsed, &mut forecast);
        self.resources.report(&self.engine, elapsed, &mut forecast);
        let doubt = if !settled {
            Some("response times were still drifting when measuring began")
        } else if self.requests.batches_are_correlated() {
            Some("response times swing too slowly for a run of this length")
        } else {
            None
        };
        forecast.warnings.extend(doubt.map(|doubt| {
            format!("{doubt}, so the intervals may be too narrow; simulate more than {requests} requests")
        }));
        Ok(forecast)
    }
}

/// The first stretch of warm-up is a tenth of the run, and at least five requests for each user.
fn block_size(model: &Model, requests: u64) -> u64 {
    let users = model.loads.iter().map(|load| match load.arrivals {
        Arrivals::Closed { users, .. } => u64::from(users),
        Arrivals::Open { .. } => 0,
    });
    (requests / 10).max(5 * users.sum::<u64>()).max(2000).div_ceil(WARMUP_BLOCKS)
}

fn check_size(
    model: &Model,
    demands: &Demands<'_>,
    rate: f64,
    requests: u64,
) -> Result<(), SimulationError> {
    let total = requests as f64 + (WARMUP_BLOCKS * block_size(model, requests)) as f64;
    let seconds = total / rate;
    let steps =
        model.loads.iter().map(|it| demands.of_load(it).steps * demands.unhindered_rate(it));
    let slices = model
        .nodes
        .iter()
        .map(|node| node.lost_cpu * f64::from(node.instances) * 1e9 / slice(node, rate));
    let events = steps.chain(slices).sum::<f64>() * seconds;
    Err(SimulationError::Size(if !(1..=1_000_000_000).contains(&requests) {
        format!("cannot simulate {requests} requests; give a number from 1 to a billion")
    } else if seconds > LONGEST_RUN_SECONDS {
        format!(
            "{requests} requests at {rate:.1e} a second span decades; simulate fewer, or raise the load"
        )
    } else if events > MOST_EVENTS {
        format!("this run has about {events:.0e} events, hours of work; simulate fewer requests")
    } else {
        return Ok(());
    }))
}

/// A forecast with only the offered loads in it, and the resource that is offered the most.
fn outline(model: &Model, demands: &Demands<'_>) -> (Forecast, Option<(f64, Resource)>) {
    let is_open = model.loads.iter().any(|load| load.is_open());
    let (mut forecast, mut loads) = (Forecast::default(), Vec::new());
    for (node, offered) in model.nodes.iter().zip(demands.offered()) {
        let disk = node.disk.as_ref().map(|_| DiskForecast {
            offered_utilization: is_open.then_some(offered.disk),
            ..DiskForecast::default()
        });
        let offered_utilization = is_open.then_some(offered.cpu);
        let figures = NodeForecast { offered_utilization, disk, ..NodeForecast::default() };
        forecast.nodes.insert(node.name.clone(), figures);
        for (share, kind) in [(offered.cpu, ResourceKind::Cpu), (offered.disk, ResourceKind::Disk)]
        {
            loads.push((share, Resource { kind, name: node.name.clone() }));
        }
    }
    (forecast, loads.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)))
}

/// Names every part, and gives none a figure.
fn unstable(model: &Model, outline: Forecast, bottleneck: Option<Resource>, why: &str) -> Forecast {
    let named =
        |name: &String| RequestForecast { name: name.clone(), ..RequestForecast::default() };
    Forecast {
        bottleneck,
        pools: model.pools.iter().map(|it| (it.name.clone(), PoolForecast::default())).collect(),
        loads: model.loads.iter().map(|load| named(&load.name)).collect(),
        transactions: arriving(model).map(|at| named(&model.transactions[at].name)).collect(),
        warnings: vec![format!("the system is unstable: {why}; lower the rate or add capacity")],
        ..outline
    }
}
