//! Periodic tasks. Those of the application are jobs, and a library's housekeeping is not.

use tracecast_trace::{RequestName, TextId};

use super::chains::Chains;
use super::entry_points::LONGEST_NAME;
use super::facts;
use crate::instrument::{classes, is_application};
use crate::jvm::{ClassCache, Env, Field, Getter, Object};
use crate::record::{CallDepth, Name, Recorder, texts, thread};

/// Gives the depth of a job that it began. A task's first run may be part of the request that
/// scheduled it, and is then no job.
pub fn act(recorder: &mut Recorder, chains: &Chains<'_>) -> Option<CallDepth> {
    let (call, keys) = (chains.call, &chains.reading.key);
    if keys.is_empty() {
        facts::apply(chains, recorder.request().filter(|_| recorder.notes.in_periodic_task)?);
        return None;
    }
    if recorder.is_recording() {
        return None;
    }
    let name = keys.iter().find_map(|key| name(call.env, chains.follow(key, None)?.object()?))?;
    let name = Name::Known(RequestName::Text(name));
    let depth = thread::start_named_request(recorder, call.env, name, call.method()?);
    recorder.notes.in_periodic_task = recorder.is_recording();
    Some(depth)
}

/// Of the application's task, under the wrappers that schedulers put around it.
fn name(env: Env<'_>, task: &Object) -> Option<TextId> {
    const MOST_WRAPPERS: usize = 8;
    static NAMES: ClassCache<Option<TextId>> = ClassCache::new();
    static WRAPPED: Field = Field::new(&[
        (c"delegate", c"Ljava/lang/Runnable;"),
        (c"runnable", c"Ljava/lang/Runnable;"),
        (c"task", c"Ljava/lang/Runnable;"),
    ]);
    let own = |task: &Object| NAMES.get(env, task, |class| name_of_class(env, class))?;
    let inner = || std::iter::successors(WRAPPED.object(env, task), |it| WRAPPED.object(env, it));
    own(task).or_else(|| inner().take(MOST_WRAPPERS).find_map(|task| own(&task)))
}

fn name_of_class(env: Env<'_>, class: &Object) -> Option<TextId> {
    let name = &classes::facts(env, class)?.name;
    let host = name.strip_suffix("$$Lambda");
    is_application(host.unwrap_or(name)).then(|| {
        let target = host.and_then(|_| lambda_target(env, class));
        texts::NAMES.id(&target.unwrap_or_else(|| format!("{name}::run")))
    })
}

/// The method that a lambda or a method reference calls. It is the first member that the class's
/// constants name, but for its own and a constructor. Java 8 can crash if JVMTI is asked for those.
fn lambda_target(env: Env<'_>, class: &Object) -> Option<String> {
    static CONSTANTS: Getter = Getter::new(&[
        (c"getConstantPool", c"()Ljdk/internal/reflect/ConstantPool;"),
        (c"getConstantPool", c"()Lsun/reflect/ConstantPool;"),
    ]);
    static SIZE: Getter = Getter::new(&[(c"getSize", c"()I")]);
    static MEMBER: Getter = Getter::new(&[(c"getMemberRefInfoAt", c"(I)[Ljava/lang/String;")]);
    let constants = CONSTANTS.object(env, class)?;
    (1..SIZE.int(env, &constants)?).find_map(|index| {
        let member = MEMBER.objects_at(env, &constants, index)?;
        let text = |at: usize| env.text(member.get(at)?, LONGEST_NAME);
        let (class, name) = (text(0)?.replace('/', "."), text(1)?);
        let is_plumbing = class.contains("$$Lambda") || class.starts_with("java.lang.invoke.");
        (!is_plumbing && name != "<init>").then(|| format!("{class}::{name}"))
    })
}
