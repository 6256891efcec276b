//! Compiles a checked model's steps into one flat list of operations.

use super::random::{Choice, Sampler};
use crate::model::BASE_CATEGORY;
use crate::{Action, Model, Step, Time};

/// What a request does next. `wall` and `cpu` are indexes of [`Account`]s.
pub(super) enum Op {
    Cpu {
        node: usize,
        work: Sampler,
        allocate: u64,
        wall: u16,
        cpu: u16,
    },
    Disk {
        node: usize,
        probability: f64,
        work: Sampler,
        wall: u16,
    },
    Delay {
        time: Sampler,
        wall: u16,
    },
    Acquire {
        pool: usize,
        wall: u16,
    },
    Release {
        pool: usize,
    },
    /// Draws the number of rounds, and goes to `exit` if there are none.
    Loop {
        rounds: u32,
        chance_of_more: f64,
        exit: u32,
    },
    Repeat {
        start: u32,
    },
    Call {
        transaction: usize,
    },
    /// Starts a branch at each of these, and goes on at `exit` when all have ended.
    Fork {
        starts: Box<[u32]>,
        exit: u32,
    },
    /// Goes to the transaction that the request arrived as.
    Serve,
    /// Goes back to the caller. With none the request or the branch ends, and gives back what it holds.
    Return,
}

/// Something that a request's time is added up under.
#[derive(Clone, PartialEq)]
pub(crate) struct Account {
    pub category: String,
    /// The node whose CPU time this is; none for the category's wall time.
    pub node: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Program {
    pub(super) ops: Vec<Op>,
    /// Where the requests of each class start.
    pub(super) entries: Vec<u32>,
    /// For each transaction, where its steps or its samples start.
    pub(super) bodies: Vec<Choice>,
    /// Where a periodic transaction starts.
    pub(super) periodic_entry: u32,
    pub accounts: Vec<Account>,
}

impl Program {
    pub fn compile(model: &Model) -> Program {
        let mut program = Program::default();
        for transaction in &model.transactions {
            let mut starts = Vec::new();
            for (weight, steps) in transaction.bodies(model.replay) {
                starts.push((weight, program.ops.len()));
                program.steps(model, steps);
                program.ops.push(Op::Return);
            }
            program.bodies.push(Choice::new(starts));
        }
        for load in &model.loads {
            program.entries.push(program.here());
            if let Some(pool) = &load.pool {
                program.acquire(model, pool, BASE_CATEGORY);
            }
            program.ops.push(Op::Serve);
        }
        program.periodic_entry = program.here();
        program.ops.push(Op::Serve);
        program
    }

    fn here(&self) -> u32 {
        self.ops.len() as u32
    }

    fn account(&mut self, category: &str, node: Option<usize>) -> u16 {
        let known = self.accounts.iter().position(|it| it.node == node && it.category == category);
        known.unwrap_or_else(|| {
            self.accounts.push(Account { category: category.to_owned(), node });
            self.accounts.len() - 1
        }) as u16
    }

    fn steps(&mut self, model: &Model, steps: &[Step]) {
        for step in steps.iter().filter(|step| step.count > 0.0) {
            if step.count == 1.0 {
                self.once(model, step);
                continue;
            }
            let head = self.ops.len();
            self.ops.push(Op::Return);
            self.once(model, step);
            self.ops.push(Op::Repeat { start: head as u32 + 1 });
            let (rounds, chance_of_more) = (step.count as u32, step.count.fract());
            self.ops[head] = Op::Loop { rounds, chance_of_more, exit: self.here() };
        }
    }

    fn once(&mut self, model: &Model, step: &Step) {
        let release = |pool: &str| model.pool_index(pool).map(|pool| Op::Release { pool });
        match &step.action {
            Action::Visit { node, cpu, allocate } => {
                if let Some(node) = model.node_index(node) {
                    self.visit(model, node, cpu.as_ref(), *allocate, &step.category);
                }
            }
            Action::Delay(time) => self.delay(time, &step.category),
            Action::Call(name) => {
                let call =
                    model.transaction_index(name).map(|transaction| Op::Call { transaction });
                self.ops.extend(call);
            }
            Action::Hold { pool, steps } => {
                self.acquire(model, pool, &step.category);
                self.steps(model, steps);
                self.ops.extend(release(pool));
            }
            Action::Acquire(pool) => self.acquire(model, pool, &step.category),
            Action::Release(pool) => self.ops.extend(release(pool)),
            Action::Group(steps) => self.steps(model, steps),
            Action::Parallel(branches) => {
                let (head, mut starts) = (self.ops.len(), Vec::new());
                self.ops.push(Op::Return);
                for branch in branches.chunks(1) {
                    starts.push(self.here());
                    self.steps(model, branch);
                    self.ops.push(Op::Return);
                }
                self.ops[head] = Op::Fork { starts: starts.into(), exit: self.here() };
            }
        }
    }

    fn visit(
        &mut self,
        model: &Model,
        at: usize,
        cpu: Option<&Time>,
        allocate: u64,
        category: &str,
    ) {
        let node = &model.nodes[at];
        let work = cpu.or(node.cpu.as_ref());
        let work = work.map_or(Sampler::Fixed(0.0), |time| Sampler::of(time, node.speed));
        let (wall, cpu) = (self.account(category, None), self.account(category, Some(at)));
        self.ops.push(Op::Cpu { node: at, work, allocate, wall, cpu });
        if let Some(disk) = &node.disk {
            let work = Sampler::of(&disk.time, 1.0);
            self.ops.push(Op::Disk { node: at, probability: disk.probability, work, wall });
        }
        if let Some(delay) = &node.delay {
            self.delay(delay, category);
        }
    }

    fn delay(&mut self, time: &Time, category: &str) {
        let wall = self.account(category, None);
        self.ops.push(Op::Delay { time: Sampler::of(time, 1.0), wall });
    }

    fn acquire(&mut self, model: &Model, pool: &str, category: &str) {
        let wall = self.account(category, None);
        self.ops.extend(model.pool_index(pool).map(|pool| Op::Acquire { pool, wall }));
    }
}
