//! HTTP requests, in a servlet container or the JDK's own server.
//!
//! Only getters that change nothing are called. In particular `getParameter` is not: it would
//! read a form from the request's body.

use tracecast_trace::MethodId;

use super::{Call, Ending, async_servlet, entry_points, suspended, trace_parent, under_way};
use crate::jvm::{Env, Getter, Object, TextArgument};
use crate::record::{HttpName, Name, Recorder, Request, Token, state, thread};
use crate::write::paths;

const LONGEST_VERB: usize = 20;
const LONGEST_URL: usize = 2048;

static TRACE_PARENT: TextArgument = TextArgument::new(c"traceparent");

/// Of a servlet's response or an exchange. `None` until one has been sent.
pub fn status(env: Env<'_>, response: &Object) -> Option<u16> {
    static STATUS: Getter = Getter::new(&[(c"getStatus", c"()I"), (c"getResponseCode", c"()I")]);
    STATUS.int(env, response)?.try_into().ok()
}

/// The getters of one kind of server.
struct Readers {
    verb: Getter,
    path: Getter,
    query: Getter,
    header: Getter,
}

/// The objects to use each [`Readers`] getter on.
struct Sources<'a> {
    request: Option<&'a Object>,
    url: Option<&'a Object>,
    headers: Option<&'a Object>,
}

/// The outermost entry point owns the request. A thread that was only handed some other request's
/// work has been taken over by the container.
fn root_method(recorder: &mut Recorder, call: &Call<'_>) -> Option<MethodId> {
    if recorder.is_handed_off() {
        recorder.end_segment();
    }
    call.method()
        .filter(|_| !recorder.is_recording() && !under_way::is_in_earlier_request(call.env))
}

/// Names a request by its head: the verb, the `traceparent` header, the path and the query, a line each.
pub fn describe(request: &Request, head: &str) -> Option<()> {
    let mut lines = head.splitn(4, '\n');
    let (verb, header, path) = (lines.next()?, lines.next()?, lines.next()?);
    let parameters = lines.next().filter(|query| !query.is_empty()).and_then(|query| {
        state::settings(|settings| paths::parameters(query, &settings.rules.query_parameters()))
    });
    let name = HttpName {
        verb: verb[..verb.floor_char_boundary(LONGEST_VERB)].into(),
        path: path.into(),
        route: None,
        parameters: parameters.unwrap_or_default(),
    };
    let mut state = request.state.lock();
    (state.name, state.trace_parent) = (Name::Http(Box::new(name)), trace_parent::parse(header));
    Some(())
}

/// Reads the head once the request has begun, so that the reading counts as the agent's time.
fn read_head(
    recorder: &mut Recorder,
    env: Env<'_>,
    readers: &Readers,
    sources: &Sources<'_>,
) -> Option<()> {
    let wants_query = state::settings(|settings| !settings.rules.query_parameters().is_empty())?;
    let query = sources.url.filter(|_| wants_query);
    let header = sources.headers.and_then(|it| readers.header.object_named(env, it, &TRACE_PARENT));
    let head = [
        readers.verb.text(env, sources.request?, LONGEST_VERB)?,
        header.and_then(|header| env.text(&header, trace_parent::LONGEST)).unwrap_or_default(),
        readers.path.text(env, sources.url?, LONGEST_URL)?,
        query.and_then(|url| readers.query.text(env, url, LONGEST_URL)).unwrap_or_default(),
    ];
    describe(recorder.request()?, &head.join("\n"))
}

/// A request that turns out not to be HTTP keeps the name of its entry point.
fn start(recorder: &mut Recorder, call: &Call<'_>, method: MethodId) -> Token {
    let name = Name::Known(tracecast_trace::RequestName::Method(method));
    let token = thread::start_request(recorder, call.env, name, method);
    recorder.begin_agent_work();
    call.claim(token)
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

pub fn begin_servlet(recorder: &mut Recorder, call: &Call<'_>) -> Token {
    static READERS: Readers = Readers {
        verb: Getter::new(&[(c"getMethod", c"()Ljava/lang/String;")]),
        path: Getter::new(&[(c"getRequestURI", c"()Ljava/lang/String;")]),
        query: Getter::new(&[(c"getQueryString", c"()Ljava/lang/String;")]),
        header: Getter::new(&[(c"getHeader", c"(Ljava/lang/String;)Ljava/lang/String;")]),
    };
    let Some(method) = root_method(recorder, call) else { return call.plain(recorder) };
    if let Some(token) = async_servlet::go_on(recorder, call, method) {
        return call.claim(token);
    }
    let token = start(recorder, call, method);
    if recorder.is_recording() {
        read_head(
            recorder,
            call.env,
            &READERS,
            &Sources { request: call.first, url: call.first, headers: call.first },
        );
        recorder.sample_by_name();
    }
    token
}

pub fn end_servlet(recorder: &mut Recorder, call: &Call<'_>, ending: Ending<'_>) {
    finish(recorder, call, ending, call.second);
    async_servlet::expect_error_page(recorder, call);
}

pub fn begin_exchange(recorder: &mut Recorder, call: &Call<'_>) -> Token {
    static URL: Getter = Getter::new(&[(c"getRequestURI", c"()Ljava/net/URI;")]);
    static HEADERS: Getter =
        Getter::new(&[(c"getRequestHeaders", c"()Lcom/sun/net/httpserver/Headers;")]);
    static READERS: Readers = Readers {
        verb: Getter::new(&[(c"getRequestMethod", c"()Ljava/lang/String;")]),
        path: Getter::new(&[(c"getRawPath", c"()Ljava/lang/String;")]),
        query: Getter::new(&[(c"getRawQuery", c"()Ljava/lang/String;")]),
        header: Getter::new(&[(c"getFirst", c"(Ljava/lang/String;)Ljava/lang/String;")]),
    };
    let Some(method) = root_method(recorder, call) else { return call.plain(recorder) };
    let token = start(recorder, call, method);
    if let Some(exchange) = call.first.filter(|_| recorder.is_recording()) {
        let (url, headers) = (URL.object(call.env, exchange), HEADERS.object(call.env, exchange));
        read_head(
            recorder,
            call.env,
            &READERS,
            &Sources { request: call.first, url: url.as_deref(), headers: headers.as_deref() },
        );
        recorder.sample_by_name();
    }
    token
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
