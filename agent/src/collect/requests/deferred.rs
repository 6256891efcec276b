//! A root that returns before its work is done: it gives a future or a stream, or it is a Kotlin
//! function that suspends. Its request lasts until the rows of `results.toml` see that complete.

use std::sync::Arc;

use tracecast_control::Settings;

use super::{Call, Ending, entry_points, keyed};
use crate::instrument::classes;
use crate::jvm::{ClassCache, Env, Getter, Object};
use crate::record::{Recorder, Request, state};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Future,
    /// Nothing happens until it has a subscriber.
    Stream,
    /// What a Kotlin function returns when it has suspended.
    Suspended,
}

fn kind_of(env: Env<'_>, result: &Object) -> Option<Kind> {
    const KINDS: [(&str, Option<Kind>); 5] = [
        ("java.util.concurrent.CompletableFuture", Some(Kind::Future)),
        ("io.vertx.core.impl.future.FutureImpl", Some(Kind::Future)),
        // Such as `Mono.just`, whose value is often taken with no subscriber.
        ("reactor.core.Fuseable$ScalarCallable", None),
        ("reactor.core.CorePublisher", Some(Kind::Stream)),
        ("kotlin.coroutines.intrinsics.CoroutineSingletons", Some(Kind::Suspended)),
    ];
    static KNOWN: ClassCache<Option<Kind>> = ClassCache::new();
    KNOWN.get(env, result, |class| {
        let class = classes::facts(env, class)?;
        KINDS.iter().find(|(wanted, _)| class.is_a(&|name| name == *wanted))?.1
    })?
}

fn request_of(recorder: &Recorder) -> Option<Arc<Request>> {
    recorder.request().filter(|_| state::settings(Settings::awaits_results) == Some(true)).cloned()
}

fn wait_for(env: Env<'_>, request: &Arc<Request>, object: &Object) -> Option<()> {
    let key = env.tools().identity(object)?;
    request.state.lock().open(None);
    keyed::add_result(request, key);
    Some(())
}

/// A Kotlin function is done when its caller's continuation is resumed, which another thread may do
/// even before the function has returned.
pub fn begin(recorder: &mut Recorder, call: &Call<'_>) {
    if let Some(continuation) = call.site.continuation().and_then(|at| call.argument(at))
        && let Some(request) = request_of(recorder)
    {
        recorder.begin_agent_work();
        wait_for(call.env, &request, continuation);
    }
}

/// At the end of the call that began the request.
pub fn end(recorder: &mut Recorder, call: &Call<'_>, ending: Ending<'_>) {
    static IS_DONE: Getter = Getter::new(&[(c"isDone", c"()Z"), (c"isComplete", c"()Z")]);
    static HAS_FAILED: Getter =
        Getter::new(&[(c"isCompletedExceptionally", c"()Z"), (c"failed", c"()Z")]);
    let (env, Some(request)) = (call.env, request_of(recorder)) else { return };
    recorder.begin_agent_work();
    let result = if let Ending::Returned(result) = ending { result } else { None };
    match result.and_then(|result| Some((kind_of(env, result)?, result))) {
        Some((Kind::Suspended, _)) => {}
        _ if request.state.lock().is_keyed() => keyed::close(&request),
        Some((kind, result)) => {
            wait_for(env, &request, result);
            // Asked only now, so that a completion in between cannot be missed.
            if kind == Kind::Future && IS_DONE.flag(env, result) != Some(false) {
                if HAS_FAILED.flag(env, result) == Some(true) && !request.is_answered() {
                    request.state.lock().outcome = entry_points::threw(env, None);
                }
                keyed::close(&request);
            }
        }
        None => {}
    }
}
