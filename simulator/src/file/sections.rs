//! Cuts the samples out of a model file, to be parsed one at a time.
//!
//! Parsed TOML takes about fifty times the memory of its text, and a large model is nearly all
//! samples. So of each run of one transaction's samples only the first header stays in the text.

use std::collections::BTreeMap;
use std::ops::Range;

use toml_parser::Source;
use toml_parser::lexer::TokenKind;
use tracecast_text::document::{Document, Field};
use tracecast_text::format_size;

use crate::ModelError;

/// The most text that is parsed at once.
const LARGEST_PART: usize = 8 << 20;

pub(super) struct Sections<'a> {
    text: &'a str,
    file: &'a str,
    /// The text, with blanks in place of what was cut.
    rest: String,
    /// What was cut: by the start of a header that stays, the keys of each sample of its run.
    runs: BTreeMap<usize, Vec<Range<usize>>>,
}

/// A table's header, and what follows it up to the next.
struct Section {
    header: Range<usize>,
    body: Range<usize>,
    /// It is `[[transaction.NAME.sample]]`.
    is_sample: bool,
}

impl<'a> Sections<'a> {
    pub fn of(text: &'a str, file: &'a str) -> Result<Self, ModelError> {
        let text = text.trim_start_matches('\u{feff}');
        let mut runs = BTreeMap::<_, Vec<_>>::new();
        let (mut rest, mut cut, mut first) = (String::new(), 0, None::<Range<usize>>);
        for Section { header, body, is_sample } in sections(text) {
            if !is_sample {
                first = None;
                continue;
            }
            if body.len() > LARGEST_PART {
                return Err(ModelError::at(file, text, header, too_large("this sample is")));
            }
            first.take_if(|first| text[first.clone()] != text[header.clone()]);
            let from = if first.is_some() { header.start } else { body.start };
            let run = first.get_or_insert(header).start;
            // The line's end stays, so that the next header begins a line.
            let to = if body.end < text.len() { text[..body.end].rfind('\n') } else { None };
            let to = to.unwrap_or(body.end).max(from);
            let from = if from == body.start { from } else { rest.len() };
            rest.push_str(&text[rest.len()..from]);
            rest.extend(std::iter::repeat_n(' ', to - from));
            cut += to - from;
            runs.entry(run).or_default().push(body);
        }
        if text.len() - cut > LARGEST_PART {
            return Err(ModelError::new(too_large(&format!("without its samples, {file} is"))));
        }
        rest.push_str(&text[rest.len()..]);
        Ok(Self { text, file, rest, runs })
    }

    /// All but the samples.
    pub fn rest(&self) -> Result<Document<'_>, ModelError> {
        Document::parse_part(&self.rest, 0, self.text, self.file)
    }

    /// Shows `read` each sample that an item of `sample` stands for.
    pub fn each_sample(
        &self,
        item: &Field<'_>,
        mut read: impl FnMut(&Field<'_>) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let Some(run) = self.runs.get(&item.span().start) else { return read(item) };
        run.iter().try_for_each(|body| {
            let part = &self.text[body.clone()];
            read(Document::parse_part(part, body.start, self.text, self.file)?.root()?.field())
        })
    }
}

fn too_large(what: &str) -> String {
    format!(
        "{what} larger than {}; give a repeated step a `count`, list fewer `values`, or spread the \
         steps over [[transaction.NAME.sample]] tables",
        format_size(LARGEST_PART as u64)
    )
}

/// None if some header leads into a sample, as `[[transaction.home.sample.steps]]` does.
fn sections(text: &str) -> Vec<Section> {
    let mut all = Vec::<Section>::new();
    let (mut depth, mut is_line_start) = (0usize, true);
    // The start and the tokens of the header that is being read.
    let mut header = None::<(usize, Vec<&str>)>;
    for token in Source::new(text).lex().filter(|token| token.kind() != TokenKind::Whitespace) {
        let (kind, span) = (token.kind(), token.span());
        if kind == TokenKind::LeftSquareBracket && depth == 0 && is_line_start {
            all.last_mut().into_iter().for_each(|last| last.body.end = span.start());
            header = Some((span.start(), Vec::new()));
        }
        is_line_start = kind == TokenKind::Newline;
        match kind {
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => depth += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
        header.iter_mut().for_each(|(_, words)| words.push(&text[span.start()..span.end()]));
        if let Some((start, words)) = header.take_if(|_| depth == 0 || is_line_start) {
            if words.iter().filter(|word| **word == ".").count() > 2 && words.contains(&"sample") {
                return Vec::new();
            }
            let is_sample =
                matches!(words[..], ["[", "[", "transaction", ".", _, ".", "sample", "]", "]"]);
            all.push(Section {
                header: start..span.end(),
                body: span.end()..text.len(),
                is_sample,
            });
        }
    }
    all
}
