//! Everything in a trace but the requests. A figure that was not measured is `None`.
//!
//! A stored record does not describe its own fields, so a kind never changes once released:
//! a new fact is a new kind.

use serde::{Deserialize, Serialize};

use crate::level::{Disturbance, Level, Overhead};
use crate::memory::*;
use crate::native::{NativeLibrary, NativeUnseen, NativeUsage, NativeWatch};
use crate::stacks::{SampledMethod, StackNodes, StackSamples, StackSampling};
use crate::waits::{Destination, ThreadPool};
use crate::{
    CollectorSample, Counters, Damaged, MethodId, Nanos, RequestId, RequestName, Resource, TextId,
    ThreadId, Ticks, varint,
};

macro_rules! records {
    ($($kind:literal $name:ident,)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Record {
            $($name($name),)*
        }

        $(impl From<$name> for Record {
            fn from(body: $name) -> Self {
                Self::$name(body)
            }
        })*

        impl Record {
            pub(crate) fn encode(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$name(body) => varint::write_tagged($kind, body, out),)*
                }
            }

            /// `None` for a kind from a later version.
            pub(crate) fn decode(bytes: &mut &[u8]) -> Result<Option<Self>, Damaged> {
                let (kind, body) = varint::read_tagged(bytes)?;
                Ok(match kind {
                    $($kind => Some(Self::$name(varint::read_body(body)?)),)*
                    _ => None,
                })
            }
        }
    };
}

records! {
    1 Recording,
    2 Jvm,
    3 Machine,
    4 ProbeCost,
    5 Method,
    6 Text,
    7 Thread,
    8 Skipped,
    9 Unmatched,
    10 Sample,
    11 ThreadSamples,
    12 GcPause,
    13 Losses,
    14 Pool,
    15 Warning,
    16 Closed,
    17 Untraced,
    18 Sampling,
    19 PoolWrapper,
    20 Unfinished,
    24 NativeWatch,
    25 NativeLibrary,
    26 NativeUnseen,
    27 NativeUsage,
    28 Counters,
    29 CollectorSample,
    34 HeapUse,
    35 AllocationSampling,
    36 StackFrame,
    37 AllocationStack,
    38 Allocations,
    39 HeapSnapshot,
    42 Watched,
    43 Level,
    44 Overhead,
    45 Disturbance,
    46 StackSampling,
    47 SampledMethod,
    48 StackNodes,
    49 StackSamples,
    55 Listener,
    70 Destination,
    71 ThreadPool,
    90 WatchedLimits,
}

