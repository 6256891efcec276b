//! Follows a request to other threads.
//!
//! Where a request gives a task away, the task's identity is noted with the request. Where a
//! thread that is in no request runs a task, the identity is looked up, and a segment begins.

use std::sync::Arc;

use tracecast_control::Settings;
use tracecast_control::hook::{Role, TIMER};
use tracecast_trace::{Action, Parent};

use super::Call;
use super::pending::Pending;
use super::shared_tasks::{self, Given};
use crate::instrument::{classes, is_application};
use crate::jvm::{ClassCache, Env, Field, Identity, Object};
use crate::record::{CallDepth, Origin, Recorder, Request, state, thread};

/// A task that hands itself off again for ever would keep its request open for ever. It is followed
/// this far past the answer, which is enough for a reader to know it for background work.
const MOST_LATE_HAND_OFFS: u32 = 32;

pub static TASKS: Pending<Task> = Pending::new();

#[derive(Clone, Copy)]
pub struct Task {
    pub parent: Parent,
    /// How many hand-offs after the answer led to it.
    pub late: u32,
    given: Given,
}

/// A constructor's object can be looked at only once it has returned.
pub fn give(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if call.site.name.name == "<init>" {
        return call.watched(recorder);
    }
    give_now(recorder, call);
    call.plain(recorder)
}

pub fn give_now(recorder: &mut Recorder, call: &Call<'_>) {
    let (env, Some(task)) = (call.env, call.subject()) else { return };
    if !is_followed(recorder, call) && !may_be_shared(call) {
        return;
    }
    recorder.begin_agent_work();
    let follows = if !is_followed(recorder, call) {
        true
    } else if call.hook.role == Role::StartThread {
        is_started_for_the_request(env, call.site.name.name == "<init>")
    } else {
        is_given_here(call, task)
    };
    if let Some(key) = follows.then(|| env.tools().identity(task)).flatten() {
        give_key(recorder, call, key);
    }
}

/// What a client library does on its own threads is part of the wait for its service.
fn is_followed(recorder: &Recorder, call: &Call<'_>) -> bool {
    let is_service = call.hook.category.as_ref().is_some_and(|category| category != TIMER);
    recorder.is_recording() && (is_service || recorder.notes.services.is_empty())
}

/// Whether a task that is not followed could be taken for a request's.
pub fn may_be_shared(call: &Call<'_>) -> bool {
    shared_tasks::any_given() && call.hook.gives_to_executor()
}

/// The receiver of a call that has the task as its argument.
fn executor(call: &Call<'_>) -> Option<Identity> {
    call.env.tools().identity(call.this.filter(|_| call.hook.gives_to_executor())?)
}

/// Gives away the object with this identity. With a category, the row also names the wait for it.
pub fn give_key(recorder: &mut Recorder, call: &Call<'_>, key: Identity) {
    if !is_followed(recorder, call) {
        return shared_tasks::given_by_other(key, || executor(call));
    }
    if is_unparker(call) {
        return;
    }
    let Some((request, parent)) = mark(recorder, call) else { return };
    let is_late = recorder.is_handed_off() && request.is_answered();
    let late = if is_late { recorder.notes.late_hand_offs.saturating_add(1) } else { 0 };
    if late <= MOST_LATE_HAND_OFFS || state::settings(Settings::any_method_is_a_root) == Some(true)
    {
        let given = Given::now(executor(call));
        given.executor.into_iter().for_each(|_| shared_tasks::given_by_request(key));
        TASKS.add(key, request, Task { parent, late, given });
    }
}

/// Before Java 25, a virtual thread that parks for a time has a pool of the JDK's wake it.
fn is_unparker(call: &Call<'_>) -> bool {
    static FACTORY: Field =
        Field::new(&[(c"threadFactory", c"Ljava/util/concurrent/ThreadFactory;")]);
    let env = call.env;
    let pool = call.this.filter(|_| thread::identity(env).is_some_and(|it| it.is_virtual));
    let factory = pool.and_then(|pool| FACTORY.object(env, pool));
    let facts = factory.and_then(|factory| classes::facts_of_object(env, &factory));
    facts.is_some_and(|facts| facts.name.starts_with("java.lang.VirtualThread$"))
}

