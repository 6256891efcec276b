//! Proxies for the 93 functions of JNI's table by which native code calls Java.
//!
//! The table has a different length in each JDK, so it is the JVM's own copy that is patched and
//! given back. It is never restored: another agent may have put its proxies in front of these since.

use std::ffi::c_void;
use std::mem::offset_of;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use jvmti_bindings::sys::jni::{JNINativeInterface_ as Table, jmethodID};
use jvmti_bindings::sys::jvmti::jvmtiError;

use super::{entrance, leave};
use crate::collect::native::accounting::{self, Ticket};
use crate::collect::native::signature::Signature;
use crate::failure::guard;
use crate::jvm::{Env, Error, Tools, handle, jvmti};

// Each family has a function for each of ten types of result. Each function comes in three forms:
// variadic, with a `va_list`, and with an array.
const NEW: usize = offset_of!(Table, NewObject) / size_of::<usize>();
const VIRTUAL: usize = offset_of!(Table, CallObjectMethod) / size_of::<usize>();
const NONVIRTUAL: usize = offset_of!(Table, CallNonvirtualObjectMethod) / size_of::<usize>();
const STATIC: usize = offset_of!(Table, CallStaticObjectMethod) / size_of::<usize>();
const FAMILY: usize = 30;
/// One more than the last slot that gets a proxy.
pub const SLOTS: usize = STATIC + FAMILY;

const _: () = assert!(offset_of!(Table, CallStaticVoidMethodA) == (SLOTS - 1) * size_of::<usize>());

static ORIGINALS: [AtomicUsize; SLOTS] = [const { AtomicUsize::new(0) }; SLOTS];

/// A reference, a method, an array, or a `va_list`, which every Linux passes in one word.
type Word = *mut c_void;

pub fn original(slot: usize) -> usize {
    ORIGINALS[slot].load(Ordering::Acquire)
}

/// How many arguments come before the method's own. The method is the last of them.
pub fn fixed_arguments(slot: usize) -> u16 {
    if (NONVIRTUAL..NONVIRTUAL + FAMILY).contains(&slot) { 4 } else { 3 }
}

/// # Safety
/// `method` is what native code has passed to one of the 93 functions.
#[inline]
pub unsafe fn enter(env: Env<'_>, method: jmethodID) -> Option<(Ticket, Signature)> {
    // SAFETY: JNI obliges its caller to keep the method's class loaded.
    guard(|| accounting::enter_upcall(env, unsafe { handle(method) }))
}

macro_rules! proxy {
    ($name:ident($($before:ident),*)) => {
        unsafe extern "system" fn $name<const SLOT: usize, R>(
            env: Env<'_>,
            $($before: Word,)*
            method: jmethodID,
            arguments: Word,
        ) -> R {
            // SAFETY: the function that was in the slot has the type of this one, and gets the
            // caller's own arguments.
            unsafe {
                let call: unsafe extern "system" fn(Env<'_>, $(proxy!(@ $before),)* jmethodID, Word) -> R =
                    std::mem::transmute(original(SLOT));
                let entered = enter(env, method);
                let result = call(env, $($before,)* method, arguments);
                entered.into_iter().for_each(|(ticket, _)| leave(env, ticket));
                result
            }
        }
    };
    (@ $name:ident) => { Word };
}

proxy!(plain(target));
proxy!(nonvirtual(object, class));

/// For a variadic function's slot, the proxies of the two forms that follow it.
macro_rules! forms {
    ($proxy:ident, $slot:expr, $result:ty) => {
        (
            $slot,
            [$proxy::<{ $slot + 1 }, $result> as *const (), $proxy::<{ $slot + 2 }, $result> as _],
        )
    };
}

macro_rules! functions {
    ($($place:literal $result:ty),*) => {
        [
            forms!(plain, NEW, Word),
            $(
                forms!(plain, VIRTUAL + 3 * $place, $result),
                forms!(nonvirtual, NONVIRTUAL + 3 * $place, $result),
                forms!(plain, STATIC + 3 * $place, $result),
            )*
        ]
    };
}

pub fn intercept_upcalls(tools: Tools) -> Result<(), Error> {
    static DONE: OnceLock<Result<(), jvmtiError>> = OnceLock::new();
    (*DONE.get_or_init(|| patch(tools)))
        .map_err(|error| Error::new("intercepting JNI's functions", error))
}

fn patch(tools: Tools) -> Result<(), jvmtiError> {
    let functions = functions!(0 Word, 1 u8, 2 i8, 3 u16, 4 i16, 5 i32, 6 i64, 7 f32, 8 f64, 9 ());
    let mut table = null_mut();
    // SAFETY: on success the table is JVMTI's memory, and has more than `SLOTS` functions in every
    // version of JNI. Each proxy has the type of its slot, and its original is stored before it can run.
    unsafe {
        jvmti!(tools, GetJNIFunctionTable, &raw mut table)?;
        for (first, [with_list, with_array]) in functions {
            let variadic = entrance(first).map(|code| code.0);
            let proxies = [variadic, Some(with_list as usize), Some(with_array as usize)];
            for (slot, proxy) in (first..).zip(proxies) {
                let place = table.cast::<usize>().add(slot);
                ORIGINALS[slot].store(*place, Ordering::Release);
                *place = proxy.unwrap_or(*place);
            }
        }
        let result = jvmti!(tools, SetJNIFunctionTable, table);
        tools.free(table);
        result
    }
}
