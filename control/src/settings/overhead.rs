//! The settings that trade detail for a lower cost: `budget`, `interval`, `sample`, `slow` and
//! `timing`.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::{Probes, Settings, Task, Timing};
use crate::{format_duration, parse_duration};

pub(super) const TIMINGS: [(&str, Timing); 2] =
    [("full", Timing::Full), ("sampled", Timing::Sampled)];

const OFF: &str = "off";
/// With `slow` or `task=memory` alone: enough for profiles on a run that is long enough to need it.
const SMALL_SAMPLE: u32 = 100;
const LARGEST_SAMPLE: u32 = 1_000_000;
const INTERVALS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_secs(10);

impl Settings {
    /// The budget, unless other settings leave the agent nothing to give up.
    pub fn budget_in_force(&self) -> Option<f64> {
        self.budget
            .filter(|_| !self.exact && self.phase.is_empty() && self.probes == Probes::Bytecode)
    }

    /// One request in this many keeps its calls as a random sample, if the budget allows.
    pub fn one_in(&self) -> u32 {
        let wants_few = self.slow.is_some() || self.task == Task::Memory && !self.exact;
        self.sample.unwrap_or(if wants_few { SMALL_SAMPLE } else { 1 })
    }

    /// Whether the roots' callees are found by following calls, and nothing else is traced.
    pub fn reveals(&self) -> bool {
        !self.root.is_empty()
            && self.include.is_empty()
            // What is found in time varies from run to run, and counts must not.
            && !self.bytecodes
            && self.task.follows_requests()
            && self.probes == Probes::Bytecode
    }

    pub(super) fn check_sampling(&self) -> Result<(), &'static str> {
        match self.one_in() > 1 {
            true if self.exact => Err(
                "`exact` keeps the calls of every request, and `sample` and `slow` only of some; \
                 remove one or the other",
            ),
            true if self.task == Task::Program => Err(
                "`sample` and `slow` choose among requests, and a program has none; remove them, \
                 or name its unit of work with `root` in place of task=program",
            ),
            sampled if !self.phase.is_empty() && (sampled || self.timing != Timing::Full) => {
                Err("`phase` needs each call of its methods and the time of it; remove `sample`, \
                 `slow` and timing=sampled")
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn is_off(word: &str) -> bool {
    [OFF, "none", "false"].iter().any(|off| word.trim().eq_ignore_ascii_case(off))
}

pub(super) fn get_budget(settings: &Settings) -> String {
    let percent = |share: f64| format!("{}%", (share * 1e8).round() / 1e6);
    settings.budget.map_or(OFF.to_owned(), percent)
}

pub(super) fn set_budget(settings: &mut Settings, text: &str) -> Result<(), String> {
    let text = text.trim();
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|it| it.is_finite());
    settings.budget = match (text.strip_suffix('%').and_then(number), number(text)) {
        _ if is_off(text) => None,
        (Some(percent), _) if (0.01..=100.0).contains(&percent) => Some(percent / 100.0),
        (_, Some(share)) if (0.0001..1.0).contains(&share) => Some(share),
        (_, Some(1.0..=100.0)) => return Err(format!("`{text}` has no unit; write {text}%")),
        _ => {
            return Err(format!(
                "`{text}` is no share from 0.01% to 100%; write it like 3%, or {OFF} for no limit"
            ));
        }
    };
    Ok(())
}

pub(super) fn get_interval(settings: &Settings) -> String {
    settings.interval.map_or(OFF.to_owned(), format_duration)
}

pub(super) fn set_interval(settings: &mut Settings, text: &str) -> Result<(), String> {
    let time = (!is_off(text)).then(|| parse_duration(text)).transpose();
    settings.interval = time.map_err(|error| error.to_string())?;
    if settings.interval.is_some_and(|interval| !INTERVALS.contains(&interval)) {
        let text = text.trim();
        return Err(format!("`{text}` is no time from 1ms to 10s; write it like 10ms, or {OFF}"));
    }
    Ok(())
}

pub(super) fn get_sample(settings: &Settings) -> String {
    settings.sample.map(|one_in| one_in.to_string()).unwrap_or_default()
}

pub(super) fn set_sample(settings: &mut Settings, text: &str) -> Result<(), String> {
    let text = text.trim();
    let number = text.strip_prefix("1/").unwrap_or(text).trim().replace('_', "");
    settings.sample = match number.parse::<f64>() {
        _ if is_off(text) => None,
        Ok(one_in) if one_in.fract() == 0.0 && (1.0..=LARGEST_SAMPLE.into()).contains(&one_in) => {
            Some(one_in as u32)
        }
        _ => {
            return Err(format!(
                "`{text}` is no whole number from 1 to {LARGEST_SAMPLE}; for one request in ten, \
                 write 10"
            ));
        }
    };
    Ok(())
}

pub(super) fn get_slow(settings: &Settings) -> String {
    settings.slow.map(format_duration).unwrap_or_default()
}

pub(super) fn set_slow(settings: &mut Settings, text: &str) -> Result<(), String> {
    let time = (!is_off(text)).then(|| parse_duration(text)).transpose();
    settings.slow = time.map_err(|error| error.to_string())?;
    Ok(())
}
