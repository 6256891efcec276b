//! The errors of the forecasts, and whether they meet the aims.
//!
//! Two halves of the rounds are held against each other as a forecast is held against all of them,
//! which shows what the host alone does to the errors.

use super::experiment::Measured;
use crate::harness::product::Forecast;
use crate::measure::series::{Series, verdict};

/// What stands for a point's figure: the forecast of a model, or the median of some rounds.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Full,
    Means,
    All,
    Odd,
    Even,
    Early,
    Late,
}

impl Source {
    pub const JUDGED: [Self; 4] = [Self::Full, Self::Means, Self::Odd, Self::Early];

    fn truth(self) -> Self {
        match self {
            Self::Odd => Self::Even,
            Self::Early => Self::Late,
            _ => Self::All,
        }
    }

    pub fn includes(self, round: u32, rounds: u32) -> bool {
        match self {
            Self::Full | Self::Means => false,
            Self::All => true,
            Self::Odd | Self::Even => (round % 2 == 1) == (self == Self::Odd),
            Self::Early | Self::Late => (2 * round <= rounds) == (self == Self::Early),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    Throughput,
    /// The utilization of the server's core, and of the other.
    App,
    Support,
    Mean,
    P95,
}

impl Figure {
    pub fn measured(self, Measured { server, report, .. }: &Measured) -> Option<f64> {
        let others = report.processes.iter().filter(|it| it.0 != server);
        match self {
            Self::Throughput => report.throughput,
            Self::App => report.processes.get(server)?.busy_cores,
            Self::Support => others.map(|it| it.1.busy_cores).sum(),
            Self::Mean => report.response.mean_ns,
            Self::P95 => report.response.p95_ns,
        }
    }

    fn forecast(self, forecast: &Forecast) -> Option<f64> {
        match self {
            Self::Throughput => forecast.throughput,
            Self::App => forecast.utilization("app"),
            Self::Support => forecast.utilization("database"),
            Self::Mean => forecast.response.mean_ns,
            Self::P95 => forecast.response.p95_ns,
        }
    }
}

/// One point's forecasts and measurements.
pub struct Row<'a> {
    pub label: String,
    pub full: Option<Forecast>,
    pub means: Option<Forecast>,
    pub measured: &'a [Measured],
    /// Of the whole experiment.
    pub rounds: u32,
}

impl Row<'_> {
    pub fn is_top(&self) -> bool {
        self.label.ends_with("-top")
    }

    pub fn is_change(&self) -> bool {
        self.is_top() && !["usual-top", "unreplicated-top"].contains(&self.label.as_str())
    }

    pub fn forecast(&self, source: Source) -> Option<&Forecast> {
        match source {
            Source::Full => self.full.as_ref(),
            Source::Means => self.means.as_ref(),
            _ => None,
        }
    }

    pub fn series(&self, source: Source, figure: Figure) -> Series {
        let rounds = self.measured.iter().filter(|it| source.includes(it.round, self.rounds));
        rounds.filter_map(|it| figure.measured(it)).collect()
    }

    /// `None` if it is missing, or the forecast is unstable.
    pub fn value(&self, source: Source, figure: Figure) -> Option<f64> {
        match self.forecast(source) {
            Some(forecast) => figure.forecast(forecast),
            None => Some(self.series(source, figure).median()).filter(|it| !it.is_nan()),
        }
    }

    /// In percent, or in points for a utilization.
    pub fn error(&self, source: Source, figure: Figure) -> Option<f64> {
        let said = self.value(source, figure)?;
        let truth = self.value(source.truth(), figure).filter(|&it| it != 0.0)?;
        Some(100.0 * if figure == Figure::App { said - truth } else { said / truth - 1.0 })
    }

    /// Of rounds, by the simulator's own rule: the pool, which is full, unless a core is 95% busy.
    pub fn limit(&self, source: Source) -> Option<&str> {
        if let Some(forecast) = self.forecast(source) {
            return Some(forecast.bottleneck.as_ref()?.name.trim_start_matches("replication-"));
        }
        let (app, support) =
            (self.value(source, Figure::App)?, self.value(source, Figure::Support)?);
        Some(match app.max(support) {
            ..0.95 => "connections",
            _ if app >= support => "app",
            _ => "database",
        })
    }

    pub fn names_limit_rightly(&self, source: Source) -> bool {
        self.limit(source).is_some() && self.limit(source) == self.limit(source.truth())
    }

