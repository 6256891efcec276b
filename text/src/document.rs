//! Reads a TOML file value by value, so that every error can point at its line.
//!
//! Values are taken as people type them wherever that is unambiguous: an integer for a float,
//! a number in quotes, a single value for a list of one.

use std::fmt::Display;
use std::ops::Range;
use std::time::Duration;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::{Diagnostic, parse_duration, parse_size, unknown_name};

/// A parsed TOML file.
pub struct Document<'a> {
    file: &'a str,
    text: &'a str,
    /// Where in `text` the part that was parsed begins.
    offset: usize,
    root: Spanned<DeValue<'a>>,
}

/// One value of a document, with the key that it stands under.
#[derive(Clone)]
pub struct Field<'a> {
    document: &'a Document<'a>,
    key: &'a str,
    key_span: Range<usize>,
    value: &'a Spanned<DeValue<'a>>,
}

/// A field that is known to be a table.
pub struct Table<'a> {
    field: Field<'a>,
    entries: &'a DeTable<'a>,
}

impl<'a> Document<'a> {
    /// Parses `text`; `file` is the name that errors give.
    pub fn parse(text: &'a str, file: &'a str) -> Result<Document<'a>, Diagnostic> {
        let text = text.trim_start_matches('\u{feff}');
        Self::parse_part(text, 0, text, file)
    }

    /// Parses `part`, which stands for the bytes of `text` from `offset` on. Errors point into `text`.
    pub fn parse_part(
        part: &'a str,
        offset: usize,
        text: &'a str,
        file: &'a str,
    ) -> Result<Document<'a>, Diagnostic> {
        match DeTable::parse(part) {
            Ok(table) => {
                let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
                Ok(Document { file, text, offset, root })
            }
            Err(error) => {
                let span = moved(error.span().unwrap_or(0..0), offset);
                let hint = syntax_hint(text, span.start);
                let message = format!("not valid TOML: {}{hint}", error.message());
                Err(Diagnostic::at(file, text, span, message))
            }
        }
    }

    /// The top-level table.
    pub fn root(&'a self) -> Result<Table<'a>, Diagnostic> {
        Field { document: self, key: "", key_span: 0..0, value: &self.root }.table()
    }

    fn error(&self, span: Range<usize>, message: impl Display) -> Diagnostic {
        Diagnostic::at(self.file, self.text, moved(span, self.offset), message)
    }
}

fn moved(span: Range<usize>, offset: usize) -> Range<usize> {
    span.start + offset..span.end + offset
}

/// The fix for the slips that TOML's own messages leave unexplained.
fn syntax_hint(text: &str, offset: usize) -> &'static str {
    let start = text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
    let line = text.get(start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
    let is_bare_quantity = |value: &str| {
        let value = value.split([',', '}', '#']).next().unwrap_or_default().trim();
        value.ends_with(char::is_alphabetic)
            && (parse_duration(value).is_ok() || parse_size(value).is_ok())
    };
    if line.contains(['“', '”', '‘', '’']) {
        "; replace the curly quotes with straight ones"
    } else if line.starts_with("```") {
        "; remove the Markdown fence lines"
    } else if line.contains('\u{a0}') {
        "; replace the no-break space with a plain one"
    } else if line.trim_end_matches('\r').contains('\r') {
        "; save the file with LF or CRLF line ends"
    } else if line.split('=').skip(1).any(is_bare_quantity) {
        "; a value with a unit goes in quotes, as in \"10ms\""
    } else {
        ""
    }
}

