//! The records of the heap: how full it is, and with `task=memory` what is allocated and lives on.

use serde::{Deserialize, Serialize};

use crate::{RequestId, Ticks};

/// Taken at the start, once a second, just after the collector's pauses, and at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapUse {
    pub at: Ticks,
    /// Bytes that hold objects, dead ones included.
    pub used: u64,
    pub committed: u64,
    /// What the heap may grow to.
    pub limit: u64,
    /// The running total of the bytes that all threads have allocated.
    pub allocated: Option<u64>,
    /// A pause has just ended.
    pub after_pause: bool,
}

/// Allocations are being sampled. Each file of a rotated trace has the same record, and the ids
/// in the records below hold across those files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AllocationSampling {
    pub began: Ticks,
    /// The mean of the bytes from one sample to the next. The gaps are exponential.
    pub interval: u64,
}

/// Names a [`StackFrame`] record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FrameId(pub u64);

/// Names an [`AllocationStack`] record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StackId(pub u64);

/// The JVM's samples are numbered from 0, whether they are kept or not. So the number also tells
/// how much the process has allocated.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ObjectId(pub u64);

/// A place in a method, traced or not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackFrame {
    pub id: FrameId,
    pub class: String,
    pub method: String,
    pub descriptor: String,
    pub line: Option<u32>,
    /// The class is the application's own, or one that `include` names.
    pub is_application: bool,
}

/// A class, and a stack that allocates it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AllocationStack {
    pub id: StackId,
    /// As Java source spells it: `byte[]`.
    pub class: String,
    /// The innermost first.
    pub frames: Vec<FrameId>,
    /// The outermost frames are missing.
    pub is_cut: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SampledObject {
    pub id: ObjectId,
    pub at: Ticks,
    pub stack: StackId,
    pub bytes: u64,
    pub request: Option<RequestId>,
    /// How many collections had gone before it.
    pub generation: u64,
    /// It is followed for as long as [`HeapSnapshot::thinning`] is at most this. One in 2ⁿ has n or
    /// more.
    pub rank: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allocations {
    pub objects: Vec<SampledObject>,
    /// They are the live ones of a rotated trace's earlier files.
    pub are_carried: bool,
    /// The running total of the samples that came faster than they could be written.
    pub lost: u64,
}

/// A look at the followed objects, after a collection.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapSnapshot {
    pub at: Ticks,
    /// How many there have been since sampling began.
    pub collections: u64,
    /// That of the next sample.
    pub next_object: ObjectId,
    /// One object in 2 to this power is followed. It never falls.
    pub thinning: u8,
    /// Collected since the last heap snapshot.
    pub died: Vec<ObjectId>,
    /// Without one, an object in the old generation may be dead and still seem to live.
    pub full: Option<FullCollection>,
}

/// A collection of the whole heap, since the last heap snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FullCollection {
    /// It has judged the objects that were allocated before this.
    pub horizon: Ticks,
    pub cause: CollectionCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CollectionCause {
    Jvm,
    /// The agent asked for it.
    Agent,
    /// The agent asked for it as the JVM began to shut down, perhaps after `main` had returned.
    AgentAtExit,
}
