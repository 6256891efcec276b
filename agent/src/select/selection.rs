//! Decides, from the settings and a class file, which probes each method gets.

use tracecast_classfile::{CallProbe, ClassFile, Gate, Method, Plan, decode_name};
use tracecast_control::hook::Hook;
use tracecast_control::{Probes, Settings, Task};
use tracecast_trace::Unmatched;

use super::hook_index::{Candidate, HookIndex, Kind, Row, annotation_names};
use super::methods::{self, MethodName, Probe};
use super::patterns::{InClass, Match, Patterns, Subject};
use super::{SiteId, application, jdk, transform};

pub struct Selection {
    pub(super) hooks: HookIndex,
    include: Patterns,
    exclude: Patterns,
    root: Patterns,
    /// The hook that a `root` pattern stands for.
    root_row: &'static Row,
    exact: bool,
    task: Task,
    probes: Probes,
}

/// The settings, narrowed to one class.
struct Wishes<'a> {
    name: &'a str,
    /// With no `include`: the class is the application's.
    by_default: bool,
    include: InClass<'a>,
    exclude: InClass<'a>,
    root: InClass<'a>,
}

impl Wishes<'_> {
    fn may_trace(&self) -> bool {
        self.by_default || !self.include.is_empty() || !self.root.is_empty()
    }
}

/// What the settings want of one method.
#[derive(Clone, Copy, Default)]
struct Wanted {
    traced: bool,
    root: bool,
}

impl Selection {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        Ok(Self {
            hooks: HookIndex::new(settings)?,
            include: Patterns::new("include", &settings.include),
            exclude: Patterns::new("exclude", &settings.exclude),
            root: Patterns::new("root", &settings.root),
            root_row: Row::of(Hook::entry(), false),
            exact: settings.exact,
            task: settings.task,
            probes: settings.probes,
        })
    }

    /// Whether a class of this name is the application's own, or one that `include` names.
    pub fn is_application(&self, class: &str) -> bool {
        application::is_own(class)
            || !class.starts_with("java.") && !self.include.in_class(class, true).is_empty()
    }

    fn wishes<'a>(&'a self, name: &'a str, is_jdk: bool) -> Wishes<'a> {
        Wishes {
            name,
            by_default: !is_jdk && self.include.is_empty() && application::is_own(name),
            include: self.include.in_class(name, is_jdk),
            exclude: self.exclude.in_class(name, false),
            root: self.root.in_class(name, is_jdk),
        }
    }

    /// Whether the name alone gives a reason to look into a class.
    pub(super) fn asks_for(&self, class: &str, is_jdk: bool) -> bool {
        self.hooks.names(class)
            || class == "java.util.concurrent.TimeUnit"
            || self.wishes(class, is_jdk).may_trace()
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
        if is_jdk {
            spare_the_jdk(class, name, &mut wanted, java_version);
        }
        let kind = Kind { name, is_jdk, is_application: !is_jdk && self.is_application(name) };
        // Before Java 21 `Thread.sleep` is native, so it is its callers that get the probes.
        let waits = java_version < 21
            && class.mentions(b"sleep")
            && (!is_jdk || name == "java.util.concurrent.TimeUnit");
        let methods = class.methods().iter().zip(wanted).zip(self.hooks.candidates(class, &kind));
        let plan = |((method, wanted), mut candidates): ((&Method<'_>, Wanted), Vec<Candidate>)| {
            if wanted.root
                && !candidates.iter().any(|candidate| {
                    candidate.is_certain && candidate.row.hook.role.starts_requests()
                })
            {
                candidates.insert(0, Candidate { row: self.root_row, is_certain: true });
            }
            let reachable =
                method.has_code() || self.probes == Probes::Events && method.access.is_native();
            Plan {
                call: (reachable && (wanted.traced || !candidates.is_empty()))
                    .then(|| self.call_probe(name, method, wanted, &candidates))
                    .flatten(),
                monitors: self.task == Task::Requests
                    && (wanted.traced || wanted.root)
                    && !is_jdk
                    && class.uses_monitors(method),
                waits,
            }
        };
        methods.map(plan).collect()
    }

    fn wanted<'a>(&self, class: &ClassFile<'a>, wishes: &Wishes<'_>) -> Vec<Wanted> {
        if !wishes.may_trace() && wishes.exclude.is_empty() {
            return vec![Wanted::default(); class.methods().len()];
        }
        let annotated = [&wishes.include, &wishes.exclude, &wishes.root]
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
            let matters = |how| how == Match::ByName || self.exact || !class.is_trivial(method);
            let root = wishes.root.find(&subject).is_some_and(|how| {
                how == Match::ByName || !excluded && !is_plumbing && matters(how)
            });
            Wanted { traced: !excluded && included.is_some_and(matters), root }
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
        let (name, descriptor) =
            (decode_name(method.name).into_owned(), decode_name(method.descriptor).into_owned());
        let name = MethodName { class: class.to_owned(), name, descriptor };
        let plain = wanted.traced.then(|| methods::id(&name, None)).flatten();
        if candidates.is_empty() {
            methods::set_probe(&name, Probe::Timed(plain?));
            return Some(CallProbe::Timed { method: plain?.0 as i32 });
        }
        let site = SiteId::of(&name, method.access.is_static(), plain, candidates);
        let outside_too =
            candidates.iter().any(|candidate| candidate.row.hook.role.acts_outside_requests());
        let gate = if outside_too { Gate::Always } else { Gate::InRequest };
        Some(CallProbe::Hook { method: site.0 as i32, gate, arguments: site.site()?.arguments() })
    }

    pub fn unmatched(&self) -> Unmatched {
        let patterns =
            [&self.include, &self.exclude, &self.root].into_iter().flat_map(Patterns::unmatched);
        Unmatched { patterns: patterns.chain(self.hooks.unmatched()).collect() }
    }
}

/// Takes back what must not be traced in a class of the JDK, and says so in the trace.
fn spare_the_jdk<'a>(class: &ClassFile<'a>, name: &str, wanted: &mut [Wanted], java_version: u32) {
    let is_wanted = |wanted: &Wanted| wanted.traced || wanted.root;
    if let Some(reason) = jdk::reason_to_leave(name).filter(|_| wanted.iter().any(is_wanted)) {
        transform::skipped(name, None, reason);
        wanted.fill(Wanted::default());
    }
    for (method, wanted) in class.methods().iter().zip(wanted) {
        if is_wanted(wanted) && jdk::is_intrinsic(class, method, java_version) {
            transform::skipped(
                name,
                Some(method),
                "the JVM's compilers replace it with code of their own, which has no probes",
            );
            *wanted = Wanted::default();
        }
    }
}
