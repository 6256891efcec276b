//! What a request costs before and after a change, and which of the differences are real.

mod batches;
mod judge;
mod limits;
mod noise;
mod paired;
mod paths;
mod proportion;
mod side;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use serde::{Serialize, Serializer};
use tracecast_control::Glob;
use tracecast_trace::Level;

use self::judge::Judge;
pub use self::judge::{Change, Verdict};
pub use self::limits::{Failure, Limit, Unchecked};
pub use self::paths::{Finding, PathDiff};
use self::proportion::Proportion;
pub use self::side::{ALLOCATED, CLIENT_ERRORS, CPU, ERRORS, WALL};
use self::side::{CALLS, Measured, Outcomes, RUN_QUEUE, STATEMENTS, Side, Subject, UNCERTAINTY};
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
    /// How many figures are higher or lower, in all the lists.
    pub changes: usize,
    /// By name.
    pub transactions: Vec<TransactionDiff>,
    /// Those with a real change first, then by the difference in wall time.
    pub methods: Vec<MethodDiff>,
    pub statements: Vec<StatementDiff>,
    pub libraries: Vec<LibraryDiff>,
    pub failures: Vec<Failure>,
    pub unchecked: Vec<Unchecked>,
    pub warnings: Vec<String>,
    /// The traces of the level `stacks`, which has no statements.
    #[serde(skip)]
    without_statements: Vec<String>,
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
    /// All whose outcome is known.
    pub answered_requests: Pair,
    /// The share of errors changed, so only the requests that succeeded are in the costs.
    pub only_successful: bool,
    /// Those in the costs.
    pub requests: Pair,
    /// Those left out before them.
    pub warm_up_requests: Pair,
    /// The same among those that kept their calls, by launch.
    #[serde(skip)]
    sampled_warm_ups: [BTreeMap<usize, u64>; 2],
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Pair {
    pub before: u64,
    pub after: u64,
}

impl Pair {
    pub fn has_both(self) -> bool {
        self.before > 0 && self.after > 0
    }
}

impl From<[u64; 2]> for Pair {
    fn from([before, after]: [u64; 2]) -> Self {
        Self { before, after }
    }
}

/// Its figures are without its callees', so that they point at the place of a change.
#[derive(Clone, Debug, Serialize)]
pub struct MethodDiff {
    pub transaction: Arc<str>,
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    /// Its times come from stack samples, and hold those of the JDK's methods beneath it.
    pub sampled: bool,
    #[serde(flatten)]
    pub figures: Figures,
}

