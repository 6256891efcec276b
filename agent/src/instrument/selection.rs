//! Decides, from the settings and a class file, which probes each method gets.

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_classfile::{CallProbe, ClassFile, Gate, Method, Plan, decode_name};
use tracecast_control::hook::{Hook, Role};
use tracecast_control::{
    Level, Pattern, Probes, Settings, Timing, TransactionRule, is_remote_category, looks_dispatched,
};
use tracecast_trace::{MethodId, Unmatched};

use super::hook_index::{Candidate, HookIndex, Kind, Row, annotation_names};
use super::methods::{self, MethodName, Probe};
use super::patterns::{InClass, Match, Patterns, Subject};
use super::reveal::Revelation;
use super::{SiteId, jdk, native_callers, origin, skipped};
use crate::record::state::{self, When};
use crate::record::{Marked, gate};

pub struct Selection {
    /// All that any session has needed since the classes last had their own code.
    pub(super) hooks: ArcSwap<HookIndex>,
    pub(super) choice: Choice,
    include: Patterns,
    exclude: Patterns,
    root: Patterns,
    phase: Patterns,
    /// The hook that a `root` pattern stands for.
    root_row: &'static Row,
    /// Present if only what the roots reach is traced.
    pub(super) revelation: Option<Revelation>,
    /// The methods that the budget has taken the probes from, each with its class.
    pub(super) untraced: Mutex<FxHashMap<MethodId, String>>,
    /// The methods that an unsampled request mentions.
    naming: Mutex<FxHashSet<MethodId>>,
}

/// All of the settings that bears on a method's probes. Sessions that agree in it share the probes.
#[derive(PartialEq)]
pub(super) struct Choice {
    traces_methods: bool,
    patterns: [Vec<Pattern>; 4],
    pub exact: bool,
    /// Whether ordinary methods get the probes that write their events in Java.
    is_untimed: bool,
    bytecodes: bool,
    only_ways_to_natives: bool,
    has_monitor_probes: bool,
    pub probes: Probes,
    naming_rules: Vec<TransactionRule>,
}

/// The settings, narrowed to one class.
struct Wishes<'a> {
    name: &'a str,
    /// With no `include`: the class is the application's, or one that the roots reach.
    by_default: bool,
    include: InClass<'a>,
    exclude: InClass<'a>,
    root: InClass<'a>,
    phase: InClass<'a>,
}

impl Wishes<'_> {
    fn may_trace(&self) -> bool {
        self.by_default || [&self.include, &self.root, &self.phase].iter().any(|it| !it.is_empty())
    }
}

/// What the settings want of one method.
#[derive(Clone, Copy, Default)]
struct Wanted {
    traced: bool,
    root: bool,
    phase: bool,
}

impl Selection {
    /// It has no hooks until it is installed.
    pub(super) fn new(settings: &Settings, level: Level, when: When) -> Self {
        let Settings { include, exclude, root, phase, .. } = settings;
        let naming_rules = settings.rules.transactions.iter().filter(|rule| rule.method.is_some());
        Self {
            hooks: ArcSwap::default(),
            choice: Choice {
                traces_methods: level == Level::Calls,
                patterns: [include, exclude, root, phase].map(Clone::clone),
                exact: settings.exact,
                // Only the agent knows whether a method's callees have been revealed.
                is_untimed: settings.timing == Timing::Sampled
                    && settings.probes == Probes::Bytecode
                    && !settings.reveals(),
                bytecodes: settings.bytecodes,
                only_ways_to_natives: settings.traces_only_ways_to_natives(),
                has_monitor_probes: settings.task.follows_requests(),
                probes: settings.probes,
                naming_rules: naming_rules.cloned().collect(),
            },
            include: Patterns::new("include", include),
            exclude: Patterns::new("exclude", exclude),
            root: Patterns::new("root", root),
            phase: Patterns::new("phase", phase),
            root_row: Row::for_roots(),
            revelation: settings.reveals().then(|| Revelation::new(when, settings.exact)),
            untraced: Mutex::default(),
            naming: Mutex::default(),
        }
    }

    /// Whether its probes will do for a session with these settings, which would choose `wanted`.
    pub(super) fn serves_as(&self, wanted: &Self, settings: &Settings) -> bool {
        self.choice == wanted.choice
            && (settings.budget_in_force().is_some() || self.untraced.lock().is_empty())
    }

    /// The classes that have only hooks do not change, and so keep what `earlier` gave them.
    pub(super) fn take_over_from(&self, earlier: &Self) {
        self.naming.lock().clone_from(&earlier.naming.lock());
    }

    pub fn is_untimed(&self) -> bool {
        self.choice.is_untimed
    }

