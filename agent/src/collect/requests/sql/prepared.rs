//! Reads the SQL of a statement that nobody saw being prepared, as before an attach.
//!
//! JDBC has no getter for it, and `toString` would show the parameters. But every driver keeps the
//! text in a field. Reading fields runs none of the driver's code, and takes none of its locks.

use super::{Dialect, LONGEST, mask};
use crate::jvm::{ClassCache, Env, Object};

/// By the start of the names of a driver's classes: the fields that lead from a statement to its SQL.
const FIELDS: [(&str, &[&str]); 10] = [
    ("org.postgresql.", &["preparedQuery", "key"]),
    ("org.postgresql.", &["preparedQuery", "key", "sql"]),
    ("com.mysql.", &["query", "originalSql"]),
    ("org.mariadb.", &["sql"]),
    ("oracle.jdbc.", &["sqlObject", "originalSql"]),
    ("oracle.jdbc.", &["statement", "sqlObject", "originalSql"]),
    ("com.microsoft.sqlserver.", &["userSQL"]),
    ("org.h2.", &["command", "sql"]),
    ("org.sqlite.", &["sql"]),
    ("org.hsqldb.", &["sql"]),
];
/// Where the wrappers of HikariCP, DBCP and Agroal keep their statement.
const WRAPPED: [&str; 3] = ["delegate", "statement", "wrappedStatement"];
const MOST_WRAPPERS: usize = 4;

/// Masked. `None` for a driver that is not known, and for a statement that is not a prepared one.
pub fn of_prepared(env: Env<'_>, statement: &Object) -> Option<String> {
    behind(env, statement, MOST_WRAPPERS)
}

/// Whether [`of_prepared`] will find the SQL of this statement, which a class of `driver` has made.
pub fn is_readable(env: Env<'_>, statement: &Object, driver: &str) -> bool {
    static READ: ClassCache<bool> = ClassCache::new();
    // A pool's wrapper has the same class around every driver.
    FIELDS.iter().any(|(start, _)| driver.starts_with(start))
        && READ.get(env, statement, |_| of_prepared(env, statement).is_some()) == Some(true)
}

fn behind(env: Env<'_>, statement: &Object, wrappers: usize) -> Option<String> {
    let class = env.tools().class_name(&*env.class_of(statement)?)?;
    let Some(dialect) = Dialect::of_driver(&class) else {
        let inner = WRAPPED.iter().find_map(|name| env.field(statement, name))?;
        return behind(env, &inner, wrappers.checked_sub(1)?);
    };
    // A plain statement may keep the text that it ran last.
    if !class.contains("Prepared") && !class.contains("Callable") {
        return None;
    }
    let mut routes = FIELDS.iter().filter(|(start, _)| class.starts_with(start));
    let sql = routes.find_map(|(_, fields)| text_at(env, statement, fields))?;
    Some(mask(&sql, dialect).text)
}

fn text_at(env: Env<'_>, object: &Object, fields: &[&'static str]) -> Option<String> {
    match fields {
        [] => env.text(object, LONGEST),
        [first, rest @ ..] => text_at(env, &*env.field(object, first)?, rest),
    }
}
