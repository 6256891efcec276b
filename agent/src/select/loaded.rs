//! Gives probes to the classes that were loaded before the agent began to look.

use std::ffi::CString;

use super::{Selection, classes, transform};
use crate::jvm::{Env, Error, Object, Tools};

pub fn retransform_loaded(env: Env<'_>, selection: &Selection) -> Result<(), Error> {
    let tools = env.tools();
    if tools.java_version() == 8 {
        load_archived(env, selection);
    }
    let is_wanted = |class: &Object| {
        let name = tools.class_name(class)?;
        // Java 8 calls a lambda's class modifiable, and then fails on it.
        if name.contains("$$Lambda") || name.contains("LambdaForm$") || !tools.is_modifiable(class)
        {
            return None;
        }
        let is_jdk = selection.is_jdk(env, &name, tools.class_loader(env, class).as_deref());
        let may_be_hooked =
            || classes::facts(env, class).is_none_or(|facts| !facts.supertypes.is_empty());
        Some(selection.asks_for(&name, is_jdk) || !is_jdk && may_be_hooked())
    };
    let wanted = tools.loaded_classes(env, |class| is_wanted(class) == Some(true))?;
    retransform(env, tools, &wanted.iter().map(|class| &**class).collect::<Vec<_>>());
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

/// The JVM refuses a whole batch for one class, and does not say which. Halving finds it.
fn retransform(env: Env<'_>, tools: Tools, classes: &[&Object]) {
    if classes.is_empty() {
        return;
    }
    match (classes, tools.retransform(env, classes)) {
        (_, Ok(())) => {}
        ([class], Err(error)) => {
            transform::skipped(&tools.class_name(class).unwrap_or_default(), None, error)
        }
        (_, Err(_)) => {
            classes.chunks(classes.len().div_ceil(2)).for_each(|half| retransform(env, tools, half))
        }
    }
}
