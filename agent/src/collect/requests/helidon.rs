//! Helidon's requests. Their getters take objects, which a chain cannot make, so Java code reads them.

use super::{Call, Ending, entry_points, http};
use crate::jvm::listener_classes::Reader;
use crate::record::{CallDepth, Name, Recorder};
use crate::write::paths;

const LONGEST: usize = 300;
const REQUESTS: &[&str] = &["io.helidon.webserver.http.ServerRequest"];
const RESPONSES: &[&str] = &["io.helidon.webserver.http.ServerResponse"];

pub fn begin(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    static HEAD: Reader = Reader::new(REQUESTS, "HelidonReader", c"head");
    let Some(method) = http::root_method(recorder, call) else { return call.plain(recorder) };
    let depth = http::start(recorder, call, method);
    if recorder.is_recording() {
        http::read_head(recorder, call, &HEAD);
        recorder.sample_by_name();
    }
    depth
}

pub fn end(recorder: &mut Recorder, call: &Call<'_>, ending: Ending<'_>) {
    static ROUTE: Reader = Reader::new(REQUESTS, "HelidonReader", c"route");
    static STATUS: Reader = Reader::new(RESPONSES, "HelidonReader", c"status");
    recorder.begin_agent_work();
    let Some(request) = recorder.request() else { return };
    let route = call.first.and_then(|it| ROUTE.read(call.env, it, false, LONGEST));
    if let Name::Http(http) = &mut request.state.lock().name {
        http.route = route.filter(|it| !it.is_empty()).map(|it| paths::join([&*it]));
    }
    if let Ending::Threw(error) = ending {
        return entry_points::record_failure(recorder, call.env, error);
    }
    let status = call.second.and_then(|it| STATUS.read(call.env, it, false, LONGEST)?.parse().ok());
    request.state.lock().status = status;
}
