//! What requests do.

use std::time::Duration;

use super::{Code, Notes, Time};

pub(crate) const BASE_CATEGORY: &str = "base";

/// A kind of request.
#[derive(Clone, Debug, PartialEq)]
pub struct Transaction {
    pub name: String,
    /// Its weight among the arrivals; 0 if it is only ever called.
    pub share: f64,
    /// It also runs this often on each instance of the first node, outside every load.
    pub period: Option<Duration>,
    pub code: Code,
    /// The table of means.
    pub steps: Vec<Step>,
    /// Whole requests as they were seen. If there are any, one is drawn in place of `steps`.
    pub samples: Vec<Sample>,
    pub comment: String,
    pub notes: Notes,
}

/// One request to replay. Its times should be deterministic, as they are by default in a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// How often it is drawn, relative to the others.
    pub weight: f64,
    pub steps: Vec<Step>,
    pub comment: String,
}

/// One line of a transaction.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    /// Where its time is reported; for a hold, the wait. Inner steps have their own.
    pub category: String,
    /// How often it runs: 2.02 is twice, and a third time with probability 0.02.
    pub count: f64,
    pub comment: String,
}

/// What a step does each time it runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Visits a node, allocating `allocate` bytes there. Without `cpu`, the node's own applies.
    Visit {
        node: String,
        cpu: Option<Time>,
        allocate: u64,
    },
    /// Waits, using nothing.
    Delay(Time),
    /// Runs another transaction inside this request.
    Call(String),
    /// Holds a permit of a pool or lock across the inner steps.
    Hold {
        pool: String,
        steps: Vec<Step>,
    },
    /// Takes a permit until a `Release` later in the same list, for holds that do not nest.
    Acquire(String),
    Release(String),
    /// Runs the inner steps, so that they repeat together.
    Group(Vec<Step>),
    /// Starts all the inner steps at once, and waits for the last.
    Parallel(Vec<Step>),
}

impl Transaction {
    pub fn new(name: impl Into<String>, share: f64, steps: Vec<Step>) -> Transaction {
        Transaction {
            name: name.into(),
            share,
            period: None,
            code: Code::default(),
            steps,
            samples: Vec::new(),
            comment: String::new(),
            notes: Notes::new(),
        }
    }

    /// The lists of steps that a request may run, each with its weight.
    pub(crate) fn bodies(&self, replay: bool) -> Vec<(f64, &[Step])> {
        if replay && !self.samples.is_empty() {
            self.samples.iter().map(|sample| (sample.weight, sample.steps.as_slice())).collect()
        } else {
            vec![(1.0, &self.steps)]
        }
    }
}

impl Sample {
    pub fn new(steps: Vec<Step>) -> Sample {
        Sample { weight: 1.0, steps, comment: String::new() }
    }
}

impl Step {
    /// Runs once, in the category `base`.
    pub fn new(action: Action) -> Step {
        Step { action, category: BASE_CATEGORY.to_owned(), count: 1.0, comment: String::new() }
    }

    pub fn visit(node: impl Into<String>, cpu: Time) -> Step {
        Step::new(Action::Visit { node: node.into(), cpu: Some(cpu), allocate: 0 })
    }

    pub fn delay(time: Time) -> Step {
        Step::new(Action::Delay(time))
    }

    pub fn call(transaction: impl Into<String>) -> Step {
        Step::new(Action::Call(transaction.into()))
    }

    pub fn hold(pool: impl Into<String>, steps: Vec<Step>) -> Step {
        Step::new(Action::Hold { pool: pool.into(), steps })
    }

    pub fn group(steps: Vec<Step>) -> Step {
        Step::new(Action::Group(steps))
    }

    pub fn parallel(branches: Vec<Step>) -> Step {
        Step::new(Action::Parallel(branches))
    }

    pub fn with_category(self, category: impl Into<String>) -> Step {
        Step { category: category.into(), ..self }
    }

    pub fn with_count(self, count: f64) -> Step {
        Step { count, ..self }
    }

    pub fn with_comment(self, comment: impl Into<String>) -> Step {
        Step { comment: comment.into(), ..self }
    }
}
