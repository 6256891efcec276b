//! What the agent does at a hooked call. Which methods those are is data, in the hook table of
//! `tracecast-control`; each row names a role, and each role has its code here.

mod async_servlet;
mod call;
mod chains;
mod deferred;
mod destinations;
pub(super) mod entry_points;
mod facts;
pub(super) mod grpc;
pub mod hand_off;
mod helidon;
pub(super) mod http;
mod io_waits;
mod jdbc;
mod jobs;
mod kafka;
mod keyed;
pub mod locks;
mod long_waits;
mod other_pools;
mod peers;
pub(super) mod pending;
mod pools;
mod remote_calls;
mod routes;
mod shared_tasks;
mod sql;
mod suspended;
pub(super) mod trace_parent;
mod under_way;

use tracecast_control::hook::Role;
use tracecast_trace::Action;

use self::call::Call;
pub use self::call::{Captures, Ending};
use super::{Collector, Context, Started};
use crate::clock;
use crate::instrument::{SiteId, acts_when_unsampled, reveal};
use crate::jvm::Env;
use crate::record::{CallDepth, Marked, Recorder, Request, probe_cost, thread};

pub fn enter(env: Env<'_>, marked: Marked, captures: Captures<'_>) -> CallDepth {
    let Some(site) = SiteId::from(marked).site() else { return CallDepth::NONE };
    thread::with(|recorder| {
        let keyed = if site.has_chains() {
            keyed::enter(recorder, env, site, captures)
        } else {
            CallDepth::NONE
        };
        if !site.is_settled() {
            recorder.begin_agent_work();
        }
        let call =
            site.claim(env, captures.this).and_then(|claim| Call::new(env, site, claim, captures));
        let depth = match &call {
            _ if keyed.get() != 0 => keyed,
            Some(call) if !recorder.is_unsampled() || acts_when_unsampled(call.hook) => {
                begin(recorder, call)
            }
            _ => call::plain(recorder, env, site),
        };
        if depth.get() == 0 {
            recorder.charge(probe_cost::transition_cost());
            if site.may_name && recorder.is_unsampled() {
                site.plain()
                    .or_else(|| call?.method())
                    .into_iter()
                    .for_each(|it| recorder.mention(it));
            }
        }
        if site.is_phase() {
            recorder.begin_phase(depth);
        }
        if let Some(method) = site.plain().filter(|_| marked.reveals()) {
            reveal::expand(recorder, env, method);
        }
        if keyed.has_rows_at_return() { depth.with_rows_at_return() } else { depth }
    })
}

pub fn exit(
    env: Env<'_>,
    site: SiteId,
    depth: CallDepth,
    captures: Captures<'_>,
    ending: Ending<'_>,
) {
    let Some(site) = site.site() else { return };
    thread::with(|recorder| {
        recorder.unwind_to(depth);
        let call = depth.claim().and_then(|claim| Call::new(env, site, claim, captures));
        if let Some(call) = &call {
            end(recorder, call, depth, ending);
        }
        if site.has_chains() {
            keyed::leave(recorder, env, depth, ending);
        }
        if depth.has_rows_at_return() {
            keyed::exit(recorder, env, site, captures, ending);
        }
        if call.is_some_and(|call| call.hook.role == Role::Flush) {
            keyed::end_flush();
        }
        if depth.get() == 0 {
            recorder.charge(probe_cost::transition_cost());
        }
        recorder.exit(
            depth,
            if matches!(ending, Ending::Threw(_)) { Action::Throw } else { Action::Return },
        );
        if depth.is_nested() {
            thread::switch_back(recorder);
        }
    });
}

