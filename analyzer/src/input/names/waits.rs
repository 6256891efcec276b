//! The table that tells from a stack's frames what its thread waits for.

use anyhow::Result;
use serde::Deserialize;
use tracecast_control::{Glob, Wait};

use super::Method;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    Lock,
    Pool,
    Database,
    Replication,
    Remote,
    Disk,
    Sleep,
    Signal,
}

impl From<Wait> for WaitKind {
    fn from(wait: Wait) -> Self {
        match wait {
            Wait::Database => Self::Database,
            Wait::Replication => Self::Replication,
            Wait::Remote => Self::Remote,
            Wait::Lock => Self::Lock,
            Wait::Pool => Self::Pool,
            Wait::Sleep => Self::Sleep,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct WaitTable {
    beneath: Vec<Row>,
    innermost: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    kind: WaitKind,
    methods: Vec<Glob>,
}

impl WaitTable {
    pub fn built_in() -> Result<Self> {
        Ok(toml::from_str(include_str!("waits.toml"))?)
    }

    /// The kind of every wait beneath the method, and that of a wait in it.
    pub fn kinds(&self, method: &Method) -> [Option<WaitKind>; 2] {
        let name = format!("{}{}", method.full_name, method.descriptor);
        [&self.beneath, &self.innermost].map(|rows| {
            let matches = |row: &&Row| row.methods.iter().any(|glob| glob.matches(&name));
            rows.iter().find(matches).map(|row| row.kind)
        })
    }
}
