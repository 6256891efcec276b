//! Time stamps, in the forms that load tools and spreadsheets write.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};

use super::cells::{Numbers, number};
use super::text::Fault;

/// In microseconds.
pub const SECOND: i64 = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    /// Since 1970.
    pub micros: i64,
    /// The seconds by which the file's clock is ahead of UTC. 0 if the file does not say.
    pub offset: i32,
}

/// How to read a date such as 01/02/2026.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    Dmy,
    Mdy,
}

impl From<DateTime<FixedOffset>> for Moment {
    fn from(time: DateTime<FixedOffset>) -> Self {
        Self { micros: time.timestamp_micros(), offset: time.offset().local_minus_utc() }
    }
}

impl Moment {
    /// As the file's own clock showed it.
    pub fn local(self) -> NaiveDateTime {
        let micros = self.micros + i64::from(self.offset) * SECOND;
        DateTime::from_timestamp_micros(micros).unwrap_or_default().naive_utc()
    }

    /// A count of seconds, milli-, micro- or nanoseconds since 1970, or a date and a time.
    pub(super) fn parse(cell: Option<&str>, order: Option<DateOrder>) -> Result<Self, Fault> {
        let text = cell.unwrap_or_default();
        let moment =
            number(text, Numbers::Whole).map_or_else(|| dated(text, order), |it| counted(text, it));
        moment.map_err(|why| Fault::new(text, format!("the time stamp `{text}` {why}")))
    }
}

const UNKNOWN: &str =
    "is in no known form; write milliseconds since 1970, or 2026-12-30 08:41:12.345";

fn counted(text: &str, count: f64) -> Result<Moment, &'static str> {
    /// From 1973 to 5138, so that no count could be of two units.
    const SECONDS: std::ops::Range<f64> = 1e8..1e11;
    /// Those that give hundredths of a second.
    const FEWEST_DIGITS: usize = 12;
    if let Some((digits, _)) = text.split_once(['e', 'E'])
        && digits.bytes().filter(u8::is_ascii_digit).count() < FEWEST_DIGITS
    {
        return Err(
            "was rounded by a spreadsheet, and its last digits are lost; use the file as the \
                    tool wrote it, or format the column as a number before you save it",
        );
    }
    let per_second = [1.0, 1e3, 1e6, 1e9].into_iter().find(|it| SECONDS.contains(&(count / it)));
    let micros = count * (SECOND as f64 / per_second.ok_or(UNKNOWN)?);
    Ok(Moment { micros: micros.round() as i64, offset: 0 })
}

fn dated(text: &str, order: Option<DateOrder>) -> Result<Moment, &'static str> {
    const CUT: &str = "lacks its date or its seconds, which a spreadsheet may have dropped; use the \
                       file as the tool wrote it";
    let (day, time) =
        text.split_once([' ', 'T']).ok_or(if text.contains(':') { CUT } else { UNKNOWN })?;
    let time = time.trim().replace(',', ".");
    let (time, zone) = time.split_at(time.find(['+', '-', 'Z']).unwrap_or(time.len()));
    let parse = |form| NaiveTime::parse_from_str(time.trim(), form);
    let time = parse("%H:%M:%S%.f").or_else(|_| parse("%I:%M:%S%.f %p"));
    let time =
        time.map_err(|_| if parse("%H:%M").or(parse("%I:%M %p")).is_ok() { CUT } else { UNKNOWN })?;
    let zone: FixedOffset =
        if ["", "Z"].contains(&zone) { "+00:00" } else { zone }.parse().map_err(|_| UNKNOWN)?;
    let moment = date(day, order)?.and_time(time).and_local_timezone(zone).single();
    moment.map(Moment::from).ok_or(UNKNOWN)
}

fn date(text: &str, order: Option<DateOrder>) -> Result<NaiveDate, &'static str> {
    let parts: Result<Vec<u16>, _> = text.split(['-', '/', '.']).map(str::parse).collect();
    let Ok(&[first, second, third]) = parts.as_deref() else { return Err(UNKNOWN) };
    let late_year = if third < 100 { third + 2000 } else { third };
    let (year, month, day) = match order.or(text.contains('.').then_some(DateOrder::Dmy)) {
        _ if first > 999 => (first, second, third),
        Some(DateOrder::Dmy) => (late_year, second, first),
        Some(DateOrder::Mdy) => (late_year, first, second),
        None if first > 12 => (late_year, second, first),
        None if second > 12 || first == second => (late_year, first, second),
        None => return Err("may begin with the day or the month; give --load-dates dmy or mdy"),
    };
    NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()).ok_or(UNKNOWN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_moment_is_read_in_every_form() {
        for text in [
            "1798620273500",
            "1798620273.5",
            "1798620273500000",
            "1798620273500000000",
            "1.798620273500E+12",
            "2026/12/30 08:44:33.500",
            "2026-12-30 08:44:33,5",
            "2026-12-30T09:44:33.5+01:00",
            "2026-12-30 03:44:33.5 -0500",
            "2026-12-30T08:44:33.500000000Z",
            "30.12.2026 08:44:33.5",
            "30/12/2026 08:44:33.5",
            "12/30/26 8:44:33.5 AM",
        ] {
            let micros = Moment::parse(Some(text), None).ok().map(|it| it.micros);
            assert_eq!(micros, Some(1_798_620_273_500_000), "{text}");
        }
    }

    #[test]
    fn a_date_that_has_two_readings_needs_an_order() {
        let day = |order| date("01/02/2026", order).map(|it| it.to_string()).ok();
        assert_eq!(day(None), None);
        assert_eq!(day(Some(DateOrder::Dmy)).unwrap(), "2026-02-01");
        assert_eq!(day(Some(DateOrder::Mdy)).unwrap(), "2026-01-02");
    }
}
