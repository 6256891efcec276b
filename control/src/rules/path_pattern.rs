//! Patterns for the path of an HTTP request.

use std::fmt;
use std::str::FromStr;

/// A path in which `*` matches any run of characters, and `{id}` a run within one segment.
///
/// Paths come from the server's clients, so matching must not backtrack: it carries the set of
/// offsets that the pattern so far can end at, through one pass over the path for each part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathPattern {
    text: String,
    parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Byte(u8),
    Anything,
    Placeholder,
}

impl PathPattern {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A query string after the path is left out of the match.
    pub fn matches(&self, path: &str) -> bool {
        let path = path.split('?').next().unwrap_or_default().as_bytes();
        let (mut at_start, mut after_byte) = (true, vec![false; path.len()]);
        for part in &self.parts {
            let mut was = at_start;
            at_start &= *part == Part::Anything;
            let mut is = at_start;
            for (reached, &byte) in after_byte.iter_mut().zip(path) {
                is = match *part {
                    Part::Byte(wanted) => was && byte == wanted,
                    Part::Anything => is || *reached,
                    Part::Placeholder => (was || is) && byte != b'/',
                };
                was = std::mem::replace(reached, is);
            }
        }
        after_byte.last().copied().unwrap_or(at_start)
    }
}

impl FromStr for PathPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<PathPattern, String> {
        if text.contains('?') {
            return Err(format!(
                "`{text}` has a query; end it before the `?`, and use `parameter`"
            ));
        }
        if !text.starts_with(['/', '*']) {
            return Err(format!("`{text}` is not a path; start it with `/`, as in /owners/{{id}}"));
        }
        let mut parts = Vec::new();
        let mut bytes = text.bytes();
        while let Some(byte) = bytes.next() {
            parts.push(match byte {
                b'*' => Part::Anything,
                b'{' if bytes.find(|b| b"{}/".contains(b)) == Some(b'}') => Part::Placeholder,
                b'{' | b'}' => return Err(format!("`{text}` has a lone brace; write `{{id}}`")),
                _ => Part::Byte(byte),
            });
        }
        Ok(PathPattern { text: text.to_owned(), parts })
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
