//! Requests that were under way when a running JVM began to be traced.
//!
//! The next entry point that such a request reaches, such as its JSP, would pass for a request of
//! its own. Only the stack tells the two apart, and walking it is slow. So it is done just after a
//! live start, and on each thread only until one request has begun there from the outside.

use std::cell::Cell;

use tracecast_trace::Ticks;

use crate::clock;
use crate::instrument::methods::{self, Probe};
use crate::jvm::Env;
use crate::record::{state, thread};

const WATCH: Ticks = Ticks::from_nanos(10_000_000_000);
const MOST_FRAMES: u16 = 512;

thread_local! {
    /// The live start since which this platform thread has been seen outside any request.
    static CLEARED: Cell<Option<Ticks>> = const { Cell::new(None) };
}

/// For an entry point on a thread that is recording nothing: whether another one is below it.
pub fn is_in_earlier_request(env: Env<'_>) -> bool {
    let Some(start) = state::live_start().filter(|_| state::is_tracing()) else { return false };
    if CLEARED.get() == Some(start) || clock::now().since(start) > WATCH {
        return false;
    }
    let tools = env.tools();
    let names =
        tools.calling_methods(env, MOST_FRAMES).filter_map(|method| tools.method_name(env, method));
    let mut callers = names.skip_while(|name| name.class == "java.lang.TracecastProbe").skip(1);
    let found = callers.any(|name| {
        matches!(methods::probe(&name), Some(Probe::Hook(id)) if id.site().is_some_and(|site| site.may_start_requests()))
    });
    // The next virtual thread on this carrier may be another story.
    if !found && thread::identity(env).is_some_and(|thread| !thread.is_virtual) {
        CLEARED.set(Some(start));
    }
    found
}
