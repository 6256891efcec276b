//! The stage that writes the tables, in Markdown.

use std::fs;

use anyhow::Result;
use camino::Utf8Path;

use super::aims::{self, Figure, MEAN, P95};
use super::experiment::{Basis, Experiment, Rounds};
use super::predict::{self, Capacity, Forecasts};

pub const FILE: &str = "tables.md";
const BASES: [&str; 2] = ["30% load", "a ramp from 10% to 60%"];

pub fn stage(out: &Utf8Path) -> Result<()> {
    let it = Experiment::read(out)?;
    let both = [predict::read(out, Basis::Steady)?, predict::read(out, Basis::Ramp)?];
    let compilers = 100.0 * it.median(Rounds::All, |round| round.compilers);
    let text = format!(
        "## {}\n\n{}. {} rounds, in which the compilers took {compilers:.0}% of a core.\n\n{}\n{}\n",
        it.subject,
        it.machine,
        it.rounds.len(),
        verdicts(&it, &both),
        points(&it, &both)
    );
    print!("{text}");
    Ok(fs::write(out.join(FILE), text)?)
}

fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: String| format!("| {cells} |\n");
    let rows = rows.into_iter().map(|cells| line(cells.join(" | "))).collect::<String>();
    format!("{}|{}\n{rows}", line(headings.join(" | ")), "---|".repeat(headings.len()))
}

fn verdicts(it: &Experiment, [steady, ramp]: &[Forecasts; 2]) -> String {
    let rows = BASES.into_iter().zip([aims::of_steady_load(it, steady), aims::of_ramp(it, ramp)]);
    let rows = rows.flat_map(|(basis, rows)| {
        rows.into_iter()
            .map(|it| vec![basis.into(), it.aim.into(), it.result, it.noise, it.verdict.into()])
    });
    table(&["from", "aim", "result", "odd rounds against even", "verdict"], rows)
}

fn points(it: &Experiment, both: &[Forecasts; 2]) -> String {
    let top = it.top(Rounds::All);
    let micros = |nanos: f64| format!("{:.0}", nanos / 1e3);
    let millis = |nanos: f64| match nanos.is_finite() {
        true => format!("{:.2}", nanos / 1e6),
        false => "unstable".to_owned(),
    };
    let mut rows = Vec::new();
    for (name, figure) in [("mean, ms", MEAN), ("p95, ms", P95)] {
        for (point, (_, rate)) in it.loads.iter().enumerate() {
            let load = format!("{rate:.0} a second, {:.0}%", 100.0 * rate / top);
            let cpu = micros(it.median(Rounds::All, |round| round.points[point].cpu_ns));
            let truth = measured(|rounds| millis(figure.truth(it, point, rounds)));
            let forecasts = both.iter().map(|it| forecast(it, point, figure).map(millis));
            rows.push(
                [load, cpu, name.into(), truth].into_iter().chain(forecasts.map(ranged)).collect(),
            );
        }
    }
    let cpu = micros(it.median(Rounds::All, |round| round.top.cpu_ns));
    let truth = measured(|rounds| format!("{:.0}", it.top(rounds)));
    let saturation = |name: &str, tops: [&Capacity; 2]| {
        let tops = tops.map(|&Capacity { top_throughput, top_throughput_range: [low, high] }| {
            ranged([top_throughput, low, high].map(|rate| format!("{rate:.0}")))
        });
        [name.into(), cpu.clone(), "a second".into(), truth.clone()]
            .into_iter()
            .chain(tops)
            .collect()
    };
    rows.push(saturation("saturation", both.each_ref().map(|it| &it.capacity)));
    rows.push(saturation("the same, from all rounds", both.each_ref().map(|it| &it.of_all_rounds)));
    let [steady, ramp] = BASES.map(|basis| format!("from {basis}"));
    table(&["load", "CPU of a request, µs", "figure", "measured (odd, even)", &steady, &ramp], rows)
}

/// The centre, and the ends of the range.
fn forecast(it: &Forecasts, point: usize, figure: Figure) -> [f64; 3] {
    let [low, high] = figure.range(&it.points[point]);
    [(figure.forecast)(&it.points[point].response).unwrap_or(f64::INFINITY), low, high]
}

fn ranged([centre, low, high]: [String; 3]) -> String {
    format!("{centre} ({low} to {high})")
}

fn measured(shown: impl Fn(Rounds) -> String) -> String {
    format!("{} ({}, {})", shown(Rounds::All), shown(Rounds::Odd), shown(Rounds::Even))
}
