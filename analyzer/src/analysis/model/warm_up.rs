//! Finds where a JVM's warm-up ends.

use tracecast_trace::Ticks;

use crate::Time;
use crate::input::TraceFile;

/// Fewer seconds of load than this show no trend.
const LEAST_SECONDS: usize = 4;
/// A start in which the process was less busy than this share of the rest had a lighter load. That
/// makes requests dearer too, and is no warm-up.
const AS_BUSY: f64 = 0.9;

/// Gives the file's window a start, unless it has one, and says what the window is.
pub fn leave_out(file: &mut TraceFile) -> String {
    let reason = if file.window.from.is_none() { " (its warm-up is left out)" } else { "" };
    file.window.from = file.window.from.or_else(|| end_of_warm_up(file));
    let from = file.window.from.map(|from| format!(", from {}{reason}", file.since_start(from)));
    let to = file.window.to.map(|to| format!(", to {}", file.since_start(to)));
    format!("  {}{}{}", file.path.display(), from.unwrap_or_default(), to.unwrap_or_default())
}

/// Looks at the process's CPU time per request, second by second.
fn end_of_warm_up(file: &TraceFile) -> Option<Ticks> {
    let seconds = file.samples.array_windows().filter_map(|[before, after]| {
        let cpu = Time::from(after.process_cpu.since(before.process_cpu));
        let cost = cpu.per(after.requests.saturating_sub(before.requests))?;
        let busy = cpu.share_of(after.at.since(before.at).into())?;
        file.window.covers(before.at, after.at).then_some((before.at, cost.0, busy))
    });
    let (starts, mut costs, mut busy): (Vec<Ticks>, Vec<f64>, Vec<f64>) = seconds.collect();
    // The load stops somewhere in the last one, and the JVM may be shutting down in it.
    costs.pop();
    busy.pop();
    (costs.len() >= LEAST_SECONDS)
        .then(|| without_lighter_load(truncation(&costs), &busy))
        .filter(|&cut| cut > 0)
        .map(|cut| starts[cut])
}

/// The longest start of at most `cut` seconds that was as busy as the rest.
fn without_lighter_load(cut: usize, busy: &[f64]) -> usize {
    let (total, mut start, mut longest) = (busy.iter().sum::<f64>(), 0.0, 0);
    for (length, second) in (1..=cut).zip(busy) {
        start += second;
        if start / length as f64 >= AS_BUSY * (total - start) / (busy.len() - length) as f64 {
            longest = length;
        }
    }
    longest
}

/// The marginal standard error rule: how many values to drop from the start, at most half, so that
/// the mean of the rest has the least standard error. Dropping a value pays only while it lies
/// further from the rest than their own scatter.
fn truncation(values: &[f64]) -> usize {
    let (mut sum, mut squares, mut best) = (0.0, 0.0, (f64::INFINITY, 0));
    for (cut, value) in values.iter().enumerate().rev() {
        (sum, squares) = (sum + value, squares + value * value);
        let kept = (values.len() - cut) as f64;
        let error = (squares - sum * sum / kept).max(0.0) / (kept * kept);
        if cut <= values.len() / 2 && error <= best.0 {
            best = (error, cut);
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::truncation;

    #[test]
    fn a_falling_start_is_cut_and_a_level_series_is_not() {
        assert_eq!(truncation(&[90.0, 40.0, 20.0, 10.0, 11.0, 9.0, 10.0, 11.0, 9.0, 10.0]), 3);
        assert_eq!(truncation(&[10.0, 11.0, 9.0, 10.0, 11.0, 9.0, 10.0, 11.0]), 0);
        assert_eq!(truncation(&[5.0; 6]), 0);
    }
}
