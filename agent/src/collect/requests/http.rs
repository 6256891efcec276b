//! HTTP requests, in a servlet container or the JDK's own server.

use tracecast_trace::{MethodId, RequestName};

use super::{Call, Ending, async_servlet, entry_points, suspended, trace_parent, under_way};
use crate::jvm::listener_classes::Reader;
use crate::jvm::{Env, Getter, Object};
use crate::record::{CallDepth, HttpName, Name, Recorder, Request, state, thread};
use crate::write::paths;

const LONGEST_VERB: usize = 20;
/// Room for a long path and a long query.
pub const LONGEST_HEAD: usize = 4400;

pub(super) const SERVLET_REQUESTS: &[&str] =
    &["jakarta.servlet.http.HttpServletRequest", "javax.servlet.http.HttpServletRequest"];

/// Of a servlet's response or an exchange. `None` until one has been sent.
pub fn status(env: Env<'_>, response: &Object) -> Option<u16> {
    static STATUS: Getter = Getter::new(&[(c"getStatus", c"()I"), (c"getResponseCode", c"()I")]);
    STATUS.int(env, response)?.try_into().ok()
}

/// The outermost entry point owns the request. A thread that was only handed some other request's
/// work has been taken over by the container, unless that request is the container's own, and keyed.
pub(super) fn root_method(recorder: &mut Recorder, call: &Call<'_>) -> Option<MethodId> {
    if recorder.is_handed_off() && !recorder.request().is_some_and(|it| it.state.lock().is_open()) {
        recorder.end_segment();
    }
    call.method()
        .filter(|_| !recorder.is_recording() && !under_way::is_in_earlier_request(call.env))
}

/// Names a request by its head, which `Requests.java` has made.
pub fn describe(request: &Request, head: &str) -> Option<()> {
    let mut lines = head.splitn(6, '\n');
    let (scheme, verb, header) = (lines.next()?, lines.next()?, lines.next()?);
    let name = name(scheme, verb, lines.next()?, lines.next()?, lines.next().unwrap_or_default());
    let mut state = request.state.lock();
    (state.name, state.trace_parent) = (Name::Http(Box::new(name)), trace_parent::parse(header));
    Some(())
}

/// What is not known is empty.
pub fn name(scheme: &str, verb: &str, mapping: &str, path: &str, query: &str) -> HttpName {
    let scheme = (scheme == "https").then(|| (RequestName::SCHEME.into(), scheme.into()));
    let parameters = Some(query).filter(|query| !query.is_empty()).and_then(|query| {
        state::settings(|settings| paths::parameters(query, &settings.rules.query_parameters()))
    });
    HttpName {
        verb: verb[..verb.floor_char_boundary(LONGEST_VERB)].into(),
        path: path.into(),
        deployed: paths::deployed_length(mapping, path),
        route: None,
        parameters: parameters.into_iter().flatten().chain(scheme).collect(),
    }
}

/// Reads the head once the request has begun, so that the reading counts as the agent's time.
pub(super) fn read_head(recorder: &mut Recorder, call: &Call<'_>, reader: &Reader) -> Option<()> {
    let request = recorder.request()?;
    let with_query = state::settings(|settings| !settings.rules.query_parameters().is_empty())?;
    describe(request, &reader.read(call.env, call.first?, with_query, LONGEST_HEAD)?)
}

/// A request that turns out not to be HTTP keeps the name of its entry point.
pub(super) fn start(recorder: &mut Recorder, call: &Call<'_>, method: MethodId) -> CallDepth {
    let name = Name::Known(RequestName::Method(method));
    let depth = thread::start_request(recorder, call.env, name, method);
    recorder.begin_agent_work();
    call.claim(depth)
}

fn finish(recorder: &mut Recorder, call: &Call<'_>, ending: Ending<'_>, response: Option<&Object>) {
    recorder.begin_agent_work();
    match ending {
        // The container has yet to choose the status.
        Ending::Threw(error) => entry_points::record_failure(recorder, call.env, error),
        Ending::Returned(_) => {
            if let Some(request) =
                recorder.request().filter(|request| request.state.lock().suspension.is_none())
            {
                let status = response.and_then(|response| status(call.env, response));
                request.state.lock().status = status;
            }
        }
    }
}

pub fn begin_servlet(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    static HEAD: Reader = Reader::new(SERVLET_REQUESTS, "ServletReader", c"head");
    if recorder.request().is_some_and(|request| request.state.lock().meet_servlet()) {
        recorder.begin_agent_work();
        read_head(recorder, call, &HEAD);
        return call.claim(call.recorded(recorder));
    }
    let Some(method) = root_method(recorder, call) else { return call.plain(recorder) };
    if let Some(depth) = async_servlet::go_on(recorder, call, method) {
        return call.claim(depth);
    }
    let depth = start(recorder, call, method);
    if recorder.is_recording() {
        read_head(recorder, call, &HEAD);
        recorder.sample_by_name();
    }
    depth
}

pub fn end_servlet(recorder: &mut Recorder, call: &Call<'_>, ending: Ending<'_>) {
    finish(recorder, call, ending, call.second);
    if recorder.request().is_some_and(|request| request.state.lock().is_keyed()) {
        return;
    }
    async_servlet::expect_error_page(recorder, call);
}

pub fn begin_exchange(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    static HEAD: Reader =
        Reader::new(&["com.sun.net.httpserver.HttpExchange"], "ExchangeReader", c"head");
    let Some(method) = root_method(recorder, call) else { return call.plain(recorder) };
    let depth = start(recorder, call, method);
    if recorder.is_recording() {
        read_head(recorder, call, &HEAD);
        recorder.sample_by_name();
    }
    depth
}

/// A handler that returns before there is a response has left the answer to another thread.
pub fn end_exchange(recorder: &mut Recorder, call: &Call<'_>, ending: Ending<'_>) {
    finish(recorder, call, ending, call.first);
    let unanswered = recorder.request().filter(|request| request.state.lock().status.is_none());
    if let (Ending::Returned(_), Some(request), Some(exchange)) = (ending, unanswered, call.first)
        && let Some(key) = call.env.tools().identity(exchange)
    {
        suspended::suspend(call.env, request, [key; 2], call.first);
        // That thread may have answered in the meantime.
        suspended::complete(
            recorder,
            call.env,
            call.first.filter(|_| status(call.env, exchange).is_some()),
        );
    }
}