    /// Whether a class of this name is the application's own, or one that `include` names.
    pub fn is_application(&self, class: &str) -> bool {
        origin::is_application(class)
            || !class.starts_with("java.") && !self.include.in_class(class, true).is_empty()
    }

    fn wishes<'a>(&'a self, name: &'a str, is_jdk: bool) -> Wishes<'a> {
        let is_chosen = || match &self.revelation {
            Some(revelation) => revelation.gives_probes_to(name),
            None => self.include.is_empty() && origin::is_application(name),
        };
        Wishes {
            name,
            by_default: self.choice.traces_methods && !is_jdk && is_chosen(),
            include: self.include.in_class(name, is_jdk),
            exclude: self.exclude.in_class(name, false),
            root: self.root.in_class(name, is_jdk),
            phase: self.phase.in_class(name, is_jdk),
        }
    }

    /// Whether the name alone gives a reason to look into a class.
    pub(super) fn asks_for(&self, class: &str, is_jdk: bool) -> bool {
        self.hooks.load().names(class)
            || class == "java.util.concurrent.TimeUnit"
            || self.may_trace(class, is_jdk)
    }

    /// Whether some of its methods may get probes for their own sake.
    pub(super) fn may_trace(&self, class: &str, is_jdk: bool) -> bool {
        self.wishes(class, is_jdk).may_trace()
    }

