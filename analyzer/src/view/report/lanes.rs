//! Rows of bars over one axis: stacked bars, waterfalls and timelines.

use askama::Template;

use super::Html;
use super::axis::{self, Axis, Place};
use super::paint::{Paint, legend};

/// More rows than this get the axis above them too.
const FEW_LANES: usize = 24;

#[derive(Template)]
#[template(path = "lanes.html")]
pub struct Lanes {
    axis: Axis,
    lanes: Vec<Lane>,
}

struct Lane {
    label: Html,
    /// Stands to the right of the bars.
    figure: String,
    spans: Vec<Span>,
}

struct Span {
    paint: Paint,
    left: Place,
    width: Place,
    height: Option<Place>,
    title: String,
}

impl Lanes {
    pub fn new(axis: Axis) -> Self {
        Self { axis, lanes: Vec::new() }
    }

    /// For stacked bars that each fill the width.
    pub fn of_shares() -> Self {
        Self::new(Axis::between(0.0, 1.0, axis::share))
    }

    /// Begins a row.
    pub fn lane(&mut self, label: impl Into<Html>, figure: impl ToString) {
        self.lanes.push(Lane {
            label: label.into(),
            figure: figure.to_string(),
            spans: Vec::new(),
        });
    }

    /// Adds a bar to the last row.
    pub fn span(&mut self, paint: Paint, period: (f64, f64), title: String) {
        self.add(paint, period, None, title);
    }

    /// The same for a bar that has only a share of the row's height.
    pub fn level(&mut self, paint: Paint, period: (f64, f64), share: f64, title: String) {
        self.add(paint, period, Some(Place((share.min(1.0) * 100.0).ceil())), title);
    }

    /// Fills the last row with bars end to end, each with its size and its title.
    pub fn stack(&mut self, parts: impl IntoIterator<Item = (Paint, f64, String)>) {
        let mut start = 0.0;
        for (paint, size, title) in parts.into_iter().filter(|(_, size, _)| *size > 0.0) {
            self.span(paint, (start, start + size), title);
            start += size;
        }
    }

    fn add(&mut self, paint: Paint, (from, to): (f64, f64), height: Option<Place>, title: String) {
        let (left, right) = (self.axis.place(from), self.axis.place(to));
        if let Some(lane) = self.lanes.last_mut() {
            lane.spans.push(Span { paint, left, width: Place(right.0 - left.0), height, title });
        }
    }

    pub fn html(&self) -> Html {
        let paints = self.lanes.iter().flat_map(|lane| &lane.spans).map(|span| &span.paint);
        html!("{}{}", legend(paints), Html::of(self))
    }
}
