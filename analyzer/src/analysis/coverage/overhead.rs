//! What tracing added to the process's CPU time. Every view of the overhead shows this figure.

use serde::Serialize;

use super::track::Slot;
use crate::Time;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Overhead {
    /// In requests, in the agent's own threads, and in rewriting classes.
    pub probes_ns: Time,
    /// These two are `None` where the agent did not measure them.
    pub sampler_ns: Option<Time>,
    pub compiler_ns: Option<Time>,
    /// In the slower code that a warm JVM ran meanwhile. `None` if it lost none of its compiled
    /// code, or if there is no like load from before to compare with.
    pub slower_code_ns: Option<Time>,
    /// Their sum, over the rest of the process's CPU time.
    pub share: Option<f64>,
    /// A warm JVM lost compiled code.
    pub disturbed: bool,
}

impl Overhead {
    /// Whether slower code ran, at a cost that is not known.
    pub fn is_lower_bound(&self) -> bool {
        self.disturbed && self.slower_code_ns.is_none()
    }

    /// The words before the share.
    pub fn qualifier(&self) -> &'static str {
        if self.is_lower_bound() { "at least" } else { "an estimated" }
    }

    pub(super) fn over(slots: &[Slot], disturbed: bool) -> Option<Self> {
        let sum = |time: fn(&Slot) -> Time| slots.iter().map(time).sum::<Time>();
        let known =
            |time: fn(&Slot) -> Option<Time>| slots.iter().filter_map(time).reduce(|a, b| a + b);
        let (sampler_ns, compiler_ns) = (known(|it| it.sampler), known(|it| it.recompiling));
        let agent = sum(|it| it.agent) + sum(|it| it.tracing).min(sum(|it| it.requests));
        // Less than nothing shows that the baseline was another load's.
        let slower_code_ns = known(Slot::slower_code).filter(|&it| disturbed && it >= Time::ZERO);
        let all = agent + compiler_ns.unwrap_or_default() + slower_code_ns.unwrap_or_default();
        (!slots.is_empty()).then(|| Self {
            probes_ns: agent.less(sampler_ns.unwrap_or_default()),
            sampler_ns,
            compiler_ns,
            slower_code_ns,
            share: all.share_of(sum(|it| it.process).less(all)),
            disturbed,
        })
    }
}
