//! The native methods of the listeners' classes. Like the probe class's, they bind by their
//! exported names, in whichever loader has a copy of their class.

use tracecast_trace::RequestId;

use crate::collect::listeners;
use crate::collect::listeners::requests::{self, Ending};
use crate::failure::guard;
use crate::jvm::{Env, Local, Object};

type Ref<'a> = Option<&'a Object>;

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_Requests_begin(
    env: Env<'_>,
    _: Ref<'_>,
    container: u32,
    head: Ref<'_>,
) -> u64 {
    guard(|| requests::begin(env, container as usize, head?)).map_or(0, |id| id.0)
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_Requests_beginNamed(
    env: Env<'_>,
    _: Ref<'_>,
    container: u32,
    name: Ref<'_>,
    trace_parent: Ref<'_>,
) -> u64 {
    guard(|| requests::begin_named(env, container as usize, name?, trace_parent))
        .map_or(0, |id| id.0)
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_Requests_completeCall(
    env: Env<'_>,
    _: Ref<'_>,
    id: u64,
    code: Ref<'_>,
    error: Ref<'_>,
) {
    guard(|| requests::complete_call(env, RequestId(id), code?, error));
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_Requests_suspend(_: Env<'_>, _: Ref<'_>, id: u64) {
    guard(|| requests::suspend(RequestId(id)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_Requests_resume(
    env: Env<'_>,
    _: Ref<'_>,
    container: u32,
    id: u64,
) -> bool {
    guard(|| requests::resume(env, container as usize, RequestId(id))).is_some()
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_Requests_leave(
    env: Env<'_>,
    _: Ref<'_>,
    id: u64,
    status: i32,
    route: Ref<'_>,
    error: Ref<'_>,
) {
    guard(|| requests::leave(env, RequestId(id), Ending { status, error }, route));
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_Requests_complete(
    env: Env<'_>,
    _: Ref<'_>,
    id: u64,
    status: i32,
    error: Ref<'_>,
) {
    guard(|| requests::complete(env, RequestId(id), Ending { status, error }));
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_Requests_failed(_: Env<'_>, _: Ref<'_>) {
    guard(requests::failed);
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_Requests_foundApplication(
    env: Env<'_>,
    _: Ref<'_>,
    context: Ref<'_>,
    prefix: Ref<'_>,
) {
    guard(|| context.zip(prefix).map(|(it, prefix)| listeners::found_application(env, it, prefix)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_HttpServerFilter_connectionOf(
    env: Env<'_>,
    _: Ref<'_>,
    exchange: Ref<'_>,
) -> usize {
    guard(|| env.field(&*env.field(exchange?, "impl")?, "ros")).map_or(0, Local::into_result)
}

#[unsafe(no_mangle)]
extern "system" fn Java_tracecast_listener_HttpServerFilter_setConnection(
    env: Env<'_>,
    _: Ref<'_>,
    exchange: Ref<'_>,
    stream: Ref<'_>,
) {
    guard(|| {
        let (exchange, stream) = (env.field(exchange?, "impl")?, stream?);
        // SAFETY: the field is an `OutputStream`, and so is the parameter.
        unsafe { env.set_field(&exchange, "ros", stream) };
        Some(())
    });
}
