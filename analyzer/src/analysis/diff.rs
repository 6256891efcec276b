//! What a request costs before and after a change, and which of the differences are real.

mod batches;
mod judge;
mod limits;
mod noise;
mod paths;
mod side;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use serde::{Serialize, Serializer};
use tracecast_control::Glob;

use self::judge::Judge;
pub use self::judge::{Change, Verdict};
pub use self::limits::{Failure, Limit};
pub use self::paths::PathDiff;
use self::side::{CALLS, CPU, Measured, RUN_QUEUE, STATEMENTS, Side, Subject, UNCERTAINTY, WALL};
use crate::Traces;
use crate::collect::Tally;
use crate::input::TraceFile;
use crate::input::names::NoMatch;

/// The settings that decide what a trace holds.
const SELECTING: [&str; 9] =
    ["task", "include", "exclude", "root", "exact", "probes", "timing", "bytecodes", "counters"];

#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    pub before: Recordings,
    pub after: Recordings,
    /// The share by which a time is taken to differ between two launches.
    pub noise: f64,
    /// How many figures are higher or lower, in all three lists.
    pub changes: usize,
    /// By name.
    pub transactions: Vec<TransactionDiff>,
    /// Those with a real change first, then by the difference in wall time.
    pub methods: Vec<MethodDiff>,
    pub statements: Vec<StatementDiff>,
    pub failures: Vec<Failure>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Recordings {
    pub launches: usize,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Clone, Debug, Serialize)]
pub struct TransactionDiff {
    pub name: Arc<str>,
    /// Those in the figures.
    pub requests: Pair,
    /// Those left out before them.
    pub warm_up_requests: Pair,
    /// The same by launch.
    #[serde(skip)]
    warm_ups: [BTreeMap<usize, u64>; 2],
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Pair {
    pub before: u64,
    pub after: u64,
}

/// Its figures are without its callees', so that they point at the place of a change.
#[derive(Clone, Debug, Serialize)]
pub struct MethodDiff {
    pub transaction: Arc<str>,
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct StatementDiff {
    pub transaction: Arc<str>,
    pub sql: Arc<str>,
    #[serde(flatten)]
    pub figures: Figures,
}

/// Changes by their JSON keys.
#[derive(Clone, Debug, Default)]
pub struct Figures(pub Vec<(Arc<str>, Change)>);

impl Figures {
    pub fn real(&self) -> impl Iterator<Item = &(Arc<str>, Change)> {
        self.0.iter().filter(|(_, change)| change.is_real())
    }

    /// Orders rows: the larger, the more worth a look.
    fn interest(&self) -> (bool, f64) {
        let first = self.0.first().map_or(0.0, |(_, change)| change.difference().abs());
        (self.real().next().is_some(), first)
    }
}

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, change)| (name, change)))
    }
}

pub fn diff(mut traces: [&mut Traces; 2], only: Option<&Glob>, noise: f64) -> Result<Diff> {
    Traces::hide_alike(&mut traces);
    let traces = traces.map(|traces| &*traces);
    let sides = [Side::read(traces[0], only)?, Side::read(traces[1], only)?];
    let names = BTreeSet::from_iter(sides.iter().flat_map(|side| side.transactions.keys()));
    if let Some(glob) = only.filter(|_| names.is_empty()) {
        return Err(NoMatch::new(glob, "`tracecast summary` lists them").into());
    }
    let both = |name: &str| sides.each_ref().map(|side| side.transactions.get(name));
    let plans = Vec::from_iter(names.into_iter().map(|name| (name, plan(both(name)))));
    let tests: usize = plans.iter().flat_map(|(_, plan)| plan).map(|(_, it)| it.len()).sum();
    let mut files = traces.iter().flat_map(|traces| &traces.files);
    let is_program = files.all(|file| file.setting("task") == Some("program"));
    let [before, after] = sides
        .each_ref()
        .map(|side| Recordings { launches: side.launches, tally: side.tally.clone() });
    let mut warnings = [&before, &after].map(|side| side.tally.warnings.clone()).concat();
    warnings.extend(mismatches(traces));
    let (transactions, methods, statements, failures) = Default::default();
    let mut diff = Diff {
        before,
        after,
        noise,
        changes: 0,
        transactions,
        methods,
        statements,
        failures,
        warnings,
    };
    for (name, plan) in plans {
        let chance = noise::FALSE_ALARM / tests as f64;
        let judge = Judge { sides: both(name), noise, chance, is_program };
        plan.into_iter().for_each(|(subject, figures)| diff.add(name, &judge, subject, &figures));
    }
    let descending = |a: &Figures, b: &Figures| {
        let (a, b) = (a.interest(), b.interest());
        b.0.cmp(&a.0).then(b.1.total_cmp(&a.1))
    };
    diff.methods.sort_by(|a, b| descending(&a.figures, &b.figures));
    diff.statements.sort_by(|a, b| descending(&a.figures, &b.figures));
    Ok(diff)
}

