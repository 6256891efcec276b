//! The steps of one transaction.

use std::time::Duration;

use tracecast_simulator::{self as simulator, Step};

use super::app_node::APP;
use super::servers::Remote;
use crate::Time;
use crate::analysis::profile::{Profile, Row};
use crate::analysis::summary::TransactionSummary;
use crate::output::number;

/// More calls than this are spread over this many visits. The sum is the same and hardly varies
/// either way, and each visit costs the simulator time.
const MOST_VISITS: f64 = 100.0;

/// To four significant digits: no measurement here has more.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

pub fn rounded_time(time: Time) -> Duration {
    Time(rounded(time.0)).duration()
}

fn exponential(mean: Time) -> Option<simulator::Time> {
    Some(rounded_time(mean)).filter(|mean| !mean.is_zero()).map(simulator::Time::exponential)
}

pub fn of_profile(profile: &Profile, names: &[String], remote: &[Remote]) -> Vec<Step> {
    let calls = profile.calls.iter().map(|call| {
        Step::call(&names[call.profile]).with_count(rounded(call.count)).with_comment("measured")
    });
    profile.categories.iter().flat_map(|row| of_row(row, remote)).chain(calls).collect()
}

fn of_row(row: &Row, remote: &[Remote]) -> Vec<Step> {
    let count = if row.count > 0.0 { rounded(row.count.min(MOST_VISITS)) } else { 1.0 };
    let note = match row.count > MOST_VISITS {
        true => format!("measured, in {} calls", number(row.count)),
        false => "measured".to_owned(),
    };
    let cpu = exponential(row.transaction_cpu_ns / count);
    let mut steps = Vec::from_iter(cpu.map(|cpu| Step::visit(APP, cpu).with_comment(note)));
    for server in remote {
        let each = row.waits.get(&server.cause).copied().unwrap_or_default() / count;
        let visit = exponential(each * server.cpu_share).map(|cpu| Step::visit(server.name, cpu));
        steps.extend(visit.map(|step| step.with_comment("assumed, from the figures given")));
        let note = match server.node {
            Some(_) => "measured, less the time at the server's CPU".to_owned(),
            None => format!("measured; the {} server is assumed never to saturate", server.name),
        };
        let delay = exponential(each * server.delay_share).map(Step::delay);
        steps.extend(delay.map(|step| step.with_comment(note)));
    }
    let category = crate::output::printable(&row.category).into_owned();
    steps.into_iter().map(|step| step.with_category(&category).with_count(count)).collect()
}

/// The waits that belong to no category: they are known only for a request as a whole.
pub fn of_request(measured: &TransactionSummary) -> impl Iterator<Item = Step> {
    let split = measured.split.unwrap_or_default();
    let waits = [
        (split.sleep_ns, "sleep", "measured"),
        (split.remainder_ns, "remainder", "measured; assumed not to grow with the load"),
    ];
    waits.into_iter().filter_map(|(time, category, note)| {
        Some(Step::delay(exponential(time)?).with_category(category).with_comment(note))
    })
}

/// What was measured, and what of it the steps leave out.
pub fn remarks(measured: &TransactionSummary) -> String {
    let (split, cpu) =
        (measured.split.unwrap_or_default(), measured.mean_cpu_ns.unwrap_or_default());
    let mut text = format!("Measured: {} of wall time, {cpu} of CPU.", split.total());
    let waits = [
        ("run queue", split.run_queue_ns.unwrap_or_default()),
        ("locks", split.lock_ns),
        ("pools", split.pool_ns),
        ("GC pauses", split.gc_pause_ns),
    ];
    let waits = waits.iter().filter(|(_, time)| *time > Time::ZERO);
    let waits: Vec<String> = waits.map(|(name, time)| format!("{name} {time}")).collect();
    if !waits.is_empty() {
        text += &format!(" No demand, so left out: {}.", waits.join(", "));
    }
    if cpu > split.cpu_ns * 1.05 {
        let beside = cpu - split.cpu_ns;
        text +=
            &format!("\n{beside} of the CPU time ran in parallel, and is assumed to run in line.");
    }
    text
}
