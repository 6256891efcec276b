//! Takes the probes from single methods, for the budget.

use tracecast_trace::{MethodId, Untraced};

use super::methods::{self, MethodName};
use super::{Changes, Selection};
use crate::clock;
use crate::jvm::{Env, Error};
use crate::record::outbox;

impl Selection {
    /// Those of the `wanted` methods that can do without their probes: no hook's, and no rule's.
    pub fn dispensable(&self, wanted: impl Fn(MethodId) -> bool) -> Vec<(MethodId, MethodName)> {
        let mut methods = methods::plainly_timed(wanted);
        methods
            .retain(|(id, name)| !self.has_meaning(name) && !self.untraced.lock().contains_key(id));
        methods
    }

    /// The trace is told first, so that it never holds a count that stopped unannounced.
    pub fn untrace(
        &self,
        env: Env<'_>,
        methods: Vec<(MethodId, MethodName)>,
        changes: &mut Changes,
    ) -> Result<(), Error> {
        self.untraced.lock().extend(methods.iter().map(|(id, name)| (*id, name.class.clone())));
        let (ids, classes) = methods.into_iter().map(|(id, name)| (id, name.class)).unzip();
        outbox::record(Untraced { at: clock::now(), methods: ids });
        changes.add_named(env, classes)?;
        changes.finish_if_behind(env);
        Ok(())
    }

    /// For a session that wakes its methods' probes. Those that an earlier one removed stay out.
    pub fn resume(&self, env: Env<'_>) {
        let methods = Vec::from_iter(self.untraced.lock().keys().copied());
        if !methods.is_empty() {
            outbox::record(Untraced { at: clock::now(), methods });
        }
        self.revelation.iter().for_each(|revelation| revelation.resume(env));
    }

    /// For the end of that session. The classes that are still waiting stay as they are.
    pub fn suspend(&self, changes: &mut Changes) {
        let unchanged = changes.abandon();
        self.untraced.lock().retain(|_, class| !unchanged.contains(class));
        self.revelation.iter().for_each(|revelation| revelation.suspend(&unchanged));
    }
}
