//! The ways in which the tests select every method of a class.

use tracecast_classfile::{CallProbe, ClassFile, Gate, Options, Plan, Rewritten, rewrite};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    Timed,
    /// Hooks that capture the first two parameters, with monitor and wait probes.
    Everything,
    /// Each of those in turn, with counts of the executed instructions.
    Counted,
}

impl Selection {
    pub const ALL: [Self; 3] = [Self::Timed, Self::Everything, Self::Counted];

    pub fn plan(self, method: i32) -> Plan {
        let hook = CallProbe::Hook { method, gate: Gate::InRequest, arguments: [Some(0), Some(1)] };
        match self {
            Self::Timed => Plan { call: Some(CallProbe::Timed { method }), ..Plan::default() },
            Self::Everything => {
                Plan { call: Some(hook), monitors: true, waits: true, bytecodes: false }
            }
            Self::Counted => {
                Plan { bytecodes: true, ..Self::ALL[method as usize % 2].plan(method) }
            }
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
        rewrite(class, &Options { probe_class, allow_huge: self == Self::Counted }, &plans)
    }
}
