//! Finds the bytes of a statement that may belong to a literal or a comment.
//!
//! One wrong guess about where a string ends turns every later string inside out, and shows its text
//! as code. So nothing is guessed. Wherever a token can be read in two ways, both are followed: each
//! marks what it hides, and the place where it ends as one at which another token may begin. A byte
//! stays only if no reading hides it. Readings that meet again are one, so each place is read once.
//!
//! A token that is not closed hides all the rest, so a statement may be cut anywhere.

use super::dialect::{Dialect, Rule};

/// Of two readings, the greater counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Code,
    /// Comments go too: they may carry ids.
    Comment,
    Literal,
}

pub(super) struct Reading {
    /// One for each byte.
    pub kinds: Vec<Kind>,
    pub is_ambiguous: bool,
}

struct Lexer<'a> {
    sql: &'a [u8],
    dialect: Dialect,
    kinds: Vec<Kind>,
    /// The places at which some reading begins a token.
    starts: Vec<bool>,
    /// From here on all is hidden, and nothing need be read.
    end: usize,
    /// The first reading of the token at hand.
    first: Option<(Kind, usize)>,
    is_ambiguous: bool,
}

pub(super) fn read(sql: &str, dialect: Dialect) -> Reading {
    let (sql, end) = (sql.as_bytes(), sql.len());
    let (kinds, starts) = (vec![Kind::Code; end], vec![false; end + 1]);
    let mut lexer = Lexer { sql, dialect, kinds, starts, end, first: None, is_ambiguous: false };
    lexer.starts[0] = true;
    for at in 0..end {
        if lexer.starts[at] && at < lexer.end {
            lexer.first = None;
            lexer.read_token(at);
        }
    }
    Reading { kinds: lexer.kinds, is_ambiguous: lexer.is_ambiguous }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn is_one_of(word: &[u8], words: &[&str]) -> bool {
    words.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
}

impl Lexer<'_> {
    /// One reading has a token from `start` to `end`, or with `None` one that is never closed.
    fn token(&mut self, kind: Kind, start: usize, end: Option<usize>) {
        let (kind, end) = end.map_or((Kind::Literal, self.sql.len()), |end| (kind, end));
        self.is_ambiguous |= *self.first.get_or_insert((kind, end)) != (kind, end);
        self.starts[end] = true;
        if kind != Kind::Code {
            self.kinds[start..end].iter_mut().for_each(|it| *it = kind.max(*it));
            if end >= self.end {
                self.end = self.end.min(start);
            }
        }
    }

    /// Calls `read` if the rule may hold. If it may not, the byte at `at` is an operator.
    fn either(&mut self, rule: Rule, at: usize, read: impl Fn(&mut Self)) {
        for &holds in self.dialect.cases(rule) {
            if holds { read(self) } else { self.token(Kind::Code, at, Some(at + 1)) }
        }
    }

    fn read_token(&mut self, at: usize) {
        match self.sql[at..] {
            [b'\'', ..] => self.string(at, at),
            [b'"', ..] => self.double_quoted(at),
            [b'`', ..] => self.backtick(at),
            [b'[', ..] => self.either(Rule::BracketNames, at, |it| it.name(at, b']')),
            [b'#', ..] => self.either(Rule::HashComments, at, |it| it.line_comment(at)),
            [b'/', b'/', ..] => self.either(Rule::SlashComments, at, |it| it.line_comment(at)),
            [b'/', b'*', ..] => self.block_comment(at),
            [b'-', b'-', b'!'..=0xff, ..] => {
                // A driver may see a comment here even where its server does not.
                self.line_comment(at);
                if self.dialect.cases(Rule::SpaceAfterDashes).contains(&true) {
                    self.token(Kind::Code, at, Some(at + 1));
                }
            }
            [b'-', b'-', ..] => self.line_comment(at),
            [b'?', ..] => self.token(Kind::Literal, at, Some(at + 1)),
            [b'$', b'0'..=b'9', ..] | [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                self.number(at)
            }
            [b'$', ..] => self.dollar(at),
            [first, ..] if is_word(first) => self.word(at),
            _ => self.token(Kind::Code, at, Some(at + 1)),
        }
    }

    fn skip(&self, from: usize, skips: impl Fn(u8) -> bool) -> usize {
        from + self.sql[from..].iter().take_while(|&&byte| skips(byte)).count()
    }

    /// The place after the next `mark`.
    fn after(&self, mark: &[u8], from: usize) -> Option<usize> {
        let found = self.sql.get(from..)?.windows(mark.len()).position(|it| it == mark)?;
        Some(from + found + mark.len())
    }

    /// The place after the `quote` that closes a text which begins at `from`. A doubled one does not.
    fn after_quote(&self, quote: u8, from: usize, escapes: bool) -> Option<usize> {
        let mut at = from;
        loop {
            at += match *self.sql.get(at..)? {
                [] => return None,
                [b'\\', ..] if escapes => 2,
                [first, second, ..] if [first, second] == [quote; 2] => 2,
                [first, ..] if first == quote => return Some(at + 1),
                _ => 1,
            };
        }
    }

    /// A string whose opening quote is at `open`, after a prefix from `start` on.
    fn string(&mut self, start: usize, open: usize) {
        let quote = self.sql[open];
        for &escapes in self.dialect.cases(Rule::BackslashEscapes) {
            let mut end = self.after_quote(quote, open + 1, escapes);
            self.token(Kind::Literal, start, end);
            // A quote within a word, as in 'O'Hara', may be one that the application failed to escape.
            while let Some(at) = end.filter(|&at| self.sql.get(at).is_some_and(|&it| is_word(it))) {
                end = self.after_quote(quote, at, escapes);
                self.token(Kind::Literal, start, end);
            }
        }
        if self.sql[open..].starts_with(&[quote; 3])
            && self.dialect.cases(Rule::TripleQuotes).contains(&true)
        {
            let mut end = self.after(&[quote; 3], open + 3);
            self.token(Kind::Literal, start, end);
            while let Some(at) = end.filter(|&at| self.sql[at - 4] == b'\\') {
                end = self.after(&[quote; 3], at - 2);
                self.token(Kind::Literal, start, end);
            }
        }
    }

    fn double_quoted(&mut self, at: usize) {
        let end = self.after_quote(b'"', at + 1, false);
        // Names seldom hold more than a word.
        let word_end = end.filter(|&end| self.skip(at + 1, is_word) == end - 1);
        let is_surely_name = word_end.is_some_and(|end| {
            let before = self.sql[..at].trim_ascii_end();
            let last_word = before.rsplit(|&byte| !is_word(byte)).next().unwrap_or_default();
            let is_on_this_line = !self.sql[before.len()..at].iter().any(|it| b"\r\n".contains(it));
            self.sql[end..].starts_with(b".\"")
                || self.sql[..at].ends_with(b"\".")
                || is_on_this_line && is_one_of(last_word, &["into", "join", "table", "update"])
        });
        for &is_string in self.dialect.cases(Rule::DoubleQuotedStrings) {
            if is_string && !is_surely_name {
                self.string(at, at);
            } else {
                self.token(if word_end.is_some() { Kind::Code } else { Kind::Literal }, at, end);
            }
        }
    }

    /// Around plain words a pair of them means nothing else in any dialect.
    fn backtick(&mut self, at: usize) {
        let end = self.skip(at + 1, |byte| is_word(byte) && byte != b'$' || b" .".contains(&byte));
        if self.sql.get(end) == Some(&b'`') && self.dialect.cases(Rule::BacktickNames).len() == 2 {
            self.name(at, b'`');
        } else {
            self.either(Rule::BacktickNames, at, |it| it.name(at, b'`'));
        }
    }

    fn name(&mut self, at: usize, close: u8) {
        self.token(Kind::Code, at, self.after_quote(close, at + 1, false));
        // Some databases have no way to escape a bracket.
        if close == b']' {
            self.token(Kind::Code, at, self.after(b"]", at + 1));
        }
    }

    /// Databases differ on whether a lone carriage return ends it.
    fn line_comment(&mut self, at: usize) {
        let line_end = self.skip(at, |byte| byte != b'\n');
        self.token(Kind::Comment, at, Some(line_end));
        let end = self.skip(at, |byte| !matches!(byte, b'\n' | b'\r'));
        if end + 1 < line_end {
            self.token(Kind::Comment, at, Some(end));
        }
    }

    fn block_comment(&mut self, at: usize) {
        for &nests in self.dialect.cases(Rule::NestedComments) {
            let (mut end, mut depth) = (at + 2, 1);
            while depth > 0 && end < self.sql.len() {
                (end, depth) = match self.sql[end..] {
                    [b'*', b'/', ..] => (end + 2, depth - 1),
                    [b'/', b'*', ..] if nests => (end + 2, depth + 1),
                    _ => (end + 1, depth),
                };
            }
            self.token(Kind::Comment, at, Some(end));
        }
        if matches!(self.sql[at + 2..], [b'!' | b'+', ..] | [b'M', b'!', ..])
            && self.dialect.cases(Rule::ExecutableComments).contains(&true)
        {
            self.token(Kind::Comment, at, Some(at + 2));
        }
    }

    fn number(&mut self, at: usize) {
        let continues = |end: &usize| match self.sql[*end] {
            b'+' | b'-' => {
                matches!(self.sql[end - 1..], [b'e' | b'E', _, b'0'..=b'9', ..])
            }
            byte => byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'),
        };
        let end = at + 1 + (at + 1..self.sql.len()).take_while(continues).count();
        self.token(Kind::Literal, at, Some(end));
    }

    fn dollar(&mut self, at: usize) {
        let tag_end = self.skip(at + 1, |byte| is_word(byte) && byte != b'$') + 1;
        let tag = self.sql.get(at..tag_end).filter(|tag| tag.ends_with(b"$"));
        for &quotes in self.dialect.cases(Rule::DollarQuotes) {
            match tag.filter(|_| quotes) {
                Some(tag) => self.token(Kind::Literal, at, self.after(tag, tag_end)),
                None => self.token(Kind::Code, at, Some(self.skip(at, is_word))),
            }
        }
    }

    fn word(&mut self, at: usize) {
        let end = self.skip(at, is_word);
        let word = &self.sql[at..end];
        match self.sql[end..] {
            [b'\'', ..] if is_one_of(word, &["q", "nq"]) => {
                for &holds in self.dialect.cases(Rule::QQuotes) {
                    if holds { self.q_string(at, end + 1) } else { self.string(at, end) }
                }
            }
            [b'\'', ..] if is_one_of(word, &["b", "e", "n", "r", "x"]) => self.string(at, end),
            _ if is_one_of(word, &["true", "false"]) => self.token(Kind::Literal, at, Some(end)),
            _ => match self.password_after(word, end) {
                Some(password) => self.token(Kind::Literal, password, None),
                None => self.token(Kind::Code, at, Some(end)),
            },
        }
    }

    /// Oracle's `q'[...]'`, whose delimiter is at `open` and may be any character.
    fn q_string(&mut self, start: usize, open: usize) {
        let text = self.skip((open + 1).min(self.sql.len()), |byte| matches!(byte, 0x80..0xc0));
        let close: &[u8] = match &self.sql[open..text] {
            b"(" => b")",
            b"[" => b"]",
            b"{" => b"}",
            b"<" => b">",
            same => same,
        };
        self.token(Kind::Literal, start, self.after(&[close, b"'"].concat(), text));
    }

    /// A password may be a bare word, and more may follow it, as in `IDENTIFIED BY new REPLACE old`.
    /// So all is hidden from the place that this gives.
    fn password_after(&self, word: &[u8], end: usize) -> Option<usize> {
        let spaces = |from| self.skip(from, |byte| byte.is_ascii_whitespace());
        if word.eq_ignore_ascii_case(b"identified") {
            let (next, next_end) = (spaces(end), self.skip(spaces(end), is_word));
            return if is_one_of(&self.sql[next..next_end], &["by", "with", "via", "using"]) {
                Some(spaces(next_end))
            } else {
                matches!(self.sql.get(next), Some(b'/' | b'-' | b'#')).then_some(next)
            };
        }
        let words = || self.sql[..end].split(|&byte| !is_word(byte)).filter(|it| !it.is_empty());
        let manages_users = || {
            let has = |wanted| words().any(|word| is_one_of(word, wanted));
            let is_about_tables = has(&["table", "view", "index", "select", "insert", "update"]);
            has(&["create", "alter", "set", "grant", "connect"]) && !is_about_tables
        };
        (word.eq_ignore_ascii_case(b"password") && manages_users()).then(|| spaces(end))
    }
}
