//! What requests wait for: other processes, disks, and pools of threads.

use serde::{Deserialize, Serialize};

use crate::{Resource, ThreadId};

/// Names a [`Destination`] record.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct DestinationId(pub u32);

/// The other end of a wait.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Destination {
    pub id: DestinationId,
    pub kind: DestinationKind,
    /// The code that talks to it, named as a sampled method's library is.
    pub library: String,
    /// `host:port`, only of a connection that this process made.
    pub peer: Option<String>,
    /// An asynchronous call to it holds a place in this pool, from its turn until its answer.
    pub pool: Option<Resource>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DestinationKind {
    #[default]
    Remote,
    Database,
    Disk,
}

/// A pool with a limit on its threads. Each record adds threads, and the last one's sizes count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadPool {
    pub resource: Resource,
    pub kind: ThreadPoolKind,
    pub size: u32,
    /// Those of `size` that never take a task, such as Jetty's acceptors and selectors.
    pub reserved: u32,
    pub threads: Vec<ThreadId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ThreadPoolKind {
    #[default]
    Workers,
    /// Its tasks wait for their time, and not only for a thread.
    Scheduled,
    EventLoop,
}
