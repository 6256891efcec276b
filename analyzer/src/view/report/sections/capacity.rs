//! The forecast: its range and its assumptions, and the load curve with the measured point.

use tracecast_simulator::{self as simulator, Assumption, CurvePoint, LoadUnit, Response};

use crate::Time;
use crate::analysis::capacity::CapacityReport;
use crate::format::ranges::{rate_range, rate_within};
use crate::view::forecast::{assumption, likely_limit, limit, load, unit};
use crate::view::report::axis::{self, Axis};
use crate::view::report::paint::Paint;
use crate::view::report::plot::Plot;
use crate::view::report::section::warning;
use crate::view::report::{Html, Section};
use crate::view::tables::forecast::{self as tables, TIMES};

/// The forecast, or why there is none.
pub type Forecast = Result<CapacityReport, String>;

/// The places of the times that get a line.
const DRAWN: [usize; 3] = [0, 2, 4];

fn times(it: &Response) -> [Option<Time>; TIMES.len()] {
    tables::times(it).map(|ns| ns.map(|ns| Time(ns as f64)))
}

pub fn finding(forecast: &Forecast) -> Option<Html> {
    let report = forecast.as_ref().ok()?;
    let doubts = match report.warnings.len() {
        0 => Html::default(),
        _ => html!(r##"Mind the forecast's <a href="#capacity">warnings</a>."##),
    };
    let assumed = assumptions(report, |it| Html::sentence(&assumption(it)));
    Some(html!("{} {} {}", verdict(report), doubts, assumed))
}

fn verdict(CapacityReport { objective, base, measured, .. }: &CapacityReport) -> Html {
    let mut text = Vec::from_iter(objective.as_ref().map(|objective| match limit(base) {
        Some(range) => {
            let (objective, likely) = (Html::code(objective), likely_limit(base));
            html!("{} should hold up to <b>{} {}</b>{}.", objective, range, unit(base), likely)
        }
        None => html!("{} is <b>never met</b>, however light the load.", Html::code(objective)),
    }));
    let limit = base.bottleneck.as_ref().map(|it| format!(", limited by {it}"));
    text.push(html!(
        "The server should saturate at <b>{} requests a second</b>, most likely {}{}.",
        rate_range(base.top_throughput_range),
        rate_within(base.top_throughput, base.top_throughput_range),
        Html::sentence(&limit.unwrap_or_default())
    ));
    text.extend(measured.as_ref().zip(base.headroom_range).map(|(it, headroom)| {
        let rate = load(LoadUnit::Rate, it.throughput);
        html!(
            "That is {} times the {} a second at which it was traced.",
            rate_range(headroom),
            rate
        )
    }));
    text.into_iter().collect()
}

fn assumptions(report: &CapacityReport, item: impl Fn(&Assumption) -> Html) -> Html {
    let all =
        Vec::from_iter(report.base.assumptions.iter().map(|it| html!("<li>{}</li>", item(it))));
    match all.is_empty() {
        true => Html::default(),
        false => html!(r#"This assumes:<ul class="assumptions">{}</ul>"#, Html::from_iter(all)),
    }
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
    section.add(assumptions(report, |it| {
        let command = it.command.as_ref().map(|it| html!("To remove it: {}", Html::code(it)));
        html!("{} {}", Html::sentence(&assumption(it)), command.unwrap_or_default())
    }));
    report.warnings.iter().for_each(|it| section.add(warning(it)));
    if let Some(plot) = curve(report) {
        section.heading("Response time by load");
        section.add(plot.html());
        section.note("The lines are simulated, and the shades are their ranges. The grey one is that of the top throughput. The dots are what the trace measured.");
    }
    if report.objective.is_none() {
        let flag = Html::code("--slo 'p90<20ms'");
        section.note(html!(
            "With an objective, such as {}, the report finds the highest load that meets it.",
            flag
        ));
    }
    section.heading("The same in figures");
    section.show(tables::curve(&report.base));
    super::suggestions::all(&mut section, &report.suggested);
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
    let lows = base.curve.iter().filter_map(|it| it.response_range.low.as_ref());
    let responses =
        stable().map(|it| &it.response).chain(lows).chain(measured.iter().map(|it| &it.response));
    let all = responses.flat_map(|it| drawn.iter().filter_map(|&place| times(it)[place]));
    let all = all.chain(bounds.iter().map(|(_, bound)| *bound)).map(|time| (time, time));
    let (low, high) = all.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    let most = measured.iter().map(|it| it.throughput).fold(base.top_throughput_range[1], f64::max);
    let (x, y) = (Axis::up_to(most, axis::count), Axis::logarithmic(low.0, high.0, axis::time));

    let mut plot = Plot::new("Response time by load", x, y).along("requests a second");
    for (index, &place) in drawn.iter().enumerate() {
        let paint = Paint::series(index, TIMES[place]);
        let points = stable().filter_map(|it| Some((it.load, times(&it.response)[place]?.0)));
        plot.line(paint.clone(), points);
        plot.band(&paint, &Vec::from_iter(base.curve.iter().filter_map(|it| range(it, place))));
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
    plot.span(base.top_throughput_range);
    plot.upright(base.top_throughput, "saturated");
    base.limit.iter().for_each(|it| plot.upright(it.load, "objective met"));
    measured.iter().for_each(|it| plot.upright(it.throughput, "measured"));
    Some(plot)
}

/// Where one end is unstable, the range is open to the top.
fn range(point: &CurvePoint, place: usize) -> Option<(f64, [f64; 2])> {
    let ends = [&point.response_range.low, &point.response_range.high];
    let [low, high] = ends.map(|end| end.as_ref().and_then(|it| times(it)[place]));
    Some((point.load, [low?.0, high.map_or(f64::MAX, |it| it.0)]))
}
