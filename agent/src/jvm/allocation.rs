//! What the JVM tells of single allocations, and of its collections.

use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{jmethodID, jvalue};
use jvmti_bindings::sys::jvmti::{self as sys, jvmtiCapabilities, jvmtiError, jvmtiFrameInfo};

use super::env::jni;
use super::tools::jvmti;
use super::{Env, Getter, Global, MethodHandle, Object, Tools, heap};

/// Why allocations cannot be sampled.
pub enum Refusal {
    OldJvm,
    /// HotSpot lets only one agent at a time do it.
    Taken,
    Other(jvmtiError),
}

/// A frame of the calling thread's stack.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub method: MethodHandle<'a>,
    /// The offset in its bytecode, or -1 in a native method.
    pub offset: i64,
}

fn sampling() -> jvmtiCapabilities {
    let mut set = jvmtiCapabilities::default();
    set.set_can_generate_sampled_object_alloc_events(true);
    set
}

impl Tools {
    pub fn start_sampling(self, interval: i32) -> Result<(), Refusal> {
        // The table of functions is too short in an older JVM, which also ignores the capability.
        if self.java_version() < 11 {
            return Err(Refusal::OldJvm);
        }
        let (set, mut lines) = (sampling(), jvmtiCapabilities::default());
        lines.set_can_get_line_numbers(true);
        let event = sys::JVMTI_EVENT_SAMPLED_OBJECT_ALLOC;
        // SAFETY: the pointers are to live sets of capabilities, and a null thread means all.
        unsafe {
            jvmti!(self, AddCapabilities, &raw const set).map_err(|error| match error {
                jvmtiError::NOT_AVAILABLE => Refusal::Taken,
                other => Refusal::Other(other),
            })?;
            // Without it, stacks only lack their lines.
            let _ = jvmti!(self, AddCapabilities, &raw const lines);
            jvmti!(self, SetHeapSamplingInterval, interval).map_err(Refusal::Other)?;
            jvmti!(self, SetEventNotificationMode, sys::JVMTI_ENABLE, event, null_mut())
                .map_err(Refusal::Other)
        }
    }

    /// Leaves the sampler to other agents, with `interval` set. Only for after a start.
    pub fn stop_sampling(self, interval: i32) {
        let (set, event) = (sampling(), sys::JVMTI_EVENT_SAMPLED_OBJECT_ALLOC);
        // SAFETY: as for the start. These fail only when the JVM is dead.
        unsafe {
            let _ = jvmti!(self, SetEventNotificationMode, sys::JVMTI_DISABLE, event, null_mut());
            let _ = jvmti!(self, SetHeapSamplingInterval, interval);
            let _ = jvmti!(self, RelinquishCapabilities, &raw const set);
        }
    }

    /// The calling thread's innermost frames, from the top.
    pub fn calling_places(self, _: Env<'_>, most: u16) -> Vec<Place<'_>> {
        let (mut frames, mut count) = (Vec::<jvmtiFrameInfo>::with_capacity(most.into()), 0);
        // SAFETY: the buffer has room for the frames that are asked for, and the JVM fills `count`
        // of them. Their methods are on this thread's stack, and a handle is a method's id.
        unsafe {
            let buffer = frames.as_mut_ptr();
            if jvmti!(self, GetStackTrace, null_mut(), 0, most.into(), buffer, &raw mut count)
                .is_ok()
            {
                frames.set_len(count as usize);
            }
            let place = |frame: &jvmtiFrameInfo| Place {
                method: std::mem::transmute::<jmethodID, MethodHandle<'_>>(frame.method),
                offset: frame.location,
            };
            frames.iter().map(place).collect()
        }
    }

    pub fn line(self, place: Place<'_>) -> Option<u32> {
        let (method, mut count, mut table) = (place.method.number() as _, 0, null_mut());
        // SAFETY: the method's class is alive. On success the table is JVMTI's, with `count` entries.
        unsafe {
            jvmti!(self, GetLineNumberTable, method, &raw mut count, &raw mut table).ok()?;
            let entries = (0..count as usize).map(|at| *table.add(at));
            let before = entries.filter(|entry| entry.start_location <= place.offset);
            let last = before.max_by_key(|entry| entry.start_location);
            self.free(table);
            last?.line_number.try_into().ok()
        }
    }

    /// Collects the whole heap, and returns when that is done. Once the JVM has begun to die, a
    /// concurrent collector's threads are gone, and it would never return.
    pub fn collect_garbage(self, _: Env<'_>) -> bool {
        // SAFETY: the thread is the JVM's, since it has an `Env`.
        unsafe { jvmti!(self, ForceGarbageCollection) }.is_ok()
    }
}

/// A `GarbageCollectorMXBean`.
pub struct GcBean {
    pub name: String,
    bean: Global,
}

impl GcBean {
    /// `None` in a JVM without the module `java.management`.
    pub fn all(env: Env<'_>) -> Option<Vec<Self>> {
        static TO_ARRAY: Getter = Getter::new(&[(c"toArray", c"()[Ljava/lang/Object;")]);
        static NAME: Getter = Getter::new(&[(c"getName", c"()Ljava/lang/String;")]);
        let factory = env.find_class(c"java/lang/management/ManagementFactory")?;
        // The public way loads the providers of all other beans too, which slows the JVM's start.
        let helper = env.find_class(c"sun/management/ManagementFactoryHelper");
        let list = helper.into_iter().chain([factory]).find_map(|class| {
            let (name, descriptor) = (c"getGarbageCollectorMXBeans", c"()Ljava/util/List;");
            // SAFETY: it is a class, and the method takes no arguments.
            unsafe { env.call_static(&class, name, descriptor, &[]) }?
        })?;
        let collector = |bean: &Object| {
            Some(Self { name: NAME.text(env, bean, 100)?, bean: Global::new(env, bean)? })
        };
        TO_ARRAY.objects(env, &list)?.iter().map(|bean| collector(bean)).collect()
    }

    pub fn collections(&self, env: Env<'_>) -> Option<u64> {
        heap::count(env, &self.bean, c"getCollectionCount")
    }
}

/// Gives the thread, which has nothing to run. Its start is an event like any other thread's.
pub fn add_shutdown_hook(env: Env<'_>) -> Option<Global> {
    let thread = env.tools().new_system_thread(env, c"Tracecast exit")?;
    let runtime = heap::runtime(env)?;
    // SAFETY: the method is the object's own, and takes a thread.
    unsafe {
        let class = env.class_of(&runtime)?;
        let add = env.method_id(&class, c"addShutdownHook", c"(Ljava/lang/Thread;)V")?;
        jni!(env, CallVoidMethodA, runtime.raw(), add, [jvalue { l: thread.raw() }].as_ptr());
    }
    env.unless_thrown(()).and_then(|()| Global::new(env, &thread))
}
