//! What a request asks of each node on average, worked out without simulating.

use super::{Action, Arrivals, Load, Model, Node, Step, Time, nanos};

/// The mean demands of every transaction of a model whose names and calls have been checked.
pub(crate) struct Demands<'a> {
    model: &'a Model,
    transactions: Vec<Option<Demand>>,
}

/// Means for one request, in nanoseconds and bytes.
#[derive(Clone)]
pub(crate) struct Demand {
    /// Steps run.
    pub steps: f64,
    /// The response time with no other request about.
    pub time: f64,
    nodes: Vec<NodeDemand>,
}

#[derive(Clone, Copy, Default)]
struct NodeDemand {
    /// At speed 1.
    cpu: f64,
    visits: f64,
    allocated: f64,
    /// The chance that the request comes to the node at all.
    reached: f64,
}

/// The share of a node's CPU and disk that the open classes ask for. From 1 up, it is too much.
#[derive(Clone, Copy)]
pub(crate) struct Offered {
    pub cpu: f64,
    pub disk: f64,
}

impl<'a> Demands<'a> {
    pub fn of(model: &'a Model) -> Demands<'a> {
        let mut demands = Demands { model, transactions: vec![None; model.transactions.len()] };
        for index in 0..model.transactions.len() {
            demands.transaction(index);
        }
        demands
    }

    /// The steps that each transaction runs.
    pub fn steps(&self) -> impl Iterator<Item = f64> {
        self.transactions.iter().flatten().map(|demand| demand.steps)
    }

    pub fn of_transaction(&self, index: usize) -> Demand {
        self.transactions[index].clone().unwrap_or_else(|| self.nothing())
    }

    /// The mean over the class's mix.
    pub fn of_load(&self, load: &Load) -> Demand {
        let weighted = self.model.weights(load).into_iter().zip(self.transactions.iter().flatten());
        let mut demand = self.mean(&weighted.collect::<Vec<_>>());
        if let Some(pool) = &load.pool {
            self.reach_pool(&mut demand, pool);
        }
        demand
    }

    /// The requests a second that the class would send if nothing ever queued.
    pub fn unhindered_rate(&self, load: &Load) -> f64 {
        match &load.arrivals {
            Arrivals::Open { rate, .. } => *rate,
            Arrivals::Closed { users, think } => {
                1e9 * f64::from(*users) / (nanos(think.mean) + self.of_load(load).time).max(1.0)
            }
        }
    }

    /// For each node, what the open classes, the periodic transactions and the lost CPU offer it.
    pub fn offered(&self) -> Vec<Offered> {
        let mut total = self.nothing();
        for load in self.model.loads.iter().filter(|load| load.is_open()) {
            total.add(&self.of_load(load), self.unhindered_rate(load) / 1e9, |p, q, n| p + q * n);
        }
        for (index, gap) in self.model.periodic() {
            total.add(&self.of_transaction(index), 1.0 / gap, |p, q, n| p + q * n);
        }
        self.model.nodes.iter().zip(total.nodes).map(|(node, flow)| offered(node, flow)).collect()
    }

    fn nothing(&self) -> Demand {
        Demand { steps: 0.0, time: 0.0, nodes: vec![NodeDemand::default(); self.model.nodes.len()] }
    }

    fn mean(&self, weighted: &[(f64, &Demand)]) -> Demand {
        let sum: f64 = weighted.iter().map(|(weight, _)| weight).sum();
        let mut mean = self.nothing();
        for (weight, demand) in weighted {
            mean.add(demand, weight / sum, |p, q, share| p + q * share);
        }
        mean
    }

    fn transaction(&mut self, index: usize) -> Demand {
        if let Some(known) = &self.transactions[index] {
            return known.clone();
        }
        let bodies = self.model.transactions[index].bodies(self.model.replay);
        let demands: Vec<Demand> = bodies.iter().map(|(_, steps)| self.list(steps)).collect();
        let weighted: Vec<_> = bodies.iter().map(|(weight, _)| *weight).zip(&demands).collect();
        let mean = self.mean(&weighted);
        self.transactions[index].insert(mean).clone()
    }

    fn list(&mut self, steps: &[Step]) -> Demand {
        let mut total = self.nothing();
        for step in steps {
            total.add(&self.once(&step.action), step.count, |before, each, count| {
                let missed = (1.0 - each).powf(count.floor()) * (1.0 - each * count.fract());
                1.0 - (1.0 - before) * missed
            });
        }
        total
    }

    fn once(&mut self, action: &Action) -> Demand {
        let mean = |time: Option<&Time>| time.map_or(0.0, |time| nanos(time.mean));
        let mut demand = match action {
            Action::Hold { steps, .. } | Action::Group(steps) => self.list(steps),
            Action::Parallel(branches) => {
                let (mut all, mut longest) = (self.nothing(), 0.0);
                for branch in branches.chunks(1) {
                    let branch = self.list(branch);
                    longest = branch.time.max(longest);
                    all.add(&branch, 1.0, |p, q, _| 1.0 - (1.0 - p) * (1.0 - q));
                }
                Demand { time: longest, ..all }
            }
            Action::Call(name) => match self.model.transaction_index(name) {
                Some(index) => self.transaction(index),
                None => self.nothing(),
            },
            _ => self.nothing(),
        };
        demand.steps += 1.0;
        match action {
            Action::Visit { node, cpu, allocate } => {
                let Some(index) = self.model.node_index(node) else { return demand };
                let node = &self.model.nodes[index];
                let cpu = mean(cpu.as_ref().or(node.cpu.as_ref()));
                demand.time = cpu / node.speed + disk_time(node) + mean(node.delay.as_ref());
                demand.nodes[index] =
                    NodeDemand { cpu, visits: 1.0, allocated: *allocate as f64, reached: 1.0 };
            }
            Action::Delay(time) => demand.time = nanos(time.mean),
            Action::Hold { pool, .. } | Action::Acquire(pool) => self.reach_pool(&mut demand, pool),
            Action::Call(_) | Action::Release(_) | Action::Group(_) | Action::Parallel(_) => {}
        }
        demand
    }

    /// Asking for a node's pool brings a request to that node.
    fn reach_pool(&self, demand: &mut Demand, pool: &str) {
        let node = self.model.pool_index(pool).and_then(|at| self.model.pools[at].node.as_deref());
        if let Some(index) = node.and_then(|name| self.model.node_index(name)) {
            demand.nodes[index].reached = 1.0;
        }
    }
}

impl Demand {
    /// Adds `other`, `times` over. Chances do not always add, so `reached` combines them.
    fn add(&mut self, other: &Demand, times: f64, reached: fn(f64, f64, f64) -> f64) {
        if times == 0.0 {
            return;
        }
        self.steps += other.steps * times;
        self.time += other.time * times;
        for (mine, theirs) in self.nodes.iter_mut().zip(&other.nodes) {
            mine.cpu += theirs.cpu * times;
            mine.visits += theirs.visits * times;
            mine.allocated += theirs.allocated * times;
            mine.reached = reached(mine.reached, theirs.reached, times);
        }
    }
}

fn disk_time(node: &Node) -> f64 {
    node.disk.as_ref().map_or(0.0, |disk| disk.probability * nanos(disk.time.mean))
}

/// `flow` is the demand on all instances in one nanosecond.
fn offered(node: &Node, flow: NodeDemand) -> Offered {
    let instances = f64::from(node.instances);
    let requests = (flow.cpu + flow.reached * nanos(node.lost_cpu_per_request)) / instances;
    let busy = (requests + node.lost_cpu) / node.speed;
    let (paused, collecting) = node.gc.as_ref().map_or((0.0, 0.0), |gc| {
        let pauses = (flow.allocated + flow.reached * gc.per_request as f64) / gc.every as f64;
        let paused = pauses / instances * nanos(gc.pause.mean) / node.speed;
        (paused, paused * gc.cores.min(f64::from(node.cores)))
    });
    let of_cores = busy / f64::from(node.cores) + paused;
    let channels = node.disk.as_ref().map_or(1.0, |disk| f64::from(disk.channels));
    Offered {
        cpu: of_cores.max((busy + collecting) / node.usable_cores()),
        disk: flow.visits * disk_time(node) / instances / channels,
    }
}
