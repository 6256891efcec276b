//! The raw side of native accounting: the code that stands between the JVM and a native library.
//!
//! [`binding`] puts a stub before each native method, and [`table`] a proxy before each of JNI's
//! functions that call Java. Stubs and variadic proxies pass on arguments that they know nothing of,
//! which takes a [`trampoline`] in assembly.

#![allow(unsafe_code)]

mod binding;
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), path = "plan_none.rs")]
mod plan;
mod table;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[cfg_attr(target_arch = "x86_64", path = "trampoline_x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "trampoline_arm.rs")]
mod trampoline;

pub use binding::{Code, EarlyMethod, native_method_bind, watch_bindings};
pub use table::intercept_upcalls;
use tracecast_trace::MethodId;

use crate::collect::native::accounting::{self, Through, Ticket};
use crate::failure::{self, guard};
use crate::jvm::{Env, Object, jni};

/// The trampoline's entrances are numbered: first one for each slot of JNI's table, then the stubs.
fn entrance(number: usize) -> Option<Code> {
    plan::entrance(number).filter(|_| !failure::injected("no-stubs")).map(Code)
}

pub fn has_stubs() -> bool {
    entrance(0).is_some()
}

/// `None` if there are not that many.
pub fn stub_code(number: usize) -> Option<Code> {
    entrance(table::SLOTS + number)
}

type Empty = extern "system" fn(Env<'_>, Option<&Object>);

/// A native method that does nothing.
pub fn nothing() -> Code {
    extern "system" fn nothing(_: Env<'_>, _: Option<&Object>) {}
    Code(nothing as Empty as usize)
}

/// Calls that through its `stub`, or with none as a wrapper would.
pub fn call_nothing(env: Env<'_>, stub: Option<Code>, calls: u32) {
    extern "system" fn wrapper(env: Env<'_>, class: Option<&Object>) {
        let ticket = Java_java_lang_TracecastProbe_enterNative(env, class, MethodId::FOLDED.0);
        Java_java_lang_TracecastProbe_exitNative(env, class, ticket, 0);
    }
    // SAFETY: a stub has the type of the function that it stands for.
    let stub = stub.map(|stub| unsafe { std::mem::transmute::<usize, Empty>(stub.0) });
    (0..calls).for_each(|_| stub.unwrap_or(wrapper)(env, None));
}

/// After a native method or an upcall, which may have left an exception pending.
extern "C" fn leave(env: Env<'_>, ticket: Ticket) {
    // SAFETY: the function may be called at any time, and leaves the exception as it is.
    guard(|| accounting::leave(ticket, || unsafe { jni!(env, ExceptionCheck) } != 0));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_enterNative(
    env: Env<'_>,
    _: Option<&Object>,
    method: u32,
) -> Ticket {
    guard(|| accounting::enter_native(env, MethodId(method), Through::Wrapper))
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_exitNative(
    _: Env<'_>,
    _: Option<&Object>,
    ticket: Ticket,
    threw: u8,
) {
    guard(|| accounting::leave(ticket, || threw != 0));
}