/// The result has a claim if [`end`] is to be called.
fn begin(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    match call.hook.role {
        _ if long_waits::applies(recorder, call) => long_waits::begin(recorder, call),
        Role::Call => call.service(recorder).unwrap_or_else(|| call.nested(recorder)),
        Role::Entry => entry_points::entry(recorder, call),
        Role::Operation => entry_points::operation(recorder, call),
        Role::Dispatch | Role::Callback => entry_points::arm(recorder, call),
        Role::NamesTarget => entry_points::name_target(recorder, call),
        Role::Fails => entry_points::fail(recorder, call),
        Role::Servlet => http::begin_servlet(recorder, call),
        Role::HttpExchange => http::begin_exchange(recorder, call),
        Role::Helidon => helidon::begin(recorder, call),
        Role::KafkaPoll => kafka::begin_poll(recorder, call),
        Role::KafkaRecord => call.watched(recorder),
        Role::KafkaBatch => kafka::batch(recorder, call),
        Role::Job | Role::PeriodicTask => call.plain(recorder),
        Role::SpringRoute | Role::JerseyRoute => routes::read(recorder, call),
        Role::Flush => keyed::begin_flush(recorder, call),
        Role::AsyncStart => call.watched(recorder),
        Role::AsyncEnd => {
            suspended::complete(recorder, call.env, call.this);
            call.plain(recorder)
        }
        // Their rows have chains, and claim no call.
        Role::Begin
        | Role::Resume
        | Role::Describe
        | Role::Link
        | Role::Answer
        | Role::End
        | Role::Acquire
        | Role::Release
        | Role::RemoteSend
        | Role::RemoteGrant
        | Role::RemoteAnswer
        | Role::Abort
        | Role::Subscribe
        | Role::Complete => call.plain(recorder),
        Role::HandOff | Role::StartThread => hand_off::give(recorder, call),
        Role::RunTask | Role::RunStage | Role::BeforeTask => hand_off::run(recorder, call),
        Role::AfterTask => hand_off::after_task(recorder, call),
        Role::CancelTask => hand_off::cancel(recorder, call),
        Role::TakeBack => hand_off::take_back(recorder, call),
        Role::ExchangeEnd => call.claim(call.plain(recorder)),
        Role::Awake => {
            locks::interrupted(recorder);
            call.plain(recorder)
        }
        Role::Prepare => jdbc::begin_prepare(recorder, call),
        Role::Execute => jdbc::execute(recorder, call),
        Role::AddBatch => jdbc::add_batch(recorder, call),
        Role::Fetch | Role::Commit | Role::Jdbc => {
            call.service(recorder).unwrap_or_else(|| call.plain(recorder))
        }
        Role::Borrow => pools::begin_borrow(recorder, call),
        Role::GiveBack => pools::begin_give_back(recorder, call),
        Role::Socket | Role::SocketWrite | Role::File => io_waits::begin(recorder, call),
        Role::Lock => locks::begin_lock(recorder, call),
        Role::Unlock => locks::unlock(recorder, call),
        Role::Await => locks::begin_await(recorder, call),
        Role::Park | Role::Sleep => locks::begin_wait(recorder, call),
    }
}

fn end(recorder: &mut Recorder, call: &Call<'_>, depth: CallDepth, ending: Ending<'_>) {
    match (call.hook.role, ending) {
        _ if depth.get() == 0 && long_waits::applies(recorder, call) => {
            long_waits::end(recorder, call, ending)
        }
        (Role::Entry | Role::Operation | Role::KafkaBatch, _) => {
            entry_points::end_entry(recorder, call, depth, ending)
        }
        (Role::Dispatch | Role::Callback, _) => entry_points::disarm(recorder),
        (Role::Servlet, _) => http::end_servlet(recorder, call, ending),
        (Role::HttpExchange, _) => http::end_exchange(recorder, call, ending),
        (Role::Helidon, _) => helidon::end(recorder, call, ending),
        (Role::KafkaPoll, Ending::Returned(Some(records))) => {
            kafka::polled(recorder, call, records)
        }
        (Role::KafkaRecord, Ending::Returned(Some(record))) => kafka::next(recorder, call, record),
        (Role::AsyncStart, Ending::Returned(Some(context))) => {
            async_servlet::suspend(recorder, call, context)
        }
        (Role::HandOff | Role::StartThread, Ending::Returned(_)) => {
            hand_off::give_now(recorder, call)
        }
        (Role::ExchangeEnd, _) => suspended::complete(recorder, call.env, call.this),
        (Role::RunStage, _) => hand_off::end_stage(recorder, call),
        (Role::Prepare, Ending::Returned(statement)) => jdbc::end(recorder, call, depth, statement),
        (Role::Prepare | Role::Execute, _) => jdbc::end(recorder, call, depth, None),
        (Role::Borrow, Ending::Returned(Some(connection))) => {
            pools::end_borrow(recorder, call, connection)
        }
        (Role::GiveBack, _) => pools::give_back(recorder, call),
        (Role::Lock, Ending::Returned(result)) => locks::end_lock(recorder, call, result),
        (Role::Socket | Role::SocketWrite | Role::File, _) => io_waits::end(recorder, call),
        (Role::Await, _) => locks::reacquired(recorder),
        (Role::Park | Role::Sleep, _) => locks::end_wait(recorder),
        _ => {}
    }
}

/// Lets go of the requests that wait for a task or for their container.
struct Requests;

pub fn start(_: Env<'_>, _: &Context<'_>) -> Started {
    Ok(Some(Box::new(Requests)))
}

impl Collector for Requests {
    /// Stops waiting for more of the requests that have been silent for too long.
    fn tick(&mut self, _: Env<'_>) {
        let now = clock::now();
        release(&|request| request.is_stale(now));
        shared_tasks::release(Some(now));
        remote_calls::release();
        other_pools::forget_idle_semaphores();
    }

    fn stop(&mut self, _: Env<'_>) {
        release(&|_| true);
        shared_tasks::release(None);
        remote_calls::release();
    }
}

fn release(should: &dyn Fn(&Request) -> bool) {
    hand_off::TASKS.release(should);
    keyed::release(should);
    suspended::RESUMABLE.release(should);
}
