//! Response times over the recording, with the load beneath them.

use std::ops::Range;

use anyhow::Result;
use askama::Template;

use crate::Time;
use crate::analysis::heat_map::{HeatMap, Load, ROWS_IN_DECADE};
use crate::collect::Doing;
use crate::format::{number, percent, quantity};
use crate::input::names::Names;
use crate::view::report::axis::{self, Axis};
use crate::view::report::paint::Paint;
use crate::view::report::plot::Plot;
use crate::view::report::{Figures, Html, Section, heat_map};

/// So that the axis has two powers of ten on it.
const FEWEST_ROWS: u16 = 2 * ROWS_IN_DECADE;

#[derive(Template)]
#[template(path = "time.html")]
struct Markup {
    map: Html,
    /// Each under its title.
    strips: Vec<(&'static str, Html)>,
    step: Time,
    data: Html,
}

/// Where the script says which requests a section is narrowed to.
pub fn narrowed() -> Html {
    html!(r#"<p class="narrowed" hidden></p>"#)
}

pub fn section(names: &Names, Figures { heat_map: map, summary, .. }: &Figures) -> Result<Section> {
    let mut section = Section::new("time", "Time");
    let rows = map.cells.iter().map(|(key, _)| key.row);
    let Some((low, high)) = rows.clone().min().zip(rows.max()) else {
        return Ok(super::without_requests(section));
    };
    let low = low.saturating_sub(FEWEST_ROWS.saturating_sub(high - low) / 2 + 1);
    let rows = low..(high + 2).max(low + FEWEST_ROWS);
    let columns = map.load.iter().take_while(|it| it.requests == 0).count()..map.load.len();

    let x = Axis::between(at(map, columns.start), at(map, columns.end), axis::time);
    let [low, high] = [rows.start, rows.end].map(|it| f64::from(it) / f64::from(ROWS_IN_DECADE));
    let canvas = html!(
        r#"<canvas tabindex="0" role="application" aria-label="Heat map. Arrows move, Shift with an arrow selects, Escape clears."></canvas>"#
    );
    let plot = Plot::new("Response times", x, Axis::of_powers(low, high, axis::time)).over(canvas);
    section.add(Html::of(&Markup {
        map: plot.html(),
        strips: strips(map, columns.clone(), x),
        step: map.step,
        data: heat_map::data(names, map, columns, rows)?,
    }));
    let shown: u64 = map.cells.iter().map(|(_, cell)| cell.requests).sum();
    let others = summary.tally.counts.requests.saturating_sub(shown);
    if others > 0 {
        section.note(format!(
            "The map leaves out {} that did not end, lost a fragment, ran while tracing made the JVM compile, or ran as a job.",
            quantity(others, "request")
        ));
    }
    Ok(section)
}

fn at(map: &HeatMap, column: usize) -> f64 {
    (map.start + map.step * column as f64).0
}

fn strips(map: &HeatMap, columns: Range<usize>, x: Axis) -> Vec<(&'static str, Html)> {
    type Label = fn(f64) -> String;
    let strip = |title, paint: Paint, labels: [Label; 2], of: fn(&Load) -> Option<f64>| {
        let values = columns.clone().filter_map(|column| Some((column, of(&map.load[column])?)));
        let most = values.clone().map(|(_, value)| value).reduce(f64::max)?;
        let y = Axis::up_to(if most > 0.0 { most } else { 0.01 }, labels[0]);
        let mut plot = Plot::new(title, x, y).strip();
        for (column, value) in values.filter(|(_, value)| *value > 0.0) {
            plot.bar(&paint, (at(map, column), at(map, column + 1)), value, labels[1](value));
        }
        Some((title, plot.html()))
    };
    let strips = [
        strip("All requests a second", Paint::grey(""), [axis::count, number], |it| {
            Some(it.requests as f64 / it.length.seconds())
        }),
        strip(
            "The process's CPU time, in cores",
            Paint::from(Doing::Cpu),
            [axis::count, number],
            |it| it.process_cpu?.share_of(it.length),
        ),
        strip("Time in GC pauses", Paint::from(Doing::GcPause), [axis::share, percent], |it| {
            it.paused.share_of(it.length)
        }),
    ];
    strips.into_iter().flatten().collect()
}
