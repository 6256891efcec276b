//! What a request that keeps no calls says of a query or a wait that took long.

use tracecast_control::hook::Role;
use tracecast_trace::{Action, Note};

use super::{Call, Ending, jdbc, locks, pools};
use crate::record::{CallDepth, LongWait, Nesting, Recorder};

pub fn applies(recorder: &Recorder, call: &Call<'_>) -> bool {
    recorder.is_unsampled() && call.hook.role.may_wait_long()
}

fn nesting(call: &Call<'_>) -> Nesting {
    match call.hook.role {
        Role::Execute | Role::Commit => Nesting::Outer,
        _ => Nesting::Innermost,
    }
}

pub fn begin(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    let is_timed =
        !pools::is_borrowing(recorder) && recorder.begin_possibly_long_wait(nesting(call));
    if !is_timed && pools::opens_connection(call) {
        call.method().into_iter().for_each(|method| recorder.begin_connecting(method));
    }
    if is_timed { call.claim(CallDepth::NONE) } else { CallDepth::NONE }
}

pub fn end(recorder: &mut Recorder, call: &Call<'_>, ending: Ending<'_>) {
    let connect = (call.hook.role == Role::Borrow).then(|| recorder.mostly_connecting()).flatten();
    let describe = || {
        let note = match call.hook.role {
            Role::Park | Role::Sleep => return Some(LongWait::Other(locks::cause_of(call))),
            Role::Execute => Some(Note::Statement(jdbc::statement_of(call))),
            Role::Borrow if connect.is_none() => pools::sized_pool_of(call).map(Note::Pool),
            _ => None,
        };
        let exit = if matches!(ending, Ending::Threw(_)) { Action::Throw } else { Action::Return };
        Some(LongWait::Call { method: connect.or_else(|| call.method())?, note, exit })
    };
    let unwritten = recorder.end_possibly_long_wait(nesting(call), describe);
    if let Some(length) = unwritten.filter(|_| call.hook.role == Role::Execute) {
        recorder.count_short_statement(length, describe);
    }
}
