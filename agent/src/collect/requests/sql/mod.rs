//! Masks the literals of SQL, which are the application's data and must not reach a trace. It also
//! makes one text of statements that differ only in them.
//!
//! [`lexer`] finds every byte that the [`Dialect`] may take for part of a literal or a comment. This
//! file writes out the rest.

mod dialect;
mod lexer;
#[cfg(test)]
mod tests;

pub use self::dialect::Dialect;
use self::lexer::Kind;

/// The rest of a longer statement is not read.
pub const LONGEST: usize = 4096;

pub struct Masked {
    pub text: String,
    /// The dialect left open how to read some of it. A narrower one might hide less.
    pub is_ambiguous: bool,
}

pub fn mask(sql: &str, dialect: Dialect) -> Masked {
    let lexer::Reading { kinds, is_ambiguous } = lexer::read(sql, dialect);
    let (mut text, mut before) = (String::with_capacity(sql.len()), Kind::Code);
    for (at, letter) in sql.char_indices() {
        let kind = if kinds[at] == Kind::Code && letter.is_whitespace() {
            Kind::Comment
        } else {
            kinds[at]
        };
        match kind {
            Kind::Literal if before == Kind::Literal => {}
            Kind::Literal => push_placeholder(&mut text),
            Kind::Comment if text.is_empty() || text.ends_with(' ') => {}
            Kind::Comment => text.push(' '),
            Kind::Code => {
                text.push(letter);
                match letter {
                    ')' => fold_rows(&mut text),
                    '"' if !sql[at + 1..].starts_with('.') => mask_quoted_value(&mut text),
                    _ => {}
                }
            }
        }
        before = kind;
    }
    text.truncate(text.trim_end().len());
    Masked { text, is_ambiguous }
}

fn ends_with(text: &str, words: &str) -> bool {
    let text = text.trim_end().as_bytes();
    let start = text.len().checked_sub(words.len());
    start.is_some_and(|start| text[start..].eq_ignore_ascii_case(words.as_bytes()))
}

/// A word in double quotes that stands where values do may be a string in the wrong quotes. The
/// database then refuses the statement, and the trace would still have it.
fn mask_quoted_value(text: &mut String) {
    let Some((before, _)) = text[..text.len() - 1].rsplit_once('"') else { return };
    let is_closing = before.matches('"').count() % 2 == 0;
    let in_list = before.rsplit_once('(').is_some_and(|(start, items)| {
        [" in", " values", "),"].iter().any(|word| ends_with(start, word))
            && items.chars().all(|it| "?, ".contains(it))
    });
    let is_compared = ["=", "<", ">", " like"].iter().any(|word| ends_with(before, word));
    if is_closing && (in_list || is_compared) {
        text.truncate(before.len());
        push_placeholder(text);
    }
}

/// `IN (?, ?, ?)` becomes `IN (?)`, whatever the length of the list, and a sign goes with its number.
fn push_placeholder(out: &mut String) {
    if let Some(before) = out
        .strip_suffix('-')
        .filter(|before| before.trim_end().ends_with(['(', ',', '=', '<', '>']))
    {
        out.truncate(before.len());
    }
    let earlier =
        out.trim_end().strip_suffix(',').map(str::trim_end).and_then(|list| list.strip_suffix('?'));
    let is_in_list = |start: &&str| {
        let keyword = start.trim_end().strip_suffix('(').map(str::trim_end);
        keyword
            .and_then(|text| text.rsplit([' ', ')']).next())
            .is_some_and(|word| word.eq_ignore_ascii_case("in"))
    };
    if let Some(start) = earlier.filter(is_in_list) {
        out.truncate(start.len());
    }
    out.push('?');
}

/// `VALUES (?, ?), (?, ?)` becomes `VALUES (?, ?)`.
fn fold_rows(out: &mut String) {
    let Some((before, row)) = out.rfind('(').map(|at| out.split_at(at)) else { return };
    if let Some(earlier) =
        before.trim_end().strip_suffix(',').filter(|earlier| earlier.ends_with(row))
    {
        out.truncate(earlier.len());
    }
}
