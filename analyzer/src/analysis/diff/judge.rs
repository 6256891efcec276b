//! Decides whether a figure has changed.

use serde::{Serialize, Serializer};

use super::noise::{Estimate, in_quadrature, margin};
use super::side::{
    CALLS, CPU, EXECUTIONS, Measured, RUN_QUEUE, STATEMENTS, Subject, UNCERTAINTY, WALL,
};

/// The same work gives the same counts in every launch.
const EXACT: [&str; 4] = [CALLS, STATEMENTS, EXECUTIONS, "bytecodes"];
/// A small method's time depends on how it happened to be compiled, far more than a request's
/// does. So its noise is taken to be at least that of this share of its transaction.
const LEAST_SHARE: f64 = 0.25;
/// Sums of the same numbers in another order differ by less than this share.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Higher,
    Lower,
    /// The difference is within the margin.
    Noise,
    /// A side did not measure the figure, or has too few requests to tell.
    Unknown,
}

/// One figure, per request.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Change {
    #[serde(serialize_with = "whole_if_so")]
    pub before: Option<f64>,
    #[serde(serialize_with = "whole_if_so")]
    pub after: Option<f64>,
    /// The difference as a share of `before`. `None` if it rose from nothing.
    pub change: Option<f64>,
    /// The largest difference that noise explains, in the figure's own unit.
    #[serde(serialize_with = "whole_if_so")]
    pub margin: Option<f64>,
    pub verdict: Verdict,
}

fn whole_if_so<S: Serializer>(number: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match *number {
        Some(whole) if whole as u64 as f64 == whole => serializer.serialize_u64(whole as u64),
        other => other.serialize(serializer),
    }
}

impl Change {
    pub fn is_real(&self) -> bool {
        matches!(self.verdict, Verdict::Higher | Verdict::Lower)
    }

    pub fn difference(&self) -> f64 {
        self.before.zip(self.after).map_or(0.0, |(before, after)| after - before)
    }
}

pub struct Judge<'a> {
    /// Before and after. One is `None` if it lacks the transaction.
    pub sides: [Option<&'a Measured>; 2],
    /// The share by which a time may differ between two launches.
    pub noise: f64,
    /// That of a false alarm in one figure.
    pub chance: f64,
    /// Both sides are runs of a program, whose counts are exact however few its requests.
    pub is_program: bool,
}

impl Judge<'_> {
    pub fn change(&self, subject: &Subject, figure: &str) -> Change {
        let estimates = self.estimates(subject, figure);
        let [before, after] = estimates.map(|estimate| estimate.map(|it| it.mean));
        let mut change =
            Change { before, after, change: None, margin: None, verdict: Verdict::Unknown };
        if let [Some(before), Some(after)] = &estimates {
            let difference = change.difference();
            let is_same = difference.abs() <= ROUNDING * before.mean;
            change.change = if is_same { Some(0.0) } else { Some(difference / before.mean) };
            change.change.take_if(|share| !share.is_finite());
            change.margin = self.margin(subject, figure, [before, after]);
            change.verdict = match change.margin {
                None => Verdict::Unknown,
                Some(margin) if is_same || difference.abs() <= margin => Verdict::Noise,
                Some(_) if difference > 0.0 => Verdict::Higher,
                Some(_) => Verdict::Lower,
            };
        }
        if figure.ends_with("_ns") {
            for time in [&mut change.before, &mut change.after, &mut change.margin] {
                *time = time.map(f64::round);
            }
        }
        change
    }

    fn estimates(&self, subject: &Subject, figure: &str) -> [Option<Estimate>; 2] {
        self.sides.map(|side| side?.estimate(subject, figure))
    }

    fn means(&self, subject: &Subject, figure: &str) -> [f64; 2] {
        self.estimates(subject, figure).map(|estimate| estimate.map_or(0.0, |it| it.mean))
    }

    fn margin(&self, subject: &Subject, figure: &str, sides: [&Estimate; 2]) -> Option<f64> {
        if EXACT.contains(&figure) {
            return margin(sides, self.chance, 0.0).or(self.is_program.then_some(0.0));
        }
        // The smaller of the two, so that a change and its reversal are judged alike.
        let [before, after] = self.means(&Subject::Transaction, figure);
        let size = sides[0].mean.min(sides[1].mean).max(LEAST_SHARE * before.min(after));
        let margin = margin(sides, self.chance, self.noise * size)?;
        if figure != WALL && figure != CPU {
            return Some(margin);
        }
        let [before, after] = self.means(subject, UNCERTAINTY);
        let queue = if figure == WALL { self.run_queue(subject) } else { 0.0 };
        Some(in_quadrature(margin, before.max(after)) + queue)
    }

    /// A wait for a core tells of the machine's load, not of the code. It is not known by method,
    /// so all of its change may lie in any one, and a method's share of it is uncertain too.
    fn run_queue(&self, subject: &Subject) -> f64 {
        let [Some(before), Some(after)] = self.estimates(&Subject::Transaction, RUN_QUEUE) else {
            return 0.0;
        };
        match subject {
            Subject::Transaction => (after.mean - before.mean).abs(),
            _ => after.mean.max(before.mean),
        }
    }
}
