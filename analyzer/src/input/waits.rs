//! The records of what requests wait for: destinations, and pools of threads.

use rustc_hash::FxHashMap;
use tracecast_trace::{DestinationId, DestinationKind, Resource, ThreadId, ThreadPool};

use super::names::{Cause, Names, Symbol};

/// The other end of a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub cause: Cause,
    pub library: Symbol,
    pub peer: Option<Symbol>,
    /// An asynchronous call holds a place in it.
    pub pool: Option<Resource>,
}

#[derive(Debug, Default)]
pub struct WaitRecords {
    destinations: FxHashMap<DestinationId, Destination>,
    /// Without their threads.
    thread_pools: FxHashMap<Resource, ThreadPool>,
    pool_of_thread: FxHashMap<ThreadId, Resource>,
}

impl WaitRecords {
    pub(super) fn add_destination(&mut self, it: tracecast_trace::Destination, names: &mut Names) {
        let cause = match it.kind {
            DestinationKind::Remote => Cause::Remote,
            DestinationKind::Database => Cause::Database,
            DestinationKind::Disk => Cause::Disk,
        };
        let library = names.symbols.intern(&it.library);
        let peer = it.peer.map(|peer| names.symbols.intern(&peer));
        self.destinations.insert(it.id, Destination { cause, library, peer, pool: it.pool });
    }

    pub(super) fn add_thread_pool(&mut self, mut pool: ThreadPool) {
        self.pool_of_thread.extend(pool.threads.drain(..).map(|thread| (thread, pool.resource)));
        self.thread_pools.insert(pool.resource, pool);
    }

    pub fn destination(&self, id: DestinationId) -> Option<Destination> {
        self.destinations.get(&id).copied()
    }

    /// `None` if the thread is in none that has a limit.
    pub fn pool_of(&self, thread: ThreadId) -> Option<&ThreadPool> {
        self.thread_pools.get(self.pool_of_thread.get(&thread)?)
    }
}
