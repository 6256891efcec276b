//! What a reader of bytecode counts must be told. The counts themselves are a metric like any other.

use super::Counts;
use crate::Traces;
use crate::format::quantity;

/// The reasons why these traces' counts are too low.
pub(super) fn warnings(traces: &Traces, counts: Counts) -> Vec<String> {
    let (with, without): (Vec<_>, Vec<_>) =
        traces.files.iter().partition(|file| file.setting("bytecodes") == Some("on"));
    if with.is_empty() {
        return Vec::new();
    }
    let uncounted = |path| {
        format!("{path} was recorded without `bytecodes`, so its calls add none; read it by itself")
    };
    let mut warnings: Vec<_> = without.iter().map(|file| uncounted(file.path.display())).collect();
    if counts.unfinished_requests > 0 {
        warnings.push(format!(
            "a call reports its bytecodes when it ends or calls System.exit, so the calls still \
             open in {} may lack their own",
            quantity(counts.unfinished_requests, "unfinished request")
        ));
    }
    warnings
}
