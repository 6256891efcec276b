//! Text with `*` wildcards.

use std::fmt;

use serde::Deserialize;

/// Text in which `*` matches any run of characters.
///
/// The text before the first star must start the subject and the text after the last must end it.
/// The pieces between are each taken at their leftmost place, which leaves the most room for the
/// rest. So matching never backtracks, and takes linear time.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "String")]
pub struct Glob {
    prefix: String,
    /// The text after each star.
    pieces: Vec<String>,
}

impl Glob {
    pub fn new(text: &str) -> Glob {
        let mut pieces = text.split('*').map(str::to_owned);
        Glob { prefix: pieces.next().unwrap_or_default(), pieces: pieces.collect() }
    }

    pub fn matches(&self, subject: &str) -> bool {
        let Some(rest) = subject.strip_prefix(&self.prefix) else { return false };
        let Some((suffix, middle)) = self.pieces.split_last() else { return rest.is_empty() };
        let Some(rest) = rest.strip_suffix(suffix) else { return false };
        middle.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
    }

    /// The whole text, if it has no star.
    pub fn as_literal(&self) -> Option<&str> {
        self.pieces.is_empty().then_some(&self.prefix)
    }

    /// The text before the first star.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }
}

impl From<String> for Glob {
    fn from(text: String) -> Glob {
        Glob::new(&text)
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.prefix)?;
        self.pieces.iter().try_for_each(|piece| write!(f, "*{piece}"))
    }
}
