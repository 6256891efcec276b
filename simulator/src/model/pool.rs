//! Thread pools, connection pools and locks.

use super::Notes;

/// Permits that requests hold across other steps. Waiters are served in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    pub name: String,
    pub kind: PoolKind,
    /// The number of permits; 1 for a lock.
    pub size: u32,
    /// The most waiters. One more is rejected.
    pub queue: Option<u32>,
    /// Each instance of this node has its own pool. With none, all requests share one.
    pub node: Option<String>,
    /// The method that takes it.
    pub site: Option<String>,
    pub comment: String,
    pub notes: Notes,
}

/// What happens to a request that asks for a permit which it already holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PoolKind {
    /// It needs a second one.
    Pool,
    /// It goes on: a lock is reentrant.
    Lock,
}

impl Pool {
    pub fn new(name: impl Into<String>, size: u32) -> Pool {
        Pool {
            name: name.into(),
            kind: PoolKind::Pool,
            size,
            queue: None,
            node: None,
            site: None,
            comment: String::new(),
            notes: Notes::new(),
        }
    }

    pub fn lock(name: impl Into<String>) -> Pool {
        Pool { kind: PoolKind::Lock, ..Pool::new(name, 1) }
    }
}

impl PoolKind {
    /// The table of the file that holds pools of this kind.
    pub(crate) fn key(self) -> &'static str {
        match self {
            PoolKind::Pool => "pool",
            PoolKind::Lock => "lock",
        }
    }
}
