//! Interned methods.

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_control::hook::Role;
use tracecast_control::{Naming, Rules, looks_dispatched};
use tracecast_trace::{CodeOrigin, MAX_DEPTH, SampledMethod};

use super::{Categories, Service};

/// Packages whose `doSomething(request)` methods are plumbing, and whose classes are not where an
/// application's developer would look for the cause of a query or a wait.
const FRAMEWORKS: [&str; 26] = [
    "java.",
    "javax.",
    "jakarta.",
    "jdk.",
    "sun.",
    "com.sun.",
    "com.zaxxer.",
    "com.linecorp.armeria.",
    "io.ktor.",
    "io.micronaut.",
    "io.netty.",
    "io.quarkus.",
    "io.vertx.",
    "kotlin.",
    "reactor.",
    "io.undertow.",
    "org.apache.",
    "org.eclipse.",
    "org.glassfish.",
    "org.h2.",
    "org.hibernate.",
    "org.jboss.",
    "org.jooq.",
    "org.mybatis.",
    "org.postgresql.",
    "org.springframework.",
];
/// Applications that live inside those packages.
const APPLICATIONS: [&str; 2] = ["org.apache.jsp.", "org.springframework.samples."];
/// With fewer `doSomething(request)` methods than this, a class has helpers, not transactions.
const LEAST_DISPATCHED: usize = 3;

/// A method as one hook, or none, claims it. It is the same in every trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodRef(u32);

impl MethodRef {
    /// Its record was lost.
    pub const UNKNOWN: Self = Self(0);
    pub const FOLDED: Self = Self(1);
    /// Stands in for a segment that called no traced method.
    pub const UNTRACED: Self = Self(2);
    /// Stands in for the outer frames of a stack that was too deep to sample whole.
    pub const CUT: Self = Self(3);
    /// Stands for the calls of requests that kept none, and that no sampled request is like.
    pub const NOT_KEPT: Self = Self(4);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct Method {
    /// Stands for the Java method, whichever hook claims a call of it.
    pub java: MethodRef,
    /// `com.shop.Cart::add`.
    pub full_name: Arc<str>,
    pub class: String,
    pub name: String,
    pub descriptor: Arc<str>,
    pub role: Option<Role>,
    pub service: Service,
    pub marker: Option<Marker>,
    pub standing: Standing,
    /// Known once it has been on a sampled stack.
    pub origin: CodeOrigin,
    hook_category: Option<String>,
    has_probes: bool,
}

/// How much a method tells a developer who looks for the place of a query or a wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is the query or the wait itself.
    #[default]
    Plumbing,
    Framework,
    Application,
}

impl Standing {
    fn of(class: &str, role: Option<Role>) -> Self {
        match role {
            Some(role) if role != Role::Call && !role.starts_requests() => Self::Plumbing,
            _ if role == Some(Role::Call) || is_framework(class) => Self::Framework,
            _ => Self::Application,
        }
    }
}

/// Why a call of a method is a transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Marker {
    /// The user's rule in this row says so.
    Rule { row: usize, naming: Naming },
    /// It is one of the `doSomething` methods of a dispatching servlet.
    Dispatched,
    /// It is the entry point of a bean, a listener or a remote call.
    Entry,
}

#[derive(Debug)]
pub struct Methods {
    list: Vec<Method>,
    /// The variants of each Java method, by its full name and descriptor.
    variants: FxHashMap<(Arc<str>, Arc<str>), Vec<MethodRef>>,
}

impl Default for Methods {
    fn default() -> Self {
        let stand_ins = [
            (MethodRef::UNKNOWN, "(unknown method)".to_owned()),
            (MethodRef::FOLDED, format!("(calls deeper than {MAX_DEPTH})")),
            (MethodRef::UNTRACED, "(untraced code)".to_owned()),
            (MethodRef::CUT, "(outer frames cut off)".to_owned()),
            (MethodRef::NOT_KEPT, "(calls not kept)".to_owned()),
        ];
        let list = stand_ins.map(|(java, name)| Method {
            java,
            full_name: name.into(),
            ..Method::default()
        });
        Self { list: list.into(), variants: FxHashMap::default() }
    }
}

