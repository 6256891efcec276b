//! Markup, in which a name from the traced program can only ever be text.

use std::fmt::{self, Display, Write};

use askama::Template;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::format::{printable, without_packages};
use crate::view::{Cell, Tone};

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

    /// A link to a section, with some of the view that `address.js` reads.
    pub fn link(section: &str, view: &[(&str, &str)], text: impl Into<Self>) -> Self {
        let pair = |(key, value): &(&str, &str)| {
            format!("{key}={}", utf8_percent_encode(&printable(value), NON_ALPHANUMERIC))
        };
        let view = Vec::from_iter(view.iter().map(pair)).join("&");
        let mark = if view.is_empty() { "" } else { "?" };
        html!(r##"<a href="#{}{}{}">{}</a>"##, section, mark, view, text.into())
    }

    /// In the colour of a change for the better or the worse.
    pub fn toned(tone: Tone, text: impl Into<Self>) -> Self {
        match tone {
            Tone::Good => html!(r#"<span class="good">{}</span>"#, text.into()),
            Tone::Bad => html!(r#"<span class="bad">{}</span>"#, text.into()),
            Tone::Plain | Tone::Heading | Tone::Doubtful => text.into(),
        }
    }

    /// What stands between backticks is set as code.
    pub fn sentence(text: &str) -> Self {
        Self::sentence_with(text, Self::code)
    }

    /// The same with other markup for those names.
    pub fn sentence_with<'a>(text: &'a str, name: impl Fn(&'a str) -> Self) -> Self {
        text.split('`').enumerate().fold(Self::default(), |before, (index, part)| {
            html!("{}{}", before, if index % 2 == 1 { name(part) } else { part.into() })
        })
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
        Self::link("calls", &[("transaction", name)], Self::code(name))
    }

    /// It leads to its callers and callees.
    fn method(name: &str) -> Self {
        Self::link("methods", &[("method", name)], Self::short(name))
    }

    /// It leads to its methods.
    fn library(name: &str) -> Self {
        Self::link("methods", &[("filter", name)], Self::code(name))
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
