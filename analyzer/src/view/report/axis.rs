//! Maps values to places along one side of a chart.

use std::fmt;

use crate::Time;
use crate::format::grouped;

/// An axis is cut into at most this many steps, which a narrow window has room for.
const MOST_STEPS: f64 = 5.0;

/// A place in percent of a chart's side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place(pub f64);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", (self.0 * 100.0).round() / 100.0)
    }
}

#[derive(Clone, Copy)]
pub struct Axis {
    low: f64,
    high: f64,
    is_logarithmic: bool,
    label: fn(f64) -> String,
}

impl Axis {
    pub fn between(low: f64, high: f64, label: fn(f64) -> String) -> Self {
        Self { low, high: if high > low { high } else { low + 1.0 }, is_logarithmic: false, label }
    }

    /// From zero to a round value that is at least `most`.
    pub fn up_to(most: f64, label: fn(f64) -> String) -> Self {
        let axis = Self::between(0.0, most, label);
        Self { high: (axis.high / axis.step()).ceil() * axis.step(), ..axis }
    }

    /// Over whole powers of ten.
    pub fn logarithmic(low: f64, high: f64, label: fn(f64) -> String) -> Self {
        let low = low.max(1.0).log10().floor();
        Self { low, high: high.log10().ceil().max(low + 1.0), is_logarithmic: true, label }
    }

    /// Between two exponents of ten.
    pub fn of_powers(low: f64, high: f64, label: fn(f64) -> String) -> Self {
        Self { low, high, is_logarithmic: true, label }
    }

    /// A value beyond either end is put at that end.
    pub fn place(&self, value: f64) -> Place {
        self.place_scaled(if self.is_logarithmic { value.max(1.0).log10() } else { value })
    }

    pub fn ticks(&self) -> Vec<(Place, String)> {
        let step = if self.is_logarithmic { self.step().ceil() } else { self.step() };
        let [first, last] = [(self.low / step).ceil(), (self.high / step + 1e-9).floor()];
        let tick = |scaled: f64| {
            let value = if self.is_logarithmic { 10_f64.powf(scaled) } else { scaled };
            (self.place_scaled(scaled), (self.label)(value))
        };
        (first as i64..=last as i64).map(|index| tick(index as f64 * step)).collect()
    }

    fn place_scaled(&self, scaled: f64) -> Place {
        Place(((scaled - self.low) / (self.high - self.low) * 100.0).clamp(0.0, 100.0))
    }

    fn step(&self) -> f64 {
        let least = (self.high - self.low) / MOST_STEPS;
        let power = 10_f64.powf(least.log10().floor());
        [1.0, 2.0, 5.0].into_iter().find(|it| it * power >= least).unwrap_or(10.0) * power
    }
}

/// A round time, with all the digits that it needs and no more.
pub fn time(nanos: f64) -> String {
    let units = [(Time::SECOND.0, "s"), (1e6, "ms"), (1e3, "us"), (1.0, "ns")];
    let unit = units.into_iter().find(|(size, _)| nanos.round() >= *size);
    unit.map_or_else(|| count(0.0), |(size, unit)| format!("{} {unit}", count(nanos / size)))
}

pub fn count(value: f64) -> String {
    let value = (value * 1e4).round() / 1e4;
    if value.fract() == 0.0 { grouped(value as u64) } else { value.to_string() }
}

pub fn share(value: f64) -> String {
    format!("{}%", count(value * 100.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(axis: Axis) -> String {
        Vec::from_iter(axis.ticks().iter().map(|(at, label)| format!("{label}@{at}"))).join(" ")
    }

    #[test]
    fn ticks_are_round_and_few() {
        assert_eq!(ticks(Axis::up_to(1.3e6, time)), "0@0 500 us@33.33 1 ms@66.67 1.5 ms@100");
        assert_eq!(ticks(Axis::between(52e9, 77e9, time)).split('@').next(), Some("55 s"));
        assert_eq!(
            ticks(Axis::logarithmic(3e3, 2e5, time)),
            "1 us@0 10 us@33.33 100 us@66.67 1 ms@100"
        );
        assert!(ticks(Axis::up_to(0.0, share)).ends_with("100%@100"));
    }
}
