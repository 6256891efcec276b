//! A chart with two axes. Its marks stretch with the window, and its text does not.

use askama::Template;

use super::Html;
use super::axis::{Axis, Place};
use super::paint::{Paint, legend};

/// A bar that stands for anything at all is at least this high, in percent.
const LOWEST_BAR: f64 = 2.0;
/// What a rule's label may take of a narrow chart's width, in percent.
const LABEL_WIDTH: f64 = 35.0;

#[derive(Template)]
#[template(path = "plot.html")]
pub struct Plot {
    /// What it shows, for those who cannot see it.
    description: String,
    x: Axis,
    y: Axis,
    class: &'static str,
    caption: Option<String>,
    bars: Vec<Bar>,
    lines: Vec<(Paint, String)>,
    bands: Vec<(usize, String)>,
    /// The left edge and the width of each.
    spans: Vec<(Place, Place)>,
    rules: Vec<Rule>,
    points: Vec<Point>,
    /// It fills the area, under all marks.
    ground: Html,
}

struct Bar {
    colour: usize,
    left: Place,
    width: Place,
    height: Place,
    title: String,
}

struct Rule {
    is_upright: bool,
    /// How many lines its label moves down, to stay clear of the earlier ones.
    row: usize,
    at: Place,
    label: String,
}

struct Point {
    paint: Paint,
    x: Place,
    y: Place,
    title: String,
}

impl Plot {
    pub fn new(description: impl ToString, x: Axis, y: Axis) -> Self {
        let (bars, lines, bands, spans, rules, points, ground) = Default::default();
        let description = description.to_string();
        Self {
            description,
            x,
            y,
            class: "",
            caption: None,
            bars,
            lines,
            bands,
            spans,
            rules,
            points,
            ground,
        }
    }

    pub fn small(self) -> Self {
        Self { class: "small", ..self }
    }

    /// One of several low ones that share the horizontal axis of the plot above them.
    pub fn strip(self) -> Self {
        Self { class: "strip", ..self }
    }

    pub fn over(self, ground: Html) -> Self {
        Self { ground, ..self }
    }

    /// Says what the horizontal axis counts.
    pub fn along(self, caption: impl ToString) -> Self {
        Self { caption: Some(caption.to_string()), ..self }
    }

    pub fn bar(&mut self, paint: &Paint, (from, to): (f64, f64), value: f64, title: String) {
        let (left, right) = (self.x.place(from), self.x.place(to));
        let (width, height) =
            (Place(right.0 - left.0), Place(self.y.place(value).0.max(LOWEST_BAR)));
        self.bars.push(Bar { colour: paint.colour, left, width, height, title });
    }

    pub fn line(&mut self, paint: Paint, points: impl IntoIterator<Item = (f64, f64)>) {
        self.lines.push((paint, self.path(points)));
    }

    /// Shades what lies between a low and a high value, for each of some values along the axis.
    pub fn band(&mut self, paint: &Paint, ranges: &[(f64, [f64; 2])]) {
        let low = ranges.iter().map(|&(x, [low, _])| (x, low));
        let high = ranges.iter().rev().map(|&(x, [_, high])| (x, high));
        self.bands.push((paint.colour, self.path(low.chain(high))));
    }

    /// Shades a range of the horizontal axis.
    pub fn span(&mut self, range: [f64; 2]) {
        let [left, right] = range.map(|end| self.x.place(end));
        self.spans.push((left, Place(right.0 - left.0)));
    }

    fn path(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        let place = |(x, y)| format!("{},{}", self.x.place(x), Place(100.0 - self.y.place(y).0));
        Vec::from_iter(points.into_iter().map(place)).join(" ")
    }

    /// Marks a value of the horizontal axis.
    pub fn upright(&mut self, x: f64, label: impl ToString) {
        let at = self.x.place(x);
        let near =
            self.rules.iter().filter(|it| it.is_upright && (it.at.0 - at.0).abs() < LABEL_WIDTH);
        let row =
            if self.class.is_empty() { near.map(|it| it.row + 1).max().unwrap_or(0) } else { 0 };
        self.rules.push(Rule { is_upright: true, row, at, label: label.to_string() });
    }

    /// Marks a value of the vertical axis.
    pub fn level(&mut self, y: f64, label: impl ToString) {
        self.rules.push(Rule {
            is_upright: false,
            row: 0,
            at: self.y.place(y),
            label: label.to_string(),
        });
    }

    pub fn point(&mut self, paint: Paint, (x, y): (f64, f64), title: String) {
        self.points.push(Point { paint, x: self.x.place(x), y: self.y.place(y), title });
    }

    pub fn html(&self) -> Html {
        let lines = self.lines.iter().map(|(paint, _)| paint);
        let paints = Vec::from_iter(lines.chain(self.points.iter().map(|it| &it.paint)));
        if paints.is_empty() {
            Html::of(self)
        } else {
            html!("{}{}", legend(paints), Html::of(self))
        }
    }
}
