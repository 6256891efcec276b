//! Requests that are named after a method: roots, beans, listeners and remote calls.

use tracecast_control::hook::Role;
use tracecast_trace::{Note, Outcome, RequestName, TextId};

use super::{Call, Ending, deferred, under_way};
use crate::instrument::{classes, is_application};
use crate::jvm::{Env, Getter, Object};
use crate::record::gate::Pass;
use crate::record::{Armed, CallDepth, Name, Recorder, texts, thread};

pub const LONGEST_NAME: usize = 200;

/// A thread that a request started may live on and serve others. Once that request has answered,
/// an entry point on the thread is a request of its own.
pub fn leave_answered_request(recorder: &mut Recorder) {
    if recorder.is_handed_off() && recorder.request().is_some_and(|request| request.is_answered()) {
        recorder.end_segment();
    }
}

/// Starts a request, or inside one records a called transaction.
pub fn enter(recorder: &mut Recorder, call: &Call<'_>, name: Option<TextId>) -> CallDepth {
    leave_answered_request(recorder);
    if recorder.is_recording() {
        let depth = call.recorded(recorder);
        name.into_iter().for_each(|name| recorder.note(Note::Named(name)));
        return if is_resumed_root(recorder, call) { call.claim(depth) } else { depth };
    }
    let Some(method) = call.method().filter(|_| !under_way::is_in_earlier_request(call.env)) else {
        return CallDepth::NONE;
    };
    let name = Name::Known(name.map_or(RequestName::Method(method), RequestName::Text));
    let depth = thread::start_named_request(recorder, call.env, name, method);
    deferred::begin(recorder, call);
    call.claim(depth)
}

/// A Kotlin function is called again each time that it goes on, and may then throw.
fn is_resumed_root(recorder: &Recorder, call: &Call<'_>) -> bool {
    let is_own = |name: &Name| matches!(name, Name::Known(RequestName::Method(it)) if Some(*it) == call.method());
    call.site.continuation().is_some()
        && recorder.is_handed_off()
        && recorder.request().is_some_and(|request| is_own(&request.state.lock().name))
}

pub fn entry(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    enter(recorder, call, None)
}

pub fn end_entry(recorder: &mut Recorder, call: &Call<'_>, depth: CallDepth, ending: Ending<'_>) {
    if let Ending::Threw(error) = ending
        && (recorder.is_open(depth) || is_resumed_root(recorder, call))
    {
        record_failure(recorder, call.env, error);
    }
    if depth.get() == 1 && recorder.is_open(depth) {
        deferred::end(recorder, call, ending);
    }
}

/// Frameworks wrap whatever the application throws in a `ServletException`, which says nothing.
fn class_of_failure(env: Env<'_>, error: &Object) -> Option<&'static classes::Facts> {
    static CAUSE: Getter = Getter::new(&[(c"getCause", c"()Ljava/lang/Throwable;")]);
    let class = classes::facts_of_object(env, error)?;
    let cause = class.name.ends_with("ServletException").then(|| CAUSE.object(env, error));
    cause.flatten().and_then(|cause| classes::facts_of_object(env, &cause)).or(Some(class))
}

pub fn threw(env: Env<'_>, error: Option<&Object>) -> Outcome {
    let class = error.and_then(|error| class_of_failure(env, error));
    Outcome::Threw(class.map_or(TextId::UNKNOWN, classes::Facts::text))
}

pub fn record_failure(recorder: &mut Recorder, env: Env<'_>, error: Option<&Object>) {
    recorder.begin_agent_work();
    let outcome = threw(env, error);
    if let Some(request) = recorder.request() {
        request.state.lock().outcome = outcome;
    }
}

/// `Class::method`, if the class is the application's. A container serves itself by the same
/// means, such as its registry and its distributed garbage collector.
fn remote_name(env: Env<'_>, target: &Object, method: &str) -> Option<TextId> {
    let class = &classes::facts_of_object(env, target)?.name;
    is_application(class).then(|| texts::NAMES.id(&format!("{class}::{method}")))
}

pub fn operation(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    /// A tie is the ORB's adapter around the object that does the work.
    static TIED: Getter = Getter::new(&[(c"getTarget", c"()Ljava/rmi/Remote;")]);
    recorder.begin_agent_work();
    let name = || {
        let operation = call.env.text(call.first?, LONGEST_NAME)?;
        let tied = TIED.object(call.env, call.this?);
        remote_name(call.env, tied.as_deref().or(call.this)?, &operation)
    };
    match name() {
        Some(name) => enter(recorder, call, Some(name)),
        None => call.plain(recorder),
    }
}

pub fn arm(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    leave_answered_request(recorder);
    let idle = !recorder.is_recording() && recorder.armed.is_none();
    let Some(thread) = thread::identity(call.env).filter(|_| idle) else {
        return call.plain(recorder);
    };
    let root = (call.hook.role == Role::Dispatch).then(|| call.method()).flatten();
    recorder.armed = Some(Armed { root, _pass: Pass::new(thread.id) });
    call.claim(CallDepth::NONE)
}

pub fn disarm(recorder: &mut Recorder) {
    recorder.armed = None;
    recorder.end_segment();
}

pub fn name_target(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    static NAME: Getter = Getter::new(&[(c"getName", c"()Ljava/lang/String;")]);
    let root =
        recorder.armed.as_ref().and_then(|armed| armed.root).filter(|_| !recorder.is_recording());
    let name =
        || remote_name(call.env, call.first?, &NAME.text(call.env, call.second?, LONGEST_NAME)?);
    if let Some(root) = root
        && let Some(name) = name()
    {
        thread::start_named_request(recorder, call.env, Name::Known(RequestName::Text(name)), root);
    }
    call.plain(recorder)
}

pub fn fail(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    record_failure(recorder, call.env, call.first);
    call.plain(recorder)
}
