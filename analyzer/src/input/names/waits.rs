//! The causes of waits, and the table that tells them from a stack's frames.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tracecast_control::{Glob, Wait};

use super::Method;

/// Why a thread was off the CPU, when neither the collector nor the scheduler kept it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Lock,
    Pool,
    Database,
    Replication,
    Remote,
    Disk,
    Sleep,
    /// It waited for another thread's word.
    Signal,
    #[serde(rename = "remainder")]
    Unknown,
}

impl Cause {
    pub const ALL: [Self; 9] = {
        use Cause::*;
        [Lock, Pool, Database, Replication, Remote, Disk, Sleep, Signal, Unknown]
    };

    /// Whether the thread waits for another process to answer.
    pub fn is_remote(self) -> bool {
        matches!(self, Self::Database | Self::Replication | Self::Remote)
    }
}

impl From<Wait> for Cause {
    fn from(wait: Wait) -> Self {
        match wait {
            Wait::Database => Self::Database,
            Wait::Replication => Self::Replication,
            Wait::Remote => Self::Remote,
            Wait::Disk => Self::Disk,
            Wait::Lock => Self::Lock,
            Wait::Pool => Self::Pool,
            Wait::Sleep => Self::Sleep,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct WaitTable {
    waking: Vec<Glob>,
    connecting: Vec<Glob>,
    beneath: Vec<Row>,
    innermost: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    kind: Cause,
    methods: Vec<Glob>,
}

fn is_among(method: &Method, globs: &[Glob]) -> bool {
    let name = format!("{}{}", method.full_name, method.descriptor);
    globs.iter().any(|glob| glob.matches(&name))
}

impl WaitTable {
    pub fn built_in() -> Result<Self> {
        Ok(toml::from_str(include_str!("waits.toml"))?)
    }

    pub fn opens_connection(&self, method: &Method) -> bool {
        is_among(method, &self.connecting)
    }

    pub fn wakes_or_sleeps(&self, method: &Method) -> bool {
        is_among(method, &self.waking)
    }

    /// The cause of every wait beneath the method, and that of a wait in it.
    pub fn causes(&self, method: &Method) -> [Option<Cause>; 2] {
        [&self.beneath, &self.innermost]
            .map(|rows| rows.iter().find(|row| is_among(method, &row.methods)).map(|row| row.kind))
    }
}
