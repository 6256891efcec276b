//! What the listeners tell of requests. `Requests.java` describes each call.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_trace::{Outcome, RequestId, RequestName};

use super::containers::CONTAINERS;
use crate::collect::requests::pending::Pending;
use crate::collect::requests::{entry_points, grpc, http, trace_parent};
use crate::jvm::{Env, Identity, Object};
use crate::record::{CallDepth, Name, Origin, Recorder, Request, Suspension, state, texts, thread};
use crate::write::paths;
use crate::{clock, failure};

const LONGEST_ROUTE: usize = 300;

static SUSPENDED: Pending<()> = Pending::new();
static UNRECORDED: AtomicU64 = AtomicU64::new(0);

/// The requests that listeners have seen outside sessions.
pub fn unrecorded() -> u64 {
    UNRECORDED.load(Relaxed)
}

/// Requests that wait at the same time are never 2^32 apart.
fn key(id: RequestId) -> Identity {
    Identity(id.0 as u32)
}

fn request_of(recorder: &Recorder, id: RequestId) -> Option<&Arc<Request>> {
    recorder.request().filter(|request| request.id == id)
}

pub fn begin(env: Env<'_>, container: usize, head: &Object) -> Option<RequestId> {
    start(env, container, |request| http::describe(request, &env.text(head, http::LONGEST_HEAD)?))
}

pub fn begin_named(
    env: Env<'_>,
    container: usize,
    name: &Object,
    parent: Option<&Object>,
) -> Option<RequestId> {
    start(env, container, |request| {
        let name = RequestName::Text(texts::NAMES.id(&env.text(name, LONGEST_ROUTE)?));
        let parent = parent.and_then(|it| trace_parent::parse(&env.text(it, LONGEST_ROUTE)?));
        let mut state = request.state.lock();
        (state.name, state.trace_parent) = (Name::Known(name), parent);
        Some(())
    })
}

/// A thread that is in a request already begins no other.
fn start(
    env: Env<'_>,
    container: usize,
    describe: impl FnOnce(&Request) -> Option<()>,
) -> Option<RequestId> {
    if !state::is_tracing() {
        UNRECORDED.fetch_add(1, Relaxed);
        return None;
    }
    let root = CONTAINERS.get(container)?.root(true)?;
    thread::with(|recorder| {
        if recorder.is_recording() {
            return None;
        }
        let name = Name::Known(RequestName::Method(root));
        thread::start_request(recorder, env, name, root);
        recorder.begin_agent_work();
        let request = recorder.request()?;
        describe(request);
        Some(request.id)
    })
}

pub fn suspend(id: RequestId) {
    thread::if_recording(|recorder| {
        if let Some(request) = request_of(recorder, id) {
            request.state.lock().suspension =
                Some(Suspension { response: None, keys: [key(id); 2] });
            SUSPENDED.add(key(id), Arc::clone(request), ());
        }
    });
}

pub fn resume(env: Env<'_>, container: usize, id: RequestId) -> Option<()> {
    let (request, ()) = SUSPENDED.peek(key(id))?;
    let root = CONTAINERS.get(container)?.root(false)?;
    thread::with(|recorder| {
        let join = |it: &mut Recorder| thread::join_request(it, env, request, Origin::Entry, root);
        (!recorder.is_recording() && join(recorder) != CallDepth::NONE).then_some(())
    })
}

pub fn leave(env: Env<'_>, id: RequestId, ending: Ending<'_>, route: Option<&Object>) {
    thread::if_recording(|recorder| {
        recorder.begin_agent_work();
        let Some(request) = request_of(recorder, id) else { return };
        ending.apply(env, request);
        let route =
            route.and_then(|route| env.text(route, LONGEST_ROUTE)).filter(|it| !it.is_empty());
        if let (Some(route), Name::Http(http)) = (route, &mut request.state.lock().name) {
            // One that does not fit is the route of a forward or an error page.
            http.route = Some(paths::join([&*route])).filter(|it| paths::fits(it, &http.path));
        }
        recorder.end_segment();
    });
}

pub fn complete(env: Env<'_>, id: RequestId, ending: Ending<'_>) {
    if let Some((request, ())) = SUSPENDED.take(key(id)) {
        ending.apply(env, &request);
        request.resume(clock::now());
    }
}

/// A gRPC call that has failed with no exception has its code in the place of one.
pub fn complete_call(
    env: Env<'_>,
    id: RequestId,
    code: &Object,
    error: Option<&Object>,
) -> Option<()> {
    let (code, (request, ())) = (env.text(code, LONGEST_ROUTE)?, SUSPENDED.take(key(id))?);
    if code != "OK" {
        request.state.lock().outcome = Outcome::Threw(texts::SYMBOLS.id(&code));
    }
    Ending { status: grpc::status(&code).map_or(0, i32::from), error }.apply(env, &request);
    request.resume(clock::now()).map(drop)
}

/// What a listener knows so far of how a request ends.
#[derive(Clone, Copy)]
pub struct Ending<'a> {
    pub status: i32,
    pub error: Option<&'a Object>,
}

impl Ending<'_> {
    fn apply(self, env: Env<'_>, request: &Request) {
        let outcome = self.error.map(|error| entry_points::threw(env, Some(error)));
        let mut state = request.state.lock();
        state.status = u16::try_from(self.status).ok().filter(|&it| it > 0).or(state.status);
        state.outcome = outcome.unwrap_or(state.outcome);
    }
}

pub fn failed() {
    failure::warn_once(
        "a listener has failed in this container, so some requests are missing or unnamed: record \
         with `--level hooks`",
    );
}

pub(super) fn release_stale() {
    let now = clock::now();
    SUSPENDED.release(&|request| request.is_stale(now));
}

pub(super) fn release_all() {
    SUSPENDED.release(&|_| true);
}
