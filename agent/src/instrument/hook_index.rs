//! Finds the hooks that a method may belong to.
//!
//! A class reaches the agent before its supertypes do, and may inherit the method by which it
//! implements an interface. So all that can be matched now is the method's name and descriptor.
//! That makes it a *candidate*; its [`super::Site`] looks at the receiver when it is called.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_classfile::{ClassFile, Method, decode_name};
use tracecast_control::hook::{Hook, Role, Scope};
use tracecast_control::{Glob, Level, Settings};

use super::Lookups;
use super::methods::dotted;

pub struct Row {
    pub hook: Hook,
    pub lookups: Lookups,
    types: Vec<Glob>,
    methods: Vec<Glob>,
    descriptor: Glob,
    /// For a user's row: whether it has found a candidate.
    matched: Option<AtomicBool>,
    /// Its place in [`ROWS`].
    number: usize,
    /// Whether the session uses it. The probes of the others stay, and do nothing.
    is_active: AtomicBool,
}

static ROWS: boxcar::Vec<Row> = boxcar::Vec::new();

/// The rows that a session needs.
pub fn rows_for(settings: &Settings, level: Level) -> Result<Vec<&'static Row>, String> {
    if level == Level::Stacks {
        return Ok(Vec::new());
    }
    let for_results = if settings.awaits_results() { Hook::for_results() } else { Ok(Vec::new()) };
    let built_in = for_results
        .and_then(|more| Ok([Hook::built_in()?, more].concat()))
        .map_err(|error| format!("the built-in hooks are broken: {}", error.message()))?;
    let is_needed = |Row { hook: Hook { role, .. }, .. }: &&Row| {
        // In a program each thread has its own roots, so no work is followed from one to another.
        (settings.task.follows_requests() || !role.links_threads())
            // What the roots reach is all that is traced, so nothing else starts a request.
            && !(settings.reveals() && (role.starts_requests() || *role == Role::Callback))
    };
    let users = settings.hooks.iter().map(|hook| Row::of(hook.clone(), true));
    Ok(users
        .chain(built_in.into_iter().map(|hook| Row::of(hook, false)).filter(is_needed))
        .collect())
}

pub fn activate(rows: &[&'static Row], level: Level) {
    let root = (level == Level::Calls).then(Row::for_roots);
    for (_, row) in &ROWS {
        row.is_active.store(rows.iter().chain(&root).any(|it| it.number == row.number), Relaxed);
    }
}

#[derive(Clone, Copy)]
pub struct Candidate {
    pub row: &'static Row,
    /// The class file alone shows that every receiver is of the hook's type.
    pub is_certain: bool,
}

impl Row {
    /// Sites refer to their rows for good, so a row is made once and then serves every session.
    fn of(hook: Hook, is_users: bool) -> &'static Self {
        let is_same = |row: &&Row| row.hook == hook && row.matched.is_some() == is_users;
        if let Some(row) = ROWS.iter().map(|(_, row)| row).find(is_same) {
            return row;
        }
        let globs = |names: &[String]| names.iter().map(|name| Glob::new(name)).collect();
        let (types, methods, descriptor) =
            (globs(&hook.types), globs(&hook.methods), Glob::new(&hook.descriptor));
        &ROWS[ROWS.push_with(|number| Self {
            lookups: Lookups::of(&hook),
            hook,
            types,
            methods,
            descriptor,
            matched: is_users.then(AtomicBool::default),
            number,
            is_active: AtomicBool::new(false),
        })]
    }

    /// The hook that a `root` pattern stands for.
    pub fn for_roots() -> &'static Self {
        Self::of(Hook::entry(), false)
    }

    pub fn is_active(&self) -> bool {
        self.is_active.load(Relaxed)
    }

    pub fn has_type(&self, class: &str) -> bool {
        self.types.iter().any(|name| name.matches(class))
    }

    /// With a name such as `get*`, or a task's `run`, a probe in every class that has one would
    /// cost too much.
    fn needs_declared_type(&self) -> bool {
        self.methods.iter().any(|name| name.as_literal().is_none())
            || self.hook.role == Role::PeriodicTask
    }
}

#[derive(Default)]
pub struct HookIndex {
    rows: Vec<&'static Row>,
    /// The rows that any class may have candidates for, by the methods' names.
    by_name: FxHashMap<&'static [u8], Vec<usize>>,
    /// The rows that look only at the classes that they name.
    by_class: FxHashMap<&'static str, Vec<usize>>,
    /// The rows that have to be tried on each class.
    others: Vec<usize>,
    supertypes: FxHashSet<&'static str>,
}

/// What is known of a class before its methods are looked at.
pub struct Kind<'a> {
    pub name: &'a str,
    pub is_jdk: bool,
    pub is_application: bool,
}

