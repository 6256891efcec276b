//! The native methods of the probe class. They bind by their exported names, because
//! `RegisterNatives` on a boot class prints a warning on the application's standard output.
//!
//! An [`Env`] has the layout of a `JNIEnv` pointer, and an `Option<&Object>` that of a `jobject`.

use tracecast_trace::Action;

use crate::collect::requests::{self, Captures, Ending, locks};
use crate::failure::guard;
use crate::instrument::reveal;
use crate::jvm::{Env, Object};
use crate::record::{CallDepth, Marked, bytecodes, gate, java_logging, thread};

type Ref<'a> = Option<&'a Object>;

// The first two are the hot path. Their quick halves cannot panic and make no system call.

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_enter0(
    env: Env<'_>,
    _: Ref<'_>,
    method: Marked,
) -> CallDepth {
    #[cold]
    #[inline(never)]
    fn slowly(env: Env<'_>, method: Marked) -> CallDepth {
        guard(|| thread::enter(env, method, reveal::expand))
    }
    thread::enter_quickly(method).unwrap_or_else(|| slowly(env, method))
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_exit0(_: Env<'_>, _: Ref<'_>, depth: CallDepth) {
    #[cold]
    #[inline(never)]
    fn slowly(depth: CallDepth) {
        guard(|| thread::exit(depth, Action::Return));
    }
    if !thread::exit_quickly(depth) {
        slowly(depth);
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_thrown0(_: Env<'_>, _: Ref<'_>, depth: CallDepth) {
    guard(|| thread::exit(depth, Action::Throw));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_caught0(_: Env<'_>, _: Ref<'_>, depth: CallDepth) {
    guard(|| thread::caught(depth));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_executed0(
    _: Env<'_>,
    _: Ref<'_>,
    count: u64,
    depth: CallDepth,
) {
    guard(|| bytecodes::executed(count, depth));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_enterHook0(
    env: Env<'_>,
    _: Ref<'_>,
    site: Marked,
    this: Ref<'_>,
    first: Ref<'_>,
    second: Ref<'_>,
) -> CallDepth {
    guard(|| requests::enter(env, site, Captures { this, first, second }))
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_exitHook0(
    env: Env<'_>,
    _: Ref<'_>,
    result: Ref<'_>,
    site: Marked,
    depth: CallDepth,
    this: Ref<'_>,
    first: Ref<'_>,
    second: Ref<'_>,
) {
    guard(|| {
        requests::exit(
            env,
            site.into(),
            depth,
            Captures { this, first, second },
            Ending::Returned(result),
        )
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_thrownHook0(
    env: Env<'_>,
    _: Ref<'_>,
    error: Ref<'_>,
    site: Marked,
    depth: CallDepth,
    this: Ref<'_>,
    first: Ref<'_>,
    second: Ref<'_>,
) {
    guard(|| {
        requests::exit(
            env,
            site.into(),
            depth,
            Captures { this, first, second },
            Ending::Threw(error),
        )
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_locked0(
    env: Env<'_>,
    _: Ref<'_>,
    monitor: Ref<'_>,
) {
    guard(|| monitor.map(|monitor| locks::monitor_taken(env, monitor)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_unlocking0(
    env: Env<'_>,
    _: Ref<'_>,
    monitor: Ref<'_>,
) {
    guard(|| monitor.map(|monitor| locks::monitor_released(env, monitor)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_sleeping0(_: Env<'_>, _: Ref<'_>) {
    guard(locks::sleeping);
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_woke0(_: Env<'_>, _: Ref<'_>) {
    guard(locks::woke);
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_TracecastProbe_layout(_: Env<'_>, _: Ref<'_>, part: u32) -> u64 {
    gate::layout().into_iter().chain(java_logging::layout()).nth(part as usize).unwrap_or_default()
}