macro_rules! bodies {
    ($($item:item)*) => {
        $(#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)] $item)*
    };
}

bodies! {
    pub struct Recording {
        pub agent_version: String,
        pub pid: u32,
        /// The moment of tick 0, since 1970.
        pub started: Nanos,
        /// Every setting by name, defaults included.
        pub settings: Vec<(String, String)>,
        /// The text of the settings file. Analysis applies the rules in it.
        pub config: Option<String>,
    }

    pub struct Jvm {
        pub name: String,
        pub vendor: String,
        pub version: String,
        /// The main class or jar, without the arguments, which may hold secrets.
        pub program: String,
    }

    pub struct Machine {
        pub host: String,
        pub kernel: String,
        pub processor: String,
        pub cores: u32,
        /// The cores that the process may run on.
        pub allowed_cores: u32,
        /// Its control group's CPU limit, in cores.
        pub cpu_quota: Option<f64>,
        /// The source of wall time: `tsc`, `cntvct` or `monotonic`.
        pub clock: String,
    }

    /// The fixed cost of one traced call, in compiled code. The last record counts.
    pub struct ProbeCost {
        /// The part between the call's own two events, in nanoseconds.
        pub inside_ns: f64,
        /// The part that falls to its caller. A note costs half the sum of both.
        pub outside_ns: f64,
        /// One read of the thread's CPU clock. Intervals already count these as the agent's.
        pub cpu_clock_ns: f64,
    }

    /// One Java method can have two ids: one for calls that a hook claims, one for the others.
    pub struct Method {
        pub id: MethodId,
        /// With dots: `com.shop.Cart$Line`.
        pub class: String,
        pub name: String,
        pub descriptor: String,
        pub hook: Option<HookUse>,
    }

    /// What the hook that claims a method says of it.
    pub struct HookUse {
        pub role: String,
        pub category: Option<String>,
    }

    pub struct Text {
        pub id: TextId,
        pub text: String,
    }

    /// A platform thread that ran a request. Virtual threads are too many to list.
    pub struct Thread {
        pub id: ThreadId,
        pub os_id: u32,
        pub name: String,
    }

    /// A class or a method that was selected but could not be traced.
    pub struct Skipped {
        pub class: String,
        /// Its name and descriptor; `None` for the whole class.
        pub method: Option<(String, String)>,
        pub reason: String,
    }

    /// The patterns that have matched nothing so far, each after its setting. The last record counts.
    pub struct Unmatched {
        pub patterns: Vec<(String, String)>,
    }

    /// Running totals, taken at the start, once a second and at the end.
    pub struct Sample {
        pub at: Ticks,
        /// Requests started, dropped ones included.
        pub requests: u64,
        pub process_cpu: Nanos,
        /// The part of `process_cpu` that the agent spent in its own thread and in rewriting classes.
        pub agent_cpu: Nanos,
        pub machine: Option<MachineCpu>,
        pub disks: Vec<Disk>,
    }

    /// Summed over all cores.
    pub struct MachineCpu {
        pub busy: Nanos,
        pub idle: Nanos,
        pub io_wait: Nanos,
        /// Time that the hypervisor gave to other guests.
        pub stolen: Nanos,
    }

    pub struct Disk {
        pub name: String,
        pub operations: u64,
        pub bytes: u64,
        pub busy: Nanos,
    }

    /// Running totals of the process's threads. A thread is left out while its totals stand still.
    pub struct ThreadSamples {
        pub at: Ticks,
        pub threads: Vec<ThreadSample>,
    }

    pub struct ThreadSample {
        pub os_id: u32,
        /// The kernel's name for it, at most 15 bytes.
        pub name: TextId,
        pub cpu: Nanos,
        pub run_queue: Nanos,
    }

    /// Running totals of another process and its children, taken with the [`Sample`] of that moment.
    pub struct Watched {
        pub at: Ticks,
        /// As the setting `watch` gives it.
        pub name: String,
        pub cpu: Nanos,
        /// Read from and written to disks.
        pub disk_bytes: Option<u64>,
        /// The cores that it may run on, and how many of them the JVM may run on too.
        pub cores: Vec<u32>,
        pub shared_cores: u32,
    }

    /// What held back the [`Watched`] process of this name and moment.
    pub struct WatchedLimits {
        pub at: Ticks,
        pub name: String,
        /// In cores. `None` if it has none but the JVM's own.
        pub cpu_quota: Option<f64>,
        /// The running total of its threads' waits for a core.
        pub run_queue: Option<Nanos>,
    }

    pub struct GcPause {
        pub start: Ticks,
        pub length: Ticks,
    }

    /// Running totals. The last record counts.
    pub struct Losses {
        /// Requests that lost some or all of their fragments, or their end, for want of buffer
        /// space.
        pub dropped_requests: u64,
    }

    /// A connection pool. The last record for a resource counts.
    pub struct Pool {
        pub resource: Resource,
        pub size: Option<u32>,
    }

    /// A `DataSource` that has turned out to stand in front of a pool. Notes that name it do not count.
    pub struct PoolWrapper {
        pub resource: Resource,
    }

    /// At level `stacks`: this kind of server has a listener, which counts its requests.
    pub struct Listener {
        pub container: String,
    }

    /// The name of a request that was still running when the trace closed, and so has no end.
    pub struct Unfinished {
        pub request: RequestId,
        pub name: Option<RequestName>,
    }

    /// A message that the agent also wrote to the JVM's standard error.
    pub struct Warning {
        pub at: Ticks,
        pub text: String,
    }

    /// Methods that lose their probes from this moment on, to keep tracing within its budget.
    pub struct Untraced {
        pub at: Ticks,
        pub methods: Vec<MethodId>,
    }

    /// From this moment on, the budget lets only one request in this many have its calls recorded.
    pub struct Sampling {
        pub at: Ticks,
        pub one_in: u32,
    }

    /// The last record of a trace that ended in good order.
    pub struct Closed {
        pub at: Ticks,
    }
}