    /// One plan for each of the class's methods.
    pub(super) fn plan(
        &self,
        class: &ClassFile<'_>,
        name: &str,
        is_jdk: bool,
        java_version: u32,
    ) -> Vec<Plan> {
        let wishes = self.wishes(name, is_jdk);
        let mut wanted = self.wanted(class, &wishes);
        if let Some(revelation) = &self.revelation
            && wanted.iter().any(|wanted| wanted.root)
        {
            revelation.add(name);
            wanted = self.wanted(class, &Wishes { by_default: true, ..wishes });
        }
        if self.choice.only_ways_to_natives && wishes.by_default {
            let leads = native_callers::leads_to_natives(class);
            for ((method, wanted), leads) in class.methods().iter().zip(&mut wanted).zip(leads) {
                wanted.root |= wanted.traced && native_callers::is_root(class, method);
                wanted.traced &= leads || wanted.root;
            }
        }
        if is_jdk {
            spare_the_jdk(class, name, &mut wanted, java_version);
        }
        let kind = Kind { name, is_jdk, is_application: !is_jdk && self.is_application(name) };
        // Before Java 21 `Thread.sleep` is native, so it is its callers that get the probes.
        let waits = java_version < 21
            && class.mentions(b"sleep")
            && (!is_jdk || name == "java.util.concurrent.TimeUnit");
        let methods =
            class.methods().iter().zip(wanted).zip(self.hooks.load().candidates(class, &kind));
        let plan = |((method, wanted), mut candidates): ((&Method<'_>, Wanted), Vec<Candidate>)| {
            // While roots are followed, the built-in entry points are dormant.
            let is_entry_point = self.revelation.is_none()
                && candidates.iter().any(|it| it.is_certain && it.row.hook.role.starts_requests());
            if wanted.root && !is_entry_point {
                candidates.insert(0, Candidate { row: self.root_row, is_certain: true });
            }
            let reachable = method.has_code()
                || self.choice.probes == Probes::Events && method.access.is_native();
            Plan {
                call: (reachable && (wanted.traced || !candidates.is_empty()))
                    .then(|| self.call_probe(name, method, wanted, &candidates))
                    .flatten(),
                monitors: self.choice.has_monitor_probes
                    && (wanted.traced || wanted.root)
                    && !is_jdk
                    && class.uses_monitors(method),
                waits,
                bytecodes: self.choice.bytecodes && (wanted.traced || wanted.root),
            }
        };
        methods.map(plan).collect()
    }

    fn wanted<'a>(&self, class: &ClassFile<'a>, wishes: &Wishes<'_>) -> Vec<Wanted> {
        if !wishes.may_trace() && wishes.exclude.is_empty() {
            return vec![Wanted::default(); class.methods().len()];
        }
        let annotated = [&wishes.include, &wishes.exclude, &wishes.root, &wishes.phase]
            .iter()
            .any(|patterns| patterns.ask_for_annotations());
        let of_method = |method: &Method<'a>| {
            // A bridge only forwards, under the same name: each call would count twice.
            if !method.has_code() || method.access.is_bridge() || method.name == b"$jacocoInit" {
                return Wanted::default();
            }
            let annotations = if annotated {
                annotation_names([class.annotations(), class.method_annotations(method)].concat())
            } else {
                Vec::new()
            };
            let subject = Subject {
                class: wishes.name,
                method: &decode_name(method.name),
                annotations: &annotations,
            };
            let included =
                wishes.include.find(&subject).or(wishes.by_default.then_some(Match::Broad));
            let excluded = wishes.exclude.find(&subject).is_some();
            let is_plumbing = subject.method.starts_with('<') || method.access.is_synthetic();
            let matters =
                |how| how == Match::ByName || self.choice.exact || !class.is_trivial(method);
            let root = wishes.root.find(&subject).is_some_and(|how| {
                how == Match::ByName || !excluded && !is_plumbing && matters(how)
            });
            let phase = !excluded && wishes.phase.find(&subject).is_some_and(matters);
            Wanted { traced: phase || !excluded && included.is_some_and(matters), root, phase }
        };
        class.methods().iter().map(of_method).collect()
    }

    fn call_probe(
        &self,
        class: &str,
        method: &Method<'_>,
        wanted: Wanted,
        candidates: &[Candidate],
    ) -> Option<CallProbe> {
        let name = MethodName::of(class, method);
        let plain = wanted.traced.then(|| methods::id(&name, None)).flatten();
        let plain = plain.filter(|id| !self.untraced.lock().contains_key(id));
        let may_name = self.may_name(&name);
        let reveals = self.revelation.is_some() && plain.is_some();
        if may_name {
            let hooked = candidates.iter().map(|it| methods::id(&name, Some(&it.row.hook)));
            self.naming.lock().extend(hooked.flatten().chain(plain));
        }
        if candidates.is_empty() && !wanted.phase {
            methods::set_probe(&name, Probe::Timed(plain?));
            let method = Marked::new(plain?.0, may_name, reveals).constant();
            return Some(if self.choice.is_untimed {
                CallProbe::Untimed { method }
            } else {
                CallProbe::Timed { method }
            });
        }
        let site =
            SiteId::of(&name, method.access.is_static(), plain, may_name, wanted.phase, candidates);
        let any = |test: fn(&Hook) -> bool| candidates.iter().any(|it| test(&it.row.hook));
        let outside_too = any(Hook::acts_outside_requests);
        let does_more = any(|hook| !matches!(hook.role, Role::Lock | Role::Unlock));
        let marked = if does_more || wanted.traced || may_name {
            Marked::new(site.0, may_name || any(acts_when_unsampled), reveals)
        } else {
            Marked::of_lock(site.0)
        };
        Some(CallProbe::Hook {
            method: marked.constant(),
            gate: if outside_too { Gate::Always } else { Gate::InRequest },
            arguments: site.site()?.arguments(),
        })
    }

    fn may_name(&self, MethodName { class, name, descriptor }: &MethodName) -> bool {
        looks_dispatched(name, descriptor)
            || self.choice.naming_rules.iter().any(|rule| rule.name_method(class, name).is_some())
    }

    /// Whether a rule gives the method a meaning that would go with its probes.
    pub(super) fn has_meaning(&self, method: &MethodName) -> bool {
        let has_category =
            |it: &Settings| it.rules.category_of(&method.class, &method.name).is_some();
        self.may_name(method) || state::settings(has_category) == Some(true)
    }

    pub fn with_naming_methods<T>(&self, look: impl FnOnce(&FxHashSet<MethodId>) -> T) -> T {
        look(&self.naming.lock())
    }

    pub fn untraced_methods(&self) -> usize {
        if gate::records_methods() { self.untraced.lock().len() } else { 0 }
    }

    pub fn unmatched(&self) -> Unmatched {
        let patterns = [&self.include, &self.exclude, &self.root, &self.phase]
            .into_iter()
            .filter(|_| gate::records_methods())
            .flat_map(Patterns::unmatched);
        Unmatched { patterns: patterns.chain(self.hooks.load().unmatched()).collect() }
    }
}

/// An unsampled request keeps a call to a remote service, so that the client's own threads are not
/// followed.
pub fn acts_when_unsampled(hook: &Hook) -> bool {
    let is_remote = || hook.category.as_deref().is_some_and(is_remote_category);
    hook.role.acts_when_unsampled() || hook.role == Role::Call && is_remote()
}

/// Takes back what must not be traced in a class of the JDK, and says so in the trace.
fn spare_the_jdk<'a>(class: &ClassFile<'a>, name: &str, wanted: &mut [Wanted], java_version: u32) {
    let is_wanted = |wanted: &Wanted| wanted.traced || wanted.root;
    if let Some(reason) = jdk::reason_to_leave(name).filter(|_| wanted.iter().any(is_wanted)) {
        skipped::note(name, None, reason);
        wanted.fill(Wanted::default());
    }
    for (method, wanted) in class.methods().iter().zip(wanted) {
        if is_wanted(wanted) && jdk::is_intrinsic(class, method, java_version) {
            skipped::note(
                name,
                Some(method),
                "the JVM's compilers replace it with code of their own, which has no probes",
            );
            *wanted = Wanted::default();
        }
    }
}
