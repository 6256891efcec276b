//! The forecast: the load curve, with the objective and the measured point.

use tracecast_simulator::{self as simulator, CurvePoint, Response};

use crate::Time;
use crate::analysis::capacity::CapacityReport;
use crate::format::{grouped, number, or_missing, percent};
use crate::view::Column::{Figure, Label};
use crate::view::report::axis::{self, Axis};
use crate::view::report::paint::Paint;
use crate::view::report::plot::Plot;
use crate::view::report::section::warning;
use crate::view::report::{Html, Section};

/// The forecast, or why there is none.
pub type Forecast = Result<CapacityReport, String>;

const TIMES: [&str; 5] = ["mean", "p50", "p90", "p95", "p99"];
/// The places of those that get a line.
const DRAWN: [usize; 3] = [0, 2, 4];

fn times(it: &Response) -> [Option<Time>; TIMES.len()] {
    [it.mean_ns, it.p50_ns, it.p90_ns, it.p95_ns, it.p99_ns].map(|ns| ns.map(|ns| Time(ns as f64)))
}

fn rate(rate: f64) -> String {
    if rate < 100.0 { number(rate) } else { grouped(rate.round() as u64) }
}

pub fn finding(forecast: &Forecast) -> Option<Html> {
    let report = forecast.as_ref().ok()?;
    let doubts = match report.warnings.len() {
        0 => Html::default(),
        _ => html!(r##"Mind the forecast's <a href="#capacity">warnings</a>."##),
    };
    Some(html!("{} {}", verdict(report), doubts))
}

fn verdict(CapacityReport { objective, base, measured, .. }: &CapacityReport) -> Html {
    let mut text = Vec::from_iter(objective.as_ref().map(|objective| match &base.limit {
        Some(limit) => {
            let [low, high] = limit.load_range.map(rate);
            let range = if low == high { low } else { format!("{low} to {high}") };
            html!("{} should hold up to <b>{} requests a second</b>.", Html::code(objective), range)
        }
        None => html!("{} is <b>never met</b>, however light the load.", Html::code(objective)),
    }));
    let limit = base.bottleneck.as_ref().map(|it| format!(", limited by {it}").replace('`', ""));
    text.push(html!(
        "The server should saturate at <b>{} requests a second</b>{}.",
        rate(base.top_throughput),
        limit.unwrap_or_default()
    ));
    text.extend(measured.as_ref().map(|it| {
        let share = percent(it.throughput / base.top_throughput);
        html!("It was traced at {} a second, {} of that.", rate(it.throughput), share)
    }));
    text.into_iter().collect()
}

pub fn section(forecast: &Forecast) -> Section {
    let mut section = Section::new("capacity", "Capacity");
    let report = match forecast {
        Ok(report) => report,
        Err(why) => {
            return section.missing(
                format!("There is no forecast: {why}. It takes a trace of a warm server under a steady load:"),
                &["tracecast record PID -d 60s -o shop.tct", "tracecast report shop.tct --slo 'p90<20ms'"],
            );
        }
    };
    section.paragraph(verdict(report));
    report.warnings.iter().for_each(|it| section.add(warning(it)));
    if let Some(plot) = curve(report) {
        section.heading("Response time by load");
        section.add(plot.html());
        section.note("The lines are simulated. The dots are what the trace measured.");
    }
    if report.objective.is_none() {
        let flag = Html::code("--slo 'p90<20ms'");
        section.note(html!(
            "With an objective, such as {}, the report finds the highest load that meets it.",
            flag
        ));
    }
    table(&mut section, &report.base.curve);
    section
}

fn curve(CapacityReport { objective, base, measured, .. }: &CapacityReport) -> Option<Plot> {
    let terms = objective.iter().flat_map(|it| &it.terms).filter(|it| it.transaction.is_none());
    let bounds = Vec::from_iter(terms.filter_map(|term| {
        use simulator::Figure::*;
        let place = [Mean, P50, P90, P95, P99].iter().position(|it| *it == term.figure)?;
        Some((place, Time(term.bound)))
    }));
    let mut drawn = Vec::from_iter(DRAWN.into_iter().chain(bounds.iter().map(|(place, _)| *place)));
    drawn.sort_unstable();
    drawn.dedup();

    let stable = || base.curve.iter().filter(|point| point.stable);
    let responses = stable().map(|it| &it.response).chain(measured.iter().map(|it| &it.response));
    let all = responses.flat_map(|it| drawn.iter().filter_map(|&place| times(it)[place]));
    let all = all.chain(bounds.iter().map(|(_, bound)| *bound)).map(|time| (time, time));
    let (low, high) = all.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    let most = measured.iter().map(|it| it.throughput).fold(base.top_throughput, f64::max);
    let (x, y) = (Axis::up_to(most, axis::count), Axis::logarithmic(low.0, high.0, axis::time));

    let mut plot = Plot::new("Response time by load", x, y).along("requests a second");
    for (index, &place) in drawn.iter().enumerate() {
        let paint = Paint::series(index, TIMES[place]);
        let points = stable().filter_map(|it| Some((it.load, times(&it.response)[place]?.0)));
        plot.line(paint.clone(), points);
        if let Some((it, time)) =
            measured.as_ref().and_then(|it| Some((it, times(&it.response)[place]?)))
        {
            plot.point(
                paint,
                (it.throughput, time.0),
                format!("measured {}: {time}", TIMES[place]),
            );
        }
    }
    for (place, bound) in bounds {
        plot.level(bound.0, format!("objective: {} under {bound}", TIMES[place]));
    }
    plot.upright(base.top_throughput, "saturated");
    base.limit.iter().for_each(|it| plot.upright(it.load, "objective met"));
    measured.iter().for_each(|it| plot.upright(it.throughput, "measured"));
    Some(plot)
}

fn table(section: &mut Section, curve: &[CurvePoint]) {
    let Some(first) = curve.first() else { return };
    let busy =
        Vec::from_iter(first.nodes.keys().chain(first.pools.keys()).map(|it| format!("{it} busy")));
    let mut columns = vec![Figure("requests a second")];
    columns.extend(TIMES.map(Figure));
    columns.extend(busy.iter().map(|heading| Figure(heading)));
    columns.extend(first.meets_objective.map(|_| Label("objective")));
    let rows = curve.iter().map(|point| {
        let mut row = vec![rate(point.load)];
        row.extend(times(&point.response).map(or_missing));
        if !point.stable {
            row[1] = "unstable".to_owned();
        }
        row.extend(point.nodes.values().chain(point.pools.values()).copied().map(percent));
        row.extend(point.meets_objective.map(|met| if met { "met" } else { "missed" }.to_owned()));
        row
    });
    section.heading("The same in figures");
    section.table(&columns, rows);
}
