//! Gives probes to the classes that were loaded before the agent began to look.

use super::{Selection, classes, transform};
use crate::jvm::{Env, Error, Object, Tools};

pub fn retransform_loaded(env: Env<'_>, selection: &Selection) -> Result<(), Error> {
    let tools = env.tools();
    let loaded = tools.loaded_classes(env)?;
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
    let wanted: Vec<&Object> = loaded
        .iter()
        .map(|class| &**class)
        .filter(|class| is_wanted(class) == Some(true))
        .collect();
    retransform(env, tools, &wanted);
    Ok(())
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
