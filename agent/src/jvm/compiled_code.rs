//! What a retransformation does to this JVM's compiled code.
//!
//! HotSpot discards all of it at the first one, unless it knows that its compilers have recorded
//! which methods each piece depends on. It knows that if an agent took a capability at the JVM's
//! start, if `AlwaysRecordEvolDependencies` is on (JDK-8324241), and after any retransformation.

use std::sync::OnceLock;

use parking_lot::Mutex;
use tracecast_control::protocol::Discards;

use super::Tools;
use super::vm_structs::VmStructs;

static DISCARDS: Mutex<Discards> = Mutex::new(Discards::PerhapsAll);

/// What the next retransformation will discard.
pub fn discards() -> Discards {
    *DISCARDS.lock()
}

pub fn note_dependencies_are_recorded() {
    *DISCARDS.lock() = Discards::Dependents;
}

/// For an agent that has taken no capability yet, since taking one hides whether another agent has.
pub fn find_out(tools: Tools) {
    let ask = |vm: VmStructs| {
        if vm.flag("AlwaysRecordEvolDependencies")? {
            return Some(Discards::Dependents);
        }
        if !vm.switch("JvmtiExport", "_can_hotswap_or_post_breakpoint")? {
            return Some(Discards::All);
        }
        // Only these are sure to take a capability at the start. Another agent may have come later.
        let is_early = |it: &String| {
            ["-javaagent:", "-agentlib:jdwp", "-Xrunjdwp"].iter().any(|agent| it.starts_with(agent))
        };
        vm.options()?.iter().any(is_early).then_some(Discards::Dependents)
    };
    *DISCARDS.lock() = VmStructs::open(tools).and_then(ask).unwrap_or(Discards::PerhapsAll);
}

/// Whether C2 leaves the safepoint polls out of loops that count.
pub fn omits_polls_in_loops(tools: Tools) -> bool {
    static OMITS: OnceLock<bool> = OnceLock::new();
    let has_polls = || VmStructs::open(tools)?.flag("UseCountedLoopSafepoints");
    *OMITS.get_or_init(|| has_polls() == Some(false))
}
