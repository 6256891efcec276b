//! The limits of `--fail-over`.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, ensure};
use serde::Serialize;

use super::side::{CALLS, CPU, ERRORS, STATEMENTS, WALL};
use super::{Change, Diff, TransactionDiff, Verdict};

/// What a limit that names no figure is for.
const USUAL: [&str; 5] = [WALL, CPU, CALLS, STATEMENTS, "bytecodes"];
/// A limit has been checked if no rise is left open beyond it and this many times `--noise`.
const SLACK: f64 = 2.0;

/// How much a transaction's figure may rise: `10%`, or `statements=0%`.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    figure: Option<String>,
    share: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub transaction: Arc<str>,
    pub figure: Arc<str>,
    pub limit: f64,
    #[serde(flatten)]
    pub change: Change,
}

/// A limit that could not be held against one transaction.
#[derive(Clone, Debug, Serialize)]
pub struct Unchecked {
    pub transaction: Arc<str>,
    pub figure: Arc<str>,
    pub reason: Reason,
    /// With [`Reason::TooNoisy`], the largest rise that the recordings leave open, as a share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub possible_rise: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    OnlyBefore,
    OnlyAfter,
    NoSuccess,
    NotMeasured,
    TooFewRequests,
    TooNoisy,
}

impl Reason {
    fn of(row: &TransactionDiff, change: Option<&Change>) -> Self {
        match change.and_then(|it| it.before.and(it.after)) {
            _ if row.answered_requests.after == 0 => Self::OnlyBefore,
            _ if row.answered_requests.before == 0 => Self::OnlyAfter,
            None if row.only_successful && !row.requests.has_both() => Self::NoSuccess,
            None => Self::NotMeasured,
            Some(_) => Self::TooFewRequests,
        }
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::OnlyBefore => "no request was answered after the change",
            Self::OnlyAfter => "no request was answered before the change",
            Self::NoSuccess => "no request succeeded on one side",
            Self::NotMeasured => {
                "a side did not measure it; record both for longer, with the same settings, and at a \
                 level that has it (SQL needs `hooks`)"
            }
            Self::TooFewRequests => {
                "too few requests measured it; record at least 5 a side, or give 3 launches a side"
            }
            Self::TooNoisy => {
                "a rise cannot be told from noise; record for longer on a warm server, or give more \
                 launches a side"
            }
        }
    }
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (figure, share) = text.split_once('=').map_or((None, text), |(a, b)| (Some(a), b));
        let share = share.trim().strip_suffix('%').and_then(|it| it.trim().parse::<f64>().ok());
        let share = share.filter(|share| share.is_finite() && *share >= 0.0).ok_or_else(|| {
            anyhow!("write a percentage, with a figure's name or without: 10% or statements=0%")
        })?;
        let figure = figure.map(|name| name.trim().to_lowercase().replace('-', "_"));
        Ok(Self { figure, share: share / 100.0 })
    }
}

impl Limit {
    /// How closely it names `figure`, if it covers it.
    fn fit(&self, figure: &str) -> Option<u8> {
        match self.figure.as_deref() {
            None => USUAL.contains(&figure).then_some(0),
            Some("time") => [WALL, CPU].contains(&figure).then_some(1),
            Some(name) => (name == figure || Some(name) == figure.strip_suffix("_ns")).then_some(2),
        }
    }
}

/// The share by which `figure` may rise, if there is a gate on it. Every gate is one on errors.
fn limit_of(limits: &[Limit], figure: &str) -> Option<f64> {
    let fitting = limits.iter().filter_map(|it| Some((it.fit(figure)?, it.share)));
    let closest = fitting.max_by_key(|(fit, _)| *fit).map(|(_, share)| share);
    closest.or((figure == ERRORS && !limits.is_empty()).then_some(0.0))
}

