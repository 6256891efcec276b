//! Decides whether a figure has changed.

use serde::{Serialize, Serializer};

use tracecast_simulator::in_quadrature;

use super::noise::{Estimate, LEAST_BATCHES, LaunchNoise, ROUNDING, margin};
use super::paired::{self, Paired, Shift};
use super::proportion::{self, Proportion};
use super::side::{
    ALLOCATED, CALLS, CPU, EXECUTIONS, Measured, RUN_QUEUE, STATEMENTS, Subject, UNCERTAINTY, WALL,
};

/// The same work gives the same counts in every launch.
const EXACT: [&str; 4] = [CALLS, STATEMENTS, EXECUTIONS, "bytecodes"];
/// A small method's time depends on how it happened to be compiled, far more than a request's
/// does. So its noise is taken to be at least that of this share of its transaction.
const LEAST_SHARE: f64 = 0.25;
/// A cold cache, a compiler on the next core or a change of clock speed lasts for milliseconds, and
/// averages out as the root of the time that was measured. Launches that measured this many
/// nanoseconds of a transaction are taken to differ by `--noise`, and briefer ones by more.
const SETTLED_NS: f64 = 250e6;
/// A brief launch of fewer requests than this may lie wholly before or after a compilation.
const SETTLED_REQUESTS: f64 = 100.0;
/// A wait for a core of this share of the CPU time is no sign of a busy machine.
const USUAL_RUN_QUEUE: f64 = 0.1;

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
    /// The largest rise that noise may be hiding, as a share of `before`. Only costs have it.
    #[serde(skip)]
    pub ceiling: Option<f64>,
}

fn whole_if_so<S: Serializer>(number: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match *number {
        Some(whole) if whole as u64 as f64 == whole => serializer.serialize_u64(whole as u64),
        other => other.serialize(serializer),
    }
}

impl Change {
    fn new(before: Option<f64>, after: Option<f64>, margin: Option<f64>) -> Self {
        let verdict = Verdict::Unknown;
        let mut change = Self { before, after, change: None, margin, verdict, ceiling: None };
        if let (Some(before), Some(after)) = (before, after) {
            let difference = after - before;
            let is_same = difference.abs() <= ROUNDING * before;
            change.change = if is_same { Some(0.0) } else { Some(difference / before) };
            change.change.take_if(|share| !share.is_finite());
            change.verdict = match margin {
                None => Verdict::Unknown,
                Some(margin) if is_same || difference.abs() <= margin => Verdict::Noise,
                Some(_) if difference > 0.0 => Verdict::Higher,
                Some(_) => Verdict::Lower,
            };
        }
        change
    }

    /// For a share of the requests. A program's runs are compared exactly.
    pub(super) fn of_shares(sides: [Proportion; 2], chance: f64, is_program: bool) -> Self {
        let margin = proportion::margin(sides, chance).map(|it| if is_program { 0.0 } else { it });
        let change = Self::new(sides[0].share(), sides[1].share(), margin);
        let are_few = !is_program && sides.iter().any(|side| side.of < LEAST_BATCHES as u64);
        match are_few && !change.is_real() {
            true => Self::new(change.before, change.after, None),
            false => change,
        }
    }

    pub fn is_real(&self) -> bool {
        matches!(self.verdict, Verdict::Higher | Verdict::Lower)
    }

    pub fn difference(&self) -> f64 {
        self.before.zip(self.after).map_or(0.0, |(before, after)| after - before)
    }
}

pub struct Judge<'a> {
    /// Before and after. One is `None` if it lacks the transaction.
    sides: [Option<&'a Measured>; 2],
    /// The share by which a time may differ between two launches.
    noise: f64,
    /// Both sides are runs of a program, whose counts are exact however few its requests.
    is_program: bool,
    paired: Option<Paired>,
}

