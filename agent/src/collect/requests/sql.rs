//! Strips SQL of its literals, which are the application's data and must not reach a trace. It also
//! makes one text of statements that differ only in them.
//!
//! The dialect is not known. Where dialects disagree about where a string ends, the reading that
//! hides more is taken.

/// The rest of a longer statement is not read.
pub const LONGEST: usize = 4096;

pub fn strip(sql: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(sql.len()), sql);
    while let Some(first) = rest.chars().next() {
        let (kind, length) = token(rest, first);
        let (text, after) = rest.split_at(length);
        rest = after;
        match kind {
            Kind::Space if out.is_empty() || out.ends_with(' ') => {}
            Kind::Space => out.push(' '),
            Kind::Literal => push_placeholder(&mut out),
            Kind::Kept if is_value(&out, first, rest) => push_placeholder(&mut out),
            Kind::Kept => {
                out.push_str(text);
                if first == ')' {
                    fold_rows(&mut out);
                }
            }
        }
    }
    out.truncate(out.trim_end().len());
    out
}

enum Kind {
    /// Comments too: they may carry ids.
    Space,
    Literal,
    Kept,
}

/// The kind and the length of the token that `sql` starts with.
fn token(sql: &str, first: char) -> (Kind, usize) {
    let through = |end: &str, from: usize| {
        sql[from..].find(end).map_or(sql.len(), |at| from + at + end.len())
    };
    let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
    let word = || sql.find(|letter| !is_word(letter)).unwrap_or(sql.len());
    match sql.as_bytes() {
        [b'-', b'-', ..] | [b'#', b' ', ..] => (Kind::Space, through("\n", 2)),
        [b'/', b'*', ..] => (Kind::Space, through("*/", 2)),
        [b'?', ..] => (Kind::Literal, 1),
        [b'\'', ..] => (Kind::Literal, string(sql)),
        // Oracle's q'[...]', in which quotes need no escape.
        [b'q' | b'Q', b'\'', open @ ..=0x7f, ..] => {
            let close = "([{<"
                .find(char::from(*open))
                .map_or(char::from(*open), |at| char::from(b")]}>"[at]));
            (Kind::Literal, through(&format!("{close}'"), 3))
        }
        [b'e' | b'E' | b'n' | b'N' | b'x' | b'X' | b'b' | b'B', b'\'', ..] => {
            (Kind::Literal, 1 + string(&sql[1..]))
        }
        [b'`', ..] => (Kind::Kept, through("`", 1)),
        // A name in standard SQL, but a string in MySQL. Names seldom hold more than a word.
        [b'"', ..] => {
            let length = through("\"", 1);
            let is_name = sql[..length].trim_matches('"').chars().all(is_word);
            (if is_name { Kind::Kept } else { Kind::Literal }, length)
        }
        [b'$', b'0'..=b'9', ..] => (Kind::Literal, word()),
        // PostgreSQL's $tag$...$tag$.
        [b'$', ..] => match sql[1..word()].find('$') {
            Some(at) => (Kind::Literal, through(&sql[..at + 2], at + 2)),
            None => (Kind::Kept, word()),
        },
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Literal, number(sql.as_bytes())),
        _ if is_word(first) => {
            let is_truth =
                ["true", "false"].iter().any(|truth| sql[..word()].eq_ignore_ascii_case(truth));
            (if is_truth { Kind::Literal } else { Kind::Kept }, word())
        }
        _ if first.is_whitespace() => (Kind::Space, first.len_utf8()),
        _ => (Kind::Kept, first.len_utf8()),
    }
}

/// Whether a word that starts with `first` is data after all, by what comes before and after it:
/// a password, or a word in double quotes where MySQL would take it for a string.
fn is_value(before: &str, first: char, after: &str) -> bool {
    let ends_with = |text: &str, words: &str| {
        let text = text.trim_end().as_bytes();
        let start = text.len().checked_sub(words.len());
        start.is_some_and(|start| text[start..].eq_ignore_ascii_case(words.as_bytes()))
    };
    if first != '"' || after.starts_with('.') {
        return first.is_alphabetic() && ends_with(before, "identified by");
    }
    let in_list = before.rsplit_once('(').is_some_and(|(start, items)| {
        [" in", " values", "),"].iter().any(|word| ends_with(start, word))
            && items.chars().all(|it| "?, ".contains(it))
    });
    in_list || ["=", "<", ">", " like", "identified by"].iter().any(|word| ends_with(before, word))
}

