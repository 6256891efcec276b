//! The stage that sets forecasts beside measurements, as tables in Markdown.

use std::fs;

use anyhow::{Result, ensure};
use camino::Utf8Path;

use super::experiment::{Basis, Experiment, Measured};
use super::predict::{FULL, MEANS, read_forecast};
use super::verdicts::{AIMS, Figure, Row, Source};
use crate::measure::series::Series;

/// Prints the tables, and keeps them as `tables.md`.
pub fn stage(out: &Utf8Path) -> Result<()> {
    ensure!(
        out.join("forecast").exists(),
        "{out} holds no forecasts: run the stage `predict` first"
    );
    let experiment = Experiment::read(out)?;
    let rounds = experiment.compilers.len() as u32;
    let mut rows = Vec::new();
    for case in experiment.cases() {
        let (full, means) =
            (read_forecast(out, &case.label, FULL)?, read_forecast(out, &case.label, MEANS)?);
        rows.push(Row { label: case.label, full, means, measured: &case.point.rounds, rounds });
    }
    let relay =
        experiment.latency_ns.map(|it| format!(" The relay adds {:.2} ms.", it as f64 / 1e6));
    let heading =
        format!("## {}\n\n{}.{}\n", experiment.app, experiment.machine, relay.unwrap_or_default());
    let parts = [heading, aims(&rows), open(&rows), saturated(&rows), drift(&experiment, rounds)];
    let text = parts.join("\n") + "\n";
    print!("{text}");
    Ok(fs::write(out.join("tables.md"), text)?)
}

/// The header's cells are joined by ` | ` already.
fn table(header: &str, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rule = "|---".repeat(header.split('|').count());
    let rows: String =
        rows.into_iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {header} |\n{rule}|\n{rows}")
}

fn aims(rows: &[Row]) -> String {
    let line = |name: &str, aim: String, cell: &dyn Fn(Source) -> String| {
        [name.to_owned(), aim].into_iter().chain(Source::JUDGED.map(cell)).collect()
    };
    let tally = |name, counts: fn(&Row) -> bool, is_right: &dyn Fn(&Row, Source) -> bool| {
        let counted = || rows.iter().filter(|row| counts(row));
        let right = |source| counted().filter(|row| is_right(row, source)).count().to_string();
        line(name, counted().count().to_string(), &right)
    };
    let errors = AIMS
        .iter()
        .map(|aim| line(aim.name, aim.most.to_string(), &|source| aim.judge(source, rows)));
    let tallies = [
        tally("limits named rightly", |it| it.is_top(), &|it, source| {
            it.names_limit_rightly(source)
        }),
        tally("changes in the right direction", |it| it.is_change(), &|it, source| {
            it.changes_rightly(source, rows)
        }),
    ];
    let header =
        "error | aim | forecast | by means | odd rounds against even | first half against second";
    table(header, errors.chain(tallies))
}

fn open(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let rate = number(row.value(Source::All, Figure::Throughput), 1.0, 0);
        let figures = [(Figure::App, 100.0, 1), (Figure::Mean, 1e-6, 2), (Figure::P95, 1e-6, 2)];
        let figures =
            figures.into_iter().flat_map(|(it, scale, digits)| beside(row, it, scale, digits));
        [row.label.clone(), rate].into_iter().chain(figures).collect()
    };
    let figures =
        ["utilization, %", "mean, ms", "p95, ms"].map(|it| format!("{it} | forecast | by means"));
    table(
        &format!("point | a second | {}", figures.join(" | ")),
        rows.iter().filter(|it| !it.is_top()).map(line),
    )
}

fn saturated(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let both = [Source::All, Source::Full];
        let cores = |source| {
            [Figure::App, Figure::Support].map(|it| number(row.value(source, it), 100.0, 0))
        };
        let change = |source| row.change(source, rows).filter(|_| row.is_change());
        let mut cells = vec![row.label.clone()];
        cells.extend(beside(row, Figure::Throughput, 1.0, 0));
        cells.extend(both.map(|source| cores(source).join(", ")));
        cells.extend(both.map(|source| row.limit(source).unwrap_or("none").to_owned()));
        cells.extend(
            both.map(|source| change(source).map(|it| format!("{it:+.0}%")).unwrap_or_default()),
        );
        cells
    };
    let figures = ["the two cores, %", "limit", "change"].map(|it| format!("{it} | forecast"));
    let header = format!("saturated | a second | forecast | by means | {}", figures.join(" | "));
    table(&header, rows.iter().filter(|it| it.is_top()).map(line))
}

fn drift(experiment: &Experiment, rounds: u32) -> String {
    let cpu = |it: &Measured| {
        Some((it.round, Figure::App.measured(it)? / Figure::Throughput.measured(it)?))
    };
    let cpu_at = |name: &str| {
        let points = experiment.points.iter().filter(|it| it.name == name);
        points.flat_map(|it| &it.rounds).filter_map(cpu).collect()
    };
    let traced = experiment.traced.get(&Basis::Light).into_iter().flatten();
    let line = |name: &str, figures: Vec<(u32, f64)>, scale, digits| {
        let of = |source: Source| -> Series {
            figures.iter().filter(|it| source.includes(it.0, rounds)).map(|it| it.1).collect()
        };
        let [early, late] =
            [Source::Early, Source::Late].map(|it| number(Some(of(it).median()), scale, digits));
        vec![name.to_owned(), spread(&of(Source::All), scale, digits), early, late]
    };
    let lines = [
        line("a fixed loop, ms", experiment.loops.clone(), 1.0, 1),
        line(
            "CPU time of a traced request at 30%, µs",
            traced.filter_map(|it| cpu(&it.measured)).collect(),
            1e6,
            0,
        ),
        line("the same, untraced", cpu_at("usual-30"), 1e6, 0),
        line("the same at saturation", cpu_at("usual-top"), 1e6, 0),
        line("the compilers, % of a core", experiment.compilers.clone(), 100.0, 1),
    ];
    table(&format!("drift | {rounds} rounds | first half | second half"), lines)
}

/// The measured figure, and each model's with its error.
fn beside(row: &Row, figure: Figure, scale: f64, digits: usize) -> [String; 3] {
    let said = |source| {
        let value = number(row.value(source, figure), scale, digits);
        match row.error(source, figure) {
            Some(error) if figure == Figure::App => format!("{value} ({error:+.1})"),
            Some(error) => format!("{value} ({error:+.0}%)"),
            None if row.forecast(source).is_some() && row.value(source, figure).is_none() => {
                "unstable".into()
            }
            None => value,
        }
    };
    [
        spread(&row.series(Source::All, figure), scale, digits),
        said(Source::Full),
        said(Source::Means),
    ]
}

fn spread(series: &Series, scale: f64, digits: usize) -> String {
    let [median, least, most] =
        [series.median(), series.least(), series.most()].map(|it| number(Some(it), scale, digits));
    if series.is_empty() { median } else { format!("{median} ({least} to {most})") }
}

fn number(value: Option<f64>, scale: f64, digits: usize) -> String {
    value.filter(|it| !it.is_nan()).map_or("none".into(), |it| format!("{:.digits$}", it * scale))
}
