//! The patterns of one setting, and which of them have matched anything.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tracecast_control::Pattern;

pub struct Patterns {
    setting: &'static str,
    patterns: Vec<(Pattern, AtomicBool)>,
}

/// Those of a setting's patterns that may match in one class.
pub struct InClass<'a>(Vec<&'a (Pattern, AtomicBool)>);

/// A method, as patterns see it.
pub struct Subject<'a> {
    pub class: &'a str,
    pub method: &'a str,
    /// Those of the method and of its class, with dots. Empty if no pattern asks for one.
    pub annotations: &'a [String],
}

/// How closely a pattern picked a method.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    /// With the rest of its class, or by a wildcard.
    Broad,
    /// By its own name.
    ByName,
}

impl Patterns {
    pub fn new(setting: &'static str, patterns: &[Pattern]) -> Self {
        Self {
            setting,
            patterns: patterns
                .iter()
                .map(|pattern| (pattern.clone(), AtomicBool::new(false)))
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// With `must_name_it`, a pattern that starts with `*` or `@` does not count.
    pub fn in_class(&self, class: &str, must_name_it: bool) -> InClass<'_> {
        let names_it = |pattern: &Pattern| {
            pattern.annotation().is_none() && !pattern.class_prefix().is_empty()
        };
        InClass(
            self.patterns
                .iter()
                .filter(|(pattern, _)| {
                    (!must_name_it || names_it(pattern)) && pattern.may_match_class(class)
                })
                .collect(),
        )
    }

    pub fn unmatched(&self) -> impl Iterator<Item = (String, String)> {
        let unmatched = self.patterns.iter().filter(|(_, matched)| !matched.load(Relaxed));
        unmatched.map(|(pattern, _)| (self.setting.to_owned(), pattern.to_string()))
    }
}

impl InClass<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ask_for_annotations(&self) -> bool {
        self.0.iter().any(|(pattern, _)| pattern.annotation().is_some())
    }

    pub fn find(&self, subject: &Subject<'_>) -> Option<Match> {
        let matches = |pattern: &Pattern| match pattern.annotation() {
            Some(wanted) => subject.annotations.iter().any(|name| wanted.matches(name)),
            None => pattern.matches(subject.class, subject.method),
        };
        let closeness = |(pattern, matched): &&(Pattern, AtomicBool)| {
            matched.store(true, Relaxed);
            let by_name = pattern.annotation().is_some()
                || pattern.names_method()
                    && pattern.to_string().ends_with(&format!("::{}", subject.method));
            if by_name { Match::ByName } else { Match::Broad }
        };
        self.0.iter().filter(|(pattern, _)| matches(pattern)).map(closeness).max()
    }
}
