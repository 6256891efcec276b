//! The right side of a change: a new value, a step such as `+5ms`, or a factor such as `x2`.

use std::time::Duration;

use tracecast_text::parse_duration;

use crate::model::nanos;

#[derive(Clone, Copy)]
pub(super) struct Value<'a>(pub &'a str);

impl Value<'_> {
    pub fn number(self, old: f64) -> Result<f64, String> {
        self.relative_to(old, plain)
    }

    pub fn whole(self, old: u32) -> Result<u32, String> {
        let new = self.number(old.into())?;
        let is_whole = new.fract() == 0.0 || self.factor().is_ok();
        match is_whole && (0.0..=u32::MAX.into()).contains(&new) {
            true => Ok(new.round() as u32),
            false => Err(format!("`{}` gives {new}; give a whole number from 1 up", self.0)),
        }
    }

    pub fn set_whole(self, field: &mut u32) -> Result<(), String> {
        self.whole(*field).map(|new| *field = new)
    }

    /// Never below 0.
    pub fn time(self, old: Duration) -> Result<Duration, String> {
        let read = |text: &str| parse_duration(text).map(nanos).map_err(|why| why.to_string());
        Ok(Duration::from_nanos(self.relative_to(nanos(old), read)?.round() as u64))
    }

    /// From `x2`, `2x` or `200%`.
    pub fn factor(self) -> Result<f64, String> {
        const TIMES: [char; 3] = ['x', '*', '×'];
        let times = self.0.strip_prefix(TIMES).or_else(|| self.0.strip_suffix(TIMES));
        match (times, self.0.strip_suffix('%')) {
            (Some(factor), _) => plain(factor),
            (None, Some(percent)) => plain(percent).map(|percent| percent / 100.0),
            (None, None) => Err(format!("`{}` is no factor; write one as x0.5 or 50%", self.0)),
        }
    }

    /// Whether it multiplies the old value, as `x2` and `+10%` do.
    pub fn scales(self) -> bool {
        self.0.ends_with('%') || self.factor().is_ok()
    }

    /// What `+5ms` adds.
    pub fn added_time(self) -> Option<Duration> {
        parse_duration(self.0.strip_prefix('+')?.trim()).ok()
    }

    pub fn switch(self) -> Result<bool, String> {
        match self.0.to_ascii_lowercase().as_str() {
            "on" | "true" | "yes" => Ok(true),
            "off" | "false" | "no" | "none" => Ok(false),
            _ => Err(format!("`{}` is neither on nor off; write one of them", self.0)),
        }
    }

    fn relative_to(self, old: f64, read: fn(&str) -> Result<f64, String>) -> Result<f64, String> {
        let step = |text: &str| match text.strip_suffix('%') {
            Some(percent) => plain(percent).map(|percent| old * percent / 100.0),
            None => read(text.trim()),
        };
        match (self.0.strip_prefix('+'), self.0.strip_prefix('-'), self.factor()) {
            (Some(more), ..) => Ok(old + step(more)?),
            (_, Some(less), _) => Ok(old - step(less)?),
            (.., Ok(factor)) => Ok(old * factor),
            _ => read(self.0),
        }
    }
}

fn plain(text: &str) -> Result<f64, String> {
    let number = text.trim().replace('_', "").parse::<f64>().ok();
    (number
        .filter(|number| number.is_finite() && text.trim().starts_with(|c| c != '+' && c != '-')))
    .ok_or_else(|| format!("`{text}` is no number; write one as 4, +2 or x1.5"))
}
