//! Who holds the monitor that a thread waits for. JVMTI tells that only to an agent that was there
//! at the JVM's start, so `ThreadMXBean` is asked. Without a stack, that stops no thread.

use jvmti_bindings::sys::jni::jvalue;
use tracecast_trace::ThreadId;

use super::env::jni;
use super::{Env, Getter, Global, Identity, heap};

const LONGEST_NAME: usize = 1024;

pub struct ThreadBean(Global);

pub struct Monitor {
    pub class: String,
    pub identity: Identity,
    pub owner: Option<ThreadId>,
}

impl ThreadBean {
    /// `None` in a JVM without the module `java.management`.
    pub fn find(env: Env<'_>) -> Option<Self> {
        let factory = env.find_class(c"java/lang/management/ManagementFactory")?;
        // The public way loads the providers of all other beans too.
        let helper = env.find_class(c"sun/management/ManagementFactoryHelper");
        let bean = helper.into_iter().chain([factory]).find_map(|class| {
            let (name, descriptor) = (c"getThreadMXBean", c"()Ljava/lang/management/ThreadMXBean;");
            // SAFETY: it is a class, and the method takes no arguments.
            unsafe { env.call_static(&class, name, descriptor, &[]) }?
        })?;
        Global::new(env, &bean).map(Self)
    }

    /// The bean knows nothing of a virtual thread.
    pub fn awaited_by(&self, env: Env<'_>, thread: ThreadId) -> Option<Monitor> {
        static LOCK: Getter =
            Getter::new(&[(c"getLockInfo", c"()Ljava/lang/management/LockInfo;")]);
        static CLASS: Getter = Getter::new(&[(c"getClassName", c"()Ljava/lang/String;")]);
        static IDENTITY: Getter = Getter::new(&[(c"getIdentityHashCode", c"()I")]);
        let (class, id) = (env.class_of(&self.0)?, [jvalue { j: thread.0 as i64 }]);
        // SAFETY: the method is the bean's own, takes a long and returns an object.
        let info = unsafe {
            let ask =
                env.method_id(&class, c"getThreadInfo", c"(J)Ljava/lang/management/ThreadInfo;")?;
            env.returned(jni!(env, CallObjectMethodA, self.0.raw(), ask, id.as_ptr()))?
        };
        let lock = LOCK.object(env, &info)?;
        Some(Monitor {
            class: CLASS.text(env, &lock, LONGEST_NAME)?,
            identity: Identity(IDENTITY.int(env, &lock)? as u32),
            owner: heap::count(env, &info, c"getLockOwnerId").map(ThreadId),
        })
    }
}
