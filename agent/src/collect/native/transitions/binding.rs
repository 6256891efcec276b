//! JVMTI's `NativeMethodBind` event, in which an agent may give a native method other code.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{JNIEnv, jmethodID, jobject};
use jvmti_bindings::sys::jvmti::{self as sys, jvmtiCapabilities, jvmtiEnv, jvmtiError};

use crate::collect::native::bindings;
use crate::failure::guard;
use crate::jvm::{Env, Error, MethodHandle, Tools, handle, jvmti, tools};

/// The address of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code(pub(super) usize);

impl Code {
    fn file(self) -> Option<libc::Dl_info> {
        // SAFETY: any address may be asked about, and zeros are a valid `Dl_info`.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(self.0 as *const c_void, &raw mut info) != 0).then_some(info)
        }
    }

    pub fn is_the_agents(self) -> bool {
        let base = |code: Self| code.file().map(|info| info.dli_fbase);
        base(self) == base(Self(watch_bindings as *const () as usize))
    }

    /// The name of its file; `None` for code that was generated.
    pub fn library(self) -> Option<String> {
        let path = Some(self.file()?.dli_fname).filter(|path| !path.is_null())?;
        // SAFETY: the name lasts as long as the library, which a method is bound to.
        let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
        path.rsplit('/').next().map(str::to_owned)
    }
}

/// A method that was bound before the JVM was up. Its class is the boot loader's, and stays.
#[derive(Clone, Copy)]
pub struct EarlyMethod(usize);

impl EarlyMethod {
    pub fn handle(self) -> MethodHandle<'static> {
        // SAFETY: its class is never unloaded.
        unsafe { handle(self.0 as jmethodID) }
    }
}

pub fn watch_bindings(tools: Tools) -> Result<(), Error> {
    let (mut set, event) = (jvmtiCapabilities::default(), sys::JVMTI_EVENT_NATIVE_METHOD_BIND);
    set.set_can_generate_native_method_bind_events(true);
    // SAFETY: the pointer is to a live set of capabilities, and a null thread means all threads.
    unsafe {
        jvmti!(tools, AddCapabilities, &raw const set).and_then(|()| {
            jvmti!(tools, SetEventNotificationMode, sys::JVMTI_ENABLE, event, null_mut())
        })
    }
    .map_err(|error| Error::new("watching native methods being bound", error))
}

pub unsafe extern "system" fn native_method_bind(
    _: *mut jvmtiEnv,
    env: *mut JNIEnv,
    _: jobject,
    method: jmethodID,
    address: *mut c_void,
    new_address: *mut *mut c_void,
) {
    let (code, early) = (Code(address as usize), EarlyMethod(method as usize));
    let stub = guard(|| {
        let mut phase = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { jvmti!(tools(), GetPhase, &raw mut phase) }
            .ok()
            .filter(|()| !address.is_null())?;
        if phase != sys::JVMTI_PHASE_LIVE || env.is_null() {
            return bindings::bound_early(early, code);
        }
        // SAFETY: the JVM passes this thread's JNIEnv, and a method whose class it holds.
        let (env, method) = unsafe { (Env::from_raw(env), handle(method)) };
        bindings::bound(env, method, code)
    });
    if let Some(Code(stub)) = stub {
        // SAFETY: the JVM passes the pointer for this.
        unsafe { *new_address = stub as *mut c_void };
    }
}
