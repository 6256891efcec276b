//! An agent that takes the JVM's allocation sampler, as a profiler would, and does nothing with it.

use std::ffi::{c_char, c_void};

/// A `JavaVM` or a `jvmtiEnv`: a pointer to a table of functions.
type Table = *const *const *const c_void;

const GET_ENV: usize = 6;
const ADD_CAPABILITIES: usize = 141;
const JVMTI_11: i32 = 0x300b_0000;
const CAN_GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS: u128 = 1 << 43;

/// # Safety
/// `vm` is the JVM's.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnLoad(vm: Table, _: *const c_char, _: *mut c_void) -> i32 {
    let mut tools: Table = std::ptr::null();
    // SAFETY: jni.h and jvmti.h give these functions these places and types.
    unsafe {
        let get_env: extern "system" fn(Table, *mut Table, i32) -> i32 =
            std::mem::transmute(*(*vm).add(GET_ENV));
        if get_env(vm, &raw mut tools, JVMTI_11) != 0 {
            return 1;
        }
        let add: extern "system" fn(Table, &u128) -> i32 =
            std::mem::transmute(*(*tools).add(ADD_CAPABILITIES));
        add(tools, &CAN_GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)
    }
}
