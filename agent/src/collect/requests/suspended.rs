//! Requests whose entry point has returned without answering them. Each waits under the identities
//! of the container's objects by which it will be heard of again.

use std::sync::Arc;

use super::http;
use super::pending::Pending;
use crate::clock;
use crate::jvm::{Env, Identity, Object, Weak};
use crate::record::{Recorder, Request, Suspension};

pub static RESUMABLE: Pending<()> = Pending::new();

/// Containers use their objects again, so whatever waited under this key is done with.
pub fn expect(key: Identity, request: &Arc<Request>) {
    RESUMABLE.take(key);
    RESUMABLE.add(key, Arc::clone(request), ());
}

/// `response` is what will be asked for the status.
pub fn suspend(
    env: Env<'_>,
    request: &Arc<Request>,
    keys: [Identity; 2],
    response: Option<&Object>,
) {
    let response = response.and_then(|response| Weak::new(env, response));
    request.state.lock().suspension = Some(Suspension { response, keys });
    keys.into_iter().for_each(|key| expect(key, request));
}

pub fn resume(request: &Arc<Request>) -> Option<Suspension> {
    let suspension = request.resume(clock::now())?;
    for key in suspension.keys {
        RESUMABLE.take_of(key, request);
    }
    Some(suspension)
}

/// Answers the request that waits under the identity of `object`, if one does.
pub fn complete(recorder: &mut Recorder, env: Env<'_>, object: Option<&Object>) {
    let Some(object) = object.filter(|_| !RESUMABLE.is_empty()) else { return };
    recorder.begin_agent_work();
    if let Some((request, ())) = env.tools().identity(object).and_then(|key| RESUMABLE.take(key))
        && let Some(suspension) = resume(&request)
        // The server below tells a keyed request's status. The response may be recycled by now.
        && !request.state.lock().is_keyed()
    {
        let status =
            suspension.response.and_then(|response| http::status(env, &*response.upgrade(env)?));
        request.state.lock().status = status;
    }
}
