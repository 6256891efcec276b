//! One table of names for all traces, and what the rules make of them.

mod categories;
mod methods;
mod symbols;
mod transactions;

use anyhow::Result;
use tracecast_control::Rules;
use tracecast_trace::{Resource, TextId};

pub use categories::{Categories, Category, Scope, Service};
pub use methods::{Marker, Method, MethodRef, Methods, Standing};
pub use symbols::{Symbol, Symbols};
pub use transactions::{MAX_TRANSACTIONS, Namer, PerTransaction, Transaction};

use crate::input::TraceFile;

#[derive(Debug, Default)]
pub struct Names {
    pub methods: Methods,
    pub symbols: Symbols,
    pub categories: Categories,
    pub rules: Rules,
}

impl Names {
    /// Gives each method its category and its part in naming transactions.
    pub(crate) fn apply(&mut self, rules: Rules) -> Result<()> {
        self.categories = Categories::new(&rules)?;
        self.methods.classify(&rules, &mut self.categories);
        self.rules = rules;
        Ok(())
    }

    pub fn text(&self, trace: &TraceFile, id: TextId) -> &str {
        &self.symbols[trace.symbol(id)]
    }

    /// A lock or a pool, as `Object.toString` would print it.
    pub fn resource(&self, trace: &TraceFile, resource: Resource) -> String {
        format!("{}@{:x}", self.text(trace, resource.class), resource.identity)
    }
}
