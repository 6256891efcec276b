//! Servlet requests that go on after their entry point has returned.
//!
//! After `startAsync` a request is *suspended*. It is answered when its context completes, or when
//! a later dispatch returns without suspending it again, whichever comes first. A request that
//! failed may also be dispatched once more, to an error page. Each dispatch is a segment of the
//! one request, which is found by the identity of the container's own request object.

use std::sync::Arc;

use tracecast_trace::{MethodId, Outcome};

use super::Call;
use super::suspended::{self, RESUMABLE, expect, resume};
use crate::jvm::{Env, Getter, Identity, Object};
use crate::record::{CallDepth, Origin, Recorder, Request, thread};

/// The identity of the request under all its wrappers, which differ from dispatch to dispatch.
fn identity_of(env: Env<'_>, request: &Object) -> Option<Identity> {
    const MOST_WRAPPERS: usize = 32;
    static WRAPPED: Getter = Getter::new(&[
        (c"getRequest", c"()Ljakarta/servlet/ServletRequest;"),
        (c"getRequest", c"()Ljavax/servlet/ServletRequest;"),
        // From Tomcat's inner request to the one that servlets get.
        (c"getRequest", c"()Ljakarta/servlet/http/HttpServletRequest;"),
        (c"getRequest", c"()Ljavax/servlet/http/HttpServletRequest;"),
    ]);
    let inner =
        std::iter::successors(WRAPPED.object(env, request), |outer| WRAPPED.object(env, outer));
    env.tools().identity(inner.take(MOST_WRAPPERS).last().as_deref().unwrap_or(request))
}

pub fn suspend(recorder: &mut Recorder, call: &Call<'_>, context: &Object) {
    static RESPONSE: Getter = Getter::new(&[
        (c"getResponse", c"()Ljakarta/servlet/ServletResponse;"),
        (c"getResponse", c"()Ljavax/servlet/ServletResponse;"),
    ]);
    // The call passes through each wrapper, and the innermost has done this already.
    let Some(request) =
        recorder.request().filter(|request| request.state.lock().suspension.is_none()).cloned()
    else {
        return;
    };
    recorder.begin_agent_work();
    let env = call.env;
    let (Some(own), Some(its_context)) =
        (call.this.and_then(|this| identity_of(env, this)), env.tools().identity(context))
    else {
        return;
    };
    let response = RESPONSE.object(env, context);
    suspended::suspend(env, &request, [own, its_context], response.as_deref());
}

/// False in a forward, an include, an error page and an asynchronous dispatch.
pub fn is_first_dispatch(env: Env<'_>, request: &Object) -> Option<bool> {
    static DISPATCHER: Getter = Getter::new(&[
        (c"getDispatcherType", c"()Ljakarta/servlet/DispatcherType;"),
        (c"getDispatcherType", c"()Ljavax/servlet/DispatcherType;"),
    ]);
    static NAME: Getter = Getter::new(&[(c"name", c"()Ljava/lang/String;")]);
    Some(NAME.text(env, &*DISPATCHER.object(env, request)?, "REQUEST".len())? == "REQUEST")
}

/// If this dispatch belongs to an earlier request, begins its segment.
pub fn go_on(recorder: &mut Recorder, call: &Call<'_>, method: MethodId) -> Option<CallDepth> {
    let (env, servlet_request) = (call.env, call.first.filter(|_| !RESUMABLE.is_empty())?);
    let (request, ()) = RESUMABLE.take(identity_of(env, servlet_request)?)?;
    if is_first_dispatch(env, servlet_request)? {
        return None;
    }
    let depth = thread::join_request(recorder, env, Arc::clone(&request), Origin::Entry, method);
    resume(&request);
    Some(depth)
}

pub fn expect_error_page(recorder: &mut Recorder, call: &Call<'_>) {
    let has_failed = |request: &&Arc<Request>| {
        let state = request.state.lock();
        state.suspension.is_none()
            && (state.outcome != Outcome::Returned || state.status >= Some(400))
    };
    if let Some(request) = recorder.request().filter(has_failed)
        && let Some(key) = call.first.and_then(|own| identity_of(call.env, own))
    {
        expect(key, request);
    }
}
