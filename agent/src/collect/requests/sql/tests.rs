use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const SECRET: &str = "§";

#[track_caller]
fn check(dialect: Dialect, cases: &[(&str, &str)]) {
    for (sql, masked) in cases {
        assert_eq!(mask(sql, dialect).text, *masked, "{sql}");
    }
}

#[test]
fn literals_go_and_names_stay() {
    check(
        Dialect::ANY,
        &[
            (
                "SELECT a1, t2.b FROM t2 WHERE n = 'O''Hara' AND x > -1.5e-3",
                "SELECT a1, t2.b FROM t2 WHERE n = ? AND x > ?",
            ),
            (
                "select `x y`, [z] from t where f = TRUE and h = 0xFF",
                "select `x y`, [z] from t where f = ? and h = ?",
            ),
            ("  select /* user 7 */ 1 -- note\n\t from dual ", "select ? from dual"),
            (
                "update t set n = n - 1, d = date '2031-01-02' where k = $1",
                "update t set n = n - ?, d = date ? where k = ?",
            ),
            ("select prénom from élève where v$x = N'é'", "select prénom from élève where v$x = ?"),
            ("where id IN (1, 2,3) and k in(?, ?)", "where id IN (?) and k in(?)"),
            ("insert into t values (1, 'a'), (2, 'b'),(3, 'c')", "insert into t values (?, ?)"),
            (
                "update users set password = 'a' where id = 1",
                "update users set password = ? where id = ?",
            ),
            ("select identified from cases", "select identified from cases"),
        ],
    );
}

#[test]
fn a_known_dialect_keeps_what_only_another_would_hide() {
    let quoted = r#"insert into "t" ("a", "b") select "c" from "u" where "u"."d" = "t"."e""#;
    check(
        Dialect::POSTGRESQL,
        &[(quoted, quoted), ("select a #> b from t", "select a #> b from t")],
    );
    check(Dialect::ORACLE, &[(r"values ('C:\', nq'[it's]', a#)", "values (?, ?, a#)")]);
    let bracketed = "select [Owner's name] from #t where pin = ";
    check(Dialect::SQL_SERVER, &[(&format!("{bracketed}'1'"), &format!("{bracketed}?"))]);
    check(
        Dialect::MYSQL,
        &[("select a #don't\n from t where b = \"c\"", "select a from t where b = ?")],
    );
}

#[test]
fn quoted_names_near_values_stay() {
    for sql in [
        r#"select a from t where b in (select "c", max("d") from "u") and "e" is null"#,
        r#"insert into "t" ("a") values (cast(? as "kind")) on conflict ("a") do nothing returning "a", "b""#,
        r#"select f(a), ("b") from t join ("u") where a between ? and ? and "c" is null"#,
        r#"call "pay"(?)"#,
    ] {
        check(Dialect::POSTGRESQL, &[(sql, sql)]);
    }
}

#[test]
fn only_a_text_that_reads_in_two_ways_is_ambiguous() {
    assert!(!mask("select /* a */ b from t -- c\n where d = 'e''f'", Dialect::ANY).is_ambiguous);
    assert!(mask(r"select 'a\', b", Dialect::ANY).is_ambiguous);
    assert!(!mask(r"select 'a\', b", Dialect::ORACLE).is_ambiguous);
}

#[test]
fn passwords_and_strings_in_broken_quotes_go() {
    let dialects = DATABASES.iter().map(|it| it.dialect).chain([Dialect::ANY]);
    for dialect in dialects {
        for sql in [
            "alter user clerk identified by a§ replace b§",
            "create user clerk IDENTIFIED /* c */ BY \"a§\"",
            "create user clerk identified with sha256 by a§",
            "create user clerk password a§ admin",
            "set password \"a§\"",
            "select a from t where name = 'O'Hara§ b§' and c = 'd§'",
            r#"select 1 from t where b = "a§" and c in ("a§", "b§")"#,
            r#"insert into t values (1, "a§"), (2, "b§")"#,
            r#"insert into t(a, b)values(now(), "a§", null, "b§"), (f(g(1), "c§"), x || "d§")"#,
            r#"select 1 from t where (a, b) in ((c, "a§"), (lower("b§"), "c§"))"#,
            r#"select 1 from t where a between "a§" and "b§" or b between f(c) and "c§""#,
            r#"insert into t value ("a§")"#,
            "select a from t where b = ‘O’Hara§’",
            "select a from t where b = “a§”",
            r#"call f("a§", 1, "b§")"#,
            r#"{? = call f(now(), "a§")}"#,
        ] {
            let masked = mask(sql, dialect).text;
            assert!(!masked.contains(SECRET), "{sql} gave {masked} in {dialect:?}");
        }
    }
}

/// How one database, in one mode, writes a text of any characters. It is the inverse of the lexer,
/// and shares nothing with it.
#[derive(Debug)]
struct Database {
    dialect: Dialect,
    /// Literals and comments.
    hidden: &'static [fn(&str) -> String],
    /// Quoted names, and code that would begin a literal or a comment elsewhere.
    shown: &'static [fn(&str) -> String],
}

fn doubled(open: &str, text: &str, close: &str) -> String {
    format!("{open}{}{close}", text.replace(close, &close.repeat(2)))
}

fn escaped(quote: &str, text: &str) -> String {
    format!("{quote}{}{quote}", text.replace('\\', r"\\").replace(quote, &format!("\\{quote}")))
}

