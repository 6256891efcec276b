//! Which classes a call can land in, by the hierarchy of the classes that are loaded.
//!
//! Classes go by name, with dots. Those of one name in several loaders count as one, and a doubt is
//! settled by revealing: a needless probe costs little, and a missing one gives a wrong tree.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use tracecast_classfile::{CallKind, MemberRef};

use super::methods::dotted;
use super::origin;
use crate::jvm::{Env, Weak};

const OBJECT: &str = "java.lang.Object";

/// The hash of a method's name and descriptor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature(u64);

impl Signature {
    pub fn of(name: &[u8], descriptor: &[u8]) -> Self {
        Self(FxBuildHasher.hash_one((name, descriptor)))
    }
}

/// Something that a method's code does with a class.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Use {
    /// It uses a field, which may run the class's initializer.
    Field(String),
    /// It makes an object, any method of which the JDK may call back.
    Construct(String),
    Direct(String, Signature),
    Virtual(String, Signature),
}

impl Use {
    pub fn of_call(call: MemberRef<'_>) -> Option<Self> {
        let (owner, signature) = (dotted(call.class), Signature::of(call.name, call.descriptor));
        match call.kind {
            CallKind::Dynamic => None,
            _ if call.name == b"<init>" => Some(Self::Construct(owner)),
            CallKind::Static | CallKind::Special => Some(Self::Direct(owner, signature)),
            CallKind::Virtual | CallKind::Interface => Some(Self::Virtual(owner, signature)),
        }
    }
}

pub struct Type {
    pub parents: Vec<String>,
    pub is_jdk: bool,
    /// Those that have code. For a class that was loaded before the session, `None` until needed.
    pub methods: Option<FxHashSet<Signature>>,
    pub class: Option<Weak>,
}

#[derive(Default)]
pub struct CallGraph {
    types: FxHashMap<String, Type>,
    subtypes: FxHashMap<String, FxHashSet<String>>,
    /// The classes that make lambdas of each interface.
    hosts: FxHashMap<String, FxHashSet<String>>,
    /// The virtual calls that have been reached, by the type that they name.
    called: FxHashMap<String, FxHashSet<Signature>>,
    pub revealed: FxHashSet<String>,
    /// Those that were loaded already when they were revealed, and have no probes yet.
    pub pending: FxHashSet<String>,
    /// Those that have probes without being revealed, each with the uses that no probe tells of.
    pub prepared: FxHashMap<String, Vec<Use>>,
    /// Such uses of the classes that have just been revealed.
    pub uncovered: Vec<Use>,
}

impl CallGraph {
    pub fn knows(&self, name: &str) -> bool {
        self.types.contains_key(name)
    }

    pub fn add_type(&mut self, env: Env<'_>, name: &str, new: Type) {
        for parent in &new.parents {
            self.subtypes.entry(parent.clone()).or_default().insert(name.to_owned());
        }
        self.types.insert(name.to_owned(), new);
        if self.called.is_empty() && self.revealed.is_empty() {
            return;
        }
        if self.revealed.contains(name) {
            self.reach(env, &Use::Construct(name.to_owned()));
        }
        // A class arrives before its supertypes, so this one may complete the line of others.
        for subtype in self.with_subtypes(name) {
            self.answer_calls(env, &subtype);
        }
    }

    pub fn add_host(&mut self, interface: &str, host: &str) {
        self.hosts.entry(interface.to_owned()).or_default().insert(host.to_owned());
        let is_called = |owner: &String| owner != OBJECT && self.called.contains_key(owner);
        if self.with_supertypes(interface).iter().any(is_called) {
            self.reveal_host(interface, host);
        }
    }

    pub fn reach(&mut self, env: Env<'_>, used: &Use) {
        match used {
            Use::Field(owner) => self.reveal(owner),
            Use::Construct(owner) => self.reveal_declaring(env, owner, None),
            Use::Direct(owner, signature) => self.reveal_declaring(env, owner, Some(*signature)),
            Use::Virtual(owner, signature) => {
                if !self.called.entry(owner.clone()).or_default().insert(*signature) {
                    return;
                }
                for subtype in self.with_subtypes(owner) {
                    if self.may_receive(owner, &subtype) {
                        self.reveal_declaring(env, &subtype, Some(*signature));
                    }
                    let hosts = self.hosts.get(&subtype).filter(|_| owner != OBJECT).cloned();
                    hosts.iter().flatten().for_each(|host| self.reveal_host(&subtype, host));
                }
            }
        }
    }

