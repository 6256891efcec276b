//! Waits for a socket or a file, whichever library makes them.
//!
//! Most such calls do not wait. So only the wall clock is read as one begins, and the thread's CPU
//! clock, its stack and the socket's address are looked at only after one that took a while.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_control::hook::Role;
use tracecast_control::hook::chain::Member;
use tracecast_control::is_remote_category;
use tracecast_trace::{DestinationId, DestinationKind, Note, WaitCause};

use super::{Call, destinations, peers, pools};
use crate::jvm::{Accessor, Object, Value};
use crate::record::{CallDepth, Nesting, Recorder};

/// The destinations of the sockets and files that were used of late, each under its identity hash.
static RECENT: [AtomicU64; 4096] = [const { AtomicU64::new(0) }; 4096];

pub fn begin(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    let depth = call.plain(recorder);
    if !recorder.is_recording() || pools::is_borrowing(recorder) || recorder.is_timing_a_statement()
    {
        return depth;
    }
    // The call of a driver or a client is timed already, and lacks only the name of its server.
    let is_client = |(_, service): &(u32, &str)| *service == "jdbc" || is_remote_category(service);
    if recorder.notes.services.iter().any(is_client) {
        let reads = call.hook.role == Role::Socket;
        if let Some(destination) = reads.then(|| destination(call)).flatten() {
            recorder.note_at_once(Note::Destination(destination));
        }
        return depth;
    }
    if recorder.begin_possibly_long_wait(Nesting::Innermost) { call.claim(depth) } else { depth }
}

pub fn end(recorder: &mut Recorder, call: &Call<'_>) {
    recorder.end_io_wait(|| destination(call).map(WaitCause::Io));
}

fn destination(call: &Call<'_>) -> Option<DestinationId> {
    let Some(subject) = call.subject() else { return look_up(call, None) };
    if call.hook.role == Role::Socket && call.site.name.name == "read" && !blocks(call, subject) {
        return None;
    }
    let identity = call.env.tools().identity(subject)?.0;
    let slot = &RECENT[identity as usize % RECENT.len()];
    let known = slot.load(Relaxed);
    if known >> 32 == u64::from(identity) && known as u32 != 0 {
        return Some(DestinationId(known as u32));
    }
    let found = look_up(call, Some(subject))?;
    slot.store(u64::from(identity) << 32 | u64::from(found.0), Relaxed);
    Some(found)
}

/// A thread that reads from any other channel leaves the CPU only if it is made to.
fn blocks(call: &Call<'_>, channel: &Object) -> bool {
    static IS_BLOCKING: LazyLock<Accessor> =
        LazyLock::new(|| Accessor::new(Member::Getter("isBlocking".into())));
    matches!(IS_BLOCKING.read(call.env, channel), Some(Value::Flag(true)))
}

fn look_up(call: &Call<'_>, subject: Option<&Object>) -> Option<DestinationId> {
    let (env, caller) = (call.env, destinations::caller(call.env));
    let (kind, peer) = match subject {
        _ if call.hook.role == Role::File => (DestinationKind::Disk, None),
        Some(address) if call.first.is_some() => (caller.kind, peers::of_address(env, address)),
        Some(socket) => (caller.kind, peers::of_socket(env, socket)),
        None => (caller.kind, None),
    };
    destinations::id(kind, caller.library, peer, None)
}
