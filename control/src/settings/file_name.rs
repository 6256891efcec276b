//! Fills in the `%p` and `%t` of a trace's path.

use std::time::{SystemTime, UNIX_EPOCH};

use chrono::DateTime;

pub(super) fn expand(template: &str, pid: u32, now: SystemTime) -> String {
    let (pid, time) = (pid.to_string(), timestamp(now));
    let pieces = template.split("%%").map(|piece| piece.replace("%p", &pid).replace("%t", &time));
    pieces.collect::<Vec<_>>().join("%")
}

/// `20240229-235959`, in UTC: it sorts by time, and needs no time zone database in the JVM.
fn timestamp(now: SystemTime) -> String {
    const LAST_SECOND_OF_9999: u64 = 253_402_300_799;
    let seconds = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let time = DateTime::from_timestamp_secs(seconds.min(LAST_SECOND_OF_9999) as i64);
    time.unwrap_or_default().format("%Y%m%d-%H%M%S").to_string()
}

/// Whether `name` is one that `template` gives to some process at some time, with or without the
/// numbers of rotation and of names that were taken.
pub(super) fn may_give<'a>(template: &str, name: &'a str) -> bool {
    let template = template.rsplit('/').next().unwrap_or(template);
    let pieces = template.split("%%").map(|piece| piece.replace("%p", "\0").replace("%t", "\0-\0"));
    let template = pieces.collect::<Vec<_>>().join("%");
    let (stem, extension) =
        template.split_at(template.rfind('.').filter(|&at| at > 0).unwrap_or(template.len()));
    let is_digit = |it: char| it.is_ascii_digit();
    let after = |text: &'a str, pattern: &str| {
        pattern.chars().try_fold(text, |rest, wanted| match wanted {
            '\0' => Some(rest.strip_prefix(is_digit)?.trim_start_matches(is_digit)),
            _ => rest.strip_prefix(wanted),
        })
    };
    let mut numbered = std::iter::successors(after(name, stem), |rest| after(rest, ".\0"));
    numbered.any(|rest| after(rest, extension) == Some(""))
}

#[cfg(test)]
mod tests {
    use super::may_give;

    #[test]
    fn only_numbers_may_differ_among_the_names_of_a_trace() {
        for name in ["a1-77-20240229-235959.tct", "a1-8-20250101-000000.1.12.tct"] {
            assert!(may_give("logs/a1-%p-%t.tct", name), "{name}");
        }
        for name in ["a2.tct", "a1.kept.tct", "a1.1.tct.gz", "a12.tct", "a1..tct"] {
            assert!(!may_give("a1.tct", name), "{name}");
        }
    }
}
