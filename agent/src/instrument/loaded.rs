//! Hot swapping: gives probes to the classes that are loaded already, and takes them away again.
//!
//! Each retransformation stops the JVM and discards compiled code, so only the classes that may
//! change are passed to it, a few at a time.

use std::cell::RefCell;
use std::ffi::CString;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use tracecast_classfile::{ClassFile, ParameterNames};

use super::{Selection, jdk, methods, transform};
use crate::jvm::{Env, Error, Getter, Global, Identity, Local, Object};
use crate::record::state::{self, When};
use crate::record::thread;

/// More would make each pause longer; fewer would make more of them.
const BATCH: usize = 64;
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

/// The bytes of a class that is being retransformed, with the names that the JVM left out of them.
pub(super) fn with_parameter_names(env: Env<'_>, class: &Object, bytes: &[u8]) -> Option<Vec<u8>> {
    PARAMETER_NAMES.with_borrow(|batch| {
        let names = batch.get(&(!batch.is_empty()).then(|| env.tools().identity(class))??)?;
        names.restore(&ClassFile::parse(bytes).ok()?).ok()?
    })
}

struct Loaded {
    class: Global,
    name: String,
    is_jdk: bool,
}

fn modifiable_classes(env: Env<'_>) -> Result<Vec<Loaded>, Error> {
    let tools = env.tools();
    let describe = |class: Global| {
        let name = tools.class_name(&class)?;
        let is_jdk = jdk::owns(env, &name, tools.class_loader(env, &class).as_deref());
        // Java 8 calls a lambda's class modifiable, and then fails on it.
        let is_generated = name.contains("$$Lambda") || name.contains("LambdaForm$");
        (!is_generated).then_some(Loaded { class, name, is_jdk })
    };
    let classes = tools.loaded_classes(env, |class| tools.is_modifiable(class))?;
    Ok(classes.into_iter().filter_map(describe).collect())
}

/// Brings the loaded classes in line with `selection`, whatever probes they had before.
pub fn swap_in(env: Env<'_>, selection: &Selection, when: When) -> Result<(), Error> {
    let had_probes = std::mem::take(&mut *REWRITTEN.lock());
    methods::forget_probes();
    if env.tools().java_version() == 8 {
        load_archived(env, selection);
    }
    selection.revelation.iter().try_for_each(|revelation| revelation.look_around(env))?;
    let mut done = FxHashSet::default();
    // A class that was halfway loaded has passed the hook too early and is not yet on the list.
    let passes = if when == When::Live { 2 } else { 1 };
    for pass in 0..passes {
        let loaded = modifiable_classes(env)?;
        let hooked = thread::as_agent(|| hooked_classes(env, selection, &loaded));
        let is_wanted = |Loaded { name, is_jdk, .. }: &&Loaded| {
            had_probes.contains(name)
                || hooked.contains(name) && !is_jdk
                || selection.asks_for(name, *is_jdk)
        };
        let is_done = |it: &&Loaded| {
            pass > 0 && (done.contains(&it.name) || REWRITTEN.lock().contains(&it.name))
        };
        let wanted: Vec<_> = loaded.iter().filter(is_wanted).filter(|it| !is_done(it)).collect();
        retransform(env, &wanted);
        done.extend(wanted.iter().map(|it| it.name.clone()));
    }
    Ok(())
}

/// Java 8 takes classes from its archive without passing them through the hook, so those that are
/// wanted are loaded now, to be retransformed. None is initialized.
fn load_archived(env: Env<'_>, selection: &Selection) {
    let is_sharing = env.property(c"java.vm.info").is_some_and(|info| info.contains("sharing"));
    let Some(home) = env.property(c"java.home").filter(|_| is_sharing) else { return };
    let list = std::fs::read_to_string(format!("{home}/lib/classlist")).unwrap_or_default();
    let names = list.lines().map(|name| name.replace('/', "."));
    for name in names.filter(|name| selection.asks_for(name, true)).flat_map(CString::new) {
        env.can_load(None, &name);
    }
}

/// With no session, the class-file hook gives each class back as it came.
pub fn swap_out(env: Env<'_>) -> Result<(), Error> {
    let had_probes = std::mem::take(&mut *REWRITTEN.lock());
    swap_named(env, &had_probes).map(drop)
}

/// Passes the loaded classes of these names through the class-file hook, and gives the names found.
pub(super) fn swap_named(env: Env<'_>, names: &FxHashSet<String>) -> Result<Vec<String>, Error> {
    let mut loaded = modifiable_classes(env)?;
    loaded.retain(|it| names.contains(&it.name));
    retransform(env, &Vec::from_iter(&loaded));
    Ok(loaded.into_iter().map(|it| it.name).collect())
}

/// The classes of a hook's type, and their superclasses, from which they may inherit its method.
fn hooked_classes(env: Env<'_>, selection: &Selection, loaded: &[Loaded]) -> FxHashSet<String> {
    let (mut known, mut hooked) = (FxHashMap::default(), FxHashSet::default());
    for it in loaded.iter().filter(|it| !it.is_jdk) {
        if has_hooked_type(env, selection, &it.class, &mut known) {
            let above =
                std::iter::successors(env.superclass(&it.class), |class| env.superclass(class));
            hooked.extend(
                above.filter_map(|class| env.tools().class_name(&class)).chain([it.name.clone()]),
            );
        }
    }
    hooked
}

/// It leaves no tags: thousands of them would slow each collection long after the trace.
fn has_hooked_type(
    env: Env<'_>,
    selection: &Selection,
    class: &Object,
    known: &mut FxHashMap<String, bool>,
) -> bool {
    let Some(name) = env.tools().class_name(class) else { return false };
    if let Some(&answer) = known.get(&name) {
        return answer;
    }
    let answer = selection.hooks.asks_for_supertype(&name)
        || parents(env, class).any(|parent| has_hooked_type(env, selection, &parent, known));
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

fn retransform(env: Env<'_>, classes: &[&Loaded]) {
    let tools = env.tools();
    for batch in classes.chunks(BATCH).take_while(|_| !state::jvm_is_dying()) {
        let at_risk =
            batch.iter().filter(|it| !it.is_jdk && tools.java_version() < KEEPS_PARAMETER_NAMES);
        let names = at_risk.filter_map(|it| {
            Some((tools.identity(&it.class)?, tools.parameter_names(env, &it.class)))
        });
        PARAMETER_NAMES
            .set(thread::as_agent(|| names.filter(|(_, names)| !names.is_empty()).collect()));
        retransform_or_halve(env, batch);
    }
    PARAMETER_NAMES.take();
}

/// The JVM refuses a whole batch for one class, and does not say which. Halving finds it.
fn retransform_or_halve(env: Env<'_>, batch: &[&Loaded]) {
    let classes: Vec<&Object> = batch.iter().map(|it| &*it.class).collect();
    match (batch, env.tools().retransform(env, &classes)) {
        (_, Ok(())) => {}
        ([one], Err(error)) => transform::skipped(&one.name, None, error),
        (_, Err(_)) => {
            batch.chunks(batch.len().div_ceil(2)).for_each(|half| retransform_or_halve(env, half))
        }
    }
}
