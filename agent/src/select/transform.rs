//! The class-file hook: from a class's bytes to the bytes with probes.

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};
use tracecast_classfile::{ClassFile, Method, Options, decode_name, rewrite};
use tracecast_control::Probes;
use tracecast_trace::{Skipped, Ticks};

use crate::clock::cpu;
use crate::failure;
use crate::jvm::probe_class::{self, Loader};
use crate::jvm::{Env, Tag};
use crate::lifecycle::{self, Agent};
use crate::record::thread;
use crate::write::outbox;

static TIME_SPENT: AtomicU64 = AtomicU64::new(0);

/// The CPU time that the application's threads have spent in here.
pub fn time_spent() -> Ticks {
    Ticks(TIME_SPENT.load(Relaxed))
}

/// `None` leaves the class as it is. A damaged one goes to the JVM so, for the JVM to report.
pub fn transform(
    env: Env<'_>,
    loader: Option<Loader<'_>>,
    name: Option<&[u8]>,
    bytes: &[u8],
) -> Option<Vec<u8>> {
    let agent = lifecycle::agent().filter(|_| lifecycle::is_tracing())?;
    // A loader need not say what it defines.
    let name =
        decode_name(name.or_else(|| Some(ClassFile::parse(bytes).ok()?.name()))?).replace('/', ".");
    let is_jdk = agent.selection.is_jdk(env, &name, loader.map(Loader::object));
    if is_jdk && !agent.selection.asks_for(&name, true) {
        return None;
    }
    thread::as_agent(|| {
        let before = cpu::of_this_thread();
        let rewritten = with_probes(env, agent, &name, is_jdk, bytes);
        TIME_SPENT.fetch_add(cpu::of_this_thread().since(before).0, Relaxed);
        rewritten.filter(|_| loader.is_none_or(|loader| sees_probes(env, loader, &name)))
    })
}

fn with_probes(
    env: Env<'_>,
    agent: &Agent,
    name: &str,
    is_jdk: bool,
    bytes: &[u8],
) -> Option<Vec<u8>> {
    if !is_jdk {
        failure::panic_if_injected("class-load");
    }
    let unreadable = |error: &dyn Display| {
        if agent.selection.asks_for(name, is_jdk) {
            skipped(name, None, format_args!("its class file could not be read: {error}"));
        }
    };
    let class = ClassFile::parse(bytes).inspect_err(|error| unreadable(error)).ok()?;
    // Another agent may hand back, as a new version of a class, bytes that have probes already.
    if class.mentions(probe_class::NAME.as_bytes()) {
        return None;
    }
    let plans = agent.selection.plan(&class, name, is_jdk, env.tools().java_version());
    if agent.settings.probes == Probes::Events {
        return None;
    }
    let options = Options { probe_class: probe_class::NAME, allow_huge: agent.settings.exact };
    let rewritten =
        rewrite(&class, &options, &plans).inspect_err(|error| unreadable(error)).ok()?;
    for (index, reason) in &rewritten.skipped {
        skipped(name, class.methods().get(*index), reason);
    }
    rewritten.bytes
}

fn sees_probes(env: Env<'_>, loader: Loader<'_>, class: &str) -> bool {
    let tools = env.tools();
    let sees_probes = match tools.tag(loader.object()) {
        Some(Tag::Loader { sees_probes }) => sees_probes,
        _ => {
            // The loader may define classes while it answers, and must not be asked again for those.
            tools.set_tag(loader.object(), Tag::Loader { sees_probes: true });
            let sees_probes = loader.sees_probe_class(env);
            tools.set_tag(loader.object(), Tag::Loader { sees_probes });
            sees_probes
        }
    };
    if !sees_probes {
        skipped(class, None, "its class loader refuses to load java.lang.TracecastProbe");
    }
    sees_probes
}

/// Says in the trace that something selected is not traced: once, however often it is loaded.
pub(super) fn skipped(class: &str, method: Option<&Method<'_>>, reason: impl Display) {
    type Key = (String, Option<(String, String)>);
    static SAID: Mutex<FxHashSet<Key>> = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));
    let method = method.map(|method| {
        (decode_name(method.name).into_owned(), decode_name(method.descriptor).into_owned())
    });
    if SAID.lock().insert((class.to_owned(), method.clone())) {
        outbox::record(Skipped { class: class.to_owned(), method, reason: reason.to_string() });
    }
}
