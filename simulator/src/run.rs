//! One run: warm up, measure, and judge whether the result can be trusted.

use crate::engine::{Engine, Halt, MOST_IN_FLIGHT, Program, slice};
use crate::measure::batches::BATCHES;
use crate::measure::requests::{Requests, arriving};
use crate::measure::resources::Resources;
use crate::measure::settling::{History, NOISE};
use crate::model::demand::Demands;
use crate::{
    DiskForecast, Forecast, Model, ModelError, NodeForecast, PoolForecast, RequestForecast,
    Resource, ResourceKind,
};

/// The first period of warm-up, in blocks. It doubles until response times settle.
const WARMUP_BLOCKS: u64 = 40;
const MOST_DOUBLINGS: u32 = 5;
/// More waits in a row than a pool that keeps up is likely to see.
const LONG_STREAK: u64 = 5000;
/// Every request in flight keeps a total for each.
const MOST_ACCOUNTS: usize = 500;
/// Enough to tell which resource is the busiest.
const TRIAL_REQUESTS: u64 = 20_000;
/// Batches are independent only if each spans a queue's memory several times.
const FEWEST_MEMORIES: f64 = 5.0 * BATCHES as f64;
const FEWEST_PERIODS: f64 = 5.0;
/// A job that runs for less of the time shows in no percentile that is printed.
const NEGLIGIBLE_JOB: f64 = 0.01;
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
        "deadlock after {requests} requests: every holder of `{}` waits for a permit that another \
         holds; take them in one order everywhere, or enlarge the pool",
        pools.join("` and `")
    )]
    Deadlock { pools: Vec<String>, requests: u64 },
}