fn delimited(open: &str, text: &str, close: &str) -> String {
    format!("{open}{}{close}", text.replace(close.chars().next().unwrap(), ""))
}

fn standard(text: &str) -> String {
    doubled("'", text, "'")
}

fn name(text: &str) -> String {
    doubled("\"", text, "\"")
}

fn backticks(text: &str) -> String {
    doubled("`", text, "`")
}

fn line(start: &str, text: &str) -> String {
    format!("{start}{}\n", text.replace(['\n', '\r'], ""))
}

fn flat_comment(text: &str) -> String {
    format!("/* {} */", text.replace("*/", "* /"))
}

fn nested_comment(text: &str) -> String {
    let text = text.replace('*', "");
    format!("/* {text} /* {text} */ {text} */")
}

static DATABASES: [Database; 9] = [
    Database {
        dialect: Dialect::POSTGRESQL,
        hidden: &[
            standard,
            nested_comment,
            |it| format!("E{}", escaped("'", it)),
            |it| format!("U&{}", standard(it)),
            |it| delimited("$$", it, "$$"),
            |it| format!("$tag$ {it} $tag$"),
            |it| line("--", it).replace('\n', "\r"),
        ],
        shown: &[name, |_| "a #> b".into(), |_| "a[b]".into(), |_| "a$$b".into()],
    },
    Database {
        dialect: Dialect::MYSQL,
        hidden: &[
            flat_comment,
            |it| escaped("'", it),
            |it| escaped("\"", it),
            |it| format!("_utf8{}", escaped("'", it)),
            |it| format!("1--{}", escaped("'", it)),
            |it| format!("/*!80000 {} */", escaped("'", it)),
            |it| format!("#{}\n", it.replace('\n', "")),
            |it| line("-- ", it),
        ],
        shown: &[backticks],
    },
    Database {
        dialect: Dialect::MYSQL,
        hidden: &[standard, flat_comment],
        shown: &[name, backticks],
    },
    Database {
        dialect: Dialect::ORACLE,
        hidden: &[
            standard,
            flat_comment,
            |it| delimited("q'[", it, "]'"),
            |it| delimited("NQ'!", it, "!'"),
            |it| delimited("q'é", it, "é'"),
            |it| line("--", it),
        ],
        shown: &[name, |_| "serial#".into(), |_| "$$unit".into()],
    },
    Database {
        dialect: Dialect::SQL_SERVER,
        hidden: &[standard, name, nested_comment, |it| format!("N{}", standard(it))],
        shown: &[|it| doubled("[", it, "]"), |_| "#temporary".into()],
    },
    Database {
        dialect: Dialect::H2,
        hidden: &[standard, nested_comment, |it| delimited("$$", it, "$$"), |it| line("//", it)],
        shown: &[name, backticks, |it| delimited("[", it, "]")],
    },
    Database {
        dialect: Dialect::SQLITE,
        hidden: &[standard, name, flat_comment],
        shown: &[backticks, |it| delimited("[", it, "]")],
    },
    // BigQuery and Snowflake, whose drivers are not known.
    Database {
        dialect: Dialect::ANY,
        hidden: &[
            |it| format!("'''{} '''", it.replace('\\', r"\\").replace("''", r"'\'")),
            |it| delimited("r'", it, "'"),
            |it| escaped("\"", it),
            |it| line("#", it),
        ],
        shown: &[backticks],
    },
    Database {
        dialect: Dialect::ANY,
        hidden: &[|it| escaped("'", it), |it| delimited("$$", it, "$$"), |it| line("//", it)],
        shown: &[name],
    },
];

fn text() -> impl Strategy<Value = Vec<&'static str>> {
    let marks = "' ' \" \\ \\ ` [ ] $$ $ # -- // /* */ \n \r q' ! é a 1 , ) ?";
    prop::collection::vec(select(Vec::from_iter(marks.split(' ').chain([" "]))), 0..5)
}

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_planted_literal_survives_in_any_dialect_at_any_cut(
        database in 0..DATABASES.len(),
        parts in prop::collection::vec((0..64_usize, text(), text()), 1..5),
    ) {
        let Database { dialect, hidden, shown } = &DATABASES[database];
        let write = |(form, before, after): &(usize, Vec<&str>, Vec<&str>)| {
            let (form, before, after) = (form % (hidden.len() + shown.len()), before.concat(), after.concat());
            match hidden.get(form) {
                Some(write) => write(&format!("{before}{SECRET}{after}")),
                None => shown[form - hidden.len()](&(before + &after)),
            }
        };
        let sql = format!("select {} from t", Vec::from_iter(parts.iter().map(write)).join(" , "));
        for cut in (0..=sql.len()).filter(|&cut| sql.is_char_boundary(cut)) {
            for dialect in [*dialect, Dialect::ANY] {
                let masked = mask(&sql[..cut], dialect).text;
                prop_assert!(!masked.contains(SECRET), "{:?} gave {masked:?}", &sql[..cut]);
                prop_assert!(cut < 6 || masked.starts_with("select"));
            }
        }
    }

    #[test]
    fn no_text_makes_it_panic_or_grow(parts in prop::collection::vec(text(), 0..4)) {
        let sql = parts.concat().concat();
        for dialect in DATABASES.iter().map(|it| it.dialect) {
            prop_assert!(mask(&sql, dialect).text.len() <= sql.len());
        }
    }
}
