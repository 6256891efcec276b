//! An error in something a person typed, with the place where they typed it.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// What is wrong, the value seen and the fix.
///
/// `Display` gives one line, `file:line: message`. [`Diagnostic::render`] adds the source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    place: Option<Box<Place>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    file: String,
    line: usize,
    line_text: String,
    /// Byte offsets into `line_text`.
    span: Range<usize>,
}

impl Diagnostic {
    /// An error that belongs to no file.
    pub fn new(message: impl fmt::Display) -> Diagnostic {
        let mut one_line = String::new();
        for c in message.to_string().chars() {
            if c.is_control() {
                one_line.extend(c.escape_default());
            } else {
                one_line.push(c);
            }
        }
        Diagnostic { message: one_line, place: None }
    }

    /// An error at the bytes `span` of `text`, which is the content of `file`.
    pub fn at(file: &str, text: &str, span: Range<usize>, message: impl fmt::Display) -> Self {
        let (before, after) = split_near(text, span.start);
        let head = before.rsplit('\n').next().unwrap_or_default();
        let tail = after.lines().next().unwrap_or_default();
        let marked = split_near(tail, span.len()).0;
        let place = Place {
            file: file.to_owned(),
            line: before.matches('\n').count() + 1,
            line_text: format!("{head}{tail}"),
            span: head.len()..head.len() + marked.len(),
        };
        Diagnostic { place: Some(Box::new(place)), ..Diagnostic::new(message) }
    }

    /// The same, where `text` is only line `line` of a file that is read as a stream.
    pub fn on_line(mut self, line: usize) -> Self {
        self.place.iter_mut().for_each(|place| place.line = line);
        self
    }

    /// The message without its place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line of the file, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.place.as_ref().map(|place| place.line)
    }

    /// The form for a terminal: `error: message`, then the source line with the fault underlined.
    pub fn render(&self, color: bool) -> String {
        let snippet = self.place.as_deref().map(|place| {
            Snippet::source(&place.line_text)
                .path(&place.file)
                .line_start(place.line)
                .annotation(AnnotationKind::Primary.span(place.span.clone()))
        });
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[Level::ERROR.primary_title(&self.message).elements(snippet)])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{}:{}: ", place.file, place.line)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// Splits at the last character boundary that is not past `offset`.
fn split_near(text: &str, offset: usize) -> (&str, &str) {
    (0..=offset.min(text.len()))
        .rev()
        .find_map(|at| text.split_at_checked(at))
        .unwrap_or(("", text))
}

/// The message for a name that is none of `known`: it suggests the nearest, or else lists them.
pub fn unknown_name<'a>(
    what: &str,
    seen: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    const LIKELY_TYPO: f64 = 0.8;
    const MOST_LISTED: usize = 20;
    let known: Vec<&str> = known.into_iter().collect();
    let lower = seen.to_lowercase();
    let nearest = known
        .iter()
        .map(|name| (strsim::jaro_winkler(&lower, &name.to_lowercase()), name))
        .filter(|(score, _)| *score >= LIKELY_TYPO)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let fix = match nearest {
        Some((_, name)) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "none is defined".to_owned(),
        None => {
            let listed: Vec<&str> = known.iter().copied().take(MOST_LISTED).collect();
            let more = if known.len() > MOST_LISTED { ", ..." } else { "" };
            format!("use one of: {}{more}", listed.join(", "))
        }
    };
    format!("unknown {what} `{seen}`; {fix}")
}
