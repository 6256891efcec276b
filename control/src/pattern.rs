//! Method patterns: `com.shop.Cart::add`, `com.shop.*` and `@com.shop.Timed`.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use crate::Glob;

/// Selects methods by class and name, or by annotation. Class names are dotted.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Selector);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Selector {
    Named { class: Glob, method: Option<Glob> },
    Annotated(Glob),
}

/// Text that is no pattern. The message holds the text and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PatternError(String);

impl Pattern {
    /// Whether some method of `class` could be selected. An annotation may be on any class.
    pub fn may_match_class(&self, class: &str) -> bool {
        match &self.0 {
            Selector::Named { class: glob, .. } => glob.matches(class),
            Selector::Annotated(_) => true,
        }
    }

    /// Whether the method is selected by its name. An annotation pattern selects none that way.
    pub fn matches(&self, class: &str, method: &str) -> bool {
        match &self.0 {
            Selector::Named { class: classes, method: methods } => {
                classes.matches(class) && methods.as_ref().is_none_or(|glob| glob.matches(method))
            }
            Selector::Annotated(_) => false,
        }
    }

    /// The annotation's class name, for an `@` pattern.
    pub fn annotation(&self) -> Option<&Glob> {
        match &self.0 {
            Selector::Annotated(glob) => Some(glob),
            Selector::Named { .. } => None,
        }
    }

    /// Whether the pattern has a `::` part.
    pub fn names_method(&self) -> bool {
        matches!(self.0, Selector::Named { method: Some(_), .. })
    }

    /// The text that every selected class starts with; empty for an `@` pattern.
    pub fn class_prefix(&self) -> &str {
        match &self.0 {
            Selector::Named { class, .. } => class.prefix(),
            Selector::Annotated(_) => "",
        }
    }
}

impl FromStr for Pattern {
    type Err = PatternError;

    /// Also takes the class file's slashes and Javadoc's `#`, which can mean only one thing.
    fn from_str(typed: &str) -> Result<Pattern, PatternError> {
        let typed = typed.trim();
        if typed.is_empty() {
            return Err(PatternError(format!("the pattern is empty; {FORMS}")));
        }
        select(&typed.replace('/', ".").replace('#', "::"))
            .map(Pattern)
            .map_err(|fault| PatternError(format!("the pattern `{typed}` {fault}")))
    }
}

const FORMS: &str = "write com.shop.*, com.shop.Cart, com.shop.Cart::add or @com.shop.Timed";

fn select(text: &str) -> Result<Selector, String> {
    if text.contains(['^', '\\', '[', ']', '?', '+', '|', '{', '}']) {
        return Err(format!(
            "looks like a regular expression, but `*` is the only wildcard; {FORMS}"
        ));
    }
    if let Some((head, _)) = text.split_once('(') {
        let fix = match head.rsplit_once('.') {
            Some((class, method)) if !head.contains("::") && !head.starts_with('@') => {
                format!("{class}::{method}")
            }
            _ => head.to_owned(),
        };
        return Err(format!("has arguments, but a pattern takes in every overload; write `{fix}`"));
    }
    if text.contains([',', ';']) {
        return Err("holds several patterns; give each as an item of a list".to_owned());
    }
    if let Some(annotation) = text.strip_prefix('@') {
        check_class(annotation)?;
        return Ok(Selector::Annotated(Glob::new(annotation)));
    }
    let Some((class, method)) = text.split_once("::") else {
        check_class(text)?;
        check_not_a_member(text)?;
        return Ok(Selector::Named { class: Glob::new(text), method: None });
    };
    if class.is_empty() {
        return Err(format!("has no class; write `*::{method}` for any class"));
    }
    check_class(class)?;
    if method.is_empty() {
        return Err(format!("has no method after `::`; write `{class}` for all of its methods"));
    }
    if method.contains([':', '.', ')']) || method.starts_with(char::is_whitespace) {
        return Err(format!("has `{method}` for a method's name; {FORMS}"));
    }
    Ok(Selector::Named { class: Glob::new(class), method: Some(Glob::new(method)) })
}

fn check_class(class: &str) -> Result<(), String> {
    let foreign = |c: &char| c.is_whitespace() || c.is_control() || ":@)\"'=!<>".contains(*c);
    if let Some(c) = class.chars().find(foreign) {
        Err(format!("has {c:?} in a class name; {FORMS}"))
    } else if class.ends_with('.') {
        Err(format!("ends in a dot; write `{class}*` for the whole package"))
    } else if class.split('.').any(str::is_empty) {
        Err(format!("has an empty name; {FORMS}"))
    } else {
        Ok(())
    }
}

/// By Java's naming customs `Cart.add` is a method, and as a class it would match nothing.
fn check_not_a_member(text: &str) -> Result<(), String> {
    let Some((class, last)) = text.rsplit_once('.') else { return Ok(()) };
    let simple_name = class.rsplit('.').next().unwrap_or_default();
    if !simple_name.starts_with(char::is_uppercase) || !last.starts_with(char::is_lowercase) {
        Ok(())
    } else if matches!(last, "class" | "java") {
        Err(format!("names a file; write `{class}`"))
    } else {
        Err(format!(
            "looks like a method; write `{class}::{last}`, or `{text}::*` if it is a class"
        ))
    }
}

impl TryFrom<String> for Pattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Pattern, PatternError> {
        text.parse()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Selector::Named { class, method: Some(method) } => write!(f, "{class}::{method}"),
            Selector::Named { class, method: None } => write!(f, "{class}"),
            Selector::Annotated(annotation) => write!(f, "@{annotation}"),
        }
    }
}