/// Notes where work leaves the thread. A row with a category does so in a call of its own.
pub fn mark(recorder: &mut Recorder, call: &Call<'_>) -> Option<(Arc<Request>, Parent)> {
    let method = call.hook.category.as_ref().and_then(|_| call.method());
    let depth = method.map_or(CallDepth::NONE, |method| recorder.enter_even_if_unsampled(method));
    let handed = recorder.hand_off();
    recorder.exit(depth, Action::Return);
    recorder.begin_agent_work();
    handed
}

/// Spares the look at a task's identity.
pub fn any_waits() -> bool {
    !TASKS.is_empty() || !shared_tasks::is_empty()
}

/// The request that this run of a task is for.
pub fn take(key: Identity, executor: Option<Identity>) -> Option<(Arc<Request>, Task)> {
    let mut has_rival = false;
    let taken = TASKS.remove(key, |waiting| {
        has_rival = true;
        let at = shared_tasks::next_turn(waiting.iter().map(|(_, task)| task.given), executor)?;
        let is_others = shared_tasks::take(key, executor, Some(waiting[at].1.given));
        if is_others { None } else { waiting.remove(at) }
    });
    if !has_rival {
        shared_tasks::take(key, executor, None);
    }
    taken
}

pub fn forget(key: Identity) {
    TASKS.take(key);
}

#[derive(Clone, Copy, PartialEq)]
enum TaskKind {
    /// A `CompletableFuture` makes tasks that only wake a waiter or pass a result on.
    Idle,
    /// A stage, or a pool's wrapper of a task. It runs once, and has many ways into a pool.
    Adapter,
    /// Such a task may be computed in place and never forked, or fork itself again as it runs.
    Other,
}

/// Of the hooks that a task passes, only one may note it, for only one run will take the note.
fn is_given_here(call: &Call<'_>, task: &Object) -> bool {
    static KNOWN: ClassCache<TaskKind> = ClassCache::new();
    let by_name = |class: &Object| {
        let name = classes::facts(call.env, class).map_or("", |facts| &facts.name);
        match name.strip_prefix("java.util.concurrent.").map(|name| name.split_once('$')) {
            Some(Some(("CompletableFuture", "Signaller" | "CoCompletion" | "AnyOf"))) => {
                TaskKind::Idle
            }
            Some(Some(("CompletableFuture", inner))) if inner.ends_with("Relay") => TaskKind::Idle,
            Some(_) => TaskKind::Adapter,
            None => TaskKind::Other,
        }
    };
    let site = &call.site.name;
    match KNOWN.get(call.env, task, by_name) {
        None | Some(TaskKind::Idle) => false,
        Some(kind) if site.class.starts_with("java.util.concurrent.ForkJoin") => {
            (kind == TaskKind::Adapter) == (site.name == "<init>")
        }
        Some(_) => true,
    }
}

/// Libraries start their long-lived threads in whichever request first needs them. A thread is
/// the request's only if the application starts it, or an executor that makes one for each task.
fn is_started_for_the_request(env: Env<'_>, is_virtual: bool) -> bool {
    const ONE_PER_TASK: [&str; 4] = [
        "io.micronaut.scheduling.executor.FastThreadPerTaskExecutor",
        "java.util.concurrent.ThreadPerTaskExecutor",
        "java.util.concurrent.StructuredTaskScope",
        "org.springframework.core.task.SimpleAsyncTaskExecutor",
    ];
    /// What lies between the code that wants a thread and its start.
    const PLUMBING: [&str; 9] = [
        "java.lang.TracecastProbe",
        "java.lang.Thread",
        "java.lang.System$",
        "java.lang.invoke.",
        "java.lang.reflect.",
        "jdk.internal.misc.ThreadFlock",
        "jdk.internal.reflect.",
        "jdk.internal.vm.",
        "sun.reflect.",
    ];
    // The class of virtual threads also starts platform threads, for its own use.
    let is_plumbing = |name: &str| {
        PLUMBING.iter().any(|it| name.starts_with(it))
            || is_virtual && name.starts_with("java.lang.") && name.ends_with("VirtualThread")
    };
    let names = env
        .tools()
        .calling_classes(env)
        .filter_map(|class| classes::facts(env, &class))
        .map(|facts| facts.name.as_str());
    let mut callers = names.skip_while(|name| is_plumbing(name));
    let is_starter = |name: &str| {
        ONE_PER_TASK.iter().any(|executor| name.starts_with(executor)) || is_application(name)
    };
    // A virtual thread is seen as it is made, which a library's factory may do for the executor.
    callers.next().is_some_and(is_starter)
        || is_virtual && callers.any(|name| ONE_PER_TASK.contains(&name))
}

