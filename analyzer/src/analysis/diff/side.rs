//! One side of a comparison, with everything under names that the other side shares.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use tracecast_control::Glob;

use super::batches::{Batch, Batches, Total};
use super::noise::{Estimate, Part};
use crate::Traces;
use crate::collect::{PerTransaction, Request, State, Tally};
use crate::input::fleet::Launch;
use crate::input::names::{MethodRef, Names};

pub const WALL: &str = "wall_ns";
pub const CPU: &str = "cpu_ns";
pub const CALLS: &str = "calls";
pub const STATEMENTS: &str = "statements";
pub const EXECUTIONS: &str = "executions";
/// These two only widen the margins of others.
pub const RUN_QUEUE: &str = "(run queue)";
pub const UNCERTAINTY: &str = "(uncertainty)";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Transaction,
    Method { name: Arc<str>, descriptor: Arc<str> },
    Statement(Arc<str>),
}

pub struct Side {
    pub tally: Tally,
    pub launches: usize,
    pub transactions: BTreeMap<Arc<str>, Measured>,
}

/// One transaction.
#[derive(Default)]
pub struct Measured {
    pub requests: u64,
    /// By launch, how many requests came before those that count.
    pub warm_ups: BTreeMap<usize, u64>,
    /// Each figure of each subject, batch by batch.
    pub figures: BTreeMap<Subject, BTreeMap<Arc<str>, Vec<Part>>>,
    /// The batches of something that was never called.
    never: Vec<Part>,
}

/// Only whole requests count, but a program may well exit inside its one request.
pub fn counts(request: &Request<'_>) -> bool {
    request.state == State::Whole
        || request.state == State::Unfinished
            && request.trace.setting("task") == Some("program")
            && request.trace.closed.is_some()
}

/// For each trace, the number of its launch.
pub fn launch_numbers(traces: &Traces) -> Vec<usize> {
    let mut numbers = FxHashMap::default();
    Vec::from_iter(traces.files.iter().map(|trace| {
        let next = numbers.len();
        *numbers.entry(Launch::of(trace)).or_insert(next)
    }))
}

impl Side {
    pub fn read(traces: &Traces, only: Option<&Glob>) -> Result<Self> {
        let launches = launch_numbers(traces);
        let mut gathered = PerTransaction::<BTreeMap<usize, Batches>>::default();
        // It is no error here if nothing matches, since the other side may have the transaction.
        let tally = traces.replay(|request| {
            if counts(request) && only.is_none_or(|glob| glob.matches(&request.transaction.name)) {
                let batches = gathered.of(request.transaction).entry(launches[request.trace_index]);
                batches.or_default().add(&traces.names, request);
            }
        })?;
        let measure = |(name, launches)| (name, Measured::of(&traces.names, launches));
        let transactions = gathered.into_sorted().into_iter().map(measure).collect();
        let launches = launches.into_iter().max().map_or(0, |last| last + 1);
        Ok(Self { tally, launches, transactions })
    }
}

impl Measured {
    fn of(names: &Names, launches: BTreeMap<usize, Batches>) -> Self {
        let (mut measured, mut all) = (Self::default(), Vec::new());
        for (launch, batches) in launches {
            let (batches, warm_up) = batches.steady();
            measured.warm_ups.insert(launch, warm_up);
            measured.requests += batches.iter().map(|batch| batch.requests).sum::<u64>();
            measured.never.extend(batches.iter().map(|it| Part {
                launch,
                sum: 0.0,
                requests: it.weight,
            }));
            all.extend(batches);
        }
        all.iter().enumerate().for_each(|(index, batch)| measured.take(names, index, batch));
        measured
    }

    fn take(&mut self, names: &Names, index: usize, batch: &Batch) {
        let Self { figures, never, .. } = self;
        for (total, part) in &batch.totals {
            let figure = match total {
                Total::Wall => WALL,
                Total::Cpu => CPU,
                Total::RunQueue => RUN_QUEUE,
                Total::Uncertainty => UNCERTAINTY,
                Total::Calls => CALLS,
                Total::Statements => STATEMENTS,
                Total::Metric(name) => &names.symbols[*name],
            };
            let parts = figures.entry(Subject::Transaction).or_default().entry(figure.into());
            let parts = parts.or_insert_with(|| vec![Part::default(); never.len()]);
            parts[index] = Part { launch: never[index].launch, ..*part };
        }
        let mut add = |subject: Subject, sums: &[(&str, f64)]| {
            let figures = figures.entry(subject).or_default();
            for &(figure, sum) in sums {
                figures.entry(figure.into()).or_insert_with(|| never.clone())[index].sum += sum;
            }
        };
        for (&method, own) in &batch.methods {
            let sums = [
                (CALLS, own.calls),
                (WALL, own.wall),
                (CPU, own.cpu),
                (UNCERTAINTY, own.uncertainty),
            ];
            add(Subject::method(names, method), &sums);
        }
        for (&(method, metric), &amount) in &batch.amounts {
            add(Subject::method(names, method), &[(&names.symbols[metric], amount)]);
        }
        for (&sql, &executions) in &batch.statements {
            add(Subject::Statement(names.symbols[sql].into()), &[(EXECUTIONS, executions)]);
        }
    }

    /// A method or a statement that this side lacks cost nothing, in each figure that it measures.
    pub fn estimate(&self, subject: &Subject, figure: &str) -> Option<Estimate> {
        let parts = |subject| self.figures.get(subject)?.get(figure);
        let is_measured = figure == EXECUTIONS || parts(&Subject::Transaction).is_some();
        let is_absent = *subject != Subject::Transaction && is_measured;
        Estimate::of(parts(subject).or(is_absent.then_some(&self.never))?.iter().copied())
    }
}

impl Subject {
    pub fn method(names: &Names, method: MethodRef) -> Self {
        let method = &names.methods[method];
        let name = match without_serial(&method.class) {
            Some(class) => format!("{class}::{}", method.name).into(),
            None => method.full_name.clone(),
        };
        Self::Method { name, descriptor: method.descriptor.clone() }
    }
}

/// A generated class is numbered anew in each launch.
fn without_serial(class: &str) -> Option<&str> {
    const MARKS: [&str; 4] = ["CGLIB$$", "$HibernateProxy$", "$ByteBuddy$", "$MockitoMock$"];
    let simple = class.rsplit('.').next()?;
    if simple.strip_prefix("$Proxy").is_some_and(|number| number.parse::<u32>().is_ok()) {
        return Some("$Proxy");
    }
    MARKS
        .iter()
        .find_map(|mark| Some(&class[..class.find(mark)? + mark.trim_end_matches('$').len()]))
}