impl<'a> Judge<'a> {
    pub fn new(sides: [Option<&'a Measured>; 2], noise: f64, is_program: bool) -> Self {
        let both = sides[0].zip(sides[1]);
        let paired = both.and_then(|(a, b)| paired::compare([&a.courses, &b.courses], noise));
        Self { sides, noise, is_program, paired }
    }

    /// `chance` is that of a false alarm in this one figure.
    pub fn change(&self, subject: &Subject, figure: &str, chance: f64) -> Change {
        let estimates = self.estimates(subject, figure);
        let [before, after] = estimates.map(|estimate| estimate.map(|it| it.mean));
        let margin = match &estimates {
            [Some(before), Some(after)] => self.margin(subject, figure, [before, after], chance),
            _ => None,
        };
        let mut change = Change::new(before, after, margin);
        if let (Some(before), Some(after), Some(margin)) = (before, after, margin) {
            let mut ceiling = (after + margin) / before - 1.0;
            let shift = self.shift().filter(|_| *subject == Subject::Transaction && figure == CPU);
            if let Some(shift) = shift.filter(|_| before > 0.0) {
                let margin = margin.min(self.paired_margin(shift, [before, after]));
                change = Change::new(change.before, change.after, Some(margin));
                ceiling = ((after + margin) / before - 1.0).max(shift.code.exp_m1());
            }
            change.ceiling = Some(ceiling).filter(|share| share.is_finite());
        }
        if figure.ends_with("_ns") || figure == ALLOCATED {
            for amount in [&mut change.before, &mut change.after, &mut change.margin] {
                *amount = amount.map(f64::round);
            }
        }
        change
    }

    fn shift(&self) -> Option<Shift> {
        self.paired?.shift
    }

    /// The margin at which the means differ if the periods do. The part of the means' difference
    /// that the periods do not bear out is noise.
    fn paired_margin(&self, shift: Shift, [before, after]: [f64; 2]) -> f64 {
        let (least, difference) = (before.min(after), after - before);
        let borne_out = least * (shift.code * difference.signum()).exp_m1();
        (least * shift.margin.exp_m1() + difference.abs() - borne_out).max(least * self.noise)
    }

    /// Whether chance could make the figure seem to change.
    pub fn is_at_risk(&self, subject: &Subject, figure: &str) -> bool {
        matches!(self.estimates(subject, figure), [Some(a), Some(b)] if a.varies() || b.varies())
    }

    fn estimates(&self, subject: &Subject, figure: &str) -> [Option<Estimate>; 2] {
        self.sides.map(|side| side?.estimate(subject, figure))
    }

    fn means(&self, subject: &Subject, figure: &str) -> [f64; 2] {
        self.estimates(subject, figure).map(|estimate| estimate.map_or(0.0, |it| it.mean))
    }

    fn margin(
        &self,
        subject: &Subject,
        figure: &str,
        sides: [&Estimate; 2],
        chance: f64,
    ) -> Option<f64> {
        if EXACT.contains(&figure) {
            let margin = margin(sides, chance, LaunchNoise::default());
            return margin.or(self.is_program.then_some(0.0));
        }
        // The smaller of the two, so that a change and its reversal are judged alike.
        let [before, after] = self.means(&Subject::Transaction, figure);
        let size = sides[0].mean.min(sides[1].mean).max(LEAST_SHARE * before.min(after));
        let is_time = figure == WALL || figure == CPU;
        let wandering = self.paired.filter(|_| is_time).map_or(0.0, |it| it.wandering.exp_m1());
        let cpu = |subject| self.means(subject, CPU).into_iter().fold(f64::MAX, f64::min);
        let least = (self.noise * size).max(wandering * cpu(subject));
        let noise = LaunchNoise { least, most: self.noise * size * self.unrest(figure) };
        let margin = margin(sides, chance, noise)?;
        if !is_time {
            return Some(margin);
        }
        let [before, after] = self.means(subject, UNCERTAINTY);
        let queue = if figure == WALL { self.run_queue(subject) } else { 0.0 };
        let direction = (sides[1].mean - sides[0].mean).signum();
        let luck = self.luck(direction) * cpu(subject);
        Some(in_quadrature(margin, before.max(after)) + queue + luck)
    }

    /// The share by which the CPU time may have moved in this direction for other causes than the
    /// code: the machine's speed, and warm-ups that were cut at different places.
    fn luck(&self, direction: f64) -> f64 {
        let Some(Paired { means, shift, .. }) = self.paired else { return 0.0 };
        let [before, after] = self.means(&Subject::Transaction, CPU).map(|it| it.max(1.0).ln());
        let causes = [after - before - means, shift.map_or(0.0, |it| it.machine)];
        causes.iter().map(|cause| (cause * direction).max(0.0)).sum::<f64>().exp_m1()
    }

    /// The factor by which the noise may exceed `--noise`: because little was measured, or because
    /// the machine was busy, or busier on one side, which costs cache misses and delays the compilers.
    fn unrest(&self, figure: &str) -> f64 {
        let clock = match figure {
            ALLOCATED => return 1.0,
            WALL => WALL,
            _ => CPU,
        };
        let least = |of: fn(Estimate) -> f64| {
            let sides = self.estimates(&Subject::Transaction, clock).into_iter().flatten();
            sides.map(of).fold(f64::MAX, f64::min).max(1.0)
        };
        let brief = (SETTLED_NS / least(|it| it.mean * it.requests_per_launch())).max(1.0);
        let few = (SETTLED_REQUESTS / least(|it| it.requests_per_launch())).clamp(1.0, brief);
        let busy = match self.estimates(&Subject::Transaction, RUN_QUEUE) {
            [Some(a), Some(b)] => {
                let [before, after] =
                    self.means(&Subject::Transaction, clock).map(|it| it.max(1.0));
                let usual = USUAL_RUN_QUEUE * before.min(after);
                let unequal = (a.mean.max(b.mean) + usual) / (a.mean.min(b.mean) + usual);
                unequal.max(a.mean / before).max(b.mean / after)
            }
            _ => 1.0,
        };
        (brief * few * busy).sqrt()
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
