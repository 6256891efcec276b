//! Cuts each wait for a server into its round trips. Added latency is paid for each.
//!
//! A thread blocks once for each answer, unless it was preempted and the answer came meanwhile. That
//! is the exception, so a wait has at least the median blocks of the waits at its place in the code.

use rustc_hash::FxHashMap;

use super::{RecordedRequest, RecordedStep};
use crate::input::names::MethodRef;

/// Of one wait. More would only cost memory: a transaction with so many has no samples.
const MOST_TRIPS: u32 = 1000;
/// Of one transaction's recorded requests together. Beyond it, waits are left whole.
const MOST_ADDED: u32 = 2_000_000;

/// A method, its caller, and the last one that was entered before it. That tells apart the
/// `setAutoCommit` which begins a transaction and the one which ends it, say.
pub type Site = [MethodRef; 3];

#[derive(Clone, Copy, Debug)]
pub struct Trips {
    pub site: Site,
    pub blocks: u32,
    /// The call goes to a server even if the thread never blocks, as one on its own core may not.
    pub is_sure: bool,
}

/// The recorded requests are those of one transaction.
pub fn separate(recorded: &mut [RecordedRequest<'_>]) {
    let mut usual = FxHashMap::<_, Vec<u32>>::default();
    for trips in recorded.iter().flat_map(|it| &it.steps).filter_map(|step| step.trips) {
        usual.entry(trips.site).or_default().push(trips.blocks);
    }
    usual.values_mut().for_each(|blocks| blocks.sort_unstable());
    let mut room = MOST_ADDED;
    for request in recorded {
        for step in std::mem::take(&mut request.steps) {
            let count = step.trips.map_or(1, |Trips { site, blocks, is_sure }| {
                let median = usual[&site][(usual[&site].len() - 1) / 2];
                blocks.max(median).max(is_sure.into()).min(MOST_TRIPS).min(room + 1)
            });
            room -= count.saturating_sub(1);
            let [time, queued] = [step.time, step.queued].map(|it| it / f64::from(count.max(1)));
            let each = RecordedStep { time, queued, trips: None, ..step };
            request.steps.extend(std::iter::repeat_n(each, count as usize));
        }
    }
}