/// Begins a segment, if `task` was handed off. In another request that takes a call whose end will
/// be seen, which a thread's start and `before-task` are not.
fn take_up(
    recorder: &mut Recorder,
    env: Env<'_>,
    task: &Object,
    role: Role,
    executor: Option<Identity>,
) -> Option<CallDepth> {
    recorder.begin_agent_work();
    let key = env.tools().identity(task)?;
    let (request, Task { parent, late, .. }) =
        if role == Role::RunStage { TASKS.peek(key) } else { take(key, executor) }?;
    // To a carrier, each turn of a virtual thread is a task too.
    if recorder.is_recording() && !matches!(role, Role::RunTask | Role::RunStage)
        || thread::identity(env)?.is_carrier
    {
        return None;
    }
    let method = classes::facts_of_object(env, task)?.run_method()?;
    let depth = thread::switch_to(recorder, env, request, Origin::HandOff(parent), method)?;
    recorder.notes.late_hand_offs = late;
    Some(depth)
}

pub fn run(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    let role = call.hook.role;
    // An override of `beforeExecute` that calls its super has taken the task up already.
    let taken = recorder.is_recording() && role == Role::BeforeTask;
    let depth = call.subject().filter(|_| !taken && any_waits()).and_then(|task| {
        let executor = (role == Role::BeforeTask).then(|| executor(call)).flatten();
        take_up(recorder, call.env, task, role, executor)
    });
    recorder.notes.in_task |= depth.is_some() && role == Role::BeforeTask;
    let depth = depth.filter(|_| role != Role::BeforeTask).unwrap_or_else(|| call.plain(recorder));
    if role == Role::RunStage && !TASKS.is_empty() { call.claim(depth) } else { depth }
}

/// A stage that has run lets go of its future. Its request must wait for it no longer: the
/// request's end would be held back, and a busy server would fill the table.
pub fn end_stage(recorder: &mut Recorder, call: &Call<'_>) {
    static FUTURE: Field = Field::new(&[(c"dep", c"Ljava/util/concurrent/CompletableFuture;")]);
    recorder.begin_agent_work();
    let finished = call.subject().filter(|stage| FUTURE.object(call.env, stage).is_none());
    if let Some(key) = finished.and_then(|stage| call.env.tools().identity(stage)) {
        while TASKS.take(key).is_some() {}
    }
}

pub fn after_task(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if recorder.notes.in_task || recorder.notes.records.is_some() {
        recorder.end_segment();
    }
    call.plain(recorder)
}

pub fn cancel(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if let Some(task) = call.subject().filter(|_| !TASKS.is_empty()) {
        recorder.begin_agent_work();
        call.env.tools().identity(task).and_then(|key| TASKS.take(key));
    }
    call.plain(recorder)
}

/// The same task may be run later for someone else, which is none of this request's work.
pub fn take_back(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    recorder.begin_agent_work();
    if let (Some(request), Some(task)) = (recorder.request(), call.subject()) {
        call.env.tools().identity(task).and_then(|key| TASKS.take_of(key, request));
    }
    call.plain(recorder)
}

/// On the new thread itself. Its segment ends when it does.
pub fn thread_started(env: Env<'_>, new: &Object) {
    if !TASKS.is_empty() {
        thread::with(|recorder| take_up(recorder, env, new, Role::StartThread, None));
    }
}
