//! `tracecast memory`.

use tracecast_analyzer::analysis::memory::heap::Gc;
use tracecast_analyzer::output::{Page, percent, quantity};

pub fn gc(page: &mut Page, gc: &Gc) {
    let pauses = match (gc.mean_pause_ns, gc.max_pause_ns, gc.paused_share) {
        (Some(mean), Some(max), Some(share)) => format!(
            "{}, {} of the time; mean {mean}, longest {max}",
            quantity(gc.pauses, "pause"),
            percent(share)
        ),
        _ => "no pauses".to_owned(),
    };
    let heap = [
        gc.allocated_bytes_per_second.map(|rate| format!("{rate} allocated a second")),
        gc.max_used_bytes
            .zip(gc.limit_bytes)
            .map(|(used, all)| format!("up to {used} of {all} used")),
        gc.used_after_pause_bytes.map(|used| format!("{used} after the last pause")),
    ];
    let heap = Vec::from_iter(heap.into_iter().flatten()).join("; ");
    page.gap();
    page.facts([("GC", pauses), ("heap", heap)].into_iter().filter(|(_, fact)| !fact.is_empty()));
}
