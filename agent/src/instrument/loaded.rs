//! The classes that are loaded already: listing them, and passing them through the class-file hook.

use std::cell::RefCell;
use std::ffi::CString;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use tracecast_classfile::{ClassFile, ParameterNames};

use super::hook_index::HookIndex;
use super::{Selection, jdk, methods, skipped};
use crate::jvm::{Env, Error, Getter, Global, Identity, Local, Object};
use crate::record::thread;

/// The first release with long-term support that keeps parameter names by itself.
const KEEPS_PARAMETER_NAMES: u32 = 21;

/// The names of the classes that have probes.
static REWRITTEN: Mutex<FxHashSet<String>> = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));

thread_local! {
    /// For the batch that this thread is retransforming.
    static PARAMETER_NAMES: RefCell<FxHashMap<Identity, ParameterNames>> = RefCell::default();
}

pub(super) fn remember_rewritten(class: String) {
    REWRITTEN.lock().insert(class);
}

pub fn rewritten_classes() -> usize {
    REWRITTEN.lock().len()
}

pub(super) fn is_rewritten(class: &str) -> bool {
    REWRITTEN.lock().contains(class)
}

pub(super) fn rewritten_names() -> FxHashSet<String> {
    REWRITTEN.lock().clone()
}

/// Forgets what these classes were given, since they are about to change or are gone.
pub(super) fn forget(classes: &FxHashSet<String>) {
    REWRITTEN.lock().retain(|class| !classes.contains(class));
    methods::forget_probes(classes);
    skipped::forget(|class| classes.contains(class));
}

/// The bytes of a class that is being retransformed, with the names that the JVM left out of them.
pub(super) fn with_parameter_names(env: Env<'_>, class: &Object, bytes: &[u8]) -> Option<Vec<u8>> {
    PARAMETER_NAMES.with_borrow(|batch| {
        let names = batch.get(&(!batch.is_empty()).then(|| env.tools().identity(class))??)?;
        names.restore(&ClassFile::parse(bytes).ok()?).ok()?
    })
}

pub(super) struct Loaded {
    pub class: Global,
    pub name: String,
    pub is_jdk: bool,
}

pub(super) fn modifiable_classes(env: Env<'_>) -> Result<Vec<Loaded>, Error> {
    let tools = env.tools();
    let describe = |class: Global| {
        let name = tools.class_name(&class)?;
        let is_jdk = jdk::owns(env, &name, tools.class_loader(env, &class).as_deref());
        if !is_jdk {
            super::origin::of_class(env, &class);
        }
        // Java 8 calls a lambda's class modifiable, and then fails on it.
        let is_generated = name.contains("$$Lambda") || name.contains("LambdaForm$");
        (!is_generated).then_some(Loaded { class, name, is_jdk })
    };
    let classes = tools.loaded_classes(env, |class| tools.is_modifiable(class))?;
    Ok(classes.into_iter().filter_map(describe).collect())
}

/// Java 8 takes classes from its archive without passing them through the hook, so those that are
/// wanted are loaded now, to be retransformed. None is initialized.
pub(super) fn load_archived(env: Env<'_>, selection: &Selection) {
    let is_sharing = env.property(c"java.vm.info").is_some_and(|info| info.contains("sharing"));
    let Some(home) = env.property(c"java.home").filter(|_| is_sharing) else { return };
    let list = std::fs::read_to_string(format!("{home}/lib/classlist")).unwrap_or_default();
    let names = list.lines().map(|name| name.replace('/', "."));
    for name in names.filter(|name| selection.asks_for(name, true)).flat_map(CString::new) {
        env.can_load(None, &name);
    }
}

