//! The ways in which the tests select every method of a class.

use tracecast_classfile::{CallProbe, ClassFile, Gate, Options, Plan, Rewritten, rewrite};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    Timed,
    /// Hooks that capture the first two parameters, with monitor and wait probes.
    Everything,
}

impl Selection {
    pub const ALL: [Self; 2] = [Self::Timed, Self::Everything];

    pub fn plan(self, method: i32) -> Plan {
        let hook = CallProbe::Hook { method, gate: Gate::InRequest, arguments: [Some(0), Some(1)] };
        match self {
            Self::Timed => Plan { call: Some(CallProbe::Timed { method }), ..Plan::default() },
            Self::Everything => Plan { call: Some(hook), monitors: true, waits: true },
        }
    }

    /// Numbers the methods from `first_id` on.
    pub fn apply(
        self,
        class: &ClassFile,
        probe_class: &str,
        first_id: i32,
    ) -> Result<Rewritten, tracecast_classfile::Malformed> {
        let ids = (first_id..).take(class.methods().len());
        let plans: Vec<_> = ids.map(|id| self.plan(id)).collect();
        rewrite(class, &Options { probe_class, allow_huge: false }, &plans)
    }
}
