//! Masks the literals of SQL, which are the application's data and must not reach a trace. It also
//! makes one text of statements that differ only in them.
//!
//! [`lexer`] finds every byte that the [`Dialect`] may take for part of a literal or a comment. This
//! file writes out the rest.

mod dialect;
mod lexer;
mod prepared;
#[cfg(test)]
mod tests;

pub use self::dialect::Dialect;
use self::lexer::Kind;
pub use self::prepared::{is_readable, of_prepared};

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
            // A string that was pasted from a document. Its end cannot be told from an apostrophe.
            Kind::Code if "‘“„".contains(letter) => {
                text.push('?');
                break;
            }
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

fn ends_with_word(text: &str, word: &str) -> bool {
    let last = text.trim_end().rsplit(|it: char| !it.is_alphanumeric() && it != '_').next();
    last.is_some_and(|last| last.eq_ignore_ascii_case(word))
}

fn begins_with_any(text: &str, words: &[&str]) -> bool {
    let first = text.split(|it: char| !it.is_alphanumeric() && it != '_').find(|it| !it.is_empty());
    first.is_some_and(|first| words.iter().any(|word| first.eq_ignore_ascii_case(word)))
}

/// Whether `before` ends with the `AND` of a `BETWEEN`.
fn is_upper_bound(before: &str) -> bool {
    let mut earlier = before.split_whitespace().rev().skip(1);
    let is_keyword = |it: &&str| ends_with_word(it, "and") || ends_with_word(it, "between");
    ends_with_word(before, "and")
        && earlier.find(is_keyword).is_some_and(|it| ends_with_word(it, "between"))
}

/// Whether an item or an operand follows, at any depth in the parentheses of `IN`, of `VALUES` or of a
/// procedure's call. A query in them has names again.
fn is_among_values(before: &str) -> bool {
    if !before.trim_end().ends_with(['(', ',', '|', '+']) {
        return false;
    }
    let mut closed = 0_usize;
    for (at, mark) in before.rmatch_indices(['(', ')']) {
        let start = &before[..at];
        let is_later_row =
            || ends_with(start, "),") && start.split('(').any(|it| ends_with_word(it, "values"));
        if mark == ")" {
            closed += 1;
        } else if closed > 0 {
            closed -= 1;
        } else if begins_with_any(&before[at..], &["select", "with"]) {
            return false;
        } else if ["in", "value", "values"].iter().any(|word| ends_with_word(start, word))
            || is_later_row()
            || begins_with_any(start, &["call", "exec", "execute"])
        {
            return true;
        }
    }
    false
}

/// A word in double quotes that stands where values do may be a string in the wrong quotes. The
/// database then refuses the statement, and the trace would still have it.
fn mask_quoted_value(text: &mut String) {
    let Some((before, _)) = text[..text.len() - 1].rsplit_once('"') else { return };
    let is_closing = before.matches('"').count() % 2 == 0;
    let is_compared = ["=", "<", ">"].iter().any(|mark| ends_with(before, mark))
        || ["like", "ilike", "between"].iter().any(|word| ends_with_word(before, word));
    if is_closing && (is_compared || is_upper_bound(before) || is_among_values(before)) {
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
