//! One side of a comparison, with everything under names that the other side shares.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use tracecast_control::Glob;
use tracecast_trace::{Outcome, RequestEnd};

use super::batches::{Batch, Series, Total, count_what_the_sample_lacks, limit_samples_to_clock};
use super::noise::{Estimate, Part};
use super::paired::Course;
use super::proportion::Proportion;
use crate::Traces;
use crate::collect::{PerTransaction, Request, Scale, State, Tally, Weights};
use crate::input::fleet::Launch;
use crate::input::names::{MethodRef, Names};

pub const WALL: &str = "wall_ns";
pub const CPU: &str = "cpu_ns";
pub const CALLS: &str = "calls";
pub const STATEMENTS: &str = "statements";
pub const ALLOCATED: &str = "allocated_bytes";
pub const ERRORS: &str = "errors";
pub const CLIENT_ERRORS: &str = "client_errors";
pub const EXECUTIONS: &str = "executions";
/// These two only widen the margins of others.
pub const RUN_QUEUE: &str = "(run queue)";
pub const UNCERTAINTY: &str = "(uncertainty)";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Transaction,
    Method {
        name: Arc<str>,
        descriptor: Arc<str>,
    },
    Statement(Arc<str>),
    /// These two are known by stack samples.
    Sampled {
        name: Arc<str>,
        descriptor: Arc<str>,
    },
    Library(Arc<str>),
}

pub struct Side {
    pub tally: Tally,
    pub launches: usize,
    pub transactions: BTreeMap<Arc<str>, Recorded>,
}

/// One transaction.
#[derive(Default)]
pub struct Recorded {
    pub outcomes: Outcomes,
    launches: BTreeMap<usize, Costs>,
}

/// How all the requests ended, those of the warm-up too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcomes {
    pub errors: Proportion,
    pub client_errors: Proportion,
}

#[derive(Default)]
struct Costs {
    all: Series,
    /// `None` while those are all.
    successful: Option<Series>,
}

/// What one transaction's requests cost.
#[derive(Default)]
pub struct Measured {
    pub requests: u64,
    /// How many came before those that count.
    pub warm_up_requests: u64,
    /// The same among those that kept their calls, by launch.
    pub sampled_warm_ups: BTreeMap<usize, u64>,
    /// By launch.
    pub courses: Vec<Course>,
    /// Each figure of each subject, batch by batch.
    pub figures: BTreeMap<Subject, BTreeMap<Arc<str>, Vec<Part>>>,
    /// The batches of something that was never called.
    never: Vec<Part>,
    /// The same for one that no stack sample saw. There are none if stacks were not sampled.
    unseen: Vec<Part>,
}

pub fn succeeded(request: &Request<'_>) -> bool {
    !request.failed() && !is_client_error(request)
}

fn is_client_error(request: &Request<'_>) -> bool {
    request.end.is_some_and(RequestEnd::is_client_error)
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
        // It is no error here if nothing matches, since the other side may have the transaction.
        let add = |recorded: &mut PerTransaction<Recorded>, request: &Request<'_>, scale| {
            let has_answered = request.end.is_some_and(|end| end.outcome != Outcome::Expired);
            let is_wanted = only.is_none_or(|glob| glob.matches(&request.transaction.name));
            if is_wanted && (has_answered || counts(request)) {
                let launch = launches[request.trace_index];
                recorded.of(request.transaction).add(&traces.names, launch, request, scale);
            }
        };
        let (tally, recorded) = traces.replay_scaled(None, add)?;
        let transactions = recorded.into_sorted().into_iter().collect();
        let launches = launches.into_iter().max().map_or(0, |last| last + 1);
        Ok(Self { tally, launches, transactions })
    }
}

impl Recorded {
    fn add(&mut self, names: &Names, launch: usize, request: &Request<'_>, scale: Scale) {
        self.outcomes.errors.add(request.failed());
        self.outcomes.client_errors.add(is_client_error(request));
        if counts(request) {
            let Costs { all, successful } = self.launches.entry(launch).or_default();
            if !succeeded(request) {
                successful.get_or_insert_with(|| all.clone());
            } else if let Some(successful) = successful {
                successful.add(names, request, scale);
            }
            all.add(names, request, scale);
        }
    }