impl<'a> Field<'a> {
    /// The key; an item of a list has the list's key.
    pub fn key(&self) -> &'a str {
        self.key
    }

    /// The bytes of the value in the file. Those of a table with a header are the header's.
    pub fn span(&self) -> Range<usize> {
        moved(self.value.span(), self.document.offset)
    }

    /// An error that points at the value.
    pub fn error(&self, message: impl Display) -> Diagnostic {
        self.document.error(self.value.span(), message)
    }

    /// An error that points at the key.
    pub fn key_error(&self, message: impl Display) -> Diagnostic {
        self.document.error(self.key_span.clone(), message)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let seen = match self.value.get_ref() {
            DeValue::Table(_) => "a table",
            DeValue::Array(_) => "a list",
            _ => self.document.text.get(self.span()).unwrap_or_default(),
        };
        self.error(format!("`{}` must be {what}, but is {seen}", self.key))
    }

    /// A string, number or boolean as text, without surrounding blanks.
    pub fn text(&self) -> Result<String, Diagnostic> {
        match self.value.get_ref() {
            DeValue::String(text) => Ok(text.trim().to_owned()),
            DeValue::Integer(n) => i128::from_str_radix(n.as_str(), n.radix())
                .map(|n| n.to_string())
                .map_err(|_| self.expected("a smaller number")),
            DeValue::Float(x) => Ok(x.as_str().to_owned()),
            DeValue::Boolean(b) => Ok(b.to_string()),
            _ => Err(self.expected("a single value, such as text in quotes")),
        }
    }

    /// The text, converted by `parse`, whose error is pointed at this value.
    pub fn parse_with<T, E: Display>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Diagnostic> {
        parse(&self.text()?).map_err(|error| self.error(format!("`{}`: {error}", self.key)))
    }

    /// A finite number.
    pub fn number(&self) -> Result<f64, Diagnostic> {
        let number = self.text().ok().and_then(|text| text.replace('_', "").parse::<f64>().ok());
        number.filter(|x| x.is_finite()).ok_or_else(|| self.expected("a number such as 2 or 0.5"))
    }

    /// A whole number that is not negative.
    pub fn whole(&self) -> Result<u32, Diagnostic> {
        match self.number() {
            Ok(x) if x > f64::from(u32::MAX) => Err(self.expected("a far smaller number")),
            Ok(x) if x >= 0.0 && x.fract() == 0.0 => Ok(x as u32),
            _ => Err(self.expected("a whole number that is not negative")),
        }
    }

    pub fn boolean(&self) -> Result<bool, Diagnostic> {
        self.parse_with(parse_switch)
    }

    pub fn duration(&self) -> Result<Duration, Diagnostic> {
        self.parse_with(parse_duration)
    }

    /// A size in bytes.
    pub fn size(&self) -> Result<u64, Diagnostic> {
        self.parse_with(parse_size)
    }

    /// The value that goes with this field's word.
    pub fn choice<T: Clone>(&self, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        choose(self.key, &self.text()?, choices).map_err(|message| self.error(message))
    }

    /// The items of a list; any other value is a list of one.
    pub fn items(&self) -> Vec<Field<'a>> {
        match self.value.get_ref() {
            DeValue::Array(items) => {
                items.iter().map(|value| Field { value, ..self.clone() }).collect()
            }
            _ => vec![self.clone()],
        }
    }

    pub fn table(&self) -> Result<Table<'a>, Diagnostic> {
        match self.value.get_ref() {
            DeValue::Table(entries) => Ok(Table { field: self.clone(), entries }),
            _ => Err(self.expected("a table")),
        }
    }

    /// Reads the value through serde.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        T::deserialize(ValueDeserializer::from(self.value.clone())).map_err(|error| {
            let span = error.span().unwrap_or_else(|| self.value.span());
            self.document.error(span, format!("`{}`: {}", self.key, error.message()))
        })
    }
}

impl<'a> Table<'a> {
    /// The table as a value.
    pub fn field(&self) -> &Field<'a> {
        &self.field
    }

    /// The entries, in the order of the file.
    pub fn fields(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let document = self.field.document;
        self.entries.iter().map(move |(key, value)| Field {
            document,
            key: key.get_ref(),
            key_span: key.span(),
            value,
        })
    }

    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        self.fields().find(|field| field.key == key)
    }

    /// The value under `key`, converted by `read`, if there is one.
    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Field<'a>) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        self.get(key).as_ref().map(read).transpose()
    }

    /// Each item of the list under `key`, converted by `read`; none if the key is absent.
    pub fn list<T>(
        &self,
        key: &str,
        read: impl FnMut(&Field<'a>) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        self.get(key).map(|field| field.items()).unwrap_or_default().iter().map(read).collect()
    }

    /// The field under `key`. If it is missing, the error shows `example` as its value.
    pub fn require(&self, key: &str, example: &str) -> Result<Field<'a>, Diagnostic> {
        self.get(key).ok_or_else(|| {
            self.field.error(format!("`{key}` is missing here; add it, as in {key} = {example}"))
        })
    }

    /// Refuses any key but the `known` ones.
    pub fn allow_only(&self, known: &[&str]) -> Result<(), Diagnostic> {
        match self.fields().find(|field| !known.contains(&field.key)) {
            Some(field) => {
                Err(field.key_error(unknown_name("key", field.key, known.iter().copied())))
            }
            None => Ok(()),
        }
    }
}

/// Looks `word` up in `choices`, in any letter case.
pub fn choose<T: Clone>(what: &str, word: &str, choices: &[(&str, T)]) -> Result<T, String> {
    match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) {
        Some((_, value)) => Ok(value.clone()),
        None => Err(unknown_name(what, word, choices.iter().map(|(name, _)| *name))),
    }
}

pub fn parse_switch(word: &str) -> Result<bool, String> {
    match word.to_ascii_lowercase().as_str() {
        "on" | "true" | "yes" | "y" | "1" => Ok(true),
        "off" | "false" | "no" | "n" | "0" => Ok(false),
        _ => Err(format!("`{word}` is neither on nor off; write true or false")),
    }
}
