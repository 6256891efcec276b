//! The discrete-event engine: it moves requests through the model, and leaves statistics to others.

mod branches;
mod bursts;
mod calendar;
mod interpreter;
mod job;
mod machines;
mod permits;
mod program;
mod random;
mod station;
mod stints;

use std::collections::VecDeque;

pub(crate) use machines::slice;
pub(crate) use permits::PermitTotals;
pub(crate) use program::{Account, Program};
pub(crate) use station::StationTotals;

use crate::model::nanos;
use crate::{Arrivals, Model};
use bursts::BurstClock;
use calendar::TimeQueue;
use job::{Job, JobId, Jobs, PERIODIC};
use machines::Machines;
use permits::Permits;
use random::{Choice, Purpose, Sampler, Stream};

/// With this many open requests queued, the system is overloaded beyond doubt.
const HOPELESS_BACKLOG: u64 = 200_000;
/// A bound on memory, for requests that are under way but not queued.
pub(crate) const MOST_IN_FLIGHT: u64 = 4_000_000;

/// A request that has left the system.
pub(crate) struct Departure<'a> {
    pub class: usize,
    pub transaction: usize,
    /// In nanoseconds; none if it was rejected.
    pub response: Option<f64>,
    /// Its time in each [`Account`].
    pub spent: &'a [f64],
    /// The open classes' requests that are at a CPU or disk or wait for a permit.
    pub backlog: u64,
}

/// Why a run cannot go on.
pub(crate) enum Halt {
    /// These pools of the model wait for one another.
    Deadlock(Vec<usize>),
    Overload,
    Crowded,
}

/// A running model.
pub(crate) struct Engine<'a> {
    model: &'a Model,
    program: &'a Program,
    now: f64,
    pub machines: Machines<'a>,
    /// Every copy of every pool.
    permits: Vec<Permits>,
    /// For each pool, its first copy, and the node whose instances have one each.
    homes: Vec<(usize, Option<usize>)>,
    sources: Vec<Source>,
    /// Each periodic transaction, with the time between its runs and their random numbers.
    periodic: Vec<(usize, f64, Stream)>,
    /// What comes by itself: sources by their index, then nodes' slices of lost CPU, and then
    /// periodic transactions.
    arrivals: TimeQueue,
    /// Jobs in a delay.
    sleepers: TimeQueue,
    jobs: Jobs,
    /// Jobs that were handed a permit at this instant.
    ready: VecDeque<JobId>,
    /// Jobs that wait for a permit or for their branches.
    stalled: usize,
    open_in_flight: u64,
    open_asleep: u64,
    pub departures: u64,
    pub visits: u64,
}

/// One class of users.
struct Source {
    is_open: bool,
    /// The time between arrivals, or the think time.
    gap: Sampler,
    bursts: Option<BurstClock>,
    mix: Choice,
    gaps: Stream,
    requests: Stream,
}

