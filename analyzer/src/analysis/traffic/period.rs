//! Finds the busiest period of a load.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use chrono::{Datelike, Days, NaiveDate, NaiveDateTime, Weekday};

use crate::input::load_file::{Moment, SECOND};

const MINUTE: i64 = 60 * SECOND;
/// Where time stamps are finer than a second, the period begins and ends at a multiple of this.
pub const FINE_SLICE: i64 = SECOND / 10;

/// Where to look for the period, by the files' own clock.
#[derive(Clone, Debug, PartialEq)]
pub enum During {
    Between(Range<NaiveDateTime>),
    /// The last such day.
    Last(Weekday),
}

impl FromStr for During {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Ok(day) = text.parse() {
            return Ok(Self::Last(day));
        }
        let moment = |text: &str, days| {
            let (day, timed) = (text.parse::<NaiveDate>().ok(), text.replace(' ', "T"));
            let day = day.and_then(|day| day.checked_add_days(Days::new(days))).map(Into::into);
            day.or(timed.parse().ok()).or(format!("{timed}:00").parse().ok())
        };
        let (from, to) = text.split_once("..").unwrap_or((text, text));
        let (from, to) = moment(from, 0).zip(moment(to, 1)).context(
            "write friday, 2026-12-25, or a period as in 2026-12-25T09:00..2026-12-25T12:00",
        )?;
        ensure!(from < to, "it does not end after it starts; write a period as FROM..TO");
        Ok(Self::Between(from..to))
    }
}

impl During {
    pub fn may_hold(&self, moment: Moment) -> bool {
        match self {
            Self::Between(period) => period.contains(&moment.local()),
            Self::Last(day) => moment.local().weekday() == *day,
        }
    }
}

struct Minute {
    first: Moment,
    last: i64,
    seconds: [u32; 60],
}

/// The requests of each second. A month of them takes about 12 MB.
#[derive(Default)]
pub struct Counts {
    minutes: BTreeMap<i64, Minute>,
    /// Some time stamp has a fraction of a second.
    pub is_fine: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub start: Moment,
    /// In microseconds.
    pub length: i64,
}

impl Period {
    pub fn micros(&self) -> Range<i64> {
        self.start.micros..self.start.micros + self.length
    }
}

impl Counts {
    pub fn add(&mut self, at: Moment) {
        let new = || Minute { first: at, last: at.micros, seconds: [0; 60] };
        let minute = self.minutes.entry(at.micros.div_euclid(MINUTE)).or_insert_with(new);
        minute.first.micros = minute.first.micros.min(at.micros);
        minute.last = minute.last.max(at.micros);
        let count = &mut minute.seconds[(at.micros.rem_euclid(MINUTE) / SECOND) as usize];
        *count = count.saturating_add(1);
        self.is_fine |= at.micros % SECOND != 0;
    }

    pub fn keep_last_day(&mut self) {
        let day = |minute: &Minute| minute.first.local().date();
        let last = self.minutes.values().map(day).max();
        self.minutes.retain(|_, minute| Some(day(minute)) == last);
    }

    /// The first of the busiest periods of that many seconds, or all that there is if that is less.
    pub fn busiest(&self, seconds: i64) -> Option<Period> {
        let step = if self.is_fine { FINE_SLICE } else { SECOND };
        let (first, last) =
            (self.minutes.values().next()?.first, self.minutes.values().last()?.last);
        let (begin, end) =
            (first.micros.div_euclid(step) * step, (last.div_euclid(step) + 1) * step);
        let length = (seconds * SECOND).min(end - begin);
        let each_second = || {
            self.minutes.iter().flat_map(|(number, minute)| {
                let counts = (number * 60..).zip(minute.seconds.map(u64::from));
                counts.filter(|&(_, count)| count > 0).map(|it| (it.0, it.1, minute.first.offset))
            })
        };
        let (mut ahead, mut within, mut best) = (each_second().peekable(), 0, (0, first));
        for (second, count, offset) in each_second() {
            while let Some((_, more, _)) = ahead.next_if(|next| next.0 < second + seconds) {
                within += more;
            }
            if within > best.0 {
                best = (within, Moment { micros: second * SECOND, offset });
            }
            within -= count;
        }
        let start = Moment { micros: best.1.micros.clamp(begin, end - length), ..best.1 };
        Some(Period { start, length })
    }
}