impl Methods {
    pub fn intern(&mut self, record: tracecast_trace::Method) -> MethodRef {
        let method = self.variant(record);
        self.list[method.index()].has_probes = true;
        method
    }

    /// A method that has probes too is the same [`Method::java`].
    pub(crate) fn intern_sampled(&mut self, record: SampledMethod) -> MethodRef {
        let SampledMethod { class, name, descriptor, origin, .. } = record;
        let plain = tracecast_trace::Method { class, name, descriptor, ..Default::default() };
        let method = self.variant(plain);
        let java = self[method].java;
        if self[java].origin == CodeOrigin::Unknown {
            self.list[java.index()].origin = origin;
        }
        java
    }

    /// Those that hooks give to calls of the Java method.
    pub fn roles(&self, method: MethodRef) -> impl Iterator<Item = Role> {
        let key = (self[method].full_name.clone(), self[method].descriptor.clone());
        self.variants.get(&key).into_iter().flatten().filter_map(|&variant| self[variant].role)
    }

    fn variant(&mut self, record: tracecast_trace::Method) -> MethodRef {
        let full_name: Arc<str> = format!("{}::{}", record.class, record.name).into();
        let descriptor: Arc<str> = record.descriptor.into();
        let role =
            record.hook.as_ref().map(|hook| Role::from_name(&hook.role).unwrap_or(Role::Call));
        let hook_category = record.hook.and_then(|hook| hook.category);
        let variants = self.variants.entry((full_name.clone(), descriptor.clone())).or_default();
        let known = variants.iter().find(|variant| {
            let method = &self.list[variant.0 as usize];
            method.role == role && method.hook_category == hook_category
        });
        if let Some(&known) = known {
            return known;
        }
        let new = MethodRef(self.list.len() as u32);
        variants.push(new);
        self.list.push(Method {
            java: variants[0],
            full_name,
            standing: Standing::of(&record.class, role),
            class: record.class,
            name: record.name,
            descriptor,
            role,
            hook_category,
            ..Method::default()
        });
        new
    }

    pub(super) fn classify(&mut self, rules: &Rules, categories: &mut Categories) {
        let dispatchers = self.dispatchers();
        for method in self.list.iter_mut().filter(|method| !method.class.is_empty()) {
            let (class, name, role) = (&method.class, &method.name, method.role);
            method.service =
                categories.service(rules, class, name, method.hook_category.as_deref());
            let by_rule = rules.transactions.iter().enumerate().find_map(|(row, rule)| {
                Some(Marker::Rule { row, naming: rule.name_method(class, name)? })
            });
            let dispatched = dispatchers.contains(class) && method.looks_dispatched();
            let is_entry = matches!(role, Some(Role::Entry | Role::Operation));
            method.marker = by_rule
                .or(dispatched.then_some(Marker::Dispatched))
                .or(is_entry.then_some(Marker::Entry));
        }
    }

    /// The classes that hand each request to one of several `doSomething` methods.
    fn dispatchers(&self) -> FxHashSet<String> {
        let mut candidates: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
        for method in self.list.iter().filter(|it| it.has_probes && it.looks_dispatched()) {
            candidates.entry(&method.class).or_default().insert(&method.name);
        }
        candidates.retain(|class, names| names.len() >= LEAST_DISPATCHED && !is_framework(class));
        candidates.into_keys().map(str::to_owned).collect()
    }
}

impl Method {
    /// Its jar, or what stands for one in a list of libraries.
    pub fn library(&self) -> &str {
        self.origin.library()
    }

    fn looks_dispatched(&self) -> bool {
        looks_dispatched(&self.name, &self.descriptor)
    }
}

fn is_framework(class: &str) -> bool {
    let within = |packages: &[&str]| packages.iter().any(|package| class.starts_with(package));
    within(&FRAMEWORKS) && !within(&APPLICATIONS)
}

impl Index<MethodRef> for Methods {
    type Output = Method;

    #[inline]
    fn index(&self, method: MethodRef) -> &Method {
        &self.list[method.0 as usize]
    }
}
