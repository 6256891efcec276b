//! The probe by which a call reports the bytecode instructions that it has executed.

use std::sync::LazyLock;

use tracecast_trace::{Extent, Note, TextId};

use super::{Token, probe_cost, texts, thread};

static METRIC: LazyLock<TextId> = LazyLock::new(|| texts::SYMBOLS.id("bytecodes"));

/// A call that is too deep to have a token counts towards the one that it is folded into.
pub fn executed(amount: u64, token: Token) {
    thread::if_recording(|recorder| {
        recorder.charge(probe_cost::crossing_cost());
        if recorder.is_open(token) || token.depth() == 0 && recorder.is_folding() {
            recorder.unwind_to(token);
            recorder.note(Note::Used { metric: *METRIC, extent: Extent::Own, amount });
        }
    });
}
