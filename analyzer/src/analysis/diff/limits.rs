//! The limits of `--fail-over`.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, ensure};
use serde::Serialize;

use super::side::{CALLS, CPU, STATEMENTS, WALL};
use super::{Change, Diff, Verdict};
use crate::format::{percent, quantity};

/// What a limit that names no figure is for.
const USUAL: [&str; 5] = [WALL, CPU, CALLS, STATEMENTS, "bytecodes"];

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

impl Diff {
    /// Fills in `failures`. It is an error if a limit could not have been broken.
    pub fn check(&mut self, limits: &[Limit]) -> Result<()> {
        let all = || {
            self.transactions.iter().flat_map(|row| {
                row.figures.0.iter().map(move |(figure, change)| (&row.name, figure, change))
            })
        };
        for limit in limits {
            let covered = || all().filter(|(_, figure, _)| limit.fit(figure).is_some());
            let name = limit.figure.as_deref().unwrap_or("any figure");
            ensure!(
                covered().any(|(.., change)| change.before.and(change.after).is_some()),
                "--fail-over cannot check {name}: no transaction has it on both sides; the \
                 figures are time, wall, cpu, calls, statements, and what both traces recorded, \
                 such as bytecodes"
            );
            ensure!(
                covered().any(|(.., change)| change.verdict != Verdict::Unknown),
                "--fail-over cannot check {name}: record at least 5 requests of a transaction on \
                 each side, or give 3 launches a side"
            );
        }
        let (mut failures, mut doubts) = (Vec::new(), Vec::new());
        for (transaction, figure, &change) in all() {
            let fitting = limits.iter().filter_map(|it| Some((it.fit(figure)?, it.share)));
            let Some((_, limit)) = fitting.max_by_key(|(fit, _)| *fit) else { continue };
            let is_over = change.change.map_or(change.difference() > 0.0, |it| it > limit + 1e-9);
            let (transaction, figure) = (transaction.clone(), figure.clone());
            match change.verdict {
                Verdict::Higher if is_over => {
                    failures.push(Failure { transaction, figure, limit, change });
                }
                _ if is_over => doubts.push((transaction, figure, limit)),
                _ => {}
            }
        }
        if let Some((transaction, figure, limit)) = doubts.first() {
            self.warnings.push(format!(
                "{} rose past the limit but may be noise, such as {figure} of {transaction} past \
                 {}; record for longer, or give more launches a side",
                quantity(doubts.len() as u64, "figure"),
                percent(*limit)
            ));
        }
        self.failures = failures;
        Ok(())
    }
}
