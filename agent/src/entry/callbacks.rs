//! Where the JVM calls the agent: `Agent_OnLoad`, `Agent_OnAttach` and JVMTI's events. Each passes through
//! [`guard`], and turns raw arguments into safe ones.

use std::ffi::{CStr, c_char, c_void};

use jvmti_bindings::sys::jni::{JNI_ERR, JNI_OK, JNIEnv, jmethodID, jobject, jvalue};
use jvmti_bindings::sys::jvmti::{jvmtiEnv, jvmtiEventCallbacks};

use super::{lifecycle, method_events};
use crate::collect::memory::{self, pauses};
use crate::collect::requests::{hand_off, locks};
use crate::collect::{listeners, native, stacks, thread_pools};
use crate::failure::{self, guard};
use crate::instrument;
use crate::jvm::probe_class::Loader;
use crate::jvm::{Callbacks, Env, MethodHandle, Object, ThreadCallback, Vm};
use crate::record::{thread, virtual_threads};

/// # Safety
/// `options` is null or a C string.
unsafe fn text_of(options: *const c_char) -> String {
    // SAFETY: as the caller promises.
    let options = (!options.is_null()).then(|| unsafe { CStr::from_ptr(options) });
    options.map(CStr::to_string_lossy).unwrap_or_default().into_owned()
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnLoad(vm: Vm, options: *const c_char, _: *mut c_void) -> i32 {
    // SAFETY: the JVM passes null or a C string.
    let options = unsafe { text_of(options) };
    if let Some(mistake) = guard(|| lifecycle::load(vm, &callbacks(), &options).err()) {
        failure::say(mistake);
        // Returning an error would add HotSpot's own lines, on the application's standard output.
        std::process::exit(1);
    }
    JNI_OK
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnAttach(vm: Vm, options: *const c_char, _: *mut c_void) -> i32 {
    // SAFETY: the JVM passes null or a C string.
    let options = unsafe { text_of(options) };
    let attached = guard(|| {
        lifecycle::attach(vm, &callbacks(), &options).inspect_err(|why| failure::say(why)).is_ok()
    });
    if attached { JNI_OK } else { JNI_ERR }
}

/// A callback whose arguments are a thread, or a thread and more, of which `$object` is passed on.
macro_rules! callback {
    (($($parameter:tt)*) $object:ident => $work:expr) => {{
        unsafe extern "system" fn callback(_: *mut jvmtiEnv, env: *mut JNIEnv, $($parameter)*) {
            // SAFETY: the JVM passes this thread's JNIEnv and a reference that outlasts the call.
            if let (env, Some(object)) = unsafe { (Env::from_raw(env), Object::from_raw($object)) } {
                let work: fn(Env<'_>, &Object) = $work;
                guard(|| {
                    method_events::disown_leftovers(env);
                    work(env, object);
                });
            }
        }
        callback
    }};
}

const EXTENSION_CALLBACKS: [(&str, ThreadCallback); 2] = [
    (
        "com.sun.hotspot.events.VirtualThreadMount",
        callback!((it: jobject) it => |env, it| {
            if !virtual_threads::mount(env, it) {
                hand_off::thread_started(env, it);
            }
        }),
    ),
    (
        "com.sun.hotspot.events.VirtualThreadUnmount",
        callback!((it: jobject) it => virtual_threads::unmount),
    ),
];

fn callbacks() -> Callbacks {
    let mut table = jvmtiEventCallbacks::default();
    table.VMInit = Some(callback!((it: jobject) it => |env, _| lifecycle::start(env)));
    table.VMDeath = Some(vm_death);
    table.ThreadStart = Some(callback!((it: jobject) it => |env, it| {
        native::threads::started(env, it);
        memory::thread_started(env, it);
        listeners::thread_started(env, it);
        thread_pools::thread_started(env, it);
        stacks::thread_started(env, it);
        hand_off::thread_started(env, it);
    }));
    table.ThreadEnd = Some(callback!((it: jobject) it => |env, it| {
        native::threads::ended(env, it);
        stacks::thread_ended(env, it);
        thread::ended(env);
    }));
    table.NativeMethodBind = Some(native::transitions::native_method_bind);
    table.VirtualThreadEnd = Some(callback!((it: jobject) it => virtual_threads::ended));
    table.ClassFileLoadHook = Some(class_file_load);
    table.MethodEntry = Some(method_entry);
    table.MethodExit = Some(method_exit);
    table.MonitorWait =
        Some(callback!((_: jobject, it: jobject, _: i64) it => locks::monitor_wait));
    table.MonitorWaited =
        Some(callback!((_: jobject, it: jobject, _: u8) it => |_, _| locks::monitor_waited()));
    table.MonitorContendedEnter =
        Some(callback!((_: jobject, it: jobject) it => locks::monitor_contended));
    table.MonitorContendedEntered =
        Some(callback!((_: jobject, it: jobject) it => locks::monitor_entered));
    table.GarbageCollectionStart = Some(gc_start);
    table.GarbageCollectionFinish = Some(gc_finish);
    table.SampledObjectAlloc = Some(sampled_object_alloc);
    Callbacks { standard: table, extensions: &EXTENSION_CALLBACKS }
}

unsafe extern "system" fn vm_death(_: *mut jvmtiEnv, env: *mut JNIEnv) {
    // SAFETY: the JVM passes this thread's JNIEnv.
    let env = unsafe { Env::from_raw(env) };
    guard(|| lifecycle::die(env));
}

extern "system" fn gc_start(_: *mut jvmtiEnv) {
    guard(pauses::began);
}

extern "system" fn gc_finish(_: *mut jvmtiEnv) {
    guard(pauses::ended);
}

unsafe extern "system" fn class_file_load(
    _: *mut jvmtiEnv,
    env: *mut JNIEnv,
    redefined: jobject,
    loader: jobject,
    name: *const c_char,
    domain: jobject,
    length: i32,
    bytes: *const u8,
    new_length: *mut i32,
    new_bytes: *mut *mut u8,
) {
    if bytes.is_null() || length <= 0 {
        return;
    }
    // SAFETY: the JVM passes this thread's JNIEnv, a class, a loader, a domain and a name that are null or
    // outlast the call, and `length` bytes.
    let (env, redefined, loader, domain, name, bytes) = unsafe {
        (
            Env::from_raw(env),
            Object::from_raw(redefined),
            Object::from_raw(loader).map(Loader),
            Object::from_raw(domain),
            (!name.is_null()).then(|| CStr::from_ptr(name).to_bytes()),
            std::slice::from_raw_parts(bytes, length as usize),
        )
    };
    guard(|| {
        method_events::disown_leftovers(env);
        instrument::origin::meet(env, loader.map(Loader::object), domain, name, bytes);
        let Some(rewritten) = instrument::transform(env, redefined, loader, name, bytes) else {
            return;
        };
        match env.tools().give(&rewritten) {
            // SAFETY: the JVM passes both pointers for this.
            Ok(memory) => unsafe { (*new_length, *new_bytes) = (rewritten.len() as i32, memory) },
            Err(error) => failure::stop(error),
        }
    });
}

unsafe extern "system" fn method_entry(
    _: *mut jvmtiEnv,
    env: *mut JNIEnv,
    _: jobject,
    method: jmethodID,
) {
    // SAFETY: the JVM passes this thread's JNIEnv and the method of its top frame.
    let (env, method) =
        unsafe { (Env::from_raw(env), std::mem::transmute::<jmethodID, MethodHandle<'_>>(method)) };
    guard(|| method_events::entered(env, method));
}

unsafe extern "system" fn method_exit(
    _: *mut jvmtiEnv,
    env: *mut JNIEnv,
    _: jobject,
    method: jmethodID,
    threw: u8,
    result: jvalue,
) {
    // SAFETY: as for an entry. HotSpot sets a pending exception aside during the event.
    let (env, method) =
        unsafe { (Env::from_raw(env), std::mem::transmute::<jmethodID, MethodHandle<'_>>(method)) };
    let result =
        |descriptor: &str| match descriptor.rsplit_once(')').map(|(_, result)| result.as_bytes()) {
            _ if threw != 0 => method_events::Returned::Threw,
            Some([b'L' | b'[', ..]) => {
                // SAFETY: the value of a method that returned has the type that its descriptor gives.
                method_events::Returned::Object(unsafe { Object::from_raw(result.l) })
            }
            // SAFETY: as above.
            Some([b'Z']) if unsafe { result.z } != 0 => method_events::Returned::True,
            _ => method_events::Returned::Object(None),
        };
    guard(|| method_events::exited(env, method, result));
}

unsafe extern "system" fn sampled_object_alloc(
    _: *mut jvmtiEnv,
    env: *mut JNIEnv,
    _: jobject,
    object: jobject,
    class: jobject,
    bytes: i64,
) {
    // SAFETY: the JVM passes this thread's JNIEnv, and references that outlast the call. With an
    // exception pending, which is the application's, nothing more is done.
    let (env, object, class) = unsafe {
        if ((**env).ExceptionCheck)(env) != 0 {
            return;
        }
        (Env::from_raw(env), Object::from_raw(object), Object::from_raw(class))
    };
    if let Some((object, class)) = object.zip(class) {
        guard(|| memory::sampled(env, object, class, bytes as u64));
    }
}