/// Simulates the model. The same model and options always give the same forecast.
pub fn simulate(model: &Model, options: &RunOptions) -> Result<Forecast, SimulationError> {
    model.check()?;
    let settled = crate::load_dependence::unhindered(model);
    let demands = Demands::of(&settled);
    let rate = model.loads.iter().map(|load| demands.unhindered_rate(load)).sum();
    let options = &RunOptions { requests: whole_cycles(model, rate, options.requests), ..*options };
    check_size(model, &demands, rate, options.requests)?;
    let (mut forecast, heaviest) = outline(model, &demands);
    // Where nothing is ever rejected, the offered load decides exactly whether hardware keeps up.
    let heaviest = heaviest.filter(|_| model.tightest_limit().is_none());
    let headroom = 1.0 - heaviest.as_ref().map_or(0.0, |(offered, _)| *offered);
    let overloaded = heaviest.filter(|_| headroom < 1e-9);

    let program = Program::compile(model);
    if program.accounts.len() > MOST_ACCOUNTS {
        let why = format!(
            "the model has over {MOST_ACCOUNTS} pairs of category and node; merge categories"
        );
        return Err(SimulationError::Size(why));
    }
    let mut run = Run {
        model,
        engine: Engine::new(model, &program, options.seed, rate),
        history: History::new(block_size(model, options.requests)),
        requests: Requests::new(model, &program.accounts),
        resources: Resources::new(model),
    };
    if let Some((offered, hardware)) = overloaded {
        let why = format!("the load asks for {:.0}% of {hardware}", offered * 100.0);
        let (bottleneck, why) = match run.tighter_pool() {
            Some(pool) => (pool.clone(), format!("{why}, and {pool} fills up even sooner")),
            None => (hardware, why),
        };
        return Ok(unstable(model, forecast, Some(bottleneck), &why));
    }
    let outcome = run
        .warm_up(block_size(model, options.requests))
        .and_then(|settled| Ok((settled, run.measure(options.requests)?)));
    forecast.visits = run.engine.visits;
    match outcome {
        Ok((settled, elapsed)) => {
            let mut forecast = run.report(forecast, options.requests, elapsed)?;
            forecast.warnings.extend(run.doubt(&forecast, settled, headroom));
            Ok(forecast)
        }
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
    model: &'a Model,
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
            // Under bursts, response times drift for good.
            if self.history.has_settled() || self.model.burst_cycle().is_some() {
                return Ok(true);
            }
        }
        if self.is_diverging() { Err(Halt::Overload) } else { Ok(false) }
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
        if self.is_diverging() || self.has_stuck_queue() {
            Err(Halt::Overload)
        } else {
            Ok(self.engine.now() - start)
        }
    }

    /// Without pools and limits the offered load has already shown the system to be stable, and a
    /// long climb is only a slow start.
    fn is_diverging(&self) -> bool {
        let is_undecided = !self.model.pools.is_empty() || self.model.tightest_limit().is_some();
        is_undecided && self.history.is_diverging()
    }

    /// Whether a pool had a long queue all through the measured time, with no user count or limit
    /// to cap it. Right at the pool's capacity, its queue grows too unevenly to show as a trend.
    fn has_stuck_queue(&self) -> bool {
        let mut copies = (0..self.model.pools.len()).flat_map(|pool| self.engine.pool(pool));
        self.model.loads.iter().all(|load| load.is_open())
            && self.model.tightest_limit().is_none()
            && self.history.last_backlog() > NOISE
            && copies.any(|copy| copy.requests > LONG_STREAK && copy.waited == copy.requests)
    }

    fn report(
        &self,
        mut forecast: Forecast,
        requests: u64,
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
        Ok(forecast)
    }

    /// Why the run was too short, if it was. `headroom` is what the open classes leave of the
    /// busiest hardware: a queue remembers its past for about `1 / headroom²` requests.
    fn doubt(&self, forecast: &Forecast, settled: bool, headroom: f64) -> Option<String> {
        let (requests, response) = (forecast.requests, &forecast.response);
        let interval = response.mean_ns.zip(response.mean_ci_ns);
        // The batches differ by the bursts that fall into them, so the intervals are too wide anyway.
        if self.model.burst_cycle().is_some() {
            return None;
        }
        let why = if !settled {
            "response times were still drifting when measuring began"
        } else if self.requests.batches_are_correlated()
            || requests as f64 * headroom * headroom < FEWEST_MEMORIES
        {
            "queues change too slowly for a run of this length, so the intervals may be too narrow"
        } else if self.misses_a_period(forecast) {
            "the run spans too few periods of a periodic transaction to show what that does"
        } else if interval.is_some_and(|(mean, [_, high])| high > mean + mean / 10) {
            "the mean response time is uncertain by over 10%"
        } else {
            return None;
        };
        Some(format!("{why}; simulate more than {requests} requests"))
    }

    /// Whether a periodic transaction that runs for a part of the time that matters ran too seldom.
    fn misses_a_period(&self, forecast: &Forecast) -> bool {
        let demands = std::cell::LazyCell::new(|| Demands::of(self.model));
        self.model.periodic().any(|(at, gap)| {
            (forecast.simulated_ns as f64) < FEWEST_PERIODS * gap
                && demands.of_transaction(at).time > NEGLIGIBLE_JOB * gap
        })
    }

    /// The pool or lock that limits an overloaded system before its hardware does, if one does.
    fn tighter_pool(&mut self) -> Option<Resource> {
        self.model.pools.first()?;
        // However the trial ends, the totals show what was busiest until then.
        let _ = self.engine.run(TRIAL_REQUESTS, &mut |_| {});
        self.engine.settle(false);
        let bottleneck = self.resources.bottleneck(&self.engine);
        bottleneck.filter(|it| matches!(it.kind, ResourceKind::Pool | ResourceKind::Lock))
    }
}

/// A run that ended within a cycle of bursts would leave some of them out, or count them twice.
fn whole_cycles(model: &Model, rate: f64, requests: u64) -> u64 {
    let cycle =
        model.burst_cycle().map(|seconds| seconds * rate).filter(|&it| it >= 1.0 && requests > 0);
    cycle.map_or(requests, |cycle| {
        ((requests as f64 / cycle).round().max(1.0) * cycle).round() as u64
    })
}

/// The first period of warm-up is a tenth of the run, and at least five requests for each user.
fn block_size(model: &Model, requests: u64) -> u64 {
    (requests / 10).max(5 * model.users()).max(2000).div_ceil(WARMUP_BLOCKS)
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
    let periodic = model.periodic().map(|(at, gap)| demands.of_transaction(at).steps * 1e9 / gap);
    let events = steps.chain(slices).chain(periodic).sum::<f64>() * seconds;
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
