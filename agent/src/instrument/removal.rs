//! Takes the probes from single methods, for the budget.

use rustc_hash::FxHashSet;
use tracecast_trace::{MethodId, Untraced};

use super::methods::{self, MethodName};
use super::{Selection, loaded};
use crate::clock;
use crate::jvm::{Env, Error};
use crate::record::outbox;

impl Selection {
    /// Those of the `wanted` methods that can do without their probes: no hook's, and no rule's.
    pub fn dispensable(&self, wanted: impl Fn(MethodId) -> bool) -> Vec<(MethodId, MethodName)> {
        let mut methods = methods::plainly_timed(wanted);
        methods.retain(|(id, name)| !self.has_meaning(name) && !self.untraced.lock().contains(id));
        methods
    }

    /// The trace is told first, so that it never holds a count that stopped unannounced.
    pub fn untrace(&self, env: Env<'_>, methods: Vec<(MethodId, MethodName)>) -> Result<(), Error> {
        let (ids, classes): (Vec<_>, FxHashSet<_>) =
            methods.into_iter().map(|(id, name)| (id, name.class)).unzip();
        self.untraced.lock().extend(&ids);
        outbox::record(Untraced { at: clock::now(), methods: ids });
        loaded::swap_named(env, &classes).map(drop)
    }
}