    /// Reveals what the calls so far would run in an object of this class.
    fn answer_calls(&mut self, env: Env<'_>, name: &str) {
        let line = self.with_supertypes(name);
        // With a supertype still to come, a call on any type but the JDK's own leaves may mean it.
        let is_open = line.iter().any(|parent| !self.knows(parent));
        let may_be_above = |owner: &String| {
            line.contains(owner)
                || is_open && self.types.get(owner).is_none_or(|it| !it.is_jdk || !is_value(owner))
        };
        let calls = self.called.iter();
        let calls = calls.filter(|(owner, _)| self.may_receive(owner, name) && may_be_above(owner));
        let signatures: FxHashSet<Signature> = calls.flat_map(|(_, it)| it).copied().collect();
        for class in line.iter().filter(|_| !signatures.is_empty()) {
            if self.knows(class) && self.declares(env, class, |own| !own.is_disjoint(&signatures)) {
                self.reveal(class);
            }
        }
    }

    /// Every library has a `toString`, so calls on `Object` are followed into the application only.
    fn may_receive(&self, owner: &str, class: &str) -> bool {
        self.types.get(class).is_none_or(|it| !it.is_jdk)
            && (owner != OBJECT || origin::is_application(class))
    }

    /// Every library has lambdas of the JDK's interfaces too.
    fn reveal_host(&mut self, interface: &str, host: &str) {
        if !interface.starts_with("java.") || origin::is_application(host) {
            self.reveal(host);
        }
    }

    /// Reveals the classes at and above `owner` that have this method, or with `None` any.
    fn reveal_declaring(&mut self, env: Env<'_>, owner: &str, signature: Option<Signature>) {
        let has_it = |own: &FxHashSet<Signature>| {
            signature.map_or(!own.is_empty(), |signature| own.contains(&signature))
        };
        for class in self.with_supertypes(owner) {
            if !self.revealed.contains(&class) && self.declares(env, &class, has_it) {
                self.reveal(&class);
            }
        }
    }

    /// True for a class that cannot be asked yet.
    fn declares(
        &mut self,
        env: Env<'_>,
        name: &str,
        test: impl Fn(&FxHashSet<Signature>) -> bool,
    ) -> bool {
        let Some(known) = self.types.get_mut(name) else { return true };
        if known.is_jdk {
            return false;
        }
        if known.methods.is_none() {
            let Some(class) = known.class.as_ref().and_then(|class| class.upgrade(env)) else {
                return false;
            };
            let mut methods = FxHashSet::default();
            let add = |name: &[u8], descriptor: &[u8]| {
                methods.insert(Signature::of(name, descriptor));
            };
            known.methods = env.tools().methods_with_code(&class, add).map(|()| methods);
        }
        known.methods.as_ref().is_none_or(test)
    }

    fn reveal(&mut self, name: &str) {
        let known = self.types.get(name);
        if known.is_none_or(|it| !it.is_jdk) && self.revealed.insert(name.into()) {
            match self.prepared.remove(name) {
                Some(uses) => self.uncovered.extend(uses),
                None => self.pending.extend(known.map(|_| name.to_owned())),
            }
        }
    }

    fn with_supertypes(&self, name: &str) -> FxHashSet<String> {
        closure(name, |name| self.types.get(name).into_iter().flat_map(|it| &it.parents))
    }

    fn with_subtypes(&self, name: &str) -> FxHashSet<String> {
        closure(name, |name| self.subtypes.get(name).into_iter().flatten())
    }
}

/// The final classes on which nearly all code calls `equals` and `toString`.
fn is_value(class: &str) -> bool {
    class.starts_with("java.lang.String")
}

fn closure<'a, I>(start: &str, next: impl Fn(&str) -> I) -> FxHashSet<String>
where
    I: Iterator<Item = &'a String>,
{
    let (mut found, mut open) = (FxHashSet::from_iter([start.to_owned()]), vec![start.to_owned()]);
    while let Some(name) = open.pop() {
        open.extend(next(&name).filter(|it| found.insert((*it).clone())).cloned());
    }
    found
}