/// By the stack samples.
#[derive(Clone, Debug, Serialize)]
pub struct LibraryDiff {
    pub transaction: Arc<str>,
    pub library: Arc<str>,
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
    pub fn get(&self, figure: &str) -> Option<&Change> {
        self.0.iter().find(|(name, _)| **name == *figure).map(|(_, change)| change)
    }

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

/// One transaction on both sides.
struct Compared {
    name: Arc<str>,
    answered: Pair,
    /// Its errors and its client errors.
    outcomes: Figures,
    only_successful: bool,
    costs: [Option<Measured>; 2],
}

/// The chance of a false alarm in each of `tests` figures of one kind.
///
/// Errors, the transactions' costs and the details have a third each. A gate judges only the first
/// two, and would be blunt if they shared with thousands of methods.
fn chance(tests: usize) -> f64 {
    noise::FALSE_ALARM / 3.0 / tests.max(1) as f64
}

pub fn diff(mut traces: [&mut Traces; 2], only: Option<&Glob>, noise: f64) -> Result<Diff> {
    Traces::hide_alike(&mut traces);
    let traces = traces.map(|traces| &*traces);
    let sides = [Side::read(traces[0], only)?, Side::read(traces[1], only)?];
    if let Some(glob) = only.filter(|_| sides.iter().all(|side| side.transactions.is_empty())) {
        return Err(NoMatch::new(glob, "`tracecast summary` lists them").into());
    }
    let files = || traces.iter().flat_map(|traces| &traces.files);
    let is_program = files().all(|file| file.setting("task") == Some("program"));
    let [before, after] = sides
        .each_ref()
        .map(|side| Recordings { launches: side.launches, tally: side.tally.clone() });
    let mut warnings = [&before, &after].map(|side| side.tally.warnings.clone()).concat();
    warnings.extend(mismatches(traces));
    let without_statements = files().filter(|file| file.level < Level::Hooks);
    let (transactions, methods, statements, failures, unchecked) = Default::default();
    let mut diff = Diff {
        before,
        after,
        noise,
        changes: 0,
        transactions,
        methods,
        statements,
        libraries: Vec::new(),
        failures,
        unchecked,
        warnings,
        without_statements: without_statements.map(|it| it.path.display().to_string()).collect(),
    };
    let mut compared = pair_up(traces, sides, is_program);
    // A method that only one level probes would seem new or gone. Samples see it at both.
    if files().any(|file| files().any(|other| other.level != file.level)) {
        for side in compared.iter_mut().flat_map(|it| &mut it.costs).flatten() {
            side.figures.retain(|subject, _| !matches!(subject, Subject::Method { .. }));
        }
        let effect = match traces.iter().all(|it| it.has_samples()) {
            true => "compared by their stack samples alone",
            false => "not compared",
        };
        diff.warnings.push(format!(
            "the traces differ in level, so methods are {effect}: record all with the same --level"
        ));
    }
    let plans = Vec::from_iter(compared.iter().map(|it| {
        let sides = it.costs.each_ref().map(Option::as_ref);
        (it, Judge::new(sides, noise, is_program), plan(sides))
    }));
    let (mut totals, mut details) = (0, 0);
    for (_, judge, plan) in &plans {
        for (subject, figures) in plan {
            let tests = if **subject == Subject::Transaction { &mut totals } else { &mut details };
            *tests += figures.iter().filter(|it| judge.is_at_risk(subject, it)).count();
        }
    }
    for (transaction, judge, plan) in plans {
        for (subject, figures) in plan {
            let chance = chance(if *subject == Subject::Transaction { totals } else { details });
            let change = |figure| (key(subject, figure), judge.change(subject, figure, chance));
            diff.add(transaction, subject, Figures(figures.into_iter().map(change).collect()));
        }
    }
    let descending = |a: &Figures, b: &Figures| {
        let (a, b) = (a.interest(), b.interest());
        b.0.cmp(&a.0).then(b.1.total_cmp(&a.1))
    };
    diff.methods.sort_by(|a, b| descending(&a.figures, &b.figures));
    diff.statements.sort_by(|a, b| descending(&a.figures, &b.figures));
    diff.libraries.sort_by(|a, b| descending(&a.figures, &b.figures));
    Ok(diff)
}

/// Compares how the requests ended, which decides whose costs can be compared: a request that
/// fails is mostly cheap, and would make a broken transaction seem faster.
fn pair_up(traces: [&Traces; 2], mut sides: [Side; 2], is_program: bool) -> Vec<Compared> {
    let names = BTreeSet::from_iter(sides.iter().flat_map(|it| it.transactions.keys().cloned()));
    let usual: Proportion = sides[0].transactions.values().map(|it| it.outcomes.errors).sum();
    let both = |name| sides.each_mut().map(|side| side.transactions.remove(&name));
    let all = Vec::from_iter(names.iter().cloned().map(both));
    let shares = |sides: &[Option<side::Recorded>; 2]| {
        let [a, b]: [Outcomes; 2] =
            sides.each_ref().map(|side| side.as_ref().map(|it| it.outcomes).unwrap_or_default());
        [[a.errors, b.errors], [a.client_errors, b.client_errors]]
    };
    let chance = chance(all.iter().flat_map(shares).filter(|[a, b]| a.count + b.count > 0).count());
    let compare = |(name, recorded): (Arc<str>, [Option<side::Recorded>; 2])| {
        let shares = shares(&recorded);
        let answered = Pair::from(shares[0].map(|it| it.of));
        let [mut errors, client_errors] =
            shares.map(|it| Change::of_shares(it, chance, is_program));
        // A route may get another name by failing, so a new one is held to the old ones' errors.
        if answered.before == 0
            && answered.after >= noise::LEAST_BATCHES as u64
            && Change::of_shares([usual, shares[0][1]], chance, false).verdict == Verdict::Higher
        {
            errors.verdict = Verdict::Higher;
        }
        let outcomes =
            Figures(vec![(ERRORS.into(), errors), (CLIENT_ERRORS.into(), client_errors)]);
        let only_successful = answered.has_both() && outcomes.real().next().is_some();
        let mut names = traces.iter().map(|traces| &traces.names);
        let costs = recorded.map(|side| {
            let names = names.next()?;
            side?.measure(names, only_successful)
        });
        Compared { name, answered, outcomes, only_successful, costs }
    };
    names.into_iter().zip(all).map(compare).collect()
}

/// A method's figures are its own, without its callees'.
fn key(subject: &Subject, figure: &str) -> Arc<str> {
    let is_own =
        matches!(subject, Subject::Method { .. } | Subject::Sampled { .. }) && figure != CALLS;
    if is_own { format!("self_{figure}").into() } else { figure.into() }
}

/// The figures to compare, by subject. A transaction that one side lacks has only its own.
fn plan<'a>(sides: [Option<&'a Measured>; 2]) -> Vec<(&'a Subject, Vec<&'a str>)> {
    let all = || sides.into_iter().flatten().map(|side| &side.figures);
    let mut subjects = BTreeSet::from_iter(all().flat_map(|figures| figures.keys()));
    subjects.retain(|it| {
        **it == Subject::Transaction
            || sides.iter().all(|side| side.is_some_and(|side| side.can_compare(it)))
    });
    subjects.insert(&Subject::Transaction);
    let with_figures = |subject: &'a Subject| {
        let keys =
            all().filter_map(|it| it.get(subject)).flat_map(|it| it.keys().map(|key| &**key));
        let first = [WALL, CPU, CALLS, STATEMENTS, ALLOCATED];
        let always = first.into_iter().filter(|_| *subject == Subject::Transaction);
        let mut figures = Vec::from_iter(BTreeSet::from_iter(keys.chain(always)));
        figures.retain(|figure| ![RUN_QUEUE, UNCERTAINTY].contains(figure));
        figures.sort_by_key(|figure| first.iter().take_while(|it| *it != figure).count());
        (subject, figures)
    };
    subjects.into_iter().map(with_figures).collect()
}