/// The classes that bear a hook's annotation, those of a hook's type, and their superclasses, from which they may inherit its method.
pub(super) fn hooked_classes(
    env: Env<'_>,
    hooks: &HookIndex,
    loaded: &[Loaded],
) -> FxHashSet<String> {
    let (mut known, mut hooked) = (FxHashMap::default(), FxHashSet::default());
    // Reading annotations loads their classes, so it is done only where a container has done so.
    let reads_annotations = loaded.iter().any(|it| hooks.asks_for_annotation(&it.name));
    for it in loaded.iter().filter(|it| !it.is_jdk) {
        if reads_annotations && super::is_application(&it.name) && bears_hook(env, hooks, &it.class)
        {
            hooked.insert(it.name.clone());
        }
        if has_hooked_type(env, hooks, &it.class, &mut known) {
            let above =
                std::iter::successors(env.superclass(&it.class), |class| env.superclass(class));
            hooked.extend(
                above.filter_map(|class| env.tools().class_name(&class)).chain([it.name.clone()]),
            );
        }
    }
    hooked
}

fn bears_hook(env: Env<'_>, hooks: &HookIndex, class: &Object) -> bool {
    static ANNOTATIONS: Getter =
        Getter::new(&[(c"getDeclaredAnnotations", c"()[Ljava/lang/annotation/Annotation;")]);
    static TYPE: Getter = Getter::new(&[(c"annotationType", c"()Ljava/lang/Class;")]);
    let annotations = ANNOTATIONS.objects(env, class).unwrap_or_default();
    let mut names =
        annotations.iter().filter_map(|it| env.tools().class_name(&*TYPE.object(env, it)?));
    names.any(|name| hooks.asks_for_annotation(&name))
}

/// It leaves no tags: thousands of them would slow each collection long after the trace.
fn has_hooked_type(
    env: Env<'_>,
    hooks: &HookIndex,
    class: &Object,
    known: &mut FxHashMap<String, bool>,
) -> bool {
    let Some(name) = env.tools().class_name(class) else { return false };
    if let Some(&answer) = known.get(&name) {
        return answer;
    }
    let answer = hooks.asks_for_supertype(&name)
        || parents(env, class).any(|parent| has_hooked_type(env, hooks, &parent, known));
    known.insert(name, answer);
    answer
}

/// A class's own interfaces and its superclass.
pub(super) fn parents<'a>(
    env: Env<'a>,
    class: &Object,
) -> impl Iterator<Item = Local<'a>> + use<'a> {
    /// JVMTI answers only for a class that has been linked.
    static INTERFACES: Getter = Getter::new(&[(c"getInterfaces", c"()[Ljava/lang/Class;")]);
    let interfaces = env.tools().interfaces(env, class).or_else(|| INTERFACES.objects(env, class));
    interfaces.into_iter().flatten().chain(env.superclass(class))
}

/// Passes the classes through the class-file hook, in one pause of the JVM.
pub(super) fn retransform(env: Env<'_>, batch: &[Loaded]) {
    let tools = env.tools();
    forget(&batch.iter().map(|it| it.name.clone()).collect());
    let at_risk =
        batch.iter().filter(|it| !it.is_jdk && tools.java_version() < KEEPS_PARAMETER_NAMES);
    let names = at_risk
        .filter_map(|it| Some((tools.identity(&it.class)?, tools.parameter_names(env, &it.class))));
    PARAMETER_NAMES
        .set(thread::as_agent(|| names.filter(|(_, names)| !names.is_empty()).collect()));
    retransform_or_halve(env, batch);
    PARAMETER_NAMES.take();
}

/// The JVM refuses a whole batch for one class, and does not say which. Halving finds it.
fn retransform_or_halve(env: Env<'_>, batch: &[Loaded]) {
    let classes: Vec<&Object> = batch.iter().map(|it| &*it.class).collect();
    match (batch, env.tools().retransform(env, &classes)) {
        (_, Ok(())) => {}
        ([one], Err(error)) => skipped::note(&one.name, None, error),
        (_, Err(_)) => {
            batch.chunks(batch.len().div_ceil(2)).for_each(|half| retransform_or_halve(env, half))
        }
    }
}
