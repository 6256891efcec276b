//! The records of the stack sampler.
//!
//! Stacks are stored as a prefix tree, so a sample names only its innermost node. Each file of a
//! rotated trace has the methods and nodes that its own samples use.

use serde::{Deserialize, Serialize};

use crate::{Nanos, RequestId, Resource, SegmentId, TextId, ThreadId, Ticks};

/// From this moment on, stacks are sampled at this mean interval. `None` means not at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackSampling {
    pub at: Ticks,
    pub interval: Option<Nanos>,
}

/// Names a [`SampledMethod`] record. 0 is a method whose name could not be read, and has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SampledMethodId(pub u32);

/// Names a [`StackNode`]. 0 is the empty stack, and has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StackNodeId(pub u32);

/// A method that was on a sampled stack, whether it has probes or not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SampledMethod {
    pub id: SampledMethodId,
    /// With dots, as in [`crate::Method`].
    pub class: String,
    pub name: String,
    pub descriptor: String,
    pub origin: CodeOrigin,
}

/// Where a class comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CodeOrigin {
    Application,
    Jdk,
    /// Its jar's name without the version, or else the start of its package.
    Library(String),
    #[default]
    Unknown,
}

impl CodeOrigin {
    /// Its jar, or what stands for one in a list of libraries.
    pub fn library(&self) -> &str {
        match self {
            Self::Application => "(application)",
            Self::Jdk => "(JDK)",
            Self::Library(name) => name,
            Self::Unknown => "(unknown)",
        }
    }
}

/// A frame, called by the stack of `parent`, which has a lower id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackNode {
    pub id: StackNodeId,
    pub parent: StackNodeId,
    pub method: SampledMethodId,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackNodes {
    pub nodes: Vec<StackNode>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackSamples {
    pub samples: Vec<StackSample>,
}

/// One look at one thread. The agent's own frames are not in its stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackSample {
    pub at: Ticks,
    pub thread: ThreadId,
    /// `None` outside requests.
    pub segment: Option<(RequestId, SegmentId)>,
    pub stack: StackNodeId,
    /// The outermost frames are missing.
    pub is_cut: bool,
    /// The wall time that it stands for: the interval, over the chance that the thread was picked.
    pub weight: Ticks,
    pub state: ThreadState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ThreadState {
    /// On a core or ready for one. `cpu` is the CPU time that the sample stands for.
    Running { cpu: Ticks },
    /// Waiting to enter a monitor, or parked on a lock that a thread can own.
    Blocked { lock: Option<Resource>, owner: Option<LockOwner> },
    /// Off the CPU for any other reason, which its frames tell.
    #[default]
    Waiting,
}

/// Who held a lock. It is looked up for long waits only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockOwner {
    pub thread: ThreadId,
    pub name: TextId,
    pub request: Option<RequestId>,
}