/// The figures to compare, by subject. A transaction that one side lacks has only its own.
fn plan(sides: [Option<&Measured>; 2]) -> Vec<(&Subject, Vec<&str>)> {
    let all = || sides.into_iter().flatten().map(|side| &side.figures);
    let mut subjects = BTreeSet::from_iter(all().flat_map(|figures| figures.keys()));
    subjects.retain(|it| **it == Subject::Transaction || sides.iter().all(Option::is_some));
    let with_figures = |subject| {
        let keys =
            all().filter_map(|it| it.get(subject)).flat_map(|it| it.keys().map(|key| &**key));
        let mut figures = Vec::from_iter(BTreeSet::from_iter(keys));
        figures.retain(|figure| ![RUN_QUEUE, UNCERTAINTY].contains(figure));
        let first = [WALL, CPU, CALLS, STATEMENTS];
        figures.sort_by_key(|figure| first.iter().take_while(|it| *it != figure).count());
        (subject, figures)
    };
    subjects.into_iter().map(with_figures).collect()
}

impl Diff {
    fn add(
        &mut self,
        transaction: &Arc<str>,
        judge: &Judge<'_>,
        subject: &Subject,
        figures: &[&str],
    ) {
        let change = |&figure: &&str| {
            let is_own = matches!(subject, Subject::Method { .. }) && figure != CALLS;
            let key = if is_own { format!("self_{figure}").into() } else { figure.into() };
            (key, judge.change(subject, figure))
        };
        let (transaction, figures) =
            (transaction.clone(), Figures(figures.iter().map(change).collect()));
        self.changes += figures.real().count();
        let pair = |count: fn(&Measured) -> u64| {
            let [before, after] = judge.sides.map(|side| side.map_or(0, count));
            Pair { before, after }
        };
        match subject.clone() {
            Subject::Transaction => self.transactions.push(TransactionDiff {
                name: transaction,
                requests: pair(|side| side.requests),
                warm_up_requests: pair(|side| side.warm_ups.values().sum()),
                warm_ups: judge
                    .sides
                    .map(|side| side.map(|it| it.warm_ups.clone()).unwrap_or_default()),
                figures,
            }),
            Subject::Method { name: method, descriptor } => {
                self.methods.push(MethodDiff { transaction, method, descriptor, figures });
            }
            Subject::Statement(sql) => {
                self.statements.push(StatementDiff { transaction, sql, figures });
            }
        }
    }
}

/// What else than the code differs between the sides.
fn mismatches(sides: [&Traces; 2]) -> Vec<String> {
    let differ = |what: &str, effect: &str, fact: &dyn Fn(&TraceFile) -> Option<String>| {
        let facts = sides.map(|side| BTreeSet::from_iter(side.files.iter().filter_map(fact)));
        let [before, after] = facts.map(|facts| Vec::from_iter(facts).join(", "));
        (before != after).then(|| {
            format!(
                "{what} is `{before}` before and `{after}` after, which by itself changes {effect}"
            )
        })
    };
    let processor = |file: &TraceFile| {
        file.machine.as_ref().map(|it| format!("{} x {}", it.allowed_cores, it.processor))
    };
    let mut found = Vec::from_iter(differ("the processor", "times", &processor));
    found.extend(differ("the JVM", "times", &|file| Some(file.jvm.as_ref()?.version.clone())));
    for name in SELECTING {
        let value = |file: &TraceFile| file.setting(name).map(str::to_owned);
        found.extend(differ(&format!("the setting {name}"), "the figures", &value));
    }
    if sides[0].names.rules != sides[1].names.rules {
        found.push("the sides have different rules; give both the same with --config".to_owned());
    }
    found
}
