//! Brings the loaded classes from the probes that they have to those that a session needs.
//!
//! Probes outlast their session, dormant, and classes that load meanwhile get them too. So a session
//! changes only the classes of hooks that no earlier one has had, and, if it traces other methods
//! than the last one did, the classes that either of them selects.

use std::sync::{Arc, Once};

use rustc_hash::FxHashSet;
use tracecast_control::{Level, Probes, Settings};

use super::changes::Changes;
use super::hook_index::{self, HookIndex, Row};
use super::loaded::{self, Loaded};
use super::{SELECTION, Selection, reveal, skipped, wrappers};
use crate::jvm::{Env, Error, Event, probe_class};
use crate::record::gate::Pass;
use crate::record::state::When;
use crate::record::thread;

/// What it takes to record at a level, in this JVM as it is now.
pub struct Installation {
    level: Level,
    /// The hooks that the session uses, and those of them that the classes lack.
    rows: Vec<&'static Row>,
    new_rows: Vec<&'static Row>,
    installed: Option<Arc<Selection>>,
    /// Present if the installed one will not do.
    new_selection: Option<Selection>,
}

impl Installation {
    pub fn plan(settings: &Settings, level: Level, when: When) -> Result<Self, Error> {
        let rows = hook_index::rows_for(settings, level)
            .map_err(|error| Error::new("reading the hooks", error))?;
        // With `probes=events` no class has been given anything.
        let installed = super::current().filter(|it| it.choice.probes == Probes::Bytecode);
        let mut new_rows = rows.clone();
        new_rows.retain(|row| installed.as_ref().is_none_or(|it| !it.hooks.load().has(row)));
        let wanted = Selection::new(settings, level, when);
        let will_do = match (level, &installed) {
            (Level::Stacks, _) | (Level::Hooks, Some(_)) => true,
            (Level::Calls, Some(installed)) => installed.serves_as(&wanted, settings),
            (_, None) => false,
        };
        Ok(Self { level, rows, new_rows, installed, new_selection: (!will_do).then_some(wanted) })
    }

    pub fn changes_classes(&self) -> bool {
        !self.new_rows.is_empty() || self.new_selection.is_some()
    }

    /// Returns when the classes have their probes. The gate keeps them dormant.
    pub fn carry_out(self, env: Env<'_>, when: When, changes: &mut Changes) -> Result<(), Error> {
        hook_index::activate(&self.rows, self.level);
        if !self.changes_classes() {
            return Ok(());
        }
        let Self { new_rows, installed, new_selection, .. } = self;
        let is_replaced = new_selection.is_some();
        let Some(selection) = new_selection.map(Arc::new).or(installed.clone()) else {
            return Ok(());
        };
        if selection.choice.probes == Probes::Bytecode {
            show_both_sides_of_the_gate(env);
        }
        let old_hooks = installed.as_ref().map(|it| it.hooks.load_full()).unwrap_or_default();
        selection.hooks.store(Arc::new(old_hooks.with(&new_rows)));
        let replaced = installed.filter(|_| is_replaced);
        if is_replaced {
            reveal::forget_expansions();
            replaced.iter().for_each(|old| selection.take_over_from(old));
        }
        SELECTION.store(Some(Arc::clone(&selection)));
        let new_hooks = HookIndex::default().with(&new_rows);
        let is_concerned = |Loaded { name, is_jdk, .. }: &Loaded| {
            let had_probes =
                |old: &Arc<Selection>| old.may_trace(name, *is_jdk) && loaded::is_rewritten(name);
            new_hooks.names(name)
                || old_hooks.is_empty() && selection.asks_for(name, *is_jdk)
                || is_replaced && selection.may_trace(name, *is_jdk)
                || replaced.as_ref().is_some_and(had_probes)
        };
        change_loaded(env, &selection, &new_hooks, is_concerned, when, changes)
            // What the classes have is not known now, so the next session takes nothing for granted.
            .inspect_err(|_| SELECTION.store(None))
    }
}

fn change_loaded(
    env: Env<'_>,
    selection: &Selection,
    new_hooks: &HookIndex,
    is_concerned: impl Fn(&Loaded) -> bool,
    when: When,
    changes: &mut Changes,
) -> Result<(), Error> {
    // Enabled before the JVM is up, the hook would make it give up its archives of shared classes.
    env.tools().enable(Event::ClassFileLoad)?;
    if env.tools().java_version() == 8 {
        loaded::load_archived(env, selection);
    }
    selection.look_around(env)?;
    let mut done = FxHashSet::default();
    // A class that was halfway loaded has passed the hook too early and is not yet on the list.
    for pass in 0..if when == When::Live { 2 } else { 1 } {
        let mut classes = loaded::modifiable_classes(env)?;
        let hooked = thread::as_agent(|| loaded::hooked_classes(env, new_hooks, &classes));
        classes.retain(|it| hooked.contains(&it.name) && !it.is_jdk || is_concerned(it));
        classes
            .retain(|it| pass == 0 || !done.contains(&it.name) && !loaded::is_rewritten(&it.name));
        done.extend(classes.iter().map(|it| it.name.clone()));
        changes.add(env, classes);
        match when {
            When::AtLaunch => changes.finish_at_once(env),
            When::Live => changes.finish(env),
        }
    }
    Ok(())
}

/// C2 compiles a branch that it has never seen taken as a trap. A gate that had always been shut
/// would discard the hottest code when it opens, and one that had always been open when it shuts.
/// All callers share the probe class's profile, so both sides are put into it before any caller runs.
fn show_both_sides_of_the_gate(env: Env<'_>) {
    /// Together, more calls than HotSpot waits for before it profiles a method, with tiers or without.
    const TURNS: usize = 16;
    const CALLS: i32 = 250;
    static DONE: Once = Once::new();
    let Some(thread) = thread::identity(env) else { return };
    DONE.call_once(|| {
        for is_open in [false, true].into_iter().cycle().take(TURNS) {
            let _pass = is_open.then(|| Pass::for_agent(thread.id));
            thread::as_agent(|| probe_class::exercise(env, is_open, CALLS));
        }
    });
}

/// Gives every class its own code back, and returns when that is done.
pub fn restore(env: Env<'_>, changes: &mut Changes) -> Result<(), Error> {
    // With no selection the hook gives each class back as it came, but for its parameters' names.
    SELECTION.store(None);
    skipped::forget(|_| true);
    let unloaded = changes.add_named(env, loaded::rewritten_names())?;
    loaded::forget(&unloaded);
    changes.finish(env);
    if !wrappers::need_the_hook() {
        env.tools().disable(Event::ClassFileLoad);
    }
    Ok(())
}
