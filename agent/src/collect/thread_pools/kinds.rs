//! The kinds of pool, the way from a thread to its own, and how each tells its size.

use tracecast_trace::ThreadPoolKind::{self, EventLoop, Scheduled, Workers};

use crate::collect::listeners::links::{self, Links};
use crate::instrument::classes::facts_of_object;
use crate::jvm::{Env, Getter, Object};

/// A larger limit stands for none.
const MOST_THREADS: u32 = 100_000;

/// From a thread to the loop that it runs, through what thread factories wrap that in.
const TO_WORKERS: Links = &[
    ("java.lang.Thread", "target"),
    ("java.lang.Thread", "holder.task"),
    (".threads.TaskThread$WrappingRunnable", "wrappedRunnable"),
    (".concurrent.FastThreadLocalRunnable", "runnable"),
    ("org.jboss.threads.ThreadLocalResettingRunnable", "delegate"),
    ("org.xnio.XnioWorker$WorkerThreadFactory$1$1", "this$2"),
    ("$$Lambda", "arg$1"),
    ("$$Lambda", "arg$2"),
    ("$1", "val$r"),
    ("$1", "val$runnable"),
];

pub struct Kind {
    /// The end of the name of the class that a thread of the pool runs, or is.
    worker: &'static str,
    /// The fields from there to the pool, and the end of the name of its class.
    path: &'static str,
    pool: &'static str,
    pub kind: ThreadPoolKind,
    size: fn(Env<'_>, &Object) -> Option<i32>,
}

/// The first that fits counts.
static KINDS: &[Kind] = &[
    Kind {
        worker: "java.util.concurrent.ThreadPoolExecutor$Worker",
        path: "this$0",
        pool: "java.util.concurrent.ScheduledThreadPoolExecutor",
        kind: Scheduled,
        size: of_executor,
    },
    // Tomcat has a copy of the JDK's class.
    Kind {
        worker: ".ThreadPoolExecutor$Worker",
        path: "this$0",
        pool: "",
        kind: Workers,
        size: of_executor,
    },
    Kind {
        worker: ".thread.QueuedThreadPool$Runner",
        path: "this$0",
        pool: "",
        kind: Workers,
        size: maximum,
    },
    // Undertow's workers, and Quarkus's.
    Kind {
        worker: ".EnhancedQueueExecutor$ThreadBody",
        path: "this$0",
        pool: "",
        kind: Workers,
        size: maximum,
    },
    // With no executor, it runs every handler itself.
    Kind {
        worker: "sun.net.httpserver.ServerImpl$Dispatcher",
        path: "this$0.executor",
        pool: "$DefaultExecutor",
        kind: Workers,
        size: |_, _| Some(1),
    },
    Kind {
        worker: ".util.internal.ThreadExecutorMap$2",
        path: "val$eventExecutor.parent",
        pool: "EventLoopGroup",
        kind: EventLoop,
        size: |env, group| count(env, group, "children.*"),
    },
    Kind {
        worker: ".util.internal.ThreadExecutorMap$2",
        path: "val$eventExecutor.parent",
        pool: "",
        kind: Workers,
        size: |env, group| count(env, group, "children.*"),
    },
    Kind {
        worker: "org.xnio.nio.WorkerThread",
        path: "worker",
        pool: "",
        kind: EventLoop,
        size: |env, worker| count(env, worker, "workerThreads.*"),
    },
];

pub fn pool_of(env: Env<'_>, thread: &Object, found: &mut dyn FnMut(&Object, &'static Kind)) {
    let mut is_found = false;
    links::walk(env, thread, &[TO_WORKERS], &mut |worker, class| {
        for kind in KINDS.iter().filter(|kind| links::is_a(class, kind.worker)) {
            links::follow(env, worker, kind.path, &mut |pool| {
                let fits = facts_of_object(env, pool).is_some_and(|it| links::is_a(it, kind.pool));
                if fits && !std::mem::replace(&mut is_found, true) {
                    found(pool, kind);
                }
            });
        }
    });
}

impl Kind {
    /// The most threads, and how many of them take no task.
    pub fn size(&self, env: Env<'_>, pool: &Object) -> Option<(u32, u32)> {
        let size = u32::try_from((self.size)(env, pool)?).ok();
        let size = size.filter(|size| (1..=MOST_THREADS).contains(size))?;
        Some((size, leased(env, pool).min(size - 1)))
    }
}

fn maximum(env: Env<'_>, pool: &Object) -> Option<i32> {
    static MAXIMUM: Getter =
        Getter::new(&[(c"getMaximumPoolSize", c"()I"), (c"getMaxThreads", c"()I")]);
    MAXIMUM.int(env, pool)
}

/// It grows past its core size only when its queue refuses a task. The JDK's unbounded queues never
/// do. Others, such as Tomcat's, refuse for that very purpose.
fn of_executor(env: Env<'_>, pool: &Object) -> Option<i32> {
    static CORE: Getter = Getter::new(&[(c"getCorePoolSize", c"()I")]);
    static ROOM: Getter = Getter::new(&[(c"remainingCapacity", c"()I")]);
    let queue = env.field(pool, "workQueue")?;
    let never_refuses = facts_of_object(env, &queue)?.name.starts_with("java.util.concurrent.")
        && ROOM.int(env, &queue)? > i32::MAX / 2;
    if never_refuses { Some(CORE.int(env, pool)?.max(1)) } else { maximum(env, pool) }
}

fn count(env: Env<'_>, from: &Object, path: &'static str) -> Option<i32> {
    let mut count = 0;
    links::follow(env, from, path, &mut |_| count += 1);
    Some(count)
}

/// The threads that Jetty's connectors keep. Those that it holds in reserve do handle requests.
fn leased(env: Env<'_>, pool: &Object) -> u32 {
    static THREADS: Getter = Getter::new(&[(c"getThreads", c"()I")]);
    let mut leased = 0;
    links::follow(env, pool, "_budget.leases.*", &mut |lease| {
        let holder = env.field(lease, "leasee").and_then(|it| facts_of_object(env, &it));
        if holder.is_some_and(|it| !links::is_a(it, ".ReservedThreadExecutor")) {
            leased += THREADS.int(env, lease).unwrap_or(0).unsigned_abs();
        }
    });
    leased
}
