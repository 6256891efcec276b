//! The stacks and states of other threads.

use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use jvmti_bindings::sys::jni::{jmethodID, jobject};
use jvmti_bindings::sys::jvmti::{self as sys, jvmtiError, jvmtiExtensionFunction, jvmtiFrameInfo};

use super::tools::jvmti;
use super::{Env, Local, MethodName, Object, Tools, handle};

/// A method that was on some stack. Its class may have been unloaded since, so it is only a
/// number, which HotSpot never gives to another method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MethodKey(pub(super) usize);

impl MethodKey {
    /// It has no name.
    pub const UNKNOWN: Self = Self(0);
}

/// An instruction of a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub method: MethodKey,
    pub pc: usize,
}

/// A thread's frames, from the innermost.
#[derive(Default)]
pub struct Frames(Vec<jvmtiFrameInfo>);

impl Frames {
    pub fn methods(&self) -> impl DoubleEndedIterator<Item = MethodKey> + ExactSizeIterator {
        self.0.iter().map(|frame| MethodKey(frame.method as usize))
    }

    /// Where the innermost frame stands, unless it is native.
    pub fn top(&self) -> Option<Location> {
        let top = self.0.first()?;
        Some(Location { method: MethodKey(top.method as usize), pc: top.location.try_into().ok()? })
    }

    /// The innermost method, if it is native.
    pub fn native_top(&self) -> Option<MethodKey> {
        self.0.first().filter(|top| top.location == -1).map(|top| MethodKey(top.method as usize))
    }

    pub fn native_call(&self) -> Option<NativeCall> {
        Some(NativeCall { method: self.native_top()?, caller: self.methods().nth(1) })
    }
}

/// The two innermost frames of a thread that is in a native method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NativeCall {
    pub method: MethodKey,
    pub caller: Option<MethodKey>,
}

/// What the JVM knows of a thread's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JavaState {
    /// In Java code or in the JVM.
    Running,
    /// In native code, where it may well be asleep.
    InNative,
    /// Waiting to enter a monitor.
    Blocked,
    Parked,
    /// Asleep, in `Object.wait`, or held by a debugger.
    Waiting,
}

impl Tools {
    /// `None` for a thread that is not alive.
    pub fn thread_state(self, thread: &Object) -> Option<JavaState> {
        let mut bits = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { jvmti!(self, GetThreadState, thread.raw(), &raw mut bits) }.ok()?;
        let has = |bit| bits & bit != 0;
        has(sys::JVMTI_THREAD_STATE_ALIVE).then_some(match () {
            () if has(sys::JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) => JavaState::Blocked,
            () if has(sys::JVMTI_THREAD_STATE_PARKED) => JavaState::Parked,
            () if has(sys::JVMTI_THREAD_STATE_WAITING | sys::JVMTI_THREAD_STATE_SUSPENDED) => {
                JavaState::Waiting
            }
            () if has(sys::JVMTI_THREAD_STATE_IN_NATIVE) => JavaState::InNative,
            () => JavaState::Running,
        })
    }

    /// Fills `frames` with the `most` innermost, or with none if the thread has ended. The JVM
    /// writes their number to `count` before the thread goes on.
    pub fn walk(self, thread: &Object, most: u16, frames: &mut Frames, count: &AtomicI32) {
        frames.0.clear();
        frames.0.reserve(most.into());
        let (thread, buffer) = (thread.raw(), frames.0.as_mut_ptr());
        // SAFETY: the buffer has room for the frames that are asked for, and on success the JVM has
        // filled `count` of them. It writes the count with one aligned store.
        unsafe {
            if jvmti!(self, GetStackTrace, thread, 0, most.into(), buffer, count.as_ptr()).is_ok() {
                frames.0.set_len(count.load(Relaxed).clamp(0, most.into()) as usize);
            }
        }
    }

    /// As [`Self::walk`], for several threads in one safepoint. `stacks` has one entry for each.
    pub fn walk_together(self, threads: &[&Object], most: u16, stacks: &mut [Frames]) {
        stacks.iter_mut().for_each(|frames| frames.0.clear());
        let (count, list, mut infos) = (threads.len() as i32, threads.as_ptr().cast(), null_mut());
        // SAFETY: a `&Object` has the layout of a `jthread`. On success the JVM gives one entry for
        // each thread, in one block with their frames, and the threads in it are those passed.
        unsafe {
            let walked =
                jvmti!(self, GetThreadListStackTraces, count, list, most.into(), &raw mut infos);
            if walked.is_err() || infos.is_null() {
                return;
            }
            for info in std::slice::from_raw_parts(infos, threads.len()) {
                let place = threads.iter().position(|thread| thread.raw() == info.thread);
                if let Some(frames) = place.and_then(|place| stacks.get_mut(place)) {
                    frames.0.extend(
                        (0..info.frame_count as usize).map(|at| *info.frame_buffer.add(at)),
                    );
                }
            }
            self.free(infos);
        }
    }

    /// The method's class and name. `None` if its class has been unloaded.
    pub fn resolve(self, env: Env<'_>, method: MethodKey) -> Option<(Local<'_>, MethodName)> {
        let (method, mut class) = (method.0 as jmethodID, null_mut());
        // SAFETY: unlike JNI, JVMTI checks a method's id, and refuses one whose class is gone. The
        // new reference then keeps the class loaded while the id is used.
        unsafe {
            jvmti!(self, GetMethodDeclaringClass, method, &raw mut class).ok()?;
            let class = Local::own(env, class)?;
            self.method_name(env, handle(method)).map(|name| (class, name))
        }
    }

    /// The virtual thread that is mounted on `carrier`.
    pub fn mounted_thread<'a>(self, env: Env<'a>, carrier: &Object) -> Option<Local<'a>> {
        static FUNCTION: OnceLock<Option<jvmtiExtensionFunction>> = OnceLock::new();
        let find = || self.extension_function("com.sun.hotspot.functions.GetVirtualThread");
        let (function, mut mounted) = ((*FUNCTION.get_or_init(find))?, null_mut());
        // SAFETY: HotSpot's function takes a thread, and a place for a new local reference or null.
        unsafe {
            let place: *mut jobject = &raw mut mounted;
            (function(self.raw(), carrier.raw(), place) == jvmtiError::NONE).then_some(())?;
            Local::own(env, mounted)
        }
    }

    fn extension_function(self, name: &str) -> Option<jvmtiExtensionFunction> {
        let (mut count, mut array, mut found) = (0, null_mut(), None);
        // SAFETY: on success the array has `count` entries, and it and all that they point to are
        // JVMTI's memory, each freed once.
        unsafe {
            jvmti!(self, GetExtensionFunctions, &raw mut count, &raw mut array).ok()?;
            for function in (0..count as usize).map(|at| *array.add(at)) {
                (0..function.param_count as usize)
                    .for_each(|at| self.free((*function.params.add(at)).name));
                self.free(function.params);
                self.free(function.errors);
                self.free(function.short_description);
                if self.take_text(function.id) == name {
                    found = function.func;
                }
            }
            self.free(array);
        }
        found
    }
}