impl HookIndex {
    /// With more rows. Users' come first, the latest before the others, and then the built-in table.
    pub fn with(&self, more: &[&'static Row]) -> Self {
        let mut rows = [more, &self.rows].concat();
        rows.sort_by_key(|row| row.matched.is_none().then_some(row.number));
        let (mut by_name, mut by_class, mut others, mut supertypes): (
            FxHashMap<_, Vec<_>>,
            FxHashMap<_, Vec<_>>,
            Vec<_>,
            FxHashSet<_>,
        ) = Default::default();
        for (index, &row) in rows.iter().enumerate() {
            let hook = &row.hook;
            for name in &row.types {
                match name.as_literal() {
                    Some(name) => by_class.entry(name).or_default().push(index),
                    None => others.push(index),
                }
            }
            if hook.scope == Scope::Declared {
                continue;
            }
            supertypes.extend(hook.types.iter().map(String::as_str));
            if row.needs_declared_type() || !hook.annotations.is_empty() {
                others.push(index);
            } else {
                hook.methods
                    .iter()
                    .for_each(|name| by_name.entry(name.as_bytes()).or_default().push(index));
            }
        }
        Self { rows, by_name, by_class, others, supertypes }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn has(&self, row: &Row) -> bool {
        self.rows.iter().any(|it| it.number == row.number)
    }

    /// Whether a row names this very class. Of the JDK, only such classes are looked at.
    pub fn names(&self, class: &str) -> bool {
        self.by_class.contains_key(class)
            || self.others.iter().any(|&index| self.rows[index].has_type(class))
    }

    /// Whether a row looks for classes that bear this annotation.
    pub fn asks_for_annotation(&self, name: &str) -> bool {
        self.rows.iter().any(|row| row.hook.annotations.iter().any(|it| it == name))
    }

    /// Whether receivers are ever checked against this type.
    pub fn asks_for_supertype(&self, name: &str) -> bool {
        self.supertypes.contains(name)
    }

    /// The candidates for each of the class's methods, in the order of the rows.
    pub fn candidates(&self, class: &ClassFile<'_>, kind: &Kind<'_>) -> Vec<Vec<Candidate>> {
        let parents: Vec<_> =
            class.super_name().into_iter().chain(class.interfaces()).map(dotted).collect();
        let annotations =
            if kind.is_application { annotation_names(class.annotations()) } else { Vec::new() };
        let declares = |row: &Row| {
            row.has_type(kind.name)
                || row.hook.scope != Scope::Declared
                    && !kind.is_jdk
                    && parents.iter().any(|parent| row.has_type(parent))
                || row.hook.annotations.iter().any(|name| annotations.contains(name))
        };
        let named = self.by_class.get(kind.name).into_iter().flatten();
        let declared: Vec<usize> = named
            .chain(&self.others)
            .copied()
            .filter(|&index| declares(self.rows[index]))
            .collect();

        let of_method = |method: &Method<'_>| {
            let by_name = self
                .by_name
                .get(method.name)
                .filter(|_| !kind.is_jdk && !method.access.is_static());
            let mut indexes: Vec<usize> =
                by_name.into_iter().flatten().chain(&declared).copied().collect();
            indexes.sort_unstable();
            indexes.dedup();
            let rows = indexes.into_iter().map(|index| self.rows[index]);
            rows.filter(|row| fits(row, kind, method))
                .map(|row| Candidate { row, is_certain: declares(row) })
                .collect()
        };
        class.methods().iter().map(of_method).collect()
    }

    pub fn unmatched(&self) -> impl Iterator<Item = (String, String)> {
        let unmatched = self
            .rows
            .iter()
            .filter(|row| row.is_active())
            .filter(|row| row.matched.as_ref().is_some_and(|matched| !matched.load(Relaxed)));
        unmatched.map(|Row { hook, .. }| {
            let classes = hook
                .types
                .iter()
                .cloned()
                .chain(hook.annotations.iter().map(|name| format!("@{name}")));
            (
                "hook".to_owned(),
                format!("{}::{}", classes.collect::<Vec<_>>().join("|"), hook.methods.join("|")),
            )
        })
    }
}

fn fits(row: &Row, kind: &Kind<'_>, method: &Method<'_>) -> bool {
    let name = decode_name(method.name);
    let by_name = row.hook.methods.iter().any(|wanted| *wanted == name);
    // A wildcard stands for a type's business methods, not for its inner workings.
    let is_business = method.access.is_public()
        && !method.access.is_static()
        && !method.access.is_synthetic()
        && !name.starts_with('<');
    let fits = (by_name || is_business && row.methods.iter().any(|wanted| wanted.matches(&name)))
        && (row.hook.scope != Scope::Application || kind.is_application)
        && row.descriptor.matches(&decode_name(method.descriptor));
    if let Some(matched) = row.matched.as_ref().filter(|_| fits) {
        matched.store(true, Relaxed);
    }
    fits
}

/// From `Lcom/shop/Timed;` to `com.shop.Timed`.
pub fn annotation_names(descriptors: Vec<&[u8]>) -> Vec<String> {
    let name = |descriptor: &[u8]| Some(dotted(descriptor.strip_prefix(b"L")?.strip_suffix(b";")?));
    descriptors.into_iter().filter_map(name).collect()
}
