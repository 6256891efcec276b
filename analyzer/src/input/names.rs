//! One table of names for all traces, and what the rules make of them.

mod categories;
mod methods;
mod stacks;
mod symbols;
mod waits;

use anyhow::{Error, Result};
use tracecast_control::{Glob, Rules, array_name};
use tracecast_trace::{Resource, TextId};

pub use categories::{Categories, Category, Scope, Service};
pub use methods::{Marker, Method, MethodRef, Methods, Standing};
pub use stacks::{Stack, StackRef, Stacks};
pub use symbols::{Metric, Symbol, Symbols};
pub use waits::Cause;

use crate::input::TraceFile;

#[derive(Debug, Default)]
pub struct Names {
    pub methods: Methods,
    pub stacks: Stacks,
    pub symbols: Symbols,
    pub categories: Categories,
    pub rules: Rules,
}

impl Names {
    /// Gives each method its category and its part in naming transactions.
    pub(crate) fn apply(&mut self, rules: Rules) -> Result<()> {
        self.categories = Categories::new(&rules)?;
        self.methods.classify(&rules, &mut self.categories);
        self.stacks.classify(&self.methods)?;
        self.rules = rules;
        Ok(())
    }

    pub fn text(&self, trace: &TraceFile, id: TextId) -> &str {
        &self.symbols[trace.symbol(id)]
    }

    /// A lock or a pool, by its class and identity hash.
    pub fn resource(&self, trace: &TraceFile, resource: Resource) -> String {
        format!("{}@{:x}", self.class(trace, resource.class), resource.identity)
    }

    pub fn is_semaphore(&self, trace: &TraceFile, resource: Resource) -> bool {
        self.text(trace, resource.class) == "java.util.concurrent.Semaphore"
    }

    /// A class's name, with an array's as Java source spells it.
    pub fn class(&self, trace: &TraceFile, id: TextId) -> String {
        let name = self.text(trace, id);
        array_name(name).unwrap_or_else(|| name.to_owned())
    }
}

#[derive(Debug)]
pub struct NoMatch(String);

impl NoMatch {
    /// `listing` says which transactions there are.
    pub fn new(glob: &Glob, listing: &str) -> Self {
        Self(format!("no transaction matches `{glob}`; `*` stands for any text, and {listing}"))
    }
}

impl std::fmt::Display for NoMatch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NoMatch {}

/// The error for a `--transaction` that matches none of `names`.
pub fn no_match<'a>(glob: &Glob, names: impl IntoIterator<Item = &'a str>) -> Error {
    let some = Vec::from_iter(names.into_iter().take(20)).join(", ");
    NoMatch::new(glob, &format!("there are: {some}")).into()
}