    /// `None` if no request counts.
    pub fn measure(self, names: &Names, only_successful: bool) -> Option<Measured> {
        let (mut measured, mut sampled, mut stacks) = (Measured::default(), Vec::new(), Vec::new());
        for (launch, Costs { all, successful }) in self.launches {
            let series = successful.filter(|_| only_successful).unwrap_or(all);
            let (mut batches, warm_up) = series.all.steady();
            limit_samples_to_clock(&mut batches);
            measured.courses.extend(Some(series.course).filter(|_| !batches.is_empty()));
            measured.warm_up_requests += warm_up;
            for batch in batches {
                measured.requests += batch.requests;
                measured.take_totals(names, launch, &batch);
                if batch.watched.requests > 0.0 {
                    measured.unseen.push(Part { launch, ..batch.watched });
                    stacks.push(batch.stacks);
                }
            }
            let (batches, warm_up) = series.sampled.steady();
            measured.sampled_warm_ups.insert(launch, warm_up);
            for mut batch in batches {
                batch.totals.retain(|total, _| !matches!(total, Total::Wall | Total::Cpu));
                measured.take_totals(names, launch, &batch);
                measured.never.push(Part { launch, ..batch.weights });
                sampled.push(batch);
            }
        }
        count_what_the_sample_lacks(&mut sampled);
        for (index, batch) in sampled.iter().enumerate() {
            measured.take_calls(names, index, batch);
        }
        for (index, stacks) in stacks.iter().enumerate() {
            measured.take_stacks(names, index, stacks);
        }
        (measured.requests > 0).then_some(measured)
    }
}

impl Measured {
    fn take_totals(&mut self, names: &Names, launch: usize, batch: &Batch) {
        let figures = self.figures.entry(Subject::Transaction).or_default();
        for (total, part) in &batch.totals {
            let figure = match total {
                Total::Wall => WALL,
                Total::Cpu => CPU,
                Total::RunQueue => RUN_QUEUE,
                Total::Uncertainty => UNCERTAINTY,
                Total::Allocated => ALLOCATED,
                Total::Calls => CALLS,
                Total::Statements => STATEMENTS,
                Total::Metric(name) => &names.symbols[*name],
            };
            figures.entry(figure.into()).or_default().push(Part { launch, ..*part });
        }
    }

    fn take_calls(&mut self, names: &Names, index: usize, batch: &Batch) {
        let Self { figures, never, .. } = self;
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

    fn take_stacks(&mut self, names: &Names, index: usize, stacks: &FxHashMap<MethodRef, Weights>) {
        let Self { figures, unseen, .. } = self;
        let mut add = |subject: Subject, weights: &Weights| {
            let figures = figures.entry(subject).or_default();
            for (figure, sum) in [(CPU, weights.cpu), (WALL, weights.wall())] {
                figures.entry(figure.into()).or_insert_with(|| unseen.clone())[index].sum += sum.0;
            }
        };
        for (&method, weights) in stacks {
            add(Subject::Library(names.methods[method].library().into()), weights);
            if let Subject::Method { name, descriptor } = Subject::method(names, method) {
                add(Subject::Sampled { name, descriptor }, weights);
            }
        }
    }

    /// Whether its figures of the subject can be set beside the other side's. A method with probes
    /// has its row from those.
    pub fn can_compare(&self, subject: &Subject) -> bool {
        match subject.clone() {
            Subject::Sampled { name, descriptor } => {
                !self.unseen.is_empty()
                    && !self.figures.contains_key(&Subject::Method { name, descriptor })
            }
            Subject::Library(_) => !self.unseen.is_empty(),
            Subject::Transaction | Subject::Method { .. } | Subject::Statement(_) => true,
        }
    }

    /// A method or a statement that this side lacks cost nothing, in each figure that it measures.
    pub fn estimate(&self, subject: &Subject, figure: &str) -> Option<Estimate> {
        let parts = self.figures.get(subject).and_then(|figures| figures.get(figure));
        let total = if figure == EXECUTIONS { STATEMENTS } else { figure };
        let is_measured = self.figures[&Subject::Transaction].contains_key(total);
        let is_absent = *subject != Subject::Transaction && is_measured;
        let is_sampled = matches!(subject, Subject::Sampled { .. } | Subject::Library(_));
        let nothing = if is_sampled { &self.unseen } else { &self.never };
        Estimate::of(parts.or(is_absent.then_some(nothing))?.iter().copied())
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