    /// The change in top throughput, in percent.
    pub fn change(&self, source: Source, rows: &[Row]) -> Option<f64> {
        let base = if self.label == "replication-top" { "unreplicated-top" } else { "usual-top" };
        let from = rows.iter().find(|it| it.label == base)?.value(source, Figure::Throughput)?;
        Some(100.0 * (self.value(source, Figure::Throughput)? / from - 1.0))
    }

    pub fn changes_rightly(&self, source: Source, rows: &[Row]) -> bool {
        let changes = self.change(source, rows).zip(self.change(source.truth(), rows));
        changes.is_some_and(|(said, truth)| said * truth > 0.0)
    }
}

pub struct Aim {
    pub name: &'static str,
    pub figure: Figure,
    pub points: fn(&Row) -> bool,
    /// Whether it is about the median error, and not the worst.
    pub is_median: bool,
    pub most: f64,
}

/// The traced load is no forecast, so it does not count.
fn is_open(row: &Row) -> bool {
    !row.is_top() && row.label != "usual-30"
}

fn is_light(row: &Row) -> bool {
    is_open(row) && !row.label.ends_with("-85")
}

#[rustfmt::skip]
pub const AIMS: [Aim; 5] = [
    Aim { name: "utilization, worst, in points", figure: Figure::App, points: is_open, is_median: false, most: 3.0 },
    Aim { name: "top throughput, worst, %", figure: Figure::Throughput, points: |it| it.is_top(), is_median: false, most: 5.0 },
    Aim { name: "mean response up to 70% load, median, %", figure: Figure::Mean, points: is_light, is_median: true, most: 10.0 },
    Aim { name: "the same, worst, %", figure: Figure::Mean, points: is_light, is_median: false, most: 20.0 },
    Aim { name: "p95 up to 70% load, worst, %", figure: Figure::P95, points: is_light, is_median: false, most: 20.0 },
];

impl Aim {
    /// A point with no figure counts as worse than any other.
    pub fn judge(&self, source: Source, rows: &[Row]) -> String {
        const NO_FIGURE: f64 = 1e12;
        let rows = rows.iter().filter(|row| (self.points)(row));
        let errors: Vec<_> = rows
            .map(|it| (it.error(source, self.figure).map_or(NO_FIGURE, f64::abs), it))
            .collect();
        let all: Series = errors.iter().map(|it| it.0).collect();
        let error = if self.is_median { all.median() } else { all.most() };
        let mut text =
            if error < NO_FIGURE / 4.0 { format!("{error:.1}") } else { "no figure".into() };
        if source.truth() == Source::All {
            text += &format!(", {}", verdict(error <= self.most));
        }
        let within = errors.iter().filter(|it| it.0 <= self.most).count();
        if source == Source::Full
            && !self.is_median
            && within < errors.len()
            && let Some((_, worst)) = errors.iter().rfind(|it| it.0 == error)
        {
            text += &format!(" at `{}`; {within} of {} met", worst.label, errors.len());
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn round(round: u32, mean: f64) -> Measured {
        let report = json!({"sent": 1, "errors": 0, "measured": 1, "response": {"mean_ns": mean},
            "transactions": {}, "processes": {}});
        Measured { round, server: "usual".into(), report: from_value(report).unwrap() }
    }

    #[test]
    fn an_unstable_forecast_misses_the_aim_and_the_control_does_not_count() {
        let measured = [round(1, 90.0), round(2, 100.0), round(3, 130.0)];
        let row = |label: &str, mean: Option<f64>| {
            let full = from_value(json!({"response": {"mean_ns": mean}, "nodes": {}})).unwrap();
            Row { label: label.into(), full, means: None, measured: &measured, rounds: 3 }
        };
        let rows = [
            row("usual-15", Some(104.0)),
            row("usual-30", Some(900.0)),
            row("usual-50", Some(92.0)),
            row("usual-70", None),
        ];
        let [_, _, median, worst, _] = &AIMS;
        assert_eq!(median.judge(Source::Full, &rows), "8.0, met");
        assert_eq!(worst.judge(Source::Full, &rows), "no figure, missed at `usual-70`; 2 of 3 met");
        assert_eq!(worst.judge(Source::Means, &rows), "no figure, missed");
        assert_eq!(worst.judge(Source::Odd, &rows), "10.0");
    }
}
