//! Markup, in which a name from the traced program can only ever be text.

use std::fmt::{self, Display, Write};

use askama::Template;

use crate::format::{printable, without_packages};
use crate::view::Cell;

/// Escapes every value in a template, and makes the characters that reorder text visible.
#[derive(Clone, Copy)]
pub struct Escaper;

impl askama::filters::Escaper for Escaper {
    fn write_escaped_str<W: Write>(&self, out: W, text: &str) -> fmt::Result {
        askama::filters::Html.write_escaped_str(out, &printable(text))
    }
}

/// Comes from a template, from a literal in [`html!`], or from escaped text.
#[derive(Clone, Debug, Default)]
pub struct Html(String);

/// Like `format!`, for a literal of markup whose arguments are escaped unless they are [`Html`].
/// Through `concat!` the literal cannot capture a variable, which would not be escaped.
macro_rules! html {
    ($markup:literal $(, $part:expr)* $(,)?) => {
        $crate::view::report::Html::trusted(format_args!(
            concat!($markup)
            $(, $crate::view::report::Html::from($part).markup())*
        ))
    };
}

impl Html {
    /// For [`html!`] alone.
    pub(super) fn trusted(markup: fmt::Arguments<'_>) -> Self {
        Self(markup.to_string())
    }

    pub(super) fn of(template: &impl Template) -> Self {
        Self(template.to_string())
    }

    pub fn markup(&self) -> &str {
        &self.0
    }

    /// A name or a statement from the traced program.
    pub fn code(text: impl Display) -> Self {
        html!("<code>{}</code>", text)
    }

    /// A method or a lock without its package, which shows when it is pointed at.
    pub fn short(name: &str) -> Self {
        html!(r#"<code title="{}">{}</code>"#, name, without_packages(name))
    }

    /// `a`, `a and b`, or `a, b and c`.
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let mut items = Vec::from_iter(items.into_iter().map(|item| item.0));
        let last = items.pop().unwrap_or_default();
        Self(if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) })
    }
}

impl Cell for Html {
    const IS_HTML: bool = true;

    /// It leads to the transaction's calls.
    fn transaction(name: &str) -> Self {
        html!(r##"<a href="#calls" data-transaction="{}">{}</a>"##, name, Html::code(name))
    }

    fn short(name: &str) -> Self {
        Self::short(name)
    }

    fn code(text: &str) -> Self {
        Self::code(text)
    }
}

impl<T: Display> From<T> for Html {
    fn from(text: T) -> Self {
        let mut markup = String::new();
        // Writing to a string cannot fail.
        let _ =
            askama::filters::Escaper::write_escaped_str(&Escaper, &mut markup, &text.to_string());
        Self(markup)
    }
}

/// Joins with line breaks, which read as blanks.
impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Self {
        Self(Vec::from_iter(parts.into_iter().map(|part| part.0)).join("\n"))
    }
}
