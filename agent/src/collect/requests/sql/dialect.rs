//! How each database quotes and comments, and which database a JDBC driver is for.

/// One way of quoting or commenting that only some databases have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    /// `'it\'s'`.
    BackslashEscapes,
    /// `"text"` is a string, and not a name.
    DoubleQuotedStrings,
    /// `'''it's'''`.
    TripleQuotes,
    /// `q'[it's]'`.
    QQuotes,
    /// `$$it's$$` and `$tag$it's$tag$`.
    DollarQuotes,
    /// `` `Owner's name` ``.
    BacktickNames,
    /// `[Owner's name]`.
    BracketNames,
    /// `# comment`.
    HashComments,
    /// `// comment`.
    SlashComments,
    /// `/* outer /* inner */ outer */`.
    NestedComments,
    /// `/*! code */`.
    ExecutableComments,
    /// `--1` is a number: a comment needs a space after its dashes.
    SpaceAfterDashes,
}

use Rule::*;

/// The rules that hold for sure, and those that a mode of the session or a version may turn on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    always: u16,
    sometimes: u16,
}

/// By the start of the names of a driver's classes.
const DRIVERS: [(&str, Dialect); 14] = [
    ("org.postgresql.", Dialect::POSTGRESQL),
    ("com.impossibl.postgres.", Dialect::POSTGRESQL),
    ("com.mysql.", Dialect::MYSQL),
    ("org.mariadb.", Dialect::MYSQL),
    ("oracle.jdbc.", Dialect::ORACLE),
    ("org.firebirdsql.", Dialect::of(&[], &[QQuotes])),
    ("com.microsoft.sqlserver.", Dialect::SQL_SERVER),
    ("net.sourceforge.jtds.", Dialect::SQL_SERVER),
    ("org.h2.", Dialect::H2),
    ("org.sqlite.", Dialect::SQLITE),
    ("org.hsqldb.", Dialect::of(&[], &[BacktickNames, NestedComments])),
    ("org.apache.derby.", Dialect::of(&[], &[NestedComments])),
    ("com.ibm.db2.", Dialect::of(&[], &[NestedComments])),
    ("com.ibm.as400.", Dialect::of(&[], &[NestedComments])),
];

impl Dialect {
    /// For a driver that is not known.
    pub const ANY: Self = Self { always: 0, sometimes: u16::MAX };
    /// Backslashes escape in `E'..'`, and everywhere without `standard_conforming_strings`.
    pub(super) const POSTGRESQL: Self =
        Self::of(&[DollarQuotes, NestedComments], &[BackslashEscapes]);
    /// The modes are `NO_BACKSLASH_ESCAPES`, `ANSI_QUOTES` and MariaDB's `MSSQL`.
    pub(super) const MYSQL: Self = Self::of(
        &[BacktickNames, HashComments, SpaceAfterDashes],
        &[BackslashEscapes, DoubleQuotedStrings, ExecutableComments, DollarQuotes, BracketNames],
    );
    pub(super) const ORACLE: Self = Self::of(&[QQuotes], &[]);
    /// The mode is `QUOTED_IDENTIFIER OFF`.
    pub(super) const SQL_SERVER: Self =
        Self::of(&[BracketNames, NestedComments], &[DoubleQuotedStrings]);
    pub(super) const H2: Self =
        Self::of(&[DollarQuotes, BacktickNames, SlashComments], &[NestedComments, BracketNames]);
    /// A word in double quotes is a string if there is no such column.
    pub(super) const SQLITE: Self =
        Self::of(&[BacktickNames, BracketNames], &[DoubleQuotedStrings]);

    const fn of(always: &[Rule], sometimes: &[Rule]) -> Self {
        const fn bits(rules: &[Rule]) -> u16 {
            match rules {
                [] => 0,
                [first, rest @ ..] => 1 << *first as u16 | bits(rest),
            }
        }
        Self { always: bits(always), sometimes: bits(sometimes) }
    }

    /// `None` for a class of a pool, a wrapper or an unknown driver.
    pub fn of_driver(class: &str) -> Option<Self> {
        DRIVERS.iter().find(|(start, _)| class.starts_with(start)).map(|(_, dialect)| *dialect)
    }

    /// Whether the rule holds: one answer, or both.
    pub(super) fn cases(self, rule: Rule) -> &'static [bool] {
        match [self.always, self.sometimes].map(|rules| rules >> rule as u16 & 1 == 1) {
            [true, _] => &[true],
            [false, true] => &[false, true],
            [false, false] => &[false],
        }
    }
}