impl<'a> Engine<'a> {
    /// An empty system. `rate` is roughly the requests a second to expect.
    pub fn new(model: &'a Model, program: &'a Program, seed: u64, rate: f64) -> Engine<'a> {
        let (mut permits, mut homes) = (Vec::new(), Vec::new());
        for (index, pool) in model.pools.iter().enumerate() {
            let node = pool.node.as_deref().and_then(|name| model.node_index(name));
            homes.push((permits.len(), node));
            let copies = node.map_or(1, |node| model.nodes[node].instances);
            permits.extend((0..copies).map(|_| Permits::new(index, pool.size, pool.queue)));
        }
        let mut engine = Engine {
            model,
            program,
            now: 0.0,
            machines: Machines::new(model, seed, rate),
            permits,
            homes,
            sources: Vec::new(),
            periodic: Vec::new(),
            arrivals: TimeQueue::default(),
            sleepers: TimeQueue::default(),
            jobs: Jobs::new(program.accounts.len(), model.nodes.len()),
            ready: VecDeque::new(),
            stalled: 0,
            open_in_flight: 0,
            open_asleep: 0,
            departures: 0,
            visits: 0,
        };
        (0..model.loads.len()).for_each(|class| engine.start_source(class, seed));
        (0..model.nodes.len()).for_each(|node| engine.schedule_slice(node));
        for (transaction, gap) in model.periodic() {
            let mut random = Stream::new(seed, Purpose::Periodic, transaction);
            let number = model.loads.len() + model.nodes.len() + engine.periodic.len();
            engine.arrivals.push(gap * random.uniform(), number as u32);
            engine.periodic.push((transaction, gap, random));
        }
        engine
    }

    fn start_source(&mut self, class: usize, seed: u64) {
        let load = &self.model.loads[class];
        let (gap, waiting) = match &load.arrivals {
            Arrivals::Open { rate, gaps } => {
                (Sampler::new(1e9 / rate, gaps), u32::from(*rate > 0.0))
            }
            Arrivals::Closed { users, think } => {
                (Sampler::new(nanos(think.mean), &think.distribution), *users)
            }
        };
        let bursts = load.bursts.as_ref().filter(|_| load.is_open()).map(BurstClock::new);
        let mut gaps = Stream::new(seed, Purpose::Arrivals, class);
        for user in 0..waiting {
            let first = match gap {
                // Users with equal think times would otherwise march in step.
                Sampler::Fixed(time) => time * f64::from(user) / f64::from(waiting),
                Sampler::Listed(_) => gap.draw(&mut gaps) * gaps.uniform(),
                _ => gap.draw(&mut gaps),
            };
            self.arrivals
                .push(bursts.as_ref().map_or(first, |it| it.after(0.0, first)), class as u32);
        }
        self.sources.push(Source {
            is_open: load.is_open(),
            gap,
            bursts,
            mix: Choice::new(self.model.weights(load).into_iter().zip(0..)),
            gaps,
            requests: Stream::new(seed, Purpose::Requests, class),
        });
    }

    /// The simulated time, in nanoseconds.
    pub fn now(&self) -> f64 {
        self.now
    }

    /// Runs until `count` more requests have left, and shows each to `observe`.
    pub fn run(&mut self, count: u64, observe: &mut dyn FnMut(Departure<'_>)) -> Result<(), Halt> {
        let end = self.departures + count;
        while self.departures < end {
            if let Some(job) = self.next_job()? {
                self.resume(job, observe)?;
                // The search at each wait misses the permits of a request whose branches wait.
                if self.stalled > 0 && self.stalled == self.jobs.in_flight() {
                    let wanted = self.permits.iter().filter(|copy| copy.has_waiters());
                    return Err(Halt::Deadlock(wanted.map(|copy| copy.pool).collect()));
                }
            }
        }
        Ok(())
    }

    /// Takes the next event, and returns the job that it lets go on. At one instant, work ends
    /// before more arrives.
    #[inline]
    fn next_job(&mut self) -> Result<Option<JobId>, Halt> {
        if let Some(job) = self.ready.pop_front() {
            return Ok(Some(job));
        }
        let (finish, station) = self.machines.next_event();
        let (wake, arrival) = (self.sleepers.first_time(), self.arrivals.first_time());
        if finish <= wake && finish <= arrival {
            self.now = finish;
            return Ok(self.machines.fire(finish, station));
        }
        if wake <= arrival {
            self.now = wake;
            let job = self.sleepers.pop().map(JobId);
            self.open_asleep -= u64::from(job.is_some_and(|job| self.jobs[job].is_open));
            return Ok(job);
        }
        self.now = arrival;
        let Some(source) = self.arrivals.pop().map(|source| source as usize) else {
            return Ok(None);
        };
        match source.checked_sub(self.sources.len()) {
            None => self.arrive(source).map(Some),
            Some(past) if past >= self.model.nodes.len() => self.start_periodic(source).map(Some),
            Some(node) => {
                self.machines.lose_slice(self.now, node);
                self.schedule_slice(node);
                Ok(None)
            }
        }
    }

    fn schedule_slice(&mut self, node: usize) {
        if let Some(gap) = self.machines.next_slice(node) {
            self.arrivals.push(self.now + gap, (self.sources.len() + node) as u32);
        }
    }

    fn schedule_arrival(&mut self, class: usize) {
        let source = &mut self.sources[class];
        let gap = source.gap.draw(&mut source.gaps);
        let time = source.bursts.as_ref().map_or(self.now + gap, |it| it.after(self.now, gap));
        self.arrivals.push(time, class as u32);
    }

    fn arrive(&mut self, class: usize) -> Result<JobId, Halt> {
        let is_open = self.sources[class].is_open;
        if is_open {
            if self.backlog() >= HOPELESS_BACKLOG {
                return Err(Halt::Overload);
            }
            if self.open_in_flight >= MOST_IN_FLIGHT {
                return Err(Halt::Crowded);
            }
            self.open_in_flight += 1;
            self.schedule_arrival(class);
        }
        let source = &mut self.sources[class];
        let mut random = source.requests.split();
        Ok(self.jobs.add(Job {
            transaction: source.mix.draw(&mut random) as u16,
            random,
            arrived: self.now,
            since: self.now,
            next: self.program.entries[class],
            account: 0,
            class: class as u8,
            is_open,
            rounds: 0,
            depth: 0,
        }))
    }

    /// `number` is what it goes by among the arrivals.
    fn start_periodic(&mut self, number: usize) -> Result<JobId, Halt> {
        if self.jobs.in_flight() as u64 >= MOST_IN_FLIGHT {
            return Err(Halt::Crowded);
        }
        let place = number - self.sources.len() - self.model.nodes.len();
        let (transaction, gap, random) = &mut self.periodic[place];
        self.arrivals.push(self.now + *gap, number as u32);
        Ok(self.jobs.add(Job {
            transaction: *transaction as u16,
            random: random.split(),
            arrived: self.now,
            since: self.now,
            next: self.program.periodic_entry,
            account: 0,
            class: PERIODIC,
            is_open: false,
            rounds: 0,
            depth: 0,
        }))
    }

    fn backlog(&self) -> u64 {
        self.open_in_flight - self.open_asleep
    }

    /// Brings the totals of all stations and pools up to now, and clears them if `restart`.
    pub fn settle(&mut self, restart: bool) {
        self.machines.settle(self.now, restart);
        for copy in &mut self.permits {
            copy.advance(self.now);
            if restart {
                copy.totals = PermitTotals::default();
            }
        }
    }

    /// The totals of each copy of a pool.
    pub fn pool(&self, pool: usize) -> impl Iterator<Item = PermitTotals> + Clone {
        let copies = self.permits[self.homes[pool].0..].iter();
        copies.take_while(move |copy| copy.pool == pool).map(|copy| copy.totals)
    }
}
