//! Repeated measurements of one figure, and the lines that show them.

use statrs::statistics::{Data, Median, Statistics};

/// Its statistics are NaN while it is empty.
#[derive(Clone, Default)]
pub struct Series(Vec<f64>);

impl Series {
    pub fn push(&mut self, figure: f64) {
        self.0.push(figure);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn median(&self) -> f64 {
        Data::new(self.0.clone()).median()
    }

    pub fn least(&self) -> f64 {
        Statistics::min(&self.0)
    }

    pub fn most(&self) -> f64 {
        Statistics::max(&self.0)
    }

    /// The ratio of the medians.
    pub fn over(&self, other: &Self) -> f64 {
        self.median() / other.median()
    }

    /// The ratio of what this and `other` add to `base`.
    pub fn added_over(&self, other: &Self, base: &Self) -> f64 {
        (self.median() - base.median()) / (other.median() - base.median())
    }

    /// An empty one shows nothing.
    pub fn show(&self, label: &str, unit: &str) {
        if !self.is_empty() {
            let (median, least, most, count) =
                (self.median(), self.least(), self.most(), self.len());
            println!(
                "  {label:<44} {median:8.1} {unit:<2}   ({least:.1} to {most:.1}, of {count})"
            );
        }
    }
}

impl FromIterator<f64> for Series {
    fn from_iter<I: IntoIterator<Item = f64>>(figures: I) -> Self {
        Self(Vec::from_iter(figures))
    }
}

pub fn show_figure(label: &str, figure: f64) {
    println!("  {label:<44} {figure:8.2}");
}

pub fn show_goal(label: &str, figure: f64, most: f64) {
    let most_shown = (most * 100.0).round() / 100.0;
    let verdict = verdict(figure <= most);
    println!("  {label:<44} {figure:8.2}      (the goal of at most {most_shown} is {verdict})");
}

/// For a goal that is no figure.
pub fn show_check(label: &str, is_met: bool) {
    let answer = if is_met { "yes" } else { "no" };
    println!("  {label:<44} {answer:>8}      (the goal is {})", verdict(is_met));
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}
