//! Servlet requests that go on after their entry point has returned.
//!
//! After `startAsync` a request is *suspended*. It is answered when its context completes, or when
//! a later dispatch returns without suspending it again, whichever comes first. A request that
//! failed may also be dispatched once more, to an error page. Each dispatch is a segment of the
//! one request, which is found by the identity of the container's own request object.

use std::sync::Arc;

use tracecast_trace::{MethodId, Outcome};

use super::pending::Pending;
use super::{Call, http};
use crate::clock;
use crate::jvm::{Env, Getter, Identity, Object, Weak};
use crate::record::{Origin, Recorder, Request, Suspension, Token, thread};

pub static RESUMABLE: Pending<()> = Pending::new();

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

/// Containers use their objects again, so whatever waited under this key is done with.
fn expect(key: Identity, request: &Arc<Request>) {
    RESUMABLE.take(key);
    RESUMABLE.add(key, Arc::clone(request), ());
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
    let response = RESPONSE.object(env, context).and_then(|response| Weak::new(env, &response));
    let keys = [own, its_context];
    request.state.lock().suspension = Some(Suspension { response, keys });
    keys.into_iter().for_each(|key| expect(key, &request));
}

fn resume(request: &Arc<Request>) -> Option<Suspension> {
    let suspension = request.resume(clock::now())?;
    for key in suspension.keys {
        RESUMABLE.take_if(key, |waiting| Arc::ptr_eq(waiting, request));
    }
    Some(suspension)
}

pub fn complete(recorder: &mut Recorder, call: &Call<'_>) -> Token {
    let env = call.env;
    if !RESUMABLE.is_empty() {
        recorder.begin_agent_work();
        if let Some((request, ())) =
            call.this.and_then(|context| RESUMABLE.take(env.tools().identity(context)?))
            && let Some(suspension) = resume(&request)
        {
            let status = suspension
                .response
                .and_then(|response| http::SERVLET_STATUS.int(env, &*response.upgrade(env)?));
            request.state.lock().status = status.and_then(|status| u16::try_from(status).ok());
        }
    }
    call.plain(recorder)
}

/// If this dispatch belongs to an earlier request, begins its segment.
pub fn go_on(recorder: &mut Recorder, call: &Call<'_>, method: MethodId) -> Option<Token> {
    static DISPATCHER: Getter = Getter::new(&[
        (c"getDispatcherType", c"()Ljakarta/servlet/DispatcherType;"),
        (c"getDispatcherType", c"()Ljavax/servlet/DispatcherType;"),
    ]);
    static NAME: Getter = Getter::new(&[(c"name", c"()Ljava/lang/String;")]);
    let (env, servlet_request) = (call.env, call.first.filter(|_| !RESUMABLE.is_empty())?);
    let (request, ()) = RESUMABLE.take(identity_of(env, servlet_request)?)?;
    if NAME.text(env, &*DISPATCHER.object(env, servlet_request)?, "REQUEST".len())? == "REQUEST" {
        return None;
    }
    let token = thread::join_request(recorder, env, Arc::clone(&request), Origin::Entry, method);
    resume(&request);
    Some(token)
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