/// The length of the string in single quotes that `sql` starts with.
fn string(sql: &str) -> usize {
    let (bytes, mut at) = (sql.as_bytes(), 1);
    while at < bytes.len() {
        match bytes[at..] {
            // MySQL reads on here, and standard SQL stops. Either reading could take the text of a
            // later string for code, so all is hidden up to the statement's last quote.
            [b'\\', b'\'', ..] => {
                return if sql.len() >= LONGEST {
                    sql.len()
                } else {
                    sql.rfind('\'').map_or(sql.len(), |last| last + 1)
                };
            }
            [b'\'', b'\'', ..] | [b'\\', b'\\', ..] => at += 2,
            [b'\'', ..] => return at + 1,
            _ => at += 1,
        }
    }
    sql.len()
}

fn number(sql: &[u8]) -> usize {
    let continues = |at: &usize| match sql[*at] {
        b'+' | b'-' => matches!(sql[at - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    1 + (1..sql.len()).take_while(continues).count()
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

#[cfg(test)]
mod tests {
    use super::strip;

    #[test]
    fn literals_go_and_names_stay() {
        for (sql, stripped) in [
            (
                "SELECT a1, t2.b FROM t2 WHERE n = 'O''Hara' AND x > -1.5e-3",
                "SELECT a1, t2.b FROM t2 WHERE n = ? AND x > ?",
            ),
            (
                "select \"Name\", `x y` from t where f = TRUE and h = 0xFF",
                "select \"Name\", `x y` from t where f = ? and h = ?",
            ),
            ("  select /* user 7 */ 1 -- note\n\t from dual ", "select ? from dual"),
            (
                "update t set n = n - 1, d = date '2031-01-02' where k = $1",
                "update t set n = n - ?, d = date ? where k = ?",
            ),
            ("select prénom from élève where v$x = N'é'", "select prénom from élève where v$x = ?"),
        ] {
            assert_eq!(strip(sql), stripped);
        }
    }

    #[test]
    fn quoted_names_stay_where_they_cannot_be_strings() {
        let sql = r#"insert into "t" ("a", "b") select "c" from "u" where "u"."d" = "t"."e""#;
        assert_eq!(strip(sql), sql);
    }

    #[test]
    fn lists_of_any_length_are_one_statement() {
        assert_eq!(strip("where id IN (1, 2,3) and k in(?, ?)"), "where id IN (?) and k in(?)");
        assert_eq!(
            strip("insert into t values (1, 'a'), (2, 'b'),(3, 'c')"),
            "insert into t values (?, ?)"
        );
    }

    #[test]
    fn no_dialects_string_shows() {
        for sql in [
            r"select 'it\'s SECRET', 'SECRET'",
            r"select 'C:\', 'SECRET', 'SECRET'",
            "select $$it's SECRET$$, $a$ $$ SECRET $a$, E'SECRET'",
            "select q'[it's SECRET]', \"a SECRET\"",
            "select 'cut off in a SECRET",
            r#"select 1 from t where b = "SECRET" and c in ("SECRET", "SECRET") # SECRET"#,
            r#"insert into t values (1, "SECRET"), (2, "SECRET")"#,
            "CREATE USER scott IDENTIFIED BY SECRET",
        ] {
            assert!(!strip(sql).contains("SECRET"), "{sql} gave {}", strip(sql));
        }
    }

    #[test]
    fn no_text_makes_it_panic() {
        let alphabet: Vec<char> = "'\"`$qE\\-/*?(),. 1eé\n[".chars().collect();
        let mut state = 1_u64;
        let mut next = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            alphabet[(state >> 33) as usize % alphabet.len()]
        };
        for length in (0..12).cycle().take(100_000) {
            let sql: String = (0..length).map(|_| next()).collect();
            assert!(strip(&sql).len() <= sql.len(), "{sql}");
        }
    }
}
