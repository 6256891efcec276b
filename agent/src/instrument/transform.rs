//! The class-file hook: from a class's bytes to the bytes with probes.

use std::cell::RefCell;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracecast_classfile::{ClassFile, Options, rewrite};
use tracecast_control::Probes;
use tracecast_trace::Ticks;

use super::methods::dotted;
use super::{Selection, jdk, loaded, skipped, wrappers};
use crate::clock::cpu;
use crate::failure;
use crate::jvm::probe_class::{self, Loader};
use crate::jvm::{Env, Identity, Object, Tag};
use crate::record::thread;

static TIME_SPENT: AtomicU64 = AtomicU64::new(0);

/// The CPU time that the application's threads have spent in here.
pub fn time_spent() -> Ticks {
    Ticks(TIME_SPENT.load(Relaxed))
}

/// `None` leaves the class as it is. A damaged one goes to the JVM so, for the JVM to report.
pub fn transform(
    env: Env<'_>,
    redefined: Option<&Object>,
    loader: Option<Loader<'_>>,
    name: Option<&[u8]>,
    bytes: &[u8],
) -> Option<Vec<u8>> {
    let named = redefined.and_then(|class| loaded::with_parameter_names(env, class, bytes));
    let probed = instrument(env, loader, name, named.as_deref().unwrap_or(bytes)).or(named);
    wrappers::wrap(env, redefined, loader, probed.as_deref().unwrap_or(bytes)).or(probed)
}

fn instrument(
    env: Env<'_>,
    loader: Option<Loader<'_>>,
    name: Option<&[u8]>,
    bytes: &[u8],
) -> Option<Vec<u8>> {
    let selection = super::current().filter(|_| !failure::has_panicked())?;
    // A loader need not say what it defines.
    let name = dotted(name.or_else(|| Some(ClassFile::parse(bytes).ok()?.name()))?);
    if name.starts_with("tracecast.listener.") {
        return None;
    }
    let is_jdk = jdk::owns(env, &name, loader.map(Loader::object));
    if let Some(revelation) = &selection.revelation {
        // What a request loads, it has reached, if only by reflection.
        thread::if_keeping_calls(|_| _ = (!is_jdk).then(|| revelation.add(&name)));
        thread::as_agent(|| revelation.meet(env, &name, is_jdk, bytes));
    }
    if is_jdk && !selection.asks_for(&name, true) {
        return None;
    }
    let rewritten = thread::as_agent(|| {
        let before = cpu::of_this_thread();
        let rewritten = with_probes(env, &selection, &name, is_jdk, bytes);
        TIME_SPENT.fetch_add(cpu::of_this_thread().since(before).0, Relaxed);
        rewritten.filter(|_| loader.is_none_or(|loader| sees_probes(env, loader, &name)))
    })?;
    loaded::remember_rewritten(name);
    Some(rewritten)
}

fn with_probes(
    env: Env<'_>,
    selection: &Selection,
    name: &str,
    is_jdk: bool,
    bytes: &[u8],
) -> Option<Vec<u8>> {
    if !is_jdk {
        failure::panic_if_injected("class-load");
    }
    let unreadable = |error: &dyn Display| {
        if selection.asks_for(name, is_jdk) {
            skipped::note(name, None, format_args!("its class file could not be read: {error}"));
        }
    };
    let class = ClassFile::parse(bytes).inspect_err(|error| unreadable(error)).ok()?;
    // Another agent may hand back, as a new version of a class, bytes that have probes already.
    if class.mentions(probe_class::NAME.as_bytes()) {
        return None;
    }
    let plans = selection.plan(&class, name, is_jdk, env.tools().java_version());
    if selection.choice.probes == Probes::Events {
        return None;
    }
    let options = Options { probe_class: probe_class::NAME, allow_huge: selection.choice.exact };
    let rewritten =
        rewrite(&class, &options, &plans).inspect_err(|error| unreadable(error)).ok()?;
    for (index, reason) in &rewritten.skipped {
        skipped::note(name, class.methods().get(*index), reason);
    }
    if let Some(revelation) =
        selection.revelation.as_ref().filter(|it| !is_jdk || it.has_revealed(name))
    {
        let is_skipped = |index| rewritten.skipped.iter().any(|(skipped, _)| *skipped == index);
        let has_probes = |index: usize| plans[index].call.is_some() && !is_skipped(index);
        revelation.learn(env, name, &class, has_probes);
    }
    rewritten.bytes
}

thread_local! {
    /// The loaders that this thread is asking right now.
    static ASKING: RefCell<Vec<Option<Identity>>> = const { RefCell::new(Vec::new()) };
}

/// Until a loader has answered, each thread asks for itself: a guess could break the application.
pub(super) fn sees_probes(env: Env<'_>, loader: Loader<'_>, class: &str) -> bool {
    let tools = env.tools();
    let sees_probes = match tools.tag(loader.object()) {
        Some(Tag::Loader { sees_probes }) => sees_probes,
        _ => {
            let identity = tools.identity(loader.object());
            if ASKING.with_borrow(|asking| asking.contains(&identity)) {
                skipped::note(
                    class,
                    None,
                    "its class loader needs it to find java.lang.TracecastProbe",
                );
                return false;
            }
            ASKING.with_borrow_mut(|asking| asking.push(identity));
            let sees_probes = loader.sees_probe_class(env);
            ASKING.with_borrow_mut(Vec::pop);
            tools.set_tag(loader.object(), Tag::Loader { sees_probes });
            sees_probes
        }
    };
    if !sees_probes {
        skipped::note(class, None, "its class loader refuses to load java.lang.TracecastProbe");
    }
    sees_probes
}