impl Diff {
    fn add(&mut self, compared: &Compared, subject: &Subject, mut figures: Figures) {
        let Compared { name, answered, outcomes, only_successful, costs } = compared;
        if *subject == Subject::Transaction {
            figures.0.extend(outcomes.0.iter().cloned());
        }
        self.changes += figures.real().count();
        let (transaction, costs) = (name.clone(), costs.each_ref().map(Option::as_ref));
        let pair = |count: fn(&Measured) -> u64| costs.map(|side| side.map_or(0, count)).into();
        match subject.clone() {
            Subject::Transaction => self.transactions.push(TransactionDiff {
                name: transaction,
                answered_requests: *answered,
                only_successful: *only_successful,
                requests: pair(|side| side.requests),
                warm_up_requests: pair(|side| side.warm_up_requests),
                sampled_warm_ups: costs
                    .map(|side| side.map(|it| it.sampled_warm_ups.clone()).unwrap_or_default()),
                figures,
            }),
            Subject::Method { name: method, descriptor }
            | Subject::Sampled { name: method, descriptor } => {
                let sampled = matches!(subject, Subject::Sampled { .. });
                self.methods.push(MethodDiff { transaction, method, descriptor, sampled, figures });
            }
            Subject::Library(library) => {
                self.libraries.push(LibraryDiff { transaction, library, figures });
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
    let level = |file: &TraceFile| Some(format!("{:?}", file.level).to_lowercase());
    found.extend(differ("the level", "the figures", &level));
    for name in SELECTING {
        let value = |file: &TraceFile| file.setting(name).map(str::to_owned);
        found.extend(differ(&format!("the setting {name}"), "the figures", &value));
    }
    if sides[0].names.rules != sides[1].names.rules {
        found.push("the sides have different rules; give both the same with --config".to_owned());
    }
    found
}
