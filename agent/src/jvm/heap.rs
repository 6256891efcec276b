//! What the JVM counts of its heap.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use jvmti_bindings::sys::jni::{JNIEnv, JavaVM, jclass};

use super::env::jni;
use super::vm_structs::VmStructs;
use super::{Env, Local, Object, Tools, events};

type OnLoad = unsafe extern "system" fn(*mut JavaVM, *mut c_void) -> i32;
type OfThread = unsafe extern "system" fn(*mut JNIEnv, jclass, i64) -> i64;
type OfAll = unsafe extern "system" fn(*mut JNIEnv, jclass) -> i64;

/// The native methods behind `ThreadMXBean`'s counts of allocated bytes.
///
/// The bean itself would load some hundred classes into the application, and each reading would
/// be a call into Java, which a virtual thread cannot make while it changes carriers. So the JDK's
/// library is opened, and its functions are called as the JVM would call them.
struct Counters {
    of_thread: Option<OfThread>,
    of_all: Option<OfAll>,
}

const FAST_REFILL: &str = "FastTLABRefill";

static COUNTERS: OnceLock<Option<Counters>> = OnceLock::new();

impl Counters {
    fn open(env: Env<'_>) -> Option<Self> {
        if may_count_twice(env.tools()) {
            return None;
        }
        let folders = env.tools().property(c"sun.boot.library.path")?;
        let library = folders.split(':').find_map(|folder| {
            let path = CString::new(format!("{folder}/libmanagement.so")).ok()?;
            // SAFETY: the path ends in a zero, and names a part of this JDK. It is never closed.
            Some(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) }).filter(|it| !it.is_null())
        })?;
        // SAFETY: the handle is open, and the name ends in a zero.
        let find = |name: &CStr| unsafe { libc::dlsym(library, name.as_ptr()) };
        let of_thread = find(c"Java_sun_management_ThreadImpl_getThreadAllocatedMemory0");
        let of_all = find(c"Java_sun_management_ThreadImpl_getTotalThreadAllocatedMemory");
        // SAFETY: each symbol is null or a function of the type that JNI gives its name, and no
        // JDK has declared these methods otherwise. The library's `JNI_OnLoad` only fetches a
        // table from the JVM, so it may run again when the application loads the library.
        unsafe {
            let on_load = std::mem::transmute::<*mut c_void, Option<OnLoad>>(find(c"JNI_OnLoad"))?;
            let mut vm = null_mut();
            (jni!(env, GetJavaVM, &raw mut vm) == 0).then_some(())?;
            env.unless_thrown(on_load(vm, null_mut())).filter(|&version| version > 0)?;
            Some(Self {
                of_thread: std::mem::transmute::<*mut c_void, Option<OfThread>>(of_thread),
                of_all: std::mem::transmute::<*mut c_void, Option<OfAll>>(of_all),
            })
        }
    }
}

/// For Java 8, before its compilers start. With this flag, code from C1 that finds the young
/// generation full counts its allocation buffer twice. G1 and later versions run without it.
pub fn turn_off_fast_refill(tools: Tools) {
    VmStructs::open(tools).and_then(|vm| vm.clear_flag(FAST_REFILL));
}

/// After an attach the compilers' stubs have been made, and the flag stays on. Leaving out just the
/// requests that met a collection would leave out those that allocate most.
fn may_count_twice(tools: Tools) -> bool {
    let is_on = || VmStructs::open(tools).and_then(|vm| vm.flag(FAST_REFILL));
    tools.java_version() <= 8 && is_on() != Some(false)
}

/// No bytes are counted until this has been called, nor in a JDK without `java.management` or one
/// that miscounts them.
pub fn find_counters(env: Env<'_>) {
    COUNTERS.get_or_init(|| Counters::open(env));
}

/// The bytes that the calling thread has ever allocated. A virtual thread gets its carrier's.
pub fn allocated_by_this_thread() -> Option<u64> {
    const THIS_THREAD: i64 = 0;
    let of_thread = COUNTERS.get()?.as_ref()?.of_thread?;
    let mut bytes = -1;
    // SAFETY: the function ignores its class. For this id it reads two fields, and cannot throw.
    events::if_attached(|env| bytes = unsafe { of_thread(env.raw(), null_mut(), THIS_THREAD) });
    bytes.try_into().ok()
}

/// The same for all threads, ended ones included.
pub fn allocated_by_all(env: Env<'_>) -> Option<u64> {
    let of_all = COUNTERS.get()?.as_ref()?.of_all?;
    // SAFETY: the function ignores its class.
    env.unless_thrown(unsafe { of_all(env.raw(), null_mut()) })?.try_into().ok()
}

/// In bytes.
pub struct Size {
    pub used: u64,
    pub committed: u64,
    pub limit: u64,
}

pub(super) fn runtime(env: Env<'_>) -> Option<Local<'_>> {
    let class = env.find_class(c"java/lang/Runtime")?;
    // SAFETY: it is a class, and the method takes no arguments.
    unsafe { env.call_static(&class, c"getRuntime", c"()Ljava/lang/Runtime;", &[]) }?
}

pub fn size(env: Env<'_>) -> Option<Size> {
    let runtime = runtime(env)?;
    let ask = |name| count(env, &runtime, name);
    let (committed, free) = (ask(c"totalMemory")?, ask(c"freeMemory")?);
    // If the heap was resized meanwhile, the two do not belong together.
    (ask(c"totalMemory")? == committed).then_some(())?;
    Some(Size { used: committed.checked_sub(free)?, committed, limit: ask(c"maxMemory")? })
}

/// The result of a getter of a `long`, unless that is negative.
pub(super) fn count(env: Env<'_>, object: &Object, getter: &CStr) -> Option<u64> {
    let class = env.class_of(object)?;
    // SAFETY: the method is the object's own, takes nothing and returns a long.
    unsafe {
        let method = env.method_id(&class, getter, c"()J")?;
        env.unless_thrown(jni!(env, CallLongMethodA, object.raw(), method, null()))?.try_into().ok()
    }
}
