//! Which code a transaction's time goes to. No run depends on it: what-ifs and suggestions do.

use std::collections::{BTreeMap, BTreeSet};

use super::check::{Checked, within};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// Each one's share of the transaction's CPU time.
    pub libraries: BTreeMap<String, f64>,
    /// The same, with each method's callees.
    pub methods: BTreeMap<String, f64>,
    pub queries: BTreeMap<String, RepeatedQuery>,
    /// The categories in which one delay stands for an unknown number of round trips.
    pub uncounted: BTreeSet<String>,
}

/// A statement that requests run in a loop: an N+1 query.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RepeatedQuery {
    pub sql: Option<String>,
    /// The method that runs it.
    pub site: Option<String>,
    /// In a request that has the loop.
    pub executions: f64,
    /// What running it once would save of the transaction's CPU time in the `db-` categories.
    pub cpu: f64,
    /// The same of its round trips to the database.
    pub waits: f64,
}

impl Code {
    pub(super) fn check(&self) -> Checked {
        for (key, shares) in [("libraries", &self.libraries), ("methods", &self.methods)] {
            let mut shares = shares.iter();
            shares
                .try_for_each(|(name, &share)| within(name, share, 0.0..=1.0))
                .map_err(|fault| fault.under(key))?;
        }
        self.queries.iter().try_for_each(|(name, query)| {
            within("executions", query.executions, 0.0..=1e9)
                .and(within("cpu", query.cpu, 0.0..=1.0))
                .and(within("waits", query.waits, 0.0..=1.0))
                .map_err(|fault| fault.under(name).under("queries"))
        })
    }
}
