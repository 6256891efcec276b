//! What the commands say of a recording's level: what it costs to reach, and what it lacks.

use tracecast_control::Level;
use tracecast_control::protocol::{Discards, Plan, Status, Wishes};

use super::Connection;
use crate::view::terminal;

/// Asks the agent what these settings would do to the JVM, and says so if classes would change.
pub fn say_cost(connection: Connection, wishes: &Wishes) {
    // An older agent has no plans. Any other error comes again when tracing is asked for.
    let Some(Plan { level, discards: Some(discards) }) = connection.plan(wishes) else {
        return;
    };
    let all = "all its compiled code. A busy server then answers slowly, for seconds or minutes. \
               That is paid once in a JVM's life; a JVM that is started with the agent `paused` \
               never pays it";
    match discards {
        Discards::Dependents => terminal::say(&format!(
            "Level {level} changes classes, a few at a time, and the JVM compiles their code again."
        )),
        Discards::PerhapsAll => terminal::warn(&[format!(
            "level {level} changes classes. Unless another tool has done so before, this JVM will \
             discard {all}"
        )]),
        Discards::All => terminal::warn(&[format!(
            "level {level} changes classes, so this JVM will discard {all}"
        )]),
    }
}

/// `None` is an older agent's.
pub fn say_level(level: Option<Level>) {
    terminal::say(match level {
        None => return,
        Some(Level::Stacks) => {
            "Level stacks: no class is changed, so there is no SQL, and waits and methods are \
             sampled.\nFor more, give --level hooks or --level calls, or start the JVM with the \
             agent `paused`."
        }
        Some(Level::Hooks) => {
            "Level hooks: requests, SQL and waits are exact, and methods are sampled.\nFor exact \
             counts and times of methods, give --level calls."
        }
        Some(Level::Calls) => "Level calls: the selected methods are counted and timed.",
    });
}

/// A server may be found late, so this is known only at a trace's end.
pub fn warn_if_uncounted(status: &Status) {
    if status.level == Some(Level::Stacks) && !status.has_listeners {
        terminal::warn(&[
            "no Tomcat, Jetty, Undertow, Helidon, gRPC server or HttpServer was found, so \
                          the trace has samples and no requests; --level hooks finds more kinds of \
                          request, and --root names any method as one"
                .to_owned(),
        ]);
    }
}
