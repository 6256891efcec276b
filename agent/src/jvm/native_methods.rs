//! The JVMTI calls that only native accounting makes.

use std::ffi::CStr;
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::jmethodID;
use jvmti_bindings::sys::jvmti::{jvmtiCapabilities, jvmtiError};
use tracecast_trace::Ticks;

use super::tools::jvmti;
use super::{Env, Error, MethodHandle, MethodName, Object, Tools};

/// # Safety
/// The method's class stays loaded for `'a`.
pub(crate) unsafe fn handle<'a>(method: jmethodID) -> MethodHandle<'a> {
    // SAFETY: a handle is a `jmethodID` of such a class.
    unsafe { std::mem::transmute::<jmethodID, MethodHandle<'a>>(method) }
}

impl Tools {
    fn add(self, choose: impl FnOnce(&mut jvmtiCapabilities)) -> Result<(), jvmtiError> {
        let mut set = jvmtiCapabilities::default();
        choose(&mut set);
        // SAFETY: the pointer is to a live set of capabilities.
        unsafe { jvmti!(self, AddCapabilities, &raw const set) }
    }

    pub fn require_thread_cpu_time(self) -> Result<(), Error> {
        self.add(|set| set.set_can_get_thread_cpu_time(true))
            .map_err(|error| Error::new("asking for the threads' CPU time", error))
    }

    /// Has the JVM bind a native method whose name begins so to the code for the name without it.
    pub fn set_native_prefix(self, prefix: &CStr) -> Result<(), Error> {
        self.add(|set| set.set_can_set_native_method_prefix(true))
            // SAFETY: the prefix ends in a zero, and the JVM copies it.
            .and_then(|()| unsafe { jvmti!(self, SetNativeMethodPrefix, prefix.as_ptr()) })
            .map_err(|error| Error::new("setting the prefix of wrapped native methods", error))
    }

    pub fn is_native(self, method: MethodHandle<'_>) -> bool {
        let (method, mut is_native) = (method.number() as jmethodID, 0);
        // SAFETY: the method's class is alive, and the pointer is to a live boolean.
        unsafe { jvmti!(self, IsMethodNative, method, &raw mut is_native) }.is_ok()
            && is_native != 0
    }

    /// The method of the calling thread's frame that is `depth` below its top.
    pub fn method_at(self, _: Env<'_>, depth: i32) -> Option<MethodHandle<'_>> {
        let (mut method, mut location) = (null_mut(), 0);
        // SAFETY: the pointers are to live values, and a frame keeps its class loaded.
        unsafe {
            jvmti!(self, GetFrameLocation, null_mut(), depth, &raw mut method, &raw mut location)
                .ok()
                .map(|()| handle(method))
        }
    }

    /// Visits each live platform thread, with its CPU clock.
    pub fn each_thread(self, env: Env<'_>, mut visit: impl FnMut(&Object, Ticks)) {
        let (mut count, mut array, mut nanos) = (0, null_mut(), 0);
        // SAFETY: on success the array is as `take_objects` needs it, and holds threads.
        env.with_local_frame(|| unsafe {
            if jvmti!(self, GetAllThreads, &raw mut count, &raw mut array).is_ok() {
                for thread in self.take_objects(env, array, count) {
                    if jvmti!(self, GetThreadCpuTime, thread.raw(), &raw mut nanos).is_ok() {
                        visit(&thread, Ticks::from_nanos(nanos.max(0) as u64));
                    }
                }
            }
        });
    }

    /// The native methods of the classes that have been linked. No others can have been called.
    pub fn loaded_natives(self, env: Env<'_>) -> Result<Vec<MethodName>, Error> {
        let mut natives = Vec::new();
        for class in self.loaded_classes(env, |_| true)? {
            let ids = self.method_ids(&class).unwrap_or_default();
            // SAFETY: their class is held.
            let methods = ids.into_iter().map(|id| unsafe { handle(id) });
            let own = methods.filter(|&method| self.is_native(method));
            natives.extend(own.filter_map(|method| self.method_name(env, method)));
        }
        Ok(natives)
    }
}