impl Diff {
    /// Fills in `failures` and `unchecked`. It is an error if a limit could not have been broken.
    pub fn check(&mut self, limits: &[Limit]) -> Result<()> {
        let all = self.transactions.iter().flat_map(|row| &row.figures.0);
        let mut gated = Vec::<(Arc<str>, f64)>::new();
        for (figure, change) in all {
            // Below the level `calls` they are not counted, however long the recordings are.
            let is_uncounted = **figure == *CALLS && change.before.or(change.after).is_none();
            if !is_uncounted && gated.iter().all(|(known, _)| known != figure) {
                gated.extend(limit_of(limits, figure).map(|limit| (figure.clone(), limit)));
            }
        }
        for row in &self.transactions {
            for (figure, limit) in gated.iter().cloned() {
                let (transaction, found) = (row.name.clone(), row.figures.get(&figure));
                let Some(&change) = found.filter(|it| it.verdict != Verdict::Unknown) else {
                    let reason = Reason::of(row, found);
                    self.unchecked.push(Unchecked {
                        transaction,
                        figure,
                        reason,
                        possible_rise: None,
                    });
                    continue;
                };
                // Only a rise from nothing has no share.
                let is_over = change.change.is_none_or(|share| share > limit + 1e-9);
                if is_over && change.verdict == Verdict::Higher {
                    self.failures.push(Failure { transaction, figure, limit, change });
                } else if is_over
                    || change.ceiling.is_some_and(|it| it > limit + SLACK * self.noise)
                {
                    let (reason, possible_rise) = (Reason::TooNoisy, change.ceiling);
                    self.unchecked.push(Unchecked { transaction, figure, reason, possible_rise });
                }
            }
        }
        self.failures.sort_by_key(|it| *it.figure != *ERRORS);
        self.warnings.extend(unchecked_warnings(&self.unchecked));
        limits.iter().try_for_each(|limit| self.could_break(limit))
    }

    /// Whether noise leaves a limit open, or covers a large rise of a transaction's time.
    pub fn is_too_noisy(&self) -> bool {
        let times =
            self.transactions.iter().flat_map(|row| [WALL, CPU].map(|it| row.figures.get(it)));
        let mut unjudged = times.flatten().filter(|it| !it.is_real());
        unjudged.any(|it| it.change.is_some_and(|share| share > SLACK * self.noise))
            || self.unchecked.iter().any(|it| it.reason == Reason::TooNoisy)
    }

    fn could_break(&self, limit: &Limit) -> Result<()> {
        let name = limit.figure.as_deref().unwrap_or("any figure");
        ensure!(
            name != STATEMENTS || self.without_statements.is_empty(),
            "--fail-over cannot check statements: the level `stacks` records none, as in {}; \
             record with --level hooks or --level calls",
            self.without_statements.join(", ")
        );
        let all = self.transactions.iter().flat_map(|row| &row.figures.0);
        let mut covered = all.filter(|(figure, _)| limit.fit(figure).is_some());
        ensure!(
            covered.clone().any(|(_, change)| change.before.and(change.after).is_some()),
            "--fail-over cannot check {name}: no transaction has it on both sides; the figures are \
             time, wall, cpu, calls, statements, allocated_bytes, errors, client_errors, and what \
             both traces recorded, such as bytecodes"
        );
        ensure!(
            covered.any(|(_, change)| change.verdict != Verdict::Unknown),
            "--fail-over cannot check {name}: record at least 5 requests of a transaction on each \
             side, or give 3 launches a side"
        );
        Ok(())
    }
}

/// Transactions that lack the same figures for the same reason share a warning.
fn unchecked_warnings(unchecked: &[Unchecked]) -> Vec<String> {
    let mut figures = BTreeMap::<_, Vec<String>>::new();
    for it in unchecked {
        let rise = it.possible_rise.map(|share| format!(" (up to +{:.0}%)", share * 100.0));
        let figure = format!("{}{}", it.figure.trim_end_matches("_ns"), rise.unwrap_or_default());
        figures.entry((it.reason, &*it.transaction)).or_default().push(figure);
    }
    let mut transactions = BTreeMap::<_, Vec<&str>>::new();
    for ((reason, transaction), figures) in figures {
        transactions.entry((reason, figures.join(", "))).or_default().push(transaction);
    }
    let warning = |((reason, figures), names): ((Reason, String), Vec<&str>)| {
        let (names, why) = (names.join(", "), reason.explanation());
        format!("--fail-over did not check {figures} of {names}: {why}")
    };
    transactions.into_iter().map(warning).collect()
}
