//! The probe by which a call reports the bytecode instructions that it has executed.

use std::sync::LazyLock;

use tracecast_trace::{Extent, Note, TextId};

use super::{CallDepth, probe_cost, texts, thread};

static METRIC: LazyLock<TextId> = LazyLock::new(|| texts::SYMBOLS.id("bytecodes"));

/// A call that is too deep to be recorded counts towards the one that it is folded into.
pub fn executed(amount: u64, depth: CallDepth) {
    thread::if_recording(|recorder| {
        recorder.charge(probe_cost::transition_cost());
        if recorder.is_open(depth) || depth.get() == 0 && recorder.is_folding() {
            recorder.unwind_to(depth);
            recorder.note(Note::Used { metric: *METRIC, extent: Extent::Own, amount });
        }
    });
}
