//! Fills in the `%p` and `%t` of a trace's path.

use std::time::{SystemTime, UNIX_EPOCH};

pub(super) fn expand(template: &str, pid: u32, now: SystemTime) -> String {
    let (pid, time) = (pid.to_string(), timestamp(now));
    let pieces = template.split("%%").map(|piece| piece.replace("%p", &pid).replace("%t", &time));
    pieces.collect::<Vec<_>>().join("%")
}

/// `20240229-235959`, in UTC: it sorts by time, and needs no time zone database in the JVM.
fn timestamp(now: SystemTime) -> String {
    const LAST_SECOND_OF_9999: u64 = 253_402_300_799;
    let seconds = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let seconds = seconds.min(LAST_SECOND_OF_9999);
    let (mut day, mut year, mut month) = (seconds / 86_400, 1970, 1);
    while day >= days_in(year, month) {
        day -= days_in(year, month);
        (year, month) = if month == 12 { (year + 1, 1) } else { (year, month + 1) };
    }
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{year}{month:02}{:02}-{hour:02}{minute:02}{second:02}", day + 1)
}

fn days_in(year: u64, month: u64) -> u64 {
    match month {
        2 if year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)) => {
            29
        }
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}
